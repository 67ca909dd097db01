"""Random Java methods over integers, and an interpreter of javap's listing that counts what they execute."""

import operator
import re
from collections import Counter

METHODS = 12
COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "ge", "gt", "le")}
ARITHMETIC = {"iadd": operator.add, "iand": operator.and_, "ixor": operator.xor}


def random_class(random):
    """The class Mixed, whose run() calls each method m0, m1... with 0 to 3. A method calls only earlier ones."""
    def value(method):
        choices = ["a", "b", str(random.choice([0, 5, 100, 3000])), "(a < b ? a : b ^ 1)"]
        return random.choice(choices + [f"m{random.randrange(method)}(a & 7)"] if method else choices)

    def statement(method, depth):
        def inner():
            return "{" + " ".join(statement(method, depth + 1) for _ in range(random.randint(1, 2))) + "}"

        kind, i = random.randrange(7 if depth < 2 else 2), f"i{depth}"
        return [lambda: f"{random.choice('ab')} = {value(method)} + {value(method)} & 255;",
                lambda: f"if ((b & 7) == {random.randrange(8)}) return {value(method)};",
                lambda: f"if (a > {value(method)} || (b & 1) == 0) {inner()} else {inner()}",
                lambda: f"for (int {i} = a & 3; {i} > 0; {i}--) {inner()}",
                lambda: f"{{ int {i} = 0; do {inner()} while (++{i} < 2); }}",
                lambda: f"switch (b & 3) {{ case 0: {inner()} case 1: {inner()} break; case 2: a++; }}",
                lambda: f"switch (a) {{ case 1: {inner()} break; case 100: default: {inner()} }}"][kind]()

    methods = [f"static int m{n}(int a) {{ int b = a + {n}; {statement(n, 0)} {statement(n, 0)} return a ^ b; }}"
               for n in range(METHODS)]
    calls = " ".join(f"m{n}(i);" for n in range(METHODS))
    return "\n".join(["class Mixed {", *methods, f"static void run() {{ for (int i = 0; i < 4; i++) {{ {calls} }} }} }}"])


def interpret(listing):
    """The bytecodes that Mixed.run() makes each method execute."""
    code = {name: re.findall(r"^ +(\d+): ([a-z]\w+) *(\{[^}]*|.*)", body, re.M)
            for name, body in re.findall(r" (m\d+)\(int\);(.*?)\n\n", listing, re.S)}
    counts = {name: Counter() for name in code}

    def call(method, argument):
        variables, stack, index = {0: argument}, [], 0
        while True:
            _, name, operand = code[method][index]
            counts[method][name] += 1
            target, (family, _, suffix) = None, name.partition("_")
            if family in ("iconst", "bipush", "sipush"):
                stack.append(int(suffix or operand))
            elif family == "iload":
                stack.append(variables[int(suffix or operand)])
            elif family == "istore":
                variables[int(suffix or operand)] = stack.pop()
            elif name == "iinc":
                variable, step = map(int, operand.split(","))
                variables[variable] += step
            elif name in ARITHMETIC:
                stack.append(ARITHMETIC[name](stack.pop(), stack.pop()))
            elif name.startswith("if"):
                other = stack.pop() if suffix else 0
                target = operand if COMPARISONS[name[-2:]](stack.pop(), other) else None
            elif name.endswith("switch"):
                cases = dict(re.findall(r"(\w+): (\d+)", operand))
                target = cases.get(str(stack.pop()), cases["default"])
            elif name == "invokestatic":
                stack.append(call(re.search(r"(m\d+):", operand)[1], stack.pop()))
            elif name == "ireturn":
                return stack.pop()
            else:
                target = {"goto": operand}[name]
            index = [at for at, _, _ in code[method]].index(target) if target else index + 1

    for argument in range(4):
        for method in code:
            call(method, argument)
    return counts

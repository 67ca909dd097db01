"""Random nests of two loops, as C, with the conflicts between their iterations worked out by brute force."""

from collections import defaultdict
from itertools import combinations

TRIPS = 4
CELLS = 32
START = f"unsigned x[{CELLS}], y[{CELLS}], z[{CELLS}], g, kept;\n"
SUBSCRIPTS = ["i", "j", "i + 1", "j + 1", "i + j", "0", "3 - j", *["4 * i + j"] * 5, "4 * j + i", "4 * i + j + 1", "16 + j"]
GUARDS = ["1"] * 4 + ["i == 0", "j == 3", "i == j", "i + j > 4"]


class Nest:
    """Statements stand before the inner loop, where j is 0, and inside it. `s` is a local variable."""

    def __init__(self, name, random):
        def place(names):
            variable = random.choice(names)
            return variable, random.choice(SUBSCRIPTS) if variable in "xyz" else None

        def statement():
            return (random.choice(GUARDS), place("xxxyygs"), random.choice(["=", "=", "+=", "+=", "^="]),
                    [place("xyzzzzgs") for _ in range(random.randint(1, 2))])

        self.name = name
        self.before = [statement() for _ in range(random.randint(0, 1))]
        self.inside = [statement() for _ in range(random.randint(1, 2))]

    def source(self):
        """Two lines, one for each loop."""
        def place(variable, subscript):
            return f"{variable}[{subscript}]" if subscript else variable

        def text(statements):
            return " ".join(f"if ({guard}) {place(*target)} {operator} 3 * ({' | '.join(place(*each) for each in reads)});"
                            for guard, target, operator, reads in statements)

        return (f"void {self.name}(void) {{ unsigned s = 1; for (int i = 0; i < {TRIPS}; i++) {{ "
                f"{{ int j = 0; {text(self.before)} }}\n"
                f"for (int j = 0; j < {TRIPS}; j++) {{ {text(self.inside)} }} }} kept = s; }}\n")

    def entries(self):
        """For the outer loop and the inner one: their entries, as lists of iterations, as lists of (cell, action)."""
        def run(statements, **counters):
            def cell(variable, subscript):
                return variable, subscript and eval(subscript, counters)

            return [access for guard, target, operator, reads in statements if eval(guard, counters)
                    for access in [*((cell(*each), "read") for each in reads), (cell(*target), operator)]]

        inner = [[run(self.inside, i=i, j=j) for j in range(TRIPS)] for i in range(TRIPS)]
        return [[run(self.before, i=i, j=0) + sum(inner[i], []) for i in range(TRIPS)]], inner


def remedies(entries):
    """For each variable in which iterations conflict, the kinds of clause that would be sound."""
    sound = {}
    for iterations in entries:
        uses = defaultdict(lambda: defaultdict(list))
        for number, accesses in enumerate(iterations):
            for cell, action in accesses:
                uses[cell][number].append(action)
        for (variable, _), by_iteration in uses.items():
            actions = list(by_iteration.values())
            if not any(set(a + b) != {"read"} for a, b in combinations(actions, 2)):
                continue
            kinds = {"private", "last"} if all(each[0] == "=" for each in actions) else set()
            if set(sum(actions, [])) in ({"+="}, {"^="}):
                kinds.add("reduction")
            sound[variable] = sound.get(variable, kinds) & kinds
    return sound


def long_nests(random, count):
    """A program whose inner loops are long and regular enough to be traced as sweeps, where their iterations allow."""
    def place(names):
        return f"{random.choice(names)}[{random.choice(subscripts)}]"

    subscripts = [*["j"] * 4, *["40 * i + j"] * 4, "j + 1", "j + i", "j + n - 1", "j + n", "n - j", "2 * j", "2 * j + 1",
                  "2 * j + 2", "3 * j + i", "i", "n - 1"]
    functions, calls = [], []
    for number in range(count):
        kind = random.choice(["char", "int", "long"])
        body = " ".join(f"{place('xxy')} {random.choice(['=', '=', '+='])} 3 * ({place('xyzzz')} | {place('yzzz')});"
                        for _ in range(random.randint(1, 2)))
        functions.append(f"unsigned {kind} cells{number}[3][200];\n"
                         f"__attribute__((noinline)) void nest{number}(unsigned {kind} *x, unsigned {kind} *y, "
                         f"unsigned {kind} *z, int n) {{ for (int i = 0; i < 3; i++)\n"
                         f"for (int j = 0; j < n; j++) {{ {body} }} kept += x[{random.randrange(40)}]; }}\n")
        arrays = ", ".join(f"cells{number}[{index}]" for index in (0, 1, random.choice([0, 2, 2, 2])))
        calls.append(f"nest{number}({arrays}, count + {random.randint(11, 30)});")
    return f"unsigned kept;\n{''.join(functions)}int main(int count, char **words) {{ {' '.join(calls)} }}\n"

"""record --bytecodes against javap's listing, and cost models."""

import os
import random
import re
import shutil
import subprocess
import tempfile
import unittest
from collections import Counter, defaultdict
from pathlib import Path

from bytecode_model import METHODS, interpret, random_class
from support import ROOT, TAUT, TautCase

LIBRARIES = Path(TAUT).parents[1] / "lib/taut"
HAS_AGENT = (LIBRARIES / "taut-bytecodes.jar").exists() and shutil.which("javac")

TRACE = """0ms t1 start
1ms t1 exit
context id=1 thread=t1 function=A.main calls=1 blocks=1
context id=2 parent=1 function=A.divide calls=10 blocks=10
executed context=1 opcode=invokestatic count=10
executed context=1 opcode=iload_0 count=100
executed context=2 opcode=idiv count=10
executed context=2 opcode=iload count=20
"""
PRICES = "default 1\ninvoke* 12\nidiv 35.5\nclock 500MHz\n"


class CostModels(TautCase):
    def setUp(self):
        super().setUp()
        self.write("run.taut", TRACE)

    def priced(self, model):
        return self.taut_json("counts", "--cost-model", self.write("model", model))

    def test_prices_add_up_by_function_and_become_time(self):
        answer = self.priced(PRICES)
        self.assertEqual((answer["total_bytecodes"], answer["total_cost"], answer["estimated_ns"]), (140, 595, 1190))
        self.assertEqual([(row["name"], row["bytecodes"], row["cost"], row["total_cost"]) for row in answer["functions"]],
                         [("A.divide", 30, 375, 375), ("A.main", 110, 220, 595)])

    def test_the_closest_name_wins_wherever_it_stands(self):
        self.assertEqual(self.priced("iload_0 3\niload 2\ni* 7\ndefault 0")["total_cost"], 300 + 40 + 140)
        self.assertEqual(self.priced("iload 2\ndefault 0")["total_cost"], 240)

    def test_files_as_people_save_them(self):
        for model in ("\ufeffBytecode,Cycles\r\ndefault,1\r\ninvoke*,12\r\nIDIV,35.5\r\nclock,500 MHz\r\n",
                      '"default";"1"\n"invoke*";12\nidiv;35,5;\n\nclock;0,5GHz', PRICES.encode("utf-16"),
                      "# A comment\n* = 2ns\ninvoke*: 12 cycles # Another\n\tidiv\t71 ns\rclock 500mhz"):
            with self.subTest(model=model):
                self.assertEqual(self.priced(model)["estimated_ns"], 1190)

    def test_bytecodes_without_a_price_are_named(self):
        answer = self.priced("idiv 2ns")
        self.assertEqual(answer["estimated_ns"], 20)
        self.assertRegex(" ".join(answer["warnings"]), r"92.9% of the bytecodes have no price.*iload_0")

    def test_mistakes(self):
        for model, phrases in {"iadd 1\nidvi 3": ["model:2", "idiv"], "iadd fast": ["not a price"], "iadd -1": ["not a price"],
                               "iadd 1,000": ["comma"], "iadd 1\niadd 2": ["another price"], "iadd 1\nidiv 2ns": ["clock"],
                               "iadd 1 2": ["one price a line"], "clock 5": ["600MHz"], "": ["no prices"]}.items():
            with self.subTest(model=model):
                self.assert_fails(["counts", "--cost-model", self.write("model", model)], 1, *phrases)
        self.assert_fails(["counts", "--cost-model", "missing"], 1, "missing")
        self.write("native", TRACE[:TRACE.index("executed")])
        self.assert_fails(["counts", "native", "--cost-model", self.write("model", PRICES)], 1, "--bytecodes")

    def test_counts_stay_with_their_thread_when_others_are_left_out(self):
        # As the JVM's own threads are.
        self.write("run.taut", "0ms t1 start tid=11\n0ms t2 start tid=12\n1ms t2 exit\n3ms t3 start tid=13\n4ms t4 start tid=14\n"
                               "9ms t1 exit\ncontext id=1 thread=t3 function=A.run calls=7\ncontext id=2 thread=t4 function=A.run calls=2\n")
        threads = self.taut_json("counts", "--from", "2ms")["threads"]
        self.assertEqual([(row["tid"], row["calls"]) for row in threads], [(13, 7), (14, 2)])

    def test_wrong_usage(self):
        self.assert_fails(["record", "--callback", "A.class", "--", "true"], 2, "--bytecodes")
        self.assert_fails(["record", "--bytecodes", "--pid", "1"], 2, "must start the JVM")


@unittest.skipUnless(HAS_AGENT, "needs a JDK and ASM")
class Recorded(TautCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="taut-test-")
        cls.addClassCleanup(scratch.cleanup)
        cls.classes = Path(scratch.name)
        big = "class Big { static int x; static void f() {} static void big() {" + "f(); x = 1;" * 7000 + "} }"
        (cls.classes / "Big.java").write_text(big)
        (cls.classes / "Mixed.java").write_text(random_class(random.Random(os.environ.get("TAUT_SEED", "1"))))
        subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-cp", LIBRARIES / "taut-bytecodes.jar", "-d", cls.classes,
                        ROOT / "tests/jit/Counted.java", ROOT / "examples/BusiestMethods.java", cls.classes / "Big.java",
                        cls.classes / "Mixed.java"], check=True)
        cls.listing = subprocess.run(["javap", "-c", "-p", cls.classes / "Counted.class", cls.classes / "Mixed.class"],
                                     check=True, text=True, capture_output=True).stdout

    def code(self, method):
        """javap's (offset, bytecode, first operand) for each instruction."""
        body = re.search(rf" {method}\(.*?(\n\n|\n}})", self.listing, re.S)[0]
        return [(int(at), name, operand) for at, name, operand in re.findall(r"^ +(\d+): (\w+) *(\S*)", body, re.M)]

    def executed(self, method, trace="run.taut"):
        return {row["opcode"]: row["count"] for row in self.taut_json("counts", trace, "-f", f"Counted.{method}")["opcodes"]}

    def check_against_javap(self):
        def times(count, instructions):
            return Counter({name: count * found for name, found in Counter(name for _, name, _ in instructions).items()})

        def through(code, name):
            return code[:1 + [each for _, each, _ in code].index(name)]

        self.assertEqual(self.executed("straight"), times(7, self.code("straight")))
        loop = self.code("loop")
        test, body = through(loop, "if_icmpge"), through(loop, "goto")
        top = [at for at, _, _ in loop].index(int(body[-1][2]))
        self.assertEqual(self.executed("loop"), times(3, test + loop[len(body):]) + times(200_010, body[top:]))
        self.assertEqual(self.executed("interrupted"), {"invokestatic": 1})
        divide = self.code("divide")
        self.assertEqual(self.executed("divide"), times(1, through(divide, "idiv") + divide[len(through(divide, "ireturn")):]))
        # The hooks that record locks are not counted. It skips iconst_0, and leaves by its handler.
        locked = self.code("locked")
        self.assertEqual(self.executed("locked"), times(1, through(locked, "invokestatic") + locked[len(through(locked, "ireturn")):])
                         - Counter(["iconst_0"]))

    def own_tree(self, answer):
        """What is beneath library() includes the JDK's classes, and loads none."""
        return sorted((row["stack"], row.get("site", ""), row["calls"], row["blocks"], row["bytecodes"])
                      for row in answer["contexts"]
                      if row["function"].startswith("Counted") or row["stack"][:3] == [
                          "Counted.main", "Counted.library", "java.util.HashMap.put"] or row["stack"][:3] == [
                          "Counted.main", "Counted.library", "java.lang.StringBuilder.append(char)"])

    def test_counts_match_javap_and_repeat_whatever_compiles(self):
        java = ["-cp", self.classes, "Counted"]
        result = self.taut("record", "-q", "--bytecodes", "--callback", self.classes / "BusiestMethods.class", "--", "java", *java)
        self.assertEqual(result.stdout, subprocess.run(["java", *java], text=True, capture_output=True).stdout)
        self.check_against_javap()
        answer = self.taut_json("counts")
        self.assertIn("not those of a plain run", " ".join(answer["warnings"]))
        functions = {row["name"]: row for row in answer["functions"]}
        self.assertEqual(functions["Counted.fibonacci"]["calls"], 1973 + 15)
        self.assertEqual(functions["Counted.loop"]["blocks"], 3 * 3 + 2 * 200_010)
        self.assertEqual([(row["stack"], row["calls"]) for row in answer["contexts"] if row["function"] == "Counted.loop"],
                         [(["Counted.main", "Counted.loop"], 1)] * 3)
        self.assertEqual({(row["type"], row["count"], row["bytes"]) for row in answer["allocations"]
                          if row["function"] == "Counted.straight"},
                         {("Counted$Point", 7, 7 * 24), ("double[][]", 7 * 3, 7 * (24 + 2 * 40))})
        self.assertEqual([(row["name"], row["calls"]) for row in self.taut_json("counts", "-f", "Counted.fibonacci")["threads"]],
                         [("main", 1973), ("Thread-0", 15)])
        self.assertEqual({row["function"]: row["stack"][-2] for row in answer["contexts"] if re.match("Counted.*<clinit>", row["function"])},
                         {"Counted$Lazy.<clinit>": "Counted.lazily", "Counted$Heavy.<clinit>": "Counted.recover"})
        for name in "Counted.twice(int)", "Counted.twice(int, long)":
            self.assertEqual((functions[name]["calls"], functions[name]["recursive_calls"]), (1, 0))
        # Two virtual calls on one line: the first has one target, and the second three.
        targets = defaultdict(dict)
        for edge in answer["edges"]:
            if edge["caller"] == "Counted.dispatch" and "indirect_site" in edge:
                targets[edge["indirect_site"]][edge["callee"]] = edge["calls"]
        self.assertCountEqual(targets.values(), [
            {"Counted$Nothing.get": 4}, {"Counted$Word.get$bridge": 2, "Counted$Nothing.get": 1, "Counted.lambda$main$0": 1}])
        self.assertFalse([name for name in functions if re.match("Busiest|taut|org.objectweb", name)])
        self.assertRegex(result.stderr, r"in the last stretch:\n")
        self.assertRegex(result.stderr, r"[\d,]+  Counted.loop\n")

        # The second run compiles nothing of its own, and ends without a word to the agent.
        self.taut("record", "-q", "--bytecodes", "--", "java", "-XX:TieredStopAtLevel=1", *java, "halt", status=3)
        again = self.own_tree(self.taut_json("counts"))
        first = self.own_tree(answer)
        self.assertIn((["Counted.main", "Counted.library", "java.util.HashMap.put"], 30_000), [(row[0], row[2]) for row in first])
        self.assertIn("java.lang.StringBuilder.append(char)", [row[0][-1] for row in first])
        self.assertEqual([row for row in again if row[0] != ["Counted.main"]], [row for row in first if row[0] != ["Counted.main"]])

    def test_limits_and_classes_that_cannot_be_counted(self):
        future = bytearray((self.classes / "Counted$Point.class").read_bytes().replace(b"Counted$Point", b"Counted$Later"))
        future[7] = 200
        self.write("Counted$Later.class", bytes(future))
        self.write("Main.java", """public class Main { public static void main(String[] a) throws Exception {
            Big.big(); Mixed.run(); Counted.main(a);
            try { Class.forName("Counted$Later"); } catch (LinkageError e) { System.out.println(System.getProperty("kept")); }
        } }""")
        subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-cp", self.classes, "Main.java"], cwd=self.folder, check=True)
        result = self.taut("record", "-q", "--bytecodes", "--contexts", 50, "--callback", "Main.class", "--", "java", "-cp",
                           f".:{self.classes}", "Main", env={"JAVA_TOOL_OPTIONS": "-Dkept=yes"})
        self.assertRegex(result.stdout, "yes\n$")
        answer = self.taut_json("counts")
        reasons = {row["name"]: row["reason"] for row in answer["uncounted"]}
        self.assertEqual(set(reasons), {"Big.big", "Counted$Later"})
        self.assertIn("too new for the installed ASM", reasons["Counted$Later"])
        for phrase in "Big.big", "[other contexts]", "the callback":
            self.assertIn(phrase, " ".join(answer["warnings"]))
        self.assertIn(("Big.f", 7000), [(row["name"], row["calls"]) for row in answer["functions"]])
        self.check_against_javap()

        expected = interpret(self.listing)
        self.assertEqual(len(expected), METHODS)
        self.assertEqual({row["name"]: row["bytecodes"] for row in answer["functions"] if row["name"].startswith("Mixed.m")},
                         {f"Mixed.{name}": counts.total() for name, counts in expected.items()})
        self.assertEqual({row["opcode"]: row["count"] for row in self.taut_json("counts", "-f", "Mixed.m*")["opcodes"]},
                         sum(expected.values(), Counter()))

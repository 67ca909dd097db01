"""Builds programs with `taut cc --memory`, records them, and compares the verdicts with known answers."""

import random
import re
import subprocess

from nests import START, Nest, long_nests, remedies
from support import ROOT, TautCase

SOURCES = ROOT / "tests/e2e/deps"
NEST_COUNT = 150
LONG_NEST_COUNT = 50


class Recorded(TautCase):
    def trace(self, *arguments, compiler="clang", options=()):
        """Checks that the program prints the same with and without taut, and returns the answer of `taut deps`."""
        built = self.taut("cc", "--memory", "--", compiler, "-w", *arguments, "-o", "program", "-lm", status=None)
        if "without its LLVM pass" in built.stderr:
            self.skipTest("taut was built without its LLVM pass")
        self.assertEqual(built.returncode, 0, built.stderr)
        self.assertEqual(self.taut("record", *options, "--", "./program").stdout, self.output_of("program"))
        return self.taut_json("deps", "--cores", "2")

    def output_of(self, program):
        return subprocess.run([self.folder / program], capture_output=True, text=True, check=True, timeout=60).stdout

    def assert_known_answers(self, source, answer, count):
        found = {loop["line"]: loop for loop in answer["loops"] if loop["file"] == str(source)}
        known = {number: line.partition("//=")[2].split()
                 for number, line in enumerate(source.read_text().splitlines(), 1) if "//=" in line}
        self.assertEqual((found.keys(), len(known)), (known.keys(), count))
        for line, (verdict, *variables) in known.items():
            with self.subTest(line=line):
                self.assertEqual(found[line]["verdict"], verdict, found[line]["carried"])
                self.assertLessEqual(set(variables), {tie["variable"] for tie in found[line]["carried"]})

    def assert_directives(self, source, compiler):
        loops = self.trace(source, compiler=compiler)["loops"]
        self.assertEqual({loop["line"]: loop.get("directive", " none").replace("#pragma omp parallel for", "")
                          for loop in loops if loop["file"] == str(source)},
                         {number: line.partition("//=")[2]
                          for number, line in enumerate(source.read_text().splitlines(), 1) if "//=" in line})

    def stacks(self, answer):
        stacks = {None: ()}
        for unit in answer["units"]:
            stacks[unit["id"]] = (*stacks[unit.get("parent")], "loop" if "loop" in unit else unit["name"])
        return stacks

    def test_loops_with_known_answers(self):
        for level in ("-O0", "-O2"):
            answer = self.trace(level, SOURCES / "loops.c")
            self.assert_known_answers(SOURCES / "loops.c", answer, 65)
        loops = {loop["function"]: loop for loop in answer["loops"]}
        self.assertEqual((loops["add"]["iterations"], loops["smooth"]["iterations"], loops["smooth"]["entries"]),
                         (64, 192, 64))
        clauses = {"add": "", "sum": " reduction(+:s)", "most": " reduction(max:m)", "bins": " reduction(+:histogram)",
                   "temporary": " private(t)", "last_value": " lastprivate(t)", "second_counter": " linear(k:2)"}
        for function, clause in clauses.items():
            self.assertEqual(loops[function]["directive"], "#pragma omp parallel for" + clause)
        # The tree is right after a longjmp.
        self.assertLessEqual({("main", "jumps", "until_escape", "loop"), ("main", "jumps", "loop")},
                             set(self.stacks(answer).values()))

    def test_a_directive_keeps_the_result_or_says_that_it_would_not(self):
        self.assert_directives(SOURCES / "clauses.c", "clang")

    def test_clauses_name_only_what_openmp_takes_of_cxx(self):
        self.assert_directives(SOURCES / "clauses.cc", "clang++")

    def test_objects_exceptions_and_a_plain_library(self):
        library = self.compile(SOURCES / "library.c", "-c")
        answer = self.trace("-O0", SOURCES / "objects.cc", "-Wl," + str(library), compiler="clang++")
        self.assert_known_answers(SOURCES / "objects.cc", answer, 11)
        self.assertLessEqual({("main", "after_the_catch", "loop"), ("main", "loop", "clear_row", "loop")},
                             {tuple(re.sub(r"\(.*", "", name) for name in stack) for stack in self.stacks(answer).values()})

    def test_random_nests_against_brute_force(self):
        generator = random.Random(1)
        nests = [Nest(f"nest{number}", generator) for number in range(NEST_COUNT)]
        main = f"int main(void) {{ {''.join(nest.name + '(); ' for nest in nests)}}}\n"
        answer = self.trace(self.write("nests.c", START + "".join(nest.source() for nest in nests) + main))
        loops = sorted(answer["loops"], key=lambda loop: loop["line"])
        self.assertEqual(len(loops), 2 * NEST_COUNT)
        for loop, (nest, entries) in zip(loops, ((nest, each) for nest in nests for each in nest.entries())):
            sound, kinds = remedies(entries), {tie["variable"]: tie["kind"] for tie in loop["carried"]}
            with self.subTest(line=loop["line"], source=nest.source(), found=kinds):
                # A local variable is judged by the code, whichever branches ran.
                self.assertEqual(kinds.keys() - {"s"}, sound.keys() - {"s"})
                for variable in sound if loop["verdict"] != "serial" else []:
                    self.assertIn(kinds.get(variable), sound[variable])
        self.assertEqual({loop["verdict"] for loop in loops}, {"parallel", "reduction", "privatize", "serial"})

    def test_sweeps_give_the_answer_that_single_accesses_do(self):
        source = self.write("long.c", long_nests(random.Random(1), LONG_NEST_COUNT))
        single = self.trace("-O0", source)
        swept = self.trace("-O2", "-fno-unroll-loops", "-foptimization-record-file=remarks.yaml", source)
        # Only a loop without hooks can become vectors.
        self.assertRegex((self.folder / "remarks.yaml").read_text(), r"Name: +Vectorized")
        for key in ("loops", "units"):
            self.assertEqual(swept[key], single[key])
        self.assertCountEqual(swept["feeds"], single["feeds"])
        self.assertLessEqual({"parallel", "reduction", "serial"}, {loop["verdict"] for loop in swept["loops"]})

    def test_tasks_and_a_pipeline(self):
        answer = self.trace(SOURCES / "flow.c")
        (tasks,), (pipeline,) = answer["tasks"], answer["pipelines"]
        self.assertEqual([part["name"] for part in tasks["parts"]], ["fill (flow.c:38)", "fill (flow.c:39)"])
        self.assertEqual([part["name"].split()[0] for part in pipeline["parts"]], ["produce", "transform", "consume"])
        stacks = self.stacks(answer)
        (feed,) = (feed for feed in answer["feeds"] if feed.get("variable") == "raw" and not feed["overwrote"])
        self.assertEqual((stacks[feed["from"]][2], stacks[feed["to"]][2], feed["bytes"]), ("produce", "transform", 8 * 4096 * 4))

    def test_the_cap_on_memory_gives_partial_results(self):
        source = self.write("large.c", "int small[64], large[1 << 20]; int main(void) {\n"
                                       "for (int i = 0; i < 64; i++) small[i] = i;\n"
                                       "for (int i = 0; i < 1 << 20; i++) large[i] = i; }\n")
        answer = self.trace(source, options=["--shadow", "1"])
        self.assertEqual({loop["line"]: loop["verdict"] for loop in answer["loops"]}, {2: "parallel", 3: "serial"})
        self.assertRegex(" ".join(answer["warnings"]), "dependences reached its limit of 1 MB.*partial.*--shadow")

    def test_another_compiler_is_refused(self):
        self.assertIn("--memory needs Clang", self.taut("cc", "--memory", "--", "gcc", SOURCES / "flow.c", status=125).stderr)

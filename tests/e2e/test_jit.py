"""taut jit: exact answers on a text trace, and planted cases in a real JVM."""

import shutil
import subprocess
import unittest
from pathlib import Path

from support import ROOT, TAUT, TautCase

HAS_AGENT = (Path(TAUT).parents[1] / "lib/taut/libtaut-jit.so").exists() and shutil.which("javac")

TRACE = """0ms t1 start
100ms t1 exit
compilation key=1 method=A.run@A.java:3 at=1ms length=1ms tier=3 bytes=100 retired=30ms
compilation key=2 method=A.run@A.java:3 at=20ms length=7ms tier=4 bytes=50 retired=35ms
compilation key=3 method=A.run@A.java:3 at=36ms length=4ms tier=4 bytes=60
compilation key=4 method=B.area@B.java:8 at=41ms length=2ms tier=4 bytes=10
compilation key=5 method=C.huge@C.java:1 at=50ms length=3ms tier=4 failure="out of nodes"
not_inlined compilation=2 site=A.run@A.java:4 callee=B.old reason="hot method too big" count=9
not_inlined compilation=3 site=A.run@A.java:5 callee=Shape.area reason="virtual call" count=90 receiver=B receiver_count=30
not_inlined compilation=3 site=A.run@A.java:6 callee=Shape.name reason="virtual call" count=100 receiver=B receiver_count=95
not_inlined compilation=3 site=A.run@A.java:7 callee=B.rare reason="never executed"
deoptimisation compilation=2 at=35ms site=A.run@A.java:9 reason=unstable_if count=1 discards
deoptimisation compilation=3 at=90ms site=D.get@D.java:2 reason=null_check count=40
eliminated compilation=3 site=A.run@A.java:10 what=Pair
eliminated compilation=3 site=A.run@A.java:11 what=NonEscObj lock
barrier key=1 compilation=3 site=A.run@A.java:12 offset=16 instruction=mfence
heap_sample at=10ms site=A.run@A.java:10 type=Pair count=250 bytes=6000
heap_sample at=60ms site=A.run@A.java:13 type=Kept count=10 bytes=160
code_sample at=5ms stack=A.run@A.java:4 weight=10ms interpreted
code_sample at=15ms stack=A.run@A.java:4 weight=10ms compilation=1
code_sample at=45ms stack=A.run@A.java:12 weight=20ms compilation=3 barrier=1
code_sample at=55ms stack=A.run@A.java:5;B.area@B.java:8 weight=30ms compilation=4
code_sample at=65ms stack=A.run@A.java:14;C.huge@C.java:2 weight=5ms interpreted
code_sample at=75ms stack=A.run@A.java:4 weight=25ms compilation=3
"""
COUNTS = """0ms t1 start
1ms t1 exit
context id=1 thread=t1 function=A.run@A.java:3 calls=1
executed context=1 opcode=new count=1000
allocated context=1 site=A.run@A.java:10 type=Pair count=1000 bytes=24000
"""
MS = 1_000_000


def columns(rows, *keys):
    return [tuple(row.get(key) for key in keys) for row in rows]


class Answers(TautCase):
    def setUp(self):
        super().setUp()
        self.write("run.taut", TRACE)

    def test_time_is_parted_by_the_kind_of_code(self):
        answer = self.taut_json("jit")
        self.assertEqual([answer[f"{mode}_share"] for mode in ("interpreted", "profiling", "optimised")], [0.15, 0.1, 0.75])
        self.assertEqual((answer["warm_ns"], answer["compile_ns"]), (15 * MS, 17 * MS))
        self.assertEqual(columns(answer["tiers"], "tier", "compilations", "failed"), [(4, 4, 1), (3, 1, 0)])
        self.assertEqual(columns(answer["methods"], "method", "time_ns", "optimised_ns", "remark"),
                         [("A.run", 65 * MS, 27 * MS, None), ("B.area", 30 * MS, 43 * MS, None),
                          ("C.huge", 5 * MS, None, "not compiled at tier 4: out of nodes")])

    def test_only_the_last_code_and_only_calls_that_matter_are_listed(self):
        self.assertEqual(columns(self.taut_json("jit")["not_inlined"], "place", "cause", "time_ns"),
                         [("A.java:5", "many receivers", 30 * MS)])

    def test_methods_of_one_name_on_one_line_each_have_their_own_time(self):
        self.write("run.taut", TRACE + "".join(
            f'compilation key={key} method={name}@P.java:3 at=1ms length=1ms tier=4\n'
            f'not_inlined compilation=3 site=A.run@A.java:20 callee={name} reason="hot method too big" count=9\n'
            f'code_sample at=80ms stack=A.run@A.java:20;{name}@P.java:4 weight={key}ms compilation={key}\n'
            for key, name in ((6, "P.get"), (7, "Q.get"))))
        self.assertLessEqual({("P.get", 6 * MS), ("Q.get", 7 * MS)}, set(columns(self.taut_json("jit")["not_inlined"], "callee", "time_ns")))

    def test_deoptimisations_are_charged_the_compilation_that_they_discard(self):
        self.assertEqual(columns(self.taut_json("jit")["deoptimisations"], "method", "count", "wasted_ns", "repeated"),
                         [("D.get", 40, 0, True), ("A.run", 1, 7 * MS, False)])

    def test_barriers_have_their_samples(self):
        self.assertEqual(columns(self.taut_json("jit")["barriers"], "place", "kind", "share"), [("A.java:12", "fence", 0.2)])

    def test_what_is_asked_for_comes_from_another_run_and_says_so(self):
        answer = self.taut_json("jit", "--counts", self.write("counts.txt", COUNTS))
        self.assertEqual(columns(answer["removed_allocations"], "asked", "allocated", "allocated_since", "saved_share"),
                         [(1000, 250, 0, 0.75)])
        self.assertEqual(columns(answer["allocations"], "type", "allocated"), [("Kept", 10)])
        self.assertEqual(columns(answer["removed_locks"], "place"), [("A.java:11",)])
        self.assertIn("counts.txt", " ".join(answer["warnings"]))

    def test_a_part_of_the_run(self):
        answer = self.taut_json("jit", "--from", "40ms", "--to", "60ms")
        self.assertEqual((answer["compilation_count"], answer["java_ns"], answer["deoptimisations"]), (2, 50 * MS, []))

    def test_it_owns_up_to_its_hooks_for_locks(self):
        self.assertNotIn("hooks", " ".join(self.taut_json("jit")["warnings"]))
        self.write("run.taut", TRACE + "not_inlined compilation=3 site=java.lang.TautHooks.entered callee=take reason=other\n")
        answer = self.taut_json("jit")
        self.assertRegex(" ".join(answer["warnings"]), "45% of Java's time .* hooks for locks, above all in A.run")
        self.assertEqual(columns(answer["not_inlined"], "place"), [("A.java:5",)])

    def test_text_explains(self):
        text = self.taut("jit").stdout
        for phrase in "Warm after 15", "give each its own call site", "a branch that had never been taken":
            self.assertIn(phrase, " ".join(text.split()))

    def test_traces_of_the_wrong_kind(self):
        self.assert_fails(["jit", self.write("counts.txt", COUNTS)], 1, "nothing from a JVM's compilers", "--bytecodes")
        self.assert_fails(["jit", "--counts", "run.taut"], 1, "no counts of bytecodes")


@unittest.skipUnless(HAS_AGENT, "needs a JDK, Expat and Capstone")
class Planted(TautCase):
    def check(self, answer):
        def methods(table, **wanted):
            return {row["method"].removeprefix("Planted.") for row in answer[table]
                    if row["method"].startswith("Planted") and wanted.items() <= row.items()}

        self.assertEqual(methods("not_inlined", cause="many receivers"), {"manyReceivers"})
        self.assertEqual(methods("deoptimisations", repeated=True), {"surprised"})
        self.assertNotIn("steady", methods("deoptimisations"))
        self.assertEqual(methods("removed_allocations", type="Planted$Pair"), {"staysLocal", "locksOwn"})
        self.assertIn("Planted.locksOwn", {row["compiled_method"] for row in answer["removed_locks"]})
        self.assertIn("escapes", methods("allocations"))
        self.assertEqual({row["compiled_method"] for row in answer["removed_locks"]
                          if row["method"] == "java.lang.StringBuffer.length"}, {"Planted.locksAlone"})
        lines = (ROOT / "tests/jit/Planted.java").read_text().splitlines()
        line = 1 + next(i for i, text in enumerate(lines) if "int manyReceivers" in text)
        self.assertIn((f"Planted.java:{line}", "Planted$Shape.sides"), columns(answer["not_inlined"], "place", "callee"))

    def test_cases_are_found_and_controls_are_not(self):
        subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-d", self.folder, ROOT / "tests/jit/Planted.java"], check=True)
        (self.folder / "tmp").mkdir()
        java = ["java", "-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Planted::*", "Planted"]
        result = self.taut("record", "-q", "--no-lock-hooks", "--", *java, 1_000_000, env={"TMPDIR": str(self.folder / "tmp")})
        self.assertRegex(result.stdout + result.stderr, r"\A-?\d+\n\Z")
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        answer = self.taut_json("jit")
        self.check(answer)
        # Only code that has a sample is searched.
        sampled = {row["method"] for row in answer["compilations"] if row["ran_ns"]}
        self.assertEqual({row["method"] for row in answer["barriers"] if row["method"].endswith("fenced")},
                         {"Planted.fenced"} & sampled)

        self.taut("record", "--no-jit", "--", "java", "-version")
        self.assert_fails(["jit"], 1, "--no-jit")

"""report, whatif, scale and path as scripts see them: their fields, their forms of output, and their refusals."""

import csv
import io

from support import ROOT, TautCase, needs_vfork

# main reads for 20 ms and starts two threads, of which the solver takes 80 ms and the painter 40.
TRACE = """\
run millicores=4000 cpus=4 sampler=perf period=1ms command="shop --fast"
0ms t1 start pid=100 tid=100
0ms t1 name shop
0ms t1 wait read object=file:catalog stack=main;load@load.c:9
20ms t1 resume value=4096
20ms t2 start pid=100 tid=101 parent=t1
20ms t2 entry solver
20ms t3 start pid=100 tid=102 parent=t1
20ms t3 entry painter
20ms t1 wait join peer=t2 stack=main
60ms t3 exit
100ms t2 exit
100ms t1 resume
100ms t1 exit
"""
TRACE += "".join(f"{20.5 + i}ms t2 sample solver;solve@solve.c:12\n" for i in range(80))
TRACE += "".join(f'{20.5 + i}ms t3 sample stack="painter;=paint"\n' for i in range(40))
MS = 10**6
COMMANDS = ("report", "whatif", "scale", "path")


class TraceCase(TautCase):
    def setUp(self):
        super().setUp()
        self.write("run.taut", TRACE)

    def assert_has(self, found, **expected):
        for key, value in expected.items():
            if isinstance(value, float):
                self.assertAlmostEqual(found[key], value, places=2, msg=key)
            else:
                self.assertEqual((type(found[key]), found[key]), (type(value), value), key)


class Fields(TraceCase):
    def test_report(self):
        report = self.taut_json("report")
        self.assert_has(report, schema=1, warnings=[], wall_ns=100 * MS, cores=4, sampler="perf", lost_records=0)
        self.assertEqual([thread["tid"] for thread in report["threads"]], [101, 102, 100])
        self.assert_has(report["threads"][2], pid=100, name="shop", lifetime_ns=100 * MS, running_ns=0, runnable_ns=0,
                        waiting_ns=100 * MS, unexplained_ns=0)
        self.assert_has(report["functions"][0], name="solve", self_ns=80 * MS, total_ns=80 * MS, critical_ns=80 * MS)
        self.assertEqual([fix["target"] for fix in report["opportunities"]], ["solve", "load", "=paint"])
        for fix, gain in zip(report["opportunities"], (0.4, 0.1, 0.0)):
            self.assert_has(fix, by=0.5, gain=gain)
            self.assertTrue(gain - 0.05 < fix["low"] <= fix["gain"] <= fix["high"] < gain + 0.05, fix)

    def test_each_opportunity_is_a_question_with_the_same_answer(self):
        for fix in self.taut_json("report")["opportunities"]:
            answer = self.taut_json("whatif", "--faster", f"{fix['target']}=50%")
            self.assertEqual([answer[key] for key in ("gain", "low", "high")], [fix[key] for key in ("gain", "low", "high")])

    def test_whatif(self):
        answer = self.taut_json("whatif", "--faster", "solve=75%", "--faster", "load=-50%", "--cores", 1)
        self.assert_has(answer, schema=1, recorded_ns=100 * MS, gain=0.1)
        self.assertAlmostEqual(answer["baseline_ns"], 100 * MS, delta=MS)
        self.assertAlmostEqual(answer["predicted_ns"], 90 * MS, delta=MS)
        unchanged = self.taut_json("whatif")
        self.assertEqual([unchanged[key] for key in ("gain", "low", "high")], [0, 0, 0])

    def test_scale(self):
        points = self.taut_json("scale")["points"]
        self.assert_has(points[0], cores=1, limit="too few cores")
        self.assert_has(points[-1], cores=256, speedup=1.4)
        self.assertTrue(all(point["low"] <= point["speedup"] <= point["high"] for point in points))

    def test_path(self):
        path = self.taut_json("path")
        self.assert_has(path, schema=1, length_ns=100 * MS)
        self.assertEqual(len(path["steps"]), 2)
        self.assert_has(path["steps"][0], tid=100, from_ns=0, to_ns=20 * MS, state="waiting", function="load")
        self.assert_has(path["steps"][1], pid=100, tid=101, command="shop --fast", state="running", function="solve")


class Forms(TraceCase):
    def test_the_first_screen_leads_with_the_verdict_and_ends_with_what_to_type(self):
        result = self.taut("report")
        self.assertRegex(result.stdout, r"(?s)\A.*100 ms.*Held back by.*Fix first.*solve\.c:12.*40%.*taut whatif")
        self.assertEqual(result.stderr, "")

    def test_each_command_speaks(self):
        for words, phrase in (("whatif --faster solve=50%", "40%"), ("scale", "256"), ("path", "solve")):
            self.assertIn(phrase, self.taut(*words.split()).stdout)

    def test_csv_has_the_main_table_and_no_formula(self):
        def rows(*arguments):
            return list(csv.DictReader(io.StringIO(self.taut(*arguments, "--csv").stdout)))

        self.assertEqual([row["target"] for row in rows("report")], ["solve", "load", "'=paint"])
        self.assertEqual([row["tid"] for row in rows("report", "--table", "threads")], ["101", "102", "100"])
        self.assertEqual([row["to_ns"] for row in rows("path")], [str(20 * MS), str(100 * MS)])
        self.assertEqual(rows("scale")[-1]["cores"], "256")
        self.assertAlmostEqual(float(rows("whatif", "--faster", "solve=50%")[0]["gain"]), 0.4, places=2)

    def test_a_part_of_the_trace(self):
        part = ("--from", "10ms", "--to", "0.07s")
        self.assert_has(self.taut_json("report", *part), wall_ns=60 * MS)
        self.assert_has(self.taut_json("whatif", "--faster", "load=100%", *part), recorded_ns=60 * MS, gain=1 / 6)
        self.assertEqual([step["from_ns"] for step in self.taut_json("path", *part)["steps"]], [10 * MS, 20 * MS])

    def test_names_cannot_drive_the_terminal(self):
        self.write("run.taut", TRACE.replace("name shop", r'name "\x1b[2Jshop"').replace("shop --fast", r"\x1b[2J")
                   .replace("solver;solve@solve.c:12", r'"solver;\x1b[2Jsolve@\x1b.c:12"'))
        for command in COMMANDS:
            result = self.taut(command)
            self.assertNotIn("\x1b", result.stdout + result.stderr, command)

    def test_warnings_go_to_standard_error_and_into_json(self):
        self.write("run.taut", TRACE + "50ms lost count=3\n")
        for command in COMMANDS:
            result = self.taut(command)
            self.assertIn("3 records were lost", result.stderr)
            self.assertNotIn("were lost", result.stdout)
            self.assertIn("3 records were lost", " ".join(self.taut_json(command)["warnings"]))


class Refusals(TraceCase):
    def test_bad_files(self):
        self.write("notes.txt", "Buy milk.\n")
        self.write("empty", "")
        binary = (ROOT / "tests/format/kept/format-1.bin").read_bytes()
        self.write("newer", binary[:8] + b"\x63" + binary[9:])
        for command in COMMANDS:
            self.assert_fails([command, "absent"], 1, "absent", "taut record")
            self.assert_fails([command, "notes.txt"], 1, "notes.txt")
            self.assert_fails([command, "empty"], 1, "empty")
            self.assert_fails([command, "newer"], 1, "99", "upgrade")
            self.assert_fails([command, "."], 1)

    def test_bad_questions(self):
        self.assert_fails(["whatif", "--faster", "slove=50%"], 2, "'slove'", "solve")
        self.assert_fails(["whatif", "--faster", "solve"], 2, "TARGET=P%")
        self.assert_fails(["whatif", "--faster", "solve=150%"], 2, "out of range")
        self.assert_fails(["whatif", "--cores", "0"], 2, "cores")
        self.assert_fails(["whatif", "--workers", "0"], 2, "workers")
        self.assert_fails(["whatif", "--workers", "4"], 1, "no pool")
        self.assert_fails(["report", "--from", "2s"], 2, "100 ms")
        self.assert_fails(["report", "--from", "50ms", "--to", "20ms"], 2, "--from")
        self.assert_fails(["report", "--json", "--csv"], 2)
        self.assert_fails(["report", "--table", "thraeds"], 2, "threads")
        self.assert_fails(["report", "--symbols", "absent"], 1, "absent")

    @needs_vfork
    def test_run_fails_before_any_report(self):
        self.assert_fails(["run", "--", "no-such-program"], 127, "no-such-program")
        self.assert_fails(["run", "-o", "absent/run.taut", "--", "true"], 125, "absent/run.taut")
        self.assert_fails(["run"], 2)

    def test_run_checks_its_report_options_before_the_program_starts(self):
        for options in (["--from", "2s", "--to", "1s"], ["--symbols", "absent"], ["--json", "--csv"]):
            self.assertNotEqual(self.taut("run", *options, "--", "touch", "ran", status=None).returncode, 0)
            self.assertFalse((self.folder / "ran").exists(), options)


class Blind(TautCase):
    """As in a Go program: main blocks where taut cannot see, while two threads work."""

    def setUp(self):
        super().setUp()
        lines = ["run millicores=2000 cpus=2 sampler=perf period=1ms", "0ms t1 start pid=1 tid=1", "0ms t1 on", "1ms t1 off",
                 "99ms t1 on", "100ms t1 exit"]
        for thread in 2, 3:
            lines += [f"1ms t{thread} start pid=1 tid={thread} parent=t1", f"1ms t{thread} on", f"90ms t{thread} exit"]
            lines += [f"{1.5 + i}ms t{thread} sample worker;crunch" for i in range(88)]
        self.write("run.taut", "\n".join(lines) + "\n")

    def test_the_report_claims_no_gain_of_nothing(self):
        self.assertNotIn("more_cores", self.taut_json("report"))
        text = self.taut("report").stdout
        self.assertRegex(text, r"these are hottest\)\n +crunch +program +99%")
        self.assertNotRegex(text, "nothing gains|not worth it|More cores")

    def test_ranges_hold_what_other_numbers_of_cores_may_do(self):
        self.assertLess(self.taut_json("whatif", "--cores", 1)["low"], -0.9)
        self.assertGreater(self.taut_json("whatif", "--cores", 4)["high"], 0.45)

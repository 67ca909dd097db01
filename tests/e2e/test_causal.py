"""Live experiments on a program whose answers are planted. Its time goes to sleeping, so load hardly moves them."""

import copy
import os
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support import ROOT, TAUT, TautCase

SOURCE = ROOT / "tests/causal/programs/rounds.c"
BRIEF = ["--pilot", "150ms", "--precision", "12%", "--duration", "8s", "--terminate"]
BOTH = ["--faster", "slow=50%", "--faster", "quick=100%"]
HALF, NOTHING = (0.3, 0.65), (-0.15, 0.15)


def line_with(phrase):
    return "rounds.c:%d" % next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if phrase in line)


class Live(TautCase):
    def setUp(self):
        super().setUp()
        self.program = self.compile(SOURCE)

    def rows(self, scene, *options, name=None, **others):
        trace = f"{name or scene}.taut"
        self.taut("causal", "-o", trace, *BRIEF, *options, "--", self.program, scene, **others)
        return self.taut_json("report", trace)["causal"]

    def expect(self, rows, gains, **fields):
        """`gains` has the bounds for each target, in the rows that have these fields."""
        found = {row["target"]: row.get("gain") for row in rows if fields.items() <= row.items()}
        for target, (least, most) in gains.items():
            self.assertTrue(found.get(target) is not None and least < found[target] < most, (target, found))

    def together(self, check, cases):
        with ThreadPoolExecutor(6) as pool:
            futures = {case: pool.submit(check, case) for case in cases}
        faults = [f"{case}: {future.exception()!r}" for case, future in futures.items() if future.exception()]
        self.assertFalse(faults, "\n".join(faults))


class Gains(Live):
    def test_all_at_once(self):
        """Each check mostly waits, so they run side by side, in folders of their own."""
        def check(name):
            own = copy.copy(self)
            own.folder = self.folder / name
            own.folder.mkdir()
            getattr(own, name)()

        self.together(check, [name for name in dir(self) if name.startswith("check_")])

    def check_delays_follow_every_kind_of_wake_up(self):
        scenes = ["semaphore", "futex", "pipe", "pipe-fork", "pipe-poll", "pair-fork", "tcp", "tcp-poll", "eventfd"]
        self.together(lambda scene: self.expect(self.rows(scene, *BOTH), {"slow": HALF, "quick": NOTHING}), scenes)

    def check_every_kind_of_target(self):
        targets = [f"line:{line_with('The slow line')}", "region:helping", "lock:held_mutex",
                   f"lock:{line_with('The heap')}", "function:help"]
        self.together(lambda target: self.expect(
            self.rows("plain", "--faster", f"{target}=50%", name=target), {target: HALF}), targets)

    def check_running_code_with_either_sampler(self):
        # How busy the machine is decides how much, but not which of the two is worth more.
        for options in [], ["--sampler", "timer"]:
            rows = self.rows("busy", "--faster", "slow=75%", "--faster", "unused=75%", *options)
            self.expect(rows, {"slow": (0.15, 0.95)})
            self.assertIn("never ran", next(row for row in rows if row["target"] == "unused")["remark"])

    def check_the_signal_stacks_and_counters_of_a_rust_program(self):
        self.together(lambda scene: self.expect(self.rows(scene, "--faster", "slow=75%"), {"slow": (0.15, 0.95)},
                                                point="round"), ["rust-coz-busy", "rust-coz-busy-roomy"])

    def check_slowing_down(self):
        self.expect(self.rows("plain", "--faster", "slow=-50%"), {"slow": (-0.7, -0.3)})

    def check_a_peer_outside_the_program_is_a_wait_like_a_sleep(self):
        ours, theirs = socket.socketpair()

        def answer():
            with ours, self.assertRaises((EOFError, OSError)):
                while ours.recv(1):
                    time.sleep(0.008)
                    ours.send(b"!")
                raise EOFError

        server = threading.Thread(target=answer)
        server.start()
        with theirs:
            rows = self.rows("outside", *BOTH, stdin=theirs)
        server.join()
        self.expect(rows, {"slow": HALF, "quick": NOTHING})

    def check_latency_apart_from_throughput(self):
        def check(scene):
            rows = self.rows(scene, *BOTH, "--precision", "8%")
            self.expect(rows, {"slow": (0.33, 0.7), "quick": (-0.2, 0.2)}, point="request", measure="latency")
            self.expect(rows, {"slow": (0.1, 0.38)}, point="round", measure="throughput")

        self.together(check, ["span-idle", "coz-idle"])

    def check_without_annotations(self):
        rows = self.rows("pipe-silent", "--faster", "slow=50%")
        self.expect(rows, {"slow": HALF})
        self.assertRegex(rows[0]["point"], r"^bytes (written|read) at rounds\.c:\d+$")

    def check_progress_at_a_function_or_a_line(self):
        for where in "quick", line_with("spend(3)"):
            said = self.taut("causal", *BRIEF, "--faster", "slow=50%", "--progress", where, "--", self.program,
                             "silent").stderr
            if "refuses a hardware breakpoint" not in said:
                self.expect(self.taut_json("report")["causal"], {"slow": HALF}, point=where)

    def check_the_replay_chooses_and_the_best_gets_a_curve(self):
        rows = self.rows("plain", "--pilot", "300ms")
        self.assertEqual([row["by"] for row in rows[:4] if row["target"] == rows[0]["target"]], [0.25, 0.5, 0.75, 1])
        self.expect(rows, {rows[0]["target"]: HALF}, by=0.5)
        self.assertTrue(0.3 < rows[1]["predicted"] < 0.6, rows)

    def check_a_wait_that_takes_no_time_leaves_the_next_limit(self):
        self.expect(self.rows("plain", "--faster", "slow=100%"), {"slow": (0.4, 0.8)})

    def check_whole_runs_and_adding_to_them(self):
        command = ["--faster", "slow=50%", "--precision", "0", "--runs", "7", "--", self.program, "silent-fail", "12"]
        self.assertEqual(self.taut("causal", *command, status=7).stdout, "done\n")
        self.taut("causal", "--append", *command, status=7)
        self.assert_fails(["causal", "--append", "--", "true"], 125, "another command")
        rows = self.taut_json("report")["causal"]
        self.expect(rows, {"slow": (0.2, 0.7)}, point="whole run")
        self.assertIn(rows[0]["experiments"], range(4, 7))  # Unless the hypervisor spoiled one.
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["run.taut"])

    def check_the_options_and_the_profile_of_coz(self):
        line = line_with("The slow line")
        self.taut("causal", *BRIEF, "--fixed-line", line, "--fixed-speedup", "50", "--output", "out.coz", "---",
                  self.program, "coz")
        self.expect(self.taut_json("report", "out.taut")["causal"], {f"line:{line}": HALF}, point="round")
        profile = (self.folder / "out.coz").read_text()
        self.assertEqual(self.taut("export", "out.taut", "--format", "coz", "-o", "-").stdout, profile)
        for speedup in "0.00", "0.50":
            self.assertIn(f"experiment\tselected={line}\tspeedup={speedup}\t", profile)
        self.assertRegex(profile, r"\nthroughput-point\tname=round\tdelta=[1-9]")

    def check_scopes_choose_lines(self):
        rows = self.rows("coz", "--binary-scope", "MAIN", "--source-scope", "%/rounds.c", "--fixed-speedup", "50")
        self.assertEqual({row["target"] for row in rows}, {f"line:{line_with('usleep(ms')}"})
        said = self.taut("causal", *BRIEF, "-s", "%/other.c", "---", self.program, "coz").stderr
        self.assertIn("no line within", said)

    def check_a_marked_block_is_a_wait(self):
        rows = self.rows("marked", "--faster", "wait_unseen=50%", "--faster", "quick=100%")
        self.expect(rows, {"wait_unseen": HALF, "quick": NOTHING})


class BadInput(Live):
    def expect_reason(self, arguments, *phrases, **options):
        """It is said at the end of the run, and by every later report."""
        result = self.taut("causal", "--quiet", *arguments, **options)
        warnings = " ".join(self.taut_json("report")["warnings"])
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)
            self.assertIn(phrase, warnings)

    def test_no_progress_point(self):
        self.expect_reason(["--faster", "slow=50%", "--", self.program, "silent", "4"], "no progress point was reached",
                           "--end-to-end")

    def test_too_few_visits(self):
        self.expect_reason(["--faster", "slow=50%", "--", self.program, "fail", "4"], "'round' was passed 4 times",
                           "more work", status=7)
        self.assertEqual([{key: row.get(key) for key in ("gain", "experiments", "verdict")}
                          for row in self.taut_json("report")["causal"]],
                         [{"gain": None, "experiments": 0, "verdict": "undecided"}])

    def test_no_line_information(self):
        bare = self.compile(SOURCE, "-g0", name="bare")
        self.expect_reason(["--fixed-line", "rounds.c:60", "--", bare, "plain", "4"], "no line information", "-g")

    def test_an_unknown_target_lists_the_nearest(self):
        self.expect_reason(["--faster", "slwo=50%", "--", self.program, "plain", "4"], "slwo", "nearest: slow", status=2)

    def test_a_target_that_never_ran(self):
        self.expect_reason([*BRIEF, "--faster", "unused=50%", "--", self.program], "unused never ran", "--end-to-end")

    def test_more_threads_than_cores(self):
        crowd = f"for i in 1 2 3; do {self.program} busy 6 & done; wait"
        self.expect_reason(["--faster", "slow=50%", "--runs", "1", "--", "sh", "-c", crowd],
                           "more threads were runnable than there are cores", "fewer threads",
                           preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))

    def test_a_static_program(self):
        static = self.compile("int main(void) { return 3; }", "-static", name="static")
        self.expect_reason(["--", static], "link it dynamically", status=3)

    def test_wrong_words_run_nothing(self):
        for options, phrase in [(["--faster", "slow"], "how much faster"), (["--faster", "thread:x=5%"], "whole thread"),
                                (["--fixed-line", "rounds.c"], "no line number"), (["--fixed-speedup", "101"], "100"),
                                (["--end-to-end", "--progress", "quick"], "whole runs"), (["-o", "/dev/null"], "file")]:
            self.assert_fails(["causal", *options, "--", "touch", "ran"], 2, phrase)
        notes = self.write("notes", "not a trace")
        self.assert_fails(["causal", "--append", "-o", notes, "--", "touch", "ran"], 125, "not a trace")
        self.assert_fails(["causal"], 2, "no command")
        self.assert_fails(["causal", "--", "./missing"], 127, "cannot run")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["notes", "rounds"])
        self.assertEqual(notes.read_text(), "not a trace")

    def test_export_refuses_a_trace_without_experiments_and_keeps_the_old_file(self):
        self.write("run.taut", "0ms t1 start\n5ms t1 exit\n")
        old = self.write("old.coz", "old")
        self.assert_fails(["export", "--format", "coz", "-o", old], 1, "taut causal")
        self.assert_fails(["export", "--format", "cos", "-o", old], 2, "coz")
        self.assert_fails(["export", "--format", "coz", "-o", "run.taut"], 2, "the trace itself")
        self.assertEqual(old.read_text(), "old")

    def test_the_program_runs_on_when_taut_is_killed(self):
        command = [TAUT, "causal", "-q", "--pilot", "50ms", "--faster", "quick=100%", "--", self.program, "plain", "120"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as taut:
            while taut.poll() is None and "\nexperiment " not in self.taut("dump", status=None).stdout:
                time.sleep(0.02)
            taut.kill()
            self.assertEqual(taut.communicate(timeout=60)[0], "done\n")
        self.assertEqual(self.taut_json("report")["causal"][0]["target"], "quick")

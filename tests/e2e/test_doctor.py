"""Machines that refuse perf events or locked memory, and what `taut doctor` says of them."""

import json
import os
import shutil
from pathlib import Path

from recorded import DENY_PERF, PRELUDE, RecorderCase
from support import TAUT

SYSCTL = "sysctl kernel.perf_event_paranoid=2"


class Refusals(RecorderCase):
    def setUp(self):
        super().setUp()
        self.deny_perf = [self.compile(DENY_PERF, name="deny-perf")]
        self.program = self.compile(PRELUDE + "int main(void) { burn(200); return 5; }")

    def test_the_timer_sampler_takes_over_with_one_line(self):
        result = self.launched(self.deny_perf, "record", self.program)
        self.assertEqual(result.returncode, 5)
        (line,) = [line for line in result.stderr.splitlines() if "timer sampler" in line]
        self.assertIn(SYSCTL, line)
        trace = self.trace()
        self.assertEqual(trace.one("run").sampler, "timer")
        self.assertGreater(len(trace.samples_in("burn")), 10)

    def test_perf_events_that_were_asked_for_are_not_replaced(self):
        for words in (["--sampler", "perf", self.program], ["-q", "--pid", str(os.getpid())]):
            result = self.launched(self.deny_perf, "record", *words)
            self.assertEqual(result.returncode, 125)
            self.assertRegex(result.stderr, rf"\Ataut: [^\n]*{SYSCTL}[^\n]*\n\Z")

    def test_no_lockable_memory(self):
        launcher = ["sh", "-c", 'ulimit -l 0; exec "$@"', "sh"]
        if os.geteuid() == 0:
            launcher += ["setpriv", "--bounding-set", "-ipc_lock"]
        self.assertEqual(self.launched(launcher, "record", self.program).returncode, 5)
        self.assertGreater(len(self.trace().samples_in("burn")), 10)

    def test_doctor_gives_the_command(self):
        result = self.launched(self.deny_perf, "doctor", "--json")
        answer = json.loads(result.stdout)
        self.assertEqual((result.returncode, answer["sampler"]), (0, "timer"))
        check = next(check for check in answer["checks"] if check["name"] == "perf events")
        self.assertEqual(check["status"], "missing")
        self.assertIn(SYSCTL, check["remedy"])
        self.assertIn(SYSCTL, self.launched(self.deny_perf, "doctor").stdout)


class Doctor(RecorderCase):
    def test_it_names_the_sampler_that_record_uses(self):
        self.assertEqual(self.taut_json("doctor")["sampler"], self.record("true").one("run").sampler)

    def test_it_names_the_optional_parts_that_a_tree_lacks(self):
        built = Path(TAUT).resolve().parent.parent / "lib/taut"
        for folder in ("bin", "lib/taut"):
            (self.folder / folder).mkdir(parents=True)
        copy = shutil.copy(TAUT, self.folder / "bin")
        for name in ("libtaut-runtime.so", "libtaut-jvm.so"):
            shutil.copy(built / name, self.folder / "lib/taut")
        checks = {check["name"]: check for check in json.loads(self.taut("doctor", "--json", executable=copy).stdout)["checks"]}
        self.assertEqual([checks[name]["status"] for name in ("Java", "MPI", "LLVM pass")], ["ok", "missing", "missing"])
        self.assertIn("libmpich-dev", checks["MPI"]["remedy"])

    def test_an_executable_without_its_runtime(self):
        (self.folder / "bin").mkdir()
        alone = shutil.copy(TAUT, self.folder / "bin")
        self.assertRegex(self.taut("doctor", executable=alone, status=1).stdout, "runtime +missing")
        self.assert_fails(["record", "true"], 125, "libtaut-runtime.so", executable=alone)

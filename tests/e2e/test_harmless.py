"""Each program of tests/ordinary must behave the same under taut, with either sampler, and `hot` must be seen."""

import os
import resource
import shlex
import signal
import subprocess
import tempfile
import tomllib

from dumps import Dump
from support import ROOT, TAUT, TautCase

SOURCES = ROOT / "tests/ordinary"
RUN_SECONDS = 60
LEAST_HOT_NS = 50_000_000
# These also run under taut causal; with TAUT_ALL_LIVE set, all do.
LIVE_CASES = {"fork-threaded", "exec-exact-env", "no-eintr", "cancel", "small-stacks", "dlopen", "seccomp-filter"}


def is_hot(name):
    return name == "hot" or name.endswith((".hot", "::hot")) or name.startswith("hot(")


class Harmless(TautCase):
    @classmethod
    def setUpClass(cls):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Some cases crash on purpose.
        cls.go_cache = cls.enterClassContext(tempfile.TemporaryDirectory(prefix="taut-go-"))

    def shell(self, script):
        script = script.replace("{src}", shlex.quote(str(SOURCES))).replace("$PWD/cache", self.go_cache)
        return subprocess.run(["sh", "-ec", script], cwd=self.folder, capture_output=True, text=True)

    def outcome(self, command, variables):
        """The exit status, as a shell would give it, and the output."""
        with subprocess.Popen(command, cwd=self.folder, env={**os.environ, "TAUT": TAUT, **variables},
                              start_new_session=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, text=True) as child:
            try:
                output, _ = child.communicate(timeout=RUN_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                raise
        return 128 - child.returncode if child.returncode < 0 else child.returncode, output

    def check(self, case):
        if "needs" in case and self.shell(case["needs"]).returncode:
            self.skipTest(f"needs: {case['needs']}")
        build = self.shell(case["build"])
        self.assertEqual(build.returncode, 0, build.stderr)
        launcher, command, variables = shlex.split(case.get("launcher", "")), shlex.split(case["run"]), case.get("env", {})
        plain = self.outcome(launcher + command, variables)
        self.assertTrue(plain[1].endswith("ok\n"), plain)
        for options in [], ["--sampler", "timer"]:
            with self.subTest(options=options):
                recorder = [TAUT, "record", "--quiet", *options, "--"]
                self.assertEqual(self.outcome(launcher + recorder + command, variables), plain)
                dump = Dump(self.taut("dump").stdout)
                dump.waits()
                if case.get("hot", True):
                    self.assertGreaterEqual(dump.sampled_ns(is_hot), LEAST_HOT_NS)
                if case["name"] in LIVE_CASES or "TAUT_ALL_LIVE" in os.environ:
                    self.check_live([*launcher, TAUT, "causal", "--quiet", *options], command, variables, plain)

    def check_live(self, causal, command, variables, plain):
        """Going from recording to experiments in mid-run; then a baseline, and a whole run with delays."""
        for options in ["--pilot", "10ms"], ["--runs", "2"]:
            status, output = self.outcome([*causal, "--faster", "hot=50%", *options, "--", *command], variables)
            warnings = " ".join(self.taut_json("report")["warnings"])
            self.assertEqual((0 if status == 2 and "no code for 'hot'" in warnings else status, output), plain)
            self.assertNotIn("stopped early", warnings)


for each in tomllib.loads((SOURCES / "suite.toml").read_text("utf-8"))["case"]:
    setattr(Harmless, "test_" + each["name"].replace("-", "_"), lambda self, case=each: self.check(case))

"""Records programs that share data in known ways. What is checked follows from their locks and barriers, not from timing."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from support import ROOT, TAUT, TautCase

SIDE = 64
ROW_LINES = SIDE // 8
ONE_SLOT = """#include <pthread.h>
void *fill(void *data) { for (int i = 0; i < 64; i++) ((long *)data)[i] = i; return 0; }
int main(void) {
    long sum = 0;
    { long first[64]; pthread_t thread; pthread_create(&thread, 0, fill, first); pthread_join(thread, 0); sum += first[32]; }
    { long second[64]; pthread_t thread; pthread_create(&thread, 0, fill, second); pthread_join(thread, 0); sum += second[32]; }
    return sum != 64;
}
"""


class Recorded(TautCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="taut-test-")
        cls.addClassCleanup(scratch.cleanup)
        cls.program = Path(scratch.name) / "patterns"
        built = subprocess.run([TAUT, "cc", "--memory", "--", "clang", "-O0", "-pthread", f"-DSIDE={SIDE}",
                                ROOT / "bench/sharing/patterns.c", "-o", cls.program], capture_output=True, text=True,
                               timeout=120)
        if "without its LLVM pass" in built.stderr:
            raise unittest.SkipTest("taut was built without its LLVM pass")
        assert built.returncode == 0, built.stderr

    def record(self, pattern, rounds, *options):
        command = [self.program, pattern, str(rounds)]
        alone = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
        self.assertEqual(self.taut("record", *options, "--", *command).stdout, alone)
        return self.taut_json("sharing")

    def test_false_sharing_in_an_array_and_a_struct(self):
        counters, = self.record("counters", 8)["objects"]
        self.assertEqual((counters["name"], counters["kind"]), ("counters", "false"))
        self.assertGreater(counters["transfers"], 50_000)
        statistics, = self.record("fields", 8)["objects"]
        self.assertEqual((statistics["name"], statistics["kind"]), ("statistics", "false"))
        self.assertRegex(statistics["advice"], r"statistics\.(hits.*misses|misses.*hits)")

    def test_padding_turns_and_reading_are_not_blamed(self):
        for pattern in ("padded", "turns", "table"):
            answer = self.record(pattern, 1)
            self.assertEqual(answer["objects"], [], pattern)
        homes = {home["name"]: home for home in answer["homes"]}
        self.assertEqual((homes["table"]["read_only_bytes"], homes["table"]["passed_bytes"]), (8 << 14, 0))

    def test_a_stencil_passes_its_edges_to_its_neighbours(self):
        answer = self.record("stencil", 11)
        self.assertEqual(answer["matrix"], [[10 * ROW_LINES * (abs(a - b) == 1 and min(a, b) > 0) for b in range(5)]
                                            for a in range(5)])
        self.assertEqual({(each["name"].split()[0], each["kind"]) for each in answer["objects"]},
                         {("grid", "true"), ("next", "true")})
        self.assertEqual(len(answer["placement"]["cpus"].split(",")), 5)
        self.assertGreater(answer["threads"][2]["own_bytes"], 2 * 12 * SIDE * 8)

    def test_a_pipeline_passes_each_block_on(self):
        blocks = self.record("pipeline", 20)["objects"][0]
        self.assertEqual((blocks["kind"], blocks["transfers"], blocks["false_transfers"]), ("true", 3 * 20 * 256, 0))

    def test_data_under_a_lock_is_truly_shared(self):
        account, = self.record("lock", 2)["objects"]
        self.assertEqual((account["name"], account["kind"]), ("account", "true"))

    def test_variables_in_one_slot_of_the_stack_keep_their_names(self):
        self.taut("cc", "--memory", "--", "clang", "-O2", "-pthread", self.write("slot.c", ONE_SLOT), "-o", "slot")
        self.taut("record", "--", "./slot")
        self.assertLessEqual({"first", "second"}, {each["name"] for each in self.taut_json("sharing")["objects"]})

    def test_a_sampled_run_gives_estimates_and_proves_no_loop_parallel(self):
        answer = self.record("transpose", 60, "--budget", "10%")
        self.assertTrue(answer["estimated"])
        self.assertLess(answer["sampling"]["burst_share"], 0.5)
        self.assertEqual(answer["objects"][0]["kind"], "true")
        deps = self.taut_json("deps")
        self.assertTrue(deps["estimated"])
        self.assertEqual({loop["verdict"] for loop in deps["loops"]}, {"serial"})

    def test_the_cap_on_memory_gives_partial_results(self):
        answer = self.record("pipeline", 20, "--shadow", "1")
        self.assertTrue(answer["partial"])
        self.assertRegex(" ".join(answer["warnings"]), "sharing reached its limit of 1 MB.*--shadow")

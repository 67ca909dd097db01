"""What taut says of real programs. The margins are so wide that other load on the machine cannot fail them."""

import gzip
import json
import lzma
import random
import shutil
import subprocess

from recorded import PRELUDE
from support import ROOT, TautCase

# One thread needs 600 ms of CPU time; beside it, another needs 30. With an argument, the first holds a lock that four
# others want.
PLANTED = PRELUDE + r"""
static pthread_mutex_t cart_mutex = PTHREAD_MUTEX_INITIALIZER;
FUNCTION static void spin(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        for (int i = 0; i < 300000; i++) __asm__ volatile("" : "+r"(i));
}
FUNCTION static void *innocent(void *unused) { spin(30); return unused; }
FUNCTION static void *guilty(void *unused) { burn(600); return unused; }
FUNCTION static void *shopper(void *is_locked)
{
    for (int i = 0; i < 5; i++) {
        if (is_locked) pthread_mutex_lock(&cart_mutex);
        usleep(20000);
        if (is_locked) pthread_mutex_unlock(&cart_mutex);
    }
    return NULL;
}
int main(int count, char **arguments)
{
    pthread_t threads[4];
    int started = count > 1 ? 4 : 2;
    for (int i = 0; i < started; i++)
        pthread_create(&threads[i], NULL, count > 1 ? shopper : i ? guilty : innocent,
                       count > 1 && arguments[1][0] == 'l' ? &started : NULL);
    for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
    puts("done");
    return 7;
}
"""


class Planted(TautCase):
    def record(self, program, *arguments):
        self.taut("record", "--quiet", "--", program, *arguments, status=7)

    def gain(self, target, *options):
        return self.taut_json("whatif", "--faster", f"{target}=50%", *options)["gain"]

    def test_the_long_thread_is_blamed_and_the_short_one_is_not(self):
        result = self.taut("run", "--", self.compile(PLANTED), status=7)
        self.assertEqual(result.stdout, "done\n")
        self.assertIn("Fix first", result.stderr)
        self.assertEqual(self.taut_json("report")["opportunities"][0]["target"], "burn")
        self.assertGreater(self.gain("burn"), 0.3)
        self.assertLess(self.gain("spin"), 0.1)
        self.assertIn("burn", [step.get("function") for step in self.taut_json("path")["steps"]])

    def test_a_lock_is_blamed_only_when_it_is_taken(self):
        program = self.compile(PLANTED)
        self.record(program, "locked")
        self.assertIn("lock cart_mutex", self.taut_json("report")["verdict"])
        self.assertGreater(self.gain("lock:cart_mutex"), 0.25)
        self.record(program, "free")
        self.assertNotIn("cart_mutex", self.taut_json("report")["verdict"])

    def test_a_dump_gives_the_same_answers(self):
        self.record(self.compile(PLANTED), "locked")
        self.write("run.txt", self.taut("dump").stdout)
        for words in (["report"], ["path"], ["scale"], ["whatif", "--faster", "lock:cart_mutex=30%"]):
            self.assertEqual(self.taut_json(*words, "run.txt"), self.taut_json(*words), words)

    def test_a_trace_that_was_cut_short_opens_with_a_warning(self):
        self.record(self.compile(PLANTED))
        self.write("cut.taut", (self.folder / "run.taut").read_bytes()[:-10])
        report = self.taut_json("report", "cut.taut")
        self.assertIn("cut short", " ".join(report["warnings"]))
        self.assertGreater(report["wall_ns"], 0)

    def test_names_can_be_supplied_after_a_stripped_run(self):
        program = self.compile(PLANTED, "-Wl,--build-id")
        (self.folder / "names").mkdir()
        shutil.copy(program, self.folder / "names")
        subprocess.run(["strip", program], check=True)
        self.record(program)
        report = self.taut_json("report")
        target = report["opportunities"][0]["target"]
        self.assertRegex(target, r"\Aprogram\+0x[0-9a-f]+\Z")
        self.assertEqual([row["module"] for row in report["nameless"]], ["program"])
        self.assertAlmostEqual(self.gain(target), self.gain("burn", "--symbols", "names"), delta=0.02)
        self.assert_fails(["whatif", "--faster", "burn=50%"], 2, "no function 'burn'")


class Pigz(TautCase):
    def text(self, size_bytes):
        generator = random.Random(1)
        words = [generator.randbytes(4).hex() for _ in range(5000)]
        return " ".join(generator.choices(words, k=size_bytes // 9)).encode()

    def test_deflate_comes_first_and_the_output_is_untouched(self):
        text = self.text(20 << 20)
        with open(self.folder / "big.gz", "wb") as output:
            result = self.taut("run", "--json", "--quiet", "--", "pigz", "-p", 2, "-c", self.write("big.txt", text),
                               stdout=output)
        self.assertEqual(gzip.decompress((self.folder / "big.gz").read_bytes()), text)
        report = json.loads(result.stderr[result.stderr.index("{"):])
        self.assertEqual(report["opportunities"][0]["target"], "deflate")
        self.assertGreater(report["opportunities"][0]["gain"], 0.25)
        for thread in report["threads"]:
            self.assertEqual(thread["running_ns"] + thread["runnable_ns"] + thread["waiting_ns"], thread["lifetime_ns"])

    def test_a_recording_with_uneven_workers_replays_and_scales(self):
        # One worker did 151 blocks and the other 85; the writer shares most of its locks with both.
        self.write("run.taut", lzma.decompress((ROOT / "tests/e2e/traces/pigz_uneven.txt.xz").read_bytes()))
        answer = self.taut_json("whatif", "--faster", "deflate=50%")
        self.assertAlmostEqual(answer["baseline_ns"] / answer["recorded_ns"], 1, delta=0.03)
        self.assertAlmostEqual(answer["gain"], 0.48, delta=0.02)
        points = self.taut_json("scale")["points"]
        grown = [point["speedup_with_workers"] for point in points if point["cores"] <= 32]
        self.assertEqual(grown, sorted(grown))
        self.assertGreater(grown[-1], 20)
        self.assertLess(points[-1]["speedup"], 2.1)
        self.assertIn("buffers", " ".join(self.taut_json("whatif", "--workers", 8, "--cores", 8)["warnings"]))

    def test_eight_workers_among_many_buffers_are_one_pool(self):
        self.write("run.taut", lzma.decompress((ROOT / "tests/e2e/traces/pigz_crowded.txt.xz").read_bytes()))
        self.assertEqual([(pool["workers"], pool["tasks"]) for pool in self.taut_json("report")["pools"]
                          if pool["workers"] > 1], [(8, 333)])

    def test_a_slow_pipe_is_named_instead(self):
        self.write("piece", self.text(100_000))
        with subprocess.Popen(["sh", "-c", "for i in 1 2 3 4 5; do sleep 0.4; cat piece; done"], cwd=self.folder,
                              stdout=subprocess.PIPE) as writer:
            self.taut("record", "--quiet", "--", "pigz", "-p", 2, stdin=writer.stdout, stdout=subprocess.DEVNULL)
        verdict = self.taut_json("report")["verdict"]
        self.assertRegex(verdict, r"reading .*pipe")
        self.assertNotIn("deflate", verdict)

"""record --values and taut values, on optimised code."""

import shutil
import subprocess

from recorded import PRELUDE, RecorderCase, has_perf

PLANNER = PRELUDE + r"""
#include <taut.h>
struct options { int level; unsigned verbose : 1, mode : 3; double ratio; };
int batch_limit = 7, tiles[2][2] = { { 1, 2 }, { 3, 4 } };
static struct options settings;
volatile long sink;

FUNCTION static void step(const struct options *options, int unused) { burn(10); sink += options->level; }
FUNCTION static void plan(long size, int offset)
{
    static int plans;
    struct options options = { size / 1024, 1, 5, 0.25 };
    long gone = size * sink;
    plans = 3;
    for (int round = 0; round < 12; round++) step(&options, round);
    sink += size + offset + plans;
}
FUNCTION static void rest(int naps) { for (int i = 0; i < naps; i++) usleep(1000); }
FUNCTION void never(int argument) { sink = argument; }
int main(int argc, char **argv)
{
    settings.level = -argc;
    TAUT_VALUE("depth", 2.5);
    plan(atol(argv[1]), -2);
    rest(argc + 3);
    return settings.level + argc;
}
"""
# The short path has no frame and most of the code. down() comes back to itself through another source file.
CORNERS = r"""
#define MIX a = (a ^ a >> 7) * a + 3;
void use(long *), again(long);
extern volatile int flag;
__attribute__((noinline)) long wrapped(int slow, long a)
{
    if (!slow) { MIX MIX MIX MIX MIX MIX MIX MIX MIX MIX return a; }
    long v[2] = { 11, 22 };
    use(v);
    return 0;
}
__attribute__((noinline)) void down(long n) { if (n > 5) { again(n - 1); return; } use(0); flag = 1; }
"""
CALLER = r"""
#include <unistd.h>
long wrapped(int, long);
void down(long);
volatile int flag;
void use(long *p) { for (int i = 0; i < 3; i++) usleep(1000); for (volatile int i = 0; i < 20000000; i++); }
void again(long n) { down(n); }
int main(int count, char **words) { down(1000); return wrapped(count, count); }
"""


class Values(RecorderCase):
    def values(self, *options, flags=()):
        """By function and name."""
        self.said = self.taut("record", *options, "--", self.compile(PLANNER, *flags), "4096").stderr
        return {(row["function"], row["name"]): row for row in self.taut_json("values")["variables"]}

    def test_arguments_locals_and_globals_of_a_caller(self):
        for sampler in ["timer"] + ["perf"] * has_perf():
            with self.subTest(sampler):
                rows = self.values("--sampler", sampler, "--values", "plan", "--values", "res?")
                expected = {"size": 4096, "offset": -2, "options.level": 4, "options.mode": 5, "options.ratio": 0.25,
                            "plans": 3, "batch_limit": 7, "tiles[1][0]": 3, "settings.level": -2}
                self.assertEqual({name: rows["plan", name].get("median") for name in expected}, expected)
                self.assertEqual([rows["plan", name]["role"] for name in ("size", "round", "batch_limit")],
                                 ["argument", "local", "global"])
                self.assertLess(rows["plan", "round"]["min"], rows["plan", "round"]["max"])
                self.assertEqual(rows["plan", "gone"]["values"], "optimised away")
                self.assertNotIn("median", rows["plan", "gone"])
                # It is only ever seen waiting.
                self.assertEqual(rows["rest", "naps"]["values"], "5")
                self.assertEqual({function for function, _ in rows}, {"plan", "rest", "main"})

    def test_no_value_is_made_up_without_a_frame_or_after_tail_calls(self):
        sources = [self.write("corners.c", CORNERS), self.write("caller.c", CALLER)]
        for compiler in filter(shutil.which, ["gcc", "clang"]):
            with self.subTest(compiler):
                subprocess.run([compiler, "-O2", "-g", *sources, "-o", "corners"], cwd=self.folder, check=True)
                self.taut("record", "--values", "wrapped", "--values", "down", "--", "./corners")
                rows = {row["name"]: row.get("median") for row in self.taut_json("values")["variables"]}
                self.assertEqual((rows["v[0]"], rows["v[1]"]), (11, 22))
                self.assertIn(rows["n"], (5, None))

    def test_only_annotations_are_recorded_unasked(self):
        self.assertEqual({key: row["values"] for key, row in self.values().items()}, {("main", "depth"): "2.5"})
        self.assertIn("2.5", self.taut("values").stdout)
        self.assert_fails(["values", "--function", "mian"], 2, "no values of 'mian'", "main")

    def test_what_was_asked_for_in_vain_is_said(self):
        self.values("--values", "plam", "--values", "never")
        self.assertIn("--values plam matches no function; the nearest: plan", self.said)
        self.assertIn("--values never was on no sampled stack", self.said)
        self.values("--values", "plan", flags=["-g0"])
        self.assertIn("program has no DWARF; build it with -g", self.said)
        self.assert_fails(["record", "--values", "", "true"], 2, "empty")
        self.assert_fails(["record", "--values", "plan", "--stack-depth", "3", "true"], 2, "--stack-depth")

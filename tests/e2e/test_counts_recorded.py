"""taut cc, then record and counts, under each compiler."""

import json
import platform
import shutil
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from support import ROOT, TAUT, TautCase

PROGRAMS = ROOT / "tests/e2e/counts"
ENOUGH = Path("/usr/share/doc/zlib1g-dev/examples/enough.c")
TREE = {"main": 1, "main/spin": 2, "main/spin/leaf": 10, "main/fibonacci": 177, "main/compare": 1, "main/compare/leaf": 1,
        "main/dispatch": 1, "main/dispatch/leaf": 6, "main/dispatch/other": 2, "main/allocate": 1, "main/jump": 1,
        "main/jump/fall": 15, "main/jump/leaf": 3}
LOOKS_LIKE_A_CALL = r"""
#include <stdio.h>
int main(void)
{
    unsigned long word;
    __asm__(".byte 0x48, 0xb8, 0xe8; .long __cyg_profile_func_enter - . - 4; .byte 0, 0, 0" : "=a"(word)); /* movabs */
    printf("%lx\n", word & 0xff);
}
"""


def paths(answer):
    calls = Counter()
    for row in answer["contexts"]:
        calls["/".join(row["stack"])] += row["calls"]
    return dict(calls)


def installed(*compilers):
    return filter(shutil.which, compilers)


class Recorded(TautCase):
    def build(self, *command, options=(), source="tree.c"):
        return self.taut("cc", *options, "--", *command, "-pthread", PROGRAMS / source, "-o", "program")

    def count(self, *arguments, options=()):
        self.taut("record", "-q", *options, "--", "./program", *arguments)
        return self.taut_json("counts")

    def run_plainly(self, *command):
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def test_the_tree_survives_inlining_longjmp_and_callbacks(self):
        for compiler in installed("gcc", "clang"):
            for level in "-O0", "-O2":
                with self.subTest(compiler=compiler, level=level):
                    self.build(compiler, level)
                    self.assertEqual(self.run_plainly("./program"), "55\n")
                    answer = self.count()
                    self.assertEqual(paths(answer), TREE)
                    self.assertEqual([row["calls"] for row in answer["contexts"] if row["stack"] == ["main", "spin", "leaf"]], [7, 3])
                    self.assertEqual([(row["function"], row["count"], row["bytes"], row["freed"]) for row in answer["allocations"]],
                                     [("allocate", 1, 5000, 0), ("allocate", 10, 1000, 10)])
                    self.assertEqual([(row["callee"], row["calls"]) for row in answer["edges"] if "indirect_site" in row],
                                     [("leaf", 6), ("other", 2)])
                    self.assertEqual(sum(row["count"] for row in answer["blocks"]), answer["total_blocks"])

    def check_against_gcov(self, source, *arguments):
        self.run_plainly("gcc", "--coverage", source, "-o", "covered")
        self.run_plainly("./covered", *arguments)
        report = json.loads(self.run_plainly("gcov", "--json-format", "--stdout", *self.folder.glob("*.gcda")))
        truth = {row["name"]: row["execution_count"] for file in report["files"] for row in file["functions"] if row["execution_count"]}
        self.assertGreater(len(truth), 5)
        self.build("gcc", "-O2", source=source)
        self.assertEqual({row["name"]: row["calls"] for row in self.count(*arguments)["functions"]}, truth)

    def test_calls_equal_gcov(self):
        self.check_against_gcov(PROGRAMS / "tree.c", "long")

    @unittest.skipUnless(ENOUGH.exists(), "needs zlib's examples")
    def test_calls_equal_gcov_on_a_real_program(self):
        self.check_against_gcov(ENOUGH, "60", "6", "11")

    def test_blocks_of_a_loop(self):
        self.build("gcc", "-O0")
        few, many = sorted(row["blocks"] for row in self.count()["contexts"] if row["function"] == "spin")
        self.assertEqual(many - few, 2 * (7 - 3))  # Its test and its body.

    def test_threads_and_a_killed_child_repeat(self):
        self.build("gcc", "-O2")
        answer = self.count("threads")
        self.assertEqual(paths(answer), {**TREE, "work": 2, "work/spin": 2, "work/spin/leaf": 400, "main/run_threads": 1,
                                         "main/run_child": 1, "main/run_child/spin": 1, "main/run_child/spin/leaf": 5})
        self.assertEqual([row["calls"] for row in answer["threads"]][1:], [102, 302, 6])
        again = self.count("threads", options=["--sampler", "timer"])
        for table in "functions", "contexts", "edges", "allocations", "blocks":
            self.assertEqual(again[table], answer[table])

    def test_a_coroutine_with_a_tiny_stack(self):
        self.build("gcc", "-O2", "-no-pie", "-D_GNU_SOURCE", "-Wl,-z,now", source=ROOT / "tests/ordinary/signal_stacks.c")
        self.assertEqual(paths(self.count())["main/on_signal"], 1)

    def test_exceptions(self):
        for compiler in installed("g++", "clang++"):
            with self.subTest(compiler=compiler):
                self.build(compiler, "-O2", source="throws.cpp")
                calls = {path: count for path, count in paths(self.count()).items() if "::" not in path or "sides" in path}
                self.assertEqual(calls, {"main": 1, "main/outer(int)": 6, "main/outer(int)/inner(int)": 6, "main/after()": 6,
                                         "main/Square::sides() const": 3, "main/Triangle::sides() const": 3})

    @unittest.skipUnless(shutil.which("gfortran"), "needs gfortran")
    def test_fortran(self):
        self.build("gfortran", "-O2", source="steps.f90")
        self.assertEqual([row["calls"] for row in self.count()["functions"] if row["name"].startswith("step") and row["calls"] > 1], [9])

    def test_filters(self):
        for compiler in installed("gcc", "clang"):
            with self.subTest(compiler=compiler):
                self.build(compiler, "-O2", options=["--only", "file:counts/tree.c", "--skip", "spin", "--skip", "f*", "--calls-only"])
                answer = self.count()
                self.assertNotIn("total_blocks", answer)
                self.assertEqual(paths(answer), {**{path: calls for path, calls in TREE.items() if "spin" not in path and "/f" not in path},
                                                 "main/leaf": 10})
        self.assertIn("counts 1 of", self.build("gcc", "-O2", options=["--only", "leaf"]).stderr)
        self.assertEqual(paths(self.count()), {"leaf": 20})
        self.assertIn("stripped", self.build("gcc", "-s", options=["--only", "leaf"]).stderr)

    @unittest.skipUnless(platform.machine() == "x86_64", "instructions have one size")
    def test_a_filter_leaves_a_constant_that_looks_like_a_call(self):
        self.build("gcc", options=["--skip", "main"], source=self.write("looks.c", LOOKS_LIKE_A_CALL))
        self.assertEqual(self.run_plainly("./program"), "e8\n")

    def test_from_a_trace_of_counts(self):
        self.build("gcc", "-O2")
        self.count("long")
        self.build("gcc", "-O2", options=["--from-trace", "run.taut", "--hot", "5%"])
        self.assertEqual(paths(self.count()), {"main": 1, "main/spin": 2})
        self.assert_fails(["cc", "--from-trace", "missing", "--", "gcc", PROGRAMS / "tree.c"], 125, "missing", "absolute")

    def test_from_a_trace_of_samples(self):
        samples = [f"{i}ms t1 sample stack={stack}" for i, stack in enumerate(["main;spin;leaf", "main;spin", "main;allocate"] * 10, 1)]
        self.write("sampled", "\n".join(["run period=1ms", "0ms t1 start", *samples, "31ms t1 exit"]))
        self.build("gcc", "-O2", options=["--from-trace", "sampled", "--calls-only"])
        answer = self.count()
        self.assertEqual(paths(answer), {"main": 1, "main/spin": 2, "main/allocate": 1})
        self.assertNotIn("total_blocks", answer)

    def test_every_call_on_the_timeline(self):
        self.build("gcc", "-O2")
        answer = self.count("long", options=["--calls"])
        rows = self.taut_json("sql", "run.taut", "select function, count(*), min(duration_ns), sum(cost_ns) from timed_calls group by 1")["rows"]
        self.assertEqual({row[0]: row[1] for row in rows}, {row["name"]: row["calls"] for row in answer["functions"]})
        times = {row[0]: row[2:] for row in rows}
        self.assertGreater(times["nap"][0], 19_000_000)
        self.assertGreater(times["spin"][1], 20000)
        self.taut("export", "--format", "chrome", "-o", "calls.json")
        events = json.loads((self.folder / "calls.json").read_text())["traceEvents"]
        self.assertEqual(sum(event.get("name") == "fibonacci" and event["ph"] in "BX" for event in events), 177)

    def test_a_full_memory_is_reported(self):
        levels = "".join(f"void f{i}(void) {{\n f{i - 1}();\n f{i - 1}();\n}}\n" for i in range(1, 16))
        self.build("gcc", source=self.write("wide.c", f"void f0(void) {{}}\n{levels}int main(void) {{ f15(); }}"))
        self.taut("record", "-q", "--counts-memory", 1, "--", "./program")
        answer = self.taut_json("sql", "run.taut", "select calls from counts_functions where name = 'f0'")
        self.assertEqual(answer["rows"], [[2 ** 15]])
        self.assertIn("lack their callers", " ".join(answer["warnings"]))

    def test_the_hooks_win_over_those_of_libc(self):
        for flag in "-flto", "-lc":
            self.taut("cc", "--", "gcc", self.write("empty.c", "int main(void) {}"), flag, "-o", "program")
            self.assertEqual(paths(self.count()), {"main": 1})

    def test_a_header_is_only_precompiled(self):
        self.taut("cc", "--", "gcc", self.write("all.h", "int f(void);"))
        self.taut("cc", "--", "gcc", "-x", "c-header", self.write("all.c", "int f(void);"), "-o", "all.gch")

    def test_response_files(self):
        self.write("inner", "-o 'pro'\\gram")
        self.write("outer words", f'"{PROGRAMS / "tree.c"}"\n-pthread @inner')
        self.taut("cc", "--only", "leaf", "--", "gcc", "@outer words")
        self.assertEqual(paths(self.count()), {"leaf": 20})

    def test_as_the_compiler_of_make(self):
        self.write("Makefile", f"program: tree.o\n\t$(CC) -o $@ $^\ntree.o:\n\t$(CC) -Werror -c {PROGRAMS / 'tree.c'}\n")
        self.run_plainly("make", f"CC={TAUT} cc -- cc")
        self.assertEqual(paths(self.count()), TREE)
        self.taut("cc", "--only", "main", "--", "cc", "missing.c", status=1)
        self.assert_fails(["cc", "--", "true", "a.c"], 125, "neither GCC nor Clang")

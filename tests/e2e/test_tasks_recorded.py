"""Records real OpenMP and oneTBB programs. What is checked is the shape of their graphs, which no timing changes."""

import os
import subprocess
import sys

from support import ROOT, TautCase

SHAPES = ROOT / "bench/tasks"
CONSTRUCTS = ROOT / "tests/tasks/constructs.c"
THREADS = {"OMP_NUM_THREADS": "3", "THREADS": "3", "OMP_MAX_ACTIVE_LEVELS": "2", "OMP_WAIT_POLICY": "passive"}


class Recorded(TautCase):
    def build(self, compiler, source, *flags):
        program = self.folder / f"{source.stem}-{compiler}"
        subprocess.run([compiler, "-O1", "-g", source, "-o", program, *flags], check=True, timeout=120)
        return program

    def sites(self, *command, options=()):
        """Records, checks that the program printed what it prints alone, and returns the sites by function and kind."""
        alone = subprocess.run(command, env={**os.environ, **THREADS}, capture_output=True, text=True, timeout=60)
        self.assertEqual(self.taut("record", *options, "--", *command, env=THREADS).stdout, alone.stdout)
        answer = self.taut_json("tasks")
        self.assertEqual([text for text in answer["warnings"] if "no partner" in text or "no task" in text], [])
        counts = {}
        for site in answer["sites"]:
            key = site.get("function"), site["kind"]
            counts[key] = counts.get(key, 0) + site["tasks"]
        return counts

    def test_openmp(self):
        for compiler, options in (("gcc", ["--sampler", "timer"]), ("clang", [])):
            with self.subTest(compiler):
                program = self.build(compiler, SHAPES / "openmp.c", "-fopenmp", "-Dnoipa=noinline")
                self.assertEqual(self.sites(program, "tree", "0.1", options=options)["descend", "task"], 126)
                sites = self.sites(program, "loops", "0.1")
                self.assertEqual((sites["loops", "dynamic loop"], sites["loops", "static loop"]), (160, 30))
                self.assertEqual(self.sites(program, "wavefront", "0.1")["wavefront", "task"], 100)
                site = next(site for site in self.taut_json("tasks")["sites"] if site["kind"] == "task")
                # No task of the 19 on the diagonals can be much shorter than it asks for.
                self.assertGreater(site["span_ns"], 19 * 300_000)

    def test_the_runtimes_yields_among_counted_tasks_are_not_recorded(self):
        program = self.build("clang", SHAPES / "openmp.c", "-fopenmp", "-Dnoipa=noinline")
        self.taut("record", "--", program, "many-nested", "0.01", env={"OMP_NUM_THREADS": "2", "KMP_USE_YIELD": "1"})
        self.assertLess(self.taut("dump").stdout.count("wait call=yield"), 1000)

    def test_every_construct_gives_the_same_result(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                self.assertIn(("with_tasks", "task"), self.sites(self.build(compiler, CONSTRUCTS, "-fopenmp")))

    def test_a_runtime_that_comes_by_dlopen(self):
        libraries = [self.build(compiler, CONSTRUCTS, "-fopenmp", "-shared", "-fPIC") for compiler in ("gcc", "clang")]
        script = "import ctypes, sys; [ctypes.CDLL(path).run() for path in sys.argv[1:]]"
        self.assertIn(("with_tasks", "task"), self.sites(sys.executable, "-c", script, *libraries))

    def test_fortran(self):
        program = self.build("gfortran", ROOT / "tests/tasks/rows.f90", "-fopenmp")
        self.assertEqual([count for (_, kind), count in self.sites(program).items() if kind == "dynamic loop"], [12])
        self.assertIn(("omp_critical", 12), [(lock["id"], lock["acquisitions"]) for lock in self.taut_json("locks")["locks"]])

    def test_tbb(self):
        program = self.build("g++", SHAPES / "tbb.cpp", "-ltbb")
        self.assertEqual(self.sites(program, "throwing", "0.1")["descend", "task"], 126)
        self.assertIn(("loops", "range"), self.sites(program, "loops", "0.1"))

"""Tasks: the parallelism that taut finds in programs where it is known, its predictions for them, and its cost."""

import json
import os
import subprocess
from statistics import median

from harness import ROOT, Failed, Row, benchmark, interleave, ratios, timed

SOURCES = ROOT / "bench/tasks"
BUILDS = {
    "libgomp": ["gcc", "-fopenmp", SOURCES / "openmp.c"],
    "libomp": ["clang", "-fopenmp", "-Dnoipa=noinline", SOURCES / "openmp.c"],
    "oneTBB": ["g++", SOURCES / "tbb.cpp", "-ltbb"],
}
OPENMP_SHAPES = ["tree", "loops", "phases", "wavefront", "groups"]
SHAPES = {"libgomp": OPENMP_SHAPES, "libomp": OPENMP_SHAPES, "oneTBB": ["tree", "loops", "nested"]}


def build():
    for runtime, command in BUILDS.items():
        timed([*command, "-O2", "-g", "-o", runtime])


def environment(threads, ways=1):
    return {**os.environ, "OMP_NUM_THREADS": str(threads), "THREADS": str(threads), "WAYS": str(ways)}


def output(command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    if result.returncode:
        raise Failed(result.stderr)
    return result.stdout


def record(settings, runtime, shape, threads):
    """Returns the true parallelism."""
    work, span = output([settings.taut, "record", *settings.record_options, "--", f"./{runtime}", shape],
                        env=environment(threads)).split()
    return int(work) / int(span)


def ask(settings, *question):
    return json.loads(output([settings.taut, *question, "--json"]))


@benchmark
def task_parallelism(settings):
    """The error in `taut tasks`' parallelism, recorded with two threads and with eight."""
    build()
    for runtime, shapes in SHAPES.items():
        for shape in shapes:
            for threads in (2, 8):
                errors = []
                for _ in range(settings.rounds):
                    truth = record(settings, runtime, shape, threads)
                    errors.append(100 * abs(ask(settings, "tasks")["parallelism"] / truth - 1))
                yield Row(f"{runtime} {shape}, {threads} threads", "{:.1f}%", {"taut": median(errors)}, 5,
                          [f"of {truth:.2f}; worst {max(errors):.1f}%"])


@benchmark
def task_parallelize(settings):
    """The error, in points, of `whatif --parallelize prepare=N` against really spreading it."""
    build()
    threads = len(os.sched_getaffinity(0))
    for runtime, shapes in SHAPES.items():
        for shape in shapes:
            def run(ways):
                return lambda: timed([f"./{runtime}", shape], env=environment(threads, ways)).seconds
            real = ratios(interleave({ways: run(ways) for ways in (1, 3, 8)}, settings.rounds), 1)
            record(settings, runtime, shape, threads)
            for ways, ratio in real.items():
                gain = ask(settings, "whatif", "--parallelize", f"prepare={ways}")["gain"]
                yield Row(f"{runtime} {shape}, {ways} ways", "{:.1f}", {"taut": 100 * abs(gain - (1 - ratio))}, 5,
                          [f"{100 * gain:.1f}% for a true {100 * (1 - ratio):.1f}%"])


@benchmark
def task_cost(settings):
    """The run time of a quarter of a million tasks of 10 microseconds when recorded, over the plain run's."""
    build()
    for runtime in BUILDS:
        for shape, name in (("many", "a row"), ("many-nested", "a tree")):
            command = [f"./{runtime}", shape]
            recorded = [settings.taut, "record", *settings.record_options, "--", *command]
            results = interleave({"plain": lambda: timed(command).seconds, "taut": lambda: timed(recorded).seconds},
                                 settings.rounds)
            yield Row(f"{runtime}, {name} of tasks", "{:.3f}x", ratios(results, "plain"), 1.05)

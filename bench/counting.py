"""What exact counts cost on two real C programs, beside Callgrind, and whether they equal gcov's."""

import json
import subprocess
from pathlib import Path

from harness import ROOT, Row, benchmark, interleave, ratios, timed

PROGRAMS = {"stb": ([ROOT / "bench/pictures.c", "-DSTB_IMAGE_IMPLEMENTATION", "-DSTB_IMAGE_WRITE_IMPLEMENTATION"],
                    [ROOT / "docs/viewer.png", 2]),
            "enough": (["/usr/share/doc/zlib1g-dev/examples/enough.c"], [220, 9, 14])}
TARGETS = {"calls": 3, "blocks": 10, "hot calls": None}


def output_of(*command):
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def differences_from_gcov(settings, name, source, arguments):
    timed(["gcc", "--coverage", *source, "-o", f"{name}-covered", "-lm"])
    timed([f"./{name}-covered", *arguments])
    report = output_of("gcov", "--json-format", "--stdout", *Path().glob(f"{name}-*.gcda"))
    truth = {row["name"]: row["execution_count"] for file in report["files"] for row in file["functions"]}
    found = {row["name"]: row["calls"] for row in output_of(settings.taut, "counts", "--json", "blocks.taut")["functions"]}
    wrong = sum(found.get(function, 0) != calls for function, calls in truth.items())
    return Row(f"unlike gcov, {name}", "{}", {"taut": wrong}, 0,
               [f"of {sum(map(bool, truth.values()))} functions that ran, with {sum(truth.values()):,} calls"])


def measure(settings, name, source, arguments):
    def build(program, *options):
        timed([settings.taut, "cc", *options, "--", "gcc", "-O2", *source, "-o", program, "-lm"])

    def recorded(program):
        return lambda: timed([settings.taut, "record", "--quiet", "-o", f"{program}.taut", *settings.record_options, "--",
                              f"./{program}", *arguments]).seconds

    timed(["gcc", "-O2", "-g", *source, "-o", "plain", "-lm"])
    recorded("plain")()
    build("calls", "--calls-only")
    build("blocks")
    build("hot calls", "--calls-only", "--from-trace", "plain.taut")
    variants = {"plain": lambda: timed(["./plain", *arguments]).seconds,
                "Callgrind": lambda: timed(["valgrind", "--tool=callgrind", "./plain", *arguments]).seconds,
                **{program: recorded(program) for program in TARGETS}}
    slowdown = ratios(interleave(variants, settings.rounds, {"Callgrind": settings.peer_rounds}), "plain")
    peer = [f"Callgrind {slowdown['Callgrind']:.1f}x"] if slowdown["Callgrind"] else []
    for program, target in TARGETS.items():
        yield Row(f"{program}, {name}", "{:.2f}x", {"taut": slowdown[program]}, target, peer)
    yield differences_from_gcov(settings, name, source, arguments)


@benchmark
def counts(settings):
    """Recording a program that taut cc built, over the plain run"""
    for name, program in PROGRAMS.items():
        yield from measure(settings, name, *program)

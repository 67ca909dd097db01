"""How near taut fold places the boundaries of a short region's phases to where the program itself measures them."""

import json
import subprocess

from harness import ROOT, Row, benchmark, timed

SECONDS = 2
MOST_ERROR = 0.03
PHASES = ["parse", "solve", "store", "reply"]
# The timer fires a quarter as often, so it records for longer.
CASES = {"perf": (["--sampler", "perf"], [SECONDS]),
         "timer": (["--sampler", "timer"], [2 * SECONDS]),
         "page faults": (["--sampler", "perf", "--counter", "page-faults"], [SECONDS, "faults"])}


def worst_error(settings, options, arguments):
    """As a share of the region's length; all of it unless the phases are the four true ones."""
    with open("truth", "w+") as truth:
        timed([settings.taut, "record", "--quiet", *options, *settings.record_options, "--", "./phased", *arguments],
              stdout=truth)
        truth.seek(0)
        boundaries = list(map(float, truth))
    folded = subprocess.run([settings.taut, "fold", "--json", "region:step"], capture_output=True, check=True)
    phases = json.loads(folded.stdout)["phases"]
    if len(phases) != len(PHASES) or any(name not in phase["stack"] for name, phase in zip(PHASES, phases)):
        return 1
    return max(abs(phase["from"] - boundary) for phase, boundary in zip(phases[1:], boundaries))


@benchmark
def fold(settings):
    """The worst error of taut fold's boundaries in a 300 µs region, over all rounds"""
    timed(["cc", "-O2", "-g", f"-I{ROOT / 'include'}", ROOT / "bench/phased.c", "-o", "phased"])
    for name, case in CASES.items():
        errors = sorted(worst_error(settings, *case) for _ in range(settings.rounds))
        yield Row(f"boundary error, {name}", "{:.1%}", {"taut": errors[-1]}, MOST_ERROR,
                  [f"median {errors[len(errors) // 2]:.1%}"])

"""Sharing: how near the matrix of a sampled run comes to that of a full one, and at what cost."""

import json
import subprocess
from statistics import median

from harness import ROOT, Row, benchmark, interleave, timed

SOURCE = ROOT / "bench/sharing/patterns.c"
ROUNDS = {"stencil": 150, "transpose": 300, "bodies": 300, "pipeline": 10000, "counters": 4000, "lock": 2000}


def error(sampled, full):
    """One less the accuracy: the sum of the cells' differences over the sum of the full matrix. Nothing is rescaled."""
    cells = [pair for rows in zip(sampled, full) for pair in zip(*rows)]
    if len(sampled) != len(full):
        return 1
    return sum(abs(estimate - truth) for estimate, truth in cells) / sum(truth for _, truth in cells)


def record(settings, command, *options):
    seconds = timed([settings.taut, "record", *settings.record_options, *options, "--", *command]).seconds
    answer = subprocess.run([settings.taut, "sharing", "--json"], capture_output=True, check=True, timeout=300)
    return seconds, json.loads(answer.stdout)["matrix"]


@benchmark
def sharing(settings):
    """The error and the cost of the matrix under --budget 10%, against full tracing."""
    timed(["clang", "-O2", "-pthread", SOURCE, "-o", "plain"])
    timed([settings.taut, "cc", "--memory", "--", "clang", "-O2", "-pthread", SOURCE, "-o", "built"])
    for pattern, rounds in ROUNDS.items():
        command = ["./built", pattern, rounds]
        results = interleave({
            "plain": lambda: (timed(["./plain", *command[1:]]).seconds, None),
            "built": lambda: (timed(command).seconds, None),
            "full": lambda: record(settings, command),
            "sampled": lambda: record(settings, command, "--budget", "10%"),
        }, settings.rounds, {"full": min(settings.rounds, 2)})
        if not all(results.values()):
            yield Row(pattern, "{}", {"taut": None})
            continue
        seconds = {name: median(time for time, _ in runs) for name, runs in results.items()}
        full, *others = [matrix for _, matrix in results["full"]]
        yield Row(f"{pattern}: error", "{:.1%}", {"taut": median(error(matrix, full) for _, matrix in results["sampled"])},
                  0.05, [f"two full runs differ by {error(other, full):.1%}" for other in others])
        yield Row(f"{pattern}: share of added time", "{:.1%}",
                  {"taut": (seconds["sampled"] - seconds["built"]) / (seconds["full"] - seconds["built"])}, 0.1,
                  [", ".join(f"{name} {time:.2f} s" for name, time in seconds.items())])

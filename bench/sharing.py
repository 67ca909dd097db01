"""Sharing: how near the matrix of a sampled run comes to that of a full one, and at what cost."""

import json
import subprocess
from functools import partial
from statistics import median

from harness import ROOT, Row, benchmark, interleave, timed

SOURCE = ROOT / "bench/sharing/patterns.c"
ROUNDS = {"stencil": 80, "transpose": 100, "bodies": 120, "pipeline": 3000, "counters": 800, "lock": 500}
SCHEDULED = ("counters", "lock")  # Their matrices depend on the schedule, so two full runs are compared as well.
TARGETS = {"100%": (0.05, 0.1), "10%": (None, None)}  # By budget: the error, and the share of a full run's time.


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
    """The error and the cost of the matrix under --budget, against full tracing."""
    timed([settings.taut, "cc", "--memory", "--", "clang", "-O2", "-pthread", SOURCE, "-o", "built"])
    for pattern, rounds in ROUNDS.items():
        command = ["./built", pattern, rounds]
        results = interleave({
            "built": lambda: (timed(command).seconds, None),
            "full": partial(record, settings, command),
            **{budget: partial(record, settings, command, "--budget", budget) for budget in TARGETS},
        }, settings.rounds, {"full": 2 if pattern in SCHEDULED else 1})
        if not all(results.values()):
            yield Row(pattern, "{}", {"taut": None})
            continue
        seconds = {name: median(time for time, _ in runs) for name, runs in results.items()}
        full, *others = [matrix for _, matrix in results["full"]]
        for budget, (most_error, most_cost) in TARGETS.items():
            yield Row(f"{pattern} at {budget}: error", "{:.1%}",
                      {"taut": median(error(matrix, full) for _, matrix in results[budget])}, most_error,
                      [f"two full runs differ by {error(other, full):.1%}" for other in others])
            yield Row(f"{pattern} at {budget}: time", "{:.1%}", {"taut": seconds[budget] / seconds["full"]}, most_cost,
                      [f"of {seconds['full']:.1f} s; {seconds[budget] / seconds['built']:.2f}x the unrecorded run"])

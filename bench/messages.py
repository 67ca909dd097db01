"""What MPI costs: recording a message, and analysing many ranks."""

import sys
from functools import partial
from pathlib import Path
from statistics import median

from harness import ROOT, Failed, Row, benchmark, interleave, ratios, timed
from recording import SLOWDOWN, clear_output, count_records, taut_record

sys.path.append(str(ROOT / "tests/e2e"))
from ranks import Run, stencil  # noqa: E402

LAUNCHERS = {"mpich": ["mpirun.mpich", "-bind-to", "hwthread"], "openmpi": ["mpirun.openmpi", "--allow-run-as-root"]}


def seconds_a_message(command):
    clear_output()
    timed(command)
    return float(Path("seconds").read_text())


@benchmark
def messages(settings):
    """the time of a small MPI message measured inside the program, against EZTrace"""
    for library, launcher in LAUNCHERS.items():
        timed([f"mpicc.{library}", "-O2", "-g", ROOT / "bench/messages.c", "-o", "messages"])
        # A rank alone leaves the recorder a core even on a machine with two.
        for pattern, size in ("ping-pong", 2), ("exchange", 2), ("exchange, one rank", 1):
            launch = [*launcher, "-n", size]
            prefixes = {"plain": launch, "taut": [*taut_record(settings), *launch],
                        "EZTrace": [*launch, "eztrace", "-t", library, "-o", "output"]}
            results = interleave({tool: partial(seconds_a_message, [*prefix, "./messages", pattern])
                                  for tool, prefix in prefixes.items()}, settings.rounds)
            if not results["plain"] or not results["taut"]:
                raise Failed(f"{pattern} did not run under {library}")
            nanoseconds = {tool: values and 1e9 * median(values) for tool, values in results.items()}
            yield Row(f"{library} {pattern}", "{:.0f} ns", nanoseconds, remarks=[f"({nanoseconds['plain']:.0f} ns plain)"])
            yield Row("  against EZTrace", SLOWDOWN, {"taut": ratios(results, "EZTrace")["taut"]}, 1)
            yield Row("  records lost", "{:.0f}", {"taut": count_records(settings)["lost"]}, 0)


@benchmark
def ranks(settings):
    """report and messages on folders of 128 and 1,024 generated ranks whose clocks differ; at most 3 rounds"""
    folders = {size: Run(stencil(size, 50), latency_ms=0.002).write_folder(Path(str(size)), lambda rank, time: time + rank % 7 * 10**9)
               for size in (128, 1024)}
    for command in "report", "messages":
        seconds = interleave({size: lambda folder=folder: timed([settings.taut, command, folder]).seconds
                              for size, folder in folders.items()}, min(settings.rounds, 3))
        yield Row(f"{command} on 1,024 ranks", "{:.2f} s", {"taut": seconds[1024] and median(seconds[1024])})
        yield Row("  against an eighth of them", "{:.1f}x", {"taut": ratios(seconds, 128)[1024]}, 10)

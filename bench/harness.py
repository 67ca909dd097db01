"""What the benchmarks share: interleaved rounds, timed commands, and the table of results."""

import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
TIMEOUT_SECONDS = 300
BENCHMARKS = {}


def benchmark(function):
    """Registers a generator of Rows. It takes the Settings, and runs in an empty folder."""
    BENCHMARKS[function.__name__.replace("_", "-")] = function
    return function


@dataclass
class Settings:
    taut: str
    rounds: int
    peer_rounds: int
    record_options: list


@dataclass
class Row:
    name: str
    unit: str  # A format for one figure, such as "{:.2f}x".
    figures: dict  # By tool; None where it failed.
    at_most: float | None = None  # The target for taut's figure.
    remarks: list = field(default_factory=list)

    def is_met(self):
        figure = self.figures["taut"]
        return figure is not None and (self.at_most is None or figure <= self.at_most)


class Failed(Exception):
    pass


@dataclass
class Usage:
    seconds: float
    peak_bytes: int


def start(command, **options):
    """Starts a command in a process group of its own, with its messages in stderr.log."""
    with open("stderr.log", "w") as log:
        try:
            return subprocess.Popen(list(map(str, command)), process_group=0, stderr=log,
                                    **{"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options})
        except OSError as error:
            raise Failed(str(error)) from error


def finish(process):
    """Waits for what start() returned, and gives its peak memory in bytes."""
    alarm = threading.Timer(TIMEOUT_SECONDS, os.killpg, (process.pid, signal.SIGKILL))
    alarm.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    except KeyboardInterrupt:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    finally:
        alarm.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        last_words = Path("stderr.log").read_text(errors="replace").strip().splitlines()[-1:]
        raise Failed(" ".join([f"{process.args[0]} ended with {process.returncode}:", *last_words]))
    return usage.ru_maxrss * 1024


def timed(command, **options):
    began = time.perf_counter()
    peak_bytes = finish(start(command, **options))
    return Usage(time.perf_counter() - began, peak_bytes)


def interleave(variants, rounds, fewer_rounds=None):
    """Calls each variant once a round, in rotating order, so that a drift in the machine's speed falls on all alike.

    Returns each one's results. One that raises Failed is reported, dropped, and has None. Those in the dictionary
    `fewer_rounds` take part in that many of the first rounds.
    """
    results = {name: [] for name in variants}
    for turn in range(rounds):
        names = [name for name in variants if turn < (fewer_rounds or {}).get(name, rounds)]
        for name in names[turn % len(names):] + names[:turn % len(names)]:
            try:
                if results[name] is not None:
                    results[name].append(variants[name]())
            except Failed as failure:
                print(f"{name}: {failure}", file=sys.stderr)
                results[name] = None
    return results


def ratios(results, base):
    """The median of each variant's ratio to the `base` variant of the same round."""
    return {name: values and results[base] and median(value / to for value, to in zip(values, results[base]))
            for name, values in results.items() if name != base}


def print_row(row, tools):
    cells = ["" if tool not in row.figures else "failed" if row.figures[tool] is None
             else row.unit.format(row.figures[tool]) for tool in tools]
    target = "" if row.at_most is None else row.unit.format(row.at_most)
    verdict = "" if row.at_most is None else "met" if row.is_met() else "MISSED"
    print_line(row.name, [target, *cells], "  ".join([verdict, *row.remarks]))


def print_line(name, cells, ending=""):
    print(f"{name:32}{''.join(f'{cell:>11}' for cell in cells)}  {ending}".rstrip(), flush=True)

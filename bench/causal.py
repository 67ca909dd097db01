"""Live experiments against the truth, which is the same program really made faster, and against Coz."""

import json
import os
import re
import signal
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

from harness import ROOT, Failed, Row, benchmark, interleave, ratios, start, timed

SOURCES = ROOT / "bench/accuracy/programs"
QUESTIONS = {
    "fork_join": ["longer=50", "shorter=50", "combine=50"],
    "hot_lock": ["inside=25", "outside=50"],
    "straggler": ["boundary=100", "checksum=100", "interior=50"],
    "red_herring": ["animate=100", "download=50"],
    "pipeline": ["transform=20", "transform=75", "parse=50"],
    "pool": ["fetch=50", "render=50", "produce=100"],
    "processes": ["digest=50", "generate=50"],
    "openmp": ["assemble=50", "heavy_rows=50", "light_rows=50", "particles=50"],
}
LONG = {**os.environ, "LENGTH": "1000"}
SECONDS_A_QUESTION = 10
CLOSE_POINTS = 3
RACE_SECONDS = {"taut": 8, "coz": 60}
TRUTH_ROUNDS = 3


def build(program):
    """With the kind of DWARF that Coz can read."""
    timed(["cc", "-O2", "-gdwarf-4", "-gno-variable-location-views", "-DWITH_COZ", "-pthread", "-fopenmp",
           SOURCES / f"{program}.c", "-o", program])
    return f"./{program}"


def true_gains(command, questions):
    """In points."""
    variants = {question: lambda question=question: timed(
        [command], env={**os.environ, "FASTER": question.replace("=", ":")}).seconds for question in ["", *questions]}
    return {question: 100 * (1 - ratio) for question, ratio in ratios(interleave(variants, TRUTH_ROUNDS), "").items()}


def live_rows(settings, trace):
    report = subprocess.run([settings.taut, "report", "--json", trace], capture_output=True, text=True, check=True)
    return [row for row in json.loads(report.stdout).get("causal", []) if "gain" in row]


def ask(settings, command, question, seconds=SECONDS_A_QUESTION - 1):
    """The report's row, and the time from starting taut to its end."""
    usage = timed([settings.taut, "causal", "--terminate", "--duration", f"{seconds}s", "--faster", f"{question}%",
                   *settings.record_options, "--", command], env=LONG)
    rows = live_rows(settings, "run.taut")
    if not rows or "low" not in rows[0]:
        raise Failed(f"no interval for {question} in {command}")
    return rows[0], usage.seconds


@benchmark
def causal(settings):
    """The error of live gains, in points, on programs whose threads fit two cores"""
    errors, times, misses = [], [], []
    for program, questions in QUESTIONS.items():
        command = build(program)
        for question, truth in true_gains(command, questions).items():
            row, seconds = ask(settings, command, question)
            gain, low, high = (100 * row[key] for key in ("gain", "low", "high"))
            errors.append(abs(gain - truth))
            times.append(seconds)
            misses.append(not low <= truth <= high)
            yield Row(f"{program} {question}%", "{:.1f}", {"taut": errors[-1]}, remarks=[
                f"true {truth:.1f}, live {gain:.1f} ({low:.1f} to {high:.1f}) in {seconds:.1f} s, {row['verdict']}"])
    yield Row("mean error", "{:.1f}", {"taut": mean(errors)}, CLOSE_POINTS,
              [f"{len(misses) - sum(misses)} of {len(misses)} intervals hold the truth"])
    yield Row("longest question", "{:.1f} s", {"taut": max(times)}, SECONDS_A_QUESTION, [f"mean {mean(times):.1f} s"])


def functions_by_line(program):
    """Each function that can be made faster is one line of its source."""
    lines = (SOURCES / f"{program}.c").read_text().splitlines()
    return {number: found[1] for number, line in enumerate(lines, 1) if (found := re.match(r"W(?:ORK|AIT)\((\w+)", line))}


def coz_gains(profile, functions):
    """Each function's gain at 50%, in points: from a line through zero, with the baselines of all lines together."""
    sums = defaultdict(lambda: [0, 0])
    for line in profile.splitlines(keepends=True):
        fields = dict(field.split("=", 1) for field in line.strip().split("\t")[1:]) if line.endswith("\n") else {}
        if "selected" in fields:
            speedup = float(fields["speedup"])
            place = functions.get(int(fields["selected"].rsplit(":", 1)[1])) if speedup else None
            current, duration = sums[place, speedup], int(fields["duration"])
        elif "delta" in fields:
            current[0] += duration
            current[1] += int(fields["delta"])
    if not sums[None, 0][1]:
        return {}
    pace = sums[None, 0][0] / sums[None, 0][1]
    fits = defaultdict(lambda: [0, 0])
    for (function, speedup), (duration, count) in sums.items():
        if function and count:
            fits[function][0] += count * speedup * (1 - duration / count / pace)
            fits[function][1] += count * speedup * speedup
    return {function: 50 * above / below for function, (above, below) in fits.items()}


def watch(command, output, seconds):
    """Runs the command for so long. Returns the times at which its output grew, each with what it then held."""
    Path(output).unlink(missing_ok=True)
    process, began, versions = start(command, env=LONG), time.perf_counter(), []
    try:
        while time.perf_counter() - began < seconds and process.poll() is None:
            time.sleep(0.1)
            if os.path.exists(output) and (not versions or os.path.getsize(output) > len(versions[-1][1])):
                versions.append((time.perf_counter() - began, Path(output).read_bytes()))
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    return versions


def seconds_until_right(history, truth, with_gain):
    """From when on the tool's best target is within 3 points of the best, and so is its gain if asked; or None."""
    since = None
    for seconds, gains in reversed(history):
        best = max(gains, key=gains.get, default=None)
        if best not in truth or max(truth.values()) - truth[best] > CLOSE_POINTS:
            break
        if with_gain and abs(gains[best] - truth[best]) > CLOSE_POINTS:
            break
        since = seconds
    return since


def race(settings, program):
    """The true gains at 50%, and each tool's over time, with nothing named but the program."""
    command, functions = build(program), functions_by_line(program)
    truth = {question.split("=")[0]: gain for question, gain in
             true_gains(command, [f"{function}=50" for function in functions.values()]).items()}

    def taut_gains(content):
        Path("part.taut").write_bytes(content)
        return {row["target"]: 100 * row["gain"] for row in live_rows(settings, "part.taut") if row["by"] == 0.5}

    ours = watch([settings.taut, "causal", *settings.record_options, "--", command], "run.taut", RACE_SECONDS["taut"])
    theirs = watch(["coz", "run", "-o", "profile.coz", "---", command], "profile.coz", RACE_SECONDS["coz"])
    # In its first second taut only records.
    return truth, {"taut": [(seconds, taut_gains(content)) for seconds, content in ours if seconds > 1],
                   "coz": [(seconds, coz_gains(content.decode(), functions)) for seconds, content in theirs]}


def race_rows(races):
    for with_gain, title in (False, "target"), (True, "target and gain"):
        totals = dict.fromkeys(RACE_SECONDS, 0)
        for program, (truth, histories) in races.items():
            times = {tool: seconds_until_right(history, truth, with_gain) for tool, history in histories.items()}
            told = [f"{tool} {seconds:.1f} s" if seconds else f"{tool} not within {RACE_SECONDS[tool]} s"
                    for tool, seconds in times.items()]
            # A tool that never gets there counts with the time that Coz was given.
            times = {tool: seconds or RACE_SECONDS["coz"] for tool, seconds in times.items()}
            totals = {tool: totals[tool] + times[tool] for tool in totals}
            yield Row(f"{title}, {program}", "{:.2f}x", {"taut": times["taut"] / times["coz"]}, remarks=[", ".join(told)])
        yield Row(f"{title}, all", "{:.2f}x", {"taut": totals["taut"] / totals["coz"]}, 0.1)


@benchmark
def coz(settings):
    """The time until taut causal has found the best target, and also its gain, as a share of Coz's"""
    yield from race_rows({program: race(settings, program) for program in QUESTIONS})

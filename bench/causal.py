"""Live experiments against the truth, which is the same program really made faster, and against Coz."""

import json
import os
import re
import signal
import subprocess
import time
from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from statistics import mean

from harness import ROOT, Failed, Row, benchmark, interleave, start, timed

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
RACE_SECONDS = 60
HOLD_SECONDS = 5
CHECK_SECONDS = 8
TRUTH_ROUNDS = 3


def build(program):
    """With the kind of DWARF that Coz can read."""
    timed(["cc", "-O2", "-gdwarf-4", "-gno-variable-location-views", "-DWITH_COZ", "-pthread", "-fopenmp",
           SOURCES / f"{program}.c", "-o", program])
    return f"./{program}"


def true_gains(command, questions):
    """In points, from the fastest runs: these programs count time, so noise can only slow them."""
    variants = {question: lambda question=question: timed(
        [command], env={**os.environ, "FASTER": question.replace("=", ":")}).seconds for question in ["", *questions]}
    times = interleave(variants, TRUTH_ROUNDS)
    return {question: 100 * (1 - min(times[question]) / min(times[""])) for question in questions}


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


def coz_gains(functions, reach, profile):
    """Each function's gain at 50%, in points, from a line through zero and its speed-ups within `reach` of that.

    The baselines of all lines count together.
    """
    sums = defaultdict(lambda: [0, 0])
    for line in profile.decode().splitlines(keepends=True):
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
        if function and count and abs(speedup - 0.5) <= reach:
            fits[function][0] += count * speedup * (1 - duration / count / pace)
            fits[function][1] += count * speedup * speedup
    return {function: 50 * above / below for function, (above, below) in fits.items()}


def taut_gains(settings, trace):
    Path("part.taut").write_bytes(trace)
    try:
        return {row["target"]: 100 * row["gain"] for row in live_rows(settings, "part.taut") if row["by"] == 0.5}
    except subprocess.CalledProcessError:  # The recording has only just begun.
        return {}


def is_right(gains, truth, with_gain):
    """Whether the tool's best target is within 3 points of the best, and so is its gain if asked."""
    best = max(gains, key=gains.get, default=None)
    return (best in truth and max(truth.values()) - truth[best] <= CLOSE_POINTS
            and not (with_gain and abs(gains[best] - truth[best]) > CLOSE_POINTS))


def seconds_until_right(versions, read, truth, with_gain):
    """When the first stretch of HOLD_SECONDS began in which the answer was right, or None."""
    since = None
    for seconds, content in versions:
        if since and seconds - since >= HOLD_SECONDS:
            return since
        since = (since or seconds) if is_right(read(content), truth, with_gain) else None
    return None


def has_held(versions, readers, truth):
    """Whether an answer has been right for the last HOLD_SECONDS. It reads little, since the race is still on."""
    first = max((at for at, (seconds, _) in enumerate(versions) if seconds <= versions[-1][0] - HOLD_SECONDS), default=0)
    return any(all(is_right(read(content), truth, True) for _, content in reversed(versions[first:])) for read in readers)


def stolen_seconds():
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK") / os.cpu_count()


def watch(command, output, is_done):
    """Runs the command. Returns what its output held at each look, with the time, and the hypervisor's share."""
    Path(output).unlink(missing_ok=True)
    process, began, stolen = start(command, env=LONG), time.perf_counter(), stolen_seconds()
    versions, content, seconds, checked = [], b"", 0, 0
    try:
        while seconds < RACE_SECONDS and process.poll() is None:
            time.sleep(0.1)
            if os.path.exists(output) and os.path.getsize(output) > len(content):
                content = Path(output).read_bytes()
            seconds = time.perf_counter() - began
            versions.append((seconds, content))
            if seconds > checked + CHECK_SECONDS:
                checked = seconds
                if is_done(versions):
                    break
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    return versions, (stolen_seconds() - stolen) / seconds


def race(command, output, readers, truth):
    """The seconds until the best target was found, and until its gain was too, by the kindest reader; and a remark."""
    readers = [cache(read) for read in readers]
    versions, stolen = watch(command, output, partial(has_held, readers=readers, truth=truth))
    times = [min(seconds_until_right(versions, read, truth, with_gain) or RACE_SECONDS for read in readers)
             for with_gain in (False, True)]
    return times, f"{stolen:.0%} stolen"


def race_both(settings, program):
    """With nothing named but the program."""
    command, functions = build(program), functions_by_line(program)
    truth = {question.split("=")[0]: gain for question, gain in
             true_gains(command, [f"{function}=50" for function in functions.values()]).items()}
    # A line through all of Coz's experiments is the steadier, and one through those near 50% follows a curve that bends.
    coz_readers = [partial(coz_gains, functions, reach) for reach in (0.5, 0.2)]
    return {"taut": race([settings.taut, "causal", *settings.record_options, "--", command], "run.taut",
                         [partial(taut_gains, settings)], truth),
            "coz": race(["coz", "run", "-o", "profile.coz", "---", command], "profile.coz", coz_readers, truth)}


def race_rows(races):
    for column, title in enumerate(["target", "target and gain"]):
        totals = defaultdict(float)
        for program, results in races.items():
            times, told = {}, []
            for tool, (both, remark) in results.items():
                times[tool] = both[column]
                totals[tool] += both[column]
                told.append(f"{tool} {'not within ' * (times[tool] == RACE_SECONDS)}{times[tool]:.1f} s ({remark})")
            yield Row(f"{title}, {program}", "{:.2f}x", {"taut": times["taut"] / times["coz"]}, remarks=[", ".join(told)])
        yield Row(f"{title}, all", "{:.2f}x", {"taut": totals["taut"] / totals["coz"]}, 0.1)


@benchmark
def coz(settings):
    """The time until taut causal has found the best target, and also its gain, as a share of Coz's"""
    yield from race_rows({program: race_both(settings, program) for program in QUESTIONS})

"""What recording costs: run time, trace size, the wait for a report, and the recorder's memory.

taut is timed as a whole, from its start to its exit. perf is timed only while the program runs, which leaves out its
slow start and finish.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

from harness import ROOT, Failed, Row, benchmark, finish, interleave, ratios, start, timed

CORES = len(os.sched_getaffinity(0))
SLOWDOWN = "{:.3f}x"
PERF = ["perf", "record", "-q", "--no-buildid-cache", "--call-graph", "dwarf", "-o", "output/perf.data"]
PEERS = {
    "perf": [*PERF, "--"],
    "perf 1kHz": [*PERF, "-F", "1000", "--"],
    "uftrace": ["uftrace", "record", "--force", "-d", "output/uftrace"],
    "EZTrace": ["eztrace", "-t", "pthread", "-o", "output"],
    "Coz": ["coz", "run", "-o", "output/profile.coz", "---"],
}
# Writes the times at which a command begins and ends.
STOPWATCH = ["bash", "-c", 'began=$EPOCHREALTIME; "$@"; status=$?; echo $began $EPOCHREALTIME > times; exit $status', "-"]
TRACE = "run.taut"


def taut_record(settings):
    return [settings.taut, "record", "--quiet", "-o", TRACE, *settings.record_options, "--"]


def tools(settings):
    """The words that go in front of a command, by tool."""
    return {"plain": [], "taut": taut_record(settings), **(PEERS if settings.peer_rounds else {})}


def clear_output():
    shutil.rmtree("output", ignore_errors=True)
    os.mkdir("output")


def stopwatch_times():
    return [float(word.replace(",", ".")) for word in Path("times").read_text().split()]


def seconds_under(prefix, command):
    clear_output()
    command = [shutil.which(command[0]) or command[0], *command[1:]]
    if prefix[:1] != ["perf"]:
        return timed([*prefix, *command]).seconds
    timed([*prefix, *STOPWATCH, *command])
    began, ended = stopwatch_times()
    return ended - began


def count_records(settings):
    """The trace's records by kind; for `lost`, the number that were lost."""
    counts = Counter()
    dump = start([settings.taut, "dump", TRACE], stdout=subprocess.PIPE)
    for line in dump.stdout:
        words = line.split(maxsplit=3)
        if words[0][:1].isdigit():
            kind = words[2] if words[1][1:].isdigit() else words[1]
            counts[kind.decode()] += int(words[2].split(b"=")[1]) if kind == b"lost" else 1
    finish(dump)
    return counts


def cost_rows(settings, name, measure, at_most, rivals=()):
    """`measure` takes a tool's words and gives a time. Yields the slowdowns, then the size and losses of one trace."""
    variants = {tool: partial(measure, prefix) for tool, prefix in tools(settings).items()}
    results = interleave(variants, settings.rounds, dict.fromkeys(PEERS, settings.peer_rounds))
    slowdowns = ratios(results, "plain")
    spread = sorted(ours / plain for ours, plain in zip(results["taut"] or [], results["plain"] or []))
    remarks = [f"(quartiles {spread[len(spread) // 4]:.3f} and {spread[-1 - len(spread) // 4]:.3f})"] if spread else []
    yield Row(name, SLOWDOWN, slowdowns, at_most, remarks)
    for peer in results.keys() & rivals:
        yield Row(f"  against {peer}", SLOWDOWN, {"taut": ratios(results, peer)["taut"]}, 1)
    if not results["taut"]:
        return
    counts = count_records(settings)
    lost = counts.pop("lost", 0)
    yield Row("  bytes an event", "{:.2f}", {"taut": os.path.getsize(TRACE) / counts.total()}, 4,
              [f"({counts.total():,} events)"])
    yield Row("  records lost", "{:.0f}", {"taut": lost}, 0)


def command_rows(settings, name, command, at_most, rivals=()):
    return cost_rows(settings, name, partial(seconds_under, command=command), at_most, rivals)


def make_text(megabytes):
    """Real text that every machine with a compiler has."""
    text = b"".join(path.read_bytes() for path in sorted(Path("/usr/include").rglob("*.h"))[:2000] if path.is_file())
    size = megabytes * 1000000
    Path("text").write_bytes((text * (size // len(text) + 1))[:size])


def pigz_command():
    make_text(60 * CORES)
    return ["pigz", "-p", CORES, "-c", "text"]


def locks_program():
    timed(["cc", "-O2", "-gdwarf-4", "-gno-variable-location-views", "-pthread", ROOT / "bench/locks.c", "-o", "locks"])
    return "./locks"


@benchmark
def pigz(settings):
    """pigz with every core busy, also against perf record --call-graph dwarf"""
    return command_rows(settings, "pigz", pigz_command(), 1.03, rivals=["perf"])


@benchmark
def zstd(settings):
    """zstd with every core busy"""
    make_text(100 * CORES)
    return command_rows(settings, "zstd", ["zstd", "-9", f"-T{CORES}", "-c", "text"], 1.03)


def memcached_seconds_a_request(prefix):
    clear_output()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    as_root = ["-u", "root"] if os.geteuid() == 0 else []
    server = start([*prefix, shutil.which("memcached") or "memcached", "-l", "127.0.0.1", "-p", port, "-t", CORES,
                    "-m", 1024, *as_root])
    while True:
        try:
            control = socket.create_connection(("127.0.0.1", port))
            break
        except ConnectionRefusedError:
            if server.poll() is not None:
                raise Failed(f"memcached did not start under {prefix[:1]}") from None
            time.sleep(0.02)
    with control:
        try:
            said = subprocess.run(["memcaslap", "-s", f"127.0.0.1:{port}", "-T", "1", "-c", "16", "-t", "2s"],
                                  capture_output=True, text=True).stdout
        finally:
            control.sendall(b"stats\r\n")
            os.kill(int(re.search(rb"STAT pid (\d+)", control.recv(100))[1]), signal.SIGINT)
    finish(server)
    rate = re.search(r"TPS: ([1-9]\d*)", said)
    if not rate:
        raise Failed("the client made no requests")
    return 1 / int(rate[1])


@benchmark
def memcached(settings):
    """memcached's time a request, under 16 connections from memcaslap on the loopback"""
    return cost_rows(settings, "memcached", memcached_seconds_a_request, 1.07)


@benchmark
def make(settings):
    """make -j2, compiling taut's base and format libraries"""
    sources = [path for layer in ("base", "format") for path in sorted((ROOT / "src" / layer).glob("*.c"))]
    Path("Makefile").write_text(f"VPATH = {ROOT}/src/base {ROOT}/src/format\n"
                                f"CFLAGS = -O2 -g -D_GNU_SOURCE -I{ROOT}/src\n"
                                f"all: {' '.join(path.stem + '.o' for path in sources)}\n")
    return command_rows(settings, "make -j2", ["make", "-s", "-B", "-j2"], 1.07)


@benchmark
def locks(settings):
    """two threads, each taking one of 64 shared locks after every 200 ns of work"""
    return command_rows(settings, "locks", [locks_program()], 1.4)


@benchmark
def report(settings):
    """from pigz's exit to the end of the report, against perf report on a DWARF recording"""
    command = [*STOPWATCH, *pigz_command()]

    def with_taut():
        clear_output()
        timed([*taut_record(settings), *command])
        timed([settings.taut, "report", TRACE])
        return time.time() - stopwatch_times()[1]

    def with_perf():
        clear_output()
        timed([*PEERS["perf"], *command])
        return timed(["perf", "report", "--stdio", "-i", "output/perf.data"]).seconds

    results = interleave({"taut": with_taut, "perf": with_perf}, settings.rounds)
    yield Row("exit to report", "{:.3f} s", {tool: values and median(values) for tool, values in results.items()})
    yield Row("  against perf report", SLOWDOWN, ratios(results, "perf"), 0.2)


@benchmark
def memory(settings):
    """the recorder's peak memory after 10 runs of the lock program in a row, and after 30"""
    clear_output()
    script = f"for i in $(seq 30); do {locks_program()}; grep VmHWM /proc/$PPID/status >> peaks; done"
    timed([*taut_record(settings), "sh", "-c", script])
    megabytes = [int(line.split()[1]) / 1024 for line in Path("peaks").read_text().splitlines()]
    yield Row("recorder's memory", "{:.1f} MB", {"taut": megabytes[-1]}, remarks=[f"({megabytes[0]:.1f} after one run)"])
    # Its buffers and caches take some seconds to fill.
    yield Row("  against a third of the run", SLOWDOWN, {"taut": megabytes[-1] / megabytes[9]}, 1.1)

"""Whether latency is predicted well: a server is recorded, and then really made faster. Its client is never recorded."""

import json
import math
import subprocess
from functools import partial
from pathlib import Path
from statistics import median

from harness import ROOT, Row, benchmark, finish, interleave, start, timed

FASTER_BY = 0.3
REQUESTS = 400
CONNECTIONS = 4
MEAN_WORK = 1.15  # One request in twenty takes four times as long.
SHARES = {"median_ns": 0.5, "p99_ns": 0.99}


def build():
    for name in ("server", "client"):
        timed(["cc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", ROOT / f"bench/server/{name}.c", "-o", name, "-lm"])


def serve(prefix, workers, service_us, habit, gap_us):
    """The percentiles that the client measured."""
    server = start([*prefix, "./server", workers, service_us, CONNECTIONS], stdout=subprocess.PIPE, text=True)
    with server.stdout, open("latencies", "w") as output:
        timed(["./client", int(server.stdout.readline()), CONNECTIONS, REQUESTS, habit, gap_us], stdout=output)
    finish(server)
    latencies = sorted(map(int, Path("latencies").read_text().split()))
    return {key: latencies[math.ceil(share * len(latencies)) - 1] for key, share in SHARES.items()}


def predict(settings, *arguments):
    serve([settings.taut, "record", "--quiet", *settings.record_options, "--"], *arguments)
    with open("answer", "w") as output:
        timed([settings.taut, "whatif", "--json", "--faster", f"handle={100 * FASTER_BY}%"], stdout=output)
    rows = json.loads(Path("answer").read_text())["latency"]["predictions"]
    return {row["measure"]: row["predicted"] for row in rows}


def compare(settings, name, workers, service_us, habit, gap_us):
    build()
    results = interleave({"taut": partial(predict, settings, workers, service_us, habit, gap_us),
                          "real": partial(serve, [], workers, service_us * (1 - FASTER_BY), habit, gap_us)},
                         settings.rounds)
    for key in SHARES:
        predicted, real = (values and median(value[key] for value in values) for values in results.values())
        error = predicted and real and predicted / real - 1
        yield Row(f"{name}, {key.removesuffix('_ns')}", "{:.1%}", {"taut": error and abs(error)}, 0.15,
                  remarks=[f"({predicted / 1e6:.2f} ms for a real {real / 1e6:.2f})"] if error else [])


def at_load(settings, name, workers, load, habit="fixed"):
    service_us = 4000 * max(workers, 1)
    return compare(settings, name, workers, service_us, habit, service_us * MEAN_WORK / max(workers, 1) / load)


@benchmark
def server_light(settings):
    """predicted latency of one thread, at a fixed rate of 40% of its capacity"""
    return at_load(settings, "one thread, light", 0, 0.4)


@benchmark
def server_heavy(settings):
    """the same at 90%"""
    return at_load(settings, "one thread, heavy", 0, 0.9)


@benchmark
def pool_light(settings):
    """predicted latency of a pool of three, at a fixed rate of 40% of its capacity"""
    return at_load(settings, "pool, light", 3, 0.4)


@benchmark
def pool_heavy(settings):
    """the same at 90%"""
    return at_load(settings, "pool, heavy", 3, 0.9)


@benchmark
def server_random(settings):
    """predicted latency of one thread at 80% of its capacity, with requests at random times"""
    return at_load(settings, "one thread, random", 0, 0.8, "random")


@benchmark
def server_waiting(settings):
    """predicted latency of one thread, with four clients that each think for 12 ms after a reply"""
    return compare(settings, "one thread, waiting", 0, 4000, "waiting", 12000)

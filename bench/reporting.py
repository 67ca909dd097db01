"""What a report costs on long traces, which bench/analysis/synthetic.c makes up."""

from functools import partial
from pathlib import Path
from statistics import median

from harness import Failed, Row, benchmark, interleave, ratios, timed

MILLION = 10**6


def synthetic(settings, events, *shape):
    writer = Path(settings.taut).parents[1] / "bench/analysis/bench_synthetic"
    if not writer.exists():
        raise Failed(f"{writer} is missing: configure the build with -DTAUT_TESTS=ON")
    path = "-".join(map(str, (events, *shape))) + ".taut"
    with open(path, "wb") as trace:
        timed([writer, events, *shape], stdout=trace)
    return path


@benchmark
def size(settings):
    """report on 1, 10 and 100 million events from 8 threads, mostly locks; at most 3 rounds"""
    traces = {millions: synthetic(settings, millions * MILLION, 7, 50) for millions in (1, 10, 100)}
    usages = interleave({millions: partial(timed, [settings.taut, "report", path]) for millions, path in traces.items()},
                        min(settings.rounds, 3))
    if not all(usages.values()):
        raise Failed("a report failed")
    seconds = {millions: [usage.seconds for usage in each] for millions, each in usages.items()}
    for millions in traces:
        yield Row(f"report on {millions} million events", "{:.1f} s", {"taut": median(seconds[millions])})
        if millions > 1:
            yield Row("  against a tenth of them", "{:.1f}x", {"taut": ratios(seconds, millions // 10)[millions]}, 12)
    yield Row("  its memory", "{:.2f} GB", {"taut": max(usage.peak_bytes for usage in usages[100]) / 1e9}, 4)


@benchmark
def shapes(settings):
    """report on 5 million events in awkward shapes, against as many in the usual one; at most 3 rounds"""
    kinds = {"usual": (7, 50), "4,000 threads": (4000, 50), "a million short-lived locks": (7, 50, "short-lived"),
             "mostly a queue": (7, 1)}
    traces = {name: synthetic(settings, 5 * MILLION, *shape) for name, shape in kinds.items()}
    seconds = interleave({name: lambda path=path: timed([settings.taut, "report", path]).seconds
                          for name, path in traces.items()}, min(settings.rounds, 3))
    for name, ratio in ratios(seconds, "usual").items():
        yield Row(name, "{:.1f}x", {"taut": ratio})

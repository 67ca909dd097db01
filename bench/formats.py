"""What it costs to open another tool's file."""

import os
import random
from functools import partial
from statistics import median

from harness import Failed, Row, benchmark, interleave, ratios, timed

GIGABYTE = 10**9


def write_chrome_trace(path, size_bytes):
    """As Chrome writes them: tasks with slices inside on 16 threads, and a flow from every 16th to a later one."""
    chance = random.Random(1)
    names = [f"{area}::{step}" for area in ("Layout", "Paint", "V8", "Network", "Raster", "Input")
             for step in ("Run", "Update", "Commit", "Flush", "Prepare", "Finish", "Dispatch", "Collect")]
    times = [10**9] * 16
    with open(path, "w") as out:
        out.write('{"traceEvents":[\n')
        written = task = 0
        while written < size_bytes:
            task += 1
            thread = task % 16
            start, step = times[thread], chance.randrange(10, 90)
            times[thread] += 8 * step + chance.randrange(40)
            head = f'{{"pid":{4000 + thread // 4},"tid":{5000 + thread},"ts":'
            text = (f'{head}{start},"ph":"X","cat":"toplevel","name":"RunTask","dur":{8 * step},"tts":{task},'
                    f'"args":{{"src_file":"../../base/task/sequence_manager.cc","src_func":"Post"}}}},\n')
            for i in range(7):
                text += (f'{head}{start + i * step + 1}.25,"ph":"X","cat":"blink,benchmark",'
                         f'"name":"{names[(task * 5 + i * step) % 48]}","dur":{step - 2}.5,"tts":{task},"args":{{}}}},\n')
            if task % 17 == 0:
                other = (thread + 5) % 16
                times[other] = max(times[other], times[thread] + 5)
                flow = f'"cat":"toplevel.flow","name":"Post","id":"0x{task:x}"'
                text += (f'{head}{start + 1},"ph":"s",{flow}}},\n{{"pid":{4000 + other // 4},"tid":{5000 + other},'
                         f'"ts":{times[other]},"ph":"f","bp":"e",{flow}}},\n')
            written += out.write(text)
        out.write('{"pid":4000,"tid":5000,"ph":"M","name":"process_name","args":{"name":"Browser"}}]}\n')


@benchmark
def chrome(settings):
    """report on a 1 GB Chrome trace, against jq length, which needs 12 GB of memory; at most 3 rounds"""
    write_chrome_trace("trace.json", GIGABYTE)
    commands = {"taut": [settings.taut, "report", "trace.json"], "jq": ["jq", "length", "trace.json"]}
    usages = interleave({name: partial(timed, command) for name, command in commands.items()}, min(settings.rounds, 3),
                        {"jq": settings.peer_rounds})
    if not usages["taut"]:
        raise Failed("the report failed")
    seconds = {name: each and [usage.seconds for usage in each] for name, each in usages.items()}
    yield Row("report on 1 GB of Chrome JSON", "{:.1f} s", {"taut": median(seconds["taut"])})
    yield Row("  its memory, against the size", "{:.2f}x",
              {"taut": max(usage.peak_bytes for usage in usages["taut"]) / os.path.getsize("trace.json")}, 1)
    if usages["jq"] != []:
        yield Row("  its time, against jq length", "{:.2f}x", {"taut": ratios(seconds, "jq")["taut"]}, 0.2,
                  [f"jq: {median(seconds['jq']):.1f} s, {usages['jq'][0].peak_bytes / 1e9:.1f} GB"] if usages["jq"] else [])

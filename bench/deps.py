"""What tracing dependences costs, and what following its advice gains."""

import json
import shutil
import subprocess
from pathlib import Path

from harness import ROOT, Failed, Row, benchmark, interleave, ratios, timed

MOST_SLOWDOWN = 30
FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf"
PROGRAMS = {"stb_truetype": (ROOT / "bench/deps/glyphs.c", [FONT, 60]),
            "stb_image": (ROOT / "bench/deps/pictures.c", [200]),
            "zlib's enough": ("/usr/share/doc/zlib1g-dev/examples/enough.c", [130, 9, 15]),
            "stencil": (ROOT / "bench/deps/stencil.c", [200])}


def build(source, output, *flags, before=()):
    timed([*before, "clang", "-O2", *flags, source, "-o", output, "-lm"])


def build_traced(settings, source):
    build(source, "traced", before=[settings.taut, "cc", "--memory", "--"])
    return [settings.taut, "record", "--quiet", *settings.record_options, "--", "./traced"]


@benchmark
def deps(settings):
    """The slowdown of full tracing for taut deps, over the plain build"""
    for name, (source, arguments) in PROGRAMS.items():
        build(source, "plain")
        commands = {"plain": ["./plain"], "taut": build_traced(settings, source), "alone": ["./traced"]}
        results = interleave({tool: lambda command=command: timed([*command, *arguments]).seconds
                              for tool, command in commands.items()}, settings.rounds)
        slowdowns = ratios(results, "plain")
        yield Row(f"tracing, {name}", "{:.1f}x", {"taut": slowdowns["taut"]}, MOST_SLOWDOWN,
                  [f"{slowdowns['alone']:.1f}x without the recorder"])


@benchmark
def deps_advice(settings):
    """The run time of stb_truetype once the first directive that taut deps advises is pasted into it"""
    source = PROGRAMS["stb_truetype"][0]
    timed([*build_traced(settings, source), FONT, 20])
    answer = json.loads(subprocess.run([settings.taut, "deps", "--json"], capture_output=True, check=True).stdout)
    loop = next(loop for loop in answer["loops"] if loop["recommended"])
    Path("stb").mkdir()
    changed = Path(shutil.copy(loop["file"], "stb"))
    lines = changed.read_text().splitlines(keepends=True)
    lines.insert(loop["line"] - 1, loop["directive"] + "\n")
    changed.write_text("".join(lines))
    build(source, "plain")
    build(source, "advised", "-fopenmp", "-I.")
    commands = {"plain": ["./plain", FONT, "160"], "taut": ["./advised", FONT, "160"]}
    if len({subprocess.run(command, capture_output=True, check=True).stdout for command in commands.values()}) > 1:
        raise Failed("the advice changed the program's output")
    results = interleave({name: lambda command=command: timed(command).seconds for name, command in commands.items()},
                         settings.rounds)
    yield Row("time after the advice", "{:.0%}", ratios(results, "plain"), 0.9,
              [f"predicted {1 - loop['gain']:.0%} on {answer['cores']:.0f} cores, at {loop['place']}"])

"""Java: what counting every bytecode costs, and what the log for `taut jit` adds to a recording."""

from functools import partial
from pathlib import Path
from statistics import median

from harness import Failed, Row, benchmark, interleave, ratios, timed
from java import H2, SCRIPT

COMMAND = ["java", "-cp", H2, "org.h2.tools.RunScript", "-url", "jdbc:h2:mem:", "-script", "script.sql"]


def time_recordings(settings, **choices):
    """Seconds for the plain run, and for the whole of `taut record` with each choice of options."""
    if not Path(H2).exists():
        raise Failed(f"{H2} is missing; install libh2-java")
    Path("script.sql").write_text(SCRIPT)
    commands = {name: [settings.taut, "record", *settings.record_options, *options, "--", *COMMAND]
                for name, options in choices.items()}
    seconds = interleave({name: partial(lambda command: timed(command).seconds, command)
                          for name, command in {"plain": COMMAND, **commands}.items()}, settings.rounds)
    if not seconds["plain"]:
        raise Failed("H2 did not run")
    return seconds


@benchmark
def bytecodes(settings):
    """`taut record --bytecodes` on the work of the benchmark `java`"""
    seconds = time_recordings(settings, taut=["--bytecodes"])
    rounds = ", ".join(f"{counted:.1f}/{plain:.1f}" for counted, plain in zip(seconds["taut"] or [], seconds["plain"]))
    yield Row("H2, --bytecodes", "{:.2f}x", ratios(seconds, "plain"), at_most=5, remarks=[f"(seconds: {rounds})"])


@benchmark
def jit_log(settings):
    """The same work, recorded with and without what `taut jit` needs"""
    seconds = time_recordings(settings, usual=[], without=["--no-jit"])
    for name, figure in ratios(seconds, "plain").items():
        yield Row("H2" if name == "usual" else "H2, --no-jit", "{:.2f}x", {"taut": figure},
                  remarks=[f"({median(seconds['plain']):.1f} s plain)"])

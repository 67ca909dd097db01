"""What counting every bytecode of Java costs."""

from pathlib import Path

from harness import Failed, Row, benchmark, interleave, ratios, timed
from java import H2, SCRIPT


@benchmark
def bytecodes(settings):
    """The whole of `taut record --bytecodes`, on the work of the benchmark `java`"""
    if not Path(H2).exists():
        raise Failed(f"{H2} is missing; install libh2-java")
    Path("script.sql").write_text(SCRIPT)
    plain = ["java", "-cp", H2, "org.h2.tools.RunScript", "-url", "jdbc:h2:mem:", "-script", "script.sql"]
    counted = [settings.taut, "record", *settings.record_options, "--bytecodes", "--", *plain]
    seconds = interleave({"plain": lambda: timed(plain).seconds, "taut": lambda: timed(counted).seconds}, settings.rounds)
    rounds = ", ".join(f"{a:.1f}/{b:.1f}" for a, b in zip(seconds["taut"] or [], seconds["plain"] or []))
    yield Row("H2, --bytecodes", "{:.2f}x", ratios(seconds, "plain"), at_most=5, remarks=[f"(seconds: {rounds})"])

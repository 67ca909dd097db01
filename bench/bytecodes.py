"""Java: what counting every bytecode costs, and what the log for `taut jit` adds to a recording."""

from functools import partial
from pathlib import Path

from harness import Row, benchmark, interleave, ratios, timed

SCRIPT = """
CREATE TABLE t(id INT PRIMARY KEY, k INT, s VARCHAR(40))
    AS SELECT x, MOD(x * 7919, 1000), 'name' || MOD(x * 31, 5000) FROM SYSTEM_RANGE(1, 300000);
CREATE INDEX i ON t(k);
SELECT k, COUNT(*), MAX(s) FROM t GROUP BY k ORDER BY 2 DESC, 1 LIMIT 3;
SELECT COUNT(*) FROM t a JOIN t b ON a.k = b.k WHERE a.id < 10000 AND b.s LIKE 'name1%';
UPDATE t SET s = UPPER(s) WHERE k < 300;
SELECT COUNT(DISTINCT s) FROM t;
"""
H2 = ["java", "-cp", "/usr/share/java/h2.jar", "org.h2.tools.RunScript", "-url", "jdbc:h2:mem:", "-script", "work.sql"]


def slowdowns(settings, **choices):
    """Of the whole of `taut record` with each choice of options, over the plain run."""
    Path("work.sql").write_text(SCRIPT)
    commands = {name: [settings.taut, "record", *settings.record_options, *options, "--", *H2]
                for name, options in choices.items()}
    variants = {name: partial(lambda command: timed(command).seconds, command)
                for name, command in {"plain": H2, **commands}.items()}
    return ratios(interleave(variants, settings.rounds), "plain")


@benchmark
def bytecodes(settings):
    """`taut record --bytecodes` on H2, which loads, indexes, joins and updates 300,000 rows."""
    yield Row("H2, --bytecodes", "{:.2f}x", slowdowns(settings, taut=["--bytecodes"]), at_most=5)


@benchmark
def jit_log(settings):
    """The same work, recorded with and without what `taut jit` needs."""
    for name, figure in slowdowns(settings, usual=[], without=["--no-jit"]).items():
        yield Row("H2" if name == "usual" else "H2, --no-jit", "{:.2f}x", {"taut": figure})

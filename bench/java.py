"""What recording Java costs, beside the JDK's Flight Recorder."""

from pathlib import Path
from statistics import median

from harness import Failed, Row, benchmark, interleave, ratios, timed
from recording import SLOWDOWN, count_records, taut_record

JFR = "-XX:StartFlightRecording=filename=run.jfr"
H2 = "/usr/share/java/h2.jar"
SCRIPT = """
create table orders(id int primary key, customer int, total decimal(9, 2), note varchar);
create index by_customer on orders(customer);
insert into orders select x, mod(x * 7919, 5003), mod(x * 31, 1000) / 7.0, 'order ' || x from system_range(1, 100000);
update orders set total = total + 1 where mod(id, 3) = 0;
select count(*), sum(a.total) from orders a join orders b on a.customer = b.customer where a.id < 20000;
select customer, sum(total) from orders group by customer order by 2 desc limit 3;
"""


@benchmark
def java(settings):
    """H2 running a script in memory, from the start of the JVM to the end of the recording, against JFR"""
    if not Path(H2).exists():
        raise Failed(f"{H2} is missing; install libh2-java")
    Path("script.sql").write_text(SCRIPT)
    words = ["-cp", H2, "org.h2.tools.RunScript", "-url", "jdbc:h2:mem:", "-script", "script.sql"]
    commands = {"plain": ["java", *words], "JFR": ["java", JFR, *words],
                "H2, --no-jit": [*taut_record(settings)[:-1], "--no-jit", "--", "java", *words],
                "H2": [*taut_record(settings), "java", *words]}
    seconds = interleave({tool: lambda command=command: timed(command).seconds for tool, command in commands.items()},
                         settings.rounds, {"JFR": settings.peer_rounds or 1})
    if not seconds["plain"]:
        raise Failed("H2 did not run")
    slowdowns = ratios(seconds, "plain")
    peer = "JFR failed" if slowdowns["JFR"] is None else f"JFR {slowdowns['JFR']:.2f}x"
    for name in "H2", "H2, --no-jit":
        rounds = " ".join(f"{ratio:.2f}" for ratio in sorted(a / b for a, b in zip(seconds[name] or [], seconds["plain"])))
        yield Row(name, SLOWDOWN, {"taut": slowdowns[name]}, 1.05,
                  remarks=[f"({median(seconds['plain']):.1f} s plain; {peer}; rounds: {rounds})"])
    yield Row("  records lost", "{:.0f}", {"taut": count_records(settings)["lost"]}, 0)

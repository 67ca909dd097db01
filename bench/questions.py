"""How long the other questions take beside the report, on the same trace."""

from harness import Row, benchmark, interleave, ratios, timed
from recording import locks_program, memcached_seconds_a_request


@benchmark
def questions(settings):
    """taut frames and taut locks against taut report, on traces of a lock-heavy program and of memcached"""
    record = [settings.taut, "record", "--quiet", "-o", "asked.taut", *settings.record_options, "--"]
    recorders = {"locks": lambda: timed([*record, locks_program()]),
                 "memcached": lambda: memcached_seconds_a_request(record)}
    for program, make_trace in recorders.items():
        make_trace()
        variants = {command: lambda command=command: timed([settings.taut, command, "asked.taut"]).seconds
                    for command in ("report", "frames", "locks")}
        for command, ratio in ratios(interleave(variants, settings.rounds), "report").items():
            yield Row(f"{command} / report, {program}", "{:.2f}x", {"taut": ratio}, 1.0)

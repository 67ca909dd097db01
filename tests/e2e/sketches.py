"""Pieces of text traces, with times in milliseconds."""

MS = 10**6
RUN = "run millicores=4000 sampler=timer period=1ms\n"


def threads(count, end_ms, exits=True):
    """Threads that live from 0 to end_ms."""
    return "".join(f"0ms t{n} start pid=1 tid={n}\n" + (f"{end_ms}ms t{n} exit\n" if exits else "")
                   for n in range(1, count + 1)) + ("" if exits else f"{end_ms}ms end signal=2\n")


def sampled(thread, stack, from_ms, to_ms):
    """A sample in the middle of each millisecond."""
    return "".join(f"{ms}.5ms t{thread} sample {stack}\n" for ms in range(from_ms, to_ms))


def blocked(thread, call, from_ms, to_ms):
    return f"{from_ms}ms t{thread} wait {call}\n{to_ms}ms t{thread} resume\n"

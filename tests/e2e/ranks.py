"""Runs made-up MPI programs on paper, and writes their text traces.

A program is a list of steps for each rank: ("work", function, ms), ("send", to, bytes), ("ssend", to, bytes),
("recv", sender), ("allreduce",) and ("bcast", root). Calls cost nothing but their latency.
"""

import math
from collections import defaultdict, deque

MS = 10**6
ROUTINES = {"send": "Send", "ssend": "Ssend", "recv": "Recv", "allreduce": "Allreduce", "bcast": "Bcast"}


class Run:
    def __init__(self, program, latency_ms=0, scales=None):
        """`scales` multiplies the time of the functions that it names."""
        self.size, self.latency, self.scales = len(program), round(latency_ms * MS), scales or {}
        self.records = [[] for _ in program]  # For each rank: times, and the words that follow the thread.
        self.sent, self.posted, self.meetings = defaultdict(list), defaultdict(list), defaultdict(dict)
        self.waiters, self.ready, self.ends = defaultdict(list), deque(), {}
        self.ready.extend(self.follow(rank, steps) for rank, steps in enumerate(program))
        while self.ready:
            runner = self.ready.popleft()
            if awaited := next(runner, None):
                self.waiters[awaited].append(runner)
        assert len(self.ends) == self.size, "the program deadlocks"
        self.length = max(self.ends.values())

    def announce(self, key):
        self.ready.extend(self.waiters.pop(key, []))

    def transfer(self, rank, now, kind, peer, size=0):
        route = (peer, rank) if kind == "recv" else (rank, peer)
        own, other = (self.posted, self.sent) if kind == "recv" else (self.sent, self.posted)
        own[route].append((now, size))
        self.announce(route)
        while kind != "send" and len(other[route]) < len(own[route]):
            yield route
        if kind == "send":
            return now, f"message_send peer={peer} bytes={size}"
        then, bytes_sent = other[route][len(own[route]) - 1]
        if kind == "recv":
            return max(now, then + self.latency), f"message_receive peer={peer} bytes={bytes_sent}"
        return max(now + 2 * self.latency, then + self.latency), f"message_send peer={peer} bytes={size} synchronous"

    def meet(self, rank, now, number, root=None):
        arrivals, delay = self.meetings[number], math.ceil(math.log2(self.size)) * self.latency
        arrivals[rank] = now
        if rank == root or (root is None and len(arrivals) == self.size):
            arrivals["order"] = sorted(arrivals, key=arrivals.get)
            self.announce(("meeting", number))
        while "order" not in arrivals:
            yield "meeting", number
        if root is not None:
            return now if rank == root else max(now, arrivals[root] + delay), f"collective from_root root={root} bytes=8"
        last, before_last = arrivals["order"][:-3:-1]
        return max(now, arrivals[before_last if last == rank else last] + delay), "collective all bytes=8"

    def follow(self, rank, steps):
        now, meetings, records = 0, 0, self.records[rank]
        for kind, *details in steps:
            if kind == "work":
                count, length = math.ceil(details[1]), round(details[1] * MS * self.scales.get(details[0], 1))
                records += [(now + length * (2 * i + 1) // (2 * count), f"sample main;{details[0]} weight={length // count}ns")
                            for i in range(count)]
                now += length
                continue
            is_transfer = kind in ("send", "ssend", "recv")
            meetings += not is_transfer
            end, deed = yield from (self.transfer(rank, now, kind, *details) if is_transfer
                                    else self.meet(rank, now, meetings, *details))
            records += [(now, f"wait message object=routine:MPI_{ROUTINES[kind]} stack=main"), (now, deed), (end, "resume")]
            now = end
        self.ends[rank] = now

    def lines(self, rank, thread, clock, job=7):
        records = [(0, f"start pid={100 + thread} tid={100 + thread}"), *self.records[rank], (self.ends[rank], "exit")]
        return (f"rank t{thread} number={rank} size={self.size} job={job}\n"
                + "".join(f"{round(clock(rank, time))}ns t{thread} {words}\n" for time, words in records))

    def trace(self, clock=lambda rank, time: time):
        """One trace of all ranks. `clock` says what a rank's clock reads at a true time."""
        return "".join(self.lines(rank, rank + 1, clock) for rank in range(self.size))

    def write_folder(self, folder, clock=lambda rank, time: time, job=7):
        """A trace for each rank, in which every process has the same id, as on so many hosts."""
        folder.mkdir(exist_ok=True)
        for rank in range(self.size):
            (folder / f"rank-{rank}.txt").write_text(self.lines(rank, 1, clock, job))
        return folder


def stencil(size, steps):
    """A ring that exchanges edges, reduces now and then, and reports to rank 0. Rank 5 has more to do."""
    def step(rank, number):
        left, right = (rank - 1) % size, (rank + 1) % size
        yield "work", "relax", 1 + (rank * 7 + number) % 5 / 50
        if rank == 5:
            yield "work", "refine", 1
        yield from [("send", left, 64), ("send", right, 64), ("recv", right), ("recv", left)]
        if number % 5 == 4:
            yield from [("send", 0, 8)] if rank else [("recv", other) for other in range(1, size)]
            yield ("allreduce",)
    return [[each for number in range(steps) for each in step(rank, number)] for rank in range(size)]

"""Reads what `taut dump` prints, for tests of what was recorded."""

import shlex
from collections import defaultdict

UNITS_NS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def nanoseconds(text):
    number = text.rstrip("nums")
    return round(float(number) * UNITS_NS.get(text[len(number):], 1))


class Record(dict):
    """A record's fields as text; one that is absent reads as None."""

    def __init__(self, line):
        words = shlex.split(line) if '"' in line else line.split()
        self.time_ns = nanoseconds(words.pop(0)) if words[0][0].isdigit() else None
        self.thread = words.pop(0) if words[0][0] == "t" and words[0][1:].isdigit() else None
        self.kind = words.pop(0)
        super().__init__(word.partition("=")[::2] for word in words)

    def __missing__(self, key):
        return None


class Dump:
    def __init__(self, text):
        self.records = [Record(line) for line in text.splitlines() if line and line[0] != "#"]
        self.stacks = {record["id"]: record for record in self.all("stack")}
        self.objects, self.functions = defaultdict(dict), defaultdict(list)
        for record in self.all("object"):
            self.objects[record["id"]].update(record)
        for record in self.all("symbol"):
            self.functions[record["frame"]].append(record["function"])

    def all(self, kind, **fields):
        return [record for record in self.records
                if record.kind == kind and all(record[name] == value for name, value in fields.items())]

    def named(self, name):
        """The id of the one object whose name holds this text."""
        found, = (key for key, fields in self.objects.items() if name in fields.get("name", ""))
        return found

    def callers(self, stack):
        """The functions of a stack, innermost first."""
        names = []
        while stack:
            names += self.functions[self.stacks[stack]["frame"]]
            stack = self.stacks[stack]["caller"]
        return names

    def waits(self, **fields):
        """Each wait with its resume. Fails if a thread's waits and resumes do not alternate."""
        pairs, pending = [], {}
        for record in self.records:
            if record.kind == "wait":
                assert record.thread not in pending, f"{record.thread} waits twice"
                pending[record.thread] = record
            elif record.kind == "resume":
                pairs.append((pending.pop(record.thread), record))
        return [pair for pair in pairs if all(pair[0][name] == value for name, value in fields.items())]

    def sampled_ns(self, is_wanted):
        """The time on a core in or beneath the functions that `is_wanted` accepts."""
        period = self.all("run")[0]["period"]
        wanted = {stack for stack in {sample["stack"] for sample in self.all("sample")}
                  if any(name and is_wanted(name) for name in self.callers(stack))}
        return sum(nanoseconds(sample["weight"] or period) for sample in self.all("sample") if sample["stack"] in wanted)

"""How well whole stacks are rebuilt from their innermost frames, on real programs."""

import json
import subprocess
import sys
from pathlib import Path

from harness import ROOT, Row, benchmark, timed
from recording import make_text

DEPTH = 3
ANCHOR_EVERY = 16  # As in src/format/shared_memory.h.
FRAGMENT_BYTES = DEPTH * 384  # As in src/record/recording.c.
MOST_MISSED = 0.1
UNITS_NS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}

QUERY = """create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 600000)
           select i, hex(randomblob(12)) as word, i % 1000 as bin from n;
           create index by_word on t(word);
           select bin, count(*), max(word) from t group by bin order by 3;
           select count(*) from t a join t b on a.word = b.word where a.bin like '%7%';"""
PYTHON = """import ast, json, pathlib
for path in sorted(pathlib.Path(ast.__file__).parent.glob("*.py"))[:70]:
    tree = ast.parse(path.read_bytes())
    json.loads(json.dumps(ast.dump(tree).split()))
    compile(tree, "", "exec")"""
PERL = r"$seen{lc $_}++ for /\w+/g; END { print scalar sort { $seen{$a} <=> $seen{$b} } keys %seen }"


def programs():
    make_text(20)
    sources = sorted(map(str, (ROOT / "src/replay").glob("*.c")))[:8]
    return {"pigz": ["pigz", "-p", 2, "-9", "-c", "text"],
            "zstd": ["zstd", "-12", "-T2", "-c", "text"],
            "xz": ["xz", "-1", "-T2", "-c", "text"],
            "sort": ["sort", "--parallel=2", "-f", *["text"] * 4],
            "sqlite3": ["sqlite3", ":memory:", QUERY],
            "perl": ["perl", "-ne", PERL, "text", "text"],
            "python": [sys.executable, "-c", PYTHON],
            "gcc": ["cc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}", "-S", *sources]}


def fields_of(line):
    return dict(word.split("=", 1) for word in line.split() if "=" in word)


class Cutter:
    """Rewrites a dump as the recorder would have written it with --stack-depth."""

    def __init__(self, lines):
        self.stacks = {fields["id"]: fields for fields in map(fields_of, lines)}
        self.added, self.ids = [], {}

    def entry(self, caller, frame, step):
        if (caller, frame, step) not in self.ids:
            self.ids[caller, frame, step] = own = f"s{len(self.stacks) + len(self.ids) + 1}"
            self.added.append(f"stack id={own} frame={frame} " + (f"caller={caller} step={step}" if caller else "cut=1"))
        return self.ids[caller, frame, step]

    def cut(self, stack, base):
        """The fragment and its base, which is 0 if the copy would have ended within its outermost frame."""
        entries = []
        while stack:
            entries.append(self.stacks[stack])
            stack = entries[-1].get("caller")
        steps = [int(entry.get("step", 0)) for entry in entries]
        count = min(DEPTH, len(entries))
        while sum(steps[:max(count - 2, 0)]) > FRAGMENT_BYTES:
            count -= 1
        if count == len(entries):
            return entries[0]["id"], base
        for entry, step in reversed(list(zip(entries[:count], steps))):
            stack = self.entry(stack, entry["frame"], step if stack else 0)
        return stack, base - sum(steps[count - 1:]) if base and all(steps[count - 1:-1]) else 0


def write_fragments(dump, path, has_anchors):
    """Returns the times of the samples that were also kept whole."""
    lines = dump.splitlines()
    definitions = [line for line in lines if not line[0].isdigit()]
    cutter = Cutter(line for line in definitions if line.startswith("stack "))
    events, anchored, count = [], set(), 0
    for line in lines:
        words = line.split(maxsplit=3)
        if not line[0].isdigit():
            continue
        if words[2:3] == ["sample"] and "stack" in (fields := fields_of(line)):
            count += 1
            if has_anchors and count % ANCHOR_EVERY == 0:
                anchored.add(round(float(words[0].rstrip("mnus")) * UNITS_NS[words[0].lstrip("0123456789.")]))
                events.append(f"{words[0]} {words[1]} anchor stack={fields['stack']} base={fields.get('base', 0)}")
            stack, base = cutter.cut(fields["stack"], int(fields.get("base", "0"), 0))
            line = f"{words[0]} {words[1]} sample stack={stack} base={base:#x}"
        events.append(line)
    Path(path).write_text("\n".join(definitions + cutter.added + events) + "\n")
    return anchored


def loaded_stacks(taut, path):
    """Each sample's functions, root first, whether its stack is cut, and its time."""
    def rows(query):
        return json.loads(subprocess.run([taut, "sql", "--json", path, query], capture_output=True, check=True).stdout)["rows"]

    stacks = {None: ((), True)}
    for number, caller, name, is_cut in rows("select id, caller, name, is_cut from stacks order by id"):
        stacks[number] = (stacks[caller][0] + (name,), is_cut)
    return [(*stacks[stack], time_ns) for stack, time_ns in rows("select stack, time_ns from samples order by thread, time_ns")]


def score(taut, dump, truths, has_anchors):
    """The shares of the samples that are not rebuilt in full, and of those that are given a wrong caller."""
    anchored = write_fragments(dump, "fragments.txt", has_anchors)
    pairs = [(truth, rebuilt) for (truth, is_cut, time_ns), (rebuilt, *_) in
             zip(truths, loaded_stacks(taut, "fragments.txt"), strict=True) if not is_cut and time_ns not in anchored]
    return (sum(truth != rebuilt for truth, rebuilt in pairs) / len(pairs),
            sum(truth[-len(rebuilt):] != rebuilt for truth, rebuilt in pairs) / len(pairs))


@benchmark
def fragments(settings):
    """Samples whose stack is not rebuilt, function for function, from three frames; whole stacks are the truth"""
    for name, command in programs().items():
        trace = Path(f"{name}.taut")
        if not trace.exists():
            timed([settings.taut, "record", "--quiet", "-o", trace, "--stack-bytes", 65000, *settings.record_options,
                   "--", *command])
        dump = subprocess.run([settings.taut, "dump", trace], capture_output=True, text=True, check=True).stdout
        truths = loaded_stacks(settings.taut, trace)
        missed, wrong = score(settings.taut, dump, truths, True)
        alone, _ = score(settings.taut, dump, truths, False)
        yield Row(f"stacks not rebuilt, {name}", "{:.1%}", {"taut": missed}, MOST_MISSED,
                  [f"{wrong:.1%} wrong", f"{alone:.1%} without anchors", f"{len(truths)} samples"])

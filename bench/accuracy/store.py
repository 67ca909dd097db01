"""What has been measured of one program: FOLDER/NAME/truth.json and its recordings, FOLDER/NAME/N.taut."""
import json
from collections import namedtuple
from statistics import median

Run = namedtuple("Run", "wall_s cpu_s injected_s stolen_s")

# Rounds of one truth that lie further apart than this, in points of the longer run, were disturbed.
UNSTEADY_POINTS = 4


class Truth(namedtuple("Truth", "gain flat spread wall_s")):
    def is_steady(self):
        return self.spread <= UNSTEADY_POINTS * max(1, 1 - self.gain / 100)


def true_and_flat(before, after, is_real):
    """The gain in points, and the share of CPU time saved, which is what a perfect flat profile predicts."""
    wall_s, cpu_s = after.wall_s, after.cpu_s
    if is_real:
        # A real program's own work is the same in both runs, so its CPU time shows how the machine's speed drifted.
        cpu_s = before.cpu_s - before.injected_s + after.injected_s
        wall_s *= cpu_s / after.cpu_s
    return 100 * (1 - wall_s / before.wall_s), 100 * (1 - cpu_s / before.cpu_s)


class Store:
    def __init__(self, folder, program):
        self.program, self.folder = program, folder / program.name
        self.file = self.folder / "truth.json"
        saved = json.loads(self.file.read_text()) if self.file.exists() else {}
        self.is_current = saved.get("fingerprint") == program.fingerprint()
        self.rounds = saved["rounds"] if self.is_current else {}

    def traces(self):
        return sorted(self.folder.glob("*.taut")) if self.is_current else []

    def round_count(self, question):
        return len(self.rounds.get(question, []))

    def truth(self, question):
        """Medians over the rounds, or None if there is none."""
        pairs = [(Run(**one["before"]), Run(**one["after"])) for one in self.rounds.get(question, [])]
        if not pairs:
            return None
        gains, flats = zip(*(true_and_flat(*pair, self.program.kind == "real") for pair in pairs))
        # From five rounds on, the median does not depend on the highest and the lowest.
        kept = sorted(gains)[1:-1] if len(gains) >= 5 else gains
        return Truth(median(gains), median(flats), max(kept) - min(kept), median(pair[0].wall_s for pair in pairs))

    def add_round(self, question, before, after):
        self.rounds.setdefault(question, []).append({"before": before._asdict(), "after": after._asdict()})
        self.save()

    def forget(self, what):
        """Drops "recordings", "truths" or "unsteady" truths, and always the recordings of an older program."""
        if "recordings" in what or not self.is_current:
            for trace in self.folder.glob("*.taut"):
                trace.unlink()
        for question in list(self.rounds):
            if "truths" in what or ("unsteady" in what and not self.truth(question).is_steady()):
                del self.rounds[question]
        self.save()

    def save(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.file.with_suffix(".part")
        draft.write_text(json.dumps({"fingerprint": self.program.fingerprint(), "rounds": self.rounds}))
        draft.replace(self.file)
        self.is_current = True

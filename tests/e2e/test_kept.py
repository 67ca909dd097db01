"""Traces of earlier releases open whole, and their answers still have every field.

Beside each trace in kept/, NAME.json maps the words of a command to what it printed then. Figures that are estimates may
be corrected; those that the trace states may not.
"""

import json
from pathlib import Path

from support import TautCase

KEPT = Path(__file__).parent / "kept"
STATED = {"wall_ns", "recorded_ns", "lost_records", "lifetime_ns", "acquisitions", "calls", "iterations"}


def fields(value, path=()):
    """Each path to a value, with its type or, for what the trace states, the value itself."""
    if isinstance(value, dict):
        return {field for key, inner in value.items() for field in fields(inner, (*path, key))}
    if isinstance(value, list):
        return {(path, "list")} | {field for inner in value for field in fields(inner, path)}
    return {(path, value if path[-1] in STATED else "number" if type(value) in (int, float) else type(value).__name__)}


class Kept(TautCase):
    answers = {}

    def answer(self, words, folder):
        if (words, folder) not in self.answers:
            self.answers[words, folder] = json.loads(self.taut(*words.split(), "--json", cwd=folder).stdout)
        return self.answers[words, folder]

    def test_every_answer_keeps_its_fields(self):
        answers = list(KEPT.glob("*/*.json"))
        self.assertTrue(answers)
        for path in answers:
            for words, then in json.loads(path.read_text()).items():
                with self.subTest(words):
                    now = self.answer(words, path.parent)
                    del then["warnings"]
                    self.assertEqual(fields(then) - fields(now), set())
                    self.assertEqual([text for text in now["warnings"] if "cut short" in text or "damaged" in text], [])

    def test_no_answer_depends_on_the_order_in_which_threads_are_mentioned(self):
        """The loader drops a thread that never begins, and so must renumber the others in every part of the model."""
        for path in KEPT.glob("*/*.json"):
            first, rest = self.taut("dump", path.with_suffix(".taut")).stdout.split("\n", 1)
            self.write(f"{path.stem}.taut", f"{first}\n0ms t999 name ghost\n{rest}")
            for words in json.loads(path.read_text()):
                with self.subTest(words):
                    self.assertEqual(self.taut_json(*words.split()), self.answer(words, path.parent))

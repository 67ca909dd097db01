"""The classic views of taut report, on a small trace whose answers can be worked out by hand."""

import os

from sketches import MS, RUN, blocked, sampled
from support import TautCase

# The worker's 30 ms are on the critical path, and the other process's 5 ms are not.
TRACE = (RUN + """0ms t1 start pid=1 tid=1\n0ms t1 name shop\n50ms t1 exit
    10ms t2 start pid=1 tid=2 parent=t1\n10ms t2 name worker\n40ms t2 exit
    0ms t3 start pid=3 tid=3\n0ms t3 name other\n5ms t3 exit\n"""
         + sampled(1, "main@/src/a.c:20;load@/src/a.c:2", 0, 10)
         + blocked(1, "join peer=t2 stack=main@/src/a.c:21", 10, 40)
         + blocked(1, "sleep stack=main@/src/a.c:22;nap", 40, 50)
         + sampled(2, "walk@/src/a.c:5;walk@/src/a.c:5;walk@/src/a.c:6", 10, 22)
         + sampled(2, "walk@/src/a.c:5;libz.so.1!deflate", 22, 40) + sampled(3, "main@/src/a.c:20;load@/src/a.c:3", 0, 5))


class Views(TautCase):
    def setUp(self):
        super().setUp()
        self.write("run.taut", TRACE)

    def times(self, table, key, *options):
        return [(row.get(key), row["self_ns"] / MS, row["total_ns"] / MS)
                for row in self.taut_json("report", *options)[table]]

    def test_by_function_counts_recursion_once(self):
        self.assertEqual(self.times("functions", "name", "--by", "function"),
                         [("deflate", 18, 18), ("load", 15, 15), ("walk", 12, 30), ("main", 0, 15)])

    def test_by_line_and_module(self):
        self.assertEqual(self.times("lines", "place", "--by", "line")[:5],
                         [(None, 18, 18), ("a.c:6", 12, 12), ("a.c:2", 10, 10), ("a.c:3", 5, 5), ("a.c:5", 0, 30)])
        self.assertEqual(self.times("modules", "name", "--by", "modules"), [("program", 27, 45), ("libz.so.1", 18, 18)])

    def test_the_tree_has_callers_before_callees(self):
        rows = self.taut_json("report", "--by", "tree")["tree"]
        self.assertEqual([(row["depth"], row["name"], row["total_ns"] / MS) for row in rows],
                         [(0, "walk", 30), (1, "deflate", 18), (1, "walk", 12), (2, "walk", 12), (0, "main", 15),
                          (1, "load", 15)])
        self.assertRegex(self.taut("report", "--by", "tree").stdout, r"18.0 ms    deflate\n")

    def test_each_kind_of_time(self):
        self.assertEqual(self.times("functions", "name", "--time", "waiting"), [("main", 30, 40), ("nap", 10, 10)])
        for kind, expected in [("running", {2: 30, 1: 10, 3: 5}), ("waiting", {1: 40}), ("critical", {2: 30, 1: 20})]:
            rows = self.taut_json("report", "--by", "thread", "--time", kind)["threads"]
            self.assertEqual([(row["tid"], row["time_ns"] / MS) for row in rows], list(expected.items()))

    def test_filters(self):
        for options, total_ms in [(["--thread", "worker"], 30), (["--thread", "2", "--thread", "other"], 35),
                                  (["--process", "shop"], 40), (["--process", "1", "--thread", "shop"], 10),
                                  (["--process", "3", "--time", "critical"], 0), (["--by", "tree", "--from", "30ms"], 10)]:
            self.assertEqual(self.taut_json("report", *options)["total_ns"], total_ms * MS, options)

    def test_annotated_source_from_a_moved_folder(self):
        self.write("a.c", "\ufeff" + "".join(f"\tline {n}\x1b\r\n" for n in range(1, 30)))
        rows = self.taut_json("report", "--source", "walk", "--source-dir", ".")["source"]
        self.assertEqual([(row["line"], row["total_ns"] / MS, row["text"]) for row in rows if "total_ns" in row],
                         [(5, 30, "\tline 5\x1b"), (6, 12, "\tline 6\x1b")])
        self.assertEqual((rows[0]["text"], rows[-1]["line"]), ("\tline 1\x1b", 10))
        text = self.taut("report", "--source", "walk", "--source-dir", ".").stdout
        self.assertRegex(text, r"12.0 ms +12.0 ms +40% +6 +line 6\\x1b\n")

    def test_missing_or_changed_source_keeps_the_times(self):
        for make, phrase in [(lambda: os.mkfifo(self.folder / "a.c"), "--source-dir"),
                             (lambda: ((self.folder / "a.c").unlink(), self.write("a.c", "short\n")), "has no line 5")]:
            make()
            answer = self.taut_json("report", "--source", "walk", "--source-dir", ".")
            self.assertIn(phrase, answer["warnings"][0])
            self.assertEqual([row["line"] for row in answer["source"] if "total_ns" in row], [5, 6])

    def test_wrong_words(self):
        self.assert_fails(["report", "--by", "colour"], 2, "function, line, module, thread or tree")
        self.assert_fails(["report", "--time", "idle"], 2, "running, waiting or critical")
        self.assert_fails(["report", "--thread", "wroker"], 2, "nearest: worker")
        self.assert_fails(["report", "--source", "wlak"], 2, "nearest: walk")
        self.assert_fails(["report", "--thread", "worker", "--process", "other"], 2, "no thread fits both")
        self.assert_fails(["report", "--source", "walk", "--by", "tree"], 2, "choose one")

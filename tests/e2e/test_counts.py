"""taut counts and taut metrics on text traces with exact answers."""

import random
from collections import Counter

from support import ROOT, TautCase

TRACE = """0ms t1 start
0ms t2 start
9ms t2 exit
9ms t1 exit
frame f1
symbol frame=f1 function=main file=/s/main.c line=1
frame f2
symbol frame=f2 function=parse file=/s/parse.c line=10
frame f3
symbol frame=f3 function=token file=/s/parse.c line=30
frame f4
symbol frame=f4 function=main file=/s/main.c line=4
frame f5
symbol frame=f5 function=main file=/s/main.c line=5
frame f6
symbol frame=f6 function=parse file=/s/parse.c line=12
indirect site=f6
context id=1 thread=t1 function=f1 calls=1 blocks=4 deepest=1
context id=2 parent=1 function=f2 site=f4 calls=2 blocks=20 deepest=2
context id=3 parent=2 function=f2 site=f6 calls=3 blocks=30 deepest=5
context id=4 parent=3 function=f3 site=f6 calls=9 blocks=9 deepest=6
context id=5 parent=1 function=f2 site=f5 calls=1 blocks=7
context id=6 thread=t2 function=f1 calls=1 blocks=20
context id=7 parent=6 function=f2 site=f5 calls=3 blocks=10
allocated context=2 site=f6 count=4 bytes=64 freed=2 lifetime=100
allocated context=4 count=1 bytes=1000
block frame=f6 count=91
block frame=f4 count=9
"""
EXITS = "9ms t2 exit\n9ms t1 exit\n"
CALLS = """1ms t1 call context=1 length=6ms cost=2ms
2ms t1 call context=2 length=3ms cost=1500us
"""


def tree(answer):
    return [("/".join(row["stack"]), row.get("site"), row["calls"], row["blocks"]) for row in answer["contexts"]]


class Counts(TautCase):
    def setUp(self):
        super().setUp()
        self.write("run.taut", TRACE)

    def test_threads_merge_recursion_folds_and_sites_stay_apart(self):
        answer = self.taut_json("counts")
        self.assertEqual(tree(answer), [("main", None, 2, 24), ("main/parse", "main.c:4", 5, 50),
                                        ("main/parse/token", "parse.c:12", 9, 9), ("main/parse", "main.c:5", 4, 17)])
        self.assertEqual([(row["name"], row["calls"], row["recursive_calls"], row["total_blocks"]) for row in answer["functions"]],
                         [("parse", 9, 3, 76), ("main", 2, 0, 100), ("token", 9, 0, 9)])
        self.assertRegex(self.taut("counts").stdout, r"\n  parse \(recursive\) +main.c:4 +5 +50 +59\n    token ")

    def test_threads_apart(self):
        self.assertEqual([(row["thread"], row["calls"]) for row in self.taut_json("counts", "--per-thread")["contexts"]],
                         [(1, 1), (1, 5), (1, 9), (1, 1), (2, 1), (2, 3)])
        tid = self.taut_json("counts")["threads"][1]["tid"]
        self.assertEqual(tree(self.taut_json("counts", "--thread", tid)),
                         [("main", None, 1, 20), ("main/parse", "main.c:5", 3, 10)])

    def test_one_function(self):
        answer = self.taut_json("counts", "-f", "token")
        self.assertEqual([row[0] for row in tree(answer)], ["main", "main/parse", "main/parse/token"])
        self.assertEqual([(row["caller"], row["calls"]) for row in answer["edges"]], [("parse", 9)])
        self.assert_fails(["counts", "-f", "tokn"], 2, "'token'")

    def test_times_leave_out_the_cost_of_measuring(self):
        self.write("run.taut", TRACE.replace(EXITS, "") + CALLS + EXITS)
        self.assertEqual([(row["self_ns"], row["total_ns"]) for row in self.taut_json("counts")["functions"]],
                         [(1_500_000, 1_500_000), (2_500_000, 4_000_000), (0, 0)])
        self.assertEqual(self.taut_json("sql", "run.taut", "select function, duration_ns, depth from timed_calls")["rows"],
                         [["main", 4_000_000, 0], ["parse", 1_500_000, 1]])
        self.assertEqual(self.taut_json("counts")["warnings"], [])
        self.write("run.taut", TRACE.replace(EXITS, "") + CALLS.replace("cost=2ms", "cost=5400us") + EXITS)
        answer = self.taut_json("counts")
        self.assertIn("90%", answer["warnings"][0])
        self.assertEqual([(row["self_ns"], row["total_ns"]) for row in answer["functions"]][1], (0, 1_500_000))

    def test_random_trees_keep_their_totals(self):
        for seed in range(5):
            chance, lines, calls, paths = random.Random(seed), ["0ms t1 start", "1ms t1 exit"], Counter(), {0: ()}
            for number in range(1, 200):
                parent, name, count = chance.randrange(number), chance.choice("abcdefg"), chance.randint(1, 99)
                above = paths[parent]
                paths[number] = above[:above.index(name) + 1] if name in above else (*above, name)
                calls[paths[number]] += count
                lines.append(f"context id={number} parent={parent} thread=t1 function=fn_{name} calls={count} blocks=1")
            answer = self.taut_json("counts", self.write("random", "\n".join(lines)))
            self.assertEqual({tuple(name[3:] for name in row["stack"]): row["calls"] for row in answer["contexts"]}, calls)
            self.assertEqual((answer["total_calls"], answer["total_blocks"]), (sum(calls.values()), 199))

    def metrics(self, *arguments):
        return {row["name"]: row["rows"] for row in self.taut_json("metrics", *arguments)["metrics"]}

    def test_every_metric(self):
        self.assertEqual(self.metrics(), {
            "concurrency": [dict(threads=2, balance=self.near(50 / 70), busiest_share=0.7)],
            "memory": [dict(allocations=5, bytes=1064, mean_bytes=212.8, freed=2, per_1000_blocks=50)],
            "memory-lifetimes": [dict(function="parse", site="parse.c:12", freed=2, not_freed=2, mean_lifetime_bytes=50)],
            "memory-sizes": [dict(up_to_bytes=16, allocations=4, bytes=64), dict(up_to_bytes=1024, allocations=1, bytes=1000)],
            "polymorphism": [dict(targets=2, sites=1, calls=12, commonest=0.75)],
            "size": [dict(blocks_run=2, blocks_hot=1, functions_run=3, functions_hot=2, blocks_per_call=5)],
            "structure-cohesion": [dict(file="/s/parse.c", calls=12, cohesion=1, files_called=0),
                                   dict(file="/s/main.c", calls=6, cohesion=0, files_called=1)],
            "structure-coupling": [{"from": "/s/main.c", "to": "/s/parse.c", "calls": 6, "functions": 1}],
            "structure-depth": [dict(contexts=4, mean_depth=2.35, greatest_depth=3, deepest_stack=6)],
            "structure-fan": [dict(function="parse", fan_in=1, fan_out=1, file="/s/parse.c"),
                              dict(function="main", fan_in=0, fan_out=1, file="/s/main.c"),
                              dict(function="token", fan_in=1, fan_out=0, file="/s/parse.c")],
            "structure-recursion": [dict(function="parse", recursive_calls=3, share=self.near(1 / 3))]})
        manual = (ROOT / "docs/counts.md").read_text()
        self.assertEqual([name for name in self.metrics() if f"`{name}`" not in manual], [])

    @staticmethod
    def near(value):
        class Near:
            def __eq__(self, other):
                return abs(other - value) < 1e-5
        return Near()

    def test_a_folder_of_metrics(self):
        (self.folder / "mine").mkdir()
        self.assert_fails(["metrics", "--folder", "mine"], 1, "NAME.sql")
        self.write("mine/size.sql", "select 7 as seven;\n")
        self.write("mine/tokens.sql", "\ufeff-- Calls of token.\r\nselect calls from counts_functions where name = 'token'")
        found = self.metrics("--folder", "mine")
        self.assertEqual((found["size"], found["tokens"]), ([{"seven": 7}], [{"calls": 9}]))
        self.assertEqual(self.taut("metrics", "--folder", "mine", "--only", "tok*").stdout,
                         "tokens: Calls of token.\n  calls\n      9\n")
        self.assertEqual(self.taut("metrics", "--folder", "mine", "--only", "tokens", "--csv").stdout,
                         "metric,row,name,value\ntokens,1,calls,9\n")
        for query, phrase in {"select cals from counts_functions": "calls", "create table t(a)": "read", "": "empty",
                              "select 1".encode("utf-16"): "UTF-8"}.items():
            self.write("mine/wrong.sql", query)
            self.assert_fails(["metrics", "--folder", "mine"], 1, "mine/wrong.sql", phrase)
        self.assert_fails(["metrics", "--folder", "missing"], 1, "missing")
        self.assert_fails(["metrics", "--only", "nothing"], 2, "nothing")

    def test_a_trace_without_counts(self):
        self.write("run.taut", "0ms t1 start\n1ms t1 exit\n")
        for command in "counts", "metrics":
            self.assert_fails([command], 1, "taut cc --", "taut record")

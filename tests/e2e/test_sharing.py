"""`taut sharing` on text traces, whose answers are exact."""

import random

from support import TautCase

DEFINITIONS = """
datum key=1 name=counters storage=global file=/src/a.c line=3 bytes=32
datum key=2 name=grid storage=heap function=setup file=/src/a.c line=9 bytes=6400
datum key=3 name=stats storage=global
datum key=4 name=limit storage=global
access key=1 datum=1 function=count file=/src/a.c line=20
access key=2 datum=2 function=relax file=/src/a.c line=30
access key=3 datum=3 field=stats.hits
access key=4 datum=3 field=stats.misses
access key=5 datum=4
"""


def transfers(giver, taker, count, accesses=(2, 2), at=0, more=""):
    return (f"transfers at={at}ms length=1ms from=t{giver} to=t{taker} giver={accesses[0]} taker={accesses[1]} "
            f"count={count} {more}")


def machine(nodes, cores, siblings=1):
    """Numbered as Linux often does: the nodes take turns, and second hardware threads come last."""
    count = nodes * cores
    return [f"cpu number={core + sibling * count} core={core} cluster={core} cache={core % nodes} node={core % nodes}"
            for sibling in range(siblings) for core in range(count)]


class Sharing(TautCase):
    def trace(self, *lines, threads=4):
        lives = ["0ms t1 start pid=1 tid=1", "100ms t1 exit"]
        for i in range(2, threads + 1):
            lives += [f"0ms t{i} start pid=1 tid={i} parent=t1", f"100ms t{i} exit"]
        return self.write("trace.txt", "\n".join([*lives, DEFINITIONS, *lines, ""]))

    def ask(self, *lines, options=(), **more):
        return self.taut_json("sharing", self.trace(*lines, **more), *options)

    def test_objects_and_matrix(self):
        answer = self.ask(transfers(1, 2, 10, (1, 1), more="in_step=4990 is_false"), transfers(2, 1, 4, (1, 1)),
                          transfers(2, 3, 3000), transfers(3, 2, 1996))
        self.assertEqual([(each["name"], each["kind"], each["transfers"], each["observed"]) for each in answer["objects"]],
                         [("counters", "false", 5004, 14), ("grid (setup at a.c:9)", "true", 4996, 4996)])
        self.assertEqual(answer["matrix"], [[0, 5000, 0, 0], [4, 0, 3000, 0], [0, 1996, 0, 0], [0, 0, 0, 0]])
        self.assertEqual(answer["verdict"], "False sharing in counters: 50% of all transfers between threads.")
        self.assertFalse(answer["estimated"])
        self.assertNotIn("advice", answer["objects"][1])
        self.assertIn("written in count (a.c:20)", " ".join(self.taut("sharing", "trace.txt").stdout.split()))
        self.assertIn("5004", self.taut("sql", "trace.txt", "select max(transfers) from sharing_objects", "--csv").stdout)

    def test_threads_keep_their_transfers_when_others_are_left_out(self):
        lines = ["1ms t5 start pid=1 tid=5 parent=t1", "2ms t5 exit", "3ms t6 start pid=1 tid=6 parent=t1", "100ms t6 exit",
                 transfers(5, 1, 7, at=1), transfers(6, 2, 9, at=50)]
        answer = self.ask(*lines, options=("--from", "10ms"))
        self.assertEqual({row["tid"]: (row["given"], row["taken"]) for row in answer["threads"] if row["given"] + row["taken"]},
                         {6: (9, 0), 2: (0, 9)})

    def test_the_report_leads_here_and_disowns_its_times(self):
        result = self.taut("report", self.trace(transfers(2, 3, 3000)))
        self.assertIn("taut sharing", result.stdout.splitlines()[-1])
        self.assertIn("mostly those of tracing", result.stderr)

    def test_advice_names_what_shares_the_line(self):
        stats, limit = self.ask(transfers(1, 2, 900, (3, 4), more="is_false"), transfers(2, 1, 100, (4, 3)),
                                transfers(1, 3, 500, (1, 5), more="is_false"))["objects"]
        self.assertEqual([(field["name"], field["kind"]) for field in stats["fields"]],
                         [("stats.misses", "false"), ("stats.hits", "true")])
        self.assertIn("stats.misses lies in one cache line with stats.hits", stats["advice"])
        self.assertEqual((limit["name"], limit["neighbour"]), ("limit", "counters"))

    def test_results_that_are_stored_once_are_no_finding(self):
        answer = self.ask(*(transfers(i, i + 1, 1, (1, 1), more="is_false") for i in (1, 2, 3)))
        self.assertEqual((answer["objects"], answer["slight_objects"]), ([], 1))

    def test_phases_and_ranges(self):
        first = [transfers(1 + at % 2, 2 - at % 2, 100, at=at) for at in range(60)]
        second = [transfers(3, 4, 200, (1, 1), at=at) for at in range(60, 100)]
        self.assertEqual([(each["from_ns"], each["transfers"], each["object"]) for each in self.ask(*first, *second)["phases"]],
                         [(0, 6000, "grid (setup at a.c:9)"), (60_000_000, 8000, "counters")])
        self.assertEqual(len(self.ask(*first)["phases"]), 1)
        self.assertEqual(self.ask(*first, *second, options=("--from", "59.5ms", "--to", "62ms"))["transfers"], 450)

    def test_homes(self):
        answer = self.ask("home datum=2 thread=t2 bytes=640", "home datum=2 bytes=64", "home datum=2 bytes=128 unchanged")
        grid, = answer["homes"]
        self.assertEqual((grid["own_bytes"], grid["passed_bytes"], grid["read_only_bytes"]), (640, 64, 128))
        self.assertEqual([thread["own_bytes"] for thread in answer["threads"]], [0, 640, 0, 0])

    def test_shuffled_teams_each_get_a_node_and_whole_cores(self):
        for seed in range(4):
            threads = random.Random(seed).sample(range(1, 17), 16)
            teams = [threads[i:i + 4] for i in range(0, 16, 4)]
            lines = [transfers(a, b, 1000) for team in teams for a, b in zip(team, team[1:])]
            lines += [transfers(a[-1], b[0], 100) for a, b in zip(teams, teams[1:])]
            placement = self.ask(*lines, *machine(4, 4, 2), threads=16)["placement"]
            cpus = list(map(int, placement["cpus"].split(",")))
            self.assertEqual(sorted(cpus), list(range(16)))
            self.assertEqual([len({cpus[thread - 1] % 4 for thread in team}) for team in teams], [1] * 4)
            self.assertAlmostEqual(placement["crossing"], 300 / 12300)
            self.assertTrue(placement["helps"])

    def test_a_flat_machine_needs_no_placement(self):
        self.assertFalse(self.ask(transfers(1, 3, 5000), *machine(1, 8))["placement"]["helps"])

    def test_estimates_and_partial_results_say_so(self):
        answer = self.ask(transfers(1, 2, 5000), "tracing budget=0.1 share=0.002 cost=0.06 is_partial")
        self.assertTrue(answer["estimated"] and answer["partial"])
        self.assertRegex(answer["verdict"], "^Estimate: ")
        self.assertRegex(" ".join(answer["warnings"]), "estimates.*partial")

    def test_bad_input(self):
        self.assert_fails(["sharing", self.write("plain.txt", "0ms t1 start\n1ms t1 exit\n")], 1, "taut cc --memory")
        for budget in ("0", "fast", "-5%"):
            self.assert_fails(["record", "--budget", budget, "--", "true"], 2, "--budget")
        answer = self.ask(transfers(1, 2, 7), transfers(1, 2, 5, (9, 2)), transfers(1, 1, 5), "home datum=9 bytes=1")
        self.assertEqual(answer["transfers"], 7)
        self.assertIn("left out", " ".join(answer["warnings"]))

    def test_a_crowd_keeps_its_busiest_in_the_matrix(self):
        answer = self.ask(*(transfers(i, i + 1, i) for i in range(1, 300)), *machine(2, 4), threads=300)
        self.assertEqual((len(answer["matrix"]), len(answer["pairs"]), answer["threads"][0]["tid"]), (256, 299, 45))

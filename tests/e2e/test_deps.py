"""taut deps, on small traces whose answers can be worked out by hand. A team of threads costs 4,000 operations."""

from support import TautCase

START = """0ms t1 start
1ms t1 exit
spot key=1 function=main file=/src/a.c line=1
spot key=2 function=main file=/src/a.c line=3
spot key=3 function=main file=/src/a.c line=4
spot key=4 function=main file=/src/a.c line=5
unit key=1 spot=1 entries=1 work=200000
"""


def loop(key=2, parent=1, entries=1, each=100, work=800000, own_work=None, longest=None):
    return (f"loop spot={key} entries={entries} iterations={entries * each} most_iterations={each} work={work} "
            f"longest={longest or work // each} outer_entries={entries}\n"
            f"unit key={key} parent={parent} spot={key} entries={entries} work={work if own_work is None else own_work}\n")


def tie(kind, variable="v", more=""):
    return f"tie loop=2 kind={kind} variable={variable} from=3 to=4 count=99 {more}\n"


def calls(*feeds):
    return ("unit key=2 parent=1 spot=2 call=3 entries=1 work=400000\nunit key=3 parent=1 spot=2 call=4 entries=1 work=400000\n"
            + "".join(f"feed {feed} variable=v bytes=8\n" for feed in feeds))


class Deps(TautCase):
    def ask(self, records, cores=4):
        return self.taut_json("deps", self.write("run.taut", START + records), "--cores", cores)

    def test_the_gain_of_a_parallel_loop(self):
        (only,) = self.ask(loop())["loops"]
        self.assertEqual((only["function"], only["line"], only["iterations"], only["verdict"], only["share"]),
                         ("main", 3, 100, "parallel", 0.8))
        self.assertAlmostEqual(only["gain"], 0.596)
        # Two iterations keep only two cores busy, and nothing ends before the longest.
        self.assertAlmostEqual(self.ask(loop(each=2))["gain"], 0.396)
        (uneven,) = self.ask(loop(each=20, longest=500000))["loops"]
        self.assertAlmostEqual(uneven["gain"], 0.296)
        self.assertEqual(uneven["directive"], "#pragma omp parallel for schedule(dynamic)")

    def test_short_entries_gain_nothing(self):
        answer = self.ask(loop(entries=1000))
        self.assertEqual((answer["gain"], answer["loops"][0]["gain"], answer["loops"][0]["recommended"]), (0, 0, False))

    def test_of_nested_loops_only_the_best_is_advised(self):
        for outer_each, advised in ((100, [3]), (2, [4])):
            answer = self.ask(loop(each=outer_each, own_work=0) + loop(key=3, parent=2, entries=outer_each))
            self.assertEqual([each["line"] for each in answer["loops"] if each["recommended"]], advised)

    def test_verdicts_and_clauses(self):
        for ties, verdict, clauses in (
                (tie("reduction", more="detail=max"), "reduction", " reduction(max:v)"),
                (tie("reduction", more="detail=+ reach=pointer elements=8"), "reduction", " reduction(+:v[:N])"),
                (tie("private") + tie("reduction", "w", "detail=+"), "reduction", " reduction(+:w) private(v)"),
                (tie("last", more="detail=first"), "privatize", " firstprivate(v) lastprivate(v)"),
                (tie("private", more="reach=pointer"), "privatize", " // not until v is dealt with"),
                (tie("induction", more="detail=2"), "parallel", " linear(v:2)")):
            (only,) = self.ask(loop() + ties)["loops"]
            self.assertEqual((only["verdict"], only["directive"]), (verdict, "#pragma omp parallel for" + clauses))

    def test_anything_else_is_serial(self):
        for kind in ("flow", "anti", "output", "call", "exit", "condition", "unknown"):
            (only,) = self.ask(loop() + tie("reduction", more="detail=+") + tie(kind))["loops"]
            self.assertEqual((only["verdict"], only["carried"][0]["kind"], only.get("directive")), ("serial", kind, None))
        self.assertEqual(self.ask(loop(each=1))["loops"][0]["verdict"], "serial")

    def test_tasks_must_share_nothing(self):
        (tasks,) = self.ask(calls())["tasks"]
        self.assertAlmostEqual(tasks["gain"], 0.39)
        for feed in ("from=2 to=3", "from=2 to=3 overwrote"):
            self.assertEqual(self.ask(calls(feed))["tasks"], [])

    def test_the_text_names_both_lines_and_the_caveat(self):
        self.ask(loop() + tie("flow"))
        text = " ".join(self.taut("deps", "--loop", "a.c:3").stdout.split())
        self.assertIn("v is written at a.c:4, and read at a.c:5 in a later iteration.", text)
        self.assertIn("Verdicts hold for the input that was run", text)
        self.assert_fails(["deps", "--loop", "a.c:99"], 2, "no loop ran at or in 'a.c:99'")

    def test_a_trace_without_dependences_gets_the_commands(self):
        self.assert_fails(["deps", self.write("plain", "0ms t1 start\n1ms t1 exit\n")], 1, "taut cc --memory", "taut record")

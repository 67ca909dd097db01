"""taut sql, on a text trace whose answers can be worked out by hand."""

import random
import re

from support import ROOT, TautCase

TRACE = """
run millicores=2000 sampler=perf period=5ms
0ms  t1 start pid=1 tid=1
0ms  t1 name boss
0ms  t1 enter solve
0ms  t1 acquire mutex:table site=fill
5ms  t1 sample main;fill@a.c:3
10ms t1 sample main;fill@a.c:3
15ms t1 sample main;fill@a.c:3
20ms t1 sample main;fill@a.c:3
20ms t1 release mutex:table site=fill
20ms t1 leave solve
20ms t1 wait join peer=t2 stack=main
30ms t1 resume
30ms t1 exit
0ms  t2 start pid=1 tid=2 parent=t1
0ms  t2 name text="=aide"
5ms  t2 sample work;warm@a.c:7
6ms  t2 wait lock object=mutex:table stack=work
20ms t2 resume
21ms t2 release mutex:table site=work
21ms t2 wait write object=file:out stack=work
21ms t2 resume value=512
25ms t2 sample work;save@a.c:9
30ms t2 sample work;save@a.c:9
30ms t2 exit
"""
MS = 1000000
MANUAL = (ROOT / "docs/sql.md").read_text()


class SqlTest(TautCase):
    def setUp(self):
        super().setUp()
        self.write("run.taut", TRACE)

    def rows(self, query):
        return self.taut_json("sql", "run.taut", query)["rows"]

    def test_the_recipes_give_their_answers(self):
        recipes = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
        starts = [["boss", 20 * MS], ["lock", "table", 1, 14 * MS], ["=aide", "boss", 1], ["main;fill", 20 * MS],
                  ["a.c", 3, 20 * MS], ["fill", 15 * MS], ["boss", "running"], ["solve", 1, "20.0 ms", "20.0 ms"],
                  ["write", "out", 512], ["warm"]]
        self.assertEqual(len(recipes), len(starts))
        for recipe, start in zip(recipes, starts):
            with self.subTest(recipe):
                self.assertEqual(self.rows(recipe)[0][:len(start)], start)

    def test_the_manual_has_the_schema_and_every_table_can_be_read(self):
        stated = dict(re.findall(r"^\| `([a-z]+)` \|.*\| ([a-z_, ]+) \|$", MANUAL, re.MULTILINE))
        tables = {table["name"]: table["columns"] for table in self.taut_json("sql")["tables"]}
        self.assertEqual(stated, {name: tables[name] for name in tables if "_" not in name and name != "locks"})
        for name, columns in tables.items():
            self.assertEqual(", ".join(self.taut_json("sql", f"select * from {name}")["columns"]), columns)

    def test_inner_lists_join_their_rows(self):
        self.assertEqual(self.rows("select id, function from locks l join locks_holders on parent_row = l.row_number"),
                         [["table", "fill"]])

    def test_halving_finds_what_a_scan_finds(self):
        chance = random.Random(1)
        values = [0, 1, 2, 1.5, -1, 6 * MS, 20 * MS, 20 * MS + 0.5, 1e30, -1e30, "null", "'x'"]
        columns = {"spans": ["thread", "from_ns", "to_ns"], "events": ["thread", "time_ns"], "stacks": ["id"]}
        for table in list(columns) * 15:
            terms = [f"@{chance.choice(columns[table])} {chance.choice(['=', '<', '<=', '>', '>='])} "
                     f"{chance.choice(values)}" for _ in range(2)]
            count = f"(select count(*) from {table} where {' and '.join(terms)})"
            [[halved, scanned]] = self.rows(f"select {count.replace('@', '')}, {count.replace('@', '+')}")
            self.assertEqual(halved, scanned, count)

    def test_rows_are_arrays_and_names_stay_text(self):
        self.assertEqual(self.rows("select 1 as a, null as a, 2.5, 'x'; -- done"), [[1, None, 2.5, "x"]])
        self.assertEqual(self.taut("sql", "--csv", "select name from threads").stdout, "name\nboss\n\"'=aide\"\n")
        self.assertNotIn("\x1b", self.taut("sql", "select char(27) || '[2J'").stdout)

    def test_a_query_can_come_from_a_file_as_saved_on_windows(self):
        self.assertEqual(self.taut_json("sql", "-", input="\ufeffselect\r\n  7;\r\n")["rows"], [[7]])

    def test_a_limit_ends_an_endless_query(self):
        answer = self.taut_json("sql", "--limit=2", "with n(i) as (select 1 union all select i + 1 from n) select i from n")
        self.assertEqual((answer["rows"], answer["is_truncated"]), ([[1], [2]], True))

    def test_a_query_only_reads(self):
        for query in ["attach 'made' as other", "vacuum into 'made'", "create table t(a)", "delete from threads",
                      "pragma query_only = 0", "select load_extension('made')"]:
            self.assert_fails(["sql", "run.taut", query], 2, "can only read")
        self.assertFalse((self.folder / "made").exists())

    def test_mistakes_get_their_position_and_the_names(self):
        self.assert_fails(["sql", "select nme from threads"], 2, "character 8", "did you mean name?", "running_ns")
        self.assert_fails(["sql", "select *\nfrom wait"], 2, "line 2, character 6", "did you mean waits?", "report_*")
        self.assert_fails(["sql", "select * from path_step"], 2, "did you mean path_steps?")
        self.assert_fails(["sql", "select 1; select 2"], 2, "second statement", "character 11")
        self.assert_fails(["sql", "run.taut", " "], 2, "empty")

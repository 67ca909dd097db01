"""Exports: opened by the tools that they are for, and read back with the same totals."""

import json
import re
import shutil
import sqlite3
import subprocess
import unittest
from collections import Counter

from support import ROOT, TautCase

MS = 10**6
ODD = 'x;y "z" \\ é'


def samples(thread, from_ms, to_ms, stack):
    return "".join(f"{ms + 1}ms {thread} sample {stack}\n" for ms in range(from_ms, to_ms))


# Time on a core: 10 ms in prepare, 60 in work, 10 in aside and 10 in finish. The first thread waits for 50 ms.
TRACE = f"""run millicores=2000 cpus=2 period=1ms
0ms t1 start pid=7 tid=7
0ms t1 name boss
0ms t1 enter solve
{samples("t1", 0, 10, "main;prepare")}
10ms t2 start pid=7 tid=8 parent=t1
10ms t2 name aide
{samples("t1", 10, 20, "main;aside")}
{samples("t2", 10, 70, "worker;work@a.c:3")}
20ms t1 wait join peer=t2 stack=main;await
70ms t2 exit
70ms t1 resume peer=t2
{samples("t1", 70, 80, "main;finish")}
75ms t1 value depth number=2.5
80ms t1 leave solve
80ms t1 exit
"""
RUNNING = {"prepare": 10 * MS, "work": 60 * MS, "aside": 10 * MS, "finish": 10 * MS}
WEIGHTS = {"running": RUNNING, "waiting": {"await": 50 * MS},
           "critical": {"prepare": 10 * MS, "work": 60 * MS, "finish": 10 * MS}}


def needs(tool):
    return unittest.skipUnless(shutil.which(tool), f"needs {tool}")


class ExportTest(TautCase):
    def setUp(self):
        super().setUp()
        self.write("run.taut", TRACE)

    def export(self, kind, *options, file="run.taut", out="out"):
        result = self.taut("export", file, "--format", kind, "-o", out, *options, status=None)
        if "built without" in result.stderr:
            self.skipTest("taut was built without OTF2")
        self.assertEqual(result.returncode, 0, result.stderr)
        return self.folder / out

    def own_weights(self, file):
        functions = self.taut_json("report", file)["functions"]
        return {each["name"]: weight for each in functions if (weight := each.get("self", each.get("self_ns")))}

    def tool(self, *command, **options):
        return subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True, **options).stdout

    def test_profiles_keep_each_kind_of_time(self):
        for kind, expected in WEIGHTS.items():
            for name in ("pprof", "folded"):
                self.assertEqual(self.own_weights(self.export(name, "--time", kind)), expected, (name, kind))
            scope = json.loads(self.export("speedscope", "--time", kind).read_text())
            leaves = Counter()
            for profile in scope["profiles"]:
                self.assertEqual(profile["endValue"], sum(profile["weights"]))
                for stack, weight in zip(profile["samples"], profile["weights"]):
                    leaves[scope["shared"]["frames"][stack[-1]]["name"]] += weight
            self.assertEqual(leaves, expected)

    @needs("go")
    def test_go_tool_pprof(self):
        top = self.tool("go", "tool", "pprof", "-top", "-lines", "-tagfocus=thread=aide", self.export("pprof"))
        self.assertIn("Total samples = 90ms", top)
        self.assertRegex(top, r"60ms .* work a\.c:3")
        self.assertNotIn("prepare", top)

    def test_chrome_has_states_flows_and_the_path_and_answers_as_the_run_does(self):
        events = json.loads(self.export("chrome").read_text())["traceEvents"]
        tracks = {each["tid"]: each["args"]["name"] for each in events if each.get("name") == "thread_name"}

        def names(track):
            return [each["name"] for each in events if each["ph"] == "B" and tracks[each["tid"]] == track]

        self.assertEqual(names("boss 7: state"), ["running", "waiting: joining a thread, in await", "running"])
        self.assertEqual(names("Critical path")[::2], ["boss 7", "aide 8", "boss 7"])
        self.assertEqual([(each["ph"], each["tid"]) for each in events if each["ph"] in "sf"],
                         [("s", 8), ("f", 7), ("s", 7), ("f", 8)])
        self.assertEqual([each["name"] for each in events if each["ph"] in "beC"], ["solve", "depth", "solve"])
        self.assertEqual(self.own_weights("out"), RUNNING)
        for change, gain in (("work=50%", 0.375), ("work=100%", 0.625), ("aside=100%", 0)):
            self.assertAlmostEqual(self.taut_json("whatif", "out", "--faster", change)["gain"], gain, 2, change)

    def test_chrome_survives_the_order_that_perfetto_gives_it(self):
        """Perfetto puts each E first among the events of its moment, and ties a flow to the innermost slice."""
        slices = [{"ph": "X", "pid": 1, "tid": 1, "ts": ts, "dur": dur, "name": name}
                  for name, ts, dur in (("a", 0, 9), ("b", 4, 0), ("c", 4, 0))]
        events = json.loads(self.export("chrome", file=self.write("in", json.dumps(slices))).read_text())["traceEvents"]
        self.assertEqual([(each["ph"], each["ts"]) for each in events if each["tid"] == 1 and each["ph"] != "M"],
                         [("B", 0), ("X", 4), ("X", 4), ("E", 9)])
        events = json.loads(self.export("chrome").read_text())["traceEvents"]
        self.assertEqual({(before["ph"], before["tid"] - each["tid"], before["ts"] - each["ts"])
                          for before, each in zip(events, events[1:]) if each["ph"] in "sf"}, {("X", 0, 0)})

    def test_short_stretches_share_slices(self):
        def turn(us):
            inside = us // 1000 % 4 == 0
            sample = f"{us + (1 if inside else 5)}us t1 sample main;{'inside' if inside else 'outside'}\n"
            lines = [f"{us}us t1 acquire mutex:m\n", f"{us + 2}us t1 release mutex:m\n"]
            if us % 1000 == 0:
                lines.insert(1 if inside else 2, sample)
            return "".join(lines)

        self.write("run.taut", "run period=1ms\n0ms t1 start\n" + "".join(map(turn, range(0, 200000, 8))) + "200ms t1 exit\n")
        self.assertLess(self.export("chrome").read_text().count('"B"'), 2000)
        weights = self.own_weights("out")
        self.assertEqual(sum(weights.values()), 200 * MS)
        self.assertAlmostEqual(weights["inside"], 50 * MS, delta=6 * MS)

    @needs("protoc")
    def test_perfetto_nests_its_slices_and_pairs_its_flows(self):
        with open(self.export("perfetto"), "rb") as trace:
            text = self.tool("protoc", f"-I{ROOT}/src/format/protobuf", "--decode=perfetto.Trace", "perfetto.proto",
                             stdin=trace)
        names, open_slices, totals, flows = {}, {}, Counter(), {}
        for packet in text.split("packet {")[1:]:
            field = dict(re.findall(r'(\w+): "?([^"\n]*)', packet))
            if "uuid" in field:
                open_slices[field["uuid"]] = []
            if "iid" in field:
                names[field["iid"]] = field["name"]
            if field.get("type") == "TYPE_SLICE_BEGIN":
                open_slices[field["track_uuid"]].append((names[field["name_iid"]], int(field["timestamp"])))
            elif field.get("type") == "TYPE_SLICE_END":
                name, from_ns = open_slices[field["track_uuid"]].pop()
                totals[name] += int(field["timestamp"]) - from_ns
            elif "flow_ids" in field:
                flows[field["flow_ids"]] = [int(field["timestamp"])]
            elif "terminating_flow_ids" in field:
                flows[field["terminating_flow_ids"]].append(int(field["timestamp"]))
        self.assertFalse(any(open_slices.values()))
        self.assertEqual({name: totals[name] for name in RUNNING}, RUNNING)
        self.assertEqual((totals["running"], totals["aide 8"], totals["solve"]), (170 * MS, 60 * MS, 80 * MS))
        self.assertEqual(sorted(flows.values()), [[10 * MS - 1, 10 * MS], [70 * MS - 1, 70 * MS]])

    @needs("otf2-print")
    def test_otf2_replaces_only_its_own_archive(self):
        for out, anchor in (("out", "out/traces.otf2"), ("out", "out/traces.otf2"), ("named.otf2", "named.otf2")):
            self.export("otf2", out=out)
            self.assertIn('"[waiting: joining a thread]"', self.tool("otf2-print", "-Werror", anchor))
            self.assertEqual(self.own_weights(anchor), RUNNING)
        shutil.copytree(ROOT / "tests/e2e/traces/eztrace", self.folder / "theirs")
        self.assert_fails(["export", "-f", "otf2", "-o", "theirs/eztrace_log.otf2"], 1, "exists")
        self.assertIn("MPI_Recv", self.own_weights("theirs"))

    @needs("otf2-print")
    def test_otf2_keeps_messages_and_collectives(self):
        self.write("ranks", """rank thread=t1 number=0 size=2
            rank thread=t2 number=1 size=2
            0ms t1 start pid=1 tid=1
            0ms t2 start pid=2 tid=2
            0ms t2 wait message object=routine:MPI_Irecv stack=main
            0ms t2 message_post request=5
            0ms t2 resume
            0ms t2 wait message object=routine:MPI_Wait stack=main
            10ms t1 wait message object=routine:MPI_Send stack=main
            10ms t1 message_send peer=1 tag=3 bytes=8
            11ms t1 resume
            11ms t1 wait message object=routine:MPI_Ireduce stack=main
            11ms t1 collective pattern=to_root root=0 bytes=4 request=1
            12ms t1 resume
            12ms t2 message_receive peer=0 tag=3 bytes=8 request=5
            12ms t2 resume
            12ms t1 wait message object=routine:MPI_Wait stack=main
            30ms t2 wait message object=routine:MPI_Reduce stack=main
            30ms t2 collective pattern=to_root root=0 bytes=4
            31ms t2 resume
            31ms t2 exit
            32ms t1 message_done request=1
            32ms t1 resume
            32ms t1 exit
            """)
        for file in ("ranks", ROOT / "tests/e2e/traces/eztrace"):
            text = self.tool("otf2-print", "-Werror", self.export("otf2", file=file) / "traces.otf2")
            self.assertRegex(text, r"MPI_SEND .* Receiver: 1")
            for query in ("select from_rank, to_rank, sent_ns, received_ns, bytes, tag from transfers", "select call, name, from_ns, to_ns from waits where waker order by 3"):
                rows = self.taut_json("sql", file, query)["rows"]
                self.assertTrue(rows)
                self.assertEqual(self.taut_json("sql", "out", query)["rows"], rows)

    def test_sqlite_has_the_tables_of_taut_sql(self):
        database = sqlite3.connect(self.export("sqlite"))
        self.addCleanup(database.close)
        for table in ("threads", "waits", "samples", "report_functions", "path_steps"):
            query = f"select * from {table}"
            self.assertEqual(list(map(list, database.execute(query))), self.taut_json("sql", query)["rows"])
        self.assertEqual(self.taut("export", "-f", "sqlite", "-o", "-", text=False).stdout,
                         (self.folder / "out").read_bytes())

    def test_names_stay_names(self):
        self.write("odd", json.dumps([{"ph": "X", "ts": 0, "dur": 1, "name": ODD + "\n"}]))
        for kind in ("chrome", "pprof"):
            self.assertEqual(self.own_weights(self.export(kind, file="odd")), {ODD + "\n": 1000})
        self.assertEqual(self.export("folded", file="odd").read_text(), ODD.replace(";", ":") + "\\x0a 1000\n")
        self.assertEqual(json.loads(self.export("speedscope", file="odd").read_text())["shared"]["frames"],
                         [{"name": ODD + "\n"}])

    def test_a_refusal_costs_no_earlier_file(self):
        self.write("stacks", "a;b 3\n")
        self.write("out", "earlier")
        self.assert_fails(["export", "stacks", "-f", "chrome", "-o", "out"], 1, "needs a timeline")
        self.assert_fails(["export", "stacks", "-f", "pprof", "--time", "critical", "-o", "out"], 1, "needs dependencies")
        self.assert_fails(["export", "-f", "coz", "-o", "out"], 1, "no live experiments")
        self.assert_fails(["export", "-f", "chrome", "--time", "waiting", "-o", "out"], 2, "no use with chrome")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"run.taut", "stacks", "out"})
        self.assertEqual((self.folder / "out").read_text(), "earlier")
        for kind in ("chrome", "pprof", "sqlite"):
            self.assert_fails(["export", "-f", kind, "-o", "/dev/full"], 1, "No space left")

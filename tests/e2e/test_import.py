"""Other tools' files: small ones with exact answers, and some made by the tools themselves."""

import gzip
import json
import shutil
import subprocess
import unittest

from support import ROOT, TautCase

MS = 10**6
CORPUS = ROOT / "tests/fuzz/corpus/formats"
JOBS = (CORPUS / "csv/jobs.csv").read_text()


def event(phase, tid, ts, name="", **more):
    return {"ph": phase, "pid": 1, "tid": tid, "ts": ts, "name": name, **more}


def flow(number, from_tid, from_ts, to_tid, to_ts):
    return [event("s", from_tid, from_ts, "f", id=number), event("f", to_tid, to_ts, "f", id=number, bp="e")]


def encode_pprof(text):
    return subprocess.run(["protoc", f"-I{ROOT}/src/format/protobuf", "--encode=pprof.Profile", "pprof.proto"],
                          input=text.encode(), stdout=subprocess.PIPE, check=True).stdout


class ImportCase(TautCase):
    def report(self, content):
        """Every file is called the same, since only its content may count."""
        return self.taut_json("report", self.write("file", json.dumps(content) if isinstance(content, list) else content))

    def functions(self, report, key):
        return {function["name"]: function[key] for function in report["functions"]}

    def gain(self, change, file="file"):
        return self.taut_json("whatif", file, "--faster", change)["gain"]

    def assert_warns(self, report, phrase):
        self.assertIn(phrase, "\n".join(report["warnings"]))

    def assert_refused(self, content, *phrases):
        self.assert_fails(["report", self.write("file", content).name], 1, "file", *phrases)


class ChromeTest(ImportCase):
    # The first thread hands work to two others, and goes on when both are done.
    FORK = [event("X", 1, 0, "split", dur=100), event("X", 2, 100, "long", dur=600), event("X", 3, 100, "short", dur=400),
            event("X", 1, 700, "merge", dur=300), *flow(1, 1, 50, 2, 100), *flow(2, 1, 60, 3, 100),
            *flow(3, 2, 690, 1, 700), *flow(4, 3, 490, 1, 700)]

    def test_slices_nest_whatever_their_order_and_recursion_counts_once(self):
        report = self.report([event("E", 1, 10.5), event("X", 1, "2", "a", dur=1.0015), event("B", 1, 0, "a"),
                              event("X", 1, 4, "b", dur=2), event("E", 2, 3), event("X", 1, 7, "lengthless")])
        self.assertEqual(self.functions(report, "total_ns"), {"a": 10500, "b": 2000})
        self.assertEqual((report["source"]["slices"], report["source"]["top"]["name"]), (3, "a"))
        self.assert_warns(report, "E events without a B (1)")

    def test_flows_give_the_path_and_gains_that_stop_at_the_next_limit(self):
        self.assertEqual(self.report(self.FORK)["source"]["flows"], 4)
        self.assertEqual([step["function"] for step in self.taut_json("path", "file")["steps"]], ["split", "long", "merge"])
        for change, gain in (("long=10%", 0.06), ("long=90%", 0.2), ("short=90%", 0), ("merge=50%", 0.15)):
            self.assertAlmostEqual(self.gain(change), gain, 2, change)

    def test_async_spans_of_one_id_nest(self):
        ends = [event(phase, 1, ts, "Source", id=0) for phase, ts in zip("bebe", (20, 30, 10, 100))]
        report = self.report([*ends, event("X", 1, 0, "Frontend", dur=200)])
        self.assertEqual(report["async"], [{"name": "Source", "count": 2, "total_ns": 100000, "longest_ns": 90000}])

    def test_what_is_drawn_over_other_slices_is_no_work(self):
        for category, tid in (("gpu_user_annotation", 2), ("critical path component", 0)):
            report = self.report([*self.FORK, event("X", tid, 20, "echo", dur=900, cat=category)])
            self.assertEqual((report["busy_ns"], report["async"][0]["total_ns"]), (1400000, 900000), category)
            self.assertAlmostEqual(self.gain("split=100%"), 0.1, 2, category)

    def test_without_flows_nothing_is_predicted(self):
        report = self.report([each for each in self.FORK if each["ph"] == "X"])
        self.assertNotIn("opportunities", report)
        self.assertNotIn("critical_ns", report["functions"][0])
        for words in (["path"], ["scale"], ["whatif", "--cores", "1"], ["report", "--time", "critical"]):
            self.assert_fails([*words, "file"], 1, "needs dependencies between threads", "add flow events")
        self.assert_fails(["sql", "file", "select * from path_steps"], 1, "needs dependencies")

    def test_a_dump_answers_as_the_file_does(self):
        report = self.report(self.FORK)
        self.assertEqual(self.report(self.taut("dump", "file").stdout), report)

    def test_packing_encoding_and_pipes_change_nothing(self):
        text = json.dumps({"other": [{"a": "\\\""}], "traceEvents": self.FORK})
        report = self.report(text)
        for content in (gzip.compress(text.encode()), text.encode("utf-16"), text.encode("utf-8-sig")):
            self.assertEqual(self.report(content), report)
            self.assertEqual(json.loads(self.taut("report", "--json", "-", input=content, text=False).stdout), report)

    def test_a_file_that_is_cut_short_gives_what_it_has(self):
        text = json.dumps([event("X", 1, i, f"step {i}", dur=1) for i in range(2000)]).encode()
        for content in (text[:len(text) // 2], gzip.compress(text)[:4000]):
            report = self.report(content)
            self.assertTrue(100 < report["source"]["slices"] < 2000)
            self.assert_warns(report, "cut short")

    def test_mistakes_and_limits_are_named(self):
        self.assert_refused('[{"ph":"X",\n"ts":1 "dur":2}]', "file:2:", "expected ',' or '}'", "byte 19")
        self.assert_refused('[{"ph":"X","ts":"soon"}]', '"ts" is soon')
        self.assert_refused('[{"args":' + "[" * 100000, "nested more than 512")
        self.assert_refused('[{"name":"' + "a" * (5 << 20), "longer than 4 MiB")
        self.assert_refused(json.dumps([event("B", 1, 0, "a")] * 10001 + [event("i", 1, 1), event("X", 2, 1, dur=1)]),
                            "nested more than 10000")
        self.assert_refused(gzip.compress(b'[{"a":1},') + gzip.compress(b" " * (1 << 24)) * 20, "unpacks to more than")

    @unittest.skipUnless(shutil.which("clang"), "needs clang")
    def test_clang_has_its_totals_set_apart(self):
        subprocess.run(["clang", "-c", "-ftime-trace", "-ftime-trace-granularity=0", self.write("a.c", "int a;")],
                       cwd=self.folder, check=True)
        events = [each for each in json.loads((self.folder / "a.json").read_text())["traceEvents"] if each["ph"] == "X"]
        report = self.taut_json("report", "a.json")
        self.assertEqual(report["source"]["slices"], len(events))
        self.assertEqual(self.functions(report, "total_ns")["ExecuteCompiler"],
                         1000 * next(each["dur"] for each in events if each["name"] == "ExecuteCompiler"))
        self.assertNotIn("Total Frontend", self.taut("report", "a.json").stdout)

    @unittest.skipUnless(shutil.which("node"), "needs Node.js")
    def test_node(self):
        subprocess.run(["node", "--trace-event-categories=node.fs.sync,node.console", "-e",
                        "console.time('t'); fs.statSync('.'); fs.statSync('.'); console.timeEnd('t')"],
                       cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        report = self.taut_json("report", "node_trace.1.log")
        self.assertEqual(self.functions(report, "count")["fs.sync.stat"], 2)
        self.assertEqual([(span["name"], span["count"]) for span in report["async"]], [("time::t", 1)])


class CsvTest(ImportCase):
    def test_gains_follow_the_dependencies(self):
        self.assertEqual(self.report(JOBS)["wall_ns"], 800 * MS)
        for change, gain in (("compile=100%", 0.25), ("docs=100%", 0), ("test=50%", 0.1875)):
            self.assertAlmostEqual(self.gain(change), gain, 2, change)

    def test_it_reads_the_same_as_a_spreadsheet_saves_it(self):
        report = self.report(JOBS)
        header, rows = JOBS.split("\n", 1)
        for text in (JOBS.replace(",", ";").replace("00;", "00,0;"), JOBS.replace(",", "\t"), "\ufeff" + JOBS,
                     f"Nightly build,,,,,\n,,,,,\n{header.upper()}\n\n{rows},,,,,\n".replace("\n", "\r\n"),
                     JOBS.replace("start_ms,end_ms", "Start (ms),End (ms)").replace("b c", '"b, c"')):
            self.assertEqual(self.report(text), report, text)
        totalled = self.report(JOBS + "Total,,1100,2000,,\n")
        self.assertEqual(totalled["functions"], report["functions"])
        self.assert_warns(totalled, "file:7: a total")

    def test_a_task_may_be_called_sum(self):
        rows = "name,thread,start_ms,end_ms\na,1,10,20\nb,2,15,30\n"
        self.assertEqual(self.functions(self.report(rows + "sum,1,30,90\n"), "total_ns")["sum"], 60 * MS)
        self.assert_warns(self.report(rows + "Sum,3,25,50\n"), "file:4: a total")

    def test_clock_times_and_durations(self):
        report = self.report((CORPUS / "csv/spreadsheet.csv").read_bytes())
        self.assertEqual(self.functions(report, "total_ns"), {"a; b": 1234.5 * MS, "c": 20 * MS})
        self.assertEqual((report["wall_ns"], report["source"]["flows"]), (1770 * MS, 1))

    def test_mistakes_name_their_line(self):
        self.assert_refused(JOBS.replace("e,d", "e,z"), "file:6:", "'z'", "no row's id")
        self.assert_refused(JOBS.replace("100,400", "100,40"), "file:3:", "ends before it starts")
        self.assert_refused(JOBS.replace("100,400", "soon,400"), "file:3:", "'soon' is not a time")
        self.assert_refused('name,start,end\na,0,"1,234"\n', "file:2:", "three digits after a comma")
        self.assert_refused("name,start\na,1\n", "no column end or duration")


class ProfileTest(ImportCase):
    def test_folded_stacks_are_counts_and_never_times(self):
        report = self.report("main;a b(int) 3\r\nmain;c 5\r\nno weight\r\nmain;a b(int) 4\r\n")
        self.assertEqual(self.functions(report, "self"), {"a b(int)": 7, "c": 5, "main": 0})
        self.assertEqual(report["source"]["weight"], 12)
        self.assert_warns(report, "file:3: a line that does not end in a weight")
        for words in (["report"], ["report", "--by", "tree"], ["diff", "file"], ["sql", "--", "file"]):
            last = "select * from weights" if words[0] == "sql" else "file"
            self.assertNotIn("_ns", self.taut(words[0], "--json", *words[1:], last).stdout)
        self.assert_fails(["frames", "file"], 1, "needs a timeline")
        self.assert_fails(["report", "file", "--from", "1ms"], 1, "need a timeline")
        self.assert_fails(["locks", "file"], 1, "which file (folded) lacks")
        self.assert_refused("a;b 1\n" + "c;" * (3 << 20) + " 1\n", "file:2:", "longer than 4 MiB")

    def test_a_folded_function_is_one_whatever_its_line_or_compiler(self):
        report = self.report("m;f (a.py:1) 3\nm;f (a.py:2) 3\nm;f (b.py:1) 4\nm;A.g_[j] 2\nm;A.g_[i] 3\n")
        self.assertEqual(self.functions(report, "self"), {"f (a.py)": 6, "A.g": 5, "f (b.py)": 4, "m": 0})

    def test_diff_compares_weights_of_one_unit(self):
        self.write("good", "main;a 10\nmain;b 10\n")
        self.write("bad", "main;a 9\nmain;b 21\n")
        answer = self.taut_json("diff", "good", "bad", "--fail-over", "40%", status=3)
        self.assertEqual([(each["function"], each["delta"]) for each in answer["suspects"]], [("b", 11)])
        self.assert_fails(["diff", "good", CORPUS / "csv/jobs.csv"], 1, "compare files of one kind")

    @unittest.skipUnless(shutil.which("protoc"), "needs protoc")
    def test_pprof_follows_ids_inlining_and_the_default_type(self):
        profile = """sample_type{type:1 unit:2} sample_type{type:3 unit:4}
            sample{location_id:[70,9] value:[2,600]} sample{location_id:9 value:[5,100]}
            location{id:70 line{function_id:8} line{function_id:4}} location{id:9 line{function_id:2}}
            function{id:8 name:5} function{id:4 name:6} function{id:2 name:7}
            string_table:["","objects","count","space","bytes","inner","outer","main"]"""
        report = self.report(gzip.compress(encode_pprof(profile)))
        self.assertEqual(self.functions(report, "self"), {"inner": 600, "main": 100, "outer": 0})
        self.assertEqual(self.functions(report, "total"), {"inner": 600, "main": 700, "outer": 600})
        self.assertEqual(self.report(encode_pprof(profile + "default_sample_type:1"))["source"]["weight"], 7)
        self.assertEqual(self.functions(self.report(encode_pprof(profile + "drop_frames:5")), "self")["outer"], 600)
        self.assert_refused(encode_pprof(profile.replace("id:70 ", "id:71 ")), "location 70")
        self.assert_refused(encode_pprof(profile)[:-3], "cut short")

    def test_coz_in_both_forms(self):
        records = [("startup", {"time": 1})]
        for speedup, duration in ((0, 1000), (0.5, 700), (0, 1000), (0.5, 900)):
            records += [("experiment", {"selected": "a.c:3", "speedup": speedup, "duration": duration}),
                        ("throughput_point", {"name": "item", "delta": 10})]
        report = self.report("".join(json.dumps({"type": kind, **fields}) + "\n" for kind, fields in records))
        self.assertEqual([(each["target"], each["by"], round(each["gain"], 6)) for each in report["causal"]],
                         [("line:a.c:3", 0.5, 0.2)])
        tabs = "".join("\t".join([kind.replace("_", "-"), *(f"{key}={value}" for key, value in fields.items())]) + "\n"
                       for kind, fields in records)
        self.assertEqual(self.report(tabs), report)
        self.assertEqual(self.report(self.taut("export", "file", "-f", "coz", "-o", "-").stdout), report)
        self.assert_refused(tabs.replace("=700", "=long"), "file:4:", '"duration"')


class PerfTest(ImportCase):
    def test_columns_are_optional_and_names_hold_anything(self):
        frames = "\t4010 f<void (*)(int)>(a; b)+0x1 (/bin/my app (deleted))\n\t4020 main+0x2 (/bin/app)\n\n"
        for heading in ("my app 2 7/8 [001] {}.000000001: 250000 cpu-clock:u: ", "app 8 {}.5: cycles: ", "app 8"):
            report = self.report("# remark\n" + "".join(heading.format(i) + "\n" + frames for i in range(3)))
            self.assertEqual(self.functions(report, "self"), {"f<void (*)(int)>(a; b)": 3, "main": 0}, heading)
            self.assertNotIn("opportunities", report)

    def test_a_period_or_a_data_address_is_no_frame(self):
        for columns in ("250000 55e19e add (/bin/app)", "401136 add (/bin/app)", "250000 401136 add",
                        "1 page-faults: 7f57 table+0x0 (/lib/c.so) 55e19e add+0x1 (/bin/app)"):
            report = self.report("".join(f"app 8 {i}.5: {columns}\n" for i in range(3)))
            self.assertEqual(self.functions(report, "self"), {"add": 3}, columns)

    def test_a_period_that_varies_weighs_its_sample(self):
        samples = [(1, "few")] * 3 + [(97, "many")]
        for unit in ("page-faults", "stalled-cycles-backend"):
            report = self.report("".join(f"app 8 {i}.5: {period} {unit}:\n\t4010 {name}+0x1 (/bin/app)\n\n"
                                         for i, (period, name) in enumerate(samples)))
            self.assertEqual((self.functions(report, "self"), report["source"]["unit"]), ({"many": 97, "few": 3}, unit))

    def test_scheduler_events_give_states_and_dependencies(self):
        report = self.report((CORPUS / "perf_script/sched.txt").read_text())
        main = next(thread for thread in report["threads"] if thread["tid"] == 10)
        self.assertEqual([main[f"{state}_ns"] for state in ("running", "waiting", "runnable")], [1200000, 1700000, 100000])
        tids = [step["tid"] for step in self.taut_json("path", "file")["steps"]]
        self.assertEqual((tids[0], 11 in tids, tids[-1]), (10, True, 10))

    def test_perf_data_is_read_through_perf(self):
        command = ["perf", "record", "-q", "-o", "perf.data", "-N", "-e", "cpu-clock:u", "--no-bpf-event", "--",
                   self.compile("int main(void) { for (volatile int i = 0; i < 30000000; i++); }")]
        if not shutil.which("perf") or subprocess.run(command, cwd=self.folder, stderr=subprocess.DEVNULL).returncode:
            self.skipTest("needs perf, and leave to use it")
        text = subprocess.check_output(["perf", "script", "-i", self.folder / "perf.data"])
        source = self.taut_json("report", "perf.data")["source"]
        self.assertEqual((source["weight"], source["top"]["name"]), (len(text.splitlines()), "main"))
        self.assertEqual(self.report(text)["source"]["top"]["self"], source["top"]["self"])
        self.assert_fails(["report", "perf.data"], 1, "needs perf", env={"PATH": str(self.folder)})


class Otf2Test(ImportCase):
    """tests/e2e/traces/eztrace is what EZTrace 2.0 recorded of relay.c.txt, which lies in it."""

    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/e2e/traces/eztrace", self.folder / "run")
        if "built without" in self.taut("report", "run", status=None).stderr:
            self.skipTest("taut was built without OTF2")

    def test_messages_and_collectives_become_waits(self):
        report = self.taut_json("report", "run/eztrace_log.otf2")
        self.assertEqual([report["source"][key] for key in ("threads", "flows")], [2, 4])
        self.assertEqual(self.taut_json("report", "run"), report)
        waits = self.taut_json("sql", "run", "select t.name, w.name, count(*) from waits w join threads t on t.id = thread "
                               "where duration_ns > 5e6 and waker group by 1, 2")["rows"]
        self.assertEqual(waits, [["rank 0", "MPI_Allreduce", 2], ["rank 1", "MPI_Recv", 2]])
        self.assertEqual(self.taut_json("sql", "run", "select count(*) from transfers")["rows"], [[4]])
        self.assertEqual(self.report(self.taut("dump", "run").stdout), report)

    def test_damage_is_named(self):
        whole = self.taut_json("report", "run")["source"]["slices"]
        events = self.folder / "run/eztrace_log/0.evt"
        events.write_bytes(events.read_bytes()[:200])
        report = self.taut_json("report", "run")
        self.assertTrue(whole / 2 < report["source"]["slices"] < whole)
        self.assert_warns(report, "cut short: the events of location 0")
        self.assert_refused((self.folder / "run/eztrace_log.otf2").read_bytes(), "only the anchor")
        (self.folder / "run/eztrace_log.def").unlink()
        self.assert_fails(["report", "run"], 1, "eztrace_log.def", "copy the whole archive")

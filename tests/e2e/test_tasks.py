"""Tasks, on small traces whose answers can be worked out by hand."""

from sketches import MS, sampled
from support import TautCase

START = "run millicores=2000 sampler=timer period=1ms\n0ms t1 start pid=1 tid=1\n0ms t2 start pid=1 tid=2 parent=t1\n"
WORKER = "clone;libgomp.so.1!gomp_thread_start;"
MASTER = "main;solve@a.c:3;libgomp.so.1!GOMP_parallel;"


def region(at_ms, flags="", members=2):
    return (f"{at_ms}ms t1 fork region id=1 stack=main;solve@a.c:3 {flags}\n{at_ms}ms t1 sync region group=1\n"
            + "".join(f"{at_ms}ms t{n + 1} task region id=1 index={n} size={members}\n" for n in range(members)))


def ending(at_ms):
    return f"{at_ms}ms t1 synced\n{at_ms}ms t1 exit\n{at_ms}ms t2 exit\n"


def task(thread, number, from_ms, to_ms, name="piece"):
    return (f"{from_ms}ms t{thread} task id={number}\n" + sampled(thread, WORKER + name, from_ms, to_ms)
            + f"{to_ms}ms t{thread} done\n")


def static_loop(flags=""):
    """20 ms alone, and then shares of 60 and 20. The second thread spins until the first is done."""
    return (START + sampled(1, "main;prepare", 0, 20) + region(20, flags)
            + sampled(1, MASTER + "body;heavy", 20, 80) + sampled(2, WORKER + "body;light", 20, 40)
            + "40ms t2 done\n" + sampled(2, WORKER + "libgomp.so.1!spin", 40, 80) + "80ms t1 done\n" + ending(80))


def in_single(body, end_ms):
    return (START + region(0) + "0ms t2 sync barrier group=1\n0ms t1 task single\n" + body
            + f"{end_ms}ms t1 done\n{end_ms}ms t1 sync barrier group=1\n{end_ms}ms t1 synced\n{end_ms}ms t2 synced\n"
            + f"{end_ms}ms t1 done\n{end_ms}ms t2 done\n" + ending(end_ms))


def forks(*dependences):
    return "".join(f"0ms t1 fork task id={10 + n} stack=...;solve@a.c:7\n" + "".join(f"0ms t1 depend {d}\n" for d in own)
                   for n, own in enumerate(dependences))


def four_tasks(*dependences):
    """Tasks of 10 ms: one, then two side by side, then one."""
    return in_single(forks(*dependences) + "0ms t1 sync children\n" + task(1, 10, 0, 10) + task(1, 11, 10, 20)
                     + task(2, 12, 10, 20) + task(1, 13, 20, 30) + "30ms t1 synced\n", 30)


class Tasks(TautCase):
    def ask(self, trace, command, *options):
        return self.taut_json(command, self.write("trace", trace), *options)

    def assert_work_and_span(self, trace, work_ms, span_ms):
        answer = self.ask(trace, "tasks")
        self.assertAlmostEqual(answer["work_ns"] / MS, work_ms, 2)
        self.assertAlmostEqual(answer["span_ns"] / MS, span_ms, 2)
        self.assertAlmostEqual(answer["parallelism"], work_ms / span_ms, 2)
        return answer

    def assert_takes(self, trace, options, expected_ms):
        self.assertAlmostEqual(self.ask(trace, "whatif", *options.split())["predicted_ns"] / MS, expected_ms, delta=0.3)

    def test_spinning_is_waiting(self):
        report = self.ask(static_loop(), "report")
        self.assertEqual([(thread["running_ns"] / MS, thread["waiting_ns"] / MS) for thread in report["threads"]],
                         [(80, 0), (20, 60)])
        self.assertNotIn("spin", [function["name"] for function in report["functions"]])
        self.assertEqual(report["limit_kind"], "imbalance")

    def test_only_the_longest_share_gains(self):
        self.assert_takes(static_loop(), "--faster light=100%", 80)
        self.assert_takes(static_loop(), "--faster heavy=50%", 50)
        self.assert_takes(static_loop(), "--faster heavy=100%", 40)

    def test_work_on_other_threads_lies_beneath_the_function_and_the_region_that_forked_it(self):
        self.assert_takes(static_loop(), "--faster solve=100%", 20)
        marked = static_loop().replace("20ms t1 fork", "20ms t1 enter step\n20ms t1 fork")
        self.assert_takes(marked.replace("80ms t1 exit", "80ms t1 leave step\n80ms t1 exit"), "--faster region:step=100%", 20)

    def test_a_static_loop_is_assumed_even_and_cut_afresh(self):
        answer = self.assert_work_and_span(static_loop(), 100, 20)
        self.assertIn("assumed to divide evenly", answer["warnings"][0])
        (site,) = answer["sites"]
        self.assertEqual((site["site"], site["kind"], site["assumed_even"]), ("a.c:3", "static loop", True))
        self.assertNotIn("parallelism", site)
        for cores, loop_ms in ((1, 80), (3, 40), (4, 30), (12, 10)):
            self.assert_takes(static_loop(), f"--cores {cores}", 20 + loop_ms)

    def test_counted_iterations_bound_a_static_loop(self):
        trace = static_loop().replace("20.5ms t1 sample", "20ms t1 task share size=4\n20ms t2 task share size=4\n20.5ms t1 sample")
        trace = trace.replace("40ms t2 done\n", "40ms t2 done\n" * 2).replace("80ms t1 done\n", "80ms t1 done\n" * 2)
        self.assert_work_and_span(trace, 100, 50)
        self.assert_takes(trace, "--cores 64", 50)

    def test_a_region_that_names_its_threads_keeps_them(self):
        self.assert_takes(static_loop("bound"), "--cores 4", 80)
        self.assert_takes(static_loop("bound"), "--cores 4 --workers 4", 50)
        point = next(point for point in self.ask(static_loop("bound"), "scale")["points"] if point["cores"] == 4)
        self.assertAlmostEqual(point["speedup"], 100 / 80, 2)
        self.assertAlmostEqual(point["speedup_with_workers"], 2, 2)

    def test_code_for_the_master_alone_is_no_loop(self):
        trace = START + region(0) + "0ms t2 done\n" + sampled(1, MASTER + "body", 0, 50) + "50ms t1 done\n" + ending(50)
        self.assert_work_and_span(trace, 50, 50)
        self.assert_takes(trace, "--cores 8", 50)

    def test_chunks_go_to_whoever_is_free(self):
        def chunk(thread, from_ms, to_ms, name):
            return task(thread, 0, from_ms, to_ms, name).replace("id=0", "chunk")
        trace = (START + region(0) + chunk(1, 0, 40, "slow") + "".join(chunk(2, ms, ms + 10, "quick") for ms in range(0, 40, 10))
                 + "40ms t1 done\n40ms t2 done\n" + ending(40))
        (site,) = self.assert_work_and_span(trace, 80, 40)["sites"]
        self.assertEqual((site["tasks"], site["median_ns"] / MS, site["largest_ns"] / MS, site["flag"]), (5, 10, 40, "too coarse"))
        self.assert_takes(trace, "--faster slow=100%", 20)
        self.assert_takes(trace, "--faster slow=75% --cores 5", 10)

    def test_a_lock_that_is_held_for_longer_than_the_span_gets_a_warning(self):
        def warnings(release_ms):
            trace = (START + "object id=o1 kind=spinlock\n" + region(0) + "0ms t1 task chunk\n0ms t2 task chunk\n"
                     + "0ms t1 acquire object=o1\n0ms t2 wait call=lock object=o1\n" + sampled(1, MASTER + "body", 0, 40)
                     + f"{release_ms}ms t1 release object=o1\n{release_ms}ms t2 resume\n{2 * release_ms}ms t2 release object=o1\n"
                     + sampled(2, WORKER + "body", release_ms, release_ms + 40) + "40ms t1 done\n40ms t1 done\n"
                     + f"{release_ms + 40}ms t2 done\n" * 2 + ending(release_ms + 40))
            return " ".join(self.ask(trace, "tasks").get("warnings", []))
        self.assertIn("held for longer than the span", warnings(40))
        self.assertNotIn("held for longer than the span", warnings(10))

    def test_the_span_follows_dependences_and_not_the_schedule(self):
        self.assert_work_and_span(four_tasks([], [], [], []), 40, 10)
        self.assert_takes(four_tasks([], [], [], []), "--cores 4", 10)
        diamond = four_tasks(["8 writes"], ["8"], ["8"], ["8 writes"])
        self.assert_work_and_span(diamond, 40, 30)
        self.assert_takes(diamond, "--cores 4", 30)
        self.assertEqual(self.ask(diamond, "whatif", "--cores", 4)["limit_kind"], "tasks")
        self.assert_work_and_span(four_tasks(["8 writes"], ["8"], ["16"], ["16 writes"]), 40, 20)

    def test_a_group_waits_for_descendants_and_a_taskwait_only_for_children(self):
        def trace(before, wait):
            return in_single(before + forks([]) + f"0ms t1 sync {wait}\n0ms t2 task id=10\n"
                             "10ms t2 fork task id=20 stack=...;child@a.c:9\n10ms t2 done\n" + task(2, 20, 10, 30)
                             + "30ms t1 synced\n", 35)
        self.assert_work_and_span(trace("0ms t1 fork group\n", "group"), 35, 35)
        answer = self.assert_work_and_span(trace("", "children"), 35, 30)
        sites = {site["site"]: site for site in answer["sites"]}
        self.assertEqual(sites["a.c:9"]["parent"], sites["a.c:7"]["id"])
        self.assertEqual((sites["a.c:7"]["work_ns"] / MS, sites["a.c:7"]["own_work_ns"] / MS), (30, 10))
        self.assertAlmostEqual(sites["a.c:9"]["span_share"], 2 / 3, 3)

    def test_a_range_is_as_parallel_as_its_iterations(self):
        trace = (START + "10ms t1 fork range id=1 group=5 size=40 grain=2 stack=main@a.cpp:4\n10ms t1 sync group group=5\n"
                 "10ms t1 task id=1\n10ms t1 fork split id=2 group=5 size=20 grain=2\n10ms t2 task id=2\n"
                 "50ms t1 done\n50ms t1 synced\n50.001ms t2 done\n60ms t1 exit\n60ms t2 exit\n")
        self.assert_work_and_span(trace, 100, 24)
        self.assert_takes(trace, "--cores 4", 40)
        self.assert_takes(trace, "--cores 64", 24)

    def test_the_runtimes_time_is_overhead_and_flags_fine_tasks(self):
        rows = "".join(f"{10 * n + 4}us t1 task id={10 + n}\n{10 * n + 10}us t1 done\n" for n in range(100))
        answer = self.ask(in_single(forks(*[[]] * 100) + "0ms t1 sync children\n" + rows + "1ms t1 synced\n", 1), "tasks")
        site = next(site for site in answer["sites"] if site["site"] == "a.c:7")
        self.assertEqual((site["tasks"], site["work_ns"], site["overhead_ns"], site["flag"]), (100, 600000, 400000, "too fine"))

    def test_parallelize_spreads_a_target(self):
        self.assert_takes(static_loop(), "--parallelize prepare=2", 70)
        self.assert_takes(static_loop(), "--parallelize prepare=3", 60 + 20 * 2 / 3)
        self.assert_takes(static_loop(), "--parallelize prepare=4 --parallelize heavy=2 --cores 4 --workers 2", 35)
        answer = self.ask(static_loop(), "whatif", "--parallelize", "prepare=8")
        self.assertAlmostEqual(answer["baseline_parallelism"], 5, 2)
        self.assertAlmostEqual(answer["parallelism"], 40, 1)
        self.assert_fails(["whatif", "trace", "--parallelize", "prepare=50%"], 2, "TARGET=N")

    def test_parallelize_needs_no_tasks(self):
        trace = "run millicores=4000 sampler=timer\n0ms t1 start\n" + sampled(1, "main;a", 0, 40) + sampled(1, "main;b", 40, 50) + "50ms t1 exit\n"
        self.assert_takes(trace, "--parallelize a=8", 20)
        self.assert_fails(["tasks", "trace"], 1, "no tasks", "OpenMP")

    def test_part_of_a_run_and_a_run_that_was_cut_short(self):
        self.assertEqual(self.ask(static_loop(), "whatif", "--from", "30ms", "--to", "70ms")["baseline_ns"] // MS, 40)
        cut = static_loop().split("80ms t1 done")[0] + "80ms end signal=9\n"
        self.assert_takes(cut, "--faster heavy=50%", 50)

    def test_a_recording_that_begins_inside_a_region(self):
        rounds = "".join(f"{ms + 5}ms t2 sync barrier group=1\n{ms + 10}ms t1 sync barrier group=1\n{ms + 10}ms t1 synced\n"
                         f"{ms + 10}ms t2 synced\n" + sampled(1, MASTER + "heavy", ms, ms + 10) for ms in range(0, 50, 10))
        trace = START + "0ms t2 entry libgomp.so.1!gomp_thread_start\n" + rounds + "50ms t1 done\n50ms t2 done\n" + ending(50)
        self.assert_takes(trace, "--faster heavy=100%", 20)

    def test_programs_that_ran_one_after_another_add_their_spans(self):
        def program(thread, from_ms):
            return (f"{from_ms}ms t{thread} start pid={thread} tid={thread}\n{from_ms}ms t{thread} fork task id=1 group=1\n"
                    f"{from_ms + 10}ms t{thread} sync group group=1\n{from_ms + 10}ms t{thread} task id=1\n{from_ms + 20}ms t{thread} done\n"
                    f"{from_ms + 20}ms t{thread} synced\n{from_ms + 20}ms t{thread} exit\n")
        self.assert_work_and_span(program(1, 0) + program(2, 21), 40, 20)
        self.assert_work_and_span(program(1, 0) + program(2, 5), 40, 10)

"""taut frames, on small traces whose answers can be worked out by hand."""

import random

from sketches import MS, RUN, blocked, sampled, threads
from support import TautCase

BARRIER = "barrier object=barrier:step stack=main"


def region(thread, name, from_ms, to_ms):
    return f"{from_ms}ms t{thread} enter {name}\n{to_ms}ms t{thread} leave {name}\n"


def rounds(extra_ms):
    """Two rounds of four threads at a barrier. The first does `extra` before the 20 ms of `common` that all do."""
    length = extra_ms + 20
    trace = RUN + threads(4, 2 * length) + "0ms t1 init barrier:step count=4\n"
    for begin in (0, length):
        trace += (region(1, "solve", begin, begin + length) + sampled(1, "main;extra@a.c:2", begin, begin + extra_ms)
                  + sampled(1, "main;common", begin + extra_ms, begin + length))
        for thread in (2, 3, 4):
            trace += (region(thread, "solve", begin, begin + 20) + sampled(thread, "main;common", begin, begin + 20)
                      + blocked(thread, BARRIER, begin + 20, begin + length))
        trace += blocked(1, BARRIER, begin + length, begin + length)
    return trace


class FramesCase(TautCase):
    def answer(self, trace, *options):
        return self.taut_json("frames", self.write("trace", trace), *options)

    def matched_ms(self, trace, expression, *options):
        answer = self.answer(trace, "--where", expression, *options)
        self.assertEqual(sum(state["time_ns"] for state in answer["states"]), answer["matched_ns"])
        return answer["matched_ns"] / MS

    def findings(self, trace):
        return [(row["kind"], row["cost_ns"] / MS, row.get("function")) for row in self.answer(trace)["findings"]]


class Frames(FramesCase):
    def test_equal_frames_are_merged_and_ranked(self):
        answer = self.answer(rounds(10))
        self.assertEqual((answer["total_ns"], answer["matched_ns"]), (60 * MS, 60 * MS))
        self.assertEqual([(row["time_ns"] / MS, row["frames"], row["description"]) for row in answer["states"]],
                         [(40, 2, "4 running in solve"), (20, 2, "1 running in solve, 3 at barrier step")])

    def test_time_in_the_kernel_is_not_given_to_the_function_that_was_sampled(self):
        trace = "run sampler=perf period=1ms\n0ms t1 start\n0ms t1 on cpu=0\n400ms t1 exit\n"
        trace += "".join(f"{100 * i}us t1 progress label=label:item\n" for i in range(1, 4000))
        trace += "".join(f"{2000 * i + 50}us t1 sample stack=main;work\n" for i in range(200))
        self.assertAlmostEqual(self.matched_ms(trace, "threads('work')"), 200, delta=4)

    def test_where_measures_any_combination(self):
        for expression, expected in [("threads('region:solve') = 1 and threads('waiting') >= 3", 20),
                                     ('THREADS ( "Running" ) in (4, 5) -- threads(\'nothing\')', 40),
                                     ("threads('thread:2') = 1 and threads('runnable') = 0;", 60),
                                     ("threads('running') > 4", 0)]:
            self.assertEqual(self.matched_ms(rounds(10), expression), expected, expression)
        self.assertEqual(self.matched_ms(rounds(10), "threads('waiting')", "--from", "25ms", "--to", "52ms"), 7)

    def test_intervals_say_when(self):
        answer = self.answer(rounds(10), "--where", "threads('waiting')")
        self.assertEqual([(row["from_ns"] / MS, row["to_ns"] / MS) for row in answer["intervals"]], [(20, 30), (50, 60)])
        self.assertFalse(answer["is_estimate"])

    def test_functions_are_estimates(self):
        self.assertEqual(self.matched_ms(rounds(10), "threads('extra') = 1 and threads('common') = 3"), 20)
        self.assertEqual(self.matched_ms(rounds(10), "threads('function:main') = 4"), 60)
        self.assertIn("estimate, from samples", self.taut("frames", "trace", "--where", "threads('extra')").stdout)

    def test_regions_nest(self):
        trace = RUN + threads(1, 10) + region(1, "outer", 1, 9) + region(1, "inner", 2, 5)
        self.assertEqual(self.matched_ms(trace, "threads('region:outer')"), 8)
        self.assertEqual(self.matched_ms(trace, "threads('region:outer') and not threads('region:inner')"), 5)

    def test_an_unbalanced_region_closes_at_the_end_with_a_warning(self):
        answer = self.answer(RUN + threads(1, 10) + "4ms t1 enter open\n", "--where", "threads('region:open')")
        self.assertEqual(answer["matched_ns"], 6 * MS)
        self.assertIn("region 'open' is unbalanced", answer["warnings"][0])

    def test_random_traces_agree_with_counting_each_millisecond(self):
        chance = random.Random(5)
        for _ in range(10):
            trace, asleep, inside = RUN + threads(5, 60), [0] * 60, [0] * 60
            for thread in range(1, 6):
                cuts = sorted(chance.sample(range(1, 60), 12))
                for begin, end in zip(cuts[::2], cuts[1::2]):
                    counts = chance.choice([asleep, inside])
                    trace += blocked(thread, "sleep", begin, end) if counts is asleep else region(thread, "r", begin, end)
                    counts[begin:end] = [count + 1 for count in counts[begin:end]]
            self.assertEqual(self.matched_ms(trace, "threads('waiting') > threads('region:r')"),
                             sum(a > b for a, b in zip(asleep, inside)))


class WrongExpressions(FramesCase):
    def test_each_gets_its_position_and_the_names(self):
        path = self.write("trace", rounds(10) + "1ms t1 span_begin job id=1\n2ms t2 span_end job id=1\n")
        for expression, position, phrase in [
                ("threads('running') = = 1", 22, "syntax error"),
                ("threads('running') >", 21, "incomplete"),
                ("0 and threads('region:slove')", 15, "nearest: solve"),
                ("threads('runing')", 9, "did you mean 'running'"),
                ("threads('solve')", 9, "did you mean 'region:solve'"),
                ("threads('region:job')", 9, "span"),
                ("threads(running)", 9, "quotes"),
                ("threads(‘running’)", 9, "straight quotes"),
                ("'é' = running", 7, "no such column"),
                ("threads('running') = 1 || threads('waiting') = 1", 24, "write or"),
                ("threads('running') = ?", 22, "parameter")]:
            with self.subTest(expression):
                self.assert_fails(["frames", path, "--where", expression], 2, f"position {position} ", phrase,
                                  "'waiting', 'region:solve'")

    def test_an_expression_can_only_compute(self):
        path = self.write("trace", rounds(10))
        for expression in ["1; attach 'made.db' as made", "(select count(*) from sqlite_master)", "load_extension('x')",
                           "(with recursive n(i) as (select 1 union all select i from n) select count(*) from n)",
                           "length(zeroblob(1e9) + randomblob(1e9))", "1+(" * 2000 + "1" + ")" * 2000]:
            self.assert_fails(["frames", path, "--where", expression], 2)
        self.assertEqual(list(self.folder.iterdir()), [path])


class Findings(FramesCase):
    def test_a_straggler_is_blamed_for_what_it_does_more_of(self):
        self.assertEqual(self.findings(rounds(10)), [("straggler", 20, "extra")])
        self.assertRegex(self.taut("frames", "trace").stdout, r"^1  Straggler: 20.0 ms, 33% of the run\n")
        self.assertEqual(self.findings(rounds(0)), [])

    def test_a_thread_that_is_late_for_want_of_a_core_is_no_straggler(self):
        trace = (RUN + threads(2, 40) + "0ms t1 on\n5ms t1 off preempted\n25ms t1 on\n"
                 + blocked(1, BARRIER, 40, 40) + blocked(2, BARRIER, 20, 40))
        self.assertEqual(self.findings(trace), [])

    def test_a_straggler_among_joined_threads(self):
        trace = RUN + threads(1, 50) + "".join(
            f"0ms t{n} start pid=1 tid={n} parent=t1\n{end}ms t{n} exit\n" + sampled(n, "work", 0, end)
            + blocked(1, f"join peer=t{n}", begin, end) for n, begin, end in [(2, 0, 19), (3, 19, 20), (4, 20, 50)])
        self.assertEqual(self.findings(trace), [("straggler", 30, "work")])

    def test_a_serial_phase(self):
        trace = RUN + threads(1, 50) + sampled(1, "main;load", 0, 30) + "30ms t2 start pid=1 tid=2 parent=t1\n50ms t2 exit\n"
        self.assertEqual(self.findings(trace), [("serial phase", 30, "load")])
        self.assertEqual(self.findings(trace.replace("millicores=4000", "millicores=1000"))[0][0], "oversubscription")

    def test_a_convoy_is_not_also_a_serial_phase(self):
        trace = (RUN + threads(2, 40) + "0ms t1 acquire mutex:m\n30ms t1 release mutex:m\n" + sampled(1, "main;slow", 0, 30)
                 + blocked(2, "lock object=mutex:m", 10, 30) + "31ms t2 release mutex:m\n")
        self.assertEqual(self.findings(trace), [("lock convoy", 20, "slow")])

    def test_oversubscription(self):
        trace = RUN + threads(8, 40) + "".join(sampled(n, "spin", 0, 40) for n in range(1, 9))
        self.assertEqual(self.findings(trace), [("oversubscription", 20, "spin")])

    def test_a_thread_idle_while_work_waits_for_another(self):
        def trace(second_post_ms):
            return (RUN + threads(3, 45) + sampled(2, "job", 1, 41) + f"""
                1ms t1 wake semaphore:box[0]\n{second_post_ms}ms t1 wake semaphore:box[0]\n44ms t1 wake semaphore:box[1]
                1ms t2 acquire semaphore:box[0]\n21ms t2 acquire semaphore:box[0]\n"""
                    + blocked(3, "semaphore object=semaphore:box[1]", 0, 44))
        self.assertEqual(self.findings(trace(2)), [("idle while work waits", 19, "job")])
        self.assertEqual(self.findings(trace(21)), [])

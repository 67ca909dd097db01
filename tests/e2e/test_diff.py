"""taut diff and taut path --at: on small text traces with exact answers, and on recordings."""

import json
import subprocess

from sketches import MS, blocked, sampled, threads
from support import TautCase, needs_vfork


def run(parse_ms=40, solve_ms=200, nap_ms=0, cores=4, program="app", values="", names=("parse", "solve")):
    """One thread that parses, naps, and solves beneath plan()."""
    middle, end = parse_ms + nap_ms, parse_ms + nap_ms + solve_ms
    return (f"run millicores={1000 * cores} sampler=timer period=1ms command={program}\n" + threads(1, end)
            + f"0ms t1 exec command={program}\n" + sampled(1, f"main;{names[0]}@app.c:7", 0, parse_ms)
            + (blocked(1, "sleep stack=main;retry", parse_ms, middle) if nap_ms else "")
            + sampled(1, f"main;plan;{names[1]}", middle, end) + values)


def variable(key, function, name, numbers, presence="known"):
    return (f"variable key={key} function={function} name={name} role=local\n"
            + "".join(f"{50 + i}ms t1 reading key={key} number={number} presence={presence}\n"
                      for i, number in enumerate(numbers)))


class DiffCase(TautCase):
    def files(self, *traces):
        return [self.write(f"{i}.txt", trace) for i, trace in enumerate(traces)]

    def diff(self, good, bad):
        return self.taut_json("diff", *self.files(good, bad))

    def suspects(self, answer):
        return [suspect["function"] for suspect in answer["suspects"]]


class Diff(DiffCase):
    def test_the_parts_add_up_and_the_suspects_are_ranked(self):
        answer = self.diff(run(), run(parse_ms=160, nap_ms=50))
        self.assertEqual(answer["parts"], dict(work_ns=120 * MS, waits_ns=50 * MS, parallelism_ns=0, machine_ns=0))
        self.assertEqual([(row["function"], row["delta_ns"], row["reason"], row["variables"]) for row in answer["suspects"]],
                         [("parse", 120 * MS, "more work: on a core for 160 ms, was 40.0 ms", []),
                          ("retry", 50 * MS, "new wait: sleeping for 50.0 ms, was none", [])])
        self.assertEqual(answer["warnings"], [])
        self.assertIn("1  parse (app.c:7)  +120 ms", self.taut("diff", "0.txt", "1.txt").stdout)
        self.assertEqual(self.taut("diff", "0.txt", "1.txt", "--csv").stdout.splitlines()[1][:14], "parse,app.c:7,")
        self.assertEqual(self.taut_json("diff", "1.txt", "0.txt")["suspects"], [])

    def test_fail_over_counts_only_what_the_program_did(self):
        good, bad, drifted = self.files(run(), run(nap_ms=24), run(parse_ms=52, solve_ms=260))
        self.assertIn("10.0% slower", self.taut("diff", good, bad, "--fail-over", "5%", status=3).stderr)
        self.taut("diff", good, bad, "--fail-over", "5%", "--json", status=3)
        self.taut("diff", good, bad, "--fail-over", "15%")
        self.taut("diff", good, bad)
        hidden = self.write("hidden", run(parse_ms=100, solve_ms=130))
        self.assertIn("no slower, but only because", self.taut("diff", good, hidden, "--fail-over", "5%").stdout)
        self.assertIn("30.0% longer", self.taut("diff", good, drifted, "--fail-over", "5%").stderr)

    def test_several_runs_a_side_tell_small_changes_from_noise(self):
        steady = self.files(*(run(solve_ms=ms) for ms in (200, 201, 199, 200, 230, 231, 229, 230)))
        self.assertEqual(self.taut_json("diff", steady[0], steady[4])["suspects"], [])
        answer = self.taut_json("diff", *steady[:4], "--against", *steady[4:])
        self.assertEqual((answer["good_runs"], answer["delta_ns"], self.suspects(answer)), (4, 30 * MS, ["solve"]))
        noisy = self.files(*(run(nap_ms=ms) for ms in (10, 150, 60, 40, 200, 90)))
        self.assertEqual(self.taut_json("diff", *noisy[:3], "--against", *noisy[3:])["suspects"], [])

    def test_a_slower_peer_is_never_noise_and_several_runs_make_it_a_suspect(self):
        runs = self.files(*(run(nap_ms=ms).replace("sleep", "read object=pipe:db") for ms in (200, 204, 196, 300, 306, 294)))
        self.assertIn("waits add 100 ms", self.taut_json("diff", runs[0], runs[3])["verdict"])
        self.assertEqual(self.suspects(self.taut_json("diff", *runs[:3], "--against", *runs[3:])), ["retry"])

    def test_many_small_changes_are_not_called_a_slower_machine(self):
        def steps(ms):
            return (run(parse_ms=360, solve_ms=340).replace(threads(1, 700), threads(1, 700 + 10 * ms))
                    + "".join(sampled(1, f"main;step{i}", 700 + i * ms, 700 + (i + 1) * ms) for i in range(10)))
        self.assertIn("many small functions", self.diff(steps(4), steps(24))["verdict"])

    def test_sides_that_were_cut_alike_say_nothing_of_the_machine(self):
        answer = self.taut_json("diff", *self.files(run(), run(nap_ms=50)), "--to", "200ms")
        self.assertEqual(answer["verdict"], "The likeliest cause is retry.")

    def test_warnings_of_unlike_runs_come_before_any_figure(self):
        for other, phrase in [(run(cores=2), "different numbers of cores, 4 and 2"),
                              (run(program="tool", names=("lex", "emit")).replace("plan", "link"), "different programs, app and tool")]:
            said = self.taut("diff", *self.files(run(), other), stderr=subprocess.STDOUT).stdout
            self.assertIn(phrase, said.splitlines()[0])

    def test_exact_slices_with_flows_are_compared_in_full(self):
        def chrome(parse_us):
            return json.dumps([dict(ph="X", name="parse", pid=1, tid=1, ts=0, dur=parse_us),
                               dict(ph="s", name="job", id=1, pid=1, tid=1, ts=parse_us - 1),
                               dict(ph="f", name="job", id=1, pid=1, tid=2, ts=parse_us, bp="e"),
                               dict(ph="X", name="solve", pid=1, tid=2, ts=parse_us, dur=2000)])
        answer = self.diff(chrome(400), chrome(1600))
        self.assertEqual((self.suspects(answer), answer["parts"]["work_ns"]), (["parse"], 1200000))
        self.assertIn("hold different things", str(self.diff(chrome(400), run())["warnings"]))
        self.assert_fails(["view", "0.txt", self.write("counts", "main;parse 4\n")], 1, "taut diff compares")

    def test_a_rare_wait_is_not_compared_with_the_other_rare_ones(self):
        trace = "run millicores=4000 sampler=timer period=1ms\n" + threads(2, 200)
        for at in range(0, 200, 20):
            if at in (40, 120):
                trace += (f"{at}ms t2 acquire mutex:m site=flush\n{at + 15}ms t2 release mutex:m site=flush\n"
                          + blocked(1, "lock object=mutex:m stack=main;draw", at + 1, at + 15))
            else:
                trace += f"{at + 1}ms t1 acquire mutex:m site=draw\n"
            trace += f"{at + 16}ms t1 release mutex:m site=draw\n"
        answer = self.taut_json("path", self.write("rare", trace), "--at", "45ms", "--thread", "1")
        self.assertEqual((answer["stall"]["usual_ns"], answer["stall"]["is_unusual"]), (0, True))
        self.assertNotIn("much like", answer.get("departure", ""))

    def test_bad_usage_names_the_cause(self):
        good, bad = self.files(run(), run())
        for words in ([], [good], [good, bad, "--against"], ["--against", good, bad]):
            self.assert_fails(["diff", *words], 2, "a good and a bad trace")
        self.assert_fails(["diff", good, good, bad], 2, "--against")
        self.assert_fails(["diff", good, "--against", bad, "--against", bad], 2, "only once")
        self.assert_fails(["diff", good, bad, "--fail-over", "much"], 2, "--fail-over")
        self.assert_fails(["diff", good, bad, "--fail-over=-5%"], 2, "--fail-over")
        self.assert_fails(["diff", good, "missing"], 1, "missing")
        self.assert_fails(["path", good, "--at", "9s"], 2, "from 0 s to 240 ms")
        self.assert_fails(["path", good, "--at", "1ms", "--thread", "7"], 2, "no thread with the id 7")
        self.assert_fails(["path", good, "--thread", "1"], 2, "--at")


class Values(DiffCase):
    def values(self, size):
        return (variable(1, "plan", "size", [size] * 20) + variable(2, "solve", "row", range(20))
                + variable(3, "plan", "spare", [0] * 20, "optimised_away") + variable(4, "plan", "pid", [30000 + size] * 20))

    def test_the_cheap_function_with_a_wrong_value_comes_before_its_victim(self):
        answer = self.diff(run(parse_ms=45, values=self.values(4096)), run(parse_ms=45, solve_ms=700, values=self.values(16)))
        self.assertEqual(self.suspects(answer), ["plan", "solve"])
        self.assertIn("`size` was 4096, is 16", answer["suspects"][0]["reason"])
        self.assertIn("its values look normal", answer["suspects"][1]["reason"])
        self.assertEqual([(row["name"], row["status"]) for row in answer["suspects"][0]["variables"]],
                         [("size", "changed"), ("spare", "optimised away")])

    def test_a_changed_value_without_a_slowdown_is_no_suspect(self):
        answer = self.diff(run(values=self.values(4096)), run(values=self.values(16)))
        self.assertEqual((answer["suspects"], answer["variables"][0]["status"]), ([], "changed"))

    def test_values_on_one_side_only_are_a_warning(self):
        self.assertIn("only the bad side has values", self.diff(run(), run(values=self.values(16)))["warnings"][0])


class Recorded(DiffCase):
    SOURCE = """
        #include <pthread.h>
        #include <taut.h>
        #include <unistd.h>
        __attribute__((noipa)) static void back_off(int us) { usleep(us); }
        __attribute__((noipa)) static void *load(void *unused) {
            TAUT_VALUE("delay", DELAY);
            for (int i = 0; i < 4; i++)
                back_off(DELAY);
            return unused;
        }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, NULL, load, NULL);
            return pthread_join(thread, NULL);
        }"""

    @needs_vfork
    def test_a_sleep_behind_a_tail_call_is_found_across_a_rebuild(self):
        for name, delay in (("good", 1), ("bad", 200000)):
            self.taut("record", "-o", f"{name}.taut", "--", self.compile(self.SOURCE, f"-DDELAY={delay}", name=name))
        answer = self.taut_json("diff", "good.taut", "bad.taut")
        self.assertEqual(self.suspects(answer)[:2], ["load", "back_off"])
        self.assertIn("`delay` was 1, is 200000", answer["suspects"][0]["reason"])
        chain = answer["chains"][0]
        self.assertEqual((chain["waiting_for"], chain["cause"]), ("joining a thread", "back_off"))
        middle = f"{(chain['from_ns'] + chain['to_ns']) // 2}ns"
        self.assertIn("sleeping in back_off", self.taut("path", "bad.taut", "--at", middle, "--thread", chain["tid"]).stdout)

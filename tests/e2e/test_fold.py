"""taut fold: exact answers on text traces, and recorded programs."""

import random

from recorded import PRELUDE, RecorderCase

HEAD = "run sampler=perf period=1ms\n0us t1 start\n"
STEP = [(60, "main;step;parse"), (150, "main;step;solve"), (90, "main;step;reply")]
REGION = ("enter label=label:step", "leave label=label:step")


def repeated(instances, marks=REGION, seed=1):
    """A trace of one thread, sampled every 997 µs. An instance is a list of microseconds and what fills them: a stack,
    several to draw from, None for the kernel, "sleep", or "preempted"."""
    chance = random.Random(seed)
    lines, now, due = [], 10.0, 500.0

    def add(text, time=None):
        lines.append(f"{1000 * (time or now):.0f}ns t1 {text}")

    add("on cpu=0", 0.001)
    for instance in instances:
        add(marks[0])
        for length, stack in instance:
            if stack in ("sleep", "preempted"):
                lines += [f"{1000 * now:.0f}ns t1 wait sleep stack=main;step;rest"] * (stack == "sleep")
                add("off" + " preempted=1" * (stack == "preempted"))
                now, due = now + length, due + length
                add("on cpu=0")
                lines += [f"{1000 * now:.0f}ns t1 resume"] * (stack == "sleep")
                continue
            now += length
            while due < now:
                if stack:
                    add(f"sample stack={chance.choice(stack) if isinstance(stack, list) else stack}", due)
                due += 997
        if marks[1]:
            add(marks[1])
            idle = chance.uniform(1, 30)
            now, due = now + idle, due + idle
    now += 10
    add("exit")
    return HEAD + "\n".join(lines) + "\n"


class Exact(RecorderCase):
    def fold(self, text, *arguments):
        return self.taut_json("fold", self.write("trace.txt", text), *arguments)

    def assert_phases(self, answer, expected, within=0.011):
        self.assertEqual([phase["function"] for phase in answer["phases"]], list(expected))
        self.assertEqual(answer["phases"][0]["from"], 0)
        for phase, end in zip(answer["phases"], expected.values()):
            self.assertAlmostEqual(phase["to"], end, delta=within)

    def test_phases_have_their_bounds_and_stacks(self):
        answer = self.fold(repeated([STEP] * 1500), "region:step")
        self.assert_phases(answer, {"parse": 0.2, "solve": 0.7, "reply": 1})
        self.assertEqual((answer["instances"], answer["length_ns"], answer["warnings"]), (1500, 300000, []))
        self.assertEqual(answer["phases"][1]["stack"], ["main", "step", "solve"])
        self.assertRegex(self.taut("fold", "trace.txt", "step").stdout, r"\.{5}#{12,13}\.+ +20% +70% +1[45]\d µs +solve")

    def test_finely_mixed_work_is_one_phase(self):
        mixed = [f"main;step;f{i}" for i in range(12)]
        self.assert_phases(self.fold(repeated([[(300, mixed)]] * 3000), "step"), {"step": 1})

    def test_random_phases_are_found_through_jitter(self):
        for seed in range(4):
            chance = random.Random(seed)
            lengths = [chance.uniform(30, 100) for _ in range(chance.randint(2, 6))]
            instances = [[(speed * length * chance.uniform(0.9, 1.1), [f"main;f{i}", f"main;f{i};shared"])
                          for i, length in enumerate(lengths)] for speed in (chance.uniform(0.85, 1.15) for _ in range(5000))]
            phases = self.fold(repeated(instances, seed=seed), "step")["phases"]
            self.assertEqual([phase["stack"][1] for phase in phases], [f"f{i}" for i in range(len(lengths))])
            for i, phase in enumerate(phases):
                self.assertAlmostEqual(phase["from"], sum(lengths[:i]) / sum(lengths), delta=0.015)

    def test_lengths_are_grouped_and_outliers_dropped(self):
        slow = [(300, "main;step;flush"), (600, "main;step;solve")]
        text = repeated(([STEP] * 5 + [slow]) * 300 + [[(50000, "main;step;stall")]] * 3)
        answer = self.fold(text, "step")
        self.assertEqual([(group["instances"], group["median_ns"]) for group in answer["groups"]],
                         [(1500, 300000), (300, 900000)])
        self.assertEqual(answer["outliers"], 3)
        self.assert_phases(answer, {"parse": 0.2, "solve": 0.7, "reply": 1})
        self.assert_phases(self.fold(text, "step", "--group", "2"), {"flush": 1 / 3, "solve": 1})
        self.assert_fails(["fold", "trace.txt", "step", "--group", "3"], 2, "no group 3", "it has 2")

    def test_waits_and_the_kernel_are_phases_but_preemption_is_not(self):
        instance = [(100, "main;step;parse"), (100, "sleep"), (50, "main;step;solve"), (700, "preempted"),
                    (50, "main;step;solve"), (100, None)]
        answer = self.fold(repeated([instance] * 1500), "step")
        self.assert_phases(answer, {"parse": 0.25, "rest": 0.5, "solve": 0.75, "[kernel]": 1})
        self.assertEqual(answer["phases"][1]["call"], "sleep")
        self.assertEqual(answer["phases"][3]["stack"], ["main", "step", "[kernel]"])

    def test_waits_of_any_length_are_left_out(self):
        answer = self.fold(repeated([[STEP[0], (10 * 1.005 ** i, "sleep"), *STEP[1:]] for i in range(1500)]), "step")
        self.assert_phases(answer, {"parse": 0.2, "solve": 0.7, "reply": 1})
        self.assertIn("only their time on a core", answer["warnings"][0])

    def test_instances_come_from_progress_locks_and_repeating_events(self):
        for marks, target in [(("progress label=label:item", None), "item"),
                              (("acquire object=mutex:table", "release object=mutex:table"), "lock:table"),
                              (("resume", "wait read object=pipe:in stack=main"), "solve")]:
            with self.subTest(target):
                text = repeated([STEP] * 1500, marks).replace(HEAD, HEAD + f"0us t1 {marks[1]}\n" * (target == "solve"))
                self.assert_phases(self.fold(text, target), {"parse": 0.2, "solve": 0.7, "reply": 1})

    def test_visits_that_were_counted_together_are_no_instance(self):
        self.write("trace.txt", repeated([STEP * 3] * 500, ("progress label=label:item more=2", None)))
        self.assert_fails(["fold", "trace.txt", "item"], 1, "too few instances", "has 0")

    def test_too_few_instances_says_how_many_are_needed(self):
        self.write("trace.txt", repeated([STEP] * 30))
        self.assert_fails(["fold", "trace.txt", "step"], 1, "region step has 30", "at least 140 are needed", "--rate")
        self.write("trace.txt", repeated([[(900000, "main;step")]] * 3))
        self.assert_fails(["fold", "trace.txt", "step"], 1, "has 3", "at least 10 are needed")
        self.assert_fails(["fold", "trace.txt", "main"], 1, "no region or event repeats", "TAUT_BEGIN")
        self.assert_fails(["fold", "trace.txt", "region:stop"], 2, "the nearest: step")
        self.assertIn("instances would do", self.fold(repeated([STEP] * 200), "step")["warnings"][0])


FAULTS = PRELUDE + r"""
#include <sys/mman.h>
#include <taut.h>
FUNCTION static void think(void) { for (int i = 0; i < 400000; i++) __asm__ volatile("" : "+r"(i)); }
FUNCTION static void touch(volatile char *pages) { for (int i = 0; i < 50; i++) pages[i * 4096] = 1; }
int main(void)
{
    char *pages = mmap(NULL, 50 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    while (cpu_ms() < 400) {
        TAUT_BEGIN("step");
        think();
        touch(pages);
        TAUT_END("step");
        madvise(pages, 50 * 4096, MADV_DONTNEED);
    }
}
"""


class Recorded(RecorderCase):
    def test_a_counter_has_its_rate_in_each_phase(self):
        self.need_perf()
        self.taut("record", "--counter", "page-faults", "--rate", "4000", self.compile(FAULTS))
        # The call of TAUT_END is sometimes a phase of its own.
        phases = [phase for phase in self.taut_json("fold", "step")["phases"] if phase["function"] != "main"]
        self.assertEqual((phases[0]["function"], phases[-1]["function"]), ("think", "touch"))
        self.assertEqual(phases[0]["lines"][0]["function"], "think")
        counters = [phase["counters"][0] for phase in phases]
        self.assertAlmostEqual(sum(counter["per_instance"] for counter in counters), 50, delta=8)
        self.assertGreater(counters[-1]["per_second"], 3 * counters[0]["per_second"])

    def test_counters_that_cannot_work_are_refused(self):
        self.assert_fails(["record", "--counter", "page-fault", "true"], 2, "did you mean page-faults?")
        self.assert_fails(["record", "--counter", "page-faults/0", "true"], 2, "not a number of events")
        self.assert_fails(["record", "--counter", "page-faults", "--sampler", "timer", "true"], 2, "needs perf events")

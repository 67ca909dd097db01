"""Stacks that are rebuilt from fragments: exact answers on text traces, and record --stack-depth."""

from recorded import PRELUDE, RecorderCase, has_perf

TOP = 0x7000
FRAME_BYTES = {"main": 16, "left": 32, "right": 64, "twin": 32, "middle": 48, "leaf": 16, "walk": 80}


def trace(samples):
    """One sample a millisecond. Each is a true stack, and how many of its innermost frames are kept."""
    frames = {name: f"f{number}" for number, name in enumerate(FRAME_BYTES, 1)}
    lines = [f"frame id={frame} address={frame[1:]}\nsymbol frame={frame} function={name}" for name, frame in frames.items()]
    lines.append("0ms t1 start")
    count = 0
    for time, (stack, depth) in enumerate(samples):
        names = stack.split(";")
        lost, kept = names[:-depth], names[-depth:]
        for caller, name in zip([None] + kept, kept):
            link = f"caller=s{count} step={FRAME_BYTES[caller]}" if caller else f"cut={int(bool(lost))}"
            count += 1
            lines.append(f"stack id=s{count} frame={frames[name]} {link}")
        lines.append(f"{time}.5ms t1 sample stack=s{count} base={TOP - sum(map(FRAME_BYTES.get, lost))}")
    return "\n".join(lines) + f"\n{len(samples)}ms t1 exit\n"


LEFT, RIGHT, TWIN = (f"main;{name};middle;leaf" for name in ("left", "right", "twin"))


class Exact(RecorderCase):
    def rebuilt(self, samples):
        self.write("run.taut", trace(samples))
        return [";".join(stack) for stack in self.sampled_stacks()]

    def test_overlapping_fragments_make_a_stack_that_no_sample_has(self):
        stacks = self.rebuilt([("main;left", 2), ("main;left;middle", 2), (LEFT, 2)] * 10)
        self.assertEqual(stacks[:3], ["main;left", "main?;left;middle", "main?;left?;middle;leaf"])

    def test_the_depth_in_bytes_tells_callers_apart(self):
        stacks = self.rebuilt([(LEFT, 4), (RIGHT, 4)] * 5 + [(RIGHT, 2), (LEFT, 2)])
        self.assertEqual(stacks[-2:], ["main?;right?;middle;leaf", "main?;left?;middle;leaf"])

    def test_and_how_often_a_recursion_went_round(self):
        stacks = self.rebuilt([("main" + ";walk" * 3, 4)] * 10 + [("main" + ";walk" * 6, 3)] * 2)
        self.assertEqual(stacks[-1], "main?" + ";walk?" * 3 + ";walk" * 3)

    def test_an_ambiguous_caller_stays_unknown(self):
        stacks = self.rebuilt([(LEFT, 4), (TWIN, 4)] * 20 + [(LEFT, 2)])
        self.assertEqual(stacks[-1], "...;middle;leaf")

    def test_unless_the_neighbours_decide(self):
        stacks = self.rebuilt(([(LEFT, 4), (LEFT, 2)] * 40) + ([(TWIN, 4), (TWIN, 2)] * 40))
        self.assertEqual((stacks[41], stacks[121]), ("main?;left?;middle;leaf", "main?;twin?;middle;leaf"))

    def test_inferred_and_missing_callers_widen_the_predictions_that_use_them(self):
        def predict(samples, target):
            return self.taut_json("whatif", self.write("trace.txt", trace(samples)), "--faster", f"{target}=100%")

        whole, inferred = ([(LEFT, 4)] * 20 + [(LEFT, depth)] * 180 + [(RIGHT, 4)] * 200 for depth in (4, 2))
        seen, guessed = predict(whole, "left"), predict(inferred, "left")
        self.assertAlmostEqual(guessed["gain"], seen["gain"])
        self.assertLess(guessed["low"], seen["low"] - 0.02)
        self.assertIn("45% of the samples hold only the top of their stack, so their callers are inferred (0% stay cut)", guessed["warnings"][0])
        self.assertAlmostEqual(predict(inferred, "leaf")["low"], predict(whole, "leaf")["low"])
        ambiguous = predict([(LEFT, 4), (TWIN, 4), (LEFT, 2), (TWIN, 4), (LEFT, 4), (LEFT, 2)] * 50, "left")
        self.assertAlmostEqual(ambiguous["gain"], 1 / 3, delta=0.02)
        self.assertGreater(ambiguous["high"], 2 / 3)


NESTED = PRELUDE + r"""
FUNCTION static void inner(void) { burn(150); }
FUNCTION static void middle(void) { inner(); }
FUNCTION static void outer(void) { middle(); }
int main(void) { outer(); return 0; }
"""


class Recorded(RecorderCase):
    def test_samples_keep_their_innermost_frames_and_get_the_rest_back(self):
        program = self.compile(NESTED)
        for sampler in ["timer"] + ["perf"] * has_perf():
            with self.subTest(sampler):
                recorded = self.record("--sampler", sampler, "--stack-depth", "3", program)
                self.assertEqual(max(len(recorded.names(sample.stack)) for sample in recorded.all("sample")), 3)
                stacks = [stack for stack in self.sampled_stacks() if stack[-1] == "burn"]
                rebuilt = [stack for stack in stacks if stack[-5:] == ["main?", "outer?", "middle", "inner", "burn"]]
                self.assertGreater(len(rebuilt), len(stacks) / 2)
        self.assert_fails(["record", "--stack-depth", "0", "true"], 2, "--stack-depth")

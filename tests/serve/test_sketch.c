#include "serve/sketch.h"
#include "support/traces.h"

#include <math.h>

// Two threads take turns at a lock for 100 rounds: 3 ms in update() with it, and 1 ms in prepare() without.
static void load_turns(struct model *model)
{
	char *text;
	size_t size_bytes;
	FILE *out = open_memstream(&text, &size_bytes);
	fputs("run millicores=2000 period=1ms sampler=perf\n", out);
	for (int thread = 1; thread <= 2; thread++) {
		int now = 3 * (thread - 1);
		fprintf(out, "0ms t%d start pid=1 tid=%d\n0ms t%d on\n", thread, thread, thread);
		for (int round = 0, waits = 0; round < 100; round++, waits = now - 2) {
			if (now)
				fprintf(out,
					"%dms t%d wait lock object=mutex:m stack=main\n%dms t%d off\n"
					"%dms t%d on\n%dms t%d resume\n",
					waits, thread, waits, thread, now, thread, now, thread);
			else
				fputs("0ms t1 acquire mutex:m site=main\n", out);
			for (int ms = 0; ms < 3; ms++)
				fprintf(out, "%d.5ms t%d sample main;update\n", now + ms, thread);
			fprintf(out, "%dms t%d release mutex:m site=main\n%d.5ms t%d sample main;prepare\n", now + 3,
				thread, now + 3, thread);
			now += 6;
		}
		fprintf(out, "%dms t%d exit\n", now - 2, thread);
	}
	fclose(out);
	load_text(model, text);
	free(text);
}

static void test_a_sketch_follows_the_replay_from_one_limit_to_the_next(void **state)
{
	(void)state;
	static const struct {
		const char *target;
		double by, cores, gain;
	} cases[] = {
		{ "update", 0, 0, 0 },       { "prepare", 1, 0, 0 },       { "update", 0.5, 0, 0.5 },
		{ "update", 1, 0, 5.0 / 6 }, { "update", 0, 1, -1.0 / 3 }, { "update", -1, 8, -1 },
	};
	struct model model;
	load_turns(&model);
	struct replay replay;
	replay_init(&replay, &model);
	struct sketch sketch;
	sketch_init(&sketch, &replay);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		struct target target;
		assert_null(target_init(&target, &model, cases[i].target));
		struct change change = { .speed_ups = &(struct speed_up){ &target, cases[i].by },
					 .speed_up_count = 1,
					 .cores = cases[i].cores };
		struct sketched sketched;
		sketched_init(&sketched, &sketch, &change);
		double gain = 1 - sketched.wall_ns / replay.baselines_ns[RULES_LIKELY];
		if (fabs(gain - cases[i].gain) > 0.03)
			fail_msg("case %zu gains %g, and %g in the replay", i, gain, replay_gain(&replay, &change));
		sketched_deinit(&sketched);
		target_deinit(&target);
	}
	sketch_deinit(&sketch);
	replay_deinit(&replay);
	model_deinit(&model);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		test_a_sketch_follows_the_replay_from_one_limit_to_the_next) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}

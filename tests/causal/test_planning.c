// What is chosen from a recording: targets, and the event that stands in for progress.
#include "causal/beat.h"
#include "causal/choice.h"
#include "support/traces.h"

TEST(scopes_match_as_in_coz)
{
	assert_true(scope_matches("%", ""));
	assert_true(scope_matches("/src/%.c", "/src/a.cc/b.c"));
	assert_true(scope_matches("%lib%z%", "/usr/lib/libz.so"));
	assert_false(scope_matches("/src/%.c", "/src/a.cc"));
	assert_false(scope_matches("a.c", "/src/a.c"));
	assert_false(scope_matches("a*", "ab"));
}

TEST(the_promising_come_first_and_the_hot_are_tested_too)
{
	struct model model;
	load_scene(&model, "main: spawn, work lead 60ms, work tail 30ms, work speck 1ms, join\nother: work hot 40ms");
	struct replay replay;
	replay_init(&replay, &model);
	struct string_set chosen = { 0 };
	choose_targets(&replay, &(struct causal_options){ 0 }, &chosen);
	assert_int_equal(chosen.texts.count, 3);
	assert_string_equal(chosen.texts.items[0], "lead");
	assert_string_equal(chosen.texts.items[1], "tail");
	assert_string_equal(chosen.texts.items[2], "hot");
	string_set_deinit(&chosen);
	replay_deinit(&replay);
	model_deinit(&model);
}

// For 100 ms, one thread takes a lock every millisecond and writes until `writes_until_ms`; another only ticks.
static void expect_beat(int writes_until_ms, const char *name)
{
	char *text;
	size_t size_bytes;
	FILE *out = open_memstream(&text, &size_bytes);
	fputs("0ms t1 start\n0ms t2 start\n0ms t1 on\n100ms t1 exit\n100ms t2 exit\n", out);
	for (int ms = 0; ms < 100; ms++) {
		fprintf(out, "%d.1ms t1 acquire mutex:m site=take@a.c:1\n%d.2ms t1 release mutex:m\n", ms, ms);
		if (ms < writes_until_ms)
			fprintf(out, "%d.3ms t1 wait write object=file:out stack=put@a.c:2\n%d.4ms t1 resume value=9\n",
				ms, ms);
		fprintf(out,
			"%dms t2 wait sleep stack=tick\n%dms t2 off\n%d.99ms t2 on\n%d.99ms t2 resume\n"
			"%d.991ms t2 wait write object=file:log stack=tick@a.c:3\n%d.992ms t2 resume value=1\n",
			ms, ms, ms, ms, ms, ms);
	}
	fclose(out);
	struct model model;
	load_text(&model, text);
	struct beat beat = beat_find(&model);
	assert_owned_equal(beat_name(&model, &beat), name);
	model_deinit(&model);
	free(text);
}

TEST(output_stands_in_for_progress_if_it_is_regular_and_no_heartbeat)
{
	expect_beat(100, "bytes written at a.c:2");
	expect_beat(40, "lock at a.c:1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scopes_match_as_in_coz),
		cmocka_unit_test(the_promising_come_first_and_the_hot_are_tested_too),
		cmocka_unit_test(output_stands_in_for_progress_if_it_is_regular_and_no_heartbeat),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

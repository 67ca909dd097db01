// scale, and the ways in which a what-if can be put or refused.
#include "analysis/scale.h"
#include "support/predictions.h"

static struct cell at_cores(const struct answer *answer, int64_t cores, const char *key)
{
	const struct table *points = answer_table(answer, "points");
	for (size_t row = 0; row < points->row_count; row++)
		if (table_get(points, row, "cores").integer == cores)
			return table_get(points, row, key);
	fail_msg("there is no point at %d cores", (int)cores);
	return cell_absent();
}

static void expect_point(const char *script, int64_t cores, const char *key, double speedup, const char *limit)
{
	struct run *run = run_of_scene(script);
	struct answer answer = { 0 };
	scale_answer(&run->replay, &answer);
	assert_near(at_cores(&answer, cores, key).real, speedup, 0.02 * speedup);
	assert_string_equal(at_cores(&answer, cores, "limit_kind").text, limit);
	assert_true(at_cores(&answer, cores, "high").real <= (double)cores);
	answer_deinit(&answer);
	run_destroy(run);
}

TEST(scaling_follows_amdahl_until_the_threads_run_out)
{
	static const char script[] = "main: work load 60ms, spawn, join\nworker*8: work solve 40ms";
	expect_point(script, 1, "speedup", 1, "cores");
	expect_point(script, 4, "speedup", 380.0 / 140, "cores");
	expect_point(script, 256, "speedup", 3.8, "serial");
	expect_point("main: spawn, join\nworker*3: work solve 40ms", 256, "speedup", 3, "threads");
}

TEST(scaling_stops_at_a_lock_or_a_stage)
{
	expect_point("main: spawn, join\nworker*8: repeat 20, work a 3ms, lock m, work b 1ms, unlock m, end", 16,
		     "speedup", 640.0 / 163, "lock");
	expect_point("main: spawn, repeat 50, work make 1ms, put jobs 2, end, join\n"
		     "consumer: repeat 50, take jobs, work use 4ms, end",
		     16, "speedup", 250.0 / 201, "stage");
}

TEST(a_pool_may_grow_with_the_cores)
{
	static const char script[] = "main: spawn, repeat 32, put jobs, end, close jobs, join\n"
				     "worker*2: serve jobs, work task 20ms, end";
	expect_point(script, 8, "speedup", 2, "threads");
	expect_point(script, 8, "speedup_with_workers", 8, "threads");
}

static void expect_refusal(const struct run *run, const char *words, const char *in_message, const char *in_remedy)
{
	struct answer answer = { 0 };
	struct error *error = try_whatif(&run->replay, words, &answer);
	assert_non_null(error);
	assert_contains(error->message, in_message);
	assert_contains(error->remedy ? error->remedy : "", in_remedy);
	error_destroy(error);
	answer_deinit(&answer);
}

TEST(a_question_that_cannot_be_answered_says_why)
{
	struct run *run = run_of_scene("main: work solve 10ms");
	expect_refusal(run, "solve", "how much faster", "TARGET=P%");
	expect_refusal(run, "solve=half", "how much faster", "TARGET=P%");
	expect_refusal(run, "solve=101%", "out of range", "100%");
	expect_refusal(run, "solve=nan%", "out of range", "100%");
	expect_refusal(run, "solve=10% slove=10%", "no function 'slove'", "solve");
	expect_refusal(run, "workers=4", "no pool", "--cores");
	expect_refusal(run, "workers=100000", "at most", "");
	run_destroy(run);
}

TEST(of_several_pools_the_user_chooses)
{
	struct run *run =
		run_of_scene("main: spawn, repeat 24, put raw, end, close raw, join parser, close parsed, join\n"
			     "parser*2: serve raw, work parse 10ms, put parsed, end\n"
			     "writer*2: serve parsed, work save 3ms, end");
	expect_refusal(run, "workers=4", "several pools", "parser");
	expect_refusal(run, "workers=4 pool=reader", "no pool 'reader'", "writer");
	assert_takes_ms(run, "workers=4 pool=raw", 66);
	assert_takes_ms(run, "workers=4 pool=parsed", 123);
	run_destroy(run);
}

TEST(a_range_too_wide_to_use_says_so)
{
	struct run *run = run_of_scene("main: spawn, repeat 40, work make 5ms, put jobs, end, work tail 200ms, join\n"
				       "consumer: repeat 40, take jobs, work use 4ms, end");
	for (int is_wide = 0; is_wide < 2; is_wide++) {
		struct answer answer = { 0 };
		assert_null(try_whatif(&run->replay, is_wide ? "make=100%" : "tail=50%", &answer));
		assert_int_equal(warning_with(&answer, "I cannot tell") != NULL, is_wide);
		answer_deinit(&answer);
	}
	run_destroy(run);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scaling_follows_amdahl_until_the_threads_run_out),
		cmocka_unit_test(scaling_stops_at_a_lock_or_a_stage),
		cmocka_unit_test(a_pool_may_grow_with_the_cores),
		cmocka_unit_test(a_question_that_cannot_be_answered_says_why),
		cmocka_unit_test(of_several_pools_the_user_chooses),
		cmocka_unit_test(a_range_too_wide_to_use_says_so),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

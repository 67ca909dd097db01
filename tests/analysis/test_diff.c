// Comparisons of acted-out programs, whose answers can be worked out by hand.
#include "analysis/diff/diff.h"
#include "analysis/diff/moment.h"
#include "base/memory.h"
#include "support/answers.h"
#include "support/traces.h"

// The answer's texts are its own, so the models may go.
static struct answer diff_of(const char *good_script, const char *bad_script)
{
	struct model good;
	struct model bad;
	load_scene(&good, good_script);
	load_scene(&bad, bad_script);
	struct comparison comparison;
	struct answer answer = { 0 };
	comparison_init(
		&comparison,
		&(struct sides){ { &(const struct model *){ &good }, &(const struct model *){ &bad } }, { 1, 1 } });
	diff_answer(&comparison, &answer);
	comparison_deinit(&comparison);
	model_deinit(&good);
	model_deinit(&bad);
	return answer;
}

static void expect_parts(const struct answer *answer, double work_ms, double waits_ms, double parallelism_ms,
			 double machine_ms)
{
	assert_near(figure_number(answer, "parts.work_ns"), MS(work_ms), MS(4));
	assert_near(figure_number(answer, "parts.waits_ns"), MS(waits_ms), MS(4));
	assert_near(figure_number(answer, "parts.parallelism_ns"), MS(parallelism_ms), MS(4));
	assert_near(figure_number(answer, "parts.machine_ns"), MS(machine_ms), MS(4));
}

static void expect_first(const struct answer *answer, const char *function, const char *kind, double delta_ms)
{
	const struct table *suspects = answer_table(answer, "suspects");
	assert_true(suspects->row_count);
	assert_string_equal(table_get(suspects, 0, "function").text, function);
	assert_string_equal(table_get(suspects, 0, "kind").text, kind);
	assert_near(table_get(suspects, 0, "delta_ns").integer, MS(delta_ms), MS(4));
}

#define STEPS(parse, solve) "main: repeat 20, work parse " parse ", work solve " solve ", end\n"

TEST(the_function_that_grew_is_blamed_and_the_costliest_is_not)
{
	struct answer answer = diff_of(STEPS("2ms", "10ms"), STEPS("8ms", "10ms"));
	expect_parts(&answer, 120, 0, 0, 0);
	assert_owned_equal(rows_text(answer_table(&answer, "suspects"), "function kind"), "parse work");
	assert_near(figure_number(&answer, "regression"), 0.5, 0.01);
	answer_deinit(&answer);
}

TEST(a_slower_machine_is_no_suspect_and_hides_none)
{
	struct answer answer = diff_of(STEPS("4ms", "10ms"), STEPS("6ms", "15ms"));
	expect_parts(&answer, 0, 0, 0, 140);
	assert_int_equal(answer_table(&answer, "suspects")->row_count, 0);
	assert_near(figure_number(&answer, "regression"), 0, 0);
	answer_deinit(&answer);

	answer = diff_of(STEPS("2ms", "10ms"), STEPS("12ms", "15ms"));
	expect_parts(&answer, 180, 0, 0, 120);
	expect_first(&answer, "parse", "work", 180);
	answer_deinit(&answer);
}

TEST(work_without_witnesses_is_doubted_until_it_is_plain)
{
	struct answer answer = diff_of("main: work solve 200ms\n", "main: work solve 280ms\n");
	assert_int_equal(answer_table(&answer, "suspects")->row_count, 0);
	assert_non_null(warning_with(&answer, "I cannot tell whether solve"));
	answer_deinit(&answer);

	answer = diff_of("main: work solve 200ms\n", "main: work solve 420ms\n");
	expect_first(&answer, "solve", "work", 220);
	answer_deinit(&answer);
}

TEST(work_off_the_critical_path_is_harmless)
{
	struct answer answer = diff_of("main: spawn, work solve 300ms, join\nhelper: work compact 30ms\n",
				       "main: spawn, work solve 300ms, join\nhelper: work compact 200ms\n");
	assert_int_equal(answer_table(&answer, "suspects")->row_count, 0);
	assert_owned_equal(rows_text(answer_table(&answer, "harmless"), "function"), "compact");
	answer_deinit(&answer);
}

TEST(a_renamed_function_is_compared_with_its_predecessor)
{
	struct answer answer =
		diff_of(STEPS("5ms", "10ms"), "main: repeat 20, work read_input 5ms, work solve 10ms, end\n");
	assert_int_equal(answer_table(&answer, "suspects")->row_count + answer_table(&answer, "harmless")->row_count,
			 0);
	answer_deinit(&answer);
}

#define STAGES(nap)                                                                                                    \
	"main: spawn, repeat 20, take cooked, work draw 1ms, end, join\n"                                              \
	"cook: repeat 20, take raw, work boil 1ms, put cooked, end\n"                                                  \
	"loader: repeat 20, work decode 4ms, " nap "put raw, end\n"

TEST(a_longer_wait_is_followed_back_through_two_threads)
{
	struct answer answer = diff_of(STAGES(""), STAGES("sleep back_off 6ms, "));
	expect_parts(&answer, 0, 120, 0, 0);
	expect_first(&answer, "back_off", "wait", 120);
	const struct table *chains = answer_table(&answer, "chains");
	size_t row = strcmp(table_get(chains, 0, "thread").text, "cook") == 0;
	assert_owned_equal(
		rows_text(table_get(chains, row, "links").table, "thread state function departs"),
		"loader running decode 0, loader waiting back_off 1, cook running boil 0, main stalled take_cooked 0");
	answer_deinit(&answer);
}

#define SHOP(turn) "main: spawn, join\nworker*2: repeat 20, " turn ", end\n"

TEST(work_that_moved_under_a_lock_is_lost_parallelism)
{
	struct answer answer = diff_of(SHOP("work render 9ms, lock cart, work update 1ms, unlock cart"),
				       SHOP("lock cart, work render 9ms, work update 1ms, unlock cart"));
	expect_parts(&answer, 0, 0, 199, 0);
	expect_first(&answer, "worker", "lock", 199);
	const struct table *chains = answer_table(&answer, "chains");
	assert_string_equal(table_get(chains, 0, "waiting_for").text, "lock cart");
	assert_string_equal(table_get(chains, 0, "cause").text, "render");
	answer_deinit(&answer);
}

#define POOL(size) "main: spawn, join\nworker*" size ": draw next 60, work compress 5ms, end\n"

TEST(so_is_a_lost_worker)
{
	struct answer answer = diff_of(POOL("3"), POOL("2"));
	expect_parts(&answer, 0, 0, 50, 0);
	expect_first(&answer, "worker", "parallelism", 50);
	assert_non_null(strstr(table_get(answer_table(&answer, "suspects"), 0, "reason").text, "number 2, was 3"));
	answer_deinit(&answer);
}

TEST(one_stall_is_compared_with_the_others_of_its_kind)
{
	struct model model;
	load_scene(&model, "main: spawn, repeat 11, pend frame, work draw 1ms, end, join\n"
			   "loader: repeat 5, work decode 4ms, post frame, end, input fetch 50ms, "
			   "repeat 6, work decode 4ms, post frame, end\n");
	struct answer answer = { 0 };
	assert_null(moment_answer(&model, MS(40), 0, &answer));
	assert_int_equal(figure_number(&answer, "stall.tid"), 1);
	assert_near(figure_number(&answer, "length_ns"), MS(53), MS(0.1));
	assert_near(figure_number(&answer, "stall.usual_ns"), MS(3), MS(0.1));
	assert_true(answer_get(&answer, "stall.is_unusual").integer);
	assert_string_equal(answer_get(&answer, "cause").text, "fetch");
	answer_deinit(&answer);

	answer = (struct answer){ 0 };
	assert_null(moment_answer(&model, MS(10), 1, &answer));
	assert_false(answer_get(&answer, "stall.is_unusual").integer);
	assert_string_equal(answer_get(&answer, "cause").text, "decode");
	answer_deinit(&answer);
	model_deinit(&model);
}

// Nothing says what t1 waits for. t2 does what it always does, and t3 something new, just until t1 wakes.
TEST(weak_edges_are_ranked_by_how_unusual_their_threads_were)
{
	char *text = NULL;
	size_t size_bytes = 0;
	FILE *out = open_memstream(&text, &size_bytes);
	fputs("run millicores=4000 sampler=perf period=1ms\n", out);
	for (int thread = 1; thread <= 3; thread++)
		fprintf(out, "0 t%d start pid=1 tid=%d\n0 t%d name n%d\n0 t%d on\n100ms t%d exit\n", thread, thread,
			thread, thread, thread, thread);
	fputs("40ms t1 off\n60ms t1 on\n", out);
	for (int ms = 0; ms < 100; ms++)
		fprintf(out, "%d.5ms t2 sample main;animate\n%d.5ms t3 sample main;%s\n", ms, ms,
			ms >= 40 && ms < 60 ? "rehash" : "serve");
	fclose(out);
	struct model model;
	load_text(&model, text);
	struct answer answer = { 0 };
	assert_null(moment_answer(&model, MS(50), 1, &answer));
	assert_string_equal(answer_get(&answer, "cause").text, "rehash");
	assert_string_equal(table_get(answer_table(&answer, "links"), 0, "edge").text, "weak");
	assert_true(figure_number(&answer, "likelihood") < 0.8);
	assert_true(row_number(answer_table(&answer, "alternatives"), "function", "animate", "likelihood") < 0.2);
	answer_deinit(&answer);
	model_deinit(&model);
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_function_that_grew_is_blamed_and_the_costliest_is_not),
		cmocka_unit_test(a_slower_machine_is_no_suspect_and_hides_none),
		cmocka_unit_test(work_without_witnesses_is_doubted_until_it_is_plain),
		cmocka_unit_test(work_off_the_critical_path_is_harmless),
		cmocka_unit_test(a_renamed_function_is_compared_with_its_predecessor),
		cmocka_unit_test(a_longer_wait_is_followed_back_through_two_threads),
		cmocka_unit_test(work_that_moved_under_a_lock_is_lost_parallelism),
		cmocka_unit_test(so_is_a_lost_worker),
		cmocka_unit_test(one_stall_is_compared_with_the_others_of_its_kind),
		cmocka_unit_test(weak_edges_are_ranked_by_how_unusual_their_threads_were),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

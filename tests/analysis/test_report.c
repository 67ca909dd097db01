// The verdict, what is offered as a fix, and what the report says of the trace itself.
#include "analysis/report.h"
#include "support/predictions.h"

static struct answer report_of(struct run *run)
{
	struct answer answer = { 0 };
	report_answer(&run->replay, &answer);
	run_destroy(run);
	return answer;
}

static void expect_verdict(struct run *run, const char *kind, const char *phrase)
{
	struct answer answer = report_of(run);
	assert_string_equal(answer_get(&answer, "limit_kind").text, kind);
	assert_contains(answer_get(&answer, "verdict").text, phrase);
	answer_deinit(&answer);
}

TEST(the_verdict_names_a_lock_only_if_others_wait_for_it)
{
	expect_verdict(run_of_scene("main: spawn, join\n"
				    "worker*3: repeat 10, work a 1ms, lock cart, work reprice 4ms, unlock cart, end"),
		       "lock", "cart");
	expect_verdict(run_of_scene("main: repeat 10, work a 1ms, lock cart, work reprice 4ms, unlock cart, end"),
		       "serial", "reprice");
}

// Each thread takes the lock back at once, so the others are never handed it until that thread is done.
TEST(a_lock_that_is_seldom_handed_over_is_named_all_the_same)
{
	expect_verdict(run_of_scene("main: spawn, join\n"
				    "worker*3: repeat 10, lock cart, sleep query 4ms, unlock cart, end"),
		       "lock", "cart");
}

TEST(the_verdict_tells_the_ways_of_computing_apart)
{
	expect_verdict(run_of_scene("main: work load 70ms, spawn, join\nworker*4: work solve 30ms"), "serial", "load");
	expect_verdict(run_of_scene("main: work load 10ms, spawn, join\nworker*4: work solve 90ms"), "threads",
		       "solve");
	expect_verdict(run_of_scene("main: spawn, join\nslow: repeat 5, work heavy 20ms, barrier step 3, end\n"
				    "quick*2: repeat 5, work light 4ms, barrier step 3, end"),
		       "imbalance", "heavy");
	expect_verdict(run_of_scene("main: spawn, repeat 50, work make 1ms, put jobs 2, end, join\n"
				    "consumer: repeat 50, take jobs, work use 4ms, end"),
		       "stage", "use");
	expect_verdict(run_of_text("run millicores=1000\n0 t1 start\n0 t2 start parent=t1\n0 t1 on\n"
				   "20ms t1 sample main;solve weight=50ms\n70ms t2 sample worker;solve weight=50ms\n"
				   "50ms t1 wait join peer=t2\n50ms t1 off\n50ms t2 on\n100ms t2 exit\n100ms t1 on\n"
				   "100ms t1 resume\n100ms t1 exit\n"),
		       "cores", "solve");
}

TEST(the_verdict_names_what_the_run_waits_for)
{
	expect_verdict(run_of_scene("main: spawn, repeat 10, input fetch 9ms, put jobs, end, close jobs, join\n"
				    "worker*2: serve jobs, work pack 3ms, end"),
		       "outside", "input");
	expect_verdict(run_of_text("0 t1 start\n0 t1 on\n10ms t1 off\n90ms t1 on\n100ms t1 exit\n"), "unexplained",
		       "cannot tell");
	expect_verdict(run_of_scene("main: spawn, repeat 100, post ping, pend pong, end, join\n"
				    "other: repeat 100, pend ping, post pong, end"),
		       "wake-ups", "waking");
}

static void expect_targets(const char *script, const char *expected)
{
	struct answer answer = report_of(run_of_scene(script));
	assert_owned_equal(rows_text(answer_table(&answer, "opportunities"), "target"), expected);
	answer_deinit(&answer);
}

TEST(fixes_are_ranked_by_gain_and_not_by_heat)
{
	struct answer answer = report_of(run_of_scene("main: input fetch 20ms, spawn, work plan 80ms, join\n"
						      "painter*4: work render 40ms"));
	const struct table *table = answer_table(&answer, "opportunities");
	assert_owned_equal(rows_text(table, "target"), "plan, fetch, render");
	assert_near(row_number(table, "target", "plan", "gain"), 0.4, 0.005);
	assert_near(row_number(table, "target", "fetch", "gain"), 0.1, 0.005);
	assert_near(row_number(table, "target", "render", "gain"), 0, 0.005);
	assert_near(row_number(table, "target", "render", "cpu_share"), 2.0 / 3, 0.005);
	assert_near(row_number(table, "target", "plan", "critical_share"), 0.8, 0.005);
	assert_near(row_number(table, "target", "plan", "most_gain"), 0.4, 0.005);
	assert_near(row_number(table, "target", "plan", "stops_at"), 0.5, 0.05);
	answer_deinit(&answer);
}

TEST(a_chain_of_wrappers_is_offered_once)
{
	expect_targets("main: spawn, join\nworker: work run;step;solve 100ms", "solve");
	expect_targets("main: work run;parse 60ms, work run;print 40ms", "parse, print");
	expect_targets("main: work run;parse 40ms, work run 60ms", "run, parse");
}

TEST(a_library_is_offered_by_its_caller_or_its_entry_point)
{
	expect_targets("main: work copy;libc.so.6!memcpy 60ms, work pack;libz.so.1!deflate;libz.so.1!0x40 40ms",
		       "copy, deflate");
}

TEST(main_is_offered_only_by_its_hottest_line)
{
	struct answer answer = report_of(run_of_text("0 t1 start\n30ms t1 sample main@a.c:7 weight=70ms\n"
						     "80ms t1 sample main@a.c:9;solve weight=30ms\n100ms t1 exit\n"));
	assert_owned_equal(rows_text(answer_table(&answer, "opportunities"), "target"), "line:a.c:7, solve");
	answer_deinit(&answer);
	answer = report_of(run_of_text("0 t1 start\n3ms t1 sample main@a.c:9 weight=5ms\n"
				       "80ms t1 sample main@a.c:9;solve weight=95ms\n100ms t1 exit\n"));
	assert_owned_equal(rows_text(answer_table(&answer, "opportunities"), "target"), "solve");
	answer_deinit(&answer);
}

TEST(twins_are_worth_nothing_alone_and_much_together)
{
	struct answer answer =
		report_of(run_of_scene("main: spawn, join\nleft: work alpha 100ms\nright: work beta 100ms\n"
				       "idle: work gamma 30ms"));
	assert_near(table_get(answer_table(&answer, "opportunities"), 0, "gain").real, 0, 0.005);
	assert_near(figure_number(&answer, "together.gain"), 0.5, 0.005);
	char *targets = rows_text(answer_table(&answer, "together.targets"), "");
	assert_true(strcmp(targets, "alpha, beta") == 0 || strcmp(targets, "beta, alpha") == 0);
	free(targets);
	answer_deinit(&answer);

	answer = report_of(run_of_scene("main: spawn, join\nleft: work alpha 100ms\nright: work beta 30ms"));
	assert_null(answer_table(&answer, "together.targets"));
	answer_deinit(&answer);
}

TEST(the_tables_account_for_every_thread_and_wait)
{
	struct answer answer = report_of(run_of_text(
		"0 t1 start\n0 t2 start parent=t1\n0 t2 acquire mutex:m\n20ms t2 sample worker;hold weight=40ms\n"
		"40ms t2 release mutex:m\n40ms t2 exit\n10ms t1 wait lock object=mutex:m\n42ms t1 resume\n"
		"42ms t1 wait read object=file:data stack=main;load\n60ms t1 resume value=1\n60ms t1 exit\n"));
	assert_owned_equal(
		rows_text(answer_table(&answer, "threads"), "tid lifetime_ns running_ns runnable_ns waiting_ns"),
		"2 40ms 40ms 0ms 0ms, 1 60ms 10ms 2ms 48ms");
	assert_owned_equal(rows_text(answer_table(&answer, "waits"), "call object function time_ns"),
			   "read data load 18ms");
	assert_near(row_number(answer_table(&answer, "thread_time"), "state", "on locks", "share"), 0.3, 1e-9);
	assert_near(row_number(answer_table(&answer, "functions"), "name", "hold", "critical_ns"), MS(40), 1);
	answer_deinit(&answer);
}

static void expect_warning(const char *records, const char *phrase)
{
	static const char script[] = "main: spawn, work plan 90ms, join\nworker: work solve 100ms";
	struct answer answer = report_of(run_of_scene_with(script, records));
	if (phrase && !warning_with(&answer, phrase))
		fail_msg("nothing warns that %s", phrase);
	if (!phrase && answer.warnings.count)
		fail_msg("a sound trace warns that %s", answer.warnings.items[0]);
	answer_deinit(&answer);
}

TEST(each_doubt_is_a_warning)
{
	expect_warning("", NULL);
	expect_warning("note \"the disk was full\"\n", "the disk was full");
	expect_warning("5ms lost count=12\n", "12 records were lost");
	expect_warning("5ms t1 release mutex:m\n", "no partner");
	expect_warning("1us t2 on\n10ms t2 off\n40ms t2 on\n", "outside any call");
	expect_warning("0 t3 start parent=t1\n", "without taut's runtime");
	expect_warning("1us t2 on\n10ms t2 off preempted\n60ms t2 on\n", "unchanged replay");
	expect_warning("1us t2 on\n10ms t2 off preempted\n60ms t2 on\n", "while one was free");
	expect_warning("run millicores=2000\n100ms machine stolen=40ms\n", "hypervisor");
	expect_warning("run millicores=2000\n100ms machine stolen=1ms others=1ms\n", NULL);
	expect_warning("run millicores=2000\n100ms machine throttled=40ms\n", "quota");
	expect_warning("run millicores=2000\n100ms machine others=50ms\n1us t2 on\n10ms t2 off preempted\n60ms t2 on\n",
		       "other programs");
	expect_warning("50ms t1 batch mutex:m count=9999 held=30ms length=50ms\n"
		       "50ms t2 batch mutex:m count=9999 held=10ms length=50ms\n",
		       "too often");
}

// Two threads take ten turns of 100 us each, and need 50 us to wake.
static struct answer report_of_turns(const char *switch_cost)
{
	char *text = must_format("run millicores=2000 sampler=perf switch_cost=%s\n0 t1 start\n0 t2 start parent=t1\n"
				 "0 t2 wait semaphore object=semaphore:s2\n0 t2 off\n",
				 switch_cost);
	for (int turn = 0; turn < 20; turn++) {
		int from = 1 + turn % 2, to = 3 - from, end_us = 150 * turn + 100;
		char *longer = must_format(
			"%s%dus t%d wake semaphore:s%d\n%dus t%d wait semaphore object=semaphore:s%d\n"
			"%dus t%d off\n%dus t%d on\n%dus t%d resume\n",
			text, end_us, from, to, end_us, from, from, end_us, from, end_us + 50, to, end_us + 50, to);
		free(text);
		text = longer;
	}
	struct answer answer = report_of(run_of_text(text));
	free(text);
	return answer;
}

TEST(what_the_sampler_costs_at_wake_ups_is_left_out_and_told)
{
	struct answer answer = report_of_turns("10us");
	assert_near(figure_number(&answer, "baseline_ns"), 2800000, 1);
	assert_near(figure_number(&answer, "own_cost"), 200.0 / 2800, 1e-6);
	assert_near(figure_number(&answer, "own_cpu_cost"), 21 * 20.0 / 2000, 1e-6);
	assert_non_null(warning_with(&answer, "added about 21% to their CPU time"));
	answer_deinit(&answer);
	answer = report_of_turns("1us");
	assert_null(warning_with(&answer, "--sampler timer"));
	answer_deinit(&answer);
}

TEST(what_the_timer_sampler_never_saw_is_not_called_work)
{
	struct answer answer = report_of(run_of_text("run millicores=2000 sampler=timer\n0 t1 start\n1ms t1 entry\n"
						     "10ms t1 clock cpu=10ms\n1s t1 exit\n"));
	assert_string_equal(answer_get(&answer, "limit_kind").text, "unexplained");
	assert_near(figure_number(&answer, "busy_cores"), 0.01, 1e-9);
	assert_near(figure_number(&answer, "blind_share"), 0.99, 1e-9);
	answer_deinit(&answer);
}

TEST(spinning_and_atomics_may_hide_dependencies)
{
	static const char *const cases[][2] = { { "spin", "spins in await" }, { "atomic", "lock-free" } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *records = must_format("module id=m1 path=shop is_program\nframe id=f1 module=m1 hint=%s\n"
					    "symbol frame=f1 function=await\nstack id=s1 frame=f1\n"
					    "50ms t2 sample s1 weight=30ms\n",
					    cases[i][0]);
		expect_warning(records, cases[i][1]);
		free(records);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_verdict_names_a_lock_only_if_others_wait_for_it),
		cmocka_unit_test(a_lock_that_is_seldom_handed_over_is_named_all_the_same),
		cmocka_unit_test(the_verdict_tells_the_ways_of_computing_apart),
		cmocka_unit_test(the_verdict_names_what_the_run_waits_for),
		cmocka_unit_test(fixes_are_ranked_by_gain_and_not_by_heat),
		cmocka_unit_test(a_chain_of_wrappers_is_offered_once),
		cmocka_unit_test(a_library_is_offered_by_its_caller_or_its_entry_point),
		cmocka_unit_test(main_is_offered_only_by_its_hottest_line),
		cmocka_unit_test(twins_are_worth_nothing_alone_and_much_together),
		cmocka_unit_test(the_tables_account_for_every_thread_and_wait),
		cmocka_unit_test(each_doubt_is_a_warning),
		cmocka_unit_test(what_the_sampler_costs_at_wake_ups_is_left_out_and_told),
		cmocka_unit_test(what_the_timer_sampler_never_saw_is_not_called_work),
		cmocka_unit_test(spinning_and_atomics_may_hide_dependencies),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

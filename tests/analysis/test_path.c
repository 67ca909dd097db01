#include "analysis/path.h"
#include "support/answers.h"
#include "support/traces.h"

// Returns whether the answer warns of unexplained time.
static bool expect_rows(const char *text, const char *table, const char *keys, const char *expected)
{
	struct model model;
	load_text(&model, text);
	struct answer answer = { 0 };
	path_answer(&model, &answer);
	assert_owned_equal(rows_text(answer_table(&answer, table), keys), expected);
	assert_near(figure_number(&answer, "length_ns"), model.to_ns - model.from_ns, 0);
	bool warns = warning_with(&answer, "outside any call") != NULL;
	answer_deinit(&answer);
	model_deinit(&model);
	return warns;
}

TEST(the_path_follows_the_thread_that_was_waited_for)
{
	expect_rows(
		"0 t1 start\n10ms t2 start parent=t1\n10ms t3 start parent=t1\n20ms t1 wait join peer=t2\n"
		"40ms t2 sample worker;solve weight=60ms\n50ms t3 exit\n70ms t2 exit\n71ms t1 resume\n80ms t1 exit\n",
		"steps", "tid to_ns state function",
		"1 10ms running [unsampled], 2 70ms running solve, 1 71ms runnable -, 1 80ms running [unsampled]");
}

TEST(it_stays_with_a_joiner_that_came_last)
{
	expect_rows("0 t1 start\n10ms t2 start parent=t1\n30ms t2 exit\n50ms t1 wait join peer=t2\n50ms t1 resume\n"
		    "80ms t1 exit\n",
		    "steps", "tid from_ns to_ns", "1 0ms 80ms");
}

TEST(it_goes_through_a_lock_holder_and_its_wait_for_the_outside)
{
	assert_false(expect_rows("0 t1 start\n0 t2 start parent=t1\n5ms t2 acquire mutex:cache\n"
				 "10ms t2 wait read object=file:index stack=worker;fetch\n40ms t2 resume value=1\n"
				 "20ms t1 wait lock object=mutex:cache\n45ms t2 release mutex:cache\n45ms t1 resume\n"
				 "46ms t2 exit\n60ms t1 exit\n",
				 "steps", "tid to_ns waiting_for hand_over",
				 "2 10ms - -, 2 40ms reading index -, 2 45ms - lock cache, 1 60ms - -"));
}

TEST(it_does_not_end_in_a_thread_that_was_merely_left_waiting)
{
	expect_rows("0 t1 start\n1ms t2 start parent=t1\n2ms t2 wait semaphore object=semaphore:s\n50ms t1 exit\n"
		    "50.1ms t2 exit\n",
		    "steps", "tid state", "1 running");
}

TEST(unexplained_time_on_it_is_a_warning)
{
	assert_true(expect_rows("0 t1 start\n0 t1 on\n10ms t1 off\n40ms t1 on\n50ms t1 exit\n", "totals",
				"time_ns state", "30ms blocked, cause unknown, 20ms running"));
}

// Both runs of make start b as soon as a has ended; in the second it could have started b at once, given a token.
TEST(a_job_slot_is_told_from_a_dependency)
{
	expect_rows("0 t1 start pid=1 tid=1\n0 t1 exec make\n"
		    "1ms t2 start pid=2 tid=2 parent=t1\n1ms t2 exec \"cc a.c\"\n1ms t1 wait child\n40ms t2 exit\n"
		    "40ms t1 resume peer=t2\n"
		    "41ms t3 start pid=3 tid=3 parent=t1\n41ms t3 exec \"cc b.c\"\n41ms t1 wait child\n90ms t3 exit\n"
		    "90ms t1 resume peer=t3\n90ms t1 exit\n",
		    "commands", "command own_ns after", "make 2ms -, cc a.c 39ms -, cc b.c 49ms dependency");
	expect_rows(
		"0 t1 start pid=1 tid=1\n0 t1 exec make\n"
		"1ms t2 start pid=2 tid=2 parent=t1\n1ms t2 exec \"cc a.c\"\n1ms t1 wait poll object=pipe:tokens\n"
		"40ms t2 exit\n40ms t1 resume interrupted\n40ms t1 wait child\n40ms t1 resume peer=t2\n"
		"41ms t3 start pid=3 tid=3 parent=t1\n41ms t3 exec \"cc b.c\"\n41ms t1 wait child\n90ms t3 exit\n"
		"90ms t1 resume peer=t3\n90ms t1 wait write object=pipe:tokens\n90ms t1 resume value=1\n90ms t1 exit\n",
		"commands", "command own_ns after", "make 2ms -, cc a.c 39ms -, cc b.c 49ms job slot");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_path_follows_the_thread_that_was_waited_for),
		cmocka_unit_test(it_stays_with_a_joiner_that_came_last),
		cmocka_unit_test(it_goes_through_a_lock_holder_and_its_wait_for_the_outside),
		cmocka_unit_test(it_does_not_end_in_a_thread_that_was_merely_left_waiting),
		cmocka_unit_test(unexplained_time_on_it_is_a_warning),
		cmocka_unit_test(a_job_slot_is_told_from_a_dependency),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

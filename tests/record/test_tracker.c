#include "base/duration.h"
#include "record/command_line.h"
#include "record/tracker_owner.h"
#include "text_sink.h"

#define MS MILLISECOND_NS

TEST(an_id_used_twice_is_two_threads)
{
	struct text_sink text;
	struct tracker *tracker = tracker_create(text_sink_init(&text), 0);
	uint32_t first = tracker_started(tracker, 10, 10, 0, 0);
	uint32_t early = tracker_started(tracker, 10, 11, 10, 1 * MS);
	tracker_exited(tracker, early, 2 * MS);
	uint32_t late = tracker_started(tracker, 10, 11, 10, 3 * MS);
	assert_int_not_equal(early, late);
	assert_int_equal(tracker_thread(tracker, 11, 2 * MS), early);
	assert_int_equal(tracker_thread(tracker, 11, 3 * MS), late);
	assert_int_equal(tracker_thread(tracker, 12, 3 * MS), 0);
	assert_int_equal(tracker_space(tracker, late, 3 * MS), tracker_space(tracker, first, 0));

	// A parent may reap a child long after its exit.
	tracker_exited(tracker, late, 4 * MS);
	tracker_forget(tracker, 100 * MS);
	assert_int_equal(tracker_thread(tracker, 11, 200 * MS), late);
	assert_int_equal(tracker_live_count(tracker), 1);
	tracker_destroy(tracker);
	text_sink_deinit(&text);
}

TEST(fork_and_exec_each_make_a_space)
{
	struct text_sink text;
	struct tracker *tracker = tracker_create(text_sink_init(&text), 0);
	uint32_t parent = tracker_space(tracker, tracker_started(tracker, 10, 10, 0, 0), 0);
	tracker_mapped(tracker, parent, &(struct tracker_mapping){ 0x1000, 0x1000, 0x5000, 1, 2, .is_shared = true });
	uint32_t child = tracker_started(tracker, 20, 20, 10, 1 * MS);
	tracker_executed(tracker, child, 2 * MS);
	uint32_t forked = tracker_space(tracker, child, 1 * MS), executed = tracker_space(tracker, child, 2 * MS);
	assert_true(forked != parent && executed != forked && executed != parent);

	assert_int_equal(tracker_place(tracker, forked, 0x1040).offset_bytes, 0x5040);
	assert_int_equal(tracker_place(tracker, forked, 0x1040).file, tracker_place(tracker, parent, 0x1040).file);
	assert_int_equal(tracker_place(tracker, executed, 0x1040).file, 0);
	tracker_destroy(tracker);
	text_sink_deinit(&text);
}

TEST(a_thread_that_calls_exec_takes_over_the_first_id)
{
	struct text_sink text;
	struct tracker *tracker = tracker_create(text_sink_init(&text), 0);
	uint32_t first = tracker_started(tracker, 10, 10, 0, 0), second = tracker_started(tracker, 10, 11, 10, 1 * MS);
	tracker_exited(tracker, first, 2 * MS);
	assert_int_equal(tracker_live_thread(tracker, 10, 10, 3 * MS), second);
	assert_int_equal(tracker_live_count(tracker), 1);
	tracker_destroy(tracker);
	text_sink_deinit(&text);
}

TEST(a_thread_found_running_has_been_on_since_its_start)
{
	struct text_sink text;
	struct tracker *tracker = tracker_create(text_sink_init(&text), 0);
	uint32_t thread = tracker_started(tracker, 10, 10, 0, 1 * MS);
	text_sink_take(&text);
	tracker_switched_off(tracker, thread, 3, true, 5 * MS);
	tracker_switched_on(tracker, thread, 2, 7 * MS);
	assert_string_equal(text_sink_take(&text), "1ms t1 on cpu=3\n5ms t1 off preempted=1\n7ms t1 on cpu=2\n");
	assert_int_equal(tracker_cpu_ns(tracker, 10 * MS), 7 * MS);
	tracker_destroy(tracker);
	text_sink_deinit(&text);
}

TEST(arguments_are_quoted_for_a_shell)
{
	assert_owned_equal(command_line_quote((char *[]){ "./a", "-x=1", "two words", "", "it's", "$HOME", "é", NULL }),
			   "./a -x=1 'two words' '' 'it'\\''s' '$HOME' é");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_id_used_twice_is_two_threads),
		cmocka_unit_test(fork_and_exec_each_make_a_space),
		cmocka_unit_test(a_thread_that_calls_exec_takes_over_the_first_id),
		cmocka_unit_test(a_thread_found_running_has_been_on_since_its_start),
		cmocka_unit_test(arguments_are_quoted_for_a_shell),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

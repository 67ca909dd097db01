// The budget of each thread, the lives of threads and objects, and the kept part of a trace.
#include "load/describe.h"

static void expect_t1(const char *text, const char *expected)
{
	struct model model;
	load_text(&model, text);
	expect_spans(thread_with_tid(&model, 1), expected);
	model_deinit(&model);
}

TEST(switches_and_wakers_part_a_life_into_three_states)
{
	struct model model;
	load_text(&model, "0 t1 start\n0 t2 start parent=t1\n1ms t1 on\n10ms t1 off preempted\n14ms t1 on\n"
			  "19ms t1 wait semaphore object=semaphore:s\n20ms t1 off\n50ms t2 wake semaphore:s\n"
			  "53ms t1 on\n54ms t1 resume\n60ms t1 off\n67ms t1 on\n70ms t1 exit\n");
	const struct thread *thread = thread_with_tid(&model, 1);
	expect_spans(thread, "runnable 0-1, running 1-10, runnable 10-14, running 14-20, waiting 20-50, "
			     "runnable 50-53, running 53-60, waiting 60-67, running 67-70");
	expect_blocks(&model, 1, "semaphore t2 at 50, unknown unexplained");
	assert_int_equal(thread->state_ns[STATE_RUNNING], MS(25));
	assert_int_equal(thread->state_ns[STATE_RUNNABLE], MS(8));
	assert_int_equal(thread->state_ns[STATE_WAITING], MS(37));
	assert_int_equal(thread->unexplained_ns, MS(7));
	assert_int_equal(thread_ran_ns(thread, MS(55)), MS(17));
	model_deinit(&model);
}

TEST(a_sleeper_is_runnable_from_its_deadline)
{
	expect_t1("0 t1 start\n5ms t1 wait sleep timeout=10ms\n18ms t1 resume\n20ms t1 exit\n",
		  "running 0-5, waiting 5-15, runnable 15-18, running 18-20");
}

TEST(a_call_that_kept_its_core_was_running)
{
	expect_t1("0 t1 start\n0 t1 on\n5ms t1 wait read object=file:data\n15ms t1 resume value=9\n20ms t1 exit\n",
		  "running 0-20");
}

TEST(a_yield_waits_only_for_a_core)
{
	expect_t1("0 t1 start\n0 t1 on\n5ms t1 wait yield\n5ms t1 off\n9ms t1 on\n9ms t1 resume\n20ms t1 exit\n",
		  "running 0-5, runnable 5-9, running 9-20");
}

TEST(records_need_not_be_in_time_order)
{
	expect_t1("20ms t1 exit\n15ms t1 resume\n14ms t1 on\n5ms t1 wait io\n6ms t1 off\n0 t1 on\n0 t1 start\n",
		  "running 0-6, waiting 6-14, running 14-20");
}

TEST(clocks_place_lost_time_in_the_call_that_blocked)
{
	expect_t1("0 t1 start\n0 t1 clock\n10ms t1 wait read object=file:data\n20ms t1 resume value=9\n"
		  "20ms t1 wait semaphore object=semaphore:s\n26ms t1 resume timeout\n"
		  "30ms t1 clock cpu=20ms blocks=2\n30ms t1 exit\n",
		  "running 0-16, waiting 16-20, waiting 20-26, running 26-30");
}

TEST(clocks_tell_preemption_from_an_unexplained_block)
{
	expect_t1("0 t1 start\n0 t1 clock\n1ms t1 progress p\n30ms t1 clock cpu=20ms\n30ms t1 exit\n",
		  "running 0-20, runnable 20-30");
	expect_t1("0 t1 start\n0 t1 clock\n1ms t1 progress p\n30ms t1 clock cpu=20ms blocks=1\n30ms t1 exit\n",
		  "running 0-20, waiting 20-30");
}

TEST(threads_are_numbered_by_their_start_and_know_their_process)
{
	struct model model;
	load_text(&model,
		  "9ms t7 start pid=20 tid=21 parent=t5\n5ms t5 start pid=20 tid=20 parent=t9\n"
		  "7ms t5 exec \"cc -c a.c\"\n0 t9 start pid=10 tid=10\n0 t9 name make\n0 t9 exec \"make -j2\"\n"
		  "30ms end\n");
	const struct thread *threads = model.threads.items;
	assert_int_equal(model.threads.count, 4);
	assert_int_equal(threads[3].tid, 21);
	assert_int_equal(threads[3].parent, 2);
	assert_int_equal(threads[3].leader, 2);
	assert_int_equal(threads[3].to_ns, MS(30));
	assert_string_equal(threads[3].name, "make");
	assert_string_equal(thread_command(&model, &threads[2], MS(6)), "make -j2");
	assert_string_equal(thread_command(&model, &threads[3], MS(10)), "cc -c a.c");
	assert_false(model.is_partial);
	model_deinit(&model);
}

TEST(a_thread_that_ends_with_its_process_was_cut_off)
{
	struct model model;
	load_text(&model, "0 t1 start\n0 t2 start parent=t1\n0 t3 start parent=t1\n0 t4 start parent=t1\n"
			  "1ms t3 wait sleep\n10ms t4 exit\n50ms t1 exit\n50ms t2 exit\n50ms t3 exit\n");
	for (int32_t tid = 1; tid <= 4; tid++)
		assert_int_equal(thread_with_tid(&model, tid)->is_cut_off, tid == 2 || tid == 3);
	model_deinit(&model);
}

static const char long_trace[] = "0 t1 start\n0 t2 start parent=t1\n5ms t2 exit\n"
				 "8ms t1 enter frame\n9ms t1 acquire mutex:m\n10ms t1 sample main;early\n"
				 "12ms t1 wait sleep\n30ms t1 resume\n35ms t1 sample main;late\n"
				 "40ms t1 release mutex:m\n45ms t1 wait io\n60ms t1 resume\n61ms t1 leave frame\n"
				 "70ms t3 start parent=t1\n80ms t3 exit\n90ms t1 exit\n";

static void expect_middle(struct model *model)
{
	const struct thread *thread = thread_with_tid(model, 1);
	assert_int_equal(model->threads.count, 2);
	assert_int_equal(model->from_ns, MS(20));
	assert_true(model->is_partial);
	expect_spans(thread, "waiting 20-30, running 30-45, waiting 45-50");
	assert_int_equal(thread->samples.count, 1);
	assert_int_equal(thread->events.items[1].kind, EVENT_ENTER);
	assert_int_equal(thread->events.items[2].kind, EVENT_ACQUIRE);
	assert_true(vec_last(&thread->events)[-1].flags & EVENT_UNFINISHED);
	assert_int_equal(model->unmatched_events + model->warnings.count, 0);
	model_deinit(model);
}

TEST(a_part_keeps_what_was_held_and_under_way)
{
	struct model model;
	load_text_between(&model, long_trace, MS(20), MS(50));
	expect_middle(&model);
	char text[sizeof long_trace + 20];
	snprintf(text, sizeof text, "%s20ms window\n", long_trace);
	load_text_between(&model, text, 0, MS(50));
	expect_middle(&model);
}

TEST(an_empty_part_or_trace_is_an_error)
{
	struct model model;
	struct error *error = try_load_text(&model, long_trace, (struct load_options){ .from_ns = MS(91) });
	assert_true(error && error->is_usage);
	assert_contains(error->remedy, "90");
	error_destroy(error);
	error = try_load_text(&model, "note hello\n", (struct load_options){ 0 });
	assert_true(error && !error->is_usage);
	assert_contains(error->message, "no thread");
	error_destroy(error);
}

TEST(a_part_counts_only_its_own_interference_and_losses)
{
	struct model model;
	load_text_between(&model,
			  "0 t1 start\n10ms machine stolen=4ms\n20ms machine stolen=5ms\n30ms machine stolen=15ms\n"
			  "5ms lost count=100\n15ms lost count=7\n40ms t1 exit\n",
			  MS(15), MS(20));
	assert_int_equal(model.interference.stolen_ns, MS(0.5));
	assert_int_equal(model.lost_records, 7);
	model_deinit(&model);
}

TEST(events_without_a_partner_are_counted_and_left_out)
{
	struct model model;
	load_text(&model, "0 t1 start\n1ms t1 release mutex:m\n2ms t1 resume\n3ms t1 wait io\n4ms t1 wait sleep\n"
			  "6ms t1 resume\n7ms t1 enter frame\n9ms t1 exit\n");
	assert_int_equal(model.unmatched_events, 3);
	expect_blocks(&model, 1, "sleep outside");
	assert_int_equal(model.warnings.count, 1);
	assert_contains(model.warnings.items[0], "region 'frame' is unbalanced");
	model_deinit(&model);
}

TEST(a_forked_child_may_release_what_its_parent_held)
{
	struct model model;
	load_text(&model, "0 t1 start pid=1 tid=1\n1ms t1 acquire mutex:m\n2ms t2 start pid=2 tid=2 parent=t1\n"
			  "3ms t1 release mutex:m\n3ms t2 release mutex:m\n");
	assert_int_equal(model.unmatched_events, 0);
	model_deinit(&model);
}

static const struct object *object_at(const struct model *model, int32_t tid, int64_t time_ns)
{
	const struct thread *thread = thread_with_tid(model, tid);
	return event_object(model, &thread->events.items[count_until(&thread->events, time_ns) - 1]);
}

TEST(an_address_is_a_new_object_in_each_life)
{
	struct model model;
	load_text(&model,
		  "object id=o1 kind=mutex\n0 t1 start\n0 t2 start parent=t1\n"
		  "1ms t1 init o1 site=make@cart.c:12\n2ms t1 acquire o1 site=use\n3ms t1 release o1\n"
		  "4ms t2 acquire o1\n5ms t2 release o1\n6ms t1 destroy o1\n"
		  "7ms t1 init o1 site=make@cart.c:12\n8ms t2 acquire o1\n9ms t2 release o1\n10ms t1 destroy o1\n"
		  "11ms t1 acquire o1 site=other\n12ms t1 release o1\n20ms end\n");
	const struct object *first = object_at(&model, 1, MS(2));
	const struct object *second = object_at(&model, 2, MS(8));
	const struct object *third = object_at(&model, 1, MS(11));
	assert_ptr_equal(first, object_at(&model, 2, MS(4)));
	assert_ptr_not_equal(first, second);
	assert_true(first->is_shared && !second->is_shared);
	assert_string_equal(second->name, "cart.c:12");
	assert_string_equal(third->name, "other");
	assert_true(first->family == second->family && first->family != third->family);
	model_deinit(&model);
}

TEST(an_object_may_be_destroyed_before_its_waiter_resumes)
{
	struct model model;
	load_text(&model, "0 t1 start\n0 t2 start parent=t1\n1ms t1 wait semaphore object=semaphore:s\n"
			  "5ms t2 wake semaphore:s\n6ms t2 destroy semaphore:s\n7ms t1 resume\n20ms end\n");
	expect_blocks(&model, 1, "semaphore t2 at 5");
	model_deinit(&model);
}

TEST(an_array_of_locks_is_one_family)
{
	struct model model;
	load_text(&model, "0 t1 start\n1ms t1 acquire mutex:shards[3].lock\n2ms t1 acquire mutex:shards[12].lock\n"
			  "9ms end\n");
	assert_string_equal(object_at(&model, 1, MS(2))->name, "shards[].lock");
	assert_int_equal(object_at(&model, 1, MS(1))->family, object_at(&model, 1, MS(2))->family);
	model_deinit(&model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(switches_and_wakers_part_a_life_into_three_states),
		cmocka_unit_test(a_sleeper_is_runnable_from_its_deadline),
		cmocka_unit_test(a_call_that_kept_its_core_was_running),
		cmocka_unit_test(a_yield_waits_only_for_a_core),
		cmocka_unit_test(records_need_not_be_in_time_order),
		cmocka_unit_test(clocks_place_lost_time_in_the_call_that_blocked),
		cmocka_unit_test(clocks_tell_preemption_from_an_unexplained_block),
		cmocka_unit_test(threads_are_numbered_by_their_start_and_know_their_process),
		cmocka_unit_test(a_thread_that_ends_with_its_process_was_cut_off),
		cmocka_unit_test(a_part_keeps_what_was_held_and_under_way),
		cmocka_unit_test(an_empty_part_or_trace_is_an_error),
		cmocka_unit_test(a_part_counts_only_its_own_interference_and_losses),
		cmocka_unit_test(events_without_a_partner_are_counted_and_left_out),
		cmocka_unit_test(a_forked_child_may_release_what_its_parent_held),
		cmocka_unit_test(an_address_is_a_new_object_in_each_life),
		cmocka_unit_test(an_object_may_be_destroyed_before_its_waiter_resumes),
		cmocka_unit_test(an_array_of_locks_is_one_family),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

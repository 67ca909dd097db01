// Who ended each kind of wait. Where it can be done, a third thread does something that looks like it but did not.
#include "base/memory.h"
#include "load/describe.h"

// Three threads of one process, t1 to t3, that live from 0 to 100 ms unless the records say otherwise.
static void expect_t1(const char *records, const char *expected)
{
	char *text = must_format("0 t1 start\n0 t2 start parent=t1\n0 t3 start parent=t1\n%s\n100ms end\n", records);
	struct model model;
	load_text(&model, text);
	expect_blocks(&model, 1, expected);
	model_deinit(&model);
	free(text);
}

TEST(a_lock_is_handed_over_by_its_holder)
{
	expect_t1("5ms t2 acquire mutex:a\n10ms t1 wait lock object=mutex:a\n30ms t2 release mutex:a\n"
		  "20ms t3 acquire mutex:b\n30.5ms t3 release mutex:b\n31ms t1 resume",
		  "lock t2 at 30");
}

TEST(a_release_may_be_stamped_just_before_the_wait_that_it_ends)
{
	expect_t1("5ms t2 acquire mutex:a\n9.99ms t2 release mutex:a\n10ms t1 wait lock object=mutex:a\n11ms t1 resume",
		  "lock t2 at 9.99");
}

TEST(a_writer_is_woken_by_the_last_reader)
{
	expect_t1("5ms t2 acquire rwlock:a shared\n6ms t3 acquire rwlock:a shared\n10ms t1 wait lock object=rwlock:a\n"
		  "20ms t2 release rwlock:a\n30ms t3 release rwlock:a\n31ms t1 resume",
		  "lock t3 at 30");
}

TEST(each_signal_wakes_one_waiter_and_a_broadcast_all)
{
	static const char waits[] =
		"1ms t1 acquire mutex:m\n2ms t1 wait condition object=condition:c mutex=m\n"
		"3ms t3 acquire mutex:m\n4ms t3 wait condition object=condition:c mutex=m\n"
		"22ms t3 resume\n22.5ms t3 release mutex:m\n23ms t1 resume\n24ms t1 release mutex:m\n";
	char *signals = must_format("%s20ms t2 wake condition:c\n21ms t2 wake condition:c", waits);
	char *broadcast = must_format("%s20ms t2 wake condition:c all\n21ms t2 wake condition:c", waits);
	expect_t1(signals, "condition t2? at 21");
	expect_t1(broadcast, "condition t2? at 20");
	free(signals);
	free(broadcast);
}

TEST(a_second_block_in_a_condition_wait_is_for_its_mutex)
{
	expect_t1("0 t1 on\n1ms t1 acquire mutex:m\n2ms t1 wait condition object=condition:c mutex=m\n2ms t1 off\n"
		  "19ms t2 acquire mutex:m\n20ms t2 wake condition:c\n21ms t1 on\n22ms t1 off\n"
		  "30ms t2 release mutex:m\n31ms t1 on\n31ms t1 resume",
		  "condition t2? at 20, lock t2 at 30");
}

TEST(a_wait_that_timed_out_was_for_the_outside)
{
	expect_t1("1ms t1 acquire mutex:m\n2ms t1 wait condition object=condition:c mutex=m\n"
		  "19.9ms t2 wake condition:c\n20ms t1 resume timeout",
		  "condition outside");
	expect_t1("2ms t1 wait sleep timeout=10ms\n13ms t1 resume", "sleep outside");
}

TEST(a_semaphore_is_ended_by_a_post)
{
	expect_t1("2ms t1 wait semaphore object=semaphore:s\n20ms t2 wake semaphore:s\n20.5ms t3 wake semaphore:s\n"
		  "21ms t1 resume",
		  "semaphore t2 at 20");
}

TEST(a_barrier_is_opened_by_the_last_to_arrive)
{
	expect_t1("2ms t1 wait barrier object=barrier:b\n10ms t2 wait barrier object=barrier:b\n"
		  "20ms t3 wait barrier object=barrier:b\n20ms t3 resume\n20.1ms t3 wait barrier object=barrier:b\n"
		  "21ms t1 resume\n21ms t2 resume\n25ms t1 wait barrier object=barrier:b\n"
		  "40ms t2 wait barrier object=barrier:b\n40ms t2 resume\n41ms t1 resume\n41ms t3 resume",
		  "barrier t3 at 20, barrier t2 at 40");
}

TEST(a_futex_without_a_wake_is_unexplained)
{
	expect_t1("2ms t1 wait futex object=futex:f\n20ms t2 wake futex:f\n21ms t1 resume\n"
		  "30ms t1 wait futex object=futex:f\n40ms t2 wake futex:g\n41ms t1 resume",
		  "futex t2? at 20, futex unexplained");
}

TEST(a_join_ends_with_its_thread)
{
	expect_t1("2ms t1 wait join peer=t2\n20ms t2 exit\n20.5ms t3 exit\n21ms t1 resume", "join t2 at 20");
	expect_t1("2ms t1 wait join\n21ms t1 resume peer=t2\n21.1ms t2 exit", "join t2 at 21");
}

TEST(a_child_ends_with_its_last_thread)
{
	expect_t1("1ms t4 start pid=4 tid=4 parent=t1\n2ms t5 start pid=4 tid=5 parent=t4\n3ms t1 wait child\n"
		  "10ms t4 exit\n20ms t5 exit\n60ms t1 resume peer=t4",
		  "child t5 at 20");
}

TEST(a_vfork_ends_with_the_exec)
{
	expect_t1("1ms t4 start pid=4 tid=4 parent=t1\n1ms t1 wait vfork peer=t4\n5ms t4 exec cc\n6ms t1 resume\n"
		  "50ms t4 exit",
		  "vfork t4 at 5");
}

TEST(a_signal_comes_from_its_sender_or_from_a_child)
{
	expect_t1("2ms t1 wait signal\n20ms t2 kill t1 signal=10\n21ms t1 resume value=10", "signal t2 at 20");
	expect_t1("1ms t4 start pid=4 tid=4 parent=t1\n2ms t1 wait signal\n20ms t4 exit\n21ms t1 resume interrupted",
		  "signal t4? at 20");
	expect_t1("2ms t1 wait signal\n21ms t1 resume value=2", "signal outside");
}

TEST(a_pipe_wakes_its_reader_and_its_writer)
{
	expect_t1("2ms t1 wait read object=pipe:p\n20ms t2 wait write object=pipe:p\n20ms t2 resume value=9\n"
		  "20.5ms t3 wait write object=pipe:other\n20.5ms t3 resume value=9\n21ms t1 resume value=9\n"
		  "30ms t1 wait read object=pipe:p\n40ms t2 close pipe:p\n41ms t1 resume",
		  "read t2 at 20, read t2 at 40");
	expect_t1("2ms t1 wait write object=pipe:p\n20ms t2 wait read object=pipe:p\n20ms t2 resume value=9\n"
		  "21ms t1 resume value=9",
		  "write t2 at 20");
	expect_t1("2ms t1 wait read object=pipe:p\n21ms t1 resume value=9", "read outside");
}

TEST(a_pipe_is_closed_by_the_end_of_its_writer)
{
	expect_t1("1ms t4 start pid=4 tid=4 parent=t1\n2ms t4 wait write object=pipe:p\n2ms t4 resume value=9\n"
		  "3ms t1 wait read object=pipe:p\n3ms t1 resume value=9\n4ms t1 wait read object=pipe:p\n"
		  "20ms t4 exit\n22ms t1 resume",
		  "read t4 at 20");
}

TEST(a_socket_is_woken_through_its_peer)
{
	expect_t1("peer a=socket:client b=socket:server\n2ms t1 wait accept object=socket:listener\n"
		  "10ms t2 wait connect object=socket:client\n10ms t2 resume\n11ms t1 resume object=socket:server\n"
		  "12ms t1 wait read object=socket:server\n20ms t2 wait write object=socket:client\n"
		  "20ms t2 resume value=5\n21ms t1 resume value=5\n"
		  "22ms t1 wait read object=socket:remote\n30ms t1 resume value=5",
		  "accept t2 at 10, read t2 at 20, read outside");
}

TEST(a_poll_waited_for_what_was_read_next)
{
	expect_t1("2ms t1 wait poll\n20ms t2 wait write object=pipe:p\n20ms t2 resume value=9\n21ms t1 resume value=1\n"
		  "22ms t1 wait read object=pipe:p\n22ms t1 resume value=9",
		  "poll t2 at 20");
	expect_t1("2ms t1 wait poll\n20.9ms t2 wait write object=pipe:p\n20.9ms t2 resume value=9\n"
		  "21ms t1 resume value=1\n22ms t1 wait read object=socket:remote\n22ms t1 resume value=9",
		  "poll outside");
}

TEST(a_wait_that_never_ended_has_no_waker)
{
	expect_t1("2ms t1 wait semaphore object=semaphore:s", "semaphore some thread");
	expect_t1("2ms t1 wait read object=terminal:tty", "read outside");
}

TEST(a_polled_flag_is_one_wait_for_whoever_set_it)
{
	struct model model;
	load_scene(&model, "main: spawn, work solve 41ms, set done, join\n"
			   "heart: until done, sleep beat 2ms, end");
	const struct thread *heart = thread_with_tid(&model, 2);
	assert_int_equal(heart->poll_loops.count, 1);
	assert_true(heart->poll_loops.items[0].is_certain);
	assert_int_equal(vec_last(&heart->blocks)->waker, 1);
	assert_int_equal(heart->blocks.items[0].cause, CAUSE_THREAD);
	model_deinit(&model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lock_is_handed_over_by_its_holder),
		cmocka_unit_test(a_release_may_be_stamped_just_before_the_wait_that_it_ends),
		cmocka_unit_test(a_writer_is_woken_by_the_last_reader),
		cmocka_unit_test(each_signal_wakes_one_waiter_and_a_broadcast_all),
		cmocka_unit_test(a_second_block_in_a_condition_wait_is_for_its_mutex),
		cmocka_unit_test(a_wait_that_timed_out_was_for_the_outside),
		cmocka_unit_test(a_semaphore_is_ended_by_a_post),
		cmocka_unit_test(a_barrier_is_opened_by_the_last_to_arrive),
		cmocka_unit_test(a_futex_without_a_wake_is_unexplained),
		cmocka_unit_test(a_join_ends_with_its_thread),
		cmocka_unit_test(a_child_ends_with_its_last_thread),
		cmocka_unit_test(a_vfork_ends_with_the_exec),
		cmocka_unit_test(a_signal_comes_from_its_sender_or_from_a_child),
		cmocka_unit_test(a_pipe_wakes_its_reader_and_its_writer),
		cmocka_unit_test(a_pipe_is_closed_by_the_end_of_its_writer),
		cmocka_unit_test(a_socket_is_woken_through_its_peer),
		cmocka_unit_test(a_poll_waited_for_what_was_read_next),
		cmocka_unit_test(a_wait_that_never_ended_has_no_waker),
		cmocka_unit_test(a_polled_flag_is_one_wait_for_whoever_set_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

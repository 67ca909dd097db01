// Each rule of the replay, beside a program that looks alike but to which it must not apply. Every expected time can be
// worked out from its script.
#include "support/predictions.h"

TEST(a_target_loses_its_share_and_no_other_code_does)
{
	struct run *run = run_of_scene("main: work load 40ms, work solve;inner 50ms, work solve 10ms");
	assert_takes_ms(run, "", 100);
	assert_takes_ms(run, "load=50%", 80);
	assert_takes_ms(run, "solve=50%", 70);
	assert_takes_ms(run, "inner=100%", 50);
	assert_takes_ms(run, "load=-100%", 140);
	assert_takes_ms(run, "load=50% inner=20%", 70);
	assert_takes_ms(run, "solve=50% inner=50%", 57.5);
	run_destroy(run);
}

TEST(work_beside_the_critical_path_gains_nothing_until_it_is_slower)
{
	struct run *run = run_of_scene("main: spawn, work near 60ms, join\n"
				       "other: work far 100ms");
	assert_takes_ms(run, "near=100%", 100);
	assert_takes_ms(run, "near=-100%", 120);
	assert_takes_ms(run, "far=20%", 80);
	assert_takes_ms(run, "far=90%", 60);
	run_destroy(run);
}

TEST(short_segments_share_the_samples_of_their_class)
{
	struct run *run =
		run_of_scene("main: repeat 1000, work think 230us, lock own, work update 80us, unlock own, end");
	assert_takes_ms(run, "update=100%", 230);
	assert_takes_ms(run, "think=100%", 80);
	run_destroy(run);
}

TEST(segments_that_a_sample_lengthened_stay_in_their_class)
{
	char *text = NULL;
	size_t size_bytes = 0;
	FILE *out = open_memstream(&text, &size_bytes);
	fputs("run sampler=perf period=1ms\n0 t1 start pid=1 tid=1\n", out);
	int us = 0;
	for (int i = 0; i < 1200; i++) {
		if (i % 6 == 0)
			fprintf(out, "%dus t1 sample main;step\n", us + 80);
		us += i % 6 ? 160 : 200;
		fprintf(out, "%dus t1 progress item\n", us);
	}
	fprintf(out, "%dus t1 exit\n", us);
	fclose(out);
	struct run *run = run_of_text(text);
	assert_takes_ms(run, "step=50%", 100);
	run_destroy(run);
	free(text);
}

// A class's mean would shorten both rounds by a half, and so the run.
TEST(long_segments_go_by_their_own_samples)
{
	struct run *run =
		run_of_scene("main: spawn, work early 50ms, barrier step 2, work late 50ms, barrier step 2, join\n"
			     "other: work steady 50ms, barrier step 2, work steady 10ms, barrier step 2");
	assert_takes_ms(run, "early=100%", 100);
	assert_takes_ms(run, "late=100%", 60);
	run_destroy(run);
}

TEST(waits_for_the_outside_shrink_but_waits_for_threads_do_not)
{
	struct run *run = run_of_scene("main: input load 30ms, sleep pause 20ms, spawn, join\n"
				       "other: work solve 50ms");
	assert_takes_ms(run, "load=50%", 85);
	assert_takes_ms(run, "pause=100%", 80);
	assert_takes_ms(run, "join=100%", 100);
	assert_takes_ms(run, "main=100%", 50);
	run_destroy(run);
}

TEST(threads_share_the_cores)
{
	struct run *run = run_of_scene("main: work setup 20ms, spawn, join\n"
				       "small*3: work little 20ms\n"
				       "large: work much 40ms");
	assert_takes_ms(run, "cores=4", 60);
	assert_takes_ms(run, "cores=2", 80);
	assert_takes_ms(run, "cores=1", 120);
	assert_takes_ms(run, "cores=0.5", 240);
	assert_takes_ms(run, "little=50%", 60);
	assert_takes_ms(run, "little=50% cores=1", 90);
	run_destroy(run);
}

TEST(waking_costs_what_it_was_measured_to)
{
	struct run *run = run_of_text("0 t1 start\n0 t2 start parent=t1\n0 t2 wait semaphore object=semaphore:go\n"
				      "10ms t1 wake semaphore:go\n12ms t2 resume\n20ms t1 exit\n22ms t2 exit\n");
	assert_near(run->replay.plan.wake_ns, MS(2), 0);
	assert_takes_ms(run, "", 22);
	assert_takes_ms(run, "thread:1=100%", 10); // The token is there at once, so nobody is woken.
	assert_takes_ms(run, "thread:1=50%", 17);
	run_destroy(run);
}

TEST(a_lock_goes_to_whoever_comes_first)
{
	struct run *run = run_of_scene("main: spawn, work prepare 40ms, lock table, work brief 10ms, unlock table, "
				       "work finish 50ms, join\n"
				       "other: work idle 20ms, lock table, work long 40ms, unlock table");
	assert_takes_ms(run, "", 120);
	assert_takes_ms(run, "prepare=100%", 60); // It would be 120 in the recorded order.
	assert_takes_ms(run, "prepare=25%", 120);
	run_destroy(run);
}

TEST(a_saturated_lock_sets_the_time)
{
	struct run *run =
		run_of_scene("main: spawn, join\n"
			     "worker*4: repeat 10, work outside 2ms, lock table, work inside 4ms, unlock table, end");
	assert_takes_ms(run, "", 162);
	assert_takes_ms(run, "outside=100%", 160);
	assert_takes_ms(run, "inside=50%", 82);
	assert_takes_ms(run, "lock:table=50%", 82);
	assert_takes_ms(run, "lock:table=100%", 20);
	run_destroy(run);
}

TEST(readers_share_a_lock_and_a_writer_does_not)
{
	struct run *run = run_of_scene("main: spawn, work prepare 30ms, lock rw, work change 20ms, unlock rw, join\n"
				       "reader*3: share rw, work scan 20ms, unlock rw");
	assert_takes_ms(run, "", 50);
	assert_takes_ms(run, "scan=-100%", 60);
	assert_takes_ms(run, "prepare=90%", 40);
	run_destroy(run);
}

TEST(a_deadlock_that_the_free_order_makes_is_broken)
{
	struct run *run =
		run_of_scene("main: spawn, work prepare 40ms, lock list, join, unlock list, work finish 10ms\n"
			     "other: work early 20ms, lock list, unlock list, work late 30ms");
	assert_takes_ms(run, "", 60);
	assert_takes_ms(run, "prepare=100%", 60);
	assert_takes_ms(run, "early=-200%", 100);
	run_destroy(run);
}

TEST(a_semaphore_is_a_pile_of_tokens)
{
	struct run *run = run_of_scene("main: post slots, post slots, spawn, join\n"
				       "worker*4: work arrive 10ms, pend slots, work use 20ms, post slots");
	assert_takes_ms(run, "", 50);
	assert_takes_ms(run, "use=50%", 30);
	assert_takes_ms(run, "arrive=100%", 40);
	run_destroy(run);
}

TEST(a_barrier_waits_for_its_slowest)
{
	struct run *run = run_of_scene("main: spawn, repeat 5, work heavy 20ms, barrier step 3, end, join\n"
				       "other*2: repeat 5, work light 12ms, barrier step 3, end");
	assert_takes_ms(run, "light=50%", 100);
	assert_takes_ms(run, "heavy=25%", 75);
	assert_takes_ms(run, "heavy=75%", 60);
	run_destroy(run);
}

// The consumer never waits after its first item, so no wait shows that it needs the others.
TEST(a_queue_carries_dependencies_that_never_blocked)
{
	struct run *run = run_of_scene("main: spawn, repeat 20, work make 3ms, put jobs, end, join\n"
				       "consumer: repeat 20, take jobs, work use 5ms, end");
	assert_takes_ms(run, "", 103);
	assert_takes_ms(run, "use=20%", 83);
	assert_takes_ms(run, "use=80%", 61);
	run_destroy(run);
}

TEST(a_plain_mutex_carries_none)
{
	struct run *run =
		run_of_scene("main: spawn, repeat 20, work make 3ms, lock jobs, unlock jobs, end\n"
			     "consumer: repeat 20, lock jobs, unlock jobs, work use 5ms, end, work tail 50ms");
	assert_takes_ms(run, "use=80%", 70);
	run_destroy(run);
}

TEST(a_full_queue_holds_its_producer_back)
{
	struct run *run = run_of_scene("main: spawn, repeat 20, work make 1ms, put jobs 2, end, work tail 50ms, join\n"
				       "consumer: repeat 20, take jobs, work use 5ms, end");
	assert_takes_ms(run, "", 136); // The last put follows the 18th take.
	assert_takes_ms(run, "make=100%", 135);
	assert_takes_ms(run, "use=60%", 85);
	run_destroy(run);
}

TEST(a_queue_that_was_never_full_may_have_any_room)
{
	struct run *run = run_of_scene("main: spawn, repeat 40, work make 5ms, put jobs, end, work tail 200ms, join\n"
				       "consumer: repeat 40, take jobs, work use 4ms, end");
	struct prediction prediction = predict(&run->replay, "make=100%");
	assert_true(prediction.low <= 1 - 352.0 / 400); // With room for one.
	assert_true(prediction.high >= 0.5);
	prediction = predict(&run->replay, "make=10%");
	assert_near(prediction.gain, 0.05, 0.002);
	assert_true(prediction.high - prediction.low < 0.02);
	run_destroy(run);
}

TEST(a_read_needs_the_write_of_its_bytes)
{
	struct run *run = run_of_scene("main: spawn, repeat 20, work make 3ms, write data 100, end, join\n"
				       "reader: repeat 10, read data 200, work use 10ms, end");
	assert_takes_ms(run, "", 106);
	assert_takes_ms(run, "use=90%", 61);
	assert_takes_ms(run, "make=100%", 100);
	run_destroy(run);
}

TEST(a_write_needs_room_in_the_pipe)
{
	static const char script[] =
		"main: spawn, repeat 20, work make 5ms, write data %d, end, work tail 100ms, join\n"
		"reader: repeat 20, read data %d, work use 4ms, end";
	for (int bytes = 16; bytes <= 16384; bytes *= 1024) {
		char *text = must_format(script, bytes, bytes);
		struct run *run = run_of_scene(text);
		assert_takes_ms(run, "make=100%", bytes == 16 ? 100 : 160); // Four fit, so the last follows read 16.
		run_destroy(run);
		free(text);
	}
}

TEST(a_pool_gives_each_task_to_a_free_worker)
{
	struct run *run = run_of_scene("main: spawn, repeat 24, put jobs, end, close jobs, join\n"
				       "worker*2: serve jobs, work task 10ms, end");
	assert_takes_ms(run, "", 120);
	assert_takes_ms(run, "thread:worker1=50%", 80);
	assert_takes_ms(run, "workers=1", 240);
	assert_takes_ms(run, "workers=6", 40);
	assert_near(predict(&run->replay, "workers=100").predicted_ns, MS(10), MS(1)); // They wake one by one.
	assert_takes_ms(run, "workers=6 cores=3", 80);
	assert_takes_ms(run, "workers=4 task=50%", 30);
	run_destroy(run);
}

TEST(more_workers_do_not_help_a_starved_pool)
{
	struct run *run = run_of_scene("main: spawn, repeat 20, work make 5ms, put jobs, end, close jobs, join\n"
				       "worker*3: serve jobs, work task 10ms, end");
	assert_takes_ms(run, "workers=8", 110);
	assert_takes_ms(run, "workers=1", 205);
	assert_takes_ms(run, "workers=4 make=100%", 50);
	run_destroy(run);
}

TEST(buffers_hold_added_workers_back_unless_they_grow_too)
{
	struct run *run = run_of_scene(
		"main: spawn, repeat 3, put free, end, repeat 48, take free, put jobs, end, close jobs, join\n"
		"worker*2: serve jobs, work task 10ms, put free, end");
	assert_takes_ms(run, "workers=8", 160);
	assert_true(predict(&run->replay, "workers=8").high > 0.74);
	assert_near(replay_gain(&run->replay, &(struct change){ .workers = 8, .grows_buffers = true }), 0.75, 0.01);
	run_destroy(run);
}

TEST(a_counter_under_a_mutex_is_a_pool)
{
	struct run *run = run_of_scene("main: spawn, join\n"
				       "worker*2: draw next 25, work task 10ms, end");
	assert_takes_ms(run, "", 130);
	assert_takes_ms(run, "thread:worker2=75%", 50);
	assert_takes_ms(run, "workers=5", 50);
	run_destroy(run);
}

TEST(workers_are_a_pool_though_another_thread_takes_their_lock)
{
	struct run *run = run_of_scene("main: spawn, draw next 1, work look 1ms, end, join\n"
				       "worker*2: draw next 26, work task 10ms, end");
	assert_int_equal(run->replay.plan.pools.count, 1);
	assert_int_equal(run->replay.plan.pools.items[0].workers, 2);
	run_destroy(run);
}

TEST(threads_that_own_their_work_are_no_pool)
{
	struct run *run = run_of_scene("main: spawn, join\n"
				       "worker: repeat 5, lock sum, unlock sum, work task 10ms, end\n"
				       "worker: repeat 15, lock sum, unlock sum, work task 10ms, end");
	assert_int_equal(run->replay.plan.pools.count, 0);
	assert_takes_ms(run, "", 150);
	assert_takes_ms(run, "thread:2=50%", 150);
	run_destroy(run);
}

TEST(threads_that_end_together_in_different_code_are_no_pool)
{
	struct run *run = run_of_scene("main: spawn, join\n"
				       "worker: repeat 90, work paint 2ms, lock sum, unlock sum, end\n"
				       "worker: repeat 30, work simulate 6ms, lock sum, unlock sum, end");
	assert_takes_ms(run, "paint=50%", 180);
	run_destroy(run);
}

TEST(a_worker_that_a_long_task_kept_from_the_others_is_still_in_its_pool)
{
	struct run *run =
		run_of_scene("main: spawn, join\n"
			     "worker: repeat 30, lock next, unlock next, work parse 2ms, end, "
			     "lock next, unlock next, work link 201ms, lock next, unlock next\n"
			     "worker: repeat 30, lock next, unlock next, work parse 2ms, end, "
			     "repeat 100, lock next, unlock next, work pack 2ms, end, lock next, unlock next");
	assert_near(predict(&run->replay, "link=90%").gain, 0.35, 0.01);
	run_destroy(run);
}

TEST(a_wait_for_a_file_lock_that_was_given_up_keeps_its_length)
{
	struct run *run =
		run_of_text("0 t1 start\n50ms t1 sample main;solve weight=100ms\n"
			    "100ms t1 wait futex object=file:db\n400ms t1 resume interrupted\n400ms t1 exit\n");
	assert_takes_ms(run, "solve=50%", 350);
	run_destroy(run);
}

TEST(a_heartbeat_stops_when_the_work_does)
{
	struct run *run = run_of_scene("main: spawn, work solve 201ms, set done, join\n"
				       "heart: until done, sleep beat 2ms, end");
	assert_near(predict(&run->replay, "solve=50%").gain, 0.5, 0.015);
	run_destroy(run);
}

TEST(workers_that_nap_and_end_together_do_not_poll_for_each_other)
{
	struct run *run =
		run_of_scene("main: spawn, join\n"
			     "worker*3: repeat 30, work outside 1ms, lock log, sleep inside 2ms, unlock log, end");
	assert_takes_ms(run, "", 181);
	assert_takes_ms(run, "inside=50%", 91);
	run_destroy(run);
}

TEST(polling_may_back_off_by_any_factor)
{
	char *text = NULL;
	size_t size_bytes = 0;
	FILE *out = open_memstream(&text, &size_bytes);
	fputs("run millicores=2000 sampler=timer period=1ms\n0 t1 start pid=1 tid=1\n0 t2 start pid=1 tid=2 parent=t1\n"
	      "50ms t2 sample work;solve weight=100ms\n100ms t2 exit\n",
	      out);
	int us = 10;
	for (int nap_us = 300; us < 100000; us += nap_us + 10, nap_us = nap_us * 13 / 10)
		fprintf(out, "%dus t1 wait sleep stack=main;pause\n%dus t1 off\n%dus t1 on\n%dus t1 resume\n", us, us,
			us + nap_us, us + nap_us);
	fprintf(out, "%dus t1 exit\n", us);
	fclose(out);
	struct run *run = run_of_text(text);
	assert_near(predict(&run->replay, "solve=50%").gain, 0.45, 0.1);
	run_destroy(run);
	free(text);
}

TEST(a_fixed_number_of_sleeps_keeps_its_length)
{
	struct run *run = run_of_scene("main: spawn, work solve 101ms, join\n"
				       "pacer: repeat 100, sleep beat 2ms, end");
	assert_takes_ms(run, "solve=50%", 200);
	assert_takes_ms(run, "beat=25%", 150);
	run_destroy(run);
}

// Only the producer ever waits, for room; that the consumer needs its items leaves no record.
TEST(the_range_covers_what_a_futex_hides)
{
	struct run *run =
		run_of_scene("main: wake room, wake room, spawn, "
			     "repeat 40, await room, work make 4ms, wake items, end, join\n"
			     "consumer: repeat 40, await items, work use 5ms, wake room, end, work tail 100ms");
	struct prediction prediction = predict(&run->replay, "use=80%");
	double truth = 1 - 261.0 / 304;
	assert_true(prediction.low <= truth && truth <= prediction.high);
	prediction = predict(&run->replay, "tail=50%");
	assert_near(prediction.gain, 50.0 / 304, 0.005);
	assert_true(prediction.high - prediction.low < 0.03);
	run_destroy(run);
}

// Two threads meet six times at a futex, and take turns at coming 4 ms late. `waking` says whom the late one wakes.
static struct run *run_of_meetings(const char *waking)
{
	char *text = NULL;
	size_t size_bytes = 0;
	FILE *out = open_memstream(&text, &size_bytes);
	fputs("run millicores=2000 sampler=perf period=1ms\n0 t1 start pid=1 tid=1\n0 t2 start pid=1 tid=2 parent=t1\n",
	      out);
	for (int ms = 0; ms < 60; ms++) {
		int late = 1 + ms / 10 % 2;
		int early = 3 - late;
		fprintf(out, "%d.5ms t%d sample main;slow\n", ms, late);
		if (ms % 10 < 6)
			fprintf(out, "%d.5ms t%d sample main;quick\n", ms, early);
		if (ms % 10 == 5)
			fprintf(out, "%dms t%d wait futex object=futex:step stack=main;meet\n", ms + 1, early);
		if (ms % 10 == 9)
			fprintf(out, "%dms t%d wake object=futex:step %s\n%dms t%d resume\n", ms + 1, late, waking,
				ms + 1, early);
	}
	fputs("60ms t1 exit\n60ms t2 exit\n", out);
	fclose(out);
	struct run *run = run_of_text(text);
	free(text);
	return run;
}

TEST(a_futex_at_which_threads_take_turns_to_wake_all_is_a_barrier)
{
	struct run *run = run_of_meetings("all=1");
	assert_takes_ms(run, "slow=100%", 36);
	run_destroy(run);
	run = run_of_meetings(""); // As a lock does.
	assert_true(predict(&run->replay, "slow=100%").predicted_ns < MS(30));
	run_destroy(run);
}

TEST(the_cost_of_recording_is_left_out)
{
	static const char script[] = "main: repeat 100, lock own, work inside 1ms, unlock own, work outside 1ms, end";
	struct run *run = run_of_scene_with(script, "run sampler=perf event_cost=100us sample_cost=50us\n");
	assert_takes_ms(run, "", 170);
	assert_near(run->replay.mismatch, 0, 0.001);
	run_destroy(run);
	run = run_of_scene(script);
	assert_takes_ms(run, "", 200);
	run_destroy(run);
}

TEST(regions_lines_and_modules_are_targets)
{
	struct run *run = run_of_scene("main: enter frame, work draw@ui.c:7 20ms, sleep vsync 10ms, leave frame, "
				       "work draw@ui.c:9 30ms, work pack;libz.so.1!deflate 40ms");
	assert_takes_ms(run, "region:frame=100%", 70);
	assert_takes_ms(run, "line:ui.c:9=50%", 85);
	assert_takes_ms(run, "module:libz=25%", 90);
	assert_takes_ms(run, "module:libz=25% line:ui.c:7=100% draw=50%", 55);
	run_destroy(run);
}

TEST(a_process_is_a_target_and_its_parent_waits_for_it)
{
	struct run *run = run_of_text("0 t1 start pid=1 tid=1\n0 t1 name make\n"
				      "10ms t2 start pid=2 tid=2 parent=t1\n10ms t2 name cc\n"
				      "10ms t1 wait child\n"
				      "20ms t3 start pid=2 tid=3 parent=t2\n"
				      "20ms t2 wait join peer=t3\n90ms t3 exit\n90ms t2 resume\n90ms t2 exit\n"
				      "90ms t1 resume peer=t2\n100ms t1 exit\n");
	assert_takes_ms(run, "process:cc=50%", 60);
	assert_takes_ms(run, "process:make=50%", 90);
	run_destroy(run);
}

TEST(an_annotated_hand_over_is_a_dependency)
{
	struct run *run = run_of_text("0 t1 start\n0 t2 start parent=t1\n30ms t1 send 7\n40ms t1 exit\n"
				      "50ms t2 receive 7\n100ms t2 exit\n");
	assert_takes_ms(run, "thread:2=50%", 55);
	run_destroy(run);
}

TEST(a_paced_loop_keeps_its_schedule)
{
	struct run *run =
		run_of_text("0 t1 start\n"
			    "4ms t1 wait sleep deadline=10ms stack=main;tick\n10ms t1 resume\n"
			    "12ms t1 sample main;draw weight=4ms\n"
			    "14ms t1 wait sleep deadline=20ms stack=main;tick\n20ms t1 resume\n"
			    "22ms t1 sample main;draw weight=4ms\n"
			    "24ms t1 wait sleep deadline=30ms stack=main;tick\n30ms t1 resume\n30ms t1 exit\n");
	assert_takes_ms(run, "draw=50%", 30);
	run_destroy(run);
}

// Twelve turns of 2, 3 or 4 ms of work, each followed by a nap that is `share` of that work shorter than 10 ms.
static struct run *run_of_naps(int share)
{
	char script[1024] = "main: repeat 4";
	for (int work_ms = 2; work_ms <= 4; work_ms++)
		snprintf(script + strlen(script), sizeof script - strlen(script), ", work draw %dms, sleep tick %dms",
			 work_ms, 10 - share * work_ms);
	snprintf(script + strlen(script), sizeof script - strlen(script), ", end");
	return run_of_scene(script);
}

TEST(naps_that_fill_up_a_period_are_a_schedule)
{
	struct run *run = run_of_naps(1);
	assert_takes_ms(run, "draw=50%", 119);
	assert_takes_ms(run, "draw=-100%", 122);
	run_destroy(run);
	for (int share = 0; share <= 2; share += 2) {
		run = run_of_naps(share);
		assert_takes_ms(run, "draw=50%", 120 - 36 * share + 18);
		run_destroy(run);
	}
}

TEST(the_range_covers_a_time_out_that_a_faster_thread_would_forestall)
{
	for (int answers = 0; answers <= 1; answers++) {
		char *text = must_format(
			"0 t1 start\n0 t2 start\n"
			"0 t2 wait sleep timeout=70ms stack=ask;fetch\n70ms t2 resume\n%s"
			"70ms t2 wait futex object=futex:idle\n"
			"0 t1 wait semaphore object=semaphore:s stack=main;await\n60ms t1 resume timeout\n"
			"60ms t1 wait sleep timeout=20ms stack=main;fall_back\n80ms t1 resume\n80ms t1 exit\n",
			answers ? "70ms t2 release semaphore:s\n" : "");
		struct run *run = run_of_text(text);
		assert_takes_ms(run, "fetch=50%", 80);
		assert_near(run->replay.timed_out, answers ? 0.75 : 0, 0.01);
		assert_int_equal(predict(&run->replay, "fetch=50%").high > 0.37, answers);
		run_destroy(run);
		free(text);
	}
}

TEST(a_thread_that_ends_as_soon_as_it_is_joined_may_have_been_stopped)
{
	struct run *run = run_of_scene("main: spawn, work load 100ms, set stop, join\n"
				       "helper: until stop, work prefetch 0.7ms, end");
	assert_non_null(stopped_thread(&run->replay.plan));
	assert_true(predict(&run->replay, "load=50%").high > 0.5);
	run_destroy(run);
	run = run_of_scene("main: spawn, work half 100ms, join\nhelper: work half 101ms");
	assert_null(stopped_thread(&run->replay.plan));
	run_destroy(run);
	run = run_of_scene("main: spawn, join\nleft: work half 100ms\nright: work half 101ms");
	assert_null(stopped_thread(&run->replay.plan));
	run_destroy(run);
}

TEST(any_thread_that_the_recording_cut_off_may_be_the_one_that_matters)
{
	static const char text[] = "0 t1 start\n0 t2 start\n50ms t1 sample main;solve weight=100ms\n"
				   "50ms t2 sample helper;prefetch weight=100ms\n";
	for (int is_cut = 0; is_cut <= 1; is_cut++) {
		char *whole =
			must_format("%s%s", text, is_cut ? "100ms end detached=1\n" : "90ms t2 exit\n100ms t1 exit\n");
		struct run *run = run_of_text(whole);
		assert_int_equal(predict(&run->replay, "solve=50%").high > 0.45, is_cut);
		run_destroy(run);
		free(whole);
	}
}

TEST(a_run_that_was_cut_off_in_a_call_lasts_as_long_as_its_busy_threads)
{
	static const char *const others[] = { "1ms t2 exit\n", "1ms t2 wait sleep stack=idle\n" };
	for (size_t i = 0; i < COUNT_OF(others); i++) {
		char *text = must_format("0 t1 start\n0 t2 start\n%s50ms t1 sample main;solve weight=98ms\n"
					 "98ms t1 wait sleep stack=main;pause\n100ms end detached=1\n",
					 others[i]);
		struct run *run = run_of_text(text);
		assert_takes_ms(run, "solve=50%", 51);
		run_destroy(run);
		free(text);
	}
}

TEST(missing_records_widen_the_range)
{
	static const char script[] =
		"main: spawn, join\n"
		"worker*2: repeat 10, work outside 4ms, lock table, work inside 1ms, unlock table, end";
	static const char *const damage[] = { "", "5ms lost count=20\n", "2ms t2 release mutex:stray\n" };
	double widths[COUNT_OF(damage)];
	for (size_t i = 0; i < COUNT_OF(damage); i++) {
		struct run *run = run_of_scene_with(script, damage[i]);
		struct prediction prediction = predict(&run->replay, "outside=50%");
		widths[i] = prediction.high - prediction.low;
		run_destroy(run);
	}
	assert_true(widths[0] < 0.05);
	assert_true(widths[1] > widths[0] + 0.02);
	assert_true(widths[2] > widths[0] + 0.02);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_target_loses_its_share_and_no_other_code_does),
		cmocka_unit_test(work_beside_the_critical_path_gains_nothing_until_it_is_slower),
		cmocka_unit_test(short_segments_share_the_samples_of_their_class),
		cmocka_unit_test(segments_that_a_sample_lengthened_stay_in_their_class),
		cmocka_unit_test(long_segments_go_by_their_own_samples),
		cmocka_unit_test(waits_for_the_outside_shrink_but_waits_for_threads_do_not),
		cmocka_unit_test(threads_share_the_cores),
		cmocka_unit_test(waking_costs_what_it_was_measured_to),
		cmocka_unit_test(a_lock_goes_to_whoever_comes_first),
		cmocka_unit_test(a_saturated_lock_sets_the_time),
		cmocka_unit_test(readers_share_a_lock_and_a_writer_does_not),
		cmocka_unit_test(a_deadlock_that_the_free_order_makes_is_broken),
		cmocka_unit_test(a_semaphore_is_a_pile_of_tokens),
		cmocka_unit_test(a_barrier_waits_for_its_slowest),
		cmocka_unit_test(a_queue_carries_dependencies_that_never_blocked),
		cmocka_unit_test(a_plain_mutex_carries_none),
		cmocka_unit_test(a_full_queue_holds_its_producer_back),
		cmocka_unit_test(a_queue_that_was_never_full_may_have_any_room),
		cmocka_unit_test(a_read_needs_the_write_of_its_bytes),
		cmocka_unit_test(a_write_needs_room_in_the_pipe),
		cmocka_unit_test(a_pool_gives_each_task_to_a_free_worker),
		cmocka_unit_test(more_workers_do_not_help_a_starved_pool),
		cmocka_unit_test(buffers_hold_added_workers_back_unless_they_grow_too),
		cmocka_unit_test(a_counter_under_a_mutex_is_a_pool),
		cmocka_unit_test(workers_are_a_pool_though_another_thread_takes_their_lock),
		cmocka_unit_test(threads_that_own_their_work_are_no_pool),
		cmocka_unit_test(threads_that_end_together_in_different_code_are_no_pool),
		cmocka_unit_test(a_worker_that_a_long_task_kept_from_the_others_is_still_in_its_pool),
		cmocka_unit_test(a_wait_for_a_file_lock_that_was_given_up_keeps_its_length),
		cmocka_unit_test(a_heartbeat_stops_when_the_work_does),
		cmocka_unit_test(workers_that_nap_and_end_together_do_not_poll_for_each_other),
		cmocka_unit_test(polling_may_back_off_by_any_factor),
		cmocka_unit_test(a_fixed_number_of_sleeps_keeps_its_length),
		cmocka_unit_test(the_range_covers_what_a_futex_hides),
		cmocka_unit_test(a_futex_at_which_threads_take_turns_to_wake_all_is_a_barrier),
		cmocka_unit_test(the_cost_of_recording_is_left_out),
		cmocka_unit_test(regions_lines_and_modules_are_targets),
		cmocka_unit_test(a_process_is_a_target_and_its_parent_waits_for_it),
		cmocka_unit_test(an_annotated_hand_over_is_a_dependency),
		cmocka_unit_test(a_paced_loop_keeps_its_schedule),
		cmocka_unit_test(naps_that_fill_up_a_period_are_a_schedule),
		cmocka_unit_test(the_range_covers_a_time_out_that_a_faster_thread_would_forestall),
		cmocka_unit_test(a_thread_that_ends_as_soon_as_it_is_joined_may_have_been_stopped),
		cmocka_unit_test(any_thread_that_the_recording_cut_off_may_be_the_one_that_matters),
		cmocka_unit_test(a_run_that_was_cut_off_in_a_call_lasts_as_long_as_its_busy_threads),
		cmocka_unit_test(missing_records_widen_the_range),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

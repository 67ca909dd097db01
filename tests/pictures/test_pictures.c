#include "analysis/pictures/activity.h"
#include "analysis/pictures/flame.h"
#include "analysis/pictures/playback.h"
#include "analysis/pictures/waits_for.h"
#include "base/memory.h"
#include "load/load.h"
#include "model/target.h"
#include "table/render.h"
#include "unit.h"

#define MS INT64_C(1000000)

// t2 holds the lock from 10 to 50 ms, while t3 waits for it from 20. t3 then sleeps, and main joins it.
static const char run[] = "run millicores=2000 cpus=2 sampler=perf period=1ms\n"
			  "0ms t1 start pid=1 tid=1\n0ms t1 name main\n0ms t1 on cpu=0\n"
			  "10ms t2 start pid=1 tid=2 parent=t1\n10ms t2 name worker\n10ms t2 on cpu=1\n"
			  "10ms t3 start pid=1 tid=3 parent=t1\n10ms t3 name worker\n10ms t3 on cpu=0\n"
			  "10ms t1 wait join peer=t3 stack=main;finish\n10ms t1 off\n"
			  "10ms t2 acquire mutex:table site=fill\n"
			  "20ms t3 wait lock object=mutex:table stack=work;look_up\n20ms t3 off\n"
			  "15ms t2 sample work;fill weight=10ms\n30ms t2 sample work;fill weight=20ms\n"
			  "45ms t2 sample work;fill weight=10ms\n"
			  "50ms t2 release mutex:table site=fill\n50ms t2 exit\n"
			  "55ms t3 on cpu=1\n55ms t3 resume\n60ms t3 release mutex:table site=look_up\n"
			  "60ms t3 wait sleep stack=work;rest\n60ms t3 off\n80ms t3 on cpu=1\n80ms t3 resume\n"
			  "90ms t3 exit\n90ms t1 on cpu=0\n90ms t1 resume peer=t3\n100ms t1 exit\n";

static void load(struct model *model, const char *text)
{
	FILE *file = fmemopen((void *)text, strlen(text), "r");
	struct error *error = load_file(model, file, "test", &(struct load_options){ 0 });
	if (error)
		fail_msg("%s", error->message);
	(void)fclose(file);
}

static void write_cell(FILE *out, const char *key, struct cell cell)
{
	if (cell.type == CELL_TEXT)
		(void)fputs(cell.text, out);
	else if (cell.type == CELL_INTEGER)
		(void)fprintf(out, "%g", (double)cell.integer / (strstr(key, "_ns") ? MS : 1));
	else if (cell.type == CELL_REAL)
		(void)fprintf(out, "%g", cell.real);
	else if (cell.type == CELL_ABSENT)
		(void)fputc('-', out);
}

// Compares the columns named in `keys`, with times in milliseconds and "; " between rows.
static void expect_rows(const struct answer *answer, const char *name, const char *keys, const char *expected)
{
	const struct table *table = answer_table(answer, name);
	char *text = NULL;
	size_t size_bytes = 0;
	FILE *out = open_memstream(&text, &size_bytes);
	for (size_t row = 0; row < table->row_count; row++) {
		char *copy = must_strdup(keys);
		for (char *rest = copy, *key; (key = strsep(&rest, " "));) {
			(void)fputs(key != copy ? " " : row ? "; " : "", out);
			struct cell cell = table_get(table, row, key);
			write_cell(out, key, cell);
			for (size_t i = 0; cell.type == CELL_TABLE && i < cell.table->row_count; i++) {
				(void)fputs(i ? "," : "", out);
				write_cell(out, "", table_get(cell.table, i, ""));
			}
		}
		free(copy);
	}
	(void)fclose(out);
	assert_owned_equal(text, expected);
}

struct fixture {
	struct model model;
	struct scope scope;
	struct answer answer;
	struct target target;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = must_calloc(1, sizeof *fixture);
	load(&fixture->model, run);
	fixture->scope = scope_of_run(&fixture->model);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	target_deinit(&fixture->target);
	answer_deinit(&fixture->answer);
	model_deinit(&fixture->model);
	free(fixture);
	return 0;
}

static void choose_function(struct fixture *fixture, const char *name)
{
	assert_null(target_init(&fixture->target, &fixture->model, name));
	fixture->scope.stacks = fixture->target.stacks;
}

static void parallelism_counts_threads_by_state(void **state)
{
	struct fixture *f = *state;
	choose_function(f, "fill");
	parallelism_answer(&f->model, &f->scope, 5, &f->answer);
	expect_rows(&f->answer, "bins", "running runnable lock thread outside function",
		    "1.5 0 0 0.5 0 0.5; 1 0 1 1 0 1; 0.75 0.25 0.5 1 0 0.5; 0 0 0 1 1 0; 1 0 0 0.5 0 0");
	assert_false(answer_get(&f->answer, "is_estimate").integer);
}

static void parallelism_follows_the_scope(void **state)
{
	struct fixture *f = *state;
	f->scope = (struct scope){ 40 * MS, 60 * MS, .threads = (const bool[]){ false, false, false, true } };
	parallelism_answer(&f->model, &f->scope, 2, &f->answer);
	expect_rows(&f->answer, "bins", "running runnable lock thread function", "0 0 1 0 -; 0.5 0.5 0 0 -");
}

static void landscape_has_a_row_for_each_thread(void **state)
{
	struct fixture *f = *state;
	landscape_answer(&f->model, &f->scope, MEASURE_WAITS, 2, 10, &f->answer);
	expect_rows(&f->answer, "rows", "first label values", "1 main 20,0; 2 worker 0,0; 3 worker 20,20");
}

static void landscape_merges_rows_past_its_limit(void **state)
{
	struct fixture *f = *state;
	critical_path path;
	critical_path_init(&path, &f->model);
	f->scope.path = &path;
	landscape_answer(&f->model, &f->scope, MEASURE_CRITICAL, 2, 2, &f->answer);
	expect_rows(&f->answer, "rows", "first last threads values", "1 2 2 0.5,0.1; 3 3 1 0,0.8");
	vec_deinit(&path);
}

static void waits_go_to_whoever_ended_them(void **state)
{
	struct fixture *f = *state;
	waits_for_answer(&f->model, &f->scope, PARTY_THREAD, 10, &f->answer);
	expect_rows(&f->answer, "parties", "label threads running_ns waiting_ns waited_for_ns",
		    "main 1 20 80 0; worker 2 40 0 30; worker 3 25 50 80; outside  0 0 20");
	expect_rows(&f->answer, "waits", "from to wait_ns reason function",
		    "0 2 80 joining a thread finish; 2 1 30 lock table look_up; 2 3 20 sleeping rest");
}

static void waits_are_grouped_and_cut_to_the_scope(void **state)
{
	struct fixture *f = *state;
	f->scope.from_ns = 40 * MS;
	choose_function(f, "work");
	waits_for_answer(&f->model, &f->scope, PARTY_ROLE, 10, &f->answer);
	expect_rows(&f->answer, "parties", "label threads", "main 1; worker 2,3; outside ");
	expect_rows(&f->answer, "waits", "from to wait_ns longest_from_ns longest_ns", "1 2 20 60 20; 1 1 10 20 10");
}

static void minor_parties_are_merged_and_no_wait_is_lost(void **state)
{
	struct fixture *f = *state;
	waits_for_answer(&f->model, &f->scope, PARTY_THREAD, 1, &f->answer);
	expect_rows(&f->answer, "parties", "kind threads", "threads 3; others 1,2; outside ");
	expect_rows(&f->answer, "waits", "from to wait_ns", "1 0 80; 0 1 30; 0 2 20");
}

static void draw_waits(struct fixture *f, struct flame_options options)
{
	struct profile profile;
	profile_init(&profile, &f->model);
	selection_profile(&(struct selection){ .weight = WEIGHT_WAITING }, &profile);
	answer_deinit(&f->answer);
	f->answer = (struct answer){ 0 };
	flame_answer(&profile, &options, &f->answer);
	profile_deinit(&profile);
}

static void flames_merge_callers_or_callees(void **state)
{
	struct fixture *f = *state;
	draw_waits(f, (struct flame_options){ .width_pixels = 1000 });
	expect_rows(&f->answer, "functions", "name", "main; finish; work; look_up; rest");
	expect_rows(&f->answer, "nodes", "depth total_ns self_ns", "0 80 0; 1 80 80; 0 50 0; 1 30 30; 1 20 20");
	draw_waits(f, (struct flame_options){ .is_inverted = true, .width_pixels = 1000 });
	expect_rows(&f->answer, "functions", "name", "finish; main; look_up; work; rest");
	expect_rows(&f->answer, "nodes", "depth total_ns", "0 80; 1 80; 0 30; 1 30; 0 20; 1 20");
}

static void flames_leave_out_what_is_under_a_pixel_until_it_is_zoomed(void **state)
{
	struct fixture *f = *state;
	draw_waits(f, (struct flame_options){ .width_pixels = 3 });
	expect_rows(&f->answer, "functions", "name", "main; finish; work");
	uint32_t work = (uint32_t)table_get(answer_table(&f->answer, "functions"), 2, "id").integer;
	draw_waits(f, (struct flame_options){ .width_pixels = 3, .focus = &work, .focus_depth = 1 });
	expect_rows(&f->answer, "functions", "name", "work; look_up; rest");
	assert_int_equal(answer_get(&f->answer, "total_ns").integer, 130 * MS);
}

static void playback_knows_who_held_a_lock_before_it_began(void **state)
{
	struct fixture *f = *state;
	f->scope = (struct scope){ .from_ns = 40 * MS, .to_ns = 58 * MS };
	playback_answer(&f->model, &f->scope, (struct playback_limits){ 10, 100, 0 }, &f->answer);
	expect_rows(&f->answer, "holds", "thread from_ns to_ns", "2 10 50; 3 55 -");
	expect_rows(&f->answer, "locks", "name", "table");
	expect_rows(&f->answer, "work", "thread from_ns to_ns", "2 40 50; 3 55 58");
	expect_rows(&f->answer, "spans", "thread from_ns state cpu waker",
		    "1 10 thread - 3; 2 10 running 1 -; 3 20 lock - 2; 3 50 runnable - -; 3 55 running 1 -");
}

static void playback_keeps_to_its_limits(void **state)
{
	struct fixture *f = *state;
	f->scope.from_ns = 15 * MS;
	playback_answer(&f->model, &f->scope, (struct playback_limits){ 2, 2, 0 }, &f->answer);
	assert_int_equal(answer_get(&f->answer, "to_ns").integer, 50 * MS);
	assert_int_equal(answer_get(&f->answer, "threads_left_out").integer, 1);
	expect_rows(&f->answer, "threads", "id", "2; 3");
}

TEST(playback_marks_an_inferred_waker_and_a_lock_that_is_never_released)
{
	struct model model;
	load(&model, "run sampler=perf\n0ms t1 start\n0ms t1 on\n0ms t2 start\n0ms t2 on\n"
		     "1ms t1 acquire mutex:m\n2ms t1 release mutex:m\n3ms t2 acquire mutex:m\n"
		     "4ms t1 wait futex object=futex:f\n4ms t1 off\n5ms t2 wake futex:f\n"
		     "5ms t1 on\n5ms t1 resume\n6ms t2 exit\n9ms t1 exit\n");
	struct scope scope = scope_of_run(&model);
	struct answer answer = { 0 };
	playback_answer(&model, &scope, (struct playback_limits){ 10, 100, 0 }, &answer);
	expect_rows(&answer, "spans", "thread waker is_inferred", "1 - -; 1 2 1; 1 - -; 2 - -");
	expect_rows(&answer, "holds", "thread to_ns is_released", "1 2 1; 2 6 0");
	answer_deinit(&answer);
	model_deinit(&model);
}

TEST(spot_checks_keep_running_time_exact_and_the_budget_whole)
{
	char *text = NULL;
	size_t size_bytes = 0;
	FILE *out = open_memstream(&text, &size_bytes);
	(void)fputs("run sampler=perf\n0ms t1 start\n", out);
	for (int ms = 0; ms < 4000; ms += 4)
		(void)fprintf(out, "%dms t1 on\n%dms t1 off preempted\n", ms, ms + 1);
	(void)fputs("4000ms t1 on\n4000ms t1 exit\n", out);
	(void)fclose(out);
	struct model model;
	load(&model, text);
	struct scope scope = scope_of_run(&model);
	struct answer answer = { 0 };
	parallelism_answer(&model, &scope, 2, &answer);
	expect_rows(&answer, "bins", "running runnable", "0.25 0.75; 0.25 0.75");
	assert_true(answer_get(&answer, "is_estimate").integer);
	answer_deinit(&answer);
	model_deinit(&model);
	free(text);
}

#define ON_THE_RUN(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_THE_RUN(parallelism_counts_threads_by_state),
		ON_THE_RUN(parallelism_follows_the_scope),
		ON_THE_RUN(landscape_has_a_row_for_each_thread),
		ON_THE_RUN(landscape_merges_rows_past_its_limit),
		ON_THE_RUN(waits_go_to_whoever_ended_them),
		ON_THE_RUN(waits_are_grouped_and_cut_to_the_scope),
		ON_THE_RUN(minor_parties_are_merged_and_no_wait_is_lost),
		ON_THE_RUN(flames_merge_callers_or_callees),
		ON_THE_RUN(flames_leave_out_what_is_under_a_pixel_until_it_is_zoomed),
		ON_THE_RUN(playback_knows_who_held_a_lock_before_it_began),
		ON_THE_RUN(playback_keeps_to_its_limits),
		cmocka_unit_test(playback_marks_an_inferred_waker_and_a_lock_that_is_never_released),
		cmocka_unit_test(spot_checks_keep_running_time_exact_and_the_budget_whole),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

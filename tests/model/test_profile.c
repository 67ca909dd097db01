// Which code time is charged to.
#include "base/memory.h"
#include "model/profile.h"
#include "model/sweep.h"
#include "support/answers.h"
#include "support/traces.h"

struct charge {
	double self_ms, total_ms;
};

static struct charge charge_of(const struct model *model, const char *name, int64_t from_ns, int64_t to_ns)
{
	struct profile profile;
	profile_init(&profile, model);
	threads_each(thread, model)
		profile_add_running(&profile, thread, from_ns, to_ns);
	profile_finish(&profile);
	size_t count = model->code.functions.count;
	double *sums_ns = must_calloc(2 * count, sizeof *sums_ns);
	profile_sum_functions(&profile, sums_ns, sums_ns + count);
	struct charge charge = { 0, 0 };
	for (size_t i = 0; i < count; i++)
		if (strcmp(model->code.functions.items[i].name, name) == 0)
			charge = (struct charge){ sums_ns[i] / 1e6, sums_ns[count + i] / 1e6 };
	free(sums_ns);
	profile_deinit(&profile);
	return charge;
}

static struct charge whole_charge(const struct model *model, const char *name)
{
	return charge_of(model, name, 0, model->to_ns);
}

TEST(recursion_counts_once_and_a_range_takes_its_own_samples)
{
	struct model model;
	load_scene(&model, "main: work walk;walk;leaf 30ms, work walk 10ms, work other 60ms");
	assert_near(whole_charge(&model, "walk").self_ms, 10, 0.01);
	assert_near(whole_charge(&model, "walk").total_ms, 40, 0.01);
	assert_near(charge_of(&model, "leaf", MS(20), MS(50)).self_ms, 10, 0.01);
	assert_near(charge_of(&model, "leaf", MS(50), MS(70)).self_ms, 0, 0);
	model_deinit(&model);
}

TEST(time_that_the_samples_lack_was_in_the_kernel)
{
	struct model model;
	load_text(&model, "run sampler=perf\n0 t1 start\n0 t1 on\n5ms t1 sample main;touch weight=10ms\n"
			  "50ms t1 wait write object=file:out stack=main;save\n80ms t1 resume value=1\n80ms t1 exit\n");
	assert_near(whole_charge(&model, "touch").total_ms, 10, 0.01);
	assert_near(whole_charge(&model, "save").self_ms, 0, 0);
	assert_near(whole_charge(&model, "save").total_ms, 30, 0.01);
	assert_near(whole_charge(&model, "[kernel]").self_ms, 70, 0.01);
	model_deinit(&model);
}

TEST(threads_too_short_for_a_sample_are_unsampled_under_their_entry)
{
	struct model model;
	load_scene(&model, "main: spawn, join\nbrief*50: work task 400us");
	assert_near(whole_charge(&model, "[unsampled]").self_ms, 20, 1);
	assert_near(whole_charge(&model, "brief").total_ms, 20, 1);
	assert_near(whole_charge(&model, "[kernel]").self_ms, 0, 0.1);
	model_deinit(&model);
}

TEST(time_belongs_to_the_function_that_a_person_would_edit)
{
	static const char *const cases[][2] = {
		{ "main;copy;libc.so.6!memcpy", "copy" },
		{ "main;sort;std::swap", "sort" },
		{ "main;fill;push_back@/usr/include/c++/12/vector:9", "fill" },
		{ "main;pack;libz.so.1!deflate;libz.so.1!adler32;libz.so.1!0x40", "deflate" },
		{ "main;libc.so.6!qsort;compare", "compare" },
		{ "main;libmine.so!outer@a.c:1;libmine.so!inner@a.c:9", "inner" },
		{ "libc.so.6!memcpy", "memcpy" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *text = must_format("0 t1 sample %s\n", cases[i][0]);
		struct model model;
		load_text(&model, text);
		uint32_t owner = stack_owner(&model.code, model.threads.items[1].samples.items[0].stack);
		assert_string_equal(stack_function(&model.code, owner)->name, cases[i][1]);
		model_deinit(&model);
		free(text);
	}
}

TEST(a_segment_knows_the_locks_that_are_held_in_it)
{
	struct model model;
	load_text(&model, "0 t1 start\n1ms t1 acquire mutex:a\n2ms t1 acquire mutex:b\n3ms t1 release mutex:a\n"
			  "4ms t1 release mutex:b\n5ms t1 exit\n");
	const struct thread *thread = &model.threads.items[1];
	static const char *const held[] = { "", "a", "ab", "b", "" };
	for (size_t i = 0; i < COUNT_OF(held); i++) {
		uint32_t context = model.classes.items[thread->classes[i + 1]].context;
		assert_int_equal(context_has(&model, context, 1), strchr(held[i], 'a') != NULL);
		assert_int_equal(context_has(&model, context, 2), strchr(held[i], 'b') != NULL);
	}
	model_deinit(&model);
}

TEST(a_sweep_gives_before_it_takes)
{
	struct model model;
	load_text(&model, "0 t1 start\n0 t2 start\n1ms t2 acquire mutex:a\n5ms t1 acquire mutex:a\n"
			  "5ms t2 release mutex:a\n6ms t1 release mutex:a\n");
	char order[8] = "";
	struct sweep sweep;
	for (sweep_init(&sweep, &model); sweep_next(&sweep);)
		if (sweep.event->object)
			order[strlen(order)] = (char)('0' + sweep.thread->tid);
	sweep_deinit(&sweep);
	assert_string_equal(order, "2211");
	model_deinit(&model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_counts_once_and_a_range_takes_its_own_samples),
		cmocka_unit_test(time_that_the_samples_lack_was_in_the_kernel),
		cmocka_unit_test(threads_too_short_for_a_sample_are_unsampled_under_their_entry),
		cmocka_unit_test(time_belongs_to_the_function_that_a_person_would_edit),
		cmocka_unit_test(a_segment_knows_the_locks_that_are_held_in_it),
		cmocka_unit_test(a_sweep_gives_before_it_takes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

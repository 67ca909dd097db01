#include "base/memory.h"
#include "record/stacks.h"
#include "text_sink.h"

enum {
	MAIN = 1,
	LEFT,
	RIGHT,
	MIDDLE,
	LEAF,
	TOP = 0x7000
};

struct fixture {
	struct text_sink text;
	struct stacks stacks;
	struct stack_lessons lessons;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = must_calloc(1, sizeof *fixture);
	fixture->stacks.sink = text_sink_init(&fixture->text);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	stacks_deinit(&fixture->stacks);
	stack_lessons_deinit(&fixture->lessons);
	text_sink_deinit(&fixture->text);
	free(fixture);
	return 0;
}

// Each function has one frame, of its own number.
#define AT(function, cfa) ((struct stack_frame){ function, function, cfa })
#define INTERN(is_whole, ...)                                                                                          \
	intern(*state, is_whole, (struct stack_frame[]){ __VA_ARGS__ },                                                \
	       COUNT_OF(((struct stack_frame[]){ __VA_ARGS__ })))

// Returns the definitions that the stack needed.
static const char *intern(struct fixture *fixture, bool is_whole, const struct stack_frame *frames, size_t count)
{
	stacks_intern(&fixture->stacks, &fixture->lessons, frames, count, is_whole);
	return text_sink_take(&fixture->text);
}

static void callers_are_defined_first_and_once(void **state)
{
	assert_string_equal(INTERN(true, AT(LEFT, TOP - 16), AT(MAIN, TOP)),
			    "stack id=s1 frame=f1\nstack id=s2 caller=s1 frame=f2\n");
	assert_string_equal(INTERN(true, AT(LEFT, TOP - 16), AT(MAIN, TOP)), "");
	assert_string_equal(INTERN(true, AT(RIGHT, TOP - 16), AT(MAIN, TOP)), "stack id=s3 caller=s1 frame=f3\n");
}

static void a_cut_stack_borrows_the_callers_seen_at_its_address(void **state)
{
	INTERN(true, AT(MIDDLE, TOP - 32), AT(LEFT, TOP - 16), AT(MAIN, TOP));
	INTERN(true, AT(MIDDLE, TOP - 64), AT(RIGHT, TOP - 16), AT(MAIN, TOP));
	assert_string_equal(INTERN(false, AT(LEAF, TOP - 9000), AT(MIDDLE, TOP - 32)),
			    "stack id=s6 caller=s2 frame=f4 inferred=1\nstack id=s7 caller=s6 frame=f5\n");
	assert_string_equal(INTERN(false, AT(MIDDLE, TOP - 64)), "stack id=s8 caller=s4 frame=f4 inferred=1\n");
	assert_string_equal(INTERN(false, AT(MIDDLE, TOP - 48)), "stack id=s9 frame=f4 cut=1\n");
}

static void two_chains_at_one_address_leave_it_cut(void **state)
{
	INTERN(true, AT(MIDDLE, TOP - 32), AT(LEFT, TOP - 16), AT(MAIN, TOP));
	INTERN(true, AT(MIDDLE, TOP - 32), AT(RIGHT, TOP - 16), AT(MAIN, TOP));
	INTERN(true, AT(MIDDLE, TOP - 32), AT(LEFT, TOP - 16), AT(MAIN, TOP));
	assert_contains(INTERN(false, AT(MIDDLE, TOP - 32)), "frame=f4 cut=1");
}

static void threads_learn_from_each_other_but_not_in_recursion(void **state)
{
	INTERN(true, AT(MIDDLE, TOP - 32), AT(MAIN, TOP));
	assert_contains(INTERN(false, AT(MIDDLE, TOP + 0x100000 - 32)), "caller=s1 frame=f4 inferred=1");
	assert_contains(INTERN(false, AT(MIDDLE, TOP - 4096 - 64), AT(MIDDLE, TOP - 4096 - 32)), "frame=f4 cut=1");
}

static void a_cut_stack_teaches_nothing(void **state)
{
	INTERN(false, AT(LEAF, TOP - 64), AT(MIDDLE, TOP - 32));
	assert_string_equal(INTERN(false, AT(LEAF, TOP - 64)), "stack id=s3 frame=f5 cut=1\n");
}

static void ignore(void *context, const struct record *record)
{
	(void)context;
	(void)record;
}

static void endless_new_stacks_take_bounded_memory(void **state)
{
	struct fixture *fixture = *state;
	fixture->stacks.sink = (struct sink){ .put = ignore };
	for (uint32_t i = 1; i <= 600000; i++)
		assert_int_equal(stacks_intern(&fixture->stacks, &fixture->lessons, &AT(i, TOP), 1, true), i);
	assert_true(fixture->stacks.ids.capacity + fixture->lessons.callers.capacity < 1000000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(callers_are_defined_first_and_once, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_cut_stack_borrows_the_callers_seen_at_its_address, set_up, tear_down),
		cmocka_unit_test_setup_teardown(two_chains_at_one_address_leave_it_cut, set_up, tear_down),
		cmocka_unit_test_setup_teardown(threads_learn_from_each_other_but_not_in_recursion, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_cut_stack_teaches_nothing, set_up, tear_down),
		cmocka_unit_test_setup_teardown(endless_new_stacks_take_bounded_memory, set_up, tear_down),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/memory.h"
#include "record/stacks.h"
#include "text_sink.h"

enum {
	MAIN = 1,
	LEFT,
	RIGHT,
	TOP = 0x7000
};

struct fixture {
	struct text_sink text;
	struct stacks stacks;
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
	text_sink_deinit(&fixture->text);
	free(fixture);
	return 0;
}

// Each function has one frame, of its own number.
#define AT(function, cfa) ((struct stack_frame){ function, cfa })
#define INTERN(is_whole, ...)                                                                                          \
	intern(*state, is_whole, (struct stack_frame[]){ __VA_ARGS__ },                                                \
	       COUNT_OF(((struct stack_frame[]){ __VA_ARGS__ })))

// Returns the definitions that the stack needed.
static const char *intern(struct fixture *fixture, bool is_whole, const struct stack_frame *frames, size_t count)
{
	stacks_intern(&fixture->stacks, frames, count, is_whole);
	return text_sink_take(&fixture->text);
}

static void callers_are_defined_first_and_once(void **state)
{
	assert_string_equal(INTERN(true, AT(LEFT, TOP - 16), AT(MAIN, TOP)),
			    "stack id=s1 frame=f1\nstack id=s2 caller=s1 frame=f2 step=16\n");
	assert_string_equal(INTERN(true, AT(LEFT, TOP - 16), AT(MAIN, TOP)), "");
	assert_string_equal(INTERN(true, AT(RIGHT, TOP - 16), AT(MAIN, TOP)),
			    "stack id=s3 caller=s1 frame=f3 step=16\n");
}

static void frames_of_another_size_and_cut_stacks_are_entries_of_their_own(void **state)
{
	INTERN(true, AT(LEFT, TOP - 16), AT(MAIN, TOP));
	assert_string_equal(INTERN(true, AT(LEFT, TOP - 48), AT(MAIN, TOP)),
			    "stack id=s3 caller=s1 frame=f2 step=48\n");
	assert_string_equal(INTERN(false, AT(LEFT, 0), AT(MAIN, TOP)),
			    "stack id=s4 frame=f1 cut=1\nstack id=s5 caller=s4 frame=f2\n");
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
		assert_int_equal(stacks_intern(&fixture->stacks, &AT(i, TOP), 1, true), i);
	assert_true(fixture->stacks.ids.capacity < 1000000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(callers_are_defined_first_and_once, set_up, tear_down),
		cmocka_unit_test_setup_teardown(frames_of_another_size_and_cut_stacks_are_entries_of_their_own, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(endless_new_stacks_take_bounded_memory, set_up, tear_down),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "runtime/hostile.h"
#include "unit.h"

static void test_random_events_are_survived(void **state)
{
	(void)state;
	static uint8_t bytes[1 << 16];
	size_t wait_count = 0;
	for (unsigned seed = 1; seed <= 200; seed++) {
		unsigned random_state = seed;
		for (size_t i = 0; i < sizeof bytes; i++)
			bytes[i] = (uint8_t)(rand_r(&random_state) >> 8);
		wait_count += hostile_run(bytes, sizeof bytes).wait_count;
	}
	// Enough of them must have got past the first checks for this to have tested anything.
	assert_true(wait_count > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_random_events_are_survived) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "runtime/accesses/repeats.h"
#include "unit.h"

enum {
	THREADS = 4,
	LINES = 8,
};

// Plays random accesses to lines that lie `stride` apart. Counts the repeated reads, and returns how many were found.
static size_t play(unsigned seed, uint64_t stride, size_t *repeat_count)
{
	struct repeats *repeats = calloc(1, sizeof *repeats);
	assert_non_null(repeats);
	bool known[LINES][THREADS][LINE_BYTES / 4] = { 0 };
	size_t found_count = 0;
	for (int i = 0; i < 100000; i++) {
		uint32_t thread = (uint32_t)rand_r(&seed) % THREADS, line = (uint32_t)rand_r(&seed) % LINES;
		uint32_t name = (2 * thread + 1) * 0x9e3779b9U;
		uint64_t size_bytes = 1U << rand_r(&seed) % 5,
			 offset = (uint64_t)rand_r(&seed) % (LINE_BYTES - size_bytes + 1);
		uint64_t address = (1000 + line * stride) * LINE_BYTES + offset;
		if (rand_r(&seed) % 50 == 0) {
			repeats_write(repeats, name, address);
			memset(known[line], 0, sizeof known[line]);
			continue;
		}
		bool is_repeat = true;
		for (uint64_t byte = offset; byte < offset + size_bytes; byte++) {
			is_repeat &= known[line][thread][byte / 4];
			known[line][thread][byte / 4] = true;
		}
		bool is_found = repeats_read(repeats, name, address, size_bytes, true);
		assert_true(is_repeat || !is_found);
		*repeat_count += is_repeat;
		found_count += is_found;
	}
	free(repeats);
	return found_count;
}

static void test_exactly_the_repeated_reads_are_found(void **state)
{
	(void)state;
	size_t repeat_count = 0, found_count = play(1, 1, &repeat_count);
	assert_true(repeat_count > 10000);
	assert_int_equal(found_count, repeat_count);
}

static void test_collisions_hide_no_news(void **state)
{
	(void)state;
	size_t repeat_count = 0, found_count = play(2, REPEAT_SLOTS, &repeat_count);
	assert_in_range(found_count, 1, repeat_count - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_exactly_the_repeated_reads_are_found),
					    cmocka_unit_test(test_collisions_hide_no_news) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/cursor.h"
#include "base/map.h"
#include "base/parallel.h"
#include "base/string_set.h"
#include "unit.h"

TEST(map_agrees_with_an_array)
{
	uint64_t model[24][24] = { 0 };
	struct map map = { 0 };
	uint64_t seed = 1;
	size_t count = 0;
	for (int step = 0; step < 50000; step++) {
		uint64_t a = next_random(&seed) % 24;
		uint64_t b = next_random(&seed) % 24;
		uint64_t value = next_random(&seed) % 3;
		assert_int_equal(map_get(&map, a, b), model[a][b]);
		count = count + (value != 0) - (model[a][b] != 0);
		map_set(&map, a, b, model[a][b] = value);
		assert_int_equal(map.count, count);
	}
	map_each(entry, &map) {
		assert_int_equal(entry->value, model[entry->a][entry->b]);
		count--;
	}
	assert_int_equal(count, 0);
	map_deinit(&map);
}

TEST(equal_strings_are_stored_once)
{
	struct string_set set = { 0 };
	const char *first = string_set_intern(&set, "name 0");
	for (size_t i = 0; i < 1000; i++)
		assert_int_equal(string_set_index(&set, string_set_format(&set, "name %zu", i)), i);
	assert_ptr_equal(string_set_intern(&set, "name 0"), first);
	string_set_deinit(&set);
}

TEST(vector_grows_while_reading_itself)
{
	u32_vec numbers = { 0 };
	vec_push(&numbers, 1);
	for (int i = 1; i < 100; i++)
		vec_push(&numbers, *vec_last(&numbers) + 1);
	vec_extend(&numbers, 200);
	uint32_t sum = 0;
	vec_each(number, &numbers)
		sum += *number;
	assert_int_equal(sum, 5050);
	vec_deinit(&numbers);
}

TEST(cursor_stays_overrun)
{
	const uint8_t bytes[] = { 0xe5, 0x8e, 0x26, 0xc0, 0xbb, 0x78, 0x34, 0x12, 0x01 };
	struct cursor cursor = cursor_over(bytes, sizeof bytes);
	assert_int_equal(cursor_uleb(&cursor), 624485);
	assert_int_equal(cursor_sleb(&cursor), -123456);
	assert_int_equal(cursor_u16(&cursor), 0x1234);
	assert_false(cursor.overrun);
	assert_int_equal(cursor_u32(&cursor), 0);
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.overrun);
}

static void count_call(void *calls, size_t index)
{
	((int *)calls)[index]++;
}

static void count_row(void *calls, size_t row)
{
	parallel_for(10, count_call, (int *)calls + 10 * row);
}

TEST(nested_jobs_each_run_once)
{
	int calls[500] = { 0 };
	parallel_for(50, count_row, calls);
	for (size_t i = 0; i < 500; i++)
		assert_int_equal(calls[i], 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_agrees_with_an_array),          cmocka_unit_test(equal_strings_are_stored_once),
		cmocka_unit_test(vector_grows_while_reading_itself), cmocka_unit_test(cursor_stays_overrun),
		cmocka_unit_test(nested_jobs_each_run_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

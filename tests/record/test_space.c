#include "record/space.h"
#include "unit.h"

enum {
	PAGE = 4096,
	PAGE_COUNT = 64
};

// Against an array that holds, for each page, the number of the last mapping that covered it.
TEST(each_page_belongs_to_its_last_mapping)
{
	uint64_t seed = 1;
	struct space space = { 0 };
	static struct tracker_mapping mappings[2000];
	static struct module modules[2000];
	size_t owners[PAGE_COUNT] = { 0 };
	for (size_t i = 1; i < sizeof mappings / sizeof *mappings; i++) {
		uint64_t first = next_random(&seed) % PAGE_COUNT,
			 count = 1 + next_random(&seed) % (PAGE_COUNT - first) / 3;
		uint64_t flags = next_random(&seed);
		mappings[i] = (struct tracker_mapping){ first * PAGE, count * PAGE, .inode = i,
							.is_executable = flags & 1, .is_shared = flags & 2 };
		bool covers_code = false, covers_shared = false;
		for (uint64_t page = first; page < first + count; page++) {
			covers_code |= mappings[owners[page]].is_executable;
			covers_shared |= mappings[owners[page]].is_shared;
			owners[page] = i;
		}
		assert_int_equal(space_would_replace(&space, &mappings[i]), covers_code || covers_shared);
		assert_int_equal(space_map(&space, &mappings[i], mappings[i].is_executable ? &modules[i] : NULL),
				 covers_code);

		for (uint64_t page = 0; page < PAGE_COUNT; page++) {
			const struct tracker_mapping *owner = &mappings[owners[page]];
			const struct region *code = region_at(&space.code, page * PAGE + 8);
			const struct region *shared = region_at(&space.shared, page * PAGE + PAGE - 1);
			assert_ptr_equal(code ? code->module : NULL,
					 owner->is_executable ? &modules[owners[page]] : NULL);
			assert_int_equal(shared ? shared->bias_bytes : 1, owner->is_shared ? owner->live_address : 1);
		}
	}
	space_deinit(&space);
}

TEST(a_child_keeps_what_its_parent_later_replaces)
{
	struct space parent = { 0 }, child = { 0 };
	struct module module = { 0 };
	space_map(&parent, &(struct tracker_mapping){ PAGE, PAGE, .is_executable = true }, &module);
	space_inherit(&child, &parent);
	space_map(&parent, &(struct tracker_mapping){ .live_address = PAGE, .size_bytes = PAGE }, NULL);
	assert_null(region_at(&parent.code, PAGE));
	assert_non_null(region_at(&child.code, PAGE));
	space_deinit(&parent);
	space_deinit(&child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_page_belongs_to_its_last_mapping),
		cmocka_unit_test(a_child_keeps_what_its_parent_later_replaces),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

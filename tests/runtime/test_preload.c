#include "runtime/preload.h"
#include "unit.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct invitation invitation = {
	.segment = 7, .secret = UINT64_MAX, .parent = { ORIGIN_SPAWN, 3, 4, 5 }, .library_path = "/a,b/runtime.so"
};

static char **invite(char *const *environment)
{
	size_t size_bytes = preload_size_bytes(environment, invitation.library_path);
	return preload_add(environment, &invitation, malloc(size_bytes), size_bytes);
}

static void test_removing_restores_the_environment_and_bridges_the_gap(void **state)
{
	(void)state;
	char *original[] = { "LD_PRELOAD=first.so", "ASAN_OPTIONS=help=1", "A=", "LD_PRELOAD=last.so", NULL };
	char **environment = invite(original);
	assert_string_equal(environment[0], "ASAN_OPTIONS=verify_asan_link_order=0:help=1");
	assert_string_equal(environment[7], "LD_PRELOAD=last.so:/a,b/runtime.so");
	assert_true(preload_is_present(environment));

	struct invitation found;
	assert_true(preload_remove(environment, &found));
	assert_memory_equal(environment, original, sizeof original);
	char *ignored[] = { (char *)AT_IGNORE, NULL, (char *)AT_IGNORE, NULL };
	assert_memory_equal(environment + 5, ignored, sizeof ignored);
	assert_memory_equal(&found, &invitation, offsetof(struct invitation, library_path));
	assert_string_equal(found.library_path, invitation.library_path);
	assert_false(preload_remove(environment, &found));
	free(environment);
}

static void test_no_environment_stays_empty(void **state)
{
	(void)state;
	char **environment = invite(NULL);
	assert_true(preload_remove(environment, &(struct invitation){ 0 }));
	assert_null(environment[0]);
	free(environment);
}

static void test_programs_are_found_as_by_execvp(void **state)
{
	(void)state;
	assert_int_equal(preload_entrance(program_invocation_name, NULL), ENTRANCE_OPEN);
	// Under emulation, the shell is another machine's program.
	assert_int_not_equal(preload_entrance("sh", "/nowhere::/bin"), ENTRANCE_MISSING);
	assert_int_equal(preload_entrance("sh", "/nowhere"), ENTRANCE_MISSING);
	assert_int_equal(preload_entrance("/bin", NULL), ENTRANCE_MISSING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_removing_restores_the_environment_and_bridges_the_gap),
		cmocka_unit_test(test_no_environment_stays_empty),
		cmocka_unit_test(test_programs_are_found_as_by_execvp),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/memory.h"
#include "record/machine.h"
#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[32];

static int set_up(void **state __attribute__((unused)))
{
	snprintf(folder, sizeof folder, "/tmp/taut-test-XXXXXX");
	return !mkdtemp(folder) || chdir(folder) || mkdir("outer", 0700) || mkdir("outer/inner", 0700);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

static int tear_down(void **state __attribute__((unused)))
{
	return chdir("/") || nftw(folder, remove_entry, 4, FTW_DEPTH);
}

static void write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

// Of a machine with 8 CPUs, on which the group `root` is mounted at the test's folder.
static uint32_t millicores(const char *groups, const char *root, const char *type)
{
	struct machine machine = { .millicores = 8000 };
	char *mounts = must_format("20 1 0:5 / /proc rw - proc proc rw\n30 1 0:9 %s %s rw shared:9 - %s\n", root,
				   folder, type);
	machine_apply_quota(&machine, groups, mounts);
	free(mounts);
	machine_deinit(&machine);
	return machine.millicores;
}

TEST(the_tightest_ancestor_counts_in_version_2)
{
	write_file("outer/inner/cpu.max", "max 100000\n");
	assert_int_equal(millicores("0::/outer/inner\n", "/", "cgroup2 cgroup2 rw"), 8000);
	write_file("outer/cpu.max", "150000 100000\n");
	write_file("cpu.max", "400000 100000\n");
	assert_int_equal(millicores("0::/outer/inner\n", "/", "cgroup2 cgroup2 rw"), 1500);
	assert_int_equal(millicores("0::/\n", "/", "cgroup2 cgroup2 rw"), 4000);
}

TEST(a_container_sees_its_own_group_at_the_mount_in_version_1)
{
	const char *groups = "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n";
	write_file("cpu.cfs_period_us", "100000\n");
	write_file("cpu.cfs_quota_us", "-1\n");
	assert_int_equal(millicores(groups, "/docker/abc", "cgroup cgroup rw,cpu,cpuacct"), 8000);
	write_file("cpu.cfs_quota_us", "50000\n");
	assert_int_equal(millicores(groups, "/docker/abc", "cgroup cgroup rw,cpu,cpuacct"), 500);
	assert_int_equal(millicores(groups, "/docker/abc", "cgroup cgroup rw,cpuset"), 8000);
}

TEST(a_quota_above_the_cpus_changes_nothing)
{
	write_file("cpu.max", "1600000 100000\n");
	assert_int_equal(millicores("0::/\n", "/", "cgroup2 cgroup2 rw"), 8000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_tightest_ancestor_counts_in_version_2, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_container_sees_its_own_group_at_the_mount_in_version_1, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_quota_above_the_cpus_changes_nothing, set_up, tear_down),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

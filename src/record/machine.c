#include "record/machine.h"

#include "base/duration.h"
#include "base/memory.h"
#include "record/proc.h"

#include <ctype.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool lists(const char *comma_separated, const char *word)
{
	char *padded = must_format(",%s,", comma_separated), *wanted = must_format(",%s,", word);
	bool is_listed = strstr(padded, wanted);
	free(padded);
	free(wanted);
	return is_listed;
}

// Version 2 has "QUOTA PERIOD" in one file, with "max" for none; version 1 has two files, with -1.
static void apply_folder(struct machine *machine, const char *folder)
{
	char *both = proc_read(NULL, "%s/cpu.max", folder);
	char *quota = both ? NULL : proc_read(NULL, "%s/cpu.cfs_quota_us", folder);
	char *period = quota ? proc_read(NULL, "%s/cpu.cfs_period_us", folder) : NULL;
	int64_t quota_us = proc_field(both ? both : quota, "", -1);
	int64_t period_us = proc_field(both ? strchr(both, ' ') : period, "", -1);
	if (quota_us > 0 && period_us > 0 && 1000 * quota_us / period_us < machine->millicores) {
		machine->millicores = 1000 * quota_us / period_us;
		free(machine->throttling_path);
		machine->throttling_path = must_format("%s/cpu.stat", folder);
	}
	free(both);
	free(quota);
	free(period);
}

// `root` is the group that is mounted at `mount_point`. A parent's quota binds its children too.
static void apply_ancestors(struct machine *machine, const char *group, const char *root, const char *mount_point)
{
	size_t root_length = strcmp(root, "/") == 0 ? 0 : strlen(root);
	if (strncmp(group, root, root_length) != 0)
		return;
	char *folder = must_format("%s%s/", mount_point, group + root_length);
	for (char *slash; (slash = strrchr(folder + strlen(mount_point), '/'));) {
		*slash = '\0';
		apply_folder(machine, folder);
	}
	free(folder);
}

// A line reads "ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS... - TYPE SOURCE OPTIONS".
static void apply_group(struct machine *machine, const char *group, bool is_version_2, const char *mounts)
{
	char *copy = must_strdup(mounts);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		const char *type = strstr(line, is_version_2 ? " - cgroup2 " : " - cgroup ");
		if (!type || !(is_version_2 || lists(strrchr(type, ' ') + 1, "cpu")))
			continue;
		const char *fields[5];
		for (size_t i = 0; i < COUNT_OF(fields); i++)
			fields[i] = strsep(&line, " ");
		if (fields[4])
			apply_ancestors(machine, group, fields[3], fields[4]);
	}
	free(copy);
}

// A line reads "ID:CONTROLLERS:GROUP", with no controllers in version 2.
void machine_apply_quota(struct machine *machine, const char *groups, const char *mounts)
{
	char *copy = must_strdup(groups);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		if (line && (!*controllers || lists(controllers, "cpu")))
			apply_group(machine, line, !*controllers, mounts);
	}
	free(copy);
}

static int64_t tick_ns(void)
{
	return SECOND_NS / sysconf(_SC_CLK_TCK);
}

// A line reads "cpuN USER NICE SYSTEM IDLE IOWAIT IRQ SOFTIRQ STEAL...", in ticks.
static void add_cpu_times(const struct machine *machine, struct machine_totals *totals)
{
	char *text = proc_read(NULL, "/proc/stat");
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && strncmp(line, "cpu", 3) == 0;) {
		if (!isdigit((unsigned char)line[3]))
			continue;
		size_t cpu = strtoul(line + 3, &line, 10);
		if (!CPU_ISSET_S(cpu, sizeof machine->cpus, machine->cpus))
			continue;
		int64_t ticks[8];
		for (size_t i = 0; i < COUNT_OF(ticks); i++)
			ticks[i] = strtoll(line, &line, 10);
		totals->idle_ns += (ticks[3] + ticks[4]) * tick_ns();
		totals->stolen_ns += ticks[7] * tick_ns();
	}
	free(text);
}

static struct machine_totals read_totals(const struct machine *machine)
{
	struct timespec used;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	struct machine_totals totals = { .recorder_ns = used.tv_sec * SECOND_NS + used.tv_nsec };
	add_cpu_times(machine, &totals);
	char *text = machine->throttling_path ? proc_read(NULL, "%s", machine->throttling_path) : NULL;
	totals.throttled_ns =
		proc_field(text, "throttled_time ", proc_field(text, "throttled_usec ", 0) * MICROSECOND_NS);
	free(text);
	return totals;
}

void machine_init(struct machine *machine, int32_t pid)
{
	*machine = (struct machine){ 0 };
	if (sched_getaffinity(pid, sizeof machine->cpus, machine->cpus) != 0)
		CPU_SET_S(0, sizeof machine->cpus, machine->cpus);
	machine->cpu_count = CPU_COUNT_S(sizeof machine->cpus, machine->cpus);
	machine->millicores = 1000 * machine->cpu_count;

	char *groups = pid ? proc_read(NULL, "/proc/%d/cgroup", pid) : proc_read(NULL, "/proc/self/cgroup");
	char *mounts = proc_read(NULL, "/proc/self/mountinfo");
	if (groups && mounts)
		machine_apply_quota(machine, groups, mounts);
	free(groups);
	free(mounts);
	machine->at_start = read_totals(machine);
}

void machine_deinit(struct machine *machine)
{
	free(machine->throttling_path);
}

static int64_t growth(int64_t now, int64_t before)
{
	return now > before ? now - before : 0;
}

struct record_machine machine_measure(struct machine *machine, int64_t elapsed_ns, int64_t program_ns)
{
	struct machine_totals now = read_totals(machine), *start = &machine->at_start;
	struct record_machine record = {
		.stolen_ns = growth(now.stolen_ns, start->stolen_ns),
		.throttled_ns = growth(now.throttled_ns, start->throttled_ns),
		.recorder_ns = growth(now.recorder_ns, start->recorder_ns),
	};
	// Idle time is exact but for rounding to a tick, while busy time is only sampled. With the rounding taken off,
	// what remains was surely used by others.
	int64_t busy_ns = (elapsed_ns - tick_ns()) * machine->cpu_count - growth(now.idle_ns, start->idle_ns);
	int64_t others_ns = busy_ns - program_ns - record.recorder_ns - record.stolen_ns;
	if (now.idle_ns && others_ns > machine->others_ns)
		machine->others_ns = others_ns;
	record.others_ns = machine->others_ns;
	return record;
}

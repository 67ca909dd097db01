#include "record/topology.h"

#include "base/memory.h"
#include "record/machine.h"
#include "record/proc.h"

#include <glob.h>
#include <string.h>

// A list of CPUs starts with its lowest, which serves as the group's number.
static uint64_t first_number(const char *cpu_folder, const char *file, int64_t otherwise)
{
	char *path = must_format("%s/%s", cpu_folder, file);
	int64_t number = proc_number(path, otherwise);
	free(path);
	return (uint64_t)MAX(number, 0);
}

static void read_caches(const char *cpu_folder, struct record_cpu *cpu)
{
	for (uint64_t index = 0, level = 1, last_level = 2; level; index++) {
		char *folder = must_format("%s/cache/index%zu", cpu_folder, (size_t)index);
		level = first_number(folder, "level", 0);
		uint64_t group = first_number(folder, "shared_cpu_list", (int64_t)cpu->core);
		cpu->cluster = level == 2 ? group : cpu->cluster;
		cpu->cache = level >= last_level ? group : cpu->cache;
		last_level = MAX(level, last_level);
		free(folder);
	}
}

// A kernel without NUMA has only packages.
static uint64_t node_of(const char *cpu_folder)
{
	char *pattern = must_format("%s/node[0-9]*", cpu_folder);
	glob_t found = { 0 };
	uint64_t node = glob(pattern, 0, NULL, &found) == 0
				? strtoull(strrchr(*found.gl_pathv, '/') + strlen("/node"), NULL, 10)
				: first_number(cpu_folder, "topology/physical_package_id", 0);
	globfree(&found);
	free(pattern);
	return node;
}

void topology_put(const struct sink *sink)
{
	cpu_set_t allowed[MACHINE_MAX_CPUS / CPU_SETSIZE];
	if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
		return;
	for (int number = 0; number < MACHINE_MAX_CPUS; number++) {
		if (!CPU_ISSET_S(number, sizeof allowed, allowed))
			continue;
		char *cpu_folder = must_format("/sys/devices/system/cpu/cpu%d", number);
		struct record_cpu cpu = { .number = (uint64_t)number, .node = node_of(cpu_folder) };
		cpu.cluster = cpu.core = first_number(cpu_folder, "topology/thread_siblings_list", number);
		read_caches(cpu_folder, &cpu);
		sink_put(sink, &(struct record){ RECORD_CPU, .cpu = cpu });
		free(cpu_folder);
	}
}

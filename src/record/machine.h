// The cores that a run may use, and what the machine takes away from them.
#pragma once

#include "format/records.h"

#include <sched.h>

enum {
	MACHINE_MAX_CPUS = 8192
};

struct machine {
	cpu_set_t cpus[MACHINE_MAX_CPUS / CPU_SETSIZE];
	uint32_t cpu_count, millicores;
	char *throttling_path; // The cpu.stat of the control group with the tightest quota, or NULL.
	struct machine_totals {
		int64_t stolen_ns, idle_ns, throttled_ns, recorder_ns;
	} at_start;
	int64_t others_ns;
};

// Reads the affinity and the CPU quota of a process, or of this one for 0. Totals count from this call.
void machine_init(struct machine *machine, int32_t pid);
void machine_deinit(struct machine *machine);

// The totals after `elapsed_ns`, in which the program was on a core for `program_ns`.
struct record_machine machine_measure(struct machine *machine, int64_t elapsed_ns, int64_t program_ns);

// Finds the tightest quota over a process, given the texts of its `cgroup` and `mountinfo` files.
// Lowers `millicores` to it and sets `throttling_path`.
void machine_apply_quota(struct machine *machine, const char *groups, const char *mounts);

// Which cache lines passed between which threads, as the recorder summed them up. All zeros is an empty one.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

// An empty text is unknown.
struct source_place {
	const char *function, *file;
	uint32_t line;
};

// A variable, or all that one place allocates.
struct datum {
	const char *name, *storage;
	struct source_place place;
	int64_t size_bytes;
};

struct datum_access {
	uint32_t datum;
	const char *field;
	struct source_place place;
};

struct line_transfers {
	int64_t from_ns, to_ns;
	uint32_t from, to;     // Two threads.
	uint32_t giver, taker; // Accesses.
	double count, in_step; // Those that happened, and those that would have had both threads run all the time.
	bool is_false;
};

struct home {
	uint32_t datum;
	uint32_t thread; // 0 if several used the bytes.
	double size_bytes;
	bool is_unchanged;
};

// From the widest thing that two CPUs can have in common to the CPU itself.
enum cpu_level {
	LEVEL_NODE,
	LEVEL_CACHE,
	LEVEL_CLUSTER,
	LEVEL_CORE,
	LEVEL_CPU,
	CPU_LEVEL_COUNT
};

struct cpu_seat {
	uint32_t ids[CPU_LEVEL_COUNT];
};

// Data and accesses are numbered from 0.
struct sharing {
	bool is_traced, is_partial;
	double budget; // 0 unless the run was sampled.
	double burst_share, cost;
	VEC(struct datum) data;
	VEC(struct datum_access) accesses;
	VEC(struct line_transfers) transfers;
	VEC(struct home) homes;
	VEC(struct cpu_seat) cpus;
};

static inline void sharing_deinit(struct sharing *sharing)
{
	vec_deinit(&sharing->data);
	vec_deinit(&sharing->accesses);
	vec_deinit(&sharing->transfers);
	vec_deinit(&sharing->homes);
	vec_deinit(&sharing->cpus);
}

// Where a model came from, and what it therefore cannot tell. All zeros is one of taut's own recordings.
// analysis/needs.h sets this against what each question needs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// From the most basic up.
enum content {
	CONTENT_CODE = 1,         // Names of functions or slices.
	CONTENT_TIME = 2,         // What the model calls nanoseconds are nanoseconds, and not a count of something.
	CONTENT_TIMELINE = 4,     // Threads, and when things happened in them. Otherwise stacks are laid end to end.
	CONTENT_DEPENDENCIES = 8, // Who waited for whom.
	CONTENT_CORES = 16,       // When a thread was on a core. Otherwise "running" only means busy.
	CONTENT_CALLS = 32,       // What taut's runtime sees: locks, requests, tasks.
	CONTENT_MESSAGES = 64,    // MPI's ranks and what they sent.
	CONTENT_EVERYTHING = 127,
};

struct origin {
	const char *format; // NULL for a recording.
	const char *file;
	unsigned lacks; // Of enum content.
	// As the file itself has them, whatever part of it was kept. `weight` is that of all samples, or 0.
	uint64_t threads, slices, flows;
	double weight;
	const char *unit;   // Of the weight; NULL if that is nanoseconds.
	double ns_per_unit; // Without CONTENT_TIME: how many of the model's nanoseconds stand for one.
	bool is_exact;      // Its threads have slices instead of samples.
	uint32_t gap_stack; // If so: where running time outside all slices is charged.
};

static inline bool origin_has(const struct origin *origin, unsigned contents)
{
	return !(origin->lacks & contents);
}

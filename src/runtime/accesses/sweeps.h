// What a loop's plan says of its iterations.
#pragma once

#include "format/sites.h"

static inline uint64_t step_reach_bytes(const struct sweep_step *step)
{
	return (int64_t)step->stride < 0 ? -step->stride : step->stride;
}

struct step_span {
	uint64_t start, end;
};

static inline struct step_span step_span(const struct sweep_step *step, uint64_t iterations)
{
	uint64_t last = step->address + step->stride * (iterations - 1);
	return (int64_t)step->stride < 0 ? (struct step_span){ last, step->address + step->number }
					 : (struct step_span){ step->address, last + step->number };
}

// Whether each iteration of the two keeps within a stretch of its own.
static inline bool steps_keep_together(const struct sweep_step *a, const struct sweep_step *b)
{
	uint64_t start = a->address < b->address ? a->address : b->address;
	return a->stride == b->stride && a->address + a->number - start <= step_reach_bytes(a) &&
	       b->address + b->number - start <= step_reach_bytes(a);
}

// True only if no iteration touches what another writes, so that their order does not matter.
static inline bool plan_is_orderless(const struct sweep_step *steps, uint32_t count, uint64_t iterations)
{
	uint32_t repeat = count; // The steps after it belong to the next iteration.
	for (uint32_t i = 0; i < count; i++) {
		if (steps[i].role == SWEEP_REPEAT)
			repeat = i;
		else if ((i > repeat && steps[i].role == SWEEP_WRITE) || steps[i].number > SWEEP_MOST_BYTES ||
			 (step_reach_bytes(&steps[i]) | iterations) >> 31)
			return false;
	}
	for (uint32_t i = 0; i < count; i++)
		for (uint32_t j = 0; steps[i].role == SWEEP_WRITE && j < count; j++) {
			struct step_span written = step_span(&steps[i], iterations),
					 other = step_span(&steps[j], iterations);
			if (j != repeat && written.start < other.end && other.start < written.end &&
			    !(j < repeat && steps_keep_together(&steps[i], &steps[j])))
				return false;
		}
	return true;
}

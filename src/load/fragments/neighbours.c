// A frame is taken to keep its caller for a time, and then to draw a new one. That time is fitted to each frame's own
// history, so that the stacks before and after a sample count for much in a long phase, and for nothing where the
// callers change faster than the samples come.
#include "base/memory.h"
#include "load/fragments/state.h"

#include <math.h>

#define MOST_KEPT 0.99 // However near a neighbour is.

enum {
	MAX_DISTANCE = 256, // In sightings.
	MAX_MEMORY = 1 << 14,
};

static uint64_t node_of(const struct alignment *alignment, uint32_t frame, uint32_t depth)
{
	return map_pair(alignment->functions[frame], depth);
}

static void add_glimpse(struct alignment *alignment, struct map *ambiguous, size_t sighting,
			const struct traced_stack *entry, uint32_t depth)
{
	uint64_t node = node_of(alignment, entry->frame, depth);
	if (!map_get(ambiguous, node, 0))
		map_set(ambiguous, node, 0, 1 + links_are_ambiguous(alignment, entry->frame, depth));
	struct link link = { alignment->code->stacks.items[entry->caller].frame, entry->step_bytes };
	if (map_get(ambiguous, node, 0) > 1)
		vec_push(&alignment->glimpses,
			 (struct glimpse){ node, (uint32_t)sighting, link_caller(alignment, link) });
}

static int by_node(const void *a, const void *b)
{
	const struct glimpse *first = a, *second = b;
	return COMPARE(first->node, second->node) ?: COMPARE(first->sighting, second->sighting)
						   ?: COMPARE(first->caller, second->caller);
}

void neighbours_gather(struct alignment *alignment)
{
	const sighting_vec *sightings = alignment->sightings;
	const struct traced_stack *stacks = alignment->code->stacks.items;
	struct map ambiguous = { 0 };
	size_t next = 0; // Those before it have been gathered, or lie far from any cut stack.
	for (size_t i = 0; i < sightings->count; i++) {
		if (!stacks[sightings->items[i].stack].is_cut)
			continue;
		for (next = MAX(next, i - MIN(i, MAX_DISTANCE)); next < MIN(i + MAX_DISTANCE, sightings->count); next++)
			for (const struct traced_stack *entry = &stacks[sightings->items[next].stack]; entry->caller;
			     entry = &stacks[entry->caller])
				add_glimpse(alignment, &ambiguous, next, entry,
					    depth_plus(alignment->depths[next], entry->offset_bytes));
	}
	map_deinit(&ambiguous);
	vec_sort(&alignment->glimpses, by_node);
}

// The index of the first glimpse that is not before this one.
static size_t find_glimpse(const struct alignment *alignment, uint64_t node, size_t sighting)
{
	struct glimpse wanted = { node, .sighting = (uint32_t)sighting };
	size_t low = 0;
	for (size_t high = alignment->glimpses.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (by_node(&alignment->glimpses.items[middle], &wanted) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

// The chance that the caller was not drawn anew between the two.
static double kept_chance(const struct alignment *alignment, size_t earlier, size_t later, uint64_t memory)
{
	const struct stack_sighting *sightings = alignment->sightings->items;
	if (!memory || sightings[earlier].thread != sightings[later].thread)
		return 0;
	return MOST_KEPT * exp(-(double)(later - earlier) / (double)memory);
}

// Also counts the glimpses.
static uint64_t fit_memory(struct alignment *alignment, uint64_t node)
{
	size_t count = find_glimpse(alignment, node + 1, 0) - find_glimpse(alignment, node, 0);
	const struct glimpse *glimpses = &alignment->glimpses.items[find_glimpse(alignment, node, 0)];
	for (size_t i = 0; i < count; i++)
		map_add(&alignment->callers, node, glimpses[i].caller, 1);
	map_set(&alignment->memories, node, 1, count);
	uint64_t best = 0;
	double best_score = 1; // A memory must explain the history better than chance would.
	for (uint64_t memory = 1; memory <= MAX_MEMORY; memory *= 2) {
		double score = 0;
		for (size_t i = 1; i < count; i++) {
			double kept = kept_chance(alignment, glimpses[i - 1].sighting, glimpses[i].sighting, memory);
			double share = (double)map_get(&alignment->callers, node, glimpses[i].caller) / (double)count;
			score += log(1 - kept + (glimpses[i].caller == glimpses[i - 1].caller ? kept / share : 0));
		}
		best = score > best_score ? memory : best;
		best_score = fmax(score, best_score);
	}
	return best;
}

static void weigh_by(const struct alignment *alignment, const struct glimpse *glimpse, double kept,
		     struct chances *chances)
{
	double share = (double)map_get(&alignment->callers, glimpse->node, glimpse->caller) /
		       (double)map_get(&alignment->memories, glimpse->node, 1);
	double total = 1 - kept; // With the callers that are not listed.
	for (size_t i = 0; i < chances->count; i++)
		total += chances->items[i].caller == glimpse->caller ? chances->items[i].chance * kept / share : 0;
	for (size_t i = 0; i < chances->count; i++)
		chances->items[i].chance *=
			(float)((1 - kept + (chances->items[i].caller == glimpse->caller ? kept / share : 0)) / total);
}

void neighbours_weigh(struct alignment *alignment, size_t sighting, const struct overlap *overlap,
		      struct chances *chances)
{
	if (chances->count < 2 || !alignment->glimpses.count)
		return;
	uint64_t node = node_of(alignment, overlap->frames[0], overlap->depth);
	if (!map_get(&alignment->memories, node, 0))
		map_set(&alignment->memories, node, 0, 1 + fit_memory(alignment, node));
	uint64_t memory = map_get(&alignment->memories, node, 0) - 1;
	if (!memory)
		return;
	const struct glimpse *glimpses = alignment->glimpses.items;
	size_t before = find_glimpse(alignment, node, sighting);
	size_t after = find_glimpse(alignment, node, sighting + 1);
	if (before && glimpses[before - 1].node == node)
		weigh_by(alignment, &glimpses[before - 1],
			 kept_chance(alignment, glimpses[before - 1].sighting, sighting, memory), chances);
	if (after < alignment->glimpses.count && glimpses[after].node == node)
		weigh_by(alignment, &glimpses[after],
			 kept_chance(alignment, sighting, glimpses[after].sighting, memory), chances);
}

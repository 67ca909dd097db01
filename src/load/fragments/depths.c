// Finds how deep in its thread's stack each cut stack begins.
#include "base/memory.h"
#include "load/fragments/state.h"

enum {
	MAX_DEPTH_BYTES = 64 << 20,
	MAX_DEPTHS_OF_FRAME = 32,
};

static uint32_t depth_below(uint64_t origin, uint64_t base)
{
	return base && origin > base && origin - base < MAX_DEPTH_BYTES ? (uint32_t)(origin - base) : DEPTH_UNKNOWN;
}

// The nearest whole stack in one direction says where the thread's stack begins. After an exec, or on a coroutine's
// stack, it mostly lies too far away to be believed.
static void measure_from_whole(struct alignment *alignment, size_t first, size_t end, bool is_backwards)
{
	uint64_t origin = 0;
	for (size_t n = first; n < end; n++) {
		size_t i = is_backwards ? end - 1 - (n - first) : n;
		const struct stack_sighting *sighting = &alignment->sightings->items[i];
		if (!alignment->code->stacks.items[sighting->stack].is_cut)
			origin = sighting->base ?: origin;
		else if (alignment->depths[i] == DEPTH_UNKNOWN)
			alignment->depths[i] = depth_below(origin, sighting->base);
	}
}

// (frame, 0) to the number of depths at which whole stacks have it, and (frame, i) to the i-th of them.
static void list_depths(const struct trace_code *code, struct map *depths)
{
	vec_each(stack, &code->stacks) {
		if (stack->is_cut || !stack->offset_bytes || stack->offset_bytes == DEPTH_UNKNOWN)
			continue;
		uint64_t count = map_get(depths, stack->frame, 0);
		uint64_t at = 1;
		while (at <= count && map_get(depths, stack->frame, at) != stack->offset_bytes)
			at++;
		if (at > count && count <= MAX_DEPTHS_OF_FRAME) {
			map_set(depths, stack->frame, 0, at);
			map_set(depths, stack->frame, at, stack->offset_bytes);
		}
	}
}

// A thread without a whole stack is laid over the others' at the offset that fits the most of its fragments.
static uint64_t best_origin(const struct alignment *alignment, const struct map *depths, size_t first, size_t end)
{
	struct map votes = { 0 };
	struct map voters = { 0 };
	for (size_t i = first; i < end; i++) {
		const struct stack_sighting *sighting = &alignment->sightings->items[i];
		const struct traced_stack *stacks = alignment->code->stacks.items;
		uint32_t frame = stacks[stacks[sighting->stack].outermost].frame;
		uint64_t count = map_get(depths, frame, 0);
		if (alignment->depths[i] != DEPTH_UNKNOWN || !sighting->base || count > MAX_DEPTHS_OF_FRAME ||
		    map_get(&voters, frame, sighting->base))
			continue;
		map_set(&voters, frame, sighting->base, 1);
		for (uint64_t at = 1; at <= count; at++)
			map_add(&votes, sighting->base + map_get(depths, frame, at), 0, 1);
	}
	uint64_t origin = 0;
	uint64_t most = 0;
	map_each(entry, &votes) {
		origin = entry->value > most ? entry->a : entry->value == most ? 0 : origin;
		most = MAX(most, entry->value);
	}
	map_deinit(&votes);
	map_deinit(&voters);
	return origin;
}

void depths_find(struct alignment *alignment)
{
	const sighting_vec *sightings = alignment->sightings;
	alignment->depths = must_calloc(sightings->count, sizeof *alignment->depths);
	for (size_t i = 0; i < sightings->count; i++)
		alignment->depths[i] =
			alignment->code->stacks.items[sightings->items[i].stack].is_cut ? DEPTH_UNKNOWN : 0;
	struct map depths = { 0 };
	list_depths(alignment->code, &depths);
	for (size_t first = 0, end = 0; first < sightings->count; first = end) {
		while (end < sightings->count && sightings->items[end].thread == sightings->items[first].thread)
			end++;
		measure_from_whole(alignment, first, end, false);
		measure_from_whole(alignment, first, end, true);
		uint64_t origin = best_origin(alignment, &depths, first, end);
		for (size_t i = first; i < end; i++)
			if (alignment->depths[i] == DEPTH_UNKNOWN)
				alignment->depths[i] = depth_below(origin, sightings->items[i].base);
	}
	map_deinit(&depths);
}

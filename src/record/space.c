#include "record/space.h"

#include <string.h>

void space_deinit(struct space *space)
{
	vec_deinit(&space->code);
	vec_deinit(&space->shared);
}

void space_inherit(struct space *space, const struct space *parent)
{
	memcpy(space->lineage.pids + 1, parent->lineage.pids, sizeof space->lineage.pids - sizeof *space->lineage.pids);
	vec_each(region, &parent->code)
		vec_push(&space->code, *region);
	vec_each(region, &parent->shared)
		vec_push(&space->shared, *region);
}

// The index of the first region that ends after the address.
static size_t first_after(const region_vec *regions, uint64_t live_address)
{
	size_t low = 0, high = regions->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (regions->items[middle].end <= live_address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct region *first_overlap(const region_vec *regions, uint64_t start, uint64_t end)
{
	size_t index = first_after(regions, start);
	return index < regions->count && regions->items[index].start < end ? &regions->items[index] : NULL;
}

const struct region *region_at(const region_vec *regions, uint64_t live_address)
{
	return first_overlap(regions, live_address, live_address + 1);
}

// Clears the range of `region`, keeping the parts of others that stick out, and then adds it if it `is_kept`.
// Returns whether a region that meant something else was in the way.
static bool overlay(region_vec *regions, struct region region, bool is_kept)
{
	size_t first = first_after(regions, region.start), last = first;
	bool has_replaced = false;
	for (; last < regions->count && regions->items[last].start < region.end; last++) {
		const struct region *old = &regions->items[last];
		has_replaced |= old->module != region.module || old->bias_bytes != region.bias_bytes;
	}
	struct region pieces[3];
	size_t count = 0;
	if (first < last && regions->items[first].start < region.start) {
		pieces[count] = regions->items[first];
		pieces[count++].end = region.start;
	}
	if (is_kept)
		pieces[count++] = region;
	if (first < last && regions->items[last - 1].end > region.end) {
		pieces[count] = regions->items[last - 1];
		pieces[count++].start = region.end;
	}
	if (first == last && count == 0)
		return false;

	size_t tail_count = regions->count - last;
	vec_reserve(regions, first + count + tail_count);
	memmove(regions->items + first + count, regions->items + last, tail_count * sizeof region);
	memcpy(regions->items + first, pieces, count * sizeof region);
	regions->count = first + count + tail_count;
	return has_replaced;
}

bool space_map(struct space *space, const struct tracker_mapping *mapping, struct module *module)
{
	struct region code = { mapping->live_address, mapping->live_address + mapping->size_bytes, .module = module };
	if (code.end <= code.start)
		return false;
	struct region shared = code;
	shared.bias_bytes = mapping->live_address - mapping->offset_bytes;
	shared.file = map_hash(mapping->device, mapping->inode) | 1;
	overlay(&space->shared, shared, mapping->is_shared);

	if (module && !(module->binary && binary_load_bias(module->binary, mapping->live_address, mapping->offset_bytes,
							   &code.bias_bytes)))
		code.bias_bytes = shared.bias_bytes;
	return overlay(&space->code, code, mapping->is_executable);
}

bool space_would_replace(const struct space *space, const struct tracker_mapping *mapping)
{
	uint64_t end = mapping->live_address + mapping->size_bytes;
	const struct region *code = first_overlap(&space->code, mapping->live_address, end);
	return (code && code->module) || first_overlap(&space->shared, mapping->live_address, end);
}

static bool owns(const struct region *code, uint64_t live_address)
{
	return code->module && code->module->binary &&
	       binary_contains(code->module->binary, live_address - code->bias_bytes);
}

// Linkers put a module's writable segments after its code.
const struct region *space_owner_of_variable(const struct space *space, uint64_t live_address)
{
	size_t after = first_after(&space->code, live_address);
	if (after > 0 && owns(&space->code.items[after - 1], live_address))
		return &space->code.items[after - 1];
	return NULL;
}

#include "base/map.h"

#include "base/memory.h"

#include <stdlib.h>

void map_deinit(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}

static void grow(struct map *map)
{
	struct map bigger = { .count = map->count, .capacity = map->capacity ? 2 * map->capacity : 8 };
	bigger.entries = must_calloc(bigger.capacity, sizeof *bigger.entries);
	map_each(entry, map)
		*map_probe(&bigger, entry->a, entry->b) = *entry;
	free(map->entries);
	*map = bigger;
}

// Moves later entries of the same run back, so that no probe stops early at the hole.
static void remove_entry(struct map *map, size_t hole)
{
	size_t mask = map->capacity - 1;
	for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
		size_t home = map_hash(map->entries[at].a, map->entries[at].b) & mask;
		if (((at - home) & mask) >= ((at - hole) & mask)) {
			map->entries[hole] = map->entries[at];
			hole = at;
		}
	}
	map->entries[hole].value = 0;
	map->count--;
}

void map_set(struct map *map, uint64_t a, uint64_t b, uint64_t value)
{
	if (2 * (map->count + 1) > map->capacity)
		grow(map);
	struct map_entry *entry = map_probe(map, a, b);
	if (value) {
		map->count += !entry->value;
		*entry = (struct map_entry){ a, b, value };
	} else if (entry->value) {
		remove_entry(map, (size_t)(entry - map->entries));
	}
}

void map_add(struct map *map, uint64_t a, uint64_t b, uint64_t amount)
{
	map_set(map, a, b, map_get(map, a, b) + amount);
}

struct map_entry *map_next(const struct map *map, size_t index)
{
	for (; index < map->capacity; index++)
		if (map->entries[index].value)
			return &map->entries[index];
	return NULL;
}

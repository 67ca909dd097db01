// A hash map from a pair of 64-bit words to a number that is not zero. All zeros is an empty map.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
	uint64_t a, b;
	uint64_t value; // Zero in a free entry.
};

struct map {
	struct map_entry *entries;
	size_t count, capacity; // The capacity is zero or a power of two.
};

void map_deinit(struct map *map);

// Two 32-bit numbers as one word of a key.
static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline uint64_t map_hash(uint64_t a, uint64_t b)
{
	uint64_t hash = (a ^ (a >> 32)) * 0x9e3779b97f4a7c15U + b;
	hash = (hash ^ (hash >> 32)) * 0xbf58476d1ce4e5b9U;
	return hash ^ (hash >> 29);
}

// The entry that holds the key, or the free one where it belongs. The map must have a capacity.
static inline struct map_entry *map_probe(const struct map *map, uint64_t a, uint64_t b)
{
	for (size_t at = map_hash(a, b);; at++) {
		struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
		if (!entry->value || (entry->a == a && entry->b == b))
			return entry;
	}
}

// Zero when the key is absent.
static inline uint64_t map_get(const struct map *map, uint64_t a, uint64_t b)
{
	return map->capacity ? map_probe(map, a, b)->value : 0;
}

// Adds or replaces; a value of zero removes the key.
void map_set(struct map *map, uint64_t a, uint64_t b, uint64_t value);

// Adds `amount` to the key's value.
void map_add(struct map *map, uint64_t a, uint64_t b, uint64_t amount);

// The key's value; an absent key is first given the next of 1, 2, 3... For maps that are filled in no other way.
static inline uint32_t map_number(struct map *map, uint64_t a, uint64_t b)
{
	uint64_t number = map_get(map, a, b);
	if (!number)
		map_set(map, a, b, number = map->count + 1);
	return (uint32_t)number;
}

// The first entry in use from `index` on, or NULL.
struct map_entry *map_next(const struct map *map, size_t index);

// Visits the entries in no useful order. The map must not change meanwhile.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define map_each(entry, map)                                                                                           \
	for (struct map_entry *entry = map_next(map, 0); entry;                                                        \
	     entry = map_next(map, (size_t)(entry - (map)->entries) + 1))
// NOLINTEND(bugprone-macro-parentheses)

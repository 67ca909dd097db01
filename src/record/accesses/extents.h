// The global variables and live heap blocks of the traced programs, by address. All zeros is an empty set.
#pragma once

#include <stdint.h>

struct extent {
	uint32_t image; // A forked child counts as having its parent's.
	uint32_t site;  // A SITE_GLOBAL or a SITE_ALLOCATE.
	uint64_t address, size_bytes;
};

struct extents {
	void *tree;
};

void extents_deinit(struct extents *extents);

// It replaces any that it overlaps.
void extents_add(struct extents *extents, struct extent extent);
void extents_remove(struct extents *extents, uint32_t image, uint64_t address);

// The one that holds the address, or NULL. It lasts until the next change.
const struct extent *extents_find(const struct extents *extents, uint32_t image, uint64_t address);

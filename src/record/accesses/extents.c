#include "record/accesses/extents.h"

#include "base/memory.h"
#include "base/vec.h"

#include <search.h>

// Extents that overlap are equal.
static int compare(const void *first, const void *second)
{
	const struct extent *a = first, *b = second;
	if (a->image != b->image)
		return COMPARE(a->image, b->image);
	if (a->address < b->address)
		return b->address - a->address < a->size_bytes ? 0 : -1;
	return a->address - b->address < b->size_bytes ? 0 : 1;
}

void extents_deinit(struct extents *extents)
{
	tdestroy(extents->tree, free);
	extents->tree = NULL;
}

static void erase(struct extents *extents, struct extent *extent)
{
	tdelete(extent, &extents->tree, compare);
	free(extent);
}

void extents_add(struct extents *extents, struct extent extent)
{
	if (!extent.address || !extent.size_bytes)
		return;
	struct extent *copy = must_calloc(1, sizeof *copy);
	*copy = extent;
	struct extent **found;
	while ((found = tsearch(copy, &extents->tree, compare)) && *found != copy)
		erase(extents, *found);
	if (!found)
		free(copy);
}

void extents_remove(struct extents *extents, uint32_t image, uint64_t address)
{
	struct extent **found = tfind(&(struct extent){ image, 0, address, 1 }, &extents->tree, compare);
	if (found)
		erase(extents, *found);
}

const struct extent *extents_find(const struct extents *extents, uint32_t image, uint64_t address)
{
	struct extent **found = tfind(&(struct extent){ image, 0, address, 1 }, &extents->tree, compare);
	return found ? *found : NULL;
}

#include "base/vec.h"

#include "base/memory.h"

#include <string.h>

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes)
{
	size_t roomy = *capacity + *capacity / 2 + 4;
	*capacity = wanted > roomy ? wanted : roomy;
	return must_realloc(items, *capacity, item_bytes);
}

void vec_zero(void *items, size_t *count, size_t wanted, size_t item_bytes)
{
	memset((char *)items + *count * item_bytes, 0, (wanted - *count) * item_bytes);
	*count = wanted;
}

// The input is a perf-PID.map file.
#include "record/code_maps.h"

#include <stdlib.h>
#include <string.h>

static void count_symbol(void *context, const struct record *record)
{
	*(size_t *)context += strlen(record->symbol.function) < SIZE_MAX && record->symbol.frame;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
	struct symbols_address frames[] = { { 1, 0x20 }, { 2, 1 }, { 3, UINT64_MAX } };
	FILE *file = size_bytes ? fmemopen((void *)bytes, size_bytes, "r") : NULL;
	if (!file)
		return 0;
	size_t count = 0;
	code_map_name(file, frames, 3, &(struct sink){ count_symbol, &count });
	fclose(file);
	if (count != 3)
		abort();
	return 0;
}

// Packs data in blocks. plan() takes no time, but a small block makes build_table() run far more often.
#include "plant.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	TOTAL_BYTES = 96 << 20,
	TABLE_SLOTS = 256
};

static uint64_t table[TABLE_SLOTS];

FUNCTION void build_table(int slots, uint64_t seed)
{
	for (int i = 0; i < slots; i++)
		table[i] = seed = mix(seed);
}

FUNCTION uint64_t pack_bytes(uint64_t state, long count)
{
	for (long i = 0; i < count; i++)
		state = mix(state) + table[i % TABLE_SLOTS];
	return state;
}

FUNCTION uint64_t pack_blocks(long total_bytes, long block_bytes)
{
	uint64_t state = 0;
	for (long done = 0; done < total_bytes; done += block_bytes) {
		build_table(TABLE_SLOTS, state);
		state = pack_bytes(state, block_bytes);
	}
	return state;
}

FUNCTION uint64_t verify(uint64_t state)
{
	for (long i = 0; i < TOTAL_BYTES / 2; i++)
		state = mix(state);
	return state;
}

FUNCTION void plan(const char *setting)
{
	long size = strtol(setting, NULL, 10) >> (PLANTED(SMALL_BATCHES) ? 4 : 0);
	uint64_t state = pack_blocks(TOTAL_BYTES, size);
	printf("%ld %d\n", size, (int)verify(state));
}

int main(void)
{
	plan("4096");
}

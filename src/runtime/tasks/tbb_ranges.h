// How many iterations a task of one of oneTBB's loops holds. The library splits a loop only as far as the threads at
// hand demand, so the tasks that it made do not show how parallel the loop is; their ranges do.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum {
	TBB_MAX_DIMENSIONS = 3
};

struct tbb_range_layout {
	bool is_loop;
	bool splits_fully;  // Down to the grain, whatever the threads.
	uint8_t dimensions; // 0 for a range of the program's own, or of iterators.
	uint8_t index_bytes[TBB_MAX_DIMENSIONS];
};

// From the task's std::type_info, which is NULL in a program built without them.
struct tbb_range_layout tbb_range_layout(const void *type_info);

// Leaves the grain 0 where that is unknown.
void tbb_range_measure(const struct tbb_range_layout *layout, const void *task, uint64_t *size, uint64_t *grain);

#pragma GCC visibility pop

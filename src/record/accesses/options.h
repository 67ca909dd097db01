// What the user chooses about the tracing of memory.
#pragma once

#include <stddef.h>

struct access_options {
	size_t shadow_bytes; // The most that an analysis may keep about addresses.
	double slowdown;     // --budget; 0 to trace everything.

	// The recorder fills these in.
	struct budget *budget;          // NULL unless the run is sampled.
	struct tracker *const *tracker; // Only for a listener's finish().
};

// What the user chooses about the tracing of memory.
#pragma once

#include <stddef.h>

struct access_options {
	size_t shadow_bytes; // The most that an analysis may keep about addresses.
};

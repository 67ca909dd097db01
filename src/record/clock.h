// The clock that the kernel's records and the recorder share.
#pragma once

#include "base/duration.h"

#include <time.h>

static inline int64_t clock_monotonic_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND_NS + now.tv_nsec;
}

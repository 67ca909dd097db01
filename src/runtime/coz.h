// Programs built with Coz's header add to counters that they ask us for, without a call. Whichever thread next records
// an event reports what has been added since.
#pragma once

#include "runtime/thread.h"

// The types of counter, numbered as in that header.
enum {
	COZ_THROUGHPUT = 1,
	COZ_BEGIN,
	COZ_END
};

extern _Atomic uint32_t coz_counter_count __attribute__((visibility("hidden")));

// Takes an entered thread.
void coz_record_progress(struct thread *thread);

// The perf events of a recording, and their buffers: one ring for each CPU, since the kernel maps inherited events in
// no other way.
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "record/counters.h"

#include <linux/perf_event.h>

enum {
	COUNTER_STACK_BYTES = 2048
};

struct perf_ring {
	int descriptor;
	uint32_t cpu;
	uint32_t counter;                  // From 1 in the request's; or 0 for the ring that has everything else.
	struct perf_event_mmap_page *page; // The data follows it.
	const uint8_t *data;
	size_t data_bytes;       // A power of two.
	int64_t clock_offset_ns; // The kernel stamps records with no regard for our time namespace.
	bool has_overflowed;     // It was found full, and the kernel has not yet said how many records it dropped.
};

struct perf_request {
	int64_t period_ns;
	uint32_t stack_bytes;
	// If not 0, samples copy only this much, which is less, and one in ANCHOR_EVERY is repeated with `stack_bytes`.
	uint32_t fragment_bytes;
	const struct counter_choice *counters; // Their samples copy at most COUNTER_STACK_BYTES.
	size_t counter_count;
};

struct perf_rings {
	struct perf_request request;
	VEC(struct perf_ring) rings;
	VEC(int) attached; // Further events that write to the rings.
	struct perf_event_attr attributes;
	bool was_throttled;
};

// Opens events that record nothing in this process, but everything in any child from its exec on. A sample holds the
// thread, the time, the registers and `stack_bytes` of the stack; every other record ends with the thread and the time.
// With little lockable memory the rings are smaller. The error's remedy is the command that would allow the events.
struct error *perf_rings_init(struct perf_rings *rings, struct perf_request request);
// Stops the recording, and leaves the program as it is.
void perf_rings_deinit(struct perf_rings *rings);

// Also records a running thread, and whatever it starts. Returns 0, or the reason as an errno.
int perf_rings_attach(struct perf_rings *rings, int32_t tid);

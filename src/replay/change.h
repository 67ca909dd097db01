// What a question supposes. All zeros changes nothing.
#pragma once

#include "model/target.h"

struct speed_up {
	const struct target *target;
	double by; // The share of its time that goes; negative to make it slower.
};

// The target's time is shared evenly among this many threads, wherever it is met.
struct spread {
	const struct target *target;
	uint32_t ways;
};

struct change {
	const struct speed_up *speed_ups;
	size_t speed_up_count;
	const struct spread *spreads;
	size_t spread_count;
	double cores;     // 0 for those of the recording.
	uint32_t workers; // For `pool`; 0 for those of the recording.
	uint32_t pool;
	uint32_t team_size; // For tasks; 0 for one thread a core if `cores` is set, and else as recorded.
	// The program sizes its buffers by its workers, as most compressors do. The high end of a range always assumes
	// so.
	bool grows_buffers;
	bool sets_latency; // Each trip of a message takes `latency_ns`.
	double latency_ns;
};

// Plans the gate that stands for one condition of a monitor.
#pragma once

#include "replay/visits.h"

// A monitor with more kinds of visit than this is no queue; it keeps its recorded wake-ups.
enum {
	MAX_KINDS = 256
};

enum role {
	ROLE_NONE,
	ROLE_TAKES,
	ROLE_GIVES,
	ROLE_MAY_TAKE, // It never waited, but might have.
};

// `roles` has an entry for each of the monitor's kinds. A wait that the gate does not explain is left unplanned.
void plan_quota(struct planner *planner, struct monitor *monitor, uint32_t condition_bit, const uint8_t *roles);

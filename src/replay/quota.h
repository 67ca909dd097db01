// A monitor carries dependencies that never made anyone wait: taking the fifth item needs the fifth to have been put
// there. Nothing is known of the queue itself, so this fits a rule to the counts: the i-th visit that takes needs
// slope * i + offset visits that give, with the tightest offset that the recording allows.
#pragma once

#include "replay/visits.h"

enum role {
	ROLE_TAKES = 1,
	ROLE_GIVES = 2
};

// Plans a gate between the monitor's kinds; `roles` has an entry for each. A wait that the gate does not explain
// is left unplanned.
void plan_quota(struct planner *planner, struct monitor *monitor, uint32_t condition_bit, const uint8_t *roles);

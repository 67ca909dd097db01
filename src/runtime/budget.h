// Limits how often a thread does something costly. A budget is one time: that up to which it has been spent.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Spends `cost_ticks` if they are there. Unspent time is saved up to `burst_ticks`.
static inline bool budget_spend(uint64_t *spent_ticks, uint64_t now, uint64_t cost_ticks, uint64_t burst_ticks)
{
	if (*spent_ticks + burst_ticks < now)
		*spent_ticks = now - burst_ticks;
	if (*spent_ticks + cost_ticks > now)
		return false;
	*spent_ticks += cost_ticks;
	return true;
}

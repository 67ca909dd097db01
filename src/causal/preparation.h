// From the recording to the plan: what to ask, where the targets are, and what shows progress.
#pragma once

#include "causal/agenda.h"
#include "causal/gauges.h"

// Fills the agenda, and with a `rig` the gauges, and makes a plan for the caller to free. Where that fails the agenda
// stays empty, and the logbook says why.
struct error *prepare(struct agenda *agenda, struct gauges *gauges, const struct rig *rig, struct live_plan **plan);

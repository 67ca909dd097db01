// How long do requests take, where does the time of the slow ones go, and what would help? The tables and their columns
// are listed in docs/servers.md.
#pragma once

#include "replay/replay.h"
#include "table/answer.h"

// Adds "series", "parts", "fixes" and "points", and sets "verdict" and "measured_from".
void latency_answer(const struct replay *replay, struct answer *answer);

// Whether its clients set its run time, which then says nothing.
bool latency_is_server(const struct replay *replay);

// If the program is a server: sets "is_server", replaces "verdict", and adds the same under "latency". Returns whether
// it is one.
bool latency_add_to_report(const struct replay *replay, struct answer *answer);

// If the run has requests, regions, spans or progress points: adds what the change makes of them, as
// "latency.predictions". Sets "is_server" likewise.
void latency_add_to_whatif(const struct replay *replay, const struct change *change, struct answer *answer);

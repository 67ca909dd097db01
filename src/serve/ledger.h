// An index that makes the cost of a timeline's row follow its pixels, not its events: each thread's running totals of
// time by activity, at every sixteenth span.
#pragma once

#include "serve/strip.h"

// Fills an empty strip with the thread's activities. It is exact, except that where sixteen spans or more fall within
// one pixel's time, some of their time may go to the next pixel.
void ledger_fill(struct session *session, uint32_t thread, struct strip *strip);

// Turns a JVM's counts of bytecodes (see format/tally.h) into records. The file may hold anything.
#pragma once

#include "base/cursor.h"
#include "record/tracker.h"

// Returns whether it was such a file.
bool tally_put(struct tracker *tracker, struct cursor file, uint32_t pid);

// Carries the runtime into the programs that this one starts.
#pragma once

#include "runtime/thread.h"

struct launch {
	char *const *environment; // To start the program with.
	void *room;
	size_t room_bytes;
};

// `origin` is ORIGIN_EXEC or ORIGIN_SPAWN. With `searches`, `path` is looked up in PATH. The environment stays as it is
// for a program that the runtime cannot enter. Signal-safe, and leaves errno alone.
struct launch launch_prepare(const char *path, bool searches, char *const *environment, enum event_origin origin);

// After a spawn, or an exec that failed.
void launch_finish(const struct launch *launch);

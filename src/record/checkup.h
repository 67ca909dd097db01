// What can be recorded on this machine, and the commands that would give more.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

enum verdict {
	VERDICT_OK,
	VERDICT_LIMITED,
	VERDICT_MISSING
};

struct check {
	const char *name;
	enum verdict verdict;
	char *finding;
	char *remedy; // NULL when there is nothing to gain.
};

struct checkup {
	VEC(struct check) checks;
	bool has_perf, has_runtime;
};

// Tries each thing rather than reading the settings that should decide it. `runtime_path` is NULL if it is not there.
void checkup_init(struct checkup *checkup, const char *runtime_path);
void checkup_add_parts(struct checkup *checkup, const char *runtime_path);
void checkup_deinit(struct checkup *checkup);

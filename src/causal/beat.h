// Finds something that the recorded program did regularly, once for each piece of its work, to count as progress.
#pragma once

#include "model/model.h"

struct beat {
	enum call call;      // As in a plan.
	uint32_t stack;      // Ends in its site; 0 if nothing is regular enough.
	double count, units; // In the recording. Reads and writes count their bytes.
};

struct beat beat_find(const struct model *model);

// "bytes written at gzip.c:120". The caller frees it.
char *beat_name(const struct model *model, const struct beat *beat);

// What a plan and each of its rules speak of.
#pragma once

#include <stdint.h>

// Where the trace leaves a choice, the likeliest reading gives the prediction and the other two give its range.
enum rules {
	RULES_LIKELY,
	RULES_TIGHT,
	RULES_LOOSE,
	RULES_COUNT
};

// An event of the model.
struct place {
	uint32_t thread, event;
};

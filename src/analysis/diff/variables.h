// How each recorded variable's values differ between the sides.
#pragma once

#include "analysis/diff/comparison.h"
#include "base/percentile.h"

// From the most telling to the least.
enum variable_status {
	VARIABLE_CHANGED, // The two sides have hardly any value in common.
	VARIABLE_SHIFTED, // They overlap, but are not alike.
	VARIABLE_OPTIMISED_AWAY,
	VARIABLE_NORMAL,
	VARIABLE_UNSEEN, // Too seldom on one side, or out of the sampler's reach.
};

struct variable_change {
	uint32_t routine; // 0 for a TAUT_VALUE in an unknown function.
	const char *name;
	enum variable_role role;
	enum number_sort sort;
	enum variable_status status;
	double distance;                // The largest gap between the two cumulative distributions, from 0 to 1.
	double_vec numbers[SIDE_COUNT]; // Sorted.
	double_vec medians[SIDE_COUNT]; // Of each run; sorted.
	size_t away[SIDE_COUNT];        // How often it was optimised away.
};

// By status, and then the most distant first.
typedef VEC(struct variable_change) variable_changes;

void variable_changes_init(variable_changes *changes, struct comparison *comparison);
void variable_changes_deinit(variable_changes *changes);

const char *variable_status_name(enum variable_status status);

// "4096", "12 to 90", "null" or "optimised away"; NULL if it was not seen on that side.
const char *variable_text(struct string_set *texts, const struct variable_change *change, enum side side);

// The functions that may have caused a slowdown: for each change, the one that caused it before the one that paid.
#pragma once

#include "analysis/diff/changes.h"
#include "analysis/diff/holders.h"
#include "analysis/diff/variables.h"

enum fault {
	FAULT_WORK,
	FAULT_WAIT,
	FAULT_LOCK,
	FAULT_PARALLELISM,
	FAULT_VALUE,
};

struct suspect {
	uint32_t routine;
	uint32_t node; // Where most of its change lies, or 0.
	enum fault fault;
	double delta_ns; // What the change added to the critical path. Suspects of one change share the figure.
	double weight;   // They are ranked by `delta_ns` times this.
	const char *reason;
	double rest_ns; // Of the change, where the suspect has only a part in it.
};

typedef VEC(struct suspect) suspect_vec;

struct inquiry {
	struct comparison *comparison;
	struct work_changes changes;
	struct holders holders;
	variable_changes variables;
	suspect_vec suspects;   // The likeliest first; one for each routine.
	suspect_vec harmless;   // Changes beyond the noise that did not make the run longer.
	bool is_told_by_values; // There are suspects, but none by its time.
	struct string_set texts;
};

// Also splits the comparison's change in run time.
void inquiry_init(struct inquiry *inquiry, struct comparison *comparison);
void inquiry_deinit(struct inquiry *inquiry);

// The change in run time that is not the machine's.
double inquiry_net_ns(const struct inquiry *inquiry);

// Work that may have grown or not, and that would account for much of the change; or NULL.
const struct work_change *inquiry_doubt(const struct inquiry *inquiry);

const char *fault_name(enum fault fault);

// The rest is for the files that each look for one kind of fault.

void find_work_suspects(struct inquiry *inquiry);
void find_wait_suspects(struct inquiry *inquiry);
void find_parallelism_suspects(struct inquiry *inquiry);
void find_value_suspects(struct inquiry *inquiry); // After the others have been ranked.

// Adds a suspect whose own time grew. If it held a lock meanwhile, that is said, and the lock's holder follows it.
void inquiry_accuse(struct inquiry *inquiry, struct suspect suspect);

// Adds another routine that has a hand in the suspect's change, with this much of its weight.
void inquiry_implicate(struct inquiry *inquiry, const struct suspect *suspect, uint32_t routine, double weight,
		       const char *reason);

// The routine as a person would name it: where it has no name and runs in a child process, that is its program.
uint32_t inquiry_nameable(const struct inquiry *inquiry, uint32_t routine, uint32_t node);

// "620 ms, was 200 ms", or "620 ms, was none".
const char *inquiry_times(struct inquiry *inquiry, double bad_ns, double good_ns);
const char *inquiry_counts(struct inquiry *inquiry, double bad, double good);

static inline const char *inquiry_name(const struct inquiry *inquiry, uint32_t routine)
{
	return inquiry->comparison->tree.routines.items[routine].name;
}

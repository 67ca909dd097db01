// The loops of a program that was built with `taut cc --memory`, what ties their iterations together, and the flow of
// data between its loops and calls. All are totals of the whole run; records.h says what the fields mean.
#pragma once

#include "base/string_set.h"
#include "format/records.h"

#include <stdbool.h>

struct source_spot {
	const char *function, *file;
	uint32_t line;
};

struct loop_tie {
	enum tie_kind kind;
	enum data_reach reach;
	const char *variable, *detail;
	struct source_spot from, to;
	int64_t count, elements;
};

struct traced_loop {
	struct source_spot spot;
	int64_t entries, iterations, most_iterations, outer_entries;
	double work, longest;
	VEC(struct loop_tie) ties;
};

// Units and loops are numbered from 1, and a parent comes before its children.
struct traced_unit {
	uint32_t parent, loop;
	struct source_spot spot, call;
	int64_t entries;
	double work, total_work; // The second with its children's.
	bool is_opaque;
};

struct data_feed {
	uint32_t from, to, across;
	const char *variable;
	int64_t bytes;
	bool overwrote;
};

// All zeros is an empty one. Equal texts have equal pointers.
struct deps {
	VEC(struct traced_loop) loops;
	VEC(struct traced_unit) units;
	VEC(struct data_feed) feeds;
	VEC(struct source_spot) spots;
	double work;
	struct string_set texts;
	struct map numbers; // (key, kind of record) to its number.
};

void deps_deinit(struct deps *deps);

// Takes a spot, loop, tie, unit or feed. One that names a key which is not defined is passed over.
void deps_add(struct deps *deps, const struct record *record);
// After the last record.
void deps_settle(struct deps *deps);

static inline bool has_deps(const struct deps *deps)
{
	return deps->loops.count || deps->units.count;
}

// A profile summed by the functions that a person would hold responsible (see stack_owner()).
#pragma once

#include "model/model.h"
#include "table/table.h"

struct owner {
	double time_ns;
	uint32_t stack; // It ends in the function, at the line that has most of the time; 0 for unknown code.
	uint32_t function;
};

typedef VEC(struct owner) owner_vec;

// Adds time to the owner of a stack. The list is a heap of such entries until owners_rank() is called.
void owners_add(owner_vec *owners, const struct code *code, uint32_t stack, double time_ns);

// Leaves one entry for each function, the most time first.
void owners_rank(owner_vec *owners, const struct code *code);

// A table of ranked owners, for a cell: function, place, the time under `time_key`, and its share of `whole_ns`.
struct table *owners_table(const owner_vec *owners, const struct model *model, const char *name, const char *time_key,
			   double whole_ns);

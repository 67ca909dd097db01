// Exactly what ran, in which context, how often. docs/counts.md lists the tables.
#pragma once

#include "analysis/counts/tree.h"
#include "base/error.h"
#include "model/prices.h"
#include "table/answer.h"

struct counts_question {
	struct tree_options tree;
	const char *function;        // A name or a pattern: the tables hold only what concerns such functions. Or NULL.
	const struct prices *prices; // Of Java's bytecodes, or NULL. The tree's follow from them.
	bool wants_stacks;           // Each context lists its path, in the model's own texts.
};

// The error for a trace that has no counts, or NULL.
struct error *counts_check(const struct model *model);

void counts_answer(const struct model *model, struct counts_question question, struct answer *answer);
void counts_usual_answer(const struct model *model, struct answer *answer);

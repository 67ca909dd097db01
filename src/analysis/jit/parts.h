// The parts of the answer. Each adds its tables and figures.
#pragma once

#include "analysis/jit/jit.h"

struct jit_view {
	const struct model *model;
	const struct jit *jit;
	struct answer *answer;
	// Those in the model's time, and their weight.
	const struct code_sample *samples, *samples_end;
	double java_ns;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is a declaration.
#define samples_each(each, view)                                                                                       \
	for (const struct code_sample *each = (view)->samples; each < (view)->samples_end; each++)
// NOLINTEND(bugprone-macro-parentheses)

static inline bool view_covers(const struct jit_view *view, int64_t time_ns)
{
	return time_ns >= view->model->from_ns && time_ns <= view->model->to_ns;
}

// NULL unless it gave code that could run in the model's time.
const struct compilation *view_live(const struct jit_view *view, uint32_t compilation);
uint32_t view_function(const struct jit_view *view, uint32_t stack);
struct cell view_method(const struct jit_view *view, uint32_t site);
struct cell view_place(const struct jit_view *view, uint32_t site);
// Whether the site is in one of the methods that taut puts beside the program's locks.
bool view_is_in_hook(const struct jit_view *view, uint32_t site);

// Sorts the rows by two columns of numbers, the greatest first. Equal rows keep their order.
void sort_rows(struct table *table, const char *first_key, const char *second_key);

void add_disturbances(const struct jit_view *view);
void add_compilations(const struct jit_view *view);
void add_methods(const struct jit_view *view);
void add_warm_up(const struct jit_view *view);
void add_kept_calls(const struct jit_view *view);
void add_deoptimisations(const struct jit_view *view);
void add_escapes(const struct jit_view *view, const struct model *counted);
void add_barriers(const struct jit_view *view);

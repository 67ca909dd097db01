#include "analysis/jit/parts.h"
#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"

#include <string.h>

enum {
	FEW_SAMPLES = 100
};

const struct compilation *view_live(const struct jit_view *view, uint32_t number)
{
	const struct compilation *compilation = &view->jit->compilations.items[number];
	return compilation->method && !*compilation->failure && compilation->to_ns <= view->model->to_ns &&
			       (!compilation->retired_ns || compilation->retired_ns >= view->model->from_ns)
		       ? compilation
		       : NULL;
}

uint32_t view_function(const struct jit_view *view, uint32_t stack)
{
	return stack_frame(&view->model->code, stack)->function;
}

struct cell view_method(const struct jit_view *view, uint32_t site)
{
	return cell_text(site ? stack_function(&view->model->code, site)->name : NULL);
}

struct cell view_place(const struct jit_view *view, uint32_t site)
{
	return cell_text(site ? place_label(&view->answer->texts, view->model, site) : NULL);
}

struct ranked_row {
	double first, second;
	size_t index;
};

static int compare_ranked(const void *a, const void *b)
{
	const struct ranked_row *one = a, *other = b;
	return COMPARE(other->first, one->first) ?: COMPARE(other->second, one->second) ?: COMPARE(one->index, other->index);
}

static double number_in(struct cell cell)
{
	return cell.type == CELL_REAL ? cell.real : cell.type == CELL_INTEGER ? (double)cell.integer : 0;
}

void sort_rows(struct table *table, const char *first_key, const char *second_key)
{
	VEC(struct ranked_row) rows = { 0 };
	for (size_t i = 0; i < table->row_count; i++)
		vec_push(&rows, (struct ranked_row){ number_in(table_get(table, i, first_key)),
						     number_in(table_get(table, i, second_key)), i });
	vec_sort(&rows, compare_ranked);
	__typeof__(table->cells) sorted = { 0 };
	vec_each(row, &rows)
		for (size_t i = 0; i < table->column_count; i++)
			vec_push(&sorted, table->cells.items[row->index * table->column_count + i]);
	vec_deinit(&table->cells);
	table->cells = sorted;
	vec_deinit(&rows);
}

static void add_verdict(struct answer *answer)
{
	double slow =
		number_in(answer_get(answer, "interpreted_share")) + number_in(answer_get(answer, "profiling_share"));
	struct cell warm = answer_get(answer, "warm_ns");
	const char *verdict = "Java ran too briefly to be sampled.";
	if (warm.type != CELL_ABSENT)
		verdict = string_set_format(&answer->texts,
					    "Warm after %s; %.0f%% of Java's time was in code that was not optimised.",
					    duration_text(warm.integer).text, 100 * slow);
	else if (number_in(answer_get(answer, "other_share")) > 0.95)
		verdict = "Nearly all of Java's time was in native code or in the JVM.";
	else if (answer_get(answer, "java_ns").type != CELL_ABSENT)
		verdict = string_set_format(&answer->texts,
					    "Never warm: %.0f%% of Java's time was in code that was not optimised.",
					    100 * slow);
	answer_set(answer, "verdict", UNIT_TEXT, cell_text(verdict));
}

void jit_answer(const struct model *model, const struct model *counted, struct answer *answer)
{
	const struct jit *jit = &model->jit;
	struct jit_view view = { .model = model, .jit = jit, .answer = answer };
	if (jit->samples.count) {
		view.samples = jit->samples.items + count_until(&jit->samples, model->from_ns - 1);
		view.samples_end = jit->samples.items + count_until(&jit->samples, model->to_ns);
	}
	samples_each(sample, &view) view.java_ns += (double)sample->weight_ns;
	warn_of_model(answer, model);
	if (view.samples != view.samples_end && view.samples_end - view.samples < FEW_SAMPLES)
		answer_warn(answer, "Java has only %td samples, so its times and shares are rough; record a longer run",
			    view.samples_end - view.samples);
	add_disturbances(&view);
	add_methods(&view);
	add_kept_calls(&view);
	add_deoptimisations(&view);
	add_escapes(&view, counted);
	add_barriers(&view);
	add_warm_up(&view);
	add_compilations(&view);
	add_verdict(answer);
}

void jit_usual_answer(const struct model *model, struct answer *answer)
{
	jit_answer(model, NULL, answer);
}

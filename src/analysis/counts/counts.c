#include "analysis/counts/parts.h"

#include "analysis/warnings.h"
#include "base/function_name.h"
#include "base/memory.h"

struct error *counts_check(const struct model *model)
{
	if (has_counts(&model->counts))
		return NULL;
	return error_with_remedy(error_create("this trace has no counts%s%s",
					      model->warnings.count ? ", and says: " : "",
					      model->warnings.count ? model->warnings.items[0] : ""),
				 "build with taut cc -- COMPILER ARGUMENT..., then taut record -- PROGRAM; "
				 "for Java, taut record --bytecodes -- java ARGUMENT...");
}

static void add_totals(const struct counting *counting)
{
	struct answer *answer = counting->answer;
	struct tally whole = counting->tree.nodes.items[0].total;
	struct tally_cells cells = tally_cells(counting, whole);
	uint64_t loaded = counting->model->counts.loaded_blocks;
	answer_set(answer, "total_calls", UNIT_COUNT,
		   has_counts(&counting->model->counts) ? cell_count(whole.calls) : cell_absent());
	answer_set(answer, "total_blocks", UNIT_COUNT, cells.blocks);
	answer_set(answer, "total_bytecodes", UNIT_COUNT, cells.bytecodes);
	answer_set(answer, "total_cost", UNIT_NUMBER, cells.cost);
	answer_set(answer, "loaded_blocks", UNIT_COUNT, loaded ? cell_count(loaded) : cell_absent());
}

static void warn_of_costly_timing(struct answer *answer, const struct model *model)
{
	double recorded_ns = 0, cost_ns = 0;
	threads_each(thread, model) {
		vec_each(call, &thread->timed_calls) {
			recorded_ns += call->depth ? 0 : (double)(call->to_ns - call->from_ns);
			cost_ns += call->depth ? 0 : (double)call->cost_ns;
		}
	}
	if (cost_ns > recorded_ns / 2)
		answer_warn(answer,
			    "timing the calls took %.0f%% of their time, so what is left is rough; time fewer, with "
			    "taut cc --from-trace",
			    100 * cost_ns / recorded_ns);
}

void counts_answer(const struct model *model, struct counts_question question, struct answer *answer)
{
	double *prices = question.prices ? counts_price_opcodes(&model->counts, question.prices) : NULL;
	question.tree.prices = prices;
	struct counting counting = { model, question, .answer = answer,
				     .are_wanted = must_calloc(model->code.functions.count, sizeof(bool)) };
	for (uint32_t i = 0; i < model->code.functions.count; i++)
		counting.are_wanted[i] =
			!question.function || function_name_matches(counted_name(&counting, i), question.function);
	count_tree_init(&counting.tree, model, question.tree);
	warn_of_model(answer, model);
	warn_of_costly_timing(answer, model);
	add_totals(&counting);
	counts_add_estimate(&counting);
	counts_add_functions(&counting);
	counts_add_contexts(&counting);
	counts_add_edges(&counting);
	counts_add_threads(&counting);
	counts_add_allocations(&counting);
	counts_add_blocks(&counting);
	counts_add_opcodes(&counting);
	counts_add_uncounted(&counting);
	free(prices);
	count_tree_deinit(&counting.tree);
	free(counting.are_wanted);
}

void counts_usual_answer(const struct model *model, struct answer *answer)
{
	counts_answer(model, (struct counts_question){ 0 }, answer);
}

// The selection's time by source line. The selected function narrows nothing: "chosen" says which names are its.
#include "analysis/views/views.h"
#include "serve/route.h"
#include "serve/scoping.h"

static void write_chosen(struct request *request, const bool *stacks)
{
	const struct code *code = &request->model->code;
	struct map listed = { 0 };
	json_array(request->json, "chosen");
	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		size_t listed_before = listed.count;
		if (stacks[stack] && !stacks[stack_caller(code, stack)] &&
		    map_number(&listed, stack_frame(code, stack)->function, 0) > listed_before)
			json_text(request->json, NULL, stack_function(code, stack)->name);
	}
	json_end_array(request->json);
	map_deinit(&listed);
}

static struct error *answer(struct request *request)
{
	struct scope scope = request_scope(request);
	enum weight weight = request_weight(request, &scope);
	struct selection selection = scope_selection(&scope, weight);
	struct answer result = { 0 };
	view_answer(request->model, &selection, VIEW_LINE, &result);
	json_integer(request->json, "total_ns", answer_get(&result, "total_ns").integer);
	json_table(request->json, "lines", answer_table(&result, "lines"), 4 * request->max_rows);
	if (scope.stacks)
		write_chosen(request, scope.stacks);
	answer_deinit(&result);
	return NULL;
}

static void embed_all(struct embedding *embedding, struct session *session)
{
	(void)session;
	for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
		embed(embedding, "weight", weight_name(weight), NULL);
}

const struct route lines_route = { "lines", answer, embed_all };

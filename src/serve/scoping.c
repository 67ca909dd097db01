#include "serve/scoping.h"

struct scope request_scope(struct request *request)
{
	const struct target *target = request_target(request);
	struct scope scope = scope_of_run(request->model);
	scope.from_ns = CLAMP(request->selection.from_ns, scope.from_ns, scope.to_ns - 1);
	scope.to_ns = CLAMP(request->selection.to_ns, scope.from_ns + 1, scope.to_ns);
	for (size_t i = 0; target && target->threads && i < request->model->threads.count; i++)
		request->selection.threads[i] &= target->threads[i];
	scope.threads = request->selection.threads;
	scope.stacks = target ? target->stacks : NULL;
	return scope;
}

enum weight request_weight(struct request *request, struct scope *scope)
{
	const char *names[WEIGHT_COUNT + 1] = { 0 };
	for (enum weight each = 0; each < WEIGHT_COUNT; each++)
		names[each] = weight_name(each);
	enum weight weight = (enum weight)request_choice(request, "weight", names);
	if (scope && weight == WEIGHT_CRITICAL)
		scope->path = &session_costs(request->session)->path;
	return weight;
}

void request_send(struct request *request, struct answer *answer)
{
	json_answer(request->json, "answer", answer, SIZE_MAX);
	answer_deinit(answer);
}

void json_numbers(yajl_gen json, const char *key, const struct table *table)
{
	json_array(json, key);
	vec_each(cell, &table->cells)
		json_real(json, NULL, cell->real);
	json_end_array(json);
}

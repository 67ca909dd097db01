// A measure by thread and time, with no more cells than a page can draw while it is turned.
#include "analysis/pictures/activity.h"
#include "serve/route.h"
#include "serve/scoping.h"

enum {
	MAX_ROWS = 256,
	MAX_CELLS = 16384,
	MAX_BINS = 128
};

static void write_rows(yajl_gen json, const struct table *rows)
{
	json_array(json, "rows");
	for (size_t row = 0; row < rows->row_count; row++) {
		json_object(json, NULL);
		json_integer(json, "first", table_get(rows, row, "first").integer);
		json_integer(json, "last", table_get(rows, row, "last").integer);
		json_integer(json, "threads", table_get(rows, row, "threads").integer);
		json_numbers(json, "values", table_get(rows, row, "values").table);
		json_end_object(json);
	}
	json_end_array(json);
}

static struct error *answer(struct request *request)
{
	enum measure measure;
	struct error *error = measure_parse(request_text(request, "measure", "running"), &measure);
	if (error)
		return error;
	struct scope scope = request_scope(request);
	if (measure == MEASURE_FUNCTION && !scope.stacks)
		return error_with_remedy(error_create("a region, a lock or a thread cannot be the height"),
					 "select a function, or choose another height");
	if (measure == MEASURE_CRITICAL)
		scope.path = &session_costs(request->session)->path;
	size_t thread_count = 0;
	threads_each(thread, request->model)
		thread_count += scope_has_thread(&scope, request->model, thread);
	size_t row_count = thread_count ? howmany(thread_count, howmany(thread_count, MAX_ROWS)) : 1;
	struct answer result = { 0 };
	landscape_answer(request->model, &scope, measure, MIN(MAX_CELLS / row_count, MAX_BINS), MAX_ROWS, &result);
	json_text(request->json, "measure", measure_name(measure));
	json_integer(request->json, "from_ns", scope.from_ns);
	json_integer(request->json, "to_ns", scope.to_ns);
	json_flag(request->json, "is_estimate", answer_get(&result, "is_estimate").integer);
	write_rows(request->json, answer_table(&result, "rows"));
	answer_deinit(&result);
	return NULL;
}

static void embed_all(struct embedding *embedding, struct session *session)
{
	(void)session;
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
		if (measure != MEASURE_FUNCTION)
			embed(embedding, "measure", measure_name(measure), NULL);
}

const struct route landscape_route = { "landscape", answer, embed_all };

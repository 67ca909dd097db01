// Where the selected threads' time went within the selected time: by activity, and on a core by function.
#include "base/memory.h"
#include "serve/route.h"
#include "serve/strip.h"

#include <math.h>

enum {
	MAX_FUNCTIONS = 200
};

static void add_activities(const struct thread *thread, int64_t from_ns, int64_t to_ns, double *times_ns)
{
	for (const struct span *span = thread_span_at(thread, from_ns);
	     span <= vec_last(&thread->spans) && span->from_ns < to_ns; span++)
		times_ns[activity_of(thread, span)] +=
			(double)(MIN(span_end_ns(thread, span), to_ns) - MAX(span->from_ns, from_ns));
}

static int compare_self(const void *a, const void *b, void *self_ns)
{
	return COMPARE(((double *)self_ns)[*(const uint32_t *)b], ((double *)self_ns)[*(const uint32_t *)a]);
}

static void write_functions(struct request *request, const struct profile *profile)
{
	static const struct column columns[] = { { "name", "Function", UNIT_TEXT },
						 { "self_ns", "Self", UNIT_NS },
						 { "total_ns", "Total", UNIT_NS } };
	const struct code *code = &request->model->code;
	double *self_ns = must_calloc(2 * code->functions.count, sizeof *self_ns);
	double *total_ns = self_ns + code->functions.count;
	profile_sum_functions(profile, self_ns, total_ns);
	u32_vec order = { 0 };
	for (uint32_t i = 1; i < code->functions.count; i++)
		if (total_ns[i] >= 1)
			vec_push(&order, i);
	if (order.count)
		qsort_r(order.items, order.count, sizeof *order.items, compare_self, self_ns);
	struct table *table = table_create("functions", columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(order.count, MAX_FUNCTIONS); i++)
		TABLE_ROW(table, cell_text(code->functions.items[order.items[i]].name),
			  cell_integer(llround(self_ns[order.items[i]])),
			  cell_integer(llround(total_ns[order.items[i]])));
	json_table(request->json, "functions", table, MAX_FUNCTIONS);
	table_destroy(table);
	vec_deinit(&order);
	free(self_ns);
}

static struct error *answer(struct request *request)
{
	const struct page_selection *selection = &request->selection;
	double times_ns[ACTIVITY_COUNT] = { 0 };
	struct profile profile;
	profile_init(&profile, request->model);
	threads_each(thread, request->model) {
		int64_t from_ns = MAX(selection->from_ns, thread->from_ns);
		int64_t to_ns = MIN(selection->to_ns, thread->to_ns);
		if (from_ns >= to_ns || !selection->threads[thread_number(request->model, thread)])
			continue;
		add_activities(thread, from_ns, to_ns, times_ns);
		profile_add_running(&profile, thread, from_ns, to_ns);
	}
	profile_finish(&profile);
	json_array(request->json, "activities_ns");
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		json_real(request->json, NULL, times_ns[activity]);
	json_end_array(request->json);
	write_functions(request, &profile);
	profile_deinit(&profile);
	return NULL;
}

const struct route summary_route = { "summary", answer, embed_plainly };

// What the JVM itself did in the selected time, as "lanes". A lane's "spans" are in time order; those that would share
// a pixel are one, with their "count" and the label of the longest.
#include "serve/route.h"

enum {
	USUAL_WIDTH = 2000,
	MAX_WIDTH = 10000,
};

struct lane_span {
	int64_t from_ns, to_ns;
	uint32_t site;
	const char *remark;
};

typedef VEC(struct lane_span) lane;

static void write_span(struct request *request, const struct lane_span *longest, int64_t from_ns, int64_t to_ns,
		       int64_t count)
{
	json_object(request->json, NULL);
	json_integer(request->json, "from_ns", from_ns);
	json_integer(request->json, "to_ns", to_ns);
	json_integer(request->json, "count", count);
	json_integer(request->json, "longest_ns", longest->to_ns - longest->from_ns);
	json_text(request->json, "method",
		  longest->site ? stack_function(&request->model->code, longest->site)->name : NULL);
	json_text(request->json, "remark", longest->remark);
	json_end_object(request->json);
}

static void write_lane(struct request *request, const char *name, lane *spans, int64_t pixel_ns)
{
	if (!spans->count)
		return;
	vec_sort(spans, compare_times);
	json_object(request->json, NULL);
	json_text(request->json, "name", name);
	json_array(request->json, "spans");
	const struct lane_span *end = spans->items + spans->count;
	for (const struct lane_span *first = spans->items, *next; first < end; first = next) {
		const struct lane_span *longest = first;
		int64_t to_ns = first->to_ns;
		for (next = first + 1; next < end && next->from_ns - first->from_ns < pixel_ns; next++) {
			longest = next->to_ns - next->from_ns > longest->to_ns - longest->from_ns ? next : longest;
			to_ns = MAX(to_ns, next->to_ns);
		}
		if (to_ns >= request->selection.from_ns && first->from_ns <= request->selection.to_ns)
			write_span(request, longest, first->from_ns, to_ns, next - first);
	}
	json_end_array(request->json);
	json_end_object(request->json);
	vec_deinit(spans);
}

static struct error *answer(struct request *request)
{
	const struct model *model = request->model;
	int64_t width = request_integer(request, "width", USUAL_WIDTH, 1, MAX_WIDTH);
	int64_t pixel_ns = (request->selection.to_ns - request->selection.from_ns) / width + 1;
	lane collections = { 0 }, c1 = { 0 }, c2 = { 0 }, traps = { 0 };
	vec_each(collection, &model->collections)
		vec_push(&collections, (struct lane_span){ collection->from_ns, collection->to_ns, 0, NULL });
	vec_each(each, &model->jit.compilations) {
		if (!each->method)
			continue;
		const char *remark = string_set_format(&request->texts, "tier %u%s%s%s", each->tier,
						       each->is_osr ? ", in a loop" : "",
						       *each->failure ? ", failed: " : "", each->failure);
		vec_push(each->tier == TIER_C2 ? &c2 : &c1,
			 (struct lane_span){ each->from_ns, each->to_ns, each->method, remark });
	}
	vec_each(trap, &model->jit.deoptimisations)
		vec_push(&traps, (struct lane_span){ trap->time_ns, trap->time_ns, trap->site, trap->reason });
	json_array(request->json, "lanes");
	write_lane(request, "Collections", &collections, pixel_ns);
	write_lane(request, "C1 compiles", &c1, pixel_ns);
	write_lane(request, "C2 compiles", &c2, pixel_ns);
	write_lane(request, "Deoptimisations", &traps, pixel_ns);
	json_end_array(request->json);
	return NULL;
}

static void embed_if_any(struct embedding *embedding, struct session *session)
{
	if (has_jit(&session->model->jit) || session->model->collections.count)
		embed_plainly(embedding, session);
}

const struct route jvm_route = { "jvm", answer, embed_if_any };

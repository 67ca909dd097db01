// What the what-if sliders can change, and where they stop.
#include "analysis/latency/latency.h"
#include "analysis/pools.h"
#include "serve/route.h"
#include "serve/stops.h"

static void write_stops(yajl_gen json, const char *key, u32_vec *stops)
{
	json_array(json, key);
	vec_each(stop, stops)
		json_integer(json, NULL, *stop);
	json_end_array(json);
	stops->count = 0;
}

static struct error *answer(struct request *request)
{
	const struct replay *replay = session_replay(request->session);
	yajl_gen json = request->json;
	u32_vec stops = { 0 };
	stops_of_percent(replay, &stops);
	write_stops(json, "percents", &stops);
	stops_of_count(replay, request->model->cores, &stops);
	write_stops(json, "cores", &stops);
	json_flag(json, "is_large", replay->plan.op_count > LARGE_PLAN_OPS);
	json_flag(json, "is_server", latency_is_server(replay));

	struct answer listed = { 0 };
	pools_add_table(&replay->plan, &listed, NO_POOL);
	const struct table *pools = answer_table(&listed, "pools");
	json_array(json, "pools");
	for (size_t row = 0; row < pools->row_count; row++) {
		int64_t workers = table_get(pools, row, "workers").integer;
		json_object(json, NULL);
		json_integer(json, "number", table_get(pools, row, "number").integer);
		json_text(json, "name", table_get(pools, row, "name").text);
		json_integer(json, "workers", workers);
		stops_of_count(replay, (double)workers, &stops);
		write_stops(json, "stops", &stops);
		json_end_object(json);
	}
	json_end_array(json);
	answer_deinit(&listed);
	vec_deinit(&stops);
	return NULL;
}

const struct route levers_route = { "levers", answer, embed_plainly };

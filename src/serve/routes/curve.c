// The gain, with its range, as the target "target" is made faster.
#include "analysis/latency/latency.h"
#include "serve/route.h"
#include "serve/stops.h"

static struct error *answer(struct request *request)
{
	const struct replay *replay = session_replay(request->session);
	struct target target;
	struct error *error = target_init(&target, request->model, request_text(request, "target", ""));
	if (error)
		return error;
	u32_vec stops = { 0 };
	stops_of_percent(replay, &stops);
	json_array(request->json, "points");
	for (size_t i = 0; i < stops.count && !request_is_cancelled(request); i++) {
		struct speed_up speed_up = { &target, stops.items[i] / 100.0 };
		struct prediction prediction =
			replay_predict(replay, &(struct change){ .speed_ups = &speed_up, .speed_up_count = 1 });
		json_object(request->json, NULL);
		json_real(request->json, "by", speed_up.by);
		json_real(request->json, "gain", prediction.gain);
		json_real(request->json, "low", prediction.low);
		json_real(request->json, "high", prediction.high);
		json_end_object(request->json);
	}
	json_end_array(request->json);
	vec_deinit(&stops);
	target_deinit(&target);
	return NULL;
}

static void embed_best(struct embedding *embedding, struct session *session)
{
	if (latency_is_server(session_replay(session)))
		return;
	const struct table *table = stops_targets(session);
	for (size_t row = 0; table && row < MIN(table->row_count, EMBEDDED_TARGETS); row++)
		embed(embedding, "target", table_get(table, row, "target").text, NULL);
}

const struct route curve_route = { "curve", answer, embed_best };

// The run as the replay predicts it after the changes "faster" (each TARGET=P%), "cores", and "workers" for "pool".
// The part "picture" takes one simulation, and draws the threads in "rows"; "sketch" draws them from the coarse
// model; "figures" is the answer of taut whatif.
#include "analysis/whatif.h"
#include "serve/route.h"
#include "serve/sketch.h"
#include "serve/stops.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
	MAX_ROWS = 128,
	MAX_ADDED_ROWS = 64,
	MAX_CHANGES = 64,
	EMBEDDED_ROWS = 16,
	EMBEDDED_POOLS = 2
};

enum part_asked {
	ASKED_PICTURE,
	ASKED_SKETCH,
	ASKED_FIGURES
};

#define EMBEDDED_WIDTH "600"

static void write_forecast(const struct forecast *forecast, yajl_gen json)
{
	ruler_write(forecast->ruler, json);
	json_array(json, "rows");
	vec_each(row, &forecast->rows) {
		json_object(json, NULL);
		json_integer(json, "id", row->runner);
		json_integer(json, "thread", row->thread);
		strip_write(&row->strip, json, "pixels");
		json_end_object(json);
	}
	json_end_array(json);
	runs_write(forecast->path, forecast->ruler->width, json, "path");
}

// Readies the rows for a run of that length. The forecast points at the ruler.
static void begin_picture(struct request *request, double predicted_ns, struct ruler *ruler, struct forecast *forecast)
{
	const struct model *model = request->model;
	*ruler = ruler_of_request(request);
	// A slower run than the recorded one needs more room.
	if (!request_text(request, "to", NULL))
		ruler->pixel_ns = fmax(ruler->pixel_ns,
				       ((double)model->from_ns + predicted_ns - ruler->from_ns) / (double)ruler->width);
	u32_vec threads = { 0 };
	request_list(request, "rows", model->threads.count, &threads);
	if (!threads.count)
		busiest_threads(request, EMBEDDED_ROWS, &threads);
	threads.count = MIN(threads.count, MAX_ROWS);
	forecast_init(forecast, ruler, &threads, request->socket < 0 ? EMBEDDED_ROWS : MAX_ADDED_ROWS);
	vec_deinit(&threads);
	json_real(request->json, "predicted_ns", round(predicted_ns));
	json_real(request->json, "baseline_ns", round(session_replay(request->session)->baselines_ns[RULES_LIKELY]));
}

static void write_picture(struct request *request, const struct replay *replay, const struct change *change)
{
	const struct model *model = request->model;
	struct course course;
	struct ruler ruler;
	struct forecast forecast;
	begin_picture(request, replay_course(replay, change, &course).wall_ns, &ruler, &forecast);
	forecast_add(&forecast, &replay->plan, &course, change->cores > 0 ? change->cores : model->cores,
		     (double)model->from_ns);
	write_forecast(&forecast, request->json);
	forecast_deinit(&forecast);
	course_deinit(&course);
}

static void init_sketch(void *sketch, struct session *session)
{
	sketch_init(sketch, session_replay(session));
}

static void deinit_sketch(void *sketch)
{
	sketch_deinit(sketch);
}

static void write_sketch(struct request *request, const struct change *change)
{
	static const struct keeping keeping = { sizeof(struct sketch), init_sketch, deinit_sketch };
	const struct sketch *sketch = session_keep(request->session, &keeping);
	struct sketched sketched;
	sketched_init(&sketched, sketch, change);
	struct ruler ruler;
	struct forecast forecast;
	begin_picture(request, sketched.wall_ns, &ruler, &forecast);
	sketched_draw(&sketched, sketch, &forecast, (double)request->model->from_ns);
	write_forecast(&forecast, request->json);
	json_flag(request->json, "is_sketch", true);
	forecast_deinit(&forecast);
	sketched_deinit(&sketched);
}

static struct error *answer_question(struct request *request, const struct question *question)
{
	const struct replay *replay = session_replay(request->session);
	size_t part = request_choice(request, "part", (const char *const[]){ "picture", "sketch", "figures", NULL });
	if (part == ASKED_FIGURES) {
		struct answer figures = { 0 };
		struct error *error = whatif_answer(replay, question, &figures);
		json_answer(request->json, "answer", &figures, request->max_rows);
		answer_deinit(&figures);
		return error;
	}
	struct supposition supposition;
	struct error *error = supposition_init(&supposition, replay, question);
	if (error)
		return error;
	if (part == ASKED_SKETCH)
		write_sketch(request, &supposition.change);
	else
		write_picture(request, replay, &supposition.change);
	supposition_deinit(&supposition);
	return NULL;
}

static struct error *answer(struct request *request)
{
	const char *faster[MAX_CHANGES];
	struct question question = { .faster = faster,
				     .cores = request_number(request, "cores", 0, 0.01, 1e6),
				     .workers = (uint32_t)request_integer(request, "workers", 0, 1, MAX_WORKERS),
				     .pool = request_text(request, "pool", NULL) };
	vec_each(parameter, request->parameters) {
		if (strcmp(parameter->name, "faster") != 0)
			continue;
		if (question.faster_count == MAX_CHANGES)
			return error_create("at most %d targets can be changed at once", MAX_CHANGES);
		faster[question.faster_count++] = parameter->value;
	}
	return answer_question(request, &question);
}

// The list of parameters ends early where `name` or `pool` is NULL.
static void embed_change(struct embedding *embedding, const char *name, const char *value, const char *pool)
{
	embed(embedding, "part", "picture", "width", EMBEDDED_WIDTH, name, value, pool ? "pool" : NULL, pool, NULL);
	embed(embedding, "part", "figures", name, value, pool ? "pool" : NULL, pool, NULL);
}

static void embed_counts(struct embedding *embedding, const struct replay *replay, const char *name, double recorded,
			 const char *pool)
{
	u32_vec stops = { 0 };
	stops_of_count(replay, recorded, &stops);
	vec_each(stop, &stops) {
		char count[16];
		snprintf(count, sizeof count, "%u", *stop);
		embed_change(embedding, name, count, pool);
	}
	vec_deinit(&stops);
}

static void embed_stops(struct embedding *embedding, struct session *session)
{
	const struct replay *replay = session_replay(session);
	const struct table *targets = stops_targets(session);
	const struct table *pools = answer_table(session_report(session), "pools");
	struct string_set texts = { 0 };
	u32_vec percents = { 0 };
	stops_of_percent(replay, &percents);
	embed_change(embedding, NULL, NULL, NULL);
	for (size_t row = 0; targets && row < MIN(targets->row_count, EMBEDDED_TARGETS); row++)
		vec_each(percent, &percents)
			embed_change(
				embedding, "faster",
				string_set_format(&texts, "%s=%u%%", table_get(targets, row, "target").text, *percent),
				NULL);
	embed_counts(embedding, replay, "cores", session->model->cores, NULL);
	for (size_t row = 0; pools && row < MIN(pools->row_count, EMBEDDED_POOLS); row++)
		embed_counts(embedding, replay, "workers", (double)table_get(pools, row, "workers").integer,
			     string_set_format(&texts, "%d", (int)table_get(pools, row, "number").integer));
	embed_left_out(embedding, string_set_format(&texts,
						    "what-if for several changes at once, between a slider's stops, or "
						    "for more than %d targets, %d pools and %d threads",
						    EMBEDDED_TARGETS, EMBEDDED_POOLS, EMBEDDED_ROWS));
	vec_deinit(&percents);
	string_set_deinit(&texts);
}

const struct route whatif_route = { "whatif", answer, embed_stops };

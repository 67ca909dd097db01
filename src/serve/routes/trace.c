// What every view needs to know of the run: its extent, its threads and its warnings. It needs no replay.
#include "analysis/needs.h"
#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"
#include "serve/regions.h"
#include "serve/route.h"

enum {
	MAX_COMMAND_BYTES = 1000
};

static void write_thread(struct request *request, const struct thread *thread)
{
	const struct model *model = request->model;
	yajl_gen json = request->json;
	json_object(json, NULL);
	json_integer(json, "number", thread_number(model, thread));
	json_integer(json, "pid", thread->pid);
	json_integer(json, "tid", thread->tid);
	json_integer(json, "leader", thread->leader);
	json_integer(json, "parent", thread->parent);
	json_text(json, "name", thread_label(model, thread));
	if (thread->rank)
		json_text(json, "rank", model->messages.ranks.items[thread->rank].label);
	if (thread->leader == thread_number(model, thread))
		json_text(json, "command",
			  string_set_format(&request->texts, "%.*s", MAX_COMMAND_BYTES,
					    thread_command(model, thread, thread->to_ns)));
	json_integer(json, "from_ns", thread->from_ns);
	json_integer(json, "to_ns", thread->to_ns);
	json_integer(json, "running_ns", thread->state_ns[STATE_RUNNING]);
	json_integer(json, "lanes", (int64_t)regions_of(request->session, thread_number(model, thread))->lane_count);
	json_end_object(json);
}

// For another tool's file: what it cannot answer and why, and what its weights are if they are no times.
static void write_origin(yajl_gen json, const struct model *model)
{
	json_object(json, "source");
	json_text(json, "format", model->origin.format);
	json_flag(json, "has_slices", model->origin.is_exact);
	json_text(json, "unit", origin_has(&model->origin, CONTENT_TIME) ? NULL : model->origin.unit);
	json_real(json, "ns_per_unit", model->origin.ns_per_unit);
	json_object(json, "refusals");
	for (size_t i = 0; needs_name(i); i++) {
		struct error *refusal = needs_check(model, needs_name(i));
		if (!refusal)
			continue;
		char *text = must_format("%s; %s.", refusal->message, refusal->remedy);
		json_text(json, needs_name(i), text);
		free(text);
		error_destroy(refusal);
	}
	json_end_object(json);
	json_end_object(json);
}

// What a command needs to load the same. An exported page goes to others, who are not told the folder.
static void write_file(struct request *request)
{
	const struct session *session = request->session;
	json_text(request->json, "file", request->socket < 0 ? path_leaf(session->trace_path) : session->trace_path);
	json_object(request->json, "part_ns");
	if (session->from_ns)
		json_integer(request->json, "from", session->from_ns);
	if (session->to_ns < MAX_TIME_NS)
		json_integer(request->json, "to", session->to_ns);
	json_end_object(request->json);
}

static struct error *answer(struct request *request)
{
	const struct model *model = request->model;
	yajl_gen json = request->json;
	write_file(request);
	json_text(json, "command", model->command);
	json_integer(json, "from_ns", model->from_ns);
	json_integer(json, "to_ns", model->to_ns);
	json_flag(json, "is_partial", model->is_partial);
	json_real(json, "cores", model->cores);
	json_integer(json, "events", (int64_t)model_event_count(model));
	if (model->origin.format)
		write_origin(json, model);
	json_flag(json, "has_deps", has_deps(&model->deps));
	json_flag(json, "has_tasks", has_tasks(&model->tasks));
	json_flag(json, "has_sharing", model->sharing.transfers.count || model->sharing.homes.count);
	json_flag(json, "has_jit", has_jit(&model->jit));
	json_flag(json, "has_collections", model->collections.count);
	json_flag(json, "is_compared", request->session->diff);
	json_array(json, "threads");
	threads_each(thread, model)
		write_thread(request, thread);
	json_end_array(json);

	json_array(json, "analyses");
	for (const struct analysis *analysis = analyses; analysis->name; analysis++) {
		if (!needs_are_met(model, analysis->name))
			continue;
		json_object(json, NULL);
		json_text(json, "name", analysis->name);
		json_text(json, "summary", analysis->summary);
		json_end_object(json);
	}
	json_end_array(json);

	struct answer warned = { 0 };
	warn_of_model(&warned, model);
	json_array(json, "warnings");
	vec_each(warning, &warned.warnings)
		json_text(json, NULL, *warning);
	json_end_array(json);
	answer_deinit(&warned);
	return NULL;
}

static void embed_sides(struct embedding *embedding, struct session *session)
{
	embed(embedding, NULL);
	if (session->diff)
		embed(embedding, "side", "good", NULL);
}

const struct route trace_route = { "trace", answer, embed_sides };

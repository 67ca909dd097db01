#include "load/load.h"

#include "base/duration.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "load/draft.h"
#include "load/trace_counts.h"
#include "model/work.h"

#include <errno.h>
#include <string.h>

static void draft_deinit(struct draft *draft)
{
	vec_each(thread, &draft->threads)
		draft_thread_deinit(thread);
	vec_deinit(&draft->threads);
	message_draft_deinit(&draft->messages);
	task_draft_deinit(&draft->tasks);
}

static void settle_events_job(void *context, size_t index)
{
	struct draft *draft = context;
	uint64_t unmatched = settle_events(draft, &draft->model->threads.items[index + 1]);
	settle_slices(&draft->model->threads.items[index + 1]);
	// Relaxed: a tally, read once every job has ended.
	__atomic_fetch_add(&draft->model->unmatched_events, unmatched, __ATOMIC_RELAXED);
}

static void find_gaps_job(void *context, size_t index)
{
	struct draft *draft = context;
	find_gaps(draft, &draft->model->threads.items[index + 1]);
}

static void make_spans_job(void *context, size_t index)
{
	struct draft *draft = context;
	make_spans(draft, &draft->model->threads.items[index + 1]);
}

static void settle_messages(struct draft *draft)
{
	settle_ranks(draft);
	match_messages(draft, false);
	if (align_clocks(draft) || draft->messages.has_doubts)
		match_messages(draft, true);
	hide_launchers(draft);
}

static void complete(struct draft *draft)
{
	static const char activity[] = "Finding who waited for whom";
	struct model *model = draft->model;
	size_t thread_count = model->threads.count - 1;
	progress_announce(activity, 0);
	settle_origin(draft);
	settle_timed_calls(model);
	if (draft->tasks.steps.count)
		settle_tasks(draft);
	parallel_for(thread_count, settle_events_job, draft);
	warn_of_open_regions(draft);
	progress_announce(activity, 0.1);
	settle_objects(model);
	parallel_for(thread_count, find_gaps_job, draft);
	if (has_ranks(&model->messages)) {
		name_message_calls(draft);
		merge_polls(draft);
	}
	if (has_tasks(&model->tasks))
		make_idle_blocks(draft);
	warn_of_unwrapped_calls(model);
	settle_exits(draft);
	progress_announce(activity, 0.3);
	find_wakers(draft);
	name_java_pauses(draft);
	progress_announce(activity, 0.6);
	if (model->origin.format)
		follow_flows(draft);
	else
		find_poll_loops(draft);
	guess_edges(draft);
	insert_marks(draft);
	if (has_ranks(&model->messages)) {
		bind_message_calls(model);
		find_needs(draft);
		make_message_blocks(draft);
	}
	parallel_for(thread_count, make_spans_job, draft);
	find_static_loops(model);
	progress_announce(activity, 0.7);
	(model->origin.is_exact ? work_classify_exactly : work_classify)(model);
}

struct error *load_file(struct model *model, FILE *file, const char *name, const struct load_options *options)
{
	model_init(model);
	struct draft draft = { .model = model,
			       .from_ns = options->from_ns,
			       .to_ns = options->to_ns ? options->to_ns : MAX_TIME_NS };
	vec_extend(&draft.threads, 1);
	model->origin.file = string_set_intern(&model->code.texts, name);
	struct error *error = read_trace(&draft, file, name, options);
	bool has_threads = model->threads.count > 1;
	if (!error && draft.messages.ranks.count)
		settle_messages(&draft);
	if (!error && (options->from_ns || draft.to_ns < MAX_TIME_NS) && !origin_has(&model->origin, CONTENT_TIMELINE))
		error = error_with_remedy(error_create("--from and --to need a timeline, which %s (%s) lacks", name,
						       model->origin.format),
					  "leave them out");
	if (!error) {
		settle_java(&draft);
		settle_lives(&draft);
	}
	if (!error && !has_threads)
		error = error_with_remedy(error_create("%s holds no thread", name),
					  "record again, and let the program start");
	else if (!error && model->threads.count == 1)
		error = error_as_usage(
			error_with_remedy(error_create("no thread in %s lived between --from and --to", name),
					  "the trace ends at %s", duration_text(draft.end_ns).text));
	if (!error)
		complete(&draft);
	draft_deinit(&draft);
	if (error)
		model_deinit(model);
	return error;
}

struct error *load_path(struct model *model, const char *path, const struct load_options *options)
{
	if (strcmp(path, "-") == 0)
		return load_file(model, stdin, "standard input", options);
	FILE *file = fopen(path, "rbe");
	if (!file)
		return error_with_remedy(error_from_errno(errno, "cannot open %s", path),
					 "name a trace, or make one with: taut record -- COMMAND");
	struct error *error = load_file(model, file, path, options);
	fclose(file);
	return error;
}

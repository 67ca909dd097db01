#include "causal/preparation.h"

#include "analysis/opportunities.h"
#include "base/duration.h"
#include "base/memory.h"
#include "causal/beat.h"
#include "causal/breakpoints.h"
#include "causal/choice.h"
#include "causal/targets.h"
#include "load/load.h"

#include <math.h>
#include <time.h>

#define SHORT_RUN_NS MILLISECOND_NS

static void explain_no_choice(const struct model *model, struct logbook *logbook)
{
	const struct causal_options *options = logbook->options;
	bool has_lines = false;
	vec_each(module, &model->code.modules)
		has_lines |= module->has_lines && !module->is_system;
	if (!options->binary_scopes.count && !options->source_scopes.count)
		logbook_problem(logbook,
				"nothing that can be tested took a notable share of the first %s; name a target with "
				"--faster, or record a later part with --delay",
				duration_text(model->to_ns - model->from_ns).text);
	else if (has_lines)
		logbook_problem(logbook,
				"no line within --binary-scope and --source-scope ran; each pattern must match a "
				"whole path or file name, with %% for anything");
	else
		logbook_problem(logbook, "the program has no line information, which scopes need; build it with -g, or "
					 "leave out --binary-scope and --source-scope");
}

static void list_targets(const struct model *model, struct logbook *logbook, struct string_set *targets)
{
	const struct causal_options *options = logbook->options;
	for (size_t i = 0; i < options->asked_count; i++)
		string_set_intern(targets, options->asked[i].target);
	if (options->asked_count)
		return;
	// What only starts the program is over before the experiments begin.
	struct model later;
	struct load_options part = { .from_ns = model->from_ns + (model->to_ns - model->from_ns) / 3 };
	struct error *error =
		logbook->is_program_going ? load_path(&later, options->recording->output_path, &part) : NULL;
	bool has_later = logbook->is_program_going && !error;
	error_destroy(error);
	struct replay replay;
	replay_init(&replay, has_later ? &later : model);
	choose_targets(&replay, options, targets);
	replay_deinit(&replay);
	if (has_later)
		model_deinit(&later);
	if (!targets->texts.count)
		explain_no_choice(model, logbook);
}

static void fill_agenda(struct agenda *agenda, struct string_set *targets, const live_places *places)
{
	const struct causal_options *options = agenda->logbook->options;
	for (size_t i = 0; i < (options->asked_count ? options->asked_count : targets->texts.count); i++) {
		bool wants_curve = !options->asked_count && isnan(options->fixed_by);
		struct asked asked = options->asked_count
					     ? options->asked[i]
					     : (struct asked){ targets->texts.items[i],
							       wants_curve ? OPPORTUNITY_BY : options->fixed_by };
		size_t index = string_set_index(targets, asked.target);
		const char *kept = string_set_intern(&agenda->logbook->experiments.texts, asked.target);
		if (index < MAX_TARGETS && places[index])
			agenda_add(agenda, (struct treatment){ kept, asked.by, places[index] }, wants_curve);
	}
}

static void add_breakpoints(const struct model *model, struct gauge *gauge, const char *text, struct logbook *logbook)
{
	extent_vec extents = targets_find_progress(model, text, logbook);
	struct error *error = extents.count ? breakpoints_open(model, &extents, &gauge->counters) : NULL;
	if (error)
		logbook_problem(logbook, "the passes through %s cannot be counted, since %s; %s", text, error->message,
				error->remedy);
	else if (extents.count)
		*gauge = (struct gauge){ must_strdup(text), POINT_THROUGHPUT, 1, gauge->counters };
	error_destroy(error);
	vec_deinit(&extents);
}

static void prepare_gauges(struct layout *layout, struct gauges *gauges, const struct rig *rig, struct logbook *logbook)
{
	struct words progress = logbook->options->progress;
	for (size_t i = 0; i < MIN(progress.count, MAX_PROGRESS); i++)
		add_breakpoints(layout->model, &gauges->all[LIVE_POINTS + i], progress.items[i], logbook);
	gauges_read(gauges, rig);
	for (size_t i = 0; i < GAUGE_COUNT; i++)
		if (gauges->all[i].name)
			return;
	struct beat beat = beat_find(layout->model);
	if (!beat.stack)
		return;
	targets_place_site(layout, LIVE_EVENT_PLACE, beat.stack);
	layout->plan->counts_events = true;
	layout->plan->event_call = beat.call;
	gauges->all[BEAT_GAUGE] = (struct gauge){ beat_name(layout->model, &beat), POINT_THROUGHPUT,
						  .units_per_visit = beat.units / beat.count };
	logbook_note(logbook,
		     "no progress point was reached, so a regular event stands in: %s; --progress names another",
		     gauges->all[BEAT_GAUGE].name);
}

static void warn_of_java(const struct model *model, struct logbook *logbook)
{
	bool has_java = false;
	threads_each(thread, model)
		has_java |= thread->runs_java;
	if (has_java)
		logbook_problem(logbook,
				"experiments cannot speed up Java's methods; `taut whatif` predicts their gains");
}

// A thread's perf event is set anew at each switch, which in a virtual machine can take ten microseconds.
static bool switches_often(const struct model *model)
{
	int64_t ran_ns = 0, count = 0;
	threads_each(thread, model) {
		ran_ns += thread->state_ns[STATE_RUNNING];
		vec_each(span, &thread->spans)
			count += span->state == STATE_RUNNING;
	}
	return ran_ns < count * SHORT_RUN_NS;
}

static void choose_sampling(const struct model *model, struct live_plan *plan)
{
	struct timespec tick;
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	plan->tick_ns = (uint32_t)tick.tv_nsec;
	if (model->sampler == SAMPLER_PERF && tick.tv_nsec > 2 * RECORDING_DEFAULT_PERIOD_NS && !switches_often(model))
		plan->pulse_ns = RECORDING_DEFAULT_PERIOD_NS;
}

static void make_plan(struct layout *layout, struct agenda *agenda, struct gauges *gauges, const struct rig *rig)
{
	struct logbook *logbook = agenda->logbook;
	struct string_set targets = { 0 };
	warn_of_java(layout->model, logbook);
	list_targets(layout->model, logbook, &targets);
	live_places places[MAX_TARGETS] = { 0 };
	struct words texts = { (const char *const *)targets.texts.items, targets.texts.count };
	size_t unknown_count = targets_place(layout, logbook->options->recording->output_path, texts, places, logbook);
	logbook->outcome->has_only_unknown_names = unknown_count && unknown_count == texts.count;
	if (rig && !rig_has_ended(rig) && unknown_count < texts.count)
		prepare_gauges(layout, gauges, rig, logbook);
	if (layout_finish(layout))
		fill_agenda(agenda, &targets, places);
	else
		logbook_problem(logbook,
				"the targets lie in more than %d pieces of code; test fewer at once, or their callers",
				LIVE_RANGES);
	string_set_deinit(&targets);
	choose_sampling(layout->model, layout->plan);
}

struct error *prepare(struct agenda *agenda, struct gauges *gauges, const struct rig *rig, struct live_plan **plan)
{
	struct model model;
	struct error *error =
		load_path(&model, agenda->logbook->options->recording->output_path, &(struct load_options){ 0 });
	if (error)
		return error;
	bool has_runtime = false;
	threads_each(thread, &model)
		has_runtime |= thread->has_runtime;
	struct layout layout;
	layout_init(&layout, &model);
	if (has_runtime)
		make_plan(&layout, agenda, gauges, rig);
	else
		logbook_problem(agenda->logbook, "taut's runtime cannot enter this program, so nothing in it can be "
						 "delayed; link it dynamically, or go by taut whatif");
	*plan = layout.plan;
	layout.plan = NULL;
	layout_deinit(&layout);
	model_deinit(&model);
	return NULL;
}

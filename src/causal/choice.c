#include "causal/choice.h"

#include "analysis/candidates.h"
#include "analysis/opportunities.h"
#include "base/memory.h"

#include <string.h>

// Of the run's length, summed over threads.
#define NOTABLE_SHARE 0.05

enum {
	MAX_PROMISING = 4,
	MAX_CHOSEN = 6,
	MAX_REPLAYED = 24,
};

struct option {
	const char *text;
	double time_ns, gain;
};
typedef VEC(struct option) option_vec;

bool scope_matches(const char *pattern, const char *text)
{
	const char *wildcard = NULL, *resumed = NULL;
	while (*text) {
		if (*pattern == '%') {
			wildcard = ++pattern;
			resumed = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (wildcard) {
			pattern = wildcard;
			text = ++resumed;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "%")];
}

static bool any_matches(struct words patterns, const char *path, bool is_main)
{
	for (size_t i = 0; i < patterns.count; i++)
		if (scope_matches(patterns.items[i], path) || scope_matches(patterns.items[i], path_leaf(path)) ||
		    (is_main && strcmp(patterns.items[i], "MAIN") == 0))
			return true;
	return false;
}

static bool is_in_scope(const struct code *code, uint32_t stack, const struct causal_options *options)
{
	const struct frame *frame = stack_frame(code, stack);
	const struct module *module = stack_module(code, stack);
	return frame->line && stack_function(code, stack)->module &&
	       (options->binary_scopes.count ? any_matches(options->binary_scopes, module->path, module->is_program)
					     : module->is_program) &&
	       (!options->source_scopes.count || any_matches(options->source_scopes, frame->file, false));
}

// As in Coz, time outside the scope goes to the innermost line within it.
static void list_lines(const struct costs *costs, const struct causal_options *options, struct string_set *texts,
		       option_vec *lines)
{
	const struct code *code = &costs->running.model->code;
	struct map times = { 0 };
	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		double time_ns = costs->running.stack_ns[stack] + costs->outside.stack_ns[stack];
		uint32_t inner = time_ns > 0 ? stack : 0;
		while (inner && !is_in_scope(code, inner, options))
			inner = stack_caller(code, inner);
		if (!inner)
			continue;
		const struct frame *frame = stack_frame(code, inner);
		const char *text = string_set_format(texts, "line:%s:%u", path_leaf(frame->file), frame->line);
		map_add(&times, (uintptr_t)text, 0, (uint64_t)time_ns);
	}
	map_each(entry, &times)
		vec_push(lines, (struct option){ (const char *)(uintptr_t)entry->a, .time_ns = (double)entry->value });
	map_deinit(&times);
}

static void list_candidates(const struct costs *costs, struct string_set *texts, option_vec *options)
{
	candidate_vec candidates;
	candidates_init(&candidates, costs, texts);
	vec_each(candidate, &candidates)
		if (!candidate->target.threads)
			vec_push(options, (struct option){ candidate->text,
							   .time_ns = candidate->running_ns + candidate->outside_ns });
	candidates_deinit(&candidates);
}

static int compare_times_spent(const void *a, const void *b)
{
	return COMPARE(((const struct option *)b)->time_ns, ((const struct option *)a)->time_ns);
}

static int compare_gains(const void *a, const void *b)
{
	return COMPARE(((const struct option *)b)->gain, ((const struct option *)a)->gain);
}

static double gain_of(const struct replay *replay, const char *text)
{
	struct target target;
	struct error *unknown = target_init(&target, replay->plan.model, text);
	error_destroy(unknown);
	if (unknown)
		return 0;
	struct speed_up speed_up = { &target, OPPORTUNITY_BY };
	double gain = replay_gain(replay, &(struct change){ .speed_ups = &speed_up, .speed_up_count = 1 });
	target_deinit(&target);
	return gain;
}

void choose_targets(const struct replay *replay, const struct causal_options *options, struct string_set *chosen)
{
	const struct model *model = replay->plan.model;
	struct costs costs;
	costs_init(&costs, model);
	struct string_set texts = { 0 };
	option_vec listed = { 0 };
	if (options->binary_scopes.count || options->source_scopes.count)
		list_lines(&costs, options, &texts, &listed);
	else
		list_candidates(&costs, &texts, &listed);
	vec_sort(&listed, compare_times_spent);
	listed.count = MIN(listed.count, MAX_REPLAYED);
	vec_each(option, &listed)
		option->gain = gain_of(replay, option->text);

	vec_sort(&listed, compare_gains);
	vec_each(option, &listed)
		if (chosen->texts.count < MAX_PROMISING && option->gain >= WORTHWHILE_GAIN)
			string_set_intern(chosen, option->text);
	vec_sort(&listed, compare_times_spent);
	vec_each(option, &listed)
		if (chosen->texts.count < MAX_CHOSEN &&
		    option->time_ns >= NOTABLE_SHARE * (double)(model->to_ns - model->from_ns))
			string_set_intern(chosen, option->text);
	vec_deinit(&listed);
	string_set_deinit(&texts);
	costs_deinit(&costs);
}

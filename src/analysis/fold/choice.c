#include "analysis/fold/choice.h"

#include "base/memory.h"
#include "model/target.h"

#include <math.h>
#include <string.h>

// Of the repeats whose first group holds nearly as many of the target's samples as any, the shortest is chosen. One
// that the program's author marked counts as this much shorter.
#define NEARLY 0.85
#define MARKED_FACTOR 0.5

enum {
	MAX_CANDIDATES = 32
};

static void group(const struct model *model, const struct repeat *repeat, const bool *threads,
		  struct grouping *grouping)
{
	instance_vec instances = { 0 };
	repeat_instances(model, repeat, threads, &instances);
	grouping_init(grouping, model, instances);
}

// `target` is NULL for the whole program.
static bool is_in(const struct model *model, const struct target *target, const struct thread *thread,
		  const struct sample *sample)
{
	return !target ||
	       (target->threads ? target->threads[thread_number(model, thread)] : target->stacks[sample->stack]);
}

struct candidate {
	const struct repeat *repeat;
	double held_count, length_ns;
};

static struct candidate try_repeat(const struct model *model, const struct repeat *repeat, const struct target *target,
				   const bool *threads)
{
	struct grouping grouping;
	group(model, repeat, threads, &grouping);
	struct candidate candidate = { .repeat = repeat };
	const struct group *first = grouping.groups.count ? grouping.groups.items : NULL;
	vec_each(instance, &grouping.instances)
		for (uint32_t i = 0; first && group_has(first, instance) && i < instance->sample_count; i++)
			candidate.held_count += is_in(model, target, instance->thread,
						      &instance->thread->samples.items[instance->first_sample + i]);
	if (first)
		candidate.length_ns =
			first->total_ns / (double)first->count * (repeat->kind == REPEAT_EVENT ? 1 : MARKED_FACTOR);
	grouping_deinit(&grouping);
	return candidate;
}

// False if nothing repeats around the target.
static bool search(const struct model *model, const struct target *target, struct repeat *chosen,
		   struct grouping *grouping)
{
	bool *threads = must_calloc(model->threads.count, sizeof *threads);
	threads_each(thread, model)
		vec_each(sample, &thread->samples)
			threads[thread_number(model, thread)] |= is_in(model, target, thread, sample);
	repeat_vec repeats = { 0 };
	repeats_list(model, threads, &repeats);
	VEC(struct candidate) candidates = { 0 };
	double most = 1;
	vec_each(repeat, &repeats) {
		size_t limit = repeat->kind == REPEAT_EVENT ? MAX_CANDIDATES : 2 * MAX_CANDIDATES;
		if (repeat->count < FOLD_LEAST_INSTANCES || candidates.count >= limit)
			continue;
		vec_push(&candidates, try_repeat(model, repeat, target, threads));
		most = fmax(most, vec_last(&candidates)->held_count);
	}
	const struct candidate *best = NULL;
	vec_each(candidate, &candidates)
		if (candidate->held_count >= NEARLY * most && (!best || candidate->length_ns < best->length_ns))
			best = candidate;
	bool is_found = best;
	if (is_found) {
		*chosen = *best->repeat;
		group(model, chosen, threads, grouping);
	}
	vec_deinit(&candidates);
	vec_deinit(&repeats);
	free(threads);
	return is_found;
}

// "parse", "region:parse" or "progress:parse". A span or a progress point answers to "region:" too, if no region does.
static const struct repeat *find_marked(const struct model *model, const repeat_vec *repeats, const char *text)
{
	const struct repeat *found = NULL;
	vec_each(repeat, repeats) {
		if (repeat->kind == REPEAT_EVENT)
			continue;
		const char *name = model->objects.items[repeat->family].name;
		char *own = must_format("%s:%s", repeat_kind_name(repeat->kind), name);
		bool is_exact = strcmp(text, own) == 0;
		free(own);
		if (is_exact)
			return repeat;
		const char *bare = text + (strncmp(text, "region:", strlen("region:")) == 0 ? strlen("region:") : 0);
		if (strcmp(bare, name) == 0 && (!found || repeat->kind < found->kind))
			found = repeat;
	}
	return found;
}

static struct error *nothing_repeats(const char *text)
{
	struct error *error =
		text ? error_create("no region or event repeats around the samples of '%s' at least %d times", text,
				    FOLD_LEAST_INSTANCES)
		     : error_create("no region or event repeats at least %d times", FOLD_LEAST_INSTANCES);
	return error_with_remedy(error, "mark an instance with TAUT_BEGIN and TAUT_END, or its end with TAUT_PROGRESS");
}

struct error *fold_choose(const struct model *model, const repeat_vec *repeats, const char *text, struct repeat *chosen,
			  struct grouping *grouping)
{
	if (!text)
		return search(model, NULL, chosen, grouping) ? NULL : nothing_repeats(NULL);
	const struct repeat *marked = find_marked(model, repeats, text);
	if (marked) {
		*chosen = *marked;
		group(model, chosen, NULL, grouping);
		return NULL;
	}
	const char *colon = strchr(text, ':');
	bool is_label =
		strncmp(text, "progress:", strlen("progress:")) == 0 || strncmp(text, "span:", strlen("span:")) == 0;
	char *spelled = is_label && colon[1] != ':' ? must_format("region%s", colon) : must_strdup(text);
	struct target target;
	struct error *error = target_init(&target, model, spelled);
	free(spelled);
	if (error)
		return error;
	if (target.family) {
		bool is_lock = object_is_lock(&model->objects.items[target.family]);
		*chosen = (struct repeat){ .kind = is_lock ? REPEAT_LOCK : REPEAT_REGION, .family = target.family };
		group(model, chosen, NULL, grouping);
	} else if (!search(model, &target, chosen, grouping)) {
		error = nothing_repeats(text);
	}
	target_deinit(&target);
	return error;
}

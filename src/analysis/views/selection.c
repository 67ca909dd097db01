#include "analysis/views/selection.h"

#include "analysis/needs.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *const weight_names[WEIGHT_COUNT] = { "running", "waiting", "critical" };

struct error *weight_parse(const char *text, enum weight *weight)
{
	for (enum weight each = 0; each < WEIGHT_COUNT; each++) {
		if (!strcasecmp(text, weight_names[each])) {
			*weight = each;
			return NULL;
		}
	}
	return error_as_usage(error_with_remedy(error_create("'%s' is no kind of time", text),
						"choose running, waiting or critical"));
}

const char *weight_name(enum weight weight)
{
	return weight_names[weight];
}

struct error *weight_check(const struct model *model, enum weight weight)
{
	char name[32];
	snprintf(name, sizeof name, "--time %s", weight_name(weight));
	return needs_check(model, name);
}

// Where the selected time goes. Either may be NULL.
struct sums {
	struct profile *profile;
	double *thread_ns;
};

static void add_running(struct sums sums, const struct model *model, const struct thread *thread, int64_t from_ns,
			int64_t to_ns)
{
	from_ns = MAX(from_ns, thread->from_ns);
	to_ns = MIN(to_ns, thread->to_ns);
	if (from_ns >= to_ns)
		return;
	if (sums.profile)
		profile_add_running(sums.profile, thread, from_ns, to_ns);
	if (sums.thread_ns)
		sums.thread_ns[thread_number(model, thread)] +=
			(double)(thread_ran_ns(thread, to_ns) - thread_ran_ns(thread, from_ns));
}

static void add_wait(struct sums sums, uint32_t thread, uint32_t stack, int64_t length_ns)
{
	if (length_ns <= 0)
		return;
	if (sums.profile)
		profile_add_stack(sums.profile, stack, (double)length_ns);
	if (sums.thread_ns)
		sums.thread_ns[thread] += (double)length_ns;
}

static void add_waiting(struct sums sums, const struct model *model, const struct thread *thread, int64_t from_ns,
			int64_t to_ns)
{
	size_t first = count_until(&thread->blocks, from_ns);
	for (size_t i = first ? first - 1 : 0; i < thread->blocks.count; i++) {
		const struct block *block = &thread->blocks.items[i];
		if (block->from_ns >= to_ns)
			break;
		add_wait(sums, thread_number(model, thread), block->stack ? block->stack : thread->entry,
			 MIN(block->woken_ns, to_ns) - MAX(block->from_ns, from_ns));
	}
}

static void add_critical(struct sums sums, const struct model *model, const struct selection *selection, int64_t to_ns)
{
	critical_path own = { 0 };
	if (!selection->path)
		critical_path_init(&own, model);
	const critical_path *path = selection->path ? selection->path : &own;
	size_t first = count_until(path, selection->from_ns);
	for (size_t i = first ? first - 1 : 0; i < path->count && path->items[i].from_ns < to_ns; i++) {
		const struct path_step *step = &path->items[i];
		if (selection->threads && !selection->threads[step->thread])
			continue;
		int64_t begin_ns = MAX(step->from_ns, selection->from_ns);
		int64_t end_ns = MIN(step->to_ns, to_ns);
		if (step->state == STATE_RUNNING)
			add_running(sums, model, &model->threads.items[step->thread], begin_ns, end_ns);
		else if (step->block && step->block->stack)
			add_wait(sums, step->thread, step->block->stack, end_ns - begin_ns);
	}
	vec_deinit(&own);
}

static void add_selected(struct sums sums, const struct model *model, const struct selection *selection)
{
	int64_t to_ns = selection->to_ns ? selection->to_ns : model->to_ns;
	if (selection->weight == WEIGHT_CRITICAL) {
		add_critical(sums, model, selection, to_ns);
		return;
	}
	threads_each(thread, model) {
		if (selection->threads && !selection->threads[thread_number(model, thread)])
			continue;
		if (selection->weight == WEIGHT_RUNNING)
			add_running(sums, model, thread, selection->from_ns, to_ns);
		else
			add_waiting(sums, model, thread, selection->from_ns, to_ns);
	}
}

void selection_profile(const struct selection *selection, struct profile *profile)
{
	add_selected((struct sums){ .profile = profile }, profile->model, selection);
	profile_finish(profile);
}

void selection_thread_times(const struct selection *selection, const struct model *model, double *thread_ns)
{
	memset(thread_ns, 0, model->threads.count * sizeof *thread_ns);
	add_selected((struct sums){ .thread_ns = thread_ns }, model, selection);
}

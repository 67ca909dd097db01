#include "analysis/tasks/sites.h"

#include "base/memory.h"
#include "base/parallel.h"

#include <math.h>

// Each of these sites takes a pass over the graph, and a bit in each task's mask.
enum {
	SPANNED_SITES = 64
};

struct summing {
	const struct model *model;
	const struct tasks *tasks;
	const struct strand_weight *weights;
	struct site_sums *sums;
	double *task_ns;
	uint64_t *masks;
	VEC(struct site_sums *) heaviest;
};

struct size {
	uint32_t site, count;
	float work_ns;
};

// Splits are the same loop as their range, and counted tasks are tasks.
static enum task_kind kind_of(const struct task *task)
{
	return task->kind == TASK_SPLIT ? TASK_RANGE : task->kind == TASK_COUNTED ? TASK_PLAIN : task->kind;
}

static void sum_own(struct summing *summing)
{
	const struct tasks *tasks = summing->tasks;
	for (size_t i = 1; i < tasks->strands.count; i++) {
		const struct strand *strand = &tasks->strands.items[i];
		summing->task_ns[strand->task] += summing->weights[i].work_ns;
		summing->sums[strand->site].overhead_ns += summing->weights[i].overhead_ns;
	}
	double(*kinds_ns)[TASK_KIND_COUNT] = must_calloc(tasks->sites.count, sizeof *kinds_ns);
	for (size_t i = 1; i < tasks->items.count; i++) {
		const struct task *task = &tasks->items.items[i];
		struct site_sums *sums = &summing->sums[task->site];
		double work_ns = summing->task_ns[i];
		sums->own_ns += work_ns;
		sums->assumed_ns += !task->pieces || (task->loop && task->pieces > 1) ? work_ns : 0;
		sums->unbounded_ns += task->pieces ? 0 : work_ns;
		sums->counted_ns += task->hides_tasks ? work_ns : 0;
		kinds_ns[task->site][kind_of(task)] += work_ns + 1e-3;
		if (kinds_ns[task->site][kind_of(task)] > kinds_ns[task->site][sums->kind])
			sums->kind = kind_of(task);
		sums->is_loop |= task->loop && work_ns > 0;
	}
	free(kinds_ns);
}

static int compare_sizes(const void *left, const void *right)
{
	const struct size *a = left, *b = right;
	return a->site != b->site ? COMPARE(a->site, b->site) : COMPARE(a->work_ns, b->work_ns);
}

static void sum_sizes(struct summing *summing)
{
	VEC(struct size) sizes = { 0 };
	for (size_t i = 1; i < summing->tasks->items.count; i++) {
		const struct task *task = &summing->tasks->items.items[i];
		if (kind_of(task) != summing->sums[task->site].kind)
			continue;
		vec_push(&sizes, (struct size){ task->site, task->count, (float)(summing->task_ns[i] / task->count) });
		summing->sums[task->site].tasks += task->count;
	}
	vec_sort(&sizes, compare_sizes);
	double passed = 0;
	vec_each(size, &sizes) {
		struct site_sums *sums = &summing->sums[size->site];
		passed = size == sizes.items || size[-1].site != size->site ? 0 : passed;
		sums->median_ns = 2 * passed < sums->tasks ? size->work_ns : sums->median_ns;
		sums->largest_ns = size->work_ns;
		passed += size->count;
	}
	vec_deinit(&sizes);
}

// A task beneath another of its own site is part of that one's sum.
static void sum_subtrees(struct summing *summing)
{
	const struct tasks *tasks = summing->tasks;
	size_t count = tasks->items.count;
	uint32_t *first_child = must_calloc(count, sizeof *first_child), *sibling = must_calloc(count, sizeof *sibling);
	uint32_t *depths = must_calloc(tasks->sites.count, sizeof *depths);
	for (uint32_t i = (uint32_t)count; --i;) {
		uint32_t parent = tasks->items.items[i].parent;
		summing->task_ns[parent] += summing->task_ns[i];
		sibling[i] = first_child[parent];
		first_child[parent] = i;
	}
	for (uint32_t at = first_child[0]; at;) {
		uint32_t site = tasks->items.items[at].site;
		summing->sums[site].work_ns += depths[site]++ ? 0 : summing->task_ns[at];
		uint32_t next = first_child[at];
		for (; at && !next; at = tasks->items.items[at].parent) {
			depths[tasks->items.items[at].site]--;
			next = sibling[at];
		}
		at = next;
	}
	free(first_child);
	free(sibling);
	free(depths);
}

static int compare_work(const void *left, const void *right)
{
	return COMPARE((*(struct site_sums *const *)right)->work_ns, (*(struct site_sums *const *)left)->work_ns);
}

static void span_job(void *context, size_t index)
{
	const struct summing *summing = context;
	summing->heaviest.items[index]->span_ns =
		longest_chain_ns(summing->model, summing->weights,
				 (struct chain_options){ .masks = summing->masks, .bit = 1ULL << index });
}

static void sum_spans(struct summing *summing)
{
	const struct tasks *tasks = summing->tasks;
	for (size_t i = 1; i < tasks->sites.count; i++)
		vec_push(&summing->heaviest, &summing->sums[i]);
	vec_sort(&summing->heaviest, compare_work);
	summing->heaviest.count = MIN(summing->heaviest.count, SPANNED_SITES);
	uint64_t *bits = must_calloc(tasks->sites.count, sizeof *bits);
	for (size_t i = 0; i < summing->heaviest.count; i++)
		bits[summing->heaviest.items[i]->site] = 1ULL << i;
	summing->masks = must_calloc(tasks->items.count, sizeof *summing->masks);
	for (size_t i = 1; i < tasks->items.count; i++)
		summing->masks[i] = summing->masks[tasks->items.items[i].parent] | bits[tasks->items.items[i].site];
	parallel_for(summing->heaviest.count, span_job, summing);
	free(bits);
	free(summing->masks);
	vec_deinit(&summing->heaviest);
}

struct site_sums *site_sums_create(const struct model *model, const struct strand_weight *weights, const u32_vec *chain)
{
	const struct tasks *tasks = &model->tasks;
	struct summing summing = { .model = model,
				   .tasks = tasks,
				   .weights = weights,
				   .sums = must_calloc(tasks->sites.count, sizeof *summing.sums),
				   .task_ns = must_calloc(tasks->items.count, sizeof *summing.task_ns) };
	for (uint32_t i = 0; i < tasks->sites.count; i++)
		summing.sums[i] = (struct site_sums){ .site = i, .span_ns = NAN };
	vec_each(strand, chain)
		summing.sums[strand_task(tasks, *strand)->site].critical_ns += weights[*strand].span_ns;
	sum_own(&summing);
	sum_sizes(&summing);
	sum_subtrees(&summing);
	sum_spans(&summing);
	free(summing.task_ns);
	return summing.sums;
}

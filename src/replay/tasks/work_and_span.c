#include "replay/tasks/work_and_span.h"

#include "base/memory.h"

#include <math.h>

// The stacks that end in the runtime, or in what it calls of the system.
static bool *runtime_stacks_create(const struct code *code)
{
	bool *stacks = must_calloc(code->stacks.count, sizeof *stacks);
	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		const struct module *module = stack_module(code, stack);
		stacks[stack] =
			module->is_task_runtime || (module->is_system && !stack_function(code, stack)->is_placeholder &&
						    stacks[stack_caller(code, stack)]);
	}
	return stacks;
}

static bool *routine_stacks_create(const struct code *code)
{
	bool *stacks = must_calloc(code->stacks.count, sizeof *stacks);
	for (uint32_t stack = 1; stack < code->stacks.count; stack++)
		stacks[stack] = stack_function(code, stack)->is_routine || stacks[stack_caller(code, stack)];
	return stacks;
}

// By task: how many times shorter its part of the span is than its work. The iterations of a loop that wait for tasks
// of their own could do so side by side.
static double *dilutions_create(const struct tasks *tasks)
{
	double *outer = must_calloc(tasks->items.count, sizeof *outer);
	double *dilutions = must_calloc(tasks->items.count, sizeof *dilutions);
	outer[0] = dilutions[0] = 1;
	for (size_t i = 1; i < tasks->items.count; i++) {
		const struct task *task = &tasks->items.items[i];
		bool is_inside = task->kind != TASK_SPLIT && tasks->items.items[task->parent].has_waited;
		outer[i] = is_inside ? dilutions[task->parent] : outer[task->parent];
		dilutions[i] = task->pieces ? outer[i] * task->pieces : INFINITY;
	}
	free(outer);
	return dilutions;
}

static struct strand_weight weigh(const struct planned_strand *strand, uint32_t thread, const struct factors *whole,
				  const struct factors *own, const struct change *change, double dilution)
{
	double work_ns = 0, span_ns = 0, all_ns = 0;
	for (const struct op *op = strand->ops; op < strand->ops + strand->op_count; op++) {
		if (op->skipped & NOT_IN_LIKELY)
			continue;
		all_ns += factored_ns(whole, op, thread);
		if (op->is_dispatch)
			continue;
		work_ns += factored_ns(own, op, thread);
		const struct factors *rest = own;
		for (const struct spread *spread = change->spreads; rest->rest; rest = rest->rest, spread++)
			span_ns += spread_ns(rest, op, thread) / spread->ways;
		span_ns += factored_ns(rest, op, thread);
	}
	return (struct strand_weight){ (float)work_ns, (float)(span_ns / dilution), (float)fmax(all_ns - work_ns, 0) };
}

struct strand_weight *weights_create(const struct plan *plan, const struct change *change)
{
	const struct tasks *tasks = &plan->model->tasks;
	struct target runtime = { .stacks = runtime_stacks_create(&plan->model->code) };
	struct target routines = { .stacks = routine_stacks_create(&plan->model->code) };
	struct change without_mpi = change_without(change, &routines), without = change_without(&without_mpi, &runtime);
	struct factors whole, own;
	factors_init(&whole, plan, &without_mpi, (struct factor_options){ 0 });
	factors_init(&own, plan, &without, (struct factor_options){ 0 });
	double *dilutions = dilutions_create(tasks);
	struct strand_weight *weights = must_calloc(tasks->strands.count, sizeof *weights);
	for (size_t i = 1; i < tasks->strands.count; i++) {
		const struct strand *strand = &tasks->strands.items[i];
		weights[i] = weigh(&plan->task_plan.strands[i], strand->thread, &whole, &own, change,
				   dilutions[strand->task]);
	}
	free(dilutions);
	factors_deinit(&whole);
	factors_deinit(&own);
	free((struct speed_up *)without.speed_ups);
	free((struct speed_up *)without_mpi.speed_ups);
	target_deinit(&runtime);
	target_deinit(&routines);
	return weights;
}

double weights_work_ns(const struct model *model, const struct strand_weight *weights)
{
	double work_ns = 0;
	for (size_t i = 1; i < model->tasks.strands.count; i++)
		work_ns += weights[i].work_ns;
	return work_ns;
}

// The longest chain that ends in a strand.
struct reach {
	double length_ns;
	uint32_t before;
	uint32_t root; // The thread in which it begins.
};

// The longest that begins in a thread, after those of threads that had ended before.
struct run {
	int64_t to_ns;
	double length_ns;
	uint32_t thread, last;
	uint32_t before, best; // Indexes plus one: the run that it follows, and the longest so far.
};

static struct reach *reaches_create(const struct tasks *tasks, const struct strand_weight *weights,
				    struct chain_options options)
{
	struct reach *reaches = must_calloc(tasks->strands.count, sizeof *reaches);
	for (size_t i = 1; i < tasks->strands.count; i++) {
		const struct strand *strand = &tasks->strands.items[i];
		struct reach reach = { 0 };
		for (uint32_t k = 0; k < strand->need_count; k++) {
			uint32_t needed = tasks->needs.items[strand->first_need + k];
			if (reaches[needed].length_ns >= reach.length_ns)
				reach = (struct reach){ reaches[needed].length_ns, needed, reaches[needed].root };
		}
		reach.root = reach.root ?: strand->thread;
		reach.length_ns +=
			!options.masks || (options.masks[strand->task] & options.bit) ? weights[i].span_ns : 0;
		reaches[i] = reach;
	}
	return reaches;
}

double longest_chain_ns(const struct model *model, const struct strand_weight *weights, struct chain_options options)
{
	struct reach *reaches = reaches_create(&model->tasks, weights, options);
	VEC(struct run) runs = { 0 };
	vec_push(&runs, (struct run){ 0 });
	threads_each(thread, model)
		vec_push(&runs, (struct run){ .to_ns = thread->to_ns, .thread = thread_number(model, thread) });
	for (uint32_t i = 1; i < model->tasks.strands.count; i++) {
		struct run *run = &runs.items[reaches[i].root];
		run->last = reaches[i].length_ns >= reaches[run->last].length_ns ? i : run->last;
	}
	vec_sort(&runs, compare_times);
	uint32_t best = 0;
	vec_each(run, &runs) {
		size_t earlier = count_items_until(runs.items, (size_t)(run - runs.items), sizeof *run,
						   model->threads.items[run->thread].from_ns);
		run->before = earlier ? runs.items[earlier - 1].best : 0;
		run->length_ns =
			reaches[run->last].length_ns + (run->before ? runs.items[run->before - 1].length_ns : 0);
		if (!best || run->length_ns > runs.items[best - 1].length_ns)
			best = (uint32_t)(run - runs.items) + 1;
		run->best = best;
	}
	for (uint32_t at = best; options.chain && at; at = runs.items[at - 1].before)
		for (uint32_t strand = runs.items[at - 1].last; strand; strand = reaches[strand].before)
			vec_push(options.chain, strand);
	double length_ns = best ? runs.items[best - 1].length_ns : 0;
	vec_deinit(&runs);
	free(reaches);
	return length_ns;
}

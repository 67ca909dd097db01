#include "analysis/diff/digest.h"

#include "analysis/diff/crowding.h"
#include "analysis/diff/stalls.h"
#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"

#include <string.h>

// A woken thread that takes longer than this to reach a free core was held up by the machine.
#define WAKING_NS (100 * MICROSECOND_NS)

struct reading {
	struct digest *digest;
	struct call_tree *tree;
	const struct model *model;
	bool *is_meeting; // By stack: a call there waits for other threads, and does nothing else.
	struct map wait_nodes;
};

static struct cost *cost_of(struct digest *digest, uint32_t node)
{
	vec_extend(&digest->costs, (size_t)node + 1);
	return &digest->costs.items[node];
}

static bool is_meeting(enum call call)
{
	return call >= CALL_LOCK && call <= CALL_JOIN;
}

// A child in the background is reaped by whichever call comes next, and that differs from run to run.
static bool is_launch(const struct model *model, const struct event *resume)
{
	if ((resume->call != CALL_VFORK && resume->call != CALL_CHILD) || !resume->stack ||
	    !stack_function(&model->code, stack_owner(&model->code, resume->stack))->is_named)
		return false;
	const struct thread *child = &model->threads.items[resume->value];
	return resume[-1].time_ns - child->from_ns <= MAX((child->to_ns - child->from_ns) / 2, MILLISECOND_NS);
}

// Fills in the stack that started each process or, failing that, waited for it.
static void read_calls(struct reading *reading, uint32_t *launches)
{
	const struct model *model = reading->model;
	threads_each(thread, model) {
		if (thread->entry) {
			uint32_t entry = tree_routine(reading->tree, model, thread->entry);
			reading->tree->routines.items[entry].is_entry = true;
		}
		vec_each(event, &thread->events) {
			if (event->kind != EVENT_RESUME)
				continue;
			reading->is_meeting[event->stack] |= event->stack && is_meeting(event->call);
			if (is_launch(model, event) && !launches[event->value])
				launches[event->value] = stack_owner(&model->code, event->stack);
		}
	}
}

static void find_roots(struct reading *reading)
{
	const struct model *model = reading->model;
	struct call_tree *tree = reading->tree;
	uint32_t *roots = reading->digest->roots;
	uint32_t *launches = must_calloc(model->threads.count, sizeof *launches);
	read_calls(reading, launches);
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		const struct thread *parent = &model->threads.items[thread->parent];
		roots[number] = roots[thread->leader == number ? thread->parent : thread->leader];
		if (thread->leader != number || !thread->parent || !thread->commands.count)
			continue;
		const char *program = match_program(&tree->match, model, thread);
		if (program != match_program(&tree->match, model, parent))
			roots[number] = tree_program_node(
				tree, tree_stack_node(tree, model, roots[number], launches[number]), program);
	}
	free(launches);
}

// A loop of yields takes as long as the thread that it waits for, whatever it does between them.
static bool is_yielding(const struct thread *thread, const struct poll_loop *loop)
{
	size_t count = count_until(&thread->events, loop->from_ns);
	return loop->is_certain && count && thread->events.items[count - 1].call == CALL_YIELD;
}

static bool yields_at(const struct thread *thread, int64_t time_ns)
{
	size_t count = count_until(&thread->poll_loops, time_ns);
	return count && time_ns < thread->poll_loops.items[count - 1].to_ns &&
	       is_yielding(thread, &thread->poll_loops.items[count - 1]);
}

static uint32_t running_node(struct reading *reading, uint32_t root, uint32_t stack, bool yields)
{
	const struct code *code = &reading->model->code;
	uint32_t caller = stack_caller(code, stack);
	if (stack_function(code, stack)->is_placeholder && reading->is_meeting[caller])
		return tree_leaf_node(reading->tree, tree_stack_node(reading->tree, reading->model, root, caller),
				      "[hand-over]", USE_HAND_OVER);
	uint32_t node = tree_stack_node(reading->tree, reading->model, root, stack);
	if (yields || stack_frame(code, stack)->is_spinning)
		return tree_leaf_node(reading->tree, node, "[spinning]", USE_HIDDEN);
	return node ? node : tree_leaf_node(reading->tree, 0, "[no stack]", USE_WORK);
}

static enum use use_of(const struct model *model, const struct thread *thread, const struct block *block)
{
	if (block->waker)
		return USE_HAND_OVER;
	if (block->cause != CAUSE_OUTSIDE || block->call == CALL_YIELD)
		return USE_HIDDEN;
	size_t before = count_until(&thread->events, block->from_ns);
	if (block->call == CALL_SLEEP || (before && thread->events.items[before - 1].status == STATUS_TIMEOUT))
		return USE_SLEEP;
	return block->call == CALL_IO || model->objects.items[block->object].kind == OBJECT_FILE ? USE_FILE : USE_PEER;
}

static uint32_t block_node(struct reading *reading, const struct thread *thread, const struct block *block)
{
	const struct model *model = reading->model;
	struct call_tree *tree = reading->tree;
	uint32_t root = reading->digest->roots[thread_number(model, thread)];
	enum use use = use_of(model, thread, block);
	uint32_t stack = block->stack;
	size_t samples = stack ? 0 : count_until(&thread->samples, block->from_ns);
	// A block outside any call has no stack of its own, and is mostly where the thread was last seen.
	if (samples)
		stack = stack_owner(&model->code, thread->samples.items[samples - 1].stack);
	uint64_t key[2] = { map_pair(root, stack), map_pair(use, block->call) };
	uint32_t node = (uint32_t)map_get(&reading->wait_nodes, key[0], key[1]);
	if (node)
		return node;
	const char *what = use == USE_HAND_OVER                            ? "hand-over"
			   : use == USE_SLEEP && block->call != CALL_SLEEP ? "timing out"
									   : wait_label(NULL, model, block->call, 0);
	node = tree_leaf_node(tree, tree_stack_node(tree, model, root, stack),
			      string_set_format(&tree->match.texts, "[%s]", what), use);
	map_set(&reading->wait_nodes, key[0], key[1], node);
	return node;
}

static void add_events(struct reading *reading, const struct thread *thread)
{
	struct digest *digest = reading->digest;
	const struct model *model = reading->model;
	uint32_t root = digest->roots[thread_number(model, thread)];
	vec_each(block, &thread->blocks) {
		uint32_t node = block_node(reading, thread, block);
		struct cost *cost = cost_of(digest, node);
		tree_offer_stack(reading->tree, node, model, block->stack, (double)(block->to_ns - block->from_ns));
		cost->time_ns += (double)MIN(block->to_ns - block->woken_ns, WAKING_NS);
		cost->time_ns += block->waker ? 0 : (double)(block->woken_ns - block->from_ns);
		cost->count++;
	}
	vec_each(event, &thread->events) {
		bool is_call = event->kind == EVENT_RESUME && event->status == STATUS_OK &&
			       (event->call == CALL_READ || event->call == CALL_WRITE || event->call == CALL_IO ||
				event->call == CALL_LOCK);
		if (event->stack && (is_call || event->kind == EVENT_ACQUIRE || event->kind == EVENT_BATCH))
			cost_of(digest, tree_stack_node(reading->tree, model, root, event_site(model, event)))->count +=
				event->kind == EVENT_BATCH ? (double)thread->details.items[event->value].batch.count
							   : 1;
	}
	uint32_t last = 0;
	vec_each(sample, &thread->samples) {
		uint32_t node = running_node(reading, root, sample->stack, yields_at(thread, sample->time_ns));
		cost_of(digest, node)->sampled_ns += sample->weight_ns;
		if (node != last)
			map_add(&digest->crossings, last, node, 1);
		last = node;
	}
}

struct rooted_stint {
	int64_t key; // Twice its root, plus one if it lies in a loop of yields.
	struct stint stint;
};

typedef VEC(struct rooted_stint) rooted_vec;

static void cut_at_yields(const struct reading *reading, struct stint stint, rooted_vec *pieces)
{
	const struct thread *thread = &reading->model->threads.items[stint.thread];
	int64_t key = 2 * (int64_t)reading->digest->roots[stint.thread];
	size_t before = count_until(&thread->poll_loops, stint.from_ns);
	for (size_t i = before - (before > 0);
	     i < thread->poll_loops.count && thread->poll_loops.items[i].from_ns < stint.to_ns; i++) {
		const struct poll_loop *loop = &thread->poll_loops.items[i];
		struct stint within = { MAX(loop->from_ns, stint.from_ns), MIN(loop->to_ns, stint.to_ns),
					stint.thread };
		if (within.from_ns >= within.to_ns || !is_yielding(thread, loop))
			continue;
		vec_push(pieces, (struct rooted_stint){ key, { stint.from_ns, within.from_ns, stint.thread } });
		vec_push(pieces, (struct rooted_stint){ key + 1, within });
		stint.from_ns = within.to_ns;
	}
	vec_push(pieces, (struct rooted_stint){ key, stint });
}

static void add_stints(struct reading *reading, const stint_vec *stints, bool is_path)
{
	rooted_vec sorted = { 0 };
	vec_each(stint, stints)
		cut_at_yields(reading, *stint, &sorted);
	vec_sort(&sorted, compare_times);
	struct profile profile;
	profile_init(&profile, reading->model);
	vec_each(each, &sorted) {
		profile_add_running(&profile, &reading->model->threads.items[each->stint.thread], each->stint.from_ns,
				    each->stint.to_ns);
		if (each != vec_last(&sorted) && each[1].key == each->key)
			continue;
		profile_finish(&profile);
		vec_each(stack, &profile.stacks) {
			uint32_t node = running_node(reading, (uint32_t)(each->key / 2), *stack, each->key % 2);
			struct cost *cost = cost_of(reading->digest, node);
			tree_offer_stack(reading->tree, node, reading->model, *stack, profile.stack_ns[*stack]);
			*(is_path ? &cost->path_ns : &cost->time_ns) += profile.stack_ns[*stack];
			cost->sampled_ns += !is_path && reading->model->origin.is_exact ? profile.stack_ns[*stack] : 0;
		}
		profile_clear(&profile);
	}
	profile_deinit(&profile);
	vec_deinit(&sorted);
}

// Adds it if its time on a core is within the limit, and gives the time that was added.
static int64_t add_stint(const struct model *model, stint_vec *stints, struct stint stint, int64_t most_ns)
{
	const struct thread *thread = &model->threads.items[stint.thread];
	stint.to_ns = MIN(stint.to_ns, thread->to_ns);
	int64_t ran_ns = stint.to_ns > stint.from_ns
				 ? thread_ran_ns(thread, stint.to_ns) - thread_ran_ns(thread, stint.from_ns)
				 : 0;
	if (!ran_ns || ran_ns > most_ns)
		return 0;
	vec_push(stints, stint);
	return ran_ns;
}

static void add_path(struct reading *reading)
{
	struct digest *digest = reading->digest;
	stint_vec stints = { 0 };
	int64_t *crowded_ns = must_calloc(digest->path.count + 1, sizeof *crowded_ns);
	crowding_find(reading->model, &digest->path, &stints, crowded_ns);
	vec_each(step, &digest->path) {
		const struct thread *thread = &reading->model->threads.items[step->thread];
		int64_t left_ns = step->to_ns - step->from_ns - crowded_ns[step - digest->path.items];
		const struct block *block =
			step->state == STATE_RUNNABLE ? block_around(thread, step->from_ns) : step->block;
		if (step->state == STATE_RUNNING)
			left_ns -= add_stint(reading->model, &stints,
					     (struct stint){ step->from_ns, step->to_ns, step->thread }, left_ns);
		else if (step->state == STATE_RUNNABLE && block && block->waker)
			left_ns -= add_stint(reading->model, &stints,
					     (struct stint){ step->from_ns,
							     barged_until_ns(reading->model, block, step->to_ns),
							     block->waker },
					     left_ns);
		int64_t waited_ns = !block ? 0 : step->state == STATE_RUNNABLE ? MIN(left_ns, WAKING_NS) : left_ns;
		if (block)
			cost_of(digest, block_node(reading, thread, block))->path_ns += (double)waited_ns;
		digest->disturbed_ns += (double)(left_ns - waited_ns);
	}
	add_stints(reading, &stints, true);
	vec_deinit(&stints);
	free(crowded_ns);
}

void digest_init(struct digest *digest, struct call_tree *tree, const struct model *model)
{
	*digest = (struct digest){ .model = model, .roots = must_calloc(model->threads.count, sizeof *digest->roots) };
	struct reading reading = { .digest = digest,
				   .tree = tree,
				   .model = model,
				   .is_meeting = must_calloc(model->code.stacks.count, sizeof *reading.is_meeting) };
	find_roots(&reading);
	stint_vec lives = { 0 };
	threads_each(thread, model) {
		add_events(&reading, thread);
		vec_push(&lives, (struct stint){ thread->from_ns, thread->to_ns, thread_number(model, thread) });
	}
	add_stints(&reading, &lives, false);
	critical_path_init(&digest->path, model);
	add_path(&reading);
	vec_deinit(&lives);
	free(reading.is_meeting);
	map_deinit(&reading.wait_nodes);
}

void digest_deinit(struct digest *digest)
{
	vec_deinit(&digest->costs);
	vec_deinit(&digest->path);
	free(digest->roots);
	map_deinit(&digest->crossings);
}

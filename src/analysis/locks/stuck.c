#include "analysis/locks/stuck.h"

#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"

// Without a cycle, nothing must have moved for this long. Any program may be caught in a shorter wait.
#define HUNG_NS (200 * MILLISECOND_NS)

enum visit {
	UNVISITED,
	ON_TRAIL,
	DONE
};

// A thread, or a lock that is still held. Threads keep their numbers, and locks follow them.
struct node {
	u32_vec needs;            // A thread needs a lock or a thread; a lock needs its holders.
	const struct event *wait; // A thread's unfinished wait for another thread, or NULL.
	uint32_t tried;           // How many of its needs the search has followed.
	uint32_t place_in_cycle;  // From 1.
	uint32_t next_in_cycle;
	enum visit visit;
	// In the first thread of a process:
	int64_t moved_ns; // When any of its threads last did something.
	bool is_stuck;
};

struct graph {
	const struct model *model;
	VEC(struct node) nodes;
	struct event *copies; // By thread, for last_wait().
	struct map lock_numbers;
	struct map hold_stacks; // By lock node and thread: where it was taken.
};

// A thread that a condition has woken, and that cannot get its mutex back, waits for a lock; `copy` then says so.
static const struct event *last_wait(const struct thread *thread, struct event *copy)
{
	const struct event *resume = vec_last(&thread->events) - 1;
	while (resume->kind == EVENT_MARK)
		resume--;
	bool is_open = resume->kind == EVENT_RESUME && (resume->flags & EVENT_UNFINISHED);
	const struct block *block = thread->blocks.count ? vec_last(&thread->blocks) : NULL;
	if (is_open && resume->call == CALL_CONDITION && block && block->call == CALL_LOCK &&
	    block->from_ns >= resume[-1].time_ns) {
		*copy = (struct event){
			.time_ns = block->from_ns, .object = block->object, .stack = resume->stack, .call = CALL_LOCK
		};
		return copy;
	}
	return is_open && resume->call >= CALL_LOCK && resume->call <= CALL_JOIN ? resume - 1 : NULL;
}

static uint32_t lock_node(struct graph *graph, uint32_t lock)
{
	size_t number = graph->model->threads.count + map_number(&graph->lock_numbers, lock, 0) - 1;
	vec_extend(&graph->nodes, number + 1);
	return (uint32_t)number;
}

// A join that began before its thread did names none. With only one of the joiner's threads left, it is that one.
static uint32_t joined_thread(const struct model *model, const struct thread *joiner, const struct event *wait)
{
	if (wait->value)
		return wait->value;
	uint32_t found = 0;
	threads_each(thread, model) {
		if (thread->parent != thread_number(model, joiner) || thread->leader != joiner->leader ||
		    !thread->is_cut_off)
			continue;
		if (found)
			return 0;
		found = thread_number(model, thread);
	}
	return found;
}

static void build(struct graph *graph, const struct ledger *ledger)
{
	const struct model *model = graph->model;
	vec_extend(&graph->nodes, model->threads.count);
	vec_each(hold, &ledger->open_holds) {
		uint32_t lock = lock_node(graph, hold->lock);
		vec_push(&graph->nodes.items[lock].needs, hold->thread);
		map_set(&graph->hold_stacks, lock, hold->thread, hold->stack);
	}
	threads_each(thread, model) {
		const struct event *wait = last_wait(thread, &graph->copies[thread_number(model, thread)]);
		uint32_t need = !wait ? 0
				: wait->call == CALL_LOCK || wait->call == CALL_READ_LOCK
					? lock_node(graph, wait->object)
				: wait->call == CALL_JOIN ? joined_thread(model, thread, wait)
							  : 0;
		struct node *node = &graph->nodes.items[thread_number(model, thread)];
		node->wait = wait;
		if (need)
			vec_push(&node->needs, need);
		struct node *process = &graph->nodes.items[thread->leader];
		process->moved_ns = MAX(process->moved_ns, wait ? wait->time_ns : thread->to_ns);
	}
}

static void mark_cycle(struct graph *graph, const u32_vec *trail, uint32_t start)
{
	size_t first = trail->count - 1;
	while (trail->items[first] != start)
		first--;
	for (size_t i = first; i < trail->count; i++) {
		struct node *node = &graph->nodes.items[trail->items[i]];
		node->place_in_cycle = (uint32_t)(i - first) + 1;
		node->next_in_cycle = i + 1 < trail->count ? trail->items[i + 1] : start;
	}
}

static bool find_cycle(struct graph *graph)
{
	struct node *nodes = graph->nodes.items;
	u32_vec trail = { 0 };
	bool is_found = false;
	for (uint32_t root = 1; root < graph->model->threads.count && !is_found; root++) {
		if (nodes[root].visit == UNVISITED)
			vec_push(&trail, root);
		while (trail.count && !is_found) {
			struct node *node = &nodes[*vec_last(&trail)];
			node->visit = node->tried < node->needs.count ? ON_TRAIL : DONE;
			uint32_t need = node->visit == DONE ? 0 : node->needs.items[node->tried++];
			is_found = need && nodes[need].visit == ON_TRAIL;
			if (!need)
				trail.count--;
			else if (is_found)
				mark_cycle(graph, &trail, need);
			else if (nodes[need].visit == UNVISITED)
				vec_push(&trail, need);
		}
	}
	vec_deinit(&trail);
	return is_found;
}

// The thread that this one waits for, or 0 where anyone could end the wait.
static uint32_t awaited(const struct graph *graph, const struct node *node)
{
	uint32_t need = node->needs.count ? node->needs.items[0] : 0;
	if (need < graph->model->threads.count)
		return need;
	const struct node *lock = &graph->nodes.items[need];
	return lock->place_in_cycle ? lock->next_in_cycle : lock->needs.count ? lock->needs.items[0] : 0;
}

// A process is stuck when none of it moves, or when a thread wants a lock whose holder has ended or is stuck itself.
static bool shows_hang(const struct graph *graph, const struct thread *thread)
{
	const struct node *nodes = graph->nodes.items;
	const struct node *node = &nodes[thread_number(graph->model, thread)];
	if (!node->wait)
		return false;
	if (node->place_in_cycle || thread->to_ns - nodes[thread->leader].moved_ns >= HUNG_NS)
		return true;
	uint32_t holder = node->wait->call == CALL_JOIN ? 0 : awaited(graph, node);
	int64_t moved_ns = nodes[holder].wait ? nodes[holder].wait->time_ns : graph->model->threads.items[holder].to_ns;
	return holder && thread->to_ns - MAX(moved_ns, node->wait->time_ns) >= HUNG_NS;
}

// The cycle in its order, then the other waits for a known thread.
static int compare_nodes(const void *left, const void *right)
{
	const struct node *a = *(const struct node *const *)left;
	const struct node *b = *(const struct node *const *)right;
	if (a->place_in_cycle != b->place_in_cycle)
		return COMPARE(a->place_in_cycle - 1, b->place_in_cycle - 1);
	return a->wait->call != b->wait->call ? COMPARE(a->wait->call, b->wait->call) : COMPARE(a, b);
}

static void add_row(const struct graph *graph, const struct node *node, struct table *table, struct string_set *texts)
{
	const struct model *model = graph->model;
	const struct code *code = &model->code;
	const struct thread *thread = &model->threads.items[node - graph->nodes.items];
	uint32_t other = awaited(graph, node);
	const struct thread *holder = &model->threads.items[other];
	uint32_t stack = stack_owner(code, node->wait->stack);
	uint32_t taken =
		other ? stack_owner(code, (uint32_t)map_get(&graph->hold_stacks, node->needs.items[0], other)) : 0;
	TABLE_ROW(table, cell_integer(thread->pid), cell_integer(thread->tid), cell_text(thread_label(model, thread)),
		  cell_text(call_name(node->wait->call)),
		  cell_text(node->wait->object ? event_object(model, node->wait)->name : NULL),
		  cell_text(stack ? stack_function(code, stack)->name : NULL),
		  cell_text(place_label(texts, model, stack)), cell_integer(thread->to_ns - node->wait->time_ns),
		  other ? cell_integer(holder->tid) : cell_absent(),
		  cell_text(other ? thread_label(model, holder) : NULL),
		  cell_text(taken ? stack_function(code, taken)->name : NULL),
		  cell_text(place_label(texts, model, taken)),
		  other ? cell_integer(holder->to_ns + HUNG_NS <= thread->to_ns) : cell_absent(),
		  cell_integer(node->place_in_cycle != 0));
}

void stuck_answer(const struct ledger *ledger, struct answer *answer)
{
	static const struct column columns[] = {
		{ "pid", NULL, UNIT_ID },
		{ "tid", "Thread", UNIT_ID },
		{ "name", "Name", UNIT_TEXT },
		{ "call", "Waits in", UNIT_TEXT },
		{ "object", "On", UNIT_TEXT },
		{ "function", "Function", UNIT_TEXT },
		{ "place", "Place", UNIT_TEXT },
		{ "wait_ns", "For", UNIT_NS },
		{ "holder_tid", "Needs thread", UNIT_ID },
		{ "holder_name", NULL, UNIT_TEXT },
		{ "holder_function", "Which took it in", UNIT_TEXT },
		{ "holder_place", NULL, UNIT_TEXT },
		{ "holder_has_ended", NULL, UNIT_FLAG },
		{ "in_cycle", "In cycle", UNIT_FLAG },
	};
	const struct model *model = ledger->model;
	struct graph graph = { .model = model, .copies = must_calloc(model->threads.count, sizeof *graph.copies) };
	build(&graph, ledger);
	answer_set(answer, "deadlock", UNIT_FLAG, cell_integer(find_cycle(&graph)));
	struct node *nodes = graph.nodes.items;
	threads_each(thread, model)
		nodes[thread->leader].is_stuck |= shows_hang(&graph, thread);
	VEC(const struct node *) rows = { 0 };
	threads_each(thread, model)
		if (nodes[thread->leader].is_stuck && nodes[thread_number(model, thread)].wait)
			vec_push(&rows, &nodes[thread_number(model, thread)]);
	vec_sort(&rows, compare_nodes);
	struct table *table = answer_add_table(answer, "stuck", columns, COUNT_OF(columns));
	vec_each(row, &rows)
		add_row(&graph, *row, table, &answer->texts);
	vec_deinit(&rows);
	vec_each(node, &graph.nodes)
		vec_deinit(&node->needs);
	vec_deinit(&graph.nodes);
	free(graph.copies);
	map_deinit(&graph.lock_numbers);
	map_deinit(&graph.hold_stacks);
}

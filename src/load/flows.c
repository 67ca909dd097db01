// Another tool's trace has no calls that wait, only flows from one thread to another. This finds what they made wait.
//
// A thread that is idle between two slices, and begins the second on receiving a flow, was waiting for its sender.
// The rest of that gap, from the sending on, is a delay that no change shortens. Other gaps are unexplained.
#include "base/duration.h"
#include "base/memory.h"
#include "load/draft.h"

#include <string.h>

// So that memory follows the slices, which are far smaller than blocks. The shortest of more gaps count as busy.
enum {
	MAX_IDLE_GAPS = 1 << 17
};

struct arrivals {
	struct edge *next, *end; // Those of one thread, by time.
};

static int compare_arrivals(const void *left, const void *right)
{
	const struct edge *a = left;
	const struct edge *b = right;
	if (a->to != b->to)
		return COMPARE(a->to, b->to);
	if (a->to_ns != b->to_ns)
		return COMPARE(a->to_ns, b->to_ns);
	return a->from_ns != b->from_ns ? COMPARE(b->from_ns, a->from_ns) : COMPARE(a->from, b->from);
}

// Of the edges from other threads that arrive at exactly this time, the one that was sent last; or NULL.
static struct edge *last_sent(struct arrivals *arrivals, int64_t time_ns)
{
	while (arrivals->next < arrivals->end &&
	       (arrivals->next->to_ns < time_ns || arrivals->next->from == arrivals->next->to))
		arrivals->next++;
	return arrivals->next < arrivals->end && arrivals->next->to_ns == time_ns ? arrivals->next : NULL;
}

static void wake(struct block *block, const struct edge *edge)
{
	block->cause = CAUSE_THREAD;
	block->call = CALL_FLOW;
	block->waker = edge->from;
	block->waker_ns = edge->from_ns;
	block->woken_ns = MAX(edge->from_ns, block->from_ns);
}

// The kernel says who woke a thread, but not why: it may have been an interrupt that happened to come in that one.
static void wake_blocks(struct thread *thread, struct arrivals *arrivals)
{
	vec_each(block, &thread->blocks) {
		const struct edge *edge = block->call == CALL_FLOW ? last_sent(arrivals, block->to_ns) : NULL;
		if (edge) {
			wake(block, edge);
			block->is_weak = true;
		} else if (block->call == CALL_FLOW || block->call == CALL_IDLE) {
			block->cause = CAUSE_UNEXPLAINED;
		}
	}
}

struct idling {
	const struct code *code;
	struct thread *thread;
	struct draft_thread *known;
	struct arrivals *arrivals;
	int64_t shortest_ns;
	bool has_shorter;
};

static struct block *add_block(struct idling *idling, int64_t from_ns, int64_t to_ns, enum cause cause, enum call call)
{
	vec_push(&idling->known->gaps, (struct gap){ from_ns, to_ns, CPU_UNKNOWN, true });
	vec_push(&idling->thread->blocks,
		 (struct block){ .from_ns = from_ns, .woken_ns = to_ns, .to_ns = to_ns, .call = call, .cause = cause });
	return vec_last(&idling->thread->blocks);
}

// The thread needs all that arrives with `edge` as soon as the last of it has been sent.
static void add_wait(struct idling *idling, int64_t from_ns, struct edge *edge, const struct slice *slice)
{
	int64_t sent_ns = edge->from_ns;
	int64_t arrived_ns = edge->to_ns;
	struct block *block = add_block(idling, from_ns, sent_ns, CAUSE_THREAD, CALL_FLOW);
	wake(block, edge);
	block->stack = slice ? slice->stack : 0;
	block->is_weak = slice != NULL;
	if (sent_ns == arrived_ns)
		return;
	for (; edge < idling->arrivals->end && edge->to_ns == arrived_ns; edge++)
		edge->to_ns = sent_ns;
	vec_push(&idling->thread->events, (struct event){ .time_ns = sent_ns, .kind = EVENT_MARK });
	if (!slice)
		add_block(idling, sent_ns, arrived_ns, CAUSE_OUTSIDE, CALL_DELAY);
}

static void explain_gap(struct idling *idling, int64_t from_ns, int64_t to_ns)
{
	struct edge *edge = last_sent(idling->arrivals, to_ns);
	if (edge && edge->from_ns > from_ns)
		add_wait(idling, from_ns, edge, NULL);
	else if (to_ns - from_ns >= idling->shortest_ns)
		add_block(idling, from_ns, to_ns, CAUSE_UNEXPLAINED, CALL_IDLE);
	else
		idling->has_shorter = true;
}

static bool is_named_as_wait(const struct idling *idling, const struct slice *slice)
{
	static const char *const words[] = { "wait", "idle", "join", "recv", "barrier", "synchroniz" };
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strcasestr(stack_function(idling->code, slice->stack)->name, words[i]))
			return true;
	return false;
}

// A slice that takes a flow promptly, though it began long before that was sent, was waiting for it. One that only
// comes before the taker may as well have been working, unless its name says otherwise.
static bool was_waiting(const struct idling *idling, const struct slice_walk *walk, int64_t from_ns,
			const struct edge *edge)
{
	bool is_for_next = walk->begun < walk->slices->count && walk->slices->items[walk->begun].from_ns == edge->to_ns;
	return edge->from_ns > from_ns &&
	       ((!is_for_next && edge->to_ns - edge->from_ns <= (edge->from_ns - from_ns) / 2) ||
		is_named_as_wait(idling, walk->slice));
}

static void explain_slice(struct idling *idling, const struct slice_walk *walk)
{
	struct arrivals *arrivals = idling->arrivals;
	int64_t from_ns = walk->from_ns;
	while (arrivals->next < arrivals->end && arrivals->next->to_ns <= walk->to_ns) {
		int64_t arrived_ns = arrivals->next->to_ns;
		struct edge *edge = last_sent(arrivals, arrived_ns);
		if (edge && was_waiting(idling, walk, from_ns, edge))
			add_wait(idling, from_ns, edge, walk->slice);
		from_ns = MAX(from_ns, arrived_ns);
		while (arrivals->next < arrivals->end && arrivals->next->to_ns <= arrived_ns)
			arrivals->next++;
	}
}

static void find_idle_time(struct idling *idling)
{
	struct thread *thread = idling->thread;
	struct event end = thread->events.items[--thread->events.count];
	for (struct slice_walk walk = slice_walk_over(&thread->slices, thread->from_ns, thread->to_ns);
	     slice_walk_next(&walk);) {
		if (walk.slice)
			explain_slice(idling, &walk);
		else
			explain_gap(idling, walk.from_ns, walk.to_ns);
	}
	vec_push(&thread->events, end);
	sort_by_time(&thread->events);
}

static int64_t shortest_idle_ns(const struct model *model)
{
	size_t counts[64] = { 0 }; // By the highest bit of the gap's length.
	threads_each(thread, model) {
		int64_t busy_until_ns = thread->from_ns;
		vec_each(slice, &thread->slices) {
			if (slice->from_ns > busy_until_ns)
				counts[63 - __builtin_clzll((uint64_t)(slice->from_ns - busy_until_ns))]++;
			busy_until_ns = MAX(busy_until_ns, slice->to_ns);
		}
	}
	size_t kept = 0;
	for (int bit = 60; bit--;)
		if ((kept += counts[bit]) > MAX_IDLE_GAPS)
			return INT64_C(2) << bit;
	return 0;
}

static bool makes_calls(const struct thread *thread)
{
	vec_each(event, &thread->events)
		if (event->kind == EVENT_WAIT)
			return true;
	return false;
}

void follow_flows(struct draft *draft)
{
	struct model *model = draft->model;
	vec_sort(&model->edges, compare_arrivals);
	vec_reserve(&model->edges, 1);
	struct arrivals arrivals = { .end = model->edges.items };
	struct idling idling = { &model->code, .arrivals = &arrivals, .shortest_ns = shortest_idle_ns(model) };
	bool has_dependencies = model->edges.count > 0 || has_ranks(&model->messages);
	threads_each(thread, model) {
		arrivals.next = arrivals.end;
		while (arrivals.end < model->edges.items + model->edges.count &&
		       arrivals.end->to == thread_number(model, thread))
			arrivals.end++;
		idling.thread = thread;
		idling.known = draft_of(draft, thread);
		thread->is_cut_off = !idling.known->has_exit;
		if (!model->origin.is_exact)
			wake_blocks(thread, &arrivals);
		else if (!makes_calls(thread) && !idling.known->gaps.count)
			find_idle_time(&idling);
		vec_each(block, &thread->blocks)
			has_dependencies |= block->waker != 0;
	}
	model->origin.lacks |= has_dependencies ? 0 : CONTENT_DEPENDENCIES;
	if (idling.has_shorter)
		model_warn(model,
			   "there are too many gaps between slices to keep, so those under %s count as busy, under "
			   "[between slices]; --from and --to choose a part with all its gaps",
			   duration_text(idling.shortest_ns).text);
}

#include "analysis/frames/gatherings.h"

#include "base/memory.h"

// A straggler has this many times the median's work. Equal work differs by less from one core to another.
#define STRAGGLING 1.25
// Where the median has less than this share of the longest's work, that is a serial phase and no team's round.
#define SLIGHT 0.02

// A thread that was woken, to be grouped with those that the same call woke.
struct wake_up {
	int64_t time_ns;
	const struct block *block;
	uint32_t thread;
};

struct usher {
	struct gatherings *gatherings;
	const struct model *model;
	VEC(struct member) team;
	i64_vec *outside_ns; // By thread and block: its waits for the outside before that block.
	int64_t *began_ns;   // By thread: when its last round ended anywhere.
};

// Time on a core and waiting for the outside, up to a moment at which the thread is not blocked.
static int64_t work_until_ns(const struct usher *usher, uint32_t number, int64_t time_ns)
{
	const struct thread *thread = &usher->model->threads.items[number];
	time_ns = CLAMP(time_ns, thread->from_ns, thread->to_ns);
	return thread_ran_ns(thread, time_ns) +
	       usher->outside_ns[number].items[count_until(&thread->blocks, time_ns - 1)];
}

static void enlist(struct usher *usher, uint32_t thread, int64_t from_ns, int64_t done_ns)
{
	int64_t work_ns = work_until_ns(usher, thread, done_ns) - work_until_ns(usher, thread, MIN(from_ns, done_ns));
	vec_push(&usher->team, (struct member){ (double)work_ns, from_ns, done_ns, thread });
}

static int compare_work(const void *a, const void *b)
{
	return COMPARE(((const struct member *)a)->work_ns, ((const struct member *)b)->work_ns);
}

static bool mostly_waits(const struct usher *usher, const struct member *member, int64_t from_ns)
{
	const struct thread *thread = &usher->model->threads.items[member->thread];
	int64_t waited_ns = 0;
	for (size_t i = count_until(&thread->blocks, member->done_ns - 1);
	     i-- && thread->blocks.items[i].woken_ns > from_ns;) {
		const struct block *block = &thread->blocks.items[i];
		waited_ns += block->cause == CAUSE_THREAD ? block->woken_ns - MAX(block->from_ns, from_ns) : 0;
	}
	return 2 * waited_ns > member->done_ns - from_ns;
}

static void judge_team(struct usher *usher, uint32_t family)
{
	if (usher->team.count < 2)
		return;
	vec_sort(&usher->team, compare_work);
	const struct member *usual = &usher->team.items[(usher->team.count - 1) / 2];
	double usual_ns = usual->work_ns;
	if (usual_ns <= SLIGHT * vec_last(&usher->team)->work_ns)
		return;
	const struct member *last = usher->team.items;
	int64_t first_ns = last->done_ns;
	int64_t rest_ns = 0;
	vec_each(member, &usher->team) {
		last = member->done_ns > last->done_ns ? member : last;
		first_ns = MIN(first_ns, member->done_ns);
		rest_ns = member->work_ns <= STRAGGLING * usual_ns ? MAX(rest_ns, member->done_ns) : rest_ns;
	}
	// Threads that were started one after another's end were never a team.
	if (usher->model->threads.items[last->thread].from_ns > rest_ns)
		return;
	stretches_add(&usher->gatherings->tails, MAX(first_ns, usher->model->threads.items[last->thread].from_ns),
		      last->done_ns);
	// One that spends the time waiting for yet another thread is not the cause.
	if (rest_ns < last->done_ns && !mostly_waits(usher, last, rest_ns))
		vec_push(&usher->gatherings->stragglers,
			 (struct lateness){ { rest_ns, last->done_ns }, *last, *usual, family });
}

// A barrier made from a condition or a futex: the last to come wakes all, from the code in which the others wait.
static bool is_last_of_team(const struct model *model, const struct wake_up *wake_up)
{
	const struct block *block = wake_up->block;
	const struct thread *waker = &model->threads.items[block->waker];
	size_t count = count_until(&waker->events, block->waker_ns);
	while (count > 1 && waker->events.items[count - 1].kind != EVENT_WAKE &&
	       waker->events.items[count - 2].time_ns == block->waker_ns)
		count--;
	const struct event *wake = &waker->events.items[count ? count - 1 : 0];
	if (block->call == CALL_BARRIER || !(wake->flags & EVENT_ALL))
		return block->call == CALL_BARRIER;
	const struct code *code = &model->code;
	uint32_t owner = code->stacks.items[wake->stack].owner;
	return owner ? stack_function(code, owner) == stack_function(code, stack_owner(code, block->stack))
		     : waker->entry == model->threads.items[wake_up->thread].entry;
}

// Workers that a leader releases together are a team only if the leader was waiting for the last of them.
static bool leader_was_waiting(const struct usher *usher, uint32_t leader)
{
	int64_t first_ns = usher->team.items[0].done_ns;
	int64_t last_ns = first_ns;
	vec_each(member, &usher->team) {
		first_ns = MIN(first_ns, member->done_ns);
		last_ns = MAX(last_ns, member->done_ns);
	}
	const struct thread *thread = &usher->model->threads.items[leader];
	const struct span *span = thread_span_at(thread, (first_ns + last_ns) / 2);
	uint32_t waker = span->state == STATE_WAITING ? thread->blocks.items[span->block].waker : 0;
	vec_each(member, &usher->team)
		if (member->thread == waker)
			return true;
	return false;
}

static void read_round(struct usher *usher, const struct wake_up *first, const struct wake_up *end)
{
	const struct block *block = first->block;
	usher->team.count = 0;
	for (const struct wake_up *each = first; each < end; each++)
		enlist(usher, each->thread, usher->began_ns[each->thread], each->block->from_ns);
	if (is_last_of_team(usher->model, first))
		enlist(usher, block->waker, usher->began_ns[block->waker], first->time_ns);
	else if (usher->team.count < 2)
		return;
	bool is_team = usher->team.count > (size_t)(end - first) || leader_was_waiting(usher, block->waker);
	vec_each(member, &usher->team)
		usher->began_ns[member->thread] = first->time_ns;
	if (is_team)
		judge_team(usher, usher->model->objects.items[block->object].family);
}

static int compare_wake_ups(const void *left, const void *right)
{
	const struct wake_up *a = left;
	const struct wake_up *b = right;
	if (a->time_ns != b->time_ns)
		return COMPARE(a->time_ns, b->time_ns);
	return COMPARE(map_pair(a->block->waker, a->block->object), map_pair(b->block->waker, b->block->object));
}

static void read_rounds(struct usher *usher)
{
	VEC(struct wake_up) wake_ups = { 0 };
	threads_each(thread, usher->model)
		vec_each(block, &thread->blocks)
			if (block->waker &&
			    (block->call == CALL_BARRIER || block->call == CALL_CONDITION || block->call == CALL_FUTEX))
				vec_push(&wake_ups, (struct wake_up){ block->waker_ns, block,
								      thread_number(usher->model, thread) });
	vec_sort(&wake_ups, compare_wake_ups);
	for (size_t first = 0, end = 0; first < wake_ups.count; first = end) {
		while (end < wake_ups.count && !compare_wake_ups(&wake_ups.items[first], &wake_ups.items[end]))
			end++;
		read_round(usher, wake_ups.items + first, wake_ups.items + end);
	}
	vec_deinit(&wake_ups);
}

// The joiner is one of the team if it did a share of the work.
static void judge_joined(struct usher *usher, uint32_t joiner, int64_t joining_ns)
{
	if (!usher->team.count)
		return;
	int64_t from_ns = joining_ns;
	double least_ns = usher->team.items[0].work_ns;
	vec_each(member, &usher->team) {
		from_ns = MIN(from_ns, usher->model->threads.items[member->thread].from_ns);
		least_ns = MIN(least_ns, member->work_ns);
	}
	enlist(usher, joiner, from_ns, joining_ns);
	double own_ns = vec_last(&usher->team)->work_ns;
	usher->team.count -= own_ns < least_ns / 10 || own_ns > least_ns;
	judge_team(usher, 0);
	usher->team.count = 0;
}

// The threads and processes that one thread collects without starting another in between.
static void read_joins(struct usher *usher, const struct thread *thread)
{
	const struct model *model = usher->model;
	int64_t joining_ns = 0;
	usher->team.count = 0;
	vec_each(event, &thread->events) {
		if (event->kind == EVENT_SPAWN || event->kind == EVENT_END)
			judge_joined(usher, thread_number(model, thread), joining_ns);
		if (event->kind != EVENT_RESUME || (event->call != CALL_JOIN && event->call != CALL_CHILD) ||
		    !event->value || event->status != STATUS_OK)
			continue;
		const struct thread *joined = awaited_thread(model, event);
		joining_ns = usher->team.count ? joining_ns : event[-1].time_ns;
		enlist(usher, thread_number(model, joined), usher->began_ns[thread_number(model, joined)],
		       joined->to_ns);
	}
}

static int compare_families(const void *left, const void *right)
{
	const struct lateness *a = left;
	const struct lateness *b = right;
	return a->family != b->family ? COMPARE(a->family, b->family) : compare_times(a, b);
}

void gatherings_init(struct gatherings *gatherings, const struct model *model)
{
	*gatherings = (struct gatherings){ 0 };
	struct usher usher = { .gatherings = gatherings,
			       .model = model,
			       .outside_ns = must_calloc(model->threads.count, sizeof *usher.outside_ns),
			       .began_ns = must_calloc(model->threads.count, sizeof *usher.began_ns) };
	threads_each(thread, model) {
		i64_vec *sums = &usher.outside_ns[thread_number(model, thread)];
		vec_extend(sums, 1);
		vec_each(block, &thread->blocks)
			vec_push(sums, *vec_last(sums) +
					       (block->cause == CAUSE_THREAD ? 0 : block->woken_ns - block->from_ns));
	}
	read_rounds(&usher);
	threads_each(thread, model)
		read_joins(&usher, thread);
	vec_sort(&gatherings->stragglers, compare_families);
	stretches_tidy(&gatherings->tails);
	for (size_t i = 0; i < model->threads.count; i++)
		vec_deinit(&usher.outside_ns[i]);
	free(usher.outside_ns);
	free(usher.began_ns);
	vec_deinit(&usher.team);
}

void gatherings_deinit(struct gatherings *gatherings)
{
	vec_deinit(&gatherings->stragglers);
	vec_deinit(&gatherings->tails);
}

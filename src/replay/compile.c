// Turns each thread's events, and the orders that the rules left, into its program.
#include "replay/compiler.h"

#include "base/duration.h"
#include "base/memory.h"
#include "model/work.h"

// Above this many events, plain critical sections are thinned out to about this many.
enum {
	FULL_DETAIL_EVENTS = 1 << 21
};
// Failed tries at a lock that follow each other this quickly are one wait.
#define SPIN_TRY_NS (2 * MICROSECOND_NS)

uint32_t compiler_part(struct compiler *compiler, struct part part)
{
	struct plan *plan = compiler->planner->plan;
	uint64_t a = map_pair(part.class, part.stack);
	uint64_t b = map_pair(part.is_wait ? part.object : part.family,
			      (uint32_t)part.gave_up << 2 | (uint32_t)part.is_wait << 1 | part.is_unexplained);
	if (!map_get(compiler->part_numbers, a, b)) {
		map_set(compiler->part_numbers, a, b, plan->parts.count);
		vec_push(&plan->parts, part);
	}
	return (uint32_t)map_get(compiler->part_numbers, a, b);
}

void emit_action(struct compiler *compiler, struct op op)
{
	op.skipped |= compiler->skipped;
	vec_push(&compiler->program->ops, op);
}

static bool takes_work(const struct compiler *compiler, const struct op *op, uint32_t part)
{
	return op->action < ACTION_SLEEP && op->skipped == compiler->skipped && (op->work_ns <= 0 || op->part == part);
}

void emit_plain_work(struct compiler *compiler, double work_ns, uint32_t part)
{
	if (work_ns <= 0)
		return;
	if (!compiler->program->ops.count || !takes_work(compiler, vec_last(&compiler->program->ops), part))
		emit_action(compiler, (struct op){ .action = ACTION_NONE });
	struct op *last = vec_last(&compiler->program->ops);
	last->work_ns += (float)work_ns;
	last->part = part;
}

static void note_take(struct compiler *compiler, struct take take)
{
	if (compiler->held_count && take.source)
		return;
	take.passed_ns = take.time_ns;
	take.op = (uint32_t)compiler->program->ops.count;
	vec_push(&compiler->notes->takes, take);
}

// A worker that waits for work is still there to take it.
static void note_passing(struct compiler *compiler, uint32_t lock, int64_t time_ns)
{
	struct take *latest = compiler->notes->takes.count ? vec_last(&compiler->notes->takes) : NULL;
	if (latest && latest->object == lock && !latest->is_gate)
		latest->passed_ns = time_ns;
}

static void note_if_take(struct compiler *compiler, const struct event *event, const struct order *order)
{
	const struct plan *plan = compiler->planner->plan;
	const struct gate *gate = order->action == ACTION_TAKE ? &plan->gates.items[order->subject] : NULL;
	if (gate && (gate->hands_out_work || gate->sole_giver))
		note_take(compiler, (struct take){ .time_ns = event->time_ns,
						   .source = order->subject,
						   .object = gate->object,
						   .sole_giver = gate->sole_giver,
						   .is_gate = true });
	else if (gate ? !gate->is_unwaited && order->amount < NO_TICKET && plan->needs.items[gate->first_need] > 0
		      : order->action == ACTION_AWAIT && plan->counters.items[order->subject].kind == COUNTER_BARRIER)
		note_take(compiler, (struct take){ .time_ns = event->time_ns });
}

static void emit_orders(struct compiler *compiler, const struct event *event, enum moment until)
{
	uint32_t index = (uint32_t)(event - compiler->thread->events.items);
	for (; compiler->next_order < compiler->notes->orders.count; compiler->next_order++) {
		const struct order *order = &compiler->notes->orders.items[compiler->next_order];
		if (order->event > index || order->moment > until)
			break;
		note_if_take(compiler, event, order);
		vec_push(&compiler->program->ops, (struct op){ .action = order->action,
							       .subject = order->subject,
							       .amount = order->amount,
							       .skipped = order->skipped });
	}
}

static void emit_lock(struct compiler *compiler, const struct event *event, uint32_t lock)
{
	const struct planner *planner = compiler->planner;
	if (!planner->model->objects.items[lock].is_shared || compiler->held_count == MAX_HELD)
		return;
	if (!planner->plan->is_coarse && event->call != CALL_CONDITION && !(event->flags & EVENT_SHARED))
		note_take(compiler, (struct take){ .time_ns = event->time_ns,
						   .source = map_pair(lock, event_site(planner->model, event)),
						   .object = lock });
	if (event->call == CALL_CONDITION)
		note_passing(compiler, lock, event->time_ns);
	compiler->held[compiler->held_count++] = (uint32_t)compiler->program->ops.count;
	emit_action(
		compiler,
		(struct op){ .action = ACTION_LOCK, .subject = lock, .amount = (event->flags & EVENT_SHARED) != 0 });
}

static void emit_unlock(struct compiler *compiler, uint32_t lock)
{
	for (size_t at = compiler->held_count; at--;) {
		if (compiler->program->ops.items[compiler->held[at]].subject != lock)
			continue;
		for (compiler->held_count--; at < compiler->held_count; at++)
			compiler->held[at] = compiler->held[at + 1];
		emit_action(compiler, (struct op){ .action = ACTION_UNLOCK, .subject = lock });
		return;
	}
}

// A segment with samples of its own is a part of its own.
static uint32_t part_of_segment(struct compiler *compiler, const struct event *event, int64_t ran_ns)
{
	const struct thread *thread = compiler->thread;
	struct plan *plan = compiler->planner->plan;
	uint32_t class = thread->classes[event - thread->events.items];
	while (compiler->next_sample < thread->samples.count &&
	       thread->samples.items[compiler->next_sample].time_ns <= event[-1].time_ns &&
	       event[-1].kind != EVENT_START)
		compiler->next_sample++;
	size_t end = compiler->next_sample;
	while (end < thread->samples.count && thread->samples.items[end].time_ns <= event->time_ns)
		end++;
	if (end == compiler->next_sample || 8 * ran_ns < work_long_ns(plan->model))
		return class;
	vec_push(&plan->parts, (struct part){ .class = class,
					      .thread = thread_number(plan->model, thread),
					      .first_sample = (uint32_t)compiler->next_sample,
					      .sample_count = (uint32_t)(end - compiler->next_sample) });
	return (uint32_t)plan->parts.count - 1;
}

static void emit_sleep(struct compiler *compiler, const struct event *event, const struct block *block)
{
	const struct planner *planner = compiler->planner;
	if (block->cause == CAUSE_THREAD || ((event->flags & EVENT_UNFINISHED) && !compiler->program->is_essential))
		return;
	if (compiler->notes->is_idle && compiler->notes->is_idle[block - compiler->thread->blocks.items])
		return;
	enum timer timer =
		compiler->notes->timers ? compiler->notes->timers[block - compiler->thread->blocks.items] : TIMER_PLAIN;
	struct part part = { .class = compiler->thread->classes[event - compiler->thread->events.items],
			     .stack = block->stack,
			     .object = block->object,
			     .call = block->call,
			     .is_wait = true,
			     .is_unexplained = block->cause == CAUSE_UNEXPLAINED,
			     .gave_up = timer == TIMER_GAVE_UP };
	// Much later than usual, it was waiting for a core, which the replay decides afresh.
	double late_ns = (double)(block->to_ns - block->woken_ns);
	late_ns = late_ns > 3 * planner->oversleep_ns ? planner->oversleep_ns : late_ns;
	struct op op = { .action = ACTION_SLEEP,
			 .work_ns = (float)(block->woken_ns - block->from_ns),
			 .part = compiler_part(compiler, part),
			 .amount = (uint32_t)MIN(late_ns, INT32_MAX) };
	bool is_timer = block->call == CALL_READ && planner->model->objects.items[block->object].kind == OBJECT_TIMER;
	if ((event->flags & EVENT_PACED) || is_timer || (timer != TIMER_PLAIN && timer != TIMER_GAVE_UP)) {
		op.action = ACTION_PACE;
		op.amount =
			compiler->paced_ns && timer != TIMER_FIRST_BEAT
				? (uint32_t)CLAMP((block->woken_ns + 500) / 1000 - (compiler->paced_ns + 500) / 1000, 1,
						  INT32_MAX)
				: 0;
		compiler->paced_ns = block->woken_ns;
	}
	// With less work, the turn that overran may have fitted in its period.
	if (timer == TIMER_LATE_BEAT) {
		struct op afresh = op;
		afresh.amount = 0;
		afresh.skipped = NOT_IN_LIKELY | NOT_IN_TIGHT;
		emit_action(compiler, afresh);
		op.skipped = NOT_IN_LOOSE;
	}
	emit_action(compiler, op);
}

// Time on a core that was really a wait for a lock.
static bool is_spinning(const struct model *model, const struct event *event, int64_t ran_ns)
{
	if (event->kind == EVENT_RESUME)
		return event->call == CALL_LOCK && event_object(model, event)->kind == OBJECT_SPINLOCK;
	const struct event *busy = event->kind == EVENT_BUSY ? event : event - 1;
	return busy->kind == EVENT_BUSY && event->object == event[-1].object && event[-1].kind == EVENT_BUSY &&
	       ran_ns < SPIN_TRY_NS * (int64_t)MAX(busy->value, event[-1].value);
}

// The work up to the event, with any waits for the outside in their places.
static void emit_segment(struct compiler *compiler, const struct event *event)
{
	const struct thread *thread = compiler->thread;
	const struct span *span = compiler->span;
	int64_t before_ns = compiler->ran_ns;
	int64_t ran_ns = compiler_advance(compiler, event->time_ns);
	bool is_kept = compiler->skipped != UINT8_MAX;
	uint32_t part = is_kept ? part_of_segment(compiler, event, ran_ns) : 0;
	for (; compiler->next_block < thread->blocks.count &&
	       thread->blocks.items[compiler->next_block].to_ns <= event->time_ns;
	     compiler->next_block++) {
		const struct block *block = &thread->blocks.items[compiler->next_block];
		if (!is_kept || block->cause == CAUSE_THREAD)
			continue;
		int64_t until_ns = thread_ran_next_ns(thread, &span, block->from_ns);
		emit_work(compiler, (double)(until_ns - before_ns), part);
		before_ns = until_ns;
		emit_sleep(compiler, event, block);
	}
	if (is_kept && !is_spinning(compiler->planner->model, event, ran_ns) &&
	    !contention_absorb(compiler, event, compiler->ran_ns - before_ns))
		emit_work(compiler, (double)(compiler->ran_ns - before_ns), part);
}

static void enter_poll_loop(struct compiler *compiler, const struct event *event)
{
	const struct thread *thread = compiler->thread;
	while (compiler->next_loop < thread->poll_loops.count &&
	       thread->poll_loops.items[compiler->next_loop].from_ns < event->time_ns)
		compiler->next_loop++;
	if (compiler->loop || event->kind != EVENT_WAIT || compiler->next_loop == thread->poll_loops.count ||
	    thread->poll_loops.items[compiler->next_loop].from_ns != event->time_ns)
		return;
	const struct poll_loop *loop = compiler->loop = &thread->poll_loops.items[compiler->next_loop++];
	// A thread that yields takes only what nobody else wants.
	double load = event->call == CALL_YIELD
			      ? 0
			      : 1000 * (double)(thread_ran_ns(thread, loop->to_ns) - compiler->ran_ns) /
					(double)(loop->to_ns - loop->from_ns);
	emit_action(compiler, (struct op){ .action = ACTION_LOAD,
					   .amount = (uint32_t)load,
					   .skipped = loop->is_certain ? 0 : NOT_IN_LIKELY | NOT_IN_TIGHT });
	compiler->skipped = loop->is_certain ? UINT8_MAX : NOT_IN_LOOSE;
}

static void compile_event(struct compiler *compiler, const struct event *event)
{
	const struct model *model = compiler->planner->model;
	if (event->kind != EVENT_START)
		emit_segment(compiler, event);
	emit_orders(compiler, event, MOMENT_GATE);
	if (compiler->loop && event->kind == EVENT_RESUME && event->time_ns >= compiler->loop->to_ns) {
		compiler->loop = NULL;
		compiler->skipped = 0;
		emit_action(compiler, (struct op){ .action = ACTION_LOAD });
	}
	if (compiler->skipped != UINT8_MAX) {
		if (event_lock_taken(model, event))
			emit_lock(compiler, event, event_lock_taken(model, event));
		else if (event_lock_given(model, event))
			emit_unlock(compiler, event_lock_given(model, event));
		else if (event->kind == EVENT_BATCH)
			hot_locks_note_batch(compiler, event);
	}
	emit_orders(compiler, event, MOMENT_LAST);
	enter_poll_loop(compiler, event);
}

static int compare_orders(const void *left, const void *right)
{
	const struct order *a = left;
	const struct order *b = right;
	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	return COMPARE(map_pair(a->moment, a->sequence), map_pair(b->moment, b->sequence));
}

static void compile_thread(struct compiler *compiler)
{
	const struct thread *thread = compiler->thread;
	const struct model *model = compiler->planner->model;
	vec_sort(&compiler->notes->orders, compare_orders);
	bool is_spawned = compiler->notes->orders.count && compiler->notes->orders.items[0].event == 0 &&
			  compiler->notes->orders.items[0].action == ACTION_AWAIT;
	if (!is_spawned && thread->from_ns > model->from_ns)
		emit_action(compiler, (struct op){ .action = ACTION_SLEEP,
						   .work_ns = (float)(thread->from_ns - model->from_ns) });
	for (const struct event *event = thread->events.items; event <= vec_last(&thread->events);) {
		const struct event *next = compiler->thinning > 1 ? hot_locks_thin(compiler, event) : event;
		if (next == event)
			compile_event(compiler, next++);
		event = next;
	}
	// A lock that was never given back, because the run ended or a record was lost, would stop everyone else.
	while (compiler->held_count)
		compiler->program->ops.items[compiler->held[--compiler->held_count]].action = ACTION_NONE;
	vec_deinit(&compiler->notes->orders);
	free(compiler->notes->is_idle);
	free(compiler->notes->timers);
}

void compile_threads(struct planner *planner)
{
	const struct model *model = planner->model;
	size_t thinning = model_event_count(model) / FULL_DETAIL_EVENTS + 1;
	planner->plan->is_coarse = thinning > 1;
	struct map part_numbers = { 0 };
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		struct compiler compiler = { .planner = planner,
					     .thread = thread,
					     .notes = &planner->notes[number],
					     .program = &planner->plan->programs[number],
					     .part_numbers = &part_numbers,
					     .span = thread->spans.items,
					     .thinning = thinning,
					     .random = number };
		compile_thread(&compiler);
		planner->plan->op_count += compiler.program->ops.count;
	}
	map_deinit(&part_numbers);
}

// Locks that are taken too often to replay one by one. Fewer and longer critical sections, on locks drawn by their
// time, keep each lock as busy as it was, and so keep the waiting that it causes.
#include "replay/compiler.h"

static void offer(struct compiler *compiler, struct pick *pick, double time_ns, struct pick candidate)
{
	candidate.total_ns = pick->total_ns + time_ns;
	compiler->random = map_hash(compiler->random, 1);
	if ((double)(compiler->random >> 11) * 0x1p-53 * candidate.total_ns <= time_ns)
		*pick = candidate;
	pick->total_ns = candidate.total_ns;
}

static void emit_section(struct compiler *compiler, const struct pick *held, double held_ns, uint32_t part)
{
	bool is_contested = compiler->planner->model->objects.items[held->lock].is_shared;
	if (is_contested)
		emit_action(compiler,
			    (struct op){ .action = ACTION_LOCK, .subject = held->lock, .amount = held->is_shared });
	emit_plain_work(compiler, held_ns, part);
	if (is_contested)
		emit_action(compiler, (struct op){ .action = ACTION_UNLOCK, .subject = held->lock });
}

void hot_locks_note_batch(struct compiler *compiler, const struct event *event)
{
	const union detail *detail = &compiler->thread->details.items[event->value];
	offer(compiler, &compiler->batch, (double)detail->batch.held_ns, (struct pick){ .lock = event->object });
	compiler->batch_share = MIN(compiler->batch.total_ns / (double)MAX(detail->batch.length_ns, 1), 1);
}

// A batch tells of the time before it, but is placed in the time after it, which in a hot loop is much the same.
void emit_work(struct compiler *compiler, double work_ns, uint32_t part)
{
	double held_ns = MIN(compiler->batch.total_ns, work_ns * compiler->batch_share);
	if (held_ns < 1000 || compiler->held_count) {
		emit_plain_work(compiler, work_ns, part);
		return;
	}
	const struct plan *plan = compiler->planner->plan;
	struct part holding = { .class = plan->parts.items[part].class,
				.family = plan->model->objects.items[compiler->batch.lock].family };
	emit_plain_work(compiler, work_ns - held_ns, part);
	emit_section(compiler, &compiler->batch, held_ns, compiler_part(compiler, holding));
	compiler->batch.total_ns -= held_ns;
}

// One that makes no operation of its own.
static bool is_inert(const struct event *event)
{
	return event->kind == EVENT_INIT || event->kind == EVENT_DESTROY ||
	       (event->kind >= EVENT_ENTER && event->kind <= EVENT_VALUE);
}

// The release of a section that starts at `event`, or a few inert events later, and has nothing in it; or NULL.
static const struct event *plain_release(const struct compiler *compiler, const struct event *event)
{
	const struct planner *planner = compiler->planner;
	for (int passed = 0; passed < 8 && is_inert(event); passed++)
		event++;
	const struct event *taken = event + (event->kind == EVENT_WAIT && event->call != CALL_CONDITION);
	uint32_t lock = taken->call == CALL_CONDITION ? 0 : event_lock_taken(planner->model, taken);
	if (!lock || (taken->kind == EVENT_RESUME && taken == event) || planner->is_monitor[lock] ||
	    taken[1].kind != EVENT_RELEASE || taken[1].object != lock)
		return NULL;
	const struct thread *thread = compiler->thread;
	const struct thread_notes *notes = compiler->notes;
	if (compiler->next_order < notes->orders.count &&
	    notes->orders.items[compiler->next_order].event <= taken + 1 - thread->events.items)
		return NULL;
	for (size_t i = compiler->next_block;
	     i < thread->blocks.count && thread->blocks.items[i].to_ns <= taken[1].time_ns; i++)
		if (thread->blocks.items[i].cause != CAUSE_THREAD)
			return NULL;
	return taken + 1;
}

const struct event *hot_locks_thin(struct compiler *compiler, const struct event *event)
{
	const struct thread *thread = compiler->thread;
	const uint32_t *classes = thread->classes;
	struct pick outside = { 0 };
	struct pick inside = { 0 };
	for (size_t count = 0; count < compiler->thinning && !compiler->loop; count++) {
		const struct event *release = plain_release(compiler, event);
		if (!release)
			break;
		for (; event < release; event++) {
			double ran_ns = (double)compiler_advance(compiler, event->time_ns);
			if (event->kind != EVENT_RESUME ||
			    event_object(compiler->planner->model, event)->kind != OBJECT_SPINLOCK)
				offer(compiler, &outside, ran_ns,
				      (struct pick){ .part = classes[event - thread->events.items] });
		}
		offer(compiler, &inside, (double)compiler_advance(compiler, release->time_ns),
		      (struct pick){ .part = classes[release - thread->events.items],
				     .lock = release->object,
				     .is_shared = release[-1].flags & EVENT_SHARED });
		while (compiler->next_block < thread->blocks.count &&
		       thread->blocks.items[compiler->next_block].to_ns <= release->time_ns)
			compiler->next_block++;
		event++;
	}
	emit_work(compiler, outside.total_ns, outside.part);
	if (inside.lock)
		emit_section(compiler, &inside, inside.total_ns, inside.part);
	return event;
}

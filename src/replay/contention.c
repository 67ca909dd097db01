// A JVM's thread spends tens of microseconds on its way into and out of a wait for a lock, and on waking a waiter.
// That is no work of the program's: it is taken out, and paid wherever the replay has contention of its own.
#include "replay/compiler.h"

#include "base/memory.h"

static void add_toll(struct compiler *compiler, struct toll *toll, int64_t ran_ns, uint32_t class)
{
	const struct work_class *classes = compiler->planner->model->classes.items;
	toll->op.work_ns += ((float)ran_ns - toll->op.work_ns) / (float)++toll->count;
	if (toll->count == 1 || classes[class].ran_ns > classes[toll->op.part].ran_ns)
		toll->op.part = class;
}

// The lock that the call waited for, or whose next waiter it woke; or 0.
static uint32_t lock_of(const struct model *model, const struct event *resume)
{
	bool is_waking = resume->call == CALL_JVM && !resume->object && resume[-2].kind == EVENT_RELEASE;
	const struct event *use = is_waking ? resume - 2 : resume;
	bool is_of_lock = is_waking || resume->call == CALL_LOCK || resume->call == CALL_READ_LOCK;
	return is_of_lock && object_is_lock(event_object(model, use)) && event_object(model, use)->is_shared
		       ? use->object
		       : 0;
}

bool contention_absorb(struct compiler *compiler, const struct event *event, int64_t ran_ns)
{
	struct plan *plan = compiler->planner->plan;
	const struct thread *thread = compiler->thread;
	uint32_t lock =
		thread->runs_java && !plan->is_coarse && event->kind == EVENT_RESUME ? lock_of(plan->model, event) : 0;
	if (!lock)
		return false;
	plan->contention = plan->contention ?: must_calloc(plan->model->objects.count, sizeof *plan->contention);
	struct contention *contention = &plan->contention[lock];
	uint32_t class = thread->classes[event - thread->events.items];
	bool is_waking = event->call == CALL_JVM;
	const struct block *last = compiler->next_block ? &thread->blocks.items[compiler->next_block - 1] : NULL;
	if (!is_waking && last && last->to_ns > event[-1].time_ns) {
		int64_t resuming_ns = MIN(compiler->ran_ns - thread_ran_ns(thread, last->to_ns), ran_ns);
		add_toll(compiler, &contention->resuming, resuming_ns, class);
		ran_ns -= resuming_ns;
	}
	add_toll(compiler, is_waking ? &contention->waking : &contention->spinning, ran_ns, class);
	return true;
}

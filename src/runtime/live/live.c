// A thread pays its delays at each sample, and before anything that another thread can notice.
#include "runtime/live/live.h"

#include "runtime/live/holds.h"
#include "runtime/live/ledger.h"
#include "runtime/live/peers.h"
#include "runtime/live/places.h"
#include "runtime/live/points.h"
#include "runtime/live/pulse.h"
#include "runtime/live/segments.h"
#include "runtime/live/tables.h"
#include "runtime/system_call.h"

#include <pthread.h>

enum {
	HANDLER_US = 20000, // The program's signals are blocked while a sample is taken.
	UNLIMITED_US = INT32_MAX,
	SHORTEST_BLOCK_US = 10,
};

struct live_tables *live_tables;

// One call into this file.
struct step {
	struct thread *thread;
	struct live_trial *trial; // NULL between trials.
	uint64_t now;
};

bool live_init(void)
{
	return (live_tables = pages_create(sizeof *live_tables));
}

static struct step step_of(struct thread *thread)
{
	uint32_t last_number = thread->live.trial_number;
	uint64_t now = now_ticks();
	struct live_trial *trial = ledger_trial(thread, now);
	if (thread->live.trial_number != last_number)
		holds_review(thread);
	if (!trial)
		thread->live.mark_ticks = now;
	return (struct step){ thread, trial, now };
}

// A vfork child would be using its parent's accounts. Unless this returns false, call thread_leave().
static bool step_begin(struct step *step)
{
	struct thread *thread = this_thread.is_vfork_child ? NULL : thread_enter();
	if (thread)
		*step = step_of(thread);
	return thread;
}

static void pay(struct step *step, bool was_asleep)
{
	if (!step->trial)
		return;
	ledger_pay(step->thread, step->trial, was_asleep, UNLIMITED_US);
	step->now = step->thread->live.mark_ticks;
}

// Time that was its own is made faster with the target; time that was spent on another thread is forgiven.
static void close_wait(const struct step *step, bool was_own, int64_t forgivable_ticks)
{
	struct live_thread *live = &step->thread->live;
	int64_t length_ticks = step->now > live->mark_ticks ? (int64_t)(step->now - live->mark_ticks) : 0;
	live->is_waiting = false;
	live->mark_ticks = step->now;
	if (!step->trial)
		return;
	ledger_close_ramp(step->thread, step->trial, step->now);
	if (!was_own) {
		ledger_forgive(step->thread, step->trial, step->now,
			       length_ticks < forgivable_ticks ? length_ticks : forgivable_ticks);
	} else if ((live->wait_places | live->inside) & step->trial->place) {
		ledger_earn(step->thread, step->trial, length_ticks);
		points_weigh(step->trial, length_ticks);
	}
}

// A wait that is still open was left by a cancellation or a jump, or a signal handler has broken into it.
static void reach(const struct step *step, uint64_t site)
{
	if (step->thread->live.is_waiting)
		close_wait(step, step->thread->live.has_ramp, INT64_MAX);
	if (step->trial)
		segment_end(step->thread, step->trial, step->now, site);
}

void live_begin_thread(struct thread *thread, bool is_forked)
{
	if (is_forked)
		pulses_forget();
	else
		live_stop_pulse(thread);
	thread->live = (struct live_thread){ .mark_ticks = now_ticks() };
	struct step step = step_of(thread);
	// Whoever made it had just paid.
	if (step.trial)
		thread->live.paid_ticks = live_delay_ticks(step.trial, step.now);
}

void live_end_thread(struct thread *thread)
{
	struct step step = step_of(thread);
	reach(&step, 0);
	pay(&step, false);
	if (step.trial)
		ledger_arrive(thread, pthread_self(), step.now);
	peers_note_gift(step.now);
}

void live_catch_up(uint64_t site)
{
	struct step step;
	if (!step_begin(&step))
		return;
	reach(&step, site);
	pay(&step, false);
	thread_leave(step.thread);
}

static bool is_lock(unsigned kind)
{
	return kind == OBJECT_MUTEX || kind == OBJECT_RWLOCK || kind == OBJECT_SPINLOCK;
}

static void give(struct step *step, enum event_kind kind, unsigned detail, uint64_t object, uint64_t site)
{
	reach(step, site);
	pay(step, false);
	if (step->trial && (kind == EVENT_RELEASE || kind == EVENT_WAKE))
		ledger_note_gift(step->thread, object, step->now);
	if (kind == EVENT_RELEASE)
		holds_give(step->thread, object);
	else if (kind == EVENT_WAKE && detail != OBJECT_FUTEX)
		points_count_call(CALL_UNKNOWN, site, 1);
	if (kind == EVENT_CLOSE) {
		peers_note_close(object);
		peers_note_transfer(object, step->now);
	} else if (kind == EVENT_KILL || detail == OBJECT_FILE) {
		peers_note_gift(step->now);
	}
}

void live_event(enum event_kind kind, unsigned detail, uint64_t object, uint64_t site)
{
	struct step step;
	if (kind == EVENT_PAIR)
		peers_pair(object, site);
	else if ((kind == EVENT_INIT || kind == EVENT_DESTROY) && is_lock(detail))
		holds_note_birth(object, site);
	if (kind == EVENT_PAIR || kind == EVENT_INIT || kind == EVENT_DESTROY || !step_begin(&step))
		return;
	if (kind != EVENT_ACQUIRE) {
		give(&step, kind, detail, object, site);
	} else if (is_lock(detail)) {
		reach(&step, site);
		holds_take(step.thread, object, site);
		points_count_call(CALL_LOCK, site, 1);
	}
	thread_leave(step.thread);
}

void live_annotate(enum record_kind kind, const char *name, uint64_t site)
{
	struct step step;
	if (kind == RECORD_VALUE || !step_begin(&step))
		return;
	reach(&step, site);
	pay(&step, false);
	struct live_point *point = kind == RECORD_PROGRESS ? points_find(POINT_THROUGHPUT, name) : NULL;
	if (point) // Relaxed: a tally that publishes no other data.
		atomic_fetch_add_explicit(&point->ends.count, 1, memory_order_relaxed);
	else if (kind == RECORD_ENTER)
		holds_enter(step.thread, live_label(name));
	else if (kind == RECORD_LEAVE)
		holds_give(step.thread, live_label(name));
	else if (kind == RECORD_SPAN_BEGIN || kind == RECORD_SPAN_END)
		points_note_span(name, kind == RECORD_SPAN_END,
				 step.now - (uint64_t)(step.trial ? step.thread->live.paid_ticks : 0));
	thread_leave(step.thread);
}

void live_fork_task(uint64_t id, uint64_t site)
{
	struct step step;
	if (!step_begin(&step))
		return;
	reach(&step, site);
	pay(&step, false);
	if (step.trial)
		ledger_note_gift(step.thread, id, step.now);
	live_tables->forks[live_hash(id, BIRTH_BITS)] = holds_for_task(step.thread, site);
	thread_leave(step.thread);
}

void live_begin_task(uint64_t id)
{
	holds_begin_task(&this_thread, live_tables->forks[live_hash(id, BIRTH_BITS)]);
}

void live_end_task(void)
{
	holds_end_task(&this_thread);
}

static volatile bool *was_outside_at(uint64_t site)
{
	return &live_tables->was_outside[live_hash(site, SMALL_BITS)];
}

static void open_wait(struct step *step, const struct wait *wait, enum waker waker)
{
	struct live_thread *live = &step->thread->live;
	struct live_trial *trial = step->trial;
	if (waker != WAKER_THREAD && board()->plan.code_places)
		live->wait_places = places_of_caller(step->thread, wait->site);
	bool is_target = (live->wait_places | live->inside) & trial->place;
	// Paying first would shorten no sleep, and might let the signal that is to end it come too early.
	if (is_target || (wait->call != CALL_SLEEP && wait->call != CALL_SIGNAL))
		pay(step, false);
	if (is_target && trial->by > 0 &&
	    (waker == WAKER_OUTSIDE || (waker == WAKER_EITHER && *was_outside_at(wait->site))))
		ledger_open_ramp(step->thread, trial, step->now);
	if (wait->call == CALL_CONDITION)
		ledger_note_gift(step->thread, wait->other, step->now);
	else if (wait->call == CALL_BARRIER)
		ledger_arrive(step->thread, wait->object, step->now);
	else if (wait->call == CALL_CONNECT)
		peers_note_gift(step->now);
	else if (wait->call == CALL_READ || wait->call == CALL_WRITE)
		peers_note_transfer(wait->object, step->now);
}

void live_begin_wait(const struct wait *wait)
{
	struct step step;
	if (!step_begin(&step))
		return;
	reach(&step, wait->site);
	if (wait->call == CALL_CONDITION)
		holds_give(step.thread, wait->other);
	enum waker waker = peers_expect(wait);
	step.thread->live.wait_places = 0;
	if (step.trial)
		open_wait(&step, wait, waker);
	step.thread->live.is_waiting = true;
	thread_leave(step.thread);
}

void live_end_wait(const struct wait *wait, enum status status, uint64_t value, uint64_t object)
{
	struct step step;
	if (!step_begin(&step))
		return;
	struct thread *thread = step.thread;
	bool is_transfer = wait->call == CALL_READ || wait->call == CALL_WRITE;
	if (thread->live.is_waiting) {
		bool was_outside = peers_was_outside(wait, status, value, object, thread->live.mark_ticks, step.now);
		if (*was_outside_at(wait->site) != was_outside)
			*was_outside_at(wait->site) = was_outside;
		bool has_blocked = step.trial && step.now - thread->live.mark_ticks > ticks_of_us(SHORTEST_BLOCK_US) &&
				   ledger_has_blocked(thread);
		// A read or a write that did not block was work.
		close_wait(&step, was_outside || (is_transfer && !has_blocked),
			   ledger_forgivable_ticks(thread, wait->object, wait->other));
		if (step.trial && is_transfer)
			peers_note_transfer(wait->object, step.now);
		if (step.trial && status == STATUS_OK && (wait->call == CALL_BARRIER || wait->call == CALL_JOIN))
			ledger_pass(thread, wait->object ?: wait->other, step.now);
		pay(&step, has_blocked);
	}
	bool took_lock = status == STATUS_OK && (wait->call == CALL_LOCK || wait->call == CALL_READ_LOCK);
	if (took_lock || wait->call == CALL_CONDITION)
		holds_take(thread, took_lock ? wait->object : wait->other, wait->site);
	if (status == STATUS_OK)
		points_count_call(took_lock ? CALL_LOCK : wait->call, wait->site, is_transfer ? value : 1);
	thread_leave(thread);
}

bool live_take_signal(const siginfo_t *info, void *context)
{
	bool is_from_timer = info->si_code == SI_TIMER;
	if (!is_from_timer && info->si_code != POLL_IN && info->si_code != POLL_HUP)
		return false;
	if (is_from_timer && process.settings.sample_period_ns && !board()->is_muted)
		return false;
	struct thread *thread = is_from_timer ? info->si_value.sival_ptr : &this_thread;
	pulse_count(thread, info);
	if (thread->generation != *process.generation || thread->busy_at || thread->is_vfork_child)
		return true;
	thread->busy_at = stack_pointer();
	atomic_signal_fence(memory_order_seq_cst); // With the fence in thread_leave(): keeps the work inside the guard.
	struct step step = step_of(thread);
	if (!step.trial) {
		live_stop_pulse(thread);
	} else if (!thread->live.is_waiting) {
		segment_sample(thread, step.trial, step.now, context);
		if (thread->live.mark_ticks == step.now)
			ledger_pay(thread, step.trial, false, HANDLER_US);
		pulse_maintain(thread, is_from_timer);
	}
	thread_leave(thread);
	return true;
}

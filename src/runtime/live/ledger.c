#include "runtime/live/ledger.h"

#include "runtime/live/tables.h"
#include "runtime/system_call.h"

#include <time.h>

enum {
	SLACK_US = 1,    // Less is left for later, which spares a hot lock the traffic on the shared delay.
	WAKING_US = 200, // A sleep ends this much early, and the rest is spun, since waking is slow and inexact.
	LONGEST_SPIN_US = 20000,
	LONGEST_NAP_US = 5000,
	RAMP_COUNT_MASK = (1 << LIVE_RAMP_BITS) - 1,
};

static uint32_t trial_number(void)
{
	// Pairs with the release in rig_begin(): the trial and the plan are whole.
	return atomic_load_explicit(&board()->trial_number, memory_order_acquire);
}

struct live_trial *ledger_trial(struct thread *thread, uint64_t now)
{
	struct live_thread *live = &thread->live;
	uint32_t number = trial_number();
	struct live_trial *trial = &board()->trials[number % LIVE_TRIALS];
	if (!number || now > trial->until_ticks)
		return NULL;
	if (live->trial_number != number) {
		live->trial_number = number;
		live->paid_ticks = 0;
		live->has_ramp = false;
		live->segment = (struct live_segment){ 0 };
		if (live->mark_ticks < trial->from_ticks)
			live->mark_ticks = trial->from_ticks;
	}
	return trial;
}

static void raise_delay(struct live_trial *trial, int64_t delay_ticks, int64_t slack_ticks)
{
	int64_t seen = atomic_load_explicit(&trial->delay_ticks, memory_order_relaxed);
	while (delay_ticks > seen + slack_ticks &&
	       !atomic_compare_exchange_weak_explicit(&trial->delay_ticks, &seen, delay_ticks, memory_order_relaxed,
						      memory_order_relaxed)) {
	}
}

void ledger_earn(struct thread *thread, struct live_trial *trial, int64_t length_ticks)
{
	thread->live.paid_ticks += live_saved_ticks(trial, length_ticks);
	raise_delay(trial, thread->live.paid_ticks, (int64_t)ticks_of_us(SLACK_US));
}

static void nap(uint64_t length_ticks)
{
	uint64_t length_ns = length_ticks * 1000000 / process.settings.ticks_per_ms;
	system_call(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){ .tv_nsec = (long)length_ns }, NULL);
}

static void relax(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#else
	__asm__ volatile("yield");
#endif
}

void ledger_pay(struct thread *thread, const struct live_trial *trial, bool was_asleep, uint64_t most_us)
{
	struct live_thread *live = &thread->live;
	uint64_t start = live->mark_ticks, now = start;
	int64_t debt_ticks = live_delay_ticks(trial, now) - live->paid_ticks;
	if (debt_ticks <= (int64_t)ticks_of_us(SLACK_US))
		return;
	bool has_slept = false;
	while (debt_ticks > 0 && now - start < ticks_of_us(most_us) && now <= trial->until_ticks &&
	       trial_number() == live->trial_number) {
		int64_t nap_ticks = debt_ticks - (int64_t)ticks_of_us(WAKING_US);
		if (nap_ticks > 0 && (was_asleep || now - start > ticks_of_us(LONGEST_SPIN_US))) {
			int64_t longest_ticks = (int64_t)ticks_of_us(LONGEST_NAP_US);
			nap((uint64_t)(nap_ticks < longest_ticks ? nap_ticks : longest_ticks));
			has_slept = true;
		} else {
			relax();
		}
		now = now_ticks();
		debt_ticks = live_delay_ticks(trial, now) - live->paid_ticks - (int64_t)(now - start);
	}
	// What a late wake-up or a preemption added is set against its next debt.
	live->paid_ticks += (int64_t)(now - start);
	live->mark_ticks = now;
	if (has_slept)
		ledger_has_blocked(thread);
}

void ledger_forgive(struct thread *thread, const struct live_trial *trial, uint64_t now, int64_t blocked_ticks)
{
	int64_t debt_ticks = live_delay_ticks(trial, now) - thread->live.paid_ticks;
	if (debt_ticks > 0)
		thread->live.paid_ticks += debt_ticks < blocked_ticks ? debt_ticks : blocked_ticks;
}

void ledger_note_gift(const struct thread *thread, uint64_t object, uint64_t now)
{
	volatile struct live_gift *gift = &live_tables->gifts[live_hash(object, KNOWN_BITS)];
	gift->paid_ticks = thread->live.paid_ticks;
	gift->object = object;
	gift->ticks = now;
}

int64_t ledger_forgivable_ticks(const struct thread *thread, uint64_t object, uint64_t mutex)
{
	const struct live_thread *live = &thread->live;
	const volatile struct live_gift *gift = &live_tables->gifts[live_hash(object, KNOWN_BITS)];
	// Streams, barriers and joins leave none, nor does a waker in another process.
	if (gift->object != object || gift->ticks <= live->mark_ticks)
		return INT64_MAX;
	const volatile struct live_gift *release = &live_tables->gifts[live_hash(mutex, KNOWN_BITS)];
	int64_t paid_ticks = (release->object == mutex && release->ticks > gift->ticks ? release : gift)->paid_ticks;
	return paid_ticks > live->paid_ticks ? paid_ticks - live->paid_ticks : 0;
}

void ledger_open_ramp(struct thread *thread, struct live_trial *trial, uint64_t now)
{
	int64_t own = thread->live.paid_ticks - live_saved_ticks(trial, (int64_t)(now - trial->from_ticks));
	int64_t seen = atomic_load_explicit(&trial->ramp, memory_order_relaxed), wanted;
	do {
		int64_t count = seen & RAMP_COUNT_MASK, base = seen >> LIVE_RAMP_BITS;
		if (count == RAMP_COUNT_MASK)
			return;
		wanted = (count && base > own ? base : own) * (1 << LIVE_RAMP_BITS) + count + 1;
	} while (!atomic_compare_exchange_weak_explicit(&trial->ramp, &seen, wanted, memory_order_relaxed,
							memory_order_relaxed));
	thread->live.has_ramp = true;
}

void ledger_close_ramp(struct thread *thread, struct live_trial *trial, uint64_t now)
{
	if (!thread->live.has_ramp)
		return;
	raise_delay(trial, live_delay_ticks(trial, now), 0);
	atomic_fetch_sub_explicit(&trial->ramp, 1, memory_order_relaxed);
	thread->live.has_ramp = false;
}

void ledger_arrive(const struct thread *thread, uint64_t meeting, uint64_t now)
{
	volatile uint64_t *latest = &live_tables->arrivals[live_hash(meeting, SMALL_BITS)];
	uint64_t virtual_ticks = now - (uint64_t)thread->live.paid_ticks;
	if (virtual_ticks > *latest)
		*latest = virtual_ticks;
}

void ledger_pass(struct thread *thread, uint64_t meeting, uint64_t now)
{
	int64_t most_ticks = (int64_t)(now - live_tables->arrivals[live_hash(meeting, SMALL_BITS)]);
	if (most_ticks >= 0 && thread->live.paid_ticks > most_ticks)
		thread->live.paid_ticks = most_ticks;
}

bool ledger_has_blocked(struct thread *thread)
{
	struct rusage usage;
	usage.ru_nvcsw = usage.ru_nivcsw = 0;
	system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
	uint32_t before = thread->live.blocks;
	thread->live.blocks = (uint32_t)usage.ru_nvcsw;
	thread->live.preemptions = (uint32_t)usage.ru_nivcsw;
	return thread->live.blocks != before;
}

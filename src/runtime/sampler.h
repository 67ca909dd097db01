// The timer sampler: a timer on each thread's CPU clock, for where the kernel refuses perf events. Everything here
// does nothing unless the recorder asked for it.
#pragma once

#include "runtime/thread.h"

#include <signal.h>

// glibc keeps this signal for telling threads of a setuid call. It lets no program block it, catch it or wait for it,
// so ours cannot meet the program's; and its own handler ignores one that comes from a timer.
#define SAMPLE_SIGNAL 33

enum {
	// The program's own handlers run on it too, if they ask for a signal stack and the program has set none.
	SIGNAL_STACK_BYTES = 128 << 10,
};

static inline bool sampler_is_wanted(void)
{
	return process.settings.sample_period_ns > 0;
}

// Live experiments and Java threads use the timers and their signal too.
static inline bool sampler_has_timers(void)
{
	return sampler_is_wanted() || process.is_live || process.has_jvm;
}

// Installs the handler. glibc replaces it when it first makes a thread, so call this again after that.
void sampler_claim_signal(void);

void sampler_init(struct thread *thread);
void sampler_deinit(struct thread *thread);

// Around an exec, and while the program's signal stack is too small for a sample.
void sampler_pause(struct thread *thread);
void sampler_resume(struct thread *thread);

// Deletes the timers of all threads, for good.
void sampler_stop_all(void);

// In a forked child, which has none of its parent's timers.
void sampler_forget_timers(void);

// Installs the thread's signal stack of ours, on which a sample needs none of the program's own stack.
void sampler_install_stack(const struct thread *thread);

// Records the thread's CPU clock. The second form does so only at a limited rate, and returns whether it did.
void sampler_record_clock(struct thread *thread);
bool sampler_offer_clock(struct thread *thread, uint64_t now);

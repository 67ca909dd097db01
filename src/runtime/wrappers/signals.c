// Waiting for signals and sending them; and hiding the timer sampler's signal stack from the program.
#include "runtime/real.h"
#include "runtime/sampler.h"
#include "runtime/waits.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
	HANDLER_BYTES = 1536,      // What our handler needs beyond the kernel's frame.
	LEGACY_FRAME_BYTES = 3584, // For kernels that do not say how large that frame is.
};

IN_WRAPPER void begin_signal(struct wait *wait)
{
	*wait = (struct wait){ .call = CALL_SIGNAL, .site = SITE };
	wait_begin(wait);
}

// These two end only when a handler has run, which is the success that they wait for.
WRAPPER int pause(void)
{
	struct wait wait;
	begin_signal(&wait);
	int result = REAL(pause)();
	wait_end(&wait, STATUS_OK, 0, 0);
	return result;
}

WRAPPER int sigsuspend(const sigset_t *mask)
{
	struct wait wait;
	begin_signal(&wait);
	int result = REAL(sigsuspend)(mask);
	wait_end(&wait, STATUS_OK, 0, 0);
	return result;
}

WRAPPER int sigwait(const sigset_t *set, int *number)
{
	struct wait wait;
	begin_signal(&wait);
	int error = REAL(sigwait)(set, number);
	wait_end(&wait, status_of_error(error), error ? 0 : (uint64_t)*number, 0);
	return error;
}

WRAPPER int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
	struct wait wait;
	begin_signal(&wait);
	return (int)wait_end_with_count(&wait, REAL(sigwaitinfo)(set, info));
}

WRAPPER int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
	struct wait wait;
	begin_signal(&wait);
	int number = REAL(sigtimedwait)(set, info, timeout);
	if (number >= 0 || errno != EAGAIN)
		return (int)wait_end_with_count(&wait, number);
	wait_end_fruitless(&wait, STATUS_TIMEOUT);
	return number;
}

IN_WRAPPER void note_kill(pthread_t id, int number)
{
	if (number > 0)
		thread_record(EVENT_KILL, true, (uint32_t)number, id, SITE);
}

WRAPPER int kill(pid_t pid, int number)
{
	thread_record_kill(pid, number, SITE);
	return REAL(kill)(pid, number);
}

WRAPPER int sigqueue(pid_t pid, int number, const union sigval value)
{
	thread_record_kill(pid, number, SITE);
	return REAL(sigqueue)(pid, number, value);
}

WRAPPER int tgkill(pid_t pid, pid_t tid, int number)
{
	thread_record_kill(tid, number, SITE);
	return REAL(tgkill)(pid, tid, number);
}

WRAPPER int pthread_kill(pthread_t id, int number)
{
	note_kill(id, number);
	return REAL(pthread_kill)(id, number);
}

// Programs built before glibc 2.34 ask for this one, which fails for a thread that has ended.
__asm__(".symver first_pthread_kill, pthread_kill@" FIRST_VERSION);
WRAPPER int first_pthread_kill(pthread_t id, int number);
WRAPPER int first_pthread_kill(pthread_t id, int number)
{
	note_kill(id, number);
	return REAL_VERSION(pthread_kill, true)(id, number);
}

WRAPPER int pthread_sigqueue(pthread_t id, int number, const union sigval value)
{
	note_kill(id, number);
	return REAL(pthread_sigqueue)(id, number, value);
}

// Cancellation is a signal too, the one that glibc keeps just below ours.
WRAPPER int pthread_cancel(pthread_t id)
{
	note_kill(id, SAMPLE_SIGNAL - 1);
	return REAL(pthread_cancel)(id);
}

static void follow_signal_stack(bool is_disabled, size_t size_bytes)
{
	struct thread *thread = thread_enter();
	if (!thread)
		return;
	size_t frame_bytes = getauxval(AT_MINSIGSTKSZ) ?: LEGACY_FRAME_BYTES;
	thread->timer.is_held = !is_disabled && size_bytes < frame_bytes + HANDLER_BYTES;
	if (is_disabled)
		sampler_install_stack(thread);
	if (thread->timer.is_held)
		sampler_pause(thread);
	else
		sampler_resume(thread);
	thread_leave(thread);
}

WRAPPER int sigaltstack(const stack_t *stack, stack_t *old)
{
	void *ours = this_thread.timer.signal_stack;
	stack_t wanted = ours && stack ? *stack : (stack_t){ 0 };
	int result = REAL(sigaltstack)(stack, old);
	if (result != 0 || !ours)
		return result;
	if (old && old->ss_sp == ours)
		*old = (stack_t){ .ss_flags = SS_DISABLE };
	int program_errno = errno;
	if (stack)
		follow_signal_stack(wanted.ss_flags & SS_DISABLE, wanted.ss_size);
	errno = program_errno;
	return result;
}

// A signal stack may have room for one handler only, so samples wait while one of the program's runs on it. Not so for
// a handler that blocks nothing: it may leave by longjmp, and our signal would stay blocked.
WRAPPER int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	const unsigned long sample_bit = 1UL << (SAMPLE_SIGNAL - 1);
	if (!sampler_has_timers())
		return REAL(sigaction)(number, action, old);
	struct sigaction changed;
	if (action && (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK) {
		changed = *action;
		changed.sa_mask.__val[0] |= sample_bit;
		action = &changed;
	}
	int result = REAL(sigaction)(number, action, old);
	if (result == 0 && old)
		old->sa_mask.__val[0] &= ~sample_bit;
	return result;
}

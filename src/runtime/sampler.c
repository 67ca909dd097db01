#include "runtime/sampler.h"

#include "runtime/budget.h"
#include "runtime/jvm/binding.h"
#include "runtime/live/live.h"
#include "runtime/stacks.h"
#include "runtime/system_call.h"

#include <sys/resource.h>
#include <time.h>

enum {
	LIVE_PERIOD_NS = 997000,
	CLOCK_COST_US = 60,
	CLOCK_BURST_US = 8000,
	CLAIM_EVERY_CLOCKS = 256,
	KERNEL_RESTORER_FLAG = 0x04000000,
};

struct kernel_action {
	void (*handler)(int, siginfo_t *, void *);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

static void (*_Atomic glibc_handler)(int, siginfo_t *, void *);

// A bit for each timer of ours, by its id, which the kernel counts up from 0 in each process. Later ones are left out.
enum {
	TRACKED_TIMERS = 1 << 16
};
static _Atomic uint64_t own_timers[TRACKED_TIMERS / 64];

static void track_timer(int id, bool exists)
{
	if (id < 0 || id >= TRACKED_TIMERS)
		return;
	if (exists)
		own_timers[id / 64] |= UINT64_C(1) << id % 64;
	else
		own_timers[id / 64] &= ~(UINT64_C(1) << id % 64);
}

void sampler_forget_timers(void)
{
	for (size_t word = 0; sampler_has_timers() && word < TRACKED_TIMERS / 64; word++)
		if (own_timers[word])
			own_timers[word] = 0;
}

void sampler_stop_all(void)
{
	if (process.is_live)
		live_stop_pulses();
	for (int id = 0; sampler_has_timers() && id < TRACKED_TIMERS; id++)
		if (own_timers[id / 64] >> id % 64 & 1)
			system_call(SYS_timer_delete, id);
}

#if defined(__x86_64__)
// Unwinders know a signal's frame by exactly these two instructions.
void return_from_signal(void) __attribute__((visibility("hidden")));
__asm__(".text; nop; .hidden return_from_signal; return_from_signal: movq $15, %rax; syscall");
#endif

static int64_t record_clock(struct thread *thread)
{
	struct timespec time = { 0 };
	struct rusage usage;
	usage.ru_nvcsw = 0;
	system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
	system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
	int64_t cpu_ns = time.tv_sec * 1000000000 + time.tv_nsec;
	struct event event = { .kind = EVENT_CLOCK, .object = (uint64_t)cpu_ns, .site = (uint64_t)usage.ru_nvcsw };
	events_add(thread, event, NULL, 0);
	return cpu_ns;
}

void sampler_record_clock(struct thread *thread)
{
	if (sampler_is_wanted() && !thread->is_vfork_child)
		record_clock(thread);
}

bool sampler_offer_clock(struct thread *thread, uint64_t now)
{
	if (!sampler_is_wanted() || !budget_spend(&thread->timer.clock_budget_ticks, now, ticks_of_us(CLOCK_COST_US),
						  ticks_of_us(CLOCK_BURST_US)))
		return false;
	sampler_record_clock(thread);
	// glibc may have made its first thread for itself, for a timer or asynchronous I/O, without our seeing it.
	if (!glibc_handler && thread->last_wait_number % CLAIM_EVERY_CLOCKS == 0)
		sampler_claim_signal();
	return true;
}

// The thread comes with the signal, not from thread-local storage, whose register some language runtimes take over.
static void on_signal(int number, siginfo_t *info, void *context)
{
	if (process.is_live && live_take_signal(info, context))
		return;
	if (info->si_code != SI_TIMER) {
		if (glibc_handler)
			glibc_handler(number, info, context);
		return;
	}
	struct thread *thread = info->si_value.sival_ptr;
	if (thread->generation != *process.generation || thread->busy_at)
		return; // The next sample stands for this one's time too.
	thread->busy_at = stack_pointer();
	atomic_signal_fence(memory_order_seq_cst);
	int64_t cpu_ns = record_clock(thread);
	struct event event = { .kind = EVENT_SAMPLE, .object = (uint64_t)(cpu_ns - thread->timer.sampled_ns) };
	if (thread->runs_java) {
		jvm_record_sample(thread, context, event);
	} else {
		event.detail = process.settings.fragment_bytes && thread->timer.sample_count++ % ANCHOR_EVERY == 0;
		event.site =
			stack_record_interrupted(thread, context, event.detail ? 0 : process.settings.fragment_bytes);
		events_add(thread, event, NULL, 0);
	}
	thread->timer.sampled_ns = cpu_ns;
	thread_leave(thread);
}

void sampler_claim_signal(void)
{
	if (!sampler_has_timers() || !process.is_recording || glibc_handler)
		return;
	// With every signal blocked, no handler of the program's can run on our stack, or leave ours by longjmp.
	struct kernel_action old = { 0 }, ours = { .handler = on_signal,
						   .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK,
						   .mask = UINT64_MAX };
#if defined(__x86_64__)
	ours.flags |= KERNEL_RESTORER_FLAG;
	ours.restorer = return_from_signal;
#endif
	system_call(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &old, sizeof old.mask);
	if (old.handler == on_signal)
		return;
	if ((uintptr_t)old.handler > (uintptr_t)SIG_IGN)
		glibc_handler = old.handler;
	system_call(SYS_rt_sigaction, SAMPLE_SIGNAL, &ours, NULL, sizeof ours.mask);
}

void sampler_install_stack(const struct thread *thread)
{
	stack_t stack = { .ss_sp = thread->timer.signal_stack, .ss_size = SIGNAL_STACK_BYTES };
	if (stack.ss_sp)
		system_call(SYS_sigaltstack, &stack, NULL);
}

void sampler_resume(struct thread *thread)
{
	struct thread_timer *timer = &thread->timer;
	if (timer->exists || timer->is_held || !timer->signal_stack || thread->is_vfork_child)
		return;
	struct sigevent notice = { .sigev_value.sival_ptr = thread,
				   .sigev_signo = SAMPLE_SIGNAL,
				   .sigev_notify = SIGEV_THREAD_ID,
				   ._sigev_un._tid = (pid_t)thread->writer.tid };
	int64_t period_ns = process.settings.sample_period_ns ?: LIVE_PERIOD_NS;
	struct timespec period = { period_ns / 1000000000, period_ns % 1000000000 };
	// Due at once, so that a thread shorter than the period has the same chance of meeting a tick as any other.
	struct itimerspec setting = { .it_interval = period, .it_value.tv_nsec = 20000 };
	timer->exists = system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &notice, &timer->id) == 0;
	if (!timer->exists) {
		events_note(thread, NOTE_NO_TIMER, "");
		return;
	}
	track_timer(timer->id, true);
	system_call(SYS_timer_settime, timer->id, 0, &setting, NULL);
}

void sampler_pause(struct thread *thread)
{
	if (!thread->timer.exists || thread->is_vfork_child)
		return;
	if (process.is_live)
		live_stop_pulse(thread);
	track_timer(thread->timer.id, false);
	system_call(SYS_timer_delete, thread->timer.id);
	thread->timer.exists = false;
}

void sampler_init(struct thread *thread)
{
	if (!sampler_is_wanted() && !process.is_live && !thread->runs_java)
		return;
	if (sampler_is_wanted() || thread->runs_java)
		thread->timer.sampled_ns = record_clock(thread);
	if (!thread->timer.signal_stack) { // A forked child has its parent's.
		stack_t current = { 0 };
		thread->timer.signal_stack = pages_create(SIGNAL_STACK_BYTES);
		system_call(SYS_sigaltstack, NULL, &current);
		if (current.ss_flags & SS_DISABLE)
			sampler_install_stack(thread);
	}
	sampler_resume(thread);
}

void sampler_deinit(struct thread *thread)
{
	void *ours = thread->timer.signal_stack;
	if (!ours)
		return;
	sampler_pause(thread);
	stack_t current = { 0 }, none = { .ss_flags = SS_DISABLE };
	system_call(SYS_sigaltstack, NULL, &current);
	// Disabling fails in a thread that ends while it is running on that stack.
	if (current.ss_sp != ours || system_call(SYS_sigaltstack, &none, NULL) == 0)
		pages_destroy(ours, SIGNAL_STACK_BYTES);
	thread->timer.signal_stack = NULL;
}

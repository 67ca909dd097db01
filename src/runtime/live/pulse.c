#include "runtime/live/pulse.h"

#include "runtime/live/ledger.h"
#include "runtime/live/live.h"
#include "runtime/live/tables.h"
#include "runtime/sampler.h"
#include "runtime/system_call.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>

enum {
	// Signals that are blocked queue up, and one beyond the user's limit would come as a fatal SIGIO. So an event
	// stops by itself after a share of that limit, and is then made anew.
	MOST_SIGNALS = 8000,
	SHARE_OF_LIMIT = 16,
	FEWEST_SIGNALS = 200,
	SILENT_TICKS = 4,
	JUDGED_PERIODS = 256,
	FEWEST_PULSES = 224, // In so many.
};

static void *open_event(uint32_t tid, uint64_t signal_count)
{
	struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
					      .size = PERF_ATTR_SIZE_VER0,
					      .config = PERF_COUNT_SW_TASK_CLOCK,
					      .sample_period = board()->plan.pulse_ns,
					      .disabled = true,
					      .exclude_kernel = true,
					      .exclude_hv = true };
	long fd = system_call(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return NULL;
	long page = system_call(SYS_mmap, 0, getauxval(AT_PAGESZ), PROT_READ, MAP_SHARED, fd, 0);
	// Until the last of these has succeeded, the event is disabled.
	if (page >= 0 && system_call(SYS_fcntl, fd, F_SETSIG, SAMPLE_SIGNAL) == 0 &&
	    system_call(SYS_fcntl, fd, F_SETOWN_EX, (&(struct f_owner_ex){ F_OWNER_TID, (pid_t)tid })) == 0 &&
	    system_call(SYS_fcntl, fd, F_SETFL, O_ASYNC) == 0)
		system_call(SYS_ioctl, fd, PERF_EVENT_IOC_REFRESH, signal_count);
	system_call(SYS_close, fd);
	return page < 0 ? NULL : (void *)page;
}

static __attribute__((noinline)) void start(struct thread *thread)
{
	uint64_t signal_count = soft_limit(RLIMIT_SIGPENDING) / SHARE_OF_LIMIT;
	void *page =
		signal_count < FEWEST_SIGNALS
			? NULL
			: open_event(thread->writer.tid, signal_count < MOST_SIGNALS ? signal_count : MOST_SIGNALS);
	for (uint16_t i = 0; page && i < PULSE_COUNT; i++) {
		void *none = NULL;
		if (atomic_compare_exchange_strong(&live_tables->pulses[i], &none, page)) {
			thread->live.pulse = i + 1;
			board()->has_pulsed = true;
			return;
		}
	}
	pages_destroy(page, getauxval(AT_PAGESZ));
	live_tables->are_pulses_refused = true;
}

// Pulses that fall in the kernel are dropped, which would inflate the share of the program's own code. The timer has
// the same period and misses nothing, so it shows when that matters; the process then does with the timer alone.
void pulse_count(const struct thread *thread, const siginfo_t *info)
{
	if (!thread->live.pulse)
		return;
	if (info->si_code != SI_TIMER) {
		live_tables->pulse_count++;
		return;
	}
	if (atomic_fetch_add(&live_tables->period_count, 1 + (uint32_t)info->si_overrun) < JUDGED_PERIODS)
		return;
	uint64_t period_count = atomic_exchange(&live_tables->period_count, 0);
	if (period_count &&
	    JUDGED_PERIODS * (uint64_t)atomic_exchange(&live_tables->pulse_count, 0) < FEWEST_PULSES * period_count) {
		live_tables->are_pulses_refused = true;
		board()->has_pulsed = false;
	}
}

void pulse_maintain(struct thread *thread, bool is_from_timer)
{
	struct live_thread *live = &thread->live;
	live->quiet_ticks = is_from_timer ? live->quiet_ticks + 1 : 0;
	if (live_tables->are_pulses_refused)
		live_stop_pulse(thread);
	if (!is_from_timer || !thread->timer.exists || (live->pulse && live->quiet_ticks < SILENT_TICKS))
		return;
	live_stop_pulse(thread);
	live->quiet_ticks = 0;
	if (board()->plan.pulse_ns && !live_tables->are_pulses_refused)
		start(thread);
}

static void stop(size_t index)
{
	pages_destroy(atomic_exchange(&live_tables->pulses[index], NULL), getauxval(AT_PAGESZ));
}

void live_stop_pulse(struct thread *thread)
{
	if (thread->live.pulse)
		stop(thread->live.pulse - 1U);
	thread->live.pulse = 0;
}

void live_stop_pulses(void)
{
	for (size_t i = 0; i < PULSE_COUNT; i++)
		stop(i);
}

void pulses_forget(void)
{
	for (size_t i = 0; i < PULSE_COUNT; i++)
		if (live_tables->pulses[i])
			live_tables->pulses[i] = NULL;
}

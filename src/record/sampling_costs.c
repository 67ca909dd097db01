#include "record/sampling_costs.h"

#include "base/duration.h"
#include "base/vec.h"
#include "record/clock.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	PERIOD_NS = 60000,
	SAMPLE_COUNT = 9,
	TOGGLE_COUNT = 7,
	RING_BYTES = 128 << 10,
	// Reading the clock takes far less than this, and an interrupt more.
	SHORTEST_INTERRUPTION_NS = 500,
};

static int longest_first(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)b, *(const int64_t *)a);
}

// The samples are the longest gaps between readings of the clock. Their median ignores other interruptions.
static int64_t median_gap_ns(void)
{
	int64_t gaps_ns[8 * SAMPLE_COUNT] = { 0 };
	size_t count = 0;
	int64_t before_ns = clock_monotonic_ns(),
		end_ns = before_ns + (int64_t)PERIOD_NS * SAMPLE_COUNT + PERIOD_NS / 2;
	for (int64_t now_ns; before_ns < end_ns && count < sizeof gaps_ns / sizeof *gaps_ns; before_ns = now_ns) {
		now_ns = clock_monotonic_ns();
		if (now_ns - before_ns > SHORTEST_INTERRUPTION_NS)
			gaps_ns[count++] = now_ns - before_ns;
	}
	qsort(gaps_ns, count, sizeof *gaps_ns, longest_first);
	return gaps_ns[SAMPLE_COUNT / 2];
}

static int64_t median_toggle_ns(int descriptor)
{
	int64_t lengths_ns[TOGGLE_COUNT];
	for (size_t i = 0; i < TOGGLE_COUNT; i++) {
		int64_t before_ns = clock_monotonic_ns();
		ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0);
		ioctl(descriptor, PERF_EVENT_IOC_DISABLE, 0);
		lengths_ns[i] = clock_monotonic_ns() - before_ns;
	}
	qsort(lengths_ns, TOGGLE_COUNT, sizeof *lengths_ns, longest_first);
	return lengths_ns[TOGGLE_COUNT / 2];
}

// The kernel starts and cancels the event's timer at a context switch just as when the event is turned on and off. That
// is dear only if the timer is the CPU's next, so that the hardware must be set, which traps under a hypervisor.
static int64_t timer_setting_ns(int descriptor)
{
	int64_t soon_ns = median_toggle_ns(descriptor);
	uint64_t distant_period_ns = SECOND_NS;
	if (ioctl(descriptor, PERF_EVENT_IOC_PERIOD, &distant_period_ns) != 0)
		return 0;
	return MAX(soon_ns - median_toggle_ns(descriptor), 0) / 2;
}

// How often a timer of that period is due before the kernel's tick, whose length is that of the coarse clock's steps.
static double share_before_tick(double period_ns)
{
	struct timespec tick = { 0 };
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	double tick_ns = (double)tick.tv_nsec;
	return period_ns < tick_ns ? 1 - period_ns / tick_ns / 2 : tick_ns / period_ns / 2;
}

void sampling_costs_measure(const struct perf_event_attr *attributes, struct record_run *run)
{
	struct perf_event_attr own = *attributes;
	own.sample_period = PERIOD_NS;
	own.inherit = own.enable_on_exec = own.context_switch = 0;
	int descriptor = (int)syscall(SYS_perf_event_open, &own, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (descriptor < 0)
		return;
	// A ring that is mapped only for reading is overwritten when full. Without one, the copying goes unmeasured.
	size_t size_bytes = getpagesize() + RING_BYTES;
	void *ring = mmap(NULL, size_bytes, PROT_READ, MAP_SHARED, descriptor, 0);
	if (ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0) == 0) {
		run->sample_cost_ns = median_gap_ns();
		run->switch_cost_ns = (int64_t)(share_before_tick((double)attributes->sample_period) *
						(double)timer_setting_ns(descriptor));
	}
	if (ring != MAP_FAILED)
		munmap(ring, size_bytes);
	close(descriptor);
}

#include "record/sample_cost.h"

#include "base/duration.h"
#include "base/vec.h"
#include "record/clock.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	PERIOD_NS = 60000,
	SAMPLE_COUNT = 9,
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

int64_t sample_cost_ns(const struct perf_event_attr *attributes)
{
	struct perf_event_attr own = *attributes;
	own.sample_period = PERIOD_NS;
	own.inherit = own.enable_on_exec = own.context_switch = 0;
	int descriptor = (int)syscall(SYS_perf_event_open, &own, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (descriptor < 0)
		return 0;
	// A ring that is mapped only for reading is overwritten when full. Without one, the copying goes unmeasured.
	size_t size_bytes = getpagesize() + RING_BYTES;
	void *ring = mmap(NULL, size_bytes, PROT_READ, MAP_SHARED, descriptor, 0);
	int64_t cost_ns = ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0) == 0 ? median_gap_ns() : 0;
	if (ring != MAP_FAILED)
		munmap(ring, size_bytes);
	close(descriptor);
	return cost_ns;
}

#include "record/perf_rings.h"

#include "base/duration.h"
#include "format/shared_memory.h"
#include "record/proc.h"
#include "record/remedies.h"
#include "unwind/unwind.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	MAX_RING_BYTES = 2 << 20,
	// What the kernel lets any user lock for each CPU. On large machines more would be slow to set up.
	USUAL_RING_BYTES = 512 << 10,
	WANTED_TOTAL_BYTES = 32 << 20,
	MIN_RING_BYTES = 64 << 10,
	MIN_RING_SAMPLES = 7,
};

static struct perf_event_attr recording_attributes(int64_t period_ns, uint32_t stack_bytes)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = unwind_perf_mask(UNWIND_HOST),
		.sample_stack_user = stack_bytes,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		// Root could sample the kernel too, but then the same run would give different users different answers.
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.disabled = 1,
		.enable_on_exec = 1,
		.inherit = 1,
		.context_switch = 1,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = 1,
		// With no number of bytes given, the kernel wakes the reader when a ring is half full.
		.watermark = 1,
	};
}

// For an event that adds only samples to those of the first.
static struct perf_event_attr beside(struct perf_event_attr attributes)
{
	attributes.context_switch = attributes.task = attributes.comm = attributes.comm_exec = 0;
	attributes.mmap = attributes.mmap2 = attributes.mmap_data = 0;
	return attributes;
}

static struct perf_event_attr ring_attributes(const struct perf_rings *rings, uint32_t counter)
{
	if (!counter)
		return rings->attributes;
	const struct counter_choice *choice = &rings->request.counters[counter - 1];
	struct perf_event_attr attributes = beside(rings->attributes);
	attributes.type = choice->type;
	attributes.config = choice->config;
	attributes.sample_period = choice->period;
	attributes.sample_stack_user = MIN(attributes.sample_stack_user, COUNTER_STACK_BYTES);
	return attributes;
}

// A whole multiple of the period, so that one interrupt serves both timers.
static struct perf_event_attr anchor_attributes(const struct perf_rings *rings)
{
	struct perf_event_attr attributes = beside(rings->attributes);
	attributes.sample_period *= ANCHOR_EVERY;
	attributes.sample_stack_user = rings->request.stack_bytes;
	return attributes;
}

static int open_event(struct perf_event_attr *attributes, int32_t tid, uint32_t cpu)
{
	return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void unmap_rings(struct perf_rings *rings)
{
	vec_each(ring, &rings->rings) {
		if (ring->page)
			munmap(ring->page, getpagesize() + ring->data_bytes);
		ring->page = NULL;
	}
}

static bool map_rings(struct perf_rings *rings, size_t data_bytes)
{
	vec_each(ring, &rings->rings) {
		void *memory =
			mmap(NULL, getpagesize() + data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
		if (memory == MAP_FAILED) {
			unmap_rings(rings);
			return false;
		}
		ring->page = memory;
		ring->data = (const uint8_t *)memory + getpagesize();
		ring->data_bytes = data_bytes;
	}
	return true;
}

static int64_t time_namespace_offset_ns(void)
{
	char *offsets = proc_read(NULL, "/proc/self/timens_offsets");
	char *next = offsets ? strstr(offsets, "monotonic") : NULL;
	int64_t seconds = next ? strtoll(next + strlen("monotonic"), &next, 10) : 0;
	int64_t offset_ns = next ? seconds * SECOND_NS + strtoll(next, NULL, 10) : 0;
	free(offsets);
	return offset_ns;
}

// The program may move to any CPU, whatever its affinity is now.
static struct error *open_events(struct perf_rings *rings, uint32_t counter)
{
	struct perf_event_attr attributes = ring_attributes(rings, counter);
	size_t earlier_count = rings->rings.count;
	int64_t offset_ns = time_namespace_offset_ns();
	for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
		int descriptor = open_event(&attributes, 0, cpu);
		if (descriptor >= 0)
			vec_push(&rings->rings, (struct perf_ring){ .descriptor = descriptor,
								    .cpu = cpu,
								    .counter = counter,
								    .clock_offset_ns = offset_ns });
		else if (errno != ENODEV || (cpu == count - 1 && rings->rings.count == earlier_count))
			return counter ? counter_refused(&rings->request.counters[counter - 1], errno)
				       : remedies_perf_refused(errno);
	}
	return NULL;
}

// Opens an event that writes to the ring: for a running thread, or with a `tid` of 0 for any child from its exec on.
static int add_event(struct perf_rings *rings, const struct perf_ring *ring, struct perf_event_attr attributes,
		     int32_t tid)
{
	attributes.enable_on_exec = !tid;
	int descriptor = open_event(&attributes, tid, ring->cpu);
	if (descriptor < 0)
		return errno;
	vec_push(&rings->attached, descriptor);
	if (ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0 ||
	    (tid && ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0) != 0))
		return errno;
	return 0;
}

static int add_anchors(struct perf_rings *rings, const struct perf_ring *ring, int32_t tid)
{
	return rings->request.fragment_bytes && !ring->counter ? add_event(rings, ring, anchor_attributes(rings), tid)
							       : 0;
}

struct error *perf_rings_init(struct perf_rings *rings, struct perf_request request)
{
	*rings = (struct perf_rings){
		.request = request,
		.attributes = recording_attributes(request.period_ns, request.fragment_bytes ?: request.stack_bytes),
	};
	struct error *error = NULL;
	for (uint32_t counter = 0; !error && counter <= request.counter_count; counter++)
		error = open_events(rings, counter);
	size_t data_bytes = MAX_RING_BYTES;
	while (data_bytes > USUAL_RING_BYTES && data_bytes * rings->rings.count > WANTED_TOTAL_BYTES)
		data_bytes /= 2;
	while (!error && !map_rings(rings, data_bytes)) {
		data_bytes /= 2;
		if (data_bytes < MIN_RING_BYTES || data_bytes < (size_t)MIN_RING_SAMPLES * request.stack_bytes)
			error = remedies_no_locked_memory();
	}
	vec_each(ring, &rings->rings) {
		int number = error ? 0 : add_anchors(rings, ring, 0);
		error = number ? remedies_perf_refused(number) : error;
	}
	if (error)
		perf_rings_deinit(rings);
	return error;
}

void perf_rings_deinit(struct perf_rings *rings)
{
	vec_each(descriptor, &rings->attached)
		close(*descriptor);
	unmap_rings(rings);
	vec_each(ring, &rings->rings)
		close(ring->descriptor);
	vec_deinit(&rings->attached);
	vec_deinit(&rings->rings);
}

int perf_rings_attach(struct perf_rings *rings, int32_t tid)
{
	vec_each(ring, &rings->rings) {
		int number = add_event(rings, ring, ring_attributes(rings, ring->counter), tid)
				     ?: add_anchors(rings, ring, tid);
		if (number)
			return number;
	}
	return 0;
}

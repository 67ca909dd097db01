#include "record/runtime/costs.h"

#include "format/shared_memory.h"
#include "record/clock.h"

#include <signal.h>
#include <sys/resource.h>

enum {
	ROUNDS = 3,
	EVENTS_A_ROUND = 64,
	CALLS_A_ROUND = 4,
	// Beyond its two events, a wait compares the stack with a shape and fills in its details.
	EVENTS_IN_A_WAIT = 3,
};

static struct chunk scratch;

static void add_event(uint64_t stamp)
{
	uint32_t used_bytes = atomic_load_explicit(&scratch.used_bytes, memory_order_relaxed) % (CHUNK_BYTES / 2);
	*(volatile struct event *)(scratch.events + used_bytes) =
		(struct event){ .kind = EVENT_ACQUIRE, .ticks = stamp };
	atomic_store_explicit(&scratch.used_bytes, used_bytes + sizeof(struct event), memory_order_release);
}

static void add_counter_event(void)
{
	add_event(counter_ticks());
}

static void add_clock_event(void)
{
	add_event((uint64_t)clock_monotonic_ns());
}

static void read_cpu_clock(void)
{
	struct rusage usage;
	struct timespec time;
	getrusage(RUSAGE_THREAD, &usage);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
}

static void on_signal(int number)
{
	(void)number;
}

static void take_signal(void)
{
	raise(SIGURG);
}

// The least of a few rounds, since a disturbance only adds.
static int64_t cost_ns(void (*step)(void), int count)
{
	int64_t least_ns = INT64_MAX;
	for (int round = 0; round < ROUNDS; round++) {
		int64_t start_ns = clock_monotonic_ns();
		for (int i = 0; i < count; i++)
			step();
		int64_t each_ns = (clock_monotonic_ns() - start_ns) / count;
		least_ns = each_ns < least_ns ? each_ns : least_ns;
	}
	return least_ns;
}

void costs_measure(struct record_run *run, bool uses_counter, bool has_timer)
{
	run->event_cost_ns = cost_ns(uses_counter ? add_counter_event : add_clock_event, EVENTS_A_ROUND);
	run->wait_cost_ns = EVENTS_IN_A_WAIT * run->event_cost_ns;
	if (!has_timer)
		return;
	int64_t clock_cost_ns = cost_ns(read_cpu_clock, CALLS_A_ROUND);
	// A blocked signal would stay pending, so it is let in for this moment.
	struct sigaction old_action;
	sigset_t only, old_mask;
	sigemptyset(&only);
	sigaddset(&only, SIGURG);
	sigaction(SIGURG, &(struct sigaction){ .sa_handler = on_signal }, &old_action);
	pthread_sigmask(SIG_UNBLOCK, &only, &old_mask);
	run->sample_cost_ns = cost_ns(take_signal, CALLS_A_ROUND) + clock_cost_ns;
	pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
	sigaction(SIGURG, &old_action, NULL);
}

// Making, naming and joining threads, and pthread_once.
#include "runtime/accesses/accesses.h"
#include "runtime/live/live.h"
#include "runtime/real.h"
#include "runtime/sampler.h"
#include "runtime/waits.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

enum {
	START_SLOTS = 8192, // Threads that are made but not yet running. More are recorded without their start routine.
	DESCRIPTOR_BYTES = 4096, // glibc's structure for a thread, at the top of its stack, is smaller.
	OUTER_FRAME_BYTES = 512, // And so are its frames above the start routine.
	ONCE_IN_PROGRESS = 1,
	ONCE_DONE = 2,
	SLOW_ONCE_US = 10,
};

struct start {
	atomic_flag is_taken;
	void *(*function)(void *);
	void *argument;
	size_t stack_bytes;
	struct event_parent parent;
};

static struct start starts[START_SLOTS];

static size_t stack_bytes_of(const pthread_attr_t *attributes)
{
	pthread_attr_t defaults;
	size_t size_bytes = 0;
	if (!attributes)
		pthread_attr_init(&defaults); // It owns no memory, so it needs no destroying.
	REAL(pthread_attr_getstacksize)(attributes ?: &defaults, &size_bytes);
	return size_bytes;
}

static struct start *start_create(void *(*function)(void *), void *argument, const pthread_attr_t *attributes)
{
	if (process.is_live)
		live_catch_up((uintptr_t)function);
	accesses_publish();
	struct thread *thread = thread_enter_settled();
	if (!thread)
		return NULL;
	struct event_parent parent = thread_as_parent(thread, ORIGIN_THREAD);
	thread_leave(thread);
	for (struct start *start = starts; start < starts + START_SLOTS; start++) {
		if (atomic_flag_test_and_set(&start->is_taken))
			continue;
		start->function = function;
		start->argument = argument;
		start->stack_bytes = stack_bytes_of(attributes);
		start->parent = parent;
		return start;
	}
	return NULL;
}

static __attribute__((noinline)) void begin(struct start *start, uintptr_t frame)
{
	struct thread *thread = &this_thread;
	uintptr_t descriptor = pthread_self();
	if (descriptor > frame && descriptor - frame < start->stack_bytes) {
		thread->stack_bottom = descriptor + DESCRIPTOR_BYTES - start->stack_bytes;
		thread->stack_top = frame + OUTER_FRAME_BYTES < descriptor ? frame + OUTER_FRAME_BYTES : descriptor;
	}
	if (process.is_recording) {
		// A sanitizer's own start routine, or a signal handler, may have made a wrapped call already.
		events_close_chunk(thread);
		thread_begin(thread, &start->parent, (uintptr_t)start->function);
		thread_leave(thread);
	}
	atomic_flag_clear(&start->is_taken);
}

// It ends in a tail call, so the thread's stack looks as it would without us.
static void *run_thread(void *slot)
{
	struct start *start = slot;
	void *(*function)(void *) = start->function;
	void *argument = start->argument;
	begin(start, stack_pointer());
	return function(argument);
}

static int after_create(struct start *start, int result)
{
	if (result != 0)
		atomic_flag_clear(&start->is_taken);
	sampler_claim_signal();
	return result;
}

WRAPPER int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
	struct start *start = start_create(function, argument, attributes);
	if (!start)
		return REAL(pthread_create)(id, attributes, function, argument);
	return after_create(start, REAL(pthread_create)(id, attributes, run_thread, start));
}

// The two kinds of start routine return in the same register.
WRAPPER int thrd_create(thrd_t *id, thrd_start_t function, void *argument)
{
	struct start *start = start_create((void *(*)(void *))(void *)function, argument, NULL);
	if (!start)
		return REAL(thrd_create)(id, function, argument);
	return after_create(start, REAL(thrd_create)(id, (thrd_start_t)(void *)run_thread, start));
}

IN_WRAPPER void begin_join(struct wait *wait, pthread_t id, const struct timespec *deadline)
{
	*wait = (struct wait){ .call = CALL_JOIN, .other = id, .site = SITE, .deadline = deadline };
	wait_begin(wait);
}

WRAPPER int pthread_join(pthread_t id, void **result)
{
	struct wait wait;
	begin_join(&wait, id, NULL);
	return wait_end_with_error(&wait, REAL(pthread_join)(id, result));
}

WRAPPER int pthread_tryjoin_np(pthread_t id, void **result)
{
	struct wait wait;
	begin_join(&wait, id, NULL);
	int error = REAL(pthread_tryjoin_np)(id, result);
	if (error != EBUSY)
		return wait_end_with_error(&wait, error);
	wait_end_fruitless(&wait, STATUS_AGAIN);
	return error;
}

WRAPPER int pthread_timedjoin_np(pthread_t id, void **result, const struct timespec *deadline)
{
	struct wait wait;
	begin_join(&wait, id, deadline);
	return wait_end_with_error(&wait, REAL(pthread_timedjoin_np)(id, result, deadline));
}

WRAPPER int pthread_clockjoin_np(pthread_t id, void **result, clockid_t clock, const struct timespec *deadline)
{
	struct wait wait;
	begin_join(&wait, id, deadline);
	return wait_end_with_error(&wait, REAL(pthread_clockjoin_np)(id, result, clock, deadline));
}

WRAPPER int thrd_join(thrd_t id, int *result)
{
	struct wait wait;
	begin_join(&wait, id, NULL);
	return wait_end_with_c11_result(&wait, REAL(thrd_join)(id, result));
}

WRAPPER int pthread_setname_np(pthread_t id, const char *name)
{
	int error = REAL(pthread_setname_np)(id, name);
	if (!error)
		thread_record_name(id, name);
	return error;
}

static _Thread_local struct once {
	void (*routine)(void);
	uint64_t control, site;
} next_once;

// Runs inside glibc's pthread_once, which wakes the waiters when this returns.
static void run_once(void)
{
	struct once once = next_once;
	uint64_t start = now_ticks();
	once.routine();
	if (process.is_recording && now_ticks() - start > ticks_of_us(SLOW_ONCE_US))
		thread_record(EVENT_WAKE, OBJECT_FUTEX, true, once.control, once.site);
}

WRAPPER int pthread_once(pthread_once_t *control, void (*routine)(void))
{
	int state = __atomic_load_n(control, __ATOMIC_RELAXED);
	if ((state & ONCE_DONE) || !process.is_recording)
		return REAL(pthread_once)(control, routine);
	struct wait wait = { .call = CALL_FUTEX, .kind = OBJECT_FUTEX, .object = (uintptr_t)control, .site = SITE };
	if (state & ONCE_IN_PROGRESS)
		wait_begin(&wait);
	struct once outer = next_once; // A sanitizer's pthread_once may call this one again before ours has run.
	next_once = (struct once){ .routine = routine, .control = wait.object, .site = wait.site };
	int error = REAL(pthread_once)(control, run_once);
	next_once = outer;
	return wait_end_with_error(&wait, error);
}

// The JVM's own calls of libc. Every Java wait ends in a condition of the thread's own, so whoever signals that is the
// waker. Any other block of a Java thread is a wait for the JVM. All the rest goes straight to libc, unrecorded.
#include "runtime/jvm/sync.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	SLOT_BITS = 12,
	SLOT_WAYS = 4,
};

#define EACH_REPLACED(X)                                                                                               \
	X(pthread_mutex_lock)                                                                                          \
	X(pthread_cond_wait)                                                                                           \
	X(pthread_cond_timedwait) X(pthread_cond_signal) X(pthread_cond_broadcast) X(sem_wait) X(syscall)
#define AS_POINTER(name) __typeof__(&(name)) name; // NOLINT(bugprone-macro-parentheses)
static struct {
	EACH_REPLACED(AS_POINTER) AS_POINTER(pthread_mutex_trylock)
} libc;

// A blocked thread, by its condition. The slot is a copy, since the thread may wake for another reason and end.
static struct sleeper {
	_Atomic uintptr_t condition;
	uint64_t object, ticks, id;
	uint8_t call, kind;
	_Atomic bool is_sent;
} sleepers[(1 << SLOT_BITS) + SLOT_WAYS];

static struct sleeper *first_way(const void *condition)
{
	return &sleepers[(uintptr_t)condition * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS)];
}

static struct sleeper *announce(const void *condition, const struct wait *wait)
{
	for (struct sleeper *first = first_way(condition), *way = first; way < first + SLOT_WAYS; way++) {
		if (!atomic_compare_exchange_strong(&way->condition, &(uintptr_t){ 0 }, 1))
			continue;
		way->object = wait->object;
		way->ticks = wait->ticks;
		way->id = (uintptr_t)&java_thread;
		way->call = wait->call;
		way->kind = wait->kind;
		way->is_sent = false;
		way->condition = (uintptr_t)condition;
		return way;
	}
	return NULL;
}

// The JVM may be anywhere in its own code, so the stack is walked as for a sample.
static __attribute__((noinline)) uint64_t find_site(void)
{
	uint64_t sites[JVM_MAX_FRAMES];
	ucontext_t context = { 0 };
#if defined(__x86_64__)
	context.uc_mcontext.gregs[REG_RIP] = (greg_t)__builtin_return_address(0);
	context.uc_mcontext.gregs[REG_RSP] = (greg_t)((uintptr_t *)__builtin_frame_address(0) + 2);
	context.uc_mcontext.gregs[REG_RBP] = *(greg_t *)__builtin_frame_address(0);
	return stacks_walk(&context, sites) ? sites[0] : jvm_site(0, JVM_PLACE_UNKNOWN);
#else
	return stacks_walk(NULL, sites) ? sites[0] : jvm_site(0, JVM_PLACE_UNKNOWN);
#endif
}

static bool is_released(const struct sleeper *sleeper)
{
	return sleeper->object && sleeper->object == java_thread.last_released;
}

// Records what no hook has. A lock was held at least since the sleeper began to wait, as far as the recorder allows:
// it keeps each thread's events in order. That leaves too little for the replay to find the wait again, hence the edge.
static void wake(struct sleeper *sleeper)
{
	if (sleeper->call == CALL_FUTEX || sleeper->call == CALL_JVM) {
		record_use(EVENT_WAKE, OBJECT_FUTEX, sleeper->call == CALL_JVM, sleeper->object,
			   jvm_site(0, JVM_PLACE_INSIDE));
		return;
	}
	if (sleeper->call == CALL_CONDITION ? java_thread.last_released : is_released(sleeper))
		return;
	uint64_t site = find_site();
	if (sleeper->call == CALL_LOCK || sleeper->call == CALL_READ_LOCK) {
		struct event taken = { EVENT_ACQUIRE, sleeper->kind, .ticks = sleeper->ticks, sleeper->object, site };
		agent.runtime->record(taken, NULL, 0);
		record_use(EVENT_RELEASE, sleeper->kind, 0, sleeper->object, site);
	} else if (sleeper->object) {
		record_use(EVENT_WAKE, sleeper->kind, 0, sleeper->object, site);
	}
	record_use(EVENT_ANNOTATION, RECORD_SEND, 0, sleeper->id, site);
	sleeper->is_sent = true;
}

static struct sleeper *find_sleeper(const void *condition)
{
	for (struct sleeper *first = first_way(condition), *way = first; way < first + SLOT_WAYS; way++)
		if (way->condition == (uintptr_t)condition)
			return way;
	return NULL;
}

static long end_pause(const struct wait *wait, long result)
{
	if (wait->number)
		agent.runtime->wait_end(wait, STATUS_OK, 0, 0);
	return result;
}

// After a hook's release, waking the next in line is recorded as a call, so that the replay can tell it from work.
static int signal_with(int (*signal)(pthread_cond_t *), pthread_cond_t *condition)
{
	// A thread that passes a monitor on while it waits would break its own wait in two.
	struct sleeper *sleeper = java_thread.is_watched && !java_thread.is_waiting ? find_sleeper(condition) : NULL;
	if (!sleeper)
		return signal(condition);
	struct wait waking = { CALL_JVM, OBJECT_FUTEX, .site = jvm_site(0, JVM_PLACE_INSIDE) };
	if ((sleeper->call == CALL_LOCK || sleeper->call == CALL_READ_LOCK) && is_released(sleeper))
		agent.runtime->wait_begin(&waking);
	else
		wake(sleeper);
	return (int)end_pause(&waking, signal(condition));
}

static int own_pthread_cond_signal(pthread_cond_t *condition)
{
	return signal_with(libc.pthread_cond_signal, condition);
}

static int own_pthread_cond_broadcast(pthread_cond_t *condition)
{
	return signal_with(libc.pthread_cond_broadcast, condition);
}

// Its number stays 0, and nothing is recorded, in the JVM's own threads and inside another wait.
static struct wait begin_pause(enum jvm_place place, const void *condition)
{
	struct wait wait = { CALL_JVM, OBJECT_FUTEX, (uintptr_t)condition, .site = jvm_site(0, place) };
	if (java_thread.is_watched && !java_thread.is_waiting)
		agent.runtime->wait_begin(&wait);
	return wait;
}

static int own_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
				      const struct timespec *deadline)
{
	struct wait pause = begin_pause(JVM_PLACE_INSIDE, condition);
	struct sleeper *sleeper = pause.number           ? announce(condition, &pause)
				  : java_thread.is_loose ? announce(condition, &java_thread.wait)
							 : NULL;
	int error = deadline ? libc.pthread_cond_timedwait(condition, mutex, deadline)
			     : libc.pthread_cond_wait(condition, mutex);
	if (deadline)
		java_thread.has_timed_out = error == ETIMEDOUT;
	if (sleeper) {
		java_thread.is_sent |= sleeper->is_sent;
		sleeper->condition = 0;
	}
	return (int)end_pause(&pause, error);
}

static int own_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
	return own_pthread_cond_timedwait(condition, mutex, NULL);
}

static int own_pthread_mutex_lock(pthread_mutex_t *mutex)
{
	if (libc.pthread_mutex_trylock(mutex) == 0)
		return 0;
	struct wait pause = begin_pause(JVM_PLACE_INSIDE, NULL);
	return (int)end_pause(&pause, libc.pthread_mutex_lock(mutex));
}

static int own_sem_wait(sem_t *semaphore)
{
	struct wait pause = begin_pause(JVM_PLACE_INSIDE, NULL);
	return (int)end_pause(&pause, libc.sem_wait(semaphore));
}

// The JVM's only futex is the barrier at which threads wait out a safepoint.
static long own_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	struct wait pause = { 0 };
	if (number == SYS_futex && (b & FUTEX_CMD_MASK) == FUTEX_WAIT)
		pause = begin_pause(JVM_PLACE_SAFEPOINT, NULL);
	return end_pause(&pause, libc.syscall(number, a, b, c, d, e, f));
}

void inside_init(void)
{
	static const char *const passed[] = {
		"pthread_mutex_init",
		"pthread_mutex_destroy",
		"pthread_mutex_trylock",
		"pthread_mutex_unlock",
		"pthread_cond_init",
		"pthread_cond_destroy",
		"sem_init",
		"sem_destroy",
		"sem_post",
		"sem_trywait",
		"sem_timedwait",
	};
	void *library = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
	// Before glibc 2.34 these were in another library, which it searches too.
	library = dlopen("libpthread.so.0", RTLD_NOW | RTLD_NOLOAD) ?: library;
	libc.pthread_mutex_trylock = (__typeof__(libc.pthread_mutex_trylock))dlsym(library, "pthread_mutex_trylock");
#define AS_REPLACEMENT(name)                                                                                           \
	libc.name = (__typeof__(libc.name))dlsym(library, #name);                                                      \
	imports_replace(#name, (void *)own_##name);
	EACH_REPLACED(AS_REPLACEMENT)
	for (size_t i = 0; i < sizeof passed / sizeof *passed; i++)
		imports_replace(passed[i], dlsym(library, passed[i]));
}

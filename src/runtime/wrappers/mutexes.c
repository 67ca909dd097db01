// Mutexes, in their POSIX and C11 forms. A lock is tried first, so that only one that is not free becomes a wait.
#include "runtime/live/live.h"
#include "runtime/real.h"
#include "runtime/sections.h"
#include "runtime/waits.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

// The members of glibc's mutex that are read here are part of its ABI, through the static initialisers.
enum {
	KIND_TYPE_MASK = 3,
	KIND_SPECIAL_MASK = 0x70, // Robust, or with a priority protocol.
	LOCK_HAS_WAITERS = 2,
};

static inline int peek(const int *member)
{
	return __atomic_load_n(member, __ATOMIC_RELAXED);
}

static inline bool is_special(const pthread_mutex_t *mutex)
{
	return peek(&mutex->__data.__kind) & KIND_SPECIAL_MASK;
}

// Only the outermost lock and unlock of a recursive mutex mean anything to other threads.
static inline bool is_nested(const pthread_mutex_t *mutex)
{
	return (peek(&mutex->__data.__kind) & KIND_TYPE_MASK) == PTHREAD_MUTEX_RECURSIVE &&
	       peek((const int *)&mutex->__data.__count) > 1;
}

static inline void note_taken(pthread_mutex_t *mutex, uint64_t site)
{
	if (!is_nested(mutex))
		section_begin(OBJECT_MUTEX, mutex, site, !is_special(mutex));
}

static inline void note_release(pthread_mutex_t *mutex, uint64_t site)
{
	int type = peek(&mutex->__data.__kind) & KIND_TYPE_MASK;
	bool checks_owner = type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
	if (checks_owner && !is_special(mutex) && (uint32_t)peek(&mutex->__data.__owner) != this_thread.writer.tid)
		return; // The unlock is going to fail.
	if (!is_nested(mutex))
		section_end(OBJECT_MUTEX, mutex, site, peek(&mutex->__data.__lock) >= LOCK_HAS_WAITERS);
}

// glibc's trylock leaves an unrecoverable robust mutex locked, so special ones are not tried.
static inline bool take_if_free(pthread_mutex_t *mutex, uint64_t site)
{
	prefetch_for_writing(mutex); // Or its cache line would be fetched twice: to read, and then to write.
	if (!process.is_recording || is_special(mutex) || REAL(pthread_mutex_trylock)(mutex) != 0)
		return false;
	note_taken(mutex, site);
	return true;
}

static inline bool take_in_turn(pthread_mutex_t *mutex, uint64_t site)
{
	if (process.is_live)
		live_catch_up(site);
	return take_if_free(mutex, site);
}

static void begin_lock(struct wait *wait, pthread_mutex_t *mutex, const struct timespec *deadline, uint64_t site)
{
	*wait = (struct wait){
		.call = CALL_LOCK, .kind = OBJECT_MUTEX, .object = (uintptr_t)mutex, .site = site, .deadline = deadline
	};
	uint32_t holder = (uint32_t)peek(&mutex->__data.__owner);
	if (!is_special(mutex) || (peek(&mutex->__data.__lock) && holder && holder != this_thread.writer.tid))
		wait_begin(wait);
}

static int end_lock(const struct wait *wait, pthread_mutex_t *mutex, int error)
{
	if (!wait->number && status_of_error(error) == STATUS_OK)
		note_taken(mutex, wait->site);
	return wait_end_with_error(wait, error);
}

WRAPPER int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	if (take_in_turn(mutex, SITE))
		return 0;
	struct wait wait;
	begin_lock(&wait, mutex, NULL, SITE);
	return end_lock(&wait, mutex, REAL(pthread_mutex_lock)(mutex));
}

WRAPPER int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
	if (take_in_turn(mutex, SITE))
		return 0;
	struct wait wait;
	begin_lock(&wait, mutex, deadline, SITE);
	return end_lock(&wait, mutex, REAL(pthread_mutex_timedlock)(mutex, deadline));
}

WRAPPER int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline)
{
	if (is_valid_deadline(clock, NULL) && take_in_turn(mutex, SITE))
		return 0;
	struct wait wait;
	begin_lock(&wait, mutex, deadline, SITE);
	return end_lock(&wait, mutex, REAL(pthread_mutex_clocklock)(mutex, clock, deadline));
}

WRAPPER int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
	int error = REAL(pthread_mutex_trylock)(mutex);
	if (error == 0 || error == EOWNERDEAD)
		note_taken(mutex, SITE);
	else if (error == EBUSY)
		waits_count_try(OBJECT_MUTEX, mutex, SITE);
	return error;
}

WRAPPER int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
	note_release(mutex, SITE);
	return section_released(REAL(pthread_mutex_unlock)(mutex));
}

WRAPPER int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes)
{
	return lifetime_begin(OBJECT_MUTEX, mutex, 0, SITE, REAL(pthread_mutex_init)(mutex, attributes));
}

WRAPPER int pthread_mutex_destroy(pthread_mutex_t *mutex)
{
	return lifetime_end(OBJECT_MUTEX, mutex, REAL(pthread_mutex_destroy)(mutex));
}

// In glibc an mtx_t is a pthread_mutex_t, and thrd_success is 0.

WRAPPER int mtx_trylock(mtx_t *mutex)
{
	int result = REAL(mtx_trylock)(mutex);
	if (result == thrd_success)
		note_taken((pthread_mutex_t *)mutex, SITE);
	else if (result == thrd_busy)
		waits_count_try(OBJECT_MUTEX, mutex, SITE);
	return result;
}

static int lock_c11(mtx_t *mutex, const struct timespec *deadline, uint64_t site)
{
	if (process.is_live)
		live_catch_up(site);
	if (REAL(mtx_trylock)(mutex) == thrd_success) {
		note_taken((pthread_mutex_t *)mutex, site);
		return thrd_success;
	}
	struct wait wait;
	begin_lock(&wait, (pthread_mutex_t *)mutex, deadline, site);
	return wait_end_with_c11_result(&wait, deadline ? REAL(mtx_timedlock)(mutex, deadline) : REAL(mtx_lock)(mutex));
}

WRAPPER int mtx_lock(mtx_t *mutex)
{
	return lock_c11(mutex, NULL, SITE);
}

WRAPPER int mtx_timedlock(mtx_t *mutex, const struct timespec *deadline)
{
	return lock_c11(mutex, deadline, SITE);
}

WRAPPER int mtx_unlock(mtx_t *mutex)
{
	note_release((pthread_mutex_t *)mutex, SITE);
	return section_released(REAL(mtx_unlock)(mutex));
}

WRAPPER int mtx_init(mtx_t *mutex, int type)
{
	return lifetime_begin(OBJECT_MUTEX, mutex, 0, SITE, REAL(mtx_init)(mutex, type));
}

WRAPPER void mtx_destroy(mtx_t *mutex)
{
	REAL(mtx_destroy)(mutex);
	lifetime_end(OBJECT_MUTEX, mutex, 0);
}

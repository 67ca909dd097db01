// Read-write locks and spin locks.
#include "runtime/live/live.h"
#include "runtime/real.h"
#include "runtime/sections.h"
#include "runtime/waits.h"

#include <errno.h>
#include <pthread.h>

static int note_try(pthread_rwlock_t *lock, enum call call, uint64_t site, int error)
{
	if (error == 0)
		thread_record(EVENT_ACQUIRE, OBJECT_RWLOCK, call == CALL_READ_LOCK, (uintptr_t)lock, site);
	else if (error == EBUSY)
		waits_count_try(OBJECT_RWLOCK, lock, site);
	return error;
}

// Takes the lock if it is free, and otherwise begins the wait for it.
IN_WRAPPER bool take_or_begin(struct wait *wait, pthread_rwlock_t *lock, enum call call, clockid_t clock,
			      const struct timespec *deadline)
{
	if (process.is_live)
		live_catch_up(SITE);
	if (process.is_recording && is_valid_deadline(clock, deadline) &&
	    (call == CALL_READ_LOCK ? REAL(pthread_rwlock_tryrdlock) : REAL(pthread_rwlock_trywrlock))(lock) == 0)
		return note_try(lock, call, SITE, 0) == 0;
	*wait = (struct wait){
		.call = call, .kind = OBJECT_RWLOCK, .object = (uintptr_t)lock, .site = SITE, .deadline = deadline
	};
	wait_begin(wait);
	return false;
}

#define WRAP_LOCKING(side, call)                                                                                       \
	WRAPPER int pthread_rwlock_##side(pthread_rwlock_t *lock)                                                      \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		if (take_or_begin(&wait, lock, call, CLOCK_REALTIME, NULL))                                            \
			return 0;                                                                                      \
		return wait_end_with_error(&wait, REAL(pthread_rwlock_##side)(lock));                                  \
	}                                                                                                              \
	WRAPPER int pthread_rwlock_timed##side(pthread_rwlock_t *lock, const struct timespec *deadline)                \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		if (take_or_begin(&wait, lock, call, CLOCK_REALTIME, deadline))                                        \
			return 0;                                                                                      \
		return wait_end_with_error(&wait, REAL(pthread_rwlock_timed##side)(lock, deadline));                   \
	}                                                                                                              \
	WRAPPER int pthread_rwlock_clock##side(pthread_rwlock_t *lock, clockid_t clock,                                \
					       const struct timespec *deadline)                                        \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		if (take_or_begin(&wait, lock, call, clock, deadline))                                                 \
			return 0;                                                                                      \
		return wait_end_with_error(&wait, REAL(pthread_rwlock_clock##side)(lock, clock, deadline));            \
	}                                                                                                              \
	WRAPPER int pthread_rwlock_try##side(pthread_rwlock_t *lock)                                                   \
	{                                                                                                              \
		return note_try(lock, call, SITE, REAL(pthread_rwlock_try##side)(lock));                               \
	}

WRAP_LOCKING(rdlock, CALL_READ_LOCK)
WRAP_LOCKING(wrlock, CALL_LOCK)

WRAPPER int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
	thread_record(EVENT_RELEASE, OBJECT_RWLOCK, 0, (uintptr_t)lock, SITE);
	return REAL(pthread_rwlock_unlock)(lock);
}

WRAPPER int pthread_rwlock_init(pthread_rwlock_t *lock, const pthread_rwlockattr_t *attributes)
{
	return lifetime_begin(OBJECT_RWLOCK, lock, 0, SITE, REAL(pthread_rwlock_init)(lock, attributes));
}

WRAPPER int pthread_rwlock_destroy(pthread_rwlock_t *lock)
{
	return lifetime_end(OBJECT_RWLOCK, lock, REAL(pthread_rwlock_destroy)(lock));
}

// A spin lock does not show its waiters, so they are counted here, by a hash of its address.
enum {
	SPINNER_SLOTS = 1024
};
static _Atomic uint32_t spinners[SPINNER_SLOTS];

static _Atomic uint32_t *spinners_of(pthread_spinlock_t *lock)
{
	return &spinners[((uintptr_t)lock * 0x9e3779b97f4a7c15U >> 40) % SPINNER_SLOTS];
}

WRAPPER int pthread_spin_lock(pthread_spinlock_t *lock)
{
	if (REAL(pthread_spin_trylock)(lock) == 0) {
		section_begin(OBJECT_SPINLOCK, lock, SITE, true);
		return 0;
	}
	struct wait wait = { .call = CALL_LOCK, .kind = OBJECT_SPINLOCK, .object = (uintptr_t)lock, .site = SITE };
	// Relaxed, like the reading in the unlock: a waiter that is missed there only leaves a section counted.
	atomic_fetch_add_explicit(spinners_of(lock), 1, memory_order_relaxed);
	wait_begin(&wait);
	int error = REAL(pthread_spin_lock)(lock);
	atomic_fetch_sub_explicit(spinners_of(lock), 1, memory_order_relaxed);
	return wait_end_with_error(&wait, error);
}

WRAPPER int pthread_spin_trylock(pthread_spinlock_t *lock)
{
	int error = REAL(pthread_spin_trylock)(lock);
	if (error == 0)
		section_begin(OBJECT_SPINLOCK, lock, SITE, true);
	else
		waits_count_try(OBJECT_SPINLOCK, lock, SITE);
	return error;
}

WRAPPER int pthread_spin_unlock(pthread_spinlock_t *lock)
{
	section_end(OBJECT_SPINLOCK, lock, SITE, atomic_load_explicit(spinners_of(lock), memory_order_relaxed) != 0);
	return section_released(REAL(pthread_spin_unlock)(lock));
}

WRAPPER int pthread_spin_init(pthread_spinlock_t *lock, int is_shared)
{
	return lifetime_begin(OBJECT_SPINLOCK, lock, 0, SITE, REAL(pthread_spin_init)(lock, is_shared));
}

WRAPPER int pthread_spin_destroy(pthread_spinlock_t *lock)
{
	return lifetime_end(OBJECT_SPINLOCK, lock, REAL(pthread_spin_destroy)(lock));
}

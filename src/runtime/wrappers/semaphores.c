// POSIX semaphores.
#include "runtime/live/live.h"
#include "runtime/real.h"
#include "runtime/waits.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

// Takes a token if there is one, and otherwise begins the wait for it.
IN_WRAPPER bool take_or_begin(struct wait *wait, sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
	int program_errno = errno;
	if (process.is_live)
		live_catch_up(SITE);
	if (process.is_recording && is_valid_deadline(clock, deadline) && REAL(sem_trywait)(semaphore) == 0) {
		thread_record(EVENT_ACQUIRE, OBJECT_SEMAPHORE, false, (uintptr_t)semaphore, SITE);
		return true;
	}
	errno = program_errno;
	*wait = (struct wait){ .call = CALL_SEMAPHORE,
			       .kind = OBJECT_SEMAPHORE,
			       .object = (uintptr_t)semaphore,
			       .site = SITE,
			       .deadline = deadline };
	wait_begin(wait);
	return false;
}

WRAPPER int sem_wait(sem_t *semaphore)
{
	struct wait wait;
	pthread_testcancel(); // As glibc does here and in sem_timedwait, even when there is a token.
	if (take_or_begin(&wait, semaphore, CLOCK_REALTIME, NULL))
		return 0;
	return (int)wait_end_with_count(&wait, REAL(sem_wait)(semaphore));
}

WRAPPER int sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
	struct wait wait;
	if (is_valid_deadline(CLOCK_REALTIME, deadline))
		pthread_testcancel();
	if (take_or_begin(&wait, semaphore, CLOCK_REALTIME, deadline))
		return 0;
	return (int)wait_end_with_count(&wait, REAL(sem_timedwait)(semaphore, deadline));
}

WRAPPER int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
	struct wait wait;
	if (take_or_begin(&wait, semaphore, clock, deadline))
		return 0;
	return (int)wait_end_with_count(&wait, REAL(sem_clockwait)(semaphore, clock, deadline));
}

WRAPPER int sem_trywait(sem_t *semaphore)
{
	int result = REAL(sem_trywait)(semaphore);
	if (result == 0)
		thread_record(EVENT_ACQUIRE, OBJECT_SEMAPHORE, false, (uintptr_t)semaphore, SITE);
	else
		waits_count_try(OBJECT_SEMAPHORE, semaphore, SITE);
	return result;
}

WRAPPER int sem_post(sem_t *semaphore)
{
	thread_record(EVENT_WAKE, OBJECT_SEMAPHORE, false, (uintptr_t)semaphore, SITE);
	return REAL(sem_post)(semaphore);
}

WRAPPER int sem_init(sem_t *semaphore, int is_shared, unsigned count)
{
	return lifetime_begin(OBJECT_SEMAPHORE, semaphore, count, SITE, REAL(sem_init)(semaphore, is_shared, count));
}

WRAPPER int sem_destroy(sem_t *semaphore)
{
	return lifetime_end(OBJECT_SEMAPHORE, semaphore, REAL(sem_destroy)(semaphore));
}

// Condition variables and barriers.
#include "runtime/real.h"
#include "runtime/sections.h"
#include "runtime/waits.h"

#include <pthread.h>
#include <threads.h>

IN_WRAPPER void begin_condition(struct wait *wait, void *condition, void *mutex, const struct timespec *deadline)
{
	*wait = (struct wait){ .call = CALL_CONDITION,
			       .kind = OBJECT_CONDITION,
			       .object = (uintptr_t)condition,
			       .other = (uintptr_t)mutex,
			       .site = SITE,
			       .deadline = deadline };
	sections_keep_all_of(mutex);
	wait_begin(wait);
}

WRAPPER int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
	struct wait wait;
	begin_condition(&wait, condition, mutex, NULL);
	return wait_end_with_error(&wait, REAL(pthread_cond_wait)(condition, mutex));
}

WRAPPER int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline)
{
	struct wait wait;
	begin_condition(&wait, condition, mutex, deadline);
	return wait_end_with_error(&wait, REAL(pthread_cond_timedwait)(condition, mutex, deadline));
}

WRAPPER int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
				   const struct timespec *deadline)
{
	struct wait wait;
	begin_condition(&wait, condition, mutex, deadline);
	return wait_end_with_error(&wait, REAL(pthread_cond_clockwait)(condition, mutex, clock, deadline));
}

WRAPPER int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
	struct wait wait;
	begin_condition(&wait, condition, mutex, NULL);
	return wait_end_with_c11_result(&wait, REAL(cnd_wait)(condition, mutex));
}

WRAPPER int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
	struct wait wait;
	begin_condition(&wait, condition, mutex, deadline);
	return wait_end_with_c11_result(&wait, REAL(cnd_timedwait)(condition, mutex, deadline));
}

#define WRAP_WAKE(name, pointer_type, wakes_all)                                                                       \
	WRAPPER int name(pointer_type condition)                                                                       \
	{                                                                                                              \
		thread_record(EVENT_WAKE, OBJECT_CONDITION, wakes_all, (uintptr_t)condition, SITE);                    \
		return REAL(name)(condition);                                                                          \
	}

WRAP_WAKE(pthread_cond_signal, pthread_cond_t *, false)
WRAP_WAKE(pthread_cond_broadcast, pthread_cond_t *, true)
WRAP_WAKE(cnd_signal, cnd_t *, false)
WRAP_WAKE(cnd_broadcast, cnd_t *, true)

WRAPPER int pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *attributes)
{
	return lifetime_begin(OBJECT_CONDITION, condition, 0, SITE, REAL(pthread_cond_init)(condition, attributes));
}

WRAPPER int pthread_cond_destroy(pthread_cond_t *condition)
{
	return lifetime_end(OBJECT_CONDITION, condition, REAL(pthread_cond_destroy)(condition));
}

WRAPPER int cnd_init(cnd_t *condition)
{
	return lifetime_begin(OBJECT_CONDITION, condition, 0, SITE, REAL(cnd_init)(condition));
}

WRAPPER void cnd_destroy(cnd_t *condition)
{
	REAL(cnd_destroy)(condition);
	lifetime_end(OBJECT_CONDITION, condition, 0);
}

WRAPPER int pthread_barrier_wait(pthread_barrier_t *barrier)
{
	struct wait wait = { .call = CALL_BARRIER, .kind = OBJECT_BARRIER, .object = (uintptr_t)barrier, .site = SITE };
	wait_begin(&wait);
	int result = REAL(pthread_barrier_wait)(barrier);
	wait_end(&wait, STATUS_OK, 0, 0);
	return result;
}

WRAPPER int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes, unsigned count)
{
	return lifetime_begin(OBJECT_BARRIER, barrier, count, SITE,
			      REAL(pthread_barrier_init)(barrier, attributes, count));
}

WRAPPER int pthread_barrier_destroy(pthread_barrier_t *barrier)
{
	return lifetime_end(OBJECT_BARRIER, barrier, REAL(pthread_barrier_destroy)(barrier));
}

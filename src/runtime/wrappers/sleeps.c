// Sleeps and yields.
#include "runtime/real.h"
#include "runtime/tasks/tasks.h"
#include "runtime/waits.h"

#include <sched.h>
#include <threads.h>
#include <unistd.h>

WRAPPER int nanosleep(const struct timespec *length, struct timespec *left)
{
	struct wait wait = { .call = CALL_SLEEP, .site = SITE, .timeout_ns = timespec_ns(length) };
	wait_begin(&wait);
	return (int)wait_end_with_count(&wait, REAL(nanosleep)(length, left));
}

WRAPPER int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left)
{
	struct wait wait = { .call = CALL_SLEEP, .site = SITE, .deadline = flags & TIMER_ABSTIME ? time : NULL };
	wait.timeout_ns = wait.deadline ? 0 : timespec_ns(time);
	wait_begin(&wait);
	return wait_end_with_error(&wait, REAL(clock_nanosleep)(clock, flags, time, left));
}

WRAPPER int usleep(useconds_t microseconds)
{
	struct wait wait = { .call = CALL_SLEEP, .site = SITE, .timeout_ns = microseconds * INT64_C(1000) };
	wait_begin(&wait);
	return (int)wait_end_with_count(&wait, REAL(usleep)(microseconds));
}

WRAPPER unsigned sleep(unsigned seconds)
{
	struct wait wait = { .call = CALL_SLEEP, .site = SITE, .timeout_ns = seconds * INT64_C(1000000000) };
	wait_begin(&wait);
	unsigned left = REAL(sleep)(seconds);
	wait_end(&wait, left ? STATUS_INTERRUPTED : STATUS_OK, 0, 0);
	return left;
}

WRAPPER int thrd_sleep(const struct timespec *length, struct timespec *left)
{
	struct wait wait = { .call = CALL_SLEEP, .site = SITE, .timeout_ns = timespec_ns(length) };
	wait_begin(&wait);
	int result = REAL(thrd_sleep)(length, left);
	wait_end(&wait, result == 0 ? STATUS_OK : result == -1 ? STATUS_INTERRUPTED : STATUS_FAILED, 0, 0);
	return result;
}

WRAPPER int sched_yield(void)
{
	if (tasks_are_awaited())
		return REAL(sched_yield)();
	struct wait wait = { .call = CALL_YIELD, .site = SITE };
	wait_begin(&wait);
	int result = REAL(sched_yield)();
	wait_end_fruitless(&wait, STATUS_OK);
	return result;
}

WRAPPER void thrd_yield(void)
{
	struct wait wait = { .call = CALL_YIELD, .site = SITE };
	wait_begin(&wait);
	REAL(thrd_yield)();
	wait_end_fruitless(&wait, STATUS_OK);
}

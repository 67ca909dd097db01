#include "runtime/waits.h"

#include "runtime/live/live.h"
#include "runtime/sampler.h"
#include "runtime/sections.h"
#include "runtime/stacks.h"

#include <errno.h>
#include <threads.h>

enum {
	REPEAT_GAP_US = 2, // More between two calls is work of the program's.
	REPEAT_LENGTH_US = 1000,
	// The first few of a run are recorded at once: a thread may never get to record what it has put off.
	REPEAT_STREAK = 4,
};

enum status status_of_error(int error)
{
	switch (error) {
	case 0:
	case EOWNERDEAD:
		return STATUS_OK;
	case ETIMEDOUT:
		return STATUS_TIMEOUT;
	case EINTR:
		return STATUS_INTERRUPTED;
	case EAGAIN:
	case EBUSY:
	case EINPROGRESS:
		return STATUS_AGAIN;
	default:
		return STATUS_FAILED;
	}
}

void waits_record_repeat(struct thread *thread)
{
	struct repeat *repeat = &thread->repeat;
	struct event event = { .ticks = repeat->last_ticks };
	if (repeat->call == CALL_UNKNOWN) {
		event.kind = EVENT_BUSY;
		event.detail = repeat->kind;
		event.number = repeat->count;
		event.object = repeat->object;
		event.site = repeat->site;
	} else {
		event.kind = EVENT_RESUME;
		event.detail = repeat->status;
		event.number = repeat->wait_number;
		event.site = repeat->call == CALL_YIELD ? repeat->count : 0;
	}
	events_add(thread, event, NULL, 0);
	repeat->count = 0;
}

static bool is_repeat(const struct repeat *repeat, enum call call, uint64_t object, uint64_t site, uint64_t now)
{
	return repeat->call == call && repeat->object == object && repeat->site == site &&
	       now - repeat->last_ticks < ticks_of_us(REPEAT_GAP_US);
}

static bool can_extend(const struct repeat *repeat, uint64_t now)
{
	return repeat->count && now - repeat->first_ticks < ticks_of_us(REPEAT_LENGTH_US);
}

void waits_count_try(enum object_kind kind, const volatile void *object, uint64_t site)
{
	struct thread *thread = this_thread.muted_at ? NULL : thread_enter();
	if (!thread)
		return;
	struct repeat *repeat = &thread->repeat;
	uint64_t now = now_ticks();
	bool is_same = is_repeat(repeat, CALL_UNKNOWN, (uintptr_t)object, site, now);
	if (!is_same || !can_extend(repeat, now)) {
		thread_settle(thread);
		*repeat =
			(struct repeat){ .object = (uintptr_t)object, .site = site, .first_ticks = now, .kind = kind };
	}
	repeat->count++;
	repeat->last_ticks = now;
	if (!is_same)
		waits_record_repeat(thread);
	thread_leave(thread);
}

int64_t timespec_ns(const struct timespec *time)
{
	if (!time || !thread_can_read(time, sizeof *time) || time->tv_sec < 0 ||
	    time->tv_sec >= INT64_MAX / 1000000000 - 4)
		return 0;
	return time->tv_sec * 1000000000 + (uint32_t)time->tv_nsec;
}

// Batches outlast the calls that a busy server makes between any two requests, or they would each hold one section.
static bool keeps_batches(const struct wait *wait)
{
	enum call call = wait->call;
	if (call == CALL_SLEEP)
		return wait->timeout_ns && wait->timeout_ns < INT64_C(1000) * MAX_BATCH_AGE_US;
	return call == CALL_LOCK || call == CALL_READ_LOCK || call == CALL_READ || call == CALL_WRITE ||
	       call == CALL_POLL;
}

static void record_wait(struct thread *thread, struct wait *wait, uint64_t now)
{
	thread_settle(thread);
	if (keeps_batches(wait))
		sections_flush_if_due(thread, now);
	else
		sections_flush(thread);
	if (wait->call == CALL_READ || wait->call == CALL_WRITE || wait->call == CALL_POLL)
		sections_charge_call(thread, now);
	bool has_worked = false;
	struct event_wait payload = { .other = wait->other,
				      .deadline_ns = timespec_ns(wait->deadline),
				      .timeout_ns = wait->timeout_ns,
				      .call = wait->call,
				      .stack = stack_record_here(thread, wait->site, now, &has_worked) };
	has_worked |= sampler_offer_clock(thread, now);
	wait->ticks = has_worked ? now_ticks() : now;
	wait->number = ++thread->last_wait_number ?: ++thread->last_wait_number;
	struct event event = { .kind = EVENT_WAIT,
			       .detail = wait->kind,
			       .number = wait->number,
			       .ticks = wait->ticks,
			       .object = wait->object,
			       .site = wait->site };
	bool is_plain = !payload.timeout_ns && !payload.deadline_ns && !payload.other;
	events_add(thread, event, &payload, is_plain ? offsetof(struct event_wait, timeout_ns) : sizeof payload);
}

void wait_begin(struct wait *wait)
{
	if (this_thread.muted_at)
		return;
	if (process.is_live)
		live_begin_wait(wait);
	struct thread *thread = thread_enter();
	if (!thread)
		return;
	struct repeat *repeat = &thread->repeat;
	uint64_t now = now_ticks();
	repeat->streak = is_repeat(repeat, wait->call, wait->object, wait->site, now) ? repeat->streak + 1 : 0;
	if (repeat->streak && can_extend(repeat, now)) {
		wait->number = repeat->wait_number;
		wait->ticks = now;
	} else {
		record_wait(thread, wait, now);
	}
	thread_leave(thread);
}

static inline __attribute__((always_inline)) void record_resume(struct thread *thread, const struct wait *wait,
								struct event event)
{
	if (thread->repeat.wait_number == wait->number)
		thread->repeat.count = 0;
	if (thread->repeat.count || thread->section_count) // Left by a signal handler.
		thread_settle(thread);
	event.kind = EVENT_RESUME;
	event.number = wait->number;
	events_add(thread, event, NULL, 0);
	if (event.ticks - wait->ticks > ticks_of_us(SHORTEST_CLOCKED_WAIT_US))
		sampler_offer_clock(thread, event.ticks);
}

void wait_end(const struct wait *wait, enum status status, uint64_t value, uint64_t object)
{
	if (process.is_live && wait->number)
		live_end_wait(wait, status, value, object);
	struct thread *thread = wait->number ? thread_enter() : NULL;
	if (!thread)
		return;
	record_resume(thread, wait,
		      (struct event){ .detail = status, .ticks = now_ticks(), .object = object, .site = value });
	thread_leave(thread);
}

void wait_end_fruitless(const struct wait *wait, enum status status)
{
	if (process.is_live && wait->number)
		live_end_wait(wait, status, 0, 0);
	struct thread *thread = wait->number ? thread_enter() : NULL;
	if (!thread)
		return;
	struct repeat *repeat = &thread->repeat;
	if (!repeat->count || repeat->wait_number != wait->number) {
		thread_settle(thread);
		*repeat = (struct repeat){ .object = wait->object,
					   .site = wait->site,
					   .first_ticks = wait->ticks,
					   .streak = repeat->streak,
					   .wait_number = wait->number,
					   .call = wait->call,
					   .status = status };
	}
	repeat->count++;
	repeat->last_ticks = now_ticks();
	if (repeat->streak < REPEAT_STREAK) {
		waits_record_repeat(thread);
		if (repeat->last_ticks - wait->ticks > ticks_of_us(SHORTEST_CLOCKED_WAIT_US))
			sampler_offer_clock(thread, repeat->last_ticks);
	}
	thread_leave(thread);
}

int wait_end_with_error(const struct wait *wait, int error)
{
	wait_end(wait, status_of_error(error), 0, 0);
	return error;
}

long wait_end_with_count(const struct wait *wait, long count)
{
	if (count >= 0)
		wait_end(wait, STATUS_OK, (uint64_t)count, 0);
	else if (errno == EAGAIN)
		wait_end_fruitless(wait, STATUS_AGAIN);
	else
		wait_end(wait, status_of_error(errno), 0, 0);
	return count;
}

int wait_end_with_c11_result(const struct wait *wait, int result)
{
	wait_end(wait,
		 result == thrd_success    ? STATUS_OK
		 : result == thrd_timedout ? STATUS_TIMEOUT
					   : STATUS_FAILED,
		 0, 0);
	return result;
}

long wait_end_with_transfer(const struct wait *wait, long count, const void *buffer)
{
	uint64_t number;
	bool is_signal = wait->call == CALL_SIGNAL;
	if ((wait->kind != OBJECT_EVENTFD && !is_signal) || count < (long)sizeof number || !buffer)
		return wait_end_with_count(wait, count);
	__builtin_memcpy(&number, buffer, sizeof number);
	wait_end(wait, STATUS_OK, is_signal ? (uint32_t)number : number, 0);
	return count;
}

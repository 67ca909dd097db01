// The runtime's end of the MPI wrappers.
#include "runtime/mpi/binding.h"

#include "runtime/sampler.h"

enum {
	BRIEF_CALL_US = 50
};

bool taut_mpi_begin(struct mpi_call *call, enum routine routine, uint64_t site, bool is_test)
{
	struct wait *wait = &call->wait;
	struct thread *thread = &this_thread;
	// A call that is no deeper in the stack than the open one comes after an error handler has jumped out of that.
	if ((uintptr_t)wait < thread->muted_at)
		return false;
	thread->muted_at = 0;
	call->has_operation = false;
	*wait = (struct wait){ .call = CALL_MESSAGE, .kind = OBJECT_ROUTINE, .object = routine, .site = site };
	// A loop that tests several things in turn is one run of failures.
	if (is_test && thread->repeat.call == CALL_MESSAGE) {
		thread->repeat.object = routine;
		thread->repeat.site = site;
	}
	wait_begin(wait);
	thread->muted_at = (uintptr_t)wait;
	return true;
}

static void add_operation(struct thread *thread, enum event_kind kind, uint64_t ticks, const struct operation *did)
{
	events_add(thread,
		   (struct event){ .kind = kind,
				   .detail = (uint8_t)did->act,
				   .number = (uint32_t)did->request,
				   .ticks = ticks,
				   .object = did->communicator,
				   .site = (uint32_t)did->peer | did->tag << 32 },
		   &did->bytes, did->bytes ? sizeof did->bytes : 0);
}

void taut_mpi_flush(const struct mpi_call *call)
{
	struct thread *thread = call->wait.number ? thread_enter() : NULL;
	if (!thread)
		return;
	add_operation(thread, EVENT_OPERATION, call->wait.ticks, &call->operation);
	thread_leave(thread);
}

// Returns whether one event could say both what the call did last and that it has ended.
static bool end_briefly(const struct mpi_call *call)
{
	struct thread *thread = call->wait.number && !process.is_live ? thread_enter() : NULL;
	if (!thread)
		return false;
	uint64_t now = now_ticks(), length_ticks = now - call->wait.ticks;
	bool is_brief = length_ticks < ticks_of_us(BRIEF_CALL_US) && !thread->repeat.count && !thread->section_count;
	if (is_brief)
		add_operation(thread, EVENT_LAST_OPERATION, now, &call->operation);
	if (is_brief && length_ticks > ticks_of_us(SHORTEST_CLOCKED_WAIT_US))
		sampler_offer_clock(thread, now);
	thread_leave(thread);
	return is_brief;
}

void taut_mpi_end(const struct mpi_call *call, bool has_failed_test)
{
	this_thread.muted_at = 0;
	if (call->has_operation && end_briefly(call))
		return;
	if (call->has_operation)
		taut_mpi_flush(call);
	if (has_failed_test)
		wait_end_fruitless(&call->wait, STATUS_AGAIN);
	else
		wait_end(&call->wait, STATUS_OK, 0, 0);
}

void taut_mpi_note_unwrapped(const char *soname)
{
	struct thread *thread = thread_enter_settled();
	if (!thread)
		return;
	events_note(thread, NOTE_OTHER_MPI, soname);
	thread_leave(thread);
}

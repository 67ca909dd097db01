// The runtime's end of the MPI wrappers.
#include "runtime/mpi/binding.h"

bool taut_mpi_begin(struct wait *wait, enum routine routine, uint64_t site, bool is_test)
{
	struct thread *thread = &this_thread;
	// A call that is no deeper in the stack than the open one comes after an error handler has jumped out of that.
	if ((uintptr_t)wait < thread->muted_at)
		return false;
	thread->muted_at = 0;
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

void taut_mpi_add(const struct wait *wait, const struct event_operation *operation)
{
	struct thread *thread = wait->number ? thread_enter() : NULL;
	if (!thread)
		return;
	events_add(thread, (struct event){ .kind = EVENT_OPERATION, .ticks = wait->ticks }, operation,
		   sizeof *operation);
	thread_leave(thread);
}

void taut_mpi_end(const struct wait *wait, bool has_failed_test)
{
	this_thread.muted_at = 0;
	if (has_failed_test)
		wait_end_fruitless(wait, STATUS_AGAIN);
	else
		wait_end(wait, STATUS_OK, 0, 0);
}

void taut_mpi_note_unwrapped(const char *soname)
{
	struct thread *thread = thread_enter_settled();
	if (!thread)
		return;
	events_note(thread, NOTE_OTHER_MPI, soname);
	thread_leave(thread);
}

// The other end of the macros in taut.h.
#include "runtime/live/live.h"
#include "runtime/real.h"
#include "runtime/thread.h"

#include <taut.h>

WRAPPER void taut_annotate_1(int what, const char *name, uint64_t id, double value)
{
	static const uint8_t kinds[] = {
		[TAUT_WHAT_BEGIN] = RECORD_ENTER,
		[TAUT_WHAT_END] = RECORD_LEAVE,
		[TAUT_WHAT_SPAN_BEGIN] = RECORD_SPAN_BEGIN,
		[TAUT_WHAT_SPAN_END] = RECORD_SPAN_END,
		[TAUT_WHAT_PROGRESS] = RECORD_PROGRESS,
		[TAUT_WHAT_VALUE] = RECORD_VALUE,
		[TAUT_WHAT_SEND] = RECORD_SEND,
		[TAUT_WHAT_RECEIVE] = RECORD_RECEIVE,
	};
	if (process.is_live && (unsigned)what < sizeof kinds)
		live_annotate(kinds[what], name ?: "", SITE);
	struct thread *thread = (unsigned)what < sizeof kinds ? thread_enter_settled() : NULL;
	if (!thread)
		return;
	struct event event = { .kind = EVENT_ANNOTATION, .detail = kinds[what], .object = id, .site = SITE };
	if (what == TAUT_WHAT_VALUE)
		__builtin_memcpy(&event.object, &value, sizeof value);
	events_add_named(thread, event, NULL, 0, name ?: "");
	thread_leave(thread);
}

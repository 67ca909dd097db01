#include "runtime/thread.h"

#include "runtime/accesses/accesses.h"
#include "runtime/counting/counter.h"
#include "runtime/coz.h"
#include "runtime/live/live.h"
#include "runtime/real.h"
#include "runtime/sampler.h"
#include "runtime/sections.h"
#include "runtime/system_call.h"
#include "runtime/text.h"
#include "runtime/waits.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>

enum {
	MAX_NAME_BYTES = 15, // The kernel keeps no more of a thread's name.
	// More than the wrappers' own frames differ by, and less than any machine's: on x86-64 the red zone, the
	// context and the oldest form of floating-point state come to 1,080 bytes.
	SIGNAL_FRAME_BYTES = 1024,
};

// No process has generation 1, so a thread's first wrapped call takes the slow way in.
_Thread_local struct thread this_thread = { .generation = 1 };

static pthread_key_t end_key;
static bool has_end_key;

static void on_thread_end(void *state)
{
	// The program's own destructors may still lock and wait, so ours asks to be called again until the last round.
	if (++this_thread.destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
		pthread_setspecific(end_key, state);
		return;
	}
	struct thread *thread = thread_enter_settled();
	if (thread) {
		counter_deinit();
		thread_end(thread, false);
		sections_deinit(thread);
	}
	if (!process.is_sandboxed)
		sampler_deinit(&this_thread);
	if (thread)
		thread_leave(thread);
}

void threads_init(void)
{
	has_end_key = pthread_key_create(&end_key, on_thread_end) == 0;
}

void thread_begin(struct thread *thread, const struct event_parent *parent, uint64_t function)
{
	thread->busy_at = stack_pointer();
	atomic_signal_fence(memory_order_seq_cst);
	thread->generation = *process.generation;
	thread->writer = (struct writer){ .number = process_take_number(),
					  .namespace = process.namespace,
					  .tid = (uint32_t)system_call(SYS_gettid) };
	struct event_begin begin = { .pid = process.pid, .tid = thread->writer.tid, .image = process.image };
	if (thread->is_vfork_child) {
		begin.pid = begin.tid;
		thread->writer.namespace = process_find_namespace(process.namespace);
	}
	begin.namespace = thread->writer.namespace;
	begin.parent = *parent;
	begin.layout = process.layout;
	events_add(thread, (struct event){ .kind = EVENT_BEGIN, .object = pthread_self(), .site = function }, &begin,
		   sizeof begin);
	if (thread->is_vfork_child)
		return;
	if (has_end_key)
		pthread_setspecific(end_key, thread);
	if (process.is_live)
		live_begin_thread(thread, parent->origin == ORIGIN_FORK);
	sampler_init(thread);
}

void thread_end(struct thread *thread, bool ends_process)
{
	if (!thread->is_vfork_child) {
		if (process.is_live)
			live_end_thread(thread);
		// Other libraries' destructors may still run in a process that ends.
		if (!ends_process)
			accesses_end_thread();
		sections_flush(thread);
		sampler_record_clock(thread);
	}
	events_add(thread, (struct event){ .kind = EVENT_END, .detail = ends_process }, NULL, 0);
	events_close_chunk(thread);
}

struct event_parent thread_as_parent(const struct thread *thread, enum event_origin origin)
{
	return (struct event_parent){
		.origin = origin, .namespace = thread->writer.namespace, .tid = thread->writer.tid, .ticks = now_ticks()
	};
}

void thread_prepare_fork(void)
{
	if (process.is_live)
		live_catch_up(0);
	accesses_publish();
	struct thread *thread = thread_enter_settled();
	if (!thread)
		return;
	sections_flush(thread);
	thread->fork_ticks = now_ticks();
	thread_leave(thread);
}

// A thread that we did not start, or the only thread of a forked child.
static void adopt(struct thread *thread)
{
	struct event_parent parent = { .origin = ORIGIN_FOUND };
	if (*process.generation == GENERATION_FORKED) {
		parent = thread_as_parent(thread, ORIGIN_FORK);
		parent.ticks = thread->fork_ticks ?: parent.ticks;
		process_renew();
		sections_deinit(thread);
		thread->section_count = 0;
		thread->repeat = (struct repeat){ 0 };
		thread->timer.exists = thread->is_vfork_child = thread->runs_java = false;
	}
	thread_begin(thread, &parent, 0);
}

struct thread *thread_enter_slowly(uintptr_t entered_at)
{
	if (!process.is_recording)
		return NULL;
	struct thread *thread = &this_thread;
	// A handler that interrupted the runtime runs a signal frame deeper in the stack, or on another. If we are not
	// that deep, it has left by longjmp, and what it interrupted will never go on.
	uintptr_t busy_at = thread->busy_at;
	if (busy_at && !(entered_at + SIGNAL_FRAME_BYTES > busy_at && thread_owns_stack(thread, entered_at) &&
			 thread_owns_stack(thread, busy_at))) {
		events_count_lost();
		return NULL;
	}
	thread->busy_at = entered_at;
	atomic_signal_fence(memory_order_seq_cst);
	if (thread->generation != *process.generation)
		adopt(thread);
	return thread;
}

void thread_settle(struct thread *thread)
{
	if (thread->repeat.count)
		waits_record_repeat(thread);
	if (thread->section_count)
		sections_record_open(thread);
	if (coz_counter_count)
		coz_record_progress(thread);
}

struct thread *thread_enter_settled(void)
{
	struct thread *thread = thread_enter();
	if (thread)
		thread_settle(thread);
	return thread;
}

void thread_record(enum event_kind kind, unsigned detail, uint32_t number, uint64_t object, uint64_t site)
{
	if (this_thread.muted_at)
		return;
	if (process.is_live)
		live_event(kind, detail, object, site);
	struct thread *thread = thread_enter_settled();
	if (!thread)
		return;
	events_add(thread,
		   (struct event){ .kind = kind, .detail = detail, .number = number, .object = object, .site = site },
		   NULL, 0);
	thread_leave(thread);
}

int lifetime_begin(enum object_kind kind, const volatile void *object, uint32_t count, uint64_t site, int result)
{
	if (result == 0)
		thread_record(EVENT_INIT, kind, count, (uintptr_t)object, site);
	return result;
}

int lifetime_end(enum object_kind kind, const volatile void *object, int result)
{
	if (process.is_live && result == 0)
		live_event(EVENT_DESTROY, kind, (uintptr_t)object, 0);
	struct thread *thread = result == 0 ? thread_enter_settled() : NULL;
	if (!thread)
		return result;
	if (kind == OBJECT_MUTEX || kind == OBJECT_SPINLOCK)
		sections_flush(thread);
	events_add(thread, (struct event){ .kind = EVENT_DESTROY, .detail = kind, .object = (uintptr_t)object }, NULL,
		   0);
	thread_leave(thread);
	return result;
}

void thread_record_name(uint64_t id, const char *name)
{
	struct thread *thread = sampler_is_wanted() ? thread_enter_settled() : NULL;
	if (!thread)
		return;
	events_add(thread, (struct event){ .kind = EVENT_NAME, .object = id }, name, text_length(name, MAX_NAME_BYTES));
	thread_leave(thread);
}

static bool is_page_readable(struct thread *thread, uintptr_t address)
{
	uintptr_t page = address / SMALLEST_PAGE_BYTES;
	uintptr_t *known = &thread->readable_pages[page % (sizeof thread->readable_pages / sizeof page)];
	if (!page || *known == page)
		return page;
	// The kernel reads the new mask before it finds that -1 is no way to apply one.
	if (system_call(SYS_rt_sigprocmask, -1, page * SMALLEST_PAGE_BYTES, NULL, sizeof(uint64_t)) != -EINVAL)
		return false;
	*known = page;
	return true;
}

bool thread_can_read(const void *start, size_t size_bytes)
{
	struct thread *thread = &this_thread;
	uintptr_t first = (uintptr_t)start, last = first + size_bytes - 1;
	if (!process.is_recording)
		return false;
	if (thread_owns_stack(thread, stack_pointer()) && first > stack_pointer() && last < thread->stack_top)
		return true;
	return is_page_readable(thread, first) && is_page_readable(thread, last);
}

#include "runtime/tasks/tasks.h"

#include "runtime/live/live.h"
#include "runtime/live/points.h"
#include "runtime/sampler.h"
#include "runtime/sections.h"
#include "runtime/stacks.h"
#include "runtime/tasks/thrift.h"

enum {
	BRIEF_US = 2, // A shorter chunk, or a shorter gap between counted tasks, does not end a run.
	CHUNK_RUN_US = 20,
	COUNTED_RUN_US = 400,
	LONG_TASK_US = 50, // A counted task that takes longer gets a record of its own.
	SEEN_SLOTS = 1024,
	SEEN_PROBES = 8,
	NUMBER_BITS = 28,
	ID_BITS = 48,
};

static void put_task(struct thread *thread, struct event event, uint64_t size)
{
	event.kind = EVENT_TASK;
	events_add(thread, event, &size, size ? sizeof size : 0);
}

static void put_done(struct thread *thread, uint64_t ticks, uint64_t count, uint64_t pieces)
{
	events_add(thread, (struct event){ .kind = EVENT_DONE, .ticks = ticks, .object = count - 1, .site = pieces },
		   NULL, 0);
}

// NULL if nothing can be recorded. Counted tasks that have ended come before any other event.
static struct thread *enter(void)
{
	struct thread *thread = thread_enter_settled();
	struct task_run *run = &this_thread.tasks.counted;
	if (thread && run->count) {
		put_task(thread, (struct event){ .detail = TASK_COUNTED, .ticks = run->first_ticks }, run->nested);
		put_done(thread, run->last_ticks, run->count, run->count);
	}
	run->count = 0;
	return thread;
}

// The same before the thread may run out of work, or stop being idle.
static struct thread *enter_at_edge(void)
{
	struct thread *thread = enter();
	if (thread && thread->batches)
		sections_flush(thread);
	return thread;
}

static void leave_with_clock(struct thread *thread)
{
	if (sampler_is_wanted())
		sampler_offer_clock(thread, now_ticks());
	thread_leave(thread);
}

static void end_run(void)
{
	struct thread *thread = this_thread.tasks.counted.count ? enter() : NULL;
	if (thread)
		thread_leave(thread);
}

static void begin_counted(struct task_thread *tasks)
{
	uint64_t now = now_ticks();
	thrift_begin(tasks, now);
	tasks->nested = 0;
	if (now - tasks->counted.last_ticks > ticks_of_us(BRIEF_US))
		end_run();
}

static void end_counted(struct task_thread *tasks)
{
	struct task_run *run = &tasks->counted;
	uint64_t now = now_ticks(), begun_ticks = thrift_end(tasks, now);
	bool is_long = now - begun_ticks > ticks_of_us(LONG_TASK_US);
	if (is_long)
		end_run();
	if (!run->count)
		*run = (struct task_run){ .first_ticks = begun_ticks };
	run->last_ticks = now;
	run->count += 1 + tasks->nested;
	run->nested += tasks->nested;
	if (is_long || now - run->first_ticks > ticks_of_us(COUNTED_RUN_US))
		end_run();
}

static unsigned change_state(unsigned state)
{
	struct task_thread *tasks = &this_thread.tasks;
	unsigned outer = tasks->state;
	if (state & ~outer & TASK_IS_COUNTED)
		begin_counted(tasks);
	else if (outer & ~state & TASK_IS_COUNTED)
		end_counted(tasks);
	tasks->state = (uint16_t)state;
	return outer;
}

// A counted task that turns out to have tasks of its own is recorded after all, if they can be.
static void record_late(struct task_thread *tasks)
{
	struct thread *thread = enter();
	if (!thread)
		return;
	put_task(thread, (struct event){ .detail = TASK_COUNTED, .ticks = thrift_begun_ticks(tasks) }, 0);
	tasks->state = (tasks->state & ~(TASK_IS_COUNTED | TASK_IS_SYNCING)) | TASK_IS_RECORDED;
	thread_leave(thread);
	if (process.is_live)
		live_begin_task(0);
}

// For live experiments, a thread that has no task is waiting for the others.
static void tell_idleness(bool is_idle, enum call call, uint64_t meeting, uint64_t site)
{
	struct wait wait = { .call = call, .object = meeting, .site = site };
	if (is_idle)
		live_begin_wait(&wait);
	else if (this_thread.live.is_waiting)
		live_end_wait(&wait, STATUS_OK, 0, 0);
	else
		live_catch_up(site);
}

static bool is_first_sight(uint64_t key)
{
	static _Atomic uint64_t seen[SEEN_SLOTS];
	for (size_t probe = 0; probe < SEEN_PROBES; probe++) {
		_Atomic uint64_t *slot = &seen[((key * 0x9e3779b97f4a7c15U >> 40) + probe) % SEEN_SLOTS];
		// Relaxed: at worst, a stack is copied twice.
		uint64_t held = atomic_load_explicit(slot, memory_order_relaxed);
		if (!held)
			atomic_store_explicit(slot, key, memory_order_relaxed);
		if (!held || held == key)
			return !held;
	}
	return false;
}

// Recursion would make every stack a new one. So inside a forked task only the first at each site is copied, and the
// loader takes it for the others.
static uint32_t record_stack(struct thread *thread, uint64_t site, uint64_t function, uint64_t *now)
{
	if (!site)
		return 0;
	if (is_first_sight(site ^ function << 16))
		thread->stack_budget_ticks = 0;
	else if (tasks_are(TASK_IS_FORKED))
		return 0;
	bool has_copied = false;
	uint32_t stack = stack_record_here(thread, site, *now, &has_copied);
	*now = has_copied ? now_ticks() : *now;
	return stack;
}

uint64_t tasks_fork(struct fork fork)
{
	struct task_thread *tasks = &this_thread.tasks;
	if (tasks_are(TASK_IS_COUNTED) && !tasks->nested && thrift_allows(tasks, now_ticks())) {
		record_late(tasks);
		fork.is_needed = true;
	}
	if (tasks_are(TASK_IS_COUNTED)) {
		thrift_charge(tasks);
		return 0;
	}
	bool is_counted = thrift_is_in_row(tasks, &fork);
	uint64_t now = is_counted && tasks_are(TASK_HAS_COUNTED) ? 0 : now_ticks();
	is_counted = is_counted || (!fork.is_needed && !thrift_allows(tasks, now));
	if (is_counted && tasks_are(TASK_HAS_COUNTED))
		return 0;
	unsigned outer_state = tasks->state & TASK_INHERITED;
	if (fork.kind != TASK_REGION && fork.kind != TASK_GROUP)
		tasks->state |= TASK_HAS_CHILDREN | (is_counted ? TASK_HAS_COUNTED : 0);
	if (is_counted)
		fork = (struct fork){
			.kind = TASK_COUNTED, .site = fork.site, .function = fork.function, .group = fork.group
		};
	else if (!fork.id)
		fork.id = ((uint64_t)this_thread.writer.number << NUMBER_BITS |
			   ++tasks->last_number % (1U << NUMBER_BITS)) %
			  (UINT64_C(1) << ID_BITS);
	if (process.is_live)
		live_fork_task(fork.id, fork.site);
	if (process.is_live && !outer_state && fork.is_needed)
		points_count_call(CALL_TEAM, fork.site, 1);
	struct thread *thread = enter();
	if (!thread)
		return 0;
	struct event_fork payload = { record_stack(thread, fork.site, fork.function, &now), fork.function, fork.group,
				      fork.size, fork.grain };
	events_add(thread,
		   (struct event){ .kind = EVENT_FORK,
				   .detail = fork.kind,
				   .number = fork.is_bound,
				   .ticks = now,
				   .object = fork.id,
				   .site = fork.site },
		   &payload,
		   fork.group || fork.size || fork.grain ? sizeof payload : offsetof(struct event_fork, group));
	thread_leave(thread);
	return fork.id;
}

void tasks_depend(const void *address, bool writes)
{
	struct thread *thread = enter();
	if (!thread)
		return;
	events_add(thread, (struct event){ .kind = EVENT_DEPEND, .number = writes, .object = (uintptr_t)address }, NULL,
		   0);
	thread_leave(thread);
}

static unsigned begin_recorded(struct event event, unsigned state, uint64_t size)
{
	unsigned outer = change_state(state | TASK_IS_RECORDED);
	if (process.is_live) {
		tell_idleness(false, CALL_TASKS, event.object, event.site);
		live_begin_task(event.object);
	}
	event.ticks = now_ticks();
	if (state & TASK_IS_FORKED)
		thrift_begin(&this_thread.tasks, event.ticks);
	struct thread *thread = enter();
	if (!thread)
		return outer;
	put_task(thread, event, size);
	if (event.detail == TASK_REGION)
		leave_with_clock(thread);
	else
		thread_leave(thread);
	return outer;
}

unsigned tasks_begin(uint64_t id, unsigned state, uint64_t size)
{
	this_thread.tasks.is_worker |= !this_thread.tasks.state;
	if (id)
		return begin_recorded((struct event){ .object = id }, (state & ~TASK_IS_COUNTED) | TASK_IS_FORKED,
				      size);
	this_thread.tasks.nested++;
	unsigned outer = change_state(state | TASK_IS_FORKED | TASK_IS_COUNTED);
	if (process.is_live && this_thread.live.is_waiting)
		tell_idleness(false, CALL_TASKS, 0, 0);
	return outer;
}

unsigned tasks_begin_member(uint64_t region, uint32_t index, uint32_t size)
{
	this_thread.tasks.region = region;
	return begin_recorded((struct event){ .detail = TASK_REGION, .number = index, .object = region },
			      TASK_IN_TEAM | (size == 1 ? TASK_IS_ALONE : 0), size);
}

unsigned tasks_begin_unrecorded(unsigned state)
{
	this_thread.tasks.nested += tasks_are(TASK_IS_COUNTED);
	return change_state(state & TASK_INHERITED);
}

void tasks_end(unsigned outer_state, bool is_suspended)
{
	tasks_end_construct();
	bool is_recorded = tasks_are(TASK_IS_RECORDED);
	bool is_member = is_recorded && !tasks_are(TASK_IS_FORKED);
	if (tasks_are(TASK_HAS_CHILDREN))
		this_thread.tasks.sibling_key = 0;
	bool was_own_task = is_recorded || (tasks_are(TASK_IS_COUNTED) && !(outer_state & TASK_IS_COUNTED));
	if (process.is_live && was_own_task)
		tell_idleness(!outer_state || (outer_state & (TASK_IS_SYNCING | TASK_IS_COUNTED)) == TASK_IS_SYNCING,
			      is_member ? CALL_BARRIER : CALL_TASKS, is_member ? this_thread.tasks.region : 0, 0);
	if (process.is_live && is_recorded)
		live_end_task();
	uint64_t now = is_recorded && !is_member ? now_ticks() : 0;
	if (now)
		thrift_end(&this_thread.tasks, now);
	struct thread *thread = !is_recorded ? NULL : is_member ? enter_at_edge() : enter();
	if (thread) {
		events_add(thread, (struct event){ .kind = EVENT_DONE, .detail = is_suspended, .ticks = now }, NULL, 0);
		if (is_member)
			leave_with_clock(thread);
		else
			thread_leave(thread);
	}
	change_state(outer_state);
}

void tasks_sync(enum sync what, uint64_t group, uint64_t site)
{
	struct task_thread *tasks = &this_thread.tasks;
	if (tasks_are(TASK_IS_COUNTED)) {
		tasks->state |= TASK_IS_SYNCING; // Only so that the runtime's own yields are not recorded.
		return;
	}
	if (what == SYNC_CHILDREN && !tasks_are(TASK_HAS_CHILDREN))
		return;
	tasks->sibling_key = 0;
	if (what == SYNC_BARRIER)
		tasks_end_construct();
	if (what == SYNC_BARRIER || what == SYNC_CHILDREN)
		tasks->state &= ~TASK_HAS_CHILDREN;
	tasks->state = (tasks->state & ~TASK_HAS_COUNTED) | TASK_IS_SYNCING;
	if (process.is_live)
		tell_idleness(true, what == SYNC_BARRIER ? CALL_BARRIER : CALL_TASKS, tasks->region, site);
	if (process.is_live && site && (what == SYNC_BARRIER || !tasks_are(TASK_INHERITED)))
		points_count_call(CALL_TEAM, site, 1);
	struct thread *thread = tasks_are(TASK_IS_FORKED) ? enter() : enter_at_edge();
	if (!thread)
		return;
	uint64_t now = now_ticks();
	uint32_t stack = record_stack(thread, site, 0, &now);
	events_add(thread,
		   (struct event){ .kind = EVENT_SYNC,
				   .detail = what,
				   .number = stack,
				   .ticks = now,
				   .object = group,
				   .site = site },
		   NULL, 0);
	thread_leave(thread);
}

void tasks_synced(void)
{
	if (!tasks_are(TASK_IS_SYNCING))
		return;
	this_thread.tasks.state &= ~TASK_IS_SYNCING;
	if (tasks_are(TASK_IS_COUNTED))
		return;
	if (process.is_live)
		tell_idleness(false, tasks_are(TASK_IS_FORKED) ? CALL_TASKS : CALL_BARRIER, this_thread.tasks.region,
			      0);
	struct thread *thread = enter();
	if (!thread)
		return;
	events_add(thread, (struct event){ .kind = EVENT_SYNCED }, NULL, 0);
	if (tasks_are(TASK_IS_FORKED))
		thread_leave(thread);
	else
		leave_with_clock(thread);
}

void tasks_begin_construct(enum task_kind kind, uint64_t site, uint64_t size)
{
	tasks_end_construct();
	struct thread *thread = tasks_in_team() ? enter() : NULL;
	if (!thread)
		return;
	thread->tasks.state |= TASK_IN_CONSTRUCT;
	put_task(thread, (struct event){ .detail = kind, .site = site }, size);
	thread_leave(thread);
}

static void put_chunk(struct thread *thread, uint64_t ticks)
{
	struct task_thread *tasks = &thread->tasks;
	put_task(thread, (struct event){ .detail = TASK_CHUNK, .ticks = ticks, .site = tasks->loop_site }, 0);
	tasks->chunks = (struct task_run){ .first_ticks = ticks };
	tasks->pieces = 0;
}

// A long chunk gets a record of its own, even after a run of brief ones.
static void end_chunks(struct thread *thread, uint64_t now)
{
	struct task_thread *tasks = &thread->tasks;
	struct task_run run = tasks->chunks;
	if (run.count > 1 && now - run.last_ticks >= ticks_of_us(BRIEF_US)) {
		put_done(thread, run.last_ticks, run.count - 1, tasks->pieces - tasks->last_pieces);
		put_chunk(thread, run.last_ticks);
		put_done(thread, now, 1, tasks->last_pieces);
	} else {
		put_done(thread, now, run.count ?: 1, tasks->pieces);
	}
}

void tasks_end_construct(void)
{
	if (!tasks_are(TASK_IN_CONSTRUCT))
		return;
	bool is_chunk = tasks_are(TASK_IN_CHUNK);
	this_thread.tasks.state &= ~(TASK_IN_CONSTRUCT | TASK_IN_CHUNK);
	struct thread *thread = enter();
	if (!thread)
		return;
	if (is_chunk)
		end_chunks(thread, now_ticks());
	else
		put_done(thread, 0, 1, 0);
	thread_leave(thread);
}

void tasks_begin_loop(uint64_t site, uint64_t stride)
{
	if (!tasks_in_team())
		return;
	this_thread.tasks.loop_site = site;
	this_thread.tasks.loop_stride = stride;
}

void tasks_next_chunk(uint64_t length)
{
	struct task_thread *tasks = &this_thread.tasks;
	if (!length || !tasks_are(TASK_IN_CHUNK))
		tasks_end_construct();
	if (!length || !tasks_in_team())
		return;
	uint64_t now = now_ticks();
	if (!tasks_are(TASK_IN_CHUNK) || now - tasks->chunks.last_ticks >= ticks_of_us(BRIEF_US) ||
	    now - tasks->chunks.first_ticks >= ticks_of_us(CHUNK_RUN_US)) {
		struct thread *thread = enter();
		if (!thread)
			return;
		if (tasks_are(TASK_IN_CHUNK))
			end_chunks(thread, now);
		put_chunk(thread, now);
		tasks->state |= TASK_IN_CONSTRUCT | TASK_IN_CHUNK;
		thread_leave(thread);
		if (process.is_live)
			live_catch_up(tasks->loop_site);
	}
	tasks->chunks.count++;
	tasks->chunks.last_ticks = now;
	tasks->last_pieces = length <= tasks->loop_stride ? 1 : (length - 1) / (tasks->loop_stride ?: 1) + 1;
	tasks->pieces += tasks->last_pieces;
}

void tasks_note(enum event_note note)
{
	static _Atomic bool is_said[NOTE_COUNT];
	// Relaxed: the recorder drops a note that comes twice.
	struct thread *thread = atomic_load_explicit(&is_said[note], memory_order_relaxed) ? NULL : thread_enter();
	if (!thread)
		return;
	atomic_store_explicit(&is_said[note], true, memory_order_relaxed);
	events_note(thread, note, "");
	thread_leave(thread);
}

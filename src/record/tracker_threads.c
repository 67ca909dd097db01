// The tracker's threads and processes.
#include "record/tracker_state.h"

#include "base/memory.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

struct thread {
	uint32_t number, space, parent;
	uint32_t previous; // The thread that had this id before.
	int32_t pid, tid;
	int64_t start_ns, on_since_ns;
	int64_t clock_ns; // Under the timer sampler, its time on a core so far.
	bool has_switched, is_on, has_exited, has_vanished;
	enum thread_role role;
	char name[16];
};

static struct thread *as_thread(uint64_t value)
{
	return (struct thread *)value;
}

static struct thread *find_thread(const struct tracker *tracker, uint64_t number)
{
	return as_thread(map_get(&tracker->threads, number, 0));
}

static struct thread *find_live(const struct tracker *tracker, int32_t tid)
{
	struct thread *thread = find_thread(tracker, map_get(&tracker->by_tid, tid, 0));
	return thread && !thread->has_exited ? thread : NULL;
}

void tracker_set_role(struct tracker *tracker, uint32_t thread, enum thread_role role)
{
	struct thread *known = find_thread(tracker, thread);
	if (known)
		known->role = role;
}

enum thread_role tracker_role(const struct tracker *tracker, uint32_t thread)
{
	const struct thread *known = find_thread(tracker, thread);
	return known ? known->role : THREAD_NATIVE;
}

struct tracker *tracker_create(struct sink sink, int64_t origin_ns)
{
	struct tracker *tracker = must_calloc(1, sizeof *tracker);
	tracker->sink = tracker->modules.sink = tracker->stacks.sink = sink;
	tracker->origin_ns = origin_ns;
	modules_survive_truncation();
	tracker->unwind_cache = must_calloc(1, sizeof *tracker->unwind_cache);
	return tracker;
}

static void destroy_space(struct space *space)
{
	if (space)
		space_deinit(space);
	free(space);
}

void tracker_destroy(struct tracker *tracker)
{
	if (!tracker)
		return;
	map_each(entry, &tracker->threads)
		free(as_thread(entry->value));
	map_each(entry, &tracker->spaces)
		destroy_space(tracker_find_space(tracker, entry->a));
	map_deinit(&tracker->threads);
	map_deinit(&tracker->by_tid);
	map_deinit(&tracker->processes);
	map_deinit(&tracker->spaces);
	vec_deinit(&tracker->endings);
	vec_deinit(&tracker->valued);
	modules_deinit(&tracker->modules);
	stacks_deinit(&tracker->stacks);
	free(tracker->unwind_cache);
	free(tracker);
}

void tracker_limit_depth(struct tracker *tracker, size_t stack_depth)
{
	tracker->stack_depth = stack_depth;
}

void tracker_watch(struct tracker *tracker, struct values *values)
{
	tracker->values = values;
}

// Through the oldest live thread of each, which is mostly the same one every time.
void tracker_offer_globals(struct tracker *tracker, int64_t now_ns)
{
	if (!values_advance(tracker->values, now_ns))
		return;
	struct map oldest = { 0 };
	map_each(entry, &tracker->threads) {
		const struct thread *thread = as_thread(entry->value);
		if (!thread->has_exited && thread->number < (map_get(&oldest, thread->space, 0) ?: UINT64_MAX))
			map_set(&oldest, thread->space, 0, thread->number);
	}
	map_each(entry, &oldest) {
		const struct thread *thread = find_thread(tracker, entry->value);
		const struct space *space = tracker_find_space(tracker, thread->space);
		if (space)
			values_read_globals(tracker->values, space, thread->space, thread->number, thread->tid, now_ns);
	}
	map_deinit(&oldest);
}

int64_t tracker_time_ns(const struct tracker *tracker, int64_t monotonic_ns)
{
	return monotonic_ns > tracker->origin_ns ? monotonic_ns - tracker->origin_ns : 0;
}

static void observe(struct tracker *tracker, const struct record *record)
{
	struct thread *thread = find_thread(tracker, record->thread);
	if (!thread)
		return;
	if (record->kind == RECORD_NAME) {
		*stpncpy(thread->name, record->name.text, sizeof thread->name - 1) = '\0';
	} else if (record->clock.cpu_ns > thread->clock_ns && !thread->has_switched) {
		tracker->cpu_ns += record->clock.cpu_ns - thread->clock_ns;
		thread->clock_ns = record->clock.cpu_ns;
	}
}

void tracker_put(struct tracker *tracker, const struct record *record)
{
	if (record->kind == RECORD_NAME || record->kind == RECORD_CLOCK)
		observe(tracker, record);
	sink_put(&tracker->sink, record);
}

uint32_t tracker_thread(struct tracker *tracker, int32_t tid, int64_t time_ns)
{
	uint32_t number = map_get(&tracker->by_tid, tid, 0);
	for (struct thread *thread; (thread = find_thread(tracker, number));) {
		if (thread->start_ns <= time_ns || !thread->previous)
			break;
		number = thread->previous;
	}
	return number;
}

bool tracker_is_live(struct tracker *tracker, int32_t tid)
{
	return find_live(tracker, tid) != NULL;
}

uint32_t tracker_child(struct tracker *tracker, uint32_t parent, int64_t time_ns)
{
	// Threads are numbered as they start, so the search ends at the first that is too old.
	uint32_t child = 0;
	for (uint32_t number = tracker->thread_count; number > parent; number--) {
		const struct thread *thread = find_thread(tracker, number);
		if (!thread || thread->start_ns < time_ns)
			break;
		child = thread->parent == parent ? number : child;
	}
	return child;
}

uint32_t tracker_space(struct tracker *tracker, uint32_t thread, int64_t time_ns)
{
	const struct thread *known = find_thread(tracker, thread);
	uint32_t number = known ? known->space : 0;
	for (struct space *space; (space = tracker_find_space(tracker, number));) {
		if (space->began_ns <= time_ns || !space->previous)
			break;
		number = space->previous;
	}
	return number;
}

static uint32_t create_space(struct tracker *tracker, int32_t pid, const struct space *parent, int64_t time_ns)
{
	struct space *space = must_calloc(1, sizeof *space);
	*space = (struct space){ .lineage.pids = { pid }, .began_ns = time_ns, .has_no_program = !parent };
	if (parent)
		space_inherit(space, parent);
	map_set(&tracker->spaces, ++tracker->space_count, 0, (uintptr_t)space);
	map_set(&tracker->processes, pid, 0, tracker->space_count);
	return tracker->space_count;
}

static void enter_space(struct tracker *tracker, struct thread *thread, uint32_t space)
{
	thread->space = space;
	tracker_find_space(tracker, space)->thread_count++;
}

static void leave_space(struct tracker *tracker, const struct thread *thread, int64_t time_ns)
{
	if (--tracker_find_space(tracker, thread->space)->thread_count)
		return;
	vec_push(&tracker->endings, (struct ending){ time_ns, .space = thread->space });
	if (map_get(&tracker->processes, thread->pid, 0) == thread->space)
		map_set(&tracker->processes, thread->pid, 0, 0);
}

static void end_process(struct tracker *tracker, int32_t pid, int64_t time_ns)
{
	map_each(entry, &tracker->threads)
		if (as_thread(entry->value)->pid == pid)
			tracker_exited(tracker, entry->a, time_ns);
}

uint32_t tracker_started(struct tracker *tracker, int32_t pid, int32_t tid, int32_t parent_tid, int64_t time_ns)
{
	const struct thread *namesake = find_live(tracker, tid);
	if (namesake && namesake->number == tracker->launched_thread)
		return namesake->number;
	// The id is in use again, so its last owner's exit was never seen.
	if (pid == tid && map_get(&tracker->processes, pid, 0))
		end_process(tracker, pid, time_ns);
	if (namesake)
		tracker_exited(tracker, namesake->number, time_ns);

	uint32_t parent_number = tracker_thread(tracker, parent_tid, time_ns);
	uint32_t space = map_get(&tracker->processes, pid, 0);
	if (!space) {
		uint32_t inherited = tracker_space(tracker, parent_number, time_ns);
		space = create_space(tracker, pid, tracker_find_space(tracker, inherited), time_ns);
	}
	struct thread *thread = must_calloc(1, sizeof *thread);
	*thread = (struct thread){ .number = ++tracker->thread_count, .pid = pid, .tid = tid, .start_ns = time_ns };
	thread->parent = parent_number;
	thread->previous = map_get(&tracker->by_tid, tid, 0);
	enter_space(tracker, thread, space);
	map_set(&tracker->threads, thread->number, 0, (uintptr_t)thread);
	map_set(&tracker->by_tid, tid, 0, thread->number);
	tracker->live_count++;

	tracker_put(tracker,
		    &(struct record){ RECORD_START, thread->number, time_ns, .start = { pid, tid, parent_number } });
	const struct thread *parent = find_thread(tracker, parent_number);
	if (parent && parent->name[0])
		tracker_put(tracker,
			    &(struct record){ RECORD_NAME, thread->number, time_ns, .name.text = parent->name });
	return thread->number;
}

uint32_t tracker_launched(struct tracker *tracker, int32_t pid, const char *command)
{
	tracker->launched_thread = tracker_started(tracker, pid, pid, 0, 0);
	tracker->launched_command = command;
	tracker_put(tracker, &(struct record){ RECORD_EXEC, tracker->launched_thread, .exec.command = command });
	return tracker->launched_thread;
}

static struct thread *any_live_in(const struct tracker *tracker, int32_t pid)
{
	if (!map_get(&tracker->processes, pid, 0))
		return NULL;
	map_each(entry, &tracker->threads) {
		struct thread *thread = as_thread(entry->value);
		if (thread->pid == pid && !thread->has_exited)
			return thread;
	}
	return NULL;
}

uint32_t tracker_live_thread(struct tracker *tracker, int32_t pid, int32_t tid, int64_t time_ns)
{
	struct thread *thread = find_live(tracker, tid);
	if (thread)
		return thread->number;
	// When a thread other than the first calls exec, the rest end and it takes over the first one's id.
	thread = pid == tid ? any_live_in(tracker, pid) : NULL;
	if (!thread)
		return tracker_started(tracker, pid, tid, 0, time_ns);
	thread->tid = tid;
	thread->has_vanished = false;
	map_set(&tracker->by_tid, tid, 0, thread->number);
	return thread->number;
}

void tracker_executed(struct tracker *tracker, uint32_t thread, int64_t time_ns)
{
	struct thread *known = find_thread(tracker, thread);
	if (!known || known->has_exited)
		return;
	uint32_t previous = known->space;
	leave_space(tracker, known, time_ns);
	enter_space(tracker, known, create_space(tracker, known->pid, NULL, time_ns));
	struct space *space = tracker_find_space(tracker, known->space);
	space->lineage = tracker_find_space(tracker, previous)->lineage;
	// The launched thread ran nothing of the program's before its first exec, which already has its record.
	if (thread == tracker->launched_thread && tracker->launched_command) {
		tracker->launched_command = NULL;
		return;
	}
	space->previous = previous;
	space->exec_thread = thread;
}

static void leave_core(struct tracker *tracker, struct thread *thread, int64_t time_ns)
{
	if (!thread->is_on)
		return;
	thread->is_on = false;
	tracker->cpu_ns += time_ns - thread->on_since_ns;
	tracker->on_count--;
	tracker->on_since_sum_ns -= thread->on_since_ns;
}

void tracker_switched_on(struct tracker *tracker, uint32_t thread, uint32_t cpu, int64_t time_ns)
{
	struct thread *known = find_thread(tracker, thread);
	leave_core(tracker, known, time_ns);
	known->has_switched = known->is_on = true;
	known->on_since_ns = time_ns;
	tracker->on_count++;
	tracker->on_since_sum_ns += time_ns;
	sink_put(&tracker->sink, &(struct record){ RECORD_ON, thread, time_ns, .on.cpu = cpu });
}

void tracker_seen_running(struct tracker *tracker, uint32_t thread, uint32_t cpu, int64_t time_ns)
{
	const struct thread *known = find_thread(tracker, thread);
	if (!known->is_on)
		tracker_switched_on(tracker, thread, cpu, known->has_switched ? time_ns : known->start_ns);
}

void tracker_switched_off(struct tracker *tracker, uint32_t thread, uint32_t cpu, bool is_preempted, int64_t time_ns)
{
	tracker_seen_running(tracker, thread, cpu, time_ns);
	leave_core(tracker, find_thread(tracker, thread), time_ns);
	sink_put(&tracker->sink, &(struct record){ RECORD_OFF, thread, time_ns, .off.preempted = is_preempted });
}

void tracker_exited(struct tracker *tracker, uint32_t thread, int64_t time_ns)
{
	struct thread *known = find_thread(tracker, thread);
	if (!known || known->has_exited)
		return;
	// The kernel ends the recording of such a program within its exec, as if it had exited.
	if (known->has_switched && known->name[0] && tracker_find_space(tracker, known->space)->has_no_program)
		sink_note(&tracker->sink,
			  "%s was not recorded, nor what it started: the kernel hides a program that gains privileges "
			  "or cannot be read; record an ordinary copy of it, or start taut as the user it runs as",
			  known->name);
	leave_core(tracker, known, time_ns);
	leave_space(tracker, known, time_ns);
	known->has_exited = true;
	tracker->live_count--;
	vec_push(&tracker->endings, (struct ending){ time_ns, .thread = thread });
	sink_put(&tracker->sink, &(struct record){ .kind = RECORD_EXIT, .thread = thread, .time_ns = time_ns });
}

void tracker_find_vanished(struct tracker *tracker)
{
	map_each(entry, &tracker->threads) {
		struct thread *thread = as_thread(entry->value);
		thread->has_vanished =
			!thread->has_exited && tgkill(thread->pid, thread->tid, 0) != 0 && errno == ESRCH;
	}
}

void tracker_end_vanished(struct tracker *tracker, int64_t time_ns)
{
	map_each(entry, &tracker->threads)
		if (as_thread(entry->value)->has_vanished)
			tracker_exited(tracker, entry->a, time_ns);
}

size_t tracker_live_count(const struct tracker *tracker)
{
	return tracker->live_count;
}

int64_t tracker_cpu_ns(const struct tracker *tracker, int64_t now_ns)
{
	return tracker->cpu_ns + tracker->on_count * now_ns - tracker->on_since_sum_ns;
}

void tracker_forget(struct tracker *tracker, int64_t before_ns)
{
	size_t kept_count = 0;
	vec_each(ending, &tracker->endings) {
		if (ending->time_ns >= before_ns) {
			tracker->endings.items[kept_count++] = *ending;
		} else if (ending->thread) {
			free(find_thread(tracker, ending->thread));
			map_set(&tracker->threads, ending->thread, 0, 0);
		} else {
			destroy_space(tracker_find_space(tracker, ending->space));
			map_set(&tracker->spaces, ending->space, 0, 0);
		}
	}
	tracker->endings.count = kept_count;
}

// With switches, a thread's time on a core is exact. Without, it ran for one period before each of its samples.
#include "load/formats/perf_events.h"

#include "base/duration.h"
#include "base/memory.h"
#include "load/draft.h"

#include <inttypes.h>

struct life {
	bool has_begun, is_on, has_ended, has_switches;
	int64_t last_ns;               // Its latest event.
	const struct perf_event *off;  // Why it left its core, if it has.
	const struct perf_event *wake; // The first since then; or the last before, since the two can cross.
};

struct telling {
	struct perf_log *log;
	struct import *import;
	struct life *lives;
	int64_t zero_ns, period_ns;
	uint64_t missed_switches, bare_wakes;
	size_t running, most_running;
};

static void put(struct telling *telling, uint32_t thread, int64_t time_ns, struct record record)
{
	record.thread = thread + 1;
	record.time_ns = time_ns - telling->zero_ns;
	import_put(telling->import, record);
}

static void begin(struct telling *telling, uint32_t number, int64_t time_ns, uint32_t parent)
{
	const struct perf_thread *thread = &telling->log->threads.items[number];
	telling->lives[number].has_begun = true;
	telling->lives[number].last_ns = time_ns;
	put(telling, number, time_ns,
	    (struct record){ RECORD_START, .start = { (uint32_t)thread->pid, (uint32_t)thread->tid, parent } });
	put(telling, number, time_ns, (struct record){ RECORD_NAME, .name.text = thread->name });
}

static void put_wait(struct telling *telling, uint32_t number, int64_t on_ns)
{
	const struct perf_event *off = telling->lives[number].off;
	const struct perf_event *wake = telling->lives[number].wake;
	struct record_wait wait = { .call = CALL_IDLE, .stack = off ? off->stack : 0 };
	int64_t off_ns = telling->lives[number].last_ns;
	if (off && off->kind == PERF_BLOCKED_ON_DISK) {
		wait.call = CALL_IO;
	} else if (wake && wake->kind == PERF_WAKE_BY_KERNEL) {
		wait.call = CALL_SLEEP;
		wait.timeout_ns = MAX(wake->time_ns - off_ns, 0);
	} else if (wake) {
		wait.call = CALL_FLOW;
		telling->bare_wakes += !wake->stack;
	}
	put(telling, number, off_ns, (struct record){ RECORD_WAIT, .wait = wait });
	put(telling, number, on_ns, (struct record){ .kind = RECORD_RESUME });
	if (wait.call != CALL_FLOW)
		return;
	uint64_t id = ++telling->import->source.flows;
	put(telling, wake->thread, wake->time_ns, (struct record){ RECORD_SEND, .send.id = id });
	put(telling, number, on_ns, (struct record){ RECORD_RECEIVE, .receive.id = id });
}

static void come_on(struct telling *telling, uint32_t number, int64_t time_ns, uint16_t cpu)
{
	struct life *life = &telling->lives[number];
	// One that is woken before it is first seen has been waiting all along.
	bool has_waited = life->off ? life->off->kind != PERF_PREEMPTED : !life->has_begun && life->wake;
	if (!life->has_begun)
		begin(telling, number, has_waited ? telling->zero_ns : time_ns, 0);
	if (has_waited && !life->off)
		put(telling, number, telling->zero_ns, (struct record){ .kind = RECORD_OFF });
	if (has_waited)
		put_wait(telling, number, time_ns);
	put(telling, number, time_ns, (struct record){ RECORD_ON, .on.cpu = cpu });
	*life = (struct life){ .has_begun = true, .is_on = true, .has_switches = life->has_switches };
	telling->running++;
	telling->most_running = MAX(telling->most_running, telling->running);
}

static void go_off(struct telling *telling, const struct perf_event *event)
{
	struct life *life = &telling->lives[event->thread];
	life->is_on = false;
	life->has_ended = event->kind == PERF_EXIT;
	life->off = event;
	life->wake = event->kind == PERF_PREEMPTED ? NULL : life->wake;
	telling->running--;
	if (!life->has_ended)
		put(telling, event->thread, event->time_ns,
		    (struct record){ RECORD_OFF, .off.preempted = event->kind == PERF_PREEMPTED });
}

static void put_sample(struct telling *telling, const struct perf_event *event, int64_t weight_ns)
{
	put(telling, event->thread, event->time_ns,
	    (struct record){ RECORD_SAMPLE, .sample = { event->stack, .weight_ns = MAX(weight_ns, 1) } });
}

static int64_t period_of(const struct telling *telling, const struct perf_event *event)
{
	return event->period_ns > 0 ? (int64_t)event->period_ns : telling->period_ns;
}

static void tell_sample_alone(struct telling *telling, const struct perf_event *event)
{
	struct life *life = &telling->lives[event->thread];
	int64_t period_ns = period_of(telling, event);
	int64_t from_ns = MAX(event->time_ns - period_ns, telling->zero_ns);
	bool has_paused = life->has_begun && from_ns - life->last_ns > period_ns / 2;
	if (has_paused)
		put(telling, event->thread, life->last_ns, (struct record){ .kind = RECORD_OFF });
	if (has_paused || !life->has_begun)
		put(telling, event->thread, from_ns, (struct record){ RECORD_ON, .on.cpu = event->cpu });
	if (!life->has_begun)
		begin(telling, event->thread, from_ns, 0);
	put_sample(telling, event, period_ns);
	life->last_ns = event->time_ns;
}

static void tell_of_other(struct telling *telling, const struct perf_event *event)
{
	struct life *other = &telling->lives[event->other];
	if (!other->has_switches || event->other == event->thread)
		return;
	if (event->kind == PERF_FORK && !other->has_begun)
		begin(telling, event->other, event->time_ns,
		      telling->lives[event->thread].has_begun ? event->thread + 1 : 0);
	else if (event->kind != PERF_FORK && (other->is_on || !other->wake || other->wake->time_ns < other->last_ns))
		other->wake = event;
}

static void tell(struct telling *telling, const struct perf_event *event)
{
	struct life *life = &telling->lives[event->thread];
	if (life->has_switches && !life->is_on && event->kind != PERF_ON && event->is_afterwards)
		return;
	if (life->has_switches && !life->is_on && (!life->has_ended || event->kind == PERF_ON)) {
		bool is_missed = event->kind != PERF_ON && life->has_begun;
		int64_t ready_ns = life->wake ? MAX(life->wake->time_ns, life->last_ns) : life->last_ns;
		bool is_ready = life->wake || !life->off || life->off->kind == PERF_PREEMPTED;
		telling->missed_switches += is_missed;
		come_on(telling, event->thread, is_missed && is_ready ? ready_ns : event->time_ns, event->cpu);
	}
	if (event->kind >= PERF_WAKE)
		tell_of_other(telling, event);
	else if (event->kind == PERF_SAMPLE && life->has_switches)
		put_sample(telling, event, period_of(telling, event));
	else if (event->kind == PERF_SAMPLE)
		tell_sample_alone(telling, event);
	else if (event->kind != PERF_ON && life->is_on)
		go_off(telling, event);
	if (life->has_switches)
		life->last_ns = event->time_ns;
}

// The median time from one sample of a thread to its next.
static int64_t usual_period_ns(const struct perf_log *log)
{
	i64_vec steps = { 0 };
	const struct perf_event **latest = must_calloc(log->threads.count, sizeof *latest);
	vec_each(event, &log->events) {
		if (event->kind != PERF_SAMPLE)
			continue;
		if (event->period_ns > 0)
			vec_push(&steps, (int64_t)event->period_ns);
		else if (latest[event->thread])
			vec_push(&steps, event->time_ns - latest[event->thread]->time_ns);
		latest[event->thread] = event;
	}
	vec_sort(&steps, compare_times);
	int64_t period_ns = steps.count ? CLAMP(steps.items[steps.count / 2], 1, SECOND_NS) : MILLISECOND_NS;
	vec_deinit(&steps);
	free(latest);
	return period_ns;
}

static void warn(struct telling *telling)
{
	if (telling->missed_switches)
		import_warn(telling->import,
			    "%" PRIu64 " switches on to a core are missing, so time spent waiting for one counts as "
			    "running; add --switch-events to perf record, and --show-switch-events to perf script",
			    telling->missed_switches);
	if (telling->bare_wakes)
		import_warn(telling->import,
			    "wake-ups have no stacks, so one by a timer or a device is taken for the work of whichever "
			    "thread it interrupted; add -g to perf record");
}

void perf_log_put(struct perf_log *log, struct import *import)
{
	sort_by_time(&log->events);
	struct telling telling = { log, import, must_calloc(log->threads.count, sizeof *telling.lives),
				   .period_ns = usual_period_ns(log) };
	const struct perf_event *first = log->events.items;
	telling.zero_ns =
		first->time_ns - (first->kind == PERF_SAMPLE && !log->has_switches ? period_of(&telling, first) : 0);
	if (vec_last(&log->events)->time_ns - telling.zero_ns >= MAX_TIME_NS)
		import_fail(import, 0, "keep one recording in a file", "its times span more than four years");
	vec_each(event, &log->events) {
		const struct perf_thread *thread = &log->threads.items[event->thread];
		telling.lives[event->thread].has_switches |=
			thread->is_seen && thread->tid && event->kind >= PERF_ON && event->kind <= PERF_EXIT;
	}
	vec_each(event, &log->events) // A waker must be a thread that lives at the time.
		if (event->kind == PERF_WAKE && !telling.lives[event->thread].has_switches)
			event->kind = PERF_WAKE_BY_KERNEL;
	import->source.switches = log->has_switches;
	import_put_source(import);
	vec_each(event, &log->events)
		tell(&telling, event);
	for (uint32_t i = 0; i < log->threads.count; i++) {
		import->source.threads +=
			telling.lives[i].has_begun && (log->threads.items[i].tid || log->threads.count == 1);
		// Nothing waits for a CPU's idle task to end.
		if (telling.lives[i].has_begun && log->threads.items[i].tid)
			put(&telling, i, telling.lives[i].last_ns, (struct record){ .kind = RECORD_EXIT });
		else if (telling.lives[i].has_begun)
			put(&telling, i, telling.lives[i].last_ns, (struct record){ .kind = RECORD_OFF });
	}
	size_t cores = log->has_switches ? MAX(log->cpus.count, telling.most_running) : 0;
	import_put(import, (struct record){ RECORD_RUN, .run = { .millicores = 1000 * cores,
								 .period_ns = telling.period_ns,
								 .command = "" } });
	import_put_source(import); // Now with its counts.
	warn(&telling);
	free(telling.lives);
}

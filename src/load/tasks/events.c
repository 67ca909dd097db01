// Puts each thread's stretches among its events. A stretch without a strand is a wait, in which whatever the runtime
// did is dropped; but the short way from one strand to another that is ready already is the runtime's work.
#include "base/memory.h"
#include "load/tasks/weaver.h"

// What the runtime runs outside any task is worth a warning from this share of the samples.
#define NOTABLE_SHARE 0.02

struct rewriting {
	struct weaver *weaver;
	struct thread *thread;
	const struct lane *lane;
	const uint32_t *causes; // By strand: the last to end of those that it needs, looking through junctions.
	uint32_t *joiners;      // By thread, as are the next two.
	int64_t *join_times;
	bool *is_unfinished; // For a leader: a root of its process ends while it waits.
	bool *is_runtimes;   // By object.
	bool *is_placed;     // By strand.
	size_t next, next_sample;
	uint32_t task;
	struct event wait; // While `is_idle`.
	bool is_idle, drops_resume;
	size_t unseen_samples;
	VEC(struct event) events;
};

static uint32_t *causes_create(struct tasks *tasks)
{
	struct strand *strands = tasks->strands.items;
	uint32_t *causes = must_calloc(tasks->strands.count, sizeof *causes);
	for (size_t i = 1; i < tasks->strands.count; i++) {
		for (uint32_t k = 0; k < strands[i].need_count; k++) {
			uint32_t needed = tasks->needs.items[strands[i].first_need + k];
			needed = strands[needed].task ? needed : causes[needed];
			if (!causes[i] || strands[needed].to_ns > strands[causes[i]].to_ns)
				causes[i] = needed;
		}
	}
	return causes;
}

static bool is_in_program(const struct code *code, uint32_t stack)
{
	while (stack && stack_module(code, stack)->is_system && !stack_module(code, stack)->is_task_runtime)
		stack = stack_caller(code, stack);
	return stack && !stack_module(code, stack)->is_system;
}

// Grafts the samples of a strand. Returns whether those of a stretch without one show the program's own code at work.
static bool take_samples(struct rewriting *rewriting, int64_t to_ns)
{
	struct weaver *weaver = rewriting->weaver;
	struct thread *thread = rewriting->thread;
	size_t count = 0, in_program = 0;
	for (; rewriting->next_sample < thread->samples.count; rewriting->next_sample++, count++) {
		struct sample *sample = &thread->samples.items[rewriting->next_sample];
		if (sample->time_ns > to_ns)
			break;
		in_program += !rewriting->task && is_in_program(&weaver->draft->model->code, sample->stack);
		sample->stack = lineage_graft(&weaver->lineage, task_at(weaver, rewriting->task)->stack,
					      scope_of(weaver, rewriting->task)->body, sample->stack);
	}
	bool is_at_work = in_program >= 2 && 2 * in_program > count;
	rewriting->unseen_samples += is_at_work ? in_program : 0;
	return is_at_work;
}

static struct idle_cause idling_of(const struct rewriting *rewriting, const struct stretch *stretch,
				   const struct stretch *next)
{
	const struct strand *strands = rewriting->weaver->tasks->strands.items;
	if (!next) {
		uint32_t number = thread_number(rewriting->weaver->draft->model, rewriting->thread);
		return (struct idle_cause){ .ready_ns = rewriting->joiners[number] ? rewriting->join_times[number]
										   : INT64_MAX,
					    .waker = rewriting->joiners[number] };
	}
	const struct strand *cause = &strands[rewriting->causes[stretch->awaited ?: next->strand]];
	const struct strand *other = &strands[stretch->other];
	return (struct idle_cause){ cause->to_ns, other->to_ns, cause->thread, other->thread };
}

// Starting a team or a scheduler takes longer than finding a task, but is no wait either.
static bool is_dispatch(const struct rewriting *rewriting, const struct stretch *stretch, const struct stretch *next,
			const struct idle_cause *idling)
{
	if (!next || stretch == rewriting->lane->stretches.items || idling->ready_ns > stretch->from_ns)
		return false;
	const struct tasks *tasks = rewriting->weaver->tasks;
	bool is_own_fork = next->strand && strand_task(tasks, stretch[-1].strand)->is_root &&
			   !strand_task(tasks, next->strand)->is_root &&
			   idling->waker == tasks->strands.items[next->strand].thread;
	return next->from_ns - stretch->from_ns <= DISPATCH_NS || is_own_fork;
}

static void end_wait(struct rewriting *rewriting, int64_t time_ns)
{
	if (rewriting->is_idle)
		vec_push(&rewriting->events, (struct event){ .time_ns = time_ns, .kind = EVENT_RESUME });
}

static void place_stretch(struct rewriting *rewriting)
{
	struct weaver *weaver = rewriting->weaver;
	const struct thread *thread = rewriting->thread;
	const struct stretch *stretch = &rewriting->lane->stretches.items[rewriting->next++];
	const struct stretch *next = rewriting->next < rewriting->lane->stretches.count ? stretch + 1 : NULL;
	int64_t from_ns = MAX(stretch->from_ns, thread->from_ns), to_ns = next ? next->from_ns : INT64_MAX;
	end_wait(rewriting, from_ns);
	rewriting->is_idle = false;
	rewriting->task = weaver->tasks->strands.items[stretch->strand].task;
	bool is_at_work = take_samples(rewriting, to_ns);
	if (to_ns < thread->from_ns || from_ns > thread->to_ns || (!stretch->strand && to_ns == from_ns))
		return;
	rewriting->is_placed[stretch->strand] = true;
	if (to_ns > thread->to_ns && !rewriting->lane->is_worker && !task_at(weaver, rewriting->task)->is_root)
		rewriting->is_unfinished[thread->leader] = true;
	vec_push(&rewriting->events, (struct event){ .time_ns = from_ns,
						     .stack = stretch->strand ? stretch->stack : 0,
						     .value = stretch->strand,
						     .kind = EVENT_STRAND });
	if (stretch->strand || is_at_work)
		return;
	struct idle_cause idling = idling_of(rewriting, stretch, next);
	if (is_dispatch(rewriting, stretch, next, &idling))
		return;
	rewriting->is_idle = true;
	rewriting->wait = (struct event){ .time_ns = from_ns,
					  .stack = stretch->stack,
					  .value = (uint32_t)weaver->draft->tasks.idlings.count,
					  .kind = EVENT_WAIT,
					  .call = stretch->call };
	vec_push(&weaver->draft->tasks.idlings, idling);
	vec_push(&rewriting->events, rewriting->wait);
}

// The runtime yields, and takes locks of its own, as it hands tasks out. The replay does that afresh.
static bool is_runtimes(struct rewriting *rewriting, const struct event *event)
{
	const struct code *code = &rewriting->weaver->draft->model->code;
	if (event->kind == EVENT_RESUME)
		return rewriting->drops_resume;
	bool is_own = rewriting->is_runtimes[event->object] ||
		      (event->call == CALL_YIELD && stack_module(code, event->stack)->is_task_runtime);
	rewriting->drops_resume = event->kind == EVENT_WAIT ? is_own : rewriting->drops_resume;
	return is_own;
}

static void place_event(struct rewriting *rewriting, struct event event)
{
	struct weaver *weaver = rewriting->weaver;
	if (is_runtimes(rewriting, &event))
		return;
	if (event.kind == EVENT_WAIT)
		event.stack = lineage_graft(&weaver->lineage, task_at(weaver, rewriting->task)->stack,
					    scope_of(weaver, rewriting->task)->body, event.stack);
	if (!rewriting->is_idle) {
		vec_push(&rewriting->events, event);
	} else if (event.kind == EVENT_SPAWN || event.kind == EVENT_EXEC) {
		end_wait(rewriting, event.time_ns);
		vec_push(&rewriting->events, event);
		rewriting->wait.time_ns = event.time_ns;
		vec_push(&rewriting->events, rewriting->wait);
	}
}

static void rewrite(struct rewriting *rewriting, struct thread *thread)
{
	rewriting->thread = thread;
	rewriting->next = rewriting->next_sample = 0;
	rewriting->is_idle = rewriting->drops_resume = false;
	const struct lane *lane = rewriting->lane;
	place_stretch(rewriting);
	vec_each(event, &thread->events) {
		while (rewriting->next < lane->stretches.count &&
		       (event->kind == EVENT_STRAND ? lane->stretches.items[rewriting->next].move <= event->value
						    : lane->stretches.items[rewriting->next].from_ns < event->time_ns))
			place_stretch(rewriting);
		if (event->kind != EVENT_STRAND)
			place_event(rewriting, *event);
	}
	while (rewriting->next < lane->stretches.count)
		place_stretch(rewriting);
	vec_deinit(&thread->events);
	thread->events = (__typeof__(thread->events)){ rewriting->events.items, rewriting->events.count,
						       rewriting->events.capacity };
	rewriting->events = (__typeof__(rewriting->events)){ 0 };
}

// A runtime that shuts down wakes its workers, and joins them. An unlock may be a task's tail call, so only those who
// take a lock show whose it is.
static void survey_events(struct rewriting *rewriting, const struct model *model)
{
	threads_each(thread, model) {
		vec_each(event, &thread->events) {
			enum object_kind kind = event_object(model, event)->kind;
			if ((kind == OBJECT_MUTEX || kind == OBJECT_CONDITION) &&
			    (event->kind == EVENT_ACQUIRE || event->kind == EVENT_WAIT))
				rewriting->is_runtimes[event->object] |=
					stack_module(&model->code, event->stack)->is_task_runtime;
			if (event->kind != EVENT_WAIT || event->call != CALL_JOIN)
				continue;
			rewriting->joiners[event->value] = thread_number(model, thread);
			rewriting->join_times[event->value] = event->time_ns;
		}
	}
}

void place_stretches(struct weaver *weaver)
{
	struct model *model = weaver->draft->model;
	struct tasks *tasks = weaver->tasks;
	uint32_t *causes = causes_create(tasks);
	struct rewriting rewriting = { .weaver = weaver,
				       .causes = causes,
				       .joiners = must_calloc(model->threads.count, sizeof *rewriting.joiners),
				       .join_times = must_calloc(model->threads.count, sizeof *rewriting.join_times),
				       .is_unfinished = must_calloc(model->threads.count, sizeof(bool)),
				       .is_runtimes = must_calloc(model->objects.count, sizeof(bool)),
				       .is_placed = must_calloc(tasks->strands.count, sizeof(bool)) };
	survey_events(&rewriting, model);
	size_t samples = 0;
	threads_each(thread, model) {
		rewriting.lane = &weaver->lanes[thread_number(model, thread)];
		samples += thread->samples.count;
		if (rewriting.lane->takes_part)
			rewrite(&rewriting, thread);
	}
	for (size_t i = 1; i < tasks->strands.count; i++)
		tasks->strands.items[i].thread *= rewriting.is_placed[i];
	vec_each(team, &tasks->teams)
		team->is_unfinished = rewriting.is_unfinished[model->threads.items[team->root].leader];
	if ((double)rewriting.unseen_samples > NOTABLE_SHARE * (double)samples)
		model_warn(model,
			   "%.0f%% of the work ran under OpenMP or oneTBB but in no task that was recorded, so "
			   "predictions cannot move it to other threads",
			   100 * (double)rewriting.unseen_samples / (double)samples);
	free(causes);
	free(rewriting.joiners);
	free(rewriting.join_times);
	free(rewriting.is_unfinished);
	free(rewriting.is_placed);
	free(rewriting.is_runtimes);
}

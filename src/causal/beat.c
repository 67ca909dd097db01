#include "causal/beat.h"

#include "analysis/words.h"
#include "base/memory.h"

#include <math.h>

// A thread that does less of the work, and sleeps, ticks by the clock.
#define IDLE_SHARE 0.02
#define IRREGULAR 1.5

enum {
	SLICES = 8,
	FEWEST_BEATS = 5,
};

struct rhythm {
	struct beat beat;
	double slices[SLICES]; // Units in each part of the recording.
};

// Waits for conditions, polls and futexes are left out: how often they happen depends on timing. The number is how much
// each other kind is distrusted. Output is what a program is for; a lock may be taken any number of times for it.
static const struct {
	const char *words;
	double penalty;
} kinds[CALL_COUNT] = {
	[CALL_WRITE] = { "bytes written", 0 }, [CALL_READ] = { "bytes read", 0.05 },
	[CALL_BARRIER] = { "barrier", 0 },     [CALL_ACCEPT] = { "accept", 0.1 },
	[CALL_JOIN] = { "join", 0.1 },         [CALL_CHILD] = { "wait for a child", 0.3 },
	[CALL_UNKNOWN] = { "wake-up", 0.2 },   [CALL_LOCK] = { "lock", 0.4 },
	[CALL_TEAM] = { "parallel work", 0 },
};

// The end of a root's wait for tasks, or of a barrier in a parallel region.
static bool follows_team(const struct tasks *tasks, const struct event *event)
{
	const struct task *task = strand_task(tasks, event->value);
	const struct strand *strand = &tasks->strands.items[event->value];
	if (task->is_root || task->kind != TASK_SHARE || strand->need_count != 1)
		return task->is_root && strand->team;
	return !tasks->strands.items[tasks->needs.items[strand->first_need]].task &&
	       event->stack != tasks->sites.items[task->site].stack;
}

// Its `count` is 0 for an event that is no beat.
static struct beat beat_of(const struct model *model, const struct thread *thread, const struct event *event)
{
	struct beat beat = { CALL_LOCK, stack_owner(&model->code, event_site(model, event)), 1, 1 };
	enum object_kind kind = event_object(model, event)->kind;
	if (event->kind == EVENT_BATCH)
		beat.count = beat.units = (double)thread->details.items[event->value].batch.count;
	else if (event->kind == EVENT_STRAND && follows_team(&model->tasks, event))
		beat.call = CALL_TEAM;
	else if (event->kind == EVENT_WAKE && kind != OBJECT_FUTEX)
		beat.call = CALL_UNKNOWN;
	else if (event->kind == EVENT_RESUME && event->status == STATUS_OK && !(event->flags & EVENT_UNFINISHED) &&
		 event->call != CALL_UNKNOWN && !is_task_call(event->call) && kind != OBJECT_TIMER)
		beat.call = event->call == CALL_READ_LOCK ? CALL_LOCK : (enum call)event->call;
	else if (event->kind != EVENT_ACQUIRE || !object_is_lock(event_object(model, event)))
		beat.count = 0;
	if (beat.call == CALL_READ || beat.call == CALL_WRITE)
		beat.units = event->value;
	if (!kinds[beat.call].words || !beat.stack)
		beat.count = 0;
	return beat;
}

static bool ticks_by_clock(const struct thread *thread, double ran_ns)
{
	double asleep_ns = 0;
	vec_each(event, &thread->events)
		if (event->kind == EVENT_RESUME && (event->call == CALL_SLEEP || event->status == STATUS_TIMEOUT))
			asleep_ns += (double)(event->time_ns - event[-1].time_ns);
	return (double)thread->state_ns[STATE_RUNNING] < IDLE_SHARE * ran_ns &&
	       asleep_ns > 0.9 * (double)(thread->to_ns - thread->from_ns);
}

// Lower is better: the spread between the parts of the recording, relative to their mean.
static double score_of(const struct rhythm *rhythm)
{
	double mean = rhythm->beat.units / SLICES, variance = 0;
	for (int i = 0; i < SLICES; i++)
		variance += pow(rhythm->slices[i] - mean, 2) / SLICES;
	if (rhythm->beat.count < FEWEST_BEATS || mean <= 0 || sqrt(variance) / mean > IRREGULAR)
		return INFINITY;
	return sqrt(variance) / mean + kinds[rhythm->beat.call].penalty;
}

struct beat beat_find(const struct model *model)
{
	double ran_ns = 0;
	threads_each(thread, model)
		ran_ns += (double)thread->state_ns[STATE_RUNNING];
	VEC(struct rhythm) rhythms = { 0 };
	struct map numbers = { 0 };
	threads_each(thread, model) {
		if (ticks_by_clock(thread, ran_ns))
			continue;
		vec_each(event, &thread->events) {
			struct beat beat = beat_of(model, thread, event);
			if (!beat.count)
				continue;
			uint32_t number = map_number(&numbers, model->code.stacks.items[beat.stack].frame, beat.call);
			vec_extend(&rhythms, number);
			struct rhythm *rhythm = &rhythms.items[number - 1];
			double share =
				(double)(event->time_ns - model->from_ns) / (double)(model->to_ns - model->from_ns + 1);
			rhythm->slices[CLAMP((int)(share * SLICES), 0, SLICES - 1)] += beat.units;
			beat.count += rhythm->beat.count;
			beat.units += rhythm->beat.units;
			rhythm->beat = beat;
		}
	}
	struct beat best = { 0 };
	double best_score = INFINITY;
	vec_each(rhythm, &rhythms) {
		if (score_of(rhythm) < best_score) {
			best_score = score_of(rhythm);
			best = rhythm->beat;
		}
	}
	vec_deinit(&rhythms);
	map_deinit(&numbers);
	return best;
}

char *beat_name(const struct model *model, const struct beat *beat)
{
	struct string_set texts = { 0 };
	const char *place = place_label(&texts, model, beat->stack);
	char *name = must_format("%s %s %s", kinds[beat->call].words, place ? "at" : "in",
				 place ? place : function_label(&texts, model, beat->stack));
	string_set_deinit(&texts);
	return name;
}

#include "analysis/causal/validity.h"

#include "analysis/latency/subject.h"
#include "base/duration.h"

#include <math.h>

#define CROWDED_LIMIT 0.15
#define HINDERED_LIMIT 0.1
#define COUNTED_LIMIT 0.1
#define UNSEEN_LIMIT 0.1
#define PACED_LIMIT 0.25
// The usual periods of live sampling, with perf events and at the kernel's tick.
#define PULSE_NS MILLISECOND_NS
#define TICK_NS (4 * MILLISECOND_NS)

enum {
	PROBES = 1000
};

static double crowded_share(const struct model *model)
{
	double wanted = 0, excess = 0;
	for (int probe = 0; probe < PROBES; probe++) {
		int64_t time_ns =
			model->from_ns + (int64_t)((double)(model->to_ns - model->from_ns) * (probe + 0.5) / PROBES);
		double count = 0;
		threads_each(thread, model)
			count += thread->from_ns <= time_ns && time_ns < thread->to_ns && thread->spans.count &&
				 thread_span_at(thread, time_ns)->state != STATE_WAITING;
		wanted += count;
		excess += fmax(count - model->cores, 0);
	}
	return excess > 0 ? excess / wanted : 0;
}

static double hindered_share(const struct replay *replay)
{
	const struct model *model = replay->plan.model;
	double preempted_ns = 0, length_ns = 1, ran_ns = 0;
	vec_each(experiment, &model->experiments.all) {
		preempted_ns += (double)experiment->preempted_ns;
		length_ns += (double)(experiment->length_ns - MIN(experiment->delay_ns, experiment->length_ns));
	}
	threads_each(thread, model)
		ran_ns += (double)(thread->state_ns[STATE_RUNNING] + thread->state_ns[STATE_RUNNABLE]);
	double busy_count = fmax(ran_ns / (double)(model->to_ns - model->from_ns + 1), 1);
	return fmax(fmin(replay->doubts.stranded, replay->doubts.crowded),
		    fmin(preempted_ns / length_ns / busy_count, 1));
}

// The runtime knows of a block outside its calls only by a gap in the samples, so it misses a period of each.
static double unseen_share(const struct model *model)
{
	int64_t period_ns = PULSE_NS;
	vec_each(experiment, &model->experiments.all)
		if (experiment->question != BASELINE && experiment->sampler == SAMPLER_TIMER)
			period_ns = TICK_NS;
	double most_ns = 0;
	threads_each(thread, model) {
		double missed_ns = 0;
		vec_each(block, &thread->blocks)
			if (block->cause == CAUSE_UNEXPLAINED && block->call == CALL_UNKNOWN)
				missed_ns += (double)MIN(block->to_ns - block->from_ns, period_ns);
		most_ns = fmax(most_ns, missed_ns);
	}
	return model->threads.count > 2 ? most_ns / (double)(model->to_ns - model->from_ns + 1) : 0;
}

// Whether a thread that does a good part of the work also spends much of the run sleeping to a schedule.
static bool keeps_schedule(const struct model *model)
{
	double ran_ns = 0;
	threads_each(thread, model)
		ran_ns += (double)thread->state_ns[STATE_RUNNING];
	threads_each(thread, model) {
		double paced_ns = 0;
		vec_each(event, &thread->events)
			if (event->kind == EVENT_RESUME &&
			    ((event->flags & EVENT_PACED) || event_object(model, event)->kind == OBJECT_TIMER))
				paced_ns += (double)(event->time_ns - event[-1].time_ns);
		if (paced_ns > PACED_LIMIT * (double)(model->to_ns - model->from_ns) &&
		    (double)thread->state_ns[STATE_RUNNING] > 0.05 * ran_ns)
			return true;
	}
	return false;
}

struct validity validity_find(const struct replay *replay, struct answer *answer)
{
	const struct model *model = replay->plan.model;
	struct subject subject;
	subject_init(&subject, replay, answer, "");
	struct validity validity = { crowded_share(model), hindered_share(replay), replay->doubts.counted,
				     unseen_share(model),
				     (subject_is_server(&subject) && replay->plan.service.arrivals.count > 1) ||
					     keeps_schedule(model) };
	subject_deinit(&subject);
	if (validity.crowded > CROWDED_LIMIT)
		answer_warn(
			answer,
			"more threads were runnable than there are cores (%g), so a delay changes who gets a core, and "
			"live gains decide nothing; run with fewer threads or on more cores, or go by taut whatif",
			model->cores);
	else if (validity.hindered > HINDERED_LIMIT)
		answer_warn(answer,
			    "other programs, or more threads than there are cores, kept threads from running, so live "
			    "gains decide nothing; experiment on a quieter machine, or with fewer threads");
	if (validity.counted > COUNTED_LIMIT)
		answer_warn(answer, "some locks are taken so often that keeping account of delays slows them, and live "
				    "gains decide nothing; go by taut whatif and taut locks");
	if (validity.unseen > UNSEEN_LIMIT)
		answer_warn(answer, "a thread often blocks briefly outside any call that taut sees, and delays cannot "
				    "follow such waits, so live gains decide nothing; show the hand-overs with "
				    "TAUT_SEND and TAUT_RECEIVE, and go by taut whatif");
	if (validity.is_driven)
		answer_warn(
			answer,
			"requests from outside or a schedule set this program's pace, and they cannot be delayed, so "
			"live gains in throughput are too high; measure a span's latency, or start the client in the "
			"same command");
	return validity;
}

double validity_doubt(const struct validity *validity)
{
	return (validity->crowded > CROWDED_LIMIT ? fmin(2 * validity->crowded, 1) : 0) +
	       (validity->hindered > HINDERED_LIMIT ? validity->hindered : 0) +
	       (validity->counted > COUNTED_LIMIT ? fmin(validity->counted, 1) : 0) +
	       (validity->unseen > UNSEEN_LIMIT ? fmin(2 * validity->unseen, 1) : 0);
}

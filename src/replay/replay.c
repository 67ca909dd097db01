#include "replay/replay.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "replay/tasks/scheduler.h"

#include <math.h>
#include <pthread.h>

// This share of the inferred callers is taken to be wrong, however sure their inference was.
#define LEAST_INFERENCE_DOUBT 0.05
// With less of the run unexplained, it is not worth a replay to find how much of that holds it back.
#define LEAST_BLIND_SHARE 0.05

enum {
	MAX_DOUBTED_POOLS = 8
};

struct trial {
	enum rules rules;
	struct factor_options options;
	struct outcome outcome;
};

struct trials {
	const struct plan *plan;
	const struct change *change;
	struct trial *items;
};

static struct outcome run(const struct plan *plan, const struct change *change, const struct trial *trial,
			  struct course *course)
{
	struct factors factors;
	factors_init(&factors, plan, change, trial->options);
	struct outcome outcome = simulate(
		plan, (struct simulation_options){
			      .change = change, .factors = &factors, .rules = trial->rules, .course = course });
	factors_deinit(&factors);
	outcome.wall_ns = fmax(outcome.wall_ns, 1);
	return outcome;
}

static void run_job(void *context, size_t index)
{
	struct trials *trials = context;
	trials->items[index].outcome = run(trials->plan, trials->change, &trials->items[index], NULL);
}

static void find_baselines(struct replay *replay)
{
	const struct model *model = replay->plan.model;
	struct trial items[] = { { .rules = RULES_LIKELY },
				 { .rules = RULES_TIGHT },
				 { .rules = RULES_LOOSE },
				 { .options.keeps_overhead = true } };
	parallel_for(RULES_COUNT + 1, run_job, &(struct trials){ &replay->plan, &(struct change){ 0 }, items });
	for (int rules = 0; rules < RULES_COUNT; rules++)
		replay->baselines_ns[rules] = items[rules].outcome.wall_ns;
	replay->costly_ns = items[RULES_COUNT].outcome.wall_ns;
	replay->mismatch = replay->costly_ns / (double)MAX(model->to_ns - model->from_ns, 1) - 1;
	replay->stalls = items[RULES_LIKELY].outcome.stalls;
	replay->first_done_ns = items[RULES_LIKELY].outcome.first_done_ns;
}

// Threads that get stuck and fall behind the recording when they share their tasks, and not otherwise, were no pool.
static void doubt_pools(struct replay *replay)
{
	vec_each(pool, &replay->plan.pools) {
		if (!pool->is_certain || !replay->stalls || replay->mismatch < MISMATCH_LIMIT)
			continue;
		struct replay before = *replay;
		pool->is_certain = false;
		find_baselines(replay);
		if (fabs(replay->mismatch) > before.mismatch / 2) {
			*replay = before;
			pool->is_certain = true;
		}
	}
}

static double blind_share(const struct replay *replay)
{
	const struct doubts *doubts = &replay->doubts;
	if (doubts->unexplained < LEAST_BLIND_SHARE)
		return 0;
	struct limit limit = replay_limit(replay, &(struct change){ 0 });
	return fmax(limit.kind == LIMIT_UNEXPLAINED ? limit.share : 0, fmin(doubts->unseen, doubts->unexplained));
}

static double timed_out_share(const struct replay *replay)
{
	bool has_any = false;
	vec_each(part, &replay->plan.parts)
		has_any |= part->gave_up;
	if (!has_any)
		return 0;
	struct trial trial = { .options.drops_time_outs = true };
	return 1 - run(&replay->plan, &(struct change){ 0 }, &trial, NULL).wall_ns / replay->baselines_ns[RULES_LIKELY];
}

void replay_init(struct replay *replay, const struct model *model)
{
	progress_announce("Preparing the replay", 0);
	plan_init(&replay->plan, model);
	progress_announce("Preparing the replay", 0.7);
	replay->doubts = doubts_find(model);
	find_baselines(replay);
	if (replay->plan.pools.count <= MAX_DOUBTED_POOLS)
		doubt_pools(replay);
	replay->blind = blind_share(replay);
	replay->timed_out = timed_out_share(replay);
}

void replay_deinit(struct replay *replay)
{
	plan_deinit(&replay->plan);
}

double replay_gain(const struct replay *replay, const struct change *change)
{
	return 1 - run(&replay->plan, change, &(struct trial){ 0 }, NULL).wall_ns / replay->baselines_ns[RULES_LIKELY];
}

static bool changes_nothing(const struct replay *replay, const struct change *change)
{
	for (size_t i = 0; i < change->speed_up_count; i++)
		if (change->speed_ups[i].by != 0)
			return false;
	for (size_t i = 0; i < change->spread_count; i++)
		if (change->spreads[i].ways > 1)
			return false;
	if (change->team_size || resizes_teams(replay->plan.model, change))
		return false;
	return (change->cores <= 0 || change->cores == replay->plan.model->cores) && !change->workers &&
	       !change->sets_latency;
}

// For what no simulation tries: the scheduler's whims, the machine's noise, and whatever the trace is missing.
static void widen(const struct replay *replay, const struct change *change, size_t stalls,
		  struct prediction *prediction)
{
	const struct doubts *doubts = &replay->doubts;
	double size = fabs(prediction->gain);
	double mismatch = fabs(replay->mismatch);
	double margin = 0.004 + 0.03 * size;
	margin += mismatch * (mismatch > MISMATCH_LIMIT ? fmin(0.25 + 2 * size, 1) : 0.25 + size);
	margin += (doubts->stolen + doubts->stranded) * size;
	margin += doubts->lost > 0 ? 0.01 + sqrt(doubts->lost) * (0.25 + size) : 0;
	margin += doubts->counted * (0.1 + size);
	margin += fmin(0.002 * (double)stalls, 0.05);
	// More threads at once share caches and memory, which the replay leaves out; fewer do so less.
	double parallel_change = change->cores > 0 || change->workers || change->team_size || change->spread_count
					 ? 0.005 + 0.04 * fmin(size, 1) * (1 - prediction->gain)
					 : 0;
	prediction->low -= margin + parallel_change;
	prediction->high = fmin(prediction->high + margin + parallel_change, 1);
	// Such waits keep their length in the replay, but may really follow the number of cores.
	double with_cores = change->cores > 0 ? replay->blind * (1 - replay->plan.model->cores / change->cores) : 0;
	prediction->low = with_cores < 0 ? fmin(prediction->low, with_cores) : prediction->low;
	prediction->high = with_cores > 0 ? fmax(prediction->high, with_cores) : prediction->high;
	// A thread that spins or blocks unseen may spend whatever it saves on more of the same.
	double hidden = fmin(4 * (doubts->spinning + doubts->unexplained + doubts->unseen + doubts->atomic), 1);
	if (hidden > 0.08 && prediction->low > 0)
		prediction->low *= 1 - hidden;
}

// A gain grows at most in proportion to its target's time.
static void widen_for_stacks(const struct model *model, const struct change *change, struct prediction *prediction)
{
	double less = 0;
	double more = 0;
	for (size_t i = 0; i < change->speed_up_count; i++) {
		struct stack_doubts doubts = doubts_of_stacks(model, change->speed_ups[i].target);
		double wrong = doubts.inferred * (LEAST_INFERENCE_DOUBT + model->inference_doubt);
		less = fmax(less, wrong);
		more = fmax(more, wrong + doubts.cut);
	}
	double gain = prediction->gain;
	prediction->low -= gain > 0 ? gain * less : -gain * more;
	prediction->high += gain > 0 ? gain * more : -gain * less;
}

// A recording that was cut short does not show which of its threads the run waits for in the end. It may be the one
// that gains most. A server's threads go by their requests instead.
static double gain_hidden_by_cut(const struct replay *replay, const struct outcome *outcome, double gain)
{
	if (replay->plan.service.arrivals.count > 1 ||
	    replay->first_done_ns < 0.8 * replay->baselines_ns[RULES_LIKELY] ||
	    outcome->first_done_ns >= outcome->wall_ns)
		return 0;
	return fmax(1 - outcome->first_done_ns / replay->first_done_ns - gain, 0);
}

struct prediction replay_predict(const struct replay *replay, const struct change *change)
{
	const double *baselines_ns = replay->baselines_ns;
	struct prediction prediction = { .baseline_ns = baselines_ns[RULES_LIKELY],
					 .predicted_ns = baselines_ns[RULES_LIKELY] };
	if (changes_nothing(replay, change))
		return prediction;
	struct trial items[] = {
		{ .rules = RULES_LIKELY },
		{ .rules = RULES_TIGHT },
		{ .rules = RULES_LOOSE, .options.hidden_waits_follow = replay->plan.model->threads.count > 2 },
		{ .options.sampling_errors = -RANGE_ERRORS },
		{ .options.sampling_errors = RANGE_ERRORS },
	};
	size_t count = change->speed_up_count || change->spread_count ? RULES_COUNT + 2 : RULES_COUNT;
	parallel_for(count, run_job, &(struct trials){ &replay->plan, change, items });

	prediction.predicted_ns = items[RULES_LIKELY].outcome.wall_ns;
	prediction.gain = 1 - prediction.predicted_ns / prediction.baseline_ns;
	double least[2] = { 0, 0 }; // Departures from the likeliest gain, by rules and by sampling.
	double most[2] = { 0, 0 };
	for (size_t i = 1; i < count; i++) {
		double departure = 1 - items[i].outcome.wall_ns / baselines_ns[items[i].rules] - prediction.gain;
		least[i >= RULES_COUNT] = fmin(least[i >= RULES_COUNT], departure);
		most[i >= RULES_COUNT] = fmax(most[i >= RULES_COUNT], departure);
	}
	prediction.rules_width = most[0] - least[0];
	prediction.low = prediction.gain + least[0] + least[1];
	prediction.cut_width = gain_hidden_by_cut(replay, &items[RULES_LIKELY].outcome, prediction.gain);
	prediction.high = prediction.gain + fmax(most[0], prediction.cut_width) + most[1];
	widen_for_stacks(replay->plan.model, change, &prediction);
	widen(replay, change, items[RULES_LIKELY].outcome.stalls, &prediction);
	return prediction;
}

struct outcome replay_course(const struct replay *replay, const struct change *change, struct course *course)
{
	*course = (struct course){ 0 };
	return run(&replay->plan, change, &(struct trial){ 0 }, course);
}

struct limit replay_limit(const struct replay *replay, const struct change *change)
{
	// A course takes 40 bytes a step, so those of a large plan are kept one at a time, however many cores ask.
	static pthread_mutex_t one_large_course = PTHREAD_MUTEX_INITIALIZER;
	bool is_large = replay->plan.op_count > 1 << 22;
	if (is_large)
		pthread_mutex_lock(&one_large_course);
	struct course course;
	replay_course(replay, change, &course);
	struct limit limit = limit_find(&replay->plan, &course, change);
	course_deinit(&course);
	if (is_large)
		pthread_mutex_unlock(&one_large_course);
	return limit;
}

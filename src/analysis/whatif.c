#include "analysis/whatif.h"

#include "analysis/latency/latency.h"
#include "analysis/needs.h"
#include "analysis/pools.h"
#include "analysis/tasks/tasks.h"
#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

// A range wider than this is no prediction.
#define USELESS_WIDTH 0.15
#define NOTABLE_GAIN 0.02
#define SLOWEST_PERCENT (-1e6)

struct error *speed_up_parse(const char *text, char **name, double *by)
{
	const char *equals = strrchr(text, '=');
	char *end = NULL;
	double percent = equals ? strtod(equals + 1, &end) : 0;
	if (!equals || end == equals + 1 || (*end && strcmp(end + (*end == ' '), "%") != 0))
		return error_as_usage(error_with_remedy(error_create("'%s' does not say how much faster", text),
							"write TARGET=P%%, as in --faster parse=50%%"));
	if (!(percent <= 100 && percent >= SLOWEST_PERCENT))
		return error_as_usage(
			error_with_remedy(error_create("'%s' is out of range", text),
					  "100%% removes all of a target's time, 50%% half, and -100%% doubles it"));
	*by = percent / 100;
	*name = must_format("%.*s", (int)(equals - text), text);
	return NULL;
}

static struct error *parse_speed_up(const struct model *model, const char *text, struct target *target, double *by)
{
	char *name = NULL;
	struct error *error = speed_up_parse(text, &name, by);
	if (!error)
		error = target_init(target, model, name);
	free(name);
	return error;
}

static struct error *parse_spread(const struct model *model, const char *text, struct target *target, uint32_t *ways)
{
	const char *equals = strrchr(text, '=');
	char *end = NULL;
	long number = equals ? strtol(equals + 1, &end, 10) : 0;
	if (!equals || *end || number < 1 || number > MAX_WORKERS)
		return error_as_usage(error_with_remedy(error_create("'%s' does not say how many ways", text),
							"write TARGET=N, with N up to %d, as in --parallelize parse=8",
							MAX_WORKERS));
	*ways = (uint32_t)number;
	char *name = must_format("%.*s", (int)(equals - text), text);
	struct error *error = target_init(target, model, name);
	free(name);
	return error;
}

struct error *supposition_init(struct supposition *supposition, const struct replay *replay,
			       const struct question *question)
{
	*supposition = (struct supposition){
		.change = { .cores = question->cores, .workers = question->workers },
		.targets = must_calloc(question->faster_count + question->spread_count, sizeof *supposition->targets),
		.spreads = must_calloc(question->spread_count, sizeof *supposition->spreads),
		.speed_ups = must_calloc(question->faster_count, sizeof *supposition->speed_ups)
	};
	struct change *change = &supposition->change;
	change->speed_ups = supposition->speed_ups;
	change->spreads = supposition->spreads;
	if (has_tasks(&replay->plan.model->tasks) && !question->pool) {
		change->team_size = change->workers;
		change->workers = 0;
	}
	struct error *error = NULL;
	change->sets_latency = question->sets_latency;
	change->latency_ns = (double)question->latency_ns;
	if (question->sets_latency && replay->plan.model->messages.calls.count == 1)
		error = error_as_usage(error_with_remedy(
			error_create("--net-latency is for MPI programs, and this trace has no MPI call"),
			"record one with: taut record -- mpirun -n 2 PROGRAM"));
	else if (question->workers > MAX_WORKERS)
		error = error_as_usage(error_create("a pool can be given at most %d workers", MAX_WORKERS));
	else if (change->workers)
		error = pool_choose(&replay->plan, question->pool, &change->pool);
	for (size_t i = 0; !error && i < question->faster_count; i++) {
		supposition->speed_ups[i].target = &supposition->targets[i];
		error = parse_speed_up(replay->plan.model, question->faster[i], &supposition->targets[i],
				       &supposition->speed_ups[i].by);
		change->speed_up_count += !error;
	}
	for (size_t i = 0; !error && i < question->spread_count; i++) {
		struct target *target = &supposition->targets[question->faster_count + i];
		supposition->spreads[i].target = target;
		error = parse_spread(replay->plan.model, question->spread[i], target, &supposition->spreads[i].ways);
		change->spread_count += !error;
	}
	if (error)
		supposition_deinit(supposition);
	return error;
}

void supposition_deinit(struct supposition *supposition)
{
	for (size_t i = 0; i < supposition->change.speed_up_count + supposition->change.spread_count; i++)
		target_deinit(&supposition->targets[i]);
	free(supposition->targets);
	free(supposition->speed_ups);
	free(supposition->spreads);
}

static void warn_of_buffers(const struct replay *replay, struct change change, double gain, struct answer *answer)
{
	change.grows_buffers = true;
	double grown_gain = replay_gain(replay, &change);
	if (grown_gain > gain + NOTABLE_GAIN)
		answer_warn(
			answer,
			"this keeps the recorded number of buffers, which holds the added workers back; if the program "
			"sizes its buffers by its workers, the gain is %.0f%%",
			100 * grown_gain);
}

static const char *why_wide(const struct replay *replay, const struct prediction *prediction)
{
	if (replay->blind > USELESS_WIDTH / 2)
		return ", depending on what its unexplained waits were for";
	if (prediction->cut_width > USELESS_WIDTH / 2)
		return ", depending on which threads the run waits for in the end, which was not recorded";
	if (replay->timed_out > USELESS_WIDTH / 2)
		return ", depending on whether its waits would still time out";
	if (stopped_thread(&replay->plan) && prediction->rules_width > USELESS_WIDTH / 2)
		return ", depending on whether its threads work until they are told to stop";
	return prediction->rules_width > USELESS_WIDTH / 2
		       ? ", depending on waits that never happened in it, such as for a queue that was never full"
		       : "";
}

struct error *whatif_answer(const struct replay *replay, const struct question *question, struct answer *answer)
{
	const struct model *model = replay->plan.model;
	struct supposition supposition;
	struct error *error = supposition_init(&supposition, replay, question);
	if (error)
		return error;
	const struct change *change = &supposition.change;
	struct prediction prediction = replay_predict(replay, change);
	struct limit limit = replay_limit(replay, change);

	warn_of_replay(answer, replay);
	if (change->cores > 0)
		warn_of_assumed_cores(answer, model);
	if (prediction.high - prediction.low > USELESS_WIDTH * fmax(1, 1 - prediction.gain))
		answer_warn(answer, "I cannot tell from this recording: the gain lies anywhere from %.0f%% to %.0f%%%s",
			    round(100 * prediction.low) + 0.0, 100 * prediction.high, why_wide(replay, &prediction));
	if (change->workers && !replay->plan.pools.items[change->pool].is_certain)
		answer_warn(answer, "the recording does not show that these workers share their tasks; the prediction "
				    "assumes that they could");
	if (change->workers)
		warn_of_buffers(replay, *change, prediction.gain, answer);
	answer_set(answer, "recorded_ns", UNIT_NS, cell_integer(model->to_ns - model->from_ns));
	answer_set(answer, "baseline_ns", UNIT_NS, cell_integer(llround(prediction.baseline_ns)));
	answer_set(answer, "mismatch", UNIT_FRACTION, cell_real(replay->mismatch));
	answer_set(answer, "predicted_ns", UNIT_NS, cell_integer(llround(prediction.predicted_ns)));
	answer_set(answer, "gain", UNIT_FRACTION, cell_real(prediction.gain));
	answer_set(answer, "low", UNIT_FRACTION, cell_real(prediction.low));
	answer_set(answer, "high", UNIT_FRACTION, cell_real(prediction.high));
	answer_set(answer, "limit", UNIT_TEXT, cell_text(limit_label(&answer->texts, model, &limit)));
	answer_set(answer, "limit_kind", UNIT_TEXT, cell_text(limit_kind_name(limit.kind)));
	if (change->workers)
		pools_add_table(&replay->plan, answer, change->pool);
	tasks_add_to_whatif(replay, change, answer);
	if (needs_are_met(model, "latency"))
		latency_add_to_whatif(replay, change, answer);
	supposition_deinit(&supposition);
	return NULL;
}

#include "analysis/causal/causal.h"

#include "analysis/causal/estimate.h"
#include "analysis/causal/pooled.h"
#include "analysis/causal/validity.h"
#include "base/memory.h"
#include "replay/service/latency.h"

#include <math.h>
#include <string.h>

// The method's own error, which more experiments do not shrink: a constant, and a share of the delays.
#define LEAST_MARGIN 0.005
#define FINE_MARGIN 0.03
#define COARSE_MARGIN 0.08
// A prediction is confirmed by an interval that reaches no further than this from it.
#define CONFIRMING_DISTANCE 0.08
#define NO_MEASURE UINT32_MAX

enum {
	MAX_FINDINGS = 2000, // A trace may list any number of questions, and each costs some replays.
};

struct finding {
	const struct live_question *question;
	const struct live_measure *measure; // NULL if nothing was measured.
	struct estimate estimate;
	double low, high;
	bool is_doubtful;
	struct prediction predicted; // Its gain is NaN if the recording cannot tell.
	double best_gain;            // Of its target.
	bool lacks_interval;         // At that same speed-up.
};
typedef VEC(struct finding) finding_vec;

static void predict_latency(const struct replay *replay, const struct change *change, struct finding *finding)
{
	const struct service *service = &replay->plan.service;
	for (size_t i = 0; i < service->series.count; i++) {
		const struct series *series = &service->series.items[i];
		if (series->kind != SERIES_SPAN ||
		    strcmp(replay->plan.model->objects.items[series->object].name, finding->measure->point) != 0)
			continue;
		struct measures *before = measures_replayed(replay, &(struct change){ 0 });
		double before_ns = before[i].values[MEASURE_MEAN_NS];
		free(before);
		struct outlook after;
		outlook_init(&after, replay, change);
		finding->predicted.gain = 1 - after.likely[i].values[MEASURE_MEAN_NS] / before_ns;
		finding->predicted.low = 1 - after.high[i].values[MEASURE_MEAN_NS] / before_ns;
		finding->predicted.high = 1 - after.low[i].values[MEASURE_MEAN_NS] / before_ns;
		outlook_deinit(&after);
	}
}

static void predict(const struct replay *replay, struct finding *finding)
{
	finding->predicted = (struct prediction){ .gain = NAN, .low = NAN, .high = NAN };
	struct target target;
	struct error *unknown = target_init(&target, replay->plan.model, finding->question->target);
	error_destroy(unknown);
	if (unknown)
		return;
	struct change change = { .speed_ups = &(struct speed_up){ &target, finding->question->by },
				 .speed_up_count = 1 };
	if (finding->measure && finding->measure->is_latency)
		predict_latency(replay, &change, finding);
	else
		finding->predicted = replay_predict(replay, &change);
	target_deinit(&target);
}

static void set_interval(struct finding *finding, const struct validity *validity)
{
	const struct estimate *estimate = &finding->estimate;
	double doubt = validity_doubt(validity);
	bool is_overstated = validity->is_driven && !finding->measure->is_latency;
	// What one thread saves may be a far greater share of a latency than of the run.
	double effect = fmax(estimate->delay_share, fabs(estimate->gain));
	double margin = estimate->noise + LEAST_MARGIN +
			effect * (doubt + (estimate->has_coarse_samples ? COARSE_MARGIN : FINE_MARGIN));
	finding->low = estimate->gain - margin - (is_overstated ? estimate->delay_share : 0);
	finding->high = isfinite(margin) ? fmin(estimate->gain + margin, 1) : NAN;
	finding->is_doubtful = doubt > 0 || is_overstated;
}

static bool never_ran(const struct finding *finding)
{
	return finding->estimate.count && finding->question->by > 0 && finding->estimate.delay_share == 0;
}

static const char *verdict_of(const struct finding *finding)
{
	const struct prediction *predicted = &finding->predicted;
	if (finding->is_doubtful || never_ran(finding) || !isfinite(finding->low + predicted->gain))
		return "undecided";
	if (finding->low > predicted->high || finding->high < predicted->low)
		return "contradicted";
	bool is_near = fmax(finding->high - predicted->gain, predicted->gain - finding->low) <= CONFIRMING_DISTANCE;
	return is_near ? "confirmed" : "undecided";
}

static const char *remark_on(const struct finding *finding)
{
	const struct prediction *predicted = &finding->predicted;
	if (never_ran(finding))
		return "it never ran during the experiments";
	if (finding->estimate.count < FEWEST_EXPERIMENTS)
		return "too few experiments";
	if (finding->is_doubtful)
		return "the method does not hold here";
	if (finding->question->by > 0 && finding->high < 0)
		return "contention: when it is faster, its threads come back sooner to compete for a lock or the like, "
		       "and hold up the work that matters";
	if (isnan(predicted->gain))
		return "the recording gives no prediction to compare";
	if (finding->low > predicted->high)
		return "it gains more than the replay saw: the recorded part was unlike the rest, or hid a dependency";
	if (finding->high < predicted->low)
		return "it gains less than the replay saw: the recorded part was unlike the rest, or hid a limit";
	if (strcmp(verdict_of(finding), "confirmed") == 0)
		return NULL;
	return finding->high - finding->low > CONFIRMING_DISTANCE
		       ? "the interval is too wide; more experiments narrow it"
		       : "the replay's range is too wide to confirm";
}

static void add_question(const struct replay *replay, const struct validity *validity, uint32_t question,
			 finding_vec *findings)
{
	const struct experiments *experiments = &replay->plan.model->experiments;
	size_t first = findings->count;
	struct finding unmeasured = { &experiments->questions.items[question], .estimate.gain = NAN, .low = NAN,
				      .high = NAN };
	for (uint32_t measure = 0; measure < experiments->measures.count && findings->count < MAX_FINDINGS; measure++) {
		struct finding finding = { unmeasured.question, &experiments->measures.items[measure],
					   .estimate = estimate_gain(experiments, question, measure) };
		set_interval(&finding, validity);
		if (finding.estimate.count)
			vec_push(findings, finding);
	}
	if (findings->count == first)
		vec_push(findings, unmeasured);
	for (size_t i = first; i < findings->count; i++)
		predict(replay, &findings->items[i]);
}

// Targets are ranked where they can be compared: at the speed-up nearest to a half.
static void rank(finding_vec *findings)
{
	vec_each(finding, findings) {
		const struct finding *middle = finding;
		vec_each(other, findings)
			if (other->question->target == finding->question->target &&
			    other->measure == finding->measure &&
			    fabs(other->question->by - 0.501) < fabs(middle->question->by - 0.501))
				middle = other;
		finding->lacks_interval = middle->estimate.count < FEWEST_EXPERIMENTS;
		finding->best_gain = isnan(middle->estimate.gain) ? -INFINITY : middle->estimate.gain;
	}
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left;
	const struct finding *b = right;
	if (a->measure != b->measure)
		return !a->measure ? 1 : !b->measure ? -1 : COMPARE(a->measure, b->measure);
	if (a->best_gain != b->best_gain)
		return COMPARE(b->best_gain, a->best_gain);
	int order = strcmp(a->question->target, b->question->target);
	return order ? order : COMPARE(a->question->by, b->question->by);
}

static void warn_of(const struct finding *finding, bool has_experiments, struct answer *answer)
{
	if (never_ran(finding))
		answer_warn(answer,
			    "%s never ran during the experiments; to test the start or the end of the run use "
			    "--end-to-end, and to look past the start, --delay",
			    finding->question->target);
	else if (has_experiments && finding->lacks_interval)
		answer_warn(
			answer, "%s",
			finding->measure && strcmp(finding->measure->point, WHOLE_RUN) == 0
				? "too few runs for an interval; raise --runs, or add more with --append"
				: "too few visits to the progress point for an interval; run the program for longer, "
				  "add runs with --append, or use --end-to-end");
}

static void add_table(const finding_vec *findings, struct answer *answer)
{
	static const struct column columns[] = {
		{ "target", "Target", UNIT_TEXT },           { "point", "Point", UNIT_TEXT },
		{ "measure", "Measure", UNIT_TEXT },         { "by", "Faster by", UNIT_FRACTION },
		{ "gain", "Gain", UNIT_FRACTION },           { "low", "Low", UNIT_FRACTION },
		{ "high", "High", UNIT_FRACTION },           { "experiments", "Experiments", UNIT_COUNT },
		{ "predicted", "Predicted", UNIT_FRACTION }, { "predicted_low", NULL, UNIT_FRACTION },
		{ "predicted_high", NULL, UNIT_FRACTION },   { "verdict", "Verdict", UNIT_TEXT },
		{ "remark", "Remark", UNIT_TEXT },
	};
	struct table *table = answer_add_table(answer, "causal", columns, COUNT_OF(columns));
	vec_each(finding, findings) {
		const struct live_measure *measure = finding->measure;
		const char *kind = !measure                             ? NULL
				   : measure->is_latency                ? "latency"
				   : !strcmp(measure->point, WHOLE_RUN) ? "run time"
									: "throughput";
		TABLE_ROW(table, cell_text(finding->question->target), cell_text(measure ? measure->point : NULL),
			  cell_text(kind), cell_real(finding->question->by), cell_real(finding->estimate.gain),
			  cell_real(finding->low), cell_real(finding->high),
			  cell_integer((int64_t)finding->estimate.count), cell_real(finding->predicted.gain),
			  cell_real(finding->predicted.low), cell_real(finding->predicted.high),
			  cell_text(verdict_of(finding)), cell_text(remark_on(finding)));
	}
}

void causal_answer(const struct replay *replay, struct answer *answer)
{
	const struct experiments *experiments = &replay->plan.model->experiments;
	const char *format = replay->plan.model->origin.format;
	if (format && strcmp(format, "coz") == 0)
		pooled_experiments_answer(replay->plan.model, answer);
	if (format || !experiments->questions.count)
		return;
	struct validity validity = validity_find(replay, answer);
	finding_vec findings = { 0 };
	for (uint32_t i = 0; i < experiments->questions.count && findings.count < MAX_FINDINGS; i++)
		add_question(replay, &validity, i, &findings);
	rank(&findings);
	vec_sort(&findings, compare_findings);
	vec_each(finding, &findings)
		warn_of(finding, experiments->all.count, answer);
	add_table(&findings, answer);
	vec_deinit(&findings);
}

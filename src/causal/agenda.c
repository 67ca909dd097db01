#include "causal/agenda.h"

#include "analysis/causal/estimate.h"
#include "base/progress.h"

#include <math.h>

// The gain, one way or the other, from which a target's whole curve is worth the time.
#define NOTABLE_GAIN 0.02
#define TIED_GAIN 0.02
#define BEATEN_NEED 0.15
// Wider intervals, and those that do not exist yet, are no more urgent than this.
#define WIDEST_NOISE 0.05

enum {
	// With fewer, chance agreement would too often pass for certainty.
	FEWEST_TO_STOP = 6,
	// A question that stays uncertain for this long does not keep the curves waiting.
	TRIES_BEFORE_CURVES = 24,
	MAX_CURVES = 3,
	BASELINE_OVERDUE = 100,
};

void agenda_init(struct agenda *agenda, struct logbook *logbook)
{
	*agenda = (struct agenda){ logbook, .since_baseline = BASELINE_OVERDUE };
}

void agenda_deinit(struct agenda *agenda)
{
	vec_deinit(&agenda->items);
}

static void add_item(struct agenda *agenda, struct treatment treatment, bool wants_curve)
{
	uint32_t question = experiments_question(&agenda->logbook->experiments, treatment.target, treatment.by);
	vec_each(item, &agenda->items)
		if (item->question == question)
			return;
	vec_push(&agenda->items, (struct item){ treatment, question, true, .wants_curve = wants_curve });
}

// The trace lists the question, so that a report can say that it went unanswered.
void agenda_add(struct agenda *agenda, struct treatment treatment, bool wants_curve)
{
	logbook_put(agenda->logbook,
		    &(struct record){ .kind = RECORD_QUESTION, .question = { treatment.target, treatment.by } });
	logbook_flush(agenda->logbook);
	add_item(agenda, treatment, wants_curve);
}

// The least certain of the measures; but one that is seldom passed counts only if there is no other.
static struct estimate weakest_estimate(const struct agenda *agenda, const struct item *item)
{
	const struct experiments *experiments = &agenda->logbook->experiments;
	struct estimate weakest = { .noise = INFINITY };
	for (uint32_t measure = 0; measure < experiments->measures.count; measure++) {
		struct estimate estimate = estimate_gain(experiments, item->question, measure);
		if (estimate.visits >= 2 && weakest.visits >= 2 ? estimate.noise > weakest.noise
								: estimate.visits > weakest.visits)
			weakest = estimate;
	}
	return weakest;
}

static void add_curves(struct agenda *agenda)
{
	int steps = agenda->logbook->options->curve_steps;
	for (; agenda->curve_count < MAX_CURVES; agenda->curve_count++) {
		struct item *best = NULL;
		double best_gain = NOTABLE_GAIN;
		vec_each(item, &agenda->items) {
			struct estimate estimate = weakest_estimate(agenda, item);
			if (item->wants_curve && fabs(estimate.gain) - estimate.noise > best_gain) {
				best = item;
				best_gain = fabs(estimate.gain) - estimate.noise;
			}
		}
		if (!best)
			return;
		best->wants_curve = false;
		struct treatment treatment = best->treatment;
		for (int step = 1; step <= steps; step++) {
			treatment.by = (double)step / steps;
			add_item(agenda, treatment, false);
		}
	}
}

static bool is_open(const struct agenda *agenda, const struct item *item, const struct estimate *estimate)
{
	// A target that does not run is only looked for now and then.
	if (estimate->count >= FEWEST_EXPERIMENTS && estimate->delay_share == 0 && item->treatment.by > 0)
		return agenda->logbook->experiments.all.count > 2 * item->last_try;
	return estimate->count < FEWEST_TO_STOP || estimate->noise > agenda->logbook->options->precision;
}

// A change gains no more than the time that it saves, unless it eases contention.
static double capped_gain(const struct estimate *estimate, double margin)
{
	return fmin(estimate->gain + margin, estimate->delay_share);
}

// Among the targets that taut chose.
static double leading_gain(const struct agenda *agenda)
{
	double leading = -INFINITY;
	vec_each(item, &agenda->items) {
		struct estimate estimate = weakest_estimate(agenda, item);
		if (item->wants_curve && estimate.count)
			leading = fmax(leading, capped_gain(&estimate, 0));
	}
	return leading;
}

// An experiment narrows an interval less the more there have been, so one that stays wide does not take them all. Among
// the targets that taut chose, those that may still be the best come first.
static struct item *choose(struct agenda *agenda, bool *is_settled)
{
	double precision = agenda->logbook->options->precision, leading = leading_gain(agenda), most_need = 0, done = 0;
	struct item *chosen = NULL;
	*is_settled = true;
	vec_each(item, &agenda->items) {
		struct estimate estimate = weakest_estimate(agenda, item);
		bool is_beaten = item->wants_curve && estimate.count &&
				 capped_gain(&estimate, estimate.noise) < leading - TIED_GAIN;
		double need = is_open(agenda, item, &estimate)
				      ? CLAMP(estimate.noise, 1e-3, WIDEST_NOISE) / (double)item->tries
				      : 0;
		need = item->is_due ? INFINITY : is_beaten ? BEATEN_NEED * need : need;
		*is_settled &= !item->is_due && (need == 0 || is_beaten || item->tries >= TRIES_BEFORE_CURVES);
		done += fmin(pow(precision / estimate.noise, 2), 1) / (double)agenda->items.count;
		if (need > most_need) {
			most_need = need;
			chosen = item;
		}
	}
	progress_announce("Experimenting", done);
	return chosen;
}

bool agenda_next(struct agenda *agenda, struct treatment *treatment)
{
	*treatment = (struct treatment){ 0 };
	bool is_settled;
	struct item *item = choose(agenda, &is_settled);
	if (is_settled) {
		add_curves(agenda);
		item = choose(agenda, &is_settled);
	}
	// Two experiments on one question between the same baselines would tell little more than one.
	const struct experiments *experiments = &agenda->logbook->experiments;
	bool is_repeat = item && experiments->all.count && vec_last(&experiments->all)->question == item->question;
	if (agenda->since_baseline >= 2 || (agenda->since_baseline && (!item || is_repeat))) {
		agenda->since_baseline = 0;
		return true;
	}
	if (!item)
		return false;
	agenda->since_baseline++;
	item->is_due = false;
	item->tries++;
	item->last_try = experiments->all.count;
	*treatment = item->treatment;
	return true;
}

void agenda_reopen(struct agenda *agenda)
{
	agenda->since_baseline = BASELINE_OVERDUE;
	vec_each(item, &agenda->items)
		item->is_due = true;
}

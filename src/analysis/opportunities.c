#include "analysis/opportunities.h"

#include "analysis/candidates.h"
#include "analysis/words.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/progress.h"

#include <math.h>

#define HOT_SHARE 0.1

enum {
	MAX_RANKED = 12,
	MAX_EXPLAINED = 5,
	LAST_STOP = 18, // In twentieths. A gain that still grows there is said not to stop.
	TOGETHER = 3,
	MAX_TOGETHER_TRIED = 7,
	// Operations simulated for one report, roughly. A long trace gets fewer candidates rather than a longer wait.
	OPERATIONS_BUDGET = 400 * 1000 * 1000,
	RUNS_PER_CANDIDATE = 16,
};

struct opportunity {
	const struct candidate *candidate;
	struct prediction prediction;
	double most_gain; // If it took no time at all; NaN if that was not tried.
	double stops_at;  // How much faster it must be to gain nearly that.
	struct limit then;
};

struct ranking {
	const struct replay *replay;
	VEC(struct opportunity) items;
	// While fixes are tried together: those still in, and the gain without each.
	struct speed_up together[MAX_TOGETHER_TRIED];
	const struct candidate *together_candidates[MAX_TOGETHER_TRIED];
	double gains_without[MAX_TOGETHER_TRIED];
	size_t together_count;
};

static double gain_at(const struct ranking *ranking, const struct opportunity *opportunity, double by)
{
	struct speed_up speed_up = { &opportunity->candidate->target, by };
	return replay_gain(ranking->replay, &(struct change){ .speed_ups = &speed_up, .speed_up_count = 1 });
}

static void screen_job(void *context, size_t index)
{
	const struct ranking *ranking = context;
	progress_announce("Replaying", 0.3 * (double)index / (double)ranking->items.count);
	ranking->items.items[index].prediction.gain = gain_at(ranking, &ranking->items.items[index], OPPORTUNITY_BY);
}

// Finds, by halving, where the gain comes within a twentieth of all that there is to gain.
static void explain(const struct ranking *ranking, struct opportunity *opportunity)
{
	struct speed_up speed_up = { &opportunity->candidate->target, 1 };
	opportunity->most_gain = gain_at(ranking, opportunity, 1);
	opportunity->then =
		replay_limit(ranking->replay, &(struct change){ .speed_ups = &speed_up, .speed_up_count = 1 });
	double enough = 0.95 * opportunity->most_gain;
	int low = opportunity->prediction.gain >= enough ? 0 : 10; // In twentieths.
	int high = low + 10;
	// A gain that is in proportion so far usually stays so, which one replay shows.
	bool is_straight = low && opportunity->prediction.gain < 0.55 * opportunity->most_gain;
	for (int middle = is_straight ? LAST_STOP : low + 5; high - low > 1 && low < LAST_STOP;
	     middle = (low + high) / 2)
		*(gain_at(ranking, opportunity, middle / 20.0) >= enough ? &high : &low) = middle;
	opportunity->stops_at = high > LAST_STOP ? 1 : high / 20.0;
}

static void predict_job(void *context, size_t index)
{
	const struct ranking *ranking = context;
	struct opportunity *opportunity = &ranking->items.items[index];
	progress_announce("Replaying", 0.3 + 0.5 * (double)index / (double)ranking->items.count);
	struct speed_up speed_up = { &opportunity->candidate->target, OPPORTUNITY_BY };
	opportunity->prediction =
		replay_predict(ranking->replay, &(struct change){ .speed_ups = &speed_up, .speed_up_count = 1 });
	if (index < MAX_EXPLAINED && opportunity->prediction.gain >= WORTHWHILE_GAIN)
		explain(ranking, opportunity);
}

static int compare_gains(const void *left, const void *right)
{
	const struct opportunity *a = left;
	const struct opportunity *b = right;
	// Among those that gain nothing, the hottest come first.
	double gain_a = a->prediction.gain < WORTHWHILE_GAIN / 2 ? 0 : a->prediction.gain;
	double gain_b = b->prediction.gain < WORTHWHILE_GAIN / 2 ? 0 : b->prediction.gain;
	return gain_a != gain_b ? COMPARE(gain_b, gain_a) : COMPARE(a->candidate, b->candidate);
}

static void without_job(void *context, size_t index)
{
	struct ranking *ranking = context;
	struct speed_up others[MAX_TOGETHER_TRIED];
	size_t count = 0;
	for (size_t i = 0; i < ranking->together_count; i++)
		if (i != index)
			others[count++] = ranking->together[i];
	ranking->gains_without[index] =
		replay_gain(ranking->replay, &(struct change){ .speed_ups = others, .speed_up_count = count });
}

// Halving a function and its caller would quarter the same time.
static bool overlaps(const struct costs *costs, const struct candidate *a, const struct candidate *b)
{
	if (!a->target.stacks || !b->target.stacks)
		return !a->target.stacks != !b->target.stacks;
	double shared_ns = 0;
	for (size_t stack = 0; stack < costs->running.model->code.stacks.count; stack++)
		if (a->target.stacks[stack] && b->target.stacks[stack])
			shared_ns += costs->running.stack_ns[stack] + costs->outside.stack_ns[stack];
	return shared_ns > 0.2 * fmin(a->running_ns + a->outside_ns, b->running_ns + b->outside_ns);
}

// Twin bottlenecks are each worth nothing alone, so adding the best one by one would miss them. This starts from all
// and takes away whichever is missed least.
static void add_together(struct ranking *ranking, const struct costs *costs, struct answer *answer)
{
	vec_each(opportunity, &ranking->items) {
		bool is_apart = ranking->together_count < MAX_TOGETHER_TRIED;
		for (size_t i = 0; is_apart && i < ranking->together_count; i++)
			is_apart = !overlaps(costs, opportunity->candidate, ranking->together_candidates[i]);
		if (is_apart) {
			ranking->together_candidates[ranking->together_count] = opportunity->candidate;
			ranking->together[ranking->together_count++] =
				(struct speed_up){ &opportunity->candidate->target, OPPORTUNITY_BY };
		}
	}
	struct change change = { .speed_ups = ranking->together, .speed_up_count = ranking->together_count };
	for (double gain = ranking->together_count > 1 ? replay_gain(ranking->replay, &change) : 0;
	     ranking->together_count > 1;) {
		parallel_for(ranking->together_count, without_job, ranking);
		size_t least = 0;
		for (size_t i = 1; i < ranking->together_count; i++)
			least = ranking->gains_without[i] >= ranking->gains_without[least] ? i : least;
		if (ranking->together_count <= TOGETHER && gain - ranking->gains_without[least] >= WORTHWHILE_GAIN / 2)
			break;
		gain = ranking->gains_without[least];
		for (ranking->together_count--; least < ranking->together_count; least++) {
			ranking->together[least] = ranking->together[least + 1];
			ranking->together_candidates[least] = ranking->together_candidates[least + 1];
		}
	}
	if (ranking->together_count < 2)
		return;
	change.speed_up_count = ranking->together_count;
	struct prediction prediction = replay_predict(ranking->replay, &change);
	answer_set(answer, "together.by", UNIT_FRACTION, cell_real(OPPORTUNITY_BY));
	answer_set(answer, "together.gain", UNIT_FRACTION, cell_real(prediction.gain));
	answer_set(answer, "together.low", UNIT_FRACTION, cell_real(prediction.low));
	answer_set(answer, "together.high", UNIT_FRACTION, cell_real(prediction.high));
	struct table *table =
		answer_add_table(answer, "together.targets", &(struct column){ "", "Target", UNIT_TEXT }, 1);
	for (size_t i = 0; i < ranking->together_count; i++)
		TABLE_ROW(table, cell_text(ranking->together_candidates[i]->text));
}

// It is hot, but gains less than a quarter of what its share of the CPU time suggests.
static bool is_red_herring(double cpu_share, double gain)
{
	return cpu_share >= HOT_SHARE && gain < fmin(cpu_share * OPPORTUNITY_BY / 4, 0.03);
}

static void add_table(const struct ranking *ranking, const struct costs *costs, struct answer *answer)
{
	static const struct column columns[] = {
		{ "target", "Target", UNIT_TEXT },         { "where", "Where", UNIT_TEXT },
		{ "cpu_share", "CPU", UNIT_FRACTION },     { "critical_share", "On critical path", UNIT_FRACTION },
		{ "by", "Faster by", UNIT_FRACTION },      { "gain", "Gain", UNIT_FRACTION },
		{ "low", "Low", UNIT_FRACTION },           { "high", "High", UNIT_FRACTION },
		{ "most_gain", "At most", UNIT_FRACTION }, { "stops_at", "Stops at", UNIT_FRACTION },
		{ "then_limit", "Then", UNIT_TEXT },       { "is_red_herring", NULL, UNIT_FLAG },
	};
	const struct model *model = ranking->replay->plan.model;
	struct table *table = answer_add_table(answer, "opportunities", columns, COUNT_OF(columns));
	vec_each(opportunity, &ranking->items) {
		const struct candidate *candidate = opportunity->candidate;
		const struct prediction *prediction = &opportunity->prediction;
		bool is_explained = !isnan(opportunity->most_gain);
		double cpu_share = candidate->running_ns / costs->ran_ns;
		TABLE_ROW(table, cell_text(candidate->text), cell_text(candidate->where), cell_real(cpu_share),
			  cell_real(candidate->critical_ns / (double)(model->to_ns - model->from_ns)),
			  cell_real(OPPORTUNITY_BY), cell_real(prediction->gain), cell_real(prediction->low),
			  cell_real(prediction->high), cell_real(opportunity->most_gain),
			  is_explained ? cell_real(opportunity->stops_at) : cell_absent(),
			  cell_text(is_explained ? limit_label(&answer->texts, model, &opportunity->then) : NULL),
			  cell_integer(is_red_herring(cpu_share, prediction->gain)));
	}
}

void opportunities_answer(const struct replay *replay, const struct costs *costs, bool is_brief, struct answer *answer)
{
	candidate_vec candidates;
	candidates_init(&candidates, costs, &answer->texts);
	size_t affordable =
		is_brief ? TOGETHER
			 : MAX(OPERATIONS_BUDGET / RUNS_PER_CANDIDATE / (replay->plan.op_count + 1), TOGETHER);
	struct ranking ranking = { .replay = replay };
	for (size_t i = 0; i < MIN(candidates.count, 2 * affordable); i++)
		vec_push(&ranking.items, (struct opportunity){ .candidate = &candidates.items[i], .most_gain = NAN });
	parallel_for(ranking.items.count, screen_job, &ranking);
	vec_sort(&ranking.items, compare_gains);
	ranking.items.count = MIN(ranking.items.count, MIN(affordable, MAX_RANKED));
	parallel_for(ranking.items.count, predict_job, &ranking);
	add_table(&ranking, costs, answer);
	if (!is_brief)
		add_together(&ranking, costs, answer);
	vec_deinit(&ranking.items);
	candidates_deinit(&candidates);
}

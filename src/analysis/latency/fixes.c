// What to fix first in a server. The mean ranks them, since it counts a gain in the tail as well as one in the middle.
#include "analysis/candidates.h"
#include "analysis/latency/subject.h"
#include "analysis/opportunities.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/progress.h"

#include <math.h>

enum {
	MAX_FIXES = 6,
	MIN_FIXES = 3,
	// Operations simulated, roughly. A long trace gets fewer candidates rather than a longer wait.
	OPERATIONS_BUDGET = 80 * 1000 * 1000,
	RUNS_PER_FIX = 9,
};

struct fix {
	const struct candidate *candidate;
	double mean_ns;
	struct relief relief;
};

struct ranking {
	const struct subject *subject;
	const struct outlook *baseline;
	size_t entry;
	VEC(struct fix) fixes;
};

static void add_outside_waits(struct profile *profile, const struct thread *thread, const struct exchange *request,
			      int64_t *counted_until_ns)
{
	size_t first = count_until(&thread->blocks, MAX(request->taken_ns, *counted_until_ns) - 1);
	for (size_t i = first; i < thread->blocks.count && thread->blocks.items[i].to_ns <= request->ended_ns; i++) {
		const struct block *block = &thread->blocks.items[i];
		if (block->cause == CAUSE_OUTSIDE && block->call != CALL_POLL)
			profile_add_stack(profile, block->stack, (double)(block->woken_ns - block->from_ns));
	}
	*counted_until_ns = MAX(*counted_until_ns, request->ended_ns);
}

// All the work between the first request and the last, and the waits for the outside within them. Candidates are chosen
// by their share of the run, so these are stretched until they fill it, however idle the server was.
static void serving_costs_init(struct costs *costs, const struct subject *subject, const struct series *series)
{
	const struct model *model = subject->model;
	const struct exchange *requests = subject->service->requests.items;
	*costs = (struct costs){ 0 };
	profile_init(&costs->running, model);
	profile_init(&costs->outside, model);
	profile_init(&costs->critical, model);
	threads_each(thread, model)
		profile_add_running(&costs->running, thread, requests[series->first].taken_ns,
				    requests[series->end - 1].ended_ns);
	profile_finish(&costs->running);
	int64_t *counted_until_ns = must_calloc(model->threads.count, sizeof *counted_until_ns);
	for (const struct exchange *request = requests + series->first; request < requests + series->end; request++)
		add_outside_waits(&costs->outside, &model->threads.items[request->ended.thread], request,
				  &counted_until_ns[request->ended.thread]);
	free(counted_until_ns);

	struct profile *profiles[] = { &costs->running, &costs->outside };
	double total_ns = 0;
	for (size_t i = 0; i < COUNT_OF(profiles); i++)
		vec_each(stack, &profiles[i]->stacks)
			total_ns += profiles[i]->stack_ns[*stack];
	for (size_t i = 0; i < COUNT_OF(profiles); i++)
		vec_each(stack, &profiles[i]->stacks)
			profiles[i]->stack_ns[*stack] *= (double)(model->to_ns - model->from_ns) / total_ns;
	vec_each(stack, &costs->running.stacks)
		costs->ran_ns += costs->running.stack_ns[*stack];
}

static void screen_job(void *context, size_t index)
{
	const struct ranking *ranking = context;
	struct fix *fix = &ranking->fixes.items[index];
	struct speed_up speed_up = { &fix->candidate->target, OPPORTUNITY_BY };
	struct measures *measures = measures_replayed(ranking->subject->replay,
						      &(struct change){ .speed_ups = &speed_up, .speed_up_count = 1 });
	fix->mean_ns = measures[ranking->entry].values[MEASURE_MEAN_NS];
	free(measures);
}

static void predict_job(void *context, size_t index)
{
	const struct ranking *ranking = context;
	struct fix *fix = &ranking->fixes.items[index];
	progress_announce("Replaying requests", (double)index / (double)ranking->fixes.count);
	struct speed_up speed_up = { &fix->candidate->target, OPPORTUNITY_BY };
	fix->relief = relief_predict(ranking->subject->replay,
				     &(struct change){ .speed_ups = &speed_up, .speed_up_count = 1 }, ranking->baseline,
				     ranking->entry);
}

static int compare_fixes(const void *left, const void *right)
{
	const struct fix *a = left;
	const struct fix *b = right;
	return COMPARE(a->mean_ns, b->mean_ns) ? COMPARE(a->mean_ns, b->mean_ns) : COMPARE(a->candidate, b->candidate);
}

static void add_table(const struct ranking *ranking)
{
	static const struct column columns[] = {
		{ "target", "Target", UNIT_TEXT },
		{ "where", "Where", UNIT_TEXT },
		{ "by", "Faster by", UNIT_FRACTION },
		{ "gain", "Gain in mean", UNIT_FRACTION },
		{ "low", "Low", UNIT_FRACTION },
		{ "high", "High", UNIT_FRACTION },
		{ "median_gain", "In median", UNIT_FRACTION },
		{ "p99_gain", "In 99%", UNIT_FRACTION },
		{ "capacity_gain", "More capacity", UNIT_FRACTION },
	};
	const struct subject *subject = ranking->subject;
	struct table *table =
		answer_add_table(subject->answer, subject_key(subject, "fixes"), columns, COUNT_OF(columns));
	vec_each(fix, &ranking->fixes) {
		const struct relief *relief = &fix->relief;
		TABLE_ROW(table, cell_text(fix->candidate->text), cell_text(fix->candidate->where),
			  cell_real(OPPORTUNITY_BY), cell_real(relief->mean), cell_real(relief->mean_low),
			  cell_real(relief->mean_high), cell_real(relief->median), cell_real(relief->p99),
			  cell_real(relief->capacity));
	}
}

void add_fixes(const struct subject *subject, const struct outlook *baseline)
{
	struct ranking ranking = { subject, baseline, subject->order.items[0], { 0 } };
	struct costs costs;
	serving_costs_init(&costs, subject, subject_main_series(subject));
	candidate_vec candidates;
	candidates_init(&candidates, &costs, &subject->answer->texts);
	size_t affordable = MAX(OPERATIONS_BUDGET / RUNS_PER_FIX / (subject->replay->plan.op_count + 1), MIN_FIXES);
	for (size_t i = 0; i < MIN(candidates.count, 3 * affordable); i++)
		if (!candidates.items[i].target.threads)
			vec_push(&ranking.fixes, (struct fix){ .candidate = &candidates.items[i] });
	parallel_for(ranking.fixes.count, screen_job, &ranking);
	vec_sort(&ranking.fixes, compare_fixes);
	ranking.fixes.count = MIN(ranking.fixes.count, MIN(affordable, MAX_FIXES));
	parallel_for(ranking.fixes.count, predict_job, &ranking);
	add_table(&ranking);
	vec_deinit(&ranking.fixes);
	candidates_deinit(&candidates);
	costs_deinit(&costs);
}

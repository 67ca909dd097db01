#include "analysis/tasks/tasks.h"

#include "analysis/locks/ledger.h"
#include "analysis/tasks/sites.h"
#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"
#include "model/profile.h"
#include "replay/tasks/scheduler.h"

#include <math.h>

// Of the work, or of the span: less is not worth a word.
#define NOTABLE 0.05
// Tasks are too fine when the runtime takes this share of their time.
#define COSTLY 0.1
// They are too coarse when there are fewer than this many for each core, though each could be cut and stay this long.
#define SLACK 4
#define CUTTABLE_NS (100 * MICROSECOND_NS)

struct survey {
	const struct model *model;
	struct answer *answer;
	struct site_sums *sums;
	VEC(const struct site_sums *) ranked;
	double work_ns, span_ns, overhead_ns;
};

static const char *kind_name(const struct site_sums *sums)
{
	static const char *const names[TASK_KIND_COUNT] = { [TASK_TASKLOOP] = "taskloop",
							    [TASK_RANGE] = "range",
							    [TASK_CHUNK] = "dynamic loop",
							    [TASK_SHARE] = "region",
							    [TASK_SINGLE] = "single" };
	return sums->kind == TASK_SHARE && sums->is_loop ? "static loop" : names[sums->kind] ?: "task";
}

static const char *site_name(const struct survey *survey, uint32_t site)
{
	uint32_t stack = survey->model->tasks.sites.items[site].stack;
	return !stack ? "[unknown]"
		      : place_label(&survey->answer->texts, survey->model, stack)
				?: function_label(&survey->answer->texts, survey->model, stack);
}

static const char *site_phrase(const struct survey *survey, const struct site_sums *sums)
{
	uint32_t stack = survey->model->tasks.sites.items[sums->site].stack;
	struct string_set *texts = &survey->answer->texts;
	const char *what = sums->kind == TASK_PLAIN ? "tasks" : sums->kind == TASK_RANGE ? "loop" : kind_name(sums);
	if (!stack_frame(&survey->model->code, stack)->line)
		return string_set_format(texts, "the %s in %s", what, site_name(survey, sums->site));
	return string_set_format(texts, "the %s at %s in %s", what, site_name(survey, sums->site),
				 function_label(texts, survey->model, stack));
}

static double overhead_share(const struct site_sums *sums)
{
	return sums->overhead_ns / (sums->overhead_ns + sums->work_ns);
}

static bool is_too_fine(const struct survey *survey, const struct site_sums *sums)
{
	return overhead_share(sums) >= COSTLY && sums->median_ns < CUTTABLE_NS &&
	       sums->overhead_ns >= NOTABLE / 5 * (survey->work_ns + survey->overhead_ns);
}

static bool is_too_coarse(const struct survey *survey, const struct site_sums *sums)
{
	return sums->critical_ns >= 2 * NOTABLE * survey->span_ns && sums->largest_ns >= CUTTABLE_NS &&
	       sums->work_ns < SLACK * fmax(survey->model->cores, 2) * sums->span_ns;
}

static int compare_sites(const void *left, const void *right)
{
	const struct site_sums *a = *(const struct site_sums *const *)left,
			       *b = *(const struct site_sums *const *)right;
	return COMPARE(b->rank, a->rank) ?: COMPARE(a->site, b->site);
}

static void rank_sites(struct survey *survey)
{
	for (size_t i = 1; i < survey->model->tasks.sites.count; i++) {
		struct site_sums *sums = &survey->sums[i];
		// Sites that have next to none of the span go by their work.
		sums->rank = sums->critical_ns / fmax(survey->span_ns, 1) +
			     NOTABLE * (sums->own_ns + sums->overhead_ns) / fmax(survey->work_ns, 1);
		if (sums->work_ns > 0)
			vec_push(&survey->ranked, sums);
	}
	vec_sort(&survey->ranked, compare_sites);
}

static void add_sites(const struct survey *survey)
{
	static const struct column columns[] = {
		{ "id", NULL, UNIT_ID },
		{ "parent", NULL, UNIT_ID },
		{ "site", "Site", UNIT_TEXT },
		{ "function", "Function", UNIT_TEXT },
		{ "file", NULL, UNIT_TEXT },
		{ "line", NULL, UNIT_ID },
		{ "kind", "Kind", UNIT_TEXT },
		{ "tasks", "Tasks", UNIT_COUNT },
		{ "median_ns", "Size", UNIT_NS },
		{ "largest_ns", NULL, UNIT_NS },
		{ "work_ns", "Work", UNIT_NS },
		{ "own_work_ns", NULL, UNIT_NS },
		{ "span_ns", NULL, UNIT_NS },
		{ "parallelism", "Parallelism", UNIT_NUMBER },
		{ "span_share", "Of span", UNIT_FRACTION },
		{ "overhead_ns", NULL, UNIT_NS },
		{ "overhead", "Overhead", UNIT_FRACTION },
		{ "assumed_even", NULL, UNIT_FLAG },
		{ "flag", "Flag", UNIT_TEXT },
	};
	const struct model *model = survey->model;
	struct table *table = answer_add_table(survey->answer, "sites", columns, COUNT_OF(columns));
	vec_each(each, &survey->ranked) {
		const struct site_sums *sums = *each;
		const struct task_site *site = &model->tasks.sites.items[sums->site];
		const struct frame *frame = stack_frame(&model->code, site->stack);
		bool is_assumed = sums->assumed_ns > sums->own_ns / 2;
		// With no count of iterations, the assumption is all there is to go by.
		bool has_span = !isnan(sums->span_ns) && !(is_assumed && sums->unbounded_ns > sums->work_ns / 2);
		TABLE_ROW(table, cell_integer(sums->site), site->parent ? cell_integer(site->parent) : cell_absent(),
			  cell_text(site_name(survey, sums->site)),
			  cell_text(site->stack ? function_label(&survey->answer->texts, model, site->stack) : NULL),
			  cell_text(frame->file), frame->line ? cell_integer(frame->line) : cell_absent(),
			  cell_text(kind_name(sums)), cell_time(sums->tasks), cell_time(sums->median_ns),
			  cell_time(sums->largest_ns), cell_time(sums->work_ns), cell_time(sums->own_ns),
			  has_span ? cell_time(sums->span_ns) : cell_absent(),
			  has_span ? cell_real(sums->work_ns / sums->span_ns) : cell_absent(),
			  cell_real(sums->critical_ns / survey->span_ns), cell_time(sums->overhead_ns),
			  cell_real(overhead_share(sums)), cell_integer(is_assumed),
			  cell_text(is_too_fine(survey, sums)     ? "too fine"
				    : is_too_coarse(survey, sums) ? "too coarse"
								  : NULL));
	}
}

// The function that owns most of the time on the chain, outside work that divides.
static uint32_t top_owner(const struct model *model, const struct strand_weight *weights, const u32_vec *chain)
{
	bool *is_on_chain = must_calloc(model->tasks.strands.count, sizeof *is_on_chain);
	vec_each(strand, chain)
		is_on_chain[*strand] = weights[*strand].span_ns > weights[*strand].work_ns / 2;
	struct profile profile;
	profile_init(&profile, model);
	threads_each(thread, model) {
		const struct event *begun = NULL;
		vec_each(event, &thread->events) {
			if (event->kind != EVENT_STRAND && event->kind != EVENT_END)
				continue;
			if (begun && is_on_chain[begun->value])
				profile_add_running(&profile, thread, begun->time_ns, event->time_ns);
			begun = event;
		}
	}
	profile_finish(&profile);
	vec_each(stack, &profile.stacks)
		if (stack_function(&model->code, *stack)->is_routine)
			profile.stack_ns[*stack] = 0;
	uint32_t owner = profile_top_owner(&profile);
	profile_deinit(&profile);
	free(is_on_chain);
	return stack_frame(&model->code, owner)->is_standard || stack_function(&model->code, owner)->is_routine ? 0
														: owner;
}

static const char *verdict(const struct survey *survey, const char *function)
{
	struct string_set *texts = &survey->answer->texts;
	double parallelism = survey->work_ns / fmax(survey->span_ns, 1);
	const struct site_sums *first = survey->ranked.count ? survey->ranked.items[0] : survey->sums;
	first = first->critical_ns > survey->sums->critical_ns ? first : survey->sums;
	return string_set_format(
		texts,
		"Parallelism %.*f: no number of cores can give more speed-up than that. %.0f%% of the span is %s%s%s.",
		parallelism < 100, parallelism, 100 * first->critical_ns / fmax(survey->span_ns, 1),
		first->site ? site_phrase(survey, first) : "code outside any task",
		function ? ", and its hottest function is " : "", function ?: "");
}

static void warn_of_assumptions(const struct survey *survey)
{
	double assumed_ns = 0, counted_ns = 0;
	vec_each(sums, &survey->ranked) {
		assumed_ns += (*sums)->assumed_ns;
		counted_ns += (*sums)->counted_ns;
	}
	answer_set(survey->answer, "assumed_even", UNIT_FRACTION, cell_real(assumed_ns / survey->work_ns));
	if (assumed_ns > NOTABLE / 5 * survey->work_ns)
		answer_warn(survey->answer,
			    "%.0f%% of the work is in static loops, or others that show only each thread's share; each "
			    "share is assumed to divide evenly",
			    100 * assumed_ns / survey->work_ns);
	if (counted_ns > NOTABLE * survey->work_ns)
		answer_warn(survey->answer,
			    "%.0f%% of the work is in tasks too many to record one by one; they are taken to be "
			    "independent, so the span is only an estimate",
			    100 * counted_ns / survey->work_ns);
}

// Holds of one lock follow each other, as do the turns of an ordered loop, though the span lets them overlap.
static void warn_of_locks(const struct survey *survey)
{
	struct ledger ledger;
	ledger_init(&ledger, survey->model);
	const struct lock_family *worst = NULL;
	vec_each(family, &ledger.families)
		if (!family->has_readers && family->wait_ns > NOTABLE * survey->work_ns &&
		    family->busiest_ns > (worst ? worst->busiest_ns : (1 + 2 * NOTABLE) * survey->span_ns))
			worst = family;
	if (worst)
		answer_warn(survey->answer,
			    "lock %s was held for longer than the span, which leaves it out, so the parallelism is out "
			    "of reach; taut scale allows for it",
			    survey->model->objects.items[worst->object].name);
	ledger_deinit(&ledger);
}

static void set_work_and_span(struct answer *answer, double work_ns, double span_ns)
{
	answer_set(answer, "work_ns", UNIT_NS, cell_time(work_ns));
	answer_set(answer, "span_ns", UNIT_NS, cell_time(span_ns));
	answer_set(answer, "parallelism", UNIT_NUMBER, cell_real(work_ns / span_ns));
}

static void survey_tasks(struct survey *survey, const struct plan *plan)
{
	const struct model *model = survey->model;
	struct answer *answer = survey->answer;
	struct strand_weight *weights = weights_create(plan, &(struct change){ 0 });
	u32_vec chain = { 0 };
	survey->work_ns = weights_work_ns(model, weights);
	survey->span_ns = longest_chain_ns(model, weights, (struct chain_options){ .chain = &chain });
	survey->sums = site_sums_create(model, weights, &chain);
	for (size_t i = 0; i < model->tasks.sites.count; i++)
		survey->overhead_ns += survey->sums[i].overhead_ns;
	rank_sites(survey);
	uint32_t owner = top_owner(model, weights, &chain), threads = 0;
	vec_each(team, &model->tasks.teams)
		threads = MAX(threads, team->size);
	const char *function = owner ? function_label(&answer->texts, model, owner) : NULL;
	set_work_and_span(answer, survey->work_ns, survey->span_ns);
	answer_set(answer, "verdict", UNIT_TEXT, cell_text(verdict(survey, function)));
	answer_set(answer, "span_function", UNIT_TEXT, cell_text(function));
	answer_set(answer, "serial_ns", UNIT_NS, cell_time(survey->sums->own_ns));
	answer_set(answer, "serial_span_share", UNIT_FRACTION, cell_real(survey->sums->critical_ns / survey->span_ns));
	answer_set(answer, "overhead_ns", UNIT_NS, cell_time(survey->overhead_ns));
	answer_set(answer, "threads", UNIT_COUNT, cell_integer(threads));
	warn_of_assumptions(survey);
	warn_of_locks(survey);
	vec_deinit(&chain);
	free(weights);
}

void tasks_answer(const struct replay *replay, struct answer *answer)
{
	struct survey survey = { .model = replay->plan.model, .answer = answer };
	warn_of_replay(answer, replay);
	if (has_tasks(&survey.model->tasks))
		survey_tasks(&survey, &replay->plan);
	add_sites(&survey);
	vec_deinit(&survey.ranked);
	free(survey.sums);
}

static void measure(const struct plan *plan, const struct change *change, double *work_ns, double *span_ns)
{
	struct strand_weight *weights = weights_create(plan, change);
	*work_ns = weights_work_ns(plan->model, weights);
	*span_ns = longest_chain_ns(plan->model, weights, (struct chain_options){ 0 });
	free(weights);
}

void tasks_add_to_whatif(const struct replay *replay, const struct change *change, struct answer *answer)
{
	if (!has_tasks(&replay->plan.model->tasks))
		return;
	double work_ns, span_ns;
	measure(&replay->plan, &(struct change){ 0 }, &work_ns, &span_ns);
	answer_set(answer, "baseline_parallelism", UNIT_NUMBER, cell_real(work_ns / span_ns));
	measure(&replay->plan, change, &work_ns, &span_ns);
	set_work_and_span(answer, work_ns, span_ns);
	tasks_warn_of_resizing(replay->plan.model, change, answer);
}

bool tasks_have_fixed_teams(const struct model *model)
{
	vec_each(task, &model->tasks.items)
		if (task->is_fixed)
			return true;
	return false;
}

void tasks_warn_of_resizing(const struct model *model, const struct change *change, struct answer *answer)
{
	if (change->cores > model->cores && !change->team_size && tasks_have_fixed_teams(model))
		answer_warn(answer,
			    "regions that name their number of threads keep it on more cores; whatif --workers N "
			    "gives them N");
	if (model->tasks.loops.count > 1 && resizes_teams(model, change))
		answer_warn(answer, "a static loop shows only each thread's share, which is assumed to divide evenly");
}

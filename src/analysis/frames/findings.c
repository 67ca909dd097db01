#include "analysis/frames/findings.h"

#include "analysis/frames/backlog.h"
#include "analysis/frames/gatherings.h"
#include "analysis/locks/blame.h"
#include "analysis/locks/wakes.h"
#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"
#include "model/profile.h"

#include <math.h>

#define NOTABLE_SHARE 0.05

struct finding {
	double cost_ns;
	int64_t time_ns;
	const char *kind, *text;
	uint32_t object;
	owner_vec code;
};

struct search {
	const struct model *model;
	struct string_set *texts;
	double least_ns;
	struct profile profile;
	stretch_vec alone, spare, crowded; // One thread is active; fewer than the cores are; more are.
	double crowding_ns;                // What enough cores would save of the crowded time.
	double crowd_ns;                   // The active threads' time in it.
	double stranded_ns;                // Time in which a thread was ready, and a core was not given to the program.
	stretch_vec explained;             // A thread may be alone then without its being a serial phase.
	VEC(struct finding) findings;
};

static void read_film(struct search *search, const struct film *film)
{
	double cores = film->model->cores;
	vec_each(shot, &film->shots) {
		const uint32_t *in_state = film->combinations.items[shot->combination].in_state;
		double active = in_state[STATE_RUNNING] + in_state[STATE_RUNNABLE];
		int64_t to_ns = shot_end_ns(film, shot);
		double length_ns = (double)(to_ns - shot->from_ns);
		if (active == 1)
			stretches_add(&search->alone, shot->from_ns, to_ns);
		if (active < cores)
			stretches_add(&search->spare, shot->from_ns, to_ns);
		if (active > ceil(cores)) {
			stretches_add(&search->crowded, shot->from_ns, to_ns);
			search->crowding_ns += length_ns * (1 - cores / active);
			search->crowd_ns += length_ns * active;
		}
		if (in_state[STATE_RUNNABLE] && in_state[STATE_RUNNING] + 1 <= cores)
			search->stranded_ns += length_ns;
	}
}

// Ranks what the profile holds, and empties it.
static owner_vec take_code(struct search *search)
{
	owner_vec code = { 0 };
	profile_finish(&search->profile);
	vec_each(stack, &search->profile.stacks)
		owners_add(&code, &search->model->code, *stack, search->profile.stack_ns[*stack]);
	owners_rank(&code, &search->model->code);
	profile_clear(&search->profile);
	return code;
}

static owner_vec code_running_in(struct search *search, const stretch_vec *set)
{
	threads_each(thread, search->model) {
		vec_each(span, &thread->spans) {
			if (span->state != STATE_RUNNING)
				continue;
			int64_t to_ns = span_end_ns(thread, span);
			for (size_t i = stretches_after(set, span->from_ns);
			     i < set->count && set->items[i].from_ns < to_ns; i++)
				profile_add_running(&search->profile, thread, MAX(span->from_ns, set->items[i].from_ns),
						    MIN(to_ns, set->items[i].to_ns));
		}
	}
	return take_code(search);
}

static void add_finding(struct search *search, const char *kind, uint32_t object, const stretch_vec *set,
			owner_vec code, const char *text)
{
	int64_t time_ns = stretches_length_ns(set);
	vec_push(&search->findings, (struct finding){ (double)time_ns, time_ns, kind, text, object, code });
}

static void explain(struct search *search, const stretch_vec *set)
{
	vec_each(stretch, set)
		stretches_add(&search->explained, stretch->from_ns, stretch->to_ns);
}

static bool is_notable(const struct search *search, const stretch_vec *set)
{
	return set->count && (double)stretches_length_ns(set) >= search->least_ns;
}

static void add_round(struct search *search, const struct member *member)
{
	const struct thread *thread = &search->model->threads.items[member->thread];
	profile_add_running(&search->profile, thread, member->began_ns, member->done_ns);
	for (size_t i = count_until(&thread->blocks, member->began_ns);
	     i < thread->blocks.count && thread->blocks.items[i].from_ns < member->done_ns; i++) {
		const struct block *block = &thread->blocks.items[i];
		if (block->cause != CAUSE_THREAD)
			profile_add_stack(&search->profile, block->stack, (double)(block->woken_ns - block->from_ns));
	}
}

// The code responsible is what a straggler does more of than the others, which need not be what it does last.
static owner_vec code_in_excess(struct search *search, const struct lateness *lates, size_t count)
{
	struct map usual_ns = { 0 };
	for (size_t i = 0; i < count; i++)
		add_round(search, &lates[i].usual);
	owner_vec code = take_code(search);
	vec_each(owner, &code)
		map_set(&usual_ns, owner->function, 0, (uint64_t)owner->time_ns);
	vec_deinit(&code);
	for (size_t i = 0; i < count; i++)
		add_round(search, &lates[i].straggler);
	code = take_code(search);
	vec_each(owner, &code)
		owner->time_ns = fmax(owner->time_ns - (double)map_get(&usual_ns, owner->function, 0), 0);
	owners_rank(&code, &search->model->code);
	map_deinit(&usual_ns);
	return code;
}

static void add_straggler(struct search *search, const struct lateness *lates, size_t count, const stretch_vec *set)
{
	const struct model *model = search->model;
	struct map late_ns = { 0 };
	uint32_t worst = lates->straggler.thread;
	double work_ns = 0;
	double usual_ns = 0;
	for (const struct lateness *late = lates; late < lates + count; late++) {
		uint32_t number = late->straggler.thread;
		map_add(&late_ns, number, 0, (uint64_t)(late->stretch.to_ns - late->stretch.from_ns));
		worst = map_get(&late_ns, number, 0) > map_get(&late_ns, worst, 0) ? number : worst;
		work_ns += late->straggler.work_ns;
		usual_ns += late->usual.work_ns;
	}
	const struct thread *thread = &model->threads.items[worst];
	const char *who =
		2 * map_get(&late_ns, worst, 0) <= (uint64_t)stretches_length_ns(set)
			? "one thread or another"
			: string_set_format(search->texts, "%sthread %d (%s)", late_ns.count > 1 ? "mostly " : "",
					    thread->tid, thread_label(model, thread));
	const struct object *place = &model->objects.items[lates->family];
	const char *others = lates->family ? string_set_format(search->texts, "wait at %s %s",
							       object_kind_name(place->kind), place->name)
					   : "have ended";
	add_finding(search, "straggler", lates->family, set, code_in_excess(search, lates, count),
		    string_set_format(search->texts,
				      "In %zu round%s, %s goes on with %.1f times the usual work while the others %s.",
				      count, count == 1 ? "" : "s", who, work_ns / usual_ns, others));
	map_deinit(&late_ns);
}

static void find_stragglers(struct search *search)
{
	struct gatherings gatherings;
	gatherings_init(&gatherings, search->model);
	explain(search, &gatherings.tails);
	const struct lateness *lates = gatherings.stragglers.items;
	for (size_t first = 0, end = 0; first < gatherings.stragglers.count; first = end) {
		stretch_vec set = { 0 };
		for (; end < gatherings.stragglers.count && lates[end].family == lates[first].family; end++)
			stretches_add(&set, lates[end].stretch.from_ns, lates[end].stretch.to_ns);
		// While other work keeps every core busy, nothing is lost by waiting.
		stretches_intersect(&set, &search->spare);
		if (is_notable(search, &set))
			add_straggler(search, lates + first, end - first, &set);
		vec_deinit(&set);
	}
	gatherings_deinit(&gatherings);
}

static owner_vec code_holding(const struct model *model, const struct lock_family *family, double *hand_over_ns)
{
	struct blame blame;
	blame_init(&blame, model, family);
	*hand_over_ns = blame.hand_over_ns;
	if (family->is_futex) {
		struct wakes wakes;
		wakes_init(&wakes, model);
		wakes_rank_wakers(&wakes, &model->code, family->object, &blame.holders);
		wakes_deinit(&wakes);
	}
	return blame.holders;
}

static void find_convoy(struct search *search, const struct lock_family *family)
{
	const struct object *lock = &search->model->objects.items[family->object];
	stretch_vec set = { 0 };
	vec_each(wait, &family->all_waits)
		stretches_add(&set, wait->from_ns, wait->to_ns);
	stretches_tidy(&set);
	double queue = family->wait_ns / (double)MAX(stretches_length_ns(&set), 1);
	// A thread that spins wastes its core itself.
	if (lock->kind != OBJECT_SPINLOCK)
		stretches_intersect(&set, &search->spare);
	explain(search, &set);
	if (is_notable(search, &set)) {
		double hand_over_ns;
		owner_vec code = code_holding(search->model, family, &hand_over_ns);
		add_finding(search, "lock convoy", family->object, &set, code,
			    string_set_format(search->texts,
					      "Threads queue for lock %s, %.1f at a time, while a core %s.%s",
					      lock->name, queue, lock->kind == OBJECT_SPINLOCK ? "spins" : "is idle",
					      hand_over_ns > family->wait_ns / 2
						      ? " Most of the wait is for the next holder to wake up."
						      : ""));
	}
	vec_deinit(&set);
}

static void find_convoys(struct search *search)
{
	struct ledger ledger;
	ledger_init(&ledger, search->model);
	vec_each(family, &ledger.families)
		find_convoy(search, family);
	ledger_deinit(&ledger);
}

static void find_idleness(struct search *search)
{
	backlog_vec backlogs;
	backlogs_init(&backlogs, search->model);
	vec_each(backlog, &backlogs) {
		const struct object *queue = &search->model->objects.items[backlog->family];
		stretches_intersect(&backlog->stretches, &search->spare);
		explain(search, &backlog->stretches);
		if (is_notable(search, &backlog->stretches))
			add_finding(
				search, "idle while work waits", backlog->family, &backlog->stretches,
				code_running_in(search, &backlog->stretches),
				string_set_format(search->texts,
						  "Threads sleep on their own %s %s while work waits in another's, and "
						  "a core is idle.",
						  object_kind_name(queue->kind), queue->name));
	}
	backlogs_deinit(&backlogs);
}

static void find_serial_phases(struct search *search)
{
	stretches_tidy(&search->explained);
	stretches_subtract(&search->alone, &search->explained);
	if (search->model->cores <= 1 || !is_notable(search, &search->alone))
		return;
	int64_t longest_ns = 0;
	vec_each(stretch, &search->alone)
		longest_ns = MAX(longest_ns, stretch->to_ns - stretch->from_ns);
	add_finding(search, "serial phase", 0, &search->alone, code_running_in(search, &search->alone),
		    string_set_format(search->texts,
				      origin_has(&search->model->origin, CONTENT_CORES)
					      ? "One thread runs alone on %g cores, for up to %s at a time."
					      : "Only one of %g threads is busy, for up to %s at a time.",
				      search->model->cores, duration_text(longest_ns).text));
}

static void find_oversubscription(struct search *search)
{
	if (!search->crowded.count || search->crowding_ns < search->least_ns)
		return;
	int64_t time_ns = stretches_length_ns(&search->crowded);
	add_finding(search, "oversubscription", 0, &search->crowded, code_running_in(search, &search->crowded),
		    string_set_format(search->texts,
				      "For %s, about %.1f threads want to run on %g core%s. The cost is the most that "
				      "more cores could save.",
				      duration_text(time_ns).text, search->crowd_ns / (double)time_ns,
				      search->model->cores, search->model->cores == 1 ? "" : "s"));
	vec_last(&search->findings)->cost_ns = search->crowding_ns;
}

static int compare_costs(const void *a, const void *b)
{
	return COMPARE(((const struct finding *)b)->cost_ns, ((const struct finding *)a)->cost_ns);
}

static void add_row(const struct search *search, const struct finding *finding, struct table *table)
{
	const struct model *model = search->model;
	double code_ns = 0;
	vec_each(owner, &finding->code)
		code_ns += owner->time_ns;
	uint32_t top = finding->code.count ? finding->code.items[0].stack : 0;
	TABLE_ROW(table, cell_text(finding->kind), cell_time(finding->cost_ns),
		  cell_real(finding->cost_ns / (double)(model->to_ns - model->from_ns)), cell_integer(finding->time_ns),
		  cell_text(finding->object ? model->objects.items[finding->object].name : NULL),
		  cell_text(top ? stack_function(&model->code, top)->name : NULL),
		  cell_text(place_label(search->texts, model, top)), cell_text(finding->text),
		  cell_table(owners_table(&finding->code, model, "code", "time_ns", code_ns)));
}

void findings_add_table(const struct film *film, struct answer *answer)
{
	static const struct column columns[] = {
		{ "kind", "Finding", UNIT_TEXT }, { "cost_ns", "Cost", UNIT_NS }, { "share", "Share", UNIT_FRACTION },
		{ "time_ns", NULL, UNIT_NS },     { "object", "At", UNIT_TEXT },  { "function", "Function", UNIT_TEXT },
		{ "place", "Place", UNIT_TEXT },  { "text", NULL, UNIT_TEXT },    { "code", NULL, UNIT_TABLE },
	};
	const struct model *model = film->model;
	double wall_ns = (double)(model->to_ns - model->from_ns);
	struct search search = { .model = model, .texts = &answer->texts, .least_ns = NOTABLE_SHARE * wall_ns };
	profile_init(&search.profile, model);
	read_film(&search, film);
	find_stragglers(&search);
	find_convoys(&search);
	find_idleness(&search);
	find_serial_phases(&search);
	find_oversubscription(&search);
	if (model->origin.format)
		answer_set(answer, "looked_for", UNIT_TEXT,
			   cell_text(origin_has(&model->origin, CONTENT_CORES) ? "serial phase or oversubscription"
									       : "serial phase"));
	if (search.stranded_ns > 2 * search.least_ns)
		answer_warn(answer,
			    "for %.0f%% of the run a thread was ready but the program did not get all its cores (other "
			    "programs, or the scheduler's placing), which stretches these times",
			    100 * search.stranded_ns / wall_ns);
	vec_sort(&search.findings, compare_costs);
	struct table *table = answer_add_table(answer, "findings", columns, COUNT_OF(columns));
	vec_each(finding, &search.findings) {
		add_row(&search, finding, table);
		vec_deinit(&finding->code);
	}
	profile_deinit(&search.profile);
	vec_deinit(&search.findings);
	vec_deinit(&search.alone);
	vec_deinit(&search.spare);
	vec_deinit(&search.crowded);
	vec_deinit(&search.explained);
}

#include "analysis/locks/locks.h"

#include "analysis/locks/blame.h"
#include "analysis/locks/stuck.h"
#include "analysis/locks/wakes.h"
#include "analysis/opportunities.h"
#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/memory.h"
#include "base/parallel.h"

enum {
	MAX_PREDICTED = 6,
	// Operations simulated, roughly. A long trace gets fewer predictions rather than a longer wait.
	OPERATIONS_BUDGET = 100 * 1000 * 1000,
	RUNS_PER_PREDICTION = 5,
};

struct study {
	struct blame blame;
	struct prediction prediction;
	bool is_predicted;
};

struct inquiry {
	const struct model *model;
	const struct replay *replay;
	struct ledger ledger;
	struct wakes wakes;
	struct study *studies; // One for each family of the ledger.
	double thread_ns;      // The lifetimes of all threads.
};

// A lock that is neither held nor waited for during a hundredth of the run cannot gain that much.
static void choose_predictions(struct inquiry *inquiry)
{
	if (!inquiry->replay)
		return;
	double least_ns = WORTHWHILE_GAIN * (double)(inquiry->model->to_ns - inquiry->model->from_ns);
	size_t left = OPERATIONS_BUDGET / RUNS_PER_PREDICTION / (inquiry->replay->plan.op_count + 1);
	left = CLAMP(left, 1, MAX_PREDICTED);
	for (size_t i = 0; i < inquiry->ledger.families.count && left; i++) {
		const struct lock_family *family = &inquiry->ledger.families.items[i];
		inquiry->studies[i].is_predicted =
			!family->is_futex && !family->is_passed_on && family->wait_ns + family->hold_ns >= least_ns;
		left -= inquiry->studies[i].is_predicted;
	}
}

// Each family has two jobs, so that a run with a single lock still uses two cores.
static void study_job(void *context, size_t index)
{
	const struct inquiry *inquiry = context;
	const struct lock_family *family = &inquiry->ledger.families.items[index / 2];
	struct study *study = &inquiry->studies[index / 2];
	struct speed_up speed_up = { &(struct target){ .family = family->object }, OPPORTUNITY_BY };
	if (index % 2)
		blame_init(&study->blame, inquiry->model, family);
	else if (study->is_predicted)
		study->prediction = replay_predict(inquiry->replay,
						   &(struct change){ .speed_ups = &speed_up, .speed_up_count = 1 });
}

static struct cell known(bool is_known, struct cell cell)
{
	return is_known ? cell : cell_absent();
}

static struct cell percentile(const struct lengths *lengths, double share)
{
	return lengths->count > 0 ? cell_integer(lengths_percentile_ns(lengths, share)) : cell_absent();
}

static struct cell waiters_cell(const struct model *model, const struct lock_family *family)
{
	owner_vec waiters = { 0 };
	vec_each(wait, &family->all_waits)
		owners_add(&waiters, &model->code, wait->stack, (double)(wait->to_ns - wait->from_ns));
	owners_rank(&waiters, &model->code);
	struct table *table = owners_table(&waiters, model, "waiters", "wait_ns", family->wait_ns);
	vec_deinit(&waiters);
	return cell_table(table);
}

static struct cell wakers_cell(const struct inquiry *inquiry, const struct lock_family *family)
{
	owner_vec wakers = { 0 };
	wakes_rank_wakers(&inquiry->wakes, &inquiry->model->code, family->object, &wakers);
	struct table *table = owners_table(&wakers, inquiry->model, "wakers", "wait_ns", family->wait_ns);
	vec_deinit(&wakers);
	return cell_table(table);
}

static const struct column lock_columns[] = {
	{ "id", "Lock", UNIT_TEXT },
	{ "kind", "Kind", UNIT_TEXT },
	{ "instances", NULL, UNIT_COUNT },
	{ "acquisitions", "Taken", UNIT_COUNT },
	{ "counted", NULL, UNIT_COUNT },
	{ "contended", "Contended", UNIT_COUNT },
	{ "failed_tries", NULL, UNIT_COUNT },
	{ "wait_ns", "Waited", UNIT_NS },
	{ "wait_share", NULL, UNIT_FRACTION },
	{ "wait_p50_ns", "median", UNIT_NS },
	{ "wait_p99_ns", "99%", UNIT_NS },
	{ "wait_max_ns", NULL, UNIT_NS },
	{ "hold_ns", "Held", UNIT_NS },
	{ "held_share", NULL, UNIT_FRACTION },
	{ "hold_p50_ns", "median", UNIT_NS },
	{ "hold_p99_ns", "99%", UNIT_NS },
	{ "hold_max_ns", NULL, UNIT_NS },
	{ "holder_blocked_ns", NULL, UNIT_NS },
	{ "holder_preempted_ns", NULL, UNIT_NS },
	{ "hand_over_ns", NULL, UNIT_NS },
	{ "by", NULL, UNIT_FRACTION },
	{ "gain", "Gain", UNIT_FRACTION },
	{ "low", NULL, UNIT_FRACTION },
	{ "high", NULL, UNIT_FRACTION },
	{ "holders", NULL, UNIT_TABLE },
	{ "waiters", NULL, UNIT_TABLE },
	{ "wakers", NULL, UNIT_TABLE },
};

static void add_lock(const struct inquiry *inquiry, size_t index, struct table *table)
{
	const struct model *model = inquiry->model;
	const struct lock_family *family = &inquiry->ledger.families.items[index];
	const struct study *study = &inquiry->studies[index];
	const struct object *object = &model->objects.items[family->object];
	const struct blame *blame = &study->blame;
	bool is_seen = !family->is_futex;
	double held_share = family->busiest_ns / (double)MAX(model->to_ns - model->from_ns, 1);
	TABLE_ROW(table, cell_text(object->name), cell_text(object_kind_name(object->kind)),
		  cell_integer(family->instances), known(is_seen, cell_integer(family->acquisitions)),
		  known(is_seen, cell_integer(family->counted)), cell_integer(family->contended),
		  known(is_seen, cell_integer(family->failed_tries)), cell_time(family->wait_ns),
		  cell_real(family->wait_ns / inquiry->thread_ns), percentile(&family->waits, 0.5),
		  percentile(&family->waits, 0.99), known(family->contended, cell_integer(family->waits.longest_ns)),
		  known(is_seen, cell_time(family->hold_ns)),
		  known(is_seen && !family->has_readers, cell_real(MIN(held_share, 1))),
		  percentile(&family->holds, 0.5), percentile(&family->holds, 0.99),
		  known(family->holds.count > 0, cell_integer(family->holds.longest_ns)),
		  known(is_seen, cell_time(blame->blocked_ns)), known(is_seen, cell_time(blame->preempted_ns)),
		  known(is_seen, cell_time(blame->hand_over_ns)), known(study->is_predicted, cell_real(OPPORTUNITY_BY)),
		  known(study->is_predicted, cell_real(study->prediction.gain)),
		  known(study->is_predicted, cell_real(study->prediction.low)),
		  known(study->is_predicted, cell_real(study->prediction.high)),
		  is_seen ? cell_table(owners_table(&blame->holders, model, "holders", "blame_ns", family->wait_ns))
			  : cell_absent(),
		  waiters_cell(model, family), is_seen ? cell_absent() : wakers_cell(inquiry, family));
}

static int compare_waits(const void *left, const void *right)
{
	const struct wake_route *a = left;
	const struct wake_route *b = right;
	return a->wait_ns != b->wait_ns ? COMPARE(b->wait_ns, a->wait_ns) : COMPARE(a->family, b->family);
}

// This is the last use of the routes, and reorders them.
static void add_wakes(struct inquiry *inquiry, struct answer *answer)
{
	static const struct column columns[] = {
		{ "id", "Through", UNIT_TEXT },   { "kind", "Kind", UNIT_TEXT },
		{ "waker", "Thread", UNIT_TEXT }, { "waker_function", "in", UNIT_TEXT },
		{ "waiter", "wakes", UNIT_TEXT }, { "waiter_function", "in", UNIT_TEXT },
		{ "count", "Times", UNIT_COUNT }, { "wait_ns", "Waited", UNIT_NS },
	};
	const struct model *model = inquiry->model;
	struct table *table = answer_add_table(answer, "wakes", columns, COUNT_OF(columns));
	vec_sort(&inquiry->wakes.routes, compare_waits);
	vec_each(route, &inquiry->wakes.routes) {
		const struct object *object = &model->objects.items[route->family];
		TABLE_ROW(table, cell_text(object->name), cell_text(object_kind_name(object->kind)),
			  cell_text(thread_label(model, &model->threads.items[route->waker])),
			  cell_text(route->waker_stack ? function_label(&answer->texts, model, route->waker_stack)
						       : NULL),
			  cell_text(thread_label(model, &model->threads.items[route->waiter])),
			  cell_text(route->waiter_stack ? function_label(&answer->texts, model, route->waiter_stack)
							: NULL),
			  cell_integer(route->count), cell_time(route->wait_ns));
	}
}

// Silence about locks must not pass for their absence.
static void warn_of_unseen(const struct inquiry *inquiry, struct answer *answer)
{
	double unexplained_ns = 0;
	threads_each(thread, inquiry->model)
		unexplained_ns += (double)thread->unexplained_ns;
	if (unexplained_ns > 0.05 * inquiry->thread_ns)
		answer_warn(answer,
			    "%.0f%% of the threads' time is blocked outside any call that taut sees; locks there (in a "
			    "static or Go program, under --pid, or inside libc) are missing from this list",
			    100 * unexplained_ns / inquiry->thread_ns);
}

void locks_answer(const struct model *model, const struct replay *replay, struct answer *answer)
{
	struct inquiry inquiry = { .model = model, .replay = replay };
	threads_each(thread, model)
		inquiry.thread_ns += (double)(thread->to_ns - thread->from_ns);
	ledger_init(&inquiry.ledger, model);
	wakes_init(&inquiry.wakes, model);
	size_t count = inquiry.ledger.families.count;
	inquiry.studies = must_calloc(count + 1, sizeof *inquiry.studies);
	choose_predictions(&inquiry);
	parallel_for(2 * count, study_job, &inquiry);

	struct table *table = answer_add_table(answer, "locks", lock_columns, COUNT_OF(lock_columns));
	bool predicts = false;
	double wait_ns = 0;
	for (size_t i = 0; i < count; i++) {
		add_lock(&inquiry, i, table);
		predicts |= inquiry.studies[i].is_predicted;
		wait_ns += inquiry.ledger.families.items[i].wait_ns;
		blame_deinit(&inquiry.studies[i].blame);
	}
	answer_set(answer, "wall_ns", UNIT_NS, cell_integer(model->to_ns - model->from_ns));
	answer_set(answer, "wait_ns", UNIT_NS, cell_time(wait_ns));
	answer_set(answer, "wait_share", UNIT_FRACTION, cell_real(wait_ns / inquiry.thread_ns));
	add_wakes(&inquiry, answer);
	stuck_answer(&inquiry.ledger, answer);
	if (predicts)
		warn_of_replay(answer, replay);
	else
		warn_of_model(answer, model);
	warn_of_unseen(&inquiry, answer);
	free(inquiry.studies);
	wakes_deinit(&inquiry.wakes);
	ledger_deinit(&inquiry.ledger);
}

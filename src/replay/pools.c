// Finds pools: threads that take their work from one queue, or from a counter under one lock, so that any of them could
// have done any task. Threads that own their work look much the same, except that one of them stops while the others go
// on taking, or that they run different code.
#include "base/memory.h"
#include "replay/planner.h"
#include "replay/roles.h"

// A queue says more than a lock does: a lock is preferred only if it is taken this many times as often.
enum {
	QUEUE_WEIGHT = 4,
	MIN_LONE_TASKS = 8,
	MOST_TAKES_A_TASK = 8, // Where nearly every take ends a stint, the few that do not are accidents.
};

// One thread's takes from one source, up to where it met the others again.
struct stint {
	int64_t from_ns, to_ns;
	uint32_t thread, first, count; // In the source's takes.
	uint32_t round;
};

// Where a thread has got to in its takes.
struct progress {
	uint32_t barriers;
	uint32_t meetings;          // Barriers, and takes from a shared queue, either of which ends a stint at a lock.
	uint32_t deliveries, giver; // Takes from a mailbox, and who filled the latest.
};

struct source {
	VEC(const struct take *) takes;
	VEC(struct stint) stints;
	struct progress latest; // At the last of its takes so far.
	bool has_mailboxes;
};

typedef VEC(struct source) source_vec;

struct timed_task {
	int64_t time_ns;
	struct pool_task task;
};

// A shift with the operation at which it starts.
struct claim {
	int64_t first_op;
	struct shift shift;
};

typedef VEC(struct claim) claim_vec;

// Workers with a mailbox each are a pool if they report back under a monitor that their dispatcher waits at.
static bool continues_stint(const struct planner *planner, const struct map *waits_at, const struct source *source,
			    const struct take *take, struct progress now)
{
	if (take->is_gate)
		return source->latest.barriers == now.barriers;
	if (source->latest.meetings != now.meetings)
		return false;
	return source->latest.deliveries == now.deliveries ||
	       (planner->is_monitor[take->object] && map_get(waits_at, now.giver, take->object));
}

static void add_take(struct source *source, const struct take *take, uint32_t thread, struct progress now,
		     bool continues)
{
	if (continues)
		source->has_mailboxes |= !take->is_gate && source->latest.deliveries != now.deliveries;
	else
		vec_push(&source->stints, (struct stint){ .from_ns = take->time_ns,
							  .thread = thread,
							  .first = (uint32_t)source->takes.count });
	source->latest = now;
	vec_last(&source->stints)->to_ns = take->passed_ns;
	vec_last(&source->stints)->count++;
	vec_push(&source->takes, take);
}

static void collect_sources(const struct planner *planner, source_vec *sources)
{
	const struct model *model = planner->model;
	struct map waits_at = { 0 };
	for (uint32_t thread = 1; thread < model->threads.count; thread++)
		vec_each(op, &planner->plan->programs[thread].ops)
			if (op->action == ACTION_TAKE)
				map_set(&waits_at, thread, planner->plan->gates.items[op->subject].object, 1);
	struct map numbers = { 0 };
	struct progress now = { 0 };
	for (uint32_t thread = 1; thread < model->threads.count; thread++) {
		now.barriers++;
		now.meetings++;
		vec_each(take, &planner->notes[thread].takes) {
			now.barriers += !take->source;
			now.meetings += !take->source || (take->is_gate && !take->sole_giver);
			now.deliveries += take->sole_giver != 0;
			now.giver = take->sole_giver ? take->sole_giver : now.giver;
			if (!take->source ||
			    (take->is_gate && !planner->plan->gates.items[take->source].hands_out_work))
				continue;
			// Other threads may take the workers' lock through the same helper, so each group is tried
			// alone too.
			uint64_t whose[] = { take->is_gate, 2 + (uint64_t)planner->notes[thread].group };
			for (int i = 0; i < (take->is_gate ? 1 : 2); i++) {
				uint32_t number = map_number(&numbers, take->source, whose[i]);
				vec_extend(sources, number);
				struct source *source = &sources->items[number - 1];
				add_take(source, take, thread, now,
					 continues_stint(planner, &waits_at, source, take, now));
			}
		}
	}
	map_deinit(&numbers);
	map_deinit(&waits_at);
}

// A task in a mailbox was taken when it was delivered, not when its worker reported back from the one before.
static int64_t taken_ns(const struct source *source, const struct take *const *task)
{
	for (const struct take *take = task[0]; source->has_mailboxes && take < task[1]; take++)
		if (take->sole_giver)
			return take->time_ns;
	return task[0]->time_ns;
}

static size_t weight_of(const struct source *source)
{
	size_t tasks = source->takes.count - source->stints.count;
	return tasks * (source->takes.items[0]->is_gate || source->has_mailboxes ? QUEUE_WEIGHT : 1);
}

static int compare_sources(const void *left, const void *right)
{
	const struct source *a = left;
	const struct source *b = right;
	return weight_of(a) != weight_of(b) ? COMPARE(weight_of(b), weight_of(a))
					    : COMPARE(a->takes.items[0]->time_ns, b->takes.items[0]->time_ns);
}

// Stints that overlap are one round. A worker that came too late for any task belongs to the round that it missed.
static void number_rounds(struct source *source)
{
	vec_sort(&source->stints, compare_times);
	struct map last_rounds = { 0 };
	uint32_t rounds = 0;
	int64_t end_ns = -1;
	vec_each(stint, &source->stints) {
		bool is_repeat = rounds && map_get(&last_rounds, stint->thread, 0) == rounds;
		if (!rounds || is_repeat || (stint->from_ns > end_ns && stint->count > 1))
			rounds++;
		end_ns = MAX(end_ns, stint->to_ns);
		stint->round = rounds - 1;
		map_set(&last_rounds, stint->thread, 0, rounds);
	}
	map_deinit(&last_rounds);
}

struct evidence {
	size_t tasks, late_tasks; // Late: taken after another worker had been told that there were no more.
	uint32_t workers;
	bool counts_differ;
};

static void weigh_round(const struct source *source, const struct stint *stints, size_t count,
			struct evidence *evidence)
{
	int64_t dry_ns = INT64_MAX;
	for (size_t i = 0; i < count; i++)
		dry_ns = MIN(dry_ns, stints[i].to_ns);
	for (size_t i = 0; i < count; i++) {
		evidence->tasks += stints[i].count - 1;
		evidence->counts_differ |= stints[i].count != stints[0].count;
		for (uint32_t j = 0; j + 1 < stints[i].count; j++)
			evidence->late_tasks += source->takes.items[stints[i].first + j]->time_ns > dry_ns;
	}
	evidence->workers = MAX(evidence->workers, (uint32_t)count);
}

static size_t round_end(const struct source *source, size_t first)
{
	size_t end = first;
	while (end < source->stints.count && source->stints.items[end].round == source->stints.items[first].round)
		end++;
	return end;
}

// Threads that are stopped together, by a flag or by the end of the recording, also end as a pool does.
static bool has_roles(const struct model *model, const struct source *source)
{
	bool differ = false;
	for (size_t first = 0, end; first < source->stints.count && !differ; first = end) {
		end = round_end(source, first);
		work_vec tasks = { 0 };
		for (const struct stint *stint = &source->stints.items[first]; stint < &source->stints.items[end];
		     stint++) {
			const struct take *const *takes = source->takes.items + stint->first;
			for (uint32_t i = 1; i < stint->count; i++)
				vec_push(&tasks, (struct stretch_of_work){ takes[i - 1]->time_ns, takes[i]->time_ns,
									   stint->thread });
		}
		differ = roles_differ(model, &tasks);
		vec_deinit(&tasks);
	}
	return differ;
}

static bool is_free(const struct source *source, const claim_vec *claims)
{
	vec_each(stint, &source->stints) {
		const claim_vec *taken = &claims[stint->thread];
		size_t before = count_until(taken, source->takes.items[stint->first + stint->count - 1]->op);
		if (before && taken->items[before - 1].shift.end_op >= source->takes.items[stint->first]->op)
			return false;
	}
	return true;
}

static void add_round(struct planner *planner, const struct source *source, const struct stint *stints, size_t count,
		      claim_vec *claims)
{
	struct plan *plan = planner->plan;
	VEC(struct timed_task) tasks = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct take *const *takes = source->takes.items + stints[i].first;
		for (uint32_t j = 0; j + 1 < stints[i].count; j++)
			vec_push(&tasks, (struct timed_task){ taken_ns(source, takes + j),
							      { stints[i].thread, takes[j]->op, takes[j + 1]->op } });
		vec_push(&claims[stints[i].thread],
			 (struct claim){ takes[0]->op,
					 { (uint32_t)plan->rounds.count, takes[stints[i].count - 1]->op } });
	}
	vec_sort(&tasks, compare_times);
	vec_push(&plan->rounds, (struct round){ .pool = (uint32_t)plan->pools.count - 1,
						.first_task = (uint32_t)plan->tasks.count,
						.task_count = (uint32_t)tasks.count,
						.members = (uint32_t)count,
						.all_taken = planner_add_counter(planner, COUNTER_EDGE),
						.extras_done = planner_add_counter(planner, COUNTER_EDGE) });
	vec_each(task, &tasks)
		vec_push(&plan->tasks, task->task);
	vec_deinit(&tasks);
}

// With `wants_certain`, only a pool whose workers are seen to share; then the others, for questions about workers.
static void try_source(struct planner *planner, struct source *source, claim_vec *claims, bool wants_certain)
{
	struct evidence evidence = { 0 };
	for (size_t first = 0, end; first < source->stints.count; first = end) {
		end = round_end(source, first);
		weigh_round(source, source->stints.items + first, end - first, &evidence);
	}
	bool is_gate = source->takes.items[0]->is_gate;
	// Threads that each pass a lock a fixed number of times can end together by chance.
	bool is_certain = evidence.workers > 1 && (is_gate || evidence.counts_differ);
	if (evidence.tasks < (evidence.workers > 1 ? evidence.workers : MIN_LONE_TASKS) ||
	    MOST_TAKES_A_TASK * evidence.tasks < source->takes.count || 50 * evidence.late_tasks > evidence.tasks ||
	    (!is_gate && (evidence.workers < 2 || 200 * evidence.late_tasks > evidence.tasks)) ||
	    is_certain != wants_certain || !is_free(source, claims) || (!is_gate && has_roles(planner->model, source)))
		return;
	vec_push(&planner->plan->pools, (struct pool){ .object = source->takes.items[0]->object,
						       .thread = vec_last(&source->stints)->thread,
						       .workers = evidence.workers,
						       .tasks = (uint32_t)evidence.tasks,
						       .is_certain = is_certain });
	for (size_t first = 0, end; first < source->stints.count; first = end) {
		end = round_end(source, first);
		add_round(planner, source, source->stints.items + first, end - first, claims);
	}
	struct map sorted = { 0 };
	vec_each(stint, &source->stints) {
		size_t count = sorted.count;
		if (map_number(&sorted, stint->thread, 0) > count)
			vec_sort(&claims[stint->thread], compare_times);
	}
	map_deinit(&sorted);
}

void find_pools(struct planner *planner)
{
	size_t thread_count = planner->model->threads.count;
	source_vec sources = { 0 };
	collect_sources(planner, &sources);
	vec_sort(&sources, compare_sources);
	claim_vec *claims = must_calloc(thread_count, sizeof *claims);
	vec_each(source, &sources) {
		number_rounds(source);
		try_source(planner, source, claims, true);
	}
	vec_each(source, &sources) {
		try_source(planner, source, claims, false);
		vec_deinit(&source->takes);
		vec_deinit(&source->stints);
	}
	for (size_t thread = 1; thread < thread_count; thread++) {
		struct program *program = &planner->plan->programs[thread];
		vec_each(claim, &claims[thread]) {
			program->ops.items[claim->first_op].starts_shift = true;
			vec_push(&program->shifts, claim->shift);
		}
		vec_deinit(&claims[thread]);
	}
	free(claims);
	vec_deinit(&sources);
}

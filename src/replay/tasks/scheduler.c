#include "replay/tasks/scheduler.h"

#include "base/memory.h"

#include <math.h>

enum {
	SHORTEST_CUT_NS = 10 * 1000,
	CUTS_ON_DEMAND = 4, // For each worker, of work that the runtime splits whenever one runs dry.
};

static uint32_t recorded_size(const struct tasks *tasks, uint32_t strand)
{
	return strand_task(tasks, strand)->limit ?: tasks->teams.items[tasks->strands.items[strand].team].size;
}

uint32_t team_size_under(const struct model *model, const struct change *change, uint32_t recorded, bool is_fixed)
{
	if (change->team_size)
		return MIN(change->team_size, MAX_TEAM_SIZE);
	if (is_fixed || change->cores <= 0)
		return recorded;
	return (uint32_t)CLAMP(floor(ceil(change->cores) / model->tasks.concurrent_teams), 1, MAX_TEAM_SIZE);
}

bool resizes_teams(const struct model *model, const struct change *change)
{
	const struct tasks *tasks = &model->tasks;
	for (uint32_t i = 1; i < tasks->strands.count; i++) {
		const struct task *task = strand_task(tasks, i);
		uint32_t recorded = recorded_size(tasks, i);
		if (recorded && !task->is_root && team_size_under(model, change, recorded, task->is_fixed) != recorded)
			return true;
	}
	return false;
}

size_t scheduler_most_workers(const struct model *model, const struct change *change)
{
	if (!has_tasks(&model->tasks))
		return 0;
	size_t most = (size_t)team_size_under(model, change, 1, false) * model->tasks.concurrent_teams;
	return 2 * (MIN(most, 16 * MAX_TEAM_SIZE) + model->threads.count);
}

static const struct tasks *tasks_of(const struct scheduler *scheduler)
{
	return &scheduler->plan->model->tasks;
}

static uint32_t size_for(const struct scheduler *scheduler, uint32_t strand)
{
	const struct tasks *tasks = tasks_of(scheduler);
	return team_size_under(scheduler->plan->model, scheduler->change, recorded_size(tasks, strand),
			       strand_task(tasks, strand)->is_fixed);
}

static bool has_room(const struct scheduler *scheduler, const struct team_run *team, uint32_t busy)
{
	return busy + 1 < size_for(scheduler, team->ready.items[0].strand) + team->lent;
}

static void stir(struct scheduler *scheduler, uint32_t number)
{
	struct team_run *team = &scheduler->teams[number];
	if (!team->is_listed)
		vec_push(&scheduler->stirred_teams, number);
	team->is_listed = true;
}

static void push_job(struct scheduler *scheduler, struct job job)
{
	uint32_t number = tasks_of(scheduler)->strands.items[job.strand].team;
	struct team_run *team = &scheduler->teams[number];
	vec_push(&team->ready, job);
	struct job *jobs = team->ready.items;
	size_t at = team->ready.count - 1;
	for (; at && jobs[(at - 1) / 2].strand > job.strand; at = (at - 1) / 2)
		jobs[at] = jobs[(at - 1) / 2];
	jobs[at] = job;
	stir(scheduler, number);
}

static struct job pop_job(struct team_run *team)
{
	struct job *jobs = team->ready.items, first = jobs[0], last = jobs[--team->ready.count];
	size_t at = 0;
	for (size_t child = 1; child < team->ready.count; at = child, child = 2 * child + 1) {
		child += child + 1 < team->ready.count && jobs[child + 1].strand < jobs[child].strand;
		if (jobs[child].strand >= last.strand)
			break;
		jobs[at] = jobs[child];
	}
	jobs[at] = last;
	return first;
}

// The cuts are all known by the first of the strands.
static void push_cuts(struct scheduler *scheduler, const uint32_t *strands, uint32_t strand_count, uint64_t iterations,
		      uint32_t count)
{
	op_vec *cuts = must_calloc(count, sizeof *cuts);
	cut_strands(scheduler->plan, strands, strand_count, iterations, cuts, count);
	scheduler->left[strands[0]] = count;
	for (uint32_t i = 0; i < count; i++)
		push_job(scheduler, (struct job){ strands[0], (uint32_t)cuts[i].count, cuts[i].items, true });
	free(cuts);
}

// Into how many shares the loop is cut afresh, or 0 if it keeps those that it had.
static uint32_t new_share_count(const struct scheduler *scheduler, uint32_t strand)
{
	const struct tasks *tasks = tasks_of(scheduler);
	const struct static_loop *loop = &tasks->loops.items[strand_task(tasks, strand)->loop];
	if (!loop->share_count || size_for(scheduler, strand) == recorded_size(tasks, strand))
		return 0;
	// A nested region has only its part of the team.
	uint64_t count = (uint64_t)size_for(scheduler, strand) * loop->share_count / recorded_size(tasks, strand);
	return (uint32_t)CLAMP(count, 1, loop->iterations ?: MAX_TEAM_SIZE);
}

static uint32_t cut_count(const struct scheduler *scheduler, uint32_t strand)
{
	const struct task *task = strand_task(tasks_of(scheduler), strand);
	uint32_t size = size_for(scheduler, strand);
	if (task->pieces == 1 || task->loop || size == 1)
		return 1;
	bool is_on_demand = task->kind == TASK_RANGE || task->kind == TASK_SPLIT || task->kind == TASK_COUNTED;
	uint32_t count =
		((size - 1) / recorded_size(tasks_of(scheduler), strand) + 1) * (is_on_demand ? CUTS_ON_DEMAND : 1);
	double most = strand_length_ns(&scheduler->plan->task_plan.strands[strand]) / SHORTEST_CUT_NS;
	return (uint32_t)CLAMP(most, 1, MIN(count, task->pieces ?: count));
}

static void free_root(struct scheduler *scheduler, uint32_t strand)
{
	uint32_t counter = (uint32_t)map_get(&scheduler->joins, strand, 0);
	if (!counter)
		return;
	map_set(&scheduler->joins, strand, 0, 0);
	vec_push(&scheduler->freed_counters, counter);
	scheduler->teams[tasks_of(scheduler)->strands.items[strand].team].lent--;
}

static void make_ready(struct scheduler *scheduler, uint32_t number)
{
	const struct tasks *tasks = tasks_of(scheduler);
	const struct strand *strand = &tasks->strands.items[number];
	const struct planned_strand *planned = &scheduler->plan->task_plan.strands[number];
	const struct task *task = &tasks->items.items[strand->task];
	const struct static_loop *loop = &tasks->loops.items[task->loop];
	struct job job = { number, planned->op_count, planned->ops, false };
	uint32_t count;
	if (task->is_root && strand->thread) {
		free_root(scheduler, number);
	} else if ((count = new_share_count(scheduler, number))) {
		if (!--scheduler->shares_left[task->loop])
			push_cuts(scheduler, tasks->shares.items + loop->first_share, loop->share_count,
				  loop->iterations, count);
	} else if (!planned->op_count) {
		vec_push(&scheduler->finished, number);
	} else if ((count = cut_count(scheduler, number)) > 1) {
		push_cuts(scheduler, &number, 1, 0, count);
	} else if (strand->task == scheduler->last_task && !scheduler->sequel.strand) {
		scheduler->sequel = job;
	} else {
		push_job(scheduler, job);
	}
}

static void pass_on(struct scheduler *scheduler)
{
	const struct task_plan *planned = &scheduler->plan->task_plan;
	while (scheduler->finished.count) {
		const struct planned_strand *strand =
			&planned->strands[scheduler->finished.items[--scheduler->finished.count]];
		for (uint32_t i = strand->first_follower; i < strand[1].first_follower; i++)
			if (!--scheduler->left[planned->followers[i]])
				make_ready(scheduler, planned->followers[i]);
	}
}

void scheduler_finish(struct scheduler *scheduler, uint32_t strand)
{
	vec_push(&scheduler->finished, strand);
	pass_on(scheduler);
}

void scheduler_lend(struct scheduler *scheduler, uint32_t team)
{
	scheduler->teams[team].lent++;
	stir(scheduler, team);
}

bool scheduler_join(struct scheduler *scheduler, uint32_t strand, uint32_t counter)
{
	if (!scheduler->left[strand])
		return true;
	map_set(&scheduler->joins, strand, 0, counter);
	scheduler_lend(scheduler, tasks_of(scheduler)->strands.items[strand].team);
	return false;
}

static void restate(struct scheduler *scheduler, struct team_run *team)
{
	scheduler->teams_in[team->state]--;
	bool is_full = team->busy + 1 >= team->size + team->lent;
	team->state = !team->busy       ? TEAM_AT_REST
		      : is_full         ? (team->is_fixed ? TEAM_FIXED : TEAM_FULL)
		      : team->loop_jobs ? TEAM_UNEVEN
					: TEAM_STARVED;
	scheduler->teams_in[team->state]++;
}

static uint32_t call(struct scheduler *scheduler, uint32_t team)
{
	scheduler->teams[team].busy++;
	scheduler->teams[team].waking++;
	return team;
}

uint32_t scheduler_call_worker(struct scheduler *scheduler)
{
	for (; scheduler->stirred_teams.count; scheduler->stirred_teams.count--) {
		uint32_t number = *vec_last(&scheduler->stirred_teams);
		struct team_run *team = &scheduler->teams[number];
		if (team->ready.count > team->waking && has_room(scheduler, team, team->busy))
			return call(scheduler, number);
		team->is_listed = false;
		restate(scheduler, team);
	}
	return 0;
}

uint32_t scheduler_force_worker(struct scheduler *scheduler)
{
	for (uint32_t team = 1; team < tasks_of(scheduler)->teams.count; team++)
		if (scheduler->teams[team].ready.count)
			return call(scheduler, team);
	return 0;
}

static void end_job(struct scheduler *scheduler, struct job *job)
{
	const struct tasks *tasks = tasks_of(scheduler);
	const struct task *task = strand_task(tasks, job->strand);
	scheduler->teams[tasks->strands.items[job->strand].team].loop_jobs -= task->loop != 0;
	job_deinit(job);
	if (job->is_cut && --scheduler->left[job->strand])
		return;
	const struct static_loop *loop = &tasks->loops.items[job->is_cut ? task->loop : 0];
	for (uint32_t i = 1; i < loop->share_count; i++)
		vec_push(&scheduler->finished, tasks->shares.items[loop->first_share + i]);
	scheduler->last_task = tasks->strands.items[job->strand].task;
	scheduler_finish(scheduler, job->strand);
	scheduler->last_task = 0;
}

struct job scheduler_next_job(struct scheduler *scheduler, uint32_t number, struct job done)
{
	struct team_run *team = &scheduler->teams[number];
	bool has_woken = !done.strand;
	if (has_woken)
		team->waking--;
	else
		end_job(scheduler, &done);
	struct job job = scheduler->sequel;
	scheduler->sequel.strand = 0;
	if (!job.strand && team->ready.count && (has_woken || has_room(scheduler, team, team->busy - 1)))
		job = pop_job(team);
	stir(scheduler, number);
	if (!job.strand) {
		team->busy--;
		return job;
	}
	const struct task *task = strand_task(tasks_of(scheduler), job.strand);
	team->size = size_for(scheduler, job.strand);
	team->is_fixed = task->is_fixed && !scheduler->change->team_size;
	team->loop_jobs += task->loop != 0;
	return job;
}

void job_deinit(struct job *job)
{
	if (job->strand && job->is_cut)
		free((struct op *)job->ops);
}

void scheduler_init(struct scheduler *scheduler, const struct plan *plan, const struct change *change)
{
	const struct tasks *tasks = &plan->model->tasks;
	*scheduler = (struct scheduler){ .plan = plan,
					 .change = change,
					 .teams = must_calloc(tasks->teams.count, sizeof *scheduler->teams),
					 .left = must_calloc(tasks->strands.count, sizeof *scheduler->left),
					 .shares_left = must_calloc(tasks->loops.count, sizeof *scheduler->shares_left),
					 .teams_in[TEAM_AT_REST] = tasks->teams.count };
	if (!has_tasks(tasks))
		return;
	for (size_t i = 1; i < tasks->loops.count; i++)
		scheduler->shares_left[i] = tasks->loops.items[i].share_count;
	for (uint32_t i = 1; i < tasks->strands.count; i++)
		if (!(scheduler->left[i] = tasks->strands.items[i].need_count))
			make_ready(scheduler, i);
	pass_on(scheduler);
}

void scheduler_deinit(struct scheduler *scheduler)
{
	for (size_t i = 0; i < tasks_of(scheduler)->teams.count; i++) {
		vec_each(job, &scheduler->teams[i].ready)
			job_deinit(job);
		vec_deinit(&scheduler->teams[i].ready);
	}
	free(scheduler->teams);
	free(scheduler->left);
	free(scheduler->shares_left);
	map_deinit(&scheduler->joins);
	vec_deinit(&scheduler->finished);
	vec_deinit(&scheduler->stirred_teams);
	vec_deinit(&scheduler->freed_counters);
}

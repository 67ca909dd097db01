#include "analysis/diff/teams.h"

struct shift {
	int64_t from_ns, to_ns;
	uint32_t team;
};

typedef VEC(struct shift) shift_vec;

static uint32_t routine_of(struct call_tree *tree, const struct model *model, const struct thread *thread)
{
	if (thread->leader != thread_number(model, thread))
		return thread->entry ? tree_routine(tree, model, thread->entry) : 0;
	return thread->parent
		       ? tree_program(tree, match_program(&tree->match, model, &model->threads.items[thread->parent]))
		       : 0;
}

static void add_shifts(shift_vec *shifts, const struct thread *thread, uint32_t team, bool is_process)
{
	int64_t from_ns = thread->from_ns;
	vec_each(block, &thread->blocks) {
		if (is_process || block->cause != CAUSE_THREAD)
			continue;
		vec_push(shifts, (struct shift){ from_ns, block->from_ns, team });
		from_ns = block->woken_ns;
	}
	vec_push(shifts, (struct shift){ from_ns, thread->to_ns, team });
}

static void add_run(team_vec *teams, struct map *numbers, struct comparison *comparison, const struct model *model,
		    enum side side)
{
	double share = 1 / (double)comparison->runs[side].count;
	shift_vec shifts = { 0 };
	threads_each(thread, model) {
		uint32_t routine = routine_of(&comparison->tree, model, thread);
		if (!routine)
			continue;
		uint32_t team = map_number(numbers, routine, 0) - 1;
		if (team == teams->count)
			vec_push(teams, (struct team){ .routine = routine });
		teams->items[team].efforts[side].members += share;
		add_shifts(&shifts, thread, team, thread->leader == thread_number(model, thread));
	}
	vec_sort(&shifts, compare_times);
	i64_vec busy_until = { 0 };
	vec_extend(&busy_until, teams->count);
	vec_each(shift, &shifts) {
		struct team_effort *effort = &teams->items[shift->team].efforts[side];
		int64_t *until_ns = &busy_until.items[shift->team];
		effort->busy_ns += share * (double)(shift->to_ns - shift->from_ns);
		effort->active_ns += share * (double)MAX(shift->to_ns - MAX(shift->from_ns, *until_ns), 0);
		*until_ns = MAX(*until_ns, shift->to_ns);
	}
	vec_deinit(&busy_until);
	vec_deinit(&shifts);
}

team_vec teams_find(struct comparison *comparison)
{
	team_vec teams = { 0 };
	struct map numbers = { 0 };
	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each(run, &comparison->runs[side])
			add_run(&teams, &numbers, comparison, run->model, side);
	map_deinit(&numbers);
	return teams;
}

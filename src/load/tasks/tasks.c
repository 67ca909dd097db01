// Puts the steps of all threads in one order, has them woven, and settles what is known only at the end.
#include "base/memory.h"
#include "load/tasks/weaver.h"

static void collect_moves(struct weaver *weaver, struct thread *thread)
{
	struct model *model = weaver->draft->model;
	uint32_t number = thread_number(model, thread), regions = 0;
	bool begins_with_task = false, has_steps = false;
	u32_vec outer = { 0 };
	sort_by_time(&thread->events);
	vec_each(event, &thread->events) {
		if (event->kind == EVENT_ENTER) {
			vec_push(&outer, regions);
			regions = lineage_enter(&weaver->lineage, regions, event->object);
		} else if (event->kind == EVENT_LEAVE && outer.count) {
			regions = outer.items[--outer.count];
		} else if (event->kind == EVENT_STRAND) {
			weaver->moves.items[event->value] =
				(struct move){ event->time_ns, number, event->value, regions };
			begins_with_task |=
				!has_steps && weaver->draft->tasks.steps.items[event->value].record == RECORD_TASK;
			weaver->lanes[number].first_step_ns =
				has_steps ? weaver->lanes[number].first_step_ns : event->time_ns;
			has_steps = true;
		}
	}
	vec_deinit(&outer);
	struct lane *lane = &weaver->lanes[number];
	lane->is_worker = number != thread->leader &&
			  (begins_with_task || stack_module(&model->code, thread->entry)->is_task_runtime);
	lane->takes_part = has_steps;
}

// Records of one time keep the order of the file, and each thread's events learn their places in the new one.
static void order_moves(struct weaver *weaver)
{
	struct model *model = weaver->draft->model;
	size_t count = weaver->draft->tasks.steps.count;
	vec_extend(&weaver->moves, count);
	threads_each(thread, model)
		collect_moves(weaver, thread);
	sort_by_time(&weaver->moves);
	uint32_t *places = must_calloc(count, sizeof *places);
	bool *has_steps = must_calloc(model->threads.count, sizeof *has_steps); // By process.
	for (size_t i = 0; i < count; i++) {
		if (weaver->moves.items[i].thread)
			places[weaver->moves.items[i].step] = (uint32_t)i;
		has_steps[model->threads.items[weaver->moves.items[i].thread].leader] = true;
	}
	threads_each(thread, model) {
		struct lane *lane = &weaver->lanes[thread_number(model, thread)];
		lane->takes_part |= lane->is_worker && has_steps[thread->leader];
		vec_each(event, &thread->events)
			event->value = event->kind == EVENT_STRAND ? places[event->value] : event->value;
	}
	free(places);
	free(has_steps);
}

static void begin_lane(struct weaver *weaver, uint32_t thread)
{
	struct lane *lane = &weaver->lanes[thread];
	weaver->move = &(struct move){ .thread = thread };
	if (lane->is_worker) {
		go_on(weaver, thread);
	} else {
		uint32_t root = add_task(weaver, (struct task){ .is_root = true }, (struct scope){ 0 });
		vec_push(&lane->levels, (struct level){ .task = root });
		begin_strand(weaver, root, 0);
		// Loading the program is no part of its work. Ranks may have had their clocks moved since.
		int64_t loaded_ns = weaver->draft->threads.items[thread].loaded_ns;
		if (loaded_ns <= lane->first_step_ns && !has_ranks(&weaver->draft->model->messages))
			lane->stretches.items[0].from_ns = loaded_ns;
	}
	weaver->move = NULL;
}

struct change_of_teams {
	int64_t time_ns;
	int change;
};

// A thread that has two teams uses them in turn.
static void count_concurrent_teams(struct tasks *tasks)
{
	VEC(struct change_of_teams) changes = { 0 };
	struct map roots = { 0 };
	for (const struct task_team *team = tasks->teams.items + 1; team <= vec_last(&tasks->teams); team++) {
		size_t count = roots.count;
		if (map_number(&roots, team->root, 0) <= count)
			continue;
		vec_push(&changes, (struct change_of_teams){ team->from_ns, 1 });
		vec_push(&changes, (struct change_of_teams){ team->to_ns + 1, -1 });
	}
	vec_sort(&changes, compare_times);
	int count = 0;
	tasks->concurrent_teams = 1;
	vec_each(change, &changes) {
		count += change->change;
		tasks->concurrent_teams = MAX(tasks->concurrent_teams, (uint32_t)count);
	}
	vec_deinit(&changes);
	map_deinit(&roots);
}

// A program whose regions differ in size has chosen the smaller ones itself.
static void settle_teams(struct weaver *weaver)
{
	struct tasks *tasks = weaver->tasks;
	for (uint32_t i = 1; i < tasks->items.count; i++) {
		struct task *task = task_at(weaver, i);
		task->is_fixed |= task->limit && task->limit < tasks->teams.items[scope_of(weaver, i)->team].size;
	}
	count_concurrent_teams(tasks);
}

static void weaver_init(struct weaver *weaver, struct draft *draft)
{
	*weaver = (struct weaver){ .draft = draft,
				   .tasks = &draft->model->tasks,
				   .lineage.model = draft->model,
				   .lanes = must_calloc(draft->model->threads.count, sizeof *weaver->lanes) };
	vec_extend(&weaver->births, 1);
	vec_extend(&weaver->links, 1);
	vec_extend(&weaver->scopes, 1);
	vec_extend(&weaver->groups, 1);
	vec_extend(&weaver->teams, 1);
	vec_push(&weaver->gatherings, (struct gathering){ .is_over = true });
}

static void weaver_deinit(struct weaver *weaver)
{
	for (size_t i = 0; i < weaver->draft->model->threads.count; i++) {
		vec_deinit(&weaver->lanes[i].levels);
		vec_deinit(&weaver->lanes[i].stretches);
	}
	free(weaver->lanes);
	lineage_deinit(&weaver->lineage);
	vec_deinit(&weaver->scopes);
	vec_deinit(&weaver->groups);
	vec_deinit(&weaver->gatherings);
	vec_deinit(&weaver->teams);
	map_deinit(&weaver->group_numbers);
	map_deinit(&weaver->team_numbers);
}

// What only the weaving needs is most of the memory.
static void forget_steps(struct weaver *weaver)
{
	vec_deinit(&weaver->draft->tasks.steps);
	vec_deinit(&weaver->moves);
	vec_deinit(&weaver->births);
	vec_deinit(&weaver->links);
	vec_deinit(&weaver->accesses);
	map_deinit(&weaver->birth_numbers);
	map_deinit(&weaver->last_births);
	map_deinit(&weaver->access_numbers);
}

void settle_tasks(struct draft *draft)
{
	struct weaver weaver;
	weaver_init(&weaver, draft);
	order_moves(&weaver);
	for (uint32_t thread = 1; thread < draft->model->threads.count; thread++)
		if (weaver.lanes[thread].takes_part)
			begin_lane(&weaver, thread);
	for (weaver.place = 0; weaver.place < weaver.moves.count; weaver.place++) {
		weaver.move = &weaver.moves.items[weaver.place];
		if (weaver.move->thread) // Else it lived outside the part that is kept.
			weave(&weaver);
	}
	forget_steps(&weaver);
	settle_teams(&weaver);
	place_stretches(&weaver);
	weaver_deinit(&weaver);
}

// Makes the graph's nodes, and keeps what each thread is doing.
#include "load/tasks/weaver.h"

uint32_t add_task(struct weaver *weaver, struct task task, struct scope scope)
{
	task.count = task.pieces = 1;
	vec_push(&weaver->tasks->items, task);
	vec_push(&weaver->scopes, scope);
	return (uint32_t)weaver->scopes.count - 1;
}

uint32_t add_group(struct weaver *weaver, uint32_t outer)
{
	vec_push(&weaver->groups, (struct group){ .outer = outer });
	return (uint32_t)weaver->groups.count - 1;
}

void add_to_group(struct weaver *weaver, uint32_t group, uint32_t task)
{
	if (!group)
		return;
	scope_of(weaver, task)->next_in_group = weaver->groups.items[group].first_task;
	weaver->groups.items[group].first_task = task;
}

uint32_t team_of(struct weaver *weaver, bool is_openmp)
{
	uint32_t thread = weaver->move->thread;
	uint32_t team = map_number(&weaver->team_numbers, own_process(weaver), is_openmp ? thread : 0);
	if (team == weaver->teams.count) {
		int64_t now_ns = weaver->move->time_ns;
		vec_push(&weaver->tasks->teams, (struct task_team){ now_ns, now_ns, thread, 1, is_openmp, false });
		vec_push(&weaver->teams, (struct team_state){ .strays = add_group(weaver, 0) });
	}
	return team;
}

void need(struct weaver *weaver, uint32_t strand)
{
	if (strand)
		vec_push(&weaver->tasks->needs, strand);
}

// oneTBB's tasks tell their waiter before they return, so one of these may still be running.
static void need_task(struct weaver *weaver, uint32_t task)
{
	struct scope *scope = scope_of(weaver, task);
	if (!scope->is_joined)
		need(weaver, scope->strand);
	scope->is_joined = true;
}

void need_children(struct weaver *weaver, uint32_t task)
{
	for (uint32_t child = scope_of(weaver, task)->first_child; child; child = scope_of(weaver, child)->next_child)
		need_task(weaver, child);
	scope_of(weaver, task)->first_child = 0;
}

void need_group(struct weaver *weaver, uint32_t group)
{
	for (uint32_t task = weaver->groups.items[group].first_task; task; task = scope_of(weaver, task)->next_in_group)
		need_task(weaver, task);
	weaver->groups.items[group].first_task = 0;
}

uint32_t add_junction(struct weaver *weaver)
{
	struct tasks *tasks = weaver->tasks;
	vec_push(&tasks->strands, (struct strand){ .to_ns = weaver->move->time_ns,
						   .first_need = (uint32_t)weaver->first_need,
						   .need_count = (uint32_t)(tasks->needs.count - weaver->first_need) });
	weaver->first_need = tasks->needs.count;
	return (uint32_t)tasks->strands.count - 1;
}

// oneTBB does not say how many threads it may use, so the most that ever worked at once count.
static void serve(struct weaver *weaver, struct lane *lane, uint32_t number)
{
	weaver->teams.items[lane->team].busy--;
	lane->team = lane->is_worker ? number : 0;
	uint32_t busy = ++weaver->teams.items[lane->team].busy;
	struct task_team *team = &weaver->tasks->teams.items[lane->team];
	if (lane->team && !team->is_openmp)
		team->size = MAX(team->size, busy + 1);
}

static void turn_to(struct weaver *weaver, uint32_t thread, struct stretch stretch)
{
	struct lane *lane = &weaver->lanes[thread];
	struct strand *strands = weaver->tasks->strands.items;
	struct stretch *last = lane->stretches.count ? vec_last(&lane->stretches) : NULL;
	stretch.from_ns = weaver->move->time_ns;
	stretch.move = weaver->place;
	if (last && last->strand) {
		uint32_t team = strands[last->strand].team;
		strands[last->strand].to_ns = weaver->tasks->teams.items[team].to_ns = stretch.from_ns;
		weaver->teams.items[team].last_strand = last->strand;
	} else if (last && stretch.strand) {
		last->other = weaver->teams.items[strands[stretch.strand].team].last_strand;
	} else if (last && (last->call == stretch.call || !stretch.awaited)) {
		return;
	} else if (last) {
		last->awaited = stretch.awaited;
	}
	stretch.awaited = 0;
	if (stretch.strand)
		strands[stretch.strand].to_ns = weaver->draft->model->threads.items[thread].to_ns;
	serve(weaver, lane, strands[stretch.strand].team);
	vec_push(&lane->stretches, stretch);
}

struct strand *begin_strand(struct weaver *weaver, uint32_t task, uint32_t stack)
{
	struct scope *scope = scope_of(weaver, task);
	need(weaver, scope->strand);
	scope->strand = add_junction(weaver);
	struct strand *strand = vec_last(&weaver->tasks->strands);
	strand->task = task;
	strand->thread = weaver->move->thread;
	strand->team = scope->team;
	strand->site = task_at(weaver, task)->site;
	turn_to(weaver, strand->thread, (struct stretch){ .strand = scope->strand, .stack = stack });
	return strand;
}

void go_on(struct weaver *weaver, uint32_t thread)
{
	const struct lane *lane = &weaver->lanes[thread];
	const struct level *level = top_level(lane);
	if (level && !level->is_waiting) {
		uint32_t task = level->construct ?: level->task;
		turn_to(weaver, thread,
			(struct stretch){ .strand = scope_of(weaver, task)->strand,
					  .stack = weaver->tasks->sites.items[task_at(weaver, task)->site].stack });
		return;
	}
	bool is_at_end = !level || level->sync.kind == SYNC_BARRIER || level->sync.kind == SYNC_REGION;
	const struct gathering *gathering =
		&weaver->gatherings
			 .items[level && level->sync.kind == SYNC_BARRIER ? level->gathering : lane->last_gathering];
	struct stretch stretch = { .call = is_at_end ? CALL_TEAM : CALL_TASKS, .stack = level ? level->sync.stack : 0 };
	if (is_at_end && gathering->is_over && !(level && level->sync.kind == SYNC_REGION))
		stretch = (struct stretch){ .call = CALL_NO_TASK, .awaited = gathering->start };
	else if (is_at_end && !stretch.stack)
		stretch.stack = gathering->birth.like.stack;
	turn_to(weaver, thread, stretch);
}

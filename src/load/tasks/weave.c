// Follows one thread's tasks as they begin, wait and end.
#include "load/tasks/weaver.h"

static void begin_task(struct weaver *weaver, const struct task_step *step)
{
	struct birth *birth = birth_of(weaver, step);
	uint32_t task = birth->task;
	if (task && scope_of(weaver, task)->is_suspended) {
		scope_of(weaver, task)->is_suspended = false;
	} else {
		bool is_taskloop = birth->like.kind == TASK_TASKLOOP;
		task = birth->task =
			add_task(weaver, birth->like,
				 (struct scope){ .size = is_taskloop ? step->size : birth->size,
						 .grain = is_taskloop ? 1 : birth->grain,
						 .team = birth->team,
						 .body = birth->body,
						 .group = birth->group,
						 .next_child = scope_of(weaver, birth->parent)->first_child });
		scope_of(weaver, birth->parent)->first_child = birth->parent ? task : 0;
		add_to_group(weaver, birth->group, task);
		task_at(weaver, task)->hides_tasks = step->kind == TASK_COUNTED && step->size;
		need(weaver, birth->strand);
		need_dependences(weaver, birth);
	}
	vec_push(&own_lane(weaver)->levels, (struct level){ .task = task });
	begin_strand(weaver, task, weaver->tasks->sites.items[birth->like.site].stack);
}

static void weave_task(struct weaver *weaver, const struct task_step *step)
{
	struct level *level = top_level(own_lane(weaver));
	bool is_construct = step->kind == TASK_CHUNK || step->kind == TASK_SHARE || step->kind == TASK_SINGLE;
	if (step->kind == TASK_REGION)
		begin_member(weaver, gathering_named(weaver, step->id), step);
	else if (is_construct && level && level->gathering && !level->is_waiting)
		begin_construct(weaver, level, step);
	else
		begin_task(weaver, step);
}

static void count_pieces(struct weaver *weaver, uint32_t number, const struct task_step *done)
{
	struct task *task = task_at(weaver, number);
	const struct scope *scope = scope_of(weaver, number);
	task->count = (uint32_t)MIN(done->size, UINT32_MAX - 1) + 1;
	uint64_t pieces = MAX(done->grain, task->count);
	if (task->kind == TASK_RANGE || task->kind == TASK_SPLIT || task->kind == TASK_TASKLOOP)
		pieces = !scope->grain ? 0 : scope->size ? (scope->size - 1) / scope->grain + 1 : 1;
	task->pieces = (uint32_t)MIN(pieces, UINT32_MAX);
}

static void weave_done(struct weaver *weaver, const struct task_step *step)
{
	struct lane *lane = own_lane(weaver);
	struct level *level = top_level(lane);
	if (!level || task_at(weaver, level->task)->is_root)
		return;
	if (level->is_in_share) {
		end_share(weaver, level);
		return;
	}
	if (level->construct) {
		count_pieces(weaver, level->construct, step);
		level->construct = 0;
	} else {
		if (level->gathering)
			lane->last_gathering = level->gathering;
		else
			count_pieces(weaver, level->task, step);
		scope_of(weaver, level->task)->is_suspended = step->is_flagged;
		lane->last_task = level->task;
		lane->levels.count--;
	}
	go_on(weaver, weaver->move->thread);
}

// A recording may begin inside a region, which its members then show by their barriers.
static struct level *join_late(struct weaver *weaver, uint64_t id)
{
	struct lane *lane = own_lane(weaver);
	uint32_t gathering = gathering_named(weaver, id);
	struct level *root = top_level(lane);
	if (root) {
		root->is_waiting = true;
		root->sync = (struct task_step){ .kind = SYNC_REGION, .group = id };
	}
	begin_member(weaver, gathering, &(struct task_step){ .grain = weaver->gatherings.items[gathering].size });
	return top_level(lane);
}

static void weave_sync(struct weaver *weaver, const struct task_step *step)
{
	struct level *level = top_level(own_lane(weaver));
	if (step->kind == SYNC_BARRIER && (!level || task_at(weaver, level->task)->is_root))
		level = join_late(weaver, step->group);
	if (!level)
		return;
	level->is_waiting = true;
	level->sync = *step;
	const struct scope *scope = scope_of(weaver, level->task);
	if (step->stack)
		level->sync.stack =
			lineage_call(&weaver->lineage, task_at(weaver, level->task)->stack, scope->body, step->stack);
	else if (step->kind != SYNC_BARRIER)
		level->sync.stack = weaver->births.items[scope->last_birth].like.stack;
	go_on(weaver, weaver->move->thread);
}

// Returns the team that was waited for.
static uint32_t need_awaited(struct weaver *weaver, const struct level *level)
{
	if (level->sync.kind == SYNC_REGION) {
		uint32_t gathering = gathering_named(weaver, level->sync.group);
		end_gathering(weaver, gathering);
		return weaver->gatherings.items[gathering].birth.team;
	}
	struct birth *birth = &weaver->births.items[scope_of(weaver, level->task)->last_birth];
	uint32_t team = birth->team ?: team_of(weaver, false);
	if (level->sync.kind == SYNC_GROUP) {
		need_group(weaver, group_awaited(weaver, level));
	} else if (level->sync.kind != SYNC_DEPENDENCES) {
		need_children(weaver, level->task);
	} else if (birth->is_bound) {
		need(weaver, scope_of(weaver, birth->task)->strand);
		need_dependences(weaver, birth);
	}
	return team;
}

static void weave_synced(struct weaver *weaver)
{
	struct level *level = top_level(own_lane(weaver));
	if (!level || !level->is_waiting)
		return;
	level->is_waiting = false;
	if (level->sync.kind != SYNC_DEPENDENCES)
		scope_of(weaver, level->task)->counted_birth = 0;
	if (level->sync.kind == SYNC_BARRIER && level->gathering) {
		pass_barrier(weaver, level);
		return;
	}
	uint32_t task = level->construct ?: level->task, team = need_awaited(weaver, level);
	bool is_root = task_at(weaver, task)->is_root;
	if (is_root)
		need_group(weaver, weaver->teams.items[team].strays);
	task_at(weaver, task)->has_waited = true;
	struct strand *strand = begin_strand(weaver, task, event_stack(weaver, level->sync.stack));
	strand->team = is_root ? team : strand->team;
	strand->site = weaver->births.items[scope_of(weaver, level->task)->last_birth].like.site ?: strand->site;
}

void weave(struct weaver *weaver)
{
	const struct task_step *step = &weaver->draft->tasks.steps.items[weaver->move->step];
	switch (step->record) {
	case RECORD_FORK:
		return weave_fork(weaver, step);
	case RECORD_DEPEND:
		return weave_depend(weaver, step);
	case RECORD_TASK:
		return weave_task(weaver, step);
	case RECORD_DONE:
		return weave_done(weaver, step);
	case RECORD_SYNC:
		return weave_sync(weaver, step);
	default:
		return weave_synced(weaver);
	}
}

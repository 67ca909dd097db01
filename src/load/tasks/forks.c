// What a fork says of the tasks that are to come: their site, their group, and the siblings that they depend on.
#include "load/tasks/weaver.h"

// Outside any task, a worker forks only what the last one handed it to run next.
static uint32_t forker(const struct weaver *weaver)
{
	const struct level *level = top_level(own_lane(weaver));
	return level && !level->is_waiting ? level->task : own_lane(weaver)->last_task;
}

static uint32_t group_named(struct weaver *weaver, uint64_t name)
{
	uint32_t group = (uint32_t)map_get(&weaver->group_numbers, own_process(weaver), name);
	if (!group)
		map_set(&weaver->group_numbers, own_process(weaver), name, group = add_group(weaver, 0));
	return group;
}

static struct birth describe(struct weaver *weaver, const struct task_step *step, uint32_t parent, uint32_t running)
{
	const struct code *code = &weaver->draft->model->code;
	struct lineage *lineage = &weaver->lineage;
	const struct task *from = task_at(weaver, running);
	const struct scope *scope = scope_of(weaver, parent);
	bool is_openmp = !step->group && weaver->tasks->teams.items[scope->team].is_openmp;
	struct birth birth = { .like = { .parent = running, .kind = step->kind },
			       .size = step->size,
			       .grain = step->grain,
			       .strand = scope_of(weaver, running)->strand,
			       .team = is_openmp ? scope->team : team_of(weaver, step->kind == TASK_REGION),
			       .group = step->group ? group_named(weaver, step->group) : scope->group,
			       .body = stack_frame(code, outermost_of(code, step->function))->function,
			       .is_bound = step->is_flagged };
	birth.like.stack = lineage_origin(lineage, from->stack, scope->body, step->stack, step->function);
	birth.like.site = step->stack || !from->site
				  ? lineage_site(lineage, birth.like.stack, step->function, from->site)
				  : from->site;
	birth.like.regions = lineage_enter_all(lineage, from->regions, weaver->move->regions);
	birth.like.limit = is_openmp ? from->limit : 0;
	birth.like.is_fixed = step->kind == TASK_REGION ? step->is_flagged : is_openmp && from->is_fixed;
	return birth;
}

void weave_fork(struct weaver *weaver, const struct task_step *step)
{
	const struct level *level = top_level(own_lane(weaver));
	bool is_running = level && !level->is_waiting;
	uint32_t parent = forker(weaver), running = is_running && level->construct ? level->construct : parent;
	if (step->kind == TASK_GROUP) {
		uint32_t group = add_group(weaver, scope_of(weaver, parent)->group);
		scope_of(weaver, parent)->group = parent ? group : 0;
		return;
	}
	struct birth birth = describe(weaver, step, parent, running);
	birth.parent = parent;
	if (step->kind == TASK_REGION)
		birth.gathering = own_lane(weaver)->last_gathering = add_gathering(weaver, birth);
	uint32_t number = (uint32_t)weaver->births.count;
	vec_push(&weaver->births, birth);
	map_set(&weaver->last_births, own_process(weaver), step->kind == TASK_COUNTED, number);
	if (step->kind != TASK_COUNTED)
		map_set(&weaver->birth_numbers, own_process(weaver), step->id, number);
	if (!parent)
		return;
	struct scope *scope = scope_of(weaver, parent);
	*(step->kind == TASK_COUNTED ? &scope->counted_birth : &scope->last_birth) = number;
	scope->size -= step->kind == TASK_SPLIT ? MIN(step->size, scope->size) : 0;
	scope_of(weaver, running)->has_forked = true;
	if (is_running)
		begin_strand(weaver, running, weaver->tasks->sites.items[birth.like.site].stack)->site =
			birth.like.site;
}

static uint32_t add_link(struct weaver *weaver, uint32_t birth, uint32_t next)
{
	vec_push(&weaver->links, (struct link){ birth, next });
	return (uint32_t)weaver->links.count - 1;
}

void weave_depend(struct weaver *weaver, const struct task_step *step)
{
	uint32_t parent = forker(weaver), number = scope_of(weaver, parent)->last_birth;
	if (!number)
		return;
	uint32_t index = map_number(&weaver->access_numbers, parent, step->id);
	vec_extend(&weaver->accesses, (size_t)index + 1);
	struct access *access = &weaver->accesses.items[index];
	struct birth *birth = &weaver->births.items[number];
	if (access->writer)
		birth->needs = add_link(weaver, access->writer, birth->needs);
	if (!step->is_flagged) {
		access->readers = add_link(weaver, number, access->readers);
		return;
	}
	for (uint32_t at = access->readers; at; at = weaver->links.items[at].next)
		birth->needs = add_link(weaver, weaver->links.items[at].birth, birth->needs);
	*access = (struct access){ .writer = number };
}

void need_dependences(struct weaver *weaver, struct birth *birth)
{
	for (; birth->needs; birth->needs = weaver->links.items[birth->needs].next) {
		const struct birth *other = &weaver->births.items[weaver->links.items[birth->needs].birth];
		need(weaver, scope_of(weaver, other->task)->strand);
	}
}

uint32_t group_awaited(struct weaver *weaver, const struct level *level)
{
	if (level->sync.group)
		return group_named(weaver, level->sync.group);
	struct scope *scope = scope_of(weaver, level->task);
	uint32_t group = scope->group;
	if (!weaver->groups.items[group].outer)
		return 0;
	scope->group = weaver->groups.items[group].outer;
	return group;
}

// It comes after whatever was forked last, and is waited for with all of that team's work.
static struct birth *guess_birth(struct weaver *weaver, const struct task_step *step)
{
	bool is_counted = step->kind == TASK_COUNTED;
	struct birth birth = weaver->births.items[map_get(&weaver->last_births, own_process(weaver), is_counted)];
	birth.team = birth.team ?: team_of(weaver, false);
	if (!is_counted || !birth.like.site)
		birth.like =
			(struct task){ .site = lineage_site(&weaver->lineage, 0, 0, 0), .limit = birth.like.limit };
	birth.like.kind = is_counted ? TASK_COUNTED : TASK_PLAIN;
	birth.parent = birth.needs = birth.task = birth.gathering = birth.body = 0;
	const struct gathering *gathering = &weaver->gatherings.items[own_lane(weaver)->last_gathering];
	birth.group = gathering->is_over ? weaver->teams.items[birth.team].strays : gathering->birth.group;
	vec_push(&weaver->births, birth);
	return vec_last(&weaver->births);
}

// Counted tasks are taken to be those of a task that has announced some and not yet seen them end: this thread's, or
// else the last to do so.
static uint32_t announcement(const struct weaver *weaver)
{
	const struct level *level = top_level(own_lane(weaver));
	uint32_t own = level ? scope_of(weaver, level->task)->counted_birth : 0;
	const struct birth *last = &weaver->births.items[map_get(&weaver->last_births, own_process(weaver), true)];
	return own ?: scope_of(weaver, last->parent)->counted_birth;
}

struct birth *birth_of(struct weaver *weaver, const struct task_step *step)
{
	uint32_t number = step->kind == TASK_COUNTED
				  ? announcement(weaver)
				  : (uint32_t)map_get(&weaver->birth_numbers, own_process(weaver), step->id);
	struct birth *birth = &weaver->births.items[number];
	bool is_repeated = birth->like.kind == TASK_TASKLOOP || birth->like.kind == TASK_COUNTED;
	bool is_spent = birth->task && !is_repeated && !scope_of(weaver, birth->task)->is_suspended;
	return number && !is_spent && !birth->gathering ? birth : guess_birth(weaver, step);
}

uint32_t gathering_named(struct weaver *weaver, uint64_t id)
{
	uint32_t gathering = weaver->births.items[map_get(&weaver->birth_numbers, own_process(weaver), id)].gathering;
	if (gathering)
		return gathering;
	struct birth birth = { .like = { .site = lineage_site(&weaver->lineage, 0, 0, 0), .kind = TASK_REGION },
			       .team = team_of(weaver, true) };
	birth.gathering = add_gathering(weaver, birth);
	map_set(&weaver->birth_numbers, own_process(weaver), id, weaver->births.count);
	vec_push(&weaver->births, birth);
	return birth.gathering;
}

// Parallel regions. Between two barriers, each member's own code, each chunk and each single is a task, and all of them
// need only the barrier before.
#include "load/tasks/weaver.h"

uint32_t add_gathering(struct weaver *weaver, struct birth birth)
{
	birth.group = add_group(weaver, 0);
	vec_push(&weaver->gatherings, (struct gathering){ .birth = birth, .start = birth.strand });
	return (uint32_t)weaver->gatherings.count - 1;
}

static uint32_t begin_in_round(struct weaver *weaver, const struct level *level, struct task task, uint32_t stack)
{
	const struct gathering *gathering = &weaver->gatherings.items[level->gathering];
	const struct birth *birth = &gathering->birth;
	task.limit = (uint32_t)MIN((uint64_t)MAX(birth->like.limit, 1) * gathering->size, MAX_TEAM_SIZE);
	uint32_t number = add_task(weaver, task,
				   (struct scope){ .team = birth->team, .body = birth->body, .group = birth->group });
	add_to_group(weaver, birth->group, number);
	need(weaver, gathering->start);
	begin_strand(weaver, number, stack);
	return number;
}

static void begin_share(struct weaver *weaver, struct level *level, uint32_t index, uint32_t stack)
{
	const struct gathering *gathering = &weaver->gatherings.items[level->gathering];
	struct task task = gathering->birth.like;
	task.kind = TASK_SHARE;
	*level = (struct level){ .gathering = level->gathering, .round = gathering->round };
	level->task = begin_in_round(weaver, level, task, stack);
	scope_of(weaver, level->task)->index = index;
}

void begin_member(struct weaver *weaver, uint32_t number, const struct task_step *step)
{
	struct gathering *gathering = &weaver->gatherings.items[number];
	struct lane *lane = own_lane(weaver);
	gathering->size = (uint32_t)MIN(step->size ?: gathering->size + 1, MAX_TEAM_SIZE);
	struct task_team *team = &weaver->tasks->teams.items[gathering->birth.team];
	if (!gathering->birth.like.limit)
		team->size = MAX(team->size, gathering->size);
	lane->last_gathering = number;
	vec_push(&lane->levels, (struct level){ .gathering = number });
	begin_share(weaver, top_level(lane), (uint32_t)step->grain,
		    weaver->tasks->sites.items[gathering->birth.like.site].stack);
}

// A region that is nothing but a loop is one site with it.
static uint32_t site_of_loop(struct weaver *weaver, const struct level *level, uint32_t place)
{
	const struct birth *birth = &weaver->gatherings.items[level->gathering].birth;
	if (!place || stack_frame(&weaver->draft->model->code, place)->is_standard)
		return birth->like.site;
	uint32_t origin = lineage_origin(&weaver->lineage, birth->like.stack, birth->body, place, 0);
	return lineage_site(&weaver->lineage, origin, 0, birth->like.site);
}

void begin_construct(struct weaver *weaver, struct level *level, const struct task_step *step)
{
	if (step->kind == TASK_SHARE) {
		level->is_in_share = true;
		level->share = *step;
		level->share_from_ns = weaver->move->time_ns;
		return;
	}
	struct task task = weaver->gatherings.items[level->gathering].birth.like;
	task.kind = step->kind;
	task.site = step->kind == TASK_CHUNK ? site_of_loop(weaver, level, step->function) : task.site;
	level->construct =
		begin_in_round(weaver, level, task, step->function ?: weaver->tasks->sites.items[task.site].stack);
}

// Static loops with no barrier between them count as one, which is known by the longest.
void end_share(struct weaver *weaver, struct level *level)
{
	level->is_in_share = false;
	int64_t length_ns = weaver->move->time_ns - level->share_from_ns;
	if (length_ns < level->longest_share_ns)
		return;
	level->longest_share_ns = length_ns;
	scope_of(weaver, level->task)->size = level->share.size;
	uint32_t site = site_of_loop(weaver, level, level->share.function);
	task_at(weaver, level->task)->site = site;
	weaver->tasks->strands.items[scope_of(weaver, level->task)->strand].site = site;
}

// Whether its shares really are a loop's is decided once their lengths are known.
static void offer_loop(struct weaver *weaver, const struct gathering *gathering)
{
	struct tasks *tasks = weaver->tasks;
	uint32_t first = weaver->groups.items[gathering->birth.group].first_task, count = 0;
	struct static_loop loop = { .first_share = (uint32_t)tasks->shares.count, .share_count = gathering->size };
	for (uint32_t task = first; task; task = scope_of(weaver, task)->next_in_group) {
		const struct scope *scope = scope_of(weaver, task);
		if (task_at(weaver, task)->kind != TASK_SHARE)
			loop.has_company = true;
		else if (scope->has_forked || task_at(weaver, task)->has_waited)
			return;
		else
			count += scope->index < loop.share_count;
	}
	if (!count || count != loop.share_count)
		return;
	vec_extend(&tasks->shares, (size_t)loop.first_share + count);
	uint32_t *shares = tasks->shares.items + loop.first_share;
	for (uint32_t task = first; task; task = scope_of(weaver, task)->next_in_group) {
		const struct scope *scope = scope_of(weaver, task);
		if (task_at(weaver, task)->kind == TASK_SHARE && scope->index < loop.share_count &&
		    !shares[scope->index]) {
			shares[scope->index] = scope->strand;
			loop.iterations = MAX(loop.iterations, scope->size);
			count--;
		}
	}
	if (!count)
		vec_push(&tasks->loops, loop);
}

static void end_round(struct weaver *weaver, struct gathering *gathering)
{
	offer_loop(weaver, gathering);
	need(weaver, gathering->start);
	need_group(weaver, gathering->birth.group);
	gathering->start = add_junction(weaver);
	gathering->round++;
}

// The first to leave shows that all have come.
void pass_barrier(struct weaver *weaver, struct level *level)
{
	struct gathering *gathering = &weaver->gatherings.items[level->gathering];
	if (level->round == gathering->round)
		end_round(weaver, gathering);
	struct scope before = *scope_of(weaver, level->task);
	begin_share(weaver, level, before.index, event_stack(weaver, level->sync.stack));
	scope_of(weaver, level->task)->group = before.group;
}

void end_gathering(struct weaver *weaver, uint32_t number)
{
	struct gathering *gathering = &weaver->gatherings.items[number];
	if (!gathering->is_over) {
		uint32_t first = weaver->groups.items[gathering->birth.group].first_task;
		end_round(weaver, gathering);
		gathering->is_over = true;
		for (uint32_t task = first; task; task = scope_of(weaver, task)->next_in_group) {
			uint32_t thread = weaver->tasks->strands.items[scope_of(weaver, task)->strand].thread;
			if (task_at(weaver, task)->kind == TASK_SHARE && thread != weaver->move->thread &&
			    !vec_last(&weaver->lanes[thread].stretches)->strand)
				go_on(weaver, thread);
		}
	}
	need(weaver, gathering->start);
}

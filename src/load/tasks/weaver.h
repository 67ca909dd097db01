// The state of one pass over all threads' steps in time order, which the files of this folder share. A strand is made
// when it begins, from what has begun before, so the graph has no cycle whatever the trace says.
#pragma once

#include "load/draft.h"
#include "load/tasks/lineage.h"

// A step in its place.
struct move {
	int64_t time_ns;
	uint32_t thread;
	uint32_t step;
	uint32_t regions; // Open on the thread.
};

// What a fork leaves for the tasks that begin from it.
struct birth {
	struct task like;
	uint64_t size, grain;
	uint32_t parent; // Whose child it is: for a construct, the member.
	uint32_t strand, team, group, body;
	uint32_t needs; // A list of links: the births that it depends on.
	uint32_t task;  // The latest to have begun.
	uint32_t gathering;
	bool is_bound;
};

struct link {
	uint32_t birth, next;
};

// Beside each of the model's tasks.
struct scope {
	uint64_t size, grain; // Of a range: the iterations that it has kept. Of a share: those of its loop.
	uint32_t strand;      // Its latest.
	uint32_t team, body;
	uint32_t group; // Of the tasks that it forks.
	uint32_t first_child, next_child, next_in_group;
	uint32_t last_birth, counted_birth;
	uint32_t index; // Of a member.
	bool is_joined, is_suspended, has_forked;
};

// Tasks that are waited for together.
struct group {
	uint32_t first_task, outer;
};

// One run of a parallel region.
struct gathering {
	struct birth birth;
	uint32_t size, round;
	uint32_t start; // The strand that the present round follows.
	bool is_over;
};

// A task that a thread has begun and not ended.
struct level {
	uint32_t task;
	uint32_t construct; // A member's chunk or single, which shares the scope of its task.
	uint32_t gathering, round;
	bool is_waiting, is_in_share;
	struct task_step sync, share;
	int64_t share_from_ns, longest_share_ns;
};

// What a thread does from a time on.
struct stretch {
	int64_t from_ns;
	uint32_t move;    // The one that began it.
	uint32_t strand;  // Or 0.
	uint32_t stack;   // Where the strand begins, or the thread waits.
	uint32_t awaited; // Without a strand: the junction that ended the wait, if that was not the next strand.
	uint32_t other;   // And the last strand of another thread to have ended by then.
	uint8_t call;
};

struct lane {
	VEC(struct level) levels;
	VEC(struct stretch) stretches;
	int64_t first_step_ns;
	uint32_t last_task, last_gathering;
	uint32_t team; // The one that it is working for, unless it is a root.
	bool takes_part, is_worker;
};

struct team_state {
	uint32_t busy;   // Workers.
	uint32_t strays; // The group of tasks whose parent is unknown.
	uint32_t last_strand;
};

struct access {
	uint32_t writer, readers;
};

struct weaver {
	struct draft *draft;
	struct tasks *tasks;
	struct lineage lineage;
	struct lane *lanes; // By thread.
	VEC(struct move) moves;
	const struct move *move; // The present one, and its index.
	uint32_t place;
	size_t first_need; // Of the next strand.
	VEC(struct birth) births;
	VEC(struct link) links;
	VEC(struct scope) scopes;
	VEC(struct group) groups;
	VEC(struct gathering) gatherings;
	VEC(struct team_state) teams;
	VEC(struct access) accesses;
	// All but the last are by process, since ids and addresses are.
	struct map birth_numbers, last_births, group_numbers, team_numbers, access_numbers;
};

static inline struct lane *own_lane(const struct weaver *weaver)
{
	return &weaver->lanes[weaver->move->thread];
}

static inline uint32_t own_process(const struct weaver *weaver)
{
	return weaver->draft->model->threads.items[weaver->move->thread].leader;
}

// NULL for a worker between tasks.
static inline struct level *top_level(const struct lane *lane)
{
	return lane->levels.count ? vec_last(&lane->levels) : NULL;
}

static inline struct task *task_at(const struct weaver *weaver, uint32_t task)
{
	return &weaver->tasks->items.items[task];
}

static inline struct scope *scope_of(const struct weaver *weaver, uint32_t task)
{
	return &weaver->scopes.items[task];
}

// What a strand that follows a call at `stack` is known by.
static inline uint32_t event_stack(const struct weaver *weaver, uint32_t stack)
{
	return weaver->draft->model->code.stacks.items[stack].site ?: stack;
}

// strands.c: the graph's nodes, and each thread's stretches.
uint32_t add_task(struct weaver *weaver, struct task task, struct scope scope);
uint32_t add_group(struct weaver *weaver, uint32_t outer);
void add_to_group(struct weaver *weaver, uint32_t group, uint32_t task);
uint32_t team_of(struct weaver *weaver, bool is_openmp);
// These say what the next strand or junction needs. The last two also empty their list.
void need(struct weaver *weaver, uint32_t strand);
void need_children(struct weaver *weaver, uint32_t task);
void need_group(struct weaver *weaver, uint32_t group);
uint32_t add_junction(struct weaver *weaver);
// The thread turns to a new strand of the task, which needs the task's last.
struct strand *begin_strand(struct weaver *weaver, uint32_t task, uint32_t stack);
// It turns to what its innermost level has to do, if anything.
void go_on(struct weaver *weaver, uint32_t thread);

// forks.c
void weave_fork(struct weaver *weaver, const struct task_step *step);
void weave_depend(struct weaver *weaver, const struct task_step *step);
void need_dependences(struct weaver *weaver, struct birth *birth);
// The group that the level waits for, or 0; a task group ends with this.
uint32_t group_awaited(struct weaver *weaver, const struct level *level);
uint32_t gathering_named(struct weaver *weaver, uint64_t id);
// What the task that `step` begins was forked as; a guess, if that was not recorded.
struct birth *birth_of(struct weaver *weaver, const struct task_step *step);

// members.c: parallel regions.
uint32_t add_gathering(struct weaver *weaver, struct birth birth);
void begin_member(struct weaver *weaver, uint32_t gathering, const struct task_step *step);
void begin_construct(struct weaver *weaver, struct level *level, const struct task_step *step);
void end_share(struct weaver *weaver, struct level *level);
void pass_barrier(struct weaver *weaver, struct level *level);
// Leaves the next strand needing all of it.
void end_gathering(struct weaver *weaver, uint32_t gathering);

// weave.c: makes the present move.
void weave(struct weaver *weaver);

// events.c: puts each thread's stretches among its events.
void place_stretches(struct weaver *weaver);

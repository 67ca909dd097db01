// Hands strands to workers as they become ready, those that began first in the recording first. It knows how many
// workers each team may have at work, and nothing of time: the simulation starts them when asked to.
#pragma once

#include "replay/change.h"
#include "replay/tasks/cutting.h"

// A strand, or a cut of one or of a static loop.
struct job {
	uint32_t strand; // 0 for none.
	uint32_t op_count;
	const struct op *ops;
	bool is_cut; // Then the operations are its own.
};

enum team_state {
	TEAM_AT_REST,
	TEAM_FULL,    // More workers would have something to do.
	TEAM_FIXED,   // The same, but the program has chosen their number.
	TEAM_UNEVEN,  // Some have finished their share of a static loop.
	TEAM_STARVED, // Some have no task.
	TEAM_STATE_COUNT
};

struct team_run {
	VEC(struct job) ready; // A heap.
	uint32_t busy, waking; // The first includes the second.
	uint32_t lent;         // Roots that wait, and so work.
	uint32_t size;         // For the job that was begun last.
	uint32_t loop_jobs;    // Under way.
	bool is_fixed, is_listed;
	uint8_t state;
};

struct scheduler {
	const struct plan *plan;
	const struct change *change;
	struct team_run *teams;
	uint32_t *left;        // By strand: the needs that it still has, and then its cuts that have not ended.
	uint32_t *shares_left; // By loop: those that are not ready.
	struct map joins;      // From a root's strand to the counter at which it waits.
	u32_vec finished, stirred_teams;
	u32_vec freed_counters; // For the simulation to add to, and remove.
	uint32_t last_task;     // While a job ends: its task, and that task's next job.
	struct job sequel;
	size_t teams_in[TEAM_STATE_COUNT];
};

// How many threads a team has for work that was recorded with `recorded`.
uint32_t team_size_under(const struct model *model, const struct change *change, uint32_t recorded, bool is_fixed);

bool resizes_teams(const struct model *model, const struct change *change);

// The most workers that are busy at once.
size_t scheduler_most_workers(const struct model *model, const struct change *change);

void scheduler_init(struct scheduler *scheduler, const struct plan *plan, const struct change *change);
void scheduler_deinit(struct scheduler *scheduler);

// For a root's strands. The second returns whether it can go on; if not, `counter` is freed when it can.
void scheduler_finish(struct scheduler *scheduler, uint32_t strand);
bool scheduler_join(struct scheduler *scheduler, uint32_t strand, uint32_t counter);

// A root has begun to wait for the team.
void scheduler_lend(struct scheduler *scheduler, uint32_t team);

// A team that now gets one more worker, or 0. The second is for when nothing else can move: it ignores their sizes.
uint32_t scheduler_call_worker(struct scheduler *scheduler);
uint32_t scheduler_force_worker(struct scheduler *scheduler);

// A worker has woken or, with a job, has done that. Returns its next; without one it is no longer busy.
struct job scheduler_next_job(struct scheduler *scheduler, uint32_t team, struct job done);

void job_deinit(struct job *job);

#include "analysis/critical_path.h"

// The thread that the run waited for last. Of those that were cut off, it is the last that was not idle.
static uint32_t last_thread(const struct model *model)
{
	uint32_t last = 1;
	int64_t best[2] = { -1, -1 };
	threads_each(thread, model) {
		if (thread->is_housekeeping)
			continue;
		const struct span *span = vec_last(&thread->spans);
		const struct block *block = thread->blocks.count ? vec_last(&thread->blocks) : NULL;
		bool is_idle = thread->is_cut_off && block && block->cause == CAUSE_THREAD && !block->waker;
		int64_t busy_ns = is_idle                                              ? block->from_ns
				  : thread->is_cut_off || span->state == STATE_WAITING ? span->from_ns
										       : thread->to_ns;
		int64_t rank[2] = { !thread->is_cut_off &&
					    thread->to_ns >= model->to_ns - (model->to_ns - model->from_ns) / 50,
				    busy_ns };
		if (rank[0] > best[0] || (rank[0] == best[0] && rank[1] > best[1])) {
			last = thread_number(model, thread);
			best[0] = rank[0];
			best[1] = rank[1];
		}
	}
	return last;
}

struct walk {
	const struct model *model;
	critical_path *path;
	uint32_t thread;
	int64_t time_ns;
	const struct block *ended;
	size_t jumps; // Since time last moved.
};

static void step_back(struct walk *walk, int64_t from_ns, enum state state, const struct block *block)
{
	if (from_ns >= walk->time_ns)
		return;
	struct path_step *later = walk->path->count ? vec_last(walk->path) : NULL;
	if (later && later->thread == walk->thread && later->state == state && later->block == block)
		later->from_ns = from_ns;
	else
		vec_push(walk->path,
			 (struct path_step){ from_ns, walk->time_ns, walk->thread, state, block, walk->ended });
	walk->time_ns = from_ns;
	walk->ended = NULL;
	walk->jumps = 0;
}

static void jump(struct walk *walk, uint32_t thread, const struct block *ended)
{
	walk->thread = thread;
	walk->ended = ended;
	walk->jumps++;
}

static void walk_one(struct walk *walk)
{
	const struct model *model = walk->model;
	const struct thread *thread = &model->threads.items[walk->thread];
	// Threads that woke each other at one moment could send the walk round for ever.
	bool may_jump = walk->jumps <= model->threads.count;
	if (walk->time_ns <= thread->from_ns) {
		if (thread->parent && may_jump)
			jump(walk, thread->parent, NULL);
		else
			step_back(walk, model->from_ns, STATE_WAITING, NULL);
		return;
	}
	const struct span *span = thread_span_at(thread, walk->time_ns - 1);
	const struct block *block = span->state == STATE_WAITING ? &thread->blocks.items[span->block] : NULL;
	if (block && block->waker && may_jump) {
		step_back(walk, MAX(block->waker_ns, model->from_ns), STATE_WAITING, block);
		jump(walk, block->waker, block);
	} else {
		step_back(walk, span->from_ns, span->state, block);
	}
}

void critical_path_init(critical_path *path, const struct model *model)
{
	*path = (critical_path){ 0 };
	struct walk walk = { .model = model, .path = path, .thread = last_thread(model), .time_ns = model->to_ns };
	while (walk.time_ns > model->from_ns)
		walk_one(&walk);
	for (size_t i = 0; i < path->count / 2; i++) {
		struct path_step step = path->items[i];
		path->items[i] = path->items[path->count - 1 - i];
		path->items[path->count - 1 - i] = step;
	}
}

void critical_path_profile(const critical_path *path, struct profile *profile)
{
	vec_each(step, path) {
		if (step->state == STATE_RUNNING)
			profile_add_running(profile, &profile->model->threads.items[step->thread], step->from_ns,
					    step->to_ns);
		else if (step->block && step->block->stack)
			profile_add_stack(profile, step->block->stack, (double)(step->to_ns - step->from_ns));
	}
}

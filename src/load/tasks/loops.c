// GCC compiles a static loop to no call at all, so what the members of a region do between two barriers is taken to be
// one, unless their shares say otherwise.
#include "base/memory.h"
#include "load/tasks/tasks.h"

enum {
	IDLE_SHARE_NS = 20 * 1000, // A member that takes less may have had nothing to do.
	IDLE_RATIO = 100,
};

// By strand: its time on a core, or waiting for the outside.
static int64_t *lengths_create(const struct model *model)
{
	int64_t *lengths_ns = must_calloc(model->tasks.strands.count, sizeof *lengths_ns);
	threads_each(thread, model) {
		const struct span *span = thread->spans.items;
		int64_t before_ns = 0;
		uint32_t strand = 0;
		size_t next_block = 0;
		vec_each(event, &thread->events) {
			if (event->kind != EVENT_STRAND && event->kind != EVENT_END)
				continue;
			int64_t ran_ns = thread_ran_next_ns(thread, &span, event->time_ns);
			int64_t length_ns = ran_ns - before_ns;
			for (; next_block < thread->blocks.count &&
			       thread->blocks.items[next_block].to_ns <= event->time_ns;
			     next_block++) {
				const struct block *block = &thread->blocks.items[next_block];
				length_ns += block->cause == CAUSE_OUTSIDE ? block->woken_ns - block->from_ns : 0;
			}
			lengths_ns[strand] += strand ? length_ns : 0;
			before_ns = ran_ns;
			strand = event->value;
		}
	}
	return lengths_ns;
}

// Code for the master alone, or a loop with fewer iterations than threads, leaves some member idle.
static bool divides(const struct tasks *tasks, const struct static_loop *loop, const int64_t *lengths_ns)
{
	int64_t least_ns = INT64_MAX, most_ns = 0;
	for (uint32_t i = 0; i < loop->share_count; i++) {
		uint32_t strand = tasks->shares.items[loop->first_share + i];
		if (!tasks->strands.items[strand].thread)
			return false;
		least_ns = MIN(least_ns, lengths_ns[strand]);
		most_ns = MAX(most_ns, lengths_ns[strand]);
	}
	if (loop->has_company && most_ns < IDLE_SHARE_NS)
		return false;
	return loop->iterations || least_ns >= IDLE_SHARE_NS || least_ns >= most_ns / IDLE_RATIO;
}

void find_static_loops(struct model *model)
{
	struct tasks *tasks = &model->tasks;
	if (tasks->loops.count == 1)
		return;
	int64_t *lengths_ns = lengths_create(model);
	size_t kept = 1;
	for (size_t i = 1; i < tasks->loops.count; i++) {
		struct static_loop loop = tasks->loops.items[i];
		if (!divides(tasks, &loop, lengths_ns))
			continue;
		uint64_t pieces = loop.iterations ? (loop.iterations - 1) / loop.share_count + 1 : 0;
		for (uint32_t k = 0; k < loop.share_count; k++) {
			struct task *task =
				&tasks->items
					 .items[tasks->strands.items[tasks->shares.items[loop.first_share + k]].task];
			task->loop = (uint32_t)kept;
			task->pieces = (uint32_t)MIN(pieces, UINT32_MAX);
		}
		tasks->loops.items[kept++] = loop;
	}
	tasks->loops.count = kept;
	free(lengths_ns);
}

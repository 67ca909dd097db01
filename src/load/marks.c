// Cuts segments where an inferred edge begins or ends, so that the two sides get classes of work of their own.
#include "load/draft.h"

struct mark {
	int64_t time_ns;
	uint32_t thread;
};

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left;
	const struct mark *b = right;
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time_ns, b->time_ns);
}

bool can_mark(const struct thread *thread, int64_t time_ns)
{
	size_t events = count_until(&thread->events, time_ns);
	size_t blocks = count_until(&thread->blocks, time_ns);
	if (!events || events == thread->events.count || (blocks && thread->blocks.items[blocks - 1].to_ns > time_ns))
		return false;
	return thread->events.items[events - 1].kind != EVENT_WAIT;
}

static void mark_thread(struct thread *thread, const struct mark *marks, size_t count)
{
	i64_vec times = { 0 };
	for (size_t i = 0; i < count; i++) {
		int64_t time_ns = marks[i].time_ns;
		if (can_mark(thread, time_ns) &&
		    thread->events.items[count_until(&thread->events, time_ns) - 1].time_ns != time_ns &&
		    (!times.count || *vec_last(&times) != time_ns))
			vec_push(&times, time_ns);
	}
	vec_each(time_ns, &times)
		vec_push(&thread->events, (struct event){ .time_ns = *time_ns, .kind = EVENT_MARK });
	if (times.count)
		sort_by_time(&thread->events);
	vec_deinit(&times);
}

void insert_marks(struct draft *draft)
{
	struct model *model = draft->model;
	VEC(struct mark) marks = { 0 };
	vec_each(edge, &model->edges) {
		vec_push(&marks, (struct mark){ edge->from_ns, edge->from });
		vec_push(&marks, (struct mark){ edge->to_ns, edge->to });
	}
	threads_each(thread, model)
		vec_each(loop, &thread->poll_loops)
			vec_push(&marks, (struct mark){ loop->stopper_ns, loop->stopper });
	vec_sort(&marks, compare_marks);
	for (size_t first = 0, end = 0; first < marks.count; first = end) {
		while (end < marks.count && marks.items[end].thread == marks.items[first].thread)
			end++;
		mark_thread(&model->threads.items[marks.items[first].thread], marks.items + first, end - first);
	}
	vec_deinit(&marks);
}

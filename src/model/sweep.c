#include "model/sweep.h"

static int64_t order_of(const struct event *event)
{
	return 2 * event->time_ns +
	       (event->kind == EVENT_ACQUIRE || event->kind == EVENT_RESUME || event->kind == EVENT_RECEIVE);
}

static bool comes_before(const struct sweep_place *a, const struct sweep_place *b)
{
	// Without a branch, which would go either way.
	return a->order < b->order + (a->thread < b->thread);
}

static void sift_down(struct sweep *sweep, size_t at)
{
	struct sweep_place *heap = sweep->heap.items;
	struct sweep_place moving = heap[at];
	for (size_t child; (child = 2 * at + 1) < sweep->heap.count; at = child) {
		child += child + 1 < sweep->heap.count && comes_before(&heap[child + 1], &heap[child]);
		if (!comes_before(&heap[child], &moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

void sweep_init(struct sweep *sweep, const struct model *model)
{
	sweep_init_filtered(sweep, model, NULL, NULL);
}

void sweep_init_filtered(struct sweep *sweep, const struct model *model, sweep_filter *is_wanted, const void *context)
{
	*sweep = (struct sweep){ .is_wanted = is_wanted, .context = context };
	threads_each(thread, model)
		vec_push(&sweep->heap,
			 (struct sweep_place){ order_of(thread->events.items), thread->events.items, thread });
	for (size_t at = sweep->heap.count / 2; at--;)
		sift_down(sweep, at);
}

void sweep_deinit(struct sweep *sweep)
{
	vec_deinit(&sweep->heap);
}

static void move_on(const struct sweep *sweep, struct sweep_place *place)
{
	do
		place->event++;
	while (sweep->is_wanted && place->event->kind != EVENT_END && !sweep->is_wanted(sweep->context, place->event));
	place->order = order_of(place->event);
	__builtin_prefetch((const char *)place->event + 128);
}

bool sweep_next(struct sweep *sweep)
{
	struct sweep_place *top = sweep->heap.items;
	if (sweep->has_begun && sweep->heap.count) {
		if (top->event->kind == EVENT_END)
			*top = top[--sweep->heap.count];
		else
			move_on(sweep, top);
		sift_down(sweep, 0);
	}
	sweep->has_begun = true;
	if (!sweep->heap.count)
		return false;
	sweep->event = top->event;
	sweep->thread = top->thread;
	return true;
}

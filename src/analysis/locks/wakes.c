#include "analysis/locks/wakes.h"

#include "analysis/words.h"

struct finder {
	const struct model *model;
	struct map class_stacks; // By class: the stack of its main function, plus one.
	struct map route_numbers;
};

static uint32_t main_stack_of(struct finder *finder, uint32_t number)
{
	const struct model *model = finder->model;
	uint64_t known = map_get(&finder->class_stacks, number, 0);
	if (known)
		return (uint32_t)(known - 1);
	const struct work_class *class = &model->classes.items[number];
	owner_vec owners = { 0 };
	for (uint32_t i = class->first_vote; i < class->first_vote + class->vote_count; i++)
		owners_add(&owners, &model->code, model->votes.items[i].stack, model->votes.items[i].share);
	owners_rank(&owners, &model->code);
	uint32_t stack = owners.count ? owners.items[0].stack : class->entry;
	vec_deinit(&owners);
	map_set(&finder->class_stacks, number, 0, (uint64_t)stack + 1);
	return stack;
}

// A wake is recorded with its site alone. Where that lies in a standard library, what ran just before it says more.
static uint32_t waking_stack(struct finder *finder, const struct block *block)
{
	const struct code *code = &finder->model->code;
	const struct thread *waker = &finder->model->threads.items[block->waker];
	size_t end = count_until(&waker->events, block->waker_ns);
	for (size_t i = end; i > 1 && i + 4 > end; i--) {
		const struct event *event = &waker->events.items[i - 1];
		if (event->kind != EVENT_WAKE || event->object != block->object)
			continue;
		uint32_t owner = code->stacks.items[event->stack].owner;
		return owner ? owner : stack_owner(code, main_stack_of(finder, waker->classes[i - 1]));
	}
	return 0;
}

static void add_wake(struct wakes *wakes, struct finder *finder, const struct thread *thread, const struct block *block)
{
	const struct model *model = finder->model;
	struct wake_route route = { .family = model->objects.items[block->object].family,
				    .waker = block->waker,
				    .waiter = thread_number(model, thread),
				    .waker_stack = waking_stack(finder, block),
				    .waiter_stack = stack_owner(&model->code, block->stack) };
	uint64_t threads = map_hash((uintptr_t)thread_label(model, &model->threads.items[block->waker]),
				    (uintptr_t)thread_label(model, thread));
	uint32_t number = map_number(&finder->route_numbers, map_hash(threads, route.family),
				     map_pair(stack_frame(&model->code, route.waker_stack)->function,
					      stack_frame(&model->code, route.waiter_stack)->function));
	if (number > wakes->routes.count)
		vec_push(&wakes->routes, route);
	wakes->routes.items[number - 1].count++;
	wakes->routes.items[number - 1].wait_ns += (double)(block->to_ns - block->from_ns);
}

static int compare_routes(const void *left, const void *right)
{
	const struct wake_route *a = left;
	const struct wake_route *b = right;
	return a->family != b->family ? COMPARE(a->family, b->family) : COMPARE(b->wait_ns, a->wait_ns);
}

void wakes_init(struct wakes *wakes, const struct model *model)
{
	*wakes = (struct wakes){ 0 };
	struct finder finder = { .model = model };
	threads_each(thread, model)
		vec_each(block, &thread->blocks)
			if (block->waker && (block->call == CALL_CONDITION || block->call == CALL_SEMAPHORE ||
					     block->call == CALL_FUTEX))
				add_wake(wakes, &finder, thread, block);
	vec_sort(&wakes->routes, compare_routes);
	map_deinit(&finder.class_stacks);
	map_deinit(&finder.route_numbers);
}

void wakes_deinit(struct wakes *wakes)
{
	vec_deinit(&wakes->routes);
}

void wakes_rank_wakers(const struct wakes *wakes, const struct code *code, uint32_t family, owner_vec *wakers)
{
	size_t first = 0;
	for (size_t end = wakes->routes.count; first < end;) {
		size_t middle = first + (end - first) / 2;
		if (wakes->routes.items[middle].family < family)
			first = middle + 1;
		else
			end = middle;
	}
	for (size_t i = first; i < wakes->routes.count && wakes->routes.items[i].family == family; i++)
		owners_add(wakers, code, wakes->routes.items[i].waker_stack, wakes->routes.items[i].wait_ns);
	owners_rank(wakers, code);
}

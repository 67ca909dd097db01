// Settles when each thread lived and who made it, and numbers those in the kept part by their start.
#include "base/duration.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "load/draft.h"

struct extent {
	int64_t from_ns, to_ns;
};

#define cover(extent, vec) cover_items(extent, (vec)->items, (vec)->count, sizeof *(vec)->items)

static void cover_items(struct extent *extent, void *items, size_t count, size_t item_bytes)
{
	if (!count)
		return;
	sort_items_by_time(items, count, item_bytes);
	extent->from_ns = MIN(extent->from_ns, item_time_ns(items));
	extent->to_ns = MAX(extent->to_ns, item_time_ns((char *)items + (count - 1) * item_bytes));
}

// Sorts what the thread did, and makes its life cover that. One that was only ever mentioned never begins.
static void settle_life_job(void *context, size_t index)
{
	const struct draft *draft = context;
	struct thread *thread = &draft->model->threads.items[index + 1];
	struct draft_thread *known = draft_of(draft, thread);
	struct extent extent = { known->has_start ? thread->from_ns : MAX_TIME_NS,
				 known->has_exit ? thread->to_ns : draft->end_ns };
	cover(&extent, &thread->events);
	cover(&extent, &thread->samples);
	cover(&extent, &thread->slices);
	vec_each(slice, &thread->slices)
		extent.to_ns = MAX(extent.to_ns, slice->to_ns);
	cover(&extent, &thread->commands);
	cover(&extent, &known->switches);
	cover(&extent, &known->clocks);
	thread->from_ns = extent.from_ns;
	thread->to_ns = MAX(extent.to_ns, extent.from_ns);
}

struct birth {
	int64_t time_ns;
	uint32_t thread;
};

static bool names_thread(const struct event *event)
{
	return event->kind == EVENT_KILL || (event->kind == EVENT_WAIT && waits_for_thread(event));
}

static void renumber_events(struct thread *thread, const uint32_t *numbers)
{
	thread->parent = numbers[thread->parent];
	vec_each(event, &thread->events) {
		if (names_thread(event))
			event->value = numbers[event->value];
		else if (event->kind == EVENT_RESUME)
			event->stack = numbers[event->stack];
	}
}

// What a dropped thread shared or kept goes with it.
static void renumber_sharing(struct sharing *sharing, const uint32_t *numbers)
{
	size_t kept = 0;
	vec_each(transfers, &sharing->transfers) {
		transfers->from = numbers[transfers->from];
		transfers->to = numbers[transfers->to];
		if (transfers->from && transfers->to)
			sharing->transfers.items[kept++] = *transfers;
	}
	sharing->transfers.count = kept;
	kept = 0;
	vec_each(home, &sharing->homes) {
		bool is_dropped = home->thread && !numbers[home->thread];
		home->thread = numbers[home->thread];
		if (!is_dropped)
			sharing->homes.items[kept++] = *home;
	}
	sharing->homes.count = kept;
}

// Drops the threads outside the kept part, and orders the rest. Whatever has been given a thread's number by now must
// be renumbered here, except the calls and ranks of MPI, which bind_message_calls() finds again. test_kept.py checks
// it.
static void renumber(struct draft *draft)
{
	struct model *model = draft->model;
	VEC(struct birth) births = { 0 };
	parallel_for(model->threads.count - 1, settle_life_job, draft);
	threads_each(thread, model)
		if (thread->to_ns >= draft->from_ns && thread->from_ns < draft->to_ns)
			vec_push(&births, (struct birth){ thread->from_ns, thread_number(model, thread) });
	sort_by_time(&births);
	uint32_t *numbers = must_calloc(model->threads.count, sizeof *numbers);
	struct thread *threads = must_calloc(births.count + 1, sizeof *threads);
	struct draft_thread *known = must_calloc(births.count + 1, sizeof *known);
	threads[0] = model->threads.items[0];
	for (size_t i = 0; i < births.count; i++)
		numbers[births.items[i].thread] = (uint32_t)i + 1;
	for (size_t i = 1; i < model->threads.count; i++) {
		if (numbers[i]) {
			renumber_events(&model->threads.items[i], numbers);
			threads[numbers[i]] = model->threads.items[i];
			known[numbers[i]] = draft->threads.items[i];
		} else {
			thread_deinit(&model->threads.items[i]);
			draft_thread_deinit(&draft->threads.items[i]);
		}
	}
	vec_each(context, &model->counts.contexts)
		context->thread = numbers[context->thread];
	renumber_sharing(&model->sharing, numbers);
	free(model->threads.items);
	free(draft->threads.items);
	model->threads.items = threads;
	draft->threads.items = known;
	model->threads.count = model->threads.capacity = draft->threads.count = draft->threads.capacity =
		births.count + 1;
	free(numbers);
	vec_deinit(&births);
}

static void settle_family(struct model *model, struct thread *thread, struct map *leaders)
{
	uint32_t number = thread_number(model, thread);
	if (thread->parent >= number)
		thread->parent = 0;
	struct thread *parent = &model->threads.items[thread->parent];
	bool is_foreign = model->origin.format; // Its ids may be any numbers.
	if (!thread->pid && !is_foreign)        // As in a trace written by hand: all one process.
		thread->pid = thread->parent ? parent->pid : model->threads.items[1].tid;
	if ((thread->pid == thread->tid && !is_foreign) || !map_get(leaders, (uint32_t)thread->pid, 0))
		map_set(leaders, (uint32_t)thread->pid, 0, number);
	thread->leader = (uint32_t)map_get(leaders, (uint32_t)thread->pid, 0);
	if (!*thread->name)
		thread->name = parent->name;
	if (thread->parent && thread->from_ns <= parent->to_ns)
		vec_push(&parent->events,
			 (struct event){ .time_ns = thread->from_ns, .kind = EVENT_SPAWN, .value = number });
}

// An exec is reported by the kernel, and by the runtime with its arguments; the later text wins.
static void settle_commands(struct thread *thread)
{
	for (size_t i = 0; i < thread->commands.count; i++)
		vec_push(&thread->events, (struct event){ .time_ns = thread->commands.items[i].time_ns,
							  .kind = EVENT_EXEC,
							  .value = (uint32_t)i });
}

void settle_lives(struct draft *draft)
{
	struct model *model = draft->model;
	renumber(draft);
	struct map leaders = { 0 };
	model->from_ns = MAX_TIME_NS;
	threads_each(thread, model) {
		settle_family(model, thread, &leaders);
		settle_commands(thread);
	}
	map_deinit(&leaders);
	threads_each(thread, model) {
		struct draft_thread *known = draft_of(draft, thread);
		if (thread->from_ns < draft->from_ns) {
			thread->from_ns = draft->from_ns;
			known->has_start = false;
		}
		if (thread->to_ns > draft->to_ns) {
			thread->to_ns = draft->to_ns;
			known->has_exit = false;
			model->is_partial = true;
		}
		model->is_partial |= !known->has_start;
		model->from_ns = MIN(model->from_ns, thread->from_ns);
		model->to_ns = MAX(model->to_ns, thread->to_ns);
	}
	if (model->cores <= 0) // Nothing says that any thread lacked one.
		model->cores = (double)MAX(model->threads.count - 1, 1);
}

#include "serve/regions.h"

#include "base/memory.h"
#include "base/parallel.h"

struct all_regions {
	const struct model *model;
	struct thread_regions *by_thread;
};

static void add_timed_calls(struct thread_regions *regions, const struct thread *thread)
{
	size_t first_lane = regions->lane_count;
	vec_each(call, &thread->timed_calls) {
		size_t lane = first_lane + call->depth;
		if (lane >= MAX_LANES)
			continue;
		vec_push(&regions->lanes[lane],
			 (struct region){ call->from_ns, call->to_ns, call->stack, .is_call = true });
		regions->lane_count = MAX(regions->lane_count, lane + 1);
	}
}

// Regions need not nest, so each takes the first lane that is free, and ends at the next leave of its label.
static void find_regions(void *context, size_t index)
{
	const struct all_regions *all = context;
	const struct thread *thread = &all->model->threads.items[index];
	struct thread_regions *regions = &all->by_thread[index];
	uint32_t open[MAX_LANES] = { 0 };
	struct map unshown = { 0 }; // By label: how many are open that found no lane.
	vec_each(event, &thread->events) {
		if (event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE)
			continue;
		size_t lane = 0;
		uint64_t hidden = map_get(&unshown, event->object, 0);
		if (event->kind == EVENT_ENTER) {
			while (lane < MAX_REGION_LANES && open[lane])
				lane++;
			if (lane == MAX_REGION_LANES) {
				map_set(&unshown, event->object, 0, hidden + 1);
				continue;
			}
			open[lane] = event->object;
			vec_push(&regions->lanes[lane],
				 (struct region){ event->time_ns, thread->to_ns, .label = event->object });
			regions->lane_count = MAX(regions->lane_count, lane + 1);
		} else if (hidden) {
			map_set(&unshown, event->object, 0, hidden - 1);
		} else {
			for (lane = regions->lane_count; lane && open[lane - 1] != event->object;)
				lane--;
			if (lane) {
				open[lane - 1] = 0;
				vec_last(&regions->lanes[lane - 1])->to_ns = event->time_ns;
			}
		}
	}
	map_deinit(&unshown);
	add_timed_calls(regions, thread);
}

static void find_slices(void *context, size_t index)
{
	const struct all_regions *all = context;
	const slice_vec *slices = &all->model->threads.items[index].slices;
	struct thread_regions *regions = &all->by_thread[index];
	vec_each(slice, slices) {
		size_t lane = 0;
		for (const struct slice *outer = slice; lane < MAX_LANES && (outer = slice_outer(slices, outer));)
			lane++;
		if (lane == MAX_LANES)
			continue;
		vec_push(&regions->lanes[lane], (struct region){ slice->from_ns, slice->to_ns, .label = slice->stack });
		regions->lane_count = MAX(regions->lane_count, lane + 1);
	}
}

const char *region_name(const struct model *model, const struct region *region)
{
	return model->origin.is_exact || region->is_call ? stack_function(&model->code, region->label)->name
							 : model->objects.items[region->label].name;
}

static void init_regions(void *thing, struct session *session)
{
	struct all_regions *all = thing;
	all->model = session->model;
	all->by_thread = must_calloc(all->model->threads.count, sizeof *all->by_thread);
	parallel_for(all->model->threads.count, all->model->origin.is_exact ? find_slices : find_regions, all);
}

static void deinit_regions(void *thing)
{
	struct all_regions *all = thing;
	for (size_t i = 0; i < all->model->threads.count; i++)
		for (size_t lane = 0; lane < MAX_LANES; lane++)
			vec_deinit(&all->by_thread[i].lanes[lane]);
	free(all->by_thread);
}

const struct thread_regions *regions_of(struct session *session, uint32_t thread)
{
	static const struct keeping keeping = { sizeof(struct all_regions), init_regions, deinit_regions };
	return &((const struct all_regions *)session_keep(session, &keeping))->by_thread[thread];
}

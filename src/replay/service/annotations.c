// Regions and spans as requests, and progress points.
#include "replay/service/steps.h"

struct span_mark {
	int64_t time_ns;
	struct place place;
	uint64_t id;
	uint32_t label;
	bool is_end;
};

struct search {
	struct planner *planner;
	VEC(struct span_mark) marks;
	struct map point_numbers;
};

static void add_interval(struct planner *planner, enum series_kind kind, struct place from, struct place to)
{
	const struct event *begin = event_at(planner, from);
	vec_push(&planner->plan->service.requests,
		 (struct exchange){ .taken_ns = begin->time_ns,
				    .begun_ns = begin->time_ns,
				    .ended_ns = event_at(planner, to)->time_ns,
				    .taken = from,
				    .ended = to,
				    .sent = from,
				    .object = event_object(planner->model, begin)->family,
				    .kind = kind });
}

static void leave_region(struct planner *planner, u32_vec *open, struct place place)
{
	const struct model *model = planner->model;
	const struct event *events = model->threads.items[place.thread].events.items;
	size_t at = open->count;
	while (at && event_object(model, &events[open->items[at - 1]])->family !=
			     event_object(model, &events[place.event])->family)
		at--;
	if (!at)
		return;
	// One that was open when a part of a trace begins has no known length.
	if (!model->is_partial || events[open->items[at - 1]].time_ns > model->from_ns)
		add_interval(planner, SERIES_REGION, (struct place){ place.thread, open->items[at - 1] }, place);
	for (open->count--; at <= open->count; at++)
		open->items[at - 1] = open->items[at];
}

// `last` holds, for each point, the latest event of this thread that passed it.
static void pass_point(struct search *search, struct map *last, struct place place)
{
	struct service *service = &search->planner->plan->service;
	const struct event *event = event_at(search->planner, place);
	uint32_t label = event_object(search->planner->model, event)->family;
	uint32_t number = map_number(&search->point_numbers, label, 0);
	if (number > service->points.count)
		vec_push(&service->points, (struct progress_point){ .label = label, .is_endless = true });
	struct progress_point *point = &service->points.items[number - 1];
	double units = 1.0 + event->value;
	if (!map_get(last, number, 0))
		vec_push(&point->passers, (struct passer){ { event->time_ns },
							   { planner_stamp(search->planner, place) },
							   .first_units = units });
	vec_last(&point->passers)->times_ns[1] = event->time_ns;
	vec_last(&point->passers)->units += units;
	point->units += units;
	map_set(last, number, 0, place.event);
}

static void search_thread(struct search *search, const struct thread *thread)
{
	struct planner *planner = search->planner;
	u32_vec open = { 0 };
	struct map last = { 0 };
	uint32_t number = thread_number(planner->model, thread);
	vec_each(event, &thread->events) {
		struct place place = { number, (uint32_t)(event - thread->events.items) };
		if (event->kind == EVENT_ENTER)
			vec_push(&open, place.event);
		else if (event->kind == EVENT_LEAVE)
			leave_region(planner, &open, place);
		else if (event->kind == EVENT_PROGRESS)
			pass_point(search, &last, place);
		else if (event->kind == EVENT_SPAN_BEGIN || event->kind == EVENT_SPAN_END)
			vec_push(&search->marks,
				 (struct span_mark){ event->time_ns, place, thread->details.items[event->value].id,
						     event_object(planner->model, event)->family,
						     event->kind == EVENT_SPAN_END });
	}
	map_each(entry, &last) {
		struct progress_point *point = &planner->plan->service.points.items[entry->a - 1];
		struct passer *passer = vec_last(&point->passers);
		passer->stamps[1] = planner_stamp(planner, (struct place){ number, (uint32_t)entry->value });
		point->is_endless &= thread->is_cut_off && passer->times_ns[1] > passer->times_ns[0];
	}
	map_deinit(&last);
	vec_deinit(&open);
}

static int compare_marks(const void *left, const void *right)
{
	const struct span_mark *a = left;
	const struct span_mark *b = right;
	if (a->time_ns != b->time_ns)
		return COMPARE(a->time_ns, b->time_ns);
	return COMPARE(map_pair(a->place.thread, a->place.event), map_pair(b->place.thread, b->place.event));
}

void find_annotated_requests(struct planner *planner)
{
	bool has_labels = false;
	vec_each(object, &planner->model->objects)
		has_labels |= object->kind == OBJECT_LABEL;
	if (!has_labels)
		return;
	struct search search = { .planner = planner };
	threads_each(thread, planner->model)
		search_thread(&search, thread);
	vec_sort(&search.marks, compare_marks);
	// Processes number their spans independently.
	struct map open = { 0 };
	vec_each(mark, &search.marks) {
		uint64_t key = map_pair(planner->model->threads.items[mark->place.thread].leader, mark->label);
		uint64_t begin = map_get(&open, key, mark->id);
		if (mark->is_end && begin)
			add_interval(planner, SERIES_SPAN, search.marks.items[begin - 1].place, mark->place);
		map_set(&open, key, mark->id, mark->is_end ? 0 : (uint64_t)(mark - search.marks.items) + 1);
	}
	map_deinit(&open);
	map_deinit(&search.point_numbers);
	vec_deinit(&search.marks);
}

#include "replay/visits.h"

#include "base/duration.h"
#include "base/memory.h"

// A thread that waits again this soon, having done nothing else, was woken for nothing.
#define FUTILE_NS (50 * MICROSECOND_NS)
// A signal this many events after an unlock belongs to that critical section.
enum {
	LATE_SIGNAL_EVENTS = 4,
	IDLE_EVENTS = 8
};

struct survey {
	struct planner *planner;
	monitor_vec *monitors;
	uint32_t *mutex_of;   // By condition.
	uint32_t *monitor_of; // By mutex: its index plus one.
	struct map kind_numbers;
};

// A condition that nobody ever waited on belongs to the mutex under which it is signalled.
static void find_mutexes(struct survey *survey)
{
	const struct model *model = survey->planner->model;
	threads_each(thread, model) {
		uint32_t latest = 0;
		size_t released_at = 0; // 0 while it is held.
		for (size_t i = 0; i < thread->events.count; i++) {
			const struct event *event = &thread->events.items[i];
			if (event->kind == EVENT_WAIT && event->call == CALL_CONDITION) {
				survey->mutex_of[event->object] = event->value;
			} else if (event_lock_taken(model, event) || event_lock_given(model, event)) {
				latest = event->kind == EVENT_RELEASE ? event->object : event_lock_taken(model, event);
				released_at = event->kind == EVENT_RELEASE ? i : 0;
			} else if (event->kind == EVENT_WAKE && event_object(model, event)->kind == OBJECT_CONDITION &&
				   !survey->mutex_of[event->object] &&
				   (!released_at || i - released_at <= LATE_SIGNAL_EVENTS)) {
				survey->mutex_of[event->object] = latest;
			}
		}
	}
	for (uint32_t condition = 1; condition < model->objects.count; condition++) {
		uint32_t mutex = survey->mutex_of[condition];
		if (!mutex)
			continue;
		if (!survey->monitor_of[mutex]) {
			vec_push(survey->monitors, (struct monitor){ .mutex = mutex });
			survey->monitor_of[mutex] = (uint32_t)survey->monitors->count;
			survey->planner->is_monitor[mutex] = true;
		}
		struct monitor *monitor = &survey->monitors->items[survey->monitor_of[mutex] - 1];
		if (monitor->conditions.count < MAX_CONDITIONS)
			vec_push(&monitor->conditions, condition);
	}
}

static struct monitor *monitor_for(const struct survey *survey, uint32_t mutex)
{
	return survey->monitor_of[mutex] ? &survey->monitors->items[survey->monitor_of[mutex] - 1] : NULL;
}

static uint32_t condition_bit(const struct monitor *monitor, uint32_t condition)
{
	for (size_t i = 0; i < monitor->conditions.count; i++)
		if (monitor->conditions.items[i] == condition)
			return 1U << i;
	return 0;
}

// The thread's latest visit, since each thread's are collected in one go.
static struct visit *latest_visit(const struct monitor *monitor, uint32_t thread)
{
	return monitor->visits.count && vec_last(&monitor->visits)->thread == thread ? vec_last(&monitor->visits)
										     : NULL;
}

// Whether the thread did nothing between two events but take and give locks for a moment.
static bool is_idle_between(const struct survey *survey, uint32_t number, uint32_t from, uint32_t to)
{
	const struct model *model = survey->planner->model;
	const struct thread *thread = &model->threads.items[number];
	if (to - from > IDLE_EVENTS)
		return false;
	for (uint32_t i = from + 1; i < to; i++)
		if (!object_is_lock(event_object(model, &thread->events.items[i])))
			return false;
	return thread_ran_ns(thread, thread->events.items[to].time_ns) -
		       thread_ran_ns(thread, thread->events.items[from].time_ns) <=
	       FUTILE_NS;
}

static struct visit *begin_visit(struct survey *survey, struct monitor *monitor, struct place place)
{
	const struct event *event = event_at(survey->planner, place);
	struct kind kind = { .group = survey->planner->notes[place.thread].group,
			     .site = event_site(survey->planner->model, event) };
	uint64_t key = map_pair(kind.group, kind.site);
	if (!map_get(&survey->kind_numbers, monitor->mutex, key)) {
		vec_push(&monitor->kinds, kind);
		map_set(&survey->kind_numbers, monitor->mutex, key, monitor->kinds.count);
	}
	uint32_t number = (uint32_t)map_get(&survey->kind_numbers, monitor->mutex, key) - 1;
	monitor->kinds.items[number].visits++;
	struct visit *before = latest_visit(monitor, place.thread);
	if (before && before->first_wait && !before->signals && before->kind == number)
		before->is_retried = is_idle_between(survey, place.thread, before->pass, place.event);
	vec_push(&monitor->visits, (struct visit){ .pass_ns = event->time_ns,
						   .thread = place.thread,
						   .kind = number,
						   .start = place.event,
						   .pass = place.event,
						   .has_passed = true });
	return vec_last(&monitor->visits);
}

static void note_wait(struct survey *survey, struct monitor *monitor, struct place place)
{
	const struct event *wait = event_at(survey->planner, place);
	struct visit *visit = latest_visit(monitor, place.thread);
	// A thread that keeps the mutex but for its waits makes a new visit each time that it has done something.
	if (visit && !visit->end && visit->first_wait && visit->has_passed &&
	    !is_idle_between(survey, place.thread, visit->pass, place.event))
		visit->end = place.event;
	if (!visit || visit->end)
		visit = begin_visit(survey, monitor, place);
	struct kind *kind = &monitor->kinds.items[visit->kind];
	if (!visit->first_wait) {
		visit->first_wait = place.event;
		kind->signals_early |= visit->signals;
	}
	kind->waits_on |= condition_bit(monitor, wait->object);
	visit->pass = place.event + 1;
	visit->pass_ns = wait[1].time_ns;
	visit->has_passed = wait->status == STATUS_OK;
}

static void note_signal(struct survey *survey, struct monitor *monitor, struct place place)
{
	struct visit *visit = latest_visit(monitor, place.thread);
	if (!visit || (visit->end && place.event - visit->end > LATE_SIGNAL_EVENTS) ||
	    (visit->end && visit->end == visit->start)) {
		visit = begin_visit(survey, monitor, place); // Without the mutex.
		visit->end = place.event;
	}
	uint32_t bit = condition_bit(monitor, event_at(survey->planner, place)->object);
	visit->signals |= bit;
	monitor->kinds.items[visit->kind].signals |= bit;
}

static void note_event(struct survey *survey, struct place place)
{
	const struct model *model = survey->planner->model;
	const struct event *event = event_at(survey->planner, place);
	struct monitor *monitor = NULL;
	if (event->call == CALL_CONDITION) {
		if (event->kind == EVENT_WAIT && (monitor = monitor_for(survey, event->value)))
			note_wait(survey, monitor, place);
	} else if (event->kind == EVENT_WAKE) {
		if ((monitor = monitor_for(survey, survey->mutex_of[event->object])))
			note_signal(survey, monitor, place);
	} else if ((monitor = monitor_for(survey, event->object))) {
		struct visit *visit = latest_visit(monitor, place.thread);
		bool is_inside = visit && !visit->end;
		if (!is_inside && event_lock_taken(model, event))
			begin_visit(survey, monitor, place);
		else if (is_inside && event->kind == EVENT_RELEASE)
			visit->end = place.event;
	}
}

static int compare_visits(const void *left, const void *right)
{
	const struct visit *a = left;
	const struct visit *b = right;
	if (a->pass_ns != b->pass_ns)
		return COMPARE(a->pass_ns, b->pass_ns);
	if (a->thread == b->thread)
		return COMPARE(a->pass, b->pass);
	return !a->first_wait != !b->first_wait ? COMPARE(a->first_wait, b->first_wait) : COMPARE(a->thread, b->thread);
}

void monitors_init(monitor_vec *monitors, struct planner *planner)
{
	const struct model *model = planner->model;
	*monitors = (monitor_vec){ 0 };
	struct survey survey = { .planner = planner,
				 .monitors = monitors,
				 .mutex_of = must_calloc(model->objects.count, sizeof *survey.mutex_of),
				 .monitor_of = must_calloc(model->objects.count, sizeof *survey.monitor_of) };
	find_mutexes(&survey);
	for (uint32_t thread = 1; thread < model->threads.count && monitors->count; thread++)
		for (uint32_t event = 0; event < model->threads.items[thread].events.count; event++)
			note_event(&survey, (struct place){ thread, event });
	vec_each(monitor, monitors) {
		vec_each(visit, &monitor->visits)
			if (!visit->end)
				visit->end = (uint32_t)model->threads.items[visit->thread].events.count - 1;
		vec_sort(&monitor->visits, compare_visits);
	}
	free(survey.mutex_of);
	free(survey.monitor_of);
	map_deinit(&survey.kind_numbers);
}

void monitors_deinit(monitor_vec *monitors)
{
	vec_each(monitor, monitors) {
		vec_deinit(&monitor->conditions);
		vec_deinit(&monitor->kinds);
		vec_deinit(&monitor->visits);
	}
	vec_deinit(monitors);
}

const struct block *visit_waking(const struct planner *planner, const struct visit *visit)
{
	if (!visit->first_wait || !visit->has_passed)
		return NULL;
	const struct thread *thread = &planner->model->threads.items[visit->thread];
	size_t before = count_until(&thread->blocks, thread->events.items[visit->pass - 1].time_ns - 1);
	if (before == thread->blocks.count || thread->blocks.items[before].to_ns > visit->pass_ns ||
	    !thread->blocks.items[before].waker)
		return NULL;
	return &thread->blocks.items[before];
}

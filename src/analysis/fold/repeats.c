#include "analysis/fold/repeats.h"

#include "analysis/words.h"

// False for an event that can begin no instance.
static bool repeat_of(const struct model *model, const struct event *event, struct repeat *repeat)
{
	*repeat = (struct repeat){ REPEAT_EVENT, event_object(model, event)->family, .example = event };
	switch (event->kind) {
	case EVENT_ENTER:
		repeat->kind = REPEAT_REGION;
		return true;
	case EVENT_SPAN_BEGIN:
		repeat->kind = REPEAT_SPAN;
		return true;
	case EVENT_PROGRESS:
		repeat->kind = REPEAT_PROGRESS;
		return true;
	case EVENT_RESUME:
	case EVENT_ACQUIRE:
	case EVENT_WAKE:
	case EVENT_SEND:
	case EVENT_RECEIVE:
		return !(event->flags & EVENT_UNFINISHED);
	default:
		return false;
	}
}

static int by_count(const void *a, const void *b)
{
	const struct repeat *first = a, *second = b;
	return COMPARE(second->count, first->count) ?: COMPARE(first->example->time_ns, second->example->time_ns);
}

void repeats_list(const struct model *model, const bool *threads, repeat_vec *repeats)
{
	struct map numbers = { 0 };
	threads_each(thread, model) {
		if (threads && !threads[thread_number(model, thread)])
			continue;
		vec_each(event, &thread->events) {
			struct repeat repeat;
			if (!repeat_of(model, event, &repeat))
				continue;
			uint32_t site = repeat.kind == REPEAT_EVENT ? event_site(model, event) : 0;
			uint32_t number = map_number(&numbers, map_pair(repeat.family, site), repeat.kind);
			if (number > repeats->count)
				vec_push(repeats, repeat);
			repeats->items[number - 1].count++;
		}
	}
	map_deinit(&numbers);
	vec_sort(repeats, by_count);
}

// An event may end one instance and begin the next.
struct bound {
	bool ends, begins;
	bool spoils;  // The open instance has no known end.
	uint64_t key; // What an end has in common with its beginning.
};

static struct bound bound_of(const struct model *model, const struct repeat *repeat, const struct thread *thread,
			     const struct event *event)
{
	if (repeat->kind == REPEAT_LOCK) {
		uint32_t taken = event_lock_taken(model, event);
		uint32_t lock = taken ?: event_lock_given(model, event);
		bool is_ours = lock && model->objects.items[lock].family == repeat->family;
		return (struct bound){ is_ours && !taken, is_ours && taken, .key = lock };
	}
	if (event_object(model, event)->family != repeat->family)
		return (struct bound){ 0 };
	if (repeat->kind == REPEAT_REGION)
		return (struct bound){ event->kind == EVENT_LEAVE, event->kind == EVENT_ENTER, .key = 0 };
	if (repeat->kind == REPEAT_SPAN && (event->kind == EVENT_SPAN_BEGIN || event->kind == EVENT_SPAN_END))
		return (struct bound){ event->kind == EVENT_SPAN_END, event->kind == EVENT_SPAN_BEGIN,
				       .key = thread->details.items[event->value].id };
	struct repeat own;
	bool begins = repeat_of(model, event, &own) && own.kind == repeat->kind;
	// Coz's counters are read only now and then, so one event may stand for several visits at unknown times.
	if (repeat->kind == REPEAT_PROGRESS)
		return (struct bound){ begins, begins && !event->value, .spoils = begins && event->value };
	if (repeat->kind != REPEAT_EVENT || event_site(model, event) != event_site(model, repeat->example))
		return (struct bound){ 0 };
	return (struct bound){ event->kind == EVENT_WAIT || (begins && event->kind != EVENT_RESUME), begins, .key = 0 };
}

// Where the model cut an instance short, it has an event of its own making at that end of the thread.
static void add_instance(const struct thread *thread, int64_t from_ns, int64_t to_ns, instance_vec *instances)
{
	if (from_ns <= thread->from_ns || to_ns >= thread->to_ns || to_ns <= from_ns)
		return;
	size_t first = count_until(&thread->samples, from_ns - 1);
	vec_push(instances,
		 (struct instance){ thread, from_ns, to_ns, .first_sample = (uint32_t)first,
				    .sample_count = (uint32_t)(count_until(&thread->samples, to_ns - 1) - first) });
}

static void add_instances_of(const struct model *model, const struct repeat *repeat, const struct thread *thread,
			     instance_vec *instances)
{
	// A span that began here may end elsewhere, so the latest one is followed.
	bool nests = repeat->kind != REPEAT_SPAN;
	size_t depth = 0;
	uint64_t key = 0;
	int64_t from_ns = 0;
	vec_each(event, &thread->events) {
		struct bound bound = bound_of(model, repeat, thread, event);
		depth = bound.spoils ? 0 : depth;
		if (bound.ends && depth && bound.key == key && !--depth)
			add_instance(thread, from_ns, event->time_ns, instances);
		if (bound.begins && depth && nests) {
			depth += bound.key == key;
		} else if (bound.begins) {
			depth = 1;
			key = bound.key;
			from_ns = event->time_ns;
		}
	}
}

void repeat_instances(const struct model *model, const struct repeat *repeat, const bool *threads,
		      instance_vec *instances)
{
	threads_each(thread, model)
		if (!threads || threads[thread_number(model, thread)])
			add_instances_of(model, repeat, thread, instances);
}

const char *repeat_kind_name(enum repeat_kind kind)
{
	static const char *const names[] = { "region", "span", "progress", "lock", "event" };
	return names[kind];
}

const char *repeat_label(struct string_set *texts, const struct model *model, const struct repeat *repeat)
{
	const char *name = model->objects.items[repeat->family].name;
	if (repeat->kind == REPEAT_PROGRESS)
		return string_set_format(texts, "the time from one %s to the next", name);
	if (repeat->kind != REPEAT_EVENT)
		return string_set_format(texts, "%s %s", repeat_kind_name(repeat->kind), name);
	const struct event *event = repeat->example;
	const char *what = event->kind == EVENT_RESUME    ? call_name(event->call)
			   : event->kind == EVENT_ACQUIRE ? "lock"
			   : event->kind == EVENT_WAKE    ? "wake-up"
							  : "hand-over";
	uint32_t site = stack_owner(&model->code, event->stack);
	const char *place = place_label(texts, model, site);
	return string_set_format(texts, "the time from one %s %s %s to the next", what, place ? "at" : "in",
				 place ?: function_label(texts, model, site));
}

// Splits objects into their lifetimes, names them, and groups them into families.
#include "base/memory.h"
#include "load/draft.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

// What happens at one address over time.
struct address {
	i64_vec rebirths;  // The times from which it is another object.
	uint32_t *objects; // By how many of those came before; 0 until it is used.
	size_t life;       // The one last asked for.
};

struct lifetimes {
	struct model *model;
	struct address *addresses;
};

static void find_rebirths(struct lifetimes *lifetimes, size_t address_count)
{
	threads_each(thread, lifetimes->model)
		vec_each(event, &thread->events)
			if (event->object && (event->kind == EVENT_INIT || event->kind == EVENT_DESTROY))
				vec_push(&lifetimes->addresses[event->object].rebirths,
					 event->time_ns + (event->kind == EVENT_DESTROY));
	for (struct address *address = lifetimes->addresses; address < lifetimes->addresses + address_count;
	     address++) {
		sort_by_time(&address->rebirths);
		if (address->rebirths.count)
			address->objects = must_calloc(address->rebirths.count + 1, sizeof *address->objects);
	}
}

// Uses come in time order within each thread, so the answer is most often the last one or just after it.
static size_t life_at(const struct address *address, int64_t time_ns)
{
	const i64_vec *rebirths = &address->rebirths;
	size_t life = address->life;
	if (life && rebirths->items[life - 1] > time_ns)
		return count_until(rebirths, time_ns);
	for (size_t end = life + 4; life < end; life++)
		if (life == rebirths->count || rebirths->items[life] > time_ns)
			return life;
	return count_until(rebirths, time_ns);
}

static uint32_t object_at(struct lifetimes *lifetimes, uint32_t number, int64_t time_ns)
{
	struct address *address = &lifetimes->addresses[number];
	if (!address->objects)
		return number;
	struct model *model = lifetimes->model;
	address->life = life_at(address, time_ns);
	if (!address->objects[address->life]) {
		address->objects[address->life] = (uint32_t)model->objects.count;
		vec_push(&model->objects, model->objects.items[number]);
	}
	return address->objects[address->life];
}

static void split_lifetimes(struct model *model)
{
	size_t address_count = model->objects.count;
	struct lifetimes lifetimes = { .model = model,
				       .addresses = must_calloc(address_count, sizeof *lifetimes.addresses) };
	find_rebirths(&lifetimes, address_count);
	threads_each(thread, model) {
		vec_each(event, &thread->events) {
			// An object may be destroyed as soon as its waiter is woken, and before the resume is stamped.
			int64_t time_ns = event[event->kind == EVENT_RESUME ? -1 : 0].time_ns;
			event->object = object_at(&lifetimes, event->object, time_ns);
			if (event->call == CALL_CONDITION)
				event->value = object_at(&lifetimes, event->value, time_ns);
		}
	}
	for (size_t i = 0; i < address_count; i++) {
		vec_deinit(&lifetimes.addresses[i].rebirths);
		free(lifetimes.addresses[i].objects);
	}
	free(lifetimes.addresses);
}

struct first_use {
	int64_t time_ns;
	uint32_t thread;
};

// Without inlining, every std::mutex is taken at one place in the standard library. Only a wait has the whole stack.
static bool is_better_site(const struct model *model, const struct event *event, const struct first_use *use)
{
	const struct object *object = event_object(model, event);
	if (!object->site || !event->stack)
		return !object->site;
	bool had_owner = model->code.stacks.items[object->site].owner;
	bool has_owner = model->code.stacks.items[event->stack].owner;
	return object_is_lock(object) && had_owner != has_owner ? has_owner : event->time_ns < use->time_ns;
}

static void find_sites(struct model *model)
{
	struct first_use *uses = must_calloc(model->objects.count, sizeof *uses);
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		vec_each(event, &thread->events) {
			struct object *object = &model->objects.items[event->object];
			struct first_use *use = &uses[event->object];
			if (!event->object || event->kind == EVENT_DESTROY)
				continue;
			if (is_better_site(model, event, use)) {
				object->site = event->stack;
				use->time_ns = event->time_ns;
			}
			if (event->kind != EVENT_INIT) {
				object->is_shared |= use->thread && use->thread != number;
				use->thread = number;
			}
		}
	}
	free(uses);
}

static const char *name_of_site(struct model *model, const struct object *object)
{
	struct code *code = &model->code;
	if (!object->site)
		return object_kind_name(object->kind);
	uint32_t owner = stack_owner(code, object->site);
	const struct frame *frame = stack_frame(code, owner);
	if (frame->line)
		return string_set_format(&code->texts, "%s:%" PRIu32, path_leaf(frame->file), frame->line);
	if (stack_function(code, owner)->is_named)
		return stack_function(code, owner)->name;
	return string_set_format(&code->texts, "%s+0x%" PRIx64, stack_module(code, owner)->name, frame->address);
}

// The elements of an array of locks are one lock to its user: "shards[12].mutex" is "shards[].mutex".
static const char *without_indexes(struct code *code, const char *name)
{
	if (!strchr(name, '['))
		return name;
	char *text = must_strdup(name);
	size_t length = 0;
	for (const char *at = name; *at; at++)
		if (!(length && text[length - 1] == '[' && isdigit((unsigned char)*at)))
			text[length++] = *at;
	text[length] = '\0';
	name = string_set_intern(&code->texts, text);
	free(text);
	return name;
}

static void name_objects(struct model *model)
{
	struct map families = { 0 };
	struct map site_names = { 0 };
	for (uint32_t i = 1; i < model->objects.count; i++) {
		struct object *object = &model->objects.items[i];
		if (!*object->name) {
			uint32_t twin = (uint32_t)map_get(&site_names, object->site, object->kind);
			object->name = twin ? model->objects.items[twin].name : name_of_site(model, object);
			if (!twin)
				map_set(&site_names, object->site, object->kind, i);
		} else if (object->kind <= OBJECT_FUTEX) {
			object->name = without_indexes(&model->code, object->name);
		}
		uint64_t kind = object_is_lock(object) ? OBJECT_MUTEX : object->kind;
		if (!map_get(&families, (uintptr_t)object->name, kind))
			map_set(&families, (uintptr_t)object->name, kind, i);
		object->family = (uint32_t)map_get(&families, (uintptr_t)object->name, kind);
	}
	map_deinit(&families);
	map_deinit(&site_names);
}

void settle_objects(struct model *model)
{
	split_lifetimes(model);
	find_sites(model);
	name_objects(model);
}

// What the program's own code allocates, and for how long. Time is told in the bytes that the thread allocates, which
// is the same in every run. A thread knows only its own objects, so one that another frees has no lifetime.
#include "runtime/counting/counter.h"
#include "runtime/hooks/hooks.h"
#include "runtime/system_call.h"

enum {
	FIRST_SLOTS = 128
};

struct live_object {
	uintptr_t address;
	struct allocation_entry *entry; // NULL once it has been freed.
	uint64_t born_bytes;
};

struct live_objects {
	size_t mask, used_count, live_count;
	struct live_object slots[];
};

void objects_deinit(void)
{
	struct live_objects *objects = this_counter.objects;
	this_counter.objects = NULL;
	if (objects)
		pages_destroy(objects, offsetof(struct live_objects, slots[objects->mask + 1]));
}

static struct live_object *slot_of(struct live_objects *objects, uintptr_t address)
{
	for (size_t at = address * 0x9e3779b97f4a7c15U >> 32;; at++) {
		struct live_object *slot = &objects->slots[at & objects->mask];
		if (!slot->address || slot->address == address)
			return slot;
	}
}

static void place_object(struct live_objects *objects, struct live_object object)
{
	struct live_object *slot = slot_of(objects, object.address);
	objects->used_count += !slot->address;
	objects->live_count += !slot->entry;
	*slot = object;
}

// Leaves out those that were freed.
static bool make_room(void)
{
	struct live_objects *old = this_counter.objects;
	if (old && old->used_count < old->mask / 2)
		return true;
	size_t count = FIRST_SLOTS;
	while (old && count < 4 * old->live_count)
		count *= 2;
	struct live_objects *fresh = pages_create(offsetof(struct live_objects, slots[count]));
	if (!fresh)
		return false;
	fresh->mask = count - 1;
	for (size_t i = 0; old && i <= old->mask; i++)
		if (old->slots[i].entry)
			place_object(fresh, old->slots[i]);
	objects_deinit();
	this_counter.objects = fresh;
	return true;
}

static struct allocation_entry *entry_for(uintptr_t place, size_t size_bytes)
{
	struct context_entry *context = this_counter.top->context;
	uint64_t size_bits = size_bytes > 1 ? 64 - __builtin_clzl(size_bytes - 1) : 0;
	for (struct entry *entry = *bucket_of(this_counter.table, context, place, size_bits); entry;
	     entry = entry->next)
		if (entry->kind == ENTRY_ALLOCATION && entry->place == place && entry->parent == context &&
		    ((struct allocation_entry *)entry)->size_bits == size_bits)
			return (struct allocation_entry *)entry;
	struct allocation_entry *added = entries_add(ENTRY_ALLOCATION, context, place);
	if (added) {
		added->size_bits = size_bits;
		entries_insert(&added->entry);
	}
	return added;
}

static void note_freed(uintptr_t address)
{
	struct live_object *slot = this_counter.objects ? slot_of(this_counter.objects, address) : NULL;
	if (!slot || !slot->entry)
		return;
	slot->entry->freed++;
	slot->entry->lifetime_bytes += this_counter.allocated_bytes - slot->born_bytes;
	slot->entry = NULL;
	this_counter.objects->live_count--;
}

static void note_made(uintptr_t address, size_t size_bytes, uintptr_t place)
{
	struct allocation_entry *entry = entry_for(place, size_bytes);
	if (!entry)
		return;
	entry->count++;
	entry->bytes += size_bytes;
	this_counter.allocated_bytes += size_bytes;
	if (make_room())
		place_object(this_counter.objects,
			     (struct live_object){ address, entry, this_counter.allocated_bytes });
}

void taut_count_object_1(uintptr_t freed, uintptr_t made, size_t size_bytes, uintptr_t place)
{
	struct thread *thread = counter_is_ready() ? thread_enter() : NULL;
	if (!thread)
		return;
	uint64_t from_ticks = process.settings.times_calls ? now_ticks() : 0;
	if (freed)
		note_freed(freed);
	if (made)
		note_made(made, size_bytes, place);
	this_counter.cost += from_ticks ? (now_ticks() - from_ticks) * COST_SCALE + hook_costs.within_call : 0;
	thread_leave(thread);
}

// Which variable, or which place's allocations, an address belongs to.
#include "record/sharing/state.h"

#include <string.h>

// The first variable that begins below `end`.
static size_t first_below(const struct sharer *sharer, uint64_t end)
{
	size_t low = 0, high = sharer->variables.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (sharer->variables.items[middle].address < end)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

// It replaces those that it overlaps, whose functions must have returned.
static void add_variable(struct sharer *sharer, struct stack_variable added)
{
	size_t first = first_below(sharer, added.address + added.size_bytes), end = first,
	       count = sharer->variables.count;
	vec_reserve(&sharer->variables, count + 1);
	struct stack_variable *variables = sharer->variables.items;
	while (end < count && variables[end].address + variables[end].size_bytes > added.address)
		end++;
	if (end != first + 1)
		memmove(variables + first + 1, variables + end, (count - end) * sizeof *variables);
	sharer->variables.count = count + first + 1 - end;
	variables[first] = added;
}

void data_follow_life(struct follower *follower, struct sharer *sharer, struct access_event event, uint8_t kind)
{
	if (kind == SITE_LOCAL) {
		if (event.number)
			add_variable(sharer, (struct stack_variable){ event.address, event.number, event.site });
		return;
	}
	follower->last_extent.size_bytes = 0;
	bool has_caller =
		kind == SITE_ALLOCATE && follower->traits.items[event.site] & (TRAIT_HEADER | TRAIT_ALLOCATOR);
	if (has_caller || follower->callers.count)
		map_set(&follower->callers, sharer->image, event.address, has_caller ? sharer->call : 0);
}

static uint32_t datum_number(struct follower *follower, uint64_t key, struct known_datum datum)
{
	uint32_t number = map_number(&follower->datum_numbers, key, map_pair(datum.site, datum.caller));
	if (number > follower->data.count)
		vec_push(&follower->data, datum);
	struct known_datum *known = &follower->data.items[number - 1];
	known->size_bytes = MAX(known->size_bytes, datum.size_bytes);
	return number;
}

uint32_t data_find_lasting(struct follower *follower, const struct sharer *sharer, uint64_t address)
{
	struct extent *last = &follower->last_extent;
	if (last->image == sharer->image && address - last->address < last->size_bytes)
		return follower->last_datum;
	const struct extent *extent = extents_find(follower->extents, sharer->image, address);
	if (!extent)
		return 0;
	*last = *extent;
	uint32_t caller = (uint32_t)map_get(&follower->callers, sharer->image, extent->address);
	return follower->last_datum = datum_number(
		       follower, 0, (struct known_datum){ extent->site, caller, .size_bytes = extent->size_bytes });
}

static const struct stack_variable *find_variable(const struct follower *follower, const struct sharer *sharer,
						  uint64_t address)
{
	vec_each(number, &follower->spaces.items[sharer->space].live) {
		const struct sharer *owner = follower->sharers.items[*number - 1];
		size_t index = first_below(owner, address + 1);
		const struct stack_variable *variable =
			index < owner->variables.count ? &owner->variables.items[index] : NULL;
		if (variable && address - variable->address < variable->size_bytes)
			return variable;
	}
	return NULL;
}

// "grid" in "grid->cells" or "grid[].x", but nothing in "at()".
static size_t root_length(const struct site *site)
{
	size_t length = strcspn(site->name, "-.[(");
	return site->name[length] == '(' ? 0 : length;
}

uint32_t data_find(struct follower *follower, const struct sharer *sharer, uint64_t address, uint32_t site)
{
	uint32_t number = data_find_lasting(follower, sharer, address);
	const struct stack_variable *variable = number ? NULL : find_variable(follower, sharer, address);
	if (variable)
		number = datum_number(follower, 0,
				      (struct known_datum){ variable->site, .size_bytes = variable->size_bytes });
	else if (!number)
		number = datum_number(follower, (uintptr_t)site_at(follower, site)->name,
				      (struct known_datum){ .naming_site = site });
	struct known_datum *datum = &follower->data.items[number - 1];
	if (!datum->naming_site && site_at(follower, site)->kind != SITE_CALL && root_length(site_at(follower, site)))
		datum->naming_site = site;
	return number;
}

uint32_t data_access(struct follower *follower, uint32_t datum, uint32_t site)
{
	uint32_t number = map_number(&follower->access_numbers, datum, site);
	if (number > follower->accesses.count)
		vec_push(&follower->accesses, (struct known_access){ datum, site });
	return number;
}

// A block is called after the pointer that first holds it or, if that is an allocator's own, one that is used on it.
static const char *name_of(const struct follower *follower, const struct known_datum *datum)
{
	const char *own = datum->caller ? "" : site_at(follower, datum->site)->name;
	const struct site *user = site_at(follower, datum->naming_site);
	return *own || user->kind == SITE_CALL || !root_length(user) ? own : user->name;
}

void data_put(const struct follower *follower, const struct sink *sink)
{
	for (size_t i = 0; i < follower->data.count; i++) {
		const struct known_datum *datum = &follower->data.items[i];
		const struct site *place = site_at(follower, datum->caller ?: datum->site);
		uint8_t kind = site_at(follower, datum->site)->kind;
		const char *storage = kind == SITE_GLOBAL  ? "global"
				      : kind == SITE_LOCAL ? "stack"
				      : datum->site        ? "heap"
							   : "";
		sink_put(sink, &(struct record){ RECORD_DATUM,
						 .datum = { i + 1, name_of(follower, datum), storage, place->function,
							    place->file, place->line, datum->size_bytes } });
	}
	for (size_t i = 0; i < follower->accesses.count; i++) {
		const struct site *site = site_at(follower, follower->accesses.items[i].site);
		sink_put(sink, &(struct record){ RECORD_ACCESS,
						 .access = { i + 1, follower->accesses.items[i].datum, site->detail,
							     site->function, site->file, site->line } });
	}
}

// Threads, and the calls that make or order them.
#include "record/sharing/state.h"

#include "base/memory.h"
#include "record/topology.h"

#include <string.h>

enum {
	FIRST_STEP_BITS = 16
};

static void *create(const struct access_options *options, const struct sites *sites, const struct extents *extents)
{
	struct follower *follower = must_calloc(1, sizeof *follower);
	*follower = (struct follower){ options,
				       sites,
				       extents,
				       options->budget,
				       .room_bytes = options->shadow_bytes,
				       .step_bits = FIRST_STEP_BITS };
	ticks_init(&follower->clock);
	return follower;
}

static uint8_t traits_of(const struct site *site)
{
	uint8_t traits = site_is_in_header(site->file) ? TRAIT_HEADER : 0;
	if (site->kind == SITE_CALL && !traits)
		traits = TRAIT_OWN_CALL;
	if (site->kind >= SITE_ALLOCATE && site->kind <= SITE_GLOBAL)
		traits |= TRAIT_LASTS;
	if (site->kind == SITE_ALLOCATE && strcasestr(site->function, "alloc"))
		return traits | TRAIT_ALLOCATOR;
	if (site->kind == SITE_CALL && site_call_creates(site->name))
		return traits | TRAIT_CREATES | TRAIT_LASTS;
	return traits | ((site->kind == SITE_CALL && site_call_orders(site->name)) ||
					 (site->kind == SITE_ENTER && site_function_orders(site->function))
				 ? TRAIT_ORDERS
				 : 0);
}

// Tables may be loaded out of order, which leaves gaps for a while.
static void learn_sites(struct follower *follower)
{
	if (follower->known_bytes == follower->sites->loaded_bytes)
		return;
	follower->known_bytes = follower->sites->loaded_bytes;
	vec_extend(&follower->traits, follower->sites->all.count);
	for (uint32_t i = 0; i < follower->traits.count; i++)
		if (!follower->traits.items[i] && site_at(follower, i)->kind != SITE_STAMP)
			follower->traits.items[i] = traits_of(site_at(follower, i)) | TRAIT_KNOWN;
}

// A thread's signal handlers and last destructors have rings of their own, but are the same sharer.
static struct sharer *meet(struct follower *follower, const struct access_thread *thread)
{
	uint32_t index =
		map_number(&follower->space_numbers, map_pair(thread->namespace, thread->pid), thread->space) - 1;
	vec_extend(&follower->spaces, index + 1);
	struct sharing_space *space = &follower->spaces.items[index];
	uint32_t number = map_number(&follower->sharer_numbers, index, thread->tid);
	if (number <= follower->sharers.count)
		return follower->sharers.items[number - 1];
	struct sharer *sharer = must_calloc(1, sizeof *sharer);
	*sharer = (struct sharer){ number,
				   thread->tid,
				   thread->namespace,
				   index,
				   thread->image,
				   space->creator,
				   .first_ticks = thread->ticks,
				   .created_ticks = space->created_ticks,
				   .ordered_ticks = space->creator ? space->created_ticks : thread->ticks };
	vec_push(&follower->sharers, sharer);
	vec_push(&space->live, number);
	space->has_threads |= space->live.count > 1;
	return sharer;
}

static void follow_call(struct follower *follower, struct sharer *sharer, uint32_t site)
{
	uint8_t traits = follower->traits.items[site];
	if (traits & TRAIT_OWN_CALL)
		sharer->call = site;
	if (traits & TRAIT_CREATES) {
		struct sharing_space *space = &follower->spaces.items[sharer->space];
		space->has_threads = true;
		space->creator = sharer->number;
		space->created_ticks = sharer->ticks;
	}
	sharer->is_waiting |= (traits & TRAIT_ORDERS) != 0;
}

static void follow_access(struct follower *follower, struct sharer *sharer, struct access_event event, uint8_t kind)
{
	if (sharer->is_waiting)
		sharer->ordered_ticks = sharer->ticks;
	sharer->is_waiting = false;
	if (follower->traits.items[event.site] & TRAIT_HEADER && sharer->call)
		event.site = sharer->call;
	lines_access(follower, sharer, event, kind);
}

// Passes over a lone thread's events, noting only its last call, which needs no branch. Returns where it stopped.
static size_t skim(const struct follower *follower, struct sharer *sharer, const struct access_event *events, size_t at,
		   size_t count)
{
	const uint8_t *traits = follower->traits.items;
	size_t site_count = follower->traits.count;
	uint32_t call = sharer->call;
	for (uint32_t site; at < count && (site = events[at].site) < site_count && !(traits[site] & TRAIT_LASTS); at++)
		call = traits[site] & TRAIT_OWN_CALL ? site : call;
	sharer->call = call;
	return at;
}

static void hear(void *state, const struct access_thread *thread, const struct access_event *events, size_t count)
{
	struct follower *follower = state;
	learn_sites(follower);
	vec_extend(&follower->by_ring, thread->number + 1);
	struct sharer **known = &follower->by_ring.items[thread->number];
	struct sharer *sharer = *known = *known ?: meet(follower, thread);
	sharer->ticks = thread->ticks;
	sharer->burst = thread->burst;
	const bool *has_threads = &follower->spaces.items[sharer->space].has_threads;
	const struct site *sites = follower->sites->all.items;
	for (size_t i = 0, site_count = follower->traits.count; i < count; i++) {
		if (!*has_threads && (i = skim(follower, sharer, events, i, count)) == count)
			break;
		struct access_event event = events[i];
		uint8_t kind = event.site < site_count ? sites[event.site].kind : SITE_STAMP;
		if (kind >= SITE_READ && kind <= SITE_UPDATE) {
			follow_access(follower, sharer, event, kind);
		} else if (kind == SITE_CALL || kind == SITE_ENTER) {
			follow_call(follower, sharer, event.site);
		} else if (kind >= SITE_ALLOCATE && kind <= SITE_GLOBAL) {
			data_follow_life(follower, sharer, event, kind);
			if (*has_threads)
				lines_forget(follower, sharer, event.address, event.number);
		}
	}
}

static void end_thread(void *state, const struct access_thread *thread)
{
	struct follower *follower = state;
	struct sharer *sharer =
		thread->number < follower->by_ring.count ? follower->by_ring.items[thread->number] : NULL;
	if (!sharer)
		return;
	u32_vec *live = &follower->spaces.items[sharer->space].live;
	for (size_t i = 0; i < live->count; i++)
		if (live->items[i] == sharer->number)
			live->items[i] = live->items[--live->count];
	vec_deinit(&sharer->variables);
}

static void destroy(struct follower *follower)
{
	vec_each(sharer, &follower->sharers) {
		vec_deinit(&(*sharer)->variables);
		free(*sharer);
	}
	vec_each(space, &follower->spaces)
		vec_deinit(&space->live);
	vec_deinit(&follower->traits);
	vec_deinit(&follower->sharers);
	vec_deinit(&follower->by_ring);
	vec_deinit(&follower->spaces);
	vec_deinit(&follower->data);
	vec_deinit(&follower->accesses);
	vec_deinit(&follower->routes);
	vec_deinit(&follower->tallies);
	struct map *maps[] = { &follower->sharer_numbers, &follower->space_numbers, &follower->datum_numbers,
			       &follower->access_numbers, &follower->callers,       &follower->route_numbers,
			       &follower->tally_numbers,  &follower->homes };
	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_deinit(maps[i]);
	free(follower);
}

static void finish(void *state, const struct sink *sink, bool is_whole)
{
	struct follower *follower = state;
	lines_finish(follower);
	if (follower->is_full)
		sink_note(sink,
			  "the tracing of sharing reached its limit of %zu MB, or that on pairs of threads and sites, "
			  "so its results are partial; record with a larger --shadow, or a smaller input",
			  follower->options->shadow_bytes >> 20);
	data_put(follower, sink);
	tallies_put(follower, sink);
	struct record record = { RECORD_TRACING, .tracing = { .is_partial = !is_whole || follower->is_full } };
	if (follower->budget)
		budget_describe(follower->budget, &record.tracing);
	sink_put(sink, &record);
	if (follower->tallies.count)
		topology_put(sink);
	destroy(follower);
}

const struct access_listener sharing_listener = { create, hear, end_thread, finish, .hears_gaps = true };

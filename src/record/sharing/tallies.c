// Transfers are summed by route and step of time. The steps double in length whenever there are too many sums.
#include "record/sharing/state.h"

#include "record/tracker.h"

enum {
	MOST_STEPS = 256,
	MOST_ROUTES = 1 << 18,
	MOST_TALLIES = 1 << 20, // More than two for each route, so that one step can hold them all.
};

uint32_t tallies_route(struct follower *follower, struct route route)
{
	uint64_t threads = map_pair(route.from, route.to), accesses = map_pair(route.giver, route.taker);
	uint32_t number = (uint32_t)map_get(&follower->route_numbers, threads, accesses);
	if (number || follower->routes.count == MOST_ROUTES) {
		follower->is_full |= !number;
		return number;
	}
	vec_push(&follower->routes, route);
	return map_number(&follower->route_numbers, threads, accesses);
}

static void add(struct follower *follower, struct tally tally)
{
	uint32_t number = map_number(&follower->tally_numbers, map_pair(tally.route, tally.step), tally.is_false);
	if (number > follower->tallies.count) {
		vec_push(&follower->tallies, tally);
		return;
	}
	follower->tallies.items[number - 1].count += tally.count;
	follower->tallies.items[number - 1].in_step += tally.in_step;
}

static void double_steps(struct follower *follower)
{
	size_t count = follower->tallies.count;
	follower->step_bits++;
	follower->tallies.count = 0;
	map_deinit(&follower->tally_numbers);
	follower->tally_numbers = (struct map){ 0 };
	for (size_t i = 0; i < count; i++) {
		struct tally tally = follower->tallies.items[i];
		tally.step /= 2;
		add(follower, tally);
	}
}

void tallies_add(struct follower *follower, uint64_t ticks, struct tally tally)
{
	uint64_t origin_ticks = follower->sharers.items[0]->first_ticks;
	ticks = ticks > origin_ticks ? ticks - origin_ticks : 0;
	while (ticks >> follower->step_bits >= MOST_STEPS || follower->tallies.count >= MOST_TALLIES)
		double_steps(follower);
	tally.step = (uint32_t)(ticks >> follower->step_bits);
	add(follower, tally);
}

static int64_t time_of(const struct follower *follower, uint64_t ticks)
{
	return MAX(tracker_time_ns(*follower->options->tracker, ticks_to_ns(&follower->clock, ticks)), 0);
}

// 0 for one of another namespace, whose id means something else here.
static uint32_t thread_of(const struct follower *follower, uint32_t number)
{
	struct sharer *sharer = follower->sharers.items[number - 1];
	if (!sharer->thread && !sharer->namespace)
		sharer->thread = tracker_thread(*follower->options->tracker, (int32_t)sharer->tid,
						time_of(follower, sharer->first_ticks));
	return sharer->thread;
}

void tallies_put(struct follower *follower, const struct sink *sink)
{
	ticks_correct(&follower->clock, follower->clock.anchor_ns);
	bool lacks_threads = false;
	vec_each(tally, &follower->tallies) {
		const struct route *route = &follower->routes.items[tally->route - 1];
		uint64_t ticks =
			follower->sharers.items[0]->first_ticks + ((uint64_t)tally->step << follower->step_bits);
		struct record_transfers transfers = {
			time_of(follower, ticks),
			ticks_length_ns(&follower->clock, UINT64_C(1) << follower->step_bits),
			thread_of(follower, route->from),
			thread_of(follower, route->to),
			route->giver,
			route->taker,
			tally->count,
			tally->in_step,
			tally->is_false,
		};
		if (transfers.from && transfers.to)
			sink_put(sink, &(struct record){ RECORD_TRANSFERS, .transfers = transfers });
		lacks_threads |= !transfers.from || !transfers.to;
	}
	map_each(entry, &follower->homes) {
		int64_t home = (int64_t)entry->b;
		uint32_t thread = home > 0 ? thread_of(follower, (uint32_t)home) : 0;
		if (thread || home < 0)
			sink_put(sink, &(struct record){ RECORD_HOME, .home = { entry->a, thread, entry->value,
										home == HOME_UNCHANGED } });
	}
	follower->is_full |= lacks_threads;
	if (lacks_threads)
		sink_note(sink,
			  "sharing is left out for threads in a namespace of their own; run taut inside the container");
}

// Plans each mutex that has conditions: finds which of its visits take and which give, or that it is a barrier.
#include "base/memory.h"
#include "replay/quota.h"

struct casting {
	struct planner *planner;
	struct monitor *monitor;
	const struct kind *kinds;
	size_t kind_count;
	uint32_t bit; // The condition in hand.
	uint8_t roles[MAX_KINDS];
	uint32_t sides[MAX_KINDS];
	bool is_barrier[MAX_KINDS];
};

struct entrance {
	int64_t time_ns;
	struct visit *visit;
};

// At a barrier, all but the last to arrive wait and signal nothing; the last signals and does not wait.
static size_t barrier_parties(const struct entrance *arrivals, size_t count)
{
	size_t parties = 0;
	while (parties < count && arrivals[parties].visit->first_wait)
		parties++;
	if (!parties++ || count < parties)
		return 0;
	for (size_t i = 0; i < count; i++) {
		const struct visit *visit = arrivals[i].visit;
		bool is_last = i % parties == parties - 1;
		if (is_last != !visit->first_wait || is_last != (visit->signals != 0))
			return 0;
	}
	return parties;
}

static void plan_if_barrier(struct casting *casting, uint32_t site)
{
	struct planner *planner = casting->planner;
	VEC(struct entrance) arrivals = { 0 };
	vec_each(visit, &casting->monitor->visits)
		if (casting->kinds[visit->kind].site == site)
			vec_push(&arrivals,
				 (struct entrance){ visit_event(planner, visit, visit->start)->time_ns, visit });
	vec_sort(&arrivals, compare_times);
	size_t parties = barrier_parties(arrivals.items, arrivals.count);
	// Where every visit is made from one helper function, a future looks like a barrier of two; but it has one
	// round.
	if (parties && (arrivals.count >= 3 * parties || parties > 2)) {
		uint32_t counter = planner_add_counter(planner, COUNTER_BARRIER);
		for (size_t i = 0; i < arrivals.count; i++) {
			struct visit *visit = arrivals.items[i].visit;
			planner_order(planner, (struct place){ visit->thread, visit->start }, MOMENT_BEFORE,
				      (struct order){ .action = ACTION_ADD, .subject = counter });
			if (visit->has_passed)
				planner_order(planner, (struct place){ visit->thread, visit->pass }, MOMENT_GATE,
					      (struct order){ .action = ACTION_AWAIT,
							      .subject = counter,
							      .amount = (uint32_t)MIN((i / parties + 1) * parties,
										      arrivals.count) });
			visit->is_planned = casting->is_barrier[visit->kind] = true;
		}
	}
	vec_deinit(&arrivals);
}

static void find_barriers(struct casting *casting)
{
	for (size_t i = 0; i < casting->kind_count; i++) {
		const struct kind *kind = &casting->kinds[i];
		size_t first = 0;
		while (casting->kinds[first].site != kind->site || !casting->kinds[first].waits_on)
			if (++first > i)
				break;
		if (first == i)
			plan_if_barrier(casting, kind->site);
	}
}

static int64_t visits_with(const struct casting *casting, enum role role)
{
	int64_t visits = 0;
	for (size_t i = 0; i < casting->kind_count; i++)
		visits += casting->roles[i] == role ? casting->kinds[i].visits : 0;
	return visits;
}

// Inlining gives one operation several sites, of which only some may ever have waited.
static bool resembles_taker(const struct casting *casting, size_t index)
{
	const struct kind *kind = &casting->kinds[index];
	for (size_t i = 0; i < casting->kind_count; i++) {
		const struct kind *taker = &casting->kinds[i];
		bool is_alike = taker->site == kind->site ||
				(taker->signals == kind->signals && (kind->signals || taker->group == kind->group));
		if (casting->roles[i] == ROLE_TAKES && is_alike && !kind->waits_on)
			return true;
	}
	return false;
}

static bool gives_in_group(const struct casting *casting, uint32_t group)
{
	for (size_t i = 0; i < casting->kind_count; i++)
		if (casting->roles[i] == ROLE_GIVES && casting->kinds[i].group == group)
			return true;
	return false;
}

static void plan_roles(struct casting *casting, const bool *on_side)
{
	bool has_waiters = visits_with(casting, ROLE_TAKES) > 0;
	for (size_t i = 0; i < casting->kind_count; i++) {
		if (casting->roles[i] || casting->is_barrier[i] || (on_side && !on_side[i]))
			continue;
		if (has_waiters ? resembles_taker(casting, i) : !gives_in_group(casting, casting->kinds[i].group))
			casting->roles[i] = ROLE_MAY_TAKE;
	}
	plan_quota(casting->planner, casting->monitor, casting->bit, casting->roles);
}

// Each group is a side of its own, unless one of them makes as many visits as all the others together.
static size_t find_sides(struct casting *casting)
{
	struct map visits = { 0 };
	uint64_t total = 0;
	for (size_t i = 0; i < casting->kind_count; i++) {
		const struct kind *kind = &casting->kinds[i];
		if ((kind->waits_on | kind->signals) & casting->bit) {
			map_add(&visits, kind->group, 0, kind->visits);
			total += kind->visits;
		}
	}
	size_t groups = visits.count;
	uint64_t hub = UINT64_MAX;
	map_each(entry, &visits)
		if (groups > 2 && llabs(2 * (int64_t)entry->value - (int64_t)total) <= (int64_t)(groups + total / 50))
			hub = MIN(hub, entry->a);
	map_deinit(&visits);
	for (size_t i = 0; i < casting->kind_count; i++)
		casting->sides[i] = hub == UINT64_MAX ? casting->kinds[i].group : casting->kinds[i].group == hub;
	return groups;
}

// Threads that wait for each other at one site, as in taking turns, keep their order.
static void keep_order(struct casting *casting)
{
	struct planner *planner = casting->planner;
	uint32_t counter = planner_add_counter(planner, COUNTER_QUEUE);
	uint32_t turn = 0;
	vec_each(visit, &casting->monitor->visits) {
		if (!casting->roles[visit->kind] || !visit->has_passed)
			continue;
		planner_order(planner, (struct place){ visit->thread, visit->pass }, MOMENT_GATE,
			      (struct order){ .action = ACTION_AWAIT, .subject = counter, .amount = turn++ });
		planner_order(planner, (struct place){ visit->thread, visit->end }, MOMENT_AFTER,
			      (struct order){ .action = ACTION_ADD, .subject = counter });
	}
}

// One condition serves both directions, so what a side waits for is what the other sides do.
static void plan_sides(struct casting *casting)
{
	for (size_t leader = 0; leader < casting->kind_count; leader++) {
		bool on_side[MAX_KINDS];
		bool is_first = true;
		bool takes_part = false;
		for (size_t i = 0; i < casting->kind_count; i++) {
			const struct kind *kind = &casting->kinds[i];
			on_side[i] = casting->sides[i] == casting->sides[leader];
			is_first &= !on_side[i] || i >= leader;
			takes_part |= on_side[i] && ((kind->waits_on | kind->signals) & casting->bit);
			casting->roles[i] = casting->is_barrier[i] ? 0
					    : on_side[i]           ? (kind->waits_on & casting->bit ? ROLE_TAKES : 0)
								   : (kind->signals & casting->bit ? ROLE_GIVES : 0);
		}
		if (is_first && takes_part)
			plan_roles(casting, on_side);
	}
}

static void plan_condition(struct casting *casting)
{
	bool both_ways = false;
	bool all_give = true;
	for (size_t i = 0; i < casting->kind_count; i++) {
		const struct kind *kind = &casting->kinds[i];
		bool waits = !casting->is_barrier[i] && (kind->waits_on & casting->bit);
		bool signals = !casting->is_barrier[i] && (kind->signals & casting->bit);
		casting->roles[i] = waits ? ROLE_TAKES : signals ? ROLE_GIVES : 0;
		both_ways |= waits && signals;
	}
	for (size_t i = 0; i < casting->kind_count; i++)
		all_give &= gives_in_group(casting, casting->kinds[i].group);
	both_ways |= all_give && !visits_with(casting, ROLE_TAKES);
	if (both_ways && find_sides(casting) > 1)
		plan_sides(casting);
	else if (both_ways && 2 * visits_with(casting, ROLE_GIVES) < visits_with(casting, ROLE_TAKES))
		keep_order(casting);
	else
		plan_roles(casting, NULL);
}

static void keep_wake_ups(struct planner *planner, const struct monitor *monitor)
{
	vec_each(visit, &monitor->visits) {
		const struct block *waking = visit->is_planned ? NULL : visit_waking(planner, visit);
		if (waking)
			planner_add_edge(planner, source_at(planner, waking->waker, waking->waker_ns),
					 (struct place){ visit->thread, visit->pass }, 0);
	}
}

void plan_monitors(struct planner *planner)
{
	monitor_vec monitors;
	monitors_init(&monitors, planner);
	vec_each(monitor, &monitors) {
		struct casting casting = { .planner = planner,
					   .monitor = monitor,
					   .kinds = monitor->kinds.items,
					   .kind_count = monitor->kinds.count };
		if (casting.kind_count <= MAX_KINDS && planner->model->objects.items[monitor->mutex].is_shared) {
			find_barriers(&casting);
			for (size_t i = 0; i < monitor->conditions.count; i++) {
				casting.bit = 1U << i;
				plan_condition(&casting);
			}
		}
		keep_wake_ups(planner, monitor);
	}
	monitors_deinit(&monitors);
}

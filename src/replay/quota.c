#include "replay/quota.h"

#include "replay/quota_fit.h"

#include <math.h>

// A queue that was never full is likeliest to hold several times what it was seen to.
enum {
	UNSEEN_ROOM_FACTOR = 4,
	UNSEEN_ROOM = 8
};

// If one taker passes while another waits, with nothing given in between, then they do not want the same thing.
static bool takers_differ(const struct planner *planner, const struct quota *quota)
{
	size_t overtaken = 0;
	vec_each(demand, &quota->demands) {
		if (!demand->waiter)
			continue;
		size_t next = count_until(&quota->demands,
					  visit_event(planner, demand->waiter, demand->waiter->pass - 1)->time_ns);
		const struct demand *other = &quota->demands.items[MIN(next, quota->demands.count - 1)];
		// A taker that was woken earlier may only now have got its core.
		overtaken += other != demand && other->seen == demand->too_few && !other->waiter;
	}
	return overtaken >= 2 && 20 * overtaken >= quota->waits;
}

// A signal may start a round for every thread, rather than offer several things to whoever comes.
static bool takers_each_get_one(const struct quota *quota)
{
	struct map takes = { 0 };
	size_t repeats = 0;
	vec_each(demand, &quota->demands) {
		repeats += map_get(&takes, demand->visit->thread, 0) == (uint64_t)demand->seen + 1;
		map_set(&takes, demand->visit->thread, 0, (uint64_t)demand->seen + 1);
	}
	map_deinit(&takes);
	return repeats <= quota->takers && quota->slope < 0.75;
}

// The one thread that gives, or 0.
static uint32_t sole_giver(const struct quota *quota)
{
	uint32_t giver = 0;
	vec_each(supply, &quota->supplies) {
		uint32_t thread = supply->visit->thread;
		if (thread == quota->demands.items[0].visit->thread)
			continue;
		if (giver && giver != thread)
			return 0;
		giver = thread;
	}
	return giver;
}

// Takes and gives that strictly alternate without any waiting are likely to be uses of one buffer among several.
static bool looks_like_reuse(const struct quota *quota)
{
	for (size_t i = 0; i < quota->demands.count; i++)
		if (quota->demands.items[i].seen != quota_need(quota, i))
			return false;
	return quota->demands.count > 1;
}

// A list of free buffers: one thread fills it before the first take, and only others give afterwards.
static uint32_t first_stock(const struct quota *quota)
{
	const struct supply *supplies = quota->supplies.items;
	size_t stock = 0;
	for (size_t i = 0; i < quota->supplies.count; i++) {
		if (supplies[i].visit->thread != supplies[0].visit->thread)
			continue;
		if (i >= (size_t)quota->demands.items[0].seen)
			return 0;
		stock++;
	}
	return 2 * stock < quota->supplies.count ? (uint32_t)stock : 0;
}

static struct gate gate_for(const struct quota *quota)
{
	bool is_room = quota->offset <= -quota->slope;
	struct gate gate = { .need_count = (uint32_t)quota->demands.count,
			     .room = is_room ? (uint32_t)-quota->offset : first_stock(quota),
			     .is_unwaited = !quota->waits,
			     .is_unproven_bound = !quota->waits && (is_room || looks_like_reuse(quota)),
			     .hands_out_work = !is_room && quota->slope <= 1.05 };
	if (quota->takers == 1 && quota->waits)
		gate.sole_giver = sole_giver(quota);
	if (!quota->is_simple)
		gate.slack[RULES_LOOSE] = GATE_OPEN;
	if (!quota->waits && !quota->is_simple) {
		gate.slack[RULES_LIKELY] = GATE_OPEN;
	} else if (!quota->waits && is_room) {
		double room = fmax(-UNSEEN_ROOM_FACTOR * quota->offset, UNSEEN_ROOM * quota->slope);
		gate.slack[RULES_LIKELY] = (int32_t)fmin(room + quota->offset, GATE_OPEN);
		gate.slack[RULES_LOOSE] = GATE_OPEN;
	}
	return gate;
}

static void order_supplies(struct planner *planner, const struct quota *quota, uint32_t counter)
{
	vec_each(supply, &quota->supplies) {
		const struct visit *visit = supply->visit;
		struct order add = { .action = ACTION_ADD, .subject = counter };
		if (supply->is_early)
			planner_order(
				planner,
				(struct place){ visit->thread, visit->first_wait ? visit->first_wait : visit->start },
				MOMENT_BEFORE, add);
		else
			planner_order(planner, (struct place){ visit->thread, visit->end }, MOMENT_AFTER, add);
	}
}

static void order_take(struct planner *planner, const struct visit *visit, uint32_t gate, uint32_t ticket)
{
	planner_order(planner, (struct place){ visit->thread, visit->pass }, MOMENT_GATE,
		      (struct order){ .action = ACTION_TAKE, .subject = gate, .amount = ticket });
}

static void place_orders(struct planner *planner, struct monitor *monitor, const struct quota *quota)
{
	struct gate gate = gate_for(quota);
	gate.counter = planner_add_counter(planner, COUNTER_QUEUE);
	gate.object = monitor->mutex;
	bool are_alike = quota->takers > 1 && !takers_differ(planner, quota) && !takers_each_get_one(quota);
	gate.hands_out_work &= are_alike || quota->takers == 1;
	// What one of several like takers had to wait for, those that came after it needed too.
	int32_t proven = INT32_MIN;
	for (size_t i = 0; i < quota->demands.count; i++) {
		const struct demand *demand = &quota->demands.items[i];
		if (are_alike && demand->waiter)
			proven = MAX(proven, MIN(demand->too_few + 1, demand->seen));
		vec_push(&planner->plan->needs, MAX(quota_need(quota, i), proven));
	}
	uint32_t number = planner_add_gate(planner, gate);
	order_supplies(planner, quota, gate.counter);

	// Where many waits go against the rule, the rest probably fit it by chance.
	bool is_trusted = quota->is_simple && 4 * quota->explained >= 3 * quota->waits;
	for (size_t i = 0; i < quota->demands.count; i++) {
		order_take(planner, quota->demands.items[i].visit, number, are_alike ? NEXT_TICKET : (uint32_t)i);
		if (is_trusted && quota_explains(quota, i))
			quota->demands.items[i].waiter->is_planned = true;
	}
	vec_each(visit, &monitor->visits)
		if (quota->roles[visit->kind] == ROLE_TAKES &&
		    (visit_event(planner, visit, visit->pass)->flags & EVENT_UNFINISHED))
			order_take(planner, visit, number, NO_TICKET);
}

void plan_quota(struct planner *planner, struct monitor *monitor, uint32_t condition_bit, const uint8_t *roles)
{
	struct quota quota;
	quota_init(&quota, planner, monitor, condition_bit, roles);
	if (quota.demands.count)
		place_orders(planner, monitor, &quota);
	quota_deinit(&quota);
}

#include "replay/quota.h"

#include <math.h>

// A queue that was never full is likeliest to hold several times what it was seen to.
enum {
	UNSEEN_ROOM_FACTOR = 4,
	UNSEEN_ROOM = 8
};

struct supply {
	int64_t time_ns, begun_ns;
	const struct visit *visit;
	bool is_early;
};

struct demand {
	int64_t time_ns;
	struct visit *visit;
	int32_t seen;            // Supplies by the time that it passed.
	int32_t too_few, enough; // For a real wait: when it began, and when it was woken. Else both are -1.
};

struct rule {
	double slope, offset;
	size_t explained;
	bool is_simple; // The totals fit a ratio of 1 : n or n : 1.
};

struct quota {
	struct planner *planner;
	VEC(struct supply) supplies;
	VEC(struct demand) demands;
	size_t takers, waits; // Threads, and real waits.
};

static void collect_supplies(struct quota *quota, const struct monitor *monitor, uint32_t bit, const uint8_t *roles)
{
	vec_each(visit, &monitor->visits) {
		bool is_early = monitor->kinds.items[visit->kind].signals_early & bit;
		if (!(roles[visit->kind] & ROLE_GIVES) || !(visit->has_passed || is_early || (visit->signals & bit)))
			continue;
		int64_t begun_ns =
			is_early ? visit_event(quota->planner, visit, visit->start)->time_ns : visit->pass_ns;
		vec_push(&quota->supplies,
			 (struct supply){ is_early ? begun_ns : visit_event(quota->planner, visit, visit->end)->time_ns,
					  begun_ns, visit, is_early });
	}
	vec_sort(&quota->supplies, compare_times);
}

static void collect_demands(struct quota *quota, struct monitor *monitor, uint32_t bit, const uint8_t *roles)
{
	struct map threads = { 0 };
	vec_each(visit, &monitor->visits) {
		if (!(roles[visit->kind] & ROLE_TAKES))
			continue;
		map_number(&threads, visit->thread, 0);
		if (!visit->has_passed)
			continue;
		struct demand demand = { visit->pass_ns, visit, (int32_t)count_until(&quota->supplies, visit->pass_ns),
					 -1, -1 };
		const struct block *waking = visit_waking(quota->planner, visit);
		if (waking && monitor->conditions.items[__builtin_ctz(bit)] == waking->object) {
			size_t enough = count_until(&quota->supplies, waking->waker_ns);
			enough += enough < quota->supplies.count &&
				  quota->supplies.items[enough].begun_ns <= waking->waker_ns &&
				  quota->supplies.items[enough].visit->thread == waking->waker;
			demand.too_few = (int32_t)count_until(
				&quota->supplies, visit_event(quota->planner, visit, visit->pass - 1)->time_ns);
			demand.enough = (int32_t)enough;
			quota->waits++;
		}
		vec_push(&quota->demands, demand);
	}
	quota->takers = threads.count;
	map_deinit(&threads);
}

static int32_t need_of(const struct quota *quota, const struct rule *rule, size_t index)
{
	return (int32_t)fmin(quota->demands.items[index].seen,
			     ceil(rule->slope * (double)(index + 1) + rule->offset - 1e-6));
}

// With several takers, which signal woke which is itself a guess.
static bool explains(const struct quota *quota, const struct rule *rule, size_t index)
{
	const struct demand *demand = &quota->demands.items[index];
	int32_t need = need_of(quota, rule, index);
	return demand->enough >= 0 && need > demand->too_few && need + (int32_t)quota->takers - 1 >= demand->enough;
}

static struct rule fit(const struct quota *quota, double slope)
{
	struct rule rule = { .slope = slope };
	size_t count = quota->demands.count;
	// Each taker's last visit may only have learnt that there is no more.
	for (size_t i = 0; i < count; i++)
		if (i + quota->takers < count || quota->demands.items[i].seen < (int32_t)quota->supplies.count ||
		    i == 0)
			rule.offset = fmin(rule.offset, quota->demands.items[i].seen - slope * (double)(i + 1));
	for (size_t i = 0; i < count; i++)
		rule.explained += explains(quota, &rule, i);
	double spare = fabs((double)quota->supplies.count - slope * (double)count) / fmax(slope, 1);
	rule.is_simple = (slope == round(slope) || fabs(1 / slope - round(1 / slope)) < 1e-9) &&
			 spare <= (double)quota->takers + 2 + 0.02 * (double)count;
	return rule;
}

static struct rule best_rule(const struct quota *quota)
{
	double ratio = (double)quota->supplies.count / (double)quota->demands.count;
	struct rule best = fit(quota, ratio >= 1 ? round(ratio) : 1 / round(1 / ratio));
	struct rule even = fit(quota, 1);
	if (even.explained > best.explained || (even.explained == best.explained && even.is_simple && !best.is_simple))
		best = even;
	struct rule exact = fit(quota, ratio);
	// A rule that explains nearly every wait is right whatever the totals, as in a trace that was cut short.
	best.is_simple |= quota->waits >= 8 && 10 * best.explained >= 9 * quota->waits;
	return !best.is_simple || exact.explained > best.explained + quota->waits / 4 + 1 ? exact : best;
}

// If one taker passes while another waits, with nothing given in between, then they do not want the same thing.
static bool takers_differ(const struct quota *quota)
{
	size_t overtaken = 0;
	vec_each(demand, &quota->demands) {
		if (demand->enough < 0)
			continue;
		size_t next = count_until(&quota->demands,
					  visit_event(quota->planner, demand->visit, demand->visit->pass - 1)->time_ns);
		const struct demand *other = &quota->demands.items[MIN(next, quota->demands.count - 1)];
		overtaken += other != demand && other->seen == demand->too_few;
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
	return repeats <= quota->takers;
}

static void set_slack(const struct quota *quota, const struct rule *rule, struct gate *gate)
{
	bool is_room = rule->offset <= -rule->slope;
	gate->hands_out_work = !is_room && rule->slope <= 1.05;
	if (!rule->is_simple)
		gate->slack[RULES_LOOSE] = GATE_OPEN;
	if (quota->waits)
		return;
	if (!rule->is_simple) {
		gate->slack[RULES_LIKELY] = GATE_OPEN;
	} else if (is_room) {
		gate->slack[RULES_LIKELY] = (int32_t)fmin(
			fmax(-UNSEEN_ROOM_FACTOR * rule->offset, UNSEEN_ROOM * rule->slope) + rule->offset, GATE_OPEN);
		gate->slack[RULES_LOOSE] = GATE_OPEN;
	}
}

static void place_orders(struct quota *quota, struct monitor *monitor, const struct rule *rule, const uint8_t *roles)
{
	struct planner *planner = quota->planner;
	struct gate gate = { .counter = planner_add_counter(planner, COUNTER_QUEUE),
			     .need_count = (uint32_t)quota->demands.count,
			     .object = monitor->mutex };
	set_slack(quota, rule, &gate);
	bool in_recorded_order = takers_differ(quota) || (rule->slope < 1 && takers_each_get_one(quota));
	gate.hands_out_work &= !in_recorded_order;
	// What one taker had to wait for, those that came after it needed too.
	int32_t proven = INT32_MIN;
	for (size_t i = 0; i < quota->demands.count; i++) {
		const struct demand *demand = &quota->demands.items[i];
		if (!in_recorded_order && demand->enough >= 0)
			proven = MAX(proven, MIN(demand->too_few + 1, demand->seen));
		vec_push(&planner->plan->needs, MAX(need_of(quota, rule, i), quota->takers > 1 ? proven : INT32_MIN));
	}
	uint32_t number = planner_add_gate(planner, gate);

	vec_each(supply, &quota->supplies) {
		const struct visit *visit = supply->visit;
		struct order add = { .action = ACTION_ADD, .subject = gate.counter };
		if (supply->is_early)
			planner_order(
				planner,
				(struct place){ visit->thread, visit->first_wait ? visit->first_wait : visit->start },
				MOMENT_BEFORE, add);
		else
			planner_order(planner, (struct place){ visit->thread, visit->end }, MOMENT_AFTER, add);
	}
	// Where many waits go against the rule, the rest probably fit it by chance.
	bool is_trusted = 4 * rule->explained >= 3 * quota->waits;
	for (size_t i = 0; i < quota->demands.count; i++) {
		struct visit *visit = quota->demands.items[i].visit;
		planner_order(planner, (struct place){ visit->thread, visit->pass }, MOMENT_GATE,
			      (struct order){ .action = ACTION_TAKE,
					      .subject = number,
					      .amount = in_recorded_order ? (uint32_t)i : NEXT_TICKET });
		visit->is_planned |= is_trusted && rule->is_simple && explains(quota, rule, i);
	}
	vec_each(visit, &monitor->visits)
		if ((roles[visit->kind] & ROLE_TAKES) &&
		    (visit_event(planner, visit, visit->pass)->flags & EVENT_UNFINISHED))
			planner_order(planner, (struct place){ visit->thread, visit->pass }, MOMENT_GATE,
				      (struct order){ .action = ACTION_TAKE, .subject = number, .amount = NO_TICKET });
}

void plan_quota(struct planner *planner, struct monitor *monitor, uint32_t condition_bit, const uint8_t *roles)
{
	struct quota quota = { .planner = planner };
	collect_supplies(&quota, monitor, condition_bit, roles);
	collect_demands(&quota, monitor, condition_bit, roles);
	if (quota.supplies.count && quota.demands.count) {
		struct rule rule = best_rule(&quota);
		place_orders(&quota, monitor, &rule, roles);
	}
	vec_deinit(&quota.supplies);
	vec_deinit(&quota.demands);
}

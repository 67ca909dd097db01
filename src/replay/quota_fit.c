#include "replay/quota_fit.h"

#include <math.h>
#include <string.h>

// Ways to read a monitor other than the plainest; they combine.
enum reading {
	ONLY_SIGNALS_GIVE = 1, // A visit that does not signal gave nothing, as when a try to add finds no room.
	RETRIES_TAKE = 2,      // A visit that waited took nothing; the one that follows at once does.
	ONLY_WAITERS_TAKE = 4, // No kind that never waited is a taker.
	READING_COUNT = 8,
};

enum {
	CLEARING_VISITS = 4
};

struct fitting {
	const struct planner *planner;
	struct monitor *monitor;
	uint32_t bit;
	unsigned reading;
};

void quota_deinit(struct quota *quota)
{
	vec_deinit(&quota->supplies);
	vec_deinit(&quota->demands);
}

static void collect_supplies(struct quota *quota, const struct fitting *fitting)
{
	vec_each(visit, &fitting->monitor->visits) {
		bool is_early = fitting->monitor->kinds.items[visit->kind].signals_early & fitting->bit;
		bool counts = (visit->signals & fitting->bit) ||
			      (!(fitting->reading & ONLY_SIGNALS_GIVE) && (visit->has_passed || is_early));
		if (quota->roles[visit->kind] != ROLE_GIVES || !counts)
			continue;
		int64_t begun_ns =
			is_early ? visit_event(fitting->planner, visit, visit->start)->time_ns : visit->pass_ns;
		vec_push(&quota->supplies,
			 (struct supply){ is_early ? begun_ns
						   : visit_event(fitting->planner, visit, visit->end)->time_ns,
					  begun_ns, visit, is_early });
	}
	vec_sort(&quota->supplies, compare_times);
}

static bool is_demand(const struct fitting *fitting, const struct visit *visit)
{
	return visit->has_passed && !(visit->is_retried && (fitting->reading & RETRIES_TAKE));
}

// Takes in kinds that never waited, the largest first, while that brings the takes closer to the gives.
static void choose_takers(struct quota *quota, const struct fitting *fitting)
{
	int64_t counts[MAX_KINDS] = { 0 };
	int64_t taken = 0;
	vec_each(visit, &fitting->monitor->visits) {
		counts[visit->kind] += is_demand(fitting, visit);
		taken += is_demand(fitting, visit) && quota->roles[visit->kind] == ROLE_TAKES;
	}
	while (!(fitting->reading & ONLY_WAITERS_TAKE)) {
		int64_t wanted = (int64_t)quota->supplies.count - taken;
		size_t best = MAX_KINDS;
		for (size_t i = 0; i < fitting->monitor->kinds.count; i++) {
			// The takes of a pool exceed its gives by one for each worker, so a small kind always fits.
			bool fits = counts[i] < 2 * wanted || (16 * counts[i] <= taken && wanted > -64);
			if (quota->roles[i] == ROLE_MAY_TAKE && fits && (best == MAX_KINDS || counts[i] > counts[best]))
				best = i;
		}
		if (best == MAX_KINDS)
			return;
		quota->roles[best] = ROLE_TAKES;
		taken += counts[best];
	}
}

static void note_wait(struct quota *quota, const struct fitting *fitting, struct demand *demand, struct visit *waiter)
{
	const struct block *waking = visit_waking(fitting->planner, waiter);
	if (!waking || fitting->monitor->conditions.items[__builtin_ctz(fitting->bit)] != waking->object)
		return;
	size_t enough = count_until(&quota->supplies, waking->waker_ns);
	// A signal comes before the end of its visit, which is when a supply counts.
	const struct supply *next = enough < quota->supplies.count ? &quota->supplies.items[enough] : NULL;
	demand->enough =
		(int32_t)enough + (next && next->begun_ns <= waking->waker_ns && next->visit->thread == waking->waker);
	demand->too_few = (int32_t)count_until(&quota->supplies,
					       visit_event(fitting->planner, waiter, waiter->pass - 1)->time_ns);
	demand->waiter = waiter;
	quota->waits++;
}

static void collect_demands(struct quota *quota, const struct fitting *fitting)
{
	struct visit *visits = fitting->monitor->visits.items;
	struct map latest = { 0 }; // By thread: its visit before, plus one.
	vec_each(visit, &fitting->monitor->visits) {
		if (quota->roles[visit->kind] != ROLE_TAKES)
			continue;
		uint64_t before = map_get(&latest, visit->thread, 0);
		map_set(&latest, visit->thread, 0, (uint64_t)(visit - visits) + 1);
		if (!is_demand(fitting, visit))
			continue;
		struct demand demand = { .time_ns = visit->pass_ns,
					 .visit = visit,
					 .seen = (int32_t)count_until(&quota->supplies, visit->pass_ns) };
		bool retries = before && !visit->first_wait && visits[before - 1].has_passed &&
			       !is_demand(fitting, &visits[before - 1]);
		note_wait(quota, fitting, &demand, retries ? &visits[before - 1] : visit);
		vec_push(&quota->demands, demand);
	}
	quota->takers = latest.count;
	map_deinit(&latest);
}

int32_t quota_need(const struct quota *quota, size_t demand)
{
	return (int32_t)fmin(quota->demands.items[demand].seen,
			     ceil(quota->slope * (double)(demand + 1) + quota->offset - 1e-6));
}

// With several takers, which signal woke which is itself a guess.
bool quota_explains(const struct quota *quota, size_t demand)
{
	const struct demand *entry = &quota->demands.items[demand];
	int32_t need = quota_need(quota, demand);
	return entry->waiter && need > entry->too_few && need + (int32_t)quota->takers - 1 >= entry->enough;
}

// Each taker's last visit may only have learnt that there is no more, so it sets no bound. Nor do the last `ignored`.
static void fit_offset(struct quota *quota, size_t ignored)
{
	size_t count = quota->demands.count;
	quota->offset = 0;
	for (size_t i = 0; i < count; i++) {
		int32_t seen = quota->demands.items[i].seen;
		bool is_farewell = i + quota->takers >= count && seen == (int32_t)quota->supplies.count;
		if (i == 0 || (!is_farewell && i + ignored < count))
			quota->offset = fmin(quota->offset, seen - quota->slope * (double)(i + 1));
	}
	quota->explained = 0;
	for (size_t i = 0; i < count; i++)
		quota->explained += quota_explains(quota, i);
}

// Returns how good the fit is: about 1 for each of a simple ratio and explaining every wait.
static double fit(struct quota *quota, double slope)
{
	size_t count = quota->demands.count;
	quota->slope = slope;
	// A few last visits may be clearing up, as when pigz's reader hands back the buffer that it did not need.
	fit_offset(quota, CLEARING_VISITS);
	size_t explained_without = quota->explained;
	fit_offset(quota, 0);
	if (explained_without > 2 * quota->explained + CLEARING_VISITS)
		fit_offset(quota, CLEARING_VISITS);
	double explained = quota->waits ? (double)quota->explained / (double)quota->waits : 0;
	double spare = fabs((double)quota->supplies.count - slope * (double)count) / fmax(slope, 1);
	// A rule that explains nearly every wait is right whatever the totals, as in a trace that was cut short.
	bool totals_fit =
		spare <= (double)quota->takers + 2 + 0.02 * (double)count || (quota->waits >= 8 && explained >= 0.9);
	quota->is_simple = totals_fit && (slope == round(slope) || fabs(1 / slope - round(1 / slope)) < 1e-9);
	// Few waits are weak evidence; and with many visits to one, any total is nearly a whole multiple.
	double weight = (double)quota->waits / ((double)quota->waits + 2);
	return 1.5 * weight * explained + (quota->is_simple ? slope == 1 || spare == 0 ? 1 : 0.7 : 0) -
	       0.5 * spare / ((double)count + 4);
}

static double fit_best(struct quota *quota)
{
	double ratio = (double)quota->supplies.count / (double)quota->demands.count;
	double slopes[] = { 1, ratio >= 1 ? round(ratio) : 1 / round(1 / ratio), ratio };
	double best = -INFINITY;
	double chosen = 1;
	for (size_t i = 0; i < 3; i++) {
		double score = fit(quota, slopes[i]);
		// Only the totals' own ratio can be used where no simple one fits.
		if (score > best && (quota->is_simple || i == 2)) {
			best = score;
			chosen = slopes[i];
		}
	}
	return fit(quota, chosen);
}

// The readings that could differ from the plainest.
static unsigned other_readings(const struct fitting *fitting, const uint8_t *roles)
{
	unsigned readings = 0;
	bool has_waiters = memchr(roles, ROLE_TAKES, fitting->monitor->kinds.count) != NULL;
	vec_each(visit, &fitting->monitor->visits) {
		readings |=
			roles[visit->kind] == ROLE_GIVES && !(visit->signals & fitting->bit) ? ONLY_SIGNALS_GIVE : 0;
		readings |= roles[visit->kind] == ROLE_TAKES && visit->is_retried ? RETRIES_TAKE : 0;
		readings |= roles[visit->kind] == ROLE_MAY_TAKE && has_waiters ? ONLY_WAITERS_TAKE : 0;
	}
	return readings;
}

void quota_init(struct quota *quota, const struct planner *planner, struct monitor *monitor, uint32_t condition_bit,
		const uint8_t *roles)
{
	*quota = (struct quota){ 0 };
	struct fitting fitting = { .planner = planner, .monitor = monitor, .bit = condition_bit };
	unsigned readings = other_readings(&fitting, roles);
	double best = -INFINITY;
	for (; fitting.reading < READING_COUNT; fitting.reading++) {
		if (fitting.reading & ~readings)
			continue;
		struct quota trial = { 0 };
		memcpy(trial.roles, roles, monitor->kinds.count);
		collect_supplies(&trial, &fitting);
		choose_takers(&trial, &fitting);
		collect_demands(&trial, &fitting);
		// Signalling only when someone waits explains every wait by itself, so a less plain reading must be
		// clearly better.
		double score = trial.supplies.count && trial.demands.count
				       ? fit_best(&trial) - 0.1 * __builtin_popcount(fitting.reading)
				       : -INFINITY;
		if (score > best) {
			struct quota worse = *quota;
			*quota = trial;
			trial = worse;
			best = score;
		}
		quota_deinit(&trial);
		if (quota->is_simple && 10 * quota->explained >= 9 * quota->waits)
			return;
	}
}

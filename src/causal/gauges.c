#include "causal/gauges.h"

#include "base/duration.h"
#include "base/memory.h"

#include <math.h>
#include <unistd.h>

void gauges_deinit(struct gauges *gauges)
{
	for (struct gauge *gauge = gauges->all; gauge < gauges->all + GAUGE_COUNT; gauge++) {
		free(gauge->name);
		vec_each(counter, &gauge->counters)
			close((int)*counter);
		vec_deinit(&gauge->counters);
	}
}

uint64_t gauge_count(const struct gauges *gauges, const struct rig *rig, size_t index)
{
	if (index < LIVE_POINTS)
		return rig->board->points[index].ends.count;
	if (index == BEAT_GAUGE)
		return rig->board->event_count;
	uint64_t sum = 0, count;
	vec_each(counter, &gauges->all[index].counters)
		sum += read((int)*counter, &count, sizeof count) == sizeof count ? count : 0;
	return sum;
}

// Adds the spans that are open, as if they ended now.
static uint64_t flight_until(uint64_t flight, struct moment moment)
{
	int64_t open_count = (int64_t)(flight << (64 - LIVE_FLIGHT_BITS)) >> (64 - LIVE_FLIGHT_BITS);
	uint64_t virtual_ticks = moment.ticks - (uint64_t)moment.delay_ticks;
	return flight + (uint64_t)open_count * ((virtual_ticks << LIVE_FLIGHT_BITS) - 1);
}

struct reading gauges_read(struct gauges *gauges, const struct rig *rig)
{
	struct reading reading = { rig_now(rig), .weighed_ticks = rig_trial(rig)->weighed_ticks };
	for (size_t i = 0; i < LIVE_POINTS; i++) {
		const struct live_point *point = &rig->board->points[i];
		struct gauge *gauge = &gauges->all[i];
		// Pairs with the release in points_find().
		uint32_t kind = atomic_load_explicit(&point->kind, memory_order_acquire);
		if (!gauge->name && kind != POINT_UNUSED && kind <= POINT_COUNTER_PAIR)
			*gauge = (struct gauge){ must_format("%.*s", LIVE_NAME_BYTES - 1, point->name),
						 (enum live_point_kind)kind, .units_per_visit = 1 };
		reading.arrivals[i] = point->begins.count;
		reading.flights[i] = gauge->kind == POINT_SPAN ? flight_until(point->flight, reading.moment)
							       : (uint64_t)rig_trial(rig)->in_flight_ticks[i];
	}
	for (size_t i = 0; i < GAUGE_COUNT; i++)
		reading.counts[i] = gauge_count(gauges, rig, i);
	return reading;
}

bool gauges_need_census(const struct gauges *gauges)
{
	for (size_t i = 0; i < LIVE_POINTS; i++)
		if (gauges->all[i].kind == POINT_COUNTER_PAIR)
			return true;
	return false;
}

void gauges_take_census(const struct gauges *gauges, const struct rig *rig, struct census *census)
{
	for (size_t i = 0; i < LIVE_POINTS; i++) {
		uint64_t ends = rig->board->points[i].ends.count;
		if (gauges->all[i].kind == POINT_COUNTER_PAIR)
			census->open[i] += (double)(int64_t)(rig->board->points[i].begins.count - ends);
	}
	census->count++;
}

// A pair of counters had requests open for so much real time, of which each lost the delays that it met.
static double in_flight_ticks(const struct gauge *gauge, size_t index, const struct reading *from,
			      const struct reading *to, const struct census *census)
{
	double grown = (double)(int64_t)(to->flights[index] - from->flights[index]);
	if (gauge->kind == POINT_SPAN)
		return ldexp(grown, -LIVE_FLIGHT_BITS);
	double usually_open = census->open[index] / fmax(census->count, 1);
	double weighed_ticks = (double)to->weighed_ticks - (double)from->weighed_ticks;
	return usually_open * (double)(to->moment.ticks - from->moment.ticks) -
	       (weighed_ticks > 0 ? grown / weighed_ticks : usually_open) *
		       ((double)to->moment.delay_ticks - (double)from->moment.delay_ticks);
}

void gauges_log(const struct gauges *gauges, const struct reading *from, const struct reading *to,
		const struct census *census, struct logbook *logbook)
{
	double ns_per_tick = (double)(to->moment.time_ns - from->moment.time_ns) /
			     (double)(to->moment.ticks - from->moment.ticks + 1);
	for (size_t i = 0; i < GAUGE_COUNT; i++) {
		const struct gauge *gauge = &gauges->all[i];
		struct record_visits visits = { gauge->name, .count = to->counts[i] - from->counts[i] };
		if (gauge->kind == POINT_SPAN || gauge->kind == POINT_COUNTER_PAIR) {
			double time_ns = ns_per_tick * in_flight_ticks(gauge, i, from, to, census);
			visits.latency = true;
			visits.arrivals = to->arrivals[i] - from->arrivals[i];
			visits.in_flight_ns = llround(CLAMP(time_ns, 0, (double)MAX_TIME_NS));
		}
		if (gauge->name && visits.count + visits.arrivals)
			logbook_put(logbook, &(struct record){ .kind = RECORD_VISITS, .visits = visits });
	}
}

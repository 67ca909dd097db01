// Relaxed, where nothing else is said: these are tallies that publish no other data.
#include "runtime/live/points.h"

#include "runtime/coz.h"
#include "runtime/live/ledger.h"
#include "runtime/live/live.h"
#include "runtime/live/places.h"
#include "runtime/text.h"

struct live_point *points_find(enum live_point_kind kind, const char *name)
{
	uint64_t key = live_label(name) + 2 * (uint64_t)kind;
	for (struct live_point *point = board()->points; point < board()->points + LIVE_POINTS; point++) {
		uint64_t seen = atomic_load_explicit(&point->key, memory_order_relaxed);
		if (!seen && atomic_compare_exchange_strong(&point->key, &seen, key)) {
			struct text text = text_over(point->name, sizeof point->name);
			text_add(&text, name);
			// Pairs with the acquire in gauges_read(): the name is whole.
			atomic_store_explicit(&point->kind, kind, memory_order_release);
			return point;
		}
		if (seen == key)
			return point;
	}
	return NULL;
}

void *live_coz_counter(int type, const char *name)
{
	if (type < COZ_THROUGHPUT || type > COZ_END)
		return NULL;
	if (type != COZ_THROUGHPUT)
		atomic_store_explicit(&board()->has_counter_pairs, true, memory_order_relaxed);
	struct live_point *point = points_find(type == COZ_THROUGHPUT ? POINT_THROUGHPUT : POINT_COUNTER_PAIR, name);
	return !point ? NULL : type == COZ_BEGIN ? &point->begins : &point->ends;
}

void points_note_span(const char *name, bool is_end, uint64_t virtual_ticks)
{
	struct live_point *point = points_find(POINT_SPAN, name);
	if (!point)
		return;
	uint64_t ending = (virtual_ticks << LIVE_FLIGHT_BITS) - 1;
	atomic_fetch_add_explicit(&point->flight, is_end ? ending : -ending, memory_order_relaxed);
	atomic_fetch_add_explicit(is_end ? &point->ends.count : &point->begins.count, 1, memory_order_relaxed);
}

void points_weigh(struct live_trial *trial, int64_t length_ticks)
{
	if (!atomic_load_explicit(&board()->has_counter_pairs, memory_order_relaxed))
		return;
	atomic_fetch_add_explicit(&trial->weighed_ticks, length_ticks, memory_order_relaxed);
	for (size_t i = 0; i < LIVE_POINTS; i++) {
		const struct live_point *point = &board()->points[i];
		if (point->kind != POINT_COUNTER_PAIR)
			continue;
		uint64_t ends = point->ends.count, open_count = point->begins.count - ends;
		atomic_fetch_add_explicit(&trial->in_flight_ticks[i], (int64_t)(open_count * (uint64_t)length_ticks),
					  memory_order_relaxed);
	}
}

void points_count_call(enum call call, uint64_t site, uint64_t units)
{
	const struct live_plan *plan = &board()->plan;
	// Pairs with the release in rig_publish(): the plan is whole.
	if (atomic_load_explicit(&board()->has_plan, memory_order_acquire) && plan->counts_events &&
	    plan->event_call == call && (places_at(site - 1) & LIVE_EVENT_PLACE))
		atomic_fetch_add_explicit(&board()->event_count, units, memory_order_relaxed);
}

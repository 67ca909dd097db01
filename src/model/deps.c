#include "model/deps.h"

void deps_deinit(struct deps *deps)
{
	vec_each(loop, &deps->loops)
		vec_deinit(&loop->ties);
	vec_deinit(&deps->loops);
	vec_deinit(&deps->units);
	vec_deinit(&deps->feeds);
	vec_deinit(&deps->spots);
	string_set_deinit(&deps->texts);
	map_deinit(&deps->numbers);
}

static int64_t bounded(uint64_t number)
{
	return (int64_t)MIN(number, INT64_MAX);
}

static const char *keep_text(struct deps *deps, const char *text)
{
	return string_set_intern(&deps->texts, text ?: "");
}

static uint32_t number_of(const struct deps *deps, uint64_t key, enum record_kind kind)
{
	return (uint32_t)map_get(&deps->numbers, key, kind);
}

// Only the first record with a key counts.
static bool define(struct deps *deps, uint64_t key, enum record_kind kind, size_t count)
{
	if (!key || number_of(deps, key, kind))
		return false;
	map_set(&deps->numbers, key, kind, count + 1);
	return true;
}

static struct source_spot spot_of(struct deps *deps, uint64_t key)
{
	uint32_t number = number_of(deps, key, RECORD_SPOT);
	return number ? deps->spots.items[number - 1]
		      : (struct source_spot){ keep_text(deps, ""), keep_text(deps, ""), 0 };
}

static void add_loop(struct deps *deps, const struct record_loop *loop)
{
	if (define(deps, loop->spot, RECORD_LOOP, deps->loops.count))
		vec_push(&deps->loops, (struct traced_loop){ spot_of(deps, loop->spot), bounded(loop->entries),
							     bounded(loop->iterations), bounded(loop->most_iterations),
							     bounded(loop->outer_entries), (double)loop->work,
							     .longest = (double)MIN(loop->longest, loop->work) });
}

static void add_tie(struct deps *deps, const struct record_tie *tie)
{
	uint32_t loop = number_of(deps, tie->loop, RECORD_LOOP);
	if (loop)
		vec_push(&deps->loops.items[loop - 1].ties,
			 (struct loop_tie){ (enum tie_kind)tie->kind, (enum data_reach)tie->reach,
					    keep_text(deps, tie->variable), keep_text(deps, tie->detail),
					    spot_of(deps, tie->from), spot_of(deps, tie->to), bounded(tie->count),
					    bounded(tie->elements) });
}

static void add_unit(struct deps *deps, const struct record_unit *unit)
{
	uint32_t parent = number_of(deps, unit->parent, RECORD_UNIT);
	if (define(deps, unit->key, RECORD_UNIT, deps->units.count))
		vec_push(&deps->units,
			 (struct traced_unit){ parent, number_of(deps, unit->spot, RECORD_LOOP),
					       spot_of(deps, unit->spot), spot_of(deps, unit->call),
					       bounded(unit->entries), (double)unit->work, .is_opaque = unit->opaque });
}

static void add_feed(struct deps *deps, const struct record_feed *feed)
{
	struct data_feed added = { number_of(deps, feed->from, RECORD_UNIT),
				   number_of(deps, feed->to, RECORD_UNIT),
				   number_of(deps, feed->across, RECORD_UNIT),
				   keep_text(deps, feed->variable),
				   bounded(feed->bytes),
				   feed->overwrote };
	if (added.from && added.to)
		vec_push(&deps->feeds, added);
}

void deps_add(struct deps *deps, const struct record *record)
{
	const struct record_spot *spot = &record->spot;
	if (record->kind == RECORD_SPOT && define(deps, spot->key, RECORD_SPOT, deps->spots.count))
		vec_push(&deps->spots,
			 (struct source_spot){ keep_text(deps, spot->function), keep_text(deps, spot->file),
					       (uint32_t)MIN(spot->line, UINT32_MAX) });
	else if (record->kind == RECORD_LOOP)
		add_loop(deps, &record->loop);
	else if (record->kind == RECORD_TIE)
		add_tie(deps, &record->tie);
	else if (record->kind == RECORD_UNIT)
		add_unit(deps, &record->unit);
	else if (record->kind == RECORD_FEED)
		add_feed(deps, &record->feed);
}

void deps_settle(struct deps *deps)
{
	for (size_t i = deps->units.count; i--;) {
		struct traced_unit *unit = &deps->units.items[i];
		unit->total_work += unit->work;
		*(unit->parent ? &deps->units.items[unit->parent - 1].total_work : &deps->work) += unit->total_work;
	}
	vec_each(loop, &deps->loops)
		deps->work = MAX(deps->work, loop->work);
}

#include "analysis/sharing/objects.h"

#include "base/memory.h"

enum {
	MOST_PLACES = 20,
	// Threads that each leave a result in an array pass its lines on once or twice. That is nothing to mend.
	SLIGHT_TRANSFERS_PER_THREAD = 2,
};

// Of the transfers that one datum's accesses took.
struct parts {
	struct flow_sums fields, places, threads;
	struct flow_sums neighbours; // False transfers, by the giver's datum and field and the taker's field.
};

static const struct datum_access *access_at(const struct flows *flows, uint32_t access)
{
	return &flows->model->sharing.accesses.items[access];
}

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static uint64_t place_key(struct flows *flows, uint32_t access)
{
	const struct source_place *place = &access_at(flows, access)->place;
	return map_pair(string_set_index(&flows->texts, place->file), place->line);
}

static void add_parts(struct flows *flows, struct parts *parts, const struct line_transfers *flow)
{
	const struct datum_access *taker = access_at(flows, flow->taker), *giver = access_at(flows, flow->giver);
	if (*taker->field)
		flow_sums_add(&parts->fields, (uintptr_t)taker->field, 0, flow);
	flow_sums_add(&parts->places, place_key(flows, flow->giver), place_key(flows, flow->taker), flow);
	flow_sums_add(&parts->threads, flow->from, 0, flow);
	flow_sums_add(&parts->threads, flow->to, 0, flow);
	if (flow->is_false)
		flow_sums_add(&parts->neighbours, map_pair(giver->datum, string_set_index(&flows->texts, giver->field)),
			      (uintptr_t)taker->field, flow);
}

static struct table *fields_table(const struct flows *flows, struct flow_sums *fields)
{
	static const struct column columns[] = {
		{ "name", "Field", UNIT_TEXT },
		{ "kind", "Sharing", UNIT_TEXT },
		{ "transfers", "Transfers", UNIT_COUNT },
		{ "false_transfers", "False", UNIT_COUNT },
	};
	struct table *table = table_create("fields", columns, COUNT_OF(columns));
	flow_sums_sort(fields);
	vec_each(field, &fields->list)
		TABLE_ROW(table, cell_text(access_at(flows, field->largest->taker)->field), cell_kind(field),
			  cell_count(sum_total(field)), cell_count(field->false_count));
	return table;
}

static struct table *places_table(struct flows *flows, struct flow_sums *places)
{
	static const struct column columns[] = {
		{ "writer", "Written in", UNIT_TEXT }, { "writer_place", "at", UNIT_TEXT },
		{ "function", "Taken in", UNIT_TEXT }, { "place", "at", UNIT_TEXT },
		{ "kind", "Sharing", UNIT_TEXT },      { "transfers", "Transfers", UNIT_COUNT },
	};
	struct table *table = table_create("places", columns, COUNT_OF(columns));
	flow_sums_sort(places);
	for (size_t i = 0; i < MIN(places->list.count, MOST_PLACES); i++) {
		const struct flow_sum *sum = &places->list.items[i];
		const struct source_place *giver = &access_at(flows, sum->largest->giver)->place;
		const struct source_place *taker = &access_at(flows, sum->largest->taker)->place;
		TABLE_ROW(table, cell_text(unless_empty(giver->function)), cell_text(source_place_label(flows, giver)),
			  cell_text(unless_empty(taker->function)), cell_text(source_place_label(flows, taker)),
			  cell_kind(sum), cell_count(sum_total(sum)));
	}
	return table;
}

// For the commonest way in which the datum is falsely shared.
static const char *advice_for(struct flows *flows, const struct line_transfers *flow)
{
	const struct datum_access *taker = access_at(flows, flow->taker), *giver = access_at(flows, flow->giver);
	const char *name = datum_label(flows, taker->datum);
	if (giver->datum != taker->datum)
		return string_set_format(
			&flows->texts,
			"%s lies in one cache line with %s, which another thread writes. Align both to 64 bytes.", name,
			datum_label(flows, giver->datum));
	if (*taker->field && *giver->field && taker->field != giver->field)
		return string_set_format(
			&flows->texts,
			"In %s, %s lies in one cache line with %s, which another thread writes. Give each "
			"thread's fields a line of their own, with alignas(64).",
			name, taker->field, giver->field);
	return string_set_format(
		&flows->texts,
		"Threads use different parts of %s that lie in one cache line. Pad and align each thread's "
		"part to 64 bytes, or work on a local copy and store it once.",
		name);
}

static void add_object(struct flows *flows, struct table *table, const struct flow_sum *sum, struct parts *parts)
{
	const struct datum *datum = &flows->model->sharing.data.items[sum->a];
	flow_sums_sort(&parts->neighbours);
	const struct line_transfers *clash =
		parts->neighbours.list.count ? parts->neighbours.list.items->largest : NULL;
	bool is_advised = clash && sum->false_count * 4 >= sum_total(sum);
	bool has_neighbour = is_advised && datum_of(flows, clash->giver) != sum->a;
	TABLE_ROW(table, cell_text(datum_label(flows, sum->a)), cell_kind(sum), cell_count(sum_total(sum)),
		  cell_real(sum_total(sum) / flows->total), cell_count(sum->true_count), cell_count(sum->false_count),
		  cell_count(sum_total(sum) - sum->in_step), cell_integer((int64_t)parts->threads.list.count),
		  cell_text(unless_empty(datum->storage)),
		  datum->size_bytes ? cell_integer(datum->size_bytes) : cell_absent(),
		  cell_text(source_place_label(flows, &datum->place)),
		  cell_text(has_neighbour ? datum_label(flows, datum_of(flows, clash->giver)) : NULL),
		  cell_text(is_advised ? advice_for(flows, clash) : NULL),
		  cell_table(fields_table(flows, &parts->fields)), cell_table(places_table(flows, &parts->places)));
}

void objects_answer(struct flows *flows, struct answer *answer)
{
	static const struct column columns[] = {
		{ "name", "Object", UNIT_TEXT },
		{ "kind", "Sharing", UNIT_TEXT },
		{ "transfers", "Transfers", UNIT_COUNT },
		{ "share", "Share", UNIT_FRACTION },
		{ "true_transfers", NULL, UNIT_COUNT },
		{ "false_transfers", "False", UNIT_COUNT },
		{ "observed", "Observed", UNIT_COUNT },
		{ "threads", "Threads", UNIT_COUNT },
		{ "storage", "Storage", UNIT_TEXT },
		{ "bytes", NULL, UNIT_COUNT },
		{ "place", NULL, UNIT_TEXT },
		{ "neighbour", NULL, UNIT_TEXT },
		{ "advice", NULL, UNIT_TEXT },
		{ "fields", "Fields", UNIT_TABLE },
		{ "places", "Places", UNIT_TABLE },
	};
	struct table *table = answer_add_table(answer, "objects", columns, COUNT_OF(columns));
	struct parts *parts = must_calloc(flows->model->sharing.data.count, sizeof *parts);
	struct flow_sums objects = { 0 };
	vec_each(flow, &flows->all) {
		flow_sums_add(&objects, datum_of(flows, flow->taker), 0, flow);
		add_parts(flows, &parts[datum_of(flows, flow->taker)], flow);
	}
	flow_sums_sort(&objects);
	int64_t slight_count = 0;
	vec_each(sum, &objects.list) {
		struct parts *own = &parts[sum->a];
		if (sum_is_false(sum) &&
		    sum->false_count <= (double)(SLIGHT_TRANSFERS_PER_THREAD * own->threads.list.count))
			slight_count++;
		else
			add_object(flows, table, sum, own);
		flow_sums_deinit(&own->fields);
		flow_sums_deinit(&own->places);
		flow_sums_deinit(&own->threads);
		flow_sums_deinit(&own->neighbours);
	}
	answer_set(answer, "slight_objects", UNIT_COUNT, cell_integer(slight_count));
	flow_sums_deinit(&objects);
	free(parts);
}

struct dwelling {
	uint32_t datum;
	double own_bytes, unchanged_bytes, passed_bytes;
	struct table *threads;
};

static double all_bytes(const struct dwelling *dwelling)
{
	return dwelling->own_bytes + dwelling->unchanged_bytes + dwelling->passed_bytes;
}

static int compare_dwellings(const void *first, const void *second)
{
	const struct dwelling *a = first, *b = second;
	return COMPARE(all_bytes(b), all_bytes(a)) ?: COMPARE(a->datum, b->datum);
}

void homes_answer(struct flows *flows, struct answer *answer)
{
	static const struct column columns[] = {
		{ "name", "Object", UNIT_TEXT },
		{ "own_bytes", "Bytes that stay with one thread", UNIT_COUNT },
		{ "read_only_bytes", "Only read", UNIT_COUNT },
		{ "passed_bytes", "Passed around", UNIT_COUNT },
		{ "threads", "Threads", UNIT_TABLE },
	};
	static const struct column thread_columns[] = {
		{ "thread", "Thread", UNIT_TEXT },
		{ "tid", NULL, UNIT_ID },
		{ "bytes", "Bytes", UNIT_COUNT },
	};
	const struct model *model = flows->model;
	struct table *table = answer_add_table(answer, "homes", columns, COUNT_OF(columns));
	size_t count = model->sharing.data.count;
	struct dwelling *dwellings = must_calloc(count, sizeof *dwellings);
	vec_each(home, &model->sharing.homes) {
		struct dwelling *dwelling = &dwellings[home->datum];
		dwelling->datum = home->datum;
		dwelling->threads =
			dwelling->threads ?: table_create("threads", thread_columns, COUNT_OF(thread_columns));
		if (!home->thread) {
			*(home->is_unchanged ? &dwelling->unchanged_bytes : &dwelling->passed_bytes) +=
				home->size_bytes;
			continue;
		}
		dwelling->own_bytes += home->size_bytes;
		TABLE_ROW(dwelling->threads, cell_text(flows->names[home->thread]),
			  cell_integer(model->threads.items[home->thread].tid), cell_count(home->size_bytes));
	}
	qsort(dwellings, count, sizeof *dwellings, compare_dwellings);
	for (const struct dwelling *each = dwellings; each < dwellings + count; each++)
		if (each->threads)
			TABLE_ROW(table, cell_text(datum_label(flows, each->datum)), cell_count(each->own_bytes),
				  cell_count(each->unchanged_bytes), cell_count(each->passed_bytes),
				  cell_table(each->threads));
	free(dwellings);
}

#include "analysis/sharing/flows.h"

#include "analysis/words.h"
#include "base/memory.h"

#include <string.h>

// A stretch that the range cuts counts by the share that is left. A run's first and last may overhang it.
static void keep_range(struct flows *flows)
{
	const struct model *model = flows->model;
	vec_each(transfers, &model->sharing.transfers) {
		struct line_transfers flow = *transfers;
		if (model->is_partial) {
			flow.from_ns = MAX(flow.from_ns, model->from_ns);
			flow.to_ns = MIN(flow.to_ns, model->to_ns);
		}
		double share = (double)(flow.to_ns - flow.from_ns) / (double)(transfers->to_ns - transfers->from_ns);
		flow.count *= share;
		flow.in_step *= share;
		if (flow_total(&flow) > 0) {
			vec_push(&flows->all, flow);
			flows->total += flow_total(&flow);
		}
	}
}

struct candidate {
	uint32_t thread;
	int32_t tid;
	double transfers;
	int64_t from_ns;
};

static int compare_transfers(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;
	return COMPARE(b->transfers, a->transfers) ?: COMPARE(a->thread, b->thread);
}

static int compare_starts(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;
	return COMPARE(a->from_ns, b->from_ns) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->thread, b->thread);
}

// Threads that are called alike are numbered.
static void name_threads(struct flows *flows, const struct candidate *candidates, size_t count)
{
	const struct model *model = flows->model;
	struct map alike = { 0 }, earlier = { 0 };
	for (size_t i = 0; i < count; i++)
		map_add(&alike,
			string_set_index(&flows->texts,
					 thread_label(model, &model->threads.items[candidates[i].thread])),
			0, 1);
	for (size_t i = 0; i < count; i++) {
		const char *label = thread_label(model, &model->threads.items[candidates[i].thread]);
		size_t key = string_set_index(&flows->texts, label);
		map_add(&earlier, key, 0, 1);
		flows->names[candidates[i].thread] =
			map_get(&alike, key, 0) == 1
				? label
				: string_set_format(&flows->texts, "%s %zu", label, (size_t)map_get(&earlier, key, 0));
	}
	map_deinit(&alike);
	map_deinit(&earlier);
}

// A thread that shares nothing still has a row, if its process has one: lists of CPUs need them all.
static void choose_threads(struct flows *flows)
{
	const struct model *model = flows->model;
	struct candidate *candidates = must_calloc(model->threads.count, sizeof *candidates);
	struct map processes = { 0 };
	vec_each(flow, &model->sharing.transfers) {
		map_set(&processes, model->threads.items[flow->from].leader, 0, 1);
		map_set(&processes, model->threads.items[flow->to].leader, 0, 1);
	}
	vec_each(home, &model->sharing.homes)
		if (home->thread)
			map_set(&processes, model->threads.items[home->thread].leader, 0, 1);
	vec_each(flow, &flows->all) {
		candidates[flow->from].transfers += flow_total(flow);
		candidates[flow->to].transfers += flow_total(flow);
	}
	size_t count = 0;
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		if (map_get(&processes, thread->leader, 0))
			candidates[count++] = (struct candidate){ number, thread->tid, candidates[number].transfers,
								  thread->from_ns };
	}
	qsort(candidates, count, sizeof *candidates, compare_starts);
	name_threads(flows, candidates, count);
	qsort(candidates, count, sizeof *candidates, compare_transfers);
	flows->left_out = count - MIN(count, MOST_MATRIX_THREADS);
	qsort(candidates, count - flows->left_out, sizeof *candidates, compare_starts);
	for (size_t i = 0; i < count - flows->left_out; i++)
		vec_push(&flows->threads, candidates[i].thread);
	map_deinit(&processes);
	free(candidates);
}

void flows_init(struct flows *flows, const struct model *model)
{
	*flows = (struct flows){ .model = model, .names = must_calloc(model->threads.count, sizeof *flows->names) };
	keep_range(flows);
	choose_threads(flows);
	size_t side = flows->threads.count;
	size_t *rows = must_calloc(model->threads.count, sizeof *rows); // Plus one.
	for (size_t i = 0; i < side; i++)
		rows[flows->threads.items[i]] = i + 1;
	flows->matrix = must_calloc(side * side, sizeof *flows->matrix);
	vec_each(flow, &flows->all)
		if (rows[flow->from] && rows[flow->to])
			flows->matrix[(rows[flow->from] - 1) * side + rows[flow->to] - 1] += flow_total(flow);
	free(rows);
}

void flows_deinit(struct flows *flows)
{
	vec_deinit(&flows->all);
	vec_deinit(&flows->threads);
	free(flows->matrix);
	free(flows->names);
	string_set_deinit(&flows->texts);
}

const char *source_place_label(struct flows *flows, const struct source_place *place)
{
	return *place->file ? string_set_format(&flows->texts, "%s:%u", path_leaf(place->file), place->line) : NULL;
}

const char *datum_label(struct flows *flows, uint32_t number)
{
	const struct datum *datum = &flows->model->sharing.data.items[number];
	const char *place = source_place_label(flows, &datum->place);
	if (!place || (*datum->name && strcmp(datum->storage, "heap") != 0))
		return *datum->name ? datum->name : "[unknown]";
	const char *site = string_set_format(&flows->texts, "%s%s%s", datum->place.function,
					     *datum->place.function ? " at " : "", place);
	return *datum->name ? string_set_format(&flows->texts, "%s (%s)", datum->name, site) : site;
}

void flow_sums_add(struct flow_sums *sums, uint64_t a, uint64_t b, const struct line_transfers *flow)
{
	uint32_t number = map_number(&sums->numbers, a, b);
	if (number > sums->list.count)
		vec_push(&sums->list, (struct flow_sum){ a, b, .largest = flow });
	struct flow_sum *sum = &sums->list.items[number - 1];
	*(flow->is_false ? &sum->false_count : &sum->true_count) += flow_total(flow);
	sum->in_step += flow->in_step;
	if (flow_total(flow) > flow_total(sum->largest))
		sum->largest = flow;
}

static int compare_sums(const void *first, const void *second)
{
	const struct flow_sum *a = first, *b = second;
	return COMPARE(sum_total(b), sum_total(a)) ?: COMPARE(a->largest, b->largest);
}

void flow_sums_sort(struct flow_sums *sums)
{
	vec_sort(&sums->list, compare_sums);
}

void flow_sums_deinit(struct flow_sums *sums)
{
	map_deinit(&sums->numbers);
	vec_deinit(&sums->list);
}

struct table *pairs_table(const struct flows *flows, struct flow_sums *pairs)
{
	static const struct column columns[] = {
		{ "from", "Written by", UNIT_TEXT },      { "from_tid", NULL, UNIT_ID },
		{ "to", "Taken by", UNIT_TEXT },          { "to_tid", NULL, UNIT_ID },
		{ "transfers", "Transfers", UNIT_COUNT }, { "false_transfers", "False", UNIT_COUNT },
	};
	const struct thread *threads = flows->model->threads.items;
	struct table *table = table_create("pairs", columns, COUNT_OF(columns));
	flow_sums_sort(pairs);
	vec_each(pair, &pairs->list)
		TABLE_ROW(table, cell_text(flows->names[pair->a]), cell_integer(threads[pair->a].tid),
			  cell_text(flows->names[pair->b]), cell_integer(threads[pair->b].tid),
			  cell_count(sum_total(pair)), cell_count(pair->false_count));
	return table;
}

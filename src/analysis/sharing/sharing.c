#include "analysis/sharing/sharing.h"

#include "analysis/sharing/objects.h"
#include "analysis/sharing/phases.h"
#include "analysis/sharing/placement.h"
#include "analysis/warnings.h"
#include "base/memory.h"

#include <stdio.h>

enum {
	// At 100 ns each, fewer cost less than starting a thread.
	NOTABLE_TRANSFERS = 1000
};

static void add_matrix(struct flows *flows, struct answer *answer)
{
	size_t side = flows->threads.count;
	struct column columns[MOST_MATRIX_THREADS] = { { "to_1", "1", UNIT_COUNT } };
	struct cell cells[MOST_MATRIX_THREADS];
	for (size_t i = 1; i < side; i++)
		columns[i] = (struct column){ string_set_format(&flows->texts, "to_%zu", i + 1),
					      string_set_format(&flows->texts, "%zu", i + 1), UNIT_COUNT };
	struct table *table = answer_add_table(answer, "matrix", columns, MAX(side, 1));
	table->has_array_rows = true;
	for (size_t from = 0; from < side; from++) {
		for (size_t to = 0; to < side; to++)
			cells[to] = cell_count(flows->matrix[from * side + to]);
		table_add_row(table, cells);
	}
	if (flows->left_out)
		answer_warn(answer,
			    "the matrix and the placement have only the %d threads that share most, of %zu; "
			    "the table `pairs` has all",
			    MOST_MATRIX_THREADS, side + flows->left_out);
}

struct dealings {
	double given, taken, own_bytes;
	const struct home *largest;
};

static void add_threads(struct flows *flows, const struct placement *placement, struct answer *answer)
{
	static const struct column columns[] = {
		{ "name", "Thread", UNIT_TEXT },
		{ "pid", NULL, UNIT_ID },
		{ "tid", "Tid", UNIT_ID },
		{ "given", "Gives", UNIT_COUNT },
		{ "taken", "Takes", UNIT_COUNT },
		{ "own_bytes", "Bytes that stay", UNIT_COUNT },
		{ "own_object", "Mostly", UNIT_TEXT },
		{ "cpu", "Put on CPU", UNIT_ID },
	};
	const struct model *model = flows->model;
	struct dealings *dealings = must_calloc(model->threads.count, sizeof *dealings);
	vec_each(flow, &flows->all) {
		dealings[flow->from].given += flow_total(flow);
		dealings[flow->to].taken += flow_total(flow);
	}
	vec_each(home, &model->sharing.homes) {
		struct dealings *own = &dealings[home->thread];
		own->own_bytes += home->size_bytes;
		if (!own->largest || home->size_bytes > own->largest->size_bytes)
			own->largest = home;
	}
	struct table *table = answer_add_table(answer, "threads", columns, COUNT_OF(columns));
	for (size_t row = 0; row < flows->threads.count; row++) {
		uint32_t number = flows->threads.items[row];
		const struct dealings *own = &dealings[number];
		TABLE_ROW(table, cell_text(flows->names[number]), cell_integer(model->threads.items[number].pid),
			  cell_integer(model->threads.items[number].tid), cell_count(own->given),
			  cell_count(own->taken), cell_count(own->own_bytes),
			  cell_text(own->largest ? datum_label(flows, own->largest->datum) : NULL),
			  placement ? cell_integer(placement->cpus[row]) : cell_absent());
	}
	free(dealings);
}

static void add_placement(struct flows *flows, const struct placement *placement, struct answer *answer)
{
	static const char *const boundaries[CPU_LEVEL_COUNT + 1] = {
		"nodes", "last-level caches", "second-level caches", "cores", "CPUs", NULL,
	};
	char list[MOST_MATRIX_THREADS * sizeof ",4294967295"];
	size_t length = 0;
	for (size_t row = 0; row < flows->threads.count; row++)
		length += (size_t)snprintf(list + length, sizeof list - length, ",%u", placement->cpus[row]);
	answer_set(answer, "placement.cpus", UNIT_TEXT, cell_text(list + 1));
	const char *boundary = boundaries[placement->boundary];
	bool helps = boundary && placement->crossing < placement->crossing_by_chance - 0.05;
	answer_set(answer, "placement.helps", UNIT_FLAG, cell_integer(helps));
	if (boundary) {
		answer_set(answer, "placement.boundary", UNIT_TEXT, cell_text(boundary));
		answer_set(answer, "placement.crossing", UNIT_FRACTION, cell_real(placement->crossing));
		answer_set(answer, "placement.crossing_by_chance", UNIT_FRACTION,
			   cell_real(placement->crossing_by_chance));
	}
	answer_set(answer, "placement.advice", UNIT_TEXT,
		   cell_text(helps ? string_set_format(
					     &flows->texts,
					     "Put the threads, in the order of their starts, on CPUs %s. Then %.0f%% "
					     "of the transfers pass between %s, against %.0f%% by chance.",
					     list + 1, 100 * placement->crossing, boundary,
					     100 * placement->crossing_by_chance)
				   : "On this machine, no placement of the threads is much better than another."));
}

static const char *verdict_of(struct flows *flows, const struct table *objects)
{
	if (flows->threads.count < 2)
		return "No data is shared: only one thread used memory.";
	// False sharing comes first, since it can be removed.
	size_t worst = 0;
	for (size_t row = 1; row < objects->row_count; row++)
		if (table_get(objects, row, "false_transfers").integer >
		    table_get(objects, worst, "false_transfers").integer)
			worst = row;
	if (!objects->row_count || flows->total < NOTABLE_TRANSFERS)
		return flows->total > 0 ? "The threads share next to nothing." : "No data passes between the threads.";
	double false_count = (double)table_get(objects, worst, "false_transfers").integer;
	if (false_count >= MAX(NOTABLE_TRANSFERS, flows->total / 10) && table_get(objects, worst, "advice").text)
		return string_set_format(&flows->texts, "False sharing in %s: %.0f%% of all transfers between threads.",
					 table_get(objects, worst, "name").text, 100 * false_count / flows->total);
	return string_set_format(&flows->texts,
				 "The threads mostly need what they share: %s has %.0f%% of the transfers.",
				 table_get(objects, 0, "name").text, 100 * table_get(objects, 0, "share").real);
}

static void add_figures(struct flows *flows, struct answer *answer)
{
	const struct sharing *sharing = &flows->model->sharing;
	double false_count = 0;
	vec_each(flow, &flows->all)
		false_count += flow->is_false ? flow_total(flow) : 0;
	answer_set(answer, "verdict", UNIT_TEXT,
		   cell_text(string_set_format(&flows->texts, "%s%s", sharing->budget > 0 ? "Estimate: " : "",
					       verdict_of(flows, answer_table(answer, "objects")))));
	answer_set(answer, "transfers", UNIT_COUNT, cell_count(flows->total));
	answer_set(answer, "false_transfers", UNIT_COUNT, cell_count(false_count));
	answer_set(answer, "estimated", UNIT_FLAG, cell_integer(sharing->budget > 0));
	answer_set(answer, "partial", UNIT_FLAG, cell_integer(sharing->is_partial));
	if (sharing->budget > 0) {
		answer_set(answer, "sampling.budget", UNIT_FRACTION, cell_real(sharing->budget));
		answer_set(answer, "sampling.cost", UNIT_FRACTION, cell_real(sharing->cost));
		answer_set(answer, "sampling.burst_share", UNIT_FRACTION, cell_real(sharing->burst_share));
		answer_warn(answer, "these are estimates, from a run with --budget %g%%; rare sharing may be missing",
			    100 * sharing->budget);
	}
	if (sharing->is_partial)
		answer_warn(answer, "these results are partial: not every access was analysed");
}

void sharing_answer(const struct model *model, struct answer *answer)
{
	struct flows flows;
	flows_init(&flows, model);
	struct placement placement;
	bool is_placed = placement_find(&flows, &placement);
	warn_of_model(answer, model);
	objects_answer(&flows, answer);
	add_matrix(&flows, answer);
	add_threads(&flows, is_placed ? &placement : NULL, answer);
	struct flow_sums pairs = { 0 };
	vec_each(flow, &flows.all)
		flow_sums_add(&pairs, flow->from, flow->to, flow);
	vec_push(&answer->tables, pairs_table(&flows, &pairs));
	flow_sums_deinit(&pairs);
	sharing_phases_answer(&flows, answer);
	homes_answer(&flows, answer);
	if (model->sharing.is_traced)
		add_figures(&flows, answer);
	if (is_placed)
		add_placement(&flows, &placement, answer);
	flows_deinit(&flows);
}

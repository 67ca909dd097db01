// The transfers that lie in the model's range of time, and their sums by any key. For the parts of this folder.
#pragma once

#include "model/model.h"
#include "table/answer.h"

enum {
	MOST_MATRIX_THREADS = 256
};

struct flows {
	const struct model *model;
	VEC(struct line_transfers) all;
	double total;
	u32_vec threads;    // Those of the matrix, in the order of their starts.
	size_t left_out;    // Threads for which it has no room.
	double *matrix;     // A row for each giver.
	const char **names; // By thread: "worker 2".
	struct string_set texts;
};

void flows_init(struct flows *flows, const struct model *model);
void flows_deinit(struct flows *flows);

static inline double flow_total(const struct line_transfers *flow)
{
	return flow->count + flow->in_step;
}

static inline uint32_t datum_of(const struct flows *flows, uint32_t access)
{
	return flows->model->sharing.accesses.items[access].datum;
}

// A variable's name; for the heap, with the place that allocates it.
const char *datum_label(struct flows *flows, uint32_t datum);

// "cart.c:212", or NULL.
const char *source_place_label(struct flows *flows, const struct source_place *place);

struct flow_sum {
	uint64_t a, b; // Its key.
	double true_count, false_count, in_step;
	const struct line_transfers *largest;
};

// All zeros is an empty one.
struct flow_sums {
	struct map numbers;
	VEC(struct flow_sum) list;
};

void flow_sums_add(struct flow_sums *sums, uint64_t a, uint64_t b, const struct line_transfers *flow);
// Puts the greatest first. Nothing may be added afterwards.
void flow_sums_sort(struct flow_sums *sums);
void flow_sums_deinit(struct flow_sums *sums);

static inline double sum_total(const struct flow_sum *sum)
{
	return sum->true_count + sum->false_count;
}

static inline bool sum_is_false(const struct flow_sum *sum)
{
	return sum->false_count > sum->true_count;
}

static inline struct cell cell_kind(const struct flow_sum *sum)
{
	return cell_text(sum_is_false(sum) ? "false" : "true");
}

static inline struct cell cell_count(double count)
{
	return cell_time(count);
}

// Sums that are keyed by the giving and the taking thread, as a table. It sorts them.
struct table *pairs_table(const struct flows *flows, struct flow_sums *pairs);

// Each point bounds the difference between a rank's offset and the time of its gate. The longest paths from the first
// rank through those bounds, forwards and backwards, give the least and the greatest offset of every other.
#include "base/duration.h"
#include "base/memory.h"
#include "load/messages/order.h"

enum {
	STEPS_A_POINT = 24, // A search that takes more is going round a contradiction.
	MAX_HALVINGS = 16,
};
// A guess that the order forbids is moved this far inside what it allows.
#define MARGIN_NS (25 * MICROSECOND_NS)
#define UNBOUNDED INT64_MIN

// Its nodes are the ranks and then the gates.
struct graph {
	const struct ordering *ordering;
	size_t node_count;
	size_t *gate_firsts;
	uint32_t *gate_points;
	int64_t horizon_ns; // Points later than this after their rank's first are left out.
	uint32_t *queue;    // A ring.
	bool *is_queued;
	size_t head, length;
};

static void graph_init(struct graph *graph, const struct ordering *ordering)
{
	size_t node_count = ordering->rank_count + ordering->gate_count;
	*graph = (struct graph){ .ordering = ordering,
				 .node_count = node_count,
				 .gate_firsts = must_calloc(ordering->gate_count + 2, sizeof(size_t)),
				 .gate_points = must_calloc(ordering->points.count, sizeof(uint32_t)),
				 .queue = must_calloc(node_count, sizeof(uint32_t)),
				 .is_queued = must_calloc(node_count, sizeof(bool)) };
	vec_each(point, &ordering->points) {
		graph->gate_firsts[point->gate + 2]++;
		graph->horizon_ns = MAX(graph->horizon_ns,
					point->time_ns - ordering->points.items[ordering->firsts[point->rank]].time_ns);
	}
	for (size_t gate = 0; gate < ordering->gate_count; gate++)
		graph->gate_firsts[gate + 2] += graph->gate_firsts[gate + 1];
	vec_each(point, &ordering->points)
		graph->gate_points[graph->gate_firsts[point->gate + 1]++] = (uint32_t)(point - ordering->points.items);
}

static void graph_deinit(struct graph *graph)
{
	free(graph->gate_firsts);
	free(graph->gate_points);
	free(graph->queue);
	free(graph->is_queued);
}

static void enqueue(struct graph *graph, size_t node)
{
	if (!graph->is_queued[node])
		graph->queue[(graph->head + graph->length++) % graph->node_count] = (uint32_t)node;
	graph->is_queued[node] = true;
}

// Returns the number of points that it looked at.
static size_t raise_neighbours(struct graph *graph, size_t node, bool is_backwards, int64_t *bounds_ns)
{
	const struct ordering *ordering = graph->ordering;
	bool is_rank = node < ordering->rank_count;
	const size_t *range = is_rank ? &ordering->firsts[node] : &graph->gate_firsts[node - ordering->rank_count];
	size_t at = range[0];
	for (; at < range[1]; at++) {
		const struct point *point = &ordering->points.items[is_rank ? at : graph->gate_points[at]];
		bool is_beyond = point->time_ns - ordering->points.items[ordering->firsts[point->rank]].time_ns >
				 graph->horizon_ns;
		if (is_beyond && is_rank)
			break;
		if (is_beyond || (point->is_taker == is_rank) != is_backwards)
			continue;
		size_t other = is_rank ? ordering->rank_count + point->gate : point->rank;
		int64_t bound_ns =
			MIN(bounds_ns[node] + (point->is_taker ? -point->time_ns : point->time_ns), 4 * MAX_TIME_NS);
		if (bound_ns > bounds_ns[other] && bound_ns > -4 * MAX_TIME_NS) {
			bounds_ns[other] = bound_ns;
			enqueue(graph, other);
		}
	}
	return at - range[0] + 1;
}

// Raises the bounds of all nodes until they agree with those that the ranks were given. False if they never do.
static bool relax(struct graph *graph, bool is_backwards, int64_t *bounds_ns)
{
	const struct ordering *ordering = graph->ordering;
	for (size_t node = 0; node < graph->node_count; node++) {
		if (node >= ordering->rank_count)
			bounds_ns[node] = UNBOUNDED;
		else if (bounds_ns[node] != UNBOUNDED)
			enqueue(graph, node);
	}
	size_t steps = 0;
	size_t budget = STEPS_A_POINT * (ordering->points.count + graph->node_count);
	for (; graph->length; graph->length--) {
		size_t node = graph->queue[graph->head];
		graph->is_queued[node] = false;
		steps += steps < budget ? raise_neighbours(graph, node, is_backwards, bounds_ns) : 0;
		graph->head = (graph->head + 1) % graph->node_count;
	}
	return steps < budget;
}

static bool bound_all(struct graph *graph, bool is_backwards, int64_t *bounds_ns)
{
	for (size_t rank = 0; rank < graph->ordering->rank_count; rank++)
		bounds_ns[rank] = rank == graph->ordering->points.items[0].rank ? 0 : UNBOUNDED;
	return relax(graph, is_backwards, bounds_ns);
}

static int64_t choose(int64_t least_ns, int64_t negated_most_ns, const int64_t *guess_ns)
{
	bool is_bounded = least_ns != UNBOUNDED && negated_most_ns != UNBOUNDED;
	int64_t low_ns = least_ns == UNBOUNDED ? -MAX_TIME_NS : least_ns;
	int64_t high_ns = negated_most_ns == UNBOUNDED ? MAX_TIME_NS : -negated_most_ns;
	if (is_bounded && (!guess_ns || high_ns - low_ns < 2 * MARGIN_NS))
		return low_ns + (high_ns - low_ns) / 2;
	int64_t wanted_ns = guess_ns ? *guess_ns : 0;
	return wanted_ns < low_ns ? low_ns + MARGIN_NS : wanted_ns > high_ns ? high_ns - MARGIN_NS : wanted_ns;
}

void find_offsets(const struct ordering *ordering, const int64_t *guesses_ns, int64_t *offsets_ns)
{
	struct graph graph;
	graph_init(&graph, ordering);
	int64_t *least_ns = must_calloc(graph.node_count, sizeof *least_ns);
	int64_t *most_ns = must_calloc(graph.node_count, sizeof *most_ns);
	// Clocks that drift apart agree with one offset only over a shorter time.
	bool is_solved = false;
	for (int halvings = 0; !is_solved && halvings <= MAX_HALVINGS; halvings += 2) {
		is_solved = bound_all(&graph, false, least_ns) && bound_all(&graph, true, most_ns);
		graph.horizon_ns /= is_solved ? 1 : 4;
	}
	for (size_t rank = 0; rank < ordering->rank_count; rank++)
		least_ns[rank] = offsets_ns[rank] =
			choose(is_solved ? least_ns[rank] : UNBOUNDED, is_solved ? most_ns[rank] : UNBOUNDED,
			       guesses_ns ? &guesses_ns[rank] : NULL);
	// Each rank was placed alone, which may have crossed a bound between two of them.
	if (relax(&graph, false, least_ns))
		for (size_t rank = 0; rank < ordering->rank_count; rank++)
			offsets_ns[rank] = least_ns[rank];
	free(least_ns);
	free(most_ns);
	graph_deinit(&graph);
}

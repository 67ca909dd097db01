#include "analysis/sharing/placement.h"

#include "base/memory.h"

#include <string.h>

enum {
	MOST_ROUNDS = 16,
	// A thread that runs less than the busiest by this factor needs no CPU to itself.
	IDLE_FACTOR = 10,
};

// What a transfer costs, by the widest level at which two CPUs differ. Only their order of size matters.
static const double distances[CPU_LEVEL_COUNT + 1] = { 16, 8, 4, 3, 1, 0 };

struct seating {
	const struct flows *flows;
	size_t count;                               // Of busy threads.
	struct cpu_seat seats[MOST_MATRIX_THREADS]; // Neighbours are close; a CPU may come more than once.
	size_t rows[MOST_MATRIX_THREADS];           // Who has each seat. The idle threads follow.
	double *distances;                          // Between seats.
};

static enum cpu_level parting(const struct cpu_seat *a, const struct cpu_seat *b)
{
	enum cpu_level level = LEVEL_NODE;
	while (level < CPU_LEVEL_COUNT && a->ids[level] == b->ids[level])
		level++;
	return level;
}

static int compare_seats(const void *first, const void *second)
{
	const struct cpu_seat *a = first, *b = second;
	enum cpu_level level = parting(a, b);
	return level < CPU_LEVEL_COUNT ? COMPARE(a->ids[level], b->ids[level]) : 0;
}

static double between(const struct flows *flows, size_t a, size_t b)
{
	return flows->matrix[a * flows->threads.count + b] + flows->matrix[b * flows->threads.count + a];
}

static int64_t running_ns(const struct flows *flows, size_t row)
{
	return flows->model->threads.items[flows->threads.items[row]].state_ns[STATE_RUNNING];
}

static void find_busy(struct seating *seating)
{
	size_t side = seating->flows->threads.count, idle = side;
	int64_t most_ns = 0;
	for (size_t row = 0; row < side; row++)
		most_ns = MAX(most_ns, running_ns(seating->flows, row));
	for (size_t row = 0; row < side; row++)
		seating->rows[running_ns(seating->flows, row) >= most_ns / IDLE_FACTOR ? seating->count++ : --idle] =
			row;
}

// The first CPU of each core, then the second of each, and so on, round and round.
static void choose_seats(struct seating *seating)
{
	size_t cpu_count = seating->flows->model->sharing.cpus.count, taken = 0;
	struct cpu_seat *cpus = memcpy(must_calloc(cpu_count, sizeof *cpus), seating->flows->model->sharing.cpus.items,
				       cpu_count * sizeof *cpus);
	qsort(cpus, cpu_count, sizeof *cpus, compare_seats);
	for (size_t turn = 0; taken < MIN(seating->count, cpu_count); turn++)
		for (size_t i = 0, sibling = 0; i < cpu_count && taken < seating->count; i++) {
			sibling = i && parting(&cpus[i - 1], &cpus[i]) == LEVEL_CPU ? sibling + 1 : 0;
			if (sibling == turn)
				seating->seats[taken++] = cpus[i];
		}
	for (; taken < seating->count; taken++)
		seating->seats[taken] = seating->seats[taken - cpu_count];
	free(cpus);
	qsort(seating->seats, seating->count, sizeof *seating->seats, compare_seats);
	for (size_t i = 0; i < seating->count * seating->count; i++)
		seating->distances[i] =
			distances[parting(&seating->seats[i / seating->count], &seating->seats[i % seating->count])];
}

static void swap(struct seating *seating, size_t a, size_t b)
{
	size_t row = seating->rows[a];
	seating->rows[a] = seating->rows[b];
	seating->rows[b] = row;
}

// Each seat goes to the thread that is drawn to it most by those seated, and least by those still standing. So a chain
// of threads is begun at one of its ends.
static void seat_greedily(struct seating *seating)
{
	size_t count = seating->count;
	for (size_t seat = 0; seat < count; seat++) {
		size_t best = seat;
		double best_pull = 0, best_rest = 0;
		for (size_t next = seat; next < count; next++) {
			double pull = 0, rest = 0;
			for (size_t other = 0; other < count; other++) {
				double weight = between(seating->flows, seating->rows[next], seating->rows[other]);
				pull += other < seat ? weight / (1 + seating->distances[seat * count + other]) : 0;
				rest += other < seat ? 0 : weight;
			}
			if (next == seat || pull > best_pull || (pull == best_pull && rest < best_rest))
				best = next, best_pull = pull, best_rest = rest;
		}
		swap(seating, seat, best);
	}
}

static double gain_of_swap(const struct seating *seating, size_t a, size_t b)
{
	double gain = 0;
	for (size_t other = 0; other < seating->count; other++)
		if (other != a && other != b)
			gain += (between(seating->flows, seating->rows[a], seating->rows[other]) -
				 between(seating->flows, seating->rows[b], seating->rows[other])) *
				(seating->distances[a * seating->count + other] -
				 seating->distances[b * seating->count + other]);
	return gain;
}

static void improve(struct seating *seating)
{
	for (size_t round = 0, swaps = 1; swaps && round < MOST_ROUNDS; round++) {
		swaps = 0;
		for (size_t a = 0; a < seating->count; a++)
			for (size_t b = a + 1; b < seating->count; b++)
				if (gain_of_swap(seating, a, b) > 0.5) {
					swap(seating, a, b);
					swaps++;
				}
	}
}

static void judge(const struct seating *seating, struct placement *placement)
{
	placement->boundary = parting(&seating->seats[0], &seating->seats[seating->count - 1]);
	double total = 0, crossing = 0, pairs = 0, crossing_pairs = 0;
	for (size_t a = 0; a < seating->count; a++)
		for (size_t b = 0; b < a; b++) {
			double weight = between(seating->flows, seating->rows[a], seating->rows[b]);
			bool crosses = parting(&seating->seats[a], &seating->seats[b]) == placement->boundary;
			total += weight;
			crossing += crosses ? weight : 0;
			pairs++;
			crossing_pairs += crosses;
		}
	placement->crossing_by_chance = pairs > 0 ? crossing_pairs / pairs : 0;
	placement->crossing = total > 0 ? crossing / total : placement->crossing_by_chance;
}

bool placement_find(const struct flows *flows, struct placement *placement)
{
	struct seating seating = { .flows = flows };
	find_busy(&seating);
	if (!flows->model->sharing.cpus.count || !flows->all.count || !seating.count)
		return false;
	seating.distances = must_calloc(seating.count * seating.count, sizeof *seating.distances);
	choose_seats(&seating);
	seat_greedily(&seating);
	improve(&seating);
	judge(&seating, placement);
	// An idle thread joins the busy one that it deals with most.
	for (size_t i = 0; i < flows->threads.count; i++) {
		size_t seat = i < seating.count ? i : 0;
		for (size_t other = 1; i >= seating.count && other < seating.count; other++)
			if (between(flows, seating.rows[i], seating.rows[other]) >
			    between(flows, seating.rows[i], seating.rows[seat]))
				seat = other;
		placement->cpus[seating.rows[i]] = seating.seats[seat].ids[LEVEL_CPU];
	}
	free(seating.distances);
	return true;
}

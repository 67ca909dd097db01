// OpenMP programs whose work and span are known by construction: openmp SHAPE [SCALE] prints both, in microseconds.
// With WAYS=N in the environment, `prepare` really is spread over N tasks.
#include "../accuracy/programs/work.h"

#include <stdio.h>

WORK(prepare)
WORK(piece)
WORK(merge)

static double unit_us, work_us, span_us;

static void add(double work, double span)
{
	work_us += work * unit_us;
	span_us += span * unit_us;
}

static void prepare_in_team(double units)
{
	int ways = setting("WAYS", 1);
	for (int way = 0; way < ways; way++) {
#pragma omp task
		prepare(units * unit_us / ways);
	}
#pragma omp taskwait
}

static void prepare_alone(double units)
{
	add(units, units);
	if (setting("WAYS", 1) == 1)
		return prepare(units * unit_us);
#pragma omp parallel
#pragma omp single
	prepare_in_team(units);
}

static void descend(int depth)
{
	if (!depth)
		return piece(4 * unit_us);
#pragma omp task
	descend(depth - 1);
#pragma omp task
	descend(depth - 1);
#pragma omp taskwait
	merge(2 * unit_us);
}

static void tree(void)
{
	prepare_alone(100);
#pragma omp parallel
#pragma omp single
	descend(6);
	add(64 * 4 + 63 * 2, 4 + 6 * 2);
}

static void loops(void)
{
	for (int step = 0; step < 10; step++) {
		prepare_alone(10);
#pragma omp parallel for schedule(static)
		for (int row = 0; row < 960; row++)
			piece(unit_us / 48);
#pragma omp parallel for schedule(dynamic)
		for (int cell = 0; cell < 16; cell++)
			merge(cell ? unit_us : 4 * unit_us);
		add(20 + 19, 1.0 / 48 + 4);
	}
}

static void phases(void)
{
#pragma omp parallel
	for (int step = 0; step < 10; step++) {
#pragma omp single
		{
			prepare_in_team(10);
			add(10 + 40, 10 + 0.1);
		}
#pragma omp for schedule(guided)
		for (int cell = 0; cell < 400; cell++)
			piece(unit_us / 10);
	}
}

static void wavefront(void)
{
	enum {
		SIDE = 10
	};
	static char cells[SIDE + 1][SIDE + 1];
	(void)cells;
	prepare_alone(100);
#pragma omp parallel
#pragma omp single
	for (int i = 1; i <= SIDE; i++) {
		for (int j = 1; j <= SIDE; j++) {
#pragma omp task depend(in : cells[i - 1][j], cells[i][j - 1]) depend(out : cells[i][j])
			piece(4 * unit_us);
		}
	}
	add(4 * SIDE * SIDE, 4 * (2 * SIDE - 1));
}

static void groups(void)
{
#pragma omp parallel
#pragma omp master
	for (int step = 0; step < 4; step++) {
#pragma omp taskgroup
		for (int i = 0; i < 4; i++) {
#pragma omp task
			{
				piece(4 * unit_us);
#pragma omp task
				merge(6 * unit_us);
			}
		}
		prepare_in_team(30);
#pragma omp taskloop grainsize(5)
		for (int i = 0; i < 50; i++)
			piece(unit_us);
		add(40 + 30 + 50, 10 + 30 + 5);
	}
}

// The span does not say that these exclude each other.
static void critical(void)
{
#pragma omp parallel for schedule(dynamic)
	for (int i = 0; i < 100; i++) {
		piece(unit_us);
#pragma omp critical
		merge(3 * unit_us);
	}
	add(400, 4);
}

// For timing: each task takes a hundredth of the unit.
static void many(void)
{
#pragma omp parallel
#pragma omp single
	for (int i = 0; i < 250000; i++) {
#pragma omp task
		piece(unit_us / 100);
	}
	add(2500, 0.01);
}

static void split(int depth)
{
	piece(unit_us / 100);
	for (int i = 0; depth && i < 2; i++) {
#pragma omp task
		split(depth - 1);
	}
#pragma omp taskwait
}

static void many_nested(void)
{
#pragma omp parallel
#pragma omp single
	split(17);
	add(2621.43, 0.18);
}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = { { "tree", tree },     { "loops", loops },
		       { "phases", phases }, { "wavefront", wavefront },
		       { "groups", groups }, { "critical", critical },
		       { "many", many },     { "many-nested", many_nested } };
	unit_us = 1000 * (count > 2 ? strtod(words[2], NULL) : 1);
	for (size_t i = 0; count > 1 && i < sizeof shapes / sizeof *shapes; i++)
		if (strcmp(words[1], shapes[i].name) == 0)
			shapes[i].run();
	printf("%.0f %.0f\n", work_us, span_us);
	return work_us == 0;
}

// Two threads relax a grid in steps, with a barrier after each.
#include "plant.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

enum {
	STEPS = 300,
	ROWS = 256,
	COLUMNS = 1024
};

static double grids[2][ROWS + 2][COLUMNS];
static double residuals[2];
static pthread_barrier_t step_done;

FUNCTION void relax_rows(int step, int first, int end)
{
	double(*old)[COLUMNS] = grids[step % 2];
	for (int row = first + 1; row <= end; row++)
		for (int x = 1; x < COLUMNS - 1; x++)
			grids[!(step % 2)][row][x] =
				cbrt(1 + old[row - 1][x] + old[row + 1][x] + old[row][x - 1] + old[row][x + 1]) / 4;
}

FUNCTION double residual(int step, int first, int end)
{
	double sum = 0;
	for (int row = first + 1; row <= end; row++)
		for (int x = 0; x < COLUMNS; x++)
			sum += log(1.5 + grids[!(step % 2)][row][x]);
	return sum;
}

FUNCTION void check_convergence(int id, int step, int first, int end)
{
	if (PLANTED(MORE_CHECKS) || step % 8 == 0)
		residuals[id] = residual(step, first, end);
}

FUNCTION void *solve(void *second)
{
	int border = PLANTED(IMBALANCE) ? ROWS * 4 / 5 : ROWS / 2;
	int first = second ? border : 0;
	int end = second ? ROWS : border;
	for (int step = 0; step < STEPS; step++) {
		relax_rows(step, first, end);
		check_convergence(second != NULL, step, first, end);
		pthread_barrier_wait(&step_done);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[2];
	pthread_barrier_init(&step_done, NULL, 2);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, solve, i ? threads : NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	printf("%g\n", residuals[0] + residuals[1]);
}

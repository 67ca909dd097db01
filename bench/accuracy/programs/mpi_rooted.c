// A root that prepares each round alone. The others need not wait for it to take their results.
#include "ranks.h"

WORK(prepare)
WORK(compute)
WORK(tidy)

int main(void)
{
	double data[16] = { 0 }, sums[16];
	begin();
	for (int round = 0; round < 80; round++) {
		if (rank == 0)
			prepare(2000);
		MPI_Bcast(data, 16, MPI_DOUBLE, 0, WORLD);
		compute(rank ? 4000 : 3000);
		MPI_Reduce(data, sums, 16, MPI_DOUBLE, MPI_SUM, 0, WORLD);
		if (rank)
			tidy(1500);
	}
	MPI_Finalize();
}

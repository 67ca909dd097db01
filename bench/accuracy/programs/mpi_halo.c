// A ring that exchanges its edges while it works on its inside, with loads that vary.
#include "ranks.h"

WORK(inside)
WORK(edges)
WORK(refine)

int main(void)
{
	static double out[2][4096], in[2][4096], error;
	begin();
	for (int step = 0; step < 200 / size; step++) {
		MPI_Request requests[4];
		for (int side = 0; side < 2; side++) {
			MPI_Irecv(in[side], 4096, MPI_DOUBLE, (rank + size - 1 + 2 * side) % size, side, WORLD,
				  &requests[side]);
			MPI_Isend(out[side], 4096, MPI_DOUBLE, (rank + size + 1 - 2 * side) % size, side, WORLD,
				  &requests[2 + side]);
		}
		inside(3000 * size_of(step * size + rank));
		MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
		if (rank == 1)
			refine(1000);
		edges(1000);
		if (step % 10 == 0)
			MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, WORLD);
	}
	MPI_Finalize();
}

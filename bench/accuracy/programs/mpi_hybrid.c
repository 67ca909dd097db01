// Rank 0 shares its work among OpenMP's threads, while rank 1 mostly waits for a device.
#include "ranks.h"

WORK(assemble)
WORK(solve)
WAIT(fetch)

int main(void)
{
	double word = 0;
	begin();
	for (int step = 0; step < 60; step++) {
		if (rank == 0) {
			assemble(2000);
#pragma omp parallel for num_threads(2) schedule(dynamic)
			for (int i = 0; i < 20; i++)
				solve(500);
		} else {
			fetch(5000);
		}
		MPI_Request request;
		MPI_Iallreduce(MPI_IN_PLACE, &word, 1, MPI_DOUBLE, MPI_SUM, WORLD, &request);
		for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;)
			nanosleep(&(struct timespec){ .tv_nsec = 50000 }, NULL);
	}
	MPI_Finalize();
}

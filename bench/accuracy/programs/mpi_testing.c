// Ranks that overlap a reduction with work, and then test for it in a loop.
#include "ranks.h"

WORK(before)
WORK(overlapped)

int main(void)
{
	double own = 1, sum;
	begin();
	for (int step = 0; step < 80; step++) {
		MPI_Request request;
		before(rank ? 2000 : 5000);
		MPI_Iallreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD, &request);
		overlapped(rank ? 2000 : 1000);
		for (int is_done = 0; !is_done;)
			MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
	}
	MPI_Finalize();
}

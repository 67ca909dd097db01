// A master that hands a task to whichever worker asks, and naps between its looks.
#include "ranks.h"

#include <unistd.h>

WORK(small)
WORK(large)

int main(void)
{
	int task = 0;
	begin();
	for (int left = size - 1; rank == 0 && left; task++) {
		MPI_Status status;
		for (int found = 0; MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, &status), !found;)
			usleep(100);
		MPI_Recv(NULL, 0, MPI_INT, status.MPI_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Send(&task, 1, MPI_INT, status.MPI_SOURCE, 0, WORLD);
		left -= task >= 120;
	}
	while (rank) {
		MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, &task, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
		if (task >= 120)
			break;
		if (task % 5)
			small(4000 * size_of(task));
		else
			large(20000 * size_of(task));
	}
	MPI_Finalize();
}

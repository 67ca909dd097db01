// Thousands of short turns, each with a synchronous message.
#include "ranks.h"

WORK(ask)
WORK(answer)

int main(void)
{
	int word = 0;
	begin();
	for (int turn = 0; turn < 5000; turn++) {
		if (rank == 0) {
			ask(60);
			MPI_Ssend(&word, 1, MPI_INT, 1, 0, WORLD);
			MPI_Recv(&word, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
		} else {
			MPI_Recv(&word, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
			answer(30);
			MPI_Ssend(&word, 1, MPI_INT, 0, 0, WORLD);
		}
	}
	MPI_Finalize();
}

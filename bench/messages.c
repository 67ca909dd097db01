// Two ranks, or one with itself, exchange small messages as fast as they can. Writes the seconds that a message took
// to the file "seconds".
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum {
	TURNS = 100000
};

static void take_turn(int rank, int peer, int is_blocking)
{
	double out = 0;
	double in;
	MPI_Request requests[2];
	if (is_blocking && rank == 0) {
		MPI_Send(&out, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
		MPI_Recv(&in, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	} else if (is_blocking) {
		MPI_Recv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
	} else {
		MPI_Irecv(&in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
		MPI_Isend(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[1]);
		MPI_Status statuses[2];
		MPI_Waitall(2, requests, statuses);
	}
}

int main(int count, char **arguments)
{
	int rank;
	int size;
	MPI_Init(&count, &arguments);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Barrier(MPI_COMM_WORLD);
	int is_blocking = strcmp(arguments[1], "ping-pong") == 0;
	double began = MPI_Wtime();
	for (int turn = 0; turn < TURNS; turn++)
		take_turn(rank, size - 1 - rank, is_blocking);
	double seconds = (MPI_Wtime() - began) / (size * TURNS);
	FILE *file = rank == 0 ? fopen("seconds", "w") : NULL;
	if (file) {
		fprintf(file, "%g\n", seconds);
		fclose(file);
	}
	MPI_Finalize();
}

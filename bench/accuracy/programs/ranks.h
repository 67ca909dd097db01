// What the MPI programs share.
#pragma once
#include "work.h"

#include <mpi.h>

#define WORLD MPI_COMM_WORLD

static int rank, size;

static inline void begin(void)
{
	int level;
	MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
}

// Three ranks use each kind of call, and check every result. All messages go from a rank to the next.
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

static int rank, size, next, previous;

static void pass_around(void)
{
	int in[4] = { 0 }, out[4] = { rank, rank, rank, rank }, count, found = 0, index;
	MPI_Status status;
	MPI_Request requests[2];
	MPI_Sendrecv(out, 1, MPI_INT, next, 1, in, 4, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &status);
	assert(*in == previous && status.MPI_SOURCE == previous);
	MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
	MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);

	MPI_Irecv(in, 4, MPI_INT, previous, MPI_ANY_TAG, WORLD, &requests[0]);
	MPI_Issend(out, 2, MPI_INT, next, 2, WORLD, &requests[1]);
	MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

	MPI_Isend(out, 3, MPI_INT, next, 3, WORLD, &requests[1]);
	while (!found)
		MPI_Iprobe(previous, 3, WORLD, &found, &status);
	MPI_Get_count(&status, MPI_INT, &count);
	assert(count == 3);
	MPI_Recv(in, count, MPI_INT, previous, 3, WORLD, MPI_STATUS_IGNORE);
	for (found = 0; !found;)
		MPI_Test(&requests[1], &found, MPI_STATUS_IGNORE);

	MPI_Recv_init(in, 4, MPI_INT, previous, 4, WORLD, &requests[0]);
	MPI_Send_init(out, 4, MPI_INT, next, 4, WORLD, &requests[1]);
	for (int i = 0; i < 2; i++) {
		MPI_Startall(2, requests);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	}
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);

	MPI_Message message;
	MPI_Isend(out, 1, MPI_INT, next, 5, WORLD, &requests[1]);
	MPI_Mprobe(previous, 5, WORLD, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
	MPI_Wait(&requests[1], MPI_STATUS_IGNORE);

	MPI_Irecv(in, 1, MPI_INT, previous, 99, WORLD, &requests[0]);
	MPI_Cancel(&requests[0]);
	MPI_Wait(&requests[0], &status);
	MPI_Test_cancelled(&status, &found);
	assert(found && *in == previous);
}

static void use_communicators(void)
{
	MPI_Comm reversed, copy;
	MPI_Comm_split(WORLD, 0, -rank, &reversed);
	MPI_Comm_dup(reversed, &copy);
	int word = rank, sum, all[3];
	MPI_Sendrecv_replace(&word, 1, MPI_INT, size - 1 - next, 6, size - 1 - previous, 6, copy, MPI_STATUS_IGNORE);
	assert(word == previous);
	MPI_Bcast(&word, 1, MPI_INT, 0, reversed);
	MPI_Allreduce(&word, &sum, 1, MPI_INT, MPI_SUM, copy);
	assert(sum == 3);
	MPI_Gather(&rank, 1, MPI_INT, all, 1, MPI_INT, 1, WORLD);
	MPI_Request request;
	MPI_Ibarrier(WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
	assert(MPI_Send(&word, 1, MPI_INT, 1000, 0, copy) != MPI_SUCCESS);
	MPI_Comm_free(&copy);
	MPI_Comm_free(&reversed);
}

static void *receive_in_thread(void *word)
{
	MPI_Recv(word, 1, MPI_INT, previous, 7, WORLD, MPI_STATUS_IGNORE);
	return NULL;
}

int main(void)
{
	int level, word = -1;
	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	assert(size == 3 && level == MPI_THREAD_MULTIPLE && !getenv("TAUT_RUNTIME"));
	next = (rank + 1) % size;
	previous = (rank + size - 1) % size;
	pass_around();
	use_communicators();
	pthread_t thread;
	pthread_create(&thread, NULL, receive_in_thread, &word);
	MPI_Send(&rank, 1, MPI_INT, next, 7, WORLD);
	pthread_join(thread, NULL);
	assert(word == previous);
	MPI_Finalize();
	puts("done");
}

// Two ranks meet the corners of the standard. Each message goes from rank 0 to rank 1, with a tag of its own.
#include <assert.h>
#include <mpi.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wstringop-overflow" // MPICH's MPI_STATUSES_IGNORE is a small address.

static int rank, words[4];

static void send(int count, int tag, MPI_Comm comm)
{
	MPI_Send(words, count, MPI_INT, 1, tag, comm);
}

static void receive(int tag, MPI_Comm comm)
{
	MPI_Recv(words, 4, MPI_INT, 0, tag, comm, MPI_STATUS_IGNORE);
}

// A receive that is too small fails, and still takes its message.
static void truncate_messages(void)
{
	MPI_Request requests[2];
	int ended, indexes[2];
	if (rank == 0) {
		for (int tag = 1; tag <= 4; tag++)
			send(2, tag, WORLD);
		send(1, 5, WORLD);
		return;
	}
	assert(MPI_Recv(words, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS);
	MPI_Irecv(words, 1, MPI_INT, 0, 2, WORLD, &requests[0]);
	assert(MPI_Wait(&requests[0], MPI_STATUS_IGNORE) != MPI_SUCCESS);
	MPI_Irecv(words, 1, MPI_INT, 0, 3, WORLD, &requests[0]);
	assert(MPI_Waitsome(1, requests, &ended, indexes, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
	MPI_Irecv(words + 1, 1, MPI_INT, 0, 5, WORLD, &requests[0]);
	MPI_Irecv(words, 1, MPI_INT, 0, 4, WORLD, &requests[1]);
	assert(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void use_idle_requests(void)
{
	MPI_Request requests[4] = { MPI_REQUEST_NULL };
	int index, ended, indexes[4], is_done;
	MPI_Recv_init(words, 4, MPI_INT, 1 - rank, 6, WORLD, &requests[1]);
	MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
	MPI_Testsome(2, requests, &ended, indexes, MPI_STATUSES_IGNORE);
	assert(index == MPI_UNDEFINED && ended == MPI_UNDEFINED);
	MPI_Start(&requests[1]);
	MPI_Cancel(&requests[1]);
	MPI_Irecv(words, 1, MPI_INT, MPI_PROC_NULL, 6, WORLD, &requests[2]);
	MPI_Isend(words, 1, MPI_INT, MPI_PROC_NULL, 6, WORLD, &requests[3]);
	MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
	MPI_Barrier(WORLD);
	if (rank == 0)
		send(1, 6, WORLD);
	else
		MPI_Start(&requests[1]);
	MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
	MPI_Testany(4, requests, &index, &is_done, MPI_STATUS_IGNORE);
	assert(is_done && index == MPI_UNDEFINED);
	MPI_Request_free(&requests[1]);
}

static void poll_for_late_messages(void)
{
	for (int tag = 7; rank == 0 && tag <= 8; tag++) {
		usleep(100000);
		send(1, tag, WORLD);
	}
	if (rank == 0)
		return;
	MPI_Message message;
	MPI_Request request;
	for (int is_found = 0; !is_found;)
		MPI_Improbe(0, 7, WORLD, &is_found, &message, MPI_STATUS_IGNORE);
	MPI_Imrecv(words, 1, MPI_INT, &message, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Irecv(words, 1, MPI_INT, 0, 8, WORLD, &request);
	for (int is_done = 0; !is_done;)
		MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
	MPI_Request_free(&request);
}

// The ranks begin two copies in opposite orders. The second round gets the handles of the first.
static void copy_communicators(int tag)
{
	MPI_Comm parents[2], copies[2];
	MPI_Request requests[2];
	for (int i = 0; i < 2; i++)
		MPI_Comm_split(WORLD, 0, 0, &parents[i]);
	for (int i = 0; i < 2; i++)
		MPI_Comm_idup(parents[i ^ rank], &copies[i ^ rank], &requests[i]);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	for (int i = 0; i < 2; i++) {
		if (rank == 0)
			send(1, tag + i, copies[i]);
		else
			receive(tag + i, copies[i]);
		MPI_Comm_free(&copies[i]);
		MPI_Comm_free(&parents[i]);
	}
}

static void join_groups(void)
{
	MPI_Comm both, merged;
	MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - rank, 0, &both);
	MPI_Sendrecv(words, 1, MPI_INT, rank ? MPI_PROC_NULL : 0, 13, words + 1, 1, MPI_INT, rank ? 0 : MPI_PROC_NULL,
		     13, both, MPI_STATUS_IGNORE);
	MPI_Bcast(words, 1, MPI_INT, rank ? 0 : MPI_ROOT, both);
	MPI_Intercomm_merge(both, !rank, &merged);
	if (rank == 0)
		MPI_Send(words, 1, MPI_INT, 0, 14, merged);
	else
		MPI_Recv(words, 1, MPI_INT, 1, 14, merged, MPI_STATUS_IGNORE);
	MPI_Gather(rank ? MPI_IN_PLACE : words, rank ? -1 : 1, rank ? MPI_DATATYPE_NULL : MPI_INT, words, rank, MPI_INT,
		   0, merged);
}

// MPI_COMM_WORLD does not exist yet.
static void use_a_session(void)
{
#if MPI_VERSION >= 4
	MPI_Session session;
	MPI_Group group;
	MPI_Comm comm, copy;
	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, "corners", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
	MPI_Comm_split(comm, 0, 0, &copy);
	MPI_Barrier(copy);
	MPI_Comm_free(&copy);
	MPI_Comm_free(&comm);
	MPI_Group_free(&group);
	MPI_Session_finalize(&session);
#endif
}

int main(int count, char **arguments)
{
	if (count > 1) {
		use_a_session();
		return 0;
	}
	MPI_Init(&count, &arguments);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	truncate_messages();
	use_idle_requests();
	poll_for_late_messages();
	copy_communicators(9);
	copy_communicators(11);
	join_groups();
	MPI_Finalize();
}

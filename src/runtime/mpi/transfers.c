// Sends, receives and probes.
#include "runtime/mpi/wrappers.h"

enum manner {
	BLOCKING,
	IMMEDIATE,
	PERSISTENT
};

static void add_send(const struct wait *wait, uint64_t bytes, int peer, int tag, MPI_Comm comm, uint8_t flags,
		     enum manner manner, const MPI_Request *request)
{
	if (peer == MPI_PROC_NULL)
		return;
	const struct communicator *communicator = communicator_of(comm);
	struct event_operation operation = { .kind = RECORD_MESSAGE_SEND,
					     .flags = flags,
					     .communicator = communicator->id,
					     .peer = world_rank(communicator->peers, peer),
					     .tag = (uint32_t)tag,
					     .bytes = bytes };
	if (manner == BLOCKING)
		taut_mpi_add(wait, &operation);
	else
		add_request(wait, *request, operation, NULL, manner == PERSISTENT);
}

static struct event_operation receive_from(int peer, MPI_Comm comm, uint8_t flags)
{
	return (struct event_operation){ .kind = RECORD_MESSAGE_POST,
					 .flags = flags | (peer == MPI_ANY_SOURCE ? OPERATION_ANY_SOURCE : 0),
					 .communicator = communicator_of(comm)->id };
}

static void add_post(const struct wait *wait, int peer, MPI_Comm comm, enum manner manner, MPI_Request request)
{
	if (peer != MPI_PROC_NULL)
		add_request(wait, request, receive_from(peer, comm, 0), communicator_of(comm)->peers,
			    manner == PERSISTENT);
}

static void add_found(const struct wait *wait, int peer, MPI_Comm comm, uint8_t flags, const MPI_Status *status)
{
	add_receipt(wait, receive_from(peer, comm, flags), communicator_of(comm)->peers, status);
}

// clang-format off
#define PEER       int peer, int tag, MPI_Comm comm
#define DATA(T)    T *data, int count, MPI_Datatype type
#define TRANSFER   data, count, type, peer, tag, comm
#define ADD_SEND(flags, manner, request) add_send(&wait, size_in_bytes(count, type), peer, tag, comm, flags, manner, request)

#define SENDS(blocking, immediate, persistent, flags)                                                                  \
	WRAP(blocking, (DATA(const void), PEER), (TRANSFER), ADD_SEND(flags, BLOCKING, NULL))                          \
	WRAP(immediate, (DATA(const void), PEER, MPI_Request *request), (TRANSFER, request),                           \
	     ADD_SEND(flags, IMMEDIATE, request))                                                                      \
	WRAP(persistent, (DATA(const void), PEER, MPI_Request *request), (TRANSFER, request),                          \
	     ADD_SEND(flags, PERSISTENT, request))

SENDS(Send, Isend, Send_init, 0)
SENDS(Rsend, Irsend, Rsend_init, 0)
SENDS(Ssend, Issend, Ssend_init, OPERATION_SYNCHRONOUS)
SENDS(Bsend, Ibsend, Bsend_init, OPERATION_BUFFERED)

WRAP(Irecv, (DATA(void), PEER, MPI_Request *request), (TRANSFER, request),
     add_post(&wait, peer, comm, IMMEDIATE, *request))
WRAP(Recv_init, (DATA(void), PEER, MPI_Request *request), (TRANSFER, request),
     add_post(&wait, peer, comm, PERSISTENT, *request))
// The probe that gave it the message has recorded that.
WRAP(Mrecv, (DATA(void), MPI_Message *message, MPI_Status *status), (data, count, type, message, status), (void)0)

// For a call that ends a receive if `has_found`, and takes `status` last. The true peer and tag are only in there.
#define RECEIVE(name, parameters, arguments, is_test, has_found, flags, also)                                          \
	int wrap_##name parameters                                                                                     \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		if (!taut_mpi_begin(&wait, ROUTINE_##name, CALLER, is_test))                                           \
			return LIBRARY(name) arguments;                                                                \
		MPI_Status own_status;                                                                                 \
		status = status == MPI_STATUS_IGNORE ? &own_status : status;                                           \
		int result = LIBRARY(name) arguments;                                                                  \
		if (result == MPI_SUCCESS && (has_found)) {                                                            \
			also;                                                                                          \
			add_found(&wait, peer, comm, flags, status);                                                   \
		}                                                                                                      \
		taut_mpi_end(&wait, result == MPI_SUCCESS && !(has_found));                                            \
		return result;                                                                                         \
	}

RECEIVE(Recv, (DATA(void), PEER, MPI_Status *status), (TRANSFER, status), false, true, 0, )
RECEIVE(Sendrecv,
	(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag, DATA(void), PEER, MPI_Status *status),
	(out, out_count, out_type, to, out_tag, TRANSFER, status), false, true, 0,
	add_send(&wait, size_in_bytes(out_count, out_type), to, out_tag, comm, 0, BLOCKING, NULL))
RECEIVE(Sendrecv_replace, (DATA(void), int to, int out_tag, PEER, MPI_Status *status),
	(data, count, type, to, out_tag, peer, tag, comm, status), false, true, 0,
	add_send(&wait, size_in_bytes(count, type), to, out_tag, comm, 0, BLOCKING, NULL))
RECEIVE(Probe, (PEER, MPI_Status *status), (peer, tag, comm, status), false, true, OPERATION_PROBE, )
RECEIVE(Iprobe, (PEER, int *found, MPI_Status *status), (peer, tag, comm, found, status), true, *found, OPERATION_PROBE, )
RECEIVE(Mprobe, (PEER, MPI_Message *message, MPI_Status *status), (peer, tag, comm, message, status), false, true, 0, )
RECEIVE(Improbe, (PEER, int *found, MPI_Message *message, MPI_Status *status), (peer, tag, comm, found, message, status),
	true, *found, 0, )
// clang-format on

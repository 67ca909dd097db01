// Sends, receives and probes.
#include "runtime/mpi/wrappers.h"

enum manner {
	BLOCKING,
	IMMEDIATE,
	PERSISTENT
};

static inline void add_send(struct mpi_call *call, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
			    enum act act, enum manner manner, const MPI_Request *request)
{
	if (peer == MPI_PROC_NULL)
		return;
	const struct communicator *communicator = communicator_of(comm);
	struct operation operation = { .act = act,
				       .communicator = communicator->id,
				       .peer = world_rank(communicator->peers, peer),
				       .tag = (uint32_t)tag,
				       .bytes = size_in_bytes(count, type) };
	if (manner == BLOCKING)
		add_operation(call, operation);
	else
		add_request(call, *request, &operation, NULL, manner == PERSISTENT);
}

static enum act receive_from(int peer, bool is_probe)
{
	if (is_probe)
		return peer == MPI_ANY_SOURCE ? ACT_ANY_PROBE : ACT_PROBE;
	return peer == MPI_ANY_SOURCE ? ACT_ANY_RECEIVE : ACT_RECEIVE;
}

static void add_post(struct mpi_call *call, int peer, MPI_Comm comm, enum manner manner, MPI_Request request)
{
	if (peer == MPI_PROC_NULL)
		return;
	const struct communicator *communicator = communicator_of(comm);
	add_request(call, request,
		    &(struct operation){ .act = receive_from(peer, false), .communicator = communicator->id },
		    communicator->peers, manner == PERSISTENT);
}

static void add_found(struct mpi_call *call, int peer, MPI_Comm comm, bool is_probe, const MPI_Status *status)
{
	const struct communicator *communicator = communicator_of(comm);
	add_receipt(call, receive_from(peer, is_probe), communicator->id, 0, communicator->peers, status);
}

// clang-format off
#define PEER       int peer, int tag, MPI_Comm comm
#define DATA(T)    T *data, int count, MPI_Datatype type
#define TRANSFER   data, count, type, peer, tag, comm
#define ADD_SEND(act, manner, request) add_send(&call, count, type, peer, tag, comm, act, manner, request)

#define SENDS(blocking, immediate, persistent, act)                                                                  \
	WRAP(blocking, (DATA(const void), PEER), (TRANSFER), ADD_SEND(act, BLOCKING, NULL))                          \
	WRAP(immediate, (DATA(const void), PEER, MPI_Request *request), (TRANSFER, request),                           \
	     ADD_SEND(act, IMMEDIATE, request))                                                                      \
	WRAP(persistent, (DATA(const void), PEER, MPI_Request *request), (TRANSFER, request),                          \
	     ADD_SEND(act, PERSISTENT, request))

SENDS(Send, Isend, Send_init, ACT_SEND)
SENDS(Rsend, Irsend, Rsend_init, ACT_SEND)
SENDS(Ssend, Issend, Ssend_init, ACT_SYNCHRONOUS_SEND)
SENDS(Bsend, Ibsend, Bsend_init, ACT_BUFFERED_SEND)

WRAP(Irecv, (DATA(void), PEER, MPI_Request *request), (TRANSFER, request),
     add_post(&call, peer, comm, IMMEDIATE, *request))
WRAP(Recv_init, (DATA(void), PEER, MPI_Request *request), (TRANSFER, request),
     add_post(&call, peer, comm, PERSISTENT, *request))
// The probe that gave these the message has recorded that.
WRAP(Mrecv, (DATA(void), MPI_Message *message, MPI_Status *status), (data, count, type, message, status), (void)0)
WRAP(Imrecv, (DATA(void), MPI_Message *message, MPI_Request *request), (data, count, type, message, request),
     add_request(&call, *request, &(struct operation){ .act = ACT_POST }, NULL, false))

// For a call that ends a receive if `has_found`, and takes `status` last. The true peer and tag are only in there.
#define RECEIVE(name, parameters, arguments, is_test, has_found, is_probe, also)                                          \
	int wrap_##name parameters                                                                                     \
	{                                                                                                              \
		struct mpi_call call;                                                                                      \
		if (!taut_mpi_begin(&call, ROUTINE_##name, CALLER, is_test))                                           \
			return LIBRARY(name) arguments;                                                                \
		MPI_Status own_status;                                                                                 \
		status = status == MPI_STATUS_IGNORE ? &own_status : status;                                           \
		int result = LIBRARY(name) arguments;                                                                  \
		if (has_happened(result) && (has_found)) {                                                             \
			also;                                                                                          \
			add_found(&call, peer, comm, is_probe, status);                                                   \
		}                                                                                                      \
		taut_mpi_end(&call, result == MPI_SUCCESS && !(has_found));                                            \
		return result;                                                                                         \
	}

RECEIVE(Recv, (DATA(void), PEER, MPI_Status *status), (TRANSFER, status), false, true, false, )
RECEIVE(Sendrecv,
	(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag, DATA(void), PEER, MPI_Status *status),
	(out, out_count, out_type, to, out_tag, TRANSFER, status), false, true, false,
	add_send(&call, out_count, out_type, to, out_tag, comm, ACT_SEND, BLOCKING, NULL))
RECEIVE(Sendrecv_replace, (DATA(void), int to, int out_tag, PEER, MPI_Status *status),
	(data, count, type, to, out_tag, peer, tag, comm, status), false, true, false,
	add_send(&call, count, type, to, out_tag, comm, ACT_SEND, BLOCKING, NULL))
RECEIVE(Probe, (PEER, MPI_Status *status), (peer, tag, comm, status), false, true, true, )
RECEIVE(Iprobe, (PEER, int *found, MPI_Status *status), (peer, tag, comm, found, status), true, *found, true, )
RECEIVE(Mprobe, (PEER, MPI_Message *message, MPI_Status *status), (peer, tag, comm, message, status), false, true, false, )
RECEIVE(Improbe, (PEER, int *found, MPI_Message *message, MPI_Status *status), (peer, tag, comm, found, message, status),
	true, *found, false, )
// clang-format on

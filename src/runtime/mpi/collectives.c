// Collective operations, blocking and not.
#include "runtime/mpi/wrappers.h"

void add_collective(struct mpi_call *call, struct communicator *communicator, enum collective_pattern pattern, int root,
		    uint64_t bytes, const MPI_Request *request)
{
	struct operation operation = { .act = ACT_ALL + (communicator->is_inter ? PATTERN_LOOSE : pattern),
				       .communicator = communicator->id,
				       .peer = world_rank(communicator->peers, root),
				       .tag = ++communicator->collective_count,
				       .bytes = bytes };
	if (request)
		add_request(call, *request, &operation, NULL, false);
	else
		add_operation(call, operation);
}

// A collective without data need not wait for anyone.
static enum collective_pattern unless_empty(enum collective_pattern pattern, uint64_t bytes)
{
	return bytes ? pattern : PATTERN_LOOSE;
}

static uint64_t sum_of_bytes(int size, const int *counts, const MPI_Datatype *types, bool has_one_type)
{
	int64_t count = 0;
	uint64_t bytes = 0;
	for (int i = 0; i < size; i++) {
		count += counts[i];
		bytes += has_one_type ? 0 : size_in_bytes(counts[i], types[i]);
	}
	return has_one_type ? size_in_bytes(count, *types) : bytes;
}

#define UNWRAPPED(...) __VA_ARGS__
// `pattern` may use `bytes`, and both may use `group`, the communicator. Between two groups other arguments count than
// within one, so the bytes are not worked out there.
#define ADD(pattern, root, own_bytes, request)                                                                         \
	({                                                                                                             \
		struct communicator *group = communicator_of(comm);                                                    \
		uint64_t bytes = group->is_inter ? 0 : (own_bytes);                                                    \
		add_collective(&call, group, pattern, root, bytes, request);                                           \
	})
#define COLLECTIVE(name, other_name, parameters, arguments, pattern, root, own_bytes)                                  \
	WRAP_IF(has_happened(result), name, (UNWRAPPED parameters, MPI_Comm comm), (UNWRAPPED arguments, comm),        \
		ADD(pattern, root, own_bytes, NULL))                                                                   \
	WRAP(other_name, (UNWRAPPED parameters, MPI_Comm comm, MPI_Request * request),                                 \
	     (UNWRAPPED arguments, comm, request), ADD(pattern, root, own_bytes, request))

// clang-format off
#define OUT           const void *out, int out_count, MPI_Datatype out_type
#define OUT_VARYING   const void *out, const int *out_counts, const int *out_places, MPI_Datatype out_type
#define OUT_MIXED(T)  const void *out, const int *out_counts, const T *out_places, const MPI_Datatype *out_type
#define IN            void *in, int in_count, MPI_Datatype in_type
#define IN_VARYING    void *in, const int *in_counts, const int *in_places, MPI_Datatype in_type
#define IN_MIXED(T)   void *in, const int *in_counts, const T *in_places, const MPI_Datatype *in_type
#define REDUCED       const void *out, void *in, int in_count, MPI_Datatype in_type, MPI_Op op
#define OUTS          out, out_count, out_type
#define OUTS_VARYING  out, out_counts, out_places, out_type
#define INS           in, in_count, in_type
#define INS_VARYING   in, in_counts, in_places, in_type
#define REDUCEDS      out, in, in_count, in_type, op

#define OUT_BYTES     size_in_bytes(out_count, out_type)
#define IN_BYTES      size_in_bytes(in_count, in_type)
#define OWN_IN_BYTES  size_in_bytes(in_counts[group->rank], in_type)
#define EVERYONE      unless_empty(PATTERN_ALL, bytes)

WRAP(Barrier, (MPI_Comm comm), (comm), ADD(PATTERN_ALL, 0, 0, NULL))
WRAP(Ibarrier, (MPI_Comm comm, MPI_Request *request), (comm, request), ADD(PATTERN_ALL, 0, 0, request))

COLLECTIVE(Bcast, Ibcast, (IN, int root), (INS, root), unless_empty(PATTERN_FROM_ROOT, bytes), root, IN_BYTES)
COLLECTIVE(Scatter, Iscatter, (OUT, IN, int root), (OUTS, INS, root), unless_empty(PATTERN_FROM_ROOT, bytes), root,
	   in == MPI_IN_PLACE ? OUT_BYTES : IN_BYTES)
COLLECTIVE(Scatterv, Iscatterv, (OUT_VARYING, IN, int root), (OUTS_VARYING, INS, root), PATTERN_FROM_ROOT, root,
	   in == MPI_IN_PLACE ? size_in_bytes(out_counts[group->rank], out_type) : IN_BYTES)

COLLECTIVE(Gather, Igather, (OUT, IN, int root), (OUTS, INS, root), unless_empty(PATTERN_TO_ROOT, bytes), root,
	   out == MPI_IN_PLACE ? IN_BYTES : OUT_BYTES)
COLLECTIVE(Gatherv, Igatherv, (OUT, IN_VARYING, int root), (OUTS, INS_VARYING, root), PATTERN_TO_ROOT, root,
	   out == MPI_IN_PLACE ? OWN_IN_BYTES : OUT_BYTES)
COLLECTIVE(Reduce, Ireduce, (REDUCED, int root), (REDUCEDS, root), unless_empty(PATTERN_TO_ROOT, bytes), root, IN_BYTES)

COLLECTIVE(Allreduce, Iallreduce, (REDUCED), (REDUCEDS), EVERYONE, 0, IN_BYTES)
COLLECTIVE(Allgather, Iallgather, (OUT, IN), (OUTS, INS), EVERYONE, 0, IN_BYTES)
COLLECTIVE(Alltoall, Ialltoall, (OUT, IN), (OUTS, INS), EVERYONE, 0, IN_BYTES * (uint64_t)group->size)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, (REDUCED), (REDUCEDS), EVERYONE, 0, IN_BYTES)
COLLECTIVE(Scan, Iscan, (REDUCED), (REDUCEDS), PATTERN_PREFIX, 0, IN_BYTES)
COLLECTIVE(Exscan, Iexscan, (REDUCED), (REDUCEDS), PATTERN_PREFIX, 0, IN_BYTES)

COLLECTIVE(Allgatherv, Iallgatherv, (OUT, IN_VARYING), (OUTS, INS_VARYING), PATTERN_LOOSE, 0, OWN_IN_BYTES)
COLLECTIVE(Alltoallv, Ialltoallv, (OUT_VARYING, IN_VARYING), (OUTS_VARYING, INS_VARYING), PATTERN_LOOSE, 0,
	   sum_of_bytes(group->size, in_counts, &in_type, true))
COLLECTIVE(Alltoallw, Ialltoallw, (OUT_MIXED(int), IN_MIXED(int)), (OUTS_VARYING, INS_VARYING), PATTERN_LOOSE, 0,
	   sum_of_bytes(group->size, in_counts, in_type, false))
COLLECTIVE(Reduce_scatter, Ireduce_scatter, (const void *out, void *in, const int *in_counts, MPI_Datatype in_type, MPI_Op op),
	   (out, in, in_counts, in_type, op), PATTERN_LOOSE, 0, OWN_IN_BYTES)

COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, (OUT, IN), (OUTS, INS), PATTERN_LOOSE, 0, 0)
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, (OUT, IN_VARYING), (OUTS, INS_VARYING), PATTERN_LOOSE, 0, 0)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, (OUT, IN), (OUTS, INS), PATTERN_LOOSE, 0, 0)
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, (OUT_VARYING, IN_VARYING), (OUTS_VARYING, INS_VARYING),
	   PATTERN_LOOSE, 0, 0)
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, (OUT_MIXED(MPI_Aint), IN_MIXED(MPI_Aint)),
	   (OUTS_VARYING, INS_VARYING), PATTERN_LOOSE, 0, 0)
// clang-format on

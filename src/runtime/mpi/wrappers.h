// What the wrappers for one MPI library share. They are compiled against its mpi.h, and send no message of their own,
// so ranks that are recorded and ranks that are not can run together. Each has one shape:
//
//	struct mpi_call call;
//	if (!BEGIN(Name))
//		return LIBRARY(Name)(...);
//	int result = LIBRARY(Name)(...);
//	if (result == MPI_SUCCESS)
//		... add what it did, asking MPI only about arguments that the call has just accepted ...
//	return end_call(&call, result);
#pragma once

#include "runtime/mpi/binding.h"

#include <mpi.h>

#pragma GCC visibility push(hidden)

#define AS_WRAPPER(name, argument_count) extern __typeof__(MPI_##name) wrap_##name;
TAUT_ROUTINES(AS_WRAPPER)

extern void *const *library_functions;
#define LIBRARY(name) ((__typeof__(&MPI_##name))library_functions[ROUTINE_##name])
#define CALLER ((uint64_t)(uintptr_t)__builtin_return_address(0))
#define BEGIN(name) taut_mpi_begin(&call, ROUTINE_##name, CALLER, false)
#define BEGIN_TEST(name) taut_mpi_begin(&call, ROUTINE_##name, CALLER, true)

// The whole of a wrapper whose call, if it succeeds, is followed by the statement `then`.
#define WRAP(name, parameters, arguments, then) WRAP_IF(result == MPI_SUCCESS, name, parameters, arguments, then)
#define WRAP_IF(condition, name, parameters, arguments, then)                                                          \
	int wrap_##name parameters                                                                                     \
	{                                                                                                              \
		struct mpi_call call;                                                                                  \
		if (!BEGIN(name))                                                                                      \
			return LIBRARY(name) arguments;                                                                \
		int result = LIBRARY(name) arguments;                                                                  \
		if (condition)                                                                                         \
			then;                                                                                          \
		return end_call(&call, result);                                                                        \
	}

static inline bool is_of_class(int error, int wanted)
{
	int class = MPI_SUCCESS;
	// A callback of the program's may have returned any number, and asking about that would be fatal.
	if (error > 0 && error <= MPI_ERR_LASTCODE)
		PMPI_Error_class(error, &class);
	return class == wanted;
}

// A receive that is too small fails, but has taken its message.
static inline bool has_happened(int result)
{
	return result == MPI_SUCCESS || is_of_class(result, MPI_ERR_TRUNCATE);
}

static inline void add_operation(struct mpi_call *call, struct operation operation)
{
	if (call->has_operation)
		taut_mpi_flush(call);
	call->operation = operation;
	call->has_operation = true;
}

static inline int end_call(const struct mpi_call *call, int result)
{
	taut_mpi_end(call, false);
	return result;
}

static inline uint64_t size_in_bytes(int64_t count, MPI_Datatype type)
{
	MPI_Count size = 0;
	if (count > 0)
		PMPI_Type_size_x(type, &size);
	return count > 0 && size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

// table.c: hash tables that hold what begins with an entry. Of equal keys, the latest is found.
struct entry {
	uint64_t key;
	struct entry *next;
};

enum {
	TABLE_BITS = 12
};

struct table {
	struct entry *buckets[1 << TABLE_BITS];
};

extern bool calls_overlap; // Several threads may be inside MPI at once, or that is not known yet.
void table_put(struct table *table, struct entry *entry);
void *table_find(struct table *table, uint64_t key);
void *table_take(struct table *table, uint64_t key);

// communicators.c. The ranks that a communicator's peers have among all ranks; kept for ever.
struct group {
	struct entry entry;
	_Atomic uint32_t made; // Communicators of just these members, which no parent numbered.
	int size;
	int ranks[];
};

struct communicator {
	struct entry entry;
	uint64_t id;
	struct group *members;     // Of both sides, for one that joins two groups.
	const struct group *peers; // NULL where a peer's rank is its own.
	int rank, size;
	uint32_t collective_count;
	bool is_inter;
};

// Never NULL. One whose making was not seen is added now.
struct communicator *communicator_of(MPI_Comm handle);

static inline uint32_t world_rank(const struct group *peers, int rank)
{
	return !peers ? (uint32_t)rank : rank >= 0 && rank < peers->size ? (uint32_t)peers->ranks[rank] : UINT32_MAX;
}

// collectives.c. `request` is NULL for a blocking call.
void add_collective(struct mpi_call *call, struct communicator *communicator, enum collective_pattern pattern, int root,
		    uint64_t bytes, const MPI_Request *request);

// requests.c. Remembers what the request stands for and, unless it is persistent, records that it begins.
void add_request(struct mpi_call *call, MPI_Request handle, const struct operation *operation,
		 const struct group *peers, bool is_persistent);
// Records a receive or a probe that has ended so.
void add_receipt(struct mpi_call *call, uint64_t act, uint64_t communicator, uint64_t request,
		 const struct group *peers, const MPI_Status *status);

#pragma GCC visibility pop

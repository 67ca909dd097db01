// How the three parts meet: the preloaded front, the wrappers for one MPI library, and the runtime.
#pragma once

#include "format/routines.h"
#include "runtime/waits.h"

// The wrappers for a library lie beside the front, under this and the library's soname.
#define MPI_WRAPPERS_PREFIX "libtaut-for-"

// What a call did: see EVENT_OPERATION. All are words, since a wide copy of narrow fields waits for their stores.
struct operation {
	uint64_t act, communicator, peer, tag, bytes, request;
};

struct mpi_call {
	struct wait wait;
	bool has_operation;
	struct operation operation; // The latest, which is recorded together with the call's end.
};

#pragma GCC visibility push(default)

// In the wrappers: takes the library's own functions, which must last, and fills in the wrappers. Both by routine.
void taut_mpi_bind(void *const *real_functions, void **wrappers);

// In the runtime. Between these two calls it records nothing of what the library does. The first returns false, and
// the others must not be called, inside another MPI call.
bool taut_mpi_begin(struct mpi_call *call, enum routine routine, uint64_t site, bool is_test);
void taut_mpi_end(const struct mpi_call *call, bool has_failed_test);
// Records the call's operation now, to make room for another.
void taut_mpi_flush(const struct mpi_call *call);
// The program uses a library for which there are no wrappers.
void taut_mpi_note_unwrapped(const char *soname);

#pragma GCC visibility pop

// How the three parts meet: the preloaded front, the wrappers for one MPI library, and the runtime.
#pragma once

#include "format/routines.h"
#include "runtime/waits.h"

// The wrappers for a library lie beside the front, under this and the library's soname.
#define MPI_WRAPPERS_PREFIX "libtaut-for-"

#pragma GCC visibility push(default)

// In the wrappers: takes the library's own functions, which must last, and fills in the wrappers. Both by routine.
void taut_mpi_bind(void *const *real_functions, void **wrappers);

// In the runtime. Between these two calls it records nothing of what the library does. The first returns false, and
// the others must not be called, inside another MPI call.
bool taut_mpi_begin(struct wait *wait, enum routine routine, uint64_t site, bool is_test);
void taut_mpi_end(const struct wait *wait, bool has_failed_test);
void taut_mpi_add(const struct wait *wait, const struct event_operation *operation);
// The program uses a library for which there are no wrappers.
void taut_mpi_note_unwrapped(const char *soname);

#pragma GCC visibility pop

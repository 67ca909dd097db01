// How the runtime gets into a program through its environment, and out of that environment again. Signal-safe.
#pragma once

#include "format/shared_memory.h"

// What a new program needs in order to join the recording.
struct invitation {
	uint64_t segment, secret;
	struct event_parent parent;
	const char *library_path; // Without spaces or colons.
};

// Whether the environment invites to a recording already, as that of a nested taut's program does.
bool preload_is_present(char *const *environment);

struct launched_rank {
	uint64_t number, size; // The size is 0 where the launcher does not say.
};

// Whether the environment is one that an MPI launcher has made for a rank. Such a program gets the MPI wrappers too.
bool preload_find_rank(char *const *environment, struct launched_rank *rank);

// The room that preload_add() needs. `environment` may be NULL.
size_t preload_size_bytes(char *const *environment, const char *library_path);

// Builds in `room` the environment with the runtime added. The original entries are shared, not copied.
char **preload_add(char *const *environment, const struct invitation *invitation, void *room, size_t room_bytes);

// Undoes preload_add() in place, and returns whether there was anything to undo. The path stays in the old entry.
bool preload_remove(char **environment, struct invitation *invitation);

// Whether the program at `path` would load the runtime, and so clean its environment. Static, setuid, 32-bit and musl
// programs would not. With a `search_path`, a name without a slash is looked up in it as by execvp.
enum entrance {
	ENTRANCE_OPEN,
	ENTRANCE_CLOSED,
	ENTRANCE_MISSING // There is no such program.
};
enum entrance preload_entrance(const char *path, const char *search_path);

// The PATH in `environment`, or execvp's default.
const char *preload_search_path(char *const *environment);

// Names a socket by its addresses, and finds what its two ends have in common.
#pragma once

#include "format/shared_memory.h"
#include "runtime/text.h"

#include <sys/socket.h>

// `target`, which may be NULL, stands in for the peer's address while the connection is under way. `name` stays empty
// for a socket without addresses.
struct event_descriptor socket_describe(int fd, enum socket_role role, const struct sockaddr *target,
					socklen_t target_bytes, struct text *name);

// What each descriptor refers to. The kernel is asked once, and the answer kept until the descriptor is closed.
// None of these changes errno.
#pragma once

#include "runtime/waits.h"

#include <sys/socket.h>

// 0 if the descriptor is not open, or nothing is being recorded.
uint64_t descriptor_key(int fd);

// Whether this end of a pipe can be written.
bool descriptor_is_writable_end(int fd);

// Starts a wait on a descriptor. A read of a signalfd is a wait for a signal.
void descriptor_wait_begin(struct wait *wait, enum call call, int fd, uint64_t site);

// A receive that consumes nothing from the stream is a poll of that one descriptor.
static inline enum call descriptor_receive_call(int flags, bool has_room)
{
	return flags & (MSG_PEEK | MSG_ERRQUEUE) || !has_room ? CALL_POLL : CALL_READ;
}

// Call before locking or unlocking a file. Unlocking it, or closing it once it has been locked, is a wake-up on it.
void descriptor_locking(int fd);
void descriptor_unlocking(int fd, uint64_t site);

// The descriptor has just been opened, or closed. Returns `fd`, which may be negative.
int descriptor_forget(int fd);

// The same, for one of the kinds that all share one inode.
int descriptor_made(int fd, enum object_kind kind);

// `copy` now refers to the same as `original`. Returns `copy`, which may be negative.
int descriptor_copied(int original, int copy);

// The socket has just been connected or accepted. `target` is where a connection still under way is going.
uint64_t descriptor_connected(int fd, enum socket_role role, const struct sockaddr *target, socklen_t target_bytes);

// Call before closing. Records the closing of a writable end, and forgets the descriptors.
void descriptor_closing(int fd, uint64_t site);
void descriptors_closing(unsigned first, unsigned last, uint64_t site);

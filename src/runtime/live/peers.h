// Whether a wait was for another of the program's threads, in any process, or for the outside. A thread that is woken
// by another owes nothing for the time that it was blocked; one that waited for the outside still does.
#pragma once

#include "runtime/waits.h"

#pragma GCC visibility push(hidden)

enum waker {
	WAKER_THREAD,
	WAKER_OUTSIDE,
	WAKER_EITHER, // Only the end of the wait will tell.
};

// Also notes which end of a stream the caller is at.
enum waker peers_expect(const struct wait *wait);

bool peers_was_outside(const struct wait *wait, enum status status, uint64_t value, uint64_t object,
		       uint64_t began_ticks, uint64_t now);

// The caller is about to do what might end another's poll or its wait for a signal.
void peers_note_gift(uint64_t now);
void peers_note_transfer(uint64_t key, uint64_t now);

void peers_note_close(uint64_t key);
void peers_pair(uint64_t key, uint64_t other_key);

#pragma GCC visibility pop

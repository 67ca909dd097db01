// The records around a call that may block. None of these changes errno.
#pragma once

#include "runtime/thread.h"

#include <sys/uio.h>
#include <time.h>

enum {
	SHORTEST_CLOCKED_WAIT_US = 5
};

struct wait {
	enum call call;
	enum object_kind kind;
	uint64_t object, site;
	uint64_t other;                  // A condition's mutex, or the pthread_t to join.
	const struct timespec *deadline; // If the call named a point in time.
	int64_t timeout_ns;              // If a sleep or a poll named a length.

	uint32_t number; // Set by wait_begin(); 0 if the wait is not recorded.
	uint64_t ticks;
};

void wait_begin(struct wait *wait);

// `object` is the key of a new descriptor or the id of a child, if the call gave one.
void wait_end(const struct wait *wait, enum status status, uint64_t value, uint64_t object);

// Ends a call that found nothing to do. A rapid run of these at one site becomes a single wait.
void wait_end_fruitless(const struct wait *wait, enum status status);

// For a call that returns 0 or an error number; returns that.
int wait_end_with_error(const struct wait *wait, int error);

// For a C11 call, which returns thrd_success or the like; returns that.
int wait_end_with_c11_result(const struct wait *wait, int result);

// For a call that returns a count, or -1 and sets errno; returns that.
long wait_end_with_count(const struct wait *wait, long count);

// The same for a read or a write of `buffer`, which may be NULL. On an eventfd or a signalfd, the number in it is what
// counts.
long wait_end_with_transfer(const struct wait *wait, long count, const void *buffer);

// The buffer to give it for a vector that the kernel has accepted.
static inline const void *vector_start(const struct iovec *vector)
{
	return vector->iov_len >= sizeof(uint64_t) ? vector->iov_base : NULL;
}

// Whether glibc accepts these. If not, it fails before it looks at the lock, and so trying that first would be wrong.
static inline bool is_valid_deadline(clockid_t clock, const struct timespec *deadline)
{
	return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) &&
	       (!deadline || (unsigned long)deadline->tv_nsec < 1000000000);
}

// 0 for NULL, and for a time that is unreadable, negative or absurdly far.
int64_t timespec_ns(const struct timespec *time);

enum status status_of_error(int error);

// A try at a lock or a semaphore failed.
void waits_count_try(enum object_kind kind, const volatile void *object, uint64_t site);

// Takes an entered thread.
void waits_record_repeat(struct thread *thread);

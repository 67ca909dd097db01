// poll, select and epoll.
#include "runtime/descriptors.h"
#include "runtime/real.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

int __poll_chk(struct pollfd *fds, nfds_t count, int timeout_ms, size_t room);
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask, size_t room);

// With no descriptor and a time limit, the call is a sleep; unless it also changes the signal mask, as make's does to
// wait for SIGCHLD.
IN_WRAPPER void begin_poll(struct wait *wait, int first_fd, int64_t timeout_ns, bool may_be_sleep)
{
	uint64_t key = descriptor_key(first_fd);
	*wait = (struct wait){ .call = may_be_sleep && timeout_ns > 0 && first_fd < 0 ? CALL_SLEEP : CALL_POLL,
			       .kind = key_kind(key),
			       .object = key,
			       .site = SITE,
			       .timeout_ns = timeout_ns > 0 ? timeout_ns : 0 };
	wait_begin(wait);
}

static int end_poll(const struct wait *wait, int ready)
{
	if (ready != 0 || wait->call == CALL_SLEEP)
		return (int)wait_end_with_count(wait, ready);
	wait_end_fruitless(wait, STATUS_TIMEOUT);
	return ready;
}

// glibc declares the array write-only, which makes compilers take it for uninitialised.
static __attribute__((noinline)) int first_polled(struct pollfd *fds, nfds_t count)
{
	for (nfds_t i = 0; i < count && thread_can_read(&fds[i], sizeof *fds); i++)
		if (fds[i].fd >= 0)
			return fds[i].fd;
	return -1;
}

static unsigned long word_of(const fd_set *set, int word)
{
	return set && thread_can_read(&set->fds_bits[word], sizeof(fd_mask)) ? (unsigned long)set->fds_bits[word] : 0;
}

// Sets may be shorter than an fd_set, or longer, and the kernel reads no further than the descriptors that are open.
static int first_selected(int limit, const fd_set *reading, const fd_set *writing)
{
	for (int word = 0; word * NFDBITS < limit && word * NFDBITS < FD_SETSIZE; word++) {
		unsigned long bits = word_of(reading, word) | word_of(writing, word);
		if (bits)
			return word * NFDBITS + __builtin_ctzl(bits);
	}
	return -1;
}

static int64_t ms_ns(int milliseconds)
{
	return milliseconds * INT64_C(1000000);
}

static int64_t timeval_ns(const struct timeval *time)
{
	return time && thread_can_read(time, sizeof *time)
		       ? timespec_ns(&(struct timespec){ time->tv_sec, time->tv_usec % 1000000 * 1000 })
		       : 0;
}

#define WRAP_POLL(name, first_fd, timeout_ns, may_be_sleep, parameters, arguments)                                     \
	WRAPPER int name parameters                                                                                    \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		begin_poll(&wait, first_fd, timeout_ns, may_be_sleep);                                                 \
		return end_poll(&wait, REAL(name) arguments);                                                          \
	}

// clang-format off
WRAP_POLL(poll, first_polled(fds, count), ms_ns(timeout_ms), true, (struct pollfd *fds, nfds_t count, int timeout_ms),
	  (fds, count, timeout_ms))
WRAP_POLL(__poll_chk, first_polled(fds, count), ms_ns(timeout_ms), true,
	  (struct pollfd *fds, nfds_t count, int timeout_ms, size_t room), (fds, count, timeout_ms, room))
WRAP_POLL(ppoll, first_polled(fds, count), timespec_ns(timeout), !mask,
	  (struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
	  (fds, count, timeout, mask))
WRAP_POLL(__ppoll_chk, first_polled(fds, count), timespec_ns(timeout), !mask,
	  (struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask, size_t room),
	  (fds, count, timeout, mask, room))
WRAP_POLL(select, first_selected(limit, reading, writing), timeval_ns(timeout), !failing,
	  (int limit, fd_set *reading, fd_set *writing, fd_set *failing, struct timeval *timeout),
	  (limit, reading, writing, failing, timeout))
WRAP_POLL(pselect, first_selected(limit, reading, writing), timespec_ns(timeout), !failing && !mask,
	  (int limit, fd_set *reading, fd_set *writing, fd_set *failing, const struct timespec *timeout,
	   const sigset_t *mask),
	  (limit, reading, writing, failing, timeout, mask))
WRAP_POLL(epoll_wait, fd, ms_ns(timeout_ms), false,
	  (int fd, struct epoll_event *events, int room, int timeout_ms),
	  (fd, events, room, timeout_ms))
WRAP_POLL(epoll_pwait, fd, ms_ns(timeout_ms), false,
	  (int fd, struct epoll_event *events, int room, int timeout_ms, const sigset_t *mask),
	  (fd, events, room, timeout_ms, mask))
#if __GLIBC_PREREQ(2, 35)
WRAP_POLL(epoll_pwait2, fd, timespec_ns(timeout), false,
	  (int fd, struct epoll_event *events, int room, const struct timespec *timeout, const sigset_t *mask),
	  (fd, events, room, timeout, mask))
#endif
// clang-format on

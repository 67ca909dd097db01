// Making sockets, and the forms of reading and writing that only they have.
#include "runtime/descriptors.h"
#include "runtime/real.h"

#include <errno.h>

ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t room, int flags);
ssize_t __recvfrom_chk(int fd, void *buffer, size_t size, size_t room, int flags, __SOCKADDR_ARG from,
		       socklen_t *from_bytes);

IN_WRAPPER void begin_receive(struct wait *wait, int fd, int flags, bool has_room)
{
	descriptor_wait_begin(wait, descriptor_receive_call(flags, has_room), fd, SITE);
}

static ssize_t end_receive(const struct wait *wait, ssize_t count)
{
	wait_end_with_count(wait, wait->call == CALL_POLL && count >= 0 ? 1 : count);
	return count;
}

#define WRAP_RECEIVE(name, has_room, parameters, arguments)                                                            \
	WRAPPER ssize_t name parameters                                                                                \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		begin_receive(&wait, fd, flags, has_room);                                                             \
		return end_receive(&wait, REAL(name) arguments);                                                       \
	}

#define WRAP_SEND(name, parameters, arguments)                                                                         \
	WRAPPER ssize_t name parameters                                                                                \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		descriptor_wait_begin(&wait, CALL_WRITE, fd, SITE);                                                    \
		return wait_end_with_count(&wait, REAL(name) arguments);                                               \
	}

// clang-format off
WRAP_RECEIVE(recv, size, (int fd, void *buffer, size_t size, int flags), (fd, buffer, size, flags))
WRAP_RECEIVE(__recv_chk, size, (int fd, void *buffer, size_t size, size_t room, int flags),
	     (fd, buffer, size, room, flags))
WRAP_RECEIVE(recvfrom, size, (int fd, void *buffer, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *from_bytes),
	     (fd, buffer, size, flags, from, from_bytes))
WRAP_RECEIVE(__recvfrom_chk, size,
	     (int fd, void *buffer, size_t size, size_t room, int flags, __SOCKADDR_ARG from, socklen_t *from_bytes),
	     (fd, buffer, size, room, flags, from, from_bytes))
WRAP_RECEIVE(recvmsg, true, (int fd, struct msghdr *message, int flags), (fd, message, flags))
WRAP_SEND(send, (int fd, const void *buffer, size_t size, int flags), (fd, buffer, size, flags))
WRAP_SEND(sendto, (int fd, const void *buffer, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t to_bytes),
	  (fd, buffer, size, flags, to, to_bytes))
WRAP_SEND(sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags))
// clang-format on

static ssize_t total_bytes(const struct mmsghdr *messages, int count)
{
	ssize_t total = count < 0 ? -1 : 0;
	for (int i = 0; i < count; i++)
		total += messages[i].msg_len;
	return total;
}

WRAPPER int recvmmsg(int fd, struct mmsghdr *messages, unsigned room, int flags, struct timespec *timeout)
{
	struct wait wait;
	begin_receive(&wait, fd, flags, room);
	int count = REAL(recvmmsg)(fd, messages, room, flags, timeout);
	end_receive(&wait, total_bytes(messages, count));
	return count;
}

WRAPPER int sendmmsg(int fd, struct mmsghdr *messages, unsigned offered, int flags)
{
	struct wait wait;
	descriptor_wait_begin(&wait, CALL_WRITE, fd, SITE);
	int count = REAL(sendmmsg)(fd, messages, offered, flags);
	wait_end_with_count(&wait, total_bytes(messages, count));
	return count;
}

WRAPPER int socket(int family, int type, int protocol)
{
	return descriptor_forget(REAL(socket)(family, type, protocol));
}

WRAPPER int socketpair(int family, int type, int protocol, int ends[2])
{
	int result = REAL(socketpair)(family, type, protocol, ends);
	if (result == 0)
		thread_record(EVENT_PAIR, OBJECT_SOCKET, 0, descriptor_key(descriptor_forget(ends[0])),
			      descriptor_key(descriptor_forget(ends[1])));
	return result;
}

WRAPPER int connect(int fd, __CONST_SOCKADDR_ARG target, socklen_t target_bytes)
{
	struct wait wait;
	descriptor_wait_begin(&wait, CALL_CONNECT, fd, SITE);
	int result = (int)wait_end_with_count(&wait, REAL(connect)(fd, target, target_bytes));
	if (result == 0 || errno == EINPROGRESS || errno == EINTR)
		descriptor_connected(fd, SOCKET_CONNECTED, target.__sockaddr__, target_bytes);
	return result;
}

static int end_accept(const struct wait *wait, int fd)
{
	if (fd < 0)
		return (int)wait_end_with_count(wait, fd);
	wait_end(wait, STATUS_OK, 0, descriptor_connected(fd, SOCKET_ACCEPTED, NULL, 0));
	return fd;
}

WRAPPER int accept(int fd, __SOCKADDR_ARG from, socklen_t *from_bytes)
{
	struct wait wait;
	descriptor_wait_begin(&wait, CALL_ACCEPT, fd, SITE);
	return end_accept(&wait, REAL(accept)(fd, from, from_bytes));
}

WRAPPER int accept4(int fd, __SOCKADDR_ARG from, socklen_t *from_bytes, int flags)
{
	struct wait wait;
	descriptor_wait_begin(&wait, CALL_ACCEPT, fd, SITE);
	return end_accept(&wait, REAL(accept4)(fd, from, from_bytes, flags));
}

// It has an address from here on, which is a better name than any it had.
WRAPPER int listen(int fd, int backlog)
{
	return REAL(listen)(descriptor_forget(fd), backlog);
}

WRAPPER int shutdown(int fd, int how)
{
	uint64_t key = how == SHUT_RD ? 0 : descriptor_key(fd);
	if (key_kind(key) == OBJECT_SOCKET)
		thread_record(EVENT_CLOSE, OBJECT_SOCKET, 0, key, SITE);
	return REAL(shutdown)(fd, how);
}

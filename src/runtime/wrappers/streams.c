// Reading and writing. The byte counts must be exact, because a read is matched with a write by its offset.
#include "runtime/descriptors.h"
#include "runtime/real.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room);
ssize_t __pread_chk(int fd, void *buffer, size_t size, off_t offset, size_t room);
ssize_t __pread64_chk(int fd, void *buffer, size_t size, off_t offset, size_t room);

// A read of no bytes must not look like the end of the stream, so it is not recorded.
#define WRAP_TRANSFER(name, call, amount, first_bytes, parameters, arguments)                                          \
	WRAPPER ssize_t name parameters                                                                                \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		descriptor_wait_begin(&wait, call, (amount) ? fd : -1, SITE);                                          \
		ssize_t count = REAL(name) arguments;                                                                  \
		return wait_end_with_transfer(&wait, count, count > 0 ? (first_bytes) : NULL);                         \
	}
#define WRAP_BUFFER(name, call, parameters, arguments) WRAP_TRANSFER(name, call, size, buffer, parameters, arguments)
#define WRAP_VECTOR(name, call, parameters, arguments)                                                                 \
	WRAP_TRANSFER(name, call, parts, vector_start(vector), parameters, arguments)
#define WRAP_BUFFER_AT(name, call, pointer_type)                                                                       \
	WRAP_BUFFER(name, call, (int fd, pointer_type buffer, size_t size, off_t offset), (fd, buffer, size, offset))
#define WRAP_VECTOR_AT(name, call)                                                                                     \
	WRAP_VECTOR(name, call, (int fd, const struct iovec *vector, int parts, off_t offset),                         \
		    (fd, vector, parts, offset))
#define WRAP_VECTOR_FLAGGED(name, call)                                                                                \
	WRAP_VECTOR(name, call, (int fd, const struct iovec *vector, int parts, off_t offset, int flags),              \
		    (fd, vector, parts, offset, flags))

// clang-format off
WRAP_BUFFER(read, CALL_READ, (int fd, void *buffer, size_t size), (fd, buffer, size))
WRAP_BUFFER(write, CALL_WRITE, (int fd, const void *buffer, size_t size), (fd, buffer, size))
WRAP_BUFFER(__read_chk, CALL_READ, (int fd, void *buffer, size_t size, size_t room), (fd, buffer, size, room))
WRAP_BUFFER(__pread_chk, CALL_READ, (int fd, void *buffer, size_t size, off_t offset, size_t room),
	    (fd, buffer, size, offset, room))
WRAP_BUFFER(__pread64_chk, CALL_READ, (int fd, void *buffer, size_t size, off_t offset, size_t room),
	    (fd, buffer, size, offset, room))
WRAP_BUFFER_AT(pread, CALL_READ, void *)
WRAP_BUFFER_AT(pread64, CALL_READ, void *)
WRAP_BUFFER_AT(pwrite, CALL_WRITE, const void *)
WRAP_BUFFER_AT(pwrite64, CALL_WRITE, const void *)
WRAP_VECTOR(readv, CALL_READ, (int fd, const struct iovec *vector, int parts), (fd, vector, parts))
WRAP_VECTOR(writev, CALL_WRITE, (int fd, const struct iovec *vector, int parts), (fd, vector, parts))
WRAP_VECTOR_AT(preadv, CALL_READ)
WRAP_VECTOR_AT(preadv64, CALL_READ)
WRAP_VECTOR_AT(pwritev, CALL_WRITE)
WRAP_VECTOR_AT(pwritev64, CALL_WRITE)
WRAP_VECTOR_FLAGGED(preadv2, CALL_READ)
WRAP_VECTOR_FLAGGED(preadv64v2, CALL_READ)
WRAP_VECTOR_FLAGGED(pwritev2, CALL_WRITE)
WRAP_VECTOR_FLAGGED(pwritev64v2, CALL_WRITE)
// clang-format on

WRAPPER int eventfd_read(int fd, eventfd_t *number)
{
	struct wait wait;
	descriptor_wait_begin(&wait, CALL_READ, fd, SITE);
	int result = REAL(eventfd_read)(fd, number);
	wait_end_with_transfer(&wait, result == 0 ? (ssize_t)sizeof *number : -1, number);
	return result;
}

WRAPPER int eventfd_write(int fd, eventfd_t number)
{
	struct wait wait;
	descriptor_wait_begin(&wait, CALL_WRITE, fd, SITE);
	int result = REAL(eventfd_write)(fd, number);
	wait_end_with_transfer(&wait, result == 0 ? (ssize_t)sizeof number : -1, &number);
	return result;
}

WRAPPER ssize_t vmsplice(int fd, const struct iovec *vector, size_t parts, unsigned flags)
{
	struct wait wait;
	descriptor_wait_begin(&wait, descriptor_is_writable_end(fd) ? CALL_WRITE : CALL_READ, fd, SITE);
	return wait_end_with_count(&wait, REAL(vmsplice)(fd, vector, parts, flags));
}

static bool is_stream(int fd)
{
	enum object_kind kind = key_kind(descriptor_key(fd));
	return kind == OBJECT_PIPE || kind == OBJECT_SOCKET;
}

// A call that moves bytes between two descriptors is a wait on one, and then an instant transfer on the other. The wait
// is on the source, unless only the destination is a stream.
static void begin_move(struct wait *wait, int from, int to, uint64_t site)
{
	bool waits_to_write = is_stream(to) && !is_stream(from);
	descriptor_wait_begin(wait, waits_to_write ? CALL_WRITE : CALL_READ, waits_to_write ? to : from, site);
}

static ssize_t end_move(struct wait *wait, int to, ssize_t count)
{
	wait_end_with_count(wait, count);
	if (count > 0 && wait->call == CALL_READ && is_stream(to)) {
		descriptor_wait_begin(wait, CALL_WRITE, to, wait->site);
		wait_end_with_count(wait, count);
	}
	return count;
}

#define WRAP_MOVE(name, parameters, arguments)                                                                         \
	WRAPPER ssize_t name parameters                                                                                \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		begin_move(&wait, from, to, SITE);                                                                     \
		return end_move(&wait, to, REAL(name) arguments);                                                      \
	}

// clang-format off
WRAP_MOVE(splice, (int from, off_t *from_offset, int to, off_t *to_offset, size_t size, unsigned flags),
	  (from, from_offset, to, to_offset, size, flags))
WRAP_MOVE(copy_file_range, (int from, off_t *from_offset, int to, off_t *to_offset, size_t size, unsigned flags),
	  (from, from_offset, to, to_offset, size, flags))
WRAP_MOVE(sendfile, (int to, int from, off_t *offset, size_t size), (to, from, offset, size))
WRAP_MOVE(sendfile64, (int to, int from, off_t *offset, size_t size), (to, from, offset, size))
// clang-format on

// It consumes nothing from the source.
WRAPPER ssize_t tee(int from, int to, size_t size, unsigned flags)
{
	struct wait wait;
	descriptor_wait_begin(&wait, CALL_WRITE, to, SITE);
	return wait_end_with_count(&wait, REAL(tee)(from, to, size, flags));
}

// Opening, copying and closing descriptors, and the calls on files that may wait.
#include "runtime/descriptors.h"
#include "runtime/real.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
	SLOW_OPEN_US = 100
};

int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags);
int __openat64_2(int folder, const char *path, int flags);

IN_WRAPPER void begin_io(struct wait *wait)
{
	*wait = (struct wait){ .call = CALL_IO, .site = SITE };
	wait_begin(wait);
}

// Only a slow open is worth the system calls that naming its file takes.
static int end_open(const struct wait *wait, int fd)
{
	if (descriptor_forget(fd) < 0)
		return (int)wait_end_with_count(wait, fd);
	bool is_slow = wait->number && now_ticks() - wait->ticks > ticks_of_us(SLOW_OPEN_US);
	wait_end(wait, STATUS_OK, 0, is_slow ? descriptor_key(fd) : 0);
	return fd;
}

// The last argument of a variadic call. Reading one that was not passed is harmless, as it comes from a register.
#define OPTIONAL_AFTER(last, type)                                                                                     \
	({                                                                                                             \
		va_list rest_;                                                                                         \
		va_start(rest_, last);                                                                                 \
		type value_ = va_arg(rest_, type);                                                                     \
		va_end(rest_);                                                                                         \
		value_;                                                                                                \
	})

#define WRAP_OPEN(name, parameters, arguments)                                                                         \
	WRAPPER int name parameters                                                                                    \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		begin_io(&wait);                                                                                       \
		return end_open(&wait, REAL(name) arguments);                                                          \
	}

#define WRAP_IO(name, parameters, arguments)                                                                           \
	WRAPPER int name parameters                                                                                    \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		descriptor_wait_begin(&wait, CALL_IO, fd, SITE);                                                       \
		return (int)wait_end_with_count(&wait, REAL(name) arguments);                                          \
	}

#define WRAP_MAKING(name, kind, parameters, arguments)                                                                 \
	WRAPPER int name parameters                                                                                    \
	{                                                                                                              \
		return descriptor_made(REAL(name) arguments, kind);                                                    \
	}

// clang-format off
WRAP_OPEN(open, (const char *path, int flags, ...), (path, flags, OPTIONAL_AFTER(flags, mode_t)))
WRAP_OPEN(open64, (const char *path, int flags, ...), (path, flags, OPTIONAL_AFTER(flags, mode_t)))
WRAP_OPEN(openat, (int at, const char *path, int flags, ...), (at, path, flags, OPTIONAL_AFTER(flags, mode_t)))
WRAP_OPEN(openat64, (int at, const char *path, int flags, ...), (at, path, flags, OPTIONAL_AFTER(flags, mode_t)))
WRAP_OPEN(__open_2, (const char *path, int flags), (path, flags))
WRAP_OPEN(__open64_2, (const char *path, int flags), (path, flags))
WRAP_OPEN(__openat_2, (int folder, const char *path, int flags), (folder, path, flags))
WRAP_OPEN(__openat64_2, (int folder, const char *path, int flags), (folder, path, flags))
WRAP_OPEN(creat, (const char *path, mode_t mode), (path, mode))
WRAP_OPEN(creat64, (const char *path, mode_t mode), (path, mode))
WRAP_IO(fsync, (int fd), (fd))
WRAP_IO(fdatasync, (int fd), (fd))
WRAP_IO(syncfs, (int fd), (fd))
WRAP_IO(sync_file_range, (int fd, off_t offset, off_t size, unsigned flags), (fd, offset, size, flags))
WRAP_MAKING(eventfd, OBJECT_EVENTFD, (unsigned count, int flags), (count, flags))
WRAP_MAKING(timerfd_create, OBJECT_TIMER, (clockid_t clock, int flags), (clock, flags))
WRAP_MAKING(epoll_create, OBJECT_POLLER, (int size), (size))
WRAP_MAKING(epoll_create1, OBJECT_POLLER, (int flags), (flags))
// clang-format on

WRAPPER int msync(void *start, size_t size, int flags)
{
	struct wait wait;
	begin_io(&wait);
	return (int)wait_end_with_count(&wait, REAL(msync)(start, size, flags));
}

#define WRAP_FOPEN(name)                                                                                               \
	WRAPPER FILE *name(const char *path, const char *mode)                                                         \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		begin_io(&wait);                                                                                       \
		FILE *stream = REAL(name)(path, mode);                                                                 \
		end_open(&wait, stream ? stream->_fileno : -1);                                                        \
		return stream;                                                                                         \
	}

// It puts the new file on the old descriptor, from inside glibc.
#define WRAP_FREOPEN(name)                                                                                             \
	WRAPPER FILE *name(const char *path, const char *mode, FILE *stream)                                           \
	{                                                                                                              \
		int fd = stream->_fileno;                                                                              \
		FILE *reopened = REAL(name)(path, mode, stream);                                                       \
		descriptor_forget(fd);                                                                                 \
		return reopened;                                                                                       \
	}

WRAP_FOPEN(fopen)
WRAP_FOPEN(fopen64)
WRAP_FREOPEN(freopen)
WRAP_FREOPEN(freopen64)

static int forget_ends(int result, const int ends[2])
{
	for (int i = 0; result == 0 && i < 2; i++)
		descriptor_forget(ends[i]);
	return result;
}

WRAPPER int pipe(int ends[2])
{
	return forget_ends(REAL(pipe)(ends), ends);
}

WRAPPER int pipe2(int ends[2], int flags)
{
	return forget_ends(REAL(pipe2)(ends, flags), ends);
}

WRAPPER int dup(int fd)
{
	return descriptor_copied(fd, REAL(dup)(fd));
}

WRAPPER int dup2(int fd, int copy)
{
	if (fd != copy)
		descriptor_closing(copy, SITE);
	return descriptor_copied(fd, REAL(dup2)(fd, copy));
}

WRAPPER int dup3(int fd, int copy, int flags)
{
	if (fd != copy)
		descriptor_closing(copy, SITE);
	return descriptor_copied(fd, REAL(dup3)(fd, copy, flags));
}

// A lock on a file may cover a part of it, pass to a child, or go with any close. So who holds it is not followed: the
// file is like a bare futex, on which a wait is ended by whoever unlocks next.
static void begin_file_lock(struct wait *wait, int fd, bool unlocks, bool may_wait, uint64_t site)
{
	if (unlocks) {
		descriptor_unlocking(fd, site);
		return;
	}
	descriptor_locking(fd);
	if (may_wait)
		descriptor_wait_begin(wait, CALL_FUTEX, fd, site);
}

#define WRAP_FILE_LOCK(name, unlocks, may_wait, parameters, arguments)                                                 \
	WRAPPER int name parameters                                                                                    \
	{                                                                                                              \
		struct wait wait = { 0 };                                                                              \
		begin_file_lock(&wait, fd, unlocks, may_wait, SITE);                                                   \
		return (int)wait_end_with_count(&wait, REAL(name) arguments);                                          \
	}

// clang-format off
WRAP_FILE_LOCK(flock, how & LOCK_UN, !(how & LOCK_NB), (int fd, int how), (fd, how))
WRAP_FILE_LOCK(lockf, how == F_ULOCK, how == F_LOCK, (int fd, int how, off_t size), (fd, how, size))
WRAP_FILE_LOCK(lockf64, how == F_ULOCK, how == F_LOCK, (int fd, int how, off_t size), (fd, how, size))
// clang-format on

static int control(int (*real)(int, int, ...), int fd, int command, void *argument, uint64_t site)
{
	struct wait wait = { 0 };
	const struct flock *lock = argument;
	bool may_wait = command == F_SETLKW || command == F_OFD_SETLKW;
	if ((may_wait || command == F_SETLK || command == F_OFD_SETLK) && lock &&
	    thread_can_read(lock, sizeof lock->l_type))
		begin_file_lock(&wait, fd, lock->l_type == F_UNLCK, may_wait, site);
	int result = real(fd, command, argument);
	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		descriptor_copied(fd, result);
	else if (command == F_SETPIPE_SZ && result >= 0)
		descriptor_key(descriptor_forget(fd)); // Records the new capacity.
	return (int)wait_end_with_count(&wait, result);
}

WRAPPER int fcntl(int fd, int command, ...)
{
	return control(REAL(fcntl), fd, command, OPTIONAL_AFTER(command, void *), SITE);
}

WRAPPER int fcntl64(int fd, int command, ...)
{
	return control(REAL(fcntl64), fd, command, OPTIONAL_AFTER(command, void *), SITE);
}

WRAPPER int close(int fd)
{
	descriptor_closing(fd, SITE);
	return REAL(close)(fd);
}

WRAPPER int closedir(DIR *folder)
{
	if (folder)
		descriptor_forget(dirfd(folder));
	return REAL(closedir)(folder);
}

#if __GLIBC_PREREQ(2, 34)
WRAPPER int close_range(unsigned first, unsigned last, int flags)
{
	if (!(flags & CLOSE_RANGE_CLOEXEC))
		descriptors_closing(first, last, SITE);
	return REAL(close_range)(first, last, flags);
}

WRAPPER void closefrom(int first)
{
	descriptors_closing(first > 0 ? (unsigned)first : 0, UINT_MAX, SITE);
	REAL(closefrom)(first);
}
#endif

#include "runtime/descriptors.h"

#include "runtime/live/live.h"
#include "runtime/socket_names.h"
#include "runtime/system_call.h"
#include "runtime/text.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

enum {
	CACHED_COUNT = 1 << 17, // Descriptors beyond these cost a few system calls at each use.
	// Kept with the key in the cache, for the writable end of a stream and for a file that has been locked.
	GIVES_AT_CLOSE = 0x20,
	KEY_SHIFT = 6,
	SIGNALFD_KEY = OBJECT_FILE, // They all have the identity 0.
	NAME_BYTES = 384,
	// After fork, a child often closes ends of pipes that neither process has used yet.
	EXAMINED_AT_CLOSE = 64,
};

// Relaxed throughout: a program that closes a descriptor while another thread uses it has no order to keep.
static _Atomic uint64_t cache[CACHED_COUNT];
static _Atomic unsigned highest_cached;

// A vfork child has descriptors of its own, but its parent's cache.
static uint64_t cached(int fd)
{
	bool is_usable = (unsigned)fd < CACHED_COUNT && !this_thread.is_vfork_child;
	return is_usable ? atomic_load_explicit(&cache[fd], memory_order_relaxed) : 0;
}

static uint64_t remember(int fd, uint64_t entry)
{
	if ((unsigned)fd >= CACHED_COUNT || this_thread.is_vfork_child || cached(fd) == entry)
		return entry;
	atomic_store_explicit(&cache[fd], entry, memory_order_relaxed);
	for (unsigned highest = highest_cached; (unsigned)fd > highest;)
		if (atomic_compare_exchange_weak(&highest_cached, &highest, (unsigned)fd))
			break;
	return entry;
}

static uint64_t key_of(uint64_t entry)
{
	return entry & ~(uint64_t)GIVES_AT_CLOSE;
}

static uint64_t announce(struct thread *thread, int fd, enum object_kind kind, uint64_t identity,
			 const struct event_descriptor *details, const char *name)
{
	uint64_t key = identity << KEY_SHIFT | kind;
	struct event event = { .kind = EVENT_DESCRIPTOR, .detail = kind, .number = (uint32_t)fd, .object = key };
	events_add_named(thread, event, details, sizeof *details, name);
	return key;
}

static uint64_t identity_of(const struct stat *status)
{
	return bytes_hash(0, (uint64_t[]){ status->st_dev, status->st_ino }, 2 * sizeof(uint64_t));
}

static void read_link(int fd, char *name)
{
	char buffer[32];
	struct text link = text_over(buffer, sizeof buffer);
	text_add(&link, "/proc/self/fd/");
	text_add_number(&link, (uint64_t)fd, 10);
	long length = system_call(SYS_readlinkat, AT_FDCWD, buffer, name, NAME_BYTES - 1);
	name[length > 0 ? length : 0] = '\0';
}

static enum object_kind kind_of_file(int fd, const struct stat *status, const char *name)
{
	if (S_ISFIFO(status->st_mode))
		return OBJECT_PIPE;
	if (text_after(name, "anon_inode:[eventfd]"))
		return OBJECT_EVENTFD;
	if (text_after(name, "anon_inode:[timerfd]"))
		return OBJECT_TIMER;
	if (text_after(name, "anon_inode:[eventpoll]"))
		return OBJECT_POLLER;
	struct winsize size;
	bool is_terminal = S_ISCHR(status->st_mode) &&
			   (text_after(name, "/dev/pts/") || text_after(name, "/dev/tty") || fd <= 2) &&
			   system_call(SYS_ioctl, fd, TIOCGWINSZ, &size) == 0;
	return is_terminal ? OBJECT_TERMINAL : OBJECT_FILE;
}

static uint64_t describe_file(struct thread *thread, int fd, const struct stat *status)
{
	char name[NAME_BYTES];
	read_link(fd, name);
	enum object_kind kind = kind_of_file(fd, status, name);
	uint64_t identity = identity_of(status), writable = 0;
	struct event_descriptor details = { 0 };
	if (kind == OBJECT_PIPE) {
		long capacity_bytes = system_call(SYS_fcntl, fd, F_GETPIPE_SZ);
		details.capacity_bytes = capacity_bytes > 0 ? (uint64_t)capacity_bytes : 0;
		writable = (system_call(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) != O_RDONLY ? GIVES_AT_CLOSE : 0;
	} else if (text_after(name, "anon_inode:")) {
		identity = text_after(name, "anon_inode:[signalfd]") ? 0 : process_take_number();
	} else {
		identity = bytes_hash(identity, name, text_length(name, NAME_BYTES)); // Inodes are reused.
	}
	return announce(thread, fd, kind, identity, &details, name) | writable;
}

static uint64_t describe_socket(struct thread *thread, int fd, const struct stat *status, enum socket_role role,
				const struct sockaddr *target, socklen_t target_bytes)
{
	char buffer[NAME_BYTES];
	struct text name = text_over(buffer, sizeof buffer);
	struct event_descriptor details = socket_describe(fd, role, target, target_bytes, &name);
	if (!name.length) {
		text_add(&name, "socket:[");
		text_add_number(&name, status->st_ino, 10);
		text_add(&name, "]");
	}
	uint64_t key = announce(thread, fd, OBJECT_SOCKET, identity_of(status), &details, buffer);
	if (process.is_live)
		live_note_socket(key, &details);
	return key | GIVES_AT_CLOSE;
}

// A signal arrives most often as a system call returns, and its handler's own calls would be lost inside the guard.
static struct thread *enter_without_signals(uint64_t *mask)
{
	if (!process.is_recording)
		return NULL;
	system_call(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){ UINT64_MAX }, mask, sizeof *mask);
	struct thread *thread = thread_enter_settled();
	if (!thread)
		system_call(SYS_rt_sigprocmask, SIG_SETMASK, mask, NULL, sizeof *mask);
	return thread;
}

static void leave_with_signals(struct thread *thread, const uint64_t *mask)
{
	thread_leave(thread);
	system_call(SYS_rt_sigprocmask, SIG_SETMASK, mask, NULL, sizeof *mask);
}

static __attribute__((noinline)) uint64_t describe(int fd, bool only_streams)
{
	if (fd < 0 || !process.is_recording)
		return 0;
	struct stat status = { 0 };
	if (system_call(SYS_fstat, fd, &status) != 0 ||
	    (only_streams && !S_ISSOCK(status.st_mode) && !S_ISFIFO(status.st_mode)))
		return 0;
	uint64_t mask;
	struct thread *thread = enter_without_signals(&mask);
	if (!thread)
		return 0;
	uint64_t entry =
		remember(fd, S_ISSOCK(status.st_mode) ? describe_socket(thread, fd, &status, SOCKET_UNPAIRED, NULL, 0)
						      : describe_file(thread, fd, &status));
	leave_with_signals(thread, &mask);
	return entry;
}

uint64_t descriptor_key(int fd)
{
	return key_of(cached(fd) ?: describe(fd, false));
}

bool descriptor_is_writable_end(int fd)
{
	return (cached(fd) ?: describe(fd, true)) & GIVES_AT_CLOSE;
}

void descriptor_wait_begin(struct wait *wait, enum call call, int fd, uint64_t site)
{
	uint64_t key = descriptor_key(fd);
	*wait = (struct wait){ .call = call, .kind = key_kind(key), .object = key, .site = site };
	if (key == SIGNALFD_KEY && call == CALL_READ)
		*wait = (struct wait){ .call = CALL_SIGNAL, .site = site };
	if (key)
		wait_begin(wait);
}

void descriptor_locking(int fd)
{
	uint64_t key = descriptor_key(fd);
	if (key_kind(key) == OBJECT_FILE)
		remember(fd, key | GIVES_AT_CLOSE);
}

void descriptor_unlocking(int fd, uint64_t site)
{
	uint64_t key = descriptor_key(fd);
	if (key)
		thread_record(EVENT_WAKE, key_kind(key), false, key, site);
}

int descriptor_forget(int fd)
{
	remember(fd, 0);
	return fd;
}

int descriptor_made(int fd, enum object_kind kind)
{
	struct thread *thread = descriptor_forget(fd) >= 0 ? thread_enter_settled() : NULL;
	if (!thread)
		return fd;
	char buffer[32];
	struct text name = text_over(buffer, sizeof buffer);
	text_add(&name, kind == OBJECT_EVENTFD ? "eventfd " : kind == OBJECT_TIMER ? "timerfd " : "epoll ");
	text_add_number(&name, (uint64_t)fd, 10);
	remember(fd, announce(thread, fd, kind, process_take_number(), &(struct event_descriptor){ 0 }, buffer));
	thread_leave(thread);
	return fd;
}

int descriptor_copied(int original, int copy)
{
	// A standard stream is described afresh, so that its name says which it is.
	uint64_t entry = cached(original);
	remember(copy, copy > 2 || key_kind(entry) == OBJECT_EVENTFD ? entry : 0);
	return copy;
}

uint64_t descriptor_connected(int fd, enum socket_role role, const struct sockaddr *target, socklen_t target_bytes)
{
	uint64_t mask;
	struct thread *thread = descriptor_forget(fd) >= 0 ? enter_without_signals(&mask) : NULL;
	if (!thread)
		return 0;
	struct stat status = { 0 };
	system_call(SYS_fstat, fd, &status);
	uint64_t entry = remember(fd, describe_socket(thread, fd, &status, role, target, target_bytes));
	leave_with_signals(thread, &mask);
	return key_of(entry);
}

void descriptor_closing(int fd, uint64_t site)
{
	uint64_t entry = cached(fd) ?: describe(fd, true);
	if (entry & GIVES_AT_CLOSE)
		thread_record(key_kind(entry) == OBJECT_FILE ? EVENT_WAKE : EVENT_CLOSE, key_kind(entry), 0,
			      key_of(entry), site);
	descriptor_forget(fd);
}

void descriptors_closing(unsigned first, unsigned last, uint64_t site)
{
	unsigned highest = highest_cached > EXAMINED_AT_CLOSE ? highest_cached : EXAMINED_AT_CLOSE;
	for (unsigned fd = first; fd <= last && fd <= highest; fd++)
		if (fd < EXAMINED_AT_CLOSE || cached((int)fd))
			descriptor_closing((int)fd, site);
}

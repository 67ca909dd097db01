// Memory shared between processes, in which a lock has a different address in each. Perf events report such mappings;
// under the timer sampler they are seen here. And limits on the address space, which our own counts against.
#include "runtime/mappings.h"
#include "runtime/real.h"
#include "runtime/sampler.h"
#include "runtime/system_call.h"
#include "runtime/text.h"

#include <limits.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/shm.h>
#include <sys/stat.h>

// Devices that no file has, for memory that is known by a name or a number.
#define SEMAPHORE_DEVICE UINT32_MAX
#define SEGMENT_DEVICE (UINT32_MAX - 1)

static void *note_shared(void *start, int fd, struct event_mapping mapping)
{
	struct thread *thread = sampler_is_wanted() && start && start != MAP_FAILED ? thread_enter_settled() : NULL;
	if (!thread)
		return start;
	struct stat status = { 0 };
	if (fd >= 0 && system_call(SYS_fstat, fd, &status) == 0 && S_ISREG(status.st_mode)) {
		mapping.device = status.st_dev;
		mapping.inode = status.st_ino;
	}
	mappings_record_shared(thread, start, mapping);
	thread_leave(thread);
	return start;
}

#define WRAP_MAP(name)                                                                                                 \
	WRAPPER void *name(void *wanted, size_t size, int protection, int flags, int fd, off_t offset)                 \
	{                                                                                                              \
		if (!(flags & MAP_SHARED) || !(protection & PROT_WRITE))                                               \
			return REAL(name)(wanted, size, protection, flags, fd, offset);                                \
		return note_shared(REAL(name)(wanted, size, protection, flags, fd, offset),                            \
				   flags & MAP_ANONYMOUS ? -1 : fd,                                                    \
				   (struct event_mapping){ .size_bytes = size, .offset_bytes = (uint64_t)offset });    \
	}

WRAP_MAP(mmap)
WRAP_MAP(mmap64)

WRAPPER void *shmat(int id, const void *wanted, int flags)
{
	void *start = REAL(shmat)(id, wanted, flags);
	struct shmid_ds status = { 0 };
	if (sampler_is_wanted() && process.is_recording)
		system_call(SYS_shmctl, id, IPC_STAT, &status);
	return note_shared(
		start, -1,
		(struct event_mapping){ .size_bytes = status.shm_segsz, .device = SEGMENT_DEVICE, .inode = id + 1ULL });
}

WRAPPER sem_t *sem_open(const char *name, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	mode_t mode = va_arg(rest, mode_t);
	unsigned count = va_arg(rest, unsigned);
	va_end(rest);
	sem_t *semaphore = REAL(sem_open)(name, flags, mode, count);
	if (semaphore == SEM_FAILED)
		return semaphore;
	return note_shared(semaphore, -1,
			   (struct event_mapping){ .size_bytes = sizeof *semaphore,
						   .device = SEMAPHORE_DEVICE,
						   .inode = bytes_hash(0, name, text_length(name, NAME_MAX)) });
}

// It looks at the limit that has been set, so it need not trust the program's pointer.
static int after_limit(int resource, int result)
{
	if (result == 0 && resource == RLIMIT_AS && process.is_recording && soft_limit(RLIMIT_AS) != RLIM_INFINITY)
		process_shrink();
	return result;
}

#define WRAP_LIMITS(suffix)                                                                                            \
	WRAPPER int setrlimit##suffix(__rlimit_resource_t resource, const struct rlimit##suffix *limit)                \
	{                                                                                                              \
		return after_limit(resource, REAL(setrlimit##suffix)(resource, limit));                                \
	}                                                                                                              \
	WRAPPER int prlimit##suffix(pid_t pid, __rlimit_resource_t resource, const struct rlimit##suffix *limit,       \
				    struct rlimit##suffix *old)                                                        \
	{                                                                                                              \
		return after_limit(resource, REAL(prlimit##suffix)(pid, resource, limit, old));                        \
	}

WRAP_LIMITS()
WRAP_LIMITS(64)

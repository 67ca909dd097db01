#include "runtime/process.h"

#include "runtime/live/live.h"
#include "runtime/mappings.h"
#include "runtime/real.h"
#include "runtime/sampler.h"
#include "runtime/stdio_hooks.h"
#include "runtime/system_call.h"
#include "runtime/text.h"
#include "runtime/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	MAX_PATH_BYTES = 4096,
	// The kernel maps nothing else this close below the first stack, whatever its limit.
	STACK_GAP_BYTES = 128 << 20,
	SHRUNK_CHUNK_WORDS = 8,
	LARGEST_PAGE_BYTES = 65536,
};

static uint32_t idle_generation = GENERATION_IDLE;
struct process process = { .generation = &idle_generation };

// Programs overwrite their first environment to change the title that ps shows.
static char library_path[MAX_PATH_BYTES];

uint64_t monotonic_ticks(void)
{
	struct timespec time;
	REAL(clock_gettime)(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint32_t process_take_number(void)
{
	// Relaxed: the number publishes nothing.
	return atomic_fetch_add_explicit(&process.shared->last_number, 1, memory_order_relaxed) + 2;
}

uint32_t process_find_namespace(uint32_t parent_namespace)
{
	// A parent in another namespace has no id in ours.
	return system_call(SYS_getppid) == 0 ? process_take_number() : parent_namespace;
}

void process_renew(void)
{
	process.pid = (uint32_t)system_call(SYS_getpid);
	process.namespace = process_find_namespace(process.namespace);
	*process.generation = process_take_number();
	sampler_forget_timers();
}

void process_stop(void)
{
	process.is_recording = false;
	*process.generation = GENERATION_IDLE;
}

void process_shrink(void)
{
	struct thread *thread = __libc_single_threaded && process.chunk_words == CHUNK_WORDS ? thread_enter() : NULL;
	if (!thread)
		return;
	if (!thread->is_vfork_child) {
		events_close_chunk(thread);
		process.chunk_words = SHRUNK_CHUNK_WORDS;
		size_t kept_bytes = offsetof(struct shared_memory, chunks[SHRUNK_CHUNK_WORDS * 64]);
		kept_bytes += -kept_bytes % LARGEST_PAGE_BYTES;
		pages_destroy((char *)process.shared + kept_bytes, sizeof *process.shared - kept_bytes);
	}
	thread_leave(thread);
}

static struct program_layout find_layout(void)
{
	struct program_layout layout = { .anchors = { 0, getauxval(AT_ENTRY), (uintptr_t)pthread_self,
						      (uintptr_t)find_layout } };
	struct stat status = { 0 };
	// Without a base, the loader was itself the command, and its file says nothing of the program's.
	if (getauxval(AT_BASE) && system_call(SYS_newfstatat, AT_FDCWD, "/proc/self/exe", &status, 0) == 0) {
		uint64_t words[] = { status.st_dev, status.st_ino, (uint64_t)status.st_ctim.tv_sec,
				     (uint64_t)status.st_ctim.tv_nsec };
		layout.identity = bytes_hash(0, words, sizeof words);
	}
	return layout;
}

static bool attach(const struct invitation *invitation)
{
	long address = system_call(SYS_shmat, invitation->segment, 0, 0);
	if (address < 0)
		return false;
	struct shared_memory *shared = (void *)address;
	uint32_t *generation = NULL;
	if (shared->settings.secret != invitation->secret || shared->settings.layout != SHARED_LAYOUT ||
	    shared->is_stopped || !(generation = pages_create(sizeof *generation))) {
		system_call(SYS_shmdt, shared);
		return false;
	}
	system_call(SYS_madvise, shared, sizeof *shared, MADV_DONTDUMP);
	system_call(SYS_madvise, generation, sizeof *generation, MADV_WIPEONFORK);

	struct text path = text_over(library_path, sizeof library_path);
	text_add(&path, invitation->library_path);
	process.invitation = *invitation;
	process.invitation.library_path = library_path;
	process.shared = shared;
	process.chunk_words = CHUNK_WORDS;
	process.settings = shared->settings;
	process.layout = find_layout();
	process.pid = (uint32_t)system_call(SYS_getpid);
	process.namespace = (uint32_t)invitation->parent.namespace;
	if (invitation->parent.origin == ORIGIN_SPAWN)
		process.namespace = process_find_namespace(process.namespace);
	*generation = process.image = process_take_number();
	process.generation = generation;
	process.is_live = process.settings.is_live && live_init();
	process.is_recording = true;
	return true;
}

static void record_arguments(struct thread *thread, int count, char **arguments)
{
	// The kernel lays the arguments out one after another.
	size_t size_bytes = 0;
	for (int i = 0; i < count && arguments[i] == arguments[0] + size_bytes; i++)
		size_bytes += text_length(arguments[i], SIZE_MAX) + 1;
	bool is_cut = size_bytes > EVENT_MAX_PAYLOAD_BYTES;
	events_add(thread, (struct event){ .kind = EVENT_ARGUMENTS, .detail = is_cut }, arguments[0],
		   is_cut ? EVENT_MAX_PAYLOAD_BYTES : size_bytes);
}

void process_notice_fork(void)
{
	if (!process.is_recording)
		return;
	// Emulators do not zero the page. An earlier handler's wrapped call may have dealt with the fork already.
	if (process.pid != system_call(SYS_getpid))
		*process.generation = GENERATION_FORKED;
	struct thread *thread = thread_enter();
	if (thread)
		thread_leave(thread);
}

// This runs before every other constructor, glibc's included, so `environ` is not set yet.
__attribute__((constructor)) static void start(int count, char **arguments, char **environment)
{
	int program_errno = errno;
	real_resolve_all();
	struct invitation invitation;
	if (environ && environ != environment)
		preload_remove(environ, &invitation);
	if (preload_remove(environment, &invitation) && attach(&invitation)) {
		uint64_t stack_bytes = soft_limit(RLIMIT_STACK);
		threads_init();
		pthread_atfork(thread_prepare_fork, NULL, process_notice_fork);
		sampler_claim_signal();
		struct thread *thread = &this_thread;
		thread->stack_top = (uintptr_t)arguments;
		thread->stack_bottom =
			thread->stack_top - (stack_bytes < STACK_GAP_BYTES ? stack_bytes : STACK_GAP_BYTES);
		thread_begin(thread, &invitation.parent, 0);
		record_arguments(thread, count, arguments);
		mappings_record_all(thread);
		if (!stdio_hooks_install())
			events_note(thread, NOTE_NO_STDIO, "");
		thread_leave(thread);
	}
	errno = program_errno;
}

__attribute__((destructor)) void process_end(void)
{
	struct thread *thread = thread_enter_settled();
	if (!thread)
		return;
	thread_end(thread, true);
	thread_leave(thread);
}

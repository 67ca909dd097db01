#include "runtime/bytecodes/tally.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	GROWTH_BYTES = 4 << 20,
	LINE_BYTES = 64,
	FIRST_ROOM_BYTES = 1024,
	MOST_ROOM_BYTES = 1 << 16,
	POOL_BUCKETS = 512,
	THREAD_BUCKETS = 1 << 16,
};

// What only the agent needs to know of a thread.
struct known_thread {
	struct tally_thread shared;
	struct known_thread *same_bucket;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct tally_header *header;
static int descriptor;
static size_t used_bytes, file_bytes;
static _Atomic int64_t contexts_left;
static struct known_thread *threads[THREAD_BUCKETS];

// Where calls go that cannot be counted. Threads share them, so nothing is ever linked to them.
static struct tally_thread no_thread = { .site = (uintptr_t)&no_thread.muted }, unread_thread;
static union {
	struct tally_context context;
	char counters[TALLY_MAX_CONTEXT_BYTES];
} nowhere;

static void *at(uint32_t offset)
{
	return offset ? (char *)header + offset : NULL;
}

static uint32_t offset_of(const void *part)
{
	return part ? (uint32_t)((const char *)part - (char *)header) : 0;
}

// Takes the mutex as held. Touching a page that the disk has no room for would kill the program.
static void *claim(size_t size_bytes)
{
	size_bytes = roundup(size_bytes, LINE_BYTES);
	for (; used_bytes + size_bytes > file_bytes; file_bytes += GROWTH_BYTES)
		if (header->is_full || file_bytes + GROWTH_BYTES > TALLY_MAX_BYTES ||
		    posix_fallocate(descriptor, (off_t)file_bytes, GROWTH_BYTES) != 0) {
			header->is_full = true;
			return NULL;
		}
	used_bytes += size_bytes;
	return (char *)header + used_bytes - size_bytes;
}

struct tally_header *tally_create(const char *folder, uint64_t context_limit)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%d" TALLY_SUFFIX, folder, getpid());
	descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (descriptor < 0)
		return NULL;
	header = mmap(NULL, TALLY_MAX_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
	if (header == MAP_FAILED || posix_fallocate(descriptor, 0, GROWTH_BYTES) != 0) {
		close(descriptor);
		return NULL;
	}
	file_bytes = GROWTH_BYTES;
	claim(sizeof *header);
	header->address = (uintptr_t)header;
	for (size_t i = 0; i < TALLY_CACHED_THREADS; i++)
		header->cached_threads[i] = (uintptr_t)&no_thread;
	nowhere.context = (struct tally_context){ .target = (uintptr_t)&nowhere, .thread = (uintptr_t)&unread_thread };
	contexts_left = (int64_t)context_limit;
	return header;
}

uint32_t tally_add_entry(enum tally_entry_kind kind, const void *bytes, uint32_t size_bytes, uint32_t context_bytes)
{
	pthread_mutex_lock(&mutex);
	struct tally_entry *entry = context_bytes <= sizeof nowhere ? claim(sizeof *entry + size_bytes) : NULL;
	if (entry) {
		*entry = (struct tally_entry){ header->last_entry, kind, size_bytes, context_bytes };
		memcpy(entry + 1, bytes, size_bytes);
		// Readers may look at any time, and find whole parts only.
		atomic_thread_fence(memory_order_release);
		header->last_entry = offset_of(entry);
	}
	pthread_mutex_unlock(&mutex);
	return offset_of(entry);
}

// A thread that is still constructing its own Thread has the id 0, which is `no_thread`'s.
struct tally_thread *tally_find_thread(uint64_t id)
{
	if (!id)
		return &no_thread;
	pthread_mutex_lock(&mutex);
	struct known_thread **bucket = &threads[id % THREAD_BUCKETS], *thread = *bucket;
	while (thread && thread->shared.id != id)
		thread = thread->same_bucket;
	if (!thread && (thread = claim(sizeof *thread))) {
		*thread = (struct known_thread){ { .site = (uintptr_t)&thread->shared.roots,
						   .id = id,
						   .previous = header->last_thread,
						   .tid = (uint32_t)gettid(),
						   .room_bytes = FIRST_ROOM_BYTES },
						 *bucket };
		*bucket = thread;
		atomic_thread_fence(memory_order_release); // As for an entry.
		header->last_thread = offset_of(thread);
	}
	if (thread)
		header->cached_threads[id % TALLY_CACHED_THREADS] = (uintptr_t)thread;
	pthread_mutex_unlock(&mutex);
	return thread ? &thread->shared : &no_thread;
}

// Each thread has room of its own, so that no two count in one cache line.
static void *claim_for(struct tally_thread *thread, uint32_t size_bytes)
{
	if (size_bytes > thread->room_end - thread->room) {
		uint32_t room_bytes = MAX(thread->room_bytes, size_bytes);
		pthread_mutex_lock(&mutex);
		void *room = claim(room_bytes);
		pthread_mutex_unlock(&mutex);
		if (!room)
			return NULL;
		thread->room = offset_of(room);
		thread->room_end = thread->room + room_bytes;
		thread->room_bytes = MIN(2 * thread->room_bytes, MOST_ROOM_BYTES);
	}
	thread->room += size_bytes;
	return at(thread->room - size_bytes);
}

// Puts it at the front of `list`.
static struct tally_context *make(struct tally_thread *thread, struct tally_context wanted, uint64_t *list)
{
	const struct tally_entry *method = at(wanted.method);
	struct tally_context *context = claim_for(thread, wanted.target ? sizeof wanted : method->context_bytes);
	if (!context)
		return NULL;
	*context = wanted;
	context->target = wanted.target ?: (uintptr_t)context;
	context->thread = (uintptr_t)thread;
	context->sibling = *list;
	*list = (uintptr_t)context;
	struct tally_context *last = at(thread->last_context);
	atomic_thread_fence(memory_order_release); // As for an entry.
	*(last ? &last->next : &thread->first_context) = thread->last_context = offset_of(context);
	return context;
}

static struct tally_context *find_pool(struct tally_thread *thread, uint32_t method, enum tally_context_kind kind)
{
	if (!thread->pools && !(thread->pools = offset_of(claim_for(thread, POOL_BUCKETS * sizeof(uint64_t)))))
		return NULL;
	uint64_t *bucket = (uint64_t *)at(thread->pools) + method / LINE_BYTES % POOL_BUCKETS;
	for (struct tally_context *pool = (void *)*bucket; pool; pool = (void *)pool->sibling)
		if (pool->method == method && pool->kind == kind)
			return pool;
	struct tally_context wanted = { .method = method, .kind = kind };
	struct tally_context *pool = make(thread, wanted, bucket);
	if (pool)
		pool->site = (uintptr_t)(kind == TALLY_MUTED ? &thread->muted : &pool->callees);
	return pool;
}

// The context that holds the site begins at the nearest word below it that is followed by its own address.
static struct tally_context *owner_of(const struct tally_thread *thread, uint64_t *site)
{
	if (site == &thread->roots || site == &thread->muted)
		return NULL;
	struct tally_context *context = (void *)((char *)site - offsetof(struct tally_context, callees));
	while (context->target != (uintptr_t)context || context->thread != (uintptr_t)thread)
		context = (void *)((uint64_t *)context - 1);
	return context;
}

struct tally_context *tally_add_context(struct tally_thread *thread, uint64_t *site, uint32_t method)
{
	if (thread == &no_thread || header->is_full || (uintptr_t)site - header->address >= TALLY_MAX_BYTES)
		return &nowhere.context;
	struct tally_context *parent = owner_of(thread, site), *target = parent;
	bool is_muted = parent ? parent->kind == TALLY_MUTED : site == &thread->muted;
	while (target && target->method != method)
		target = at(target->parent);
	// Relaxed: a budget, which publishes nothing.
	if (!target && (is_muted || atomic_fetch_sub_explicit(&contexts_left, 1, memory_order_relaxed) <= 0) &&
	    !(target = find_pool(thread, method, is_muted ? TALLY_MUTED : TALLY_POOLED)))
		return &nowhere.context;
	struct tally_context wanted = { .method = method,
					.parent = offset_of(parent),
					.target = (uintptr_t)target,
					.site = (uintptr_t)site,
					.kind = target ? TALLY_FOLDED : TALLY_EXACT };
	return make(thread, wanted, site) ?: &nowhere.context;
}

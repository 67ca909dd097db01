#include "record/accesses/feed.h"

#include "base/memory.h"
#include "record/accesses/budget.h"
#include "record/accesses/merge.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <time.h>

enum {
	SHORTEST_PAUSE_NS = 30000,
	LONGEST_PAUSE_NS = 2000000,
	// Fewer events than this are not worth taking the ring's cache lines from the program for.
	WORTHWHILE_EVENTS = 4096,
	// Whole pages, of any size.
	HEADER_BYTES = (offsetof(struct access_stream, tables) + 0xffff) & ~0xffff,
};

struct access_feed {
	struct access_options options;
	int segment;
	struct access_stream *header; // Without the tables and the rings, so as to spare the address space.
	struct access_stream *stream; // All of it, once a program has joined.
	struct merge *merge;
	pthread_t thread;
	bool has_thread, has_failed;
	_Atomic bool is_ending;
};

static struct access_stream *attach(int segment)
{
	void *start = shmat(segment, NULL, 0);
	return (intptr_t)start == -1 ? NULL : start;
}

struct access_feed *access_feed_create(const struct access_options *options)
{
	// No signal that can be held off may end taut between making the segment and marking it.
	sigset_t all, old_mask;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old_mask);
	int segment = shmget(IPC_PRIVATE, sizeof(struct access_stream), IPC_CREAT | SHM_NORESERVE | 0600);
	struct access_stream *header = segment < 0 ? NULL : attach(segment);
	if (segment >= 0)
		shmctl(segment, IPC_RMID, NULL);
	pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
	if (!header)
		return NULL;
	munmap((char *)header + HEADER_BYTES, sizeof *header - HEADER_BYTES);

	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&header->presence, &attributes);
	pthread_mutexattr_destroy(&attributes);
	pthread_mutex_lock(&header->presence);

	struct access_feed *feed = must_calloc(1, sizeof *feed);
	*feed = (struct access_feed){ .options = *options, .segment = segment, .header = header };
	if (options->slowdown > 0)
		feed->options.budget = budget_create(options->slowdown, &header->sampling);
	return feed;
}

uint32_t access_feed_segment(const struct access_feed *feed)
{
	return (uint32_t)feed->segment + 1;
}

static void *analyse(void *context)
{
	struct access_feed *feed = context;
	for (long pause_ns = SHORTEST_PAUSE_NS; !feed->is_ending;) {
		size_t count = merge_advance(feed->merge);
		// In a sampled run, waking often would cost more than the events do.
		pause_ns = count && !feed->options.budget ? SHORTEST_PAUSE_NS : MIN(pause_ns * 2, LONGEST_PAUSE_NS);
		if (count < (feed->options.budget ? ACCESS_RING_EVENTS / 2 : WORTHWHILE_EVENTS))
			nanosleep(&(struct timespec){ .tv_nsec = pause_ns }, NULL);
	}
	return NULL;
}

void access_feed_attend(struct access_feed *feed)
{
	if (feed->stream || feed->has_failed || !feed->header->tables_bytes)
		return;
	feed->stream = attach(feed->segment);
	if (feed->stream) {
		feed->merge = merge_create(feed->stream, &feed->options);
		feed->has_thread = pthread_create(&feed->thread, NULL, analyse, feed) == 0;
	}
	feed->header->is_stopped = feed->has_failed = !feed->has_thread;
}

void access_feed_finish(struct access_feed *feed, const struct sink *sink)
{
	access_feed_attend(feed);
	feed->is_ending = true;
	if (feed->has_thread)
		pthread_join(feed->thread, NULL);
	feed->has_thread = false;
	feed->header->is_stopped = true;
	uint32_t losses = feed->header->losses;
	if (feed->has_failed || losses & LOSS_STOPPED)
		sink_note(sink, "the tracing of memory stopped early, for a sandbox or a lack of memory");
	if (losses & LOSS_NO_RING)
		sink_note(sink, "memory is traced in at most %d threads at once, and the program had more",
			  ACCESS_RING_COUNT);
	if (losses & LOSS_NO_TABLE)
		sink_note(sink, "the programs' tables of sites passed %d MB, so some of their files were not traced",
			  ACCESS_TABLES_BYTES >> 20);
	if (feed->merge)
		merge_finish(feed->merge, sink, !losses && !feed->has_failed);
	feed->merge = NULL;
}

static void discard(void *context, const struct record *record)
{
	(void)context, (void)record;
}

void access_feed_destroy(struct access_feed *feed)
{
	if (!feed)
		return;
	access_feed_finish(feed, &(struct sink){ .put = discard });
	pthread_mutex_unlock(&feed->header->presence);
	if (feed->stream)
		shmdt(feed->stream);
	munmap(feed->header, HEADER_BYTES);
	budget_destroy(feed->options.budget);
	free(feed);
}

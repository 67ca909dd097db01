// The shared memory is a System V segment, which a program can attach without a descriptor, a path or /proc. It is
// marked for removal at once, and Linux lets it be attached even so: it goes with its last user, however that ends.
#include "record/runtime_feed.h"

#include "base/memory.h"
#include "record/java/feed.h"
#include "record/runtime/costs.h"
#include "record/runtime/reader.h"
#include "runtime/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

struct runtime_feed {
	struct shared_memory *shared;
	struct counts_memory *counts; // Or NULL.
	struct invitation invitation;
	char *library_path;
	int folder_fd;
	bool has_timer;
	struct ticks ticks;
	struct event_reader *reader;
	int64_t drained_ns; // On CLOCK_MONOTONIC.
	void *environment;
	char *unentered_program; // Until the trace has its note.
};

static struct error *find_library(struct runtime_feed *feed, const char *path)
{
	feed->folder_fd = -1;
	feed->library_path = access(path, R_OK) == 0 ? realpath(path, NULL) : NULL;
	if (!feed->library_path)
		return error_with_remedy(error_from_errno(errno, "cannot read the runtime %s", path),
					 "build or install taut again");
	// The loader splits its list at spaces and colons, and expands what follows a dollar sign.
	if (!strpbrk(feed->library_path, " :$"))
		return NULL;
	char *folder = feed->library_path, *slash = strrchr(folder, '/');
	*slash = '\0';
	feed->folder_fd = open(folder, O_PATH | O_CLOEXEC);
	feed->library_path = must_format("/proc/%d/fd/%d/%s", getpid(), feed->folder_fd, slash + 1);
	free(folder);
	return NULL;
}

// NULL, with errno set, if it fails.
static void *make_segment(size_t size_bytes, int *id)
{
	// No signal that can be held off may end taut between making the segment and marking it.
	sigset_t all, old_mask;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old_mask);
	*id = shmget(IPC_PRIVATE, size_bytes, IPC_CREAT | SHM_NORESERVE | 0600);
	void *start = *id < 0 ? NULL : shmat(*id, NULL, 0);
	int number = errno;
	if (*id >= 0)
		shmctl(*id, IPC_RMID, NULL);
	pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
	errno = number;
	return (intptr_t)start == -1 ? NULL : start;
}

static struct error *create_segment(struct runtime_feed *feed)
{
	int id;
	if (!(feed->shared = make_segment(sizeof *feed->shared, &id)))
		return error_with_remedy(
			error_from_errno(errno, "cannot make %zu MB of shared memory", sizeof *feed->shared >> 20),
			"raise `ulimit -v`, or the sysctls kernel.shmmax, kernel.shmall and kernel.shmmni");
	feed->invitation.segment = (uint64_t)id;
	return NULL;
}

// It takes only addresses until a program counts. If it cannot be had, such a program says so.
static void offer_counts(struct runtime_feed *feed, const struct runtime_feed_options *options)
{
	struct rlimit addresses = { RLIM_INFINITY, RLIM_INFINITY };
	getrlimit(RLIMIT_AS, &addresses);
	uint32_t slab_count =
		MIN(MIN(options->counts_bytes, addresses.rlim_cur / 32) / SLAB_BYTES, MAX_SLABS) / 64 * 64;
	int id;
	if (!slab_count || !(feed->counts = make_segment(offsetof(struct counts_memory, slabs[slab_count]), &id)))
		return;
	feed->shared->settings.counts_segment = (uint32_t)id;
	feed->shared->settings.counts_slabs = slab_count;
	feed->shared->settings.times_calls = options->times_calls;
	event_reader_take_counts(feed->reader, feed->counts, slab_count);
}

struct error *runtime_feed_create(const struct runtime_feed_options *options, struct runtime_feed **result)
{
	struct runtime_feed *feed = must_calloc(1, sizeof *feed);
	struct error *error = find_library(feed, options->library_path) ?: create_segment(feed);
	if (error) {
		runtime_feed_destroy(feed);
		return error;
	}
	ticks_init(&feed->ticks);
	feed->has_timer = options->sampler == SAMPLER_TIMER;
	feed->drained_ns = feed->ticks.anchor_ns;
	feed->invitation.library_path = feed->library_path;
	feed->invitation.parent.origin = ORIGIN_LAUNCH;
	if (getrandom(&feed->invitation.secret, sizeof feed->invitation.secret, GRND_NONBLOCK) < 0)
		feed->invitation.secret = feed->ticks.anchor_ticks;
	feed->shared->settings = (struct shared_settings){ .secret = feed->invitation.secret,
							   .ticks_per_ms = (uint64_t)(1e6 / feed->ticks.ns_per_tick),
							   .sample_period_ns = feed->has_timer ? options->period_ns : 0,
							   .layout = SHARED_LAYOUT,
							   .uses_counter = feed->ticks.uses_counter,
							   .is_live = options->is_live,
							   .fragment_bytes = options->fragment_bytes };
	feed->reader = event_reader_create(feed->shared, &feed->ticks, feed->has_timer);
	offer_counts(feed, options);
	*result = feed;
	return NULL;
}

void runtime_feed_destroy(struct runtime_feed *feed)
{
	if (feed->reader)
		event_reader_destroy(feed->reader);
	if (feed->shared) {
		feed->shared->is_stopped = true;
		shmdt(feed->shared);
	}
	if (feed->counts)
		shmdt(feed->counts);
	if (feed->folder_fd >= 0)
		close(feed->folder_fd);
	free(feed->library_path);
	free(feed->environment);
	free(feed->unentered_program);
	free(feed);
}

char **runtime_feed_environment(struct runtime_feed *feed, const char *program, char *const *environment)
{
	if (preload_entrance(program, preload_search_path(environ)) == ENTRANCE_CLOSED) {
		feed->unentered_program = must_strdup(program);
		return (char **)environment;
	}
	size_t size_bytes = preload_size_bytes(environment, feed->library_path);
	feed->environment = must_realloc(feed->environment, 1, size_bytes);
	return preload_add(environment, &feed->invitation, feed->environment, size_bytes);
}

struct error *runtime_feed_add_java(struct runtime_feed *feed, const struct java_options *options,
				    struct java_feed **java)
{
	struct error *error = java_feed_create(options, feed->library_path, &feed->shared->java, java);
	event_reader_set_java(feed->reader, *java);
	return error;
}

struct shared_memory *runtime_feed_memory(struct runtime_feed *feed)
{
	return feed->shared;
}

void runtime_feed_costs(const struct runtime_feed *feed, struct record_run *run)
{
	costs_measure(run, feed->ticks.uses_counter, feed->has_timer);
}

double runtime_feed_drain(struct runtime_feed *feed, struct tracker *tracker, int64_t until_ns)
{
	if (feed->unentered_program)
		event_reader_note(feed->reader, tracker, NOTE_NOT_ENTERED, feed->unentered_program);
	free(feed->unentered_program);
	feed->unentered_program = NULL;
	ticks_correct(&feed->ticks, feed->drained_ns);
	feed->drained_ns = INT64_MAX / 2 - tracker_time_ns(tracker, INT64_MAX / 2) + until_ns;
	return event_reader_drain(feed->reader, tracker, until_ns);
}

void runtime_feed_finish(struct runtime_feed *feed)
{
	event_reader_finish(feed->reader);
}

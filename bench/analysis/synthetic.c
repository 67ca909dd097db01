// Writes the trace of a made-up server, of any length: one thread feeds a bounded queue, and a pool of workers takes
// jobs from it, each of which passes through many short critical sections on 64 locks. Whoever finds a lock taken, or
// the queue empty or full, really blocks; and there is a sample for each millisecond on a core.
#include "base/memory.h"
#include "base/vec.h"
#include "format/writer.h"

#include <stdio.h>
#include <unistd.h>

enum {
	LOCKS = 64,
	QUEUE_ROOM = 16,
	CHUNK_RECORDS = 256, // A recorder writes each thread's records in runs.
	PERIOD_NS = 1000000,
	WAKE_NS = 8000,
	WORK_FUNCTIONS = 40,
};

// Objects 1 to LOCKS are the shared locks, and each thread has the address of a short-lived one after OWN_LOCK.
enum {
	QUEUE_LOCK = LOCKS + 1,
	FILLED,
	DRAINED,
	OWN_LOCK
};

// Each frame has a stack of the same number.
enum frame {
	MAIN = 1,
	WORKER,
	PARSE,
	PUT,
	TAKE,
	UPDATE,
	FIRST_WORK
};

struct thread {
	int64_t now_ns, unsampled_ns;
	uint32_t number, sections_left;
	uint32_t condition; // That it is waiting on, or 0.
	VEC(struct record) records;
};

struct server {
	struct trace_writer *writer;
	struct thread *threads; // The first is the feeder.
	u32_vec heap, idle;     // Threads that can go on, the earliest first; and workers that wait for a job.
	int64_t free_ns[OWN_LOCK];
	uint64_t random, events, queued;
	uint32_t workers, sections;
	bool has_own_locks;
};

static uint32_t random_below(struct server *server, uint32_t limit)
{
	server->random = server->random * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)((server->random >> 32) * limit >> 32);
}

static void flush(struct server *server, struct thread *thread)
{
	vec_each(record, &thread->records)
		trace_writer_put(server->writer, record);
	thread->records.count = 0;
}

static void emit(struct server *server, struct thread *thread, struct record record)
{
	record.thread = thread->number;
	record.time_ns = thread->now_ns += 20;
	vec_push(&thread->records, record);
	server->events++;
	if (thread->records.count == CHUNK_RECORDS)
		flush(server, thread);
}

static void work(struct server *server, struct thread *thread, uint32_t stack, uint32_t mean_ns)
{
	int64_t length_ns = mean_ns / 2 + random_below(server, mean_ns);
	thread->now_ns += length_ns;
	for (thread->unsampled_ns += length_ns; thread->unsampled_ns >= PERIOD_NS; thread->unsampled_ns -= PERIOD_NS)
		emit(server, thread, (struct record){ RECORD_SAMPLE, .sample.stack = stack });
}

static void block(struct server *server, struct thread *thread, struct record_wait wait)
{
	emit(server, thread, (struct record){ RECORD_WAIT, .wait = wait });
	emit(server, thread, (struct record){ RECORD_OFF, .off.preempted = 0 });
}

static void resume(struct server *server, struct thread *thread, int64_t woken_ns)
{
	thread->now_ns = MAX(thread->now_ns, woken_ns);
	emit(server, thread, (struct record){ RECORD_ON, .on.cpu = thread->number });
	emit(server, thread, (struct record){ RECORD_RESUME, .resume.status = STATUS_OK });
}

static void lock(struct server *server, struct thread *thread, uint32_t object, enum frame site)
{
	if (object >= OWN_LOCK || server->free_ns[object] <= thread->now_ns) {
		emit(server, thread, (struct record){ RECORD_ACQUIRE, .acquire = { object, site, 0 } });
		return;
	}
	block(server, thread, (struct record_wait){ .call = CALL_LOCK, .object = object, .stack = site });
	resume(server, thread, server->free_ns[object] + WAKE_NS / 4);
}

static void unlock(struct server *server, struct thread *thread, uint32_t object, enum frame site)
{
	emit(server, thread, (struct record){ RECORD_RELEASE, .release = { object, site } });
	if (object < OWN_LOCK)
		server->free_ns[object] = thread->now_ns;
}

static void schedule(struct server *server, uint32_t index)
{
	const struct thread *threads = server->threads;
	size_t at = server->heap.count;
	vec_push(&server->heap, index);
	for (; at && threads[server->heap.items[(at - 1) / 2]].now_ns > threads[index].now_ns; at = (at - 1) / 2)
		server->heap.items[at] = server->heap.items[(at - 1) / 2];
	server->heap.items[at] = index;
}

static uint32_t take_earliest(struct server *server)
{
	const struct thread *threads = server->threads;
	uint32_t *heap = server->heap.items;
	uint32_t earliest = heap[0];
	uint32_t moving = heap[--server->heap.count];
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < server->heap.count; at = child) {
		child +=
			child + 1 < server->heap.count && threads[heap[child + 1]].now_ns < threads[heap[child]].now_ns;
		if (threads[heap[child]].now_ns >= threads[moving].now_ns)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
	return earliest;
}

static void wake(struct server *server, uint32_t index, int64_t time_ns)
{
	server->threads[index].now_ns = time_ns + WAKE_NS;
	schedule(server, index);
}

// Puts a job or takes one. Returns false if the thread must wait first.
static bool visit_queue(struct server *server, struct thread *thread, enum frame site)
{
	if (thread->condition)
		resume(server, thread, server->free_ns[QUEUE_LOCK]);
	else
		lock(server, thread, QUEUE_LOCK, site);
	thread->condition = 0;
	if (server->queued == (site == PUT ? QUEUE_ROOM : 0)) {
		thread->condition = site == PUT ? DRAINED : FILLED;
		block(server, thread,
		      (struct record_wait){ CALL_CONDITION, thread->condition, site, .mutex = QUEUE_LOCK });
		server->free_ns[QUEUE_LOCK] = thread->now_ns;
		if (site == TAKE)
			vec_push(&server->idle, thread->number - 1);
		return false;
	}
	emit(server, thread, (struct record){ RECORD_WAKE, .wake = { site == PUT ? FILLED : DRAINED, site, 0 } });
	if (site == PUT && server->idle.count)
		wake(server, server->idle.items[--server->idle.count], thread->now_ns);
	else if (site == TAKE && server->queued == QUEUE_ROOM && server->threads->condition)
		wake(server, 0, thread->now_ns);
	server->queued = site == PUT ? server->queued + 1 : server->queued - 1;
	unlock(server, thread, QUEUE_LOCK, site);
	return true;
}

static void pass_section(struct server *server, struct thread *thread)
{
	uint32_t object = server->has_own_locks ? OWN_LOCK + thread->number : 1 + random_below(server, LOCKS);
	if (server->has_own_locks)
		emit(server, thread, (struct record){ RECORD_INIT, .init = { object, UPDATE, 0 } });
	lock(server, thread, object, UPDATE);
	work(server, thread, UPDATE, 400);
	unlock(server, thread, object, UPDATE);
	if (server->has_own_locks)
		emit(server, thread, (struct record){ RECORD_DESTROY, .destroy.object = object });
	thread->sections_left--;
}

// Returns whether the thread can go on. Each step ends in work, so that the next begins at the thread's own time.
static bool step(struct server *server, struct thread *thread)
{
	if (thread == server->threads) {
		if (!visit_queue(server, thread, PUT))
			return false;
		work(server, thread, PARSE, 300 * server->sections);
		return true;
	}
	if (thread->sections_left)
		pass_section(server, thread);
	else if (visit_queue(server, thread, TAKE))
		thread->sections_left = server->sections;
	else
		return false;
	uint32_t function = random_below(server, 1 + random_below(server, WORK_FUNCTIONS));
	work(server, thread, FIRST_WORK + function, server->workers * 250);
	return true;
}

static void define(struct server *server)
{
	static const char *const names[] = { "", "main", "worker", "parse", "put", "take", "update" };
	struct trace_writer *writer = server->writer;
	uint64_t cores = server->workers + 1;
	trace_writer_put(writer, &(struct record){ RECORD_RUN, .run = { 1000 * cores, cores, SAMPLER_PERF, PERIOD_NS,
									.command = "server" } });
	trace_writer_put(writer, &(struct record){ RECORD_MODULE, .module = { 1, "server", "", 1 } });
	for (uint64_t id = MAIN; id < FIRST_WORK + WORK_FUNCTIONS; id++) {
		char *name = id < FIRST_WORK ? must_strdup(names[id]) : must_format("step%d", (int)(id - FIRST_WORK));
		uint64_t caller = id <= WORKER ? 0 : id <= PUT ? MAIN : WORKER;
		trace_writer_put(writer, &(struct record){ RECORD_FRAME, .frame = { id, 1, 64 * id, 0 } });
		trace_writer_put(writer,
				 &(struct record){ RECORD_SYMBOL, .symbol = { id, name, "server.c", id, 0, 0 } });
		trace_writer_put(
			writer, &(struct record){ RECORD_STACK, .stack = { .id = id, .caller = caller, .frame = id } });
		free(name);
	}
	for (uint64_t id = 1; id <= OWN_LOCK + cores; id++) {
		enum object_kind kind = id == FILLED || id == DRAINED ? OBJECT_CONDITION : OBJECT_MUTEX;
		trace_writer_put(writer, &(struct record){ RECORD_OBJECT, .object = { .id = id, .kind = kind } });
	}
}

static void run(struct server *server, uint64_t events)
{
	server->threads = must_calloc(server->workers + 1, sizeof *server->threads);
	for (uint32_t i = 0; i <= server->workers; i++) {
		struct thread *thread = &server->threads[i];
		*thread = (struct thread){ .now_ns = INT64_C(1000) * i, .number = i + 1 };
		emit(server, thread, (struct record){ RECORD_START, .start = { 1, i + 1, i > 0 } });
		emit(server, thread, (struct record){ RECORD_ENTRY, .entry.function = i ? WORKER : 0 });
		emit(server, thread, (struct record){ RECORD_ON, .on.cpu = i + 1 });
		schedule(server, i);
	}
	server->threads->now_ns = server->threads[server->workers].now_ns;
	while (server->events < events) {
		uint32_t index = take_earliest(server);
		if (step(server, &server->threads[index]))
			schedule(server, index);
	}
	int64_t end_ns = 0;
	for (uint32_t i = 0; i <= server->workers; i++) {
		end_ns = MAX(end_ns, server->threads[i].now_ns);
		flush(server, &server->threads[i]);
		vec_deinit(&server->threads[i].records);
	}
	trace_writer_put(server->writer, &(struct record){ RECORD_END, .time_ns = end_ns });
	free(server->threads);
	vec_deinit(&server->heap);
	vec_deinit(&server->idle);
}

int main(int count, char **arguments)
{
	struct server server = { .workers = count > 3 ? (uint32_t)strtoul(arguments[2], NULL, 10) : 0,
				 .sections = count > 3 ? (uint32_t)strtoul(arguments[3], NULL, 10) : 0,
				 .has_own_locks = count > 4 };
	if (!server.workers || !server.sections || isatty(STDOUT_FILENO)) {
		fputs("usage: bench_synthetic EVENTS WORKERS SECTIONS_A_JOB [short-lived] > TRACE\n", stderr);
		return 2;
	}
	server.writer = trace_writer_create(STDOUT_FILENO, "standard output");
	define(&server);
	run(&server, strtoull(arguments[1], NULL, 10));
	struct error *error = trace_writer_flush(server.writer);
	int status = error != NULL;
	if (error)
		fprintf(stderr, "bench_synthetic: %s\n", error->message);
	error_destroy(error);
	trace_writer_destroy(server.writer);
	return status;
}

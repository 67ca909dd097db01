#include "record/recording.h"

#include "base/memory.h"
#include "format/shared_memory.h"
#include "record/accesses/feed.h"
#include "record/clock.h"
#include "record/command_line.h"
#include "record/java/feed.h"
#include "record/journal.h"
#include "record/kernel_feed.h"
#include "record/machine.h"
#include "record/proc.h"
#include "record/program.h"
#include "record/rank.h"
#include "record/runtime_feed.h"
#include "record/sampling_costs.h"
#include "record/values.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

// Each time that the recorder wakes it may take a core from the program, so it sleeps as long as the buffers allow. The
// first pauses are short, to open a brief program's files while they exist and to learn how fast it writes.
#define FIRST_PAUSE_NS (8 * MILLISECOND_NS)
#define SHORTEST_PAUSE_NS MILLISECOND_NS
#define LONGEST_PAUSE_NS (100 * MILLISECOND_NS)
#define VALUES_PAUSE_NS (5 * MILLISECOND_NS) // Globals are read between pauses.
#define WANTED_BUFFER_SHARE 0.125
#define MACHINE_INTERVAL_NS (190 * MILLISECOND_NS)
// The runtime may report on a thread or an address space for a moment after the kernel has.
#define FORGET_AFTER_NS (500 * MILLISECOND_NS)

enum {
	// Few frames are larger. One that is ends its fragment early.
	FRAGMENT_BYTES_PER_FRAME = 384,
};

struct recording {
	struct recording_options options;
	struct program program;
	struct machine machine;
	struct journal journal;
	struct perf_rings rings;      // None under the timer sampler.
	struct runtime_feed *runtime; // May be NULL.
	struct access_feed *accesses; // Likewise.
	struct java_feed *java;       // So may this.
	struct tracker *tracker;
	struct values *values; // NULL unless they were asked for.
	struct string_set remarks;
	char *command;
	struct record_run run;
	int64_t drained_ns, measured_ns, pause_ns;
	bool has_started;
};

static int64_t now_ns(const struct recording *recording)
{
	return tracker_time_ns(recording->tracker, clock_monotonic_ns());
}

static uint32_t fragment_bytes(const struct recording_options *options)
{
	uint32_t wanted_bytes = options->stack_depth * FRAGMENT_BYTES_PER_FRAME;
	return wanted_bytes < options->stack_bytes ? wanted_bytes : options->stack_bytes / 16 * 8;
}

static struct error *choose_sampler(struct recording *recording)
{
	const struct recording_options *options = &recording->options;
	recording->run.sampler = SAMPLER_TIMER;
	if (options->sampler == SAMPLER_TIMER)
		return NULL;
	struct perf_request request = { options->period_ns, options->stack_bytes, fragment_bytes(options),
					options->counters, options->counter_count };
	struct error *refusal = perf_rings_init(&recording->rings, request);
	if (!refusal) {
		recording->run.sampler = SAMPLER_PERF;
		sampling_costs_measure(&recording->rings.attributes, &recording->run);
		return NULL;
	}
	if (options->sampler == SAMPLER_PERF || !options->runtime_path || options->counter_count)
		return refusal;
	if (options->on_fallback)
		options->on_fallback(refusal);
	error_destroy(refusal);
	return NULL;
}

static struct error *prepare_runtime(struct recording *recording)
{
	if (!recording->options.runtime_path)
		return NULL;
	struct runtime_feed_options options = {
		.library_path = recording->options.runtime_path,
		.sampler = recording->run.sampler,
		.period_ns = recording->options.period_ns,
		.fragment_bytes = fragment_bytes(&recording->options),
		.counts_bytes = (uint64_t)(recording->options.counts_megabytes ?: RECORDING_DEFAULT_COUNTS_MEGABYTES)
				<< 20,
		.times_calls = recording->options.times_calls,
		.is_live = recording->options.is_live,
	};
	struct error *error = runtime_feed_create(&options, &recording->runtime);
	if (error)
		return error;
	runtime_feed_costs(recording->runtime, &recording->run);
	recording->options.accesses.tracker = &recording->tracker;
	recording->accesses = access_feed_create(&recording->options.accesses);
	if (recording->accesses)
		recording_memory(recording)->settings.access_segment = access_feed_segment(recording->accesses);
	return NULL;
}

static void begin_trace(struct recording *recording)
{
	machine_init(&recording->machine, recording->options.pid);
	struct record_run *run = &recording->run;
	run->millicores = recording->machine.millicores;
	run->cpus = recording->machine.cpu_count;
	run->period_ns = recording->options.period_ns;
	run->unix_time = time(NULL);
	run->command = recording->command;
	struct sink sink = journal_sink(&recording->journal);
	sink_put(&sink, &(struct record){ .kind = RECORD_RUN, .run = *run });
	for (size_t i = 0; i < recording->options.counter_count; i++) {
		const struct counter_choice *counter = &recording->options.counters[i];
		sink_put(&sink, &(struct record){ .kind = RECORD_COUNTER,
						  .counter = { i + 1, counter->name, counter->period } });
	}
}

static void begin_tracking(struct recording *recording, int64_t origin_ns)
{
	const struct recording_options *options = &recording->options;
	struct sink sink = journal_sink(&recording->journal);
	recording->tracker = tracker_create(sink, origin_ns);
	tracker_limit_depth(recording->tracker, options->stack_depth);
	if (options->value_pattern_count)
		recording->values = values_create(sink, options->value_patterns, options->value_pattern_count,
						  options->symbol_folders, options->symbol_folder_count);
	tracker_watch(recording->tracker, recording->values);
}

static struct error *launch(struct recording *recording)
{
	recording->command = command_line_quote(recording->options.command);
	char **environment = recording->runtime ? runtime_feed_environment(recording->runtime,
									   recording->options.command[0], environ)
						: environ;
	begin_trace(recording);
	struct error *error = journal_flush(&recording->journal);
	if (!error)
		error = program_start(&recording->program, recording->options.command, environment);
	if (error)
		return error;
	begin_tracking(recording, recording->program.started_ns);
	rank_put_own(recording->tracker);
	tracker_launched(recording->tracker, recording->program.pid, recording->command);
	return NULL;
}

static struct error *attach(struct recording *recording)
{
	// People also give the id of a thread, which top and ps show in the same way.
	char *status = proc_read(NULL, "/proc/%d/status", recording->options.pid);
	int32_t pid = (int32_t)proc_field(status, "Tgid:", recording->options.pid);
	free(status);
	recording->command = proc_command(pid);
	begin_trace(recording);
	program_follow(&recording->program, pid);
	struct sink sink = journal_sink(&recording->journal);
	begin_tracking(recording, clock_monotonic_ns());
	sink_put(&sink, &(struct record){ .kind = RECORD_WINDOW });
	sink_note(&sink, "taut attached to a running process, so its locks, pipes and other waits are not recorded and "
			 "predictions may be wrong; start it under `taut record` to see them");
	return kernel_feed_attach(&recording->rings, recording->tracker, pid);
}

static struct error *start(struct recording *recording)
{
	const struct recording_options *options = &recording->options;
	struct error *error =
		journal_init(&recording->journal, options->output_path, options->delay_ns, options->last_ns);
	if (!error)
		error = choose_sampler(recording);
	if (!error)
		error = prepare_runtime(recording);
	if (!error && recording->runtime && !options->is_live)
		error = runtime_feed_add_java(recording->runtime, &options->java, &recording->java);
	if (!error)
		error = options->command ? launch(recording) : attach(recording);
	if (!error)
		journal_keep(&recording->journal);
	recording->has_started = !error;
	return error;
}

static void measure_machine(struct recording *recording)
{
	int64_t time_ns = recording->measured_ns = recording->drained_ns;
	struct record_machine totals =
		machine_measure(&recording->machine, time_ns, tracker_cpu_ns(recording->tracker, time_ns));
	tracker_put(recording->tracker, &(struct record){ RECORD_MACHINE, .time_ns = time_ns, .machine = totals });
}

// Returns the share of the runtime's memory that was in use.
static double drain(struct recording *recording, int64_t until_ns)
{
	double share = 0;
	do {
		recording->drained_ns =
			kernel_feed_drain(&recording->rings, recording->tracker, recording->drained_ns, until_ns);
		double used = recording->runtime ? runtime_feed_drain(recording->runtime, recording->tracker,
								      recording->drained_ns)
						 : 0;
		share = used > share ? used : share;
	} while (recording->drained_ns < until_ns);
	return share;
}

static void adjust_pause(struct recording *recording, double share)
{
	double factor = share > WANTED_BUFFER_SHARE / 2 ? WANTED_BUFFER_SHARE / share : 2;
	int64_t pause_ns = (int64_t)((double)recording->pause_ns * factor);
	pause_ns = pause_ns < SHORTEST_PAUSE_NS ? SHORTEST_PAUSE_NS : pause_ns;
	recording->pause_ns = pause_ns > LONGEST_PAUSE_NS ? LONGEST_PAUSE_NS : pause_ns;
}

// Returns early when a signal comes or a ring is half full.
static void sleep_until(struct recording *recording, int64_t time_ns)
{
	size_t count = 0;
	struct pollfd *watched = must_calloc(recording->rings.rings.count + 1, sizeof *watched);
	watched[count++] = (struct pollfd){ .fd = recording->program.signals, .events = POLLIN };
	vec_each(ring, &recording->rings.rings)
		watched[count++] = (struct pollfd){ .fd = ring->descriptor, .events = POLLIN };
	int64_t left_ns = time_ns - now_ns(recording);
	if (left_ns > 0)
		ppoll(watched, count, &(struct timespec){ left_ns / SECOND_NS, left_ns % SECOND_NS }, NULL);
	free(watched);
}

static bool is_over(const struct recording *recording)
{
	const struct program *program = &recording->program;
	if (program->is_interrupted ||
	    !(tracker_live_count(recording->tracker) || (program->is_child && !program->has_ended)))
		return true;
	return program->has_ended && !recording->options.waits_for_orphans;
}

static struct error *follow(struct recording *recording)
{
	const struct recording_options *options = &recording->options;
	int64_t end_ns = options->duration_ns ? options->delay_ns + options->duration_ns : INT64_MAX;
	recording->pause_ns = FIRST_PAUSE_NS;
	struct error *error = NULL;
	while (!error && !is_over(recording) && recording->drained_ns < end_ns) {
		int64_t wake_ns = recording->drained_ns +
				  MIN(recording->pause_ns, recording->values ? VALUES_PAUSE_NS : INT64_MAX);
		sleep_until(recording, wake_ns < end_ns ? wake_ns : end_ns);
		if (recording->accesses)
			access_feed_attend(recording->accesses);
		// First, so that a program that has ended is drained to its end.
		program_check(&recording->program);
		if (recording->program.has_ended)
			tracker_find_vanished(recording->tracker);
		if (recording->values && now_ns(recording) < end_ns)
			tracker_offer_globals(recording->tracker, now_ns(recording));
		int64_t until_ns = now_ns(recording);
		adjust_pause(recording, drain(recording, until_ns < end_ns ? until_ns : end_ns));
		if (recording->values)
			values_confirm_globals(recording->values, recording->tracker);

		if (recording->program.has_ended && until_ns <= end_ns)
			tracker_end_vanished(recording->tracker, until_ns);
		if (recording->drained_ns - recording->measured_ns >= MACHINE_INTERVAL_NS)
			measure_machine(recording);
		tracker_forget(recording->tracker, recording->drained_ns - FORGET_AFTER_NS);
		error = journal_advance(&recording->journal, recording->drained_ns);
	}
	if (recording->runtime)
		runtime_feed_finish(recording->runtime);
	kernel_feed_finish(&recording->rings, recording->tracker, recording->drained_ns);
	return error;
}

static struct error *end_trace(struct recording *recording)
{
	const struct program *program = &recording->program;
	size_t live_count = tracker_live_count(recording->tracker);
	struct sink sink = journal_sink(&recording->journal);
	if (program->has_ended && live_count && !recording->options.waits_for_orphans)
		sink_note(&sink,
			  "the command ended while %zu of the threads that it started ran on, so the trace stops "
			  "there; record with --orphans to wait for them",
			  live_count);
	if (recording->measured_ns < recording->drained_ns)
		measure_machine(recording);
	if (recording->values)
		values_finish(recording->values, &recording->remarks);
	if (recording->options.times_calls && !recording->journal.counts.by_kind[RECORD_CONTEXT])
		string_set_intern(&recording->remarks,
				  "--calls found no calls to time; build the program with taut cc");
	if (program->was_paused)
		string_set_intern(&recording->remarks,
				  "the program was stopped and continued, and the pause counts as its own time; record "
				  "again, or leave the pause out with --from and --to");
	if (recording->drained_ns < recording->options.delay_ns)
		string_set_intern(&recording->remarks,
				  "the program ended before the delay was over, so nothing was kept; shorten --delay");
	vec_each(remark, &recording->remarks.texts)
		sink_note(&sink, "%s", *remark);
	// Naming reads files that may be large or damaged: what was recorded is safe before it begins.
	struct error *error = journal_finish(&recording->journal, recording->drained_ns);
	if (error)
		return error;
	java_feed_finish(recording->java, recording->tracker);
	tracker_name(recording->tracker, recording->options.symbol_folders, recording->options.symbol_folder_count);

	struct record_end end = { .detached = live_count > 0 };
	if (program->has_ended && WIFSIGNALED(program->wait_status))
		end.signal = WTERMSIG(program->wait_status);
	else if (program->has_ended)
		end.status = WEXITSTATUS(program->wait_status);
	sink_put(&sink, &(struct record){ RECORD_END, .time_ns = recording->drained_ns, .end = end });
	return journal_flush(&recording->journal);
}

static void finish_accesses(struct recording *recording)
{
	struct sink sink = journal_sink(&recording->journal);
	if (recording->has_started && recording->accesses)
		access_feed_finish(recording->accesses, &sink);
	access_feed_destroy(recording->accesses);
	if (recording->has_started && recording->runtime && recording_memory(recording)->cannot_stream)
		sink_note(&sink,
			  "a program's memory was not traced, since %zu MB of shared memory could not be mapped; raise "
			  "`ulimit -v` or the sysctl kernel.shmmax",
			  sizeof(struct access_stream) >> 20);
}

static void stop_feeds(struct recording *recording)
{
	perf_rings_deinit(&recording->rings);
	finish_accesses(recording);
	if (recording->runtime && recording->options.is_live) {
		recording_memory(recording)->live.is_muted = true;
		return;
	}
	if (recording->runtime)
		runtime_feed_destroy(recording->runtime);
	recording->runtime = NULL;
}

struct error *recording_create(const struct recording_options *options, struct recording **recording)
{
	struct recording *created = *recording = must_calloc(1, sizeof *created);
	created->options = *options;
	struct error *error = program_init(&created->program);
	if (!error)
		error = start(created);
	if (!error)
		error = follow(created);
	stop_feeds(created);
	if (created->has_started && options->stops_program)
		recording_terminate(created);
	if (!error)
		error = end_trace(created);

	values_destroy(created->values);
	java_feed_destroy(created->java);
	tracker_destroy(created->tracker);
	journal_deinit(&created->journal);
	machine_deinit(&created->machine);
	free(created->command);
	if (!recording_outcome(created).is_running)
		program_deinit(&created->program);
	return error;
}

void recording_destroy(struct recording *recording)
{
	if (recording->runtime)
		runtime_feed_destroy(recording->runtime);
	program_deinit(&recording->program);
	string_set_deinit(&recording->remarks);
	free(recording);
}

struct shared_memory *recording_memory(struct recording *recording)
{
	return runtime_feed_memory(recording->runtime);
}

struct program *recording_program(struct recording *recording)
{
	return &recording->program;
}

void recording_terminate(struct recording *recording)
{
	if (recording->program.has_ended)
		return;
	kill(recording->program.pid, SIGTERM);
	recording->program.was_terminated = true;
}

void recording_wait(struct recording *recording)
{
	program_wait(&recording->program);
}

struct recording_outcome recording_outcome(const struct recording *recording)
{
	const struct journal_counts *counts = &recording->journal.counts;
	return (struct recording_outcome){
		.exec_errno = recording->program.exec_errno,
		.has_started = recording->has_started,
		.is_running = recording->program.is_child && !recording->program.has_ended,
		.wait_status = recording->program.wait_status,
		.length_ns = recording->drained_ns - counts->from_ns,
		.thread_count = counts->by_kind[RECORD_START],
		.sample_count = counts->by_kind[RECORD_SAMPLE],
		.lost_count = counts->lost,
		.file_bytes = counts->file_bytes,
		.remarks = recording->remarks.texts.items,
		.remark_count = recording->remarks.texts.count,
	};
}

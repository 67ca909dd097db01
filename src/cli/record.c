#include "cli/record.h"

#include "base/duration.h"
#include "base/memory.h"
#include "base/progress.h"
#include "cli/command.h"
#include "cli/progress_line.h"
#include "cli/terminal.h"
#include "format/counts_memory.h"
#include "record/program.h"
#include "record/rank.h"
#include "record/recording.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_RATE_HZ = 20000,
	// A record of the kernel's, with the registers, must stay under 64 KB.
	MAX_STACK_BYTES = 65000,
	MAX_STACK_DEPTH = 512,
	// The agent's timer fires at most once a tick, and the kernel's samples of a JVM would only add to the cost.
	JAVA_PERIODS = 4,
};

static struct recording_options chosen = {
	.output_path = DEFAULT_TRACE,
	.period_ns = RECORDING_DEFAULT_PERIOD_NS,
	.stack_bytes = RECORDING_DEFAULT_STACK_BYTES,
	.java = { .context_limit = JAVA_DEFAULT_CONTEXTS, .callback_period_ns = SECOND_NS },
	.accesses = { .shadow_bytes = (size_t)RECORDING_DEFAULT_SHADOW_MB << 20 },
};
static bool is_quiet, omits_runtime, omits_jit;
static text_vec value_patterns;
static VEC(struct counter_choice) counters;
static bool has_rate;
static struct recording *recording;
static const char *rank_folder; // If taut is one of the ranks of an MPI launcher.

static struct error *parse_up_to(const char *text, int64_t most, int64_t *number)
{
	struct error *error = option_count(text, number);
	return error || *number <= most ? error : error_create("%s is more than the limit of %ld", text, most);
}

static struct error *parse_pid(const char *text, void *pid)
{
	int64_t number = 0;
	struct error *error = parse_up_to(text, INT32_MAX, &number);
	*(int32_t *)pid = (int32_t)number;
	return error;
}

static struct error *parse_rate(const char *text, void *period_ns)
{
	int64_t rate_hz = 0;
	struct error *error = parse_up_to(text, MAX_RATE_HZ, &rate_hz);
	has_rate = true;
	// Slightly off the round figure, like the default.
	if (!error)
		*(int64_t *)period_ns = 997 * MILLISECOND_NS / rate_hz;
	return error;
}

static struct error *parse_stack_bytes(const char *text, void *stack_bytes)
{
	int64_t number = 0;
	struct error *error = parse_up_to(text, MAX_STACK_BYTES, &number);
	*(uint32_t *)stack_bytes = (uint32_t)(number + 7) / 8 * 8;
	return error;
}

static struct error *parse_counts_memory(const char *text, void *megabytes)
{
	return parse_up_to(text, (int64_t)MAX_SLABS * SLAB_BYTES >> 20, megabytes);
}

static struct error *parse_stack_depth(const char *text, void *stack_depth)
{
	int64_t number = 0;
	struct error *error = parse_up_to(text, MAX_STACK_DEPTH, &number);
	*(uint32_t *)stack_depth = (uint32_t)number;
	return error;
}

static struct error *parse_shadow(const char *text, void *shadow_bytes)
{
	int64_t megabytes = 0;
	struct error *error = parse_up_to(text, INT32_MAX, &megabytes);
	*(size_t *)shadow_bytes = (size_t)megabytes << 20;
	return error;
}

static struct error *parse_budget(const char *text, void *slowdown)
{
	struct error *error = option_percent(text, slowdown);
	if (!error && *(double *)slowdown < 0.01)
		return error_with_remedy(error_create("a slowdown of '%s' leaves nothing to trace with", text),
					 "allow at least 1%%, as in --budget 10%%");
	return error;
}

static struct error *parse_values(const char *text, void *patterns)
{
	text += strncmp(text, "function:", strlen("function:")) == 0 && text[strlen("function:")] != ':'
			? strlen("function:")
			: 0;
	return *text ? option_texts(text, patterns) : error_create("the name of the function is empty");
}

static struct error *parse_counter(const char *text, void *unused)
{
	(void)unused;
	struct counter_choice choice;
	struct error *error = counter_parse(text, &choice);
	vec_each(earlier, &counters)
		if (!error && earlier->name == choice.name)
			error = error_create("%s is given twice", choice.name);
	if (!error)
		vec_push(&counters, choice);
	return error;
}

struct error *option_sampler(const char *text, void *sampler)
{
	if (strcmp(text, "perf") != 0 && strcmp(text, "timer") != 0)
		return error_with_remedy(error_create("'%s' is not a sampler", text), "choose perf or timer");
	*(enum sampler *)sampler = strcmp(text, "perf") == 0 ? SAMPLER_PERF : SAMPLER_TIMER;
	return NULL;
}

struct error *option_length(const char *text, void *length_ns)
{
	struct error *error = option_duration(text, length_ns);
	return error || *(int64_t *)length_ns ? error : error_create("the time must be more than zero");
}

// clang-format off
const struct option_group record_options = OPTION_GROUP("Recording",
	{ "output", 'o', "FILE", "where to write the trace (" DEFAULT_TRACE "); an earlier one becomes FILE.old",
	  option_text, &chosen.output_path },
	{ "quiet", 'q', NULL, "print no progress and no summary of the recording", option_flag, &is_quiet },
	{ "pid", 'p', "PID", "attach to a running process, until it ends or Ctrl-C", parse_pid, &chosen.pid },
	{ "delay", 0, "TIME", "leave out the start of the run", option_duration, &chosen.delay_ns },
	{ "duration", 0, "TIME", "end the recording after this long; the program runs on", option_length,
	  &chosen.duration_ns },
	{ "terminate", 0, NULL, "send the program SIGTERM when the duration is over", option_flag,
	  &chosen.stops_program },
	{ "last", 0, "TIME", "keep only the end of the recording", option_length, &chosen.last_ns },
	{ "orphans", 0, NULL, "go on until every process that the command started has ended", option_flag,
	  &chosen.waits_for_orphans },
	{ "sampler", 0, "perf|timer", "how to sample (perf events, or the timer where they are refused)",
	  option_sampler, &chosen.sampler },
	{ "rate", 0, "HZ", "samples for each second on a core (1000; 250 for java)", parse_rate, &chosen.period_ns },
	{ "stack-bytes", 0, "N", "how much of the stack a perf sample copies (16384)", parse_stack_bytes,
	  &chosen.stack_bytes },
	{ "stack-depth", 0, "N", "keep only the innermost N frames of a sample, and infer the rest", parse_stack_depth,
	  &chosen.stack_depth },
	{ "values", 0, "FUNCTION", "also record its variables, and so the program's data; a pattern, or repeated",
	  parse_values, &value_patterns },
	{ "counter", 0, "NAME", "also sample on a perf counter, such as page-faults, for `taut fold`", parse_counter,
	  NULL },
	{ "shadow", 0, "MB", "the most memory for tracing a program built with `taut cc --memory` (4096)", parse_shadow,
	  &chosen.accesses.shadow_bytes },
	{ "budget", 0, "P%", "sample that tracing, spending about this share of the program's time; results are estimates",
	  parse_budget, &chosen.accesses.slowdown },
	{ "bytecodes", 0, NULL, "count the calls, blocks, bytecodes and allocations of Java, for `taut counts`",
	  option_flag, &chosen.java.counts_bytecodes },
	{ "contexts", 0, "N", "how many calling contexts --bytecodes tells apart (1000000)", option_count,
	  &chosen.java.context_limit },
	{ "callback", 0, "FILE", "a Java class or jar that is handed snapshots of those counts", option_text,
	  &chosen.java.callback_path },
	{ "callback-every", 0, "TIME", "how often (1s)", option_length, &chosen.java.callback_period_ns },
	{ "no-lock-hooks", 0, NULL, "leave Java's classes as they are, and see its locks only while threads wait",
	  option_flag, &chosen.java.omits_hooks },
	{ "no-jit", 0, NULL, "do not log what a JVM's compilers do, for `taut jit`", option_flag, &omits_jit },
	{ "calls", 0, NULL, "put every call of a program that `taut cc` built on the timeline", option_flag,
	  &chosen.times_calls },
	{ "counts-memory", 0, "MB", "the most memory for its counts and calls (512)", parse_counts_memory,
	  &chosen.counts_megabytes },
	{ "no-runtime", 0, NULL, "load nothing into the program: samples and switches only", option_flag,
	  &omits_runtime });
// clang-format on

static struct error *wrong_usage(const char *cause, const char *remedy)
{
	return error_as_usage(error_with_remedy(error_create("%s", cause), "%s", remedy));
}

static struct error *check_choices(bool has_command)
{
	if (!has_command && !chosen.pid)
		return wrong_usage("no command to record", "put one after --, as in `-- make -j2`, or give --pid");
	if (has_command && chosen.pid)
		return wrong_usage("both a command and --pid were given", "leave one out");
	if (chosen.sampler == SAMPLER_TIMER && (chosen.pid || omits_runtime))
		return wrong_usage("the timer sampler is part of the runtime, which --pid and --no-runtime do without",
				   "leave out --sampler timer");
	if (chosen.sampler == SAMPLER_TIMER && counters.count)
		return wrong_usage("--counter needs perf events", "leave out --sampler timer");
	if (chosen.stack_depth && value_patterns.count)
		return wrong_usage("--values needs the frames that --stack-depth drops", "leave one out");
	if (chosen.java.counts_bytecodes && (chosen.pid || omits_runtime))
		return wrong_usage("--bytecodes must start the JVM, with the runtime",
				   "leave out --pid and --no-runtime");
	if (chosen.java.callback_path && !chosen.java.counts_bytecodes)
		return wrong_usage("--callback is handed the counts of --bytecodes", "give both");
	if (chosen.stops_program && (chosen.pid || !chosen.duration_ns))
		return wrong_usage("--terminate needs --duration and a command", "give both, or leave it out");
	if (!*chosen.output_path)
		return wrong_usage("the name of the output is empty", "name a file with -o");
	return NULL;
}

struct error *record_find_runtime(char **path)
{
	char *executable = realpath("/proc/self/exe", NULL);
	if (!executable)
		return error_with_remedy(error_from_errno(errno, "cannot find taut's own file"), "mount /proc");
	*strrchr(executable, '/') = '\0';
	char *expected = must_format("%s/../lib/taut/libtaut-runtime.so", executable);
	*path = realpath(expected, NULL);
	struct error *error = NULL;
	if (!*path)
		error = error_with_remedy(error_from_errno(errno, "cannot find the runtime at %s", expected),
					  "keep lib/taut beside the folder of the taut executable");
	free(expected);
	free(executable);
	return error;
}

static void announce_fallback(const struct error *refusal)
{
	print_note("using the timer sampler, since %s; %s", refusal->message, refusal->remedy);
}

// Only the first rank speaks.
static struct error *choose_rank_file(void)
{
	static char *path;
	struct launched_rank rank;
	if (path || !rank_find_own(&rank))
		return NULL;
	is_quiet |= rank.number != 0;
	rank_folder = chosen.output_path;
	struct error *error = rank_prepare_file(rank_folder, &rank, &path);
	chosen.output_path = error ? rank_folder : path;
	return error;
}

bool record_announce_folder(void)
{
	if (rank_folder && !is_quiet)
		print_note("each rank is recorded in the folder %s; when all have ended, next: taut report %s",
			   rank_folder, rank_folder);
	return rank_folder;
}

static bool is_java_launcher(const char *path)
{
	return strcmp(basename(path), "java") == 0 || strcmp(basename(path), "javac") == 0;
}

struct error *record_begin(char **operands, int *status)
{
	char *runtime_path = NULL;
	struct error *error = check_choices(*operands);
	if (!error && *operands)
		error = choose_rank_file();
	if (!error && *operands && !omits_runtime)
		error = record_find_runtime(&runtime_path);
	if (error)
		return error;
	if (is_quiet)
		progress_listen(NULL);
	chosen.command = *operands ? operands : NULL;
	if (*operands && !has_rate && !omits_runtime && is_java_launcher(*operands))
		chosen.period_ns *= JAVA_PERIODS;
	chosen.runtime_path = runtime_path;
	chosen.java.logs_jit = !omits_jit;
	chosen.counters = counters.items;
	chosen.counter_count = counters.count;
	chosen.value_patterns = value_patterns.items;
	chosen.value_pattern_count = value_patterns.count;
	chosen.on_fallback = is_quiet ? NULL : announce_fallback;
	if (chosen.pid && !chosen.duration_ns && !is_quiet)
		print_note("attaching to process %d; Ctrl-C ends the recording and leaves it running", chosen.pid);

	error = recording_create(&chosen, &recording);
	progress_line_clear();
	free(runtime_path);
	int exec_errno = recording_outcome(recording).exec_errno;
	if (exec_errno)
		*status = exec_errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	return error;
}

struct recording_options *record_choices(bool wants_quiet)
{
	is_quiet = wants_quiet;
	return &chosen;
}

struct recording *record_recording(void)
{
	return recording;
}

const char *record_path(void)
{
	return chosen.output_path;
}

// A shell tells a death by signal from an exit, and stops a loop only for the former. Returns if the signal is ignored
// even so, as in the first process of a container.
static void die_by(int signal_number)
{
	fflush(NULL);
	prctl(PR_SET_DUMPABLE, 0); // A core dump of taut would overwrite the program's.
	signal(signal_number, SIG_DFL);
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, signal_number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(signal_number);
}

struct error *record_end(struct error *error, int *status)
{
	if (!recording)
		return error;
	bool has_failed = error;
	if (recording_outcome(recording).is_running) {
		if (error)
			print_error(error);
		if (!chosen.stops_program && (error || !is_quiet))
			print_note("the recording has stopped; the program runs on, and taut ends when it does");
		error_destroy(error);
		error = NULL;
		recording_wait(recording);
	}
	int wait_status = recording_outcome(recording).wait_status;
	bool was_terminated = recording_program(recording)->was_terminated;
	recording_destroy(recording);
	recording = NULL;

	if (has_failed) {
		*status = *status == EXIT_DONE ? EXIT_TAUT_FAILED : *status;
	} else if (!WIFSIGNALED(wait_status)) {
		*status = WEXITSTATUS(wait_status);
	} else if (!was_terminated || WTERMSIG(wait_status) != SIGTERM) {
		die_by(WTERMSIG(wait_status));
		*status = 128 + WTERMSIG(wait_status);
	}
	return error;
}

static void print_summary(struct recording_outcome outcome)
{
	if (outcome.lost_count)
		print_warning("%lu records were lost because the buffers filled; try a lower --rate or fewer "
			      "--stack-bytes, or raise `ulimit -l`",
			      outcome.lost_count);
	if (record_announce_folder())
		return;
	print_note("recorded %s of %lu thread%s, with %lu sample%s, in %s (%lu KB); next: taut report%s%s",
		   duration_text(outcome.length_ns).text, outcome.thread_count, outcome.thread_count == 1 ? "" : "s",
		   outcome.sample_count, outcome.sample_count == 1 ? "" : "s", chosen.output_path,
		   (outcome.file_bytes + 1023) / 1024, strcmp(chosen.output_path, DEFAULT_TRACE) != 0 ? " " : "",
		   strcmp(chosen.output_path, DEFAULT_TRACE) != 0 ? chosen.output_path : "");
}

static struct error *run(char **operands, int *status)
{
	struct error *error = record_begin(operands, status);
	for (size_t i = 0; !error && i < recording_outcome(recording).remark_count; i++)
		print_warning("%s", recording_outcome(recording).remarks[i]);
	if (!error && !is_quiet)
		print_summary(recording_outcome(recording));
	return record_end(error, status);
}

const struct command record_command = {
	.name = "record",
	.usage = "[options] (-- COMMAND... | --pid PID)",
	.summary = "Record a run of a program into a trace",
	.description = "The program keeps its streams, terminal and signals, and taut ends as the program did.\n\n"
		       "  taut record -- pigz -p 2 -k big.txt\n"
		       "  taut record --last 30s -- ./server\n"
		       "  taut record --pid 1234 --duration 10s\n"
		       "  taut record -- mpirun -n 4 ./solver\n"
		       "  mpirun -n 64 taut record -o FOLDER -- ./solver\n",
	.groups = { &record_options },
	.runs_program = true,
	.run = run,
};

#include "causal/causal.h"

#include "analysis/causal/causal.h"
#include "analysis/whatif.h"
#include "base/duration.h"
#include "base/memory.h"
#include "cli/command.h"
#include "cli/experiments.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/output.h"
#include "cli/progress_line.h"
#include "cli/record.h"
#include "cli/terminal.h"
#include "export/coz.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Choosing targets takes a longer look than finding named ones.
#define PILOT_NS (500 * MILLISECOND_NS)
#define CHOOSING_PILOT_NS SECOND_NS
#define SLOWEST_BY (-10)

static struct causal_options chosen = { .fixed_by = NAN, .curve_steps = 4, .precision = 0.02, .input = -1 };
static text_vec faster, progress, binary_scopes, source_scopes;
static const char *output = DEFAULT_TRACE, *fixed_line;
static enum sampler sampler;
static int64_t pilot_ns, delay_ns;
static bool is_quiet, appends;

// clang-format off
static const struct option_group options = OPTION_GROUP("Experiments",
	{ "faster", 'f', "TARGET=P%", "a question to test on its own; may be repeated. Without any, the replay chooses",
	  option_texts, &faster },
	{ "progress", 'p', "WHERE", "count the passes through a FUNCTION or FILE:LINE as progress; may be repeated",
	  option_texts, &progress },
	{ "end-to-end", 0, NULL, "measure whole runs, repeating the command", option_flag, &chosen.is_end_to_end },
	{ "runs", 0, "N", "the same, repeating it at most N times", option_count, &chosen.most_runs },
	{ "precision", 0, "P%", "stop when chance accounts for no more than this either way (2%)", option_percent,
	  &chosen.precision },
	{ "duration", 0, "TIME", "stop after experimenting for this long", option_length, &chosen.duration_ns },
	{ "terminate", 0, NULL, "send the program SIGTERM when the experiments stop", option_flag,
	  &chosen.stops_when_done },
	{ "output", 'o', "FILE", "where to write the trace (" DEFAULT_TRACE "); NAME.coz gives that and NAME.taut",
	  option_text, &output },
	{ "append", 'a', NULL, "add to the experiments that FILE holds", option_flag, &appends },
	{ "quiet", 'q', NULL, "print nothing but problems", option_flag, &is_quiet },
	{ "pilot", 0, "TIME", "how long to record before the experiments (500ms, or 1s to choose targets)",
	  option_length, &pilot_ns },
	{ "delay", 0, "TIME", "leave the start of the run alone", option_duration, &delay_ns },
	{ "sampler", 0, "perf|timer", "how to sample (perf events, or the timer where they are refused)",
	  option_sampler, &sampler });

static const struct option_group coz_options = OPTION_GROUP("As in coz run",
	{ "binary-scope", 'b', "PATTERN", "choose lines of these binaries; % is anything, MAIN the program",
	  option_texts, &binary_scopes },
	{ "source-scope", 's', "PATTERN", "choose lines of these source files", option_texts, &source_scopes },
	{ "fixed-line", 0, "FILE:LINE", "test this line", option_text, &fixed_line },
	{ "fixed-speedup", 0, "P", "test at P% only, not along a curve", option_percent, &chosen.fixed_by });
// clang-format on

struct session {
	VEC(struct asked) asked;
	struct string_set targets, texts;
	const char *profile_path; // In Coz's format, or NULL.
	struct causal_outcome outcome;
};

static struct error *wrong_usage(const char *cause, const char *remedy)
{
	return error_as_usage(error_with_remedy(error_create("%s", cause), "%s", remedy));
}

static struct error *ask(struct session *session, const char *target, double by)
{
	vec_push(&session->asked, (struct asked){ string_set_intern(&session->targets, target), by });
	if (by < SLOWEST_BY || by > 1)
		return wrong_usage("a live speed-up is out of range", "give one from -1000% to 100%");
	if (session->targets.texts.count > MAX_TARGETS)
		return wrong_usage("one run can test 15 targets at most", "add the others with --append");
	return causal_check_target(target);
}

static struct error *list_questions(struct session *session)
{
	struct error *error = NULL;
	for (size_t i = 0; !error && i < faster.count; i++) {
		char *target = NULL;
		double by;
		error = speed_up_parse(faster.items[i], &target, &by);
		if (!error)
			error = ask(session, target, by);
		free(target);
	}
	bool is_curve = isnan(chosen.fixed_by);
	for (int step = 1; !error && fixed_line && step <= (is_curve ? chosen.curve_steps : 1); step++)
		error = ask(session, string_set_format(&session->texts, "line:%s", fixed_line),
			    is_curve ? (double)step / chosen.curve_steps : chosen.fixed_by);
	chosen.asked = session->asked.items;
	chosen.asked_count = session->asked.count;
	return error;
}

static struct error *check_choices(bool has_command)
{
	chosen.is_end_to_end |= chosen.most_runs > 0;
	if (!has_command)
		return wrong_usage("no command to run", "put one after --, as in `taut causal -- ./program`");
	if (chosen.fixed_by > 1)
		return wrong_usage("--fixed-speedup is over 100", "100 removes all of a target's time");
	if (progress.count > MAX_PROGRESS)
		return wrong_usage("the processor has only four breakpoints for --progress",
				   "use TAUT_PROGRESS for more");
	if (chosen.is_end_to_end && (progress.count || pilot_ns || delay_ns))
		return wrong_usage("--end-to-end measures whole runs", "leave out --progress, --pilot and --delay");
	return input_check();
}

static struct error *choose_files(struct session *session, struct recording_options *recording, const char *program)
{
	size_t length = strlen(output), suffix_length = strlen(".coz");
	if (length > suffix_length && strcmp(output + length - suffix_length, ".coz") == 0) {
		session->profile_path = output;
		chosen.curve_steps = 10; // Coz's viewer hides a curve with fewer points.
		output = string_set_format(&session->texts, "%.*s.taut", (int)(length - suffix_length), output);
	}
	chosen.log_path = recording->output_path = output;
	struct stat status;
	if (stat(output, &status) != 0)
		return NULL;
	if (!S_ISREG(status.st_mode))
		return wrong_usage("the experiments are planned from the trace, so it must be an ordinary file",
				   "name one with -o");
	if (!appends)
		return NULL;
	recording->output_path = string_set_format(&session->texts, "%s.pilot.%d", output, getpid());
	return causal_check_log(output, program);
}

static void tell_note(const char *text)
{
	progress_line_clear();
	if (!is_quiet)
		print_note("%s", text);
}

static void tell_problem(const char *text)
{
	progress_line_clear();
	print_warning("%s", text);
}

// The recorder lets go of standard input, and each further run needs it from the same place.
static void keep_input(void)
{
	struct stat status;
	chosen.input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (chosen.input_offset >= 0)
		chosen.input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else if (fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode))
		tell_problem(
			"only the first run can read the pipe on standard input; if the program needs it, give it a "
			"file, or put the whole pipeline in sh -c");
}

static struct error *add_to_profile(const struct session *session, const struct model *model)
{
	FILE *out = fopen(session->profile_path, "ae");
	if (out)
		coz_write_series(&model->experiments, session->outcome.series, out);
	if (out && !(ferror(out) | fclose(out)))
		return NULL;
	return error_with_remedy(error_from_errno(errno, "cannot write %s", session->profile_path),
				 "the experiments are in %s, for taut export --format coz", output);
}

static void print_text(FILE *out, const struct answer *answer, void *texts)
{
	const char *file = next_file(texts, output);
	if (!is_quiet && experiments_print(out, answer))
		fprintf(out, "\nNext: taut report%s     taut view%s\n", file, file);
}

static struct error *show(struct session *session)
{
	struct model model;
	struct error *error = input_load(output, &model);
	if (error)
		return error;
	struct answer answer = { 0 };
	vec_each(problem, &session->outcome.problems.texts)
		answer_warn(&answer, "%s", *problem);
	struct replay replay;
	replay_init(&replay, &model);
	causal_answer(&replay, &answer);
	error = output_answer(stderr, &answer, print_text, &session->texts);
	if (!error && session->profile_path)
		error = add_to_profile(session, &model);
	replay_deinit(&replay);
	answer_deinit(&answer);
	model_deinit(&model);
	return error;
}

static struct error *experiment(struct session *session, struct recording_options *recording)
{
	char *runtime_path = NULL;
	struct error *error = record_find_runtime(&runtime_path);
	recording->runtime_path = runtime_path;
	chosen.recording = recording;
	chosen.progress = (struct words){ progress.items, progress.count };
	chosen.binary_scopes = (struct words){ binary_scopes.items, binary_scopes.count };
	chosen.source_scopes = (struct words){ source_scopes.items, source_scopes.count };
	chosen.on_note = tell_note;
	chosen.on_problem = tell_problem;
	if (!error)
		error = causal_run(&chosen, record_recording(), &session->outcome);
	free(runtime_path);
	progress_line_clear();
	if (error || !recording_outcome(record_recording()).is_running)
		return error;
	recording->stops_program = chosen.stops_when_done;
	if (chosen.stops_when_done)
		recording_terminate(record_recording());
	else
		tell_note("the experiments have stopped; the program runs on, and taut ends when it does");
	recording_wait(record_recording());
	return NULL;
}

static struct error *run(char **operands, int *status)
{
	struct session session = { 0 };
	struct recording_options *recording = record_choices(is_quiet);
	struct error *error = check_choices(*operands);
	if (!error)
		error = choose_files(&session, recording, *operands);
	if (!error)
		error = list_questions(&session);
	recording->sampler = sampler;
	recording->delay_ns = delay_ns;
	recording->is_live = !chosen.is_end_to_end;
	if (recording->is_live)
		recording->duration_ns = pilot_ns ? pilot_ns : session.asked.count ? PILOT_NS : CHOOSING_PILOT_NS;
	else if (!error)
		keep_input();
	if (!error)
		error = record_begin(operands, status);
	if (!error)
		error = experiment(&session, recording);
	if (chosen.log_path && recording->output_path != chosen.log_path)
		unlink(recording->output_path);
	if (!error)
		error = show(&session);
	error = record_end(error, status);
	if (session.outcome.has_only_unknown_names && *status == EXIT_DONE)
		*status = EXIT_USAGE;
	vec_deinit(&session.asked);
	string_set_deinit(&session.targets);
	string_set_deinit(&session.texts);
	string_set_deinit(&session.outcome.problems);
	return error;
}

const struct command causal_command = {
	.name = "causal",
	.usage = "[options] -- COMMAND [ARGUMENT...]",
	.summary = "Test in the running program what a change would gain",
	.description = "Records briefly, then makes a target seem faster by delaying everything else. A target is\n"
		       "NAME or function:NAME, line:FILE:N, module:NAME, lock:ID or region:NAME:\n\n"
		       "  taut causal -- ./server\n"
		       "  taut causal --faster parse=50% --progress handle_request -- ./server\n"
		       "  taut causal --end-to-end --faster deflate=30% -- pigz -p 2 -c big.txt\n",
	.groups = { &options, &coz_options, &output_options },
	.runs_program = true,
	.takes_three_dashes = true,
	.run = run,
};

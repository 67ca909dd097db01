#include "causal/runs.h"

#include "record/clock.h"
#include "record/program.h"
#include "record/runtime_feed.h"

#include <unistd.h>

// Only near 100% can delays make a run this many times longer: with a target that is always at work, they never end.
#define PATIENCE 20
#define LEAST_PATIENCE_NS (5 * SECOND_NS)

static void log_run(struct runs *runs, struct rig *rig, struct treatment treatment, struct moment from,
		    struct moment to)
{
	struct logbook *logbook = runs->logbook;
	struct record record = { .kind = RECORD_EXPERIMENT };
	record.experiment = rig_describe(rig, treatment, from, to, logbook->began_ns);
	record.experiment.series = logbook->outcome->series;
	record.experiment.stolen_ns = rig_stolen_ns(rig);
	logbook_put(logbook, &record);
	logbook_put(logbook, &(struct record){ .kind = RECORD_VISITS, .visits = { WHOLE_RUN, .count = 1 } });
	logbook_flush(logbook);
}

static struct error *run_once(struct runs *runs, struct rig *rig, struct runtime_feed *feed, struct treatment treatment)
{
	const struct causal_options *options = runs->logbook->options;
	char *const *command = options->recording->command;
	char **environment = runtime_feed_environment(feed, command[0], environ);
	if (options->input >= 0 && lseek(options->input, options->input_offset, SEEK_SET) >= 0)
		dup2(options->input, STDIN_FILENO);
	int64_t longest_ns = PATIENCE * runs->recorded.length_ns + LEAST_PATIENCE_NS;
	rig_publish(rig, runs->plan);
	rig_begin(rig, treatment, longest_ns);
	struct moment from = rig_now(rig);
	struct error *error = program_start(rig->program, command, environment);
	if (error)
		return error;
	program_wait(rig->program);
	struct moment to = rig_now(rig);
	if (rig->program->wait_status != runs->recorded.wait_status)
		return error_with_remedy(error_create("a run did not end as the first did"),
					 "unless it was interrupted, make the command one that can be repeated");
	if (to.time_ns - from.time_ns > longest_ns)
		return error_with_remedy(error_create("a run took %d times as long as the first", PATIENCE),
					 "if the target is a nap in a loop that waits for other threads, test another");
	log_run(runs, rig, treatment, from, to);
	return NULL;
}

bool runs_measure(struct runs *runs, struct treatment treatment)
{
	struct runtime_feed_options options = { runs->logbook->options->recording->runtime_path, .is_live = true };
	struct runtime_feed *feed = NULL;
	struct program program;
	struct error *error = program_init(&program);
	if (!error)
		error = runtime_feed_create(&options, &feed);
	if (!error) {
		struct rig rig;
		rig_init(&rig, &program, runtime_feed_memory(feed));
		error = run_once(runs, &rig, feed, treatment);
		rig_deinit(&rig);
		runtime_feed_destroy(feed);
	}
	program_deinit(&program);
	if (error)
		logbook_problem(runs->logbook, "the experiments stopped early, since %s%s%s", error->message,
				error->remedy ? "; " : "", error->remedy ? error->remedy : "");
	error_destroy(error);
	return !error;
}

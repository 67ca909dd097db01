#include "causal/causal.h"

#include "causal/preparation.h"
#include "causal/runs.h"
#include "causal/windows.h"
#include "record/clock.h"
#include "record/program.h"

#include <sys/wait.h>
#include <unistd.h>

#define SILENCE_NS (5 * SECOND_NS)
// Once the intervals are narrow, the program runs undisturbed for this share of its time so far between checks.
#define REST_SHARE 4
#define LONGEST_REST_NS (60 * SECOND_NS)

enum {
	FEWEST_RUNS = 30,
	RUNS_PER_QUESTION = 10,
};

static int64_t elapsed_ns(const struct logbook *logbook)
{
	return clock_monotonic_ns() - logbook->began_ns;
}

static int64_t time_left_ns(const struct logbook *logbook)
{
	int64_t duration_ns = logbook->options->duration_ns;
	return logbook->failure ? 0 : duration_ns ? duration_ns - elapsed_ns(logbook) : MAX_TIME_NS;
}

static void repeat_runs(struct agenda *agenda, const struct live_plan *plan, struct recording_outcome recorded)
{
	struct logbook *logbook = agenda->logbook;
	const struct causal_options *options = logbook->options;
	if (WIFSIGNALED(recorded.wait_status)) {
		logbook_problem(logbook,
				"the program was ended by a signal, so it was not run again; --end-to-end needs "
				"one that ends by itself");
		return;
	}
	struct runs runs = { logbook, plan, recorded };
	int64_t most_runs = options->most_runs ? options->most_runs
					       : MAX(FEWEST_RUNS, RUNS_PER_QUESTION * (int64_t)agenda->items.count);
	logbook_note(logbook, "running the program up to %ld more times, without its standard output", most_runs);
	struct treatment treatment;
	while (most_runs-- && time_left_ns(logbook) > 0 && agenda_next(agenda, &treatment) &&
	       runs_measure(&runs, treatment)) {
	}
}

static bool await_progress(struct windows *windows)
{
	struct logbook *logbook = windows->logbook;
	if (windows_await_progress(windows, MIN(SILENCE_NS, time_left_ns(logbook))))
		return true;
	if (!windows->rig->program->has_ended && time_left_ns(logbook) > 0)
		logbook_note(logbook, "still waiting for a progress point to be passed twice");
	return windows_await_progress(windows, time_left_ns(logbook));
}

// A later phase of the program may answer differently, so narrow intervals are checked ever more rarely.
static void experiment(struct windows *windows, struct agenda *agenda)
{
	struct logbook *logbook = windows->logbook;
	struct rig *rig = windows->rig;
	for (bool has_rested = false;; has_rested = true) {
		struct treatment treatment;
		while (agenda_next(agenda, &treatment))
			if (time_left_ns(logbook) <= 0 || !windows_measure(windows, treatment))
				return;
		if (logbook->options->stops_when_done)
			return;
		if (!has_rested)
			logbook_note(
				logbook,
				"the intervals are narrow after %s, and are in %s; while the program runs on, taut "
				"only checks for a new phase (--terminate would end it here)",
				duration_text(elapsed_ns(logbook)).text, logbook->options->log_path);
		rig_rest(rig);
		int64_t rest_ns = MIN(MIN(elapsed_ns(logbook) / REST_SHARE, LONGEST_REST_NS), time_left_ns(logbook));
		if (!rig_wait_until(rig, clock_monotonic_ns() + rest_ns))
			return;
		agenda_reopen(agenda);
	}
}

static bool has_experiment(const struct logbook *logbook)
{
	vec_each(experiment, &logbook->experiments.all)
		if (experiment->series == logbook->outcome->series && experiment->question != BASELINE)
			return true;
	return false;
}

static void explain_nothing(struct windows *windows, int64_t ran_ns)
{
	struct reading reading = gauges_read(windows->gauges, windows->rig);
	size_t busiest = 0;
	for (size_t i = 0; i < GAUGE_COUNT; i++)
		busiest = windows->gauges->all[i].name && reading.counts[i] > reading.counts[busiest] ? i : busiest;
	const struct gauge *gauge = &windows->gauges->all[busiest];
	const char *remedy = windows->rig->program->has_ended ? "give the program more work" : "raise --duration";
	if (gauge->name && reading.counts[busiest])
		logbook_problem(windows->logbook,
				"too few visits for an experiment: '%s' was passed %.0f times in %s, and one takes a "
				"second and a dozen visits; %s, or use --end-to-end",
				gauge->name, (double)reading.counts[busiest] / gauge->units_per_visit,
				duration_text(ran_ns).text, remedy);
	else
		logbook_problem(
			windows->logbook,
			"no progress point was reached in %s, so there was nothing to measure; %s, mark a unit of "
			"work with TAUT_PROGRESS, name one with --progress FUNCTION, or use --end-to-end",
			duration_text(ran_ns).text, remedy);
}

static struct error *follow_program(struct agenda *agenda, struct recording *recording)
{
	struct logbook *logbook = agenda->logbook;
	struct rig rig;
	rig_init(&rig, recording_program(recording), recording_memory(recording));
	logbook->is_program_going = !rig.program->has_ended;
	struct gauges gauges = { 0 };
	struct live_plan *plan = NULL;
	struct error *error = prepare(agenda, &gauges, &rig, &plan);
	if (agenda->items.count) {
		struct windows windows = { &rig, &gauges, logbook,
					   .seed = { (unsigned short)logbook->outcome->series } };
		rig_publish(&rig, plan);
		if (await_progress(&windows))
			experiment(&windows, agenda);
		int64_t ran_ns = logbook->is_program_going ? clock_monotonic_ns() - rig.program->started_ns
							   : recording_outcome(recording).length_ns;
		logbook->is_program_going = !rig.program->has_ended && !logbook->options->stops_when_done;
		if (!has_experiment(logbook))
			explain_nothing(&windows, ran_ns);
	}
	free(plan);
	gauges_deinit(&gauges);
	rig_deinit(&rig);
	return error;
}

struct error *causal_run(const struct causal_options *options, struct recording *recording,
			 struct causal_outcome *outcome)
{
	*outcome = (struct causal_outcome){ 0 };
	struct logbook logbook;
	struct error *error = logbook_init(&logbook, options, outcome);
	struct agenda agenda;
	agenda_init(&agenda, &logbook);
	if (!error && options->is_end_to_end) {
		struct live_plan *plan = NULL;
		error = prepare(&agenda, NULL, NULL, &plan);
		if (agenda.items.count)
			repeat_runs(&agenda, plan, recording_outcome(recording));
		free(plan);
	} else if (!error) {
		error = follow_program(&agenda, recording);
	}
	agenda_deinit(&agenda);
	logbook_deinit(&logbook);
	if (error)
		error_destroy(logbook.failure);
	return error ? error : logbook.failure;
}

// A profile is lines of tab-separated KEY=VALUE. Coz's viewer divides the sums of each target's experiments at one
// speed-up by the sums of that target's baselines, so a baseline is written once for each target that it lay next to.
#include "export/coz.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

// The format has no quoting, so a tab or a line end in a name must not get through.
static void write_name(FILE *out, const char *key, const char *name)
{
	char *safe = text_for_terminal(name);
	fprintf(out, "\t%s=%s", key, safe);
	free(safe);
}

static void write_experiment(const struct experiments *experiments, const struct experiment *experiment,
			     const char *target, double by, FILE *out)
{
	int64_t duration_ns = experiment->length_ns - experiment->delay_ns;
	if (duration_ns <= 0)
		return;
	fputs("experiment", out);
	write_name(out, "selected", strncmp(target, "line:", strlen("line:")) == 0 ? target + strlen("line:") : target);
	fprintf(out, "\tspeedup=%.2f\tduration=%" PRId64 "\tselected-samples=0\n", by, duration_ns);
	for (size_t i = experiment->first_visits; i < experiment->first_visits + experiment->visits_count; i++) {
		const struct visits *visits = &experiments->visits.items[i];
		const struct live_measure *measure = &experiments->measures.items[visits->measure];
		fputs(measure->is_latency ? "latency-point" : "throughput-point", out);
		write_name(out, "name", measure->point);
		// The viewer reads the mean number of open requests as a whole number, and uses only its ratios.
		if (measure->is_latency)
			fprintf(out, "\tarrivals=%" PRIu64 "\tdepartures=%" PRIu64 "\tdifference=%.0f\n",
				visits->arrivals, visits->count,
				1000 * (double)visits->in_flight_ns / (double)duration_ns);
		else
			fprintf(out, "\tdelta=%" PRIu64 "\n", visits->count);
	}
}

void coz_write_series(const struct experiments *experiments, uint64_t series, FILE *out)
{
	fprintf(out, "startup\ttime=%" PRIu64 "\n", series * 1000);
	const struct experiment *baseline = NULL;
	int64_t end_ns = 0;
	vec_each(experiment, &experiments->all) {
		if (experiment->series != series)
			continue;
		end_ns = experiment->at_ns + experiment->length_ns;
		if (experiment->question == BASELINE) {
			baseline = experiment;
			continue;
		}
		const struct live_question *question = &experiments->questions.items[experiment->question];
		if (baseline)
			write_experiment(experiments, baseline, question->target, 0, out);
		write_experiment(experiments, experiment, question->target, question->by, out);
	}
	fprintf(out, "runtime\ttime=%" PRId64 "\n", end_ns);
}

struct error *coz_write(const struct model *model, FILE *out)
{
	const struct experiments *experiments = &model->experiments;
	if (!experiments->all.count)
		return error_with_remedy(
			error_create("the trace holds no live experiments, which is all that Coz shows"),
			"make some with: taut causal -- COMMAND");
	struct map written = { 0 };
	vec_each(experiment, &experiments->all) {
		size_t count = written.count;
		if (map_number(&written, experiment->series, 0) > count)
			coz_write_series(experiments, experiment->series, out);
	}
	map_deinit(&written);
	// Only a profile that came from Coz has both experiments and weights.
	for (size_t i = 0; model->origin.format && i < model->threads.items[1].slices.count; i++) {
		const struct slice *slice = &model->threads.items[1].slices.items[i];
		fputs("samples", out);
		write_name(out, "location", stack_function(&model->code, slice->stack)->name);
		fprintf(out, "\tcount=%" PRId64 "\n", slice->to_ns - slice->from_ns);
	}
	return NULL;
}

static struct error *write_job(const struct export_job *job, FILE *out)
{
	return coz_write(job->model, out);
}

const struct export_format coz_export = { "coz", .write = write_job };

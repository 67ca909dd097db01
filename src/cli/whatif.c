#include "analysis/whatif.h"

#include "base/memory.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/latency.h"
#include "cli/output.h"
#include "cli/terminal.h"

static text_vec faster, spread;
static double cores;
static int64_t workers;
static const char *pool;
static int64_t latency_ns = -1;

// A CPU quota can be a fraction of a core.
static struct error *option_cores(const char *text, void *value)
{
	char *end;
	double number = strtod(text, &end);
	if (end == text || *end || !(number >= 0.01 && number <= 1e6))
		return error_create("'%s' is not a number of cores, such as 8 or 1.5", text);
	*(double *)value = number;
	return NULL;
}

static const struct option_group options = OPTION_GROUP(
	"Changes, in any mix",
	{ "faster", 'f', "TARGET=P%", "remove P% of the target's time, or add it if negative; may be repeated",
	  option_texts, &faster },
	{ "parallelize", 0, "TARGET=N", "spread the target's time evenly over N threads; may be repeated", option_texts,
	  &spread },
	{ "cores", 0, "N", "run on N cores", option_cores, &cores },
	{ "workers", 0, "N", "give the pool, or each team of OpenMP or oneTBB, N workers", option_count, &workers },
	{ "net-latency", 0, "TIME", "let a small message between MPI ranks take this long", option_duration,
	  &latency_ns },
	{ "pool", 0, "NAME", "which pool, where there are several", option_text, &pool });

static void print_run_time(FILE *out, const struct answer *answer)
{
	double gain = cell_number(answer_get(answer, "gain"));
	fprintf(out, "%sGain %s%s: %s becomes %s, %.2f times as fast.\n", style(out, STYLE_BOLD),
		gain_text(gain, cell_number(answer_get(answer, "low")), cell_number(answer_get(answer, "high"))).text,
		style(out, STYLE_PLAIN), figure_text(answer, "baseline_ns").text,
		figure_text(answer, "predicted_ns").text, 1 / (1 - gain));
	char *text = must_format("The limit then: %s. The recording itself took %s.", answer_get(answer, "limit").text,
				 figure_text(answer, "recorded_ns").text);
	terminal_write_wrapped(out, text, 0);
	free(text);
	if (answer_get(answer, "parallelism").type != CELL_ABSENT && (faster.count || spread.count))
		fprintf(out, "The parallelism of its tasks goes from %s to %s.\n",
			figure_text(answer, "baseline_parallelism").text, figure_text(answer, "parallelism").text);
	if (answer_table(answer, "latency.predictions"))
		fputc('\n', out);
}

static void print_text(FILE *out, const struct answer *answer, void *context)
{
	(void)context;
	if (answer_get(answer, "is_server").type == CELL_ABSENT)
		print_run_time(out, answer);
	latency_print_predictions(out, answer);
	if (answer_table(answer, "pools")) {
		fputc('\n', out);
		output_table(out, answer_table(answer, "pools"), 10);
	}
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	struct question question = { .faster = faster.items,
				     .faster_count = faster.count,
				     .cores = cores,
				     .workers = (uint32_t)MIN(workers, UINT32_MAX),
				     .pool = pool,
				     .spread = spread.items,
				     .spread_count = spread.count,
				     .sets_latency = latency_ns >= 0,
				     .latency_ns = latency_ns };
	return whatif_answer(answers_replay(trace), &question, answer);
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	if (pool && !workers)
		return error_as_usage(error_with_remedy(error_create("--pool only chooses a pool"), "add --workers N"));
	return input_print(operands[0], ask, print_text);
}

const struct command whatif_command = {
	.name = "whatif",
	.usage = "[FILE] [--faster TARGET=P%]... [--cores N] [--workers N] [other changes]",
	.summary = "Predict what a change would gain",
	.description = "A target is NAME or function:NAME, line:FILE:N, module:NAME, lock:ID, region:NAME,\n"
		       "thread:NAME or process:NAME:\n\n"
		       "  taut whatif --faster deflate=50% --cores 8 --workers 8",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};

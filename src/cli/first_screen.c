#include "cli/first_screen.h"

#include "analysis/opportunities.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/experiments.h"
#include "cli/figures.h"
#include "cli/imported.h"
#include "cli/latency.h"
#include "cli/messages.h"
#include "cli/next.h"
#include "cli/terminal.h"

#include <math.h>
#include <string.h>

enum {
	MAX_FIXES = 5,
	MAX_HOT = 3,
	COMMAND_WIDTH = 48
};
// A share of the CPU time that an ordinary profiler would put near its top.
// A share of the threads' time that is worth looking into, if it goes to waiting for locks.
#define LOCKED_SHARE 0.05

struct screen {
	FILE *out;
	const struct answer *answer;
	const struct table *opportunities;
	struct string_set texts;
	size_t fixes; // The first rows of the opportunities.
	bool is_server;
};

static double figure(const struct screen *screen, const char *key)
{
	return cell_number(answer_get(screen->answer, key));
}

static double number_at(const struct screen *screen, size_t row, const char *key)
{
	return cell_number(table_get(screen->opportunities, row, key));
}

static const char *text_at(const struct screen *screen, size_t row, const char *key)
{
	struct cell cell = table_get(screen->opportunities, row, key);
	return cell.type == CELL_TEXT ? cell.text : NULL;
}

static void print_heading(const struct screen *screen)
{
	struct cell command = answer_get(screen->answer, "command");
	char *fitted = text_fitted(command.type == CELL_TEXT ? command.text : "The program", COMMAND_WIDTH);
	size_t threads = answer_table(screen->answer, "threads")->row_count;
	FILE *out = screen->out;
	fprintf(out, "%s%s%s   %s, %zu thread%s, %.1f of %g core%s busy\n\n", style(out, STYLE_BOLD), fitted,
		style(out, STYLE_PLAIN), figure_text(screen->answer, "wall_ns").text, threads, threads == 1 ? "" : "s",
		figure(screen, "busy_cores"), figure(screen, "cores"), figure(screen, "cores") == 1 ? "" : "s");
	free(fitted);
}

static void print_verdict(const struct screen *screen)
{
	FILE *out = screen->out;
	fputs(style(out, STYLE_BOLD), out);
	terminal_write_wrapped(out, answer_get(screen->answer, "verdict").text, 0);
	fprintf(out, "%s\n", style(out, STYLE_PLAIN));
}

static void add_row(struct screen *screen, struct table *table, size_t row, const char *rank)
{
	TABLE_ROW(table, cell_text(string_set_format(&screen->texts, "%-2s %s", rank, text_at(screen, row, "target"))),
		  cell_text(text_at(screen, row, "where")),
		  cell_text(percent_text(number_at(screen, row, "cpu_share")).text),
		  cell_text(percent_text(number_at(screen, row, "critical_share")).text),
		  cell_text(gain_text(number_at(screen, row, "gain"), number_at(screen, row, "low"),
				      number_at(screen, row, "high"))
				    .text));
}

static bool is_red_herring(const struct screen *screen, size_t row)
{
	return number_at(screen, row, "is_red_herring") != 0;
}

static bool is_blind(const struct screen *screen)
{
	return figure(screen, "is_blind") != 0;
}

// What an ordinary profiler would say, where the trace gives no more.
static void add_hottest(struct screen *screen, struct table *table)
{
	const struct table *functions = answer_table(screen->answer, "functions");
	double ran_ns = figure(screen, "busy_cores") * figure(screen, "wall_ns");
	TABLE_ROW(table, cell_text("   (unknown; these are hottest)"), cell_absent(), cell_absent(), cell_absent(),
		  cell_absent());
	for (size_t row = 0; ran_ns > 0 && row < MIN(functions->row_count, MAX_FIXES); row++)
		TABLE_ROW(table,
			  cell_text(string_set_format(&screen->texts, "   %s", table_get(functions, row, "name").text)),
			  table_get(functions, row, "module"),
			  cell_text(percent_text(cell_number(table_get(functions, row, "self_ns")) / ran_ns).text),
			  cell_absent(), cell_absent());
}

static void print_fixes(struct screen *screen)
{
	const struct column columns[] = {
		{ "target", "Fix first", UNIT_TEXT },
		{ "where", "", UNIT_TEXT },
		{ "cpu", isnan(figure(screen, "cores")) ? "of busy time" : "CPU", UNIT_COUNT },
		{ "path", "on critical path", UNIT_COUNT },
		{ "gain", "gain if 50% faster", UNIT_TEXT },
	};
	size_t rows = screen->opportunities->row_count;
	struct table *table = table_create("fixes", columns, COUNT_OF(columns));
	for (; screen->fixes < MIN(rows, MAX_FIXES) && number_at(screen, screen->fixes, "gain") >= WORTHWHILE_GAIN &&
	       !is_red_herring(screen, screen->fixes);
	     screen->fixes++)
		add_row(screen, table, screen->fixes, string_set_format(&screen->texts, "%zu", screen->fixes + 1));
	if (!screen->fixes && is_blind(screen)) {
		add_hottest(screen, table);
		rows = 0;
	} else if (!screen->fixes)
		TABLE_ROW(table, cell_text("   (nothing gains 1% alone)"), cell_absent(), cell_absent(), cell_absent(),
			  cell_absent());
	for (size_t row = screen->fixes, hot = 0; row < rows && hot < MAX_HOT; row++) {
		if (!is_red_herring(screen, row))
			continue;
		if (!hot++)
			TABLE_ROW(table, cell_text("Hot, but not worth it"), cell_absent(), cell_absent(),
				  cell_absent(), cell_absent());
		add_row(screen, table, row, "");
	}
	output_table(screen->out, table, 0);
	table_destroy(table);
	fputc('\n', screen->out);
}

static void print_ceilings(struct screen *screen)
{
	size_t lines = 0;
	for (size_t row = 0; row < MIN(screen->fixes, 3) && text_at(screen, row, "then_limit"); row++, lines++) {
		double stops_at = number_at(screen, row, "stops_at");
		const char *when = stops_at < 1 ? string_set_format(&screen->texts, "reached when it is %s faster",
								    percent_text(stops_at).text)
						: "if it took no time";
		terminal_write_wrapped(screen->out,
				       string_set_format(&screen->texts,
							 "%s can gain at most %s, %s; the limit then: %s.",
							 text_at(screen, row, "target"),
							 percent_text(number_at(screen, row, "most_gain")).text, when,
							 text_at(screen, row, "then_limit")),
				       0);
	}
	const struct table *together = answer_table(screen->answer, "together.targets");
	const char *list = "";
	for (size_t row = 0; together && row < together->row_count; row++)
		list = string_set_format(&screen->texts, "%s%s%s", list,
					 !row                            ? ""
					 : row + 1 < together->row_count ? ", "
									 : " and ",
					 table_get(together, row, "").text);
	if (together)
		terminal_write_wrapped(
			screen->out,
			string_set_format(&screen->texts, "Together, halving %s gains %s.", list,
					  gain_text(figure(screen, "together.gain"), figure(screen, "together.low"),
						    figure(screen, "together.high"))
						  .text),
			0);
	if (lines || together)
		fputc('\n', screen->out);
}

static bool has_messages(const struct screen *screen)
{
	return !isnan(figure(screen, "mpi.rank_count"));
}

static void print_summary(struct screen *screen)
{
	const struct table *states = answer_table(screen->answer, "thread_time");
	const char *list = "";
	for (size_t row = 0; row < states->row_count; row++) {
		double share = cell_number(table_get(states, row, "share"));
		if (share >= 0.005)
			list = string_set_format(&screen->texts, "%s%s%s %s", list, *list ? ", " : "",
						 percent_text(share).text, table_get(states, row, "state").text);
	}
	const char *text = string_set_format(&screen->texts, "Thread time: %s.", *list ? list : "none");
	if (!screen->is_server && !is_blind(screen))
		text = string_set_format(&screen->texts, "More cores: %g would gain %s. %s",
					 figure(screen, "more_cores.cores"),
					 percent_text(figure(screen, "more_cores.gain")).text, text);
	if (!screen->is_server && !isnan(figure(screen, "own_cost")))
		text = string_set_format(&screen->texts, "%s Recording cost about %.1f%%, which predictions leave out.",
					 text, 100 * figure(screen, "own_cost"));
	if (screen->is_server && !isnan(figure(screen, "own_cpu_cost")))
		text = string_set_format(&screen->texts, "%s Recording added about %.0f%% to its CPU time.", text,
					 100 * figure(screen, "own_cpu_cost"));
	terminal_write_wrapped(screen->out, text, 0);
	if (has_messages(screen))
		messages_print_efficiency(screen->out, screen->answer, "mpi.");
	const struct table *nameless = answer_table(screen->answer, "nameless");
	for (size_t row = 0; row < MIN(nameless->row_count, 2); row++)
		terminal_write_wrapped(screen->out,
				       string_set_format(&screen->texts, "%s lacks names: %s.",
							 table_get(nameless, row, "module").text,
							 table_get(nameless, row, "advice").text),
				       0);
	fputc('\n', screen->out);
}

// A lock is the limit or among the fixes, or waits for locks take a good part of the threads' time.
static bool lock_matters(const struct screen *screen)
{
	bool matters = !strcmp(answer_get(screen->answer, "limit_kind").text, "lock");
	for (size_t row = 0; row < screen->fixes; row++)
		matters |= !strncmp(text_at(screen, row, "target"), "lock:", strlen("lock:"));
	const struct table *states = answer_table(screen->answer, "thread_time");
	for (size_t row = 0; row < states->row_count; row++)
		matters |= !strcmp(table_get(states, row, "state").text, "on locks") &&
			   cell_number(table_get(states, row, "share")) >= LOCKED_SHARE;
	return matters;
}

static void print_next(struct screen *screen, const char *path)
{
	const char *file = next_file(&screen->texts, path);
	const struct table *pools = answer_table(screen->answer, "pools");
	FILE *out = screen->out;
	fputs("Next:", out);
	if (screen->fixes)
		fprintf(out, " taut whatif%s --faster%s    ", file,
			next_word(&screen->texts,
				  string_set_format(&screen->texts, "%s=80%%", text_at(screen, 0, "target"))));
	const struct table *further = answer_table(screen->answer, "further_commands");
	for (size_t row = 0; row < further->row_count; row++)
		fprintf(out, " taut %s%s    ", table_get(further, row, "").text, file);
	if (has_messages(screen))
		fprintf(out, " taut messages%s    ", file);
	if (lock_matters(screen))
		fprintf(out, " taut locks%s    ", file);
	if (pools->row_count == 1 && !screen->is_server)
		fprintf(out, " taut scale%s    ", file);
	fprintf(out, " taut %s%s\n", screen->is_server || is_blind(screen) ? "view" : "path", file);
}

static void print_imported(struct screen *screen, const char *path)
{
	imported_print_heading(screen->out, screen->answer, path);
	if (!answer_table(screen->answer, "causal"))
		print_verdict(screen);
	if (screen->opportunities) {
		print_fixes(screen);
		print_ceilings(screen);
	}
	imported_print_rest(screen->out, screen->answer, path, screen->fixes ? text_at(screen, 0, "target") : NULL);
	string_set_deinit(&screen->texts);
}

void first_screen_print(FILE *out, const struct answer *answer, void *context)
{
	struct screen screen = { .out = out, .answer = answer, .opportunities = answer_table(answer, "opportunities") };
	if (answer_get(answer, "source.format").type != CELL_ABSENT) {
		print_imported(&screen, context);
		return;
	}
	print_heading(&screen);
	print_verdict(&screen);
	screen.is_server = answer_get(answer, "is_server").type != CELL_ABSENT;
	if (screen.is_server) {
		screen.opportunities = answer_table(answer, "latency.fixes");
		screen.fixes = screen.opportunities->row_count && number_at(&screen, 0, "gain") >= WORTHWHILE_GAIN;
		latency_print(out, answer, "latency.");
	} else {
		print_fixes(&screen);
		print_ceilings(&screen);
	}
	if (experiments_print(out, answer))
		fputc('\n', out);
	print_summary(&screen);
	print_next(&screen, context);
	string_set_deinit(&screen.texts);
}

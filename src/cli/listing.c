#include "cli/listing.h"

#include "analysis/views/source.h"
#include "analysis/warnings.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/rows.h"
#include "cli/terminal.h"
#include "model/target.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum {
	CONTEXT_LINES = 4,
	TAB_COLUMNS = 4,
	MAX_SOURCE_BYTES = 256 << 20,
};
#define HOT_SHARE 0.2

struct listing {
	const struct profile *profile;
	const text_vec *folders;
	struct answer *answer;
	struct table *table;
	const char *function;
	double function_ns;
};

// A trace may name any path, and a pipe or a device would never end.
static FILE *open_plain(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= MAX_SOURCE_BYTES
		       ? fopen(path, "re")
		       : NULL;
}

static FILE *open_source(const struct listing *listing, const char *path)
{
	vec_each(folder, listing->folders) {
		for (const char *end = path; end; end = strchr(end + 1, '/')) {
			char *moved = must_format("%s/%s", *folder, end);
			FILE *file = open_plain(moved);
			free(moved);
			if (file)
				return file;
		}
	}
	return open_plain(path);
}

static void add_line(const struct listing *listing, struct source_line line, const char *text)
{
	bool has_time = line.total_ns > 0;
	TABLE_ROW(listing->table, cell_text(listing->function), cell_text(line.file),
		  line.line ? cell_integer(line.line) : cell_absent(),
		  has_time ? cell_time(line.self_ns) : cell_absent(),
		  has_time ? cell_time(line.total_ns) : cell_absent(),
		  has_time ? cell_real(line.total_ns / listing->function_ns) : cell_absent(), cell_text(text));
}

// Adds the lines of one file that have time, and those near them. Returns the first that the file does not have.
static const struct source_line *add_read_lines(const struct listing *listing, FILE *file,
						const struct source_line *next, const struct source_line *end)
{
	const char *path = next->file;
	char *text = NULL;
	size_t capacity = 0;
	uint64_t shown_until = 0;
	for (uint32_t number = 1; (next < end || number <= shown_until) && getline(&text, &capacity, file) >= 0;
	     number++) {
		text[strcspn(text, "\r\n")] = '\0';
		const char *plain = text + (number == 1 && !strncmp(text, "\xef\xbb\xbf", 3) ? 3 : 0);
		if (next < end && next->line == number) {
			shown_until = (uint64_t)number + CONTEXT_LINES;
			add_line(listing, *next++, plain);
		} else if (number <= shown_until || (next < end && next->line - number <= CONTEXT_LINES)) {
			add_line(listing, (struct source_line){ .file = path, .line = number }, plain);
		}
	}
	free(text);
	return next;
}

static void add_file(const struct listing *listing, const struct source_line *next, const struct source_line *end)
{
	const char *path = next->file;
	FILE *file = path ? open_source(listing, path) : NULL;
	if (file) {
		next = add_read_lines(listing, file, next, end);
		fclose(file);
	}
	if (file && next < end)
		answer_warn(listing->answer, "%s has no line %u, so it is not the source that was compiled", path,
			    next->line);
	else if (path && !file)
		answer_warn(listing->answer, "cannot read %s; say where the sources are with --source-dir", path);
	for (; next < end; next++)
		add_line(listing, *next, NULL);
}

static void add_function(struct listing *listing, uint32_t number, double total_ns)
{
	const struct code *code = &listing->profile->model->code;
	const struct function *function = &code->functions.items[number];
	const struct module *module = &code->modules.items[function->module];
	source_lines lines;
	source_lines_init(&lines, listing->profile, number);
	listing->function = function->name;
	listing->function_ns = total_ns;
	if (lines.count && !lines.items[0].file)
		answer_warn(listing->answer, "the trace has no line numbers for %s; %s", function->name,
			    module->advice ? module->advice : "build with -g and record again");
	for (size_t first = 0, end = 0; first < lines.count; first = end) {
		while (end < lines.count && lines.items[end].file == lines.items[first].file)
			end++;
		add_file(listing, lines.items + first, lines.items + end);
	}
	vec_deinit(&lines);
}

// A name may fit several functions: overloads, or one function in several modules. Each is where some stack first
// enters the target.
static void add_functions(struct listing *listing, const struct target *target)
{
	const struct code *code = &listing->profile->model->code;
	double *total_ns = must_calloc(code->functions.count, sizeof *total_ns);
	profile_sum_functions(listing->profile, NULL, total_ns);
	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		uint32_t function = stack_frame(code, stack)->function;
		if (target->stacks[stack] && !target->stacks[stack_caller(code, stack)] && total_ns[function] > 0) {
			add_function(listing, function, total_ns[function]);
			total_ns[function] = 0;
		}
	}
	free(total_ns);
}

struct error *listing_answer(const struct model *model, const struct selection *selection, const char *function,
			     const text_vec *folders, struct answer *answer)
{
	static const struct column columns[] = {
		{ "function", NULL, UNIT_TEXT }, { "file", NULL, UNIT_TEXT },      { "line", "Line", UNIT_ID },
		{ "self_ns", "Self", UNIT_NS },  { "total_ns", "Total", UNIT_NS }, { "share", "Share", UNIT_FRACTION },
		{ "text", "Source", UNIT_TEXT },
	};
	struct target target;
	char *text = must_format("%s%s", strncmp(function, "function:", 9) ? "function:" : "", function);
	struct error *error = target_init(&target, model, text);
	free(text);
	if (error)
		return error;
	struct profile profile;
	profile_init(&profile, model);
	selection_profile(selection, &profile);
	double whole_ns = 0;
	vec_each(stack, &profile.stacks)
		whole_ns += profile.stack_ns[*stack];
	warn_of_model(answer, model);
	answer_set(answer, "weight", UNIT_TEXT, cell_text(weight_name(selection->weight)));
	answer_set(answer, "total_ns", UNIT_NS, cell_time(whole_ns));
	struct listing listing = { .profile = &profile,
				   .folders = folders,
				   .answer = answer,
				   .table = answer_add_table(answer, "source", columns, COUNT_OF(columns)) };
	add_functions(&listing, &target);
	profile_deinit(&profile);
	target_deinit(&target);
	return NULL;
}

static void print_safely(FILE *out, const char *text)
{
	size_t column = 0;
	for (;; text++) {
		size_t length = strcspn(text, "\t");
		char *piece = must_format("%.*s", (int)length, text);
		char *safe = text_for_terminal(piece);
		fputs(safe, out);
		column += text_width(safe);
		free(safe);
		free(piece);
		text += length;
		if (!*text)
			return;
		column += (size_t)fprintf(out, "%*s", (int)(TAB_COLUMNS - column % TAB_COLUMNS), "");
	}
}

static void print_heading(FILE *out, struct row row)
{
	fprintf(out, "\n%s", style(out, STYLE_BOLD));
	print_safely(out, row_text(row, "function"));
	fprintf(out, "%s, ", style(out, STYLE_PLAIN));
	print_safely(out, row_text(row, "file") ? row_text(row, "file") : "where its line is unknown");
	fprintf(out, "\n%9s %9s %6s %6s\n", "Self", "Total", "Share", "Line");
}

// "µs" takes more bytes than columns.
static void print_right(FILE *out, const char *text, size_t width)
{
	fprintf(out, "%*s%s ", (int)(width - MIN(text_width(text), width)), "", text);
}

void listing_print(FILE *out, const struct answer *answer)
{
	const struct table *table = answer_table(answer, "source");
	if (!table->row_count)
		fputs("None of it is in that function. Other kinds of time: --time running, waiting or critical.\n",
		      out);
	for (struct row row = { table, 0 }; row.index < table->row_count; row.index++) {
		struct row before = { table, row.index - 1 };
		if (!row.index || row_text(row, "function") != row_text(before, "function") ||
		    row_text(row, "file") != row_text(before, "file") ||
		    row_number(row, "line") <= row_number(before, "line"))
			print_heading(out, row);
		else if (row_text(row, "text") && row_number(row, "line") > row_number(before, "line") + 1)
			fprintf(out, "%32s…\n", "");
		double share = row_number(row, "share");
		fputs(style(out, isnan(share) ? STYLE_DIM : share >= HOT_SHARE ? STYLE_BOLD : STYLE_PLAIN), out);
		print_right(out, row_number(row, "self_ns") > 0 ? row_figure(row, "self_ns").text : "", 9);
		print_right(out, row_figure(row, "total_ns").text, 9);
		print_right(out, row_figure(row, "share").text, 6);
		const char *text = row_text(row, "text") ? row_text(row, "text") : "";
		fprintf(out, "%6s%s", row_figure(row, "line").text, *text ? "  " : "");
		print_safely(out, text);
		fprintf(out, "%s\n", style(out, STYLE_PLAIN));
	}
}

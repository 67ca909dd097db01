#include "cli/views.h"

#include "analysis/needs.h"
#include "analysis/views/views.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/listing.h"
#include "cli/output.h"
#include "cli/rows.h"
#include "cli/terminal.h"
#include "model/names.h"

enum {
	USUAL_ROWS = 25,
	USUAL_BRANCHES = 100,
	DEEPEST_INDENT = 40,
};
#define THINNEST_BRANCH 0.005

static enum view view = VIEW_COUNT;
static enum weight weight = WEIGHT_COUNT;
static const char *source_function;
static text_vec thread_names, process_names, source_folders;

static struct error *option_view(const char *text, void *value)
{
	return view_parse(text, value);
}

static struct error *option_weight(const char *text, void *value)
{
	return weight_parse(text, value);
}

const struct option_group view_options = OPTION_GROUP(
	"Classic views",
	{ "by", 0, "VIEW", "time by function, line, module or thread, or as a call tree", option_view, &view },
	{ "time", 0, "KIND", "which time: running (on a core; the default), waiting or critical", option_weight,
	  &weight },
	{ "source", 0, "FUNCTION", "the function's source, with the time of each line", option_text, &source_function },
	{ "source-dir", 0, "DIR", "where the sources are now; may be repeated", option_texts, &source_folders },
	{ "thread", 0, "NAME", "only threads with this name, start routine or id; may be repeated", option_texts,
	  &thread_names },
	{ "process", 0, "NAME", "only processes with this name or id; may be repeated", option_texts, &process_names });

bool views_are_chosen(void)
{
	return view != VIEW_COUNT || weight != WEIGHT_COUNT || source_function || source_folders.count ||
	       thread_names.count || process_names.count;
}

// Leaves out the threads that fit none of the names, if there are any.
static struct error *narrow(bool *is_chosen, const struct model *model, const char *kind, const text_vec *names)
{
	bool *fits = must_calloc(model->threads.count, sizeof *fits);
	struct error *error = NULL;
	for (size_t i = 0; i < names->count && !error; i++) {
		struct target target;
		char *text = must_format("%s:%s", kind, names->items[i]);
		error = target_init(&target, model, text);
		free(text);
		for (size_t thread = 0; !error && thread < model->threads.count; thread++)
			fits[thread] |= target.threads[thread];
		if (!error)
			target_deinit(&target);
	}
	for (size_t thread = 0; thread < model->threads.count; thread++)
		is_chosen[thread] &= fits[thread] || !names->count;
	free(fits);
	return error;
}

// In text, depth is indentation, and the thinnest branches are left out.
static void print_tree(FILE *out, const struct table *tree, const struct origin *origin)
{
	const struct column *self = &tree->columns[0], *total = &tree->columns[2]; // Times, or else amounts.
	const struct column columns[] = {
		*total, { "total_share", "", UNIT_FRACTION }, *self, { "name", "Function", UNIT_TEXT }
	};
	struct table *shown = table_create("tree", columns, COUNT_OF(columns));
	for (struct row row = { tree, 0 }; row.index < tree->row_count; row.index++) {
		if (row_number(row, "total_share") < THINNEST_BRANCH)
			continue;
		int depth = (int)MIN(row_number(row, "depth"), DEEPEST_INDENT);
		char *name = (origin->is_exact ? must_strdup : function_short_name)(row_text(row, "name"));
		char *indented = must_format("%*s%s", depth + MIN(depth, DEEPEST_INDENT / 4), "", name);
		TABLE_ROW(shown, table_get(tree, row.index, total->key), table_get(tree, row.index, "total_share"),
			  row_number(row, self->key) > 0 ? table_get(tree, row.index, self->key) : cell_absent(),
			  cell_text(indented));
		free(indented);
		free(name);
	}
	output_table(out, shown, USUAL_BRANCHES);
	if (shown->row_count < tree->row_count)
		fputs("\nBranches under 0.5% are left out; --table tree has them all.\n", out);
	table_destroy(shown);
}

struct heading {
	const struct origin *origin;
	const struct selection *selection;
	size_t chosen_threads, all_threads;
};

static void print_heading(FILE *out, const struct answer *answer, const struct heading *heading)
{
	const char *const phrases[WEIGHT_COUNT] = { origin_has(heading->origin, CONTENT_CORES) ? "on a core" : "busy",
						    "waiting", "on the critical path" };
	if (!origin_has(heading->origin, CONTENT_TIMELINE)) {
		bool has_time = origin_has(heading->origin, CONTENT_TIME);
		char *unit = text_for_terminal(has_time ? "in samples" : heading->origin->unit);
		fprintf(out, "%sIn all: %s %s%s.\n", style(out, STYLE_BOLD),
			figure_text(answer, has_time ? "total_ns" : "total").text, unit, style(out, STYLE_PLAIN));
		free(unit);
		return;
	}
	fprintf(out, "%sTime %s: %s%s, in ", style(out, STYLE_BOLD), phrases[heading->selection->weight],
		figure_text(answer, "total_ns").text, style(out, STYLE_PLAIN));
	if (heading->chosen_threads < heading->all_threads)
		fprintf(out, "%zu of ", heading->chosen_threads);
	fprintf(out, "%zu thread%s.\n", heading->all_threads, heading->all_threads == 1 ? "" : "s");
}

static void print_text(FILE *out, const struct answer *answer, void *context)
{
	const struct heading *heading = context;
	const struct table *table = answer->tables.items[0];
	print_heading(out, answer, heading);
	if (source_function) {
		listing_print(out, answer);
	} else if (table->row_count) {
		fputc('\n', out);
		if (view == VIEW_TREE)
			print_tree(out, table, heading->origin);
		else
			output_table(out, table, USUAL_ROWS);
	}
}

static struct error *print_selection(FILE *out, const struct model *model, const struct selection *selection)
{
	struct heading heading = { &model->origin, selection, .all_threads = model->threads.count - 1 };
	for (size_t thread = 1; thread < model->threads.count; thread++)
		heading.chosen_threads += selection->threads[thread];
	if (!heading.chosen_threads)
		return error_as_usage(error_with_remedy(error_create("no thread fits both --thread and --process"),
							"see them all with --by thread"));
	struct answer answer = { 0 };
	struct error *error = NULL;
	if (source_function)
		error = listing_answer(model, selection, source_function, &source_folders, &answer);
	else
		view_answer(model, selection, view == VIEW_COUNT ? VIEW_FUNCTION : view, &answer);
	needs_restate_times(model, &answer);
	if (!error)
		error = output_answer(out, &answer, print_text, &heading);
	answer_deinit(&answer);
	return error;
}

static struct error *check_needs(const struct model *model)
{
	struct error *error = needs_check(model, source_function       ? "--source"
						 : view == VIEW_THREAD ? "--by thread"
								       : "--by");
	if (!error && (thread_names.count || process_names.count))
		error = needs_check(model, thread_names.count ? "--thread" : "--process");
	return error || weight == WEIGHT_COUNT ? error : weight_check(model, weight);
}

struct error *views_print(FILE *out, const char *path)
{
	if (source_function && view != VIEW_COUNT && view != VIEW_LINE)
		return error_as_usage(
			error_with_remedy(error_create("--source and --by cannot be used together"), "choose one"));
	if (source_folders.count && !source_function)
		return error_as_usage(
			error_with_remedy(error_create("--source-dir has no use alone"), "add --source FUNCTION"));
	struct model model;
	struct error *error = input_load(path, &model);
	if (error)
		return error;
	bool *is_chosen = must_calloc(model.threads.count, sizeof *is_chosen);
	for (size_t thread = 1; thread < model.threads.count; thread++)
		is_chosen[thread] = true;
	error = check_needs(&model);
	if (!error)
		error = narrow(is_chosen, &model, "thread", &thread_names);
	if (!error)
		error = narrow(is_chosen, &model, "process", &process_names);
	if (!error)
		error = print_selection(out, &model,
					&(struct selection){ .weight = weight == WEIGHT_COUNT ? WEIGHT_RUNNING : weight,
							     .threads = is_chosen });
	free(is_chosen);
	model_deinit(&model);
	return error;
}

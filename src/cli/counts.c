#include "analysis/counts/counts.h"

#include "base/duration.h"
#include "base/memory.h"
#include "base/nearest.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/rows.h"
#include "cli/terminal.h"
#include "load/cost_model.h"
#include "model/target.h"

#include <errno.h>
#include <math.h>

enum {
	USUAL_FUNCTIONS = 12,
	USUAL_CONTEXTS = 25,
	USUAL_DETAILS = 8,
	DEEPEST_INDENT = 24,
};

static struct counts_question question;
static const char *wanted_thread, *cost_model_path;

static const struct option_group options = OPTION_GROUP(
	"Options",
	{ "function", 'f', "NAME", "only this function, or those that fit a pattern: contexts, callers and callees",
	  option_text, &question.function },
	{ "per-thread", 0, NULL, "give each thread a tree of its own", option_flag, &question.tree.parts_threads },
	{ "thread", 0, "NAME", "only the threads with this name or id", option_text, &wanted_thread },
	{ "cost-model", 0, "FILE", "price Java's bytecodes by lines such as `idiv 12`, for another processor",
	  option_text, &cost_model_path });

static double weight_of(struct row context)
{
	const char *const keys[] = { "total_cost", "total_bytecodes", "total_blocks" };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!isnan(row_number(context, keys[i])))
			return row_number(context, keys[i]);
	return row_number(context, "total_calls");
}

struct weighed {
	size_t index;
	double weight;
};

static int compare_weights(const void *a, const void *b)
{
	const struct weighed *first = a, *second = b;
	return COMPARE(second->weight, first->weight) ?: COMPARE(first->index, second->index);
}

static int compare_indices(const void *a, const void *b)
{
	return COMPARE(((const struct weighed *)a)->index, ((const struct weighed *)b)->index);
}

static void add_branch(struct table *tree, struct row context)
{
	const struct table *all = context.table;
	int indent = (int)MIN(row_number(context, "depth") - 1, DEEPEST_INDENT);
	char *label = must_format("%*s%s%s", 2 * indent, "", row_text(context, "function"),
				  row_number(context, "recursive_calls") > 0 ? " (recursive)" : "");
	struct cell *cells = must_calloc(tree->column_count, sizeof *cells);
	cells[0] = cell_text(label);
	for (size_t i = 1; i < tree->column_count; i++)
		cells[i] = table_get(all, context.index, tree->columns[i].key);
	table_add_row(tree, cells);
	free(cells);
	free(label);
}

// No context outweighs its caller, so the heaviest ones make a tree.
static void print_tree(FILE *out, const struct table *contexts)
{
	static const struct column columns[] = {
		{ "label", "Context", UNIT_TEXT },  { "site", "called at", UNIT_TEXT },
		{ "thread", "thread", UNIT_ID },    { "calls", "calls", UNIT_COUNT },
		{ "blocks", "blocks", UNIT_COUNT }, { "total_blocks", "with callees", UNIT_COUNT },
		{ "total_ns", "time", UNIT_NS },
	};
	VEC(struct weighed) shown = { 0 };
	for (struct row context = { contexts, 0 }; context.index < contexts->row_count; context.index++)
		vec_push(&shown, (struct weighed){ context.index, weight_of(context) });
	if (!shown.count)
		return;
	vec_sort(&shown, compare_weights);
	shown.count = MIN(shown.count, output_rows(USUAL_CONTEXTS));
	vec_sort(&shown, compare_indices);
	struct table *tree = table_create("tree", columns, COUNT_OF(columns));
	vec_each(each, &shown)
		add_branch(tree, (struct row){ contexts, each->index });
	fputc('\n', out);
	output_table(out, tree, 0);
	if (shown.count < contexts->row_count)
		fprintf(out, "… and %s lighter ones\n",
			number_text(UNIT_COUNT, cell_integer((int64_t)(contexts->row_count - shown.count))).text);
	table_destroy(tree);
	vec_deinit(&shown);
}

static void print_details(FILE *out, const struct answer *answer, const char *name, size_t least_rows)
{
	const struct table *table = answer_table(answer, name);
	if (table->row_count < least_rows)
		return;
	fputc('\n', out);
	output_table(out, table, USUAL_DETAILS);
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	static const struct {
		const char *key, *noun;
	} totals[] = { { "total_blocks", "basic blocks" },
		       { "total_bytecodes", "bytecodes" },
		       { "total_cost", "at the model's prices" } };
	fprintf(out, "%s%s calls", style(out, STYLE_BOLD), figure_text(answer, "total_calls").text);
	for (size_t i = 0; i < COUNT_OF(totals); i++)
		if (answer_get(answer, totals[i].key).type != CELL_ABSENT)
			fprintf(out, ", %s %s", figure_text(answer, totals[i].key).text, totals[i].noun);
	if (answer_get(answer, "estimated_ns").type != CELL_ABSENT)
		fprintf(out, ", or %s", figure_text(answer, "estimated_ns").text);
	fprintf(out, "%s\n\n", style(out, STYLE_PLAIN));
	const struct table *functions = answer_table(answer, "functions");
	output_table(out, functions, USUAL_FUNCTIONS);
	print_tree(out, answer_table(answer, "contexts"));
	print_details(out, answer, "threads", 2);
	if (question.function) {
		print_details(out, answer, "edges", 1);
		print_details(out, answer, "blocks", 1);
	}
	if (question.function || question.prices)
		print_details(out, answer, "opcodes", 1);
	print_details(out, answer, "allocations", 1);
	struct string_set texts = { 0 };
	const char *file = next_file(&texts, path);
	if (!question.function)
		fprintf(out, "\nNext: taut counts%s --function%s     taut metrics%s\n", file,
			next_word(&texts, row_text((struct row){ functions, 0 }, "name")), file);
	string_set_deinit(&texts);
}

static struct error *nothing_counted(const struct model *model)
{
	if (!question.function)
		return error_with_remedy(error_create("nothing was counted in the thread '%s'", wanted_thread),
					 "taut counts --table threads lists those with counts");
	struct nearest nearest = { .typed = question.function };
	vec_each(context, &model->counts.contexts)
		nearest_offer(&nearest,
			      model->code.functions.items[model->code.frames.items[context->frame].function].name
				      ?: "");
	struct error *error = error_create("no call of '%s' was counted", question.function);
	return nearest.name ? error_with_remedy(error, "the nearest name is '%s'", nearest.name)
			    : error_with_remedy(error, "taut counts --table functions lists those that ran");
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	const struct model *model = answers_model(trace);
	struct target threads = { 0 };
	struct error *error = counts_check(model);
	if (!error && question.prices && !model->counts.opcodes.count)
		error = error_with_remedy(error_create("this trace has no bytecodes for the cost model to price"),
					  "record a Java program with --bytecodes");
	if (!error && wanted_thread)
		error = target_init(&threads, model, string_set_format(&answer->texts, "thread:%s", wanted_thread));
	if (error)
		return error;
	question.tree.threads = threads.threads;
	question.wants_stacks = output_is_json();
	counts_answer(model, question, answer);
	target_deinit(&threads);
	int64_t from_ns, to_ns;
	error_destroy(range_chosen(&from_ns, &to_ns));
	if (from_ns || to_ns != MAX_TIME_NS)
		answer_warn(answer,
			    "counts are totals of the whole run, so --from and --to change only the times of calls");
	return answer_table(answer, "functions")->row_count ? NULL : error_as_usage(nothing_counted(model));
}

static struct error *read_prices(const char *path, struct prices *prices)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return error_with_remedy(error_from_errno(errno, "cannot read the cost model %s", path),
					 "name a file with lines such as `iadd 1`");
	struct error *error = cost_model_read(file, path, prices);
	fclose(file);
	return error;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	static struct prices prices;
	question.prices = cost_model_path ? &prices : NULL;
	struct error *error = cost_model_path ? read_prices(cost_model_path, &prices) : NULL;
	return error ?: input_print(operands[0], ask, print_text);
}

const struct command counts_command = {
	.name = "counts",
	.usage = "[options] [FILE]",
	.summary = "Show exactly what ran, in which context, and how often",
	.description = "  taut cc -- gcc -O2 -o program program.c\n"
		       "  taut record -- ./program\n"
		       "  taut counts --function parse",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};

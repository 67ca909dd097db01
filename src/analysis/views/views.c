#include "analysis/views/views.h"

#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/memory.h"

#include <string.h>
#include <strings.h>

static const char *const view_names[VIEW_COUNT] = { "function", "line", "module", "thread", "tree" };

struct error *view_parse(const char *text, enum view *view)
{
	for (enum view each = 0; each < VIEW_COUNT; each++) {
		size_t length = strlen(view_names[each]);
		if (!strncasecmp(text, view_names[each], length) &&
		    (!text[length] || !strcasecmp(text + length, "s"))) {
			*view = each;
			return NULL;
		}
	}
	return error_as_usage(error_with_remedy(error_create("there is no view '%s'", text),
						"choose function, line, module, thread or tree"));
}

// The frames of one function, line or module, or one node of the call tree.
struct group {
	double self_ns, total_ns;
	uint32_t stack;       // One that ends in it.
	uint32_t parent;      // In the tree; group 0 is its root.
	uint32_t counted_for; // The last stack that added to its total, plus one.
};

struct grouping {
	const struct model *model;
	double whole_ns;
	VEC(struct group) groups;
	uint32_t *numbers; // By stack: its group.
};

// A stack's caller has a lower number, so its node is known by then.
static void make_groups(struct grouping *grouping, enum view view)
{
	const struct code *code = &grouping->model->code;
	struct map numbers = { 0 };
	grouping->numbers = must_calloc(code->stacks.count, sizeof *grouping->numbers);
	vec_extend(&grouping->groups, 1);
	for (uint32_t stack = 0; stack < code->stacks.count; stack++) {
		const struct frame *frame = stack_frame(code, stack);
		const struct function *function = stack_function(code, stack);
		uint32_t parent = view == VIEW_TREE && stack_caller(code, stack)
					  ? grouping->numbers[stack_caller(code, stack)]
					  : 0;
		uint32_t number;
		if (view == VIEW_MODULE && !function->is_placeholder)
			number = map_number(&numbers, 0, map_pair(1, function->module));
		else if (view == VIEW_LINE && frame->line)
			number = map_number(&numbers, map_pair(frame->line, frame->function), (uintptr_t)frame->file);
		else
			number = map_number(&numbers, frame->function, parent);
		if (number == grouping->groups.count)
			vec_push(&grouping->groups, (struct group){ .stack = stack, .parent = parent });
		grouping->numbers[stack] = number;
	}
	map_deinit(&numbers);
}

static void sum_groups(struct grouping *grouping, const struct profile *profile, enum view view)
{
	struct group *groups = grouping->groups.items;
	vec_each(stack, &profile->stacks) {
		double time_ns = profile->stack_ns[*stack];
		groups[grouping->numbers[*stack]].self_ns += time_ns;
		uint32_t at = *stack;
		do {
			struct group *group = &groups[grouping->numbers[at]];
			group->total_ns += group->counted_for != *stack + 1 ? time_ns : 0;
			group->counted_for = *stack + 1;
			at = stack_caller(&grouping->model->code, at);
		} while (at && view != VIEW_TREE);
	}
	for (size_t i = grouping->groups.count; view == VIEW_TREE && --i;)
		groups[groups[i].parent].total_ns += groups[i].total_ns;
}

#define TIME_COLUMNS                                                                                                   \
	{ "self_ns", "Self", UNIT_NS }, { "self_share", "", UNIT_FRACTION }, { "total_ns", "Total", UNIT_NS },         \
	{                                                                                                              \
		"total_share", "", UNIT_FRACTION                                                                       \
	}
#define TIME_CELLS(grouping, group)                                                                                    \
	cell_time((group)->self_ns), cell_real((group)->self_ns / (grouping)->whole_ns), cell_time((group)->total_ns), \
		cell_real((group)->total_ns / (grouping)->whole_ns)

static struct table *add_table(struct answer *answer, enum view view)
{
	static const struct column functions[] = { TIME_COLUMNS,
						   { "name", "Function", UNIT_TEXT },
						   { "module", "Module", UNIT_TEXT } };
	static const struct column lines[] = { TIME_COLUMNS,
					       { "place", "Line", UNIT_TEXT },
					       { "function", "Function", UNIT_TEXT },
					       { "file", NULL, UNIT_TEXT },
					       { "line", NULL, UNIT_ID } };
	static const struct column modules[] = { TIME_COLUMNS,
						 { "name", "Module", UNIT_TEXT },
						 { "path", "Path", UNIT_TEXT } };
	static const struct column tree[] = { TIME_COLUMNS,
					      { "depth", "Depth", UNIT_COUNT },
					      { "name", "Function", UNIT_TEXT },
					      { "module", "Module", UNIT_TEXT } };
	switch (view) {
	case VIEW_FUNCTION:
		return answer_add_table(answer, "functions", functions, COUNT_OF(functions));
	case VIEW_LINE:
		return answer_add_table(answer, "lines", lines, COUNT_OF(lines));
	case VIEW_MODULE:
		return answer_add_table(answer, "modules", modules, COUNT_OF(modules));
	default:
		return answer_add_table(answer, "tree", tree, COUNT_OF(tree));
	}
}

static void add_row(const struct grouping *grouping, const struct group *group, enum view view, int64_t depth,
		    struct table *table)
{
	const struct code *code = &grouping->model->code;
	const struct frame *frame = stack_frame(code, group->stack);
	const struct function *function = stack_function(code, group->stack);
	const struct module *module = stack_module(code, group->stack);
	struct cell module_name = cell_text(function->module ? module->name : NULL);
	if (view == VIEW_FUNCTION)
		TABLE_ROW(table, TIME_CELLS(grouping, group), cell_text(function->name), module_name);
	else if (view == VIEW_LINE)
		TABLE_ROW(table, TIME_CELLS(grouping, group),
			  cell_text(place_label(&table->texts, grouping->model, group->stack)),
			  cell_text(function->name), cell_text(frame->line ? frame->file : NULL),
			  frame->line ? cell_integer(frame->line) : cell_absent());
	else if (view == VIEW_MODULE)
		TABLE_ROW(table, TIME_CELLS(grouping, group),
			  function->module ? module_name : cell_text(function->name),
			  cell_text(function->module ? module->path : NULL));
	else
		TABLE_ROW(table, TIME_CELLS(grouping, group), cell_integer(depth), cell_text(function->name),
			  module_name);
}

static int compare_selves(const void *left, const void *right)
{
	const struct group *a = *(const struct group *const *)left;
	const struct group *b = *(const struct group *const *)right;
	if (a->self_ns != b->self_ns)
		return COMPARE(b->self_ns, a->self_ns);
	return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : COMPARE(a, b);
}

static int compare_siblings(const void *left, const void *right)
{
	const struct group *a = *(const struct group *const *)left;
	const struct group *b = *(const struct group *const *)right;
	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : COMPARE(a, b);
}

// Depth first, without recursion: a profiled program's stacks may be deeper than ours.
static void add_tree(const struct grouping *grouping, const struct group *const *sorted, size_t count,
		     struct table *table)
{
	const struct group *groups = grouping->groups.items;
	uint32_t *next_child = must_calloc(grouping->groups.count, sizeof *next_child);
	for (size_t i = count; i--;)
		next_child[sorted[i]->parent] = (uint32_t)i;
	uint32_t node = 0;
	for (int64_t depth = 0; depth >= 0;) {
		uint32_t child = next_child[node]++;
		if (child < count && sorted[child]->parent == node) {
			add_row(grouping, sorted[child], VIEW_TREE, depth++, table);
			node = (uint32_t)(sorted[child] - groups);
		} else {
			node = groups[node].parent;
			depth--;
		}
	}
	free(next_child);
}

static double add_code_view(const struct model *model, const struct selection *selection, enum view view,
			    struct answer *answer)
{
	struct profile profile;
	profile_init(&profile, model);
	selection_profile(selection, &profile);
	struct grouping grouping = { .model = model };
	vec_each(stack, &profile.stacks)
		grouping.whole_ns += profile.stack_ns[*stack];
	make_groups(&grouping, view);
	sum_groups(&grouping, &profile, view);
	VEC(const struct group *) sorted = { 0 };
	for (size_t i = 1; i < grouping.groups.count; i++)
		if (grouping.groups.items[i].total_ns >= 0.5)
			vec_push(&sorted, &grouping.groups.items[i]);
	vec_sort(&sorted, view == VIEW_TREE ? compare_siblings : compare_selves);
	struct table *table = add_table(answer, view);
	if (view == VIEW_TREE)
		add_tree(&grouping, sorted.items, sorted.count, table);
	else
		vec_each(group, &sorted)
			add_row(&grouping, *group, view, 0, table);
	vec_deinit(&sorted);
	vec_deinit(&grouping.groups);
	free(grouping.numbers);
	profile_deinit(&profile);
	return grouping.whole_ns;
}

static int compare_thread_times(const void *left, const void *right)
{
	const double *a = *(const double *const *)left;
	const double *b = *(const double *const *)right;
	return *a != *b ? COMPARE(*b, *a) : COMPARE(a, b);
}

static double add_thread_view(const struct model *model, const struct selection *selection, struct answer *answer)
{
	static const struct column columns[] = {
		{ "time_ns", "Time", UNIT_NS }, { "share", "", UNIT_FRACTION }, { "pid", "Process", UNIT_ID },
		{ "tid", "Thread", UNIT_ID },   { "name", "Name", UNIT_TEXT },  { "entry", "Entry", UNIT_TEXT },
	};
	double *thread_ns = must_calloc(model->threads.count, sizeof *thread_ns);
	selection_thread_times(selection, model, thread_ns);
	VEC(const double *) sorted = { 0 };
	double whole_ns = 0;
	for (size_t i = 1; i < model->threads.count; i++) {
		whole_ns += thread_ns[i];
		if (thread_ns[i] > 0)
			vec_push(&sorted, &thread_ns[i]);
	}
	vec_sort(&sorted, compare_thread_times);
	struct table *table = answer_add_table(answer, "threads", columns, COUNT_OF(columns));
	vec_each(time_ns, &sorted) {
		const struct thread *thread = &model->threads.items[*time_ns - thread_ns];
		TABLE_ROW(table, cell_time(**time_ns), cell_real(**time_ns / whole_ns), cell_integer(thread->pid),
			  cell_integer(thread->tid), cell_text(thread->name),
			  cell_text(thread->entry ? stack_function(&model->code, thread->entry)->name : NULL));
	}
	vec_deinit(&sorted);
	free(thread_ns);
	return whole_ns;
}

void view_answer(const struct model *model, const struct selection *selection, enum view view, struct answer *answer)
{
	double whole_ns = view == VIEW_THREAD ? add_thread_view(model, selection, answer)
					      : add_code_view(model, selection, view, answer);
	warn_of_model(answer, model);
	answer_set(answer, "weight", UNIT_TEXT, cell_text(weight_name(selection->weight)));
	answer_set(answer, "total_ns", UNIT_NS, cell_time(whole_ns));
}

#include "analysis/fold/portraits.h"

#include "analysis/fold/branches.h"
#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"

#include <math.h>

// A phase that lacks more of its samples is named after those of the counters. Failing that, it is named after its own
// only if they cannot have strayed from its neighbours.
#define SPARSE_SHARE 0.5
#define EMPTY_SHARE 0.97
#define LEAST_LINE_SHARE 0.03

enum {
	LEAST_OVERFLOWS = 10,
	MAX_LINES = 40,
	MAX_LABEL_FRAMES = 3,
};

struct portrait {
	const struct point *points;
	size_t count;
	double weight, missing_share;
	u32_vec path;             // A stack for each function that most of the points are in, outermost first.
	double path_share;        // Of the points that are.
	const struct point *call; // If most are in one call there, or waiting.
	bool is_sparse, is_blank;
};

struct table *portraits_add_table(struct answer *answer)
{
	static const struct column columns[] = {
		{ "from", "From", UNIT_FRACTION },
		{ "to", "To", UNIT_FRACTION },
		{ "length_ns", "Length", UNIT_NS },
		{ "label", "Doing", UNIT_TEXT },
		{ "place", "Mostly at", UNIT_TEXT },
		{ "from_error", NULL, UNIT_FRACTION },
		{ "function", NULL, UNIT_TEXT },
		{ "share", NULL, UNIT_FRACTION },
		{ "call", NULL, UNIT_TEXT },
		{ "waiting", "Waiting", UNIT_FRACTION },
		{ "kernel", "In kernel", UNIT_FRACTION },
		{ "stack", NULL, UNIT_TABLE },
		{ "lines", NULL, UNIT_TABLE },
		{ "counters", NULL, UNIT_TABLE },
	};
	return answer_add_table(answer, "phases", columns, COUNT_OF(columns));
}

// Children come after their parent, so one pass follows the majority down. Cut stacks have roots of their own.
static void find_path(struct portrait *portrait, const struct code *code)
{
	struct branches branches;
	branches_init(&branches, code, portrait->points, portrait->count, false);
	const struct branch *all = branches.all.items;
	uint32_t at = 0;
	for (uint32_t i = 1; i < branches.all.count; i++)
		at = !all[i].parent && (!at || all[i].weight > all[at].weight) ? i : at;
	double least = all[at].weight / 2;
	for (uint32_t i = at; i && i < branches.all.count; i++) {
		if (i != at && (all[i].parent != at || all[i].weight <= least))
			continue;
		at = i;
		portrait->path_share = all[i].weight / portrait->weight;
		if (all[i].kind == BRANCH_CALL)
			portrait->call = all[i].point;
		else
			vec_push(&portrait->path, all[i].stack);
	}
	branches_deinit(&branches);
}

static struct portrait gather(const point_vec *points, const struct phase *phase)
{
	struct portrait portrait = { 0 };
	vec_each(point, points) {
		if (point->at < phase->from || (point->at >= phase->to && phase->to < 1))
			continue;
		portrait.points = portrait.points ?: point;
		portrait.weight += point->weight;
		portrait.count++;
	}
	return portrait;
}

static struct portrait portrait_of(const struct folded *folded, const struct phase *phase)
{
	struct portrait portrait = gather(&folded->overlay->points, phase);
	double due_weight = folded->overlay->due_weight * (phase->to - phase->from);
	double missing_share = portrait.count ? phases_missing_share(portrait.weight, due_weight) : 1;
	struct portrait counted = gather(&folded->overlay->overflows, phase);
	if (missing_share > SPARSE_SHARE && counted.count >= LEAST_OVERFLOWS) {
		portrait = counted;
	} else {
		portrait.is_sparse = missing_share > SPARSE_SHARE;
		portrait.is_blank = missing_share > EMPTY_SHARE;
	}
	portrait.missing_share = missing_share;
	if (!portrait.is_blank)
		find_path(&portrait, &folded->model->code);
	return portrait;
}

static size_t shared_length(const struct code *code, const u32_vec *one, const u32_vec *other, size_t most)
{
	size_t length = 0;
	while (length < MIN(most, MIN(one->count, other->count)) &&
	       stack_frame(code, one->items[length])->function == stack_frame(code, other->items[length])->function)
		length++;
	return length;
}

static void drop_strays(const struct code *code, struct portrait *portrait, const struct portrait *neighbour)
{
	if (!portrait->is_sparse ||
	    shared_length(code, &portrait->path, &neighbour->path, SIZE_MAX) < portrait->path.count)
		return;
	portrait->is_blank = true;
	portrait->path.count = 0;
	portrait->call = NULL;
}

struct line {
	uint32_t stack;
	double self, total;
	size_t last_point; // Plus one: a recursion counts once.
};

static int by_self(const void *a, const void *b)
{
	const struct line *first = a, *second = b;
	return COMPARE(second->self, first->self) ?: COMPARE(second->stack, first->stack);
}

// Time in a library is its caller's own.
static struct table *lines_table(const struct model *model, const struct portrait *portrait)
{
	static const struct column columns[] = {
		{ "function", "Function", UNIT_TEXT }, { "place", "Place", UNIT_TEXT },
		{ "self", "Self", UNIT_FRACTION },     { "total", "With calls", UNIT_FRACTION },
		{ "file", NULL, UNIT_TEXT },           { "line", NULL, UNIT_ID },
	};
	const struct code *code = &model->code;
	VEC(struct line) lines = { 0 };
	struct map numbers = { 0 };
	for (size_t i = 0; i < portrait->count && !portrait->is_blank; i++) {
		double share = portrait->points[i].weight / portrait->weight;
		uint32_t owner = stack_owner(code, portrait->points[i].stack);
		for (uint32_t stack = owner; stack; stack = stack_caller(code, stack)) {
			const struct frame *frame = stack_frame(code, stack);
			if (stack != owner && (!frame->line || frame->is_standard))
				continue;
			uint32_t number = map_number(&numbers, frame->function, frame->line);
			vec_extend(&lines, number);
			struct line *line = &lines.items[number - 1];
			*line = (struct line){ stack, line->self + (stack == owner ? share : 0),
					       line->total + (line->last_point == i + 1 ? 0 : share), i + 1 };
		}
	}
	vec_sort(&lines, by_self);
	struct table *table = table_create("lines", columns, COUNT_OF(columns));
	vec_each(line, &lines) {
		const struct frame *frame = stack_frame(code, line->stack);
		if (table->row_count < MAX_LINES && (line->total >= LEAST_LINE_SHARE || !table->row_count))
			TABLE_ROW(table, cell_text(stack_function(code, line->stack)->name),
				  cell_text(place_label(&table->texts, model, line->stack)), cell_real(line->self),
				  cell_real(line->total), cell_text(frame->line ? frame->file : NULL),
				  frame->line ? cell_integer(frame->line) : cell_absent());
	}
	vec_deinit(&lines);
	map_deinit(&numbers);
	return table;
}

static struct table *counters_table(const struct folded *folded, const struct phase *phase)
{
	static const struct column columns[] = {
		{ "name", "Counter", UNIT_TEXT },
		{ "per_instance", "In each instance", UNIT_NUMBER },
		{ "per_second", "A second", UNIT_NUMBER },
	};
	struct table *table = table_create("counters", columns, COUNT_OF(columns));
	for (size_t counter = 0; counter < folded->overlay->counter_count; counter++) {
		double events = 0;
		for (int bin = 0; bin < OVERLAY_BINS; bin++)
			events += folded->overlay->events[counter][bin] *
				  fmax(fmin(bin + 1, phase->to * OVERLAY_BINS) - fmax(bin, phase->from * OVERLAY_BINS),
				       0);
		events /= folded->instance_count;
		TABLE_ROW(table, cell_text(folded->model->perf_counters.items[counter].name), cell_real(events),
			  cell_real(events * SECOND_NS / (folded->length_ns * (phase->to - phase->from))));
	}
	return table;
}

// The perf sampler drops what falls in the kernel.
static const char *blank_name(const struct model *model)
{
	return model->sampler == SAMPLER_PERF ? "[kernel]" : "[unsampled]";
}

// "parse > next_token": the functions that not all phases are in, or else the innermost.
static const char *label_of(struct string_set *texts, const struct model *model, const struct portrait *portrait,
			    size_t shared_count)
{
	size_t count = portrait->is_blank ? 0 : portrait->path.count;
	size_t first = count ? MIN(shared_count, count - 1) : 0;
	const char *label = portrait->is_blank ? blank_name(model) : "";
	for (size_t i = first; i < count; i++) {
		bool is_skipped = i > first && i + MAX_LABEL_FRAMES - 1 < count;
		if (!is_skipped || i == first + 1)
			label = string_set_format(texts, "%s%s%s", label, *label ? " > " : "",
						  is_skipped ? "..."
							     : function_label(texts, model, portrait->path.items[i]));
	}
	if (!portrait->call)
		return *label ? label : "[unknown]";
	return string_set_format(texts, "%s%s[%s]", label, *label ? " > " : "",
				 portrait->call->is_in_call ? call_name(portrait->call->call) : "blocked");
}

static void add_row(struct table *table, const struct folded *folded, const struct phase *phase,
		    const struct portrait *portrait, size_t shared_count)
{
	const struct model *model = folded->model;
	struct table *stack = table_create("stack", &(struct column){ "", NULL, UNIT_TEXT }, 1);
	vec_each(each, &portrait->path)
		TABLE_ROW(stack, cell_text(stack_function(&model->code, *each)->name));
	const char *label = label_of(&table->texts, model, portrait, shared_count);
	if (portrait->is_blank || !stack->row_count)
		TABLE_ROW(stack, cell_text(label));
	double waiting = 0;
	double kernel = model->sampler == SAMPLER_PERF ? portrait->missing_share : 0;
	for (size_t i = 0; i < portrait->count; i++) {
		const struct point *point = &portrait->points[i];
		double share = (1 - portrait->missing_share) * point->weight / portrait->weight;
		waiting += point->is_waiting ? share : 0;
		kernel += point->is_in_call && !point->is_waiting ? share : 0;
	}
	struct table *lines = lines_table(model, portrait);
	TABLE_ROW(table, cell_real(phase->from), cell_real(phase->to),
		  cell_time(folded->length_ns * (phase->to - phase->from)), cell_text(label),
		  lines->row_count ? table_get(lines, 0, "place") : cell_absent(), cell_real(phase->from_error),
		  *vec_last(&stack->cells), cell_real(portrait->is_blank ? NAN : portrait->path_share),
		  cell_text(portrait->call && portrait->call->is_in_call ? call_name(portrait->call->call) : NULL),
		  cell_real(waiting >= LEAST_LINE_SHARE ? waiting : NAN),
		  cell_real(kernel >= LEAST_LINE_SHARE ? kernel : NAN), cell_table(stack), cell_table(lines),
		  cell_table(counters_table(folded, phase)));
}

void portraits_fill(struct table *table, const struct folded *folded)
{
	const struct code *code = &folded->model->code;
	VEC(struct portrait) portraits = { 0 };
	vec_each(phase, folded->phases)
		vec_push(&portraits, portrait_of(folded, phase));
	for (size_t i = 1; i < portraits.count; i++) {
		drop_strays(code, &portraits.items[i], &portraits.items[i - 1]);
		drop_strays(code, &portraits.items[i - 1], &portraits.items[i]);
	}
	const u32_vec *shared = NULL;
	size_t shared_count = 0;
	vec_each(portrait, &portraits) {
		if (!portrait->path.count)
			continue;
		shared_count =
			shared ? shared_length(code, shared, &portrait->path, shared_count) : portrait->path.count;
		shared = &portrait->path;
	}
	for (size_t i = 0; i < portraits.count; i++) {
		struct portrait *portrait = &portraits.items[i];
		for (size_t depth = 0; portrait->is_blank && depth < shared_count; depth++)
			vec_push(&portrait->path, shared->items[depth]);
		add_row(table, folded, &folded->phases->items[i], portrait, shared_count);
	}
	vec_each(portrait, &portraits)
		vec_deinit(&portrait->path);
	vec_deinit(&portraits);
}

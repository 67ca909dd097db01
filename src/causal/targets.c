#include "causal/targets.h"

#include "base/memory.h"
#include "format/reader.h"
#include "model/target.h"

#include <string.h>

enum kind {
	KIND_FUNCTION,
	KIND_LINE,
	KIND_MODULE,
	KIND_LOCK,
	KIND_REGION,
	KIND_THREAD,
	KIND_PROCESS,
};

static enum kind split(const char *text, const char **name)
{
	static const char *const prefixes[] = { "function:", "line:",   "module:", "lock:",
						"region:",   "thread:", "process:" };
	*name = text;
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		size_t length = strlen(prefixes[i]);
		if (strncmp(text, prefixes[i], length) == 0 && text[length] != ':') {
			*name = text + length;
			return (enum kind)i;
		}
	}
	return KIND_FUNCTION;
}

// The N of FILE:N, or 0.
static uint32_t line_of(const char *name)
{
	const char *colon = strrchr(name, ':');
	char *end = NULL;
	unsigned long line = colon && colon != name ? strtoul(colon + 1, &end, 10) : 0;
	return line && !*end && line <= UINT32_MAX ? (uint32_t)line : 0;
}

struct error *causal_check_target(const char *target)
{
	const char *name;
	enum kind kind = split(target, &name);
	if (!*name)
		return error_as_usage(error_create("the target '%s' has no name", target));
	if (kind == KIND_LINE && !line_of(name))
		return error_as_usage(
			error_with_remedy(error_create("'%s' has no line number", target), "write it as FILE:N"));
	if (kind >= KIND_THREAD)
		return error_as_usage(error_with_remedy(
			error_create("live experiments cannot speed up a whole thread or process, as in '%s'", target),
			"name the function that it runs, or ask taut whatif"));
	return NULL;
}

// One text on its way to a place.
struct lookup {
	enum kind kind;
	const char *text, *name;
	struct target target;
	struct error *unseen; // Why the recording does not have it, or NULL.
};

static void lookup_init(struct lookup *lookup, const struct model *model, const char *text, struct wanted *wanted)
{
	*lookup = (struct lookup){ .text = text };
	lookup->kind = split(text, &lookup->name);
	lookup->unseen = target_init(&lookup->target, model, text);
	*wanted = (struct wanted){ .stacks = lookup->target.stacks };
	// The search would take every function that an ambiguous name fits.
	if (lookup->kind == KIND_FUNCTION && !(lookup->unseen && strstr(lookup->unseen->message, "fits more than one")))
		wanted->name = must_strdup(lookup->name);
	if (lookup->kind == KIND_LINE) {
		wanted->name = must_format("%.*s", (int)(strrchr(lookup->name, ':') - lookup->name), lookup->name);
		wanted->line = line_of(lookup->name);
	}
}

static void lookup_deinit(struct lookup *lookup, struct wanted *wanted)
{
	target_deinit(&lookup->target);
	error_destroy(lookup->unseen);
	free((char *)wanted->name);
}

// Returns whether the name was wrong, as opposed to the program's files.
static bool explain_missing(const struct lookup *lookup, const struct wanted *wanted, struct logbook *logbook)
{
	const struct error *unseen = lookup->unseen;
	if (lookup->kind == KIND_LINE && unseen && !wanted->has_met_lines) {
		logbook_problem(
			logbook,
			"the program has no line information, so %s cannot be found; build it with -g, or name a "
			"function",
			lookup->name);
		return false;
	}
	if (!unseen)
		logbook_problem(
			logbook,
			"the code of %s cannot be found in the program's files; keep them unchanged during the run, "
			"or name its caller",
			lookup->text);
	else if (wanted->name)
		logbook_problem(logbook, "the program has no code for '%s'; %s", lookup->text, unseen->remedy);
	else
		logbook_problem(logbook, "%s; %s%s", unseen->message, unseen->remedy,
				lookup->kind == KIND_FUNCTION ? "" : "; if it is used only later, raise --pilot");
	return unseen;
}

static bool add_all(struct layout *layout, live_places place, const extent_vec *extents)
{
	bool has_any = false;
	vec_each(extent, extents)
		has_any |= layout_add(layout, place, *extent);
	return has_any;
}

void targets_place_site(struct layout *layout, live_places place, uint32_t stack)
{
	const struct code *code = &layout->model->code;
	const struct frame *frame = stack_frame(code, stack);
	if (!frame->line) {
		layout_add(layout, place,
			   (struct extent){ stack_function(code, stack)->module, frame->address,
					    .end = frame->address + 1 });
		return;
	}
	bool *stacks = must_calloc(code->stacks.count, sizeof *stacks);
	stacks[stack] = true;
	struct wanted wanted = { frame->file, frame->line, .stacks = stacks };
	search_code(layout->model, &wanted, 1);
	add_all(layout, place, &wanted.extents);
	vec_deinit(&wanted.extents);
	free(stacks);
}

struct lock_search {
	struct layout *layout;
	uint32_t family;
	live_places place;
	bool is_variable;
};

// The model keeps no addresses. It numbers objects and modules as the trace does.
static struct error *take_variable(void *context, const struct record *record)
{
	struct lock_search *search = context;
	const struct record_object *object = &record->object;
	const struct model *model = search->layout->model;
	if (record->kind == RECORD_OBJECT && object->module && object->id < model->objects.count &&
	    model->objects.items[object->id].family == search->family)
		search->is_variable |= layout_add(
			search->layout, search->place,
			(struct extent){ (uint32_t)object->module, object->address, .end = object->address + 1 });
	return NULL;
}

// A lock that is no variable is named after where it was made or first used.
static void place_lock(struct layout *layout, const char *trace_path, uint32_t family, live_places place)
{
	struct lock_search search = { layout, family, place, false };
	char *warning = NULL;
	error_destroy(trace_read_path(trace_path, take_variable, &search, &warning));
	free(warning);
	const struct model *model = layout->model;
	struct map placed = { 0 };
	vec_each(object, &model->objects) {
		uint32_t owner = stack_owner(&model->code, object->site);
		size_t count = placed.count;
		if (!search.is_variable && object->family == family && owner &&
		    map_number(&placed, model->code.stacks.items[owner].frame, 0) > count)
			targets_place_site(layout, place, owner);
	}
	map_deinit(&placed);
	layout->plan->lock_places |= place;
}

static bool place_module(struct layout *layout, const bool *stacks, live_places place)
{
	const struct code *code = &layout->model->code;
	bool *is_chosen = must_calloc(code->modules.count, sizeof *is_chosen), has_any = false;
	for (uint32_t stack = 1; stack < code->stacks.count; stack++)
		is_chosen[stack_function(code, stack)->module] |= stacks[stack] && !stacks[stack_caller(code, stack)];
	for (uint32_t module = 1; module < code->modules.count; module++)
		has_any |= is_chosen[module] && layout_add(layout, place, (struct extent){ module, .end = UINT64_MAX });
	free(is_chosen);
	return has_any;
}

static bool place_one(struct layout *layout, const char *trace_path, const struct lookup *lookup,
		      const struct wanted *wanted, live_places place)
{
	if (lookup->kind == KIND_REGION) {
		layout->plan->labels[__builtin_ctz(place)] = live_label(lookup->name);
		return true;
	}
	if (lookup->kind == KIND_LOCK) {
		if (!lookup->unseen)
			place_lock(layout, trace_path, lookup->target.family, place);
		return !lookup->unseen;
	}
	bool is_found = lookup->kind == KIND_MODULE
				? !lookup->unseen && place_module(layout, lookup->target.stacks, place)
				: add_all(layout, place, &wanted->extents);
	layout->plan->code_places |= is_found ? place : 0;
	return is_found;
}

size_t targets_place(struct layout *layout, const char *trace_path, struct words texts, live_places *places,
		     struct logbook *logbook)
{
	struct lookup lookups[MAX_TARGETS];
	struct wanted wanted[MAX_TARGETS];
	size_t count = MIN(texts.count, MAX_TARGETS), unknown_count = 0;
	for (size_t i = 0; i < count; i++)
		lookup_init(&lookups[i], layout->model, texts.items[i], &wanted[i]);
	search_code(layout->model, wanted, count);
	for (size_t i = 0; i < count; i++) {
		places[i] = place_one(layout, trace_path, &lookups[i], &wanted[i], 1 << i) << i;
		if (!places[i])
			unknown_count += explain_missing(&lookups[i], &wanted[i], logbook);
		vec_deinit(&wanted[i].extents);
		lookup_deinit(&lookups[i], &wanted[i]);
	}
	return unknown_count;
}

extent_vec targets_find_progress(const struct model *model, const char *text, struct logbook *logbook)
{
	char *target = must_format("%s:%s", line_of(text) ? "line" : "function", text);
	struct lookup lookup;
	struct wanted wanted;
	lookup_init(&lookup, model, target, &wanted);
	lookup.text = text;
	search_code(model, &wanted, 1);
	if (!wanted.extents.count)
		explain_missing(&lookup, &wanted, logbook);
	lookup_deinit(&lookup, &wanted);
	free(target);
	return wanted.extents;
}

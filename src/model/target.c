#include "model/target.h"

#include "base/memory.h"
#include "model/names.h"

#include <string.h>

void target_deinit(struct target *target)
{
	free(target->stacks);
	free(target->threads);
	*target = (struct target){ 0 };
}

// Marks every stack that has one of the frames, and frees `frames`. False when no frame was chosen.
static bool choose_frames(struct target *target, const struct code *code, bool *frames)
{
	bool any = memchr(frames, true, code->frames.count) != NULL;
	target->stacks = must_calloc(code->stacks.count, sizeof *target->stacks);
	for (size_t i = 1; i < code->stacks.count; i++)
		target->stacks[i] = frames[code->stacks.items[i].frame] || target->stacks[code->stacks.items[i].caller];
	free(frames);
	return any;
}

// The same, for the frames of the chosen functions.
static bool choose_functions(struct target *target, const struct code *code, bool *functions)
{
	bool *frames = must_calloc(code->frames.count, sizeof *frames);
	for (size_t i = 1; i < code->frames.count; i++)
		frames[i] = functions[code->frames.items[i].function];
	free(functions);
	return choose_frames(target, code, frames);
}

static struct error *find_function(struct target *target, const struct model *model, const char *name,
				   struct shortlist *shortlist)
{
	const struct code *code = &model->code;
	enum name_fit *fits = must_calloc(code->functions.count, sizeof *fits);
	enum name_fit best = NAME_FITS_NOT;
	bool is_own_method = false;
	for (size_t i = 1; i < code->functions.count; i++) {
		fits[i] = function_name_fit(code->functions.items[i].name, name);
		const struct module *module = &code->modules.items[code->functions.items[i].module];
		is_own_method |= fits[i] != NAME_FITS_NOT && module_is_java(module) && module->is_program;
	}
	for (size_t i = 1; i < code->functions.count; i++) {
		// The JVM and the JDK have a function of every common name.
		if (is_own_method && code->modules.items[code->functions.items[i].module].is_system)
			fits[i] = NAME_FITS_NOT;
		best = MAX(best, fits[i]);
	}
	bool *functions = must_calloc(code->functions.count, sizeof *functions);
	const char *first = NULL;
	const char *rival = NULL;
	for (size_t i = 1; i < code->functions.count; i++) {
		const char *full = code->functions.items[i].name;
		if (best == NAME_FITS_NOT)
			shortlist_offer(shortlist, full);
		functions[i] = best != NAME_FITS_NOT && fits[i] == best;
		if (functions[i] && !first)
			first = full;
		else if (functions[i] && best == NAME_FITS_UNQUALIFIED && !function_names_overload(first, full))
			rival = full;
	}
	free(fits);
	shortlist->is_found = choose_functions(target, code, functions);
	if (!rival)
		return NULL;
	return error_with_remedy(
		error_create("'%s' fits more than one function, such as %s and %s", name, first, rival),
		"give it with its namespace");
}

bool path_ends_with(const char *path, const char *end, size_t end_length)
{
	size_t length = strlen(path);
	return length >= end_length && memcmp(path + length - end_length, end, end_length) == 0 &&
	       (length == end_length || path[length - end_length - 1] == '/');
}

static struct error *find_line(struct target *target, const struct model *model, const char *name,
			       struct shortlist *shortlist)
{
	const struct code *code = &model->code;
	const char *colon = strrchr(name, ':');
	char *end = NULL;
	unsigned long line = colon ? strtoul(colon + 1, &end, 10) : 0;
	if (!line || *end)
		return error_with_remedy(error_create("'line:%s' has no line number", name), "write it as line:FILE:N");
	bool *frames = must_calloc(code->frames.count, sizeof *frames);
	for (size_t i = 1; i < code->frames.count; i++) {
		const struct frame *frame = &code->frames.items[i];
		if (!frame->line)
			continue;
		bool in_file = path_ends_with(frame->file, name, (size_t)(colon - name));
		frames[i] = in_file && frame->line == line;
		char *place = must_format("%s:%u", path_leaf(frame->file), frame->line);
		if (in_file)
			shortlist_offer_at(shortlist, place, (size_t)labs((long)frame->line - (long)line));
		else
			shortlist_offer_at(shortlist, place, (size_t)UINT32_MAX + name_distance(name, place));
		free(place);
	}
	shortlist->is_found = choose_frames(target, code, frames);
	return NULL;
}

static struct error *find_module(struct target *target, const struct model *model, const char *name,
				 struct shortlist *shortlist)
{
	const struct code *code = &model->code;
	size_t length = strlen(name);
	bool *functions = must_calloc(code->functions.count, sizeof *functions);
	for (size_t i = 1; i < code->functions.count; i++) {
		const struct module *module = &code->modules.items[code->functions.items[i].module];
		// "libz" and "libz.so.1" both name libz.so.1.2.13.
		functions[i] = path_ends_with(module->path, name, length) ||
			       (strncmp(module->name, name, length) == 0 && module->name[length] == '.');
	}
	for (size_t i = 1; i < code->modules.count; i++)
		shortlist_offer(shortlist, code->modules.items[i].name);
	shortlist->is_found = choose_functions(target, code, functions);
	return NULL;
}

static bool is_number(const char *text, int32_t number)
{
	char *end;
	return strtol(text, &end, 10) == number && !*end;
}

static struct error *find_thread(struct target *target, const struct model *model, const char *name,
				 struct shortlist *shortlist)
{
	target->threads = must_calloc(model->threads.count, sizeof *target->threads);
	threads_each(thread, model) {
		// Few programs name their threads, so the start routine is a name too.
		const char *entry = thread->entry ? stack_function(&model->code, thread->entry)->name : "main";
		bool fits = strcmp(thread->name, name) == 0 || is_number(name, thread->tid) ||
			    function_name_fit(entry, name) != NAME_FITS_NOT;
		target->threads[thread_number(model, thread)] = fits;
		shortlist->is_found |= fits;
		shortlist_offer(shortlist, thread->name);
		shortlist_offer(shortlist, entry);
	}
	return NULL;
}

static struct error *find_process(struct target *target, const struct model *model, const char *name,
				  struct shortlist *shortlist)
{
	target->threads = must_calloc(model->threads.count, sizeof *target->threads);
	threads_each(thread, model) {
		const char *command = thread_command(model, thread, thread->to_ns);
		char *program = must_format("%.*s", (int)strcspn(command, " "), command);
		const char *leader_name = model->threads.items[thread->leader].name;
		bool fits = strcmp(leader_name, name) == 0 || is_number(name, thread->pid) ||
			    path_ends_with(program, name, strlen(name));
		free(program);
		target->threads[thread_number(model, thread)] = fits;
		shortlist->is_found |= fits;
		shortlist_offer(shortlist, leader_name);
	}
	return NULL;
}

static void find_family(struct target *target, const struct model *model, const char *name, bool is_lock,
			struct shortlist *shortlist)
{
	for (uint32_t i = 1; i < model->objects.count; i++) {
		const struct object *object = &model->objects.items[i];
		if (object->family != i || (is_lock ? !object_is_lock(object) : object->kind != OBJECT_LABEL))
			continue;
		if (strcmp(object->name, name) == 0)
			target->family = i;
		shortlist_offer(shortlist, object->name);
	}
	shortlist->is_found = target->family != 0;
}

static struct error *find_lock(struct target *target, const struct model *model, const char *name,
			       struct shortlist *shortlist)
{
	find_family(target, model, name, true, shortlist);
	return NULL;
}

static struct error *find_region(struct target *target, const struct model *model, const char *name,
				 struct shortlist *shortlist)
{
	if (model->origin.is_exact) // A slice is both.
		return find_function(target, model, name, shortlist);
	find_family(target, model, name, false, shortlist);
	return NULL;
}

struct error *target_init(struct target *target, const struct model *model, const char *text)
{
	static const struct {
		const char *word;
		struct error *(*find)(struct target *, const struct model *, const char *name, struct shortlist *);
	} kinds[] = {
		{ "function", find_function }, { "line", find_line },       { "module", find_module },
		{ "thread", find_thread },     { "process", find_process }, { "lock", find_lock },
		{ "region", find_region },
	};
	size_t kind = 0;
	const char *name = text;
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		size_t length = strlen(kinds[i].word);
		if (strncmp(text, kinds[i].word, length) == 0 && text[length] == ':' && text[length + 1] != ':') {
			kind = i;
			name = text + length + 1;
		}
	}
	*target = (struct target){ 0 };
	if (!*name)
		return error_as_usage(error_create("the target '%s' has no name", text));

	struct shortlist shortlist = { .wanted = name };
	struct error *error = kinds[kind].find(target, model, name, &shortlist);
	if (!error && !shortlist.is_found) {
		error = error_create("this trace has no %s '%s'", kinds[kind].word, name);
		char *list = shortlist_text(&shortlist);
		if (*list)
			error_with_remedy(error, "the nearest: %s", list);
		else
			error_with_remedy(error, "it names no %s at all", kinds[kind].word);
		free(list);
	}
	shortlist_deinit(&shortlist);
	if (error)
		target_deinit(target);
	return error ? error_as_usage(error) : NULL;
}

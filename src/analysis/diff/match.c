#include "analysis/diff/match.h"

#include "analysis/words.h"
#include "model/names.h"

#include <string.h>

void match_deinit(struct match *match)
{
	string_set_deinit(&match->texts);
	map_deinit(&match->builds);
	map_deinit(&match->rebuilt);
	map_deinit(&match->names);
}

const char *match_program(struct match *match, const struct model *model, const struct thread *thread)
{
	const struct thread *leader = &model->threads.items[thread->leader];
	const char *command = thread_command(model, leader, leader->to_ns);
	if (!command || !*command)
		return string_set_intern(&match->texts, leader->name);
	const char *path = string_set_format(&match->texts, "%.*s", (int)strcspn(command, " "), command);
	return string_set_intern(&match->texts, path_leaf(path));
}

// The first program has one key, whatever its file is called.
static uint64_t module_key(struct match *match, const struct model *model, const struct module *module)
{
	const char *name = string_set_intern(&match->texts, module->name);
	return model->threads.count > 1 && name == match_program(match, model, &model->threads.items[1])
		       ? 0
		       : (uintptr_t)name;
}

void match_add(struct match *match, const struct model *model)
{
	vec_each(module, &model->code.modules) {
		if (!module->build_id || !*module->build_id)
			continue;
		uint64_t key = module_key(match, model, module);
		uint64_t build = (uintptr_t)string_set_intern(&match->texts, module->build_id);
		if (!map_get(&match->builds, key, 0))
			map_set(&match->builds, key, 0, build);
		else if (map_get(&match->builds, key, 0) != build)
			map_set(&match->rebuilt, key, 0, 1);
	}
}

static bool match_is_rebuilt(struct match *match, const struct model *model, uint32_t module)
{
	return module && match->rebuilt.count &&
	       map_get(&match->rebuilt, module_key(match, model, &model->code.modules.items[module]), 0);
}

// Copies of one program under two names get the first one's.
static const char *first_seen(struct match *match, uint64_t key, const char *name)
{
	if (!map_get(&match->names, 0, key))
		map_set(&match->names, 0, key, string_set_index(&match->texts, name) + 1);
	return match->texts.texts.items[map_get(&match->names, 0, key) - 1];
}

static const char *name_of(struct match *match, const struct model *model, const struct function *function)
{
	const char *offset = strrchr(function->name, '+');
	if (function->is_named || !function->module || !offset) {
		char *name = function_short_name(function->name);
		const char *kept = string_set_intern(&match->texts, name);
		free(name);
		return kept;
	}
	const struct module *module = &model->code.modules.items[function->module];
	const char *name = first_seen(match, module_key(match, model, module), module->name);
	return match_is_rebuilt(match, model, function->module)
		       ? name
		       : string_set_format(&match->texts, "%s%s", name, offset);
}

const char *match_function(struct match *match, const struct model *model, uint32_t function)
{
	uint64_t known = map_get(&match->names, (uintptr_t)model, function);
	if (!known) {
		const char *name = name_of(match, model, &model->code.functions.items[function]);
		known = string_set_index(&match->texts, name) + 1;
		map_set(&match->names, (uintptr_t)model, function, known);
	}
	return match->texts.texts.items[known - 1];
}

const char *match_role(struct match *match, const struct model *model, const struct thread *thread)
{
	const char *label = thread_label(model, thread);
	if (label == model->threads.items[1].name)
		label = thread->leader == thread_number(model, thread) ? "main" : "thread";
	return string_set_intern(&match->texts, label);
}

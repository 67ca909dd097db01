#include "instrument/filter.h"

#include "base/function_name.h"
#include "base/memory.h"
#include "symbols/hooks.h"
#include "symbols/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#define FILE_PREFIX "file:"

enum {
	// A loop needs one before it, one in it and one after it.
	MOST_TINY_BLOCKS = 2
};

// A function, by its name and file.
struct source_function {
	const char *name, *file;
	uint32_t entries, blocks; // The hooks in the copy of it that is not inlined, with what is inlined there.
	bool has_hooks, is_kept;
	bool holds_kept; // It, or one that is inlined in it, is kept.
};

struct hooked_program {
	hook_call_vec calls;
	uint32_t *owners, *bodies; // Beside the calls: the numbers of the innermost function and of the outermost.
	VEC(struct source_function) functions;
	struct map numbers;
	struct string_set texts;
};

void filter_deinit(struct filter *filter)
{
	string_set_deinit(&filter->hot_names);
	map_deinit(&filter->may_be_tiny);
}

static void take_symbol(void *context, const struct record *record)
{
	struct hooked_program *program = context;
	if (record->kind != RECORD_SYMBOL)
		return;
	struct source_function named = { string_set_intern(&program->texts, record->symbol.function),
					 .file = string_set_intern(&program->texts, record->symbol.file) };
	uint32_t number = map_number(&program->numbers, (uintptr_t)named.name, (uintptr_t)named.file);
	if (number > program->functions.count)
		vec_push(&program->functions, named);
	struct source_function *function = &program->functions.items[number - 1];
	size_t call = record->symbol.frame - 1;
	if (!program->owners[call]) {
		program->owners[call] = number;
		function->has_hooks |= program->calls.items[call].kind == HOOK_ENTER;
	}
	program->bodies[call] = number;
	function->entries += !record->symbol.inlined && program->calls.items[call].kind == HOOK_ENTER;
	function->blocks += !record->symbol.inlined && program->calls.items[call].kind == HOOK_BLOCK;
}

static struct error *read_program(struct hooked_program *program, const char *path)
{
	struct binary *binary;
	struct error *error = binary_open(path, &binary);
	if (error)
		return error;
	hooks_find_calls(binary, &program->calls);
	program->owners = must_calloc(program->calls.count + 1, sizeof *program->owners);
	program->bodies = must_calloc(program->calls.count + 1, sizeof *program->bodies);
	struct symbols_address *addresses = must_calloc(program->calls.count + 1, sizeof *addresses);
	for (uint32_t i = 0; i < program->calls.count; i++)
		addresses[i] = (struct symbols_address){ i + 1, program->calls.items[i].elf_address };
	symbols_name(&(struct symbols_request){ .module = 1,
						.binary = binary,
						.path = path,
						.is_program = true,
						.frames = addresses,
						.frame_count = program->calls.count,
						.put = take_symbol,
						.context = program });
	free(addresses);
	binary_close(binary);
	return NULL;
}

static bool path_matches(const char *path, const char *pattern)
{
	for (const char *end = path; end; end = (end = strchr(end, '/')) ? end + 1 : NULL)
		if (fnmatch(pattern, end, 0) == 0)
			return true;
	return false;
}

static bool matches_any(const struct source_function *function, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strncmp(patterns[i], FILE_PREFIX, strlen(FILE_PREFIX)) == 0
			    ? path_matches(function->file, patterns[i] + strlen(FILE_PREFIX))
			    : function_name_matches(function->name, patterns[i]))
			return true;
	return false;
}

static bool is_hot(struct filter *filter, const struct source_function *function)
{
	size_t index = string_set_index(&filter->hot_names, function->name);
	bool is_tiny = function->entries == 1 && function->blocks <= MOST_TINY_BLOCKS;
	return index < filter->hot_count && !(is_tiny && map_get(&filter->may_be_tiny, index, 0));
}

static bool is_kept(struct filter *filter, const struct source_function *function)
{
	if (matches_any(function, filter->skipped, filter->skipped_count))
		return false;
	return (!filter->only_count && !filter->has_trace) || matches_any(function, filter->only, filter->only_count) ||
	       is_hot(filter, function);
}

// Gives each call to the function that it lies in. Removing only some of a body's hooks could leave an entry without
// its exit.
static void keep_bodies_whole(struct hooked_program *program)
{
	struct source_function *functions = program->functions.items;
	for (size_t i = 0; i < program->calls.count; i++)
		if (program->owners[i])
			functions[program->bodies[i] - 1].holds_kept |= functions[program->owners[i] - 1].is_kept;
	vec_each(function, &program->functions)
		function->is_kept |= function->holds_kept;
	memcpy(program->owners, program->bodies, program->calls.count * sizeof *program->owners);
}

static struct error *remove_hooks(const struct hooked_program *program, const char *path, bool skips_blocks)
{
	int file = open(path, O_WRONLY | O_CLOEXEC);
	bool is_written = file >= 0;
	for (size_t i = 0; is_written && i < program->calls.count; i++) {
		const struct hook_call *call = &program->calls.items[i];
		bool stays = program->owners[i] && program->functions.items[program->owners[i] - 1].is_kept;
		if (!stays || (skips_blocks && call->kind == HOOK_BLOCK))
			is_written = pwrite(file, call->idle_bytes, call->size_bytes, (off_t)call->offset_bytes) ==
				     call->size_bytes;
	}
	struct error *error = is_written ? NULL : error_from_errno(errno, "cannot change %s", path);
	if (file >= 0)
		close(file);
	return error;
}

struct error *filter_apply(struct filter *filter, const char *path, bool skips_blocks, struct filter_outcome *outcome)
{
	struct hooked_program program = { 0 };
	struct error *error = read_program(&program, path);
	*outcome = (struct filter_outcome){ 0 };
	vec_each(function, &program.functions) {
		function->is_kept = is_kept(filter, function);
		outcome->functions += function->has_hooks;
		outcome->kept += function->has_hooks && function->is_kept;
	}
	if (!error && filter->keeps_bodies_whole)
		keep_bodies_whole(&program);
	error = error ?: remove_hooks(&program, path, skips_blocks);
	vec_deinit(&program.calls);
	free(program.owners);
	free(program.bodies);
	vec_deinit(&program.functions);
	map_deinit(&program.numbers);
	string_set_deinit(&program.texts);
	return error;
}

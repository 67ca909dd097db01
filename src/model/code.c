#include "model/code.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <string.h>

void code_init(struct code *code)
{
	*code = (struct code){ 0 };
	vec_push(&code->modules, (struct module){ .name = "", .path = "", .is_system = true });
	vec_push(&code->functions, (struct function){ .name = "[unknown]", .is_placeholder = true });
	vec_extend(&code->frames, 1);
	vec_extend(&code->stacks, 1);
}

void code_deinit(struct code *code)
{
	vec_deinit(&code->modules);
	vec_deinit(&code->functions);
	vec_deinit(&code->frames);
	vec_deinit(&code->stacks);
	string_set_deinit(&code->texts);
	map_deinit(&code->function_numbers);
	map_deinit(&code->frame_numbers);
	map_deinit(&code->stack_numbers);
}

const char *path_leaf(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(patterns[i], text, 0) == 0)
			return true;
	return false;
}

uint32_t code_add_module(struct code *code, const char *path, bool is_program)
{
	static const char *const system_modules[] = {
		"libc.so*", "libc-2*", "libm.so*", "libm-2*", "libmvec*", "libpthread*", "libdl[.-]*", "librt[.-]*", "ld-*", "libstdc++*",
		"libc++*", "libgcc_s*", "libstd-*", "libtaut-*", "lib[atl]san*", "libjemalloc*", "libtcmalloc*", "*vdso*",
	};
	const char *stored = string_set_intern(&code->texts, path);
	struct module module = { .name = path_leaf(stored), .path = stored, .is_program = is_program };
	module.is_system = matches_any(module.name, system_modules, COUNT_OF(system_modules));
	vec_push(&code->modules, module);
	return (uint32_t)code->modules.count - 1;
}

uint32_t code_function(struct code *code, struct function function)
{
	function.name = string_set_intern(&code->texts, function.name);
	uint32_t number = map_number(&code->function_numbers, (uintptr_t)function.name, function.module);
	if (number == code->functions.count)
		vec_push(&code->functions, function);
	return number;
}

uint32_t code_frame(struct code *code, struct frame frame)
{
	frame.file = frame.file && *frame.file ? string_set_intern(&code->texts, frame.file) : NULL;
	if (!frame.file)
		frame.line = 0;
	if (frame.line)
		frame.address = 0;
	uint64_t place = frame.line ? (uintptr_t)frame.file : frame.address;
	uint32_t number = map_number(&code->frame_numbers, map_pair(frame.function, frame.line),
				     place << 2 | (uint64_t)frame.is_spinning << 1 | frame.is_atomic);
	if (number == code->frames.count)
		vec_push(&code->frames, frame);
	return number;
}

uint32_t code_stack(struct code *code, uint32_t caller, uint32_t frame, bool is_cut)
{
	is_cut = caller ? code->stacks.items[caller].is_cut : is_cut;
	uint32_t number = map_number(&code->stack_numbers, map_pair(caller, frame), is_cut);
	if (number == code->stacks.count)
		vec_push(&code->stacks, (struct stack){ .caller = caller, .frame = frame, .is_cut = is_cut });
	return number;
}

uint32_t code_placeholder_stack(struct code *code, uint32_t caller, const char *name)
{
	uint32_t function = code_function(code, (struct function){ .name = name, .is_placeholder = true });
	return code_stack(code, caller, code_frame(code, (struct frame){ .function = function }), true);
}

// Standard libraries are compiled into the program, from headers or by static linking.
static bool is_standard(const struct function *function, const struct frame *frame)
{
	static const char *const files[] = { "/usr/include/*", "*/include/c++/*", "/usr/lib/*/include/*", "/rustc/*", "/usr/lib/go*" };
	static const char *const names[] = { "std::*", "__gnu_cxx::*", "core::*", "alloc::*", "<std::*", "<core::*", "<alloc::*", "runtime.*", "__*", "_IO_*", "_start", "*@plt" };
	return (frame->file && matches_any(frame->file, files, COUNT_OF(files))) || matches_any(function->name, names, COUNT_OF(names));
}

bool stack_is_editable(const struct code *code, uint32_t stack)
{
	const struct function *function = stack_function(code, stack);
	const struct module *module = stack_module(code, stack);
	if (function->is_placeholder || module->is_system || is_standard(function, stack_frame(code, stack)))
		return false;
	if (module->is_program || module->has_lines)
		return true;
	// Of someone else's library, only the outermost named function counts.
	for (uint32_t up = stack_caller(code, stack); up && stack_module(code, up) == module; up = stack_caller(code, up))
		if (stack_function(code, up)->is_named)
			return false;
	return function->is_named;
}

uint32_t stack_owner(const struct code *code, uint32_t stack)
{
	uint32_t unnamed = 0; // A library's own threads may never pass through a named function.
	for (uint32_t at = stack; at; at = stack_caller(code, at)) {
		if (stack_is_editable(code, at))
			return at;
		if (!unnamed && !stack_module(code, at)->is_system && !stack_function(code, at)->is_named)
			unnamed = at;
	}
	return unnamed ? unnamed : stack;
}

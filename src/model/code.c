#include "model/code.h"

#include "base/memory.h"
#include "format/records.h"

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

bool module_is_java(const struct module *module)
{
	return strcmp(module->path, JAVA_MODULE) == 0 || strcmp(module->path, JDK_MODULE) == 0;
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
		"libc.so*",      "libc-2*",      "libm.so*",     "libm-2*",      "libmvec*",     "libpthread*",
		"libdl[.-]*",    "librt[.-]*",   "ld-*",         "libstdc++*",   "libc++*",      "libgcc_s*",
		"libstd-*",      "libtaut-*",    "lib[atl]san*", "libjemalloc*", "libtcmalloc*", "*vdso*",
		"libtbbmalloc*", "\\[JDK]",      "libjvm.so",    "libjli.so",    "libjava.so",   "libnio.so",
		"libnet.so",     "libjimage.so", "libzip.so",
	};
	static const char *const task_runtimes[] = { "libgomp[.-]*", "libomp[.5-]*", "libiomp5*", "libtbb[._-]*" };
	const char *stored = string_set_intern(&code->texts, path);
	struct module module = { .name = path_leaf(stored), .path = stored, .is_program = is_program };
	module.is_task_runtime = matches_any(module.name, task_runtimes, COUNT_OF(task_runtimes));
	module.is_system = module.is_task_runtime || matches_any(module.name, system_modules, COUNT_OF(system_modules));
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

// Standard libraries are compiled into the program, from headers or by static linking.
static bool is_standard(const struct function *function, const struct frame *frame)
{
	static const char *const files[] = { "/usr/include/*", "*/include/c++/*", "/usr/lib/*/include/*", "/rustc/*",
					     "/usr/lib/go*" };
	static const char *const names[] = { "std::*",  "__gnu_cxx::*",  "core::*",         "alloc::*",
					     "<std::*", "<core::*",      "<alloc::*",       "runtime.*",
					     "__*",     "_IO_*",         "_start",          "*@plt",
					     "tbb::*",  "operator new*", "operator delete*" };
	return (frame->file && matches_any(frame->file, files, COUNT_OF(files))) ||
	       matches_any(function->name, names, COUNT_OF(names));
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
	if (number == code->frames.count) {
		const struct function *function = &code->functions.items[frame.function];
		frame.is_standard = function->is_placeholder || code->modules.items[function->module].is_system ||
				    is_standard(function, &frame);
		vec_push(&code->frames, frame);
	}
	return number;
}

static uint32_t find_owner(const struct code *code, uint32_t stack)
{
	uint32_t outer = code->stacks.items[stack_caller(code, stack)].owner;
	const struct module *module = stack_module(code, stack);
	if (stack_frame(code, stack)->is_standard)
		return outer;
	if (module->is_program || module->has_lines || !outer)
		return stack;
	// Of someone else's library, the outermost named function counts. Its own threads may never pass through one.
	if (stack_function(code, outer)->is_named)
		return stack_function(code, stack)->is_named && stack_module(code, outer) != module ? stack : outer;
	return stack_function(code, stack)->is_named || !stack_module(code, outer)->is_program ? stack : outer;
}

static uint32_t intern_stack(struct code *code, uint32_t caller, uint32_t frame, bool is_cut, bool is_inferred)
{
	is_cut = caller ? code->stacks.items[caller].is_cut : is_cut;
	uint32_t number = map_number(&code->stack_numbers, map_pair(caller, frame), is_cut | is_inferred << 1);
	if (number == code->stacks.count) {
		vec_push(&code->stacks,
			 (struct stack){
				 .caller = caller, .frame = frame, .is_cut = is_cut, .is_inferred = is_inferred });
		vec_last(&code->stacks)->owner = find_owner(code, number);
	}
	return number;
}

uint32_t code_stack(struct code *code, uint32_t caller, uint32_t frame, bool is_cut)
{
	return intern_stack(code, caller, frame, is_cut, false);
}

uint32_t code_inferred_stack(struct code *code, uint32_t caller, uint32_t frame, bool is_cut)
{
	return intern_stack(code, caller, frame, is_cut, true);
}

uint32_t code_placeholder_stack(struct code *code, uint32_t caller, const char *name)
{
	uint32_t function = code_function(code, (struct function){ .name = name, .is_placeholder = true });
	return code_stack(code, caller, code_frame(code, (struct frame){ .function = function }), true);
}

// The program's code, by name: modules, functions, places in them, and the tree of stacks. An inlined function is a
// frame like any other. Entry 0 of each list means "none".
#pragma once

#include "base/string_set.h"
#include "base/vec.h"

#include <stdbool.h>

struct module {
	const char *name; // Without its folder.
	const char *path;
	const char *build_id; // NULL or empty if unknown.
	const char *advice;   // How to get better names, or NULL.
	bool is_program;
	bool is_system;       // The C and C++ libraries, the loader: nobody is going to edit them.
	bool is_task_runtime; // That of OpenMP or of oneTBB.
	bool has_lines;
};

struct function {
	const char *name;
	uint32_t module;
	bool is_named;       // False for "pigz+0x4a10".
	bool is_placeholder; // [kernel], [unsampled] and the like.
	bool is_routine;     // Of MPI: it stands for all the time inside a call.
};

struct frame {
	uint32_t function;
	uint32_t line;    // 0 when unknown.
	const char *file; // NULL when unknown.
	uint64_t address; // Tells the places in a function apart where there is no line; else 0.
	bool is_spinning; // The instructions here wait in a loop.
	bool is_atomic;
	bool is_standard; // In a system or standard library, or a placeholder. Set by code_frame().
};

struct stack {
	uint32_t caller; // Always a lower number than the stack's own.
	uint32_t frame;
	uint32_t owner;   // See stack_owner(); 0 if it has none.
	uint32_t site;    // For the stack of a call: its innermost real frame alone, with what is inlined there.
	bool is_cut;      // The outermost frames are missing.
	bool is_inferred; // This frame was not seen in the stack, but in others that overlap it.
};

struct code {
	VEC(struct module) modules;
	VEC(struct function) functions;
	VEC(struct frame) frames;
	VEC(struct stack) stacks;
	struct string_set texts;
	struct map function_numbers, frame_numbers, stack_numbers;
};

void code_init(struct code *code);
void code_deinit(struct code *code);

uint32_t code_add_module(struct code *code, const char *path, bool is_program);

// These return the existing number when there is an equal entry. Text is copied.
uint32_t code_function(struct code *code, struct function function);
uint32_t code_frame(struct code *code, struct frame frame);
uint32_t code_stack(struct code *code, uint32_t caller, uint32_t frame, bool is_cut);
uint32_t code_inferred_stack(struct code *code, uint32_t caller, uint32_t frame, bool is_cut);

// `caller` with a placeholder such as "[kernel]" beneath it.
uint32_t code_placeholder_stack(struct code *code, uint32_t caller, const char *name);

// The innermost frame, its function and that function's module.
static inline const struct frame *stack_frame(const struct code *code, uint32_t stack)
{
	return &code->frames.items[code->stacks.items[stack].frame];
}

static inline const struct function *stack_function(const struct code *code, uint32_t stack)
{
	return &code->functions.items[stack_frame(code, stack)->function];
}

static inline const struct module *stack_module(const struct code *code, uint32_t stack)
{
	return &code->modules.items[stack_function(code, stack)->module];
}

static inline uint32_t stack_caller(const struct code *code, uint32_t stack)
{
	return code->stacks.items[stack].caller;
}

// The part of the stack that ends in the function a person would hold responsible: not memcpy, an inlined part of a
// standard library or the inside of someone else's library, but their caller or the library's entry point. The stack
// itself when it has no such function.
static inline uint32_t stack_owner(const struct code *code, uint32_t stack)
{
	return code->stacks.items[stack].owner ? code->stacks.items[stack].owner : stack;
}

// The number of that frame's function.
static inline uint32_t stack_owner_function(const struct code *code, uint32_t stack)
{
	return stack_frame(code, stack_owner(code, stack))->function;
}

// Whether it holds Java's frames.
bool module_is_java(const struct module *module);

// The part after the last slash.
const char *path_leaf(const char *path);

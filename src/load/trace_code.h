// A trace's modules, frames, symbols and stacks as it states them, and their translation into the model's code.
#pragma once

#include "load/load.h"

struct traced_module {
	const char *build_id;
	enum naming naming;
	bool is_named; // The trace has its `naming` record.
};

struct traced_symbol {
	const char *function, *file;
	uint64_t start;
	uint32_t line;
	uint32_t inner; // The symbol of the function inlined here, or 0.
};

struct traced_frame {
	uint64_t address;
	const char *calls; // NULL or empty if unknown.
	uint32_t module;
	uint32_t outermost; // Its last symbol, or 0.
	uint32_t site;      // In the model: the stack of this frame alone. Made when first asked for.
	enum hint hint;
};

struct traced_stack {
	uint32_t caller, frame;
	uint32_t outermost;                // The entry that it begins with.
	uint32_t step_bytes, offset_bytes; // Below its caller's frame, or 0; and below the outermost, or DEPTH_UNKNOWN.
	uint32_t translated;               // In the model.
	bool is_cut, is_inferred;
	bool lacks_line; // Its function is inferred, but not the place in it.
	bool was_sighted;
};

#define DEPTH_UNKNOWN UINT32_MAX

static inline uint32_t depth_plus(uint32_t depth, uint64_t bytes)
{
	return depth == DEPTH_UNKNOWN || bytes >= DEPTH_UNKNOWN - depth ? DEPTH_UNKNOWN : depth + (uint32_t)bytes;
}

// A static variable that is an object.
struct traced_variable {
	uint64_t address;
	uint32_t module, object;
};

// Modules and objects have the same numbers in the trace and in the model.
struct trace_code {
	struct model *model;
	VEC(struct traced_module) modules;
	VEC(struct traced_symbol) symbols;
	VEC(struct traced_frame) frames;
	VEC(struct traced_stack) stacks;
	VEC(struct traced_variable) variables;
	bool names_python; // A perf map has named its functions.
};

void trace_code_init(struct trace_code *code, struct model *model);
void trace_code_deinit(struct trace_code *code);

// Takes a module, naming, frame, symbol, stack or object record.
void trace_code_add(struct trace_code *code, const struct record *record);

// Looks up the names that the trace lacks or the folders improve.
void trace_code_name(struct trace_code *code, const struct load_options *options);

// Fills in each stack's `translated`.
void trace_code_translate(struct trace_code *code);

// After that: the model's stack for a frame whose callers are unknown.
uint32_t trace_code_site(struct trace_code *code, uint32_t frame);
// And for the stack of a call, with its `site` filled in.
uint32_t trace_code_call(struct trace_code *code, uint32_t stack);

// Which hook goes where, and the writing of a method with them.
#pragma once

#include "runtime/jvm/rewrite/class_file.h"

enum {
	MAX_HOOKS = 48
};

// Each hook is called with a site's number, after whatever is said here.
enum placing {
	PLACE_NONE,
	PLACE_BEFORE,     // Before the instruction.
	PLACE_BEFORE_TOP, // The same, with the top of the stack.
	PLACE_AFTER,      // After it, on the way to the next instruction only.
	PLACE_AFTER_TOP,  // The same, with what was the top of the stack.
	PLACE_INSTEAD,    // With the call's receiver and arguments.
	PLACE_THIS,       // Before it, with `this`.
};

struct edit {
	uint8_t placing, hook;
};

struct class
{
	struct pool pool;
	uint16_t self, name, parent;
	uint8_t *hooks;           // By an index into the pool: the hook for calls of that method, or 0.
	uint16_t refs[MAX_HOOKS]; // Entries added to the pool, or 0.
	uint16_t hooks_class, throwable, stack_map;
};

struct method {
	uint16_t flags, name, descriptor, max_stack, max_locals;
	const uint8_t *code, *handlers;
	uint32_t code_bytes, handler_count;
	struct cursor attributes; // With their count.

	struct edit *edits;      // By the offset of each instruction; NULL if there are none.
	uint8_t entry, on_throw; // Hooks at the start, with `this` or the class; and when an exception leaves.
	uint32_t site_count;
};

enum {
	HANDLER_BYTES = 8
};

// plan.c. False if the class is best left alone.
bool plan_class(struct class *class);
// Fills in the edits and the rest. No sites mean no change. The caller frees the edits.
void plan_method(const struct class *class, struct method *method);
// The hook's entry in the pool.
uint16_t plan_reference(struct class *class, uint8_t hook);

// code.c: writes the body of the Code attribute, and numbers the sites from `site` on.
void code_write(struct class *class, const struct method *method, uint32_t site, struct output *out);

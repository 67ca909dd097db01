// The variables of chosen functions in one module, read by their DWARF locations. A struct is read as its members, so
// every value is one number. One thread at a time may use a watch.
#pragma once

#include "base/nearest.h"
#include "symbols/symbols.h"

struct watch;

struct watch_pattern {
	const char *text; // See function_name_matches().
	bool has_matched;
	struct nearest nearest; // Until it has matched: a function of a similar name.
};

struct watch_function {
	const char *name, *file;
	bool was_seen;      // On a stack that was read.
	bool has_variables; // Some were in scope there.
};

struct watch_variable {
	const char *name; // "size", "options.level", "job->length".
	enum variable_role role;
	enum number_sort sort;
	// One; or for a global, those of its file that have been seen, or all of them if they are few.
	const struct watch_function *const *functions;
	size_t function_count;
	uint64_t key; // These two are the caller's, and start as 0.
	size_t defined_count;
};

struct watch_memory {
	// False if the bytes are out of reach.
	bool (*read)(void *context, uint64_t live_address, void *bytes, size_t size_bytes);
	void *context;
};

struct watch_frame {
	struct watch *watch; // Of its module, or NULL.
	uint64_t bias_bytes, cfa;
	struct unwind_registers registers;
	uint32_t sampled; // The registers, known or not, that still have their values from the innermost frame.
};

struct watch_visitor {
	void (*visit)(void *context, struct watch_variable *variable, enum presence presence, double number);
	void *context;
};

// Reads all of the module's DWARF, which may take seconds; NULL if it has none. Of `request` it takes the binary, which
// must outlast the watch, and the folders. The patterns' nearest names last as long as the watch.
struct watch *watch_create(const struct symbols_request *request, struct watch_pattern *patterns, size_t pattern_count);
void watch_destroy(struct watch *watch); // Accepts NULL.

// The chosen functions that have code, and then NULL.
const struct watch_function *watch_function(const struct watch *watch, size_t index);

// Visits the arguments and locals that are in scope in any of the frames, which come innermost first. Of a name that is
// there twice, as in recursion, the innermost counts. Returns whether any frame is in a chosen function.
bool watch_read_stack(const struct watch_frame *frames, size_t count, struct watch_memory memory,
		      struct watch_visitor visitor);

// Visits the globals and static locals, except those that are out of reach.
void watch_read_globals(struct watch *watch, uint64_t bias_bytes, struct watch_memory memory,
			struct watch_visitor visitor);

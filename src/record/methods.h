// The Java methods of one process, as its agent describes them. Only those that the trace mentions become frames.
// All zeros is an empty set.
#pragma once

#include "base/string_set.h"
#include "format/shared_memory.h"
#include "record/tracker.h"

struct java_class {
	const char *name, *file;
	bool is_jdk; // Of the boot loader.
	bool is_hidden;
};

struct method {
	const char *name, *descriptor;
	const struct jvm_line *lines;
	uint32_t line_count;
	uint32_t class; // As methods_add_class() returned it.
};

struct methods {
	VEC(struct java_class) classes;
	VEC(struct method *) all;
	struct map by_id;  // To one more than an index into `all`.
	struct map frames; // By site.
	struct string_set texts;
};

void methods_deinit(struct methods *methods);

// These copy what they are given.
uint32_t methods_add_class(struct methods *methods, const char *name, const char *file, bool is_jdk);
void methods_add(struct methods *methods, uint64_t id, struct method method);

// NULL if it has not been described.
const struct method *methods_find(const struct methods *methods, uint64_t id);

// Whether Java's own stack traces leave the jvm_site() out: the glue of lambdas and method handles, and taut's hooks.
bool methods_is_hidden(const struct methods *methods, uint64_t site);

// The frame of a jvm_site(), named "pkg.Class.method". Its address is the index of the bytecode.
uint32_t methods_frame(struct methods *methods, struct tracker *tracker, uint64_t site);

// The command that builds a program for exact measurement: the user's own, and after it what each kind of
// measurement adds.
#pragma once

#include "base/string_set.h"
#include "instrument/compiler.h"

struct build_options {
	const char *library_folder; // lib/taut.
	bool skips_blocks;
	bool needs_block_hooks; // Even so: a filter tells from them how small a function is, and then removes them.
	bool has_filter;
	bool traces_memory;
};

struct build {
	const struct build_options *options;
	struct compiler_call call;
	VEC(const char *) words; // In the end, the last is NULL.
	struct string_set texts;
};

// Call build_deinit() even after an error.
struct error *build_init(struct build *build, char *const *words, const struct build_options *options);
void build_deinit(struct build *build);

// Whether the debug information fails to say which function an inlined call of a hook is for.
bool build_misplaces_hooks(const struct build *build);

// For the functions below. The first appends a word; the second, all of an archive in the library folder.
void build_add(struct build *build, const char *format, ...) __attribute__((format(printf, 2, 3)));
struct error *build_link(struct build *build, const char *file);

// One for each kind of measurement. They are called only when the command has inputs.
struct error *build_add_counting(struct build *build);
struct error *build_add_memory_tracing(struct build *build);

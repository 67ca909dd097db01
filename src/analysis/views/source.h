// The time of one function, line by line. Reading the source files is left to the caller.
#pragma once

#include "model/profile.h"

struct source_line {
	const char *file; // As the debug information gives it; NULL, with line 0, for the time that has no line.
	uint32_t line;
	double self_ns;  // In the line's own instructions.
	double total_ns; // And in all that it calls. Recursion counts once.
};

typedef VEC(struct source_line) source_lines;

// The lines of the function that have time in the finished profile, by file and then line. The caller calls
// vec_deinit().
void source_lines_init(source_lines *lines, const struct profile *profile, uint32_t function);

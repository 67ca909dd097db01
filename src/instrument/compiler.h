// A compiler's command line: whose it is, and what it is going to do.
#pragma once

#include "base/error.h"

enum compiler_family {
	COMPILER_GCC, // gfortran too.
	COMPILER_CLANG,
};

struct compiler_call {
	char *const *words; // Ends with NULL. It may begin with a launcher, such as ccache.
	enum compiler_family family;
	int major_version;
	bool has_inputs; // If not, it only answers a question, such as --version.
	bool links;      // It makes a program or a shared library.
	bool is_static;
	bool chooses_debug_level;
};

// Reads the words, and runs the compiler once to learn its family unless there are no inputs.
struct error *compiler_call_init(struct compiler_call *call, char *const *words);

// A compiler's command line: whose it is, and what it is going to do.
#pragma once

#include "base/error.h"
#include "base/string_set.h"

#include <stddef.h>

enum compiler_family {
	COMPILER_GCC, // gfortran too.
	COMPILER_CLANG,
};

struct compiler_call {
	char *const *words;   // Ends with NULL. It may begin with a launcher, such as ccache.
	size_t program_words; // The compiler and its launchers.
	enum compiler_family family;
	int major_version;
	bool has_inputs; // If not, it only answers a question, such as --version.
	bool links;      // It makes a program or a shared library.
	bool is_static;
	bool chooses_debug_level;
	bool chooses_own_runtime; // It leaves out the usual libraries, or wraps symbols.
	bool is_for_cxx;          // It links C++'s library.
	const char *output;
};

// Reads the words, and runs the compiler once to learn its family unless there are no inputs. The words of response
// files are kept in `texts`.
struct error *compiler_call_init(struct compiler_call *call, char *const *words, struct string_set *texts);

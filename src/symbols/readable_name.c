#include "base/memory.h"
#include "symbols/symbols.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

// Compilers name the copies and pieces of a function by adding these and numbers. OpenMP's "._omp_fn.0" is kept: that
// is a part of the source, and runs on other threads.
static bool is_compiler_word(const char *word)
{
	static const char *const words[] = { "constprop", "isra",       "part",   "cold",        "llvm",
					     "lto_priv",  "localalias", "__uniq", "specialized", "clone" };
	size_t length = strcspn(word, ".");
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strlen(words[i]) == length && strncmp(word, words[i], length) == 0)
			return true;
	return false;
}

static void cut_suffixes(char *name)
{
	// A leading dot is part of the name: Clang has ".omp_outlined..2".
	if (*name == '\0' || *name == '.')
		return;
	char *first_dot = strchr(name, '.');
	if (first_dot && first_dot[1] && !first_dot[1 + strspn(first_dot + 1, "0123456789")])
		*first_dot = '\0'; // A static variable or a nested function: "count.0".
	// Rust's older mangling spells "::" as two dots.
	for (char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		if (dot[-1] != '.' && is_compiler_word(dot + 1)) {
			*dot = '\0';
			return;
		}
	}
}

char *symbols_readable_name(const char *symbol)
{
	static const char glibc_internal[] = "__GI_";
	if (strncmp(symbol, glibc_internal, strlen(glibc_internal)) == 0)
		symbol += strlen(glibc_internal);
	char *name = must_strdup(symbol);
	name[strcspn(name, "@")] = '\0';
	cut_suffixes(name);
	// Rust comes first, because its older mangling is also valid for C++.
	char *readable = rust_demangle(name, DMGL_NO_OPTS);
	if (!readable && strncmp(name, "_Z", 2) == 0)
		readable = cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
	// gfortran calls a module's procedure __module_MOD_procedure.
	const char *mark = !readable && strncmp(name, "__", 2) == 0 ? strstr(name + 2, "_MOD_") : NULL;
	if (mark)
		readable = must_format("%.*s::%s", (int)(mark - name - 2), name + 2, mark + strlen("_MOD_"));
	if (!readable)
		return name;
	free(name);
	return readable;
}

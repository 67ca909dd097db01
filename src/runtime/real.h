// The functions that the wrappers stand in front of: glibc's, or a sanitizer's.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Marks a function that the program's calls should reach.
#define WRAPPER __attribute__((visibility("default")))

// In a wrapper, or a function always inlined into one: where the program called from.
#define SITE ((uint64_t)(uintptr_t)__builtin_return_address(0))
#define IN_WRAPPER static inline __attribute__((always_inline))

// The version of every symbol in this machine's first glibc.
#if defined(__x86_64__)
#define FIRST_VERSION "GLIBC_2.2.5"
#else
#define FIRST_VERSION "GLIBC_2.17"
#endif

struct real_function {
	void *address;
	const char *name;
	bool wants_first_version;
};

void *real_resolve(struct real_function *function);

// Looks up every function now, because the loader's lock cannot be taken in a signal handler or after fork.
void real_resolve_all(void);

// The next definition of `function`. Each use leaves an entry in one section, which real_resolve_all() walks.
#define REAL(function) REAL_VERSION(function, false)
#define REAL_VERSION(function, is_first)                                                                               \
	({                                                                                                             \
		static struct real_function entry_                                                                     \
			__attribute__((section("taut_real"), used,                                                     \
				       aligned(8))) = { .name = #function, .wants_first_version = (is_first) };        \
		(__typeof__(&(function)))(entry_.address ?: real_resolve(&entry_));                                    \
	})

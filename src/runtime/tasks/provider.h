// The library that a call would have reached without the runtime. It may have come by dlopen, out of RTLD_NEXT's
// sight, and a process may hold several copies: each of Python's wheels brings an OpenMP runtime of its own.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum {
	PROVIDER_MAX_FUNCTIONS = 112,
	PROVIDER_MAX_COPIES = 8,
	PROVIDER_CACHE_SLOTS = 256,
};

struct provided {
	const char *name;
	const char *version; // Or NULL.
};

struct provider {
	void *functions[PROVIDER_MAX_FUNCTIONS]; // NULL for those that it lacks.
	_Atomic(void *) mark;                    // Its first function, once the rest are there.
};

// The copies of one library that have been used.
struct providers {
	_Atomic(const struct provider *) sole; // One that the program started with, and so comes first for everyone.
	_Atomic uint64_t cache[PROVIDER_CACHE_SLOTS]; // An address, and in the top byte one more than an index.
	struct provider copies[PROVIDER_MAX_COPIES];
};

struct library {
	const struct provided *functions; // Every copy has the first.
	size_t count;
	struct providers *providers;
};

const struct provider *provider_search(const struct library *library, uint64_t address, const struct provider **latest);

// The copy that the module holding `address` is linked to. After a tail call the address may be anybody's: then it is
// the thread's `latest`, which this updates, or else any. NULL if none is loaded.
static inline const struct provider *provider_find(const struct library *library, uint64_t address,
						   const struct provider **latest)
{
	// Pairs with the release in provider_search().
	return atomic_load_explicit(&library->providers->sole, memory_order_acquire)
		       ?: provider_search(library, address, latest);
}

#pragma GCC visibility pop

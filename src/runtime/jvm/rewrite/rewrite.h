// Adds calls of java.lang.TautHooks to a class file, wherever it takes or gives a lock or the like. JVMTI tells only of
// monitors that were contended, and of no release at all; a prediction needs every section. It knows no JVM.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HOOKS_CLASS "java/lang/TautHooks"

enum {
	SITE_LIMIT = 1 << 16
};

// Returns the first of `count` new numbers for sites that open and close together, or 0 if there are no more.
typedef uint32_t site_source(uint32_t count);

// The new class file, for the caller to free; or NULL if it needs no change or is damaged. A method that cannot be
// rewritten stays as it is. With `is_one_gate`, all sites of the class come from one call of `take_sites`.
uint8_t *rewrite_class(const uint8_t *bytes, size_t *size_bytes, site_source *take_sites, bool is_one_gate);

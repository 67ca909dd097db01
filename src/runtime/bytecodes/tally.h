// Makes the parts of the file of counts (see format/tally.h). When the file can grow no more, calls go to a context
// that nobody reads.
#pragma once

#include "format/tally.h"

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

// NULL if the file cannot be made. After `context_limit` contexts, new ones are pooled.
struct tally_header *tally_create(const char *folder, uint64_t context_limit);

// Returns the entry's offset, or 0.
uint32_t tally_add_entry(enum tally_entry_kind kind, const void *bytes, uint32_t size_bytes, uint32_t context_bytes);

// For the calling thread, which has this id in Java.
struct tally_thread *tally_find_thread(uint64_t id);
struct tally_context *tally_add_context(struct tally_thread *thread, uint64_t *site, uint32_t method);

#pragma GCC visibility pop

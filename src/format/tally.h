// The file in which a JVM counts its bytecodes. It is mapped, so the counts survive however the JVM ends. The agent
// makes its parts, java.lang.TautCounts counts in them, and the recorder and taut.Snapshot read them; those two classes
// repeat the offsets. Members of 64 bits that lead to another part are addresses, and those of 32 are offsets.
#pragma once

#include <stdint.h>

#define TALLY_SUFFIX ".tally"

enum {
	TALLY_MAX_BYTES = 0x7f000000, // What a ByteBuffer can span.
	TALLY_CACHED_THREADS = 4096,
	TALLY_MAX_CONTEXT_BYTES = 1 << 20,
};

struct tally_header {
	uint64_t address;                 // Of this header, in the JVM.
	uint32_t last_entry, last_thread; // Each names the one before.
	uint32_t is_full, unused;
	uint64_t cached_threads[TALLY_CACHED_THREADS]; // By the low bits of their ids.
};

// What follows an entry. Texts end with a zero byte, and numbers have 32 bits.
enum tally_entry_kind {
	// Name, file, line. The number of runs, and for each: the offset of its counter in a context, the line of the
	// call that ends it, whether it begins a basic block, the number of opcodes, a byte for each, and the name of
	// the method if that call is virtual. The number of allocations, and for each: the offset of its counter, its
	// line, whether bytes follow that counter, its type.
	TALLY_METHOD,
	TALLY_CLASS,     // Name, superclass, and the bytes of its own fields.
	TALLY_UNCOUNTED, // A class or method, and the reason.
	TALLY_NOTE,
};

// A method's id is the offset of its entry.
struct tally_entry {
	uint32_t previous, kind, size_bytes;
	uint32_t context_bytes; // What a context of this method needs.
};

enum tally_context_kind {
	TALLY_EXACT,
	TALLY_FOLDED, // It has only calls. What they do counts for `target`.
	TALLY_POOLED, // The target for all of a thread's calls of one method that came after the limit on contexts.
	TALLY_MUTED,  // The same for calls that do not count.
};

// The counters of the method's other runs follow. That of a run which ends in a call has the callees after it.
struct tally_context {
	uint32_t method, parent;
	uint64_t target;
	uint64_t calls; // Also the counter of the first run.
	uint64_t thread;
	uint64_t site;    // The list of callees that it is in.
	uint64_t sibling; // The next in that list.
	uint32_t next;    // The thread's next context, in the order in which they were made.
	uint32_t kind;
	uint64_t callees; // Of the first run.
};

struct tally_thread {
	uint64_t site;  // The list of callees in which the next method will look for its context.
	uint64_t id;    // Java's.
	uint64_t roots; // A list of callees, like the next.
	uint64_t muted;
	uint32_t previous, tid;
	uint32_t first_context, last_context;
	uint32_t room, room_end, room_bytes; // For its next contexts.
	uint32_t pools;                      // A hash table of the pooled and muted contexts.
};

// What the compiler pass of `taut cc --memory` builds into a program: a table of sites for each source file, and calls
// that report on them. C and C++. Built programs depend on all of it: a change needs a new name for the registration.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SITES_REGISTRATION "taut_register_sites_4"

// What happens at a site, and what the `address` and `number` of its events then hold.
enum site_kind {
	SITE_STAMP, // Site 0, which is the runtime's own. address: the time in ticks.

	// address: the first byte; number: how many.
	SITE_READ,
	SITE_WRITE,
	SITE_UPDATE,   // Both. With an `op`, the value that was read went nowhere else.
	SITE_ALLOCATE, // On the heap; `detail` is the allocating function.
	SITE_FREE,     // The number is 0.
	SITE_LOCAL,    // A variable on the stack begins a new life.
	SITE_GLOBAL,   // Once, when its file is loaded.

	// The first of each table. The next event happens `number` times, and its address moves by `address` each time.
	SITE_SWEEP,

	// address: one in the function's frame, which tells its activation from others.
	SITE_ENTER, // number: the low half of the function's address.
	// From here on, number: the operations that the function has done since its last such event.
	SITE_LEAVE,
	SITE_RESUME, // An exception or longjmp has come back to it, inside `loop`.
	SITE_CALL,   // address: the callee, which `name` names. If no ENTER of that follows, it is not instrumented.
	SITE_LOOP,   // Its first iteration begins; `loop` is the one around it, and `detail` its column.
	SITE_REPEAT, // Another iteration of `loop` begins.
	SITE_EXIT,   // Out of `loop`, and any inside it.

	// These have no events.
	SITE_SCALAR, // How `loop` uses the variable `name`, as far as the code shows: written at `line`, read at
		     // `other`.
	SITE_VALUE, // A value passes outside memory, from the call or loop `other` to `loop`; 0 is the function itself.
	SITE_KIND_COUNT
};

enum site_op {
	OP_NONE,
	OP_ADD,
	OP_MULTIPLY,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_MIN,
	OP_MAX,
	OP_ALL,
	OP_ANY,
	OP_STEP, // The counter of `loop` moves on.
	OP_COUNT
};

enum site_flag {
	SITE_IS_ATOMIC = 1,
	SITE_IS_REAL = 2,      // Floating point.
	SITE_IS_INDIRECT = 4,  // `name` is a pointer to the data.
	SITE_IS_TEST = 8,      // An exit by the loop's own condition.
	SITE_IS_TOP = 16,      // And that stands before the body.
	SITE_IS_COUNTED = 32,  // And it compares a counter with a bound that the loop leaves alone.
	SITE_IS_HARMLESS = 64, // A call that does nothing unseen, even if the callee is not instrumented.
	SITE_IS_DEEP = 128,    // No clause on `name` serves: as in `rows[i][j]`, or a sum inside an object.
};

enum scalar_use {
	SCALAR_COUNTER, // It moves by the same step in each iteration; `detail` is the step, unless the loop tests it.
	SCALAR_INNER,   // The counter of a loop inside.
	SCALAR_REDUCTION, // By `op`.
	SCALAR_PRIVATE,   // Each iteration writes it before reading it.
	SCALAR_LAST,      // Likewise, and it is read after the loop.
	SCALAR_SOMETIMES, // Some iterations write it, and it is read after the loop.
	SCALAR_CARRIED,   // An iteration may read what an earlier one wrote.
	SCALAR_FINAL,     // The counter that the loop tests, if it may be read afterwards.
	SCALAR_IRREGULAR, // One that it tests beside another, or that it moves more than once in an iteration.
	SCALAR_LENT,      // A variable in memory whose address the loop takes.
	SCALAR_LEFT,      // No variable: the loop has a way out at `line`, beside its condition.
	// These are of accesses.
	SCALAR_PER_THREAD, // To errno or a thread-local variable.
	SCALAR_REFERENCE,  // To all that the C++ reference `name` stands for.
	SCALAR_USE_COUNT
};

struct site_entry {
	uint8_t kind, op, flags, use;
	uint32_t line;
	uint32_t loop, other; // Where they are sites: the index in this table, plus one.
	// Offsets into the table's text. An access's `name` is as in "grid" or "node->next"; its `detail` is the last
	// field in that, with its structure: "node.next".
	uint32_t function, file, name, detail;
};

// It is followed by its entries, and then by its text: strings that each end in a zero byte.
struct site_table {
	uint32_t site_count, text_bytes;
};

// In the order of the table that the registration fills in. Each is `void (uint64_t address, uint32_t site, uint64_t
// number)`, where `site` is the index in the table plus the registration's result.
enum site_hook {
	HOOK_EVENT,
	HOOK_STRING, // The bytes are a string and its end, but no more than `number`.
	HOOK_RESUME,
	HOOK_STAMP, // No event: time may have passed, or order matters.
	// The rest are HOOK_EVENT, unless the run is sampled.
	HOOK_READ,
	HOOK_ACCESS, // Any other.
	HOOK_LOCAL,
	HOOK_CALL,  // Outside the headers of libraries.
	HOOK_VITAL, // Never left out: the lives of the heap and of globals, and what makes or orders threads.
	// `bool (const struct sweep_step *plan, uint32_t steps, uint64_t iterations)`, before a loop. If it returns
	// true, the loop calls no hooks.
	HOOK_SWEEP,
	HOOK_COUNT
};

enum {
	SWEEP_LEAST_ITERATIONS = 12,
	SWEEP_MOST_STEPS = 64,
	SWEEP_MOST_BYTES = 64,     // In one access.
	SWEEP_MOST_TIMES = 1 << 14 // In one SITE_SWEEP.
};

enum sweep_role {
	SWEEP_NONE,
	SWEEP_READ,
	SWEEP_WRITE,
	SWEEP_REPEAT, // Each plan has one.
};

// A call of a hook that each iteration makes, at an address that is `stride` further on than the last.
struct sweep_step {
	uint64_t address, stride, site, number, role;
};

static inline bool site_is_in_header(const char *file)
{
	return strstr(file, "/include/c++/") || strstr(file, "/lib/clang/") || strstr(file, "/usr/include/") == file;
}

// These go by a callee's name.
static inline bool site_call_creates(const char *name)
{
	return !strcmp(name, "pthread_create") || !strcmp(name, "thrd_create") || !strcmp(name, "__kmpc_fork_call") ||
	       strstr(name, "thread::_M_start_thread");
}

static inline bool site_call_orders(const char *name)
{
	return strstr(name, "barrier") || strstr(name, "_join") || strstr(name, "::join") || strstr(name, "_wait") ||
	       strstr(name, "::wait") || strstr(name, "_timedwait") || strstr(name, "_taskwait");
}

// The body of a parallel region, whose threads have waited for it to begin.
static inline bool site_function_orders(const char *name)
{
	return strstr(name, ".omp_outlined") != NULL;
}

// Where the hooks in a program that `taut cc` built lead. The runtime defines these functions; without it they are
// null, and the hooks do nothing. Built programs depend on their names and types.
#pragma once

#include "runtime/counting/quick.h"

#define COUNTING_ENTRY __attribute__((weak, visibility("default")))

// `place` is where the hook was called from, and `stack` the stack pointer there.
COUNTING_ENTRY void taut_count_enter_1(uintptr_t function, uintptr_t site, uintptr_t place, uintptr_t stack);
COUNTING_ENTRY void taut_count_exit_1(uintptr_t function, uintptr_t site, uintptr_t place, uintptr_t stack);
COUNTING_ENTRY void taut_count_block_1(uintptr_t place, uintptr_t stack);
// The allocator has taken one object back or handed one out, or both. The other is 0.
COUNTING_ENTRY void taut_count_object_1(uintptr_t freed, uintptr_t made, size_t size_bytes, uintptr_t place);

// From any thread's pointer to its `struct counter`; 0 until one has counted.
extern COUNTING_ENTRY _Atomic intptr_t taut_counter_offset_1;

// The calling thread's, or NULL if the hook must call the runtime.
static inline struct counter *quick_counter(void)
{
	// Relaxed: it publishes nothing.
	intptr_t offset = UNLIKELY(!&taut_counter_offset_1)
				  ? 0
				  : atomic_load_explicit(&taut_counter_offset_1, memory_order_relaxed);
	struct counter *counter = (struct counter *)((char *)__builtin_thread_pointer() + offset);
	return UNLIKELY(!offset) || UNLIKELY(!is_quick(counter)) ? NULL : counter;
}

#define HOOK __attribute__((weak, aligned(64)))
#define HOOK_PLACE ((uintptr_t)__builtin_return_address(0))
#define HOOK_STACK ((uintptr_t)__builtin_dwarf_cfa())

// Where the hooks in a program that `taut cc` built lead. The runtime defines these functions; without it they are
// null, and the hooks do nothing. Built programs depend on their names and types.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COUNTING_ENTRY __attribute__((weak, visibility("default")))

// `place` is where the hook was called from, and `stack` the stack pointer there.
COUNTING_ENTRY void taut_count_enter_1(uintptr_t function, uintptr_t site, uintptr_t place, uintptr_t stack);
COUNTING_ENTRY void taut_count_exit_1(uintptr_t function, uintptr_t site, uintptr_t place, uintptr_t stack);
COUNTING_ENTRY void taut_count_block_1(uintptr_t place, uintptr_t stack);
// The allocator has taken one object back or handed one out, or both. The other is 0.
COUNTING_ENTRY void taut_count_object_1(uintptr_t freed, uintptr_t made, size_t size_bytes, uintptr_t place);

#define HOOK_PLACE ((uintptr_t)__builtin_return_address(0))
#define HOOK_STACK ((uintptr_t)__builtin_dwarf_cfa())

// For a signal handler that has too little room where it is.
#pragma once

// Calls `function` with the stack pointer at `top`, which is aligned to 16 bytes. Signals must be blocked: the kernel
// would take the signal stack for unused, and put the next frame over the caller's.
void call_on_stack(void *argument, void (*function)(void *), void *top) __attribute__((visibility("hidden")));

// Tells the recorder what is mapped, when it has no perf events to learn that from. The thread must have been entered.
#pragma once

#include "runtime/thread.h"

// The program and its libraries, at its start.
void mappings_record_all(struct thread *thread);

// The library that holds this code, if it was loaded since. Signal-safe.
void mappings_record_new(struct thread *thread, uint64_t address);

// Memory that other processes may map too. With no file, `device` and `inode` are 0.
void mappings_record_shared(struct thread *thread, const void *start, struct event_mapping mapping);

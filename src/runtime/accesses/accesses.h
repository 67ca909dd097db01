// The other end of the calls that `taut cc --memory` builds into a program: see format/sites.h.
#pragma once

#pragma GCC visibility push(hidden)

// Lets the recorder see all that the calling thread has done, before it starts another thread or a process.
void accesses_publish(void);

// Gives the calling thread's rings back.
void accesses_end_thread(void);

#pragma GCC visibility pop

// The other end of the calls that `taut cc --memory` builds into a program: see format/sites.h.
#pragma once

#pragma GCC visibility push(hidden)

// Gives the calling thread's rings back.
void accesses_end_thread(void);

#pragma GCC visibility pop

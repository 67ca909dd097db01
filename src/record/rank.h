// Recording as one of the ranks that an MPI launcher has started, each into its own file in one folder.
#pragma once

#include "base/error.h"
#include "record/tracker.h"
#include "runtime/preload.h"

// Whether a launcher has started this process, as one of several.
bool rank_find_own(struct launched_rank *rank);

// Makes the folder, while the other ranks may be doing the same, and gives this rank's file for the caller to free.
// A trace of that name becomes NAME.old. A device or a pipe is given back as it is.
struct error *rank_prepare_file(const char *folder, const struct launched_rank *rank, char **path);

// Adds a `rank` record, with this host and the CPUs that this process may use.
void rank_put(struct tracker *tracker, struct record_rank rank);

// Says whose file this is, in a record without a thread. Nothing, unless this process is a rank.
void rank_put_own(struct tracker *tracker);

// Which ranks of an MPI program wait for which, and because of what code?
#pragma once

#include "replay/limit.h"
#include "table/answer.h"

// Sets the efficiencies, a "verdict" and the figures of traffic_answer(); adds "causes", "waits", "ranks", "matrix" and
// "routines". Without ranks, the tables are empty.
void messages_answer(const struct model *model, struct answer *answer);

// For a trace with ranks: sets the efficiencies under "mpi.", and returns a verdict if messages are what holds the run
// back, perhaps with another `*kind` of limit. Otherwise NULL.
const char *messages_add_to_report(const struct model *model, const struct limit *limit, struct answer *answer,
				   const char **kind);

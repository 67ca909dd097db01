// Keeps the cost of tracing within `--budget`, by choosing how often bursts come and how many lines are watched (see
// format/access_sampling.h); and says how many transfers each one that is seen stands for. For the feed's thread.
#pragma once

#include "format/access_sampling.h"
#include "format/records.h"

#include <stddef.h>

struct budget;
struct zone;

// `share` is the slowdown that is allowed. It switches sampling on, and so comes before the program starts.
struct budget *budget_create(double share, struct access_sampling *sampling);
void budget_destroy(struct budget *budget);

// Its CPU time earns the allowance. Without any such process, the time that passes does.
void budget_add_process(struct budget *budget, uint32_t pid);

// So many events were analysed, by a thread in a burst or not.
void budget_charge(struct budget *budget, uint32_t burst, size_t count);

// Call it often. `thread_count`: those that are being traced.
void budget_adapt(struct budget *budget, uint32_t thread_count);

// The zone of a line that an event touches, which is charged for that; NULL if the line is not in the sample. A zone
// lasts as long as the budget.
struct zone *budget_admit(struct budget *budget, uint64_t address, uint32_t burst);

// The line has passed between threads; with `has_repeats`, falsely and after repeated writes.
void budget_note_transfer(struct budget *budget, struct zone *zone, uint64_t address, bool has_repeats);

// The inverse of the chance that two accesses to the line were both seen, with all between them; or 0 if these two do
// not count. The first was at `since_ticks` and in `since_burst`, and the second is in `burst`.
uint32_t budget_weight(const struct budget *budget, const struct zone *zone, uint64_t address, uint64_t since_ticks,
		       uint32_t since_burst, uint32_t burst);

// Sets `budget`, `share` and `cost`.
void budget_describe(const struct budget *budget, struct record_tracing *tracing);

// The experiments so far: in the trace, where each is safe as soon as it is over, and in memory.
#pragma once

#include "causal/causal.h"
#include "format/writer.h"
#include "model/experiments.h"

struct logbook {
	const struct causal_options *options;
	struct causal_outcome *outcome;
	struct experiments experiments; // Earlier series too.
	int descriptor;
	struct trace_writer *writer;
	int64_t began_ns;      // CLOCK_MONOTONIC.
	bool is_program_going; // So that a problem is worth telling at once.
	struct error *failure; // The first write that failed, for the owner to take.
};

// Either way, deinit it afterwards.
struct error *logbook_init(struct logbook *logbook, const struct causal_options *options,
			   struct causal_outcome *outcome);
void logbook_deinit(struct logbook *logbook);

// Takes a `question`, `experiment` or `visits` record.
void logbook_put(struct logbook *logbook, const struct record *record);
void logbook_flush(struct logbook *logbook);

void logbook_problem(struct logbook *logbook, const char *format, ...) __attribute__((format(printf, 2, 3)));
void logbook_note(struct logbook *logbook, const char *format, ...) __attribute__((format(printf, 2, 3)));

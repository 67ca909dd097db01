// The way from the recorder to the disk: the window, the writer and the file.
#pragma once

#include "format/writer.h"
#include "record/output.h"
#include "record/window.h"

// What went into the file.
struct journal_counts {
	uint64_t by_kind[RECORD_KIND_LIMIT];
	uint64_t lost, file_bytes;
	int64_t from_ns;
};

struct journal {
	struct output output;
	struct trace_writer *writer;
	struct window *window; // NULL when the whole run is kept.
	int64_t flushed_ns;
	struct journal_counts counts;
};

// Either length may be 0: see window.h.
struct error *journal_init(struct journal *journal, const char *path, int64_t delay_ns, int64_t last_ns);
// Accepts all zeros. The counts stay. Unless the journal was kept, the file is as it was before.
void journal_deinit(struct journal *journal);
void journal_keep(struct journal *journal);

struct sink journal_sink(struct journal *journal);

// Says that everything up to `time_ns` has been put. Now and then this writes it out, so that a recorder that is killed
// leaves a trace, and a full disk is noticed.
struct error *journal_advance(struct journal *journal, int64_t time_ns);

// The same for the end of the run. Definitions and the `end` record may follow.
struct error *journal_finish(struct journal *journal, int64_t time_ns);

struct error *journal_flush(struct journal *journal);

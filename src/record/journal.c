#include "record/journal.h"

#include "base/duration.h"

#include <unistd.h>

// Each flush ends a compressed block, so blocks are short only at first, while the trace is small anyway.
#define FIRST_FLUSH_NS (50 * MILLISECOND_NS)
#define LONGEST_UNFLUSHED_NS SECOND_NS
#define WINDOW_LIMIT_BYTES ((size_t)512 << 20)

static void write_record(void *context, const struct record *record)
{
	struct journal *journal = context;
	journal->counts.by_kind[record->kind]++;
	if (record->kind == RECORD_LOST)
		journal->counts.lost += record->lost.count;
	else if (record->kind == RECORD_WINDOW)
		journal->counts.from_ns = record->time_ns;
	trace_writer_put(journal->writer, record);
}

struct error *journal_init(struct journal *journal, const char *path, int64_t delay_ns, int64_t last_ns)
{
	*journal = (struct journal){ 0 };
	struct error *error = output_init(&journal->output, path);
	if (error)
		return error;
	journal->writer = trace_writer_create(journal->output.descriptor, path);
	if (delay_ns || last_ns)
		journal->window = window_create(journal_sink(journal), delay_ns, last_ns, WINDOW_LIMIT_BYTES);
	return NULL;
}

void journal_deinit(struct journal *journal)
{
	if (!journal->writer)
		return;
	off_t size_bytes = lseek(journal->output.descriptor, 0, SEEK_CUR);
	journal->counts.file_bytes = size_bytes > 0 ? size_bytes : 0;
	window_destroy(journal->window);
	trace_writer_destroy(journal->writer);
	output_deinit(&journal->output);
	*journal = (struct journal){ .counts = journal->counts };
}

void journal_keep(struct journal *journal)
{
	output_keep(&journal->output);
}

struct sink journal_sink(struct journal *journal)
{
	return journal->window ? window_sink(journal->window) : (struct sink){ write_record, journal };
}

struct error *journal_flush(struct journal *journal)
{
	return trace_writer_flush(journal->writer);
}

struct error *journal_advance(struct journal *journal, int64_t time_ns)
{
	if (journal->window)
		window_advance(journal->window, time_ns);
	int64_t unflushed_ns = time_ns - journal->flushed_ns;
	if (unflushed_ns < FIRST_FLUSH_NS + journal->flushed_ns && unflushed_ns < LONGEST_UNFLUSHED_NS)
		return NULL;
	journal->flushed_ns = time_ns;
	return journal_flush(journal);
}

struct error *journal_finish(struct journal *journal, int64_t time_ns)
{
	if (journal->window)
		window_finish(journal->window, time_ns);
	return output_check_linked(&journal->output) ?: journal_flush(journal);
}

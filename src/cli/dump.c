#include "base/progress.h"
#include "cli/command.h"
#include "cli/range.h"
#include "cli/terminal.h"
#include "format/shapes.h"
#include "format/text_writer.h"
#include "load/formats/formats.h"

#include <errno.h>
#include <unistd.h>

struct dump {
	int64_t from_ns, to_ns;
	bool owes_window;
};

// Without these, later records would belong to threads that have no process or name, or that never end.
static bool describes_thread(enum record_kind kind)
{
	return kind == RECORD_START || kind == RECORD_NAME || kind == RECORD_EXEC || kind == RECORD_ENTRY ||
	       kind == RECORD_EXIT;
}

static struct error *dump_record(void *context, const struct record *record)
{
	struct dump *dump = context;
	if (record_shapes[record->kind].scope != SCOPE_TRACE) {
		if (dump->owes_window)
			record_write_text(stdout, &(struct record){ .kind = RECORD_WINDOW, .time_ns = dump->from_ns });
		dump->owes_window = false;
		int64_t end_ns = record->time_ns + (record->kind == RECORD_SLICE ? record->slice.length_ns : 0);
		if (record->time_ns > dump->to_ns || (end_ns < dump->from_ns && !describes_thread(record->kind)))
			return NULL;
	}
	record_write_text(stdout, record);
	return ferror_unlocked(stdout) ? error_from_errno(errno, "cannot write to standard output") : NULL;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	struct dump dump;
	struct error *error = range_chosen(&dump.from_ns, &dump.to_ns);
	if (error)
		return error;
	dump.owes_window = dump.from_ns > 0;
	if (isatty(STDOUT_FILENO))
		progress_listen(NULL);
	char *warning;
	error = formats_read_path(operands[0] ? operands[0] : DEFAULT_TRACE, dump_record, &dump, &warning);
	if (warning) {
		// Text needs no `end`, so only a note tells whoever reads the dump that something is missing.
		error = dump_record(&dump, &(struct record){ .kind = RECORD_NOTE, .note.text = warning });
		fflush(stdout);
		print_warning("%s", warning);
		free(warning);
	}
	return error;
}

const struct command dump_command = {
	.name = "dump",
	.usage = "[options] [FILE]",
	.summary = "Print the trace as text, which every command reads back",
	.description = "FILE is " DEFAULT_TRACE " unless given; - is standard input. A part of the trace keeps every\n"
		       "definition, and the starts, names and ends of the threads before it.",
	.groups = { &range_options },
	.max_operands = 1,
	.run = run,
};

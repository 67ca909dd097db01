#include "causal/logbook.h"

#include "base/memory.h"
#include "format/binary.h"
#include "format/reader.h"
#include "record/clock.h"
#include "record/command_line.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char remedy[] = "name another file with -o, or leave out --append";

struct earlier {
	struct experiments *experiments;
	const char *path, *program;
};

// Its arguments may differ, as for another input.
static struct error *take_record(void *context, const struct record *record)
{
	const struct earlier *earlier = context;
	experiments_add(earlier->experiments, record);
	if (record->kind != RECORD_RUN)
		return NULL;
	char *quoted = command_line_quote((char *[]){ (char *)earlier->program, NULL });
	size_t length = strlen(quoted);
	bool is_same = strncmp(record->run.command, quoted, length) == 0 && strchr(" ", record->run.command[length]);
	free(quoted);
	return is_same ? NULL
		       : error_with_remedy(
				 error_create("%s is of another command, %s", earlier->path, record->run.command),
				 remedy);
}

static struct error *open_log(const char *path, const char *program, int *descriptor, struct experiments *experiments)
{
	static const struct file_header wanted = { { TRACE_SIGNATURE }, TRACE_VERSION };
	*descriptor = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
	if (*descriptor < 0)
		return error_with_remedy(error_from_errno(errno, "cannot add to %s", path), remedy);
	struct file_header header;
	if (read(*descriptor, &header, sizeof header) != sizeof header || memcmp(&header, &wanted, sizeof header) != 0)
		return error_with_remedy(error_create("%s is not a trace that this taut recorded", path), remedy);
	char *warning = NULL;
	struct error *error =
		trace_read_path(path, take_record, &(struct earlier){ experiments, path, program }, &warning);
	if (!error && warning)
		error = error_with_remedy(error_create("%s is damaged or cut short, so nothing can be added", path),
					  remedy);
	free(warning);
	return error;
}

struct error *causal_check_log(const char *path, const char *program)
{
	struct experiments experiments = { 0 };
	int descriptor;
	struct error *error = open_log(path, program, &descriptor, &experiments);
	if (descriptor >= 0)
		close(descriptor);
	experiments_deinit(&experiments);
	return error;
}

struct error *logbook_init(struct logbook *logbook, const struct causal_options *options,
			   struct causal_outcome *outcome)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	outcome->series = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
	*logbook = (struct logbook){ options, outcome, .began_ns = clock_monotonic_ns() };
	struct error *error = open_log(options->log_path, options->recording->command[0], &logbook->descriptor,
				       &logbook->experiments);
	if (!error)
		logbook->writer = trace_writer_create_appending(logbook->descriptor, options->log_path);
	return error;
}

void logbook_deinit(struct logbook *logbook)
{
	trace_writer_destroy(logbook->writer);
	if (logbook->descriptor >= 0)
		close(logbook->descriptor);
	experiments_deinit(&logbook->experiments);
}

void logbook_put(struct logbook *logbook, const struct record *record)
{
	experiments_add(&logbook->experiments, record);
	trace_writer_put(logbook->writer, record);
}

void logbook_flush(struct logbook *logbook)
{
	struct error *error = trace_writer_flush(logbook->writer);
	if (error)
		logbook->failure = error; // A writer fails only once.
}

void logbook_problem(struct logbook *logbook, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	string_set_intern(&logbook->outcome->problems, text);
	if (logbook->is_program_going)
		logbook->options->on_problem(text);
	// What went wrong in a later run says nothing of the earlier ones.
	if (strcmp(logbook->options->log_path, logbook->options->recording->output_path) == 0) {
		trace_writer_put(logbook->writer, &(struct record){ .kind = RECORD_NOTE, .note.text = text });
		logbook_flush(logbook);
	}
	free(text);
}

void logbook_note(struct logbook *logbook, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	logbook->options->on_note(text);
	free(text);
}

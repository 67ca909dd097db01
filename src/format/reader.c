#include "format/reader.h"

#include "base/progress.h"
#include "format/binary.h"
#include "format/reading.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

void reading_announce_progress(const struct reading *reading)
{
	if (reading->size_bytes)
		progress_announce("Reading the trace", (double)ftello(reading->file) / (double)reading->size_bytes);
}

struct error *reading_failure(const struct reading *reading)
{
	if (errno == EISDIR)
		return error_with_remedy(error_create("%s is a folder", reading->name), "name a trace file in it");
	return error_from_errno(errno, "cannot read %s", reading->name);
}

struct error *reading_not_a_trace(const struct reading *reading)
{
	return error_with_remedy(
		error_create("%s is not a taut trace", reading->name),
		"taut also reads Chrome JSON, OTF2, perf, pprof, folded stacks, Coz and CSV with a header "
		"such as name,start,end; or make a trace with taut record -- COMMAND");
}

static struct error *read_file(struct reading *reading)
{
	static const uint8_t signature[] = { TRACE_SIGNATURE };
	int first = getc(reading->file);
	if (ferror(reading->file))
		return reading_failure(reading);
	if (first == EOF)
		return error_with_remedy(error_create("%s is empty", reading->name),
					 "make a trace with taut record -- COMMAND");
	ungetc(first, reading->file);
	return first == signature[0] ? read_binary(reading) : read_text(reading);
}

struct error *trace_read(FILE *file, const char *name, record_handler *handler, void *context, char **warning)
{
	struct reading reading = { .file = file, .name = name, .handler = handler, .context = context };
	*warning = NULL;
	struct stat status = { 0 };
	if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode))
		reading.size_bytes = status.st_size;
	struct error *error = S_ISDIR(status.st_mode) && file != stdin ? read_folder(&reading) : read_file(&reading);
	if (error)
		free(reading.warning);
	else
		*warning = reading.warning;
	return error;
}

struct error *trace_read_path(const char *path, record_handler *handler, void *context, char **warning)
{
	if (strcmp(path, "-") == 0)
		return trace_read(stdin, "standard input", handler, context, warning);
	*warning = NULL;
	FILE *file = fopen(path, "rbe");
	if (!file) {
		bool is_missing = errno == ENOENT;
		return error_with_remedy(error_from_errno(errno, "cannot open %s", path), "%s",
					 is_missing ? "name a trace, or make one with taut record -- COMMAND"
						    : "check its path and its permissions");
	}
	struct error *error = trace_read(file, path, handler, context, warning);
	fclose(file);
	return error;
}

#include "export/export.h"

#include "analysis/needs.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define AS_POINTER(name) &name##_export,
const struct export_format *const export_formats[] = { TAUT_EXPORTS(AS_POINTER) NULL };

static struct error *cannot_write(const char *path)
{
	return error_with_remedy(error_from_errno(errno, "cannot write %s", path), "name another file with -o");
}

static struct error *close_checked(FILE *out, const char *path, struct error *error)
{
	bool has_failed = ferror(out);
	has_failed |= fclose(out) != 0;
	return has_failed && !error ? cannot_write(path) : error;
}

static struct error *write_stream(const struct export_format *format, const struct export_job *job, FILE *out)
{
	if (format->place == EXPORT_STREAM)
		return format->write(job, out);
	char *path = must_format("%s/taut-export-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	int draft = mkostemp(path, O_CLOEXEC);
	struct error *error = draft < 0 ? error_from_errno(errno, "cannot make %s", path) : format->write_at(job, path);
	char buffer[1 << 16];
	for (ssize_t count; !error && (count = read(draft, buffer, sizeof buffer)) > 0;)
		fwrite(buffer, 1, (size_t)count, out);
	if (draft >= 0) {
		close(draft);
		unlink(path);
	}
	free(path);
	return error;
}

static struct error *replace_file(const struct export_format *format, const struct export_job *job, const char *path)
{
	char *real = realpath(path, NULL); // A link stays one.
	char *draft = must_format("%s.%d.part", real ?: path, (int)getpid());
	FILE *out = real && access(real, W_OK) != 0 ? NULL : fopen(draft, "wbxe");
	struct error *error = out ? NULL : cannot_write(path);
	if (out) {
		struct stat earlier;
		if (real && stat(real, &earlier) == 0)
			fchmod(fileno(out), earlier.st_mode & ACCESSPERMS);
		error = format->place == EXPORT_STREAM ? format->write(job, out) : format->write_at(job, draft);
		error = close_checked(out, path, error);
		if (!error && rename(draft, real ?: path) != 0)
			error = cannot_write(path);
		if (error)
			unlink(draft);
	}
	free(draft);
	free(real);
	return error;
}

struct error *export_write(const struct export_format *format, const struct export_job *job, const char *path)
{
	char *name = must_format("--format %s", format->name);
	struct error *error = needs_check(job->model, name);
	free(name);
	if (error || (format->is_weighted && (error = weight_check(job->model, job->weight))))
		return error;
	bool is_standard = strcmp(path, "-") == 0;
	if (format->place == EXPORT_ARCHIVE && is_standard)
		return error_as_usage(error_with_remedy(error_create("%s is several files", format->name),
							"name a folder for them with -o"));
	if (format->place == EXPORT_ARCHIVE)
		return format->write_at(job, path);
	if (is_standard)
		return write_stream(format, job, stdout);
	struct stat status;
	if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
		return replace_file(format, job, path);
	FILE *out = fopen(path, "wbe");
	return out ? close_checked(out, path, write_stream(format, job, out)) : cannot_write(path);
}

#include "serve/source_file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_SOURCE_BYTES = 16 << 20
};

static bool is_named(const struct model *model, const char *name)
{
	vec_each(spot, &model->deps.spots)
		if (!strcmp(spot->file, name))
			return true;
	vec_each(frame, &model->code.frames)
		if (frame->file && !strcmp(frame->file, name))
			return true;
	return false;
}

static bool is_under(const char *real_path, const char *folder)
{
	char *root = realpath(folder, NULL);
	size_t length = root && strcmp(root, "/") != 0 ? strlen(root) : 0;
	bool is_inside = root && !strncmp(real_path, root, length) && real_path[length] == '/';
	free(root);
	return is_inside;
}

// The real path of a regular file that may be read, or NULL.
static char *admit(const struct session *session, const char *path)
{
	char *real_path = realpath(path, NULL);
	bool is_allowed = real_path && is_under(real_path, ".");
	for (size_t i = 0; real_path && i < session->source_root_count; i++)
		is_allowed |= is_under(real_path, session->source_roots[i]);
	struct stat status;
	if (is_allowed && stat(real_path, &status) == 0 && S_ISREG(status.st_mode))
		return real_path;
	free(real_path);
	return NULL;
}

static char *find(const struct session *session, const char *name)
{
	char *found = admit(session, name);
	// A file that is here but out of bounds must not be replaced by another of the same name.
	if (!found && name[0] == '/' && access(name, F_OK) == 0)
		return NULL;
	for (const char *tail = name; !found && tail; tail = strchr(tail + 1, '/')) {
		for (size_t i = 0; !found && i < session->source_root_count; i++) {
			char *path = must_format("%s/%s", session->source_roots[i], tail);
			found = admit(session, path);
			free(path);
		}
	}
	return found;
}

static struct error *read_text(struct source_file *file, const struct session *session, int descriptor)
{
	struct stat status;
	struct stat trace;
	if (fstat(descriptor, &status) != 0)
		return error_from_errno(errno, "cannot read %s", file->path);
	if (status.st_size > MAX_SOURCE_BYTES)
		return error_create("%s is larger than %d MiB", file->path, MAX_SOURCE_BYTES >> 20);
	file->is_newer = stat(session->trace_path, &trace) == 0 && status.st_mtime > trace.st_mtime;
	file->text = must_calloc((size_t)status.st_size + 1, 1);
	ssize_t size_bytes = read(descriptor, file->text, (size_t)status.st_size);
	if (size_bytes < 0)
		return error_from_errno(errno, "cannot read %s", file->path);
	if (strlen(file->text) != (size_t)size_bytes)
		return error_create("%s holds zero bytes, so it is binary or in UTF-16", file->path);
	return NULL;
}

struct error *source_file_init(struct source_file *file, const struct session *session, const char *name)
{
	*file = (struct source_file){ 0 };
	if (!*name || !is_named(session->model, name))
		return error_create("the trace names no such source file");
	file->path = find(session, name);
	if (!file->path)
		return error_with_remedy(error_create("%s is not under the current folder or a source root", name),
					 "start taut view with --source-root FOLDER");
	int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct error *error = descriptor < 0 ? error_from_errno(errno, "cannot read %s", file->path)
					     : read_text(file, session, descriptor);
	if (descriptor >= 0)
		close(descriptor);
	if (error)
		source_file_deinit(file);
	return error;
}

void source_file_deinit(struct source_file *file)
{
	free(file->path);
	free(file->text);
}

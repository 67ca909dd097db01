#include "record/output.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *cannot_write(int number, const char *path)
{
	return error_with_remedy(error_from_errno(number, "cannot write %s", path), "name another file with -o");
}

// Returns 0, or the reason as an errno.
static int set_aside(struct output *output, const char *path)
{
	output->path = realpath(path, NULL);
	if (!output->path || access(output->path, W_OK) != 0)
		return errno;
	char *aside = must_format("%s.old.%d", output->path, getpid());
	if (rename(output->path, aside) != 0) {
		int number = errno;
		free(aside);
		return number;
	}
	output->aside = aside;
	return 0;
}

struct error *output_init(struct output *output, const char *path)
{
	*output = (struct output){ .descriptor = -1 };
	struct stat status;
	bool exists = stat(path, &status) == 0;
	if (exists && !S_ISREG(status.st_mode)) {
		output->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return output->descriptor < 0 ? cannot_write(errno, path) : NULL;
	}
	int number = exists ? set_aside(output, path) : 0;
	if (!exists)
		output->path = must_strdup(path);
	if (!number) {
		output->descriptor = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
		number = output->descriptor < 0 ? errno : 0;
	}
	if (!number)
		return NULL;
	output_deinit(output);
	return cannot_write(number, path);
}

static void forget_names(struct output *output)
{
	free(output->path);
	free(output->aside);
	output->path = output->aside = NULL;
}

void output_deinit(struct output *output)
{
	if (output->aside)
		rename(output->aside, output->path);
	else if (output->path && output->descriptor >= 0)
		unlink(output->path);
	if (output->descriptor >= 0)
		close(output->descriptor);
	output->descriptor = -1;
	forget_names(output);
}

void output_keep(struct output *output)
{
	if (output->aside) {
		char *old = must_format("%s.old", output->path);
		// If that name cannot be taken, the earlier file stays under the longer one.
		rename(output->aside, old);
		free(old);
	}
	forget_names(output);
}

#include "record/output.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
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

static bool is_being_recorded(const char *path)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return false;
	bool is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
	close(descriptor);
	return is_locked;
}

// A pipe may wait for its reader for ever, so Ctrl-C must work meanwhile.
static struct error *open_stream(struct output *output, const char *path)
{
	sigset_t endings, before;
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGHUP);
	sigprocmask(SIG_UNBLOCK, &endings, &before);
	output->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	int number = errno;
	sigprocmask(SIG_SETMASK, &before, NULL);
	return output->descriptor < 0 ? cannot_write(number, path) : NULL;
}

struct error *output_init(struct output *output, const char *path)
{
	*output = (struct output){ .descriptor = -1 };
	struct stat status;
	bool exists = stat(path, &status) == 0;
	if (exists && !S_ISREG(status.st_mode))
		return open_stream(output, path);
	if (!exists && errno == ENOENT && lstat(path, &status) == 0)
		return error_with_remedy(error_create("%s is a link to a file that does not exist", path),
					 "remove it, or name its target with -o");
	if (exists && is_being_recorded(path))
		return error_with_remedy(error_create("another taut is recording to %s", path),
					 "name another file with -o");
	int number = exists ? set_aside(output, path) : 0;
	if (!exists)
		output->path = must_strdup(path);
	if (!number) {
		output->descriptor = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
		number = output->descriptor < 0 ? errno : 0;
	}
	if (number) {
		output_deinit(output);
		return cannot_write(number, path);
	}
	flock(output->descriptor, LOCK_EX | LOCK_NB);
	return NULL;
}

struct error *output_check_linked(const struct output *output)
{
	struct stat status;
	if (fstat(output->descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink)
		return NULL;
	return error_with_remedy(error_create("the trace's file was deleted during the recording"),
				 "name a place that the program leaves alone with -o");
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

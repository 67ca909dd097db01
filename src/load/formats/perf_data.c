// perf.data, by running `perf script`, which alone knows every version of it and where to find its symbols.
#include "base/memory.h"
#include "load/formats/perf_events.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool recognises(const char *head, size_t size_bytes)
{
	(void)size_bytes;
	return strncmp(head, "PERFILE2", 8) == 0;
}

// perf seeks in its input, so one from a pipe or a gzip file is first copied.
static FILE *copy_input(struct import *import)
{
	struct input *input = import->input;
	FILE *copy = tmpfile();
	for (size_t size_bytes; copy && (size_bytes = input_peek(input, 1)); input->next += size_bytes)
		fwrite(input->next, 1, size_bytes, copy);
	if (!copy || fflush(copy) != 0 || ferror(copy))
		input_fail(input, error_from_errno(errno, "cannot copy %s to a temporary file", input->name));
	return copy;
}

static int start_perf(const char *path, int output, int messages, pid_t *child)
{
	const char *arguments[] = {
		"perf", "script", "--input", path, "--ns", "--show-switch-events", "--fields", "+pid,+ip,+sym,+dso",
		NULL
	};
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	int failure = posix_spawnp(child, "perf", &actions, NULL, (char **)arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

static void read_output(struct import *import, FILE *output, FILE *messages, pid_t child)
{
	struct input *data = import->input;
	import->input = input_create(output, data->name);
	perf_script_read(import);
	struct error *error = import->input->error;
	import->input->error = NULL;
	input_destroy(import->input);
	import->input = data;
	fclose(output);
	int status = 0;
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	char said[400] = "";
	rewind(messages);
	size_t length = fread(said, 1, sizeof said - 1, messages);
	for (char *end = said; (end = strchr(end, '\n'));)
		*end = end == said + length - 1 ? '\0' : ' ';
	bool has_failed = WIFEXITED(status) ? WEXITSTATUS(status) != 0 : !error;
	if (has_failed && error)
		import_fail(import, 0, "see what perf report makes of it", "perf script failed: %s", said);
	else if (has_failed)
		import_cut_short(import, "perf script stopped early: %s", said);
	else if (*said && !error)
		import_warn(import, "perf script said: %s", said);
	if (error)
		input_fail(data, error);
}

static void run_perf(struct import *import, const char *path)
{
	int ends[2];
	FILE *messages = tmpfile();
	if (!messages || pipe2(ends, O_CLOEXEC) != 0) {
		input_fail(import->input, error_from_errno(errno, "cannot run perf script on %s", import->input->name));
	} else {
		pid_t child;
		FILE *output = fdopen(ends[0], "r");
		int failure = output ? start_perf(path, ends[1], fileno(messages), &child) : ENOMEM;
		close(ends[1]);
		if (failure)
			import_fail(import, 0, "install perf, or give taut the output of perf script",
				    "reading perf.data needs perf, which cannot be started: %s", strerror(failure));
		if (!failure)
			read_output(import, output, messages, child);
		else if (output)
			fclose(output);
	}
	if (messages)
		fclose(messages);
}

static void read_perf_data(struct import *import)
{
	FILE *copy = import->has_path ? NULL : copy_input(import);
	char *path = copy ? must_format("/proc/self/fd/%d", fileno(copy)) : must_strdup(import->input->name);
	if (!import_has_failed(import))
		run_perf(import, path);
	free(path);
	if (copy)
		fclose(copy);
}

const struct format perf_data_format = { "perf-data", recognises, read_perf_data };

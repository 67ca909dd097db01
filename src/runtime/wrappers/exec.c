// The exec family and posix_spawn. glibc's forms call one another directly, so each must be wrapped.
#include "runtime/launch.h"
#include "runtime/real.h"
#include "runtime/text.h"
#include "runtime/waits.h"

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <unistd.h>

enum {
	MAX_PATH_BYTES = 512
};

static int execute(const char *path, bool searches, char *const *arguments, char *const *environment)
{
	struct launch launch = launch_prepare(path, searches, environment, ORIGIN_EXEC);
	int result = (searches ? REAL(execvpe) : REAL(execve))(path, arguments, launch.environment);
	launch_finish(&launch);
	return result;
}

WRAPPER int execve(const char *path, char *const arguments[], char *const environment[])
{
	return execute(path, false, arguments, environment);
}

WRAPPER int execv(const char *path, char *const arguments[])
{
	return execute(path, false, arguments, environ);
}

WRAPPER int execvpe(const char *name, char *const arguments[], char *const environment[])
{
	return execute(name, true, arguments, environment);
}

WRAPPER int execvp(const char *name, char *const arguments[])
{
	return execute(name, true, arguments, environ);
}

static int execute_list(const char *path, bool searches, bool ends_in_environment, const char *first, va_list rest)
{
	va_list counting;
	va_copy(counting, rest);
	size_t count = 0;
	for (const char *argument = first; argument; argument = va_arg(counting, const char *))
		count++;
	va_end(counting);
	// No larger than what the caller has put on the stack already.
	char **arguments = alloca((count + 1) * sizeof *arguments);
	arguments[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		arguments[i] = va_arg(rest, char *);
	return execute(path, searches, arguments, ends_in_environment ? va_arg(rest, char **) : environ);
}

#define WRAP_LIST(name, searches, ends_in_environment)                                                                 \
	WRAPPER int name(const char *path, const char *first, ...)                                                     \
	{                                                                                                              \
		va_list rest;                                                                                          \
		va_start(rest, first);                                                                                 \
		int result = execute_list(path, searches, ends_in_environment, first, rest);                           \
		va_end(rest);                                                                                          \
		return result;                                                                                         \
	}

WRAP_LIST(execl, false, false)
WRAP_LIST(execle, false, true)
WRAP_LIST(execlp, true, false)

static struct launch prepare_at(int fd, const char *path, char *const *environment)
{
	char buffer[MAX_PATH_BYTES];
	struct text whole = text_over(buffer, sizeof buffer);
	if (fd != AT_FDCWD && *path != '/') {
		text_add(&whole, "/proc/self/fd/");
		text_add_number(&whole, (uint64_t)fd, 10);
		text_add(&whole, *path ? "/" : "");
	}
	text_add(&whole, path);
	return launch_prepare(buffer, false, environment, ORIGIN_EXEC);
}

WRAPPER int fexecve(int fd, char *const arguments[], char *const environment[])
{
	if (!environment) // An error that must stay one.
		return REAL(fexecve)(fd, arguments, environment);
	struct launch launch = prepare_at(fd, "", environment);
	int result = REAL(fexecve)(fd, arguments, launch.environment);
	launch_finish(&launch);
	return result;
}

#if __GLIBC_PREREQ(2, 34)
WRAPPER int execveat(int fd, const char *path, char *const arguments[], char *const environment[], int flags)
{
	struct launch launch = prepare_at(fd, path ?: "", environment);
	int result = REAL(execveat)(fd, path, arguments, launch.environment, flags);
	launch_finish(&launch);
	return result;
}
#endif

#define WRAP_SPAWN(name, searches)                                                                                     \
	WRAPPER int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,                      \
			 const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])      \
	{                                                                                                              \
		struct wait wait = { .call = CALL_VFORK, .site = SITE };                                               \
		pid_t own_pid = 0;                                                                                     \
		pid = pid ?: &own_pid;                                                                                 \
		struct launch launch = launch_prepare(path, searches, environment, ORIGIN_SPAWN);                      \
		wait_begin(&wait);                                                                                     \
		int error = REAL(name)(pid, path, actions, attributes, arguments, launch.environment);                 \
		wait_end(&wait, error ? STATUS_FAILED : STATUS_OK, 0, error ? 0 : (uint64_t)*pid);                     \
		launch_finish(&launch);                                                                                \
		return error;                                                                                          \
	}

WRAP_SPAWN(posix_spawn, false)
WRAP_SPAWN(posix_spawnp, true)

// system and popen start their shell from inside glibc, with `environ`, from which the runtime has removed itself.
#include "runtime/descriptors.h"
#include "runtime/launch.h"
#include "runtime/real.h"
#include "runtime/stdio_hooks.h"
#include "runtime/system_call.h"

#include <errno.h>
#include <paths.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Holds the generation of the process in which it was taken, so that it is free again in a forked child.
static _Atomic uint32_t holder;

static void lock(void)
{
	uint32_t generation = *process.generation;
	while (atomic_exchange(&holder, generation) == generation)
		system_call(SYS_sched_yield);
}

static void unlock(void)
{
	holder = 1;
}

// While any thread is in system(), the process ignores the terminal's signals.
static const int ignored_signals[2] = { SIGINT, SIGQUIT };
static struct sigaction saved_actions[2];
static unsigned running_count;

static void ignore_terminal(sigset_t *restored_in_child)
{
	sigemptyset(restored_in_child);
	lock();
	for (int i = 0; i < 2; i++) {
		if (running_count == 0)
			REAL(sigaction)
		(ignored_signals[i], &(struct sigaction){ .sa_handler = SIG_IGN }, &saved_actions[i]);
		if (saved_actions[i].sa_handler != SIG_IGN)
			sigaddset(restored_in_child, ignored_signals[i]);
	}
	running_count++;
	unlock();
}

static void heed_terminal(void)
{
	lock();
	running_count--;
	for (int i = 0; i < 2 && running_count == 0; i++)
		REAL(sigaction)(ignored_signals[i], &saved_actions[i], NULL);
	unlock();
}

static int reap(pid_t child)
{
	int status = -1;
	while (waitpid(child, &status, 0) < 0)
		if (errno != EINTR)
			return -1;
	return status;
}

static void on_cancel(void *child)
{
	kill(*(pid_t *)child, SIGKILL);
	reap(*(pid_t *)child);
	heed_terminal();
}

static int reap_or_cancel(pid_t child)
{
	volatile int status;
	pthread_cleanup_push(on_cancel, &child);
	status = reap(child);
	pthread_cleanup_pop(false);
	return status;
}

// The whole of system(), as POSIX describes it. `environ` cannot be changed for as long as a command runs.
WRAPPER int system(const char *command)
{
	if (!command || !process.is_recording)
		return REAL(system)(command);
	sigset_t restored, children, old_mask;
	ignore_terminal(&restored);
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, &old_mask);

	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &old_mask);
	posix_spawnattr_setsigdefault(&attributes, &restored);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
#if __GLIBC_PREREQ(2, 38)
	char *arguments[] = { "sh", "-c", "--", (char *)command, NULL };
#else
	char *arguments[] = { "sh", "-c", (char *)command, NULL };
#endif
	pid_t child = 0;
	int error = posix_spawn(&child, _PATH_BSHELL, NULL, &attributes, arguments, environ);
	int status = error ? W_EXITCODE(127, 0) : reap_or_cancel(child);

	heed_terminal();
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	errno = error ?: errno;
	return status;
}

// glibc keeps the child's id just after the stream and its table of functions.
static pid_t child_of(FILE *stream)
{
	return *(pid_t *)((void **)(stream + 1) + 1);
}

// Here `environ` is changed, for the instant of the spawn. Another thread's getenv may still be reading ours
// afterwards, so each is freed only after many more calls.
WRAPPER FILE *popen(const char *command, const char *mode)
{
	static struct launch recent[16];
	static size_t count;
	if (!process.is_recording)
		return REAL(popen)(command, mode);
	thread_prepare_fork(); // Makes the generation current.
	lock();
	char **original = environ;
	struct launch *launch = &recent[count++ % (sizeof recent / sizeof *recent)];
	launch_finish(launch);
	*launch = launch_prepare(_PATH_BSHELL, false, original, ORIGIN_SPAWN);
	struct wait wait = { .call = CALL_VFORK, .site = SITE };
	wait_begin(&wait);
	environ = (char **)launch->environment;
	FILE *stream = REAL(popen)(command, mode);
	if (environ == launch->environment)
		environ = original;
	wait_end(&wait, stream ? STATUS_OK : STATUS_FAILED, 0, stream ? (uint64_t)child_of(stream) : 0);
	unlock();
	if (stream) {
		descriptor_forget(stream->_fileno);
		stdio_hooks_install_for(stream);
	}
	return stream;
}

WRAPPER int pclose(FILE *stream)
{
	if (!process.is_recording || !stream || !stdio_is_from_popen(stream))
		return REAL(pclose)(stream);
	// What is still buffered must be written before the close is recorded. A failure stays with pclose to report.
	bool is_flushed = stream->_IO_write_ptr == stream->_IO_write_base || fflush(stream) == 0;
	pid_t child = child_of(stream);
	descriptor_closing(stream->_fileno, SITE);
	struct wait wait = { .call = CALL_CHILD, .site = SITE };
	wait_begin(&wait);
	int status = REAL(pclose)(stream);
	wait_end(&wait, status < 0 ? STATUS_FAILED : STATUS_OK, 0, status < 0 ? 0 : (uint64_t)child);
	return status == 0 && !is_flushed ? EOF : status;
}

// Waiting for children, ending the process, and the ways of forking that run no atfork handlers.
#include "runtime/descriptors.h"
#include "runtime/real.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Only a child that has ended is named in the record, not one that stopped or went on.
static void end_child(const struct wait *wait, pid_t child, bool has_ended)
{
	if (child < 0)
		wait_end_with_count(wait, child);
	else if (child == 0)
		wait_end_fruitless(wait, STATUS_AGAIN);
	else
		wait_end(wait, STATUS_OK, 0, has_ended ? (uint64_t)child : 0);
}

#define WRAP_WAIT(name, parameters, arguments)                                                                         \
	WRAPPER pid_t name parameters                                                                                  \
	{                                                                                                              \
		struct wait waiting = { .call = CALL_CHILD, .site = SITE };                                            \
		int own_status = 0;                                                                                    \
		status = status ?: &own_status;                                                                        \
		wait_begin(&waiting);                                                                                  \
		pid_t child = REAL(name) arguments;                                                                    \
		end_child(&waiting, child, child > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status)));                 \
		return child;                                                                                          \
	}

// clang-format off
WRAP_WAIT(wait, (int *status), (status))
WRAP_WAIT(waitpid, (pid_t pid, int *status, int options), (pid, status, options))
WRAP_WAIT(wait3, (int *status, int options, struct rusage *usage), (status, options, usage))
WRAP_WAIT(wait4, (pid_t pid, int *status, int options, struct rusage *usage), (pid, status, options, usage))
// clang-format on

WRAPPER int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
	struct wait waiting = { .call = CALL_CHILD, .site = SITE };
	siginfo_t own_info;
	info = info ?: &own_info;
	wait_begin(&waiting);
	int result = REAL(waitid)(type, id, info, options);
	end_child(&waiting, result < 0 ? -1 : info->si_pid,
		  result == 0 &&
			  (info->si_code == CLD_EXITED || info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED));
	return result;
}

WRAPPER void _exit(int status)
{
	process_end();
	REAL(_exit)(status);
	__builtin_unreachable();
}

WRAPPER void _Exit(int status)
{
	process_end();
	REAL(_Exit)(status);
	__builtin_unreachable();
}

#if __GLIBC_PREREQ(2, 34)
WRAPPER pid_t _Fork(void)
{
	thread_prepare_fork();
	pid_t child = REAL(_Fork)();
	if (child == 0)
		process_notice_fork();
	return child;
}
#endif

// It puts /dev/null on the standard descriptors, from inside glibc.
WRAPPER int daemon(int keeps_folder, int keeps_streams)
{
	int result = REAL(daemon)(keeps_folder, keeps_streams);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		descriptor_forget(fd);
	return result;
}

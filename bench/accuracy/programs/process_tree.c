/* A small build: two compilers, one with a child of its own, then a link. `process_tree wait` blocks in waitpid,
 * and `process_tree signal` sleeps until SIGCHLD. */
#include "work.h"
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

WORK(compile_large)
WORK(assemble)
WORK(compile_small)
WORK(link_all)

static bool uses_signal;

static void on_child(int signal_number)
{
	(void)signal_number;
}

static void reap(int children)
{
	sigset_t none;
	sigemptyset(&none);
	while (children > 0) {
		if (waitpid(-1, NULL, uses_signal ? WNOHANG : 0) > 0)
			children--;
		else
			sigsuspend(&none);
	}
}

static void large_job(void)
{
	compile_large(26000);
	if (fork() == 0)
		assemble(10000);
	else
		reap(1);
	_exit(0);
}

int main(int argc, char **argv)
{
	sigset_t child_signal;
	uses_signal = argc > 1 && strcmp(argv[1], "signal") == 0;
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_signal, NULL);
	signal(SIGCHLD, on_child);
	for (int target = 0; target < 8; target++) {
		if (fork() == 0)
			large_job();
		if (fork() == 0) {
			compile_small(25000);
			_exit(0);
		}
		reap(2);
		link_all(12000);
	}
}

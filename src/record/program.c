#include "record/program.h"

#include "base/memory.h"
#include "record/clock.h"
#include "record/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// What people send to a program, and would end taut. Stopping and continuing keep their usual effect.
static const int passed_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };

static sigset_t handled_signals(void)
{
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
		sigaddset(&set, passed_signals[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(&set, number);
	sigaddset(&set, SIGCHLD);
	// These two come from taut's own failed writes, which report the failure themselves.
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	return set;
}

// Otherwise the trace could take the place of a closed standard stream, and receive messages.
static void occupy_standard_streams(void)
{
	int descriptor;
	while ((descriptor = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && descriptor <= STDERR_FILENO) {
	}
	if (descriptor >= 0)
		close(descriptor);
}

static void close_all_except(int kept)
{
	u32_vec descriptors = proc_list("/proc/self/fd");
	vec_each(descriptor, &descriptors)
		if ((int)*descriptor != kept)
			close((int)*descriptor);
	vec_deinit(&descriptors);
}

// So that `kill $(pidof taut)` does not look like a signal to the whole group.
static void take_name(const char *name)
{
	prctl(PR_SET_NAME, name);
	size_t size_bytes = 0;
	free(proc_read(&size_bytes, "/proc/self/cmdline"));
	memset(program_invocation_name, 0, size_bytes);
	(void)snprintf(program_invocation_name, size_bytes, "%s", name);
}

// Answers each signal's number with whether it has received that signal too, until taut ends.
static _Noreturn void be_witness(int socket)
{
	take_name("signal-witness");
	close_all_except(socket);
	for (unsigned char number; read(socket, &number, 1) == 1;) {
		sigset_t wanted;
		sigemptyset(&wanted);
		sigaddset(&wanted, number);
		bool has_received = sigtimedwait(&wanted, NULL, &(struct timespec){ 0 }) == number;
		if (write(socket, &has_received, 1) != 1)
			break;
	}
	_exit(0);
}

static void start_witness(struct program *program)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return;
	program->witness = fork();
	if (program->witness == 0)
		be_witness(ends[1]);
	close(ends[1]);
	program->witness_socket = ends[0];
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 1 }, sizeof(struct timeval));
}

struct error *program_init(struct program *program)
{
	*program = (struct program){ .witness_socket = -1 };
	occupy_standard_streams();
	getrlimit(RLIMIT_NOFILE, &program->original_descriptors);
	rlim_t most = program->original_descriptors.rlim_max;
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most });

	// While SIGCHLD is ignored, the kernel discards a child's status.
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &program->original_sigchld);
	sigset_t handled = handled_signals();
	sigprocmask(SIG_BLOCK, &handled, &program->original_mask);
	program->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
	if (program->signals < 0)
		return error_from_errno(errno, "cannot watch for signals");
	start_witness(program);
	return NULL;
}

static void restore_original_state(const struct program *program)
{
	setrlimit(RLIMIT_NOFILE, &program->original_descriptors);
	sigaction(SIGCHLD, &program->original_sigchld, NULL);
	sigprocmask(SIG_SETMASK, &program->original_mask, NULL);
}

void program_deinit(struct program *program)
{
	if (program->witness > 0) {
		kill(program->witness, SIGKILL);
		waitpid(program->witness, NULL, 0);
	}
	if (program->witness_socket >= 0)
		close(program->witness_socket);
	if (program->signals >= 0) {
		// Signals that came for the program in its last moments must not end taut.
		for (struct signalfd_siginfo unused; read(program->signals, &unused, sizeof unused) > 0;) {
		}
		close(program->signals);
	}
	restore_original_state(program);
	program->witness = 0;
	program->witness_socket = program->signals = -1;
}

// Nothing in a signal says whether it was sent to taut alone. Many programs take a second Ctrl-C as "quit at once",
// so one that went to the whole group must not be passed on.
static bool went_to_group(const struct program *program, int signal_number)
{
	unsigned char byte = signal_number;
	return write(program->witness_socket, &byte, 1) == 1 && read(program->witness_socket, &byte, 1) == 1 && byte;
}

// Signals that came before the program existed must all be passed on to it.
static void forget_early_signals(const struct program *program)
{
	sigset_t pending;
	sigpending(&pending);
	for (int number = 1; number <= SIGRTMAX; number++)
		if (sigismember(&pending, number) == 1)
			went_to_group(program, number);
}

static void release_inherited_descriptors(void)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	u32_vec descriptors = proc_list("/proc/self/fd");
	vec_each(each, &descriptors) {
		int descriptor = (int)*each;
		if (descriptor == STDERR_FILENO || fcntl(descriptor, F_GETFD) != 0)
			continue;
		if (descriptor < STDERR_FILENO)
			dup2(null, descriptor);
		else
			close(descriptor);
	}
	vec_deinit(&descriptors);
	close(null);
}

static bool is_in_path(const char *name)
{
	const char *path = getenv("PATH");
	char *folders = must_strdup(path ? path : "/bin:/usr/bin");
	bool is_found = false;
	for (char *rest = folders, *folder; !is_found && (folder = strsep(&rest, ":"));) {
		char *file = must_format("%s/%s", *folder ? folder : ".", name);
		is_found = access(file, F_OK) == 0;
		free(file);
	}
	free(folders);
	return is_found;
}

static struct error *cannot_run(int number, const char *name)
{
	struct error *error = error_from_errno(number, "cannot run %s", name);
	if (number == EACCES)
		return error_with_remedy(error, "it must be a file that you may execute (chmod +x)");
	if (number != ENOENT)
		return error;
	if (access(name, F_OK) != 0)
		return error_with_remedy(error, "check its name and your PATH");
	if (!strchr(name, '/'))
		return error_with_remedy(error, "for the one in this folder, type ./%s", name);
	return error_with_remedy(error, "the file exists, so its loader or the interpreter after its #! does not (a "
					"script with Windows line endings has this fault)");
}

// Runs in the child, which shares taut's memory until its exec.
static _Noreturn void execute(struct program *program, char *const *command, char *const *environment)
{
	restore_original_state(program);
	program->started_ns = clock_monotonic_ns();
	execvpe(command[0], command, environment);
	program->exec_errno = errno;
	_exit(1);
}

// posix_spawnp cannot restore a limit, and unlike a shell it refuses a script without a #! line.
struct error *program_start(struct program *program, char *const *command, char *const *environment)
{
	forget_early_signals(program);
	pid_t pid = vfork();
	if (pid == 0)
		execute(program, command, environment); // NOLINT(clang-analyzer-unix.Vfork)
	if (pid < 0)
		return error_from_errno(errno, "cannot start %s", command[0]);
	if (program->exec_errno) {
		waitpid(pid, NULL, 0);
		// The search also says "permission denied" when it has merely met a folder that it may not enter.
		if (program->exec_errno == EACCES && !strchr(command[0], '/') && !is_in_path(command[0]))
			program->exec_errno = ENOENT;
		return cannot_run(program->exec_errno, command[0]);
	}
	program->pid = pid;
	program->is_child = true;
	release_inherited_descriptors();
	return NULL;
}

void program_follow(struct program *program, pid_t pid)
{
	program->pid = pid;
}

static void handle_signal(struct program *program, const struct signalfd_siginfo *signal)
{
	int number = (int)signal->ssi_signo;
	if (number == SIGCHLD && (pid_t)signal->ssi_pid == program->pid)
		program->was_paused |= signal->ssi_code == CLD_STOPPED || signal->ssi_code == CLD_CONTINUED;
	if (number == SIGCHLD || number == SIGPIPE || number == SIGXFSZ)
		return;
	if (!program->is_child || program->has_ended) {
		// A blocked signal comes even if it is ignored, as under nohup.
		struct sigaction action;
		sigaction(number, NULL, &action);
		program->is_interrupted |= number != SIGHUP || action.sa_handler != SIG_IGN;
		return;
	}
	// The group's signals have reached the program, unless it has left the group.
	bool has_arrived = went_to_group(program, number) && getpgid(program->pid) == getpgrp();
	if (!has_arrived && (pid_t)signal->ssi_pid != program->pid)
		kill(program->pid, number);
}

void program_check(struct program *program)
{
	for (struct signalfd_siginfo signal; read(program->signals, &signal, sizeof signal) > 0;)
		handle_signal(program, &signal);
	if (program->has_ended)
		return;
	if (program->is_child)
		program->has_ended = waitpid(program->pid, &program->wait_status, WNOHANG) == program->pid;
	else
		program->has_ended = kill(program->pid, 0) != 0 && errno == ESRCH;
}

void program_wait(struct program *program)
{
	while (program->is_child && !program->has_ended) {
		poll(&(struct pollfd){ .fd = program->signals, .events = POLLIN }, 1, -1);
		program_check(program);
	}
}

// syscall(), through which Rust, libstdc++ and oneTBB reach futexes, and prctl().
#include "runtime/descriptors.h"
#include "runtime/launch.h"
#include "runtime/real.h"
#include "runtime/sampler.h"
#include "runtime/sandbox.h"

#include <limits.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	ARGUMENT_COUNT = 6
};

static long pass_on(long number, const long *arguments)
{
	return REAL(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
			     arguments[5]);
}

static long futex(const long *arguments, uint64_t site)
{
	struct wait wait = { .call = CALL_FUTEX, .kind = OBJECT_FUTEX, .object = (uint64_t)arguments[0], .site = site };
	switch (arguments[1] & FUTEX_CMD_MASK & 0xff) {
	case FUTEX_WAIT_BITSET:
	case FUTEX_LOCK_PI:
		wait.deadline = (const struct timespec *)arguments[3];
		// fall through
	case FUTEX_WAIT:
		wait_begin(&wait);
		return wait_end_with_count(&wait, pass_on(SYS_futex, arguments));
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
	case FUTEX_WAKE_OP:
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
		thread_record(EVENT_WAKE, OBJECT_FUTEX, (int)arguments[2] > 1, wait.object, site);
		break;
	case FUTEX_UNLOCK_PI:
		thread_record(EVENT_WAKE, OBJECT_FUTEX, false, wait.object, site);
		break;
	default:
		break;
	}
	return pass_on(SYS_futex, arguments);
}

// What a call that moves bytes is recorded as, or CALL_UNKNOWN. One that is missed would shift the stream's offsets.
static enum call transfer_of(long number, const long *arguments)
{
	switch (number) {
	case SYS_read:
	case SYS_readv:
		return arguments[2] ? CALL_READ : CALL_UNKNOWN;
	case SYS_recvfrom:
		return descriptor_receive_call((int)arguments[3], arguments[2]);
	case SYS_recvmsg:
		return descriptor_receive_call((int)arguments[2], true);
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
		return arguments[2] ? CALL_WRITE : CALL_UNKNOWN;
	case SYS_sendmsg:
		return CALL_WRITE;
	default:
		return CALL_UNKNOWN;
	}
}

static long transfer(enum call call, long number, const long *arguments, uint64_t site)
{
	struct wait wait;
	descriptor_wait_begin(&wait, call, (int)arguments[0], site);
	long count = pass_on(number, arguments);
	const void *buffer = (const void *)arguments[1];
	if (count > 0 && (number == SYS_readv || number == SYS_writev))
		buffer = vector_start(buffer);
	wait_end_with_transfer(&wait, call == CALL_POLL && count >= 0 ? 1 : count, buffer);
	return count;
}

static long execute(long *arguments)
{
	struct launch launch = launch_prepare((const char *)arguments[0], false, (char **)arguments[2], ORIGIN_EXEC);
	arguments[2] = (long)launch.environment;
	long result = pass_on(SYS_execve, arguments);
	launch_finish(&launch);
	return result;
}

static long fork_directly(const long *arguments)
{
	thread_prepare_fork();
	long child = pass_on(SYS_clone, arguments);
	if (child == 0)
		process_notice_fork();
	return child;
}

static void before_other_call(long number, const long *arguments, uint64_t site)
{
	if (number == SYS_close)
		descriptor_closing((int)arguments[0], site);
	else if (number == SYS_dup3)
		descriptor_closing((int)arguments[1], site);
	else if (number == SYS_close_range)
		descriptors_closing((unsigned)arguments[0], (unsigned)arguments[1], site);
	else if (number == SYS_kill || number == SYS_tkill || number == SYS_rt_sigqueueinfo)
		thread_record_kill((int)arguments[0], (int)arguments[1], site);
	else if (number == SYS_tgkill || number == SYS_rt_tgsigqueueinfo)
		thread_record_kill((int)arguments[1], (int)arguments[2], site);
	else if (number == SYS_clone3)
		thread_prepare_fork();
	else if (number == SYS_exit_group)
		process_end();
	else if (number == SYS_seccomp && arguments[0] <= SECCOMP_SET_MODE_FILTER)
		sandbox_before_filter(arguments[0] == SECCOMP_SET_MODE_STRICT, (const void *)arguments[2]);
	else if (number == SYS_prctl)
		sandbox_before_prctl((int)arguments[0], arguments + 1);
}

// Reading more arguments than were passed is harmless, and is what glibc's own forms do.
static void take_arguments(va_list rest, long *arguments, size_t count)
{
	for (size_t i = 0; i < count; i++)
		arguments[i] = va_arg(rest, long);
}

WRAPPER long syscall(long number, ...)
{
	long arguments[ARGUMENT_COUNT];
	va_list rest;
	va_start(rest, number);
	take_arguments(rest, arguments, ARGUMENT_COUNT);
	va_end(rest);
	if (number == SYS_futex)
		return futex(arguments, SITE);
	enum call call = transfer_of(number, arguments);
	if (call != CALL_UNKNOWN)
		return transfer(call, number, arguments, SITE);
	if (number == SYS_execve)
		return execute(arguments);
	if (number == SYS_clone && !(arguments[0] & CLONE_VM) && !arguments[1])
		return fork_directly(arguments);
	before_other_call(number, arguments, SITE);
	return pass_on(number, arguments);
}

WRAPPER int prctl(int option, ...)
{
	long arguments[4];
	va_list rest;
	va_start(rest, option);
	take_arguments(rest, arguments, 4);
	va_end(rest);
	sandbox_before_prctl(option, arguments);
	int result = REAL(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
	if (result == 0 && option == PR_SET_NAME)
		thread_record_name(0, (const char *)arguments[0]);
	return result;
}

#include "runtime/sandbox.h"

#include "runtime/live/live.h"
#include "runtime/sampler.h"
#include "runtime/sections.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

// Every system call that the runtime makes for itself.
static const int own_calls[] = {
	SYS_clock_gettime, SYS_close,        SYS_faccessat,     SYS_fcntl,      SYS_fstat,        SYS_futex,
	SYS_getcwd,        SYS_getegid,      SYS_geteuid,       SYS_getgid,     SYS_getpeername,  SYS_getpid,
	SYS_getppid,       SYS_getrusage,    SYS_getsockname,   SYS_getsockopt, SYS_gettid,       SYS_getuid,
	SYS_ioctl,         SYS_madvise,      SYS_mmap,          SYS_mprotect,   SYS_munmap,       SYS_newfstatat,
	SYS_openat,        SYS_pread64,      SYS_prlimit64,     SYS_readlinkat, SYS_rt_sigaction, SYS_rt_sigprocmask,
	SYS_rt_sigreturn,  SYS_sched_yield,  SYS_shmat,         SYS_shmctl,     SYS_shmdt,        SYS_sigaltstack,
	SYS_timer_create,  SYS_timer_delete, SYS_timer_settime,
};

static bool holds(const struct sock_filter *step, uint32_t value)
{
	switch (BPF_OP(step->code)) {
	case BPF_JEQ:
		return value == step->k;
	case BPF_JGT:
		return value > step->k;
	case BPF_JGE:
		return value >= step->k;
	default:
		return value & step->k;
	}
}

// What the filter does with a call. One that looks at the arguments, or does anything unusual, is taken to kill.
static uint32_t verdict(const struct sock_fprog *filter, int call)
{
	uint32_t value = 0;
	for (size_t at = 0; at < filter->len; at++) {
		const struct sock_filter *step = &filter->filter[at];
		bool is_load = step->code == (BPF_LD | BPF_W | BPF_ABS);
		if (step->code == (BPF_RET | BPF_K))
			return step->k & SECCOMP_RET_ACTION_FULL;
		if (is_load && step->k == offsetof(struct seccomp_data, nr))
			value = (uint32_t)call;
		else if (is_load && step->k == offsetof(struct seccomp_data, arch))
			value = OWN_ARCHITECTURE;
		else if (step->code == (BPF_JMP | BPF_JA))
			at += step->k;
		else if (BPF_CLASS(step->code) == BPF_JMP && BPF_SRC(step->code) == BPF_K)
			at += holds(step, value) ? step->jt : step->jf;
		else
			break;
	}
	return SECCOMP_RET_KILL_PROCESS;
}

static bool tolerates_runtime(const struct sock_fprog *filter)
{
	for (size_t i = 0; i < sizeof own_calls / sizeof *own_calls; i++) {
		uint32_t action = verdict(filter, own_calls[i]);
		bool may_fail = own_calls[i] != SYS_rt_sigreturn && own_calls[i] != SYS_timer_delete;
		if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG &&
		    !(may_fail && action == SECCOMP_RET_ERRNO))
			return false;
	}
	// Only live experiments make these two.
	return !process.is_live || (verdict(filter, SYS_clock_nanosleep) == SECCOMP_RET_ALLOW &&
				    (verdict(filter, SYS_perf_event_open) == SECCOMP_RET_ALLOW ||
				     verdict(filter, SYS_perf_event_open) == SECCOMP_RET_ERRNO));
}

static void withdraw(void)
{
	struct thread *thread = thread_enter_settled();
	if (thread) {
		sections_flush(thread);
		events_note(thread, NOTE_SANDBOXED, program_invocation_short_name);
		events_close_chunk(thread);
		thread_leave(thread);
	}
	process.is_sandboxed = true;
	process_stop();
	sampler_stop_all();
}

void sandbox_before_filter(bool is_strict, const struct sock_fprog *filter)
{
	// Programs pass no filter to find out whether the kernel has the feature.
	if (process.shared && !process.is_sandboxed && (is_strict || (filter && !tolerates_runtime(filter))))
		withdraw();
}

void sandbox_before_prctl(int option, const long *arguments)
{
	if (option == PR_SET_SECCOMP)
		sandbox_before_filter(arguments[0] == SECCOMP_MODE_STRICT, (const void *)arguments[1]);
	else if (option == PR_SET_TSC && arguments[0] == PR_TSC_SIGSEGV)
		sandbox_before_filter(true, NULL);
}

#include "record/remedies.h"

#include "record/proc.h"

#include <errno.h>
#include <sys/prctl.h>

// The strictest setting that lets users sample their own programs. Debian and Ubuntu add higher ones.
#define ALLOW_PERF "sudo sysctl kernel.perf_event_paranoid=2"

struct error *remedies_perf_refused(int number)
{
	struct error *error = error_from_errno(number, "the kernel refuses perf events");
	if (number == EMFILE)
		return error_with_remedy(error, "allow more descriptors with `ulimit -n`");
	if (number == EINVAL || number == E2BIG)
		return error_with_remedy(error, "they need Linux 4.3 or later");
	int64_t paranoia = proc_number("/proc/sys/kernel/perf_event_paranoid", 0);
	if (paranoia > 2)
		return error_with_remedy(error, "allow them with `" ALLOW_PERF "` (it is %ld)", paranoia);
	if (prctl(PR_GET_SECCOMP) > 0)
		return error_with_remedy(error, "a seccomp filter is in force, so start the container with `--cap-add "
						"PERFMON`; the host may also need `" ALLOW_PERF "`");
	return error_with_remedy(error, "they need `" ALLOW_PERF "`, a kernel built with CONFIG_PERF_EVENTS, and a "
					"security policy that allows them");
}

struct error *remedies_no_locked_memory(void)
{
	return error_with_remedy(error_create("too little memory can be locked for the buffers of perf events"),
				 "allow more with `ulimit -l 8192` or `sudo sysctl kernel.perf_event_mlock_kb=4096`");
}

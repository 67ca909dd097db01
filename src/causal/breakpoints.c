#include "causal/breakpoints.h"

#include "record/proc.h"
#include "symbols/binary.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	MAX_BREAKPOINTS = 4 // All that x86-64 has.
};

static bool find_bias(int32_t pid, const char *path, uint64_t *bias_bytes)
{
	struct binary *binary = NULL;
	error_destroy(binary_open(path, &binary));
	char *maps = binary ? proc_read(NULL, "/proc/%d/maps", pid) : NULL;
	bool is_found = false;
	for (char *rest = maps, *line; !is_found && (line = strsep(&rest, "\n"));) {
		uint64_t start, offset_bytes;
		char executable;
		const char *mapped = strchr(line, '/');
		is_found =
			mapped && strcmp(mapped, path) == 0 &&
			sscanf(line, "%" SCNx64 "-%*x %*2c%c%*c %" SCNx64, &start, &executable, &offset_bytes) == 3 &&
			executable == 'x' && binary_load_bias(binary, start, offset_bytes, bias_bytes);
	}
	free(maps);
	binary_close(binary);
	return is_found;
}

// Returns 0 or an errno.
static int open_in_process(int32_t pid, uint64_t live_address, u32_vec *counters)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof attributes,
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = live_address,
#if defined(__x86_64__)
		.bp_len = sizeof(long),
#else
		.bp_len = HW_BREAKPOINT_LEN_4,
#endif
		.inherit = true,
		.exclude_kernel = true,
		.exclude_hv = true
	};
	int number = 0;
	u32_vec tids = proc_list("/proc/%d/task", pid);
	vec_each(tid, &tids) {
		long descriptor = syscall(SYS_perf_event_open, &attributes, *tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
		if (descriptor >= 0)
			vec_push(counters, (uint32_t)descriptor);
		else if (errno != ESRCH)
			number = errno;
	}
	vec_deinit(&tids);
	return number;
}

static int open_everywhere(const struct model *model, const struct extent *extent, u32_vec *counters)
{
	int number = 0;
	struct map pids = { 0 };
	threads_each(thread, model) {
		size_t count = pids.count;
		uint64_t bias_bytes;
		if (!number && thread->to_ns >= model->to_ns && map_number(&pids, (uint64_t)thread->pid, 0) > count &&
		    find_bias(thread->pid, model->code.modules.items[extent->module].path, &bias_bytes))
			number = open_in_process(thread->pid, extent->start + bias_bytes, counters);
	}
	map_deinit(&pids);
	return number;
}

// A line, or a function that was inlined, may lie in several pieces. Counting each gives a multiple of its passes,
// which is as good a measure of progress.
struct error *breakpoints_open(const struct model *model, const extent_vec *extents, u32_vec *counters)
{
	bool has_entry = false;
	vec_each(extent, extents)
		has_entry |= extent->is_entry;
	size_t first_counter = counters->count, count = 0;
	int number = 0;
	vec_each(extent, extents)
		if (!number && extent->is_entry == has_entry && count++ < MAX_BREAKPOINTS)
			number = open_everywhere(model, extent, counters);
	if (counters->count > first_counter && (!number || number == ENOSPC))
		return NULL;
	if (!number)
		return error_with_remedy(error_create("no process that is still running has its code"),
					 "put TAUT_PROGRESS there, or use --end-to-end");
	return error_with_remedy(error_from_errno(number, "the kernel refuses a hardware breakpoint"),
				 number == ENOSPC ? "name fewer with --progress"
						  : "see taut doctor, or put TAUT_PROGRESS there");
}

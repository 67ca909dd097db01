// Calls that end without their hook. longjmp skips the hooks, and so do exceptions under Clang; such calls are known
// by their frames, which lie where the stack no longer reaches.
#include "runtime/counting/counter.h"
#include "runtime/system_call.h"
#include "unwind/tables.h"

#include <dlfcn.h>
#include <signal.h>

enum {
	LARGEST_SEARCHED_FRAME_BYTES = 1 << 16
};

static __attribute__((noinline)) uintptr_t look_up_start(uintptr_t address)
{
#if __GLIBC_PREREQ(2, 35)
	struct dl_find_object found;
	if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_eh_frame)
		return 0;
	uintptr_t at = (uintptr_t)found.dlfo_eh_frame, end = (uintptr_t)found.dlfo_map_end;
	struct unwind_tables tables = { .header = { found.dlfo_eh_frame, end - at, .elf_address = at } };
	uint64_t frames;
	struct unwind_range range;
	if (at >= end || !unwind_header_target(&tables.header, &frames) || frames >= end)
		return 0;
	tables.eh_frame = (struct unwind_section){ (const void *)frames, end - frames, .elf_address = frames };
	return unwind_function_range(&tables, address, &range) ? range.start : 0;
#else
	(void)address;
	return 0;
#endif
}

// The tables take a kilobyte of stack, which a coroutine or a signal's own stack may not have.
uintptr_t function_start(uintptr_t address)
{
	return thread_owns_stack(&this_thread, (uintptr_t)__builtin_frame_address(0)) ? look_up_start(address) : 0;
}

void open_calls_end(struct open_call *first)
{
	for (; this_counter.top >= first; this_counter.top--)
		if (this_counter.top->timed)
			timing_end(this_counter.top);
}

// Addresses on different stacks say nothing about each other. A signal stack may lie inside the thread's own.
static bool is_on_own_stack(uintptr_t stack)
{
	stack_t alternate = { 0 };
	if (!process.is_sandboxed)
		system_call(SYS_sigaltstack, NULL, &alternate);
	return thread_owns_stack(&this_thread, stack) && !(alternate.ss_flags & SS_ONSTACK);
}

void open_calls_prune_below(uintptr_t stack)
{
	struct open_call *live = this_counter.top;
	while (live->stack < stack)
		live--;
	if (live != this_counter.top && is_on_own_stack(stack))
		open_calls_end(live + 1);
}

// Where the frame of a call that begins ends: at its return address. A stale copy of that only makes it seem smaller.
static uintptr_t frame_end(const struct open_call *call)
{
	uintptr_t end = call->stack + LARGEST_SEARCHED_FRAME_BYTES;
	end = end < this_thread.stack_top ? end : this_thread.stack_top;
	for (uintptr_t at = call->stack; at + sizeof at <= end; at += sizeof at)
		if (*(const uintptr_t *)at == call->site)
			return at;
	return call->stack;
}

// Whether an open call is in the very frame of one that begins, which is then inlined in it.
static bool shares_frame(const struct open_call *open, const struct open_call *call)
{
	if (open->site != call->site)
		return false;
	uintptr_t start = function_start(call->place);
	return start != call->function || function_start(open->place) == start;
}

void open_calls_prune_before(const struct open_call *call)
{
	if (!thread_owns_stack(&this_thread, call->stack))
		return;
	uintptr_t end = frame_end(call);
	struct open_call *live = this_counter.top;
	while (live->stack <= end && !(live->stack >= call->stack && shares_frame(live, call)))
		live--;
	// One frame passes no hook of entry twice without that of the exit between.
	for (struct open_call *open = live; open->stack <= end; open--)
		if (open->place == call->place && open->function == call->function)
			live = open - 1;
	if (live != this_counter.top && is_on_own_stack(call->stack))
		open_calls_end(live + 1);
}

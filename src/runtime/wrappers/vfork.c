// vfork returns twice on one stack, and the child overwrites any frame that the parent would return through. So the
// wrapper has none: it keeps the return address in thread-local storage. The child borrows the parent's thread state
// too, which is set aside until the parent runs again.
#include "runtime/real.h"
#include "runtime/sections.h"
#include "runtime/system_call.h"
#include "runtime/waits.h"

#include <unistd.h>

static _Thread_local struct {
	uintptr_t return_address;
	struct wait wait;
	struct writer writer;
	struct event_parent parent;
	bool is_under_way;
} state;

struct two_words {
	uintptr_t first, second;
};

struct two_words vfork_before(uintptr_t return_address);
struct two_words vfork_after(pid_t child);

// Returns the real vfork, and whether to record this call.
__attribute__((used)) struct two_words vfork_before(uintptr_t return_address)
{
	struct two_words answer = { .first = (uintptr_t)REAL(vfork) };
	struct thread *thread = state.is_under_way ? NULL : thread_enter_settled();
	if (!thread)
		return answer;
	thread_leave(thread);
	state.return_address = return_address;
	state.wait = (struct wait){ .call = CALL_VFORK, .site = return_address };
	wait_begin(&state.wait);
	state.parent = thread_as_parent(thread, ORIGIN_FORK);
	state.is_under_way = true;
	answer.second = true;
	return answer;
}

// Returns the result of vfork, and where to take it.
__attribute__((used)) struct two_words vfork_after(pid_t child)
{
	struct thread *thread = &this_thread;
	// In the parent, a signal handler may have run first and have written on as the child. Only its records suffer.
	thread->busy_at = stack_pointer();
	atomic_signal_fence(memory_order_seq_cst);
	if (child == 0) {
		state.writer = thread->writer;
		thread->is_vfork_child = true;
		thread_begin(thread, &state.parent, 0);
	} else if (thread->is_vfork_child) {
		events_close_chunk(thread);
		pages_destroy(thread->left_room, thread->left_room_bytes);
		thread->left_room = NULL;
		thread->repeat.count = 0;
		thread->section_count = 0;
		thread->writer = state.writer;
		thread->is_vfork_child = false;
	}
	thread_leave(thread);
	struct two_words answer = { (uintptr_t)child, state.return_address };
	if (child != 0) {
		state.is_under_way = false;
		wait_end(&state.wait, child > 0 ? STATUS_OK : STATUS_FAILED, 0, child > 0 ? (uint64_t)child : 0);
	}
	return answer;
}

// clang-format off
#if defined(__x86_64__)
__asm__(".text; .globl vfork; .type vfork, @function; vfork: .cfi_startproc\n"
	"	mov (%rsp), %rdi\n"
	"	push %rdi; .cfi_adjust_cfa_offset 8\n"
	"	call vfork_before\n"
	"	pop %rdi; .cfi_adjust_cfa_offset -8\n"
	"	test %rdx, %rdx; jnz 1f; jmp *%rax\n"
	"1:	pop %rdi; .cfi_undefined rip\n"
	"	call *%rax\n"
	"	mov %eax, %edi\n"
	"	call vfork_after\n"
	"	push %rdx; ret\n"
	".cfi_endproc; .size vfork, . - vfork");
#else
__asm__(".text; .globl vfork; .type vfork, %function; vfork: .cfi_startproc\n"
	"	hint 34\n" // A landing pad for branch target identification.
	"	str x30, [sp, -16]!; .cfi_adjust_cfa_offset 16; .cfi_rel_offset x30, 0\n"
	"	mov x0, x30\n"
	"	bl vfork_before\n"
	"	ldr x30, [sp], 16; .cfi_adjust_cfa_offset -16; .cfi_undefined x30\n"
	"	mov x16, x0; cbnz x1, 1f; br x16\n"
	"1:	blr x16\n"
	"	bl vfork_after\n"
	"	ret x1\n"
	".cfi_endproc; .size vfork, . - vfork");
#endif
// clang-format on

#include "runtime/live/other_stack.h"

__asm__(".pushsection .text; .balign 16; .globl call_on_stack; .hidden call_on_stack; .type call_on_stack, %function\n"
	"call_on_stack: .cfi_startproc\n"
#if defined(__x86_64__)
	"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
	"mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
	"mov %rdx, %rsp; call *%rsi\n"
	"leave; .cfi_def_cfa %rsp, 8\n"
#else
	"stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8\n"
	"mov x29, sp; .cfi_def_cfa_register x29\n"
	"mov sp, x2; blr x1\n"
	"mov sp, x29; ldp x29, x30, [sp], 16; .cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30\n"
#endif
	"ret; .cfi_endproc; .size call_on_stack, . - call_on_stack; .popsection");

// A thread's registers, by their DWARF numbers, for unwinding its stack.
#pragma once

#include "format/shared_memory.h"

#include <ucontext.h>

// The registers that a call preserves, which are all that unwinding needs. Returns the address at which they held.
static inline __attribute__((always_inline)) uint64_t registers_save(struct event_registers *registers)
{
	uint64_t pc;
#if defined(__x86_64__)
	__asm__ volatile("mov %%rbx, 24(%1); mov %%rbp, 48(%1); mov %%rsp, 56(%1); mov %%r12, 96(%1)\n"
			 "mov %%r13, 104(%1); mov %%r14, 112(%1); mov %%r15, 120(%1); 1: lea 1b(%%rip), %0"
			 : "=a"(pc)
			 : "d"(registers->values)
			 : "memory");
	registers->known = 0xf0c8;
#else
	__asm__ volatile("stp x19, x20, [%1, 152]; stp x21, x22, [%1, 168]; stp x23, x24, [%1, 184]\n"
			 "stp x25, x26, [%1, 200]; stp x27, x28, [%1, 216]; stp x29, x30, [%1, 232]\n"
			 "mov x9, sp; str x9, [%1, 248]; 1: adr %0, 1b"
			 : "=r"(pc)
			 : "r"(registers->values)
			 : "x9", "memory");
	registers->known = 0xfff80000;
#endif
	return pc;
}

// Those of interrupted code. Returns its address.
static inline uint64_t registers_of_context(struct event_registers *registers, const ucontext_t *context)
{
#if defined(__x86_64__)
	static const uint8_t by_dwarf_number[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
						   REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
						   REG_R12, REG_R13, REG_R14, REG_R15 };
	for (size_t i = 0; i < sizeof by_dwarf_number; i++)
		registers->values[i] = (uint64_t)context->uc_mcontext.gregs[by_dwarf_number[i]];
	registers->known = 0xffff;
	return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#else
	for (size_t i = 0; i < DWARF_STACK_POINTER; i++)
		registers->values[i] = context->uc_mcontext.regs[i];
	registers->values[DWARF_STACK_POINTER] = context->uc_mcontext.sp;
	registers->known = 0xffffffff;
	return context->uc_mcontext.pc;
#endif
}

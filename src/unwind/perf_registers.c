// The order of registers in a sample is that of the kernel's asm/perf_regs.h.
#include "unwind/unwind.h"

uint64_t unwind_perf_mask(enum unwind_machine machine)
{
	// ax to sp, ip, and r8 to r15, without the flags and segments between them; x0 to x30, sp and pc.
	return machine == UNWIND_X86_64 ? 0xff01ff : (UINT64_C(1) << 33) - 1;
}

void unwind_registers_from_perf(struct unwind_registers *registers, enum unwind_machine machine, const uint64_t *words)
{
	// Where each DWARF register is in the sample.
	static const uint8_t x86_64_words[] = { 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16 };
	bool is_x86_64 = machine == UNWIND_X86_64;
	size_t count = is_x86_64 ? sizeof x86_64_words : UNWIND_REGISTER_COUNT;
	for (size_t number = 0; number < count; number++)
		registers->values[number] = words[is_x86_64 ? x86_64_words[number] : number];
	registers->pc = words[is_x86_64 ? 8 : 32];
	registers->pc_is_return_address = false;
	registers->known = (uint32_t)((UINT64_C(1) << count) - 1);
}

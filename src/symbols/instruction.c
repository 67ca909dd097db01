#include "symbols/instruction.h"

struct instruction instruction_at(const struct binary *binary, uint64_t elf_address)
{
	struct cursor code = image_bytes_at(binary, elf_address);
	if (binary->header.e_machine == EM_X86_64)
		return instruction_decode_x86_64(code, elf_address);
	if (binary->header.e_machine == EM_AARCH64)
		return instruction_decode_aarch64(code, elf_address);
	return (struct instruction){ 0 };
}

uint64_t instruction_call_target(const struct binary *binary, uint64_t elf_address)
{
	bool is_x86 = binary->header.e_machine == EM_X86_64;
	uint64_t start = elf_address - (is_x86 ? 4 : 3);
	struct cursor code = image_bytes_at(binary, start);
	uint8_t opcode = is_x86 ? cursor_u8(&code) : 0;
	uint32_t word = cursor_u32(&code);
	if (code.overrun)
		return 0;
	if (is_x86) // call rel32, from the next instruction.
		return opcode == 0xe8 ? elf_address + 1 + (uint64_t)(int64_t)(int32_t)word : 0;
	// bl imm26, in words from itself.
	return binary->header.e_machine == EM_AARCH64 && start % 4 == 0 && word >> 26 == 0x25
		       ? start + (uint64_t)((int64_t)(int32_t)(word << 6) / 16)
		       : 0;
}

uint64_t instruction_stub_slot(const struct binary *binary, uint64_t elf_address, uint64_t size_bytes)
{
	if (binary->header.e_machine == EM_AARCH64)
		return instruction_stub_slot_aarch64(image_bytes_at(binary, elf_address), elf_address);
	for (uint64_t done_bytes = 0; done_bytes < size_bytes;) {
		struct instruction instruction = instruction_at(binary, elf_address + done_bytes);
		if (instruction.slot || !instruction.size_bytes)
			return instruction.slot;
		done_bytes += instruction.size_bytes;
	}
	return 0;
}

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

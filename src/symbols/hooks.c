#include "symbols/hooks.h"

#include "symbols/instruction.h"
#include "symbols/symbol_table.h"

#include <string.h>

static int64_t word_at(const uint8_t *bytes)
{
	int32_t word;
	memcpy(&word, bytes, sizeof word);
	return word;
}

// The target of a direct call or jump, or 0. A function may end by jumping to a hook, and then must return instead.
static uint64_t decode(const struct binary *binary, const uint8_t *code, struct hook_call *call)
{
	if (binary->header.e_machine == EM_X86_64) {
		call->idle_bytes = *code == 0xe8 ? "\x0f\x1f\x44\x00\x00" : "\xc3\xcc\xcc\xcc\xcc";
		return *code == 0xe8 || *code == 0xe9 ? call->elf_address + 5 + (uint64_t)word_at(code + 1) : 0;
	}
	uint32_t word = (uint32_t)word_at(code);
	call->idle_bytes = word >> 31 ? "\x1f\x20\x03\xd5" : "\xc0\x03\x5f\xd6";
	return (word >> 26 & 0x1f) == 5 ? call->elf_address + (uint64_t)((int64_t)(int32_t)(word << 6) / 16) : 0;
}

// To the next instruction: inside one, an offset and a constant can look like a call.
static size_t step_bytes(const struct binary *binary, const uint8_t *code, uint64_t elf_address)
{
	if (binary->header.e_machine != EM_X86_64)
		return 4;
	// Linkers pad a call that they made direct with one of these prefixes.
	return (*code == 0x67 || *code == 0x40) && (code[1] == 0xe8 || code[1] == 0xe9) ? 1 : instruction_at(binary, elf_address).size_bytes ?: 1;
}

static void search(const struct binary *binary, const GElf_Shdr *section, const uint64_t *hooks, hook_call_vec *calls)
{
	struct cursor code = image_bytes_at(binary, section->sh_addr);
	size_t end = MIN(code.left_bytes, section->sh_size);
	struct hook_call call = { .size_bytes = binary->header.e_machine == EM_X86_64 ? 5 : 4 };
	for (size_t at = 0; at + call.size_bytes <= end; at += step_bytes(binary, code.next + at, call.elf_address)) {
		call.elf_address = section->sh_addr + at;
		call.offset_bytes = section->sh_offset + at;
		uint64_t target = decode(binary, code.next + at, &call);
		for (call.kind = 0; target && call.kind < HOOK_KIND_COUNT; call.kind++)
			if (target == hooks[call.kind])
				vec_push(calls, call);
	}
}

bool hooks_find_calls(const struct binary *binary, hook_call_vec *calls)
{
	uint64_t hooks[HOOK_KIND_COUNT] = { symbol_table_own_address(binary, "__cyg_profile_func_enter"),
					    symbol_table_own_address(binary, "__cyg_profile_func_exit"),
					    symbol_table_own_address(binary, "__sanitizer_cov_trace_pc") };
	if (!hooks[HOOK_ENTER] && !hooks[HOOK_BLOCK])
		return false;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = image_next_section(binary, section, SHT_PROGBITS, &header));)
		if (header.sh_flags & SHF_EXECINSTR)
			search(binary, &header, hooks, calls);
	return true;
}

bool binary_calls_indirectly(const struct binary *binary, uint64_t elf_address)
{
	uint64_t target = instruction_call_target(binary, elf_address);
	if (target && binary_contains(binary, target))
		return false;
	// With -fno-plt, x86-64 calls another module's function by `call *slot(%rip)`.
	struct cursor code = image_bytes_at(binary, elf_address - 5);
	GElf_Shdr table;
	return binary->header.e_machine != EM_X86_64 || code.left_bytes < 6 || memcmp(code.next, "\xff\x15", 2) != 0 ||
	       !image_section(binary, ".got", &table) ||
	       elf_address + 1 + (uint64_t)word_at(code.next + 2) - table.sh_addr >= table.sh_size;
}

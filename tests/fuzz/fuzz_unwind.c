// The input is one function's rules, and also whole tables, a header and the stack.
#include "unwind/tables.h"

#include <stdlib.h>
#include <string.h>

enum {
	MAX_FUNCTIONS = 16,
	MAX_FRAMES = 16,
	START = 0x1000,
};

static bool locate(void *context, uint64_t live_address, struct unwind_code *code)
{
	*code = (struct unwind_code){ .tables = context, .elf_address = live_address % 0x10000 };
	return true;
}

static void walk(struct unwind_tables *tables, uint64_t pc, const uint8_t *stack, size_t stack_bytes)
{
	for (int machine = UNWIND_X86_64; machine <= UNWIND_AARCH64; machine++) {
		struct unwind_world world = { machine, locate, tables, NULL, 0, stack, stack_bytes, NULL };
		struct unwind_registers registers = { .pc = pc, .known = UINT32_MAX };
		struct unwind_frame frames[MAX_FRAMES];
		bool is_whole;
		if (!unwind_stack(&world, &registers, frames, MAX_FRAMES, &is_whole) || frames[0].live_address != pc)
			abort();
	}
}

static void walk_section(struct unwind_section section, const uint8_t *stack, size_t stack_bytes)
{
	struct unwind_index_entry index[MAX_FUNCTIONS];
	for (uint64_t at = 0;
	     section.index_count < MAX_FUNCTIONS && unwind_index_next(&section, &at, &index[section.index_count]);)
		section.index_count++;
	section.index = index;
	for (size_t i = 0; i < section.index_count; i++)
		walk(&(struct unwind_tables){ .eh_frame = section }, index[i].start + 0x80, stack, stack_bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
	static const char common[] = "\x0e\0\0\0\xff\xff\xff\xff\x01\0\x01\x78\x10\x0c\x07\x08\x90\x01";
	const uint64_t function[] = { size_bytes + 20, START, 0x100 };
	size_t common_bytes = sizeof common - 1;
	size_t wrapped_bytes = common_bytes + sizeof function + size_bytes;
	uint8_t *wrapped = malloc(wrapped_bytes);
	memcpy(wrapped, common, common_bytes);
	memcpy(wrapped + common_bytes, function, sizeof function);
	memcpy(wrapped + common_bytes + sizeof function, bytes, size_bytes);
	walk_section((struct unwind_section){ .bytes = wrapped, .size_bytes = wrapped_bytes, .is_debug_frame = true },
		     bytes, size_bytes);
	free(wrapped);

	struct unwind_section section = { .bytes = bytes, .size_bytes = size_bytes };
	walk_section(section, bytes, size_bytes);
	walk(&(struct unwind_tables){ .header = section, .eh_frame = section }, START, bytes, size_bytes);
	return 0;
}

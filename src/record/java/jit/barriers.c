// Finds the instructions of compiled code that order memory.
#include "base/memory.h"
#include "format/jit_file.h"
#include "record/java/jit/state.h"

#include <capstone.h>
#include <fnmatch.h>
#include <string.h>

enum ordering {
	ORDERS_NOTHING,
	ORDERS_AS_FENCE,
	ORDERS_AS_ATOMIC,
};

// The first that fits decides.
static const struct {
	const char *pattern;
	enum ordering ordering;
} orderings[] = {
#if defined(__aarch64__)
#define ARCHITECTURE CS_ARCH_ARM64, CS_MODE_ARM
	{ "d[ms]b *", ORDERS_AS_FENCE },   { "ldar*", ORDERS_AS_FENCE }, { "stlr*", ORDERS_AS_FENCE },
	{ "stlx[rp]*", ORDERS_AS_ATOMIC }, { "cas*", ORDERS_AS_ATOMIC }, { "swp*", ORDERS_AS_ATOMIC },
	{ "ldadd*", ORDERS_AS_ATOMIC },
#else
#define ARCHITECTURE CS_ARCH_X86, CS_MODE_64
	// HotSpot's fence is a locked addition of nothing, below the top of the stack.
	{ "lock add dword ptr \\[rsp*], 0", ORDERS_AS_FENCE },
	{ "[lms]fence*", ORDERS_AS_FENCE },
	{ "lock *", ORDERS_AS_ATOMIC },
	{ "xchg *ptr*", ORDERS_AS_ATOMIC },
#endif
};

// Disassembly is slow, and most code lacks the bytes that any of those needs.
static bool may_order(const uint8_t *code, size_t size_bytes)
{
#if defined(__aarch64__)
	return code && size_bytes;
#else
	for (size_t i = 0; i < size_bytes; i++)
		if (code[i] == 0xf0 || code[i] == 0x86 || code[i] == 0x87 ||
		    (i && code[i - 1] == 0x0f && code[i] == 0xae))
			return true;
	return false;
#endif
}

static enum ordering ordering_of(const char *instruction)
{
	for (size_t i = 0; i < COUNT_OF(orderings); i++)
		if (fnmatch(orderings[i].pattern, instruction, 0) == 0)
			return orderings[i].ordering;
	return ORDERS_NOTHING;
}

static void consider(struct jit_reading *reading, const struct compiled *compiled, const cs_insn *instruction,
		     uint64_t site)
{
	char text[sizeof instruction->mnemonic + sizeof instruction->op_str];
	stpcpy(stpcpy(stpcpy(text, instruction->mnemonic), *instruction->op_str ? " " : ""), instruction->op_str);
	enum ordering ordering = ordering_of(text);
	if (!ordering)
		return;
	// An interrupt waits for the instruction, so its samples have the address of the next.
	uint32_t number = (uint32_t)reading->barriers.count + 1;
	struct record_barrier barrier = {
		.key = map_pair(reading->jvm->pid, number),
		.compilation = compiled->record.key,
		.site = jvm_site_method(site) ? methods_frame(&reading->jvm->methods, reading->tracker, site)
					      : compiled->record.method,
		.offset = instruction->address - compiled->code_address,
		.instruction = text,
		.atomic = ordering == ORDERS_AS_ATOMIC,
	};
	map_set(&reading->barriers, barrier.compilation, instruction->address + instruction->size, barrier.key);
	tracker_put(reading->tracker, &(struct record){ .kind = RECORD_BARRIER, .barrier = barrier });
}

// Each place ends at an instruction's end, so one that Capstone does not know spoils only the rest of its place.
void jit_put_barriers(struct jit_reading *reading, const struct compiled *compiled)
{
	csh capstone;
	if (!compiled->code.left_bytes || cs_open(ARCHITECTURE, &capstone) != CS_ERR_OK)
		return;
	cs_insn *instruction = cs_malloc(capstone);
	struct cursor places = compiled->places;
	for (uint64_t offset = 0; instruction && offset < compiled->code.left_bytes;) {
		struct jit_place place = { .offset = cursor_u64(&places) };
		place.site = cursor_u64(&places);
		uint64_t end =
			places.overrun ? compiled->code.left_bytes : MIN(place.offset, compiled->code.left_bytes);
		const uint8_t *next = compiled->code.next + offset;
		size_t left_bytes = compiled->code.left_bytes - offset;
		uint64_t address = compiled->code_address + offset;
		bool is_suspect = offset < end && may_order(next, end - offset);
		while (is_suspect && address - compiled->code_address < end &&
		       cs_disasm_iter(capstone, &next, &left_bytes, &address, instruction))
			consider(reading, compiled, instruction, place.site);
		offset = MAX(address - compiled->code_address, end);
	}
	if (instruction)
		cs_free(instruction, 1);
	cs_close(&capstone);
}

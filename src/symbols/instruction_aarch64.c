// The encodings are those of the A64 index in Arm's Architecture Reference Manual.
#include "base/memory.h"
#include "symbols/instruction.h"

// Which fields of an instruction name registers.
enum {
	WRITES_D = 1,
	READS_N = 2,
	READS_M = 4,
	LOADS = 8,
};

static const struct pattern {
	uint32_t mask, bits;
	enum effect effect;
	uint8_t fields;
	uint8_t distance_shift, distance_bits;
} patterns[] = {
	{ 0xffffffff, 0xd503203f, EFFECT_PAUSE, 0, 0, 0 },                                      // yield
	{ 0xffffffff, 0xd503205f, EFFECT_PAUSE, 0, 0, 0 },                                      // wfe
	{ 0xfffff0ff, 0xd50330df, EFFECT_PAUSE, 0, 0, 0 },                                      // isb
	{ 0xfffff01f, 0xd503201f, EFFECT_COMPUTE, 0, 0, 0 },                                    // nop, bti
	{ 0xfc000000, 0x14000000, EFFECT_JUMP, 0, 0, 26 },                                      // b
	{ 0xff000010, 0x54000000, EFFECT_BRANCH, 0, 5, 19 },                                    // b.cond
	{ 0x7e000000, 0x34000000, EFFECT_BRANCH, 0, 5, 19 },                                    // cbz, cbnz
	{ 0x7e000000, 0x36000000, EFFECT_BRANCH, 0, 5, 14 },                                    // tbz, tbnz
	{ 0x3ffffc00, 0x38bfc000, EFFECT_COMPUTE, LOADS | WRITES_D | READS_N, 0, 0 },           // ldapr
	{ 0x3f200c00, 0x38200000, EFFECT_ATOMIC, 0, 0, 0 },                                     // ldadd, swp and kin
	{ 0x3fa07c00, 0x08a07c00, EFFECT_ATOMIC, 0, 0, 0 },                                     // cas
	{ 0x3fc00000, 0x08000000, EFFECT_ATOMIC, 0, 0, 0 },                                     // stxr, stlxr
	{ 0x3f600000, 0x08400000, EFFECT_COMPUTE, LOADS | WRITES_D | READS_N, 0, 0 },           // ldar, ldxr
	{ 0x3fc00000, 0x39400000, EFFECT_COMPUTE, LOADS | WRITES_D | READS_N, 0, 0 },           // ldr with a constant
	{ 0x3fe00c00, 0x38400000, EFFECT_COMPUTE, LOADS | WRITES_D | READS_N, 0, 0 },           // ldur
	{ 0x3fe00c00, 0x38600800, EFFECT_COMPUTE, LOADS | WRITES_D | READS_N | READS_M, 0, 0 }, // ldr with an index
	{ 0x1f000000, 0x10000000, EFFECT_COMPUTE, WRITES_D, 0, 0 },                             // adr, adrp
	{ 0x1f800000, 0x11000000, EFFECT_COMPUTE, WRITES_D | READS_N, 0, 0 },                   // add, sub, cmp
	{ 0x1f800000, 0x12000000, EFFECT_COMPUTE, WRITES_D | READS_N, 0, 0 },                   // and, orr, tst
	{ 0x1e000000, 0x0a000000, EFFECT_COMPUTE, WRITES_D | READS_N | READS_M, 0, 0 }, // The same, of registers
};

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
	uint64_t sign = UINT64_C(1) << (bits - 1);
	return ((value & (2 * sign - 1)) ^ sign) - sign;
}

// Number 31 is the zero register, or the stack pointer, which a short loop does not change.
static uint32_t register_bit(uint32_t word, unsigned shift, bool is_used)
{
	return is_used ? (UINT32_C(1) << (word >> shift & 31)) & INT32_MAX : 0;
}

struct instruction instruction_decode_aarch64(struct cursor code, uint64_t elf_address)
{
	uint32_t word = cursor_u32(&code);
	struct instruction instruction = { .size_bytes = code.overrun || elf_address % 4 ? 0 : 4 };
	for (size_t i = 0; instruction.size_bytes && i < COUNT_OF(patterns); i++) {
		const struct pattern *pattern = &patterns[i];
		if ((word & pattern->mask) != pattern->bits)
			continue;
		instruction.effect = pattern->effect;
		instruction.loads = pattern->fields & LOADS;
		instruction.written = register_bit(word, 0, pattern->fields & WRITES_D);
		instruction.read = register_bit(word, 5, pattern->fields & READS_N) |
				   register_bit(word, 16, pattern->fields & READS_M);
		if (pattern->distance_bits)
			instruction.target =
				elf_address + 4 * sign_extend(word >> pattern->distance_shift, pattern->distance_bits);
		break;
	}
	return instruction;
}

// adrp x16, PAGE; ldr x17, [x16, OFFSET]
uint64_t instruction_stub_slot_aarch64(struct cursor stub, uint64_t elf_address)
{
	uint32_t adrp = cursor_u32(&stub);
	uint32_t ldr = cursor_u32(&stub);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	uint64_t pages = sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
	return ((elf_address >> 12) + pages) * 4096 + (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

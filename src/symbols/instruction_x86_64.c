// The length of any instruction, and the effect of a few. The tables follow the opcode maps in volume 2, appendix A
// of Intel's Software Developer's Manual.
#include "symbols/instruction.h"

// What follows an opcode:
//   . nothing     m ModRM       b one byte      B ModRM and one byte
//   w two bytes   d four bytes  z two or four   Z ModRM and two or four
//   e three       a eight       v up to eight   g ModRM, and a constant if it is `test`
//   p it is a prefix            x it is invalid, or leads to another map
// clang-format off
static const char first_map[] =
	"mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
	"pppppppppppppppp" "................" "xxxmppppzZbB...." "bbbbbbbbbbbbbbbb"
	"BZxBmmmmmmmmmmmm" "..........x....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
	"BBw.xxBZe.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbddxb...." "p.pp..gg......mm";
static const char second_map[] =
	"mmmmx.....x.xm.x" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.xxxxxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
	"dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBmxx...mBmmm" "mmmmmmmmmmBmmmmm"
	"mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
// clang-format on

enum {
	MAX_INSTRUCTION_BYTES = 15,
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
	ESCAPED = 0x100,  // Added to an opcode of the second map.
	EXTENDED = 0x200, // Stands for every opcode of a later map, and for those of vector instructions.
};

struct parts {
	bool is_locked, is_repeated, is_16_bit;
	uint8_t rex;
	unsigned opcode;
	unsigned extension; // ModRM's middle field.
	bool has_memory, is_relative;
	uint32_t register_bit, operand_bits; // The operand's register, or those that make its address.
	int64_t displacement, constant;
};

static int64_t read_signed(struct cursor *code, unsigned size_bytes)
{
	uint64_t sign = UINT64_C(1) << (8 * size_bytes - 1);
	return (int64_t)((cursor_number(code, size_bytes) ^ sign) - sign);
}

static char form_in_map(unsigned map, uint8_t opcode)
{
	if (map == 1)
		return second_map[opcode];
	return map == 3 ? 'B' : 'm';
}

// Reads the prefixes and the opcode, and returns the letter for what follows.
static char read_opcode(struct cursor *code, struct parts *parts)
{
	uint8_t byte = cursor_u8(code);
	for (; first_map[byte] == 'p'; byte = cursor_u8(code)) {
		parts->is_locked |= byte == 0xf0;
		parts->is_repeated |= byte == 0xf3;
		parts->is_16_bit |= byte == 0x66;
		parts->rex = byte >> 4 == 4 ? byte : 0;
	}
	parts->opcode = EXTENDED;
	if (byte == 0xc5 || byte == 0xc4 || byte == 0x62) { // VEX of two and of three bytes, and EVEX.
		unsigned payload = (unsigned)cursor_number(code, byte == 0x62 ? 3 : 0xc6 - byte);
		return form_in_map(byte == 0xc5 ? 1 : payload & 7, cursor_u8(code));
	}
	if (byte != 0x0f) {
		parts->opcode = byte;
		return first_map[byte];
	}
	byte = cursor_u8(code);
	if (byte == 0x38 || byte == 0x3a)
		return form_in_map(byte == 0x38 ? 2 : 3, cursor_u8(code));
	parts->opcode = ESCAPED + byte;
	return second_map[byte];
}

static uint32_t bit_of(const struct parts *parts, unsigned field, unsigned rex_bit)
{
	return UINT32_C(1) << ((field & 7) + (parts->rex & rex_bit ? 8 : 0));
}

static void read_operands(struct cursor *code, struct parts *parts)
{
	uint8_t modrm = cursor_u8(code);
	unsigned mode = modrm >> 6;
	unsigned base = modrm & 7;
	parts->extension = modrm >> 3 & 7;
	parts->register_bit = bit_of(parts, parts->extension, REX_R);
	parts->has_memory = mode != 3;
	parts->is_relative = mode == 0 && base == 5;
	if (parts->has_memory && base == 4) {
		uint8_t sib = cursor_u8(code);
		parts->operand_bits = bit_of(parts, sib >> 3, REX_X) & ~(1U << 4); // The stack pointer means no index.
		base = sib & 7;
	}
	bool has_base = mode != 0 || base != 5;
	if (has_base)
		parts->operand_bits |= bit_of(parts, base, REX_B);
	if (mode == 1 || mode == 2 || !has_base)
		parts->displacement = read_signed(code, mode == 1 ? 1 : 4);
}

static unsigned constant_bytes(char form, const struct parts *parts)
{
	unsigned natural_bytes = parts->is_16_bit && !(parts->rex & REX_W) ? 2 : 4;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'a':
		return 8;
	case 'z':
	case 'Z':
		return natural_bytes;
	case 'v':
		return parts->rex & REX_W ? 8 : natural_bytes;
	case 'g':
		if (parts->extension > 1)
			return 0;
		return parts->opcode == 0xf6 ? 1 : natural_bytes;
	default:
		return 0;
	}
}

static struct instruction compute(const struct parts *parts, uint32_t read, uint32_t written)
{
	return (struct instruction){
		.effect = EFFECT_COMPUTE,
		.loads = parts->has_memory,
		.read = read | parts->operand_bits,
		.written = written,
	};
}

// An operation whose result, unless it only compares, goes to the ModRM operand.
static struct instruction update_operand(const struct parts *parts, uint32_t read, bool only_compares)
{
	if (only_compares)
		return compute(parts, read, 0);
	return parts->has_memory ? (struct instruction){ 0 } : compute(parts, read, parts->operand_bits);
}

// add, or, adc, sbb, and, sub, xor and cmp, in the six forms that each has.
static struct instruction arithmetic(const struct parts *parts)
{
	bool only_compares = parts->opcode >> 3 == 7;
	unsigned form = parts->opcode & 7;
	if (form < 2)
		return update_operand(parts, parts->register_bit, only_compares);
	uint32_t result = form < 4 ? parts->register_bit : 1;
	return compute(parts, result, only_compares ? 0 : result);
}

static struct instruction classify(const struct parts *parts)
{
	if (parts->has_memory && (parts->is_locked || parts->opcode == 0x86 || parts->opcode == 0x87))
		return (struct instruction){ .effect = EFFECT_ATOMIC };
	switch (parts->opcode) {
	case 0x00 ... 0x3d:
		return arithmetic(parts);
	case 0x80 ... 0x83:
		return update_operand(parts, 0, parts->extension == 7);
	case 0x84: // test
	case 0x85:
	case 0xa8:
	case 0xa9:
		return compute(parts, 0, 0);
	case 0xf6:
	case 0xf7:
		return parts->extension == 0 ? compute(parts, 0, 0) : (struct instruction){ 0 };
	case 0xff: // inc and dec
		return parts->extension < 2 ? update_operand(parts, 0, false) : (struct instruction){ 0 };
	case 0x89: // mov between registers
		if (parts->has_memory)
			return (struct instruction){ 0 };
		return (struct instruction){ .effect = EFFECT_COMPUTE,
					     .read = parts->register_bit,
					     .written = parts->operand_bits };
	case 0x63: // mov to a register, perhaps widening
	case 0x8a:
	case 0x8b:
	case ESCAPED + 0xb6:
	case ESCAPED + 0xb7:
	case ESCAPED + 0xbe:
	case ESCAPED + 0xbf:
		return compute(parts, 0, parts->register_bit);
	case 0x90: // nop, unless it exchanges r8
		if (parts->rex)
			return (struct instruction){ 0 };
		return (struct instruction){ .effect = parts->is_repeated ? EFFECT_PAUSE : EFFECT_COMPUTE };
	case ESCAPED + 0x1e: // endbr64 and the long nop
	case ESCAPED + 0x1f:
		return (struct instruction){ .effect = EFFECT_COMPUTE };
	case 0x70 ... 0x7f:
	case ESCAPED + 0x80 ... ESCAPED + 0x8f:
		return (struct instruction){ .effect = EFFECT_BRANCH };
	case 0xe9:
	case 0xeb:
		return (struct instruction){ .effect = EFFECT_JUMP };
	default:
		return (struct instruction){ 0 };
	}
}

struct instruction instruction_decode_x86_64(struct cursor code, uint64_t elf_address)
{
	if (code.left_bytes > MAX_INSTRUCTION_BYTES)
		code.left_bytes = MAX_INSTRUCTION_BYTES;
	size_t available_bytes = code.left_bytes;
	struct parts parts = { 0 };
	char form = read_opcode(&code, &parts);
	if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
		read_operands(&code, &parts);
	unsigned size_bytes = constant_bytes(form, &parts);
	if (size_bytes)
		parts.constant = read_signed(&code, size_bytes);
	if (form == 'x' || code.overrun)
		return (struct instruction){ 0 };

	struct instruction instruction = classify(&parts);
	instruction.size_bytes = (unsigned)(available_bytes - code.left_bytes);
	uint64_t next = elf_address + instruction.size_bytes;
	if (instruction.effect == EFFECT_JUMP || instruction.effect == EFFECT_BRANCH)
		instruction.target = next + (uint64_t)parts.constant;
	if (parts.opcode == 0xff && parts.extension == 4 && parts.is_relative)
		instruction.slot = next + (uint64_t)parts.displacement;
	return instruction;
}

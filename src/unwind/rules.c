#include "unwind/rules.h"

enum {
	CFA_NOP = 0x00,
	CFA_SET_LOC = 0x01,
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2 = 0x03,
	CFA_ADVANCE_LOC4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_UNDEFINED = 0x07,
	CFA_SAME_VALUE = 0x08,
	CFA_REGISTER = 0x09,
	CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE = 0x0b,
	CFA_DEF_CFA = 0x0c,
	CFA_DEF_CFA_REGISTER = 0x0d,
	CFA_DEF_CFA_OFFSET = 0x0e,
	CFA_DEF_CFA_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET_EXTENDED_SF = 0x11,
	CFA_DEF_CFA_SF = 0x12,
	CFA_DEF_CFA_OFFSET_SF = 0x13,
	CFA_VAL_OFFSET = 0x14,
	CFA_VAL_OFFSET_SF = 0x15,
	CFA_VAL_EXPRESSION = 0x16,
	CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_NEGATE_RA_STATE = 0x2d,
	CFA_GNU_ARGS_SIZE = 0x2e,
	// These three keep an operand in their low bits.
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_OPERAND_BITS = 0x3f,
	MAX_REMEMBERED = 4, // Compilers use one.
};

// Any fault is marked as an overrun of `program`.
struct interpreter {
	const struct unwind_entry *entry;
	struct cursor program;
	uint64_t location;
	struct unwind_rules *rules;
	struct unwind_rules initial, remembered[MAX_REMEMBERED];
	size_t remembered_count;
};

static int32_t narrow(struct interpreter *self, uint64_t value)
{
	if ((uint64_t)(int32_t)value != value)
		self->program.overrun = true;
	return (int32_t)value;
}

static int32_t read_plain(struct interpreter *self)
{
	return narrow(self, cursor_uleb(&self->program));
}

static int32_t read_factored(struct interpreter *self, bool is_signed)
{
	return narrow(self, cursor_leb(&self->program, is_signed) * (uint64_t)self->entry->data_factor);
}

static int32_t read_expression(struct interpreter *self)
{
	int32_t offset_bytes = narrow(self, (uint64_t)(self->program.next - self->entry->section->bytes));
	cursor_take(&self->program, cursor_uleb(&self->program));
	return offset_bytes;
}

static struct unwind_rule read_rule(struct interpreter *self, uint8_t opcode, uint64_t number)
{
	switch (opcode) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		return (struct unwind_rule){ RULE_AT_OFFSET, read_factored(self, opcode == CFA_OFFSET_EXTENDED_SF) };
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		return (struct unwind_rule){ RULE_IS_OFFSET, read_factored(self, opcode == CFA_VAL_OFFSET_SF) };
	case CFA_RESTORE_EXTENDED:
		return self->initial.registers[number % UNWIND_REGISTER_COUNT];
	case CFA_UNDEFINED:
		return (struct unwind_rule){ RULE_UNDEFINED, 0 };
	case CFA_REGISTER:
		return (struct unwind_rule){ RULE_IN_REGISTER, read_plain(self) };
	case CFA_EXPRESSION:
		return (struct unwind_rule){ RULE_AT_EXPRESSION, read_expression(self) };
	case CFA_VAL_EXPRESSION:
		return (struct unwind_rule){ RULE_IS_EXPRESSION, read_expression(self) };
	default:
		self->program.overrun |= opcode != CFA_SAME_VALUE;
		return (struct unwind_rule){ RULE_SAME, 0 };
	}
}

// The rules for vector registers are read and dropped.
static void set_rule(struct interpreter *self, uint8_t opcode, uint64_t number)
{
	struct unwind_rule rule = read_rule(self, opcode, number);
	if (number < UNWIND_REGISTER_COUNT)
		self->rules->registers[number] = rule;
}

static void set_cfa(struct interpreter *self, uint8_t opcode)
{
	struct unwind_rules *rules = self->rules;
	if (opcode == CFA_DEF_CFA_EXPRESSION) {
		rules->cfa_is_expression = true;
		rules->cfa_expression = read_expression(self);
	}
	if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_REGISTER) {
		rules->cfa_is_expression = false;
		rules->cfa_register = read_plain(self);
	}
	if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
		rules->cfa_offset_bytes = read_plain(self);
	if (opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_OFFSET_SF)
		rules->cfa_offset_bytes = read_factored(self, true);
}

static void execute_extended(struct interpreter *self, uint8_t opcode)
{
	struct cursor *program = &self->program;
	switch (opcode) {
	case CFA_NOP:
	case CFA_NEGATE_RA_STATE: // The walk strips the signature from every return address, signed or not.
	case CFA_NEGATE_RA_STATE_WITH_PC:
		break;
	case CFA_GNU_ARGS_SIZE:
		cursor_uleb(program);
		break;
	case CFA_SET_LOC:
		self->location = unwind_read_pointer(self->entry->section, program, self->entry->pointer_encoding);
		break;
	case CFA_ADVANCE_LOC1:
	case CFA_ADVANCE_LOC2:
	case CFA_ADVANCE_LOC4:
		self->location += cursor_number(program, 1U << (opcode - CFA_ADVANCE_LOC1)) * self->entry->code_factor;
		break;
	case CFA_REMEMBER_STATE:
		if (self->remembered_count < MAX_REMEMBERED)
			self->remembered[self->remembered_count++] = *self->rules;
		else
			program->overrun = true;
		break;
	case CFA_RESTORE_STATE:
		if (self->remembered_count)
			*self->rules = self->remembered[--self->remembered_count];
		else
			program->overrun = true;
		break;
	case CFA_DEF_CFA:
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_REGISTER:
	case CFA_DEF_CFA_OFFSET:
	case CFA_DEF_CFA_OFFSET_SF:
	case CFA_DEF_CFA_EXPRESSION:
		set_cfa(self, opcode);
		break;
	default:
		set_rule(self, opcode, cursor_uleb(program));
	}
}

static bool run(struct interpreter *self, struct cursor program, uint64_t elf_address)
{
	self->program = program;
	while (self->program.left_bytes && !self->program.overrun && self->location <= elf_address) {
		uint8_t opcode = cursor_u8(&self->program);
		uint8_t operand = opcode & CFA_OPERAND_BITS;
		if (opcode >= CFA_RESTORE)
			set_rule(self, CFA_RESTORE_EXTENDED, operand);
		else if (opcode >= CFA_OFFSET)
			set_rule(self, CFA_OFFSET_EXTENDED, operand);
		else if (opcode >= CFA_ADVANCE_LOC)
			self->location += operand * self->entry->code_factor;
		else
			execute_extended(self, opcode);
	}
	return !self->program.overrun;
}

bool unwind_rules_at(const struct unwind_entry *entry, uint64_t elf_address, struct unwind_rules *rules)
{
	*rules = (struct unwind_rules){ .cfa_register = -1 };
	struct interpreter self = { .entry = entry, .location = entry->range.start, .rules = rules };
	if (!run(&self, entry->common_program, elf_address))
		return false;
	self.initial = *rules;
	return run(&self, entry->program, elf_address) &&
	       (rules->cfa_is_expression || (uint32_t)rules->cfa_register < UNWIND_REGISTER_COUNT);
}

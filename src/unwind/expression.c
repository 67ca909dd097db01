#include "unwind/expression.h"

#include "base/cursor.h"

enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08, // Then the signed one, and the pairs for 2, 4 and 8 bytes.
	OP_CONST8S = 0x0f,
	OP_CONSTU = 0x10,
	OP_CONSTS = 0x11,
	OP_DUP = 0x12,
	OP_DROP = 0x13,
	OP_OVER = 0x14,
	OP_PICK = 0x15,
	OP_SWAP = 0x16,
	OP_AND = 0x1a,
	OP_MINUS = 0x1c,
	OP_MUL = 0x1e,
	OP_NEG = 0x1f,
	OP_NOT = 0x20,
	OP_OR = 0x21,
	OP_PLUS = 0x22,
	OP_PLUS_UCONST = 0x23,
	OP_SHL = 0x24,
	OP_SHR = 0x25,
	OP_XOR = 0x27,
	OP_BRA = 0x28,
	OP_EQ = 0x29,
	OP_GE = 0x2a,
	OP_GT = 0x2b,
	OP_LE = 0x2c,
	OP_LT = 0x2d,
	OP_NE = 0x2e,
	OP_SKIP = 0x2f,
	OP_LIT0 = 0x30,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_BREGX = 0x92,
	OP_NOP = 0x96,
	MAX_DEPTH = 16,
	MAX_STEPS = 256, // Branches can loop.
};

// Any fault is marked as an overrun of `program`.
struct evaluator {
	const struct unwind_walk *walk;
	struct cursor whole, program;
	uint64_t stack[MAX_DEPTH];
	size_t depth;
};

static bool require(struct evaluator *self, bool condition)
{
	self->program.overrun |= !condition;
	return condition;
}

static void push(struct evaluator *self, uint64_t value)
{
	if (require(self, self->depth < MAX_DEPTH))
		self->stack[self->depth++] = value;
}

static uint64_t pop(struct evaluator *self)
{
	return require(self, self->depth > 0) ? self->stack[--self->depth] : 0;
}

static void pick(struct evaluator *self, size_t below_top)
{
	if (require(self, below_top < self->depth))
		push(self, self->stack[self->depth - 1 - below_top]);
}

static void push_constant(struct evaluator *self, unsigned variant)
{
	unsigned size_bytes = 1U << (variant / 2);
	uint64_t sign = variant % 2 ? UINT64_C(1) << (8 * size_bytes - 1) : 0;
	push(self, (cursor_number(&self->program, size_bytes) ^ sign) - sign);
}

static void push_register(struct evaluator *self, uint64_t number)
{
	// On x86-64, the return address's column stands for the instruction pointer: the rule for the PLT reads it.
	uint64_t value = self->walk->registers.pc;
	if (self->walk->world->machine != UNWIND_X86_64 || number != UNWIND_X86_64_RA)
		require(self, unwind_read_register(&self->walk->registers, number, &value));
	push(self, value + (uint64_t)cursor_sleb(&self->program));
}

static void branch(struct evaluator *self, bool is_taken)
{
	int16_t distance_bytes = (int16_t)cursor_u16(&self->program);
	if (!is_taken || self->program.overrun)
		return;
	uint64_t target_bytes = self->whole.left_bytes - self->program.left_bytes + (uint64_t)distance_bytes;
	self->program = self->whole;
	cursor_take(&self->program, target_bytes);
}

static uint64_t combine(struct evaluator *self, uint8_t opcode, uint64_t a, uint64_t b)
{
	switch (opcode) {
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_PLUS:
		return a + b;
	case OP_MINUS:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_SHL:
		return b < 64 ? a << b : 0;
	case OP_SHR:
		return b < 64 ? a >> b : 0;
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_GE:
		return (int64_t)a >= (int64_t)b;
	case OP_GT:
		return (int64_t)a > (int64_t)b;
	case OP_LE:
		return (int64_t)a <= (int64_t)b;
	case OP_LT:
		return (int64_t)a < (int64_t)b;
	case OP_SWAP:
		push(self, b);
		return a;
	default:
		return require(self, false);
	}
}

static void execute(struct evaluator *self, uint8_t opcode)
{
	uint64_t value = 0;
	switch (opcode) {
	case OP_LIT0 ... OP_LIT31:
		push(self, opcode - OP_LIT0);
		break;
	case OP_CONST1U ... OP_CONST8S:
		push_constant(self, opcode - OP_CONST1U);
		break;
	case OP_CONSTU:
	case OP_CONSTS:
		push(self, cursor_leb(&self->program, opcode == OP_CONSTS));
		break;
	case OP_BREG0 ... OP_BREG31:
		push_register(self, opcode - OP_BREG0);
		break;
	case OP_BREGX:
		push_register(self, cursor_uleb(&self->program));
		break;
	case OP_DEREF:
		require(self, unwind_read_stack(self->walk, pop(self), &value));
		push(self, value);
		break;
	case OP_DUP:
	case OP_OVER:
		pick(self, opcode == OP_OVER);
		break;
	case OP_PICK:
		pick(self, cursor_u8(&self->program));
		break;
	case OP_DROP:
		pop(self);
		break;
	case OP_NEG:
	case OP_NOT:
		push(self, ~pop(self) + (opcode == OP_NEG));
		break;
	case OP_PLUS_UCONST:
		value = cursor_uleb(&self->program);
		push(self, pop(self) + value);
		break;
	case OP_SKIP:
	case OP_BRA:
		branch(self, opcode == OP_SKIP || pop(self));
		break;
	case OP_NOP:
		break;
	default:
		value = pop(self);
		push(self, combine(self, opcode, pop(self), value));
	}
}

bool unwind_evaluate(const struct unwind_walk *walk, const struct unwind_section *section, size_t offset_bytes,
		     const uint64_t *cfa, uint64_t *result)
{
	struct cursor cursor = cursor_over(section->bytes, section->size_bytes);
	cursor_take(&cursor, offset_bytes);
	uint64_t size_bytes = cursor_uleb(&cursor);
	struct cursor program = cursor_over(cursor_take(&cursor, size_bytes), size_bytes);
	if (cursor.overrun)
		return false;
	struct evaluator self = { .walk = walk, .whole = program, .program = program };
	if (cfa)
		push(&self, *cfa);
	for (int steps = 0; self.program.left_bytes && require(&self, steps < MAX_STEPS) && !self.program.overrun;
	     steps++)
		execute(&self, cursor_u8(&self.program));
	*result = pop(&self);
	return !self.program.overrun;
}

#include "symbols/watch/location.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_STACK = 64,
	MAX_STEPS = 1000, // An expression may jump backwards.
};

#define WHOLE_BITS (UINT64_C(1) << 40)

struct location_source location_source_at(Dwarf_Die *die, unsigned attribute, uint64_t elf_address)
{
	struct location_source source = { 0 };
	// A copy of a function inherits its original's constants, but never its locations.
	if (!dwarf_attr(die, attribute, &source.attribute)) {
		source.is_constant =
			attribute == DW_AT_location && dwarf_attr_integrate(die, DW_AT_const_value, &source.attribute);
		return source;
	}
	Dwarf_Block block;
	source.is_listed = dwarf_formblock(&source.attribute, &block) != 0;
	int found = dwarf_getlocation_addr(&source.attribute, elf_address, &source.operations, &source.count, 1);
	source.is_unreadable = found < 0;
	source.count = found > 0 ? source.count : 0;
	return source;
}

// Without a size it is of DWARF's generic type: as wide as an address, and signed or not as each operation needs.
struct number {
	uint64_t bits;
	uint8_t size_bits;
	bool is_signed;
};

struct machine {
	const struct location_source *source;
	const struct location_world *world;
	struct number stack[MAX_STACK];
	size_t depth, next;
	struct piece piece;
	bool has_piece; // An operation has said what the piece is; otherwise it lies at the address on the stack.
};

static void fail(struct machine *machine, enum presence presence)
{
	if (machine->piece.presence == PRESENCE_KNOWN)
		machine->piece.presence = presence;
}

static void push_typed(struct machine *machine, uint64_t bits, struct number type)
{
	type.bits = bits_extended(bits, type.size_bits, type.is_signed);
	if (machine->depth < MAX_STACK)
		machine->stack[machine->depth++] = type;
	else
		fail(machine, PRESENCE_OUT_OF_REACH);
}

static void push(struct machine *machine, uint64_t bits)
{
	push_typed(machine, bits, (struct number){ 0 });
}

static struct number peek(struct machine *machine, uint64_t below)
{
	if (below < machine->depth)
		return machine->stack[machine->depth - 1 - below];
	fail(machine, PRESENCE_OUT_OF_REACH);
	return (struct number){ 0 };
}

static struct number pop(struct machine *machine)
{
	struct number top = peek(machine, 0);
	machine->depth -= machine->depth > 0;
	return top;
}

static void push_again(struct machine *machine, struct number number)
{
	push_typed(machine, number.bits, number);
}

static uint64_t ask(struct machine *machine, enum location_question question, uint64_t subject)
{
	const struct location_world *world = machine->world;
	uint64_t value = 0;
	fail(machine, world->ask ? world->ask(world->context, question, subject, &value) : PRESENCE_OUT_OF_REACH);
	return value;
}

static uint64_t load(struct machine *machine, uint64_t size_bytes)
{
	struct watch_memory memory = machine->world->memory;
	uint64_t address = pop(machine).bits;
	uint64_t value = 0;
	if (size_bytes > sizeof value || !memory.read(memory.context, address, &value, size_bytes))
		fail(machine, PRESENCE_OUT_OF_REACH);
	return value;
}

// libdw's functions take the attribute as if they might change it.
static Dwarf_Attribute *attribute_of(const struct machine *machine)
{
	return (Dwarf_Attribute *)&machine->source->attribute;
}

// Arithmetic on reals and on wider integers is not done.
static struct number type_of(struct machine *machine, const Dwarf_Op *operation)
{
	Dwarf_Die type;
	Dwarf_Attribute attribute;
	Dwarf_Word encoding = 0;
	int size_bytes =
		dwarf_getlocation_die(attribute_of(machine), operation, &type) == 0 ? dwarf_bytesize(&type) : 0;
	if (size_bytes <= 0 || size_bytes > 8 ||
	    dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding) != 0 || encoding == DW_ATE_float)
		fail(machine, PRESENCE_OUT_OF_REACH);
	return (struct number){ .size_bits = (uint8_t)(8 * (unsigned)size_bytes),
				.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char };
}

static uint64_t indexed_number(struct machine *machine, const Dwarf_Op *operation)
{
	Dwarf_Attribute entry;
	uint64_t value = 0;
	if (dwarf_getlocation_attr(attribute_of(machine), operation, &entry) != 0 ||
	    (dwarf_formaddr(&entry, &value) != 0 && dwarf_formudata(&entry, &value) != 0))
		fail(machine, PRESENCE_OUT_OF_REACH);
	return value;
}

// A linker gives a variable that it discarded the address 0.
static void push_address(struct machine *machine, uint64_t elf_address)
{
	if (!elf_address)
		fail(machine, PRESENCE_OPTIMISED_AWAY);
	push(machine, elf_address + machine->world->bias_bytes);
}

static uint64_t entry_value(struct machine *machine, const Dwarf_Op *operation)
{
	Dwarf_Attribute inner;
	Dwarf_Op *operations;
	size_t count;
	if (dwarf_getlocation_attr(attribute_of(machine), operation, &inner) == 0 &&
	    dwarf_getlocation(&inner, &operations, &count) == 0 && count == 1) {
		if (operations->atom >= DW_OP_reg0 && operations->atom <= DW_OP_reg31)
			return ask(machine, ASK_ENTRY_REGISTER, operations->atom - DW_OP_reg0);
		if (operations->atom == DW_OP_regx)
			return ask(machine, ASK_ENTRY_REGISTER, operations->number);
	}
	fail(machine, PRESENCE_OPTIMISED_AWAY);
	return 0;
}

static uint64_t parameter_value(struct machine *machine, const Dwarf_Op *operation)
{
	Dwarf_Die parameter;
	if (dwarf_getlocation_die(attribute_of(machine), operation, &parameter) == 0)
		return ask(machine, ASK_PARAMETER, (uintptr_t)parameter.addr);
	fail(machine, PRESENCE_OPTIMISED_AWAY);
	return 0;
}

static uint64_t divide(struct machine *machine, uint64_t a, uint64_t b, bool is_signed, bool wants_remainder)
{
	if (!b) {
		fail(machine, PRESENCE_OUT_OF_REACH);
		return 0;
	}
	if (!is_signed)
		return wants_remainder ? a % b : a / b;
	if (b == UINT64_MAX)
		return wants_remainder ? 0 : -a;
	return (uint64_t)(wants_remainder ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b);
}

static bool compare(unsigned atom, struct number a, struct number b)
{
	uint64_t flip = !a.size_bits || a.is_signed ? UINT64_C(1) << 63 : 0;
	bool is_less = (a.bits ^ flip) < (b.bits ^ flip);
	if (a.bits == b.bits)
		return atom == DW_OP_eq || atom == DW_OP_le || atom == DW_OP_ge;
	return atom == DW_OP_ne ||
	       (is_less ? atom == DW_OP_lt || atom == DW_OP_le : atom == DW_OP_gt || atom == DW_OP_ge);
}

static uint64_t combine(struct machine *machine, unsigned atom, struct number left, uint64_t b)
{
	uint64_t a = left.bits;
	switch (atom) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		return divide(machine, a, b, !left.size_bits || left.is_signed, false);
	case DW_OP_mod:
		return divide(machine, a, b, left.is_signed, true);
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? bits_extended(a, left.size_bits, false) >> b : 0;
	case DW_OP_shra:
		return (uint64_t)((int64_t)bits_extended(a, left.size_bits, true) >> MIN(b, 63));
	default:
		fail(machine, PRESENCE_OUT_OF_REACH);
		return 0;
	}
}

// Anything that is not known ends up here, and is out of reach: the address of a thread's own variable, for one.
static void calculate(struct machine *machine, const Dwarf_Op *operation)
{
	unsigned atom = operation->atom;
	struct number top = pop(machine);
	if (atom == DW_OP_neg || atom == DW_OP_abs) {
		push_typed(machine, atom == DW_OP_neg || (int64_t)top.bits < 0 ? -top.bits : top.bits, top);
	} else if (atom == DW_OP_not) {
		push_typed(machine, ~top.bits, top);
	} else if (atom == DW_OP_plus_uconst) {
		push_typed(machine, top.bits + operation->number, top);
	} else if (atom >= DW_OP_eq && atom <= DW_OP_ne) {
		push(machine, compare(atom, pop(machine), top));
	} else {
		struct number left = pop(machine);
		push_typed(machine, combine(machine, atom, left, top.bits), left);
	}
}

// Distances count from the end of the jump, which has three bytes.
static void jump(struct machine *machine, const Dwarf_Op *operation)
{
	const struct location_source *source = machine->source;
	uint64_t target = operation->offset + 3 + operation->number;
	machine->next = 0;
	while (machine->next < source->count && source->operations[machine->next].offset < target)
		machine->next++;
	if (machine->next < source->count && source->operations[machine->next].offset != target)
		fail(machine, PRESENCE_OUT_OF_REACH);
}

static void settle(struct machine *machine, uint64_t number)
{
	machine->piece.value = number;
	machine->has_piece = true;
}

static void settle_bytes(struct machine *machine, const Dwarf_Op *operation)
{
	Dwarf_Block block = { 0 };
	if (dwarf_getlocation_implicit_value(attribute_of(machine), operation, &block) != 0)
		fail(machine, PRESENCE_OUT_OF_REACH);
	settle(machine, block.length);
	machine->piece.kind = PIECE_BYTES;
	machine->piece.bytes = block.data;
}

// The top of the stack goes beneath the others of the topmost `count`.
static void rotate(struct machine *machine, size_t count)
{
	struct number top = peek(machine, 0);
	if (machine->depth < count) {
		fail(machine, PRESENCE_OUT_OF_REACH);
		return;
	}
	struct number *lowest = &machine->stack[machine->depth - count];
	memmove(lowest + 1, lowest, (count - 1) * sizeof *lowest);
	*lowest = top;
}

static bool execute_typed(struct machine *machine, const Dwarf_Op *operation)
{
	switch (operation->atom) {
	case DW_OP_convert:
	case DW_OP_reinterpret:
	case DW_OP_GNU_convert:
	case DW_OP_GNU_reinterpret:
		push_typed(machine, pop(machine).bits,
			   operation->number ? type_of(machine, operation) : (struct number){ 0 });
		return true;
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		push_typed(machine, ask(machine, ASK_REGISTER, operation->number), type_of(machine, operation));
		return true;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		push_typed(machine, load(machine, operation->number), type_of(machine, operation));
		return true;
	default:
		return false;
	}
}

static bool execute_on_stack(struct machine *machine, const Dwarf_Op *operation)
{
	switch (operation->atom) {
	case DW_OP_dup:
	case DW_OP_over:
		push_again(machine, peek(machine, operation->atom == DW_OP_over));
		return true;
	case DW_OP_pick:
		push_again(machine, peek(machine, operation->number));
		return true;
	case DW_OP_drop:
		pop(machine);
		return true;
	case DW_OP_swap:
	case DW_OP_rot:
		rotate(machine, operation->atom == DW_OP_swap ? 2 : 3);
		return true;
	case DW_OP_skip:
	case DW_OP_bra:
		if (operation->atom == DW_OP_skip || pop(machine).bits)
			jump(machine, operation);
		return true;
	default:
		return operation->atom == DW_OP_nop;
	}
}

static bool execute_fetch(struct machine *machine, const Dwarf_Op *operation)
{
	switch (operation->atom) {
	case DW_OP_addr:
		push_address(machine, operation->number);
		return true;
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		push_address(machine, indexed_number(machine, operation));
		return true;
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		push(machine, indexed_number(machine, operation));
		return true;
	case DW_OP_bregx:
		push(machine, ask(machine, ASK_REGISTER, operation->number) + operation->number2);
		return true;
	case DW_OP_fbreg:
		push(machine, ask(machine, ASK_FRAME_BASE, 0) + operation->number);
		// Clang 14 forgets to load a spilled number that it converts, which would show its address instead.
		if (machine->next < machine->source->count && operation[1].atom == DW_OP_convert)
			fail(machine, PRESENCE_OUT_OF_REACH);
		return true;
	case DW_OP_call_frame_cfa:
		push(machine, ask(machine, ASK_CFA, 0));
		return true;
	case DW_OP_deref:
	case DW_OP_deref_size:
		push(machine, load(machine, operation->atom == DW_OP_deref ? sizeof(uint64_t) : operation->number));
		return true;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		push(machine, entry_value(machine, operation));
		return true;
	case DW_OP_GNU_parameter_ref:
		push(machine, parameter_value(machine, operation));
		return true;
	default:
		return false;
	}
}

static void execute(struct machine *machine, const Dwarf_Op *operation)
{
	unsigned atom = operation->atom;
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		push(machine, atom - DW_OP_lit0);
	else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		push(machine, operation->number);
	else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		push(machine, ask(machine, ASK_REGISTER, atom - DW_OP_breg0) + operation->number);
	else if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
		settle(machine, ask(machine, ASK_REGISTER, atom - DW_OP_reg0));
	else if (atom == DW_OP_regx)
		settle(machine, ask(machine, ASK_REGISTER, operation->number));
	else if (atom == DW_OP_stack_value)
		settle(machine, pop(machine).bits);
	else if (atom == DW_OP_implicit_value)
		settle_bytes(machine, operation);
	else if (atom == DW_OP_implicit_pointer || atom == DW_OP_GNU_implicit_pointer)
		fail(machine, PRESENCE_OPTIMISED_AWAY);
	else if (!execute_fetch(machine, operation) && !execute_on_stack(machine, operation) &&
		 !execute_typed(machine, operation))
		calculate(machine, operation);
}

static void end_piece(struct machine *machine, struct location *location, uint64_t size_bits, uint64_t skipped_bits)
{
	struct piece *piece = &machine->piece;
	if (!machine->has_piece && !machine->depth) {
		fail(machine, PRESENCE_OPTIMISED_AWAY);
	} else if (!machine->has_piece) {
		piece->kind = PIECE_IN_MEMORY;
		piece->value = pop(machine).bits;
	}
	piece->size_bits = MIN(size_bits, WHOLE_BITS);
	piece->skipped_bits = MIN(skipped_bits, WHOLE_BITS);
	location->pieces[location->count++] = *piece;
	*piece = (struct piece){ 0 };
	machine->has_piece = false;
	machine->depth = 0;
}

static struct piece constant_piece(Dwarf_Attribute attribute)
{
	struct piece piece = { .size_bits = WHOLE_BITS };
	Dwarf_Block block;
	// Compilers write a negative number as signed LEB128, and mean the forms of a fixed size as unsigned.
	if (dwarf_formudata(&attribute, &piece.value) == 0)
		return piece;
	if (dwarf_formblock(&attribute, &block) == 0)
		return (struct piece){
			.kind = PIECE_BYTES, .value = block.length, .bytes = block.data, .size_bits = WHOLE_BITS
		};
	piece.presence = PRESENCE_OUT_OF_REACH;
	return piece;
}

void location_evaluate(struct location *location, const struct location_source *source,
		       const struct location_world *world)
{
	location->count = 0;
	location->rest = source->is_unreadable ? PRESENCE_OUT_OF_REACH : PRESENCE_OPTIMISED_AWAY;
	if (source->is_constant)
		location->pieces[location->count++] = constant_piece(source->attribute);
	struct machine machine = { .source = source, .world = world };
	bool is_open = false;
	for (int steps = 0; machine.next < source->count; steps++) {
		if (steps == MAX_STEPS || location->count == LOCATION_MAX_PIECES) {
			location->rest = PRESENCE_OUT_OF_REACH;
			return;
		}
		const Dwarf_Op *operation = &source->operations[machine.next++];
		is_open = operation->atom != DW_OP_piece && operation->atom != DW_OP_bit_piece;
		if (operation->atom == DW_OP_piece)
			end_piece(&machine, location, 8 * operation->number, 0);
		else if (operation->atom == DW_OP_bit_piece)
			end_piece(&machine, location, operation->number, operation->number2);
		else if (machine.piece.presence == PRESENCE_KNOWN)
			execute(&machine, operation);
	}
	if (is_open)
		end_piece(&machine, location, WHOLE_BITS, 0);
}

enum presence location_number(const struct location_source *source, const struct location_world *world,
			      uint64_t *number)
{
	struct location location;
	location_evaluate(&location, source, world);
	if (location.count != 1 || location.pieces[0].kind == PIECE_BYTES)
		return location.rest;
	*number = location.pieces[0].value;
	return location.pieces[0].presence;
}

static bool read_piece(const struct piece *piece, struct watch_memory memory, uint64_t offset_bits, uint64_t size_bits,
		       uint64_t *bits)
{
	uint64_t first = offset_bits / 8;
	size_t size_bytes = (offset_bits + size_bits + 7) / 8 - first;
	unsigned __int128 wide = 0;
	if (piece->kind == PIECE_IN_MEMORY) {
		if (!memory.read(memory.context, piece->value + first, &wide, size_bytes))
			return false;
	} else {
		bool is_number = piece->kind == PIECE_NUMBER;
		if (first + size_bytes > (is_number ? sizeof piece->value : piece->value))
			return false;
		memcpy(&wide, (is_number ? (const uint8_t *)&piece->value : piece->bytes) + first, size_bytes);
	}
	*bits = bits_extended((uint64_t)(wide >> offset_bits % 8), size_bits, false);
	return true;
}

enum presence location_read(const struct location *location, struct watch_memory memory, uint64_t offset_bits,
			    uint64_t size_bits, uint64_t *bits)
{
	*bits = 0;
	uint64_t done_bits = 0;
	for (size_t i = 0; i < location->count && done_bits < size_bits; i++) {
		const struct piece *piece = &location->pieces[i];
		if (offset_bits >= piece->size_bits) {
			offset_bits -= piece->size_bits;
			continue;
		}
		if (piece->presence != PRESENCE_KNOWN)
			return piece->presence;
		uint64_t part_bits = MIN(size_bits - done_bits, piece->size_bits - offset_bits);
		uint64_t part;
		if (!read_piece(piece, memory, piece->skipped_bits + offset_bits, part_bits, &part))
			return PRESENCE_OUT_OF_REACH;
		*bits |= part << done_bits;
		done_bits += part_bits;
		offset_bits = 0;
	}
	return done_bits == size_bits ? PRESENCE_KNOWN : location->rest;
}

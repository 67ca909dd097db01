#include "unwind/recipe.h"

#include "unwind/rules.h"

static bool is_root(const struct unwind_tables *tables, uint64_t elf_address)
{
	for (size_t i = 0; i < tables->root_count; i++)
		if (tables->roots[i].start <= elf_address && elf_address < tables->roots[i].end)
			return true;
	return false;
}

static bool compile_offsets(const struct unwind_rules *rules, unsigned stack_pointer, struct unwind_recipe *recipe)
{
	if (rules->cfa_is_expression)
		return false;
	recipe->cfa_register = (uint8_t)rules->cfa_register;
	recipe->cfa_offset_bytes = rules->cfa_offset_bytes;
	for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++) {
		struct unwind_rule rule = rules->registers[number];
		if (rule.kind == RULE_SAME || (number == stack_pointer && rule.kind == RULE_IS_OFFSET && !rule.value))
			continue;
		if (rule.kind != RULE_AT_OFFSET || rule.value != (int16_t)rule.value || number == stack_pointer ||
		    recipe->saved_count == RECIPE_MAX_SAVED)
			return false;
		recipe->saved_registers[recipe->saved_count] = (uint8_t)number;
		recipe->saved_offsets_bytes[recipe->saved_count++] = (int16_t)rule.value;
	}
	return true;
}

static enum unwind_recipe_kind compile(enum unwind_machine machine, const struct unwind_code *code,
				       struct unwind_recipe *recipe)
{
	const struct unwind_tables *tables = code->tables;
	if (!tables)
		return RECIPE_FRAME_POINTER;
	if (is_root(tables, code->elf_address))
		return RECIPE_OUTERMOST;
	// The address before it, as a caller's, and its own two instructions.
	if (tables->signal_return && code->elf_address - (tables->signal_return - 1) <= 8)
		return RECIPE_SIGNAL_RETURN;
	struct unwind_entry entry;
	struct unwind_rules rules;
	if (!unwind_entry_find(tables, code->elf_address, &entry) ||
	    !unwind_rules_at(&entry, code->elf_address, &rules))
		return RECIPE_FRAME_POINTER;
	if (rules.registers[entry.return_register].kind == RULE_UNDEFINED)
		return RECIPE_OUTERMOST;
	recipe->return_register = (uint8_t)entry.return_register;
	if (!entry.is_signal_frame && compile_offsets(&rules, unwind_stack_pointer(machine), recipe))
		return RECIPE_OFFSETS;
	recipe->tables = tables;
	recipe->elf_address = code->elf_address;
	return RECIPE_GENERAL;
}

bool unwind_recipe_compile(const struct unwind_world *world, uint64_t live_address, struct unwind_recipe *recipe)
{
	struct unwind_code code = { 0 };
	if (!world->locate(world->context, live_address, &code))
		return false;
	*recipe = (struct unwind_recipe){ .tag = code.tag };
	if (code.is_trampoline && world->machine == UNWIND_X86_64) {
		enum {
			RETURN_ADDRESS = 16 // Its number in DWARF.
		};
		recipe->cfa_register = (uint8_t)unwind_stack_pointer(world->machine);
		recipe->cfa_offset_bytes = 2 * sizeof(uint64_t);
		recipe->saved_registers[0] = recipe->return_register = RETURN_ADDRESS;
		recipe->saved_offsets_bytes[recipe->saved_count++] = -(int16_t)sizeof(uint64_t);
		recipe->kind = RECIPE_OFFSETS;
		return true;
	}
	recipe->kind = (uint8_t)compile(world->machine, &code, recipe);
	return true;
}

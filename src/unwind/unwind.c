#include "unwind/unwind.h"

#include "unwind/expression.h"
#include "unwind/recipe.h"
#include "unwind/rules.h"

#define BIT(number) (UINT32_C(1) << (number))

// Each step below turns the walk's registers into the caller's, and sets `cfa` if it finds it.
enum outcome {
	FOUND_CALLER,
	FOUND_END,
	CUT,
};

static enum outcome enter_caller(struct unwind_walk *walk, uint64_t return_address, uint64_t stack_pointer)
{
	enum unwind_machine machine = walk->world->machine;
	struct unwind_registers *registers = &walk->registers;
	unsigned sp = unwind_stack_pointer(machine);
	// The walk must climb. Only an interrupted function can be without a frame of its own.
	if (stack_pointer < registers->values[sp] + registers->pc_is_return_address)
		return CUT;
	// Pointer authentication keeps its signature above the 48 bits of a user's address.
	registers->pc = machine == UNWIND_AARCH64 ? return_address << 16 >> 16 : return_address;
	registers->pc_is_return_address = true;
	registers->values[sp] = stack_pointer;
	registers->known = (registers->known & unwind_preserved_registers(machine)) | BIT(sp);
	walk->followed_frame_pointer = false;
	return registers->pc ? FOUND_CALLER : FOUND_END;
}

// On x86-64, GCC does not note that an epilogue has popped a register, so its rule points below the stack pointer,
// where a sample has no bytes. The register then already holds the caller's value.
static void load_saved(const struct unwind_walk *walk, uint64_t live_address, struct unwind_registers *registers,
		       unsigned number)
{
	if (unwind_read_stack(walk, live_address, &registers->values[number]))
		registers->known |= BIT(number);
	else if (live_address >= walk->stack_address)
		registers->known &= ~BIT(number);
}

static bool find_cfa(const struct unwind_walk *walk, const struct unwind_recipe *recipe, uint64_t *cfa)
{
	// A frame record on AArch64 may lie anywhere in its frame, so following one leaves the stack pointer vague. But
	// the frame pointer is exact, and the rules say how far it is from the CFA.
	if (walk->followed_frame_pointer && walk->world->machine == UNWIND_AARCH64) {
		for (unsigned i = 0; i < recipe->saved_count; i++) {
			if (recipe->saved_registers[i] != UNWIND_AARCH64_FP)
				continue;
			*cfa = walk->registers.values[UNWIND_AARCH64_FP] - (uint64_t)recipe->saved_offsets_bytes[i];
			return true;
		}
		return false;
	}
	if (!unwind_read_register(&walk->registers, recipe->cfa_register, cfa))
		return false;
	*cfa += (uint64_t)recipe->cfa_offset_bytes;
	return true;
}

static enum outcome step_by_offsets(struct unwind_walk *walk, const struct unwind_recipe *recipe, uint64_t *cfa)
{
	if (!find_cfa(walk, recipe, cfa))
		return CUT;
	for (unsigned i = 0; i < recipe->saved_count; i++)
		load_saved(walk, *cfa + (uint64_t)recipe->saved_offsets_bytes[i], &walk->registers,
			   recipe->saved_registers[i]);
	uint64_t return_address;
	if (!unwind_read_register(&walk->registers, recipe->return_register, &return_address))
		return CUT;
	return enter_caller(walk, return_address, *cfa);
}

static void apply_rule(const struct unwind_walk *walk, const struct unwind_section *section, struct unwind_rule rule,
		       uint64_t cfa, struct unwind_registers *caller, unsigned number)
{
	uint64_t value = cfa + (uint64_t)rule.value;
	bool is_known = rule.kind != RULE_UNDEFINED;
	if (rule.kind == RULE_IN_REGISTER)
		is_known = unwind_read_register(&walk->registers, (uint64_t)rule.value, &value);
	else if (rule.kind == RULE_AT_EXPRESSION || rule.kind == RULE_IS_EXPRESSION)
		is_known = unwind_evaluate(walk, section, (size_t)rule.value, &cfa, &value);

	if (!is_known) {
		caller->known &= ~BIT(number);
	} else if (rule.kind == RULE_AT_OFFSET || rule.kind == RULE_AT_EXPRESSION) {
		load_saved(walk, value, caller, number);
	} else if (rule.kind != RULE_SAME) {
		caller->values[number] = value;
		caller->known |= BIT(number);
	}
}

// Interrupted code gets all its registers back, and may have been on another stack.
static enum outcome enter_interrupted(struct unwind_walk *walk, uint64_t pc)
{
	walk->registers.pc = pc;
	walk->registers.pc_is_return_address = false;
	walk->followed_frame_pointer = false;
	return FOUND_CALLER;
}

// Not inlined, so that its large variables stay out of the common path.
__attribute__((noinline)) static enum outcome step_by_rules(struct unwind_walk *walk,
							    const struct unwind_recipe *recipe, uint64_t *cfa)
{
	struct unwind_entry entry;
	struct unwind_rules rules;
	if (!unwind_entry_find(recipe->tables, recipe->elf_address, &entry) ||
	    !unwind_rules_at(&entry, recipe->elf_address, &rules))
		return CUT;
	uint64_t base;
	if (rules.cfa_is_expression ? !unwind_evaluate(walk, entry.section, (size_t)rules.cfa_expression, NULL, &base)
				    : !unwind_read_register(&walk->registers, (uint64_t)rules.cfa_register, &base))
		return CUT;
	*cfa = rules.cfa_is_expression ? base : base + (uint64_t)rules.cfa_offset_bytes;

	unsigned sp = unwind_stack_pointer(walk->world->machine);
	struct unwind_registers caller = walk->registers;
	caller.values[sp] = *cfa;
	for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
		apply_rule(walk, entry.section, rules.registers[number], *cfa, &caller, number);
	uint64_t return_address;
	uint64_t stack_pointer;
	if (!unwind_read_register(&caller, entry.return_register, &return_address) ||
	    !unwind_read_register(&caller, sp, &stack_pointer))
		return CUT;
	if (entry.is_signal_frame) {
		walk->registers = caller;
		return enter_interrupted(walk, return_address);
	}
	caller.values[sp] = walk->registers.values[sp];
	walk->registers = caller;
	return enter_caller(walk, return_address, stack_pointer);
}

// The kernel's rt_sigframe: a siginfo, then a ucontext whose machine context holds a fault address, x0 to x30, the
// stack pointer and the program counter.
static enum outcome step_over_signal(struct unwind_walk *walk)
{
	uint64_t saved_address = walk->registers.values[UNWIND_AARCH64_SP] + 128 + 176 + 8;
	uint64_t pc;
	if (!unwind_read_stack(walk, saved_address + sizeof walk->registers.values, &pc))
		return CUT;
	for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
		load_saved(walk, saved_address + number * sizeof pc, &walk->registers, number);
	return enter_interrupted(walk, pc);
}

static enum outcome step_by_frame_pointer(struct unwind_walk *walk, uint64_t *cfa)
{
	struct unwind_registers *registers = &walk->registers;
	unsigned fp = unwind_frame_pointer(walk->world->machine);
	uint64_t record = 0;
	uint64_t return_address;
	if (!unwind_read_register(registers, fp, &record))
		return CUT;
	// Zero ends a chain of frame pointers. Anywhere else it is only a register that is put to another use.
	if (!record)
		return walk->followed_frame_pointer ? FOUND_END : CUT;
	if (record % 8 || record < registers->values[unwind_stack_pointer(walk->world->machine)] ||
	    !unwind_read_stack(walk, record + 8, &return_address) || !return_address ||
	    !unwind_read_stack(walk, record, &registers->values[fp]))
		return CUT;
	if (walk->world->machine == UNWIND_X86_64)
		*cfa = record + 16;
	registers->known = BIT(fp);
	enum outcome outcome = enter_caller(walk, return_address, record + 16);
	walk->followed_frame_pointer = true;
	return outcome;
}

static const struct unwind_recipe *find_recipe(struct unwind_walk *walk, uint64_t live_address,
					       struct unwind_recipe *recipe)
{
	const struct unwind_world *world = walk->world;
	struct unwind_span *span = &walk->span;
	if (world->find_span && (live_address < span->start || live_address >= span->end) &&
	    !world->find_span(world->context, live_address, span))
		return NULL;
	uint64_t address = live_address - span->bias_bytes;
	if (world->cache) {
		uint64_t hash = (address + ((uint64_t)span->cache_key << 24)) * 0x9e3779b97f4a7c15U;
		recipe = (struct unwind_recipe *)world->cache->entries[(hash >> 40) % UNWIND_CACHE_ENTRIES];
		if (recipe->address == address && recipe->cache_key == span->cache_key && recipe->kind)
			return recipe;
	}
	if (!unwind_recipe_compile(world, live_address, recipe))
		return NULL;
	recipe->address = address;
	recipe->cache_key = span->cache_key;
	return recipe;
}

void unwind_walk_init(struct unwind_walk *walk, const struct unwind_world *world,
		      const struct unwind_registers *registers)
{
	walk->world = world;
	walk->registers = *registers;
	walk->span = (struct unwind_span){ .cache_key = world->cache_key };
	walk->stack_address = registers->values[unwind_stack_pointer(world->machine)];
	walk->has_ended = walk->is_whole = walk->followed_frame_pointer = false;
}

bool unwind_walk_step(struct unwind_walk *walk, struct unwind_frame *frame)
{
	struct unwind_recipe uncached;
	uint64_t live_address = walk->registers.pc - walk->registers.pc_is_return_address;
	const struct unwind_recipe *recipe = walk->has_ended ? NULL : find_recipe(walk, live_address, &uncached);
	if (!recipe) {
		walk->has_ended = true;
		return false;
	}
	uint64_t cfa = 0;
	enum outcome outcome = FOUND_END;
	if (recipe->kind == RECIPE_OFFSETS)
		outcome = step_by_offsets(walk, recipe, &cfa);
	else if (recipe->kind == RECIPE_GENERAL)
		outcome = step_by_rules(walk, recipe, &cfa);
	else if (recipe->kind == RECIPE_FRAME_POINTER)
		outcome = step_by_frame_pointer(walk, &cfa);
	else if (recipe->kind == RECIPE_SIGNAL_RETURN)
		outcome = step_over_signal(walk);
	*frame = (struct unwind_frame){ .live_address = live_address, .cfa = cfa, .tag = recipe->tag };
	walk->has_ended = outcome != FOUND_CALLER;
	walk->is_whole = outcome == FOUND_END;
	return true;
}

__attribute__((flatten)) size_t unwind_stack(const struct unwind_world *world, const struct unwind_registers *registers,
					     struct unwind_frame *frames, size_t max_frames, bool *is_whole)
{
	struct unwind_walk walk;
	unwind_walk_init(&walk, world, registers);
	size_t count = 0;
	while (count < max_frames && unwind_walk_step(&walk, &frames[count]))
		count++;
	*is_whole = walk.is_whole;
	return count;
}

// Answers what a location asks about its frame. An argument that is gone from the function may still be known to the
// caller, whose DWARF can say what it passed at each call.
#include "symbols/symbol_table.h"
#include "symbols/watch/state.h"

enum {
	MAX_CALLERS = 8, // An argument may be handed down unchanged through several.
	MAX_FRAME_RULES = 4096,
};

static struct routine *routine_of(const struct watch_frame *frame)
{
	return frame->watch ? survey_routine_at(frame->watch, frame_elf_address(frame)) : NULL;
}

// GCC leaves values in registers that calls may overwrite, where it knows that this one does not.
static enum presence read_register(const struct activation *activation, uint64_t number, uint64_t *value)
{
	const struct watch_frame *frame = activation->frames;
	uint32_t usable = frame->registers.known | (activation->outlasts_call ? frame->sampled : 0);
	if (number >= UNWIND_REGISTER_COUNT || !(usable >> number & 1))
		return PRESENCE_OUT_OF_REACH;
	*value = frame->registers.values[number];
	return PRESENCE_KNOWN;
}

// The distance from the stack pointer to the CFA that holds for most of the function's code.
static uint64_t usual_frame_bytes(const struct watch *watch, struct routine *routine)
{
	if (routine->is_measured)
		return routine->frame_bytes;
	routine->is_measured = true;
	struct map covered = { 0 };
	uint64_t most = 0;
	Dwarf_Addr end = routine->entry;
	for (int i = 0; i < MAX_FRAME_RULES && survey_routine_at(watch, end) == routine; i++) {
		Dwarf_Addr start = end;
		Dwarf_Frame *rules = NULL;
		Dwarf_Op *cfa;
		size_t count = 0;
		if (dwarf_cfi_addrframe(watch->frame_rules, start, &rules) != 0)
			break;
		dwarf_frame_info(rules, NULL, &end, NULL);
		bool is_plain = dwarf_frame_cfa(rules, &cfa, &count) == 0 && count == 1 && cfa->atom == DW_OP_bregx &&
				cfa->number == unwind_stack_pointer(UNWIND_HOST);
		uint64_t frame_bytes = is_plain ? cfa->number2 : 0;
		free(rules);
		// A path that runs without the frame says nothing of where its variables lie.
		if (is_plain && frame_bytes <= sizeof(uint64_t))
			continue;
		map_add(&covered, frame_bytes, 0, end - start);
		if (map_get(&covered, frame_bytes, 0) > most) {
			most = map_get(&covered, frame_bytes, 0);
			routine->frame_bytes = frame_bytes;
		}
	}
	map_deinit(&covered);
	return routine->frame_bytes;
}

// NOLINTBEGIN(misc-no-recursion): bounded by `depth`.
static enum presence evaluate_in(struct activation activation, Dwarf_Die *die, unsigned attribute, uint64_t *value)
{
	struct location_source source = location_source_at(die, attribute, frame_elf_address(activation.frames));
	if (++activation.depth > MAX_CALLERS)
		return PRESENCE_OPTIMISED_AWAY;
	struct location_world world = activation_world(&activation, &source);
	return location_number(&source, &world, value);
}

// Clang names a register as the base for the whole function, though that holds only between the prologue and the
// epilogue, and while no arguments are pushed.
static enum presence find_frame_base(const struct activation *activation, uint64_t *base)
{
	const struct watch_frame *frame = activation->frames;
	struct routine *routine = routine_of(frame);
	if (!routine || !frame->cfa)
		return PRESENCE_OUT_OF_REACH;
	enum presence presence = evaluate_in(*activation, &routine->die, DW_AT_frame_base, base);
	if (presence != PRESENCE_KNOWN || *base > frame->cfa)
		return PRESENCE_OUT_OF_REACH;
	struct location_source source = location_source_at(&routine->die, DW_AT_frame_base, frame_elf_address(frame));
	if (source.count == 1 && source.operations->atom == DW_OP_reg0 + unwind_stack_pointer(UNWIND_HOST) &&
	    usual_frame_bytes(frame->watch, routine))
		*base = frame->cfa - routine->frame_bytes;
	return PRESENCE_KNOWN;
}

// GCC used attributes of its own before DWARF 5 had them.
static unsigned either(Dwarf_Die *die, unsigned standard, unsigned older)
{
	return dwarf_hasattr(die, standard) ? standard : older;
}

static bool find_referred(Dwarf_Die *die, unsigned standard, Dwarf_Die *referred)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr(die, either(die, standard, DW_AT_abstract_origin), &attribute), referred);
}

static const char *symbol_of(struct watch *watch, Dwarf_Die *function)
{
	return string_set_intern(&watch->info.texts, debug_info_linkage_name(function) ?: dwarf_diename(function) ?: "");
}

static void search_calls(struct watch *watch, struct routine *routine);

static void note_jump(struct watch *watch, struct routine *routine, Dwarf_Die *site)
{
	Dwarf_Die callee;
	Dwarf_Addr address;
	if (!find_referred(site, DW_AT_call_origin, &callee) ||
	    debug_info_declaration(callee).addr == debug_info_declaration(routine->die).addr) {
		routine->may_return_by_jumps = true;
		return;
	}
	routine->jumps = true;
	// A function of another source file is only declared in this one.
	if (dwarf_entrypc(&callee, &address) != 0)
		address = symbol_table_own_address(watch->debug_file ?: watch->binary, symbol_of(watch, &callee));
	struct routine *target = survey_routine_at(watch, address);
	if (target && !routine->may_return_by_jumps) {
		search_calls(watch, target);
		routine->may_return_by_jumps = target->jumps || target->may_return_by_jumps;
	}
}

static void search_scope(struct watch *watch, struct routine *routine, Dwarf_Die *scope, int depth)
{
	debug_info_each_child(child, scope) {
		int tag = dwarf_tag(child);
		Dwarf_Attribute attribute;
		Dwarf_Addr address;
		if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site) {
			if (tag != DW_TAG_subprogram && depth < DEBUG_INFO_MAX_DEPTH)
				search_scope(watch, routine, child, depth + 1);
		} else if (dwarf_hasattr(child, either(child, DW_AT_call_tail_call, DW_AT_GNU_tail_call))) {
			note_jump(watch, routine, child);
		} else if (dwarf_formaddr(
				   dwarf_attr(child, either(child, DW_AT_call_return_pc, DW_AT_low_pc), &attribute),
				   &address) == 0) {
			vec_push(&watch->call_sites, *child);
			map_set(&watch->calls, address, 0, watch->call_sites.count);
		}
	}
}

static void search_calls(struct watch *watch, struct routine *routine)
{
	if (routine->is_searched)
		return;
	routine->is_searched = true;
	search_scope(watch, routine, &routine->die, 0);
}

// The call may have gone to another function, which then jumped here with other arguments.
static bool is_call_to(struct activation caller, Dwarf_Die *site, const struct watch_frame *frame,
		       struct routine *routine)
{
	Dwarf_Die callee;
	uint64_t address = 0;
	if (!find_referred(site, DW_AT_call_origin, &callee))
		return evaluate_in(caller, site, either(site, DW_AT_call_target, DW_AT_GNU_call_site_target),
				   &address) == PRESENCE_KNOWN &&
		       address == routine->entry + frame->bias_bytes;
	if (dwarf_hasattr(&callee, DW_AT_low_pc) || dwarf_hasattr(&callee, DW_AT_ranges))
		return callee.addr == routine->die.addr;
	// A name fits all the copies that the compiler made of a function, and those take different arguments.
	struct watch *watch = frame->watch;
	return symbol_of(watch, &callee) == symbol_of(watch, &routine->die) &&
	       map_get(&watch->copies, (uintptr_t)debug_info_declaration(routine->die).addr, 0) == 1;
}

static bool is_parameter(Dwarf_Die *parameter, enum location_question question, uint64_t subject)
{
	Dwarf_Die referred;
	if (question == ASK_PARAMETER)
		return find_referred(parameter, DW_AT_call_parameter, &referred) && (uintptr_t)referred.addr == subject;
	struct location_source source = location_source_at(parameter, DW_AT_location, 0);
	return source.count == 1 && (source.operations->atom == DW_OP_regx
					     ? source.operations->number == subject
					     : subject < 32 && source.operations->atom == DW_OP_reg0 + subject);
}

static enum presence find_passed(const struct activation *activation, enum location_question question, uint64_t subject,
				 uint64_t *value)
{
	const struct watch_frame *frame = activation->frames;
	struct routine *routine = routine_of(frame);
	struct routine *calling = activation->count > 1 ? routine_of(&frame[1]) : NULL;
	if (!routine || !calling || !frame[1].registers.pc_is_return_address)
		return PRESENCE_OPTIMISED_AWAY;
	struct watch *watch = frame[1].watch;
	search_calls(frame->watch, routine);
	search_calls(watch, calling);
	uint64_t number = map_get(&watch->calls, frame_elf_address(&frame[1]) + 1, 0);
	if (!number || routine->may_return_by_jumps)
		return PRESENCE_OPTIMISED_AWAY;
	Dwarf_Die site = watch->call_sites.items[number - 1];
	struct activation caller = { &frame[1], activation->count - 1, activation->memory, .depth = activation->depth };
	if (!is_call_to(caller, &site, frame, routine))
		return PRESENCE_OPTIMISED_AWAY;
	debug_info_each_child(parameter, &site)
		if (is_parameter(parameter, question, subject))
			return evaluate_in(caller, parameter,
					   either(parameter, DW_AT_call_value, DW_AT_GNU_call_site_value), value);
	return PRESENCE_OPTIMISED_AWAY;
}

static enum presence answer(void *context, int question, uint64_t subject, uint64_t *value)
{
	const struct activation *activation = context;
	switch (question) {
	case ASK_REGISTER:
		return read_register(activation, subject, value);
	case ASK_FRAME_BASE:
		return find_frame_base(activation, value);
	case ASK_CFA:
		*value = activation->frames->cfa;
		return *value ? PRESENCE_KNOWN : PRESENCE_OUT_OF_REACH;
	default:
		return find_passed(activation, (enum location_question)question, subject, value);
	}
}

struct location_world activation_world(struct activation *activation, const struct location_source *source)
{
	activation->outlasts_call = source->outlasts_call;
	return (struct location_world){ activation->memory, activation->frames->bias_bytes, answer, activation };
}
// NOLINTEND(misc-no-recursion)

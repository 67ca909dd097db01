// The chosen functions' arguments and locals that are in scope at an address, and the reading of a stack by them.
#include "base/memory.h"
#include "symbols/watch/state.h"

#include <string.h>

struct search {
	struct watch *watch;
	struct view *view;
	uint64_t elf_address;
	bool is_in_prologue, is_by_gcc;
};

static bool is_variable(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);
	return (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) && !dwarf_hasattr(die, DW_AT_declaration) &&
	       (tag == DW_TAG_formal_parameter || !dwarf_hasattr_integrate(die, DW_AT_artificial)) &&
	       !globals_is_static(die);
}

// `line` is where the function has come to, or 0.
static void sight(struct search *search, struct chosen *function, Dwarf_Die *variable, uint64_t line)
{
	bool is_argument = dwarf_tag(variable) == DW_TAG_formal_parameter;
	struct location_source source = location_source_at(variable, DW_AT_location, search->elf_address);
	function->public.has_variables = true;
	// A place on the stack is stated for the whole scope, but holds nothing until the variable is set. And one that
	// is not yet declared is not optimised away.
	uint64_t declared_line = is_argument || !line ? 0 : debug_info_number(variable, DW_AT_decl_line);
	bool is_unset = search->is_in_prologue || (declared_line && line <= declared_line);
	if (source.count ? !source.is_listed && is_unset : line < declared_line)
		return;
	// GCC ends an entry just before the return address if the call overwrites its register.
	source.outlasts_call =
		search->is_by_gcc && source.is_listed && source.count &&
		location_source_at(variable, DW_AT_location, search->elf_address + 1).operations == source.operations;
	struct declared *declared =
		leaves_declare(search->watch, variable, function, is_argument ? VARIABLE_ARGUMENT : VARIABLE_LOCAL);
	vec_push(&search->view->sightings, (struct sighting){ declared, source });
}

// A copy of a scope may leave out the variables of which nothing is left.
static void sight_all(struct search *search, struct chosen *function, Dwarf_Die *scope, uint64_t line)
{
	function->public.was_seen = search->view->is_watched = true;
	globals_list_function(function);
	struct map copied = { 0 };
	debug_info_each_child(child, scope) {
		map_set(&copied, (uintptr_t)debug_info_declaration(*child).addr, 0, 1);
		if (is_variable(child))
			sight(search, function, child, line);
	}
	Dwarf_Die original;
	if (debug_info_follow(scope, DW_AT_abstract_origin, &original))
		debug_info_each_child(child, &original)
			if (is_variable(child) && !map_get(&copied, (uintptr_t)child->addr, 0))
				sight(search, function, child, line);
	map_deinit(&copied);
}

// Inner scopes come first. Returns the line that the scope's own function is at, given the innermost one's.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`.
static uint64_t search_scope(struct search *search, Dwarf_Die *scope, struct chosen *function, uint64_t line, int depth)
{
	uint64_t own_line = line;
	debug_info_each_child(child, scope) {
		int tag = dwarf_tag(child);
		bool is_block = tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
		if ((!is_block && tag != DW_TAG_inlined_subroutine) || depth == DEBUG_INFO_MAX_DEPTH ||
		    dwarf_haspc(child, search->elf_address) <= 0)
			continue;
		own_line = search_scope(search, child, is_block ? function : survey_chosen(search->watch, child), line,
					depth + 1);
		own_line = is_block ? own_line : debug_info_number(child, DW_AT_call_line);
		break;
	}
	if (function)
		sight_all(search, function, scope, own_line);
	return own_line;
}

static uint64_t prologue_end(struct routine *routine)
{
	Dwarf_Addr *addresses = NULL;
	if (!routine->body)
		routine->body = dwarf_entry_breakpoints(&routine->die, &addresses) > 0 ? addresses[0] : routine->entry;
	free(addresses);
	return routine->body;
}

static bool is_by_gcc(struct routine *routine)
{
	Dwarf_Die unit;
	Dwarf_Attribute attribute;
	const char *producer =
		dwarf_formstring(dwarf_attr(dwarf_diecu(&routine->die, &unit, NULL, NULL), DW_AT_producer, &attribute));
	return producer && strncmp(producer, "GNU ", strlen("GNU ")) == 0;
}

// What can be seen at an address; it lasts as long as the watch.
static const struct view *views_at(struct watch *watch, uint64_t elf_address)
{
	struct view *view = (struct view *)map_get(&watch->views, elf_address, 0);
	if (view)
		return view;
	view = must_calloc(1, sizeof *view);
	map_set(&watch->views, elf_address, 0, (uintptr_t)view);
	struct routine *routine = survey_routine_at(watch, elf_address);
	if (!routine || !routine->is_watched)
		return view;
	int line = 0;
	dwarf_lineno(dwarf_getsrc_die(&routine->unit, elf_address), &line);
	struct search search = { watch, view, elf_address,
				 .is_in_prologue = elf_address >= routine->entry && elf_address < prologue_end(routine),
				 .is_by_gcc = is_by_gcc(routine) };
	search_scope(&search, &routine->die, survey_chosen(watch, &routine->die), (uint64_t)MAX(line, 0), 0);
	return view;
}

static void read_sighting(const struct sighting *sighting, struct activation *activation, struct watch_visitor visitor)
{
	uint64_t visit = activation->frames->watch->visit;
	if (!sighting->declared->leaves.count || *sighting->declared->leaves.items[0].last_visit == visit)
		return;
	struct location_world world = activation_world(activation, &sighting->source);
	struct location location;
	location_evaluate(&location, &sighting->source, &world);
	vec_each(leaf, &sighting->declared->leaves) {
		*leaf->last_visit = visit;
		double number;
		enum presence presence = leaves_read(leaf, &location, world.memory, &number);
		// Most pointers lead to the heap, which no sample holds.
		if (presence == PRESENCE_KNOWN || !leaf->is_behind_pointer)
			visitor.visit(visitor.context, &leaf->public, presence, number);
	}
}

bool watch_read_stack(const struct watch_frame *frames, size_t count, struct watch_memory memory,
		      struct watch_visitor visitor)
{
	for (size_t i = 0; i < count; i++)
		if (frames[i].watch)
			frames[i].watch->visit++;
	bool is_watched = false;
	for (size_t i = 0; i < count; i++) {
		if (!frames[i].watch || !frames[i].watch->chosen.count)
			continue;
		const struct view *view = views_at(frames[i].watch, frame_elf_address(&frames[i]));
		is_watched |= view->is_watched;
		struct activation activation = { .frames = &frames[i], .count = count - i, .memory = memory };
		vec_each(sighting, &view->sightings)
			read_sighting(sighting, &activation, visitor);
	}
	return is_watched;
}

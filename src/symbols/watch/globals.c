// The variables that live for the whole run: a chosen function's static locals, the globals that its source file
// defines, and those of other files that its unit declares.
#include "symbols/watch/state.h"

#include <string.h>

enum {
	MAX_LISTED_FUNCTIONS = 16
};

// 0 if it has no fixed one.
static uint64_t static_address(Dwarf_Die *variable)
{
	struct location_source source = location_source_at(variable, DW_AT_location, 0);
	unsigned atom = source.count == 1 && !source.is_listed ? source.operations->atom : 0;
	uint64_t address = 0;
	if (atom == DW_OP_addr || atom == DW_OP_addrx || atom == DW_OP_GNU_addr_index)
		location_number(&source, &(struct location_world){ 0 }, &address);
	return address;
}

bool globals_is_static(Dwarf_Die *variable)
{
	return static_address(variable) != 0;
}

static void add_global(struct watch *watch, Dwarf_Die *variable, const struct chosen *owner,
		       const function_list *functions)
{
	size_t known_count = watch->declareds.count;
	struct declared *declared = leaves_declare(watch, variable, owner, VARIABLE_GLOBAL);
	if (watch->declareds.count > known_count && declared->leaves.count)
		vec_push(&watch->globals,
			 (struct global){ { declared, location_source_at(variable, DW_AT_location, 0) },
					  .functions = functions,
					  .slot = static_address(variable) });
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`.
static void add_statics(struct watch *watch, struct chosen *function, Dwarf_Die *scope, int depth)
{
	debug_info_each_child(child, scope) {
		int tag = dwarf_tag(child);
		if (tag == DW_TAG_variable && globals_is_static(child))
			add_global(watch, child, function, NULL);
		else if (tag == DW_TAG_lexical_block && depth < DEBUG_INFO_MAX_DEPTH)
			add_statics(watch, function, child, depth + 1);
	}
}

void globals_add_static_locals(struct watch *watch, struct chosen *function, Dwarf_Die *scope)
{
	add_statics(watch, function, scope, 0);
}

void globals_list_function(struct chosen *function)
{
	if (!function->is_listed && function->of_file->count < MAX_LISTED_FUNCTIONS)
		vec_push(function->of_file, &function->public);
	function->is_listed = true;
}

// Where a file has many chosen functions, each is listed only once it has been seen.
static void list_few(struct watch *watch)
{
	struct map counts = { 0 };
	vec_each(chosen, &watch->chosen)
		map_add(&counts, (uintptr_t)(*chosen)->of_file, 0, 1);
	vec_each(chosen, &watch->chosen)
		if (map_get(&counts, (uintptr_t)(*chosen)->of_file, 0) <= MAX_LISTED_FUNCTIONS)
			globals_list_function(*chosen);
	map_deinit(&counts);
}

// A program that uses a library's variable gets its own copy, which the library too then uses, through its GOT.
static void find_slots(struct watch *watch)
{
	struct map slots = { 0 };
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = image_next_section(watch->binary, section, SHT_RELA, &header));) {
		Elf_Data *relocations = elf_getdata(section, NULL);
		Elf_Data *symbols = elf_getdata(elf_getscn(watch->binary->elf, header.sh_link), NULL);
		GElf_Rela relocation;
		GElf_Sym symbol;
		for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
			uint64_t type = GELF_R_TYPE(relocation.r_info);
			if ((type == R_X86_64_GLOB_DAT || type == R_AARCH64_GLOB_DAT) &&
			    gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
			    symbol.st_shndx != SHN_UNDEF && symbol.st_value)
				map_set(&slots, symbol.st_value, 0, relocation.r_offset);
		}
	}
	vec_each(global, &watch->globals)
		global->slot = map_get(&slots, global->slot, 0);
	map_deinit(&slots);
}

static uint64_t exported_name(struct watch *watch, Dwarf_Die *variable)
{
	const char *name = debug_info_linkage_name(variable) ?: dwarf_diename(variable);
	return name && dwarf_hasattr_integrate(variable, DW_AT_external)
		       ? (uintptr_t)string_set_intern(&watch->info.texts, name)
		       : 0;
}

static bool is_from_system(const char *file)
{
	return strncmp(file, "/usr/", strlen("/usr/")) == 0 && strstr(file, "/include/");
}

// `definitions` leads from a declaration, and from an exported name, to the entry that has the location.
static void choose(struct watch *watch, Dwarf_Die *variable, const struct map *definitions)
{
	Dwarf_Die declaration = debug_info_declaration(*variable);
	const struct chosen *neighbour = (const struct chosen *)map_get(&watch->units, (uintptr_t)declaration.cu, 0);
	if (!neighbour)
		return;
	Dwarf_Die *definition = (Dwarf_Die *)(map_get(definitions, (uintptr_t)declaration.addr, 0)
						      ?: map_get(definitions, exported_name(watch, variable), 1));
	bool is_declaration = dwarf_hasattr(variable, DW_AT_declaration);
	if (is_declaration && !definition)
		return;
	const char *file = debug_info_declared_file(&watch->info, variable);
	const function_list *functions = (const function_list *)map_get(&watch->files, (uintptr_t)file, 0);
	if (!functions && is_declaration && !is_from_system(file))
		functions = neighbour->of_file;
	if (functions)
		add_global(watch, definition ?: variable, NULL, functions);
}

void globals_choose(struct watch *watch, die_vec *variables)
{
	if (!watch->chosen.count)
		return;
	struct map definitions = { 0 };
	vec_each(variable, variables) {
		if (!dwarf_hasattr(variable, DW_AT_location))
			continue;
		map_set(&definitions, (uintptr_t)debug_info_declaration(*variable).addr, 0, (uintptr_t)variable);
		if (exported_name(watch, variable))
			map_set(&definitions, exported_name(watch, variable), 1, (uintptr_t)variable);
	}
	// Definitions first, so that each goes to its own file's functions if any of those is chosen.
	for (int pass = 0; pass < 2; pass++)
		vec_each(variable, variables)
			if (dwarf_hasattr(variable, DW_AT_declaration) == pass)
				choose(watch, variable, &definitions);
	map_deinit(&definitions);
	find_slots(watch);
	list_few(watch);
}

static void read_global(const struct global *global, const struct location_world *world, struct watch_visitor visitor)
{
	struct location location;
	location_evaluate(&location, &global->sighting.source, world);
	if (global->slot && !world->memory.read(world->memory.context, world->bias_bytes + global->slot,
						&location.pieces[0].value, sizeof(uint64_t)))
		return;
	vec_each(leaf, &global->sighting.declared->leaves) {
		if (global->functions) {
			leaf->public.functions = global->functions->items;
			leaf->public.function_count = global->functions->count;
		}
		double number;
		enum presence presence = leaves_read(leaf, &location, world->memory, &number);
		if (presence == PRESENCE_KNOWN || (presence == PRESENCE_OPTIMISED_AWAY && !leaf->is_behind_pointer))
			visitor.visit(visitor.context, &leaf->public, presence, number);
	}
}

void watch_read_globals(struct watch *watch, uint64_t bias_bytes, struct watch_memory memory,
			struct watch_visitor visitor)
{
	struct location_world world = { .memory = memory, .bias_bytes = bias_bytes };
	vec_each(global, &watch->globals)
		if (!global->functions || global->functions->count)
			read_global(global, &world, visitor);
}

// From an address within a static variable to the member or element that lies there.
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

enum {
	// A variable may be defined in any unit. Beyond those whose code ran, only so much is searched for it.
	MAX_SEARCHED_BYTES = 8 << 20,
	MAX_STEPS = 16,
};

// How far the way from a variable's start has come.
struct descent {
	struct debug_info *info;
	Dwarf_Die type;
	uint64_t offset_bytes;
	const char *way;
};

static bool enter_element(struct descent *descent)
{
	Dwarf_Die element;
	Dwarf_Word element_bytes;
	if (!debug_info_type(&descent->type, &element, &element_bytes))
		return false;
	const char *indices = debug_info_indices(descent->info, &descent->type, descent->offset_bytes / element_bytes);
	descent->way = string_set_format(&descent->info->texts, "%s%s", descent->way, indices);
	descent->offset_bytes %= element_bytes;
	descent->type = element;
	return true;
}

// The inside of a pthread_mutex_t, a std::mutex or Rust's Mutex means nothing to the program's author.
static bool is_library_type(const char *name)
{
	return strncmp(name, "std::", 5) == 0 || strncmp(name, "core::", 6) == 0;
}

static bool enter_member(struct descent *descent)
{
	const char *type_name = debug_info_name(descent->info, &descent->type);
	bool is_array = strncmp(type_name, "std::array<", 11) == 0;
	if (is_library_type(type_name) && !is_array)
		return false;
	debug_info_each_child(member, &descent->type) {
		Dwarf_Die type;
		Dwarf_Word size_bytes;
		uint64_t start_bytes;
		if (!debug_info_member_offset(member, &start_bytes) || dwarf_hasattr(member, DW_AT_bit_size) ||
		    !debug_info_type(member, &type, &size_bytes) || descent->offset_bytes - start_bytes >= size_bytes)
			continue;
		// An empty base class takes no room, though its size is one.
		if (dwarf_tag(member) == DW_TAG_inheritance && size_bytes == 1)
			continue;
		const char *name = is_array ? NULL : dwarf_diename(member);
		if (name && strncmp(name, "__", 2) == 0)
			return false;
		if (name)
			descent->way = string_set_format(&descent->info->texts, "%s.%s", descent->way, name);
		descent->offset_bytes -= start_bytes;
		descent->type = type;
		return true;
	}
	return false;
}

static bool descend(struct descent *descent)
{
	int tag = dwarf_tag(&descent->type);
	if (tag == DW_TAG_array_type)
		return enter_element(descent);
	return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && enter_member(descent);
}

static uint64_t address_of(Dwarf_Die *variable)
{
	Dwarf_Attribute location;
	Dwarf_Attribute indexed;
	Dwarf_Op *operations;
	size_t count;
	Dwarf_Addr address = 0;
	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
		return 0;
	if (operations->atom == DW_OP_addr)
		return operations->number;
	if ((operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index) &&
	    dwarf_getlocation_attr(&location, operations, &indexed) == 0)
		dwarf_formaddr(&indexed, &address);
	return address;
}

struct search {
	struct debug_info *info;
	place_vec *variables;
	size_t wanted_count;
};

static void describe(struct search *search, Dwarf_Die *variable)
{
	uint64_t start = address_of(variable);
	place_each_within(place, search->variables, start, UINT64_MAX) {
		struct descent descent = { .info = search->info,
					   .offset_bytes = place->elf_address - start,
					   .way = "" };
		Dwarf_Word size_bytes;
		if (!start || place->start != start || place->member ||
		    !debug_info_type(variable, &descent.type, &size_bytes))
			return;
		for (int steps = 0; steps < MAX_STEPS && descend(&descent);)
			steps++;
		place->member = descent.offset_bytes ? string_set_format(&search->info->texts, "%s+0x%" PRIx64,
									 descent.way, descent.offset_bytes)
						     : descent.way;
		search->wanted_count--;
	}
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`.
static void search_within(struct search *search, Dwarf_Die *parent, int depth)
{
	debug_info_each_child(child, parent) {
		if (!search->wanted_count || depth == DEBUG_INFO_MAX_DEPTH)
			return;
		Dwarf_Die imported;
		int tag = dwarf_tag(child);
		if (tag == DW_TAG_variable)
			describe(search, child);
		else if (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
			 tag == DW_TAG_lexical_block)
			search_within(search, child, depth + 1);
		else if (tag == DW_TAG_imported_unit && !depth && debug_info_follow(child, DW_AT_import, &imported))
			search_within(search, &imported, depth + 1); // What dwz found in several units.
	}
}

void debug_info_find_members(struct debug_info *info, place_vec *variables)
{
	struct search search = { .info = info, .variables = variables };
	vec_each(variable, variables)
		search.wanted_count += variable->start != 0;
	vec_each(unit, &info->used_units)
		search_within(&search, unit, 0);
	Dwarf_Die unit;
	Dwarf_Die split;
	uint8_t type;
	for (Dwarf_CU *cu = NULL; search.wanted_count &&
				  dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, &unit, &split) == 0 && unit.cu &&
				  dwarf_dieoffset(&unit) < MAX_SEARCHED_BYTES;)
		search_within(&search, type == DW_UT_skeleton && split.cu ? &split : &unit, 0);
}

// The full names of DWARF's entries.
#include "base/memory.h"
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

enum {
	MAX_LINKS = 8
};

Dwarf_Die debug_info_declaration(Dwarf_Die die)
{
	Dwarf_Attribute link;
	for (int i = 0; i < MAX_LINKS; i++) {
		Dwarf_Die next;
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
		     !dwarf_attr(&die, DW_AT_specification, &link)) ||
		    !dwarf_formref_die(&link, &next))
			break;
		die = next;
	}
	return die;
}

// The child that is the entry or holds it. Entries do not point to their parents, and libdw's own search for them
// reads the unit anew each time, so each parent's children are listed once.
static bool child_towards(struct debug_info *info, Dwarf_Die *parent, const Dwarf_Die *die, Dwarf_Die *found)
{
	uint64_t list = map_get(&info->children, (uintptr_t)parent->addr, 0);
	if (!list) {
		size_t first = info->listed.count;
		debug_info_each_child(child, parent)
			vec_push(&info->listed, *child);
		list = map_pair((uint32_t)first + 1, (uint32_t)(info->listed.count - first));
		map_set(&info->children, (uintptr_t)parent->addr, 0, list);
	}
	size_t first = (list >> 32) - 1;
	size_t low = first;
	for (size_t high = first + (uint32_t)list; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (info->listed.items[middle].addr <= die->addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (low > first)
		*found = info->listed.items[low - 1];
	return low > first;
}

// The innermost namespace, type or function around the entry, in a language whose names include those.
static bool find_owner(struct debug_info *info, Dwarf_Die *die, Dwarf_Die *owner)
{
	Dwarf_Die at;
	if (!dwarf_diecu(die, &at, NULL, NULL))
		return false;
	int language = dwarf_srclang(&at);
	if (language == DW_LANG_Go || language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11)
		return false;
	bool has_owner = false;
	for (int depth = 0; depth < DEBUG_INFO_MAX_DEPTH && child_towards(info, &at, die, &at); depth++) {
		if (at.addr == die->addr)
			return has_owner;
		if (dwarf_tag(&at) != DW_TAG_lexical_block) {
			*owner = at;
			has_owner = true;
		}
	}
	return false;
}

static char *own_name(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	if (name)
		return must_strdup(name);
	int tag = dwarf_tag(die);
	if (tag == DW_TAG_namespace)
		return must_strdup("(anonymous namespace)");
	if (tag != DW_TAG_structure_type && tag != DW_TAG_class_type)
		return must_strdup("");
	// A lambda's type has no name, and only its line tells it from the others in a function.
	uint64_t line = debug_info_number(die, DW_AT_decl_line);
	Dwarf_Die member;
	if (!line && dwarf_child(die, &member) == 0)
		line = debug_info_number(&member, DW_AT_decl_line);
	return line ? must_format("{unnamed at line %" PRIu64 "}", line) : must_strdup("{unnamed}");
}

static const char *remember(struct debug_info *info, const Dwarf_Die *declaration, const char *name)
{
	size_t index = string_set_index(&info->texts, name);
	map_set(&info->names, (uintptr_t)declaration->addr, 0, index + 1);
	return info->texts.texts.items[index];
}

const char *debug_info_linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) &&
	    !dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute))
		return NULL;
	return dwarf_formstring(&attribute);
}

bool debug_info_is_fortran_symbol(Dwarf_Die *die, const char *symbol)
{
	const char *name = dwarf_diename(die);
	size_t length = name ? strlen(name) : 0;
	return name && strncmp(symbol, name, length) == 0 && symbol[length] == '_' &&
	       (!symbol[length + 1] || symbol[length + 1] == '.');
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`.
static const char *name_of(struct debug_info *info, Dwarf_Die *die, int depth)
{
	Dwarf_Die declaration = debug_info_declaration(*die);
	uint64_t known = map_get(&info->names, (uintptr_t)declaration.addr, 0);
	if (known)
		return info->texts.texts.items[known - 1];
	int tag = dwarf_tag(&declaration);
	const char *symbol = tag == DW_TAG_subprogram ? debug_info_linkage_name(die) : NULL;
	char *name =
		symbol && !debug_info_is_fortran_symbol(die, symbol) ? symbols_readable_name(symbol) : own_name(die);
	Dwarf_Die owner;
	if (!symbol && *name && depth < DEBUG_INFO_MAX_DEPTH && find_owner(info, &declaration, &owner)) {
		char *inner = name;
		name = must_format("%s::%s", name_of(info, &owner, depth + 1), inner);
		free(inner);
	}
	const char *stored = remember(info, &declaration, name);
	free(name);
	return stored;
}

const char *debug_info_name(struct debug_info *info, Dwarf_Die *die)
{
	return name_of(info, die, 0);
}

void debug_info_set_name(struct debug_info *info, Dwarf_Die *die, const char *name)
{
	Dwarf_Die declaration = debug_info_declaration(*die);
	if (!debug_info_linkage_name(die))
		remember(info, &declaration, name);
}

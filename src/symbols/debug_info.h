// A binary's DWARF. Each unit that holds a wanted address is read once for all its addresses, and no other is read.
#pragma once

#include "base/string_set.h"
#include "symbols/image.h"
#include "symbols/place.h"
#include "symbols/symbols.h"

#include <elfutils/libdw.h>
#include <stdio.h>

// A function, or one place where a function was inlined.
struct scope {
	Dwarf_Die die;
	uint32_t outer; // The scope that it was inlined into; 0 for a real function.
	uint64_t start; // Of its first range.
};

typedef VEC(Dwarf_Die) die_vec;

struct debug_info {
	Dwarf *dwarf, *shared_dwarf;
	FILE *file;                 // That `dwarf` reads, or NULL.
	struct binary *shared_file; // What dwz moved out of several files.
	VEC(struct scope) scopes;   // Numbered from 1.
	die_vec used_units;
	bool lacks_split_unit;

	// Answers that are costly and wanted often. Entries are keyed by where they lie in memory.
	struct string_set texts;
	struct map names, paths; // To an index in `texts`, plus one.
	struct map children;     // To a pair: the index of the first in `listed`, plus one, and their number.
	die_vec listed;
};

// False if the DWARF cannot be read. Either way, deinit it afterwards. All texts last until then.
bool debug_info_init(struct debug_info *info, const struct binary *binary, const struct symbols_request *request);
void debug_info_deinit(struct debug_info *info);

// Sets each place's scope, file and line.
void debug_info_locate(struct debug_info *info, place_vec *places);
// Where an inlined scope was called; NULL and 0 if unknown.
void debug_info_call_site(struct debug_info *info, struct scope *scope, const char **file, uint64_t *line);

// The file in which an entry was declared; empty if unknown.
const char *debug_info_declared_file(struct debug_info *info, Dwarf_Die *die);

// Sets the `member` of each variable that has a `start`.
void debug_info_find_members(struct debug_info *info, place_vec *variables);

// The readable name of a function or type, with its namespaces; empty if it has none.
const char *debug_info_name(struct debug_info *info, Dwarf_Die *die);
// Tells it what a function's symbol is, so that inlined copies get the very same name.
void debug_info_set_name(struct debug_info *info, Dwarf_Die *die, const char *name);

// From a copy of a function or a variable to the original, and from a definition to its declaration.
Dwarf_Die debug_info_declaration(Dwarf_Die die);
// The mangled name, or NULL.
const char *debug_info_linkage_name(Dwarf_Die *die);
// Whether the symbol is only the function's name with the underscore that Fortran adds.
bool debug_info_is_fortran_symbol(Dwarf_Die *die, const char *symbol);

// The entry's type without typedefs and qualifiers, and its size. False unless that is fixed, and not zero.
bool debug_info_type(Dwarf_Die *die, Dwarf_Die *type, Dwarf_Word *size_bytes);
// What follows an array's name for the element that is this far into it: "[1][2]", or in Fortran "(3,2)".
const char *debug_info_indices(struct debug_info *info, Dwarf_Die *array, uint64_t number);
// False unless a type's child is a member or a base at a fixed place: not a static member, nor a virtual base.
bool debug_info_member_offset(Dwarf_Die *member, uint64_t *offset_bytes);

// The entry that an attribute refers to, looked for in the entry's declaration too.
bool debug_info_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
// Likewise, a constant; 0 if there is none.
uint64_t debug_info_number(Dwarf_Die *die, unsigned attribute);

// Entries nested deeper than this are not looked at.
enum {
	DEBUG_INFO_MAX_DEPTH = 200
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define debug_info_each_child(child, parent)                                                                           \
	for (Dwarf_Die child##_die, *child = dwarf_child(parent, &child##_die) == 0 ? &child##_die : NULL; child;      \
	     child = dwarf_siblingof(child, child) == 0 ? child : NULL)
// NOLINTEND(bugprone-macro-parentheses)

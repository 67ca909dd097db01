// The sizes of DWARF's types, and where their members and elements lie.
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <inttypes.h>

enum {
	MAX_NESTING = 16,
	MAX_DIMENSIONS = 8,
};

struct shape {
	struct dimension {
		uint64_t first, length; // The first index may be negative.
	} dimensions[MAX_DIMENSIONS];
	size_t count;
	bool is_fortran; // The first index varies fastest.
};

// False if it is absent, or known only while the program runs.
static bool read_constant(Dwarf_Die *die, unsigned attribute, uint64_t *number)
{
	Dwarf_Attribute found;
	return dwarf_formudata(dwarf_attr(die, attribute, &found), number) == 0;
}

static bool read_dimension(Dwarf_Die *range, uint64_t usual_first, struct dimension *dimension)
{
	uint64_t last;
	dimension->first = usual_first;
	if (dwarf_hasattr(range, DW_AT_lower_bound) && !read_constant(range, DW_AT_lower_bound, &dimension->first))
		return false;
	if (!read_constant(range, DW_AT_upper_bound, &last))
		return read_constant(range, DW_AT_count, &dimension->length) && (int64_t)dimension->length > 0;
	dimension->length = last - dimension->first + 1;
	return (int64_t)dimension->length > 0;
}

// False unless the array has a fixed size, and lies where its variable does rather than behind a descriptor.
static bool read_shape(Dwarf_Die *array, struct shape *shape)
{
	Dwarf_Die unit;
	Dwarf_Sword first = 0; // Stays so in a unit that states no language, as those that dwz makes may not.
	int language = dwarf_srclang(dwarf_diecu(array, &unit, NULL, NULL));
	dwarf_default_lower_bound(language, &first);
	*shape = (struct shape){ .is_fortran = language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
					       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
					       language == DW_LANG_Fortran08 };
	debug_info_each_child(range, array)
		if (shape->count == MAX_DIMENSIONS ||
		    !read_dimension(range, (uint64_t)first, &shape->dimensions[shape->count++]))
			return false;
	return shape->count && !dwarf_hasattr(array, DW_AT_data_location);
}

static bool peeled_type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	return debug_info_follow(die, DW_AT_type, type) && dwarf_peel_type(type, type) == 0;
}

// libdw cannot measure an array in a unit that states no language.
bool debug_info_type(Dwarf_Die *die, Dwarf_Die *type, Dwarf_Word *size_bytes)
{
	if (!peeled_type_of(die, type))
		return false;
	Dwarf_Die element = *type;
	uint64_t count = 1;
	for (int steps = 0; dwarf_tag(&element) == DW_TAG_array_type; steps++) {
		struct shape shape;
		if (steps == MAX_NESTING || !read_shape(&element, &shape) || !peeled_type_of(&element, &element))
			return false;
		for (size_t i = 0; i < shape.count; i++)
			count *= shape.dimensions[i].length;
	}
	if (dwarf_aggregate_size(&element, size_bytes) != 0)
		return false;
	*size_bytes *= count;
	return *size_bytes;
}

const char *debug_info_indices(struct debug_info *info, Dwarf_Die *array, uint64_t number)
{
	struct shape shape;
	const char *text = "";
	if (!read_shape(array, &shape))
		return text;
	for (size_t i = 0; i < shape.count; i++) {
		struct dimension dimension = shape.dimensions[shape.is_fortran ? i : shape.count - 1 - i];
		int64_t index = (int64_t)(dimension.first + number % dimension.length);
		number /= dimension.length;
		text = shape.is_fortran ? string_set_format(&info->texts, "%s%c%" PRId64 "%s", text, i ? ',' : '(',
							    index, i + 1 == shape.count ? ")" : "")
					: string_set_format(&info->texts, "[%" PRId64 "]%s", index, text);
	}
	return text;
}

// DWARF 2 states even a fixed offset as an expression.
bool debug_info_member_offset(Dwarf_Die *member, uint64_t *offset_bytes)
{
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	size_t count;
	*offset_bytes = 0;
	if (!dwarf_attr(member, DW_AT_data_member_location, &location) || dwarf_formudata(&location, offset_bytes) == 0)
		return !dwarf_hasattr(member, DW_AT_declaration) &&
		       (dwarf_tag(member) == DW_TAG_member || dwarf_tag(member) == DW_TAG_inheritance);
	if (dwarf_getlocation(&location, &operations, &count) != 0 || count != 1 ||
	    operations->atom != DW_OP_plus_uconst)
		return false;
	*offset_bytes = operations->number;
	return true;
}

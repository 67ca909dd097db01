// From a variable's type to the numbers in it, and from their bits to their values.
#include "base/memory.h"
#include "base/text.h"
#include "symbols/watch/state.h"

#include <math.h>
#include <string.h>

enum {
	MAX_LOCAL_LEAVES = 48,
	MAX_GLOBAL_LEAVES = 256,
	MAX_NESTING = 6,
	MAX_ELEMENTS = 4, // A longer array is data rather than settings.
	POINTER_BITS = 64,
};

struct cutting {
	struct watch *watch;
	struct declared *declared;
	size_t most;
	struct part *pointers; // What they point to is cut last, so that it crowds nothing out.
	size_t pointer_count;
};

// A part of the variable. Its members are named `prefix` and then their own name.
struct part {
	struct leaf leaf;
	const char *prefix;
	Dwarf_Die type;
	int depth;
};

static void add(struct cutting *cutting, struct leaf leaf, enum number_sort sort)
{
	leaf.public.sort = sort;
	if (cutting->declared->leaves.count < cutting->most && leaf.size_bits && leaf.size_bits <= 64)
		vec_push(&cutting->declared->leaves, leaf);
}

static bool is_character(Dwarf_Die *type)
{
	uint64_t encoding = dwarf_tag(type) == DW_TAG_base_type ? debug_info_number(type, DW_AT_encoding) : 0;
	return encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF;
}

static void cut_number(struct cutting *cutting, struct part part)
{
	Dwarf_Word size_bytes;
	Dwarf_Die underlying;
	if (dwarf_tag(&part.type) == DW_TAG_enumeration_type && debug_info_type(&part.type, &underlying, &size_bytes))
		part.type = underlying;
	uint64_t encoding = debug_info_number(&part.type, DW_AT_encoding);
	part.leaf.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	if (encoding == DW_ATE_float && (part.leaf.size_bits == 32 || part.leaf.size_bits == 64))
		add(cutting, part.leaf, SORT_REAL);
	else if (encoding != DW_ATE_float && encoding != DW_ATE_complex_float && encoding != DW_ATE_decimal_float)
		add(cutting, part.leaf, SORT_INTEGER);
}

static void cut_pointer(struct cutting *cutting, struct part part)
{
	struct string_set *texts = &cutting->watch->info.texts;
	bool is_reference = dwarf_tag(&part.type) != DW_TAG_pointer_type;
	part.leaf.size_bits = POINTER_BITS;
	if (!is_reference)
		add(cutting, part.leaf, SORT_POINTER);
	Dwarf_Word size_bytes;
	// Only one pointer is followed, and never to text.
	if (part.leaf.is_behind_pointer || cutting->pointer_count == cutting->most ||
	    !debug_info_type(&part.type, &part.type, &size_bytes) || is_character(&part.type))
		return;
	const char *name = part.leaf.public.name;
	part.leaf.is_behind_pointer = true;
	part.leaf.pointer_offset_bits = part.leaf.offset_bits;
	part.leaf.offset_bits = 0;
	part.leaf.size_bits = 8 * size_bytes;
	if (!is_reference) {
		part.leaf.public.name = string_set_format(texts, "*%s", name);
		part.prefix = string_set_format(texts, "%s->", name);
	}
	cutting->pointers[cutting->pointer_count++] = part;
}

static void cut(struct cutting *cutting, struct part part);

// NOLINTBEGIN(misc-no-recursion): bounded by `depth`.
static void cut_inner(struct cutting *cutting, struct part part, const char *name, uint64_t offset_bits,
		      uint64_t size_bits)
{
	if (name) {
		part.leaf.public.name = name;
		part.prefix = string_set_format(&cutting->watch->info.texts, "%s.", name);
	}
	part.leaf.offset_bits += offset_bits;
	part.leaf.size_bits = size_bits;
	part.depth++;
	cut(cutting, part);
}

static void cut_array(struct cutting *cutting, struct part part)
{
	struct debug_info *info = &cutting->watch->info;
	Dwarf_Die array = part.type;
	Dwarf_Word element_bytes;
	if (!debug_info_type(&array, &part.type, &element_bytes) || is_character(&part.type) ||
	    part.leaf.size_bits / 8 / element_bytes > MAX_ELEMENTS)
		return;
	for (uint64_t i = 0; i < part.leaf.size_bits / 8 / element_bytes; i++)
		cut_inner(cutting, part,
			  string_set_format(&info->texts, "%s%s", part.leaf.public.name,
					    debug_info_indices(info, &array, i)),
			  8 * i * element_bytes, 8 * element_bytes);
}

// Before DWARF 4, and in Clang still, a bit field counts from the high end of its unit.
static uint64_t bit_offset(Dwarf_Die *member, uint64_t type_bytes, uint64_t size_bits)
{
	if (!dwarf_hasattr(member, DW_AT_bit_offset))
		return debug_info_number(member, DW_AT_data_bit_offset);
	return 8 * (debug_info_number(member, DW_AT_byte_size) ?: type_bytes) -
	       debug_info_number(member, DW_AT_bit_offset) - size_bits;
}

static void cut_members(struct cutting *cutting, struct part part)
{
	Dwarf_Die type = part.type;
	debug_info_each_child(member, &type) {
		const char *name = dwarf_tag(member) == DW_TAG_member ? dwarf_diename(member) : NULL;
		uint64_t offset_bytes;
		Dwarf_Word size_bytes;
		if (!debug_info_member_offset(member, &offset_bytes) || dwarf_hasattr(member, DW_AT_artificial) ||
		    !debug_info_type(member, &part.type, &size_bytes))
			continue;
		uint64_t size_bits = debug_info_number(member, DW_AT_bit_size) ?: 8 * size_bytes;
		cut_inner(cutting, part,
			  name ? string_set_format(&cutting->watch->info.texts, "%s%s", part.prefix, name) : NULL,
			  8 * offset_bytes + bit_offset(member, size_bytes, size_bits), size_bits);
	}
}

static bool first_type_argument(Dwarf_Die *type, Dwarf_Die *argument, Dwarf_Word *size_bytes)
{
	debug_info_each_child(child, type)
		if (dwarf_tag(child) == DW_TAG_template_type_parameter)
			return debug_info_type(child, argument, size_bytes);
	return false;
}

// Of a standard library's types, only an atomic's number and a vector's length mean anything to the program's author.
static void cut_struct(struct cutting *cutting, struct part part)
{
	const char *name = debug_info_name(&cutting->watch->info, &part.type);
	const char *own_name = dwarf_diename(&part.type) ?: "";
	if (!text_starts_with(name, "std::") && !text_starts_with(name, "core::") &&
	    !text_starts_with(name, "alloc::") && !text_starts_with(name, "__") && !text_starts_with(name, "_IO_")) {
		cut_members(cutting, part);
		return;
	}
	Dwarf_Die type = part.type;
	Dwarf_Word size_bytes;
	if (!first_type_argument(&type, &part.type, &size_bytes))
		return;
	if (text_starts_with(own_name, "atomic<")) {
		cut_inner(cutting, part, NULL, 0, 8 * size_bytes);
	} else if (text_starts_with(own_name, "vector<") && !text_starts_with(own_name, "vector<bool,") &&
		   part.leaf.size_bits == (uint64_t)3 * POINTER_BITS) {
		part.leaf.public.name = string_set_format(&cutting->watch->info.texts, "%ssize()", part.prefix);
		part.leaf.element_bytes = size_bytes;
		part.leaf.size_bits = POINTER_BITS;
		add(cutting, part.leaf, SORT_INTEGER);
	}
}

// Which member of a union holds is unknown, so it has no leaves.
static void cut(struct cutting *cutting, struct part part)
{
	if (part.depth > MAX_NESTING || cutting->declared->leaves.count == cutting->most)
		return;
	int tag = dwarf_tag(&part.type);
	if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type)
		cut_number(cutting, part);
	else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
		cut_pointer(cutting, part);
	else if (tag == DW_TAG_array_type)
		cut_array(cutting, part);
	else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
		cut_struct(cutting, part);
}
// NOLINTEND(misc-no-recursion)

static void cut_variable(struct cutting *cutting, Dwarf_Die *variable, struct watch_variable public)
{
	struct part whole = { .leaf.public = public };
	Dwarf_Word size_bytes;
	if (!public.name || !*public.name || !debug_info_type(variable, &whole.type, &size_bytes))
		return;
	cutting->pointers = must_calloc(cutting->most, sizeof *cutting->pointers);
	cut_inner(cutting, whole, public.name, 0, 8 * size_bytes);
	for (size_t i = 0; i < cutting->pointer_count; i++)
		cut(cutting, cutting->pointers[i]);
	free(cutting->pointers);
}

struct declared *leaves_declare(struct watch *watch, Dwarf_Die *variable, const struct chosen *function,
				enum variable_role role)
{
	uintptr_t declaration = (uintptr_t)debug_info_declaration(*variable).addr;
	struct declared *declared = (struct declared *)map_get(&watch->declareds, declaration, (uintptr_t)function);
	if (declared)
		return declared;
	declared = must_calloc(1, sizeof *declared);
	map_set(&watch->declareds, declaration, (uintptr_t)function, (uintptr_t)declared);
	const char *name = function ? dwarf_diename(variable) : debug_info_name(&watch->info, variable);
	struct cutting cutting = { watch, declared,
				   .most = role == VARIABLE_GLOBAL ? MAX_GLOBAL_LEAVES : MAX_LOCAL_LEAVES };
	cut_variable(&cutting, variable,
		     (struct watch_variable){ .name = name ? string_set_intern(&watch->info.texts, name) : NULL,
					      .role = role,
					      .functions = function ? &function->self : NULL,
					      .function_count = function != NULL });
	vec_each(leaf, &declared->leaves) {
		leaf->last_visit =
			(uint64_t *)map_get(&watch->visits, (uintptr_t)function, (uintptr_t)leaf->public.name);
		if (!leaf->last_visit)
			leaf->last_visit = must_calloc(1, sizeof *leaf->last_visit);
		map_set(&watch->visits, (uintptr_t)function, (uintptr_t)leaf->public.name, (uintptr_t)leaf->last_visit);
	}
	return declared;
}

static double number_of(const struct leaf *leaf, uint64_t bits)
{
	union {
		uint64_t bits;
		float single;
		double real;
	} number = { bits };
	if (leaf->public.sort == SORT_POINTER)
		return bits != 0;
	if (leaf->public.sort == SORT_REAL)
		return leaf->size_bits == 32 ? number.single : number.real;
	return leaf->is_signed ? (double)(int64_t)bits_extended(bits, leaf->size_bits, true) : (double)bits;
}

enum presence leaves_read(const struct leaf *leaf, const struct location *location, struct watch_memory memory,
			  double *number)
{
	struct location pointee;
	uint64_t bits = 0;
	enum presence presence = PRESENCE_KNOWN;
	if (leaf->is_behind_pointer) {
		presence = location_read(location, memory, leaf->pointer_offset_bits, POINTER_BITS, &bits);
		pointee.pieces[0] = (struct piece){ .kind = PIECE_IN_MEMORY, .value = bits, .size_bits = UINT64_MAX };
		pointee.count = 1;
		pointee.rest = PRESENCE_OUT_OF_REACH;
		location = &pointee;
	}
	presence = presence ?: location_read(location, memory, leaf->offset_bits, leaf->size_bits, &bits);
	if (leaf->element_bytes) {
		uint64_t end = 0;
		presence = presence
				   ?: location_read(location, memory, leaf->offset_bits + POINTER_BITS, POINTER_BITS,
						    &end);
		// Caught while it moves to a larger block, or before its constructor.
		if (!presence && (end < bits || (end - bits) % leaf->element_bytes))
			presence = PRESENCE_OUT_OF_REACH;
		bits = (end - bits) / leaf->element_bytes;
	}
	*number = presence ? 0 : number_of(leaf, bits);
	if (isfinite(*number))
		return presence;
	*number = 0;
	return PRESENCE_OUT_OF_REACH;
}

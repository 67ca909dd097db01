// What the parts of a watch share.
#pragma once

#include "symbols/debug_info.h"
#include "symbols/watch/location.h"

#include <dwarf.h>

// A function that has code of its own.
struct routine {
	Dwarf_Die die, unit; // The unit that has its lines.
	uint64_t entry;
	bool is_watched; // It, or something that is inlined in it.
	// Found when first needed.
	bool is_measured, is_searched;
	bool jumps, may_return_by_jumps; // It ends in a tail call; and a chain of those may lead back to it.
	uint64_t body;                   // Where its prologue ends.
	uint64_t frame_bytes;            // From the stack pointer to the CFA in its body; 0 if that varies.
};

struct routine_range {
	uint64_t start, end;
	uint32_t routine;
};

// The chosen functions of one source file that its globals are listed under.
typedef VEC(const struct watch_function *) function_list;

struct chosen {
	struct watch_function public;
	const struct watch_function *self;
	function_list *of_file;
	bool is_listed;
};

// One number within a variable.
struct leaf {
	struct watch_variable public;
	uint64_t offset_bits, size_bits;
	uint64_t pointer_offset_bits; // If it is behind a pointer: where that lies in the variable.
	uint64_t element_bytes;       // If it is the length of a vector, whose two ends lie at the offset.
	bool is_behind_pointer, is_signed;
	uint64_t *last_visit; // Shared by the leaves that have one name in one function.
};

// A variable as its source declares it, whichever copy of its function is meant.
struct declared {
	VEC(struct leaf) leaves;
};

// A variable at one address of the code.
struct sighting {
	struct declared *declared;
	struct location_source source;
};

struct view {
	VEC(struct sighting) sightings;
	bool is_watched;
};

struct global {
	struct sighting sighting;
	const function_list *functions; // NULL for a static local.
	uint64_t slot;                  // Of the GOT, if the loader decides where it lies.
};

struct watch {
	struct binary *binary, *debug_file;
	struct debug_info info;
	Dwarf_CFI *frame_rules;

	VEC(struct routine) routines;
	VEC(struct routine_range) ranges; // Sorted.
	struct map copies;                // A function's declaration to its number of routines.
	VEC(struct chosen *) chosen;
	VEC(struct global) globals;
	// These own what their values point to.
	struct map files;     // By name: a function_list.
	struct map declareds; // By declaration and function.
	struct map visits;    // By function and name: a number.
	struct map views;     // By address.

	struct map choices; // A declaration to its index in `chosen` plus two, or to 1 if it is not chosen.
	struct map units;   // Those in which a chosen function was written, to that function.
	struct map calls;   // A return address to its index in `call_sites`, plus one.
	die_vec call_sites;
	uint64_t visit;
};

// survey.c: the function of which the entry is a copy, if it is chosen.
struct chosen *survey_chosen(const struct watch *watch, Dwarf_Die *die);
// NULL if DWARF has none there.
struct routine *survey_routine_at(const struct watch *watch, uint64_t elf_address);

// globals.c: picks the chosen functions' globals from all the variables that lie outside functions.
void globals_choose(struct watch *watch, die_vec *variables);
void globals_add_static_locals(struct watch *watch, struct chosen *function, Dwarf_Die *scope);
// Whether the variable has one address for the whole run.
bool globals_is_static(Dwarf_Die *variable);
void globals_list_function(struct chosen *function);

// leaves.c: `function` is NULL for a global.
struct declared *leaves_declare(struct watch *watch, Dwarf_Die *variable, const struct chosen *function,
				enum variable_role role);
// Returns out of reach for whatever is no finite number.
enum presence leaves_read(const struct leaf *leaf, const struct location *location, struct watch_memory memory,
			  double *number);

// activations.c: where an expression of the frame finds its registers, its base and the values that it was called with.
struct activation {
	const struct watch_frame *frames; // The frame, and then its callers.
	size_t count;
	struct watch_memory memory;
	int depth;
	bool outlasts_call;
};
struct location_world activation_world(struct activation *activation, const struct location_source *source);

static inline uint64_t frame_elf_address(const struct watch_frame *frame)
{
	return frame->registers.pc - frame->registers.pc_is_return_address - frame->bias_bytes;
}

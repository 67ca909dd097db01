// One pass over a module's DWARF, for the addresses of its functions and for those that are chosen.
#include "base/function_name.h"
#include "base/memory.h"
#include "symbols/debug_file.h"
#include "symbols/watch/state.h"

#include <fnmatch.h>
#include <string.h>

struct survey {
	struct watch *watch;
	struct watch_pattern *patterns;
	size_t pattern_count;
	Dwarf_Die unit;
	die_vec variables;
};

enum {
	NOT_CHOSEN = 1
};

// Finding a function's full name is costly, and its own name rules out nearly all.
static bool may_match(const char *own_name, const char *pattern)
{
	size_t length = strcspn(own_name, "<");
	return strpbrk(pattern, "*?[") || memmem(pattern, strlen(pattern), own_name, length);
}

static uint64_t add_chosen(struct watch *watch, Dwarf_Die *die)
{
	struct chosen *chosen = must_calloc(1, sizeof *chosen);
	chosen->public = (struct watch_function){ .name = debug_info_name(&watch->info, die),
						  .file = debug_info_declared_file(&watch->info, die) };
	chosen->self = &chosen->public;
	chosen->of_file = (function_list *)map_get(&watch->files, (uintptr_t)chosen->public.file, 0)
				  ?: must_calloc(1, sizeof *chosen->of_file);
	map_set(&watch->files, (uintptr_t)chosen->public.file, 0, (uintptr_t)chosen->of_file);
	map_set(&watch->units, (uintptr_t)debug_info_declaration(*die).cu, 0, (uintptr_t)chosen);
	vec_push(&watch->chosen, chosen);
	return NOT_CHOSEN + watch->chosen.count;
}

static uint64_t judge(struct survey *survey, Dwarf_Die *die)
{
	struct watch *watch = survey->watch;
	const char *own_name = dwarf_diename(die);
	uint64_t choice = NOT_CHOSEN;
	for (uint32_t i = 0; own_name && i < survey->pattern_count; i++) {
		struct watch_pattern *pattern = &survey->patterns[i];
		if (may_match(own_name, pattern->text) &&
		    function_name_matches(debug_info_name(&watch->info, die), pattern->text)) {
			pattern->has_matched = true;
			choice = choice == NOT_CHOSEN ? add_chosen(watch, die) : choice;
		} else if (!pattern->has_matched) {
			nearest_offer(&pattern->nearest, own_name);
		}
	}
	return choice;
}

struct chosen *survey_chosen(const struct watch *watch, Dwarf_Die *die)
{
	uint64_t choice = map_get(&watch->choices, (uintptr_t)debug_info_declaration(*die).addr, 0);
	return choice > NOT_CHOSEN ? watch->chosen.items[choice - NOT_CHOSEN - 1] : NULL;
}

// `routine` is numbered from 1.
static void consider(struct survey *survey, Dwarf_Die *die, size_t routine)
{
	struct watch *watch = survey->watch;
	uintptr_t declaration = (uintptr_t)debug_info_declaration(*die).addr;
	bool is_new = !map_get(&watch->choices, declaration, 0);
	if (is_new)
		map_set(&watch->choices, declaration, 0, judge(survey, die));
	struct chosen *chosen = survey_chosen(watch, die);
	if (!chosen)
		return;
	watch->routines.items[routine - 1].is_watched = true;
	Dwarf_Die original;
	globals_add_static_locals(watch, chosen, die);
	if (is_new && debug_info_follow(die, DW_AT_abstract_origin, &original))
		globals_add_static_locals(watch, chosen, &original);
}

// Returns its number from 1, or 0 if it has no code. Linkers move discarded functions to address 0 or 1.
static size_t add_routine(struct survey *survey, Dwarf_Die *die)
{
	struct watch *watch = survey->watch;
	uint64_t entry = 0;
	Dwarf_Addr base, start, end;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		if (start <= 1)
			continue;
		entry = entry ?: start;
		vec_push(&watch->ranges, (struct routine_range){ start, end, (uint32_t)watch->routines.count });
	}
	if (!entry)
		return 0;
	vec_push(&watch->routines, (struct routine){ *die, survey->unit, .entry = entry });
	map_add(&watch->copies, (uintptr_t)debug_info_declaration(*die).addr, 0, 1);
	return watch->routines.count;
}

// Lambdas, nested functions and OpenMP's regions may be described within a type or another function.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`.
static void survey_within(struct survey *survey, Dwarf_Die *parent, size_t routine, bool is_in_function, int depth)
{
	debug_info_each_child(child, parent) {
		int tag = dwarf_tag(child);
		size_t inner = tag == DW_TAG_subprogram ? add_routine(survey, child) : routine;
		bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
		if (is_function && inner)
			consider(survey, child, inner);
		if (tag == DW_TAG_variable && !is_in_function)
			vec_push(&survey->variables, *child);
		bool is_scope = is_function || tag == DW_TAG_namespace || tag == DW_TAG_module ||
				tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block ||
				tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
		if (is_scope && depth < DEBUG_INFO_MAX_DEPTH)
			survey_within(survey, child, inner, is_in_function || is_function, depth + 1);
	}
}

static int by_start(const void *a, const void *b)
{
	const struct routine_range *first = a, *second = b;
	// Of the units that claim the one copy that the linker kept of an inline function, it was the first's.
	return COMPARE(first->start, second->start) ?: COMPARE(second->routine, first->routine);
}

struct routine *survey_routine_at(const struct watch *watch, uint64_t elf_address)
{
	size_t low = 0;
	for (size_t high = watch->ranges.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (watch->ranges.items[middle].start <= elf_address)
			low = middle + 1;
		else
			high = middle;
	}
	const struct routine_range *range = low ? &watch->ranges.items[low - 1] : NULL;
	return range && elf_address < range->end ? &watch->routines.items[range->routine] : NULL;
}

// Every program has these, and inflating their DWARF would take a core from it for a good part of a second.
static bool is_runtime_library(const char *path)
{
	static const char *const names[] = { "libc.so*", "libm.so*", "ld-*", "libstdc++.so*", "libgcc_s.so*" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (fnmatch(names[i], basename(path), 0) == 0)
			return true;
	return false;
}

struct watch *watch_create(const struct symbols_request *request, struct watch_pattern *patterns, size_t pattern_count)
{
	struct watch *watch = must_calloc(1, sizeof *watch);
	watch->binary = request->binary;
	struct debug_file found = debug_file_find(request, watch->binary, watch->binary->build_id, false);
	watch->debug_file = found.binary;
	const struct binary *file = watch->debug_file ?: watch->binary;
	if (image_naming(file) != NAMING_LINES || (found.skips_lines && is_runtime_library(watch->binary->path)) ||
	    !debug_info_init(&watch->info, file, request)) {
		watch_destroy(watch);
		return NULL;
	}
	watch->frame_rules = dwarf_getcfi_elf(watch->binary->elf);

	struct survey survey = { watch, patterns, .pattern_count = pattern_count };
	Dwarf_Die split;
	uint8_t type;
	for (Dwarf_CU *cu = NULL;
	     dwarf_get_units(watch->info.dwarf, cu, &cu, NULL, &type, &survey.unit, &split) == 0;) {
		Dwarf_Die root = type == DW_UT_skeleton && split.cu ? split : survey.unit;
		if (root.cu && type != DW_UT_type)
			survey_within(&survey, &root, 0, false, 0);
	}
	vec_sort(&watch->ranges, by_start);
	globals_choose(watch, &survey.variables);
	vec_deinit(&survey.variables);
	return watch;
}

#define destroy_lists(map, type, list)                                                                                 \
	do {                                                                                                           \
		map_each(entry, map) {                                                                                 \
			type *owned = (type *)entry->value; /* NOLINT(bugprone-macro-parentheses) */                   \
			vec_deinit(list);                                                                              \
			free(owned);                                                                                   \
		}                                                                                                      \
		map_deinit(map);                                                                                       \
	} while (0)

void watch_destroy(struct watch *watch)
{
	if (!watch)
		return;
	destroy_lists(&watch->files, function_list, owned);
	destroy_lists(&watch->declareds, struct declared, &owned->leaves);
	destroy_lists(&watch->views, struct view, &owned->sightings);
	map_each(entry, &watch->visits)
		free((void *)entry->value);
	vec_each(chosen, &watch->chosen)
		free(*chosen);
	map_deinit(&watch->visits);
	map_deinit(&watch->copies);
	map_deinit(&watch->choices);
	map_deinit(&watch->units);
	map_deinit(&watch->calls);
	vec_deinit(&watch->routines);
	vec_deinit(&watch->ranges);
	vec_deinit(&watch->chosen);
	vec_deinit(&watch->globals);
	vec_deinit(&watch->call_sites);
	dwarf_cfi_end(watch->frame_rules);
	debug_info_deinit(&watch->info);
	binary_close(watch->debug_file);
	free(watch);
}

const struct watch_function *watch_function(const struct watch *watch, size_t index)
{
	return index < watch->chosen.count ? &watch->chosen.items[index]->public : NULL;
}

// From addresses to the functions, inlined calls and lines that DWARF has for them.
#include "base/memory.h"
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <string.h>

// Removes "." and "name/.." in place, so that a header has one name however it was included.
static void tidy_path(char *path)
{
	char *first = path + (*path == '/');
	char *kept = first; // Leading ".." parts end here.
	char *end = first;
	for (const char *part = first; *part;) {
		size_t length = strcspn(part, "/");
		size_t step = length + (part[length] == '/');
		bool is_up = length == 2 && part[0] == '.' && part[1] == '.';
		if (is_up && end > kept) {
			for (end--; end > kept && end[-1] != '/';)
				end--;
		} else if (length > 1 || (length == 1 && *part != '.')) {
			end = (char *)memmove(end, part, step) + step;
			kept = is_up ? end : kept;
		}
		part += step;
	}
	*end = '\0';
}

static const char *full_path(struct debug_info *info, Dwarf_Files *files, size_t number)
{
	const char *name = dwarf_filesrc(files, number, NULL, NULL);
	if (!name)
		return NULL;
	uint64_t known = map_get(&info->paths, (uintptr_t)name, 0);
	if (known)
		return info->texts.texts.items[known - 1];
	const char *const *folders;
	size_t count;
	// The first folder is the compiler's, which libdw has already put before the files that lie directly in it.
	const char *base = dwarf_getsrcdirs(files, &folders, &count) == 0 && count ? folders[0] : NULL;
	bool is_whole = *name == '/' || !base || strncmp(name, base, strlen(base)) == 0;
	char *path = is_whole ? must_strdup(name) : must_format("%s/%s", base, name);
	tidy_path(path);
	size_t index = string_set_index(&info->texts, path);
	free(path);
	map_set(&info->paths, (uintptr_t)name, 0, index + 1);
	return info->texts.texts.items[index];
}

// A split compile unit counts in its skeleton's files, but libdw would give those of the type units beside it.
static bool find_files(Dwarf_Die *unit, Dwarf_Files **files)
{
	uint8_t type;
	Dwarf_Lines *lines;
	size_t count;
	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 && type == DW_UT_split_compile &&
	    dwarf_getsrclines(unit, &lines, &count) == 0 && count)
		return dwarf_line_file(dwarf_onesrcline(lines, 0), files, &count) == 0;
	return dwarf_getsrcfiles(unit, files, NULL) == 0;
}

void debug_info_call_site(struct debug_info *info, struct scope *scope, const char **file, uint64_t *line)
{
	Dwarf_Die unit;
	Dwarf_Files *files;
	*line = debug_info_number(&scope->die, DW_AT_call_line);
	*file = NULL;
	if (dwarf_hasattr(&scope->die, DW_AT_call_file) && dwarf_diecu(&scope->die, &unit, NULL, NULL) &&
	    find_files(&unit, &files))
		*file = full_path(info, files, debug_info_number(&scope->die, DW_AT_call_file));
}

const char *debug_info_declared_file(struct debug_info *info, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	Dwarf_Die unit;
	Dwarf_Files *files;
	// The number counts in the unit that has the attribute, which may be the declaration's.
	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) || !find_files(&unit, &files))
		return "";
	return full_path(info, files, number) ?: "";
}

struct ranges {
	Dwarf_Die *die;
	ptrdiff_t next;
	Dwarf_Addr base, start, end;
};

// Linkers move the ranges of discarded functions to address 0 or 1, where a long one would overlap real code.
static bool next_range(struct ranges *ranges)
{
	while ((ranges->next = dwarf_ranges(ranges->die, ranges->next, &ranges->base, &ranges->start, &ranges->end)) >
	       0)
		if (ranges->start > 1)
			return true;
	return false;
}

// The places of one unit.
struct search {
	struct debug_info *info;
	place_vec *places;
	size_t unclaimed_count;
	bool is_thorough;
};

// Makes a scope of the entry if it holds any of the places, and returns its number, or else 0.
static uint32_t claim(struct search *search, Dwarf_Die *die, uint32_t outer)
{
	uint32_t number = 0;
	uint64_t start = 0;
	for (struct ranges ranges = { .die = die }; next_range(&ranges);) {
		start = start ? start : ranges.start;
		place_each_within(place, search->places, ranges.start, ranges.end) {
			if (place->scope != outer)
				continue;
			if (!number)
				vec_push(&search->info->scopes, (struct scope){ *die, outer, start });
			place->scope = number = (uint32_t)search->info->scopes.count;
			search->unclaimed_count -= !outer && search->unclaimed_count;
		}
	}
	return number;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`.
static void search_within(struct search *search, Dwarf_Die *parent, uint32_t outer, int depth)
{
	if (depth == DEBUG_INFO_MAX_DEPTH)
		return;
	debug_info_each_child(child, parent) {
		int tag = dwarf_tag(child);
		uint32_t number = 0;
		if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && outer))
			number = claim(search, child, tag == DW_TAG_subprogram ? 0 : outer);
		if (number)
			search_within(search, child, number, depth + 1);
		else if (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
			 tag == DW_TAG_try_block || tag == DW_TAG_catch_block || search->is_thorough)
			search_within(search, child, outer, depth + 1);
		if (!outer && !search->unclaimed_count)
			return;
	}
}

static void find_line(struct debug_info *info, Dwarf_Die *unit, struct place *place)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, place->elf_address);
	Dwarf_Files *files;
	size_t file_number;
	int line_number;
	if (line && dwarf_lineno(line, &line_number) == 0 && dwarf_line_file(line, &files, &file_number) == 0) {
		place->file = full_path(info, files, file_number);
		place->line = (unsigned)line_number;
	}
}

static void locate_in_unit(struct debug_info *info, Dwarf_Die *unit, place_vec *places)
{
	struct search search = { .info = info, .places = places };
	for (struct ranges ranges = { .die = unit }; next_range(&ranges);) {
		place_each_within(place, places, ranges.start, ranges.end) {
			// Every unit that had a copy of an inline function may claim the one that the linker kept.
			if (place->scope)
				continue;
			find_line(info, unit, place);
			search.unclaimed_count++;
		}
	}
	if (!search.unclaimed_count)
		return;
	uint8_t type;
	Dwarf_Die root = *unit;
	Dwarf_Die split;
	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 && type == DW_UT_skeleton) {
		info->lacks_split_unit |= !split.cu;
		root = split.cu ? split : root;
	}
	vec_push(&info->used_units, root);
	search_within(&search, &root, 0, 0);
	// Lambdas, nested functions and OpenMP's regions may be described within a type or another function.
	search.is_thorough = true;
	if (search.unclaimed_count)
		search_within(&search, &root, 0, 0);
}

// Clang and Go write no .debug_aranges, so the units' own ranges are used.
void debug_info_locate(struct debug_info *info, place_vec *places)
{
	Dwarf_Die unit;
	for (Dwarf_CU *cu = NULL; places->count && dwarf_get_units(info->dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
		if (unit.cu)
			locate_in_unit(info, &unit, places);
}

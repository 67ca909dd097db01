#include "symbols/debug_info.h"

#include "base/memory.h"
#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>

bool debug_info_init(struct debug_info *info, const struct binary *binary, const struct symbols_request *request)
{
	// libdw looks for .dwo and .dwp files beside the binary only if it has a descriptor to find that by.
	*info = (struct debug_info){ .file = image_reopen(binary) };
	info->dwarf = info->file ? dwarf_begin(fileno(info->file), DWARF_C_READ)
				 : dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
	const char *name;
	const void *id;
	ssize_t id_bytes = info->dwarf ? dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &id) : 0;
	if (id_bytes <= 0)
		return info->dwarf;
	// Left to itself, libdw would take any file of that name, even from another build.
	char *build_id = image_build_id_text(id, (size_t)id_bytes);
	info->shared_file = debug_file_find_shared(request, binary, name, build_id);
	free(build_id);
	if (info->shared_file)
		info->shared_dwarf = dwarf_begin_elf(info->shared_file->elf, DWARF_C_READ, NULL);
	if (info->shared_dwarf)
		dwarf_setalt(info->dwarf, info->shared_dwarf);
	return info->shared_dwarf;
}

void debug_info_deinit(struct debug_info *info)
{
	dwarf_end(info->dwarf);
	dwarf_end(info->shared_dwarf);
	if (info->file)
		fclose(info->file);
	binary_close(info->shared_file);
	vec_deinit(&info->scopes);
	vec_deinit(&info->used_units);
	vec_deinit(&info->listed);
	string_set_deinit(&info->texts);
	map_deinit(&info->names);
	map_deinit(&info->paths);
	map_deinit(&info->children);
}

bool debug_info_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;
	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), target);
}

uint64_t debug_info_number(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) == 0 ? number : 0;
}

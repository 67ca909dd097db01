#include "symbols/debug_info.h"

#include "base/memory.h"
#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>

static struct binary *find_shared_file(const struct binary *binary, const struct symbols_request *request,
				       const char *name, const char *build_id)
{
	// A relative name counts from the real file, and those under .build-id are often links.
	char *real_path = realpath(binary->path, NULL);
	const char *slash = real_path && *name != '/' ? strrchr(real_path, '/') : NULL;
	char *path = must_format("%.*s%s", slash ? (int)(slash + 1 - real_path) : 0, slash ? real_path : "", name);
	struct binary *found = debug_file_open_matching(path, build_id);
	free(path);
	free(real_path);
	if (!found)
		found = debug_file_in_folders(request, build_id);
	if (!found)
		found = debug_file_of_system(NULL, build_id);
	return found ? found : debug_file_from_server(build_id);
}

bool debug_info_init(struct debug_info *info, const struct binary *binary, const struct symbols_request *request)
{
	*info = (struct debug_info){ .dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL) };
	const char *name;
	const void *id;
	ssize_t id_bytes = info->dwarf ? dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &id) : 0;
	if (id_bytes <= 0)
		return info->dwarf;
	// Left to itself, libdw would take any file of that name, even from another build.
	char *build_id = image_build_id_text(id, (size_t)id_bytes);
	info->shared_file = find_shared_file(binary, request, name, build_id);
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

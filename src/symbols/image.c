#include "symbols/image.h"

#include "base/memory.h"

#include <string.h>

Elf_Scn *image_section(const struct binary *binary, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unwanted;
	header = header ? header : &unwanted;
	size_t names;
	if (elf_getshdrstrndx(binary->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section)) && gelf_getshdr(section, header);) {
		const char *found = elf_strptr(binary->elf, names, header->sh_name);
		if (found && header->sh_type != SHT_NOBITS && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

Elf_Scn *image_next_section(const struct binary *binary, Elf_Scn *previous, unsigned type, GElf_Shdr *header)
{
	for (Elf_Scn *section = previous; (section = elf_nextscn(binary->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	return NULL;
}

struct cursor image_section_bytes(Elf_Scn *section)
{
	GElf_Shdr header;
	if (!gelf_getshdr(section, &header) || ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0))
		return cursor_over("", 0);
	Elf_Data *data = elf_getdata(section, NULL);
	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over("", 0);
}

const GElf_Phdr *image_segment(const struct binary *binary, unsigned type)
{
	vec_each(segment, &binary->segments)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

struct cursor image_bytes_at(const struct binary *binary, uint64_t elf_address)
{
	vec_each(segment, &binary->segments) {
		uint64_t skipped_bytes = elf_address - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && skipped_bytes < segment->p_filesz &&
		    segment->p_offset <= binary->size_bytes &&
		    segment->p_filesz <= binary->size_bytes - segment->p_offset)
			return cursor_over(binary->bytes + segment->p_offset + skipped_bytes,
					   segment->p_filesz - skipped_bytes);
	}
	return cursor_over("", 0);
}

enum naming image_naming(const struct binary *binary)
{
	GElf_Shdr header;
	if (image_section(binary, ".debug_info", NULL) || image_section(binary, ".zdebug_info", NULL))
		return NAMING_LINES;
	return image_next_section(binary, NULL, SHT_SYMTAB, &header) ? NAMING_SYMBOLS : NAMING_EXPORTS;
}

static bool is_at_path(const struct binary *binary, struct stat *now)
{
	return !binary->copy && stat(binary->path, now) == 0 && now->st_dev == binary->status.st_dev &&
	       now->st_ino == binary->status.st_ino;
}

bool image_has_changed(const struct binary *binary)
{
	struct stat now;
	const struct stat *then = &binary->status;
	return is_at_path(binary, &now) &&
	       (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

FILE *image_reopen(const struct binary *binary)
{
	struct stat now;
	return is_at_path(binary, &now) ? fopen(binary->path, "re") : NULL;
}

char *image_build_id_text(const uint8_t *bytes, size_t size_bytes)
{
	char *text = must_calloc(2 * size_bytes + 1, 1);
	for (size_t i = 0; i < 2 * size_bytes; i++)
		text[i] = "0123456789abcdef"[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
	return text;
}

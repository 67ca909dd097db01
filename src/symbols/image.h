// What a binary is made of, for the other files of this folder. All bytes last as long as the binary.
#pragma once

#include "base/cursor.h"
#include "base/vec.h"
#include "symbols/binary.h"
#include "unwind/tables.h"

#include <gelf.h>
#include <stdio.h>
#include <sys/stat.h>

typedef VEC(struct unwind_index_entry) index_vec;
typedef VEC(struct unwind_range) range_vec;

struct binary {
	Elf *elf;
	char *path, *build_id;
	void *copy; // Of an image that was given in memory.
	const uint8_t *bytes;
	size_t size_bytes;
	struct stat status; // When it was opened.
	GElf_Ehdr header;
	VEC(GElf_Phdr) segments;
	bool is_go;

	bool has_tables;
	struct unwind_tables tables;
	index_vec eh_frame_index, debug_frame_index;
	range_vec roots;
};

#define VDSO_PATH "[vdso]"

// The first section of that name that has bytes in the file, or NULL. `header` may be NULL.
Elf_Scn *image_section(const struct binary *binary, const char *name, GElf_Shdr *header);
// Likewise by type, after `previous`.
Elf_Scn *image_next_section(const struct binary *binary, Elf_Scn *previous, unsigned type, GElf_Shdr *header);
// Inflated if need be; empty for NULL.
struct cursor image_section_bytes(Elf_Scn *section);

const GElf_Phdr *image_segment(const struct binary *binary, unsigned type);
// The file's bytes from an address to the end of its segment; empty if there are none.
struct cursor image_bytes_at(const struct binary *binary, uint64_t elf_address);

// The best that the file itself offers.
enum naming image_naming(const struct binary *binary);
// Whether the file has been written over in place since it was opened. Its mapped bytes are then unsafe to read.
bool image_has_changed(const struct binary *binary);
// The same file, opened again; NULL if its path now leads to another.
FILE *image_reopen(const struct binary *binary);

// The caller frees it.
char *image_build_id_text(const uint8_t *bytes, size_t size_bytes);

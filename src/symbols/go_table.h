// The table of functions and lines that Go's runtime needs, and that stripping therefore leaves. Go 1.18 and later.
#pragma once

#include "symbols/image.h"

struct go_table {
	uint64_t function_count, text_address;
	uint8_t instruction_bytes;
	struct cursor names, unit_files, files, values, functions; // Each reaches to the table's end.
};

struct go_function {
	struct unwind_range range;
	const char *name;
	uint32_t file_values_bytes, line_values_bytes, first_file;
};

// False if the binary has no such table.
bool go_table_init(struct go_table *table, const struct binary *binary);

// Functions are numbered from 0, in the order of their addresses.
bool go_table_function(const struct go_table *table, size_t number, struct go_function *function);
bool go_table_find(const struct go_table *table, uint64_t elf_address, struct go_function *function);

// Within inlined code, this is the place in the inlined function. False if the table does not say.
bool go_table_line(const struct go_table *table, const struct go_function *function, uint64_t elf_address,
		   const char **file, uint64_t *line);

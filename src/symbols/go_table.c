// The layout is that of pcHeader and _func in Go's runtime/symtab.go and runtime/runtime2.go.
#include "symbols/go_table.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U
#define MODULE_TEXT_BYTES 176 // The offset of `text` in moduledata.

static struct cursor at_offset(struct cursor cursor, uint64_t offset_bytes)
{
	cursor_take(&cursor, offset_bytes);
	return cursor;
}

static uint32_t word_at(struct cursor cursor, uint64_t number)
{
	cursor_take(&cursor, number * 4);
	return cursor_u32(&cursor);
}

static const char *text_at(struct cursor cursor, uint64_t offset_bytes)
{
	cursor_take(&cursor, offset_bytes);
	return cursor.left_bytes && memchr(cursor.next, 0, cursor.left_bytes) ? (const char *)cursor.next : NULL;
}

// Since Go 1.26 only the runtime's moduledata has it.
static uint64_t module_text_address(const struct binary *binary)
{
	struct cursor text =
		at_offset(image_section_bytes(image_section(binary, ".go.module", NULL)), MODULE_TEXT_BYTES);
	return cursor_u64(&text);
}

bool go_table_init(struct go_table *table, const struct binary *binary)
{
	if (!binary->is_go)
		return false;
	Elf_Scn *section = image_section(binary, ".gopclntab", NULL);
	struct cursor whole =
		image_section_bytes(section ? section : image_section(binary, ".data.rel.ro.gopclntab", NULL));
	struct cursor header = whole;
	uint32_t magic = cursor_u32(&header);
	cursor_u16(&header);
	table->instruction_bytes = cursor_u8(&header);
	uint8_t pointer_bytes = cursor_u8(&header);
	table->function_count = cursor_u64(&header);
	cursor_u64(&header); // The number of files.
	table->text_address = cursor_u64(&header) ?: module_text_address(binary);
	table->names = at_offset(whole, cursor_u64(&header));
	table->unit_files = at_offset(whole, cursor_u64(&header));
	table->files = at_offset(whole, cursor_u64(&header));
	table->values = at_offset(whole, cursor_u64(&header));
	table->functions = at_offset(whole, cursor_u64(&header));
	return !header.overrun && (magic == MAGIC_1_18 || magic == MAGIC_1_20) && pointer_bytes == 8 &&
	       table->text_address && table->function_count < table->functions.left_bytes / 8;
}

// `functions` starts with a pair for each: its start and its record's offset. One more start ends the last function.
static uint64_t start_of(const struct go_table *table, size_t number)
{
	return table->text_address + word_at(table->functions, 2 * number);
}

bool go_table_function(const struct go_table *table, size_t number, struct go_function *function)
{
	if (number >= table->function_count)
		return false;
	struct cursor record = at_offset(table->functions, word_at(table->functions, 2 * number + 1));
	*function = (struct go_function){
		.range = { start_of(table, number), start_of(table, number + 1) },
		.name = text_at(table->names, word_at(record, 1)),
		.file_values_bytes = word_at(record, 5),
		.line_values_bytes = word_at(record, 6),
		.first_file = word_at(record, 8),
	};
	return function->name && !record.overrun;
}

bool go_table_find(const struct go_table *table, uint64_t elf_address, struct go_function *function)
{
	size_t low = 0;
	for (size_t high = table->function_count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (start_of(table, middle) <= elf_address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && go_table_function(table, low - 1, function) && elf_address < function->range.end;
}

// A list of changes, each to the value (zigzag-coded) and then to the address. Negative if it ends too soon.
static int32_t value_at(const struct go_table *table, uint32_t offset_bytes, uint64_t distance_bytes)
{
	struct cursor changes = at_offset(table->values, offset_bytes);
	uint32_t value = UINT32_MAX;
	for (uint64_t reached_bytes = 0; offset_bytes && !changes.overrun;) {
		uint32_t change = (uint32_t)cursor_uleb(&changes);
		if (!change && reached_bytes)
			break;
		value += (change >> 1) ^ -(change & 1);
		reached_bytes += cursor_uleb(&changes) * table->instruction_bytes;
		if (distance_bytes < reached_bytes)
			return (int32_t)value;
	}
	return -1;
}

bool go_table_line(const struct go_table *table, const struct go_function *function, uint64_t elf_address,
		   const char **file, uint64_t *line)
{
	int32_t file_number = value_at(table, function->file_values_bytes, elf_address - function->range.start);
	int32_t line_number = value_at(table, function->line_values_bytes, elf_address - function->range.start);
	if (file_number < 0 || line_number < 0)
		return false;
	*line = (uint64_t)line_number;
	*file = text_at(table->files,
			word_at(table->unit_files, (uint64_t)function->first_file + (uint64_t)file_number));
	return *file;
}

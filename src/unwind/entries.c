#include "unwind/entries.h"

enum {
	POINTER_NATIVE = 0x00,
	POINTER_ULEB = 0x01,
	POINTER_U16 = 0x02,
	POINTER_U32 = 0x03,
	POINTER_U64 = 0x04,
	POINTER_SLEB = 0x09,
	POINTER_S16 = 0x0a,
	POINTER_S32 = 0x0b,
	POINTER_S64 = 0x0c,
	POINTER_FORM = 0x0f,
	POINTER_FROM_HERE = 0x10,
	POINTER_FROM_SECTION = 0x30,
	POINTER_BASE = 0x70,
	HEADER_ROW_BYTES = 8,
};

static uint64_t offset_in(const struct unwind_section *section, const struct cursor *cursor)
{
	return (uint64_t)(cursor->next - section->bytes);
}

static uint64_t read_form(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & POINTER_FORM) {
	case POINTER_NATIVE:
	case POINTER_U64:
	case POINTER_S64:
		return cursor_u64(cursor);
	case POINTER_ULEB:
		return cursor_uleb(cursor);
	case POINTER_SLEB:
		return (uint64_t)cursor_sleb(cursor);
	case POINTER_U16:
		return cursor_u16(cursor);
	case POINTER_S16:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case POINTER_U32:
		return cursor_u32(cursor);
	case POINTER_S32:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	default:
		cursor->overrun = true;
		return 0;
	}
}

uint64_t unwind_read_pointer(const struct unwind_section *section, struct cursor *cursor, uint8_t encoding)
{
	uint64_t here = section->elf_address + offset_in(section, cursor);
	uint64_t value = read_form(cursor, encoding);
	switch (encoding & POINTER_BASE) {
	case 0:
		return value;
	case POINTER_FROM_HERE:
		return here + value;
	case POINTER_FROM_SECTION:
		return section->elf_address + value;
	default:
		cursor->overrun = true;
		return 0;
	}
}

struct raw_entry {
	struct cursor body;
	bool is_common;
	uint64_t common_offset_bytes, next_offset_bytes;
};

// False at the terminator too.
static bool read_raw(const struct unwind_section *section, uint64_t offset_bytes, struct raw_entry *raw)
{
	if (offset_bytes >= section->size_bytes)
		return false;
	struct cursor cursor = cursor_over(section->bytes + offset_bytes, section->size_bytes - offset_bytes);
	uint64_t length_bytes = cursor_u32(&cursor);
	bool is_long = length_bytes == UINT32_MAX;
	if (is_long)
		length_bytes = cursor_u64(&cursor);
	uint64_t body_offset_bytes = offset_in(section, &cursor);
	raw->body = cursor_over(cursor_take(&cursor, length_bytes), length_bytes);
	if (cursor.overrun)
		return false;
	raw->next_offset_bytes = offset_in(section, &cursor);
	if (section->is_debug_frame) {
		raw->common_offset_bytes = is_long ? cursor_u64(&raw->body) : cursor_u32(&raw->body);
		raw->is_common = raw->common_offset_bytes == (is_long ? UINT64_MAX : UINT32_MAX);
	} else {
		uint32_t back_bytes = cursor_u32(&raw->body);
		raw->common_offset_bytes = body_offset_bytes - back_bytes;
		raw->is_common = back_bytes == 0;
	}
	return !raw->body.overrun;
}

// Each letter after the "z" announces one item of the data.
static bool read_augmentation(const char *letters, struct cursor *cursor, struct unwind_entry *entry)
{
	entry->has_augmentation = *letters == 'z';
	if (!entry->has_augmentation)
		return !*letters;
	uint64_t size_bytes = cursor_uleb(cursor);
	struct cursor data = cursor_over(cursor_take(cursor, size_bytes), size_bytes);
	if (cursor->overrun)
		return false;
	while (*++letters) {
		if (*letters == 'R')
			entry->pointer_encoding = cursor_u8(&data);
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'P')
			read_form(&data, cursor_u8(&data));
		else if (*letters == 'S')
			entry->is_signal_frame = true;
		else if (*letters != 'B' && *letters != 'G') // AArch64's second signing key and its tagged stacks.
			return false;
	}
	return !data.overrun;
}

static bool read_common(struct cursor cursor, struct unwind_entry *entry)
{
	enum {
		MAX_LETTERS = 8
	};
	uint8_t version = cursor_u8(&cursor);
	if (version != 1 && version != 3 && version != 4)
		return false;
	const char *letters = (const char *)cursor.next;
	for (int count = 0; cursor_u8(&cursor); count++)
		if (count == MAX_LETTERS)
			return false;
	if (version == 4 && cursor_u16(&cursor) != 8) // Addresses of eight bytes, without segments.
		return false;
	entry->code_factor = cursor_uleb(&cursor);
	entry->data_factor = cursor_sleb(&cursor);
	entry->return_register = version == 1 ? cursor_u8(&cursor) : cursor_uleb(&cursor);
	if (cursor.overrun || !read_augmentation(letters, &cursor, entry))
		return false;
	entry->common_program = cursor;
	return entry->return_register < UNWIND_REGISTER_COUNT;
}

static bool read_entry(const struct unwind_section *section, const struct raw_entry *raw, struct unwind_entry *entry)
{
	struct raw_entry common;
	*entry = (struct unwind_entry){ .section = section, .program = raw->body };
	if (raw->is_common || !read_raw(section, raw->common_offset_bytes, &common) || !common.is_common ||
	    !read_common(common.body, entry))
		return false;
	entry->range.start = unwind_read_pointer(section, &entry->program, entry->pointer_encoding);
	entry->range.end = entry->range.start + read_form(&entry->program, entry->pointer_encoding);
	if (entry->has_augmentation)
		cursor_take(&entry->program, cursor_uleb(&entry->program));
	return !entry->program.overrun;
}

bool unwind_index_next(const struct unwind_section *section, uint64_t *offset_bytes, struct unwind_index_entry *entry)
{
	for (struct raw_entry raw; read_raw(section, *offset_bytes, &raw);) {
		struct unwind_entry found;
		entry->offset_bytes = *offset_bytes;
		*offset_bytes = raw.next_offset_bytes;
		// Linkers leave the entries of discarded functions in .debug_frame, at address zero.
		if (read_entry(section, &raw, &found) && found.range.start && found.range.start < found.range.end) {
			entry->start = found.range.start;
			return true;
		}
	}
	return false;
}

struct header {
	uint64_t eh_frame_address, row_count;
	const uint8_t *rows; // Each holds a function's start and its entry's address, both counted from the header.
};

static bool read_header(const struct unwind_section *section, struct header *header)
{
	struct cursor cursor = cursor_over(section->bytes, section->size_bytes);
	if (cursor_u8(&cursor) != 1)
		return false;
	uint8_t target_encoding = cursor_u8(&cursor);
	uint8_t count_encoding = cursor_u8(&cursor);
	uint8_t row_encoding = cursor_u8(&cursor);
	header->eh_frame_address = unwind_read_pointer(section, &cursor, target_encoding);
	header->row_count = unwind_read_pointer(section, &cursor, count_encoding);
	header->rows = cursor.next;
	return !cursor.overrun && row_encoding == (POINTER_FROM_SECTION | POINTER_S32) &&
	       header->row_count <= cursor.left_bytes / HEADER_ROW_BYTES;
}

bool unwind_header_target(const struct unwind_section *header, uint64_t *eh_frame_address)
{
	struct header parsed;
	if (!read_header(header, &parsed))
		return false;
	*eh_frame_address = parsed.eh_frame_address;
	return true;
}

// One row of whichever table serves the section: the header's if there are `rows`, or else the index.
static struct unwind_index_entry row_at(const struct unwind_tables *tables, const struct unwind_section *section,
					const uint8_t *rows, size_t number)
{
	if (!rows)
		return section->index[number];
	struct cursor cursor = cursor_over(rows + number * HEADER_ROW_BYTES, HEADER_ROW_BYTES);
	uint64_t start = tables->header.elf_address + read_form(&cursor, POINTER_S32);
	uint64_t entry_address = tables->header.elf_address + read_form(&cursor, POINTER_S32);
	return (struct unwind_index_entry){ start, entry_address - section->elf_address };
}

static bool find_in(const struct unwind_tables *tables, const struct unwind_section *section, uint64_t elf_address,
		    struct unwind_entry *entry)
{
	struct header header = { .row_count = section->index_count };
	if (!section->index && (section->is_debug_frame || !read_header(&tables->header, &header)))
		return false;
	size_t low = 0;
	for (size_t high = header.row_count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (row_at(tables, section, header.rows, middle).start <= elf_address)
			low = middle + 1;
		else
			high = middle;
	}
	struct raw_entry raw;
	return low && read_raw(section, row_at(tables, section, header.rows, low - 1).offset_bytes, &raw) &&
	       read_entry(section, &raw, entry) && entry->range.start <= elf_address && elf_address < entry->range.end;
}

bool unwind_entry_find(const struct unwind_tables *tables, uint64_t elf_address, struct unwind_entry *entry)
{
	return find_in(tables, &tables->eh_frame, elf_address, entry) ||
	       find_in(tables, &tables->debug_frame, elf_address, entry);
}

bool unwind_function_range(const struct unwind_tables *tables, uint64_t elf_address, struct unwind_range *range)
{
	struct unwind_entry entry;
	if (!unwind_entry_find(tables, elf_address, &entry))
		return false;
	*range = entry.range;
	return true;
}

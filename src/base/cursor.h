// The one bounds-checked reader of binary data. Freestanding and signal-safe. Past the end every read yields zero and
// sets `overrun`, which stays set: check it once per record.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
	const uint8_t *next;
	size_t left_bytes;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size_bytes)
{
	return (struct cursor){ .next = bytes, .left_bytes = size_bytes };
}

// Steps over `size_bytes` and returns where they start, or NULL if there are not that many.
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size_bytes)
{
	if (cursor->overrun || size_bytes > cursor->left_bytes) {
		cursor->overrun = true;
		cursor->left_bytes = 0;
		return NULL;
	}
	const uint8_t *start = cursor->next;
	if (size_bytes) // An empty cursor may be over NULL, to which not even zero may be added.
		cursor->next += size_bytes;
	cursor->left_bytes -= size_bytes;
	return start;
}

// A little-endian number of 1 to 8 bytes.
static inline uint64_t cursor_number(struct cursor *cursor, size_t size_bytes)
{
	uint64_t value = 0;
	const uint8_t *start = cursor_take(cursor, size_bytes);
	if (start)
		__builtin_memcpy(&value, start, size_bytes);
	return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	return (uint8_t)cursor_number(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	return (uint16_t)cursor_number(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return (uint32_t)cursor_number(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	return cursor_number(cursor, 8);
}

// LEB128. One of more than ten bytes counts as an overrun.
static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= ~(uint64_t)0 << (shift + 7);
		return value;
	}
	cursor->overrun = true;
	return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
	return cursor_leb(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
	return (int64_t)cursor_leb(cursor, true);
}

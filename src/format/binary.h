// What the writer and the reader of the binary form agree on. docs/trace-format.md describes the layout.
#pragma once

#include "base/vec.h"
#include "format/shapes.h"

#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are copied to and from disk as they are");

// Like PNG's, the signature is no text and shows whether line ends were translated.
#define TRACE_SIGNATURE 0x89, 'T', 'A', 'U', 'T', '\r', '\n', 0x1a

enum {
	TRACE_VERSION = 1,
	BLOCK_MAX_RECORDS = 1 << 15,
	BLOCK_MAX_BYTES = 1 << 24, // Compressed or not.
	BLOCK_KINDS = 128,         // A kind and one more bit make a byte.
	THREAD_SLOTS = 1024,
};

_Static_assert((int)RECORD_KIND_LIMIT <= BLOCK_KINDS, "more kinds need a new version of the format");

struct file_header {
	uint8_t signature[8];
	uint32_t version;
};

struct block_header {
	uint32_t checksum;   // Of the rest of this header and the payload.
	uint32_t size_bytes; // Of the payload, one zstd frame.
	int64_t from_ns, to_ns;
};

static inline uint32_t block_checksum(const struct block_header *header, const uint8_t *payload)
{
	uLong of_header =
		crc32(0, (const uint8_t *)header + sizeof header->checksum, sizeof *header - sizeof header->checksum);
	return (uint32_t)crc32(of_header, payload, header->size_bytes);
}

// In memory, the records of one kind in one block are rows of words. Handling them a column at a time keeps the loops
// short and their branches predictable.
enum {
	ROW_THREAD,
	ROW_TIME,
	ROW_FIELDS
};

typedef VEC(uint64_t) word_vec;
typedef VEC(uint8_t) byte_vec;

// How a field's column is stored.
enum coding {
	CODING_ZERO,  // Nothing: every value is zero.
	CODING_PLAIN, // LEB128.
	CODING_DELTA, // LEB128 of delta_encode().
	CODING_TEXT,  // Each text ends with a zero byte.
};

static inline uint64_t zigzag(uint64_t value)
{
	return value << 1 ^ (0 - (value >> 63));
}

static inline uint64_t unzigzag(uint64_t code)
{
	return code >> 1 ^ (0 - (code & 1));
}

// A value as a step from the last one that was not zero. Zero means "none" in most fields, so it keeps the shortest
// code, and the codes below the one that it would have had move up by one.
static inline uint64_t delta_encode(uint64_t value, uint64_t *last)
{
	if (!value)
		return 0;
	uint64_t code = zigzag(value - *last);
	code += code < zigzag(0 - *last);
	*last = value;
	return code;
}

static inline uint64_t delta_decode(uint64_t code, uint64_t *last)
{
	if (!code)
		return 0;
	*last += unzigzag(code - (code <= zigzag(0 - *last)));
	return *last;
}

// A time is stored as a step from its thread's last one or, if that is not at hand, from the last one of any thread.
// All zeros at the start of each block.
struct time_bases {
	uint64_t latest_ns;
	struct {
		uint64_t thread, time_ns;
	} slots[THREAD_SLOTS];
};

static inline uint64_t time_base_ns(const struct time_bases *bases, uint64_t thread)
{
	size_t slot = thread % THREAD_SLOTS;
	return bases->slots[slot].thread == thread ? bases->slots[slot].time_ns : bases->latest_ns;
}

static inline void time_base_set(struct time_bases *bases, uint64_t thread, uint64_t time_ns)
{
	bases->slots[thread % THREAD_SLOTS].thread = thread;
	bases->slots[thread % THREAD_SLOTS].time_ns = bases->latest_ns = time_ns;
}

// The parts of a class file that the rewriter needs: big-endian bytes, the constant pool and instructions.
#pragma once

#include "base/cursor.h"
#include "runtime/jvm/rewrite/rewrite.h"

#include <classfile_constants.h>

static inline uint16_t take_u16(struct cursor *in)
{
	return __builtin_bswap16(cursor_u16(in));
}

static inline uint32_t take_u32(struct cursor *in)
{
	return __builtin_bswap32(cursor_u32(in));
}

// A length and as many bytes.
static inline struct cursor take_block(struct cursor *in)
{
	uint32_t size_bytes = take_u32(in);
	const uint8_t *start = cursor_take(in, size_bytes);
	return cursor_over(start, in->overrun ? 0 : size_bytes);
}

static inline uint16_t u16_at(const uint8_t *at)
{
	return (uint16_t)(at[0] << 8 | at[1]);
}

static inline int32_t s32_at(const uint8_t *at)
{
	return (int32_t)((uint32_t)u16_at(at) << 16 | u16_at(at + 2));
}

// Grows as it is written. All zeros is an empty one.
struct output {
	uint8_t *bytes;
	size_t size_bytes, capacity_bytes;
	bool has_failed; // No memory, or a number that does not fit.
};

void put_bytes(struct output *out, const void *bytes, size_t size_bytes);
void put_u8(struct output *out, uint32_t value);
void put_u16(struct output *out, uint32_t value);
void put_u32(struct output *out, uint32_t value);
// Around a block whose length comes first.
size_t begin_block(struct output *out);
void end_block(struct output *out, size_t start);

struct pool {
	const uint8_t **entries; // By index, each at its tag; NULL where there is none.
	uint32_t count;
	struct output added;
	uint32_t added_count;
};

bool pool_init(struct pool *pool, struct cursor *in);
void pool_deinit(struct pool *pool);

// The `word`th index that an entry holds; 0 unless it has that tag.
uint16_t pool_link(const struct pool *pool, uint32_t index, uint8_t tag, int word);
bool pool_is_text(const struct pool *pool, uint32_t index, const char *text);

// These append an entry, and return its index.
uint16_t pool_add_text(struct pool *pool, const char *text);
uint16_t pool_add_class(struct pool *pool, const char *name);
uint16_t pool_add_method(struct pool *pool, uint16_t class, const char *name, const char *descriptor);

// Where the operands of a switch at `at` begin.
static inline uint32_t switch_start(uint32_t at)
{
	return (at + 4) & ~3U;
}

// 0 if it is unknown or runs past the end.
uint32_t instruction_bytes(const uint8_t *code, uint32_t at, uint32_t code_bytes);

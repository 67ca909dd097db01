#include "format/block_decoder.h"

#include "base/cursor.h"
#include "base/duration.h"

#include <string.h>
#include <zstd.h>

struct stored_column {
	enum coding coding;
	struct cursor bytes;
};

struct stored_kind {
	bool is_present;
	enum record_scope scope;
	size_t count, width;
	uint64_t *next_row;
	struct cursor time_lows, time_highs;
	struct stored_column columns[RECORD_MAX_FIELDS]; // Those that an older writer lacked stay CODING_ZERO.
};

void decoded_block_deinit(struct decoded_block *block)
{
	vec_deinit(&block->plain);
	vec_deinit(&block->words);
	ZSTD_freeDCtx(block->zstd);
}

static bool decompress(struct decoded_block *block, const uint8_t *payload, size_t size_bytes)
{
	// The values that stand for an unknown size and for an error are both far above the limit.
	unsigned long long plain_bytes = ZSTD_getFrameContentSize(payload, size_bytes);
	if (!block->zstd)
		block->zstd = ZSTD_createDCtx();
	if (!block->zstd || plain_bytes > BLOCK_MAX_BYTES)
		return false;
	vec_reserve(&block->plain, plain_bytes + 1);
	block->plain.count = plain_bytes;
	return ZSTD_decompressDCtx(block->zstd, block->plain.items, plain_bytes, payload, size_bytes) == plain_bytes;
}

static struct cursor take_section(struct cursor *cursor)
{
	uint32_t size_bytes = cursor_u32(cursor);
	const uint8_t *start = cursor_take(cursor, size_bytes);
	return cursor_over(start, start ? size_bytes : 0);
}

// Most numbers are one byte.
static inline uint64_t take_leb(struct cursor *cursor)
{
	if (__builtin_expect(cursor->left_bytes && *cursor->next < 0x80, 1)) {
		cursor->left_bytes--;
		return *cursor->next++;
	}
	return cursor_uleb(cursor);
}

static bool is_known(size_t kind)
{
	return kind < RECORD_KIND_LIMIT && record_shapes[kind].name;
}

static bool find_columns(struct cursor *cursor, struct stored_kind *kinds)
{
	while (cursor->left_bytes) {
		size_t kind = cursor_u8(cursor);
		size_t scope = cursor_u8(cursor);
		size_t field_count = cursor_u8(cursor);
		if (kind >= BLOCK_KINDS || kinds[kind].is_present || scope > SCOPE_THREAD ||
		    (is_known(kind) && scope != record_shapes[kind].scope))
			return false;
		struct stored_kind *stored = &kinds[kind];
		stored->is_present = true;
		stored->scope = (enum record_scope)scope;
		if (scope != SCOPE_TRACE) {
			stored->time_lows = take_section(cursor);
			stored->time_highs = take_section(cursor);
		}
		for (size_t i = 0; i < field_count; i++) {
			enum coding coding = (enum coding)cursor_u8(cursor);
			struct cursor bytes = take_section(cursor);
			if (i < RECORD_MAX_FIELDS)
				stored->columns[i] = (struct stored_column){ coding, bytes };
		}
	}
	return !cursor->overrun;
}

// An unknown kind gets rows too, without fields, since later times are steps from its own.
static bool lay_out_rows(struct decoded_block *block, struct stored_kind *kinds)
{
	for (size_t i = 0; i < block->count; i++)
		kinds[block->order[i] >> 1].count++;
	size_t word_count = 1;
	for (size_t kind = 0; kind < BLOCK_KINDS; kind++) {
		struct stored_kind *stored = &kinds[kind];
		if (stored->is_present != (stored->count > 0) ||
		    (stored->scope != SCOPE_TRACE && stored->time_lows.left_bytes != stored->count))
			return false;
		stored->width = ROW_FIELDS + (is_known(kind) ? record_shapes[kind].field_count : 0);
		word_count += stored->count * stored->width;
	}
	vec_reserve(&block->words, word_count);
	uint64_t *next = block->words.items;
	for (size_t kind = 0; kind < BLOCK_KINDS; kind++) {
		block->rows[kind] = kinds[kind].next_row = next;
		next += kinds[kind].count * kinds[kind].width;
	}
	return true;
}

static bool decode_steps(const struct stored_kind *stored, uint64_t *row)
{
	struct cursor lows = stored->time_lows;
	struct cursor highs = stored->time_highs;
	for (size_t width = stored->width; lows.left_bytes; row += width)
		row[ROW_TIME] = unzigzag(take_leb(&highs)) << 8 | cursor_u8(&lows);
	return !highs.overrun;
}

// Walks the records in their order, giving each its thread and turning its step into a time.
static bool place_records(const struct decoded_block *block, const struct block_header *header,
			  struct stored_kind *kinds, struct cursor threads)
{
	struct time_bases bases = { 0 };
	uint64_t from_ns = (uint64_t)header->from_ns;
	uint64_t length_ns = (uint64_t)header->to_ns - from_ns;
	uint64_t current_thread = 0;
	bool is_outside = false;
	for (const uint8_t *entry = block->order, *end = entry + block->count; entry < end; entry++) {
		struct stored_kind *stored = &kinds[*entry >> 1];
		uint64_t *row = stored->next_row;
		stored->next_row += stored->width;
		if (*entry & 1)
			current_thread = take_leb(&threads);
		uint64_t thread = stored->scope == SCOPE_THREAD ? current_thread : 0;
		uint64_t time_ns = 0;
		if (stored->scope != SCOPE_TRACE) {
			time_ns = row[ROW_TIME] + time_base_ns(&bases, thread);
			time_base_set(&bases, thread, time_ns);
			is_outside |= time_ns - from_ns > length_ns;
		}
		row[ROW_THREAD] = thread;
		row[ROW_TIME] = time_ns;
	}
	return !is_outside && !threads.overrun;
}

static const char *take_text(struct cursor *cursor)
{
	size_t size_bytes = cursor->left_bytes ? strnlen((const char *)cursor->next, cursor->left_bytes) : 0;
	return (const char *)cursor_take(cursor, size_bytes + 1);
}

static bool decode_field(const struct stored_kind *stored, uint64_t *rows, size_t index, enum field_type type)
{
	struct cursor bytes = stored->columns[index].bytes;
	enum coding coding = stored->columns[index].coding;
	size_t width = stored->width;
	size_t at = ROW_FIELDS + index;
	const uint64_t *end = rows + stored->count * width;
	if (coding == CODING_ZERO) {
		for (uint64_t *row = rows; row < end; row += width)
			row[at] = type == FIELD_TEXT ? text_as_word("") : 0;
		return true;
	}
	if (coding == CODING_TEXT && type == FIELD_TEXT) {
		for (uint64_t *row = rows; row < end; row += width)
			row[at] = text_as_word(take_text(&bytes));
	} else if (coding == CODING_PLAIN && type != FIELD_TEXT) {
		for (uint64_t *row = rows; row < end; row += width)
			row[at] = take_leb(&bytes);
	} else if (coding == CODING_DELTA && type != FIELD_TEXT) {
		uint64_t last[THREAD_SLOTS] = { 0 };
		for (uint64_t *row = rows; row < end; row += width)
			row[at] = delta_decode(take_leb(&bytes), &last[row[ROW_THREAD] % THREAD_SLOTS]);
	} else {
		return false;
	}
	// A value that a later version added to an enumeration reads as its first.
	size_t value_count = type_shapes[type].value_count;
	for (uint64_t *row = rows; value_count && row < end; row += width)
		row[at] = row[at] < value_count ? row[at] : 0;
	for (uint64_t *row = rows; type == FIELD_FLAG && row < end; row += width)
		row[at] = row[at] != 0;
	return !bytes.overrun;
}

bool block_decode(struct decoded_block *block, const struct block_header *header, const uint8_t *payload)
{
	if (header->from_ns < 0 || header->from_ns > header->to_ns || header->to_ns > MAX_TIME_NS ||
	    !decompress(block, payload, header->size_bytes))
		return false;
	struct cursor cursor = cursor_over(block->plain.items, block->plain.count);
	struct cursor order = take_section(&cursor);
	struct cursor threads = take_section(&cursor);
	block->order = order.next;
	block->count = order.left_bytes;
	struct stored_kind kinds[BLOCK_KINDS] = { 0 };
	bool is_sound = block->count <= BLOCK_MAX_RECORDS && find_columns(&cursor, kinds) && lay_out_rows(block, kinds);
	for (size_t kind = 0; is_sound && kind < BLOCK_KINDS; kind++)
		is_sound = decode_steps(&kinds[kind], block->rows[kind]);
	is_sound = is_sound && place_records(block, header, kinds, threads);
	for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++)
		for (size_t i = 0; is_sound && kinds[kind].count && i < record_shapes[kind].field_count; i++)
			is_sound = decode_field(&kinds[kind], block->rows[kind], i, record_shapes[kind].fields[i].type);
	return is_sound;
}

#include "format/block_encoder.h"

#include "base/duration.h"
#include "base/memory.h"
#include "format/writer.h"

#include <string.h>
#include <sys/param.h>
#include <zstd.h>

enum {
	COMPRESSION_LEVEL = 1,
	MAX_LEB_BYTES = 10,
	FULL_TEXT_BYTES = 1 << 20,
	// A column of this size pays for a Huffman table of its own.
	SEPARATE_COLUMN_BYTES = 256,
	// The coding of a column is chosen from this many of its rows.
	TRIAL_ROWS = 512,
};

struct gathered {
	size_t count, thread_changes;
	uint32_t thread;
	int64_t from_ns, to_ns;
	struct time_bases bases;
};

struct block_encoder {
	struct gathered block;
	uint8_t order[BLOCK_MAX_RECORDS];
	uint32_t threads[BLOCK_MAX_RECORDS];
	word_vec rows[RECORD_KIND_LIMIT]; // A row holds its time as a step, and its text as an offset in `texts`.
	bool has_text[RECORD_KIND_LIMIT];
	byte_vec texts;
	byte_vec plain;   // The payload before compression.
	VEC(size_t) cuts; // Where in `plain` zstd is to start afresh with its statistics.
	ZSTD_CCtx *zstd;
};

// One word of every row of a kind.
struct column_view {
	uint64_t *rows;
	size_t count, width, index;
};

struct block_encoder *block_encoder_create(void)
{
	struct block_encoder *encoder = must_calloc(1, sizeof *encoder);
	encoder->zstd = ZSTD_createCCtx();
	encoder->block.from_ns = INT64_MAX;
	for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++)
		for (size_t i = 0; i < record_shapes[kind].field_count; i++)
			encoder->has_text[kind] |= record_shapes[kind].fields[i].type == FIELD_TEXT;
	return encoder;
}

void block_encoder_destroy(struct block_encoder *encoder)
{
	for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++)
		vec_deinit(&encoder->rows[kind]);
	vec_deinit(&encoder->texts);
	vec_deinit(&encoder->plain);
	vec_deinit(&encoder->cuts);
	ZSTD_freeCCtx(encoder->zstd);
	free(encoder);
}

static void append(byte_vec *bytes, const void *source, size_t size_bytes)
{
	vec_reserve(bytes, bytes->count + size_bytes + 1);
	memcpy(bytes->items + bytes->count, source, size_bytes);
	bytes->count += size_bytes;
}

static void keep_texts(struct block_encoder *encoder, const struct record_shape *shape, uint64_t *words)
{
	for (size_t i = 0; i < shape->field_count; i++) {
		if (shape->fields[i].type != FIELD_TEXT)
			continue;
		const char *text = word_as_text(words[i]);
		words[i] = encoder->texts.count;
		append(&encoder->texts, text, strnlen(text, TRACE_MAX_TEXT_BYTES));
		vec_push(&encoder->texts, 0);
	}
}

static int64_t in_range(int64_t ns)
{
	return MIN(MAX(ns, 0), MAX_TIME_NS);
}

bool block_encoder_add(struct block_encoder *encoder, const struct record *record)
{
	struct gathered *block = &encoder->block;
	const struct record_shape *shape = &record_shapes[record->kind];
	word_vec *rows = &encoder->rows[record->kind];
	// Copying every word, used or not, is quicker than a loop whose length is hard to predict.
	vec_reserve(rows, rows->count + ROW_FIELDS + RECORD_MAX_FIELDS);
	uint64_t *row = rows->items + rows->count;
	rows->count += ROW_FIELDS + shape->field_count;
	memcpy(row + ROW_FIELDS, record->words, sizeof record->words);

	bool changes_thread = shape->scope == SCOPE_THREAD && record->thread != block->thread;
	block->thread = changes_thread ? record->thread : block->thread;
	encoder->threads[block->thread_changes] = block->thread;
	block->thread_changes += changes_thread;
	encoder->order[block->count++] = (uint8_t)(record->kind << 1 | changes_thread);
	row[ROW_THREAD] = shape->scope == SCOPE_THREAD ? record->thread : 0;
	if (shape->scope != SCOPE_TRACE) {
		int64_t time_ns = in_range(record->time_ns);
		block->from_ns = MIN(block->from_ns, time_ns);
		block->to_ns = MAX(block->to_ns, time_ns);
		row[ROW_TIME] = (uint64_t)time_ns - time_base_ns(&block->bases, row[ROW_THREAD]);
		time_base_set(&block->bases, row[ROW_THREAD], (uint64_t)time_ns);
	}
	if (encoder->has_text[record->kind])
		keep_texts(encoder, shape, row + ROW_FIELDS);
	return block->count == BLOCK_MAX_RECORDS || encoder->texts.count >= FULL_TEXT_BYTES;
}

static inline uint8_t *put_leb(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	return at;
}

// Returns where to write at most `room_bytes`; close_section() takes the end of what was written.
static uint8_t *open_section(struct block_encoder *encoder, size_t room_bytes)
{
	vec_reserve(&encoder->plain, encoder->plain.count + sizeof(uint32_t) + room_bytes);
	return encoder->plain.items + encoder->plain.count + sizeof(uint32_t);
}

static void close_section(struct block_encoder *encoder, const uint8_t *end)
{
	uint8_t *start = encoder->plain.items + encoder->plain.count;
	uint32_t size_bytes = (uint32_t)((size_t)(end - start) - sizeof size_bytes);
	memcpy(start, &size_bytes, sizeof size_bytes);
	encoder->plain.count += sizeof size_bytes + size_bytes;
	if (size_bytes >= SEPARATE_COLUMN_BYTES)
		vec_push(&encoder->cuts, encoder->plain.count);
}

static inline uint64_t *word_at(struct column_view column, size_t row)
{
	return &column.rows[row * column.width + column.index];
}

static inline size_t slot_at(struct column_view column, size_t row)
{
	return column.rows[row * column.width + ROW_THREAD] % THREAD_SLOTS;
}

// A step's low byte is mostly noise, and the rest mostly alike; apart, each is coded for what it is.
static void put_times(struct block_encoder *encoder, struct column_view column)
{
	uint8_t *at = open_section(encoder, column.count);
	for (size_t row = 0; row < column.count; row++)
		*at++ = (uint8_t)*word_at(column, row);
	close_section(encoder, at);
	at = open_section(encoder, column.count * MAX_LEB_BYTES);
	for (size_t row = 0; row < column.count; row++)
		at = put_leb(at, zigzag((uint64_t)((int64_t)*word_at(column, row) >> 8)));
	close_section(encoder, at);
}

static void put_texts(struct block_encoder *encoder, struct column_view column)
{
	vec_push(&encoder->plain, CODING_TEXT);
	char *at = (char *)open_section(encoder, encoder->texts.count);
	for (size_t row = 0; row < column.count; row++)
		at = stpcpy(at, (const char *)encoder->texts.items + *word_at(column, row)) + 1;
	close_section(encoder, (uint8_t *)at);
}

// Steps suit totals and ids that count up. Values that merely recur compress better as they are.
static bool steps_are_shorter(struct column_view column)
{
	uint64_t last[THREAD_SLOTS] = { 0 };
	int plain_bits = 0;
	int step_bits = 0;
	int falls = 0;
	int steps = 0;
	for (size_t row = 0; row < MIN(column.count, TRIAL_ROWS); row++) {
		uint64_t value = *word_at(column, row);
		uint64_t *previous = &last[slot_at(column, row)];
		uint64_t before = *previous;
		uint64_t code = delta_encode(value, previous);
		if (value && before) {
			steps++;
			falls += value < before;
			plain_bits += 64 - __builtin_clzll(value);
			step_bits += 64 - __builtin_clzll(code);
		}
	}
	return 16 * falls < steps ? step_bits < plain_bits : 2 * step_bits < plain_bits;
}

static void put_numbers(struct block_encoder *encoder, struct column_view column, enum field_type type)
{
	uint64_t all_bits = 0;
	for (size_t row = 0; row < column.count; row++)
		all_bits |= *word_at(column, row);
	for (size_t row = 0; type == FIELD_DURATION && all_bits > MAX_TIME_NS && row < column.count; row++)
		*word_at(column, row) = (uint64_t)in_range((int64_t)*word_at(column, row));
	enum coding coding = CODING_ZERO;
	if (all_bits)
		coding = all_bits >= 0x80 && steps_are_shorter(column) ? CODING_DELTA : CODING_PLAIN;
	vec_push(&encoder->plain, (uint8_t)coding);
	uint8_t *at = open_section(encoder, column.count * MAX_LEB_BYTES);
	if (coding == CODING_DELTA) {
		uint64_t last[THREAD_SLOTS] = { 0 };
		for (size_t row = 0; row < column.count; row++)
			at = put_leb(at, delta_encode(*word_at(column, row), &last[slot_at(column, row)]));
	} else if (coding == CODING_PLAIN) {
		for (size_t row = 0; row < column.count; row++)
			at = put_leb(at, *word_at(column, row));
	}
	close_section(encoder, at);
}

static void put_kind(struct block_encoder *encoder, size_t kind)
{
	const struct record_shape *shape = &record_shapes[kind];
	size_t width = ROW_FIELDS + shape->field_count;
	struct column_view column = { encoder->rows[kind].items, encoder->rows[kind].count / width, width, ROW_TIME };
	const uint8_t heading[] = { (uint8_t)kind, (uint8_t)shape->scope, (uint8_t)shape->field_count };
	append(&encoder->plain, heading, sizeof heading);
	if (shape->scope != SCOPE_TRACE)
		put_times(encoder, column);
	for (size_t i = 0; i < shape->field_count; i++) {
		column.index = ROW_FIELDS + i;
		if (shape->fields[i].type == FIELD_TEXT)
			put_texts(encoder, column);
		else
			put_numbers(encoder, column, shape->fields[i].type);
	}
}

static void put_payload(struct block_encoder *encoder)
{
	const struct gathered *block = &encoder->block;
	close_section(encoder, mempcpy(open_section(encoder, block->count), encoder->order, block->count));
	uint8_t *at = open_section(encoder, block->thread_changes * MAX_LEB_BYTES);
	for (size_t i = 0; i < block->thread_changes; i++)
		at = put_leb(at, encoder->threads[i]);
	close_section(encoder, at);
	for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++)
		if (encoder->rows[kind].count)
			put_kind(encoder, kind);
	vec_push(&encoder->cuts, encoder->plain.count);
}

static const char *compress_payload(struct block_encoder *encoder, byte_vec *out)
{
	if (!encoder->zstd)
		return "out of memory";
	ZSTD_CCtx_reset(encoder->zstd, ZSTD_reset_session_only);
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setPledgedSrcSize(encoder->zstd, encoder->plain.count);
	ZSTD_inBuffer input = { .src = encoder->plain.items };
	vec_each(cut, &encoder->cuts) {
		input.size = *cut;
		ZSTD_EndDirective ending = cut == vec_last(&encoder->cuts) ? ZSTD_e_end : ZSTD_e_flush;
		for (size_t pending = 1; pending;) {
			vec_reserve(out, out->count + ZSTD_CStreamOutSize());
			ZSTD_outBuffer output = { out->items, out->capacity, out->count };
			pending = ZSTD_compressStream2(encoder->zstd, &output, &input, ending);
			if (ZSTD_isError(pending))
				return ZSTD_getErrorName(pending);
			out->count = output.pos;
		}
	}
	return NULL;
}

const char *block_encoder_finish(struct block_encoder *encoder, byte_vec *out)
{
	if (!encoder->block.count)
		return NULL;
	struct block_header header = { .from_ns = MIN(encoder->block.from_ns, encoder->block.to_ns),
				       .to_ns = encoder->block.to_ns };
	append(out, &header, sizeof header);
	size_t payload_offset = out->count;
	put_payload(encoder);
	const char *failure = compress_payload(encoder, out);
	header.size_bytes = (uint32_t)(out->count - payload_offset);
	header.checksum = block_checksum(&header, out->items + payload_offset);
	memcpy(out->items + payload_offset - sizeof header, &header, sizeof header);

	encoder->block = (struct gathered){ .from_ns = INT64_MAX };
	encoder->texts.count = encoder->plain.count = encoder->cuts.count = 0;
	for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++)
		encoder->rows[kind].count = 0;
	return failure;
}

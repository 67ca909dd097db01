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
	// Rows are encoded in groups that fit the processor's first cache. The first group of a column that is not all
	// zeros decides its coding.
	GROUP_ROWS = 256,
};

struct gathered {
	size_t count, thread_changes;
	uint32_t thread;
	int64_t from_ns, to_ns;
	struct time_bases bases;
};

struct column {
	enum coding coding;
	byte_vec bytes;
	uint64_t *last; // For steps: by thread slot.
};

// The block's records of one kind.
struct table {
	word_vec rows; // Not yet encoded. A row holds its time as a step, and its text as an offset in `texts`.
	size_t row_count, encoded_count;
	bool has_text;
	byte_vec low_times, high_times;
	struct column fields[RECORD_MAX_FIELDS];
};

struct block_encoder {
	struct gathered block;
	uint8_t order[BLOCK_MAX_RECORDS];
	uint32_t threads[BLOCK_MAX_RECORDS];
	struct table tables[RECORD_KIND_LIMIT];
	byte_vec texts;
	byte_vec plain;   // The payload before compression.
	VEC(size_t) cuts; // Where in `plain` zstd is to start afresh with its statistics.
	ZSTD_CCtx *zstd;
};

// One word of every row of a group.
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
			encoder->tables[kind].has_text |= record_shapes[kind].fields[i].type == FIELD_TEXT;
	return encoder;
}

void block_encoder_destroy(struct block_encoder *encoder)
{
	for (struct table *table = encoder->tables; table < encoder->tables + RECORD_KIND_LIMIT; table++) {
		vec_deinit(&table->rows);
		vec_deinit(&table->low_times);
		vec_deinit(&table->high_times);
		for (size_t i = 0; i < RECORD_MAX_FIELDS; i++) {
			vec_deinit(&table->fields[i].bytes);
			free(table->fields[i].last);
		}
	}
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

static inline uint8_t *put_leb(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	return at;
}

// Returns where to write at most `room_bytes`; keep_up_to() takes the end of what was written.
static uint8_t *make_room(byte_vec *bytes, size_t room_bytes)
{
	vec_reserve(bytes, bytes->count + room_bytes + 1);
	return bytes->items + bytes->count;
}

static void keep_up_to(byte_vec *bytes, const uint8_t *end)
{
	bytes->count = (size_t)(end - bytes->items);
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
static void encode_times(struct table *table, struct column_view view)
{
	uint8_t *low = make_room(&table->low_times, view.count);
	uint8_t *high = make_room(&table->high_times, view.count * MAX_LEB_BYTES);
	for (size_t row = 0; row < view.count; row++) {
		uint64_t step = *word_at(view, row);
		*low++ = (uint8_t)step;
		high = put_leb(high, zigzag((uint64_t)((int64_t)step >> 8)));
	}
	keep_up_to(&table->low_times, low);
	keep_up_to(&table->high_times, high);
}

static void encode_texts(struct column *column, struct column_view view, const byte_vec *texts)
{
	column->coding = CODING_TEXT;
	for (size_t row = 0; row < view.count; row++) {
		const char *text = (const char *)texts->items + *word_at(view, row);
		append(&column->bytes, text, strlen(text) + 1);
	}
}

// Steps suit totals and ids that count up. Values that merely recur compress better as they are.
static bool steps_are_shorter(struct column_view column)
{
	uint64_t last[THREAD_SLOTS] = { 0 };
	int plain_bits = 0;
	int step_bits = 0;
	int falls = 0;
	int steps = 0;
	for (size_t row = 0; row < column.count; row++) {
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

// Zero is the same byte in either coding.
static void choose_coding(struct column *column, struct column_view view, size_t zero_count)
{
	column->coding = steps_are_shorter(view) ? CODING_DELTA : CODING_PLAIN;
	memset(make_room(&column->bytes, zero_count), 0, zero_count);
	column->bytes.count = zero_count;
	if (column->coding == CODING_DELTA)
		column->last = must_calloc(THREAD_SLOTS, sizeof *column->last);
}

static void encode_numbers(struct column *column, struct column_view view, enum field_type type, size_t earlier_count)
{
	if (column->coding == CODING_ZERO || type == FIELD_DURATION) {
		uint64_t all_bits = 0;
		for (size_t row = 0; row < view.count; row++)
			all_bits |= *word_at(view, row);
		for (size_t row = 0; type == FIELD_DURATION && all_bits > MAX_TIME_NS && row < view.count; row++)
			*word_at(view, row) = (uint64_t)in_range((int64_t)*word_at(view, row));
		if (column->coding == CODING_ZERO && all_bits)
			choose_coding(column, view, earlier_count);
	}
	if (column->coding == CODING_ZERO)
		return;
	uint8_t *at = make_room(&column->bytes, view.count * MAX_LEB_BYTES);
	uint64_t *last = column->last;
	if (column->coding == CODING_DELTA)
		for (size_t row = 0; row < view.count; row++)
			at = put_leb(at, delta_encode(*word_at(view, row), &last[slot_at(view, row)]));
	else
		for (size_t row = 0; row < view.count; row++)
			at = put_leb(at, *word_at(view, row));
	keep_up_to(&column->bytes, at);
}

static __attribute__((noinline)) void encode_group(struct block_encoder *encoder, size_t kind)
{
	const struct record_shape *shape = &record_shapes[kind];
	struct table *table = &encoder->tables[kind];
	struct column_view view = { table->rows.items, table->row_count - table->encoded_count,
				    ROW_FIELDS + shape->field_count, ROW_TIME };
	if (shape->scope != SCOPE_TRACE)
		encode_times(table, view);
	for (size_t i = 0; i < shape->field_count; i++) {
		view.index = ROW_FIELDS + i;
		if (shape->fields[i].type == FIELD_TEXT)
			encode_texts(&table->fields[i], view, &encoder->texts);
		else
			encode_numbers(&table->fields[i], view, shape->fields[i].type, table->encoded_count);
	}
	table->encoded_count = table->row_count;
	table->rows.count = 0;
}

bool block_encoder_add(struct block_encoder *encoder, const struct record *record)
{
	struct gathered *block = &encoder->block;
	const struct record_shape *shape = &record_shapes[record->kind];
	struct table *table = &encoder->tables[record->kind];
	word_vec *rows = &table->rows;
	// Copying every word, used or not, is quicker than a loop whose length is hard to predict.
	vec_reserve(rows, rows->count + ROW_FIELDS + RECORD_MAX_FIELDS);
	uint64_t *row = rows->items + rows->count;
	rows->count += ROW_FIELDS + shape->field_count;
	// One at a time, as they have just been stored: a wider load would wait for those stores to reach the cache.
#pragma GCC unroll 16
	for (size_t i = 0; i < RECORD_MAX_FIELDS; i++)
		row[ROW_FIELDS + i] = ((const volatile uint64_t *)record->words)[i];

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
	if (table->has_text)
		keep_texts(encoder, shape, row + ROW_FIELDS);
	if (++table->row_count % GROUP_ROWS == 0)
		encode_group(encoder, record->kind);
	return block->count == BLOCK_MAX_RECORDS || encoder->texts.count >= FULL_TEXT_BYTES;
}

static void put_section(struct block_encoder *encoder, const uint8_t *bytes, size_t size_bytes)
{
	append(&encoder->plain, &(uint32_t){ (uint32_t)size_bytes }, sizeof(uint32_t));
	if (size_bytes)
		append(&encoder->plain, bytes, size_bytes);
	if (size_bytes >= SEPARATE_COLUMN_BYTES)
		vec_push(&encoder->cuts, encoder->plain.count);
}

static void move_section(struct block_encoder *encoder, byte_vec *bytes)
{
	put_section(encoder, bytes->items, bytes->count);
	bytes->count = 0;
}

// Leaves the kind's table empty.
static void put_kind(struct block_encoder *encoder, size_t kind)
{
	const struct record_shape *shape = &record_shapes[kind];
	struct table *table = &encoder->tables[kind];
	encode_group(encoder, kind);
	const uint8_t heading[] = { (uint8_t)kind, (uint8_t)shape->scope, (uint8_t)shape->field_count };
	append(&encoder->plain, heading, sizeof heading);
	if (shape->scope != SCOPE_TRACE) {
		move_section(encoder, &table->low_times);
		move_section(encoder, &table->high_times);
	}
	for (struct column *column = table->fields; column < table->fields + shape->field_count; column++) {
		vec_push(&encoder->plain, (uint8_t)column->coding);
		move_section(encoder, &column->bytes);
		free(column->last);
		*column = (struct column){ .bytes = column->bytes };
	}
	table->row_count = table->encoded_count = 0;
}

static void put_payload(struct block_encoder *encoder)
{
	const struct gathered *block = &encoder->block;
	put_section(encoder, encoder->order, block->count);
	uint8_t *threads = must_realloc(NULL, block->thread_changes + 1, MAX_LEB_BYTES), *at = threads;
	for (size_t i = 0; i < block->thread_changes; i++)
		at = put_leb(at, encoder->threads[i]);
	put_section(encoder, threads, (size_t)(at - threads));
	free(threads);
	for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++)
		if (encoder->tables[kind].row_count)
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
	return failure;
}

// Reads the binary form. While one block's records go to the handler, a second thread decodes the next.
#include "base/duration.h"
#include "base/memory.h"
#include "format/block_decoder.h"
#include "format/reading.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

enum {
	// Decoding less than this takes less time than starting a thread.
	WORTH_A_THREAD_BYTES = 16 * 1024
};

enum block_state {
	BLOCK_SOUND,
	BLOCK_ABSENT, // The file ends before it.
	BLOCK_CUT,
	BLOCK_DAMAGED,
};

struct block {
	enum block_state state;
	uint64_t offset_bytes;
	struct block_header header;
	byte_vec payload;
	struct decoded_block decoded;
};

struct binary_reader {
	struct reading *reading;
	uint64_t offset_bytes;
	uint64_t
		largest[FIELD_TYPE_COUNT]; // What a field of each type may hold. For a reference, the last one defined.
	bool has_records, has_ended;
	int64_t latest_ns;
	struct block blocks[2];
};

static struct error *read_header(struct reading *reading)
{
	const struct file_header expected = { { TRACE_SIGNATURE }, TRACE_VERSION };
	struct file_header header = expected;
	size_t size_bytes = fread(&header, 1, sizeof header, reading->file);
	if (ferror(reading->file))
		return reading_failure(reading);
	if (memcmp(header.signature, expected.signature, strlen(".TAUT")) != 0)
		return reading_not_a_trace(reading);
	if (memcmp(header.signature, expected.signature, sizeof header.signature) != 0 || !header.version)
		return error_with_remedy(error_create("%s has a damaged header", reading->name),
					 "copy it again, as binary and not as text");
	if (size_bytes < sizeof header)
		return error_with_remedy(error_create("%s was cut short before its first record", reading->name),
					 "copy it again, or record again");
	if (header.version > TRACE_VERSION)
		return error_with_remedy(error_create("%s uses trace format %u, but this taut reads up to %u",
						      reading->name, header.version, TRACE_VERSION),
					 "upgrade taut, or record again with this version");
	return NULL;
}

static enum block_state fetch(struct binary_reader *reader, struct block *block)
{
	FILE *file = reader->reading->file;
	block->offset_bytes = reader->offset_bytes;
	size_t header_bytes = fread(&block->header, 1, sizeof block->header, file);
	if (header_bytes < sizeof block->header)
		return header_bytes ? BLOCK_CUT : BLOCK_ABSENT;
	size_t size_bytes = block->header.size_bytes;
	if (!size_bytes || size_bytes > BLOCK_MAX_BYTES)
		return BLOCK_DAMAGED;
	vec_reserve(&block->payload, size_bytes);
	reader->offset_bytes += header_bytes + size_bytes;
	return fread(block->payload.items, 1, size_bytes, file) == size_bytes ? BLOCK_SOUND : BLOCK_CUT;
}

static void *decode(void *argument)
{
	struct block *block = argument;
	if (block->state == BLOCK_SOUND &&
	    (block_checksum(&block->header, block->payload.items) != block->header.checksum ||
	     !block_decode(&block->decoded, &block->header, block->payload.items)))
		block->state = BLOCK_DAMAGED;
	return NULL;
}

static struct error *contradiction(const struct binary_reader *reader, const struct record_shape *shape,
				   const char *field, uint64_t value)
{
	return error_with_remedy(error_create("%s contradicts itself: a %s record cannot have %s %" PRIu64,
					      reader->reading->name, shape->name, field, value),
				 "record again, and report this as a bug in taut if it recurs");
}

// The id is counted only after the other fields are checked, so that a stack cannot be its own caller.
static struct error *define(struct binary_reader *reader, const struct record_shape *shape, uint64_t id)
{
	uint64_t *last = &reader->largest[shape->fields[0].type];
	if (id == *last + 1)
		*last = id;
	else if (!id || id > *last || shape->fields[0].type != FIELD_OBJECT)
		return contradiction(reader, shape, "id", id);
	return NULL;
}

static struct error *deliver(struct binary_reader *reader, struct block *block)
{
	const struct reading *reading = reader->reading;
	struct decoded_block *decoded = &block->decoded;
	struct record record = { 0 };
	for (size_t at = 0; at < decoded->count; at++) {
		size_t kind = decoded->order[at] >> 1;
		if (kind >= RECORD_KIND_LIMIT || !record_shapes[kind].name)
			continue;
		const struct record_shape *shape = &record_shapes[kind];
		const uint64_t *row = decoded->rows[kind];
		decoded->rows[kind] += ROW_FIELDS + shape->field_count;
		if (shape->scope == SCOPE_THREAD && row[ROW_THREAD] - 1 >= TRACE_MAX_THREADS)
			return contradiction(reader, shape, "thread", row[ROW_THREAD]);
		record.kind = (enum record_kind)kind;
		record.thread = (uint32_t)row[ROW_THREAD];
		record.time_ns = (int64_t)row[ROW_TIME];
		memset(record.words, 0, sizeof record.words);
		bool is_definition = shape->scope == SCOPE_TRACE && shape_is_definition(shape);
		for (size_t i = 0; i < shape->field_count; i++) {
			uint64_t word = record.words[i] = row[ROW_FIELDS + i];
			if (word > reader->largest[shape->fields[i].type] && !(is_definition && i == 0))
				return contradiction(reader, shape, shape->fields[i].name, word);
		}
		struct error *error = is_definition ? define(reader, shape, record.words[0]) : NULL;
		if (error || (error = reading->handler(reading->context, &record)))
			return error;
		reader->has_ended |= kind == RECORD_END;
	}
	reader->has_records |= decoded->count > 0;
	if (block->header.to_ns > reader->latest_ns)
		reader->latest_ns = block->header.to_ns;
	return NULL;
}

// Later blocks may use definitions from a damaged one, so reading stops there.
static struct error *finish(struct binary_reader *reader, const struct block *last)
{
	struct reading *reading = reader->reading;
	struct duration_text length = duration_text(reader->latest_ns);
	if (last->state == BLOCK_DAMAGED && !reader->has_records)
		return error_with_remedy(error_create("%s is damaged from its first block", reading->name),
					 "copy it again, or record again");
	if (last->state == BLOCK_DAMAGED)
		reading->warning = must_format("%s is damaged at byte %" PRIu64 "; only the %s before that were read",
					       reading->name, last->offset_bytes, length.text);
	else if (last->state == BLOCK_CUT || !reader->has_ended)
		reading->warning = must_format("%s was cut short, or is still being recorded; it holds the first %s",
					       reading->name, length.text);
	return NULL;
}

static struct error *read_blocks(struct binary_reader *reader)
{
	struct block *ready = NULL;
	for (size_t turn = 0;; turn++) {
		struct block *next = &reader->blocks[turn % 2];
		next->state = fetch(reader, next);
		if (ferror(reader->reading->file))
			return reading_failure(reader->reading);
		pthread_t helper;
		bool has_helper = ready && next->state == BLOCK_SOUND &&
				  next->header.size_bytes >= WORTH_A_THREAD_BYTES &&
				  pthread_create(&helper, NULL, decode, next) == 0;
		struct error *error = ready ? deliver(reader, ready) : NULL;
		if (has_helper)
			pthread_join(helper, NULL);
		else
			decode(next);
		if (error || next->state != BLOCK_SOUND)
			return error ? error : finish(reader, next);
		reading_announce_progress(reader->reading);
		ready = next;
	}
}

struct error *read_binary(struct reading *reading)
{
	struct error *error = read_header(reading);
	if (error)
		return error;
	struct binary_reader reader = { .reading = reading, .offset_bytes = sizeof(struct file_header) };
	for (size_t type = 0; type < FIELD_TYPE_COUNT; type++)
		reader.largest[type] = type_shapes[type].prefix ? 0 : UINT64_MAX;
	reader.largest[FIELD_DURATION] = MAX_TIME_NS;
	reader.largest[FIELD_THREAD] = TRACE_MAX_THREADS;
	error = read_blocks(&reader);
	for (size_t i = 0; i < COUNT_OF(reader.blocks); i++) {
		vec_deinit(&reader.blocks[i].payload);
		decoded_block_deinit(&reader.blocks[i].decoded);
	}
	return error;
}

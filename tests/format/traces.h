// Traces in memory, for the tests and the fuzz targets of the format.
#pragma once

#include "base/duration.h"
#include "base/memory.h"
#include "format/binary.h"
#include "format/reader.h"
#include "format/text_writer.h"
#include "format/writer.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "not true: %s\n", #condition), abort()))

// A writer whose file is in memory.
struct recording {
	int fd;
	struct trace_writer *writer;
};

static inline struct recording recording_start(void)
{
	int fd = memfd_create("trace", MFD_CLOEXEC);
	REQUIRE(fd >= 0);
	return (struct recording){ fd, trace_writer_create(fd, "trace") };
}

static inline byte_vec recording_finish(struct recording recording)
{
	REQUIRE(!trace_writer_flush(recording.writer));
	trace_writer_destroy(recording.writer);
	byte_vec bytes = { 0 };
	off_t size_bytes = lseek(recording.fd, 0, SEEK_END);
	REQUIRE(size_bytes > 0);
	vec_extend(&bytes, (size_t)size_bytes);
	REQUIRE(pread(recording.fd, bytes.items, bytes.count, 0) == size_bytes);
	close(recording.fd);
	return bytes;
}

// What came of reading a file called "trace".
struct outcome {
	char *text;      // Its records in the text form,
	byte_vec binary; // and in the binary form.
	char *warning;
	char *error; // "MESSAGE; REMEDY", or NULL.
};

static inline void outcome_deinit(struct outcome *outcome)
{
	free(outcome->text);
	vec_deinit(&outcome->binary);
	free(outcome->warning);
	free(outcome->error);
}

struct copies {
	FILE *text;
	struct recording binary;
	uint64_t defined[FIELD_TYPE_COUNT];
};

// Aborts unless the record keeps every promise that reader.h makes to a handler.
static inline void require_promises(uint64_t *defined, const struct record *record)
{
	REQUIRE(record->kind < RECORD_KIND_LIMIT && record_shapes[record->kind].name);
	const struct record_shape *shape = &record_shapes[record->kind];
	REQUIRE(record->time_ns >= 0 && record->time_ns <= MAX_TIME_NS && record->thread <= TRACE_MAX_THREADS);
	REQUIRE((shape->scope == SCOPE_THREAD) == (record->thread != 0));
	for (size_t i = shape_is_definition(shape); i < shape->field_count; i++) {
		enum field_type type = shape->fields[i].type;
		uint64_t word = record->words[i];
		REQUIRE(type != FIELD_TEXT || word);
		REQUIRE(type != FIELD_DURATION || word <= MAX_TIME_NS);
		REQUIRE(!type_shapes[type].values || word < type_shapes[type].value_count);
		REQUIRE(!type_shapes[type].prefix ||
			word <= (type == FIELD_THREAD ? TRACE_MAX_THREADS : defined[type]));
	}
	if (shape_is_definition(shape)) {
		uint64_t *last = &defined[shape->fields[0].type];
		uint64_t id = record->words[0];
		REQUIRE(id == *last + 1 || (record->kind == RECORD_OBJECT && id && id <= *last));
		*last += id > *last;
	}
}

static inline struct error *copy_record(void *context, const struct record *record)
{
	struct copies *copies = context;
	require_promises(copies->defined, record);
	record_write_text(copies->text, record);
	trace_writer_put(copies->binary.writer, record);
	return NULL;
}

static inline struct outcome read_bytes(const void *bytes, size_t size_bytes)
{
	struct outcome outcome = { 0 };
	size_t text_bytes;
	struct copies copies = { .text = open_memstream(&outcome.text, &text_bytes), .binary = recording_start() };
	FILE *file = fmemopen((void *)bytes, size_bytes, "r");
	REQUIRE(file && copies.text);
	struct error *error = trace_read(file, "trace", copy_record, &copies, &outcome.warning);
	fclose(file);
	fclose(copies.text);
	outcome.binary = recording_finish(copies.binary);
	if (error)
		outcome.error = must_format("%s; %s", error->message, error->remedy ? error->remedy : "");
	error_destroy(error);
	return outcome;
}

static inline struct outcome read_string(const char *text)
{
	return read_bytes(text, strlen(text));
}

// Whatever was read must come back unchanged from both forms.
static inline void require_round_trips(const struct outcome *outcome)
{
	struct outcome from_text = read_string(outcome->text);
	struct outcome from_binary = read_bytes(outcome->binary.items, outcome->binary.count);
	REQUIRE(strcmp(from_text.text, outcome->text) == 0);
	REQUIRE(strcmp(from_binary.text, outcome->text) == 0 && !from_binary.error);
	outcome_deinit(&from_text);
	outcome_deinit(&from_binary);
}

// Reads a file of one block that holds this payload, rightly compressed and checksummed.
static inline struct outcome read_payload(const void *payload, size_t size_bytes)
{
	const struct file_header file = { { TRACE_SIGNATURE }, TRACE_VERSION };
	struct block_header block = { .to_ns = MAX_TIME_NS };
	size_t headers_bytes = sizeof file + sizeof block;
	uint8_t *bytes = must_calloc(headers_bytes + ZSTD_compressBound(size_bytes), 1);
	block.size_bytes =
		(uint32_t)ZSTD_compress(bytes + headers_bytes, ZSTD_compressBound(size_bytes), payload, size_bytes, 1);
	block.checksum = block_checksum(&block, bytes + headers_bytes);
	memcpy(mempcpy(bytes, &file, sizeof file), &block, sizeof block);
	struct outcome outcome = read_bytes(bytes, headers_bytes + block.size_bytes);
	free(bytes);
	return outcome;
}

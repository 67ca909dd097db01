// A sink that keeps the text form of its records.
#pragma once

#include "format/text_writer.h"
#include "record/sink.h"
#include "unit.h"

struct text_sink {
	FILE *file;
	char *text;
	size_t size_bytes, taken_bytes;
};

static inline void text_sink_put(void *context, const struct record *record)
{
	record_write_text(((struct text_sink *)context)->file, record);
}

static inline struct sink text_sink_init(struct text_sink *sink)
{
	*sink = (struct text_sink){ 0 };
	sink->file = open_memstream(&sink->text, &sink->size_bytes);
	return (struct sink){ text_sink_put, sink };
}

static inline void text_sink_deinit(struct text_sink *sink)
{
	fclose(sink->file);
	free(sink->text);
}

// The lines written since the last call. They last until the next record.
static inline const char *text_sink_take(struct text_sink *sink)
{
	fflush(sink->file);
	const char *fresh = sink->text + sink->taken_bytes;
	sink->taken_bytes = sink->size_bytes;
	return fresh;
}

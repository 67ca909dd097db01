// Where the parts of the recorder send their records.
#pragma once

#include "format/records.h"

struct sink {
	void (*put)(void *context, const struct record *record);
	void *context;
};

static inline void sink_put(const struct sink *sink, const struct record *record)
{
	sink->put(sink->context, record);
}

// A `note`: something that every report on the trace must say.
void sink_note(const struct sink *sink, const char *format, ...) __attribute__((format(printf, 2, 3)));

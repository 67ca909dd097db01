#include "record/sink.h"

#include "base/memory.h"

#include <stdlib.h>

void sink_note(const struct sink *sink, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	sink_put(sink, &(struct record){ .kind = RECORD_NOTE, .note.text = text });
	free(text);
}

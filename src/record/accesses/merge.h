// Takes the events from the rings of the stream, in the order of their stamps, and hands them to the listeners. It
// trusts nothing that it reads there.
#pragma once

#include "record/accesses/listener.h"

struct merge;

struct merge *merge_create(struct access_stream *stream, const struct access_options *options);

// Hands over what is there now, and returns how many events that was.
size_t merge_advance(struct merge *merge);

// Hands over the rest, has the listeners write their summaries, and frees everything.
void merge_finish(struct merge *merge, const struct sink *sink, bool is_whole);

// The recorder's end of the stream of accesses. It costs nothing until a program built with `taut cc --memory` joins;
// then a thread of its own hands the events to the listeners.
#pragma once

#include "record/accesses/listener.h"

struct access_feed;

// NULL if the machine refuses the shared memory.
struct access_feed *access_feed_create(const struct access_options *options);
// Frees a program that still runs from waiting.
void access_feed_destroy(struct access_feed *feed);

// What the runtime needs in order to join: never 0.
uint32_t access_feed_segment(const struct access_feed *feed);

// Call it now and then, with signals blocked: starts the analysis if a program has joined.
void access_feed_attend(struct access_feed *feed);

// Analyses what is left, and writes the summaries.
void access_feed_finish(struct access_feed *feed, const struct sink *sink);

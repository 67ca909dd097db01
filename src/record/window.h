// Keeps only a part of a run: what follows a delay, or its last seconds. Definitions pass at once. Other records are
// held, compressed, while they may still be wanted, and those that fall out go into the backstory.
#pragma once

#include "record/sink.h"

#include <stddef.h>

struct window;

// Either length may be 0. When the held records outgrow `limit_bytes`, the window is shorter, and a note says so.
struct window *window_create(struct sink sink, int64_t delay_ns, int64_t last_ns, size_t limit_bytes);
void window_destroy(struct window *window);

struct sink window_sink(struct window *window);

// Says that everything up to `time_ns` has been put.
void window_advance(struct window *window, int64_t time_ns);

// Passes on what is held, for a run that ends at `time_ns`. Later records pass at once.
void window_finish(struct window *window, int64_t time_ns);

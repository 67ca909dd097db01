// Models from text traces (see docs/trace-format.md). The caller calls model_deinit().
#pragma once

#include "base/duration.h"
#include "load/load.h"
#include "unit.h"

#define MS(count) ((int64_t)((count)*MILLISECOND_NS))

struct error *try_load_text(struct model *model, const char *text, struct load_options options);

// These fail the test if the trace does not load.
void load_text(struct model *model, const char *text);
void load_text_between(struct model *model, const char *text, int64_t from_ns, int64_t to_ns);
// See support/scene.h.
void load_scene(struct model *model, const char *script);

// The thread whose tid this is; "t3" has 3 unless its `start` says otherwise.
const struct thread *thread_with_tid(const struct model *model, int32_t tid);

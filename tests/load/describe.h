// A loaded thread as text, with times in milliseconds and threads by their tid.
#pragma once

#include "support/traces.h"

#include <stdio.h>

struct description {
	char *text;
	size_t size_bytes;
	FILE *out;
};

static inline FILE *description_begin(struct description *description)
{
	return description->out = open_memstream(&description->text, &description->size_bytes);
}

// Compares what was written, less the separator that it starts with.
static inline void description_expect(struct description *description, const char *expected)
{
	fclose(description->out);
	assert_string_equal(description->text + MIN(description->size_bytes, 2), expected);
	free(description->text);
}

// "running 0-10, waiting 10-30, runnable 30-31".
static inline void expect_spans(const struct thread *thread, const char *expected)
{
	struct description description;
	FILE *out = description_begin(&description);
	vec_each(span, &thread->spans)
		fprintf(out, ", %s %g-%g", state_name(span->state), (double)span->from_ns / 1e6,
			(double)span_end_ns(thread, span) / 1e6);
	description_expect(&description, expected);
}

// "lock t1 at 30, sleep outside, unknown unexplained"; a waker that is only inferred has a question mark.
static inline void expect_blocks(const struct model *model, int32_t tid, const char *expected)
{
	struct description description;
	FILE *out = description_begin(&description);
	vec_each(block, &thread_with_tid(model, tid)->blocks) {
		fprintf(out, ", %s ", call_name(block->call));
		if (block->waker)
			fprintf(out, "t%d%s at %g", model->threads.items[block->waker].tid, block->is_weak ? "?" : "",
				(double)block->waker_ns / 1e6);
		else
			fputs((const char *[]){ "unexplained", "outside", "some thread" }[block->cause], out);
	}
	description_expect(&description, expected);
}

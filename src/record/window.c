#include "record/window.h"

#include "base/cursor.h"
#include "base/duration.h"
#include "base/memory.h"
#include "format/shapes.h"
#include "record/backstory.h"

#include <string.h>
#include <zstd.h>

// The records put between two advances.
struct batch {
	struct batch *newer;
	int64_t until_ns;
	size_t plain_bytes, packed_bytes;
	uint8_t packed[];
};

struct window {
	struct sink sink;
	int64_t from_ns, last_ns;
	size_t limit_bytes, held_bytes;
	bool is_open, was_shortened;
	struct backstory story;
	struct batch *oldest, *newest;
	VEC(uint8_t) plain;
	ZSTD_CCtx *packer;
};

struct window *window_create(struct sink sink, int64_t delay_ns, int64_t last_ns, size_t limit_bytes)
{
	struct window *window = must_calloc(1, sizeof *window);
	*window = (struct window){ sink, delay_ns, last_ns, limit_bytes, .packer = ZSTD_createCCtx() };
	return window;
}

static void drop_oldest(struct window *window)
{
	struct batch *batch = window->oldest;
	window->oldest = batch->newer;
	window->held_bytes -= batch->packed_bytes;
	free(batch);
}

void window_destroy(struct window *window)
{
	if (!window)
		return;
	while (window->oldest)
		drop_oldest(window);
	backstory_deinit(&window->story);
	vec_deinit(&window->plain);
	ZSTD_freeCCtx(window->packer);
	free(window);
}

static void append(struct window *window, const void *bytes, size_t size_bytes)
{
	vec_reserve(&window->plain, window->plain.count + size_bytes);
	memcpy(window->plain.items + window->plain.count, bytes, size_bytes);
	window->plain.count += size_bytes;
}

static void hold(struct window *window, const struct record *record)
{
	const struct record_shape *shape = &record_shapes[record->kind];
	append(window, record, offsetof(struct record, words) + shape->field_count * sizeof *record->words);
	for (size_t i = 0; i < shape->field_count; i++)
		if (shape->fields[i].type == FIELD_TEXT)
			append(window, word_as_text(record->words[i]), strlen(word_as_text(record->words[i])) + 1);
}

// Its text stays where the cursor found it.
static struct record take_held(struct cursor *cursor)
{
	struct record record = { 0 };
	memcpy(&record, cursor_take(cursor, offsetof(struct record, words)), offsetof(struct record, words));
	const struct record_shape *shape = &record_shapes[record.kind];
	for (size_t i = 0; i < shape->field_count; i++)
		record.words[i] = cursor_u64(cursor);
	for (size_t i = 0; i < shape->field_count; i++)
		if (shape->fields[i].type == FIELD_TEXT)
			record.words[i] = (uintptr_t)cursor_take(cursor, strlen((const char *)cursor->next) + 1);
	return record;
}

static void pass(struct window *window, struct record record)
{
	if (!window->from_ns || backstory_continue(&window->story, &record))
		sink_put(&window->sink, &record);
}

static void put(void *context, const struct record *record)
{
	struct window *window = context;
	if (record_shapes[record->kind].scope == SCOPE_TRACE) {
		if (!window->is_open)
			backstory_add(&window->story, record);
		sink_put(&window->sink, record);
	} else if (window->is_open) {
		pass(window, *record);
	} else {
		hold(window, record);
	}
}

struct sink window_sink(struct window *window)
{
	return (struct sink){ put, window };
}

static void close_batch(struct window *window, int64_t until_ns)
{
	size_t room_bytes = ZSTD_compressBound(window->plain.count);
	struct batch *batch = must_realloc(NULL, 1, sizeof *batch + room_bytes);
	size_t packed_bytes = ZSTD_compressCCtx(window->packer, batch->packed, room_bytes, window->plain.items,
						window->plain.count, 1);
	batch = must_realloc(batch, 1, sizeof *batch + packed_bytes);
	*batch = (struct batch){ .until_ns = until_ns,
				 .plain_bytes = window->plain.count,
				 .packed_bytes = packed_bytes };
	*(window->oldest ? &window->newest->newer : &window->oldest) = batch;
	window->newest = batch;
	window->held_bytes += packed_bytes;
	window->plain.count = 0;
}

// Gives the backstory the oldest batch's records before `past_ns`, or else passes on the others.
static void unpack_oldest(struct window *window, int64_t past_ns, bool wants_past)
{
	const struct batch *batch = window->oldest;
	vec_reserve(&window->plain, batch->plain_bytes);
	ZSTD_decompress(window->plain.items, batch->plain_bytes, batch->packed, batch->packed_bytes);
	for (struct cursor cursor = cursor_over(window->plain.items, batch->plain_bytes); cursor.left_bytes;) {
		struct record record = take_held(&cursor);
		if (wants_past && record.time_ns < past_ns)
			backstory_add(&window->story, &record);
		else if (!wants_past && record.time_ns >= past_ns)
			pass(window, record);
	}
}

static void expire(struct window *window, int64_t time_ns)
{
	if (window->last_ns && window->from_ns < time_ns - window->last_ns)
		window->from_ns = time_ns - window->last_ns;
	while (window->oldest &&
	       (window->oldest->until_ns < window->from_ns || window->held_bytes > window->limit_bytes)) {
		window->was_shortened |= window->oldest->until_ns >= window->from_ns;
		if (window->from_ns < window->oldest->until_ns)
			window->from_ns = window->oldest->until_ns;
		unpack_oldest(window, INT64_MAX, true);
		drop_oldest(window);
	}
}

static void open_window(struct window *window)
{
	window->is_open = true;
	if (window->from_ns && window->oldest)
		unpack_oldest(window, window->from_ns, true);
	if (window->from_ns)
		backstory_tell(&window->story, window->from_ns, &window->sink);
	for (int64_t past_ns = window->from_ns; window->oldest; past_ns = 0) {
		unpack_oldest(window, past_ns, false);
		drop_oldest(window);
	}
}

void window_advance(struct window *window, int64_t time_ns)
{
	if (window->is_open)
		return;
	close_batch(window, time_ns);
	expire(window, time_ns);
	if (!window->last_ns && time_ns >= window->from_ns)
		open_window(window);
}

void window_finish(struct window *window, int64_t time_ns)
{
	window_advance(window, time_ns);
	if (window->is_open)
		return;
	if (window->from_ns > time_ns) {
		window->from_ns = time_ns;
	} else if (window->was_shortened && time_ns - window->from_ns < window->last_ns) {
		sink_note(&window->sink, "only the last %s fitted into the recorder's %zu MB",
			  duration_text(time_ns - window->from_ns).text, window->limit_bytes >> 20);
	}
	open_window(window);
}

// The recorder's reading of the stream of accesses, and the analyses that listen to it. The input is a byte that counts
// the sites, eight bytes for each, and then commands of four: most add an event to a ring, and some damage the stream.
#include "base/cursor.h"
#include "record/accesses/merge.h"
#include "record/tracker_owner.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
	USED_RINGS = 2,
	MAX_SITES = 32,
	MAX_COMMANDS = 2000,
};

enum command {
	COMMAND_ADVANCE = 248,
	COMMAND_CLOSE,
	COMMAND_DAMAGE_TABLE,
	COMMAND_DAMAGE_HEAD,
	COMMAND_WILD_EVENT,
};

static const char text[] = "\0main\0a.c\0grid\0node->next\0malloc";

static void add_table(struct access_stream *stream, struct cursor *cursor)
{
	struct site_table table = { cursor_u8(cursor) % MAX_SITES, sizeof text };
	uint8_t *end = stream->tables + sizeof(struct stream_table);
	end = mempcpy(end, &table, sizeof table);
	for (uint32_t i = 0; i < table.site_count; i++) {
		uint8_t bytes[8];
		for (size_t at = 0; at < sizeof bytes; at++)
			bytes[at] = cursor_u8(cursor);
		struct site_entry entry = { .kind = bytes[0] % (SITE_KIND_COUNT + 1),
					    .op = bytes[1] % (OP_COUNT + 1),
					    .flags = bytes[2],
					    .use = bytes[3] % (SCALAR_USE_COUNT + 1),
					    .line = i,
					    .loop = bytes[4] % MAX_SITES,
					    .other = bytes[5] % MAX_SITES,
					    .function = bytes[6] % 4,
					    .file = bytes[6] / 4,
					    .name = bytes[7] % 32,
					    .detail = bytes[7] / 8 };
		end = mempcpy(end, &entry, sizeof entry);
	}
	end = mempcpy(end, text, sizeof text);
	stream->tables_bytes = (size_t)(end - stream->tables + 7) / 8 * 8;
	*(struct stream_table *)stream->tables = (struct stream_table){ (uint32_t)stream->tables_bytes, 1 };
}

static void obey(struct access_stream *stream, struct merge *merge, struct cursor *cursor)
{
	uint8_t command = cursor_u8(cursor), number = cursor_u8(cursor);
	uint16_t address = cursor_u16(cursor);
	uint32_t index = command / MAX_SITES % USED_RINGS;
	struct access_ring *ring = &stream->rings[index];
	struct access_event event = { address, command % MAX_SITES, number };
	switch (command) {
	case COMMAND_ADVANCE:
		merge_advance(merge);
		return;
	case COMMAND_CLOSE:
		stream->owners[number % USED_RINGS].state = RING_CLOSED;
		return;
	case COMMAND_DAMAGE_TABLE:
		stream->tables[address % stream->tables_bytes] = number;
		return;
	case COMMAND_DAMAGE_HEAD:
		ring->head += (uint64_t)number << address % 64;
		return;
	case COMMAND_WILD_EVENT:
		event = (struct access_event){ cursor_u64(cursor), number, (uint32_t)address << number / MAX_SITES };
		break;
	default:
		break;
	}
	atomic_compare_exchange_strong(&stream->owners[index].state, &(uint32_t){ RING_FREE }, RING_OPEN);
	ring->events[ring->head++ % ACCESS_RING_EVENTS] = event;
}

static void check(void *context, const struct record *record)
{
	(void)context;
	if (record->kind == RECORD_TIE && (record->tie.kind >= TIE_COUNT || !record->tie.loop))
		abort();
	if (record->kind == RECORD_UNIT && record->unit.parent >= record->unit.key)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
	struct access_stream *stream =
		mmap(NULL, sizeof *stream, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (stream == MAP_FAILED)
		abort();
	struct cursor cursor = cursor_over(bytes, size_bytes);
	stream->ring_count = USED_RINGS;
	add_table(stream, &cursor);
	struct sink sink = { .put = check };
	struct tracker *tracker = tracker_create(sink, 0);
	struct access_options options = { .shadow_bytes = 1 << 20, .tracker = &tracker };
	struct merge *merge = merge_create(stream, &options);
	for (int count = 0; count < MAX_COMMANDS && !cursor.overrun; count++)
		obey(stream, merge, &cursor);
	merge_finish(merge, &sink, true);
	tracker_destroy(tracker);
	munmap(stream, sizeof *stream);
	return 0;
}

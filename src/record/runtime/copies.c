// Puts copied stacks together, has them unwound, and tells the runtime their shapes, so that it need not copy again.
#include "record/runtime/state.h"

#include <string.h>

void copies_add(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	writer->registers.known = 0;
	if (event->kind == EVENT_STACK_BYTES) {
		// A piece that does not follow on means that one was lost, and the sizes will not agree at the end.
		size_t count = event->number ? writer->stack_bytes.count : 0;
		if (event->number != count || count + event->payload_bytes > STACK_MAX_COPY_BYTES ||
		    !event->payload_bytes)
			return;
		vec_reserve(&writer->stack_bytes, count + event->payload_bytes);
		memcpy(writer->stack_bytes.items + count, reader->payload.text, event->payload_bytes);
		writer->stack_bytes.count = count + event->payload_bytes;
	} else if (event->number && event->number == writer->stack_bytes.count) {
		const struct event_registers *saved = &reader->payload.registers;
		writer->registers =
			(struct unwind_registers){ .pc = event->site,
						   .known = (uint32_t)saved->known | 1U << DWARF_STACK_POINTER };
		memcpy(writer->registers.values, saved->values, sizeof saved->values);
	}
}

static struct unwound unwind(struct event_reader *reader, const struct writer *writer, int64_t time_ns,
			     enum stack_use use)
{
	struct stack_copy copy = { writer->thread,     writer->image->space,      time_ns,
				   &writer->registers, writer->stack_bytes.items, writer->stack_bytes.count };
	return tracker_unwind(reader->tracker, &copy, use);
}

struct unwound copies_unwind_sample(struct event_reader *reader, struct writer *writer, const struct event *event,
				    int64_t time_ns)
{
	struct tracker *tracker = reader->tracker;
	struct unwound unwound;
	if (jvm_take_stack(reader, writer, &writer->java.sample, event->site, &unwound))
		return unwound;
	if (!writer->registers.known || writer->registers.pc != event->site)
		return (struct unwound){ .stack = tracker_cut_stack(
						 tracker, tracker_frame(tracker, writer->image->space, event->site)) };
	if (event->detail) {
		struct unwound anchor = unwind(reader, writer, time_ns, USE_EXTRA);
		tracker_put(tracker, &(struct record){ RECORD_ANCHOR, writer->thread, time_ns,
						       .anchor = { anchor.stack, anchor.base } });
	}
	unwound = unwind(reader, writer, time_ns, USE_SAMPLE);
	writer->registers.known = 0;
	return unwound;
}

// A caller's return address lies in the frame of the function that it called, most often in the top word.
static bool find_return_addresses(struct shape *shape, const struct writer *writer, const struct unwind_frame *frames)
{
	uint64_t start = writer->registers.values[DWARF_STACK_POINTER];
	size_t lowest = 0, word_count = writer->stack_bytes.count / sizeof(uint64_t);
	const uint64_t *words = (const uint64_t *)writer->stack_bytes.items;
	for (size_t i = 0; i < shape->frame_count; i++) {
		size_t end = (frames[i].cfa - start) / sizeof(uint64_t), at = end < word_count ? end : word_count;
		shape->addresses[i] = frames[i + 1].live_address + 1;
		while (at > lowest && words[at - 1] != shape->addresses[i])
			at--;
		if (at <= lowest)
			return false;
		shape->places[i] = (uint16_t)((at - 1) * SHAPE_ANCHORS);
		lowest = at;
	}
	return true;
}

// Restates the shape for every run of the program, if all its frames lie in code that has an anchor.
static void make_portable(struct event_reader *reader, const struct writer *writer, struct shape *shape, uint64_t site)
{
	const struct program_layout *layout = &writer->identity.layout;
	if (!layout->identity)
		return;
	struct unwind_span spans[SHAPE_ANCHORS] = { 0 };
	for (size_t anchor = 1; anchor < SHAPE_ANCHORS; anchor++)
		tracker_find_span(reader->tracker, writer->image->space, layout->anchors[anchor], &spans[anchor]);
	struct shape portable = *shape;
	portable.key = shape_portable_key(layout, site, writer->stack_bytes.count);
	for (size_t i = 0; i < shape->frame_count; i++) {
		size_t anchor = SHAPE_ANCHORS - 1;
		while (anchor &&
		       (shape->addresses[i] <= spans[anchor].start || shape->addresses[i] > spans[anchor].end))
			anchor--;
		if (!anchor)
			return;
		portable.places[i] += anchor;
		portable.addresses[i] -= layout->anchors[anchor];
	}
	*shape = portable;
}

static void shapes_publish(struct event_reader *reader, const struct shape *shape, uint32_t stack)
{
	struct shape *ways = &reader->shared->shapes[shape_index(shape->key)], *chosen = NULL;
	for (struct shape *way = ways + SHAPE_WAYS; way-- > ways;) {
		uint32_t held = atomic_load_explicit(&way->stack, memory_order_relaxed);
		if (held == stack && way->key == shape->key && way->frame_count == shape->frame_count &&
		    memcmp(way->places, shape->places, sizeof way->places) == 0) {
			way->is_watched = shape->is_watched;
			return;
		}
		chosen = held ? chosen : way;
	}
	chosen = chosen ?: &ways[reader->next_way++ % SHAPE_WAYS];
	// The fence and the release pair with those in the runtime's match_shape().
	atomic_store_explicit(&chosen->stack, 0, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
	chosen->key = shape->key;
	chosen->frame_count = shape->frame_count;
	chosen->is_watched = shape->is_watched;
	memcpy(chosen->places, shape->places, sizeof shape->places);
	memcpy(chosen->addresses, shape->addresses, sizeof shape->addresses);
	atomic_store_explicit(&chosen->stack, stack, memory_order_release);
	reader->highest_stack = stack > reader->highest_stack ? stack : reader->highest_stack;
}

struct unwound copies_unwind_wait(struct event_reader *reader, struct writer *writer, uint64_t site,
				  uint32_t shape_stack)
{
	struct unwound unwound = { .stack = shape_stack <= reader->highest_stack ? shape_stack : 0 };
	if (jvm_take_stack(reader, writer, &writer->java.wait, site - 1, &unwound))
		return unwound;
	if (writer->registers.known)
		unwound = unwind(reader, writer, writer->last_ns, USE_WAIT);
	writer->registers.known = 0;
	if (!unwound.stack)
		return (struct unwound){ .stack = tracker_cut_stack(reader->tracker,
								    objects_site(reader, writer, site)) };
	if (unwound.walked_count < 2 || unwound.walked_count - 1 > SHAPE_MAX_FRAMES)
		return unwound;
	struct shape shape = { .frame_count = (uint16_t)(unwound.walked_count - 1),
			       .is_watched = unwound.is_watched,
			       .key = shape_key(writer->identity.image, site,
						writer->registers.values[DWARF_STACK_POINTER]) };
	if (find_return_addresses(&shape, writer, unwound.walked)) {
		make_portable(reader, writer, &shape, site);
		shapes_publish(reader, &shape, unwound.stack);
	}
	return unwound;
}

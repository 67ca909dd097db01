// Turns the trees in the memory of counts into records.
#include "base/memory.h"
#include "record/runtime/state.h"

#include <string.h>

struct counted_tree {
	uint32_t first_slab;   // Its index plus one.
	uint64_t live_address; // Of the memory, in the program.
	uint64_t from_ticks;
	int64_t from_ns;
	bool is_named;
	struct map frames; // By live address.
};

union any_entry {
	struct entry entry;
	struct context_entry context;
	struct block_entry block;
	struct allocation_entry allocation;
	struct call_entry call;
};

struct harvest {
	struct event_reader *reader;
	struct writer *writer;
	struct counted_tree *tree;
	int64_t end_ns;     // For calls that never returned.
	struct map indices; // A context's live address to its index, plus one.
	VEC(struct record_context) contexts;
	VEC(uint64_t) targets;
	struct map block_counts; // By frame.
};

typedef void entry_visitor(struct harvest *harvest, uint64_t live_address, const union any_entry *entry);

// Returns the next slab. Each entry is copied before it is looked at.
static uint32_t visit_slab(struct harvest *harvest, uint32_t number, entry_visitor *visit)
{
	struct counts_memory *memory = harvest->reader->counts.memory;
	struct slab *slab = &memory->slabs[number - 1];
	// Pairs with the release in the runtime's entries_add().
	size_t used_bytes = atomic_load_explicit(&slab->used_bytes, memory_order_acquire);
	used_bytes = MIN(used_bytes, sizeof slab->entries);
	for (size_t at = 0, size_bytes; at < used_bytes; at += size_bytes) {
		union any_entry entry = { .entry.kind = slab->entries[at] };
		size_bytes = entry_bytes(entry.entry.kind);
		if (!size_bytes || size_bytes > used_bytes - at) {
			harvest->reader->damaged_count++;
			break;
		}
		memcpy((uint8_t *)&entry + 1, &slab->entries[at + 1], size_bytes - 1);
		visit(harvest, harvest->tree->live_address + (size_t)(&slab->entries[at] - (uint8_t *)memory), &entry);
	}
	return slab->next;
}

static void visit_tree(struct harvest *harvest, entry_visitor *visit, u32_vec *slabs)
{
	struct map seen = { 0 };
	for (uint32_t number = harvest->tree->first_slab;
	     number && number <= harvest->reader->counts.slab_count && !map_get(&seen, number, 0);
	     number = visit_slab(harvest, number, visit)) {
		map_set(&seen, number, 0, 1);
		if (slabs)
			vec_push(slabs, number - 1);
	}
	map_deinit(&seen);
}

static uint32_t frame_at(struct harvest *harvest, uint64_t live_address, enum counted_code use)
{
	uint32_t frame = (uint32_t)map_get(&harvest->tree->frames, live_address, use);
	if (!frame) {
		frame = tracker_counted_frame(harvest->reader->tracker, harvest->writer->image->space, live_address,
					      use);
		map_set(&harvest->tree->frames, live_address, use, frame);
	}
	return frame;
}

static struct record_context frames_of(struct harvest *harvest, const struct context_entry *context)
{
	return (struct record_context){ .function = frame_at(harvest, context->function, COUNTED_FUNCTION),
					.site = frame_at(harvest, context->site - 1, COUNTED_SITE),
					.entry = frame_at(harvest, context->entry.place - 1, COUNTED_HOOK) };
}

static void name_entry(struct harvest *harvest, uint64_t live_address, const union any_entry *entry)
{
	(void)live_address;
	if (entry->entry.kind == ENTRY_CONTEXT && entry->entry.place)
		frames_of(harvest, &entry->context);
	else if (entry->entry.place)
		frame_at(harvest, entry->entry.place - 1, COUNTED_HOOK);
}

void counts_name(struct event_reader *reader, struct writer *writer)
{
	if (!writer->counted || writer->counted->is_named)
		return;
	visit_tree(&(struct harvest){ reader, writer, .tree = writer->counted }, name_entry, NULL);
	writer->counted->is_named = true;
}

// NULL for one that is not known. The root has the id 0.
static struct record_context *context_at(struct harvest *harvest, const struct context_entry *live)
{
	size_t number = map_get(&harvest->indices, (uintptr_t)live, 0);
	return number ? &harvest->contexts.items[number - 1] : NULL;
}

static void gather_context(struct harvest *harvest, uint64_t live_address, const union any_entry *any)
{
	const struct context_entry *context = &any->context;
	if (any->entry.kind != ENTRY_CONTEXT)
		return;
	struct record_context *parent = context_at(harvest, any->entry.parent);
	// A thread that still runs may be making this one.
	if (harvest->contexts.count && (!parent || !context->target))
		return;
	struct record_context record = { 0 };
	if (parent) {
		record = frames_of(harvest, context);
		record.id = ++harvest->reader->counts.context_count;
		record.parent = parent->id;
		record.thread = parent->id ? 0 : harvest->writer->thread;
		record.calls = context->calls;
		record.deepest = any->entry.deepest_bytes / OPEN_CALL_BYTES;
	}
	uint64_t first_blocks = parent && any->entry.is_shifted ? MIN(context->calls, parent->blocks) : 0;
	if (parent)
		parent->blocks -= first_blocks;
	record.blocks = context->blocks;
	vec_push(&harvest->contexts, record);
	map_set(&harvest->indices, live_address, 0, harvest->contexts.count);
	(context_at(harvest, context->target) ?: vec_last(&harvest->contexts))->blocks += first_blocks;
}

// The line from ticks to time has been aimed anew since, so an old stamp is placed between two known points.
static int64_t old_time_ns(const struct harvest *harvest, uint64_t stamp)
{
	const struct counted_tree *tree = harvest->tree;
	uint64_t now_ticks = harvest->reader->ticks->anchor_ticks;
	if (!harvest->reader->ticks->uses_counter || stamp >= now_ticks || stamp < tree->from_ticks)
		return reader_time_ns(harvest->reader, stamp);
	double share = (double)(stamp - tree->from_ticks) / (double)(now_ticks - tree->from_ticks);
	return tree->from_ns + (int64_t)(share * (double)(reader_time_ns(harvest->reader, now_ticks) - tree->from_ns));
}

static void put_call(struct harvest *harvest, uint64_t context, const struct call_entry *call, int64_t end_ns)
{
	int64_t from_ns = old_time_ns(harvest, call->from_ticks);
	int64_t to_ns = call->to_ticks ? old_time_ns(harvest, call->to_ticks) : end_ns;
	int64_t cost_ns = call->to_ticks ? ticks_length_ns(harvest->reader->ticks, call->cost) / COST_SCALE : 0;
	tracker_put(harvest->reader->tracker,
		    &(struct record){ RECORD_CALL, harvest->writer->thread, from_ns,
				      .call = { context, MAX(to_ns - from_ns, 0), cost_ns, !call->to_ticks } });
}

static void put_detail(struct harvest *harvest, uint64_t live_address, const union any_entry *any)
{
	(void)live_address;
	const struct record_context *context = context_at(harvest, any->entry.parent);
	const struct allocation_entry *made = &any->allocation;
	if (any->entry.kind == ENTRY_BLOCK && any->block.count)
		map_add(&harvest->block_counts, frame_at(harvest, any->entry.place - 1, COUNTED_HOOK), 0,
			any->block.count);
	else if (any->entry.kind == ENTRY_CALL && context && context->id && any->call.from_ticks)
		put_call(harvest, context->id, &any->call, harvest->end_ns);
	else if (any->entry.kind == ENTRY_ALLOCATION && context && context->id && made->count)
		tracker_put(harvest->reader->tracker,
			    &(struct record){
				    RECORD_ALLOCATED,
				    .allocated = { context->id, frame_at(harvest, any->entry.place - 1, COUNTED_HOOK),
						   "", made->count, made->bytes, made->freed, made->lifetime_bytes } });
}

static void free_slab(struct counts_memory *memory, uint32_t index)
{
	struct slab *slab = &memory->slabs[index];
	size_t used_bytes = slab->used_bytes;
	memset(slab, 0, offsetof(struct slab, entries) + MIN(used_bytes, sizeof slab->entries));
	// Pairs with the runtime's claim.
	memory->claimed[index / 64] &= ~(1ULL << index % 64);
	memory->claimed_count--;
	if (index / 64 < memory->first_free_word)
		memory->first_free_word = index / 64;
}

void counts_harvest(struct event_reader *reader, struct writer *writer, int64_t end_ns, bool is_abandoned)
{
	if (!writer->counted)
		return;
	struct harvest harvest = { reader, writer, writer->counted, .end_ns = end_ns };
	u32_vec slabs = { 0 };
	visit_tree(&harvest, gather_context, NULL);
	vec_each(context, &harvest.contexts)
		if (context->id)
			tracker_put(reader->tracker, &(struct record){ RECORD_CONTEXT, .context = *context });
	visit_tree(&harvest, put_detail, is_abandoned ? &slabs : NULL);
	map_each(block, &harvest.block_counts)
		tracker_put(reader->tracker,
			    &(struct record){ RECORD_BLOCK, .block = { block->a, writer->thread, block->value } });
	vec_each(slab, &slabs)
		free_slab(reader->counts.memory, *slab);
	vec_deinit(&slabs);
	vec_deinit(&harvest.contexts);
	map_deinit(&harvest.indices);
	map_deinit(&harvest.block_counts);
	counts_forget(writer);
}

void counts_forget(struct writer *writer)
{
	if (writer->counted)
		map_deinit(&writer->counted->frames);
	free(writer->counted);
	writer->counted = NULL;
}

void counts_handle(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns)
{
	if (!event->number) {
		vec_each(other, &reader->writers)
			if ((*other)->image == writer->image)
				counts_name(reader, *other);
		return;
	}
	counts_harvest(reader, writer, time_ns, true);
	writer->counted = must_calloc(1, sizeof *writer->counted);
	*writer->counted = (struct counted_tree){ event->number, event->object, event->ticks, .from_ns = time_ns };
}

static void note_shortfalls(struct event_reader *reader)
{
	static const char *const texts[] = {
		"the later calls are not on the timeline, since half of the memory for counts is in use; build with "
		"taut cc --from-trace, or record with a larger --counts-memory",
		("the memory for counts ran short, so the later contexts lack their callers, though each function's "
		 "calls are exact; record with a larger --counts-memory"),
		"the memory for counts ran out, so the counts are too low; record with a larger --counts-memory",
		"a thread had too many calls open, and was counted no further",
	};
	for (size_t i = 0; reader->counts.context_count && i < COUNT_OF(texts); i++)
		if (reader->counts.memory->shortfalls >> i & 1)
			tracker_put(reader->tracker, &(struct record){ RECORD_NOTE, .note.text = texts[i] });
}

void event_reader_finish(struct event_reader *reader)
{
	vec_each(writer, &reader->writers)
		counts_harvest(reader, *writer, reader->until_ns, false);
	note_shortfalls(reader);
}

void event_reader_take_counts(struct event_reader *reader, struct counts_memory *memory, uint32_t slab_count)
{
	reader->counts.memory = memory;
	reader->counts.slab_count = slab_count;
}

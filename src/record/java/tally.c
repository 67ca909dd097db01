#include "record/java/tally.h"

#include "base/memory.h"
#include "base/string_set.h"
#include "format/opcodes.h"
#include "format/tally.h"
#include "record/java/files.h"

#include <string.h>

enum {
	OBJECT_HEADER_BYTES = 12,
	OBJECT_ALIGNMENT = 8,
	MAX_SUPERCLASSES = 256,
};

struct run {
	uint32_t counter, line, opcode_count;
	bool begins_block;
	const uint8_t *opcodes;
	const char *virtual_callee; // Without its class; empty unless the run ends in a virtual call.
};

struct allocation_site {
	uint32_t counter, line;
	bool has_bytes;
	const char *type;
	uint64_t instance_bytes;
};

struct counted_method {
	const char *name, *file;
	uint32_t line;
	VEC(struct run) runs;
	VEC(struct allocation_site) allocations;
};

struct counted_class {
	size_t superclass; // Like a class, the index of its name.
	uint32_t field_bytes;
	bool is_known;
};

struct reading {
	struct tracker *tracker;
	struct cursor file;
	uint64_t address, first_id;
	struct string_set class_names;
	VEC(struct counted_class) classes;
	VEC(struct counted_method) methods;
	struct map method_numbers; // By id.
	struct map frames;         // By method, and line and address.
	struct map run_numbers;    // By method and the offset of a list of callees.
	struct map folded_calls;   // By target.
	struct map seen;           // Contexts, so that no list can lead in a circle.
	bool has_pools;
};

static struct cursor from(const struct reading *reading, uint64_t offset)
{
	struct cursor cursor = reading->file;
	cursor_take(&cursor, offset);
	return cursor;
}

// False for the offset 0, which means none.
static bool read_at(const struct reading *reading, uint64_t offset, void *part, size_t size_bytes)
{
	struct cursor cursor = from(reading, offset);
	const uint8_t *bytes = offset ? cursor_take(&cursor, size_bytes) : NULL;
	if (bytes)
		memcpy(part, bytes, size_bytes);
	return bytes;
}

static uint64_t word_at(const struct reading *reading, uint64_t offset)
{
	struct cursor cursor = from(reading, offset);
	return cursor_u64(&cursor);
}

static struct cursor read_entry(const struct reading *reading, uint32_t offset, struct tally_entry *entry)
{
	*entry = (struct tally_entry){ 0 };
	struct cursor body = from(reading, offset + sizeof *entry);
	body.overrun |= !read_at(reading, offset, entry, sizeof *entry);
	body.left_bytes = MIN(body.left_bytes, entry->size_bytes);
	return body;
}

static void put_note(const struct reading *reading, const char *text)
{
	tracker_put(reading->tracker, &(struct record){ .kind = RECORD_NOTE, .note = { text } });
}

static void add_class(struct reading *reading, struct cursor *body)
{
	size_t index = string_set_index(&reading->class_names, cursor_zero_ended(body));
	size_t superclass = string_set_index(&reading->class_names, cursor_zero_ended(body));
	vec_extend(&reading->classes, reading->class_names.texts.count);
	reading->classes.items[index] = (struct counted_class){ superclass, cursor_u32(body), true };
}

static void read_entries(struct reading *reading, uint32_t offset)
{
	for (struct tally_entry entry; offset; offset = entry.previous < offset ? entry.previous : 0) {
		struct cursor body = read_entry(reading, offset, &entry);
		if (entry.kind == TALLY_CLASS) {
			add_class(reading, &body);
		} else if (entry.kind == TALLY_NOTE) {
			put_note(reading, cursor_zero_ended(&body));
		} else if (entry.kind == TALLY_UNCOUNTED) {
			struct record record = { .kind = RECORD_UNCOUNTED, .uncounted.name = cursor_zero_ended(&body) };
			record.uncounted.reason = cursor_zero_ended(&body);
			tracker_put(reading->tracker, &record);
		}
	}
}

// As HotSpot lays it out by default, leaving no gaps. A class that could not be read is taken to have no fields.
static uint64_t instance_bytes(struct reading *reading, const char *type)
{
	uint64_t bytes = OBJECT_HEADER_BYTES;
	size_t index = string_set_index(&reading->class_names, type);
	for (int i = 0;
	     i < MAX_SUPERCLASSES && index < reading->classes.count && reading->classes.items[index].is_known; i++) {
		bytes += reading->classes.items[index].field_bytes;
		index = reading->classes.items[index].superclass;
	}
	return roundup(bytes, OBJECT_ALIGNMENT);
}

static struct counted_method read_method(struct reading *reading, uint32_t id)
{
	struct tally_entry entry;
	struct cursor body = read_entry(reading, id, &entry);
	struct counted_method method = { .name = cursor_zero_ended(&body) };
	method.file = cursor_zero_ended(&body);
	method.line = cursor_u32(&body);
	for (uint32_t left = cursor_u32(&body); left && !body.overrun; left--) {
		struct run run = { .counter = cursor_u32(&body) };
		run.line = cursor_u32(&body);
		run.begins_block = cursor_u32(&body);
		run.opcode_count = cursor_u32(&body);
		if (!(run.opcodes = cursor_take(&body, run.opcode_count)))
			break;
		run.virtual_callee = cursor_zero_ended(&body);
		vec_push(&method.runs, run);
		bool is_first = run.counter == offsetof(struct tally_context, calls);
		map_set(&reading->run_numbers, id,
			is_first ? offsetof(struct tally_context, callees) : run.counter + sizeof(uint64_t),
			method.runs.count);
	}
	for (uint32_t left = cursor_u32(&body); left && !body.overrun; left--) {
		struct allocation_site site = { .counter = cursor_u32(&body) };
		site.line = cursor_u32(&body);
		site.has_bytes = cursor_u32(&body);
		site.type = cursor_zero_ended(&body);
		site.instance_bytes = site.has_bytes ? 0 : instance_bytes(reading, site.type);
		vec_push(&method.allocations, site);
	}
	return method;
}

// The result lasts until the next call.
static const struct counted_method *find_method(struct reading *reading, uint32_t id)
{
	uint32_t number = map_number(&reading->method_numbers, id, 0);
	if (number > reading->methods.count)
		vec_push(&reading->methods, read_method(reading, id));
	return &reading->methods.items[number - 1];
}

static bool is_in_jdk(const char *name)
{
	static const char *const packages[] = { "java.", "jdk.", "sun." };
	for (size_t i = 0; i < COUNT_OF(packages); i++)
		if (strncmp(name, packages[i], strlen(packages[i])) == 0)
			return true;
	return false;
}

// With the line 0, the method's first. The address tells apart the calls on one line.
static uint32_t find_place(struct reading *reading, uint32_t id, uint32_t line, uint32_t address, bool is_virtual)
{
	uint32_t frame = (uint32_t)map_get(&reading->frames, id, map_pair(line, address));
	if (frame)
		return frame;
	const struct counted_method *method = find_method(reading, id);
	frame = tracker_named_frame(
		reading->tracker, is_in_jdk(method->name) ? JDK_MODULE : JAVA_MODULE, address,
		(struct record_symbol){ .function = method->name, .file = method->file, .line = line ?: method->line });
	map_set(&reading->frames, id, map_pair(line, address), frame);
	if (is_virtual)
		tracker_put(reading->tracker, &(struct record){ .kind = RECORD_INDIRECT, .indirect = { frame } });
	return frame;
}

static uint32_t find_frame(struct reading *reading, uint32_t id, uint32_t line)
{
	return find_place(reading, id, line, 0, false);
}

// The JVM also runs Java code from a run, to load or initialise a class or to make an exception.
static bool is_target(const char *callee, const char *simple_name)
{
	const char *dot = memrchr(callee, '.', strcspn(callee, "(")), *name = dot ? dot + 1 : callee;
	size_t length = strlen(simple_name);
	return length && ((strncmp(name, simple_name, length) == 0 && strchr("($", name[length])) ||
			  strncmp(name, "lambda$", strlen("lambda$")) == 0);
}

// `list` is the offset, in the caller's context, of the list of callees.
static uint32_t find_site(struct reading *reading, uint32_t caller, uint64_t list, uint32_t callee)
{
	const char *callee_name = find_method(reading, callee)->name;
	const struct counted_method *method = find_method(reading, caller);
	uint32_t number = (uint32_t)map_get(&reading->run_numbers, caller, list);
	if (!number)
		return find_frame(reading, caller, 0);
	const struct run *run = &method->runs.items[number - 1];
	bool is_virtual = is_target(callee_name, run->virtual_callee);
	return find_place(reading, caller, run->line, 2 * number + is_virtual, is_virtual);
}

// `entries` is what the first run's counter lacks: the calls that were folded into the context.
static uint64_t count_at(const struct reading *reading, uint32_t context, uint32_t counter, uint64_t entries)
{
	return counter == offsetof(struct tally_context, calls) ? entries
								: word_at(reading, (uint64_t)context + counter);
}

static void put_allocations(struct reading *reading, uint32_t offset, uint32_t method, uint64_t entries)
{
	vec_each(site, &find_method(reading, method)->allocations) {
		struct record_allocated made = { .context = reading->first_id + offset,
						 .type = site->type,
						 .count = count_at(reading, offset, site->counter, entries) };
		if (!made.count)
			continue;
		made.site = find_frame(reading, method, site->line);
		made.bytes = site->has_bytes ? word_at(reading, (uint64_t)offset + site->counter + sizeof(uint64_t))
					     : made.count * site->instance_bytes;
		tracker_put(reading->tracker, &(struct record){ .kind = RECORD_ALLOCATED, .allocated = made });
	}
}

// Puts the context's record, and what its own code did.
static void put_work(struct reading *reading, uint32_t offset, uint32_t method, struct record_context context)
{
	uint64_t entries = context.calls + map_get(&reading->folded_calls, offset, 0), executed[UINT8_MAX + 1] = { 0 };
	vec_each(run, &find_method(reading, method)->runs) {
		uint64_t count = count_at(reading, offset, run->counter, entries);
		context.blocks += run->begins_block ? count : 0;
		for (uint32_t i = 0; count && i < run->opcode_count; i++)
			executed[run->opcodes[i]] += count;
	}
	tracker_put(reading->tracker, &(struct record){ .kind = RECORD_CONTEXT, .context = context });
	struct record record = { .kind = RECORD_EXECUTED };
	for (size_t i = 0; i < OPCODE_COUNT; i++) {
		if (!executed[i])
			continue;
		record.executed = (struct record_executed){ context.id, opcode_names[i], executed[i] };
		tracker_put(reading->tracker, &record);
	}
	put_allocations(reading, offset, method, entries);
}

// The parent of a thread's pools. Records that repeat an id add up.
static uint64_t put_pool_parent(struct reading *reading, uint32_t thread_offset, uint32_t thread)
{
	if (!reading->has_pools)
		map_set(&reading->frames, 0, 0,
			tracker_named_frame(reading->tracker, JDK_MODULE, 0,
					    (struct record_symbol){ .function = "[other contexts]" }));
	reading->has_pools = true;
	struct record_context parent = { .id = reading->first_id + thread_offset,
					 .thread = thread,
					 .function = map_get(&reading->frames, 0, 0) };
	tracker_put(reading->tracker, &(struct record){ .kind = RECORD_CONTEXT, .context = parent });
	return parent.id;
}

static void put_context(struct reading *reading, uint32_t offset, uint32_t thread)
{
	struct tally_context context = { 0 }, parent;
	read_at(reading, offset, &context, sizeof context);
	struct record_context record = { .id = reading->first_id + offset,
					 .thread = thread,
					 .function = find_frame(reading, context.method, 0),
					 .calls = context.calls };
	if (context.kind == TALLY_POOLED) {
		record.parent = put_pool_parent(reading, (uint32_t)(context.thread - reading->address), thread);
	} else if (read_at(reading, context.parent, &parent, sizeof parent)) {
		record.parent = reading->first_id + context.parent;
		record.site = find_site(reading, parent.method, context.site - reading->address - context.parent,
					context.method);
	}
	if (context.kind == TALLY_FOLDED)
		tracker_put(reading->tracker, &(struct record){ .kind = RECORD_CONTEXT, .context = record });
	else
		put_work(reading, offset, context.method, record);
}

static void put_thread(struct reading *reading, const struct tally_thread *thread)
{
	u32_vec counted = { 0 };
	struct tally_context context, target;
	for (uint32_t offset = thread->first_context;
	     read_at(reading, offset, &context, sizeof context) && !map_get(&reading->seen, offset, 0);
	     offset = context.next) {
		map_set(&reading->seen, offset, 0, 1);
		if (!read_at(reading, context.target - reading->address, &target, sizeof target) ||
		    target.kind == TALLY_MUTED)
			continue;
		if (context.kind == TALLY_FOLDED)
			map_add(&reading->folded_calls, context.target - reading->address, 0, context.calls);
		vec_push(&counted, offset);
	}
	uint32_t number = tracker_thread(reading->tracker, (int32_t)thread->tid, INT64_MAX);
	vec_each(offset, &counted)
		put_context(reading, *offset, number);
	vec_deinit(&counted);
}

static void reading_deinit(struct reading *reading)
{
	vec_each(method, &reading->methods) {
		vec_deinit(&method->runs);
		vec_deinit(&method->allocations);
	}
	vec_deinit(&reading->methods);
	vec_deinit(&reading->classes);
	string_set_deinit(&reading->class_names);
	map_deinit(&reading->method_numbers);
	map_deinit(&reading->frames);
	map_deinit(&reading->run_numbers);
	map_deinit(&reading->folded_calls);
	map_deinit(&reading->seen);
}

bool tally_put(struct tracker *tracker, struct cursor file, uint32_t pid)
{
	// The ids lie above those of native code's contexts.
	struct reading reading = { tracker, file, .first_id = UINT64_C(1) << 62 | (uint64_t)pid << 32 };
	reading.address = cursor_u64(&file);
	uint32_t last_entry = cursor_u32(&file), offset = cursor_u32(&file), is_full = cursor_u32(&file);
	if (file.overrun)
		return false;
	read_entries(&reading, last_entry);
	for (struct tally_thread thread; read_at(&reading, offset, &thread, sizeof thread);
	     offset = thread.previous < offset ? thread.previous : 0)
		put_thread(&reading, &thread);
	if (reading.has_pools)
		put_note(&reading,
			 "the program has more calling contexts than the limit, so what later ones did is under "
			 "[other contexts]; the totals of methods are still exact, and --contexts raises the limit");
	if (is_full)
		put_note(&reading,
			 "the counts are too low, because their file could grow no further; make room in TMPDIR, or "
			 "lower --contexts");
	reading_deinit(&reading);
	return true;
}

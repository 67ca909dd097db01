#include "record/backstory.h"

#include "base/memory.h"

enum {
	// A program that opens regions without closing them must not make the recorder grow.
	MAX_OPEN_PER_THREAD = 256
};

// A record whose kind is zero is absent.
struct story_thread {
	struct record start, entry, on_or_off, wait;
	char *name, *command;
	struct record_clock clock;
	VEC(struct record) open; // Held locks and entered regions.
};

struct story_object {
	enum object_kind kind;
	uint32_t peer, writer, reader;
	bool has_init;
	uint32_t init_site;
	int64_t count; // A barrier's parties, or the tokens in a semaphore now.
	int64_t written_bytes, read_bytes;
};

static struct story_thread *find_thread(const struct backstory *story, uint64_t number)
{
	return (struct story_thread *)map_get(&story->threads, number, 0);
}

static struct story_object *find_object(struct backstory *story, uint64_t id)
{
	vec_extend(&story->objects, id + 1);
	return &story->objects.items[id];
}

static void destroy_thread(struct story_thread *thread)
{
	if (!thread)
		return;
	free(thread->name);
	free(thread->command);
	vec_deinit(&thread->open);
	free(thread);
}

void backstory_deinit(struct backstory *story)
{
	map_each(entry, &story->threads)
		destroy_thread(find_thread(story, entry->a));
	map_deinit(&story->threads);
	vec_deinit(&story->objects);
}

static void replace_thread(struct backstory *story, uint32_t number, bool is_live)
{
	destroy_thread(find_thread(story, number));
	map_set(&story->threads, number, 0, is_live ? (uintptr_t)must_calloc(1, sizeof(struct story_thread)) : 0);
}

static void replace_text(char **text, const char *new_text)
{
	free(*text);
	*text = must_strdup(new_text);
}

static void add_open(struct story_thread *thread, struct record record)
{
	if (thread->open.count < MAX_OPEN_PER_THREAD)
		vec_push(&thread->open, record);
}

// The first word of an `acquire` or an `enter` is its object.
static void remove_open(struct story_thread *thread, uint64_t object)
{
	size_t after = thread->open.count;
	while (after > 0 && thread->open.items[after - 1].words[0] != object)
		after--;
	if (!after)
		return;
	for (; after < thread->open.count; after++)
		thread->open.items[after - 1] = thread->open.items[after];
	thread->open.count--;
}

static void add_acquire(struct backstory *story, struct story_thread *thread, struct record_acquire acquire)
{
	struct story_object *object = find_object(story, acquire.object);
	if (object->kind == OBJECT_SEMAPHORE)
		object->count--;
	else
		add_open(thread, (struct record){ RECORD_ACQUIRE, .acquire = acquire });
}

static void add_resume(struct backstory *story, struct story_thread *thread, const struct record *record)
{
	struct record_wait wait = thread->wait.wait;
	thread->wait = (struct record){ 0 };
	if (record->resume.status != STATUS_OK)
		return;
	struct story_object *object = find_object(story, wait.object);
	if (wait.call == CALL_LOCK || wait.call == CALL_READ_LOCK || wait.call == CALL_SEMAPHORE) {
		add_acquire(story, thread,
			    (struct record_acquire){ wait.object, .shared = wait.call == CALL_READ_LOCK });
	} else if (wait.call == CALL_READ) {
		object->read_bytes += (int64_t)record->resume.value;
		object->reader = record->thread;
	} else if (wait.call == CALL_WRITE) {
		object->written_bytes += (int64_t)record->resume.value;
		object->writer = record->thread;
	}
}

static void add_to_thread(struct backstory *story, struct story_thread *thread, const struct record *record)
{
	switch (record->kind) {
	case RECORD_START:
		thread->start = *record;
		break;
	case RECORD_NAME:
		replace_text(&thread->name, record->name.text);
		break;
	case RECORD_EXEC:
		replace_text(&thread->command, record->exec.command);
		thread->open.count = 0;
		break;
	case RECORD_ENTRY:
		thread->entry = *record;
		break;
	case RECORD_ON:
	case RECORD_OFF:
		thread->on_or_off = *record;
		break;
	case RECORD_CLOCK:
		thread->clock = record->clock;
		break;
	case RECORD_WAIT:
		thread->wait = *record;
		break;
	case RECORD_RESUME:
		add_resume(story, thread, record);
		break;
	case RECORD_ACQUIRE:
		add_acquire(story, thread, record->acquire);
		break;
	case RECORD_ENTER:
		add_open(thread, *record);
		break;
	case RECORD_RELEASE:
	case RECORD_LEAVE:
		remove_open(thread, record->words[0]);
		break;
	default:
		break;
	}
}

void backstory_add(struct backstory *story, const struct record *record)
{
	if (record->kind == RECORD_OBJECT && record->object.kind) {
		find_object(story, record->object.id)->kind = record->object.kind;
	} else if (record->kind == RECORD_PEER) {
		find_object(story, record->peer.a)->peer = record->peer.b;
		find_object(story, record->peer.b)->peer = record->peer.a;
	} else if (record->kind == RECORD_MACHINE) {
		story->machine = record->machine;
	} else if (record->kind == RECORD_INIT) {
		struct story_object *object = find_object(story, record->init.object);
		object->has_init = true;
		object->init_site = record->init.site;
		object->count = (int64_t)record->init.count;
	} else if (record->kind == RECORD_DESTROY) {
		find_object(story, record->destroy.object)->has_init = false;
	} else if (record->kind == RECORD_WAKE) {
		struct story_object *object = find_object(story, record->wake.object);
		object->count += object->kind == OBJECT_SEMAPHORE;
	} else if (record->kind == RECORD_START || record->kind == RECORD_EXIT) {
		replace_thread(story, record->thread, record->kind == RECORD_START);
	}
	struct story_thread *thread = find_thread(story, record->thread);
	if (thread)
		add_to_thread(story, thread, record);
}

static void tell(const struct backstory *story, const struct sink *sink, uint32_t thread, struct record record)
{
	record.thread = thread;
	record.time_ns = story->told_ns;
	if (record.kind)
		sink_put(sink, &record);
}

static void tell_identity(const struct backstory *story, const struct sink *sink, uint32_t number)
{
	struct story_thread *thread = find_thread(story, number);
	if (!find_thread(story, thread->start.start.parent))
		thread->start.start.parent = 0;
	tell(story, sink, number, thread->start);
	if (thread->name)
		tell(story, sink, number, (struct record){ RECORD_NAME, .name.text = thread->name });
	if (thread->command)
		tell(story, sink, number, (struct record){ RECORD_EXEC, .exec.command = thread->command });
	tell(story, sink, number, thread->entry);
}

// Reads are matched with writes by counting bytes, so both counts must start at the same byte.
static void tell_stream(struct backstory *story, const struct sink *sink, uint32_t source)
{
	const struct story_object *in = &story->objects.items[source];
	uint32_t destination = in->kind == OBJECT_SOCKET ? in->peer : source;
	const struct story_object *out = &story->objects.items[destination];
	int64_t unread_bytes = in->written_bytes - out->read_bytes;
	if (!destination || !in->writer || !out->reader || !unread_bytes)
		return;
	// A reader is ahead when a long write is still under way.
	uint32_t thread = unread_bytes > 0 ? in->writer : out->reader;
	struct record_wait wait = { unread_bytes > 0 ? CALL_WRITE : CALL_READ,
				    .object = unread_bytes > 0 ? source : destination };
	if (!find_thread(story, thread))
		return;
	tell(story, sink, thread, (struct record){ RECORD_WAIT, .wait = wait });
	tell(story, sink, thread, (struct record){ RECORD_RESUME, .resume.value = llabs(unread_bytes) });
}

static void tell_object(struct backstory *story, const struct sink *sink, uint32_t id, uint32_t teller)
{
	const struct story_object *object = &story->objects.items[id];
	struct record_init init = { id, object->init_site, object->count > 0 ? object->count : 0 };
	if (object->has_init)
		tell(story, sink, teller, (struct record){ RECORD_INIT, .init = init });
	if (object->kind == OBJECT_PIPE || object->kind == OBJECT_SOCKET || object->kind == OBJECT_EVENTFD)
		tell_stream(story, sink, id);
}

static void tell_activity(const struct backstory *story, const struct sink *sink, uint32_t number)
{
	const struct story_thread *thread = find_thread(story, number);
	vec_each(open, &thread->open)
		tell(story, sink, number, *open);
	tell(story, sink, number, thread->wait);
	if (thread->on_or_off.kind == RECORD_OFF)
		tell(story, sink, number, (struct record){ .kind = RECORD_ON });
	tell(story, sink, number, thread->on_or_off);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void backstory_tell(struct backstory *story, int64_t time_ns, const struct sink *sink)
{
	story->told_ns = time_ns;
	tell(story, sink, 0, (struct record){ .kind = RECORD_WINDOW });
	u32_vec numbers = { 0 };
	map_each(entry, &story->threads)
		vec_push(&numbers, entry->a);
	vec_sort(&numbers, compare_numbers);

	vec_each(number, &numbers)
		tell_identity(story, sink, *number);
	for (uint32_t id = 1; numbers.count && id < story->objects.count; id++)
		tell_object(story, sink, id, numbers.items[0]);
	vec_each(number, &numbers)
		tell_activity(story, sink, *number);
	vec_deinit(&numbers);
}

static void count_from(int64_t *total_ns, int64_t start_ns)
{
	*total_ns = *total_ns > start_ns ? *total_ns - start_ns : 0;
}

bool backstory_continue(struct backstory *story, struct record *record)
{
	bool is_late = record->time_ns < story->told_ns;
	if (is_late)
		record->time_ns = story->told_ns;
	if (record->kind == RECORD_MACHINE) {
		count_from(&record->machine.stolen_ns, story->machine.stolen_ns);
		count_from(&record->machine.others_ns, story->machine.others_ns);
		count_from(&record->machine.throttled_ns, story->machine.throttled_ns);
		count_from(&record->machine.recorder_ns, story->machine.recorder_ns);
	}
	if (!record->thread || !(is_late || record->kind == RECORD_CLOCK))
		return true;
	const struct story_thread *thread = find_thread(story, record->thread);
	if (thread && record->kind == RECORD_CLOCK) {
		count_from(&record->clock.cpu_ns, thread->clock.cpu_ns);
		record->clock.blocks -=
			record->clock.blocks > thread->clock.blocks ? thread->clock.blocks : record->clock.blocks;
	}
	return thread || !is_late || record->kind == RECORD_START;
}

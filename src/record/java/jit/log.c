// Reads -XX:+LogCompilation. Its first part tells what happened to compiled code, with methods in words. The tasks of
// each compiler's thread follow, in which they have numbers (see identities.h).
#include "base/duration.h"
#include "base/memory.h"
#include "record/clock.h"
#include "record/java/jit/attributes.h"
#include "record/java/jit/identities.h"
#include "record/java/jit/state.h"
#include "record/java/names.h"

#include <expat.h>
#include <string.h>

enum {
	PIECE_BYTES = 1 << 16,
	MAX_DEPTH = 1024,
	TOP_TIER = 4,
	PLAIN_C1_TIER = 1,
};

struct position {
	uint64_t method; // Its number in the task.
	int64_t index;
};

struct log {
	struct jit_reading *reading;
	XML_Parser parser;
	size_t depth;

	// What waits for the <jvms> that gives its site.
	struct record pending;
	struct record last_trap; // Those like it are added to it.
	bool has_broken_dependency;

	uint64_t task; // Its id, or 0 outside one.
	bool is_final_tier;
	struct string_set texts;
	struct identities identities;
	VEC(struct position) positions; // One for each method that is being parsed.
	struct record_not_inlined call;
	uint64_t callee, receiver;
	VEC(char) wanted; // Tags that are still to be parsed.
};

// The JVM writes its decimal point in the program's locale.
static int64_t time_of(const struct log *log, const char **attributes)
{
	char *rest;
	int64_t seconds = strtoll(text_of(attributes, "stamp"), &rest, 10) & INT32_MAX;
	int64_t time_ns = log->reading->origin_ns + seconds * SECOND_NS +
			  (*rest ? strtol(rest + 1, NULL, 10) % 1000 : 0) * MILLISECOND_NS;
	return MAX(time_ns, 0);
}

static const char *kept(struct log *log, const char *text)
{
	return string_set_intern(&log->texts, text);
}

static struct compiled *compiled_of(struct log *log, const char **attributes)
{
	return jit_compiled(log->reading, count_of(attributes, "compile_id"));
}

static void on_hotspot_log(struct log *log, const char **attributes)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	int64_t ago_ms = now.tv_sec * 1000 - (number_of(attributes, "time_ms") & (INT64_MAX >> 21));
	log->reading->origin_ns =
		tracker_time_ns(log->reading->tracker, clock_monotonic_ns() - ago_ms * MILLISECOND_NS - now.tv_nsec);
}

static void describe(struct log *log, struct compiled *compiled, const char **attributes)
{
	compiled->record.method = jit_frame(log->reading, name_of(&log->texts, attributes, "method"), 0);
	compiled->record.osr = strcmp(text_of(attributes, "compile_kind"), "osr") == 0;
	// The level is left out where it is the highest.
	compiled->record.tier = count_of(attributes, "level") ?: compiled->record.tier ?: TOP_TIER;
	compiled->record.at_ns = time_of(log, attributes);
}

static void on_nmethod(struct log *log, const char **attributes)
{
	struct compiled *compiled = compiled_of(log, attributes);
	if (strcmp(text_of(attributes, "compiler"), "c1") == 0)
		compiled->record.tier = PLAIN_C1_TIER;
	describe(log, compiled, attributes);
	compiled->is_native = strcmp(text_of(attributes, "compile_kind"), "c2n") == 0;
	compiled->address = count_of(attributes, "address");
	compiled->size_bytes = count_of(attributes, "size");
	compiled->installed_ns = compiled->record.at_ns;
}

static void put_last_trap(struct log *log)
{
	if (log->last_trap.kind)
		tracker_put(log->reading->tracker, &log->last_trap);
	log->last_trap.kind = 0;
}

static void add_trap(struct log *log, const struct record *trap)
{
	struct record_deoptimisation *last = &log->last_trap.deoptimisation;
	const struct record_deoptimisation *next = &trap->deoptimisation;
	if (log->last_trap.kind && last->compilation == next->compilation && last->site == next->site &&
	    last->reason == next->reason && next->at_ns - last->at_ns < 10 * MILLISECOND_NS) {
		last->count++;
		return;
	}
	put_last_trap(log);
	log->last_trap = *trap;
}

static void on_uncommon_trap(struct log *log, const char **attributes)
{
	log->has_broken_dependency = false;
	log->pending = (struct record){ .kind = RECORD_DEOPTIMISATION,
					.deoptimisation = { .compilation = compiled_of(log, attributes)->record.key,
							    .at_ns = time_of(log, attributes),
							    .reason = kept(log, text_of(attributes, "reason")),
							    .count = 1 } };
}

static void on_dependency_failed(struct log *log, const char **attributes)
{
	(void)attributes;
	log->has_broken_dependency = true;
}

static void on_writer(struct log *log, const char **attributes)
{
	(void)attributes;
	log->has_broken_dependency = false;
}

static void on_make_not_entrant(struct log *log, const char **attributes)
{
	struct record_compilation *compilation = &compiled_of(log, attributes)->record;
	compilation->retired_ns = MAX(time_of(log, attributes), 1);
	struct record_deoptimisation *trap = &log->last_trap.deoptimisation;
	if (log->last_trap.kind && trap->compilation == compilation->key)
		trap->discards = true;
	else if (log->has_broken_dependency && compilation->method)
		add_trap(log, &(struct record){ .kind = RECORD_DEOPTIMISATION,
						.deoptimisation = { compilation->key, compilation->retired_ns,
								    compilation->method, "dependency", 1, true } });
}

static void on_task(struct log *log, const char **attributes)
{
	struct compiled *compiled = compiled_of(log, attributes);
	describe(log, compiled, attributes);
	log->task = count_of(attributes, "compile_id");
	log->is_final_tier =
		compiled->size_bytes && (compiled->record.tier == TOP_TIER || compiled->record.tier == PLAIN_C1_TIER);
	log->positions.count = 0;
	identities_clear(&log->identities);
}

static void on_failure(struct log *log, const char **attributes)
{
	struct compiled *compiled = log->task ? jit_compiled(log->reading, log->task) : NULL;
	// C2 may fail and try again.
	if (compiled && !compiled->size_bytes)
		compiled->record.failure = string_set_intern(&log->reading->signatures, text_of(attributes, "reason"));
}

static void on_task_done(struct log *log, const char **attributes)
{
	if (!log->task)
		return;
	struct record_compilation *compilation = &jit_compiled(log->reading, log->task)->record;
	int64_t length_ns = time_of(log, attributes) - compilation->at_ns;
	compilation->length_ns = MAX(length_ns, 0);
	compilation->bytes = count_of(attributes, "nmsize");
	if (!count_of(attributes, "success") && !compilation->failure)
		compilation->failure = "unknown";
	log->task = 0;
	log->is_final_tier = false;
}

static uint32_t frame_of(struct log *log, struct position position)
{
	return jit_frame(log->reading, identities_signature(&log->identities, position.method), position.index);
}

static void on_parse(struct log *log, const char **attributes)
{
	vec_push(&log->positions, (struct position){ count_of(attributes, "method"), 0 });
}

static void on_bc(struct log *log, const char **attributes)
{
	if (log->positions.count)
		vec_last(&log->positions)->index = number_of(attributes, "bci");
	log->call = (struct record_not_inlined){ 0 };
	log->receiver = 0;
}

// A virtual call is logged with its receivers, and then once for each whose method is tried.
static void on_call(struct log *log, const char **attributes)
{
	log->callee = count_of(attributes, "method");
	log->call.count = count_of(attributes, "count");
	if (!count_of(attributes, "receiver"))
		return;
	log->receiver = count_of(attributes, "receiver");
	log->call.receiver_count = count_of(attributes, "receiver_count");
}

static void on_inline_fail(struct log *log, const char **attributes)
{
	if (!log->positions.count)
		return;
	struct record_not_inlined call = log->call;
	call.compilation = jit_compiled(log->reading, log->task)->record.key;
	call.site = frame_of(log, *vec_last(&log->positions));
	call.callee = string_set_format(&log->texts, "%s.%s", identities_holder(&log->identities, log->callee),
					identities_name(&log->identities, log->callee));
	call.receiver = log->receiver ? identities_name(&log->identities, log->receiver) : NULL;
	call.reason = text_of(attributes, "reason");
	tracker_put(log->reading->tracker, &(struct record){ .kind = RECORD_NOT_INLINED, .not_inlined = call });
}

static void expect_elimination(struct log *log, const char *what, bool is_lock)
{
	log->pending =
		(struct record){ .kind = RECORD_ELIMINATED,
				 .eliminated = { .compilation = jit_compiled(log->reading, log->task)->record.key,
						 .what = what,
						 .lock = is_lock } };
}

static void on_eliminate_allocation(struct log *log, const char **attributes)
{
	const char *name = identities_name(&log->identities, count_of(attributes, "type"));
	char *array = *name == '[' ? java_type_name(name) : NULL;
	expect_elimination(log, array ? kept(log, array) : name, false);
	free(array);
}

// An unlock has no <jvms>.
static void on_eliminate_lock(struct log *log, const char **attributes)
{
	expect_elimination(log, kept(log, text_of(attributes, "kind")), true);
}

// The first is the innermost.
static void on_jvms(struct log *log, const char **attributes)
{
	struct record *pending = &log->pending;
	int64_t index = number_of(attributes, "bci");
	if (pending->kind == RECORD_DEOPTIMISATION) {
		pending->deoptimisation.site =
			jit_frame(log->reading, name_of(&log->texts, attributes, "method"), index);
		add_trap(log, pending);
	} else if (pending->kind == RECORD_ELIMINATED) {
		pending->eliminated.site = frame_of(log, (struct position){ count_of(attributes, "method"), index });
		tracker_put(log->reading->tracker, pending);
	}
	pending->kind = 0;
}

// Where an element matters. Within a task, <uncommon_trap> only says that the code has one.
enum part {
	IN_FIRST_PART = 1,
	IN_PASSING_TASK = 2,
	IN_FINAL_TASK = 4, // Its code is meant to stay.
	IN_ANY_TASK = IN_PASSING_TASK | IN_FINAL_TASK,
};

static const struct element {
	const char *name;
	void (*handle)(struct log *log, const char **attributes);
	unsigned parts;
} elements[] = {
	{ "bc", on_bc, IN_FINAL_TASK },
	{ "call", on_call, IN_FINAL_TASK },
	{ "dependency_failed", on_dependency_failed, IN_FIRST_PART },
	{ "eliminate_allocation", on_eliminate_allocation, IN_FINAL_TASK },
	{ "eliminate_boxing", on_eliminate_allocation, IN_FINAL_TASK },
	{ "eliminate_lock", on_eliminate_lock, IN_FINAL_TASK },
	{ "failure", on_failure, IN_ANY_TASK },
	{ "hotspot_log", on_hotspot_log, IN_FIRST_PART },
	{ "inline_fail", on_inline_fail, IN_FINAL_TASK },
	{ "jvms", on_jvms, IN_FIRST_PART | IN_FINAL_TASK },
	{ "make_not_entrant", on_make_not_entrant, IN_FIRST_PART },
	{ "nmethod", on_nmethod, IN_FIRST_PART },
	{ "parse", on_parse, IN_FINAL_TASK },
	{ "task", on_task, IN_FIRST_PART },
	{ "task_done", on_task_done, IN_ANY_TASK },
	{ "uncommon_trap", on_uncommon_trap, IN_FIRST_PART },
	{ "writer", on_writer, IN_FIRST_PART },
};

static bool is_named(const char *name, size_t length, const char *wanted)
{
	return length == strlen(wanted) && memcmp(name, wanted, length) == 0;
}

// NULL unless it matters where the reading now is. The name need not end with a zero.
static const struct element *find_element(const struct log *log, const char *name, size_t length)
{
	unsigned part = !log->task ? IN_FIRST_PART : log->is_final_tier ? IN_FINAL_TASK : IN_PASSING_TASK;
	for (const struct element *element = elements; length && element < elements + COUNT_OF(elements); element++)
		if (*element->name == *name && (element->parts & part) && is_named(name, length, element->name))
			return element;
	return NULL;
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct log *log = context;
	const struct element *element = find_element(log, name, strlen(name));
	if (++log->depth > MAX_DEPTH)
		XML_StopParser(log->parser, false);
	else if (element)
		element->handle(log, attributes);
}

static void on_end(void *context, const char *name)
{
	struct log *log = context;
	log->depth--;
	log->pending.kind = 0;
	if (log->positions.count && strcmp(name, "parse") == 0)
		log->positions.count--;
}

static bool feed(struct log *log, struct cursor text)
{
	while (text.left_bytes) {
		size_t size_bytes = MIN(text.left_bytes, PIECE_BYTES);
		if (XML_Parse(log->parser, (const char *)cursor_take(&text, size_bytes), (int)size_bytes, false) !=
		    XML_STATUS_OK)
			return false;
	}
	return true;
}

// Takes what comes before `mark`, or all that is left.
static struct cursor take_until(struct cursor *text, const char *mark, size_t skipped_bytes)
{
	if (!text->next)
		return *text;
	skipped_bytes = MIN(skipped_bytes, text->left_bytes);
	const uint8_t *found = memmem(text->next + skipped_bytes, text->left_bytes - skipped_bytes, mark, strlen(mark));
	size_t size_bytes = found ? (size_t)(found - text->next) : text->left_bytes;
	return cursor_over(cursor_take(text, size_bytes), size_bytes);
}

static void begin(struct log *log)
{
	XML_ParserReset(log->parser, "UTF-8");
	XML_SetUserData(log->parser, log);
	XML_SetElementHandler(log->parser, on_start, on_end);
	log->depth = log->task = log->is_final_tier = 0;
}

// Parsing is slow, and most tags matter to nobody. Nor does a bytecode with its calls, if the next one follows at
// once. The JVM escapes any < that does not begin a tag.
static bool feed_wanted(struct log *log, struct cursor text)
{
	size_t needed_bytes = log->wanted.count = 0;
	while (text.next && text.left_bytes) {
		const uint8_t *end = memchr(text.next + 1, '<', text.left_bytes - 1);
		size_t size_bytes = end ? (size_t)(end - text.next) : text.left_bytes;
		const char *tag = (const char *)cursor_take(&text, size_bytes);
		size_t from = 1 + (size_bytes > 1 && tag[1] == '/'), length = 0;
		while (from + length < size_bytes && tag[from + length] >= '_')
			length++;
		const char *name = tag + from;
		if (is_named(name, length, "method") || is_named(name, length, "klass") ||
		    is_named(name, length, "type"))
			identities_add(&log->identities, cursor_over(tag, size_bytes));
		const struct element *element = find_element(log, name, length);
		if (!element)
			continue;
		size_t start = element->handle == on_bc ? needed_bytes : log->wanted.count;
		log->wanted.count = start + size_bytes;
		vec_reserve(&log->wanted, log->wanted.count);
		memcpy(log->wanted.items + start, tag, size_bytes);
		if (element->handle != on_bc && element->handle != on_call)
			needed_bytes = log->wanted.count;
	}
	return feed(log, cursor_over(log->wanted.items, log->wanted.count));
}

static void feed_passing_task(struct log *log, struct cursor task)
{
	struct cursor inside = take_until(&task, "\n<task_done ", 0);
	take_until(&inside, "\n<failure ", 0);
	if (inside.left_bytes)
		feed(log, take_until(&inside, "\n", 1));
	feed(log, task);
}

// The JVM leaves tasks unfinished, and copies any bytes that it prints into the first part. So each task is a document
// of its own, and after a fault in the first part the reading starts again at the next change of writer.
static void read_log(struct log *log, struct cursor text)
{
	struct cursor first_part = take_until(&text, "\n<task ", 0);
	begin(log);
	while (first_part.left_bytes) {
		if (feed_wanted(log, take_until(&first_part, "\n<writer ", 1)))
			continue;
		begin(log);
		feed(log, cursor_over("<tty>", strlen("<tty>")));
	}
	while (text.left_bytes) {
		struct cursor task = take_until(&text, "\n<task ", 1);
		begin(log);
		feed(log, take_until(&task, "\n", 1));
		if (log->is_final_tier)
			feed_wanted(log, task);
		else
			feed_passing_task(log, task);
	}
}

void jit_read_logs(struct jit_reading *reading, const struct cursor *logs, size_t count)
{
	struct log log = { .reading = reading, .parser = XML_ParserCreate(NULL) };
	for (size_t i = 0; log.parser && i < count; i++)
		if (logs[i].left_bytes)
			read_log(&log, logs[i]);
	put_last_trap(&log);
	XML_ParserFree(log.parser);
	string_set_deinit(&log.texts);
	identities_deinit(&log.identities);
	vec_deinit(&log.positions);
	vec_deinit(&log.wanted);
}

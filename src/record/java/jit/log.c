// Reads -XX:+LogCompilation. Its first part tells what happened to compiled code, with methods in words. The tasks of
// each compiler's thread follow, in which classes and methods have numbers that hold within one task.
#include "base/duration.h"
#include "base/memory.h"
#include "record/clock.h"
#include "record/java/jit/state.h"

#include <expat.h>
#include <stdio.h>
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

// Of a class, a type or a method, in the task's texts.
struct identity {
	const char *name;
	const char *arguments; // The numbers of their types.
	uint64_t holder, result;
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
	VEC(struct identity) identities;
	struct map identity_numbers;
	VEC(struct position) positions; // One for each method that is being parsed.
	struct record_not_inlined call;
	uint64_t callee;
};

static const char *text_of(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (strcmp(*attributes, name) == 0)
			return attributes[1];
	return "";
}

static int64_t number_of(const char **attributes, const char *name)
{
	return strtoll(text_of(attributes, name), NULL, 0);
}

static uint64_t count_of(const char **attributes, const char *name)
{
	int64_t number = number_of(attributes, name);
	return (uint64_t)MAX(number, 0);
}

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
	compiled->record.method = jit_frame(log->reading, text_of(attributes, "method"), 0);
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

// Within a task the same element only says that the code has a trap.
static void on_uncommon_trap(struct log *log, const char **attributes)
{
	if (log->task)
		return;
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
	log->positions.count = log->identities.count = 0;
	map_deinit(&log->identity_numbers);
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

static void on_identity(struct log *log, const char **attributes)
{
	uint32_t number = map_number(&log->identity_numbers, count_of(attributes, "id"), 0);
	vec_extend(&log->identities, number);
	log->identities.items[number - 1] =
		(struct identity){ kept(log, text_of(attributes, "name")), kept(log, text_of(attributes, "arguments")),
				   count_of(attributes, "holder"), count_of(attributes, "return") };
}

static struct identity identity_of(const struct log *log, uint64_t id)
{
	uint64_t number = map_get(&log->identity_numbers, id, 0);
	return number ? log->identities.items[number - 1] : (struct identity){ "", "", 0, 0 };
}

static void write_descriptor(FILE *out, const char *type)
{
	static const char *const primitives[] = { "Vvoid", "Zboolean", "Bbyte",  "Cchar",  "Sshort",
						  "Iint",  "Jlong",    "Ffloat", "Ddouble" };
	for (size_t i = 0; i < COUNT_OF(primitives); i++)
		if (strcmp(type, primitives[i] + 1) == 0) {
			fputc(*primitives[i], out);
			return;
		}
	bool is_array = *type == '[';
	fputs(is_array ? "" : "L", out);
	for (; *type; type++)
		fputc(*type == '.' ? '/' : *type, out);
	fputs(is_array ? "" : ";", out);
}

static uint32_t frame_of(struct log *log, struct position position)
{
	struct identity method = identity_of(log, position.method);
	char *signature = NULL, *rest;
	size_t size_bytes;
	FILE *out = open_memstream(&signature, &size_bytes);
	if (!out)
		return 0;
	fprintf(out, "%s %s (", identity_of(log, method.holder).name, method.name);
	for (uint64_t id; (id = strtoull(method.arguments, &rest, 10)); method.arguments = rest)
		write_descriptor(out, identity_of(log, id).name);
	fputc(')', out);
	write_descriptor(out, identity_of(log, method.result).name);
	fclose(out);
	uint32_t frame = jit_frame(log->reading, signature, position.index);
	free(signature);
	return frame;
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
}

// A virtual call is logged with its receivers, and then once for each whose method is tried.
static void on_call(struct log *log, const char **attributes)
{
	log->callee = count_of(attributes, "method");
	log->call.count = count_of(attributes, "count");
	if (!count_of(attributes, "receiver"))
		return;
	log->call.receiver = identity_of(log, count_of(attributes, "receiver")).name;
	log->call.receiver_count = count_of(attributes, "receiver_count");
}

static void on_inline_fail(struct log *log, const char **attributes)
{
	if (!log->positions.count)
		return;
	struct identity callee = identity_of(log, log->callee);
	struct record_not_inlined call = log->call;
	call.compilation = jit_compiled(log->reading, log->task)->record.key;
	call.site = frame_of(log, *vec_last(&log->positions));
	call.callee = string_set_format(&log->texts, "%s.%s", identity_of(log, callee.holder).name, callee.name);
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
	const char *name = identity_of(log, count_of(attributes, "type")).name;
	char *array = *name == '[' ? jit_type_name(name) : NULL;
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
		pending->deoptimisation.site = jit_frame(log->reading, text_of(attributes, "method"), index);
		add_trap(log, pending);
	} else if (pending->kind == RECORD_ELIMINATED) {
		pending->eliminated.site = frame_of(log, (struct position){ count_of(attributes, "method"), index });
		tracker_put(log->reading->tracker, pending);
	}
	pending->kind = 0;
}

// In the order of their names. Most matter only for code that is meant to stay.
static const struct element {
	const char *name;
	void (*handle)(struct log *log, const char **attributes);
	bool needs_final_tier;
} elements[] = {
	{ "bc", on_bc, true },
	{ "call", on_call, true },
	{ "dependency_failed", on_dependency_failed, false },
	{ "eliminate_allocation", on_eliminate_allocation, true },
	{ "eliminate_boxing", on_eliminate_allocation, true },
	{ "eliminate_lock", on_eliminate_lock, true },
	{ "failure", on_failure, false },
	{ "hotspot_log", on_hotspot_log, false },
	{ "inline_fail", on_inline_fail, true },
	{ "jvms", on_jvms, false },
	{ "klass", on_identity, true },
	{ "make_not_entrant", on_make_not_entrant, false },
	{ "method", on_identity, true },
	{ "nmethod", on_nmethod, false },
	{ "parse", on_parse, true },
	{ "task", on_task, false },
	{ "task_done", on_task_done, false },
	{ "type", on_identity, true },
	{ "uncommon_trap", on_uncommon_trap, false },
	{ "writer", on_writer, false },
};

static int compare_element(const void *name, const void *element)
{
	return strcmp(name, ((const struct element *)element)->name);
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct log *log = context;
	const struct element *element = bsearch(name, elements, COUNT_OF(elements), sizeof *elements, compare_element);
	if (++log->depth > MAX_DEPTH)
		XML_StopParser(log->parser, false);
	else if (element && (log->is_final_tier || !element->needs_final_tier))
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

// The JVM leaves tasks unfinished, and copies any bytes that it prints into the first part. So each task is a document
// of its own, and after a fault in the first part the reading starts again at the next change of writer. Most of the
// log is the inside of tasks that only gather a profile, and is skipped.
static void read_log(struct log *log, struct cursor text)
{
	struct cursor first_part = take_until(&text, "\n<task ", 0);
	begin(log);
	while (first_part.left_bytes) {
		if (feed(log, take_until(&first_part, "\n<writer ", 1)))
			continue;
		begin(log);
		feed(log, cursor_over("<tty>", strlen("<tty>")));
	}
	while (text.left_bytes) {
		struct cursor task = take_until(&text, "\n<task ", 1);
		begin(log);
		feed(log, take_until(&task, "\n", 1));
		if (!log->is_final_tier) {
			struct cursor inside = take_until(&task, "\n<task_done ", 0);
			take_until(&inside, "\n<failure ", 0);
			if (inside.left_bytes)
				feed(log, take_until(&inside, "\n", 1));
		}
		feed(log, task);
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
	vec_deinit(&log.identities);
	map_deinit(&log.identity_numbers);
	vec_deinit(&log.positions);
}

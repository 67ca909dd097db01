// Joins the log, the agent's code and the samples by address and time.
#include "base/duration.h"
#include "base/memory.h"
#include "format/jit_file.h"
#include "record/java/files.h"
#include "record/java/jit/state.h"
#include "record/java/names.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

// The log's times are in whole milliseconds, and so is its origin.
#define SLACK_NS (3 * MILLISECOND_NS)

enum {
	PAGE_BITS = 12,
	MAX_CODE_BYTES = 1 << 22,
	MAX_SPACES = 32,
};

// The compilations that have ever lain in each page of the code cache.
struct pages {
	struct map numbers;
	VEC(u32_vec) tenants;
};

struct compiled *jit_compiled(struct jit_reading *reading, uint64_t id)
{
	uint32_t number = map_number(&reading->compiled_numbers, id, 0);
	if (number > reading->compiled.count)
		vec_push(&reading->compiled, (struct compiled){ .record.key = map_pair(reading->jvm->pid, number) });
	return &reading->compiled.items[number - 1];
}

static void index_methods(struct jit_reading *reading)
{
	const struct methods *methods = &reading->jvm->methods;
	size_t *indexes = must_calloc(methods->classes.count + 1, sizeof *indexes);
	for (size_t i = 0; i < methods->classes.count; i++)
		indexes[i + 1] = string_set_index(&reading->class_names, methods->classes.items[i].name);
	reading->classes = must_calloc(methods->classes.count + 1, sizeof *reading->classes);
	reading->class_count = reading->class_names.texts.count;
	map_each(entry, &methods->by_id) {
		id_vec *ids = &reading->classes[indexes[methods_find(methods, entry->a)->class]];
		vec_push(ids, entry->a);
	}
	free(indexes);
}

// `rest` is as in "charAt (I)C".
static uint64_t find_in_class(struct jit_reading *reading, const char *class, const char *rest)
{
	size_t index = string_set_index(&reading->class_names, class);
	if (index < reading->class_count)
		vec_each(id, &reading->classes[index]) {
			const struct method *method = methods_find(&reading->jvm->methods, *id);
			size_t length = strlen(method->name);
			if (strncmp(rest, method->name, length) == 0 && rest[length] == ' ' &&
			    strcmp(rest + length + 1, method->descriptor) == 0)
				return *id;
		}
	return 0;
}

// 0 if the agent did not describe it. A class's name may itself have spaces.
static uint64_t find_method(struct jit_reading *reading, const char *signature)
{
	char *class = must_strdup(signature);
	uint64_t id = 0;
	int tries = MAX_SPACES;
	for (char *space = class; !id && tries-- && (space = strchr(space, ' ')); *space++ = ' ') {
		*space = '\0';
		id = find_in_class(reading, class, space + 1);
	}
	free(class);
	return id;
}

uint32_t jit_frame(struct jit_reading *reading, const char *signature, int64_t index)
{
	size_t known = string_set_index(&reading->signatures, signature);
	vec_extend(&reading->method_ids, known + 1);
	uint64_t *id = &reading->method_ids.items[known];
	if ((*id = *id ?: find_method(reading, signature)))
		return methods_frame(&reading->jvm->methods, reading->tracker, jvm_site(*id, index));
	uint32_t frame = (uint32_t)map_get(&reading->unknown_frames, known, (uint64_t)index);
	if (frame)
		return frame;
	char *name = must_strdup(signature), *space = strrchr(name, ' ');
	if (space)
		*space = '\0';
	if ((space = strchr(name, ' ')))
		*space = '.';
	frame = tracker_named_frame(reading->tracker, JAVA_MODULE, (uint64_t)MAX(index, 0),
				    (struct record_symbol){ .function = name });
	map_set(&reading->unknown_frames, known, (uint64_t)index, frame);
	free(name);
	return frame;
}

static void pages_init(struct pages *pages, const struct jit_reading *reading)
{
	*pages = (struct pages){ 0 };
	vec_each(compiled, &reading->compiled) {
		if (!compiled->size_bytes || compiled->size_bytes > MAX_CODE_BYTES)
			continue;
		for (uint64_t page = compiled->address >> PAGE_BITS;
		     page <= (compiled->address + compiled->size_bytes) >> PAGE_BITS; page++) {
			uint32_t number = map_number(&pages->numbers, page, 0);
			vec_extend(&pages->tenants, number);
			vec_push(&pages->tenants.items[number - 1], (uint32_t)(compiled - reading->compiled.items));
		}
	}
}

static void pages_deinit(struct pages *pages)
{
	vec_each(tenants, &pages->tenants)
		vec_deinit(tenants);
	vec_deinit(&pages->tenants);
	map_deinit(&pages->numbers);
}

// The last that was installed there by that time, or NULL.
static struct compiled *tenant_at(const struct jit_reading *reading, const struct pages *pages, uint64_t address,
				  int64_t time_ns)
{
	uint64_t number = map_get(&pages->numbers, address >> PAGE_BITS, 0);
	struct compiled *last = NULL;
	if (number)
		vec_each(index, &pages->tenants.items[number - 1]) {
			struct compiled *compiled = &reading->compiled.items[*index];
			if (address - compiled->address < compiled->size_bytes &&
			    compiled->installed_ns - SLACK_NS <= time_ns &&
			    (!last || compiled->installed_ns > last->installed_ns))
				last = compiled;
		}
	return last;
}

// The JVM samples bytes at random, so an object's chance depends on its size.
static void put_object(struct jit_reading *reading, const struct jit_entry *entry, int64_t time_ns, struct cursor body)
{
	double interval_bytes = cursor_u64(&body) & UINT32_MAX, size_bytes = entry->number & (UINT64_MAX >> 24);
	if (size_bytes <= 0 || interval_bytes <= 0)
		return;
	double count = -1 / expm1(-size_bytes / interval_bytes);
	char *type = java_name_decode(java_type_name(cursor_zero_ended(&body)));
	struct record_heap_sample sample = { MAX(time_ns, 0),
					     methods_frame(&reading->jvm->methods, reading->tracker, entry->address),
					     type, (uint64_t)llround(count), (uint64_t)llround(count * size_bytes) };
	tracker_put(reading->tracker, &(struct record){ .kind = RECORD_HEAP_SAMPLE, .heap_sample = sample });
	free(type);
}

// Returns the interpreter's entry.
static struct jit_entry read_code(struct jit_reading *reading, const struct pages *pages, struct cursor file)
{
	struct jit_entry entry, interpreter = { 0 };
	for (const uint8_t *bytes; (bytes = cursor_take(&file, sizeof entry));) {
		memcpy(&entry, bytes, sizeof entry);
		struct cursor body = cursor_over(cursor_take(&file, entry.body_bytes), entry.body_bytes);
		if (file.overrun)
			break;
		int64_t time_ns = tracker_time_ns(reading->tracker, entry.monotonic_ns & (INT64_MAX >> 2));
		struct compiled *compiled =
			entry.kind == JIT_CODE ? tenant_at(reading, pages, entry.address, time_ns) : NULL;
		if (compiled && (bytes = cursor_take(&body, entry.number))) {
			compiled->code = cursor_over(bytes, entry.number);
			compiled->code_address = entry.address;
			compiled->places = body;
		} else if (entry.kind == JIT_OBJECT) {
			put_object(reading, &entry, time_ns, body);
		} else if (entry.kind == JIT_INTERPRETER) {
			interpreter = entry;
		}
	}
	return interpreter;
}

static void put_samples(struct jit_reading *reading, const struct pages *pages, const struct jit_entry *interpreter)
{
	vec_each(sample, &reading->jvm->samples) {
		struct record_code_sample record = { MAX(sample->time_ns, 0), sample->stack, sample->weight_ns,
						     .interpreted = sample->address - interpreter->address <
								    interpreter->number };
		struct compiled *compiled = tenant_at(reading, pages, sample->address, sample->time_ns);
		if (compiled && compiled->record.method && !compiled->is_native) {
			if (!compiled->is_searched)
				jit_put_barriers(reading, compiled);
			compiled->is_searched = true;
			record.compilation = compiled->record.key;
			record.barrier = map_get(&reading->barriers, record.compilation, sample->address);
		}
		tracker_put(reading->tracker, &(struct record){ .kind = RECORD_CODE_SAMPLE, .code_sample = record });
	}
}

void jit_put_bytes(struct tracker *tracker, struct jvm *jvm, const struct cursor *logs, size_t log_count,
		   struct cursor code)
{
	struct jit_reading reading = { .tracker = tracker, .jvm = jvm };
	index_methods(&reading);
	jit_read_logs(&reading, logs, log_count);
	vec_each(compiled, &reading.compiled)
		if (compiled->record.method && !compiled->is_native)
			tracker_put(tracker,
				    &(struct record){ .kind = RECORD_COMPILATION, .compilation = compiled->record });
	struct pages pages;
	pages_init(&pages, &reading);
	struct jit_entry interpreter = read_code(&reading, &pages, code);
	put_samples(&reading, &pages, &interpreter);
	pages_deinit(&pages);
	vec_deinit(&reading.compiled);
	vec_deinit(&reading.method_ids);
	for (size_t i = 0; i < reading.class_count; i++)
		vec_deinit(&reading.classes[i]);
	free(reading.classes);
	string_set_deinit(&reading.class_names);
	string_set_deinit(&reading.signatures);
	map_deinit(&reading.compiled_numbers);
	map_deinit(&reading.unknown_frames);
	map_deinit(&reading.barriers);
}

// Until HotSpot ends in good order, each compiler's thread has its log in /tmp, whatever TMPDIR says.
void jit_put(struct tracker *tracker, struct jvm *jvm, const char *folder)
{
	VEC(struct cursor) logs = { 0 };
	vec_push(&logs, file_map("%s/" JIT_LOG_PREFIX "%u" JIT_LOG_SUFFIX, folder, jvm->pid));
	if (!logs.items->left_bytes) { // The user has a -XX:LogFile, or has turned the log off.
		vec_deinit(&logs);
		return;
	}
	bool has_ended = kill((pid_t)jvm->pid, 0) != 0 && errno == ESRCH;
	char *pattern = must_format("/tmp/hs_c*_pid%u.log", jvm->pid);
	glob_t found = { 0 };
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		vec_push(&logs, file_map("%s", found.gl_pathv[i]));
		if (has_ended)
			unlink(found.gl_pathv[i]);
	}
	struct cursor code = file_map("%s/%u" JIT_FILE_SUFFIX, folder, jvm->pid);
	jit_put_bytes(tracker, jvm, logs.items, logs.count, code);
	file_unmap(code);
	vec_each(log, &logs)
		file_unmap(*log);
	vec_deinit(&logs);
	globfree(&found);
	free(pattern);
}

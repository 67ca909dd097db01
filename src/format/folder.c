// Reads a folder in which each rank of an MPI program has its own trace, as one trace. Each file's threads and
// definitions get the next free numbers, and its times are moved by what the wall clock read when it began.
#include "base/duration.h"
#include "base/memory.h"
#include "base/string_set.h"
#include "format/folder_files.h"
#include "format/shapes.h"

#include <string.h>

enum {
	FIRST_SPARE_ID = 1 << 23, // The kernel's process ids, and those of other namespaces, stay below this.
	FILE_SHIFT = 48,
};

struct merger {
	const struct reading *reading;
	const struct rank_files *files;
	const struct rank_file *file;
	uint64_t index;
	int64_t shift_ns;
	u32_vec numbers[FIELD_TYPE_COUNT]; // For each sort of definition: the present file's to ours.
	uint32_t counts[FIELD_TYPE_COUNT];
	struct string_set texts;
	struct map shared; // A name to the module or the object that stands for it in all files.
	struct map threads, id_owners, spare_ids;
	struct map said; // Notes, and the namings of modules.
	struct record end;
};

// Processes on different hosts may have one id.
static uint64_t unique_id(struct merger *merger, uint64_t id)
{
	if (!id)
		return 0;
	if (!map_get(&merger->id_owners, id, 0))
		map_set(&merger->id_owners, id, 0, merger->index + 1);
	if (map_get(&merger->id_owners, id, 0) == merger->index + 1)
		return id;
	return FIRST_SPARE_ID + map_number(&merger->spare_ids, id, merger->index);
}

static uint64_t text_key(struct merger *merger, const char *text)
{
	return string_set_index(&merger->texts, text) + 1;
}

// What makes a definition the same thing in every file; 0 for one that belongs to its rank.
static uint64_t shared_key(struct merger *merger, const struct record *record)
{
	if (record->kind == RECORD_MODULE)
		return map_pair((uint32_t)text_key(merger, record->module.path),
				(uint32_t)text_key(merger, record->module.build_id));
	bool is_name = record->kind == RECORD_OBJECT &&
		       (record->object.kind == OBJECT_LABEL || record->object.kind == OBJECT_ROUTINE);
	return is_name ? map_pair((uint32_t)record->object.kind, (uint32_t)text_key(merger, record->object.name)) : 0;
}

// Returns whether the record says anything new.
static bool define(struct merger *merger, const struct record *record, enum field_type type)
{
	u32_vec *numbers = &merger->numbers[type];
	if (record->words[0] < numbers->count)
		return true;
	uint64_t key = shared_key(merger, record);
	uint32_t known = (uint32_t)map_get(&merger->shared, key, type);
	vec_push(numbers, known ?: ++merger->counts[type]);
	if (key)
		map_set(&merger->shared, key, type, *vec_last(numbers));
	return !known;
}

static uint64_t thread_of(struct merger *merger, uint64_t thread)
{
	return thread ? map_number(&merger->threads, thread, merger->index) : 0;
}

// A number that means one thing throughout a recording, and another in the next. Those of tasks go by process anyway.
static bool is_key(enum record_kind kind, const struct field *field)
{
	return field->type == FIELD_NUMBER && kind != RECORD_FORK && kind != RECORD_TASK &&
	       (strcmp(field->name, "id") == 0 || strcmp(field->name, "key") == 0);
}

static void renumber(struct merger *merger, struct record *record, const struct record_shape *shape)
{
	record->thread = (uint32_t)thread_of(merger, record->thread);
	for (size_t i = 0; i < shape->field_count; i++) {
		const struct field *field = &shape->fields[i];
		if (!record->words[i])
			continue;
		if (field->type == FIELD_THREAD)
			record->words[i] = thread_of(merger, record->words[i]);
		else if (type_shapes[field->type].prefix)
			record->words[i] = merger->numbers[field->type].items[record->words[i]];
		else if (is_key(record->kind, field))
			record->words[i] ^= merger->index << FILE_SHIFT;
	}
}

static int64_t shifted_ns(const struct merger *merger, int64_t time_ns)
{
	return MIN(time_ns + merger->shift_ns, MAX_TIME_NS);
}

static int64_t scaled_ns(int64_t time_ns, double factor)
{
	return (int64_t)MIN((double)time_ns * factor, (double)MAX_TIME_NS);
}

static bool is_first_time(struct merger *merger, enum record_kind kind, uint64_t key)
{
	map_add(&merger->said, kind, key, 1);
	return map_get(&merger->said, kind, key) == 1;
}

// Returns whether the record stays.
static bool adapt(struct merger *merger, struct record *record)
{
	const struct rank_files *files = merger->files;
	switch (record->kind) {
	case RECORD_RUN:
		record->run.millicores = files->millicores ?: record->run.millicores * files->list.count;
		record->run.cpus = files->cpu_count ?: record->run.cpus * files->list.count;
		return is_first_time(merger, RECORD_RUN, 0);
	case RECORD_NOTE:
		return is_first_time(merger, RECORD_NOTE, text_key(merger, record->note.text));
	case RECORD_NAMING:
		return is_first_time(merger, RECORD_NAMING, record->naming.module);
	case RECORD_MACHINE: { // The first rank's CPUs speak for all. To it, the other ranks were other programs.
		double factor = (double)files->cpu_count / (double)MAX(merger->file->cpu_count, 1);
		record->machine = (struct record_machine){ .stolen_ns = scaled_ns(record->machine.stolen_ns, factor),
							   .throttled_ns = record->machine.throttled_ns,
							   .recorder_ns = scaled_ns(record->machine.recorder_ns,
										    (double)files->list.count) };
		return merger->index == 0;
	}
	case RECORD_END:
		merger->end.kind = RECORD_END;
		merger->end.time_ns = MAX(merger->end.time_ns, record->time_ns);
		merger->end.end.status = merger->end.end.status ?: record->end.status;
		merger->end.end.signal = merger->end.end.signal ?: record->end.signal;
		merger->end.end.detached |= record->end.detached;
		return false;
	case RECORD_START:
		record->start.pid = unique_id(merger, record->start.pid);
		record->start.tid = unique_id(merger, record->start.tid);
		return true;
	case RECORD_WAIT:
		record->wait.deadline_ns = record->wait.deadline_ns ? shifted_ns(merger, record->wait.deadline_ns) : 0;
		return true;
	default:
		return true;
	}
}

static struct error *merge_record(void *context, const struct record *original)
{
	struct merger *merger = context;
	const struct record_shape *shape = &record_shapes[original->kind];
	if (shape_is_definition(shape) && !define(merger, original, shape->fields[0].type))
		return NULL;
	struct record record = *original;
	renumber(merger, &record, shape);
	if (merger->threads.count > TRACE_MAX_THREADS)
		return error_with_remedy(
			error_create("%s holds more than %d threads", merger->reading->name, TRACE_MAX_THREADS),
			"open a folder with fewer of its files");
	if (shape->scope != SCOPE_TRACE)
		record.time_ns = shifted_ns(merger, record.time_ns);
	return adapt(merger, &record) ? merger->reading->handler(merger->reading->context, &record) : NULL;
}

static void merger_deinit(struct merger *merger)
{
	for (size_t type = 0; type < FIELD_TYPE_COUNT; type++)
		vec_deinit(&merger->numbers[type]);
	string_set_deinit(&merger->texts);
	struct map *maps[] = { &merger->shared, &merger->threads, &merger->id_owners, &merger->spare_ids,
			       &merger->said };
	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_deinit(maps[i]);
}

struct error *read_folder(struct reading *reading)
{
	struct rank_files files;
	struct error *error = rank_files_init(&files, reading->name);
	struct merger merger = { .reading = reading, .files = &files };
	for (; !error && merger.index < files.list.count; merger.index++) {
		merger.file = &files.list.items[merger.index];
		uint64_t unix_ns = merger.file->unix_ns;
		merger.shift_ns = unix_ns ? (int64_t)MIN(unix_ns - files.first_unix_ns, (uint64_t)MAX_TIME_NS / 2) : 0;
		for (size_t type = 0; type < FIELD_TYPE_COUNT; type++) {
			merger.numbers[type].count = 0;
			vec_push(&merger.numbers[type], 0);
		}
		char *warning = NULL;
		error = trace_read_path(merger.file->path, merge_record, &merger, &warning);
		rank_files_warn(&files, warning);
	}
	if (!error && merger.end.kind)
		error = reading->handler(reading->context, &merger.end);
	reading->warning = rank_files_warning(&files);
	merger_deinit(&merger);
	rank_files_deinit(&files);
	return error;
}

// Coz's profiles, in which each line is a record: its type and tab-separated KEY=VALUE, or a JSON object.
#include "base/duration.h"
#include "base/memory.h"
#include "load/formats/weights.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum {
	MAX_FIELDS = 16,
	MAX_RECORD_BYTES = 1 << 16
};

struct coz_record {
	const char *type;
	const char *keys[MAX_FIELDS], *values[MAX_FIELDS];
	size_t count;
	const char *mistake; // The key of the first field that is missing or wrong.
};

struct coz {
	struct import *import;
	struct weights weights;
	struct map run_samples; // By stack: a running total, which a run may write several times.
	uint64_t series, unknown, first_unknown;
	int64_t at_ns, length_ns;
	bool has_experiment, has_any;
};

static const char *text_field(struct coz_record *record, const char *key)
{
	for (size_t i = 0; i < record->count; i++)
		if (strcmp(record->keys[i], key) == 0 && *record->values[i])
			return record->values[i];
	record->mistake = record->mistake ? record->mistake : key;
	return "";
}

// Coz's counters are unsigned, so a difference below zero comes out near 2^64. Both count as zero.
static int64_t number_field(struct coz_record *record, const char *key, int shift)
{
	const char *text = text_field(record, key);
	int64_t value;
	if (decimal_parse(text, strlen(text), shift, &value))
		return value;
	if (!record->mistake && strspn(text, "0123456789") < strlen(text))
		record->mistake = key;
	return 0;
}

static uint64_t count_field(struct coz_record *record, const char *key)
{
	int64_t value = number_field(record, key, 0);
	return (uint64_t)CLAMP(value, 0, MAX_TIME_NS);
}

// The colon of "FILE:LINE", or NULL.
static const char *line_colon(const char *place)
{
	const char *colon = strrchr(place, ':');
	return colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")] ? colon : NULL;
}

static void end_run(struct coz *coz)
{
	map_each(entry, &coz->run_samples)
		weights_add(&coz->weights, (uint32_t)entry->a, (double)entry->value);
	map_deinit(&coz->run_samples);
	coz->has_experiment = false;
	coz->at_ns = coz->length_ns = 0;
	coz->series++;
}

static void add_experiment(struct coz *coz, struct coz_record *record)
{
	const char *place = text_field(record, "selected");
	double by = (double)number_field(record, "speedup", 9) / 1e9;
	coz->at_ns = MIN(coz->at_ns + coz->length_ns, MAX_TIME_NS / 2);
	coz->length_ns = (int64_t)count_field(record, "duration");
	if (record->mistake)
		return;
	char *target = must_format("%s%s", line_colon(place) ? "line:" : "", place);
	import_put(coz->import, (struct record){ RECORD_EXPERIMENT, .experiment = { coz->series, coz->at_ns, target, by,
										    .length_ns = coz->length_ns } });
	free(target);
	coz->has_experiment = coz->has_any = true;
}

static void add_point(struct coz *coz, struct coz_record *record, bool is_latency)
{
	struct record_visits visits = { .point = text_field(record, "name"),
					.count = count_field(record, is_latency ? "departures" : "delta"),
					.latency = is_latency };
	if (is_latency) {
		visits.arrivals = count_field(record, "arrivals");
		double in_flight_ns = (double)count_field(record, "difference") * (double)coz->length_ns;
		visits.in_flight_ns = (int64_t)MIN(in_flight_ns, (double)MAX_TIME_NS);
	}
	if (!record->mistake && coz->has_experiment)
		import_put(coz->import, (struct record){ RECORD_VISITS, .visits = visits });
}

static void add_samples(struct coz *coz, struct coz_record *record)
{
	const char *location = text_field(record, "location");
	uint64_t count = count_field(record, "count");
	if (record->mistake)
		return;
	const char *colon = line_colon(location);
	char *file = must_format("%.*s", colon ? (int)(colon - location) : 0, location);
	struct import_place place = { .function = location,
				      .file = file,
				      .line = colon ? strtoull(colon + 1, NULL, 10) : 0 };
	map_set(&coz->run_samples, import_stack(coz->import, 0, import_frame(coz->import, place)), 0, count);
	free(file);
	coz->has_any = true;
}

// Some releases write an underscore for the hyphen.
static bool is_point(const char *type, const char *kind)
{
	size_t length = strlen(kind);
	return strncmp(type, kind, length) == 0 && type[length] && strcmp(type + length + 1, "point") == 0;
}

// It may have been an experiment, whose points would then count for the one before.
static void skip_record(struct coz *coz)
{
	coz->has_experiment = false;
	coz->first_unknown = coz->unknown++ ? coz->first_unknown : coz->import->input->line;
}

static void add_record(struct coz *coz, struct coz_record *record)
{
	if (strcmp(record->type, "startup") == 0)
		end_run(coz);
	else if (strcmp(record->type, "experiment") == 0)
		add_experiment(coz, record);
	else if (is_point(record->type, "throughput") || is_point(record->type, "progress"))
		add_point(coz, record, false);
	else if (is_point(record->type, "latency"))
		add_point(coz, record, true);
	else if (strcmp(record->type, "samples") == 0)
		add_samples(coz, record);
	else if (*record->type && *record->type != '#' && strcmp(record->type, "runtime") != 0 &&
		 strcmp(record->type, "shutdown") != 0)
		skip_record(coz);
}

static void add_field(struct coz_record *record, const char *key, const char *value)
{
	if (value && record->count < MAX_FIELDS) {
		record->keys[record->count] = key;
		record->values[record->count++] = value;
	}
}

static void split_tabs(char *line, struct coz_record *record)
{
	record->type = strsep(&line, "\t") ?: "";
	for (char *value; (value = strsep(&line, "\t"));) {
		const char *key = strsep(&value, "=");
		add_field(record, key, value);
	}
}

struct json_line {
	struct coz_record *record;
	struct string_set texts;
	const char *key;
};

static int take_key(void *context, const unsigned char *text, size_t size_bytes)
{
	struct json_line *line = context;
	line->key = string_set_format(&line->texts, "%.*s", (int)size_bytes, text);
	return true;
}

static int take_number(void *context, const char *text, size_t size_bytes)
{
	struct json_line *line = context;
	add_field(line->record, line->key, string_set_format(&line->texts, "%.*s", (int)size_bytes, text));
	return true;
}

static int take_string(void *context, const unsigned char *text, size_t size_bytes)
{
	return take_number(context, (const char *)text, size_bytes);
}

static bool split_json(const char *text, struct json_line *line)
{
	static const yajl_callbacks callbacks = { .yajl_number = take_number,
						  .yajl_string = take_string,
						  .yajl_map_key = take_key };
	yajl_handle parser = yajl_alloc(&callbacks, NULL, line);
	yajl_config(parser, yajl_dont_validate_strings, 1);
	bool is_valid = yajl_parse(parser, (const unsigned char *)text, strlen(text)) == yajl_status_ok &&
			yajl_complete_parse(parser) == yajl_status_ok;
	yajl_free(parser);
	line->record->type = text_field(line->record, "type");
	return is_valid;
}

static void read_line(struct coz *coz, char *text)
{
	struct input *input = coz->import->input;
	struct coz_record record = { .type = "" };
	struct json_line line = { .record = &record, .key = "" };
	bool is_valid = strlen(text) <= MAX_RECORD_BYTES && (*text != '{' || split_json(text, &line));
	if (is_valid && *text != '{')
		split_tabs(text, &record);
	if (is_valid)
		add_record(coz, &record);
	if ((!is_valid || record.mistake) && input->lacks_line_end)
		import_cut_short(coz->import, "its last line, %" PRIu64 ", is not whole", input->line);
	else if (!is_valid)
		import_fail(coz->import, input->line, "mend or remove the line",
			    "the record is not valid JSON, or is longer than %d KiB", MAX_RECORD_BYTES >> 10);
	else if (record.mistake)
		import_fail(coz->import, input->line, "mend or remove the line", "\"%s\" is missing or malformed",
			    record.mistake);
	string_set_deinit(&line.texts);
}

static void read_coz(struct import *import)
{
	struct coz coz = { .import = import };
	for (char *line; (line = input_line(import->input));) {
		size_t length = strlen(line);
		while (length && isspace((unsigned char)line[length - 1]))
			line[--length] = '\0';
		read_line(&coz, line + strspn(line, " \t"));
	}
	end_run(&coz);
	if (coz.unknown)
		import_warn(import, "%s:%" PRIu64 ": a record of an unknown type is left out (%" PRIu64 " in all)",
			    import->input->name, coz.first_unknown, coz.unknown);
	if (!coz.has_any)
		import_warn(import, "%s holds no experiment; the program may have ended too soon for Coz",
			    import->input->name);
	weights_finish(&coz.weights, import, "samples");
}

static bool recognises(const char *head, size_t size_bytes)
{
	static const char *const openings[] = { "startup\ttime=", "experiment\tselected=", "runtime\ttime=" };
	static const char *const types[] = { "\"startup\"", "\"experiment\"", "\"runtime\"" };
	(void)size_bytes;
	while (*(head += strspn(head, " \t\r\n")) == '#')
		head += strcspn(head, "\r\n");
	size_t length = strcspn(head, "\r\n");
	const char *type =
		*head == '{' && !memchr(head + 1, '{', length - 1) ? memmem(head, length, "\"type\"", 6) : NULL;
	type = type ? type + 6 + strspn(type + 6, ": ") : "";
	for (size_t i = 0; i < COUNT_OF(openings); i++)
		if (strncmp(head, openings[i], strlen(openings[i])) == 0 ||
		    strncmp(type, types[i], strlen(types[i])) == 0)
			return true;
	return false;
}

const struct format coz_format = { "coz", recognises, read_coz };

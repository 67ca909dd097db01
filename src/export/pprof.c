// pprof's profile.proto, gzipped. Messages that are joined add up their lists, so each entry is written as a profile of
// its own as soon as it is known.
#include "base/memory.h"
#include "base/text.h"
#include "export/weighed.h"
#include "pprof.pb-c.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct writer {
	ProtobufCBuffer buffer; // First, so that it can be cast to the writer.
	gzFile out;
	const struct code *code;
	struct string_set strings;
	struct map mappings, functions, locations;
};

static void append(ProtobufCBuffer *buffer, size_t size_bytes, const uint8_t *bytes)
{
	if (size_bytes)
		gzfwrite(bytes, 1, size_bytes, ((struct writer *)buffer)->out);
}

#define PUT_ONE(writer, list, entry)                                                                                   \
	do {                                                                                                           \
		Pprof__Profile profile = PPROF__PROFILE__INIT;                                                         \
		profile.n_##list = 1;                                                                                  \
		profile.list = (__typeof__(*profile.list)[]){ entry };                                                 \
		pprof__profile__pack_to_buffer(&profile, &(writer)->buffer);                                           \
	} while (0)

static int64_t string_of(struct writer *writer, const char *text)
{
	size_t count = writer->strings.texts.count;
	size_t index = string_set_index(&writer->strings, text ?: "");
	if (index == count) {
		char *valid = text_as_utf8(text ?: "");
		PUT_ONE(writer, string_table, valid);
		free(valid);
	}
	return (int64_t)index;
}

static uint64_t mapping_of(struct writer *writer, uint32_t module)
{
	size_t count = writer->mappings.count;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	mapping.id = module ? map_number(&writer->mappings, module, 0) : 0;
	if (mapping.id > count) {
		mapping.filename = string_of(writer, writer->code->modules.items[module].path);
		// So that pprof does not look for names itself.
		mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = true;
		PUT_ONE(writer, mapping, &mapping);
	}
	return mapping.id;
}

static uint64_t function_of(struct writer *writer, uint32_t number)
{
	const struct frame *frame = &writer->code->frames.items[number];
	size_t count = writer->functions.count;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	function.id = map_number(&writer->functions, frame->function, (uintptr_t)frame->file);
	if (function.id > count) {
		function.name = string_of(writer, weighed_frame_name(writer->code, number));
		function.filename = string_of(writer, frame->file);
		PUT_ONE(writer, function, &function);
	}
	return function.id;
}

static uint64_t location_of(struct writer *writer, uint32_t number)
{
	const struct frame *frame = &writer->code->frames.items[number];
	size_t count = writer->locations.count;
	Pprof__Location location = PPROF__LOCATION__INIT;
	location.id = map_number(&writer->locations, number, 0);
	if (location.id > count) {
		Pprof__Line line = PPROF__LINE__INIT;
		line.function_id = function_of(writer, number);
		line.line = frame->line;
		location.mapping_id = mapping_of(writer, writer->code->functions.items[frame->function].module);
		location.n_line = 1;
		location.line = (Pprof__Line *[]){ &line };
		PUT_ONE(writer, location, &location);
	}
	return location.id;
}

static void write_part(void *context, const struct weighed_part *part)
{
	struct writer *writer = context;
	Pprof__Label labels[3] = { PPROF__LABEL__INIT, PPROF__LABEL__INIT, PPROF__LABEL__INIT };
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	sample.label = (Pprof__Label *[]){ &labels[0], &labels[1], &labels[2] };
	if (part->thread) {
		labels[0].key = string_of(writer, "thread");
		labels[0].str = string_of(writer, part->name);
		labels[1].key = string_of(writer, "tid");
		labels[1].num = part->thread->tid;
		labels[2].key = string_of(writer, "pid");
		labels[2].num = part->thread->pid;
		sample.n_label = COUNT_OF(labels);
	}
	u32_vec frames = { 0 };
	VEC(uint64_t) locations = { 0 };
	vec_each(each, &part->stacks) {
		weighed_frames(writer->code, each->stack, &frames);
		for (locations.count = 0; frames.count;)
			vec_push(&locations, location_of(writer, frames.items[--frames.count]));
		sample.n_location_id = locations.count;
		sample.location_id = locations.items;
		sample.n_value = 1;
		sample.value = &each->weight;
		PUT_ONE(writer, sample, &sample);
	}
	vec_deinit(&frames);
	vec_deinit(&locations);
}

// A unit that came from pprof is "UNIT of TYPE".
static void write_heading(struct writer *writer, const struct export_job *job)
{
	const struct model *model = job->model;
	const char *unit = weighed_unit(job);
	const char *of = unit && strncmp(unit, "samples", strlen("samples")) != 0 ? strstr(unit, " of ") : NULL;
	char *own_unit = of ? must_format("%.*s", (int)(of - unit), unit) : must_strdup(unit ? "count" : "nanoseconds");
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
	string_of(writer, "");
	type.type = string_of(writer, of                              ? of + strlen(" of ")
				      : unit                          ? unit
				      : job->weight == WEIGHT_RUNNING ? "cpu"
								      : weight_name(job->weight));
	type.unit = string_of(writer, own_unit);
	PUT_ONE(writer, sample_type, &type);
	free(own_unit);
	Pprof__Profile length = PPROF__PROFILE__INIT;
	length.duration_nanos = origin_has(&model->origin, CONTENT_TIMELINE) ? model->to_ns - model->from_ns : 0;
	pprof__profile__pack_to_buffer(&length, &writer->buffer);
	// pprof names a profile after its first mapping.
	for (uint32_t module = 1; module < model->code.modules.count && !writer->mappings.count; module++)
		if (model->code.modules.items[module].is_program)
			mapping_of(writer, module);
}

static struct error *write_pprof(const struct export_job *job, FILE *out)
{
	struct writer writer = { { append }, gzdopen(dup(fileno(out)), "wb"), .code = &job->model->code };
	if (!writer.out)
		return error_from_errno(errno, "cannot compress the profile");
	write_heading(&writer, job);
	weighed_parts_each(job, true, write_part, &writer);
	string_set_deinit(&writer.strings);
	map_deinit(&writer.mappings);
	map_deinit(&writer.functions);
	map_deinit(&writer.locations);
	return gzclose(writer.out) == Z_OK ? NULL : error_from_errno(errno, "cannot write the profile");
}

const struct export_format pprof_export = { "pprof", .is_weighted = true, .write = write_pprof };

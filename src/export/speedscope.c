// speedscope's JSON: a sampled profile for each thread, and then the frames that they share.
#include "base/memory.h"
#include "export/quote.h"
#include "export/weighed.h"

#include <inttypes.h>
#include <string.h>

struct scoping {
	const struct code *code;
	FILE *out;
	const char *unit;
	struct map numbers; // From a function to the number of its frame.
	u32_vec frames;     // The first of the model's for each.
	bool has_profile;
};

static void write_stack(struct scoping *scoping, const u32_vec *frames)
{
	vec_each(frame, frames) {
		uint32_t number = map_number(&scoping->numbers, scoping->code->frames.items[*frame].function, 0);
		if (number > scoping->frames.count)
			vec_push(&scoping->frames, *frame);
		fprintf(scoping->out, "%c%u", frame == frames->items ? '[' : ',', number - 1);
	}
	fputc(']', scoping->out);
}

static void write_part(void *context, const struct weighed_part *part)
{
	struct scoping *scoping = context;
	FILE *out = scoping->out;
	char *name = part->thread ? must_format("%s (%d)", part->name, part->thread->tid) : must_strdup(part->name);
	fprintf(out, "%s\n{\"type\":\"sampled\",\"name\":", scoping->has_profile ? "," : "");
	quote_json(out, name);
	fprintf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRId64 ",\"samples\":[", scoping->unit,
		part->total);
	u32_vec frames = { 0 };
	vec_each(each, &part->stacks) {
		fputs(each == part->stacks.items ? "\n" : ",\n", out);
		weighed_frames(scoping->code, each->stack, &frames);
		write_stack(scoping, &frames);
	}
	fputs("],\n\"weights\":[", out);
	vec_each(each, &part->stacks)
		fprintf(out, "%s%" PRId64, each == part->stacks.items ? "" : ",", each->weight);
	fputs("]}", out);
	scoping->has_profile = true;
	vec_deinit(&frames);
	free(name);
}

static struct error *write_speedscope(const struct export_job *job, FILE *out)
{
	const struct model *model = job->model;
	const char *unit = weighed_unit(job);
	struct scoping scoping = { &model->code, out,
				   .unit = !unit                            ? "nanoseconds"
					   : strncmp(unit, "bytes", 5) == 0 ? "bytes"
									    : "none" };
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"taut\",\"name\":",
	      out);
	quote_json(out, model->command && *model->command ? model->command : path_leaf(model->origin.file));
	fputs(",\"profiles\":[", out);
	weighed_parts_each(job, true, write_part, &scoping);
	if (!scoping.has_profile)
		write_part(&scoping, &(struct weighed_part){ .name = "all" });
	fputs("],\n\"shared\":{\"frames\":[", out);
	vec_each(frame, &scoping.frames) {
		fputs(frame == scoping.frames.items ? "\n{\"name\":" : ",\n{\"name\":", out);
		quote_json(out, weighed_frame_name(&model->code, *frame));
		const char *file = model->code.frames.items[*frame].file;
		if (file && *file) {
			fputs(",\"file\":", out);
			quote_json(out, file);
		}
		fputc('}', out);
	}
	fputs("]}}\n", out);
	map_deinit(&scoping.numbers);
	vec_deinit(&scoping.frames);
	return NULL;
}

const struct export_format speedscope_export = { "speedscope", .is_weighted = true, .write = write_speedscope };

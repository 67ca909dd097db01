// Another tool's file, through its reader and the model to a report and the exports. Each folder of the corpus starts
// a run on one reader.
#include "analysis/needs.h"
#include "analysis/promises.h"
#include "export/export.h"
#include "format/text_writer.h"
#include "load/formats/formats.h"

static struct error *write_record(void *out, const struct record *record)
{
	record_write_text(out, record);
	return NULL;
}

static bool load(struct model *model, const void *bytes, size_t size_bytes)
{
	FILE *file = fmemopen((void *)bytes, size_bytes, "r");
	struct error *error = load_file(model, file, "the file", &(struct load_options){ 0 });
	fclose(file);
	error_destroy(error);
	return !error;
}

static size_t slice_count(const struct model *model)
{
	size_t count = 0;
	threads_each(thread, model)
		count += thread->slices.count;
	return count;
}

// Closes the stream that fills `*text`.
static void require_same_slices(const struct model *model, FILE *out, char *const *text, const size_t *size_bytes)
{
	fclose(out);
	struct model again;
	PROMISE(load(&again, *text, *size_bytes));
	PROMISE(slice_count(&again) == slice_count(model));
	model_deinit(&again);
	free(*text);
}

static void require_round_trips(const struct export_job *job, const uint8_t *data, size_t data_bytes)
{
	char *text = NULL, *warning = NULL;
	size_t size_bytes = 0;
	FILE *file = fmemopen((void *)data, data_bytes, "r");
	FILE *out = open_memstream(&text, &size_bytes);
	PROMISE(!formats_read(file, "the file", write_record, out, &warning));
	require_same_slices(job->model, out, &text, &size_bytes);
	fclose(file);
	free(warning);
	if (!slice_count(job->model) || !needs_are_met(job->model, "--format chrome"))
		return;
	out = open_memstream(&text, &size_bytes);
	PROMISE(!chrome_export.write(job, out));
	require_same_slices(job->model, out, &text, &size_bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	struct model model;
	// perf.data would start perf.
	if (!size_bytes || memmem(data, size_bytes, "PERFILE2", 8) || !load(&model, data, size_bytes))
		return 0;
	struct export_job job = { &model, .answers = answers_create(&model, NULL) };
	threads_each(thread, &model) {
		require_ordered_events(&model, thread);
		require_closed_budget(&model, thread);
	}
	require_whole_path(&model);
	answers_get(job.answers, analysis_find("report"));
	for (size_t i = 0; export_formats[i]; i++)
		if (export_formats[i]->place == EXPORT_STREAM)
			error_destroy(export_write(export_formats[i], &job, "/dev/null"));
	if (model.origin.format)
		require_round_trips(&job, data, size_bytes);
	answers_destroy(job.answers);
	model_deinit(&model);
	return 0;
}

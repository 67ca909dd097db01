#include "support/traces.h"

#include "support/scene.h"

struct error *try_load_text(struct model *model, const char *text, struct load_options options)
{
	FILE *file = fmemopen((void *)text, strlen(text), "r");
	assert_non_null(file);
	struct error *error = load_file(model, file, "the trace", &options);
	fclose(file);
	return error;
}

void load_text_between(struct model *model, const char *text, int64_t from_ns, int64_t to_ns)
{
	struct error *error = try_load_text(model, text, (struct load_options){ .from_ns = from_ns, .to_ns = to_ns });
	if (error)
		fail_msg("%s", error->message);
}

void load_text(struct model *model, const char *text)
{
	load_text_between(model, text, 0, 0);
}

void load_scene(struct model *model, const char *script)
{
	char *text = scene_trace(script);
	load_text(model, text);
	free(text);
}

const struct thread *thread_with_tid(const struct model *model, int32_t tid)
{
	threads_each(thread, model)
		if (thread->tid == tid)
			return thread;
	fail_msg("there is no thread %d", tid);
	return model->threads.items;
}

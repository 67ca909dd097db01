// The text of the source file "file", or the reason why it is not shown.
#include "base/memory.h"
#include "serve/route.h"
#include "serve/source_file.h"

#include <string.h>

enum {
	EMBEDDED_FILES = 20
};

static struct error *answer(struct request *request)
{
	const char *name = request_text(request, "file", "");
	struct source_file file;
	struct error *error = source_file_init(&file, request->session, name);
	json_text(request->json, "file", name);
	if (error) {
		json_text(request->json, "reason",
			  error->remedy ? string_set_format(&request->texts, "%s; %s", error->message, error->remedy)
					: error->message);
		error_destroy(error);
		return NULL;
	}
	json_text(request->json, "path", file.path);
	json_text(request->json, "text", file.text);
	json_flag(request->json, "is_newer", file.is_newer);
	source_file_deinit(&file);
	return NULL;
}

struct file_time {
	double time_ns;
	const char *name;
};

typedef VEC(struct file_time) file_time_vec;

static int compare_file_times(const void *a, const void *b)
{
	return COMPARE(((const struct file_time *)b)->time_ns, ((const struct file_time *)a)->time_ns);
}

// Time counts for the file of the function that owns it. Every other file on a stack is listed too, with none.
static void add_files(file_time_vec *files, struct map *numbers, const struct profile *profile)
{
	const struct code *code = &profile->model->code;
	vec_each(stack, &profile->stacks) {
		for (uint32_t at = *stack; at; at = stack_caller(code, at)) {
			const char *name = stack_frame(code, at)->file;
			uint32_t number = name ? map_number(numbers, (uintptr_t)name, 0) : 0;
			if (number > files->count)
				vec_push(files, (struct file_time){ .name = name });
			if (number && at == stack_owner(code, *stack))
				files->items[number - 1].time_ns += profile->stack_ns[*stack];
		}
	}
}

// A traced run is often too short for samples in every file with a loop.
static void add_loop_files(file_time_vec *files, const struct model *model)
{
	vec_each(unit, &model->deps.units) {
		bool is_listed = false;
		vec_each(file, files)
			is_listed |= strcmp(file->name, unit->spot.file) == 0;
		if (!is_listed && files->count < EMBEDDED_FILES)
			vec_push(files, (struct file_time){ .name = unit->spot.file });
	}
}

static void embed_costliest(struct embedding *embedding, struct session *session)
{
	const struct costs *costs = session_costs(session);
	file_time_vec files = { 0 };
	struct map numbers = { 0 };
	add_files(&files, &numbers, &costs->running);
	add_files(&files, &numbers, &costs->critical);
	add_loop_files(&files, session->model);
	vec_sort(&files, compare_file_times);
	for (size_t i = 0; i < MIN(files.count, EMBEDDED_FILES); i++)
		embed(embedding, "file", files.items[i].name, NULL);
	embed_left_out(embedding, "the text of source files past the 20 costliest, or outside the source roots");
	map_deinit(&numbers);
	vec_deinit(&files);
}

const struct route source_route = { "source", answer, embed_costliest };

#include "serve/request.h"

#include "base/duration.h"
#include "base/memory.h"

#include <ctype.h>
#include <math.h>
#include <poll.h>
#include <string.h>

enum {
	SERVED_ROWS = 10000,
	EMBEDDED_ROWS = 500
};

static void refuse(struct request *request, const char *name, const char *wanted)
{
	if (!request->error)
		request->error = error_as_usage(error_create("the parameter '%s' must be %s, not '%.80s'", name, wanted,
							     request_text(request, name, "")));
}

const char *request_text(const struct request *request, const char *name, const char *usual)
{
	vec_each(parameter, request->parameters)
		if (strcmp(parameter->name, name) == 0)
			return parameter->value;
	return usual;
}

double request_number(struct request *request, const char *name, double usual, double low, double high)
{
	const char *text = request_text(request, name, NULL);
	if (!text)
		return usual;
	char *end;
	double number = strtod(text, &end);
	if (end != text && !*end && number >= low && number <= high)
		return number;
	refuse(request, name, string_set_format(&request->texts, "a number from %g to %g", low, high));
	return usual;
}

int64_t request_integer(struct request *request, const char *name, int64_t usual, int64_t low, int64_t high)
{
	double number = request_number(request, name, NAN, (double)low, (double)high);
	return isnan(number) ? usual : CLAMP(llround(number), low, high);
}

size_t request_choice(struct request *request, const char *name, const char *const *choices)
{
	const char *text = request_text(request, name, choices[0]);
	const char *list = "one of";
	for (size_t i = 0; choices[i]; i++) {
		if (strcmp(choices[i], text) == 0)
			return i;
		list = string_set_format(&request->texts, "%s%s %s", list, i ? "," : "", choices[i]);
	}
	refuse(request, name, list);
	return 0;
}

// SIZE_MAX if there is no number.
static size_t read_number(const char **text)
{
	if (!isdigit((unsigned char)**text))
		return SIZE_MAX;
	char *end;
	size_t number = strtoul(*text, &end, 10);
	*text = end;
	return number;
}

void request_list(struct request *request, const char *name, size_t limit, u32_vec *numbers)
{
	for (const char *text = request_text(request, name, ""); *text; text += *text == ',') {
		size_t first = read_number(&text);
		size_t last = first;
		if (*text == '-') {
			text++;
			last = read_number(&text);
		}
		if (first > last || last >= limit || numbers->count + (last - first) >= limit) {
			refuse(request, name,
			       string_set_format(&request->texts, "a list such as 1,4-7 of numbers below %zu", limit));
			return;
		}
		for (size_t number = first; number <= last; number++)
			vec_push(numbers, (uint32_t)number);
	}
}

static void read_selection(struct request *request)
{
	const struct model *model = request->model;
	struct page_selection *selection = &request->selection;
	selection->from_ns = request_integer(request, "from", model->from_ns, -MAX_TIME_NS, MAX_TIME_NS);
	selection->to_ns = request_integer(request, "to", model->to_ns, -MAX_TIME_NS, MAX_TIME_NS);
	selection->to_ns = MAX(selection->to_ns, selection->from_ns + 1);
	u32_vec chosen = { 0 };
	request_list(request, "threads", model->threads.count, &chosen);
	selection->threads = must_calloc(model->threads.count, sizeof *selection->threads);
	memset(selection->threads, !chosen.count, model->threads.count);
	vec_each(thread, &chosen)
		selection->threads[*thread] = true;
	selection->is_whole = !chosen.count && selection->from_ns <= model->from_ns && selection->to_ns >= model->to_ns;
	vec_deinit(&chosen);
}

void request_init(struct request *request, struct session *session, const parameter_vec *parameters, int socket)
{
	*request = (struct request){ .session = session,
				     .model = session->model,
				     .parameters = parameters,
				     .json = yajl_gen_alloc(NULL),
				     .max_rows = socket < 0 ? EMBEDDED_ROWS : SERVED_ROWS,
				     .socket = socket };
	read_selection(request);
}

void request_deinit(struct request *request)
{
	if (request->has_target)
		target_deinit(&request->target);
	if (request->error)
		error_destroy(request->error);
	free(request->selection.threads);
	string_set_deinit(&request->texts);
	yajl_gen_free(request->json);
}

const struct target *request_target(struct request *request)
{
	const char *text = request_text(request, "function", "");
	if (*text && !request->has_target && !request->error) {
		request->error = target_init(&request->target, request->model, text);
		request->has_target = !request->error;
	}
	return request->has_target ? &request->target : NULL;
}

bool request_is_cancelled(const struct request *request)
{
	// poll() ignores a negative descriptor.
	return poll(&(struct pollfd){ .fd = request->socket, .events = POLLRDHUP }, 1, 0) > 0;
}

#include "serve/page.h"

#include "analysis/needs.h"
#include "base/memory.h"
#include "serve/assets.h"
#include "serve/route.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

enum {
	MAX_VIEW_BYTES = 16 << 20
};

struct embedding {
	struct session *session;
	const struct route *route;
	yajl_gen json;
	size_t used_bytes;
	struct string_set left_out;
};

struct error *secret_init(struct secret *secret)
{
	uint64_t words[2];
	if (getrandom(words, sizeof words, 0) != sizeof words)
		return error_from_errno(errno, "cannot get random numbers");
	snprintf(secret->text, sizeof secret->text, "%016" PRIx64 "%016" PRIx64, words[0], words[1]);
	return NULL;
}

void embed_left_out(struct embedding *embedding, const char *what)
{
	string_set_intern(&embedding->left_out, what);
}

// The size of the JSON once write_data() has escaped it.
static size_t embedded_bytes(const char *json)
{
	size_t size_bytes = 0;
	for (; *json; json++)
		size_bytes += *json == '<' ? strlen("\\u003c") : 1;
	return size_bytes;
}

static void write_entry(struct embedding *embedding, const parameter_vec *parameters, const char *answer)
{
	yajl_gen json = embedding->json;
	json_object(json, NULL);
	json_text(json, "route", embedding->route->name);
	json_object(json, "parameters");
	vec_each(parameter, parameters)
		json_text(json, parameter->name, parameter->value);
	json_end_object(json);
	json_text(json, NULL, "answer");
	yajl_gen_number(json, answer, strlen(answer)); // This copies its text as it is.
	json_end_object(json);
}

void embed(struct embedding *embedding, ...)
{
	parameter_vec parameters = { 0 };
	va_list arguments;
	va_start(arguments, embedding);
	for (const char *name; (name = va_arg(arguments, const char *));)
		vec_push(&parameters, (struct parameter){ name, va_arg(arguments, const char *) });
	va_end(arguments);

	char *answer = NULL;
	const char *name = embedding->route->name;
	struct error *error = route_answer(embedding->route, embedding->session, &parameters, -1, &answer);
	if (error) {
		string_set_format(&embedding->left_out, "some of '%s': %s", name, error->message);
		error_destroy(error);
	} else if (embedding->used_bytes + embedded_bytes(answer) > MAX_EMBEDDED_BYTES) {
		string_set_format(&embedding->left_out, "some of '%s', to keep the file small", name);
	} else {
		embedding->used_bytes += embedded_bytes(answer);
		write_entry(embedding, &parameters, answer);
	}
	free(answer);
	vec_deinit(&parameters);
}

void embed_plainly(struct embedding *embedding, struct session *session)
{
	(void)session;
	embed(embedding, NULL);
}

static void add_answers(yajl_gen json, struct session *session)
{
	struct embedding embedding = { .session = session, .json = json };
	embed_left_out(&embedding, "figures for a selection of time, threads or a function: all are for the whole run");
	json_array(json, "answers");
	for (const struct route *const *route = routes; *route; route++) {
		embedding.route = *route;
		if ((*route)->embed && needs_are_met(session->model, (*route)->name))
			(*route)->embed(&embedding, session);
	}
	json_end_array(json);
	json_array(json, "left_out");
	vec_each(what, &embedding.left_out.texts)
		json_text(json, NULL, *what);
	json_end_array(json);
	string_set_deinit(&embedding.left_out);
}

static struct error *add_view(yajl_gen json, const char *path)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return error_from_errno(errno, "cannot read the view %s", path);
	char *source = must_calloc(MAX_VIEW_BYTES + 1, 1);
	size_t size_bytes = fread(source, 1, MAX_VIEW_BYTES, file);
	struct error *error = NULL;
	if (ferror(file))
		error = error_from_errno(errno, "cannot read the view %s", path);
	else if (size_bytes == MAX_VIEW_BYTES || strlen(source) != size_bytes)
		error = error_with_remedy(error_create("%s is not a view", path),
					  "name a JavaScript module, in UTF-8 and under %d MiB", MAX_VIEW_BYTES >> 20);
	json_object(json, NULL);
	json_text(json, "name", path_leaf(path));
	json_text(json, "source", source);
	json_end_object(json);
	free(source);
	fclose(file);
	return error;
}

// Inside a script element only "<" means anything to HTML, and in JSON it can only stand in a string.
static void write_data(FILE *out, yajl_gen json)
{
	const unsigned char *text;
	size_t size_bytes;
	yajl_gen_get_buf(json, &text, &size_bytes);
	for (size_t i = 0; i < size_bytes; i++)
		if (text[i] == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(text[i], out);
}

static void write_html(FILE *out, yajl_gen data, const char *nonce, bool is_exported)
{
	fprintf(out,
		"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'nonce-%s' "
		"blob:; "
		"style-src 'unsafe-inline'; img-src data: blob:; connect-src %s; base-uri 'none'; form-action "
		"'none'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width\">\n<meta name=\"referrer\" "
		"content=\"no-referrer\">\n"
		"<title>taut</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>%s</style>\n"
		"<body><noscript>This page needs JavaScript.</noscript>\n<script type=\"application/json\" "
		"id=\"data\">",
		nonce, is_exported ? "'none'" : "'self'", viewer_style);
	write_data(out, data);
	fprintf(out, "</script>\n<script nonce=\"%s\">%s</script>\n", nonce, viewer_script);
}

struct error *page_write(FILE *out, struct session *session, bool is_exported)
{
	struct secret nonce;
	struct error *error = secret_init(&nonce);
	yajl_gen data = yajl_gen_alloc(NULL);
	json_object(data, NULL);
	json_array(data, "views");
	for (size_t i = 0; !error && i < session->view_path_count; i++)
		error = add_view(data, session->view_paths[i]);
	json_end_array(data);
	if (!error && is_exported)
		add_answers(data, session);
	json_end_object(data);
	if (!error)
		write_html(out, data, nonce.text, is_exported);
	yajl_gen_free(data);
	return error;
}

// Runs "query", in which $from, $to, $threads and $function stand for the selection. Without one, it gives the schema
// and some examples.
#include "base/memory.h"
#include "serve/route.h"
#include "sql/query.h"

#include <ctype.h>
#include <sqlite3.h>
#include <string.h>

enum {
	MAX_RESULT_BYTES = 8 << 20,
	CHECK_PERIOD_NS = 50 * 1000 * 1000
};

static const struct {
	const char *title, *query;
} examples[] = {
	{ "Waits by cause", "select coalesce(call || ' ' || name, call, 'unexplained') as reason, sum(duration_ns) as "
			    "wait_ns, count(*) as waits\n"
			    "from waits\n"
			    "where from_ns between $from and $to and thread in $threads\n"
			    "group by 1 order by wait_ns desc" },
	{ "The longest waits", "select owner as function, duration_ns, thread, from_ns, to_ns, call, name, waker\n"
			       "from waits\n"
			       "where from_ns between $from and $to and thread in $threads\n"
			       "order by duration_ns desc limit 100" },
	{ "Samples by function", "select function, sum(weight_ns) as sampled_ns\n"
				 "from samples\n"
				 "where time_ns between $from and $to and thread in $threads\n"
				 "  and ($function is null or stack_has(stack, $function))\n"
				 "group by 1 order by 2 desc" },
	{ "Waits over time", "select $from + (from_ns - $from) / width * width as time_ns, count(*) as waits\n"
			     "from waits, (select ($to - $from) / 100 + 1 as width)\n"
			     "where from_ns between $from and $to and thread in $threads\n"
			     "group by 1 order by 1" },
	{ "Each thread's time", "select name || ' ' || tid as name, running_ns, runnable_ns, waiting_ns, id as thread\n"
				"from threads\n"
				"where id in $threads" },
};

static void append_threads(sqlite3_str *text, const struct request *request)
{
	const bool *chosen = request->selection.threads;
	if (!*request_text(request, "threads", "")) {
		sqlite3_str_appendall(text, "(select id from threads)");
		return;
	}
	sqlite3_str_appendall(text, "(-1");
	for (unsigned thread = 1; thread < request->model->threads.count; thread++)
		if (chosen[thread])
			sqlite3_str_appendf(text, ",%u", thread);
	sqlite3_str_appendall(text, ")");
}

// A quoted text, a comment, a name with a dollar sign, or else one byte.
static size_t token_bytes(const char *at)
{
	const char *closer = *at == '\'' ? "'" : *at == '"' ? "\"" : NULL;
	if (!strncmp(at, "--", 2) || !strncmp(at, "/*", 2))
		closer = *at == '-' ? "\n" : "*/";
	if (closer) {
		const char *end = strstr(at + 1, closer);
		return end ? (size_t)(end - at) + strlen(closer) : strlen(at);
	}
	size_t size_bytes = 1;
	while (*at == '$' && (isalnum((unsigned char)at[size_bytes]) || at[size_bytes] == '_'))
		size_bytes++;
	return size_bytes;
}

static struct error *expand(sqlite3_str *text, struct request *request, const char *query)
{
	for (size_t size_bytes; *query; query += size_bytes) {
		size_bytes = token_bytes(query);
		const char *name =
			*query == '$' ? string_set_format(&request->texts, "%.*s", (int)size_bytes, query) : NULL;
		if (!name)
			sqlite3_str_append(text, query, (int)size_bytes);
		else if (!strcasecmp(name, "$from"))
			sqlite3_str_appendf(text, "(%lld)", (long long)request->selection.from_ns);
		else if (!strcasecmp(name, "$to"))
			sqlite3_str_appendf(text, "(%lld)", (long long)request->selection.to_ns);
		else if (!strcasecmp(name, "$function"))
			sqlite3_str_appendf(text, "%Q", request_text(request, "function", NULL));
		else if (!strcasecmp(name, "$threads"))
			append_threads(text, request);
		else
			return error_with_remedy(error_create("%.80s has no value", name),
						 "the selection is $from, $to, $threads and $function");
	}
	return NULL;
}

struct job {
	struct answers *answers;
	const char *query;
	struct query_limits limits;
	struct answer result;
};

static void *run_job(void *context)
{
	struct job *job = context;
	return query_answer(job->answers, job->query, job->limits, &job->result);
}

// The query runs on a thread of its own, while this one watches for the page to stop waiting.
static struct error *run_watched(struct request *request, struct job *job)
{
	atomic_bool is_cancelled = false;
	job->limits.is_cancelled = &is_cancelled;
	pthread_t thread;
	int failure = pthread_create(&thread, NULL, run_job, job);
	void *error = failure ? error_from_errno(failure, "cannot start the query") : NULL;
	for (bool is_running = !failure; is_running;) {
		struct timespec deadline;
		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_sec += (deadline.tv_nsec + CHECK_PERIOD_NS) / 1000000000;
		deadline.tv_nsec = (deadline.tv_nsec + CHECK_PERIOD_NS) % 1000000000;
		is_running = pthread_timedjoin_np(thread, &error, &deadline) != 0;
		if (request_is_cancelled(request))
			is_cancelled = true;
	}
	job->limits.is_cancelled = NULL;
	return error;
}

static void write_help(struct request *request)
{
	struct answer schema = { 0 };
	query_schema_answer(request->session->answers, false, &schema);
	json_table(request->json, "tables", answer_table(&schema, "tables"), SIZE_MAX);
	answer_deinit(&schema);
	json_array(request->json, "examples");
	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		json_object(request->json, NULL);
		json_text(request->json, "title", examples[i].title);
		json_text(request->json, "query", examples[i].query);
		json_end_object(request->json);
	}
	json_end_array(request->json);
}

static struct error *answer(struct request *request)
{
	const char *query = request_text(request, "query", NULL);
	if (!query) {
		write_help(request);
		return NULL;
	}
	sqlite3_str *text = sqlite3_str_new(NULL);
	struct error *error = expand(text, request, query);
	struct job job = { request->session->answers, sqlite3_str_value(text) ?: "",
			   .limits = { .max_rows = request->max_rows, .max_bytes = MAX_RESULT_BYTES } };
	if (!error)
		error = run_watched(request, &job);
	if (!error) {
		// Columns may share a name, and keys may not.
		struct table *rows = answer_table(&job.result, "rows");
		for (size_t i = 0; i < rows->column_count; i++)
			rows->columns[i].key = string_set_format(&rows->texts, "c%zu", i);
		json_answer(request->json, "answer", &job.result, SIZE_MAX);
	}
	answer_deinit(&job.result);
	sqlite3_free(sqlite3_str_finish(text));
	return error;
}

static void embed_examples(struct embedding *embedding, struct session *session)
{
	embed_plainly(embedding, session);
	for (size_t i = 0; i < COUNT_OF(examples); i++)
		embed(embedding, "query", examples[i].query, NULL);
	embed_left_out(embedding, "SQL queries other than the examples");
}

const struct route sql_route = { "sql", answer, embed_examples };

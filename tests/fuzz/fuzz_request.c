// What the viewer's server reads: the first line names a route, or is a path or a header for the guard, and each later
// one is a parameter, NAME=VALUE.
#include "base/memory.h"
#include "load/load.h"
#include "serve/guard.h"
#include "serve/route.h"

#include <string.h>

static char trace[] =
	"run millicores=2000 period=1ms sampler=perf\n"
	"0ms t1 start\n0ms t1 on cpu=0\n0ms t1 acquire mutex:table site=main\n"
	"1ms t2 start parent=t1\n1ms t2 on cpu=1\n2ms t2 wait lock object=mutex:table stack=worker\n2ms t2 off\n"
	"3ms t1 sample main;work@work.c:3\n6ms t1 release mutex:table site=main\n7ms t2 on cpu=1\n"
	"7ms t2 resume\n7ms t2 enter label=reply\n8ms t2 sample worker\n8ms t2 leave label=reply\n"
	"9ms t2 release mutex:table site=worker\n9ms t2 exit\n10ms t1 exit\n";

static struct session *the_session(void)
{
	static struct model model;
	static struct session session;
	if (!session.model) {
		FILE *file = fmemopen(trace, strlen(trace), "r");
		if (!file || load_file(&model, file, "trace", &(struct load_options){ 0 }))
			abort();
		fclose(file);
		session_init(&session, &model);
	}
	return &session;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	char *text = must_format("%.*s", (int)size_bytes, size_bytes ? (const char *)data : "");
	char *rest = text;
	const char *first = strsep(&rest, "\n");
	guard_allows_headers(first, rest);
	guard_after_token(first, "token");
	parameter_vec parameters = { 0 };
	for (char *value; (value = strsep(&rest, "\n"));) {
		const char *name = strsep(&value, "=");
		vec_push(&parameters, (struct parameter){ name, value ? value : "" });
	}
	// A query may rightly run until it is cancelled.
	const struct route *route = strcmp(first, "sql") != 0 ? route_named(first) : NULL;
	char *json = NULL;
	struct error *error = route ? route_answer(route, the_session(), &parameters, -1, &json) : NULL;
	if (error)
		error_destroy(error);
	else if (route && (*json != '{' || json[strlen(json) - 1] != '}'))
		abort();
	free(json);
	vec_deinit(&parameters);
	free(text);
	return 0;
}

#include "serve/route.h"

#include "analysis/needs.h"
#include "base/memory.h"

#include <string.h>

#define AS_POINTER(name) &name##_route,
const struct route *const routes[] = { TAUT_ROUTES(AS_POINTER) NULL };

const struct route *route_named(const char *name)
{
	const struct route *const *route = routes;
	while (*route && strcmp((*route)->name, name) != 0)
		route++;
	return *route;
}

struct error *route_answer(const struct route *route, struct session *session, const parameter_vec *parameters,
			   int socket, char **json)
{
	vec_each(parameter, parameters)
		if (session->diff && strcmp(parameter->name, "side") == 0 && strcmp(parameter->value, "good") == 0)
			session = session->diff->good;
	struct request request;
	request_init(&request, session, parameters, socket);
	json_object(request.json, NULL);
	struct error *error = needs_check(session->model, route->name);
	if (!error && !request.error)
		error = route->answer(&request);
	json_end_object(request.json);
	if (request.error) {
		if (error)
			error_destroy(error);
		error = request.error;
		request.error = NULL;
	}
	if (!error) {
		const unsigned char *text;
		size_t size_bytes;
		yajl_gen_get_buf(request.json, &text, &size_bytes);
		*json = must_strdup((const char *)text);
	}
	request_deinit(&request);
	return error;
}

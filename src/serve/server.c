#include "serve/server.h"

#include "base/memory.h"
#include "serve/guard.h"
#include "serve/route.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

enum {
	MAX_CONNECTIONS = 128,
	IDLE_SECONDS = 600,
	// It bounds a request's line and headers, and so an SQL query.
	CONNECTION_BYTES = 512 << 10
};

#define JSON_TYPE "application/json"
#define TEXT_TYPE "text/plain; charset=utf-8"

struct reply {
	unsigned status;
	const char *type;
	char *body; // Freed once it is sent.
};

static struct reply refusal(unsigned status, const char *reason)
{
	return (struct reply){ status, TEXT_TYPE, must_format("taut: %s\n", reason) };
}

// A mistyped name or query is an ordinary answer for the page to show, so it is no failure of HTTP.
static struct reply error_reply(struct error *error)
{
	yajl_gen json = yajl_gen_alloc(NULL);
	json_object(json, NULL);
	json_text(json, "error", error->message);
	json_text(json, "remedy", error->remedy);
	json_end_object(json);
	const unsigned char *text;
	size_t size_bytes;
	yajl_gen_get_buf(json, &text, &size_bytes);
	struct reply reply = { MHD_HTTP_OK, JSON_TYPE, must_strdup((const char *)text) };
	yajl_gen_free(json);
	error_destroy(error);
	return reply;
}

static enum MHD_Result add_parameter(void *parameters, enum MHD_ValueKind kind, const char *name, const char *value)
{
	(void)kind;
	vec_push((parameter_vec *)parameters, (struct parameter){ name, value ? value : "" });
	return MHD_YES;
}

static struct reply route_reply(struct server *server, struct MHD_Connection *connection, const struct route *route)
{
	parameter_vec parameters = { 0 };
	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &parameters);
	int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	struct reply reply = { MHD_HTTP_OK, JSON_TYPE, NULL };
	struct error *error = route_answer(route, server->session, &parameters, socket, &reply.body);
	vec_deinit(&parameters);
	return error ? error_reply(error) : reply;
}

static struct reply page_reply(struct server *server)
{
	struct reply reply = { MHD_HTTP_OK, "text/html; charset=utf-8", NULL };
	size_t size_bytes;
	FILE *out = open_memstream(&reply.body, &size_bytes);
	if (!out)
		return refusal(MHD_HTTP_INTERNAL_SERVER_ERROR, "out of memory");
	struct error *error = page_write(out, server->session, false);
	fclose(out);
	if (error) {
		free(reply.body);
		reply = refusal(MHD_HTTP_INTERNAL_SERVER_ERROR, error->message);
		error_destroy(error);
	}
	return reply;
}

static struct reply reply_to(struct server *server, struct MHD_Connection *connection, const char *url,
			     const char *method)
{
	static const char api[] = "/api/";
	if (!guard_allows_headers(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST),
				  MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ORIGIN)))
		return refusal(MHD_HTTP_FORBIDDEN, "only its own page, at 127.0.0.1 or localhost, may ask this server");
	const char *path = guard_after_token(url, server->token.text);
	if (!path)
		return refusal(MHD_HTTP_FORBIDDEN,
			       "open the whole address that taut view printed; it changes at each start");
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0)
		return refusal(MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is answered");
	if (!*path || strcmp(path, "/") == 0)
		return page_reply(server);
	const struct route *route = strncmp(path, api, strlen(api)) == 0 ? route_named(path + strlen(api)) : NULL;
	return route ? route_reply(server, connection, route) : refusal(MHD_HTTP_NOT_FOUND, "there is no such route");
}

static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *url, const char *method,
			      const char *version, const char *upload, size_t *upload_bytes, void **state)
{
	(void)version;
	(void)upload;
	// An answer at the first call, before the request is known to be complete, would close the connection.
	if (!*state || *upload_bytes) {
		*state = server;
		*upload_bytes = 0;
		return MHD_YES;
	}
	struct reply reply = reply_to(server, connection, url, method);
	struct MHD_Response *response =
		MHD_create_response_from_buffer(strlen(reply.body), reply.body, MHD_RESPMEM_MUST_FREE);
	if (!response) {
		free(reply.body);
		return MHD_NO;
	}
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply.type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, "X-Frame-Options", "DENY");
	MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
	enum MHD_Result result = MHD_queue_response(connection, reply.status, response);
	MHD_destroy_response(response);
	return result;
}

// The library would do this too, but not say why it failed.
static struct error *listen_on_loopback(uint16_t *port, int *listener)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(*port),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size_bytes = sizeof address;
	*listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (*listener < 0)
		return error_from_errno(errno, "cannot make a socket");
	if (setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
	    bind(*listener, (struct sockaddr *)&address, size_bytes) != 0 || listen(*listener, SOMAXCONN) != 0 ||
	    getsockname(*listener, (struct sockaddr *)&address, &size_bytes) != 0) {
		struct error *error = error_from_errno(errno, "cannot listen on port %u of 127.0.0.1", *port);
		close(*listener);
		return error_with_remedy(error, "choose another with --port, or leave that out for any free one");
	}
	*port = ntohs(address.sin_port);
	return NULL;
}

struct error *server_init(struct server *server, struct session *session, uint16_t port)
{
	*server = (struct server){ .session = session, .port = port };
	int listener = -1;
	struct error *error = secret_init(&server->token);
	if (!error)
		error = listen_on_loopback(&server->port, &listener);
	if (error)
		return error;
	server->daemon =
		MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL,
				 NULL, handle, server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
				 (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
				 MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES, MHD_OPTION_END);
	if (!server->daemon)
		return error_from_errno(errno, "cannot start the server");
	snprintf(server->address, sizeof server->address, "http://127.0.0.1:%u/%s/", server->port, server->token.text);
	return NULL;
}

void server_deinit(struct server *server)
{
	MHD_stop_daemon(server->daemon);
}

#include "serve/guard.h"

#include "base/memory.h"

#include <string.h>

static bool is_loopback(const char *host)
{
	static const char *const names[] = { "127.0.0.1", "localhost", "[::1]" };
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		size_t length = strlen(names[i]);
		if (strncasecmp(host, names[i], length) != 0)
			continue;
		const char *port = host + length;
		return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
	}
	return false;
}

bool guard_allows_headers(const char *host, const char *origin)
{
	static const char scheme[] = "http://";
	if (!host || !is_loopback(host))
		return false;
	return !origin ||
	       (strncmp(origin, scheme, strlen(scheme)) == 0 && strcasecmp(origin + strlen(scheme), host) == 0);
}

const char *guard_after_token(const char *path, const char *token)
{
	size_t length = strlen(token);
	if (*path != '/' || strlen(path) <= length)
		return NULL;
	volatile unsigned char difference = 0;
	for (size_t i = 0; i < length; i++)
		difference |= (unsigned char)(path[1 + i] ^ token[i]);
	const char *rest = path + 1 + length;
	return !difference && (!*rest || *rest == '/') ? rest : NULL;
}

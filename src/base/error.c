#include "base/error.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static struct error *error_owning(char *message)
{
	struct error *error = must_calloc(1, sizeof *error);
	error->message = message;
	return error;
}

struct error *error_create(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *message = must_vformat(format, arguments);
	va_end(arguments);
	return error_owning(message);
}

void error_destroy(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error->remedy);
	free(error);
}

struct error *error_from_errno(int number, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *action = must_vformat(format, arguments);
	va_end(arguments);
	struct error *error = error_owning(must_format("%s: %s", action, strerror(number)));
	free(action);
	return error;
}

struct error *error_with_remedy(struct error *error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *remedy = must_vformat(format, arguments); // The old one may be among the arguments.
	va_end(arguments);
	free(error->remedy);
	error->remedy = remedy;
	return error;
}

struct error *error_as_usage(struct error *error)
{
	error->is_usage = true;
	return error;
}

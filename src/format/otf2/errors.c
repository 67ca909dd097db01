#include "format/otf2/errors.h"

#include <otf2/otf2.h>
#include <stdio.h>

static _Thread_local char first[512];

static __attribute__((format(printf, 6, 0))) OTF2_ErrorCode keep(void *context, const char *file, uint64_t line,
								 const char *function, OTF2_ErrorCode code,
								 const char *format, va_list arguments)
{
	(void)context, (void)file, (void)line, (void)function;
	char details[400] = "";
	if (format)
		vsnprintf(details, sizeof details, format, arguments);
	if (!*first)
		snprintf(first, sizeof first, "%.100s: %s", OTF2_Error_GetDescription(code), details);
	return code;
}

void otf2_errors_catch(void)
{
	*first = '\0';
	OTF2_Error_RegisterCallback(keep, NULL);
}

bool otf2_errors_happened(void)
{
	return *first;
}

const char *otf2_errors_first(void)
{
	return *first ? first : "the library gives no cause";
}

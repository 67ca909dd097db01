// The attributes of a tag in HotSpot's log, as Expat lists them. A missing one is empty, or 0.
#pragma once

#include "base/memory.h"
#include "base/string_set.h"
#include "record/java/names.h"

#include <stdlib.h>
#include <string.h>

static inline const char *text_of(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (strcmp(*attributes, name) == 0)
			return attributes[1];
	return "";
}

static inline int64_t number_of(const char **attributes, const char *name)
{
	return strtoll(text_of(attributes, name), NULL, 0);
}

static inline uint64_t count_of(const char **attributes, const char *name)
{
	int64_t number = number_of(attributes, name);
	return (uint64_t)MAX(number, 0);
}

// A name of Java's, kept in `texts`.
static inline const char *name_of(struct string_set *texts, const char **attributes, const char *name)
{
	char *copy = must_strdup(text_of(attributes, name));
	const char *text = string_set_intern(texts, java_name_unescape(copy));
	free(copy);
	return text;
}

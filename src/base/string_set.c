#include "base/string_set.h"

#include "base/memory.h"

#include <string.h>

void string_set_deinit(struct string_set *set)
{
	vec_each(text, &set->texts)
		free(*text);
	vec_deinit(&set->texts);
	map_deinit(&set->by_hash);
}

size_t string_set_index(struct string_set *set, const char *text)
{
	uint64_t hash = 0xcbf29ce484222325U; // FNV-1a.
	for (const char *at = text; *at; at++)
		hash = (hash ^ (unsigned char)*at) * 0x100000001b3U;
	uint64_t rivals = 0;
	for (uint64_t found; (found = map_get(&set->by_hash, hash, rivals)); rivals++)
		if (strcmp(set->texts.items[found - 1], text) == 0)
			return found - 1;
	vec_push(&set->texts, must_strdup(text));
	map_set(&set->by_hash, hash, rivals, set->texts.count);
	return set->texts.count - 1;
}

const char *string_set_intern(struct string_set *set, const char *text)
{
	size_t index = string_set_index(set, text);
	return set->texts.items[index];
}

const char *string_set_format(struct string_set *set, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	const char *stored = string_set_intern(set, text);
	free(text);
	return stored;
}

#include "model/names.h"

#include "base/memory.h"
#include "base/nearest.h"
#include "base/vec.h"

#include <string.h>

size_t name_distance(const char *wanted, const char *name)
{
	size_t distance = edit_distance(wanted, name);
	return strcasestr(name, wanted) ? distance / 16 : distance;
}

void shortlist_deinit(struct shortlist *shortlist)
{
	for (size_t i = 0; i < SHORTLIST_LENGTH; i++)
		free(shortlist->names[i]);
}

void shortlist_offer_at(struct shortlist *shortlist, const char *name, size_t distance)
{
	size_t at = 0;
	for (; at < SHORTLIST_LENGTH && shortlist->names[at] && shortlist->distances[at] <= distance; at++)
		if (strcmp(shortlist->names[at], name) == 0)
			return;
	if (at == SHORTLIST_LENGTH || !*name)
		return;
	free(shortlist->names[SHORTLIST_LENGTH - 1]);
	for (size_t i = SHORTLIST_LENGTH - 1; i > at; i--) {
		shortlist->names[i] = shortlist->names[i - 1];
		shortlist->distances[i] = shortlist->distances[i - 1];
	}
	shortlist->names[at] = must_strdup(name);
	shortlist->distances[at] = distance;
}

void shortlist_offer(struct shortlist *shortlist, const char *name)
{
	shortlist_offer_at(shortlist, name, name_distance(shortlist->wanted, name));
}

char *shortlist_text(const struct shortlist *shortlist)
{
	char *list = must_strdup("");
	for (size_t i = 0; i < SHORTLIST_LENGTH && shortlist->names[i]; i++) {
		char *longer = must_format("%s%s%s", list, i ? ", " : "", shortlist->names[i]);
		free(list);
		list = longer;
	}
	return list;
}

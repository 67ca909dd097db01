// The classes, types and methods that a task in HotSpot's log knows by number. Few are ever asked for, so each one's
// tag is parsed only then. All zeros is an empty list. Texts last until identities_deinit(), and are empty for unknown
// ids.
#pragma once

#include "base/cursor.h"
#include "base/string_set.h"

#include <expat.h>

struct identity {
	struct cursor tag;
	const char *name;      // NULL until the tag has been parsed.
	const char *arguments; // The numbers of their types.
	uint64_t holder, result;
};

struct identities {
	XML_Parser parser;
	VEC(struct identity) all;
	struct map numbers; // By id.
	struct identity parsed;
	struct string_set texts;
};

void identities_deinit(struct identities *identities);
// A new task begins.
void identities_clear(struct identities *identities);
// The bytes must last until the next task.
void identities_add(struct identities *identities, struct cursor tag);

const char *identities_name(struct identities *identities, uint64_t id);
// Of a method: the name of its class, and as in "java.lang.String charAt (I)C".
const char *identities_holder(struct identities *identities, uint64_t id);
const char *identities_signature(struct identities *identities, uint64_t id);

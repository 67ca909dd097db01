#include "format/shapes.h"

#include <string.h>

_Static_assert(sizeof(const char *) == sizeof(uint64_t), "every field must be one word");

// clang-format off
#define AS_NAME(constant, name) name,
#define ENUMERATION(name, LIST, count) { name, 0, (const char *const[]){ LIST(AS_NAME) }, count }

const struct type_shape type_shapes[FIELD_TYPE_COUNT] = {
	[FIELD_NUMBER]      = { .name = "whole number" },
	[FIELD_DURATION]    = { .name = "time" },
	[FIELD_REAL]        = { .name = "number" },
	[FIELD_TEXT]        = { .name = "text" },
	[FIELD_FLAG]        = { .name = "flag" },
	[FIELD_ADDRESS]     = { .name = "address" },
	[FIELD_THREAD]      = { .name = "thread", .prefix = 't' },
	[FIELD_OBJECT]      = { .name = "object", .prefix = 'o' },
	[FIELD_MODULE]      = { .name = "module", .prefix = 'm' },
	[FIELD_FRAME]       = { .name = "frame",  .prefix = 'f' },
	[FIELD_STACK]       = { .name = "stack",  .prefix = 's' },
	[FIELD_SAMPLER]     = ENUMERATION("sampler",        TAUT_SAMPLERS,     SAMPLER_COUNT),
	[FIELD_OBJECT_KIND] = ENUMERATION("kind of object", TAUT_OBJECT_KINDS, OBJECT_KIND_COUNT),
	[FIELD_CALL]        = ENUMERATION("call",           TAUT_CALLS,        CALL_COUNT),
	[FIELD_STATUS]      = ENUMERATION("status",         TAUT_STATUSES,     STATUS_COUNT),
	[FIELD_HINT]        = ENUMERATION("hint",           TAUT_HINTS,        HINT_COUNT),
	[FIELD_NAMING]      = ENUMERATION("source of names", TAUT_NAMINGS,     NAMING_COUNT),
	[FIELD_PATTERN]     = ENUMERATION("pattern",        TAUT_PATTERNS,     PATTERN_COUNT),
	[FIELD_ACT]         = ENUMERATION("act",            TAUT_ACTS,         ACT_COUNT),
	[FIELD_ROLE]        = ENUMERATION("role",           TAUT_ROLES,        VARIABLE_ROLE_COUNT),
	[FIELD_SORT]        = ENUMERATION("sort of number", TAUT_SORTS,        SORT_COUNT),
	[FIELD_PRESENCE]    = ENUMERATION("presence",       TAUT_PRESENCES,    PRESENCE_COUNT),
	[FIELD_TASK_KIND]   = ENUMERATION("kind of task",   TAUT_TASK_KINDS,   TASK_KIND_COUNT),
	[FIELD_SYNC]        = ENUMERATION("kind of sync",   TAUT_SYNCS,        SYNC_COUNT),
	[FIELD_TIE]         = ENUMERATION("kind of tie",    TAUT_TIES,         TIE_COUNT),
	[FIELD_REACH]       = ENUMERATION("reach",          TAUT_REACHES,      DATA_REACH_COUNT),
};

#define AS_FIELD(type, name) { #name, FIELD_##type },
#define AS_SHAPE(number, NAME, name, scope) \
	[number] = { #name, SCOPE_##scope, sizeof(struct record_##name) / sizeof(uint64_t), { FIELDS_##name(AS_FIELD) } },

const struct record_shape record_shapes[RECORD_KIND_LIMIT] = { TAUT_RECORDS(AS_SHAPE) };
// clang-format on

bool shape_is_definition(const struct record_shape *shape)
{
	return shape->scope == SCOPE_TRACE && shape->field_count && strcmp(shape->fields[0].name, "id") == 0 &&
	       shape->fields[0].type != FIELD_NUMBER;
}

bool enumeration_parse(enum field_type type, const char *name, uint64_t *value)
{
	for (size_t i = 0; i < type_shapes[type].value_count; i++) {
		if (strcasecmp(type_shapes[type].values[i], name) == 0) {
			*value = i;
			return true;
		}
	}
	return false;
}

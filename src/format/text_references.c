#include "format/text_references.h"

#include "base/memory.h"

#include <string.h>

#define DEFAULT_MODULE "program"

enum {
	// Shorthand has no addresses, so each function is given a range of this size.
	FUNCTION_BYTES = 1 << 16
};

void text_references_deinit(struct text_references *references)
{
	map_deinit(&references->by_number);
	string_set_deinit(&references->names);
	map_deinit(&references->by_name);
	map_deinit(&references->functions);
	map_deinit(&references->stacks);
	vec_deinit(&references->object_kinds);
	error_destroy(references->handler_error);
}

static void emit(struct text_references *references, struct record record)
{
	const struct record_shape *shape = &record_shapes[record.kind];
	for (size_t i = 0; i < shape->field_count; i++)
		if (shape->fields[i].type == FIELD_TEXT && !record.words[i])
			record.words[i] = text_as_word("");
	if (!references->handler_error)
		references->handler_error = references->handler(references->context, &record);
}

// Finds the id under a key, or gives it the next one and returns true.
static bool is_new(struct text_references *references, enum field_type type, struct map *map, uint64_t a, uint64_t b,
		   uint64_t *id)
{
	*id = map_get(map, a, b);
	if (*id)
		return false;
	*id = ++references->defined[type];
	map_set(map, a, b, *id);
	return true;
}

static bool is_new_name(struct text_references *references, enum field_type type, uint64_t within, const char *name,
			uint64_t *id)
{
	return is_new(references, type, &references->by_name, map_pair(type, (uint32_t)within),
		      string_set_index(&references->names, name), id);
}

static uint64_t module_named(struct text_references *references, const char *name)
{
	uint64_t id;
	if (is_new_name(references, FIELD_MODULE, 0, name, &id)) {
		bool is_program = strcmp(name, DEFAULT_MODULE) == 0;
		emit(references, (struct record){ .kind = RECORD_MODULE,
						  .module = { .id = id, .path = name, .is_program = is_program } });
		emit(references,
		     (struct record){ .kind = RECORD_NAMING, .naming = { .module = id, .source = NAMING_LINES } });
	}
	return id;
}

// Cuts "@file:line" or "@file" off a function's name.
static struct error *take_place(char *text, struct record_symbol *symbol)
{
	char *at = strchr(text, '@');
	if (!at)
		return NULL;
	*at = '\0';
	symbol->file = at + 1;
	char *colon = strrchr(at + 1, ':');
	if (!colon)
		return NULL;
	*colon = '\0';
	return value_parse(FIELD_NUMBER, colon + 1, &symbol->line);
}

// [module!]function[@file[:line]]. A function given as 0x1200 has no name, and starts at that address.
static struct error *frame_named(struct text_references *references, char *text, uint64_t *id)
{
	char *bang = strchr(text, '!');
	bool has_module = bang && !memmem(text, (size_t)(bang - text), "operator", strlen("operator"));
	if (has_module)
		*bang = '\0';
	char *name = has_module ? bang + 1 : text;
	if (!*text || !*name || *name == '@')
		return error_with_remedy(error_create("a function or its module has no name"),
					 "write a stack as in main;work@work.c:12;libc.so.6!read");
	uint64_t module = module_named(references, has_module ? text : DEFAULT_MODULE);
	if (!is_new_name(references, FIELD_FRAME, module, name, id))
		return NULL;
	struct record_symbol symbol = { .frame = *id };
	struct error *error = take_place(name, &symbol);
	if (!error && strncmp(name, "0x", 2) == 0) {
		error = value_parse(FIELD_ADDRESS, name, &symbol.start);
	} else {
		symbol.function = name;
		symbol.start = (uint64_t)FUNCTION_BYTES *
			       map_number(&references->functions, module, string_set_index(&references->names, name));
	}
	if (error)
		return error;
	uint64_t address = symbol.start + *id % FUNCTION_BYTES;
	emit(references,
	     (struct record){ .kind = RECORD_FRAME, .frame = { .id = *id, .module = module, .address = address } });
	emit(references, (struct record){ .kind = RECORD_SYMBOL, .symbol = symbol });
	return NULL;
}

// Frames between semicolons, outermost first. "...;" in front marks a stack that was cut.
static struct error *stack_named(struct text_references *references, char *text, uint64_t *id)
{
	bool is_cut = strncmp(text, "...;", strlen("...;")) == 0;
	text += is_cut ? strlen("...;") : 0;
	*id = 0;
	for (char *name; (name = strsep(&text, ";")); is_cut = false) {
		uint64_t caller = *id;
		uint64_t frame = 0;
		struct error *error = frame_named(references, name, &frame);
		if (error)
			return error;
		if (is_new(references, FIELD_STACK, &references->stacks, map_pair((uint32_t)caller, (uint32_t)frame),
			   is_cut, id))
			emit(references,
			     (struct record){
				     .kind = RECORD_STACK,
				     .stack = { .id = *id, .caller = caller, .frame = frame, .cut = is_cut } });
	}
	return NULL;
}

// kind:name. A field that is called after a kind, such as `label`, takes the name alone.
static struct error *object_named(struct text_references *references, const char *field_name, char *text, uint64_t *id)
{
	uint64_t kind;
	char *colon = strchr(text, ':');
	const char *name = text;
	if (enumeration_parse(FIELD_OBJECT_KIND, field_name, &kind)) {
		if (colon == text + strlen(field_name) && strncasecmp(text, field_name, strlen(field_name)) == 0)
			name = colon + 1;
	} else if (colon) {
		*colon = '\0';
		name = colon + 1;
		struct error *error = value_parse(FIELD_OBJECT_KIND, text, &kind);
		if (error)
			return error;
	} else {
		return error_with_remedy(error_create("'%.80s' is not an object", text),
					 "write its id, as in o1, or its kind and name, as in mutex:table");
	}
	if (is_new_name(references, FIELD_OBJECT, kind, name, id)) {
		vec_extend(&references->object_kinds, *id + 1);
		references->object_kinds.items[*id] = (uint32_t)kind;
		emit(references,
		     (struct record){ .kind = RECORD_OBJECT, .object = { .id = *id, .kind = kind, .name = name } });
	}
	return NULL;
}

struct error *text_references_use(struct text_references *references, const struct field *field, struct word word,
				  uint64_t *id)
{
	uint64_t number;
	if (!word.is_quoted && reference_parse(field->type, word.value, &number)) {
		*id = map_get(&references->by_number, field->type, number);
		if (*id)
			return NULL;
		return error_with_remedy(error_create("%.80s is not defined", word.value),
					 "put '%s id=%.80s ...' on an earlier line, or quote it if it is a name",
					 type_shapes[field->type].name, word.value);
	}
	struct error *error = value_parse(FIELD_TEXT, word.value, &number);
	if (error)
		return error;
	switch (field->type) {
	case FIELD_MODULE:
		*id = module_named(references, word.value);
		return NULL;
	case FIELD_FRAME:
		if (strchr(word.value, ';'))
			return error_with_remedy(error_create("%s is one function, not a stack", field->name),
						 "give the innermost function alone");
		return frame_named(references, word.value, id);
	case FIELD_STACK:
		return stack_named(references, word.value, id);
	default:
		return object_named(references, field->name, word.value, id);
	}
}

// Lets shorthand name a module that was defined in full.
static void name_module(struct text_references *references, const struct record_module *module)
{
	const char *names[] = { module->path, basename(module->path), module->is_program ? DEFAULT_MODULE : "" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		map_set(&references->by_name, map_pair(FIELD_MODULE, 0), string_set_index(&references->names, names[i]),
			module->id);
}

struct error *text_references_define(struct text_references *references, struct word id, struct record *record)
{
	const struct record_shape *shape = &record_shapes[record->kind];
	enum field_type type = shape->fields[0].type;
	uint64_t number = 0;
	if (id.value && !id.is_quoted && reference_parse(type, id.value, &number) && number && number != UINT64_MAX) {
		if (!is_new(references, type, &references->by_number, type, number, &record->words[0]) &&
		    type != FIELD_OBJECT)
			return error_with_remedy(error_create("%.80s is defined twice", id.value),
						 "give it a new number");
		if (type == FIELD_MODULE)
			name_module(references, &record->module);
		return NULL;
	}
	if (!id.value || type != FIELD_OBJECT)
		return error_with_remedy(error_create("this %s has no valid id", shape->name),
					 "write one such as id=%c1", type_shapes[type].prefix);
	// This adds to an object that shorthand defines: object id=pipe:input capacity=65536.
	struct error *error = object_named(references, "id", id.value, &record->object.id);
	if (!error)
		record->object.kind = references->object_kinds.items[record->object.id];
	return error;
}

#include "load/formats/import.h"

#include "base/memory.h"
#include "format/writer.h"

#include <inttypes.h>
#include <string.h>

void import_init(struct import *import, struct input *input, record_handler *handler, void *context)
{
	*import = (struct import){ .input = input, .handler = handler, .context = context, .source.unit = "" };
	vec_extend(&import->depths, 1);
}

void import_deinit(struct import *import)
{
	free(import->cut_warning);
	string_set_deinit(&import->texts);
	map_deinit(&import->modules);
	map_deinit(&import->frames);
	map_deinit(&import->stacks);
	map_deinit(&import->objects);
	vec_deinit(&import->depths);
}

void import_fail(struct import *import, uint64_t line, const char *remedy, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *cause = must_vformat(format, arguments);
	va_end(arguments);
	const char *name = import->input->name;
	struct error *error =
		line ? error_create("%s:%" PRIu64 ": %s", name, line, cause) : error_create("%s: %s", name, cause);
	input_fail(import->input, error_with_remedy(error, "%s", remedy));
	free(cause);
}

void import_warn(struct import *import, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	import_put(import, (struct record){ RECORD_NOTE, .note.text = text });
	free(text);
}

void import_cut_short(struct import *import, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *how = must_vformat(format, arguments);
	va_end(arguments);
	if (!import->cut_warning)
		import->cut_warning =
			must_format("%s seems cut short: %s; what came before is used", import->input->name, how);
	free(how);
}

void import_put(struct import *import, struct record record)
{
	struct error *error = import_has_failed(import) ? NULL : import->handler(import->context, &record);
	if (error)
		input_fail(import->input, error);
}

void import_put_source(struct import *import)
{
	import_put(import, (struct record){ RECORD_SOURCE, .source = import->source });
}

// No longer than a record's text may be.
static const char *keep(struct import *import, const char *text)
{
	if (!text)
		return "";
	return strnlen(text, TRACE_MAX_TEXT_BYTES) < TRACE_MAX_TEXT_BYTES
		       ? string_set_intern(&import->texts, text)
		       : string_set_format(&import->texts, "%.*s", TRACE_MAX_TEXT_BYTES, text);
}

static bool is_program(const char *path)
{
	return *path != '[' && !strstr(path, ".so") && strcmp(path, "MPI") != 0;
}

static uint32_t module_of(struct import *import, const char *path)
{
	path = path && *path ? keep(import, path) : NULL;
	size_t count = import->modules.count;
	uint32_t number = map_number(&import->modules, (uintptr_t)path, 0);
	if (number > count)
		import_put(import, (struct record){ RECORD_MODULE, .module = { number, path ? path : "program", "",
									       !path || is_program(path) } });
	return number;
}

uint32_t import_frame(struct import *import, struct import_place place)
{
	const char *function = keep(import, *place.function ? place.function : "[unnamed]");
	const char *file = keep(import, place.file);
	uint32_t module = module_of(import, place.module);
	size_t count = import->frames.count;
	uint32_t number = map_number(&import->frames, (uintptr_t)function,
				     map_hash((uintptr_t)file, map_pair(module, (uint32_t)place.line)));
	if (number > count) {
		import_put(import, (struct record){ RECORD_FRAME, .frame = { .id = number, .module = module } });
		import_put(import,
			   (struct record){ RECORD_SYMBOL, .symbol = { number, function, file, .line = place.line } });
	}
	return number;
}

uint32_t import_stack(struct import *import, uint32_t caller, uint32_t frame)
{
	if (import->depths.items[caller] == IMPORT_MAX_DEPTH) {
		import_fail(import, import->input->line,
			    "taut reads none deeper; check that each beginning has its end",
			    "frames or slices are nested more than %d deep", IMPORT_MAX_DEPTH);
		return caller;
	}
	uint32_t number = map_number(&import->stacks, caller, frame);
	if (number == import->depths.count) {
		vec_push(&import->depths, import->depths.items[caller] + 1);
		import_put(import, (struct record){ RECORD_STACK, .stack = { number, caller, .frame = frame } });
	}
	return number;
}

static uint32_t object_of(struct import *import, enum object_kind kind, const char *name)
{
	name = keep(import, *name ? name : "[unnamed]");
	size_t count = import->objects.count;
	uint32_t number = map_number(&import->objects, (uintptr_t)name, kind);
	if (number > count)
		import_put(import, (struct record){ RECORD_OBJECT, .object = { number, kind, .name = name } });
	return number;
}

uint32_t import_label(struct import *import, const char *name)
{
	return object_of(import, OBJECT_LABEL, name);
}

uint32_t import_routine(struct import *import, const char *name)
{
	return object_of(import, OBJECT_ROUTINE, name);
}

static bool is_digit_at(const char *at, const char *end)
{
	return at < end && *at >= '0' && *at <= '9';
}

static bool take_sign(const char **at, const char *end)
{
	bool is_negative = *at < end && **at == '-';
	*at += is_negative || (*at < end && **at == '+');
	return is_negative;
}

bool decimal_parse(const char *text, size_t size_bytes, int shift, int64_t *value)
{
	const uint64_t limit = UINT64_C(1) << 62;
	const char *end = text + size_bytes;
	bool is_negative = take_sign(&text, end);
	uint64_t digits = 0;
	int64_t power = shift;
	bool has_digits = false;
	for (bool is_fraction = false; is_digit_at(text, end) || (text < end && *text == '.' && !is_fraction); text++) {
		if (*text == '.') {
			is_fraction = true;
			continue;
		}
		has_digits = true;
		bool fits = digits < UINT64_MAX / 10 - 1;
		digits = fits ? 10 * digits + (uint64_t)(*text - '0') : digits;
		power += !fits - is_fraction;
	}
	if (text + 1 < end && (*text == 'e' || *text == 'E')) {
		text++;
		bool is_down = take_sign(&text, end);
		int exponent = 0;
		for (has_digits &= text < end; is_digit_at(text, end); text++)
			exponent = MIN(10 * exponent + *text - '0', 1000);
		power += is_down ? -exponent : exponent;
	}
	for (; power > 0 && digits && digits < limit; power--)
		digits = digits > limit / 10 ? limit : 10 * digits;
	for (; power < 0 && digits; power++)
		digits = digits / 10 + (power == -1 && digits % 10 >= 5);
	*value = (is_negative ? -1 : 1) * (int64_t)MIN(digits, limit);
	return has_digits && text == end && digits < limit;
}

// pprof's profile.proto. Its default type of sample is the weight.
#include "base/cursor.h"
#include "base/memory.h"
#include "load/formats/weights.h"
#include "model/code.h"
#include "pprof.pb-c.h"

#include <inttypes.h>
#include <regex.h>
#include <string.h>

#define DAMAGED "write the profile again"

enum {
	MAX_PROFILE_BYTES = 256 << 20,
	MAX_GROWTH = 24, // A real profile takes some ten times its size once it is decoded.
	LAST_FIELD = 15
};

// One of a location's functions.
struct inlined {
	uint32_t frame;
	bool is_dropped;
};

struct pprof {
	struct import *import;
	const Pprof__Profile *profile;
	struct map mappings, functions; // From an id to the index, plus one.
	struct map locations;           // From an id to the first of its frames plus one, and their number.
	VEC(struct inlined) frames;     // The outermost of each location first.
	regex_t drop, keep;
	bool drops, keeps;
};

// Steps over whole fields of a Profile. Returns false at one that no profile has.
static bool step_over_fields(struct cursor *cursor, size_t *whole_bytes, unsigned *seen)
{
	size_t size_bytes = cursor->left_bytes;
	for (*whole_bytes = 0; cursor->left_bytes; *whole_bytes = size_bytes - cursor->left_bytes) {
		uint64_t tag = cursor_uleb(cursor), field = tag >> 3;
		bool has_length = (tag & 7) == 2;
		bool needs_length = field <= 6 || field == 11;
		if (!cursor->overrun &&
		    (!field || (tag & 5) || (field <= LAST_FIELD && field != 13 && has_length != needs_length)))
			return false;
		uint64_t value = cursor_uleb(cursor);
		cursor_take(cursor, has_length ? value : 0);
		if (cursor->overrun)
			break;
		*seen |= 1U << MIN(field, LAST_FIELD + 1);
	}
	return true;
}

static bool recognises(const char *head, size_t size_bytes)
{
	struct cursor cursor = cursor_over(head, MIN(size_bytes, 256));
	size_t whole_bytes;
	unsigned seen = 0;
	bool is_binary = false;
	for (size_t i = 0; i < MIN(size_bytes, 256); i++)
		is_binary |= (unsigned char)head[i] < '\t';
	return is_binary && step_over_fields(&cursor, &whole_bytes, &seen) && seen && !(seen >> (LAST_FIELD + 1));
}

static const char *string_at(struct pprof *pprof, int64_t index)
{
	if ((uint64_t)index < pprof->profile->n_string_table)
		return pprof->profile->string_table[index];
	import_fail(pprof->import, 0, DAMAGED, "it names string %" PRId64 ", but has only %zu", index,
		    pprof->profile->n_string_table);
	return "";
}

static uint64_t look_up(struct pprof *pprof, const struct map *map, uint64_t id, const char *kind)
{
	uint64_t found = map_get(map, id, 0);
	if (!found)
		import_fail(pprof->import, 0, DAMAGED, "it names %s %" PRIu64 ", which it does not define", kind, id);
	return found;
}

// glibc takes exponential time to compile repeated repetitions, which no real pattern has.
static bool compile(struct pprof *pprof, regex_t *regex, const char *pattern)
{
	if (!*pattern)
		return false;
	size_t repeats = 0;
	bool is_plain = strlen(pattern) < 4096 && !strchr(pattern, '{');
	for (const char *at = pattern; *at; at++) {
		repeats += *at == '+';
		is_plain &= !(strchr(")*+?(|", *at) && at[1] && strchr("*+", at[1])) &&
			    !(strchr("*+?", *at) && at[1] == '?') &&
			    !(*at == '\\' && !strchr(".[]()*+?|\\/:$^", at[1])) && strncmp(at, "()", 2) != 0;
	}
	char *whole = must_format("^(%s)$", pattern);
	bool is_compiled = is_plain && repeats < 64 && regcomp(regex, whole, REG_EXTENDED | REG_NOSUB) == 0;
	if (!is_compiled)
		import_warn(pprof->import,
			    "the profile's pattern for trimming stacks is not one that taut can use, so it is ignored");
	free(whole);
	return is_compiled;
}

// The patterns are for names without their parameters.
static bool is_dropped(const struct pprof *pprof, const char *name)
{
	if (!pprof->drops)
		return false;
	char *bare = must_format("%.*s", (int)MIN(strcspn(name, "("), 1024), name);
	bool is_matched = regexec(&pprof->drop, bare, 0, NULL, 0) == 0 &&
			  !(pprof->keeps && regexec(&pprof->keep, bare, 0, NULL, 0) == 0);
	free(bare);
	return is_matched;
}

static void add_location(struct pprof *pprof, const Pprof__Location *location)
{
	const Pprof__Profile *profile = pprof->profile;
	uint64_t number = map_get(&pprof->mappings, location->mapping_id, 0);
	const Pprof__Mapping *mapping = number ? profile->mapping[number - 1] : NULL;
	const char *module = mapping ? string_at(pprof, mapping->filename) : "";
	char *address = must_format("%s%s0x%" PRIx64, path_leaf(module), *module ? "+" : "",
				    location->address + (*module ? mapping->file_offset - mapping->memory_start : 0));
	size_t first = pprof->frames.count;
	for (size_t i = MAX(location->n_line, 1); i--;) {
		struct import_place place = { .function = "", .module = module };
		if (location->n_line &&
		    (number = look_up(pprof, &pprof->functions, location->line[i]->function_id, "function"))) {
			const Pprof__Function *function = profile->function[number - 1];
			place.function = string_at(pprof, function->name ? function->name : function->system_name);
			place.file = string_at(pprof, function->filename);
			place.line = (uint64_t)MAX(location->line[i]->line, 0);
		}
		place.function = *place.function ? place.function : address;
		vec_push(&pprof->frames,
			 (struct inlined){ import_frame(pprof->import, place), is_dropped(pprof, place.function) });
	}
	map_set(&pprof->locations, location->id, 0,
		map_pair((uint32_t)first + 1, (uint32_t)(pprof->frames.count - first)));
	free(address);
}

// A frame that is dropped takes all beneath it along, unless nothing would be left.
static uint32_t stack_of(struct pprof *pprof, const Pprof__Sample *sample)
{
	struct import *import = pprof->import;
	uint32_t stack = 0;
	bool has_kept = false;
	for (size_t i = sample->n_location_id; i-- && !import_has_failed(import);) {
		uint64_t range = look_up(pprof, &pprof->locations, sample->location_id[i], "location");
		size_t first = (range >> 32) - 1, end = MIN(first + (uint32_t)range, pprof->frames.count);
		for (size_t at = first; at < end && pprof->frames.items && !import_has_failed(import); at++) {
			const struct inlined *inlined = &pprof->frames.items[at];
			if (inlined->is_dropped && has_kept)
				return stack;
			has_kept |= !inlined->is_dropped;
			stack = import_stack(import, stack, inlined->frame);
		}
	}
	return stack ? stack
		     : import_stack(import, 0, import_frame(import, (struct import_place){ .function = "[unknown]" }));
}

static size_t default_type(struct pprof *pprof)
{
	const Pprof__Profile *profile = pprof->profile;
	const char *wanted = string_at(pprof, profile->default_sample_type);
	for (size_t i = 0; *wanted && i < profile->n_sample_type; i++)
		if (strcmp(string_at(pprof, profile->sample_type[i]->type), wanted) == 0)
			return i;
	return profile->n_sample_type - 1;
}

static void add_samples(struct pprof *pprof)
{
	const Pprof__Profile *profile = pprof->profile;
	struct import *import = pprof->import;
	size_t type = default_type(pprof);
	struct weights weights = { 0 };
	size_t negative = 0;
	for (size_t i = 0; i < profile->n_sample && !import_has_failed(import); i++) {
		const Pprof__Sample *sample = profile->sample[i];
		if (sample->n_value != profile->n_sample_type)
			import_fail(import, 0, DAMAGED, "sample %zu has %zu values for %zu types", i + 1,
				    sample->n_value, profile->n_sample_type);
		else if (sample->value[type] > 0)
			weights_add(&weights, stack_of(pprof, sample), (double)sample->value[type]);
		else
			negative += sample->value[type] < 0;
	}
	if (negative)
		import_warn(import,
			    "samples with a negative weight (%zu), as in a difference of profiles, are left out",
			    negative);
	const char *name = string_at(pprof, profile->sample_type[type]->type);
	const char *unit = string_at(pprof, profile->sample_type[type]->unit);
	if (strcmp(unit, "nanoseconds") == 0 && strcmp(name, "cpu") != 0)
		import_warn(import, "the profile's times are of the type \"%.80s\", not time on a core", name);
	if (strcmp(unit, "nanoseconds") == 0)
		unit = "";
	else if (!*unit || strcmp(unit, "count") == 0)
		unit = string_set_format(&import->texts, "%.80s", *name ? name : "counts");
	else
		unit = string_set_format(&import->texts, "%.80s of %.80s", unit, name);
	weights_finish(&weights, import, unit);
}

static void translate(struct import *import, const Pprof__Profile *profile)
{
	struct pprof pprof = { .import = import, .profile = profile };
	pprof.drops = compile(&pprof, &pprof.drop, string_at(&pprof, profile->drop_frames));
	pprof.keeps = compile(&pprof, &pprof.keep, string_at(&pprof, profile->keep_frames));
	for (size_t i = 0; i < profile->n_mapping; i++)
		map_set(&pprof.mappings, profile->mapping[i]->id, 0, i + 1);
	for (size_t i = 0; i < profile->n_function; i++)
		map_set(&pprof.functions, profile->function[i]->id, 0, i + 1);
	for (size_t i = 0; i < profile->n_location && !import_has_failed(import); i++)
		add_location(&pprof, profile->location[i]);
	add_samples(&pprof);
	if (pprof.drops)
		regfree(&pprof.drop);
	if (pprof.keeps)
		regfree(&pprof.keep);
	map_deinit(&pprof.mappings);
	map_deinit(&pprof.functions);
	map_deinit(&pprof.locations);
	vec_deinit(&pprof.frames);
}

static void *allocate(void *left_bytes, size_t size_bytes)
{
	*(int64_t *)left_bytes -= (int64_t)size_bytes;
	return *(int64_t *)left_bytes < 0 ? NULL : malloc(size_bytes);
}

static void release(void *left_bytes, void *block)
{
	(void)left_bytes;
	free(block);
}

static void read_pprof(struct import *import)
{
	struct input *input = import->input;
	size_t size_bytes = input_peek(input, MAX_PROFILE_BYTES + 1);
	struct cursor cursor = cursor_over(input->next, size_bytes);
	size_t whole_bytes;
	unsigned seen = 0;
	if (size_bytes > MAX_PROFILE_BYTES)
		import_fail(import, 0, "taut reads none larger", "the profile is larger than %d MiB",
			    MAX_PROFILE_BYTES >> 20);
	else if (!step_over_fields(&cursor, &whole_bytes, &seen))
		import_fail(import, 0, DAMAGED, "byte %zu begins no field of a profile", whole_bytes);
	else if (cursor.overrun || input->is_cut)
		// Its names come last, so the part before is of no use.
		import_fail(import, 0, DAMAGED, "the profile is cut short after byte %zu", whole_bytes);
	if (import_has_failed(import))
		return;
	int64_t left_bytes = (64 << 20) + MAX_GROWTH * (int64_t)size_bytes;
	ProtobufCAllocator allocator = { allocate, release, &left_bytes };
	Pprof__Profile *profile = pprof__profile__unpack(&allocator, size_bytes, (const uint8_t *)input->next);
	if (!profile)
		import_fail(import, 0, DAMAGED, "a message within the profile's %zu bytes is malformed", size_bytes);
	else if (!profile->n_sample_type || !profile->n_string_table)
		import_fail(import, 0, DAMAGED, "the profile has no types of sample, or no strings");
	else
		translate(import, profile);
	if (profile)
		pprof__profile__free_unpacked(profile, &allocator);
}

const struct format pprof_format = { "pprof", recognises, read_pprof };

// Chrome's trace-event JSON: an array of events, alone or as the member "traceEvents" of an object.
#include "format/derived.h"
#include "load/draft.h"
#include "load/formats/chrome_flows.h"
#include "load/formats/json.h"

#include <inttypes.h>

typedef VEC(char) char_vec;

struct chrome_event {
	int64_t time_ns, length_ns, pid, tid;
	uint64_t category, id, bind_id; // Hashes.
	char phase;
	bool has_time, has_length, has_id, has_bind_id;
	bool is_local, binds_enclosing, flows_in, flows_out;
	bool is_summary; // One of the totals that Clang adds, each on a thread of its own.
	bool is_derived; // A state or the critical path, in taut's own export.
	bool is_echo;    // It draws a stretch over work that has slices of its own.
};

// A B or an E.
struct bracket {
	int64_t time_ns;
	uint32_t frame; // 0 in an E without a name.
	bool is_beginning;
};

typedef VEC(struct bracket) bracket_vec;

struct async_end {
	struct span_end end;
	uint32_t track;
};

struct chrome {
	struct import *import;
	struct json json;
	struct timeline timeline;
	char_vec name, argument;   // Of the event being read.
	VEC(bracket_vec) brackets; // By track.
	VEC(struct async_end) async_ends;
	flow_point_vec points;
	int64_t end_ns;
	uint64_t untimed, lengthless, unopened, misnamed;
};

static uint64_t hash_of(struct json_text text)
{
	uint64_t hash = text.size_bytes;
	for (size_t at = 0; at < text.size_bytes; at += 8) {
		uint64_t word = 0;
		memcpy(&word, text.start + at, MIN(text.size_bytes - at, 8));
		hash = map_hash(hash, word);
	}
	return hash;
}

static bool is_text(struct json_text text, const char *wanted)
{
	return text.size_bytes == strlen(wanted) && memcmp(text.start, wanted, text.size_bytes) == 0;
}

static void read_text(struct chrome *chrome, char_vec *copy)
{
	struct json_text text = json_scalar(&chrome->json);
	vec_reserve(copy, text.size_bytes + 1);
	memcpy(copy->items, text.start, text.size_bytes);
	copy->items[copy->count = text.size_bytes] = '\0';
}

// In microseconds, and perhaps in quotes.
static bool read_time(struct chrome *chrome, const char *key, int64_t *time_ns)
{
	struct json_text text = json_scalar(&chrome->json);
	if (text.size_bytes && !decimal_parse(text.start, text.size_bytes, 3, time_ns))
		json_fail(&chrome->json, "it must be a number of microseconds below 4.6e15", "\"%s\" is %.*s", key,
			  (int)MIN(text.size_bytes, 40), text.start);
	return text.size_bytes;
}

static int64_t read_id(struct chrome *chrome)
{
	struct json_text text = json_scalar(&chrome->json);
	return timeline_id(&chrome->timeline, text.start, text.size_bytes);
}

// "args" and "id2" are the only objects within an event that matter.
static void read_inner(struct chrome *chrome, struct chrome_event *event, bool is_id)
{
	struct json *json = &chrome->json;
	if (json_peek(json) != '{') {
		json_skip(json);
		return;
	}
	for (struct json_place place = { 0 }; json_next_member(json, &place);) {
		if (is_id) {
			event->is_local = json_key_is(&place, "local");
			event->id ^= hash_of(json_scalar(json));
			event->has_id = true;
		} else if (json_key_is(&place, "name") && (!event->phase || event->phase == 'M')) {
			read_text(chrome, &chrome->argument);
		} else {
			event->is_summary |= json_key_is(&place, "avg ms");
			json_skip(json);
		}
	}
}

static void read_rare_member(struct chrome *chrome, const struct json_place *place, struct chrome_event *event)
{
	struct json *json = &chrome->json;
	if (json_key_is(place, "id")) {
		event->id ^= hash_of(json_scalar(json));
		event->has_id = true;
	} else if (json_key_is(place, "id2")) {
		read_inner(chrome, event, true);
	} else if (json_key_is(place, "scope")) {
		event->id ^= map_hash(hash_of(json_scalar(json)), 1);
	} else if (json_key_is(place, "bind_id")) {
		event->bind_id = hash_of(json_scalar(json));
		event->has_bind_id = true;
	} else if (json_key_is(place, "bp")) {
		event->binds_enclosing = is_text(json_scalar(json), "e");
	} else if (json_key_is(place, "flow_in")) {
		event->flows_in = is_text(json_scalar(json), "true");
	} else if (json_key_is(place, "flow_out")) {
		event->flows_out = is_text(json_scalar(json), "true");
	} else {
		json_skip(json);
	}
}

static void read_member(struct chrome *chrome, const struct json_place *place, struct chrome_event *event)
{
	if (json_key_is(place, "name")) {
		read_text(chrome, &chrome->name);
	} else if (json_key_is(place, "ph")) {
		struct json_text text = json_scalar(&chrome->json);
		event->phase = text.size_bytes == 1 ? *text.start : '?';
	} else if (json_key_is(place, "ts")) {
		event->has_time = read_time(chrome, "ts", &event->time_ns);
	} else if (json_key_is(place, "dur")) {
		event->has_length = read_time(chrome, "dur", &event->length_ns);
	} else if (json_key_is(place, "pid")) {
		event->pid = read_id(chrome);
	} else if (json_key_is(place, "tid")) {
		event->tid = read_id(chrome);
	} else if (json_key_is(place, "cat")) {
		struct json_text text = json_scalar(&chrome->json);
		event->category = hash_of(text);
		event->is_derived = is_text(text, DERIVED_MARK);
		event->is_echo = is_text(text, "critical path component") || is_text(text, "gpu_user_annotation");
	} else if (json_key_is(place, "args")) {
		read_inner(chrome, event, false);
	} else {
		read_rare_member(chrome, place, event);
	}
}

static uint32_t frame_of(struct chrome *chrome)
{
	return import_frame(chrome->import, (struct import_place){ .function = chrome->name.items });
}

static uint64_t key_of(const struct chrome *chrome, const struct chrome_event *event)
{
	uint64_t name = hash_of((struct json_text){ chrome->name.items, chrome->name.count });
	return map_hash(map_hash(event->category, name),
			map_hash(event->id, event->is_local ? (uint64_t)event->pid : 0));
}

static void add_slice(struct chrome *chrome, const struct chrome_event *event, uint32_t track)
{
	if (event->phase != 'X') {
		bool is_beginning = event->phase == 'B';
		vec_extend(&chrome->brackets, track + 1);
		vec_push(&chrome->brackets.items[track],
			 (struct bracket){ event->time_ns, is_beginning || chrome->name.count ? frame_of(chrome) : 0,
					   is_beginning });
	} else if (!event->has_length) {
		chrome->lengthless++;
		return;
	} else {
		int64_t to_ns = event->length_ns < 0 ? UNFINISHED : event->time_ns + event->length_ns;
		timeline_add_slice(&chrome->timeline, track, event->time_ns, to_ns, frame_of(chrome));
		chrome->end_ns = MAX(chrome->end_ns, event->time_ns + event->length_ns);
		// PyTorch draws the whole recording as one slice.
		if ((event->pid > INT32_MAX && strncmp(chrome->name.items, "PyTorch Profiler (", 18) == 0) ||
		    (event->is_summary && !event->time_ns && strncmp(chrome->name.items, "Total ", 6) == 0))
			chrome->timeline.tracks.items[track].is_marker = true;
	}
	if (event->has_bind_id && event->flows_in)
		vec_push(&chrome->points, (struct flow_point){ event->time_ns, event->bind_id, track, FLOW_IN });
	// Where both are set the flow goes on, and chrome_flows_link() puts the finish first.
	if (event->has_bind_id && event->flows_out)
		vec_push(&chrome->points, (struct flow_point){ event->time_ns, event->bind_id, track, FLOW_START });
}

static void add_async_end(struct chrome *chrome, uint32_t track, int64_t time_ns, uint64_t key, bool is_beginning)
{
	uint32_t label = import_label(chrome->import, chrome->name.items);
	vec_push(&chrome->async_ends, (struct async_end){ { time_ns, key, label, is_beginning }, track });
}

static void add_event(struct chrome *chrome, const struct chrome_event *event)
{
	struct timeline *timeline = &chrome->timeline;
	if (event->phase == 'M' && strcmp(chrome->name.items, "process_name") == 0)
		timeline_name_process(timeline, event->pid, chrome->argument.items);
	else if (event->phase == 'M' && strcmp(chrome->name.items, "thread_name") == 0)
		timeline_name_thread(timeline, timeline_track(timeline, event->pid, event->tid),
				     chrome->argument.items);
	if (!event->phase || !strchr("XBEstfbeSF", event->phase) || event->is_derived)
		return;
	if (!event->has_time) {
		chrome->untimed++;
		return;
	}
	uint32_t track = timeline_track(timeline, event->pid, event->tid);
	chrome->end_ns = MAX(chrome->end_ns, event->time_ns);
	if (event->phase == 'X' && event->is_echo && event->has_length && event->length_ns >= 0) {
		uint64_t key = chrome->async_ends.count;
		add_async_end(chrome, track, event->time_ns, key, true);
		add_async_end(chrome, track, event->time_ns + event->length_ns, key, false);
	} else if (event->phase == 'X' || event->phase == 'B' || event->phase == 'E') {
		add_slice(chrome, event, track);
	} else if (strchr("stf", event->phase)) {
		enum flow_phase phase = event->phase == 's'      ? FLOW_START
					: event->phase == 't'    ? FLOW_STEP
					: event->binds_enclosing ? FLOW_FINISH
								 : FLOW_FINISH_NEXT;
		if (event->has_id)
			vec_push(&chrome->points,
				 (struct flow_point){ event->time_ns, key_of(chrome, event), track, phase });
	} else {
		add_async_end(chrome, track, event->time_ns, key_of(chrome, event),
			      event->phase == 'b' || event->phase == 'S');
	}
}

static void read_events(struct chrome *chrome)
{
	struct json *json = &chrome->json;
	for (struct json_place item = { 0 }; json_next_item(json, &item);) {
		struct chrome_event event = { 0 };
		chrome->name.items[chrome->name.count = 0] = chrome->argument.items[0] = '\0';
		for (struct json_place place = { 0 }; json_next_member(json, &place);)
			read_member(chrome, &place, &event);
		if (!json->has_stopped)
			add_event(chrome, &event);
	}
}

static void read_document(struct chrome *chrome)
{
	struct json *json = &chrome->json;
	bool has_events = json_peek(json) == '[';
	if (has_events)
		read_events(chrome);
	else
		for (struct json_place place = { 0 }; json_next_member(json, &place);) {
			has_events |= json_key_is(&place, "traceEvents");
			if (json_key_is(&place, "traceEvents"))
				read_events(chrome);
			else
				json_skip(json);
		}
	if (json->has_stopped)
		import_cut_short(chrome->import, "its JSON breaks off at byte %" PRIu64, input_offset(json->input));
	else if (!has_events)
		import_fail(chrome->import, 0, "of JSON, taut reads Chrome's trace events and Coz's profiles",
			    "it is not a taut trace, and its JSON has no \"traceEvents\"");
	else if (json_peek(json) != EOF)
		json_fail(json, "keep one trace in a file", "more follows the end of the JSON");
}

// An E ends the innermost slice of its name, or else the innermost of all.
static void pair_brackets(struct chrome *chrome, uint32_t track, bracket_vec *brackets)
{
	slice_vec *slices = &chrome->timeline.tracks.items[track].slices;
	u32_vec open = { 0 };
	sort_by_time(brackets);
	vec_each(bracket, brackets) {
		if (bracket->is_beginning) {
			vec_push(&open, (uint32_t)slices->count);
			timeline_add_slice(&chrome->timeline, track, bracket->time_ns, UNFINISHED, bracket->frame);
			continue;
		}
		chrome->unopened += !open.count;
		if (!open.count)
			continue;
		size_t at = open.count;
		size_t floor = open.count - MIN(open.count, 256);
		while (bracket->frame && at > floor && slices->items[open.items[at - 1]].stack != bracket->frame)
			at--;
		chrome->misnamed += at == floor;
		at = at == floor ? open.count : at;
		slices->items[open.items[at - 1]].to_ns = bracket->time_ns;
		memmove(&open.items[at - 1], &open.items[at], (open.count - at) * sizeof *open.items);
		open.count--;
	}
	vec_deinit(&open);
	vec_deinit(brackets);
}

// Spans of one name and id nest, so each depth gets an id of its own.
static void nest_spans(struct chrome *chrome)
{
	struct map depths = { 0 };
	sort_by_time(&chrome->async_ends);
	vec_each(each, &chrome->async_ends) {
		struct span_end end = each->end;
		uint64_t depth = map_get(&depths, end.id, 0);
		depth -= depth && !end.is_beginning;
		map_set(&depths, end.id, 0, depth + end.is_beginning);
		end.id = map_hash(end.id, depth);
		vec_push(&chrome->timeline.tracks.items[each->track].span_ends, end);
	}
	map_deinit(&depths);
	vec_deinit(&chrome->async_ends);
}

static void warn_of(struct chrome *chrome, uint64_t count, const char *what, const char *outcome)
{
	if (count)
		import_warn(chrome->import, "%s (%" PRIu64 ") %s", what, count, outcome);
}

static void read_chrome(struct import *import)
{
	struct chrome chrome = { .import = import, .timeline.import = import, .end_ns = INT64_MIN };
	json_init(&chrome.json, import);
	vec_extend(&chrome.name, 1);
	vec_extend(&chrome.argument, 1);
	read_document(&chrome);
	for (uint32_t track = 0; track < chrome.brackets.count; track++)
		pair_brackets(&chrome, track, &chrome.brackets.items[track]);
	nest_spans(&chrome);
	timeline_end_slices(&chrome.timeline, chrome.end_ns);
	warn_of(&chrome, chrome.untimed, "events without \"ts\"", "are left out");
	warn_of(&chrome, chrome.lengthless, "X events without \"dur\"", "are left out");
	warn_of(&chrome, chrome.unopened, "E events without a B", "are left out");
	warn_of(&chrome, chrome.misnamed, "E events named unlike any open slice", "end the innermost one");
	timeline_nest(&chrome.timeline, NULL);
	chrome_flows_link(&chrome.timeline, &chrome.points);
	timeline_finish(&chrome.timeline);
	json_deinit(&chrome.json);
	vec_deinit(&chrome.name);
	vec_deinit(&chrome.argument);
	vec_deinit(&chrome.brackets);
}

// Folded stacks may begin with a bracket too, as in "[unknown];main 3".
static bool recognises(const char *head, size_t size_bytes)
{
	(void)size_bytes;
	head += strspn(head, " \t\r\n");
	return (*head == '[' || *head == '{') &&
	       strchr(*head == '[' ? "{[]" : "\"}", head[1 + strspn(head + 1, " \t\r\n")]);
}

const struct format chrome_format = { "chrome", recognises, read_chrome };

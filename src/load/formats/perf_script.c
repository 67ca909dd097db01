// The text that `perf script` prints. An event is a line of the columns that -F chose,
//
//	COMMAND [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] [DETAILS, or one frame]
//
// and then perhaps its stack, leaf first, as indented lines of ADDRESS SYMBOL[+OFFSET] (MODULE).
#include "base/memory.h"
#include "load/formats/perf_events.h"
#include "load/formats/weights.h"
#include "model/model.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"
#define BLANKS " \t"

struct heading {
	const char *command, *event, *details;
	size_t command_bytes, event_bytes;
	int64_t pid, tid, cpu, period, time_ns; // -1 where there is none.
};

struct script {
	struct import *import;
	struct perf_log log;
	struct map thread_numbers;
	const char *sampled; // The event whose samples are kept: the first that is not the scheduler's.
	struct string_set others;
	// The event whose stack is being read.
	bool is_open, is_wanted, has_stack, lacks_times;
	size_t event;
	u32_vec frames;
};

static const char *next_word(const char *text)
{
	text += strcspn(text, BLANKS "\r\n");
	return text + strspn(text, BLANKS);
}

static bool ends_word(char letter)
{
	return !letter || isspace((unsigned char)letter);
}

// Steps over a whole number, which may be -1.
static bool take_number(const char **text, int64_t *number)
{
	size_t length = (**text == '-') + strspn(*text + (**text == '-'), DIGITS);
	bool is_number = decimal_parse(*text, length, 0, number);
	*text += length;
	return is_number;
}

// Reads the columns from the thread's on. One of them must show that this is no mere number in the command's name.
static bool parse_columns(const char *at, struct heading *heading)
{
	heading->pid = heading->cpu = heading->period = heading->time_ns = -1;
	if (!take_number(&at, &heading->tid))
		return false;
	if (*at == '/') {
		at++;
		heading->pid = heading->tid;
		if (!take_number(&at, &heading->tid))
			return false;
	}
	if (!ends_word(*at))
		return false;
	at += strspn(at, BLANKS);
	const char *inner = at + 1;
	if (*at == '[' && take_number(&inner, &heading->cpu) && *inner == ']')
		at = next_word(at);
	at = strspn(at, "KUHGgMESp") == strcspn(at, BLANKS) && isdigit((unsigned char)*next_word(at)) ? next_word(at)
												      : at;
	size_t length = strspn(at, DIGITS ".");
	if (at[length] == ':' && memchr(at, '.', length) && decimal_parse(at, length, 9, &heading->time_ns))
		at = next_word(at);
	length = strspn(at, DIGITS);
	const char *event = length && ends_word(at[length]) ? next_word(at) : at;
	size_t event_bytes = strcspn(event, BLANKS "\r\n");
	bool has_event =
		event_bytes > 1 && event[event_bytes - 1] == ':' && event_bytes > strspn(event, DIGITS ".") + 1;
	if (event != at && (has_event || ends_word(*event)))
		take_number(&at, &heading->period);
	heading->event = event;
	heading->event_bytes = has_event ? event_bytes - 1 : 0;
	heading->details = has_event ? next_word(event) : at + strspn(at, BLANKS);
	return heading->time_ns >= 0 || has_event;
}

// A command may hold spaces and numbers, so the reading with a time is preferred.
static bool parse_heading(const char *line, struct heading *heading)
{
	line += strspn(line, BLANKS);
	bool is_found = false;
	for (const char *at = line; !ends_word(*at) && at - line < 80; at = next_word(at)) {
		struct heading found = { .command = line, .command_bytes = (size_t)(at - line) };
		if (parse_columns(at, &found) && (!is_found || found.time_ns >= 0)) {
			*heading = found;
			is_found = true;
			if (found.time_ns >= 0)
				break;
		}
	}
	while (is_found && heading->command_bytes && isspace((unsigned char)line[heading->command_bytes - 1]))
		heading->command_bytes--;
	return is_found;
}

static size_t address_length(const char *text)
{
	size_t length = strspn(text, DIGITS "abcdef");
	return ends_word(text[length]) ? length : 0;
}

// With nothing but a command and a thread, a heading is known by the frame that follows it.
static bool parse_bare_heading(const char *line, struct heading *heading)
{
	size_t end = strcspn(line, "\r\n");
	while (end && isspace((unsigned char)line[end - 1]))
		end--;
	size_t start = end;
	while (start && strchr(DIGITS "/", line[start - 1]))
		start--;
	*heading = (struct heading){ .command = line, .command_bytes = start - (start > 0) };
	parse_columns(line + start, heading);
	heading->details = "";
	return !isspace((unsigned char)*line) && start < end && (!start || line[start - 1] == ' ') &&
	       isdigit((unsigned char)line[start]) && isdigit((unsigned char)line[end - 1]);
}

static bool recognises(const char *head, size_t size_bytes)
{
	(void)size_bytes;
	for (int tries = 0; tries < 3; tries++) { // perf's own messages may have got in.
		while (*(head += strspn(head, " \t\r\n")) == '#')
			head += strcspn(head, "\r\n");
		struct heading heading;
		const char *next = head + strcspn(head, "\r\n");
		next += strspn(next, "\r\n");
		bool has_frame = (*next == '\t' || *next == ' ') && address_length(next + strspn(next, BLANKS));
		if (parse_heading(head, &heading) ? has_frame || (heading.time_ns >= 0 && heading.command_bytes)
						  : has_frame && parse_bare_heading(head, &heading))
			return true;
		head = next;
	}
	return false;
}

static uint32_t thread_of(struct script *script, int64_t tid, int64_t cpu, const char *name, size_t name_bytes)
{
	// Each CPU has an idle task, and all have the id 0.
	uint32_t number = map_number(&script->thread_numbers, (uint64_t)tid, tid ? 0 : (uint64_t)cpu) - 1;
	if (number == IMPORT_MAX_THREADS)
		import_fail(script->import, script->import->input->line, "record less of the machine",
			    "there are more than %d threads", IMPORT_MAX_THREADS);
	if (number == script->log.threads.count)
		vec_push(&script->log.threads, (struct perf_thread){ (int32_t)tid, (int32_t)tid, "", false });
	struct perf_thread *thread = &script->log.threads.items[number];
	if (name_bytes && (strncmp(thread->name, name, name_bytes) != 0 || thread->name[name_bytes]))
		thread->name = string_set_format(&script->import->texts, "%.*s", (int)name_bytes, name);
	return number;
}

static bool holds_any(const char *text, const char *const *parts)
{
	while (*parts && !strstr(text, *parts))
		parts++;
	return *parts;
}

static void add_frame(struct script *script, char *text)
{
	static const char *const interrupts[] = { "hrtimer_wakeup",
						  "hrtimer_interrupt",
						  "do_softirq",
						  "handle_softirqs",
						  "sysvec_",
						  "handle_irq",
						  "common_interrupt",
						  "do_IRQ",
						  NULL };
	char *symbol = text + address_length(text);
	symbol += strspn(symbol, BLANKS);
	size_t length = strlen(symbol);
	while (length && isspace((unsigned char)symbol[length - 1]))
		symbol[--length] = '\0';
	// Both the symbol and the module may hold parentheses, but only the module's come after a space and last.
	char *module = NULL;
	for (size_t at = length, depth = 0; at-- && symbol[length - 1] == ')' && !module;) {
		depth += (size_t)((symbol[at] == ')') - (symbol[at] == '('));
		if (!depth && at && symbol[at - 1] != ' ')
			break;
		if (!depth) {
			module = symbol + at + 1;
			symbol[length - 1] = symbol[at - (at > 0)] = '\0';
		}
	}
	char *offset = strrchr(symbol, '+');
	if (offset && strncmp(offset, "+0x", 3) == 0)
		*offset = '\0';
	module = module && strcmp(module, "inlined") != 0 ? module : NULL;
	struct import_place place = { .function = *symbol ? symbol : "[unknown]", .module = module };
	if (module && strcmp(place.function, "[unknown]") == 0)
		place.function =
			*module == '[' ? module : string_set_format(&script->import->texts, "[%s]", path_leaf(module));
	vec_push(&script->frames, import_frame(script->import, place));
	struct perf_event *event = &script->log.events.items[script->event];
	if (event->kind == PERF_WAKE && holds_any(symbol, interrupts))
		event->kind = PERF_WAKE_BY_KERNEL;
	if (script->frames.count > IMPORT_MAX_DEPTH)
		import_fail(script->import, script->import->input->line, "taut reads none deeper",
			    "a stack has more than %d frames", IMPORT_MAX_DEPTH);
}

static void close_event(struct script *script)
{
	if (script->is_wanted && !script->frames.count && script->log.events.items[script->event].kind == PERF_SAMPLE)
		vec_push(&script->frames,
			 import_frame(script->import, (struct import_place){ .function = "[unknown]" }));
	uint32_t stack = 0;
	while (script->frames.count)
		stack = import_stack(script->import, stack, script->frames.items[--script->frames.count]);
	if (script->is_wanted)
		script->log.events.items[script->event].stack = stack;
	script->is_open = script->is_wanted = script->has_stack = false;
}

static struct perf_event *add_event(struct script *script, const struct heading *heading, enum perf_event_kind kind,
				    uint32_t thread)
{
	if (!script->is_wanted)
		script->event = script->log.events.count;
	script->is_wanted = true;
	script->lacks_times |= heading->time_ns < 0;
	script->log.has_switches |= kind >= PERF_ON && kind <= PERF_EXIT;
	if (heading->cpu >= 0)
		map_number(&script->log.cpus, (uint64_t)heading->cpu, 0);
	vec_push(&script->log.events,
		 (struct perf_event){ heading->time_ns, thread, .kind = kind,
				      .cpu = heading->cpu < 0 ? CPU_UNKNOWN : (uint16_t)heading->cpu });
	return vec_last(&script->log.events);
}

// A tracepoint names a thread as "KEY=TID" or, through the plugin of libtraceevent, as "NAME:TID [PRIORITY]". `*after`
// is set past that.
static bool find_tid(const char *details, const char *key, int64_t *tid, const char **after)
{
	const char *at = strstr(details, key);
	if (at) {
		*after = at + strlen(key);
		return take_number(after, tid);
	}
	for (at = details; (at = strchr(at, ':')); at++) {
		*after = at + 1;
		if (take_number(after, tid) && strncmp(*after, " [", 2) == 0) {
			*after = next_word(*after + 1);
			return true;
		}
	}
	return false;
}

static bool add_switch(struct script *script, const struct heading *heading)
{
	const char *arrow = strstr(heading->details, " ==> ");
	const char *state, *rest;
	int64_t before, after;
	if (!arrow || !find_tid(heading->details, " prev_pid=", &before, &state) ||
	    !find_tid(arrow, " next_pid=", &after, &rest))
		return false;
	state = strstr(state, "prev_state=") ? strstr(state, "prev_state=") + strlen("prev_state=") : state;
	enum perf_event_kind kind = *state == 'R'                     ? PERF_PREEMPTED
				    : *state == 'D'                   ? PERF_BLOCKED_ON_DISK
				    : *state && strchr("XZx", *state) ? PERF_EXIT
								      : PERF_BLOCKED;
	uint32_t thread = thread_of(script, before, heading->cpu, "", 0);
	script->log.threads.items[thread].is_seen = true;
	add_event(script, heading, kind, thread);
	add_event(script, heading, PERF_ON, thread_of(script, after, heading->cpu, "", 0));
	return true;
}

static bool is_event(const struct heading *heading, const char *name)
{
	return heading->event_bytes == strlen(name) &&
	       (!*name || strncmp(heading->event, name, heading->event_bytes) == 0);
}

// False if its details make no sense.
static bool add_scheduling(struct script *script, const struct heading *heading, uint32_t thread)
{
	bool is_fork = is_event(heading, "sched:sched_process_fork");
	bool is_new = is_fork || is_event(heading, "sched:sched_wakeup_new");
	if (is_event(heading, "sched:sched_switch"))
		return add_switch(script, heading);
	if (!is_new && !is_event(heading, "sched:sched_waking") && !is_event(heading, "sched:sched_wakeup"))
		return true;
	int64_t tid;
	const char *rest;
	if (!find_tid(heading->details, is_fork ? " child_pid=" : " pid=", &tid, &rest))
		return false;
	uint32_t other = thread_of(script, tid, heading->cpu, "", 0);
	add_event(script, heading, is_new ? PERF_FORK : PERF_WAKE, thread)->other = other;
	return true;
}

static bool is_on_clock(const char *event)
{
	return strstr(event, "cpu-clock") || strstr(event, "task-clock");
}

// Samples of cache misses and the like say nothing of time.
static bool is_timed(const char *event)
{
	return !*event || is_on_clock(event) || (strstr(event, "cycles") && !strstr(event, "stall"));
}

// A heading's frame comes last. Before it may be a period, or the address of some data with its own symbol and module.
static const char *last_frame(const char *details)
{
	const char *frame = details;
	for (const char *word = details, *next; *(next = next_word(word)) && next != word; word = next) {
		bool ends_column = word == details || word[strcspn(word, BLANKS) - 1] == ')';
		if (ends_column && address_length(next) > 3 && !strchr("(\r\n", *next_word(next)))
			frame = next;
	}
	return frame;
}

static void add_sample(struct script *script, const struct heading *heading, uint32_t thread)
{
	if (!script->sampled)
		script->sampled =
			string_set_format(&script->import->texts, "%.*s", (int)heading->event_bytes, heading->event);
	// A CPU with two kinds of core counts cycles as two events.
	if (!is_event(heading, script->sampled) &&
	    !(strstr(script->sampled, "/cycles") && memmem(heading->event, heading->event_bytes, "/cycles", 7))) {
		if (script->others.texts.count < 5)
			string_set_format(&script->others, "%.*s", (int)MIN(heading->event_bytes, 80), heading->event);
		return;
	}
	struct perf_event *event = add_event(script, heading, PERF_SAMPLE, thread);
	event->period_ns = is_on_clock(script->sampled) ? (float)CLAMP(heading->period, 0, 10000000000) : 0;
	event->count = is_timed(script->sampled) ? 0 : (uint32_t)CLAMP(heading->period, 0, UINT32_MAX);
	script->import->source.weight++;
	if (address_length(heading->details))
		add_frame(script, (char *)last_frame(heading->details));
}

static bool open_event(struct script *script, const struct heading *heading)
{
	close_event(script);
	script->is_open = true;
	uint32_t thread = thread_of(script, heading->tid, heading->cpu, heading->command, heading->command_bytes);
	if (thread >= script->log.threads.count) // Never so; the static analyser cannot tell.
		return false;
	struct perf_thread *known = &script->log.threads.items[thread];
	known->pid = heading->pid >= 0 ? (int32_t)heading->pid : known->pid;
	known->is_seen |= heading->tid >= 0; // perf no longer knows a thread that has exited.
	const char *details = heading->event_bytes ? heading->event : heading->details;
	if (strncmp(details, "PERF_RECORD_SWITCH", strlen("PERF_RECORD_SWITCH")) == 0) {
		enum perf_event_kind kind = strstr(details, " IN")        ? PERF_ON
					    : strstr(details, " preempt") ? PERF_PREEMPTED
									  : PERF_BLOCKED;
		add_event(script, heading, kind, thread)->is_afterwards = true;
	} else if (strncmp(details, "sched:", strlen("sched:")) == 0) {
		return add_scheduling(script, heading, thread);
	} else if (strncmp(details, "PERF_RECORD_", strlen("PERF_RECORD_")) != 0) {
		add_sample(script, heading, thread);
	}
	return true;
}

// False for a line that is neither an event nor part of one.
static bool read_line(struct script *script, char *line)
{
	char *text = line + strspn(line, BLANKS);
	struct heading heading;
	if (*text == '#' || !*text)
		return true;
	if (*line != '\t' &&
	    (parse_heading(line, &heading) ? text == line || heading.time_ns >= 0 || !address_length(text)
					   : parse_bare_heading(line, &heading)))
		return open_event(script, &heading);
	if (!script->is_open || text == line)
		return false;
	if (script->is_wanted && address_length(text)) { // Else a source line, or the like.
		script->frames.count = script->has_stack ? script->frames.count : 0;
		script->has_stack = true;
		add_frame(script, text);
	}
	return true;
}

// Unless it is given a period, perf adjusts that to keep a steady rate of samples. Their number then tells how long the
// code ran, and only the periods tell how many events it caused.
static void put_weights(struct script *script, const char *name)
{
	struct import *import = script->import;
	uint32_t least = UINT32_MAX, most = 0;
	vec_each(event, &script->log.events) {
		least = event->kind == PERF_SAMPLE ? MIN(least, event->count) : least;
		most = MAX(most, event->count);
	}
	bool is_uneven = least && least < most;
	struct weights weights = { 0 };
	vec_each(event, &script->log.events)
		if (event->kind == PERF_SAMPLE)
			weights_add(&weights, event->stack, is_uneven ? event->count : 1);
	const char *prefix = is_uneven ? "" : *name ? "samples of " : "samples";
	weights_finish(&weights, import, string_set_format(&import->texts, "%s%.80s", prefix, name));
}

static void finish(struct script *script)
{
	struct import *import = script->import;
	const char *event = script->sampled ? script->sampled : "";
	vec_each(other, &script->others.texts)
		import_warn(import, "samples of %s are left out; only those of the first event, %.80s, count", *other,
			    event);
	if (!script->log.events.count) {
		import_fail(import, 0, "record for longer, or at a higher rate", "it holds no samples");
	} else if (script->lacks_times || !is_timed(event)) {
		put_weights(script, event);
	} else {
		import->source.unit = "samples";
		perf_log_put(&script->log, import);
	}
}

void perf_script_read(struct import *import)
{
	struct script script = { .import = import };
	struct input *input = import->input;
	uint64_t strays = 0, first_stray = 0;
	for (char *line; (line = input_line(input));) {
		size_t length = strlen(line);
		if (input->lacks_line_end && line[length - 1] != ')' && line[strspn(line, BLANKS)])
			import_cut_short(import, "its last line, %" PRIu64 ", is not whole", input->line);
		else if (!read_line(&script, line) && !strays++)
			first_stray = input->line;
	}
	close_event(&script);
	if (strays)
		import_warn(import,
			    "%s:%" PRIu64 ": a line that is no event and no frame is left out (%" PRIu64 " in all)",
			    input->name, first_stray, strays);
	finish(&script);
	vec_deinit(&script.log.events);
	vec_deinit(&script.log.threads);
	map_deinit(&script.log.cpus);
	map_deinit(&script.thread_numbers);
	string_set_deinit(&script.others);
	vec_deinit(&script.frames);
}

const struct format perf_script_format = { "perf-script", recognises, perf_script_read };

#include "record/values.h"

#include "base/duration.h"
#include "base/function_name.h"
#include "base/memory.h"
#include "record/tracker_state.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/uio.h>

#define GLOBALS_INTERVAL_NS (10 * MILLISECOND_NS)
// Where there are many globals they are read less often, so that the trace gains at most one in this time.
#define GLOBAL_COST_NS (50 * MICROSECOND_NS)

enum {
	MAX_BACKLOG_BYTES = 256 << 20,
	PAGE_BYTES = 4096,
	CACHED_PAGES = 8,
};

// One module's DWARF. Until it is done, all but `module` belongs to its thread.
struct survey {
	const struct module *module;
	struct symbols_request request;
	struct watch_pattern *patterns;
	size_t pattern_count;
	struct watch *watch;
	pthread_t thread;
	bool has_thread;
	atomic_bool is_done;
};

struct held_global {
	struct record record;
	const struct module *module;
	uint64_t code_address, bias_bytes;
	uint32_t space;
};

struct values {
	struct sink sink;
	const char *const *patterns, *const *folders;
	size_t pattern_count, folder_count;
	VEC(struct survey *) surveys;     // By the number of the module; NULL without a file.
	VEC(struct values_stack) backlog; // They own their frames and bytes.
	size_t backlog_bytes;
	VEC(struct watch_frame) frames;
	VEC(struct held_global) held;
	int64_t globals_due_ns;
	uint64_t key_count;
	bool has_dropped, was_refused;
};

struct values *values_create(struct sink sink, const char *const *patterns, size_t pattern_count,
			     const char *const *folders, size_t folder_count)
{
	struct values *values = must_calloc(1, sizeof *values);
	*values = (struct values){ sink, patterns, folders, pattern_count, .folder_count = folder_count };
	return values;
}

static void join_surveys(struct values *values)
{
	vec_each(survey, &values->surveys) {
		if (*survey && (*survey)->has_thread) {
			pthread_join((*survey)->thread, NULL);
			(*survey)->has_thread = false;
		}
	}
}

static void release_stack(struct values_stack *stack)
{
	free((void *)stack->frames);
	free((void *)stack->bytes);
}

void values_destroy(struct values *values)
{
	if (!values)
		return;
	join_surveys(values);
	vec_each(survey, &values->surveys) {
		if (!*survey)
			continue;
		watch_destroy((*survey)->watch);
		binary_close((*survey)->request.binary);
		free((*survey)->patterns);
		free(*survey);
	}
	vec_each(stack, &values->backlog)
		release_stack(stack);
	vec_deinit(&values->surveys);
	vec_deinit(&values->backlog);
	vec_deinit(&values->frames);
	vec_deinit(&values->held);
	free(values);
}

static void *run_survey(void *context)
{
	struct survey *survey = context;
	survey->watch = watch_create(&survey->request, survey->patterns, survey->pattern_count);
	// Pairs with the acquire in is_ready().
	atomic_store_explicit(&survey->is_done, true, memory_order_release);
	return NULL;
}

void values_add_module(struct values *values, const struct module *module)
{
	vec_extend(&values->surveys, module->number + 1);
	if (values->surveys.items[module->number] || !module->binary || module->descriptor < 0 || module->is_runtime)
		return;
	// The recorder goes on unwinding with the module's own binary, and one thread at a time may use it.
	struct binary *binary = NULL;
	error_destroy(binary_open_descriptor(module->descriptor, module->path, &binary));
	if (!binary)
		return;
	struct survey *survey = values->surveys.items[module->number] = must_calloc(1, sizeof *survey);
	survey->module = module;
	survey->request = (struct symbols_request){ .binary = binary,
						    .folders = values->folders,
						    .folder_count = values->folder_count };
	survey->patterns = must_calloc(values->pattern_count, sizeof *survey->patterns);
	survey->pattern_count = values->pattern_count;
	for (size_t i = 0; i < values->pattern_count; i++)
		survey->patterns[i] =
			(struct watch_pattern){ values->patterns[i], .nearest.typed = values->patterns[i] };
	survey->has_thread = pthread_create(&survey->thread, NULL, run_survey, survey) == 0;
	if (!survey->has_thread)
		run_survey(survey);
}

// False while the module's DWARF is being read.
static bool is_ready(const struct values *values, const struct module *module, struct watch **watch)
{
	const struct survey *survey =
		module && module->number < values->surveys.count ? values->surveys.items[module->number] : NULL;
	// Pairs with the release in run_survey().
	bool is_done = !survey || atomic_load_explicit(&survey->is_done, memory_order_acquire);
	*watch = survey && is_done ? survey->watch : NULL;
	return is_done;
}

static struct record_reading reading_of(struct values *values, struct watch_variable *variable, enum presence presence,
					double number)
{
	variable->key = variable->key ?: ++values->key_count;
	for (; variable->defined_count < variable->function_count; variable->defined_count++) {
		const struct watch_function *function = variable->functions[variable->defined_count];
		struct record_variable definition = { variable->key,  function->name, variable->name,
						      variable->role, variable->sort, function->file };
		sink_put(&values->sink, &(struct record){ .kind = RECORD_VARIABLE, .variable = definition });
	}
	return (struct record_reading){ .key = variable->key, .number = number, .presence = presence };
}

struct stack_reading {
	struct values *values;
	const struct values_stack *stack;
};

static bool read_copy(void *context, uint64_t live_address, void *bytes, size_t size_bytes)
{
	const struct values_stack *stack = ((const struct stack_reading *)context)->stack;
	uint64_t offset = live_address - stack->frames[0].frame.registers.values[unwind_stack_pointer(UNWIND_HOST)];
	if (offset >= stack->size_bytes || size_bytes > stack->size_bytes - offset)
		return false;
	memcpy(bytes, (const uint8_t *)stack->bytes + offset, size_bytes);
	return true;
}

static void put_local(void *context, struct watch_variable *variable, enum presence presence, double number)
{
	const struct stack_reading *reading = context;
	struct record record = { RECORD_READING, reading->stack->thread, reading->stack->time_ns,
				 .reading = reading_of(reading->values, variable, presence, number) };
	record.reading.waiting = reading->stack->is_waiting;
	sink_put(&reading->values->sink, &record);
}

// False if it has to wait.
static bool try_stack(struct values *values, const struct values_stack *stack, bool *is_watched)
{
	values->frames.count = 0;
	for (size_t i = 0; i < stack->frame_count; i++) {
		vec_push(&values->frames, stack->frames[i].frame);
		if (!is_ready(values, stack->frames[i].module, &vec_last(&values->frames)->watch))
			return false;
	}
	struct stack_reading reading = { values, stack };
	*is_watched = watch_read_stack(values->frames.items, values->frames.count,
				       (struct watch_memory){ read_copy, &reading },
				       (struct watch_visitor){ put_local, &reading });
	return true;
}

static size_t bytes_held(const struct values_stack *stack)
{
	return stack->size_bytes + stack->frame_count * sizeof *stack->frames;
}

static void *duplicate(const void *bytes, size_t size_bytes)
{
	void *copy = must_calloc(1, size_bytes + 1);
	return size_bytes ? memcpy(copy, bytes, size_bytes) : copy;
}

bool values_read_stack(struct values *values, const struct values_stack *stack)
{
	bool is_watched = true;
	if (try_stack(values, stack, &is_watched))
		return is_watched;
	if (values->backlog_bytes > MAX_BACKLOG_BYTES) {
		values->has_dropped = true;
		return true;
	}
	vec_push(&values->backlog, *stack);
	vec_last(&values->backlog)->frames = duplicate(stack->frames, stack->frame_count * sizeof *stack->frames);
	vec_last(&values->backlog)->bytes = duplicate(stack->bytes, stack->size_bytes);
	values->backlog_bytes += bytes_held(stack);
	return true;
}

bool values_advance(struct values *values, int64_t time_ns)
{
	size_t kept_count = 0;
	vec_each(stack, &values->backlog) {
		bool is_watched;
		if (try_stack(values, stack, &is_watched)) {
			values->backlog_bytes -= bytes_held(stack);
			release_stack(stack);
		} else {
			values->backlog.items[kept_count++] = *stack;
		}
	}
	values->backlog.count = kept_count;
	return time_ns >= values->globals_due_ns;
}

struct process_reading {
	struct values *values;
	int32_t tid;
	struct held_global next;
	struct cached_page {
		uint64_t address;
		bool is_readable;
		uint8_t bytes[PAGE_BYTES];
	} pages[CACHED_PAGES];
};

static const struct cached_page *fetch_page(struct process_reading *reading, uint64_t address)
{
	struct cached_page *page = &reading->pages[address / PAGE_BYTES % CACHED_PAGES];
	if (page->address == address)
		return page;
	struct iovec own = { page->bytes, PAGE_BYTES }, theirs = { (void *)address, PAGE_BYTES };
	ssize_t read_bytes = process_vm_readv(reading->tid, &own, 1, &theirs, 1, 0);
	reading->values->was_refused |= read_bytes < 0 && (errno == EPERM || errno == ENOSYS);
	page->address = address;
	page->is_readable = read_bytes == PAGE_BYTES;
	return page;
}

static bool read_process(void *context, uint64_t live_address, void *bytes, size_t size_bytes)
{
	for (size_t i = 0; i < size_bytes; i++, live_address++) {
		const struct cached_page *page = fetch_page(context, live_address - live_address % PAGE_BYTES);
		if (!page->is_readable)
			return false;
		((uint8_t *)bytes)[i] = page->bytes[live_address % PAGE_BYTES];
	}
	return true;
}

static void hold_global(void *context, struct watch_variable *variable, enum presence presence, double number)
{
	struct process_reading *reading = context;
	reading->next.record.reading = reading_of(reading->values, variable, presence, number);
	vec_push(&reading->values->held, reading->next);
}

void values_read_globals(struct values *values, const struct space *space, uint32_t space_number, uint32_t thread,
			 int32_t tid, int64_t time_ns)
{
	struct process_reading *reading = must_calloc(1, sizeof *reading);
	reading->values = values;
	reading->tid = tid;
	vec_each(region, &space->code) {
		struct watch *watch;
		if (!is_ready(values, region->module, &watch) || !watch || region->module == reading->next.module)
			continue;
		reading->next = (struct held_global){ { RECORD_READING, thread, .time_ns = time_ns },
						      region->module,
						      region->start,
						      region->bias_bytes,
						      space_number };
		watch_read_globals(watch, region->bias_bytes, (struct watch_memory){ read_process, reading },
				   (struct watch_visitor){ hold_global, reading });
	}
	free(reading);
	if (values->held.count)
		values->globals_due_ns =
			time_ns + MAX(GLOBALS_INTERVAL_NS, (int64_t)values->held.count * GLOBAL_COST_NS);
}

void values_confirm_globals(struct values *values, struct tracker *tracker)
{
	vec_each(held, &values->held) {
		const struct space *space = tracker_find_space(tracker, held->space);
		const struct region *region = space ? region_at(&space->code, held->code_address) : NULL;
		if (region && region->module == held->module && region->bias_bytes == held->bias_bytes &&
		    tracker_space(tracker, held->record.thread, held->record.time_ns) == held->space)
			sink_put(&values->sink, &held->record);
	}
	values->held.count = 0;
}

// What came of one pattern, over all modules.
struct finding {
	struct nearest nearest;
	const char *bare_program; // One that has no DWARF.
	bool has_matched, was_seen, has_variables;
};

static void add_finding(struct finding *finding, const struct survey *survey, size_t index)
{
	const struct watch_pattern *pattern = &survey->patterns[index];
	finding->has_matched |= pattern->has_matched;
	if (pattern->nearest.name)
		nearest_offer(&finding->nearest, pattern->nearest.name);
	if (!survey->watch && survey->module->is_program)
		finding->bare_program = basename(survey->module->path);
	const struct watch_function *function;
	for (size_t i = 0; survey->watch && (function = watch_function(survey->watch, i)); i++) {
		if (function->was_seen && function_name_matches(function->name, pattern->text)) {
			finding->was_seen = true;
			finding->has_variables |= function->has_variables;
		}
	}
}

static void remark_on(const struct values *values, size_t index, struct string_set *remarks)
{
	const char *text = values->patterns[index];
	struct finding finding = { .nearest.typed = text };
	vec_each(survey, &values->surveys)
		if (*survey)
			add_finding(&finding, *survey, index);
	if (!finding.has_matched && finding.nearest.name)
		string_set_format(remarks, "--values %s matches no function; the nearest: %s", text,
				  finding.nearest.name);
	else if (!finding.has_matched && finding.bare_program)
		string_set_format(remarks, "--values %s matches no function, but %s has no DWARF; build it with -g",
				  text, finding.bare_program);
	else if (!finding.has_matched)
		string_set_format(remarks,
				  "--values %s matches no function that has DWARF; see `taut report` for the names, or "
				  "use a pattern such as '*%s*'",
				  text, text);
	else if (!finding.was_seen)
		string_set_format(
			remarks,
			"--values %s was on no sampled stack, so its arguments and locals were not seen; name "
			"a function that it calls or that calls it, or use TAUT_VALUE",
			text);
	else if (!finding.has_variables)
		string_set_format(remarks,
				  "--values %s has no arguments or locals in its DWARF; if it should, build it with -g "
				  "rather than -g1",
				  text);
}

void values_finish(struct values *values, struct string_set *remarks)
{
	join_surveys(values);
	values_advance(values, 0);
	for (size_t i = 0; i < values->pattern_count; i++)
		remark_on(values, i, remarks);
	if (values->has_dropped)
		string_set_intern(remarks,
				  "some early values are missing, since the program's DWARF took long to read; "
				  "use a lower --rate");
	if (values->was_refused)
		string_set_intern(remarks,
				  "globals are missing, since taut may not read the program's memory; allow it "
				  "with `sudo sysctl kernel.yama.ptrace_scope=0`, or start the program under taut");
}

#include "symbols/symbols.h"

#include "base/memory.h"
#include "symbols/advice.h"
#include "symbols/debug_file.h"
#include "symbols/debug_info.h"
#include "symbols/go_table.h"
#include "symbols/instruction.h"
#include "symbols/symbol_table.h"

#include <inttypes.h>
#include <string.h>

struct job {
	const struct symbols_request *request;
	struct binary *binary, *debug_file; // Either may be NULL.
	bool skips_lines;                   // Those of the debug file.
	enum naming source;
	bool has_info, is_unreadable, is_go;
	struct debug_info info;
	place_vec frames, variables;
	struct string_set texts;
	struct map readable; // From a symbol's place in memory to an index in `texts`, plus one.
};

static int compare_places(const void *a, const void *b)
{
	const struct place *first = a;
	const struct place *second = b;
	int order = COMPARE(first->elf_address, second->elf_address);
	return order ? order : COMPARE(first->id, second->id);
}

static void list_places(place_vec *places, const struct symbols_address *addresses, size_t count)
{
	vec_reserve(places, count);
	for (size_t i = 0; i < count; i++)
		vec_push(places, (struct place){ .elf_address = addresses[i].elf_address, .id = addresses[i].id });
	vec_sort(places, compare_places);
}

static const char *path_of(const struct symbols_request *request)
{
	if (request->binary)
		return request->binary->path;
	return request->path ? request->path : "";
}

static void find_files(struct job *job)
{
	const struct symbols_request *request = job->request;
	const char *build_id = request->build_id ? request->build_id : "";
	if (request->binary) {
		build_id = request->binary->build_id;
		job->binary = image_has_changed(request->binary) ? NULL : request->binary;
	}
	if (!job->binary)
		job->binary = debug_file_open_matching(path_of(request), build_id);
	bool asks_servers = request->frame_count && strcmp(path_of(request), VDSO_PATH) != 0;
	struct debug_file found = debug_file_find(request, job->binary, build_id, asks_servers);
	job->debug_file = found.binary;
	job->skips_lines = found.skips_lines;
}

static const char *readable_name(struct job *job, const char *symbol)
{
	uint64_t known = map_get(&job->readable, (uintptr_t)symbol, 0);
	if (!known) {
		// Go's names are readable as they are, and any of their dots could be mistaken for a compiler's suffix.
		char *name = job->is_go ? must_strdup(symbol) : symbols_readable_name(symbol);
		char *ending = strrchr(name, '.');
		if (job->is_go && ending && strcmp(ending, ".abi0") == 0)
			*ending = '\0';
		known = string_set_index(&job->texts, name) + 1;
		map_set(&job->readable, (uintptr_t)symbol, 0, known);
		free(name);
	}
	return job->texts.texts.items[known - 1];
}

static void read_bounds(struct binary *binary, place_vec *frames)
{
	const struct unwind_tables *tables = binary_unwind_tables(binary);
	vec_each(root, &binary->roots)
		place_each_within(frame, frames, root->start, root->end)
			frame->start = root->start;
	struct unwind_range range = { 0 };
	vec_each(frame, frames)
		if (frame->elf_address < range.end || unwind_function_range(tables, frame->elf_address, &range))
			frame->start = range.start;
}

static void read_symbols(struct job *job, struct binary *file)
{
	if (!file)
		return;
	symbol_table_name_functions(file, &job->frames);
	symbol_table_name_variables(file, &job->variables);
	enum naming offered = image_naming(file) == NAMING_EXPORTS ? NAMING_EXPORTS : NAMING_SYMBOLS;
	job->source = offered > job->source ? offered : job->source;
	job->is_go |= file->is_go;
}

static void read_debug_info(struct job *job)
{
	struct binary *file = job->debug_file ? job->debug_file : job->binary;
	if (image_naming(file) != NAMING_LINES || (file == job->debug_file && job->skips_lines))
		return;
	job->has_info = debug_info_init(&job->info, file, job->request);
	job->is_unreadable = !job->has_info;
	if (job->is_unreadable)
		return;
	job->source = NAMING_LINES;
	debug_info_locate(&job->info, &job->frames);
	debug_info_find_members(&job->info, &job->variables);
}

static void read_go_table(struct job *job, const struct binary *file)
{
	struct go_table table;
	if (job->has_info || !go_table_init(&table, file))
		return;
	job->source = NAMING_LINES;
	vec_each(frame, &job->frames) {
		struct go_function function;
		if (!go_table_find(&table, frame->elf_address, &function))
			continue;
		frame->symbol = function.name;
		frame->start = function.range.start;
		go_table_line(&table, &function, frame->elf_address, &frame->file, &frame->line);
	}
}

static struct scope *scope_numbered(struct job *job, uint32_t number)
{
	return number ? &job->info.scopes.items[number - 1] : NULL;
}

// GCC gives static C++ functions no mangled name in DWARF, so their inlined copies learn it from the symbol.
static void share_names(struct job *job)
{
	vec_each(frame, &job->frames) {
		struct scope *scope = scope_numbered(job, frame->scope);
		while (scope && scope->outer)
			scope = scope_numbered(job, scope->outer);
		if (scope && frame->symbol && scope->start == frame->start && strncmp(frame->symbol, "_Z", 2) == 0)
			debug_info_set_name(&job->info, &scope->die, readable_name(job, frame->symbol));
	}
}

// Only for code that its user may edit. Go's stacks have no gaps of this kind.
static void name_callees(struct job *job)
{
	if (!job->binary || job->is_go || !(job->request->is_program || job->has_info))
		return;
	place_vec callees = { 0 };
	vec_each(frame, &job->frames) {
		uint64_t target = instruction_call_target(job->binary, frame->elf_address);
		if (target)
			vec_push(&callees,
				 (struct place){ .elf_address = target, .id = (uint32_t)(frame - job->frames.items) });
	}
	vec_sort(&callees, compare_places);
	symbol_table_name_functions(job->binary, &callees);
	if (job->debug_file)
		symbol_table_name_functions(job->debug_file, &callees);
	vec_each(callee, &callees)
		if (callee->start == callee->elf_address)
			job->frames.items[callee->id].callee = callee->symbol;
	vec_deinit(&callees);
}

static void read_names(struct job *job)
{
	struct binary *code = job->binary ? job->binary : job->debug_file;
	list_places(&job->frames, job->request->frames, job->request->frame_count);
	list_places(&job->variables, job->request->variables, job->request->variable_count);
	read_bounds(code, &job->frames);
	read_symbols(job, job->binary);
	read_symbols(job, job->debug_file);
	symbol_table_name_stubs(code, &job->frames);
	read_debug_info(job);
	read_go_table(job, code);
	share_names(job);
	name_callees(job);
}

static void put_naming(const struct job *job)
{
	char *advice;
	if (job->info.lacks_split_unit)
		advice = must_strdup("keep its .dwo files beside it or where they were built, for inlined functions");
	else if (job->is_unreadable && job->source != NAMING_LINES)
		advice = must_strdup(
			"its DWARF is damaged, lacks its dwz file, or is compressed in a way that this libdw "
			"cannot read: build it with plain -g for lines and inlined functions");
	else
		advice = advice_for(path_of(job->request), job->skips_lines ? NAMING_LINES : job->source);
	struct record record = { .kind = RECORD_NAMING, .naming = { job->request->module, job->source, advice } };
	job->request->put(job->request->context, &record);
	free(advice);
}

static void put_symbol(const struct job *job, struct record_symbol symbol)
{
	symbol.file = symbol.file ? symbol.file : "";
	symbol.calls = symbol.calls ? symbol.calls : "";
	job->request->put(job->request->context, &(struct record){ .kind = RECORD_SYMBOL, .symbol = symbol });
}

static void put_frame(struct job *job, const struct place *frame)
{
	struct record_symbol symbol = { .frame = frame->id, .file = frame->file, .line = frame->line, .inlined = true };
	struct scope *scope = scope_numbered(job, frame->scope);
	for (; scope && scope->outer; scope = scope_numbered(job, scope->outer)) {
		symbol.function = debug_info_name(&job->info, &scope->die);
		if (*symbol.function)
			put_symbol(job, symbol);
		debug_info_call_site(&job->info, scope, &symbol.file, &symbol.line);
	}
	if (frame->symbol && !(scope && debug_info_is_fortran_symbol(&scope->die, frame->symbol)))
		symbol.function = readable_name(job, frame->symbol);
	else
		symbol.function = scope ? debug_info_name(&job->info, &scope->die) : "";
	if (frame->symbol && frame->is_stub)
		symbol.function = string_set_format(&job->texts, "%s@plt", symbol.function);
	symbol.inlined = false;
	symbol.calls = frame->callee ? readable_name(job, frame->callee) : NULL;
	symbol.start = scope ? scope->start : frame->start;
	if (!symbol.start)
		symbol.start = frame->elf_address;
	put_symbol(job, symbol);
}

static void put_variable(struct job *job, const struct place *variable)
{
	if (!variable->symbol)
		return;
	const char *name = readable_name(job, variable->symbol);
	if (variable->member)
		name = string_set_format(&job->texts, "%s%s", name, variable->member);
	else if (variable->elf_address != variable->start)
		name = string_set_format(&job->texts, "%s+0x%" PRIx64, name, variable->elf_address - variable->start);
	struct record record = { .kind = RECORD_OBJECT, .object = { .id = variable->id, .name = name } };
	job->request->put(job->request->context, &record);
}

enum naming symbols_name(const struct symbols_request *request)
{
	struct job job = { .request = request };
	find_files(&job);
	if (job.binary || job.debug_file)
		read_names(&job);
	put_naming(&job);
	vec_each(frame, &job.frames)
		put_frame(&job, frame);
	vec_each(variable, &job.variables)
		put_variable(&job, variable);

	debug_info_deinit(&job.info);
	binary_close(job.debug_file);
	if (job.binary != request->binary)
		binary_close(job.binary);
	vec_deinit(&job.frames);
	vec_deinit(&job.variables);
	string_set_deinit(&job.texts);
	map_deinit(&job.readable);
	return job.source;
}

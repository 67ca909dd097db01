// The tracker's mappings, frames, stacks and objects.
#include "record/tracker_state.h"

#include "record/command_line.h"
#include "record/proc.h"
#include "symbols/hooks.h"

#include <string.h>

// The runtime reports the arguments too, where it can enter the program; this record is for where it cannot.
static void describe_exec(struct tracker *tracker, const struct space *space, const struct module *program)
{
	int32_t pid = space->lineage.pids[0];
	char *command = proc_is_running(pid, program->path) ? proc_command(pid) : NULL;
	if (!command)
		command = command_line_quote((char *[]){ program->path, NULL });
	tracker_put(tracker,
		    &(struct record){ RECORD_EXEC, space->exec_thread, space->began_ns, .exec.command = command });
	free(command);
}

void tracker_mapped(struct tracker *tracker, uint32_t space, const struct tracker_mapping *mapping)
{
	struct space *known = tracker_find_space(tracker, space);
	if (!known)
		return;
	struct module *module =
		mapping->is_executable ? modules_find(&tracker->modules, &known->lineage, mapping) : NULL;
	if (space_map(known, mapping, module))
		memset(tracker->recent_frames, 0, sizeof tracker->recent_frames);
	if (module && tracker->values)
		values_add_module(tracker->values, module);
	// The kernel maps the program before its loader.
	if (module && known->has_no_program) {
		known->has_no_program = false;
		modules_mark_program(&tracker->modules, module);
		if (known->exec_thread)
			describe_exec(tracker, known, module);
	}
}

void tracker_reread_mappings(struct tracker *tracker)
{
	map_each(process, &tracker->processes)
		proc_report_mappings((int32_t)process->a, tracker, process->value);
}

bool tracker_would_replace(struct tracker *tracker, uint32_t space, const struct tracker_mapping *mapping)
{
	const struct space *known = tracker_find_space(tracker, space);
	return known && space_would_replace(known, mapping);
}

// A runtime makes its file as it starts, so one that has none is asked ever more rarely.
static struct module *code_map_of(struct modules *modules, struct space *space)
{
	uint32_t misses = space && !space->code_map ? ++space->code_map_misses : 0;
	if (!space || (misses & (misses - 1) && misses % 1024))
		return NULL;
	return modules_find_code_map(modules, space->lineage.pids[0], &space->code_map);
}

uint32_t tracker_frame(struct tracker *tracker, uint32_t space, uint64_t live_address)
{
	struct recent_frame *recent =
		&tracker->recent_frames[(live_address + space) * 0x9e3779b97f4a7c15U >> (64 - RECENT_FRAME_BITS)];
	if (recent->live_address == live_address && recent->space == space && recent->frame)
		return recent->frame;
	struct space *known = tracker_find_space(tracker, space);
	const struct region *code = known ? region_at(&known->code, live_address) : NULL;
	struct module *map =
		code && code->module && code->module->binary ? NULL : code_map_of(&tracker->modules, known);
	if (!code || map)
		return modules_frame(&tracker->modules, map, live_address, false);
	uint32_t frame = modules_frame(&tracker->modules, code->module, live_address - code->bias_bytes, false);
	*recent = (struct recent_frame){ live_address, space, frame };
	return frame;
}

static void describe_hooks(struct tracker *tracker, struct module *module)
{
	module->is_counted = true;
	hook_call_vec calls = { 0 };
	hooks_find_calls(module->binary, &calls);
	struct record record = { RECORD_LOADED, .loaded.module = module->id };
	vec_each(call, &calls)
		record.loaded.blocks += call->kind == HOOK_BLOCK;
	if (record.loaded.blocks)
		tracker_put(tracker, &record);
	vec_deinit(&calls);
}

uint32_t tracker_counted_frame(struct tracker *tracker, uint32_t space, uint64_t live_address, enum counted_code use)
{
	uint32_t frame = tracker_frame(tracker, space, live_address);
	const struct space *known = tracker_find_space(tracker, space);
	const struct region *code = known ? region_at(&known->code, live_address) : NULL;
	struct module *module = code ? code->module : NULL;
	if (!module || !module->binary)
		return frame;
	if (use == COUNTED_HOOK && !module->is_counted)
		describe_hooks(tracker, module);
	if (use == COUNTED_SITE && !map_get(&tracker->modules.counted_sites, frame, 0)) {
		map_set(&tracker->modules.counted_sites, frame, 0, 1);
		if (binary_calls_indirectly(module->binary, live_address - code->bias_bytes))
			tracker_put(tracker, &(struct record){ RECORD_INDIRECT, .indirect.site = frame });
	}
	return frame;
}

// A build runs the same compiler again and again, so the unwinder's key is the module's, and outlasts each process.
static bool span_at(const struct space *space, uint64_t live_address, struct unwind_span *span)
{
	const struct region *region = region_at(&space->code, live_address);
	if (region)
		*span = (struct unwind_span){ region->start, region->end, region->bias_bytes,
					      region->module && region->module->binary
						      ? region->module->number
						      : GENERATED_CODE_KEY | (uint32_t)space->lineage.pids[0] };
	return region;
}

bool tracker_find_span(struct tracker *tracker, uint32_t space, uint64_t live_address, struct unwind_span *span)
{
	const struct space *known = tracker_find_space(tracker, space);
	return known && span_at(known, live_address, span);
}

struct locator {
	struct modules *modules;
	struct space *space;
	uint64_t pc;
};

static bool find_span(void *context, uint64_t live_address, struct unwind_span *span)
{
	return span_at(((const struct locator *)context)->space, live_address, span);
}

// The tag is the frame's number, or 0 in the runtime.
static bool locate(void *context, uint64_t live_address, struct unwind_code *code)
{
	const struct locator *locator = context;
	const struct region *region = region_at(&locator->space->code, live_address);
	if (!region)
		return false;
	struct module *module = region->module;
	code->elf_address = live_address - region->bias_bytes;
	// .NET maps its code from a file in memory, which is no ELF file.
	struct module *map = module && module->binary ? NULL : code_map_of(locator->modules, locator->space);
	if (map) {
		module = map;
		code->elf_address = live_address;
		code->is_trampoline = map->is_python && live_address != locator->pc;
	}
	if (module && module->binary)
		code->tables = binary_unwind_tables(module->binary);
	if (!module || !module->is_runtime)
		code->tag = modules_frame(locator->modules, module, code->elf_address, live_address != locator->pc);
	return true;
}

static bool read_values(struct tracker *tracker, const struct unwind_world *world, const struct stack_copy *copy,
			bool is_waiting)
{
	const struct space *space = ((const struct locator *)world->context)->space;
	struct unwind_walk walk;
	unwind_walk_init(&walk, world, copy->registers);
	uint32_t sampled = copy->registers->known;
	tracker->valued.count = 0;
	while (tracker->valued.count < STACKS_MAX_FRAMES) {
		struct values_frame next = { .frame.registers = walk.registers };
		struct unwind_frame frame;
		if (!unwind_walk_step(&walk, &frame))
			break;
		// What a signal interrupted has registers of its own.
		sampled = next.frame.registers.pc_is_return_address ? sampled : next.frame.registers.known;
		const struct region *region = region_at(&space->code, frame.live_address);
		next.module = region->module;
		next.frame.bias_bytes = region->bias_bytes;
		next.frame.cfa = frame.cfa;
		next.frame.sampled = sampled &= ~unwind_preserved_registers(UNWIND_HOST);
		vec_push(&tracker->valued, next);
	}
	return values_read_stack(tracker->values,
				 &(struct values_stack){ copy->thread, copy->time_ns, is_waiting, tracker->valued.items,
							 tracker->valued.count, copy->bytes, copy->size_bytes });
}

// The runtime's frames do not count towards the depth.
static size_t walk_fragment(const struct unwind_world *world, const struct stack_copy *copy, size_t depth,
			    struct unwind_frame *walked, bool *is_whole)
{
	struct unwind_walk walk;
	unwind_walk_init(&walk, world, copy->registers);
	size_t count = 0;
	while (depth && count < STACKS_MAX_FRAMES && unwind_walk_step(&walk, &walked[count]))
		depth -= walked[count++].tag != 0;
	*is_whole = walk.is_whole;
	return count;
}

static void intern_walked(struct tracker *tracker, struct unwound *unwound, bool is_whole)
{
	struct stack_frame frames[STACKS_MAX_FRAMES];
	frames[0] = (struct stack_frame){ 0 };
	size_t count = 0;
	for (const struct unwind_frame *frame = unwound->walked; frame < unwound->walked + unwound->walked_count;
	     frame++)
		if (frame->tag)
			frames[count++] = (struct stack_frame){ frame->tag, frame->cfa };
	if (!count)
		return;
	// A thread's first frame has no CFA, since nothing called it.
	if (is_whole && count > 1 && frames[count - 2].cfa)
		frames[count - 1].cfa = frames[count - 2].cfa + sizeof(uint64_t);
	unwound->stack = stacks_intern(&tracker->stacks, frames, count, is_whole);
	unwound->base = frames[count - 1].cfa;
}

struct unwound tracker_unwind(struct tracker *tracker, const struct stack_copy *copy, enum stack_use use)
{
	const struct unwind_registers *registers = copy->registers;
	struct space *known = tracker_find_space(tracker, copy->space);
	struct unwind_world world = {
		.machine = UNWIND_HOST,
		.locate = locate,
		.find_span = find_span,
		.context = &(struct locator){ &tracker->modules, known, registers->pc },
		.cache = tracker->unwind_cache,
		.stack = copy->bytes,
		.stack_bytes = copy->size_bytes,
	};
	struct unwound unwound = { .walked = tracker->walked };
	bool is_whole = false;
	if (known && use == USE_SAMPLE && tracker->stack_depth)
		unwound.walked_count = walk_fragment(&world, copy, tracker->stack_depth, tracker->walked, &is_whole);
	else if (known)
		unwound.walked_count = unwind_stack(&world, registers, tracker->walked, STACKS_MAX_FRAMES, &is_whole);
	if (!unwound.walked_count) {
		uint32_t frame = tracker_frame(tracker, copy->space, registers->pc - registers->pc_is_return_address);
		unwound.stack = tracker_cut_stack(tracker, frame);
		return unwound;
	}
	intern_walked(tracker, &unwound, is_whole);
	unwound.is_watched = tracker->values && use != USE_EXTRA && read_values(tracker, &world, copy, use == USE_WAIT);
	return unwound;
}

uint32_t tracker_cut_stack(struct tracker *tracker, uint32_t frame)
{
	return stacks_intern(&tracker->stacks, &(struct stack_frame){ .frame = frame }, frame != 0, false);
}

uint32_t tracker_stack(struct tracker *tracker, const uint32_t *frames, size_t count, bool is_whole)
{
	struct stack_frame entries[STACKS_MAX_FRAMES];
	count = MIN(count, STACKS_MAX_FRAMES);
	for (size_t i = 0; i < count; i++)
		entries[i] = (struct stack_frame){ .frame = frames[i] };
	return stacks_intern(&tracker->stacks, entries, count, is_whole);
}

uint32_t tracker_named_frame(struct tracker *tracker, const char *module, uint64_t address, struct record_symbol symbol)
{
	return modules_named_frame(&tracker->modules, module, address, symbol);
}

struct tracker_place tracker_place(struct tracker *tracker, uint32_t space, uint64_t live_address)
{
	const struct space *known = tracker_find_space(tracker, space);
	const struct region *shared = known ? region_at(&known->shared, live_address) : NULL;
	if (shared)
		return (struct tracker_place){ .file = shared->file,
					       .offset_bytes = live_address - shared->bias_bytes };
	const struct region *owner = known ? space_owner_of_variable(known, live_address) : NULL;
	if (!owner)
		return (struct tracker_place){ 0 };
	return (struct tracker_place){ .module = modules_id(&tracker->modules, owner->module),
				       .elf_address = live_address - owner->bias_bytes };
}

uint32_t tracker_object(struct tracker *tracker, struct record_object object)
{
	object.id = ++tracker->object_count;
	sink_put(&tracker->sink, &(struct record){ .kind = RECORD_OBJECT, .object = object });
	if (object.module && object.address)
		modules_add_variable(&tracker->modules, &object);
	return object.id;
}

void tracker_add_unentered(struct tracker *tracker, const char *path)
{
	modules_add_unentered(&tracker->modules, path);
}

void tracker_name(struct tracker *tracker, const char *const *folders, size_t folder_count)
{
	modules_name(&tracker->modules, folders, folder_count);
}

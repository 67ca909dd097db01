#include "load/trace_code.h"

#include "symbols/symbols.h"

#include <fnmatch.h>
#include <inttypes.h>

void trace_code_init(struct trace_code *code, struct model *model)
{
	*code = (struct trace_code){ .model = model };
	vec_extend(&code->modules, 1);
	vec_extend(&code->symbols, 1);
	vec_extend(&code->frames, 1);
	vec_extend(&code->stacks, 1);
}

void trace_code_deinit(struct trace_code *code)
{
	vec_deinit(&code->modules);
	vec_deinit(&code->symbols);
	vec_deinit(&code->frames);
	vec_deinit(&code->stacks);
	vec_deinit(&code->variables);
}

static const char *keep(struct trace_code *code, const char *text)
{
	return string_set_intern(&code->model->code.texts, text);
}

static void add_object(struct trace_code *code, const struct record_object *record)
{
	struct model *model = code->model;
	if (record->id == model->objects.count) {
		vec_push(&model->objects, (struct object){ .kind = (enum object_kind)record->kind, .name = "" });
		if (record->kind == OBJECT_PIPE || record->kind == OBJECT_EVENTFD)
			vec_last(&model->objects)->peer = (uint32_t)record->id;
		if (record->module)
			vec_push(&code->variables, (struct traced_variable){ record->address, (uint32_t)record->module,
									     (uint32_t)record->id });
	}
	struct object *object = &model->objects.items[record->id];
	if (*record->name)
		object->name = keep(code, record->name);
	if (record->capacity)
		object->capacity_bytes = record->capacity;
}

static void add_naming(struct trace_code *code, const struct record_naming *record)
{
	struct traced_module *traced = &code->modules.items[record->module];
	struct module *module = &code->model->code.modules.items[record->module];
	traced->is_named = true;
	traced->naming = (enum naming)record->source;
	module->advice = *record->advice ? keep(code, record->advice) : NULL;
}

// Where Python's own functions have names, the interpreter's time is theirs.
static void hide_interpreter(struct trace_code *code)
{
	vec_each(module, &code->model->code.modules)
		if (fnmatch("libpython3*", module->name, 0) == 0 || fnmatch("python3*", module->name, 0) == 0)
			module->is_system = true;
}

static void add_symbol(struct trace_code *code, const struct record_symbol *record)
{
	if (!record->frame)
		return;
	struct traced_frame *frame = &code->frames.items[record->frame];
	vec_push(&code->symbols, (struct traced_symbol){ .function = keep(code, record->function),
							 .file = keep(code, record->file),
							 .start = record->start,
							 .line = (uint32_t)record->line,
							 .inner = frame->outermost });
	frame->outermost = (uint32_t)code->symbols.count - 1;
	frame->calls = record->calls ? keep(code, record->calls) : NULL;
	struct module *module = &code->model->code.modules.items[frame->module];
	module->has_lines |= record->line != 0;
	if (!code->names_python && fnmatch("perf-*.map", module->name, 0) == 0 && record->file &&
	    fnmatch("*.py", record->file, 0) == 0) {
		code->names_python = true;
		hide_interpreter(code);
	}
}

static void add_stack(struct trace_code *code, const struct record_stack *record)
{
	struct traced_stack stack = { .caller = (uint32_t)record->caller,
				      .frame = (uint32_t)record->frame,
				      .outermost = (uint32_t)code->stacks.count,
				      .is_cut = record->cut };
	if (stack.caller) {
		const struct traced_stack *caller = &code->stacks.items[stack.caller];
		stack.outermost = caller->outermost;
		stack.is_cut = caller->is_cut;
		stack.step_bytes = record->step < DEPTH_UNKNOWN ? (uint32_t)record->step : 0;
		stack.offset_bytes =
			stack.step_bytes ? depth_plus(caller->offset_bytes, stack.step_bytes) : DEPTH_UNKNOWN;
	}
	vec_push(&code->stacks, stack);
}

void trace_code_add(struct trace_code *code, const struct record *record)
{
	switch (record->kind) {
	case RECORD_MODULE:
		code_add_module(&code->model->code, record->module.path, record->module.is_program);
		vec_last(&code->model->code.modules)->build_id =
			string_set_intern(&code->model->code.texts, record->module.build_id);
		vec_push(&code->modules, (struct traced_module){ .build_id = keep(code, record->module.build_id) });
		if (code->names_python)
			hide_interpreter(code);
		break;
	case RECORD_NAMING:
		add_naming(code, &record->naming);
		break;
	case RECORD_FRAME:
		vec_push(&code->frames, (struct traced_frame){ .address = record->frame.address,
							       .module = (uint32_t)record->frame.module,
							       .hint = (enum hint)record->frame.hint });
		break;
	case RECORD_SYMBOL:
		add_symbol(code, &record->symbol);
		break;
	case RECORD_STACK:
		add_stack(code, &record->stack);
		break;
	case RECORD_OBJECT:
		add_object(code, &record->object);
		break;
	default:
		break;
	}
}

typedef VEC(struct symbols_address) address_vec;

struct renaming {
	struct trace_code *code;
	const address_vec *frames;
	bool is_better;
};

// Takes new names only from a better source than the trace's.
static void take_better_names(void *context, const struct record *record)
{
	struct renaming *renaming = context;
	struct trace_code *code = renaming->code;
	if (record->kind == RECORD_NAMING) {
		const struct traced_module *module = &code->modules.items[record->naming.module];
		renaming->is_better = record->naming.source > module->naming;
		vec_each(frame, renaming->frames)
			if (renaming->is_better)
				code->frames.items[frame->id].outermost = 0;
	}
	if (renaming->is_better)
		trace_code_add(code, record);
}

// Returns whether the names improved.
static bool rename_module(struct trace_code *code, uint32_t number, const struct load_options *options)
{
	address_vec frames = { 0 };
	address_vec variables = { 0 };
	for (uint32_t i = 1; i < code->frames.count; i++)
		if (code->frames.items[i].module == number)
			vec_push(&frames, (struct symbols_address){ i, code->frames.items[i].address });
	vec_each(variable, &code->variables)
		if (variable->module == number)
			vec_push(&variables, (struct symbols_address){ variable->object, variable->address });
	const struct module *module = &code->model->code.modules.items[number];
	struct renaming renaming = { .code = code, .frames = &frames };
	if (frames.count || variables.count)
		symbols_name(&(struct symbols_request){
			.module = number,
			.path = module->path,
			.build_id = code->modules.items[number].build_id,
			.folders = options->symbol_folders,
			.folder_count = options->symbol_folder_count,
			.is_program = module->is_program,
			.frames = frames.items,
			.frame_count = frames.count,
			.variables = variables.items,
			.variable_count = variables.count,
			.put = take_better_names,
			.context = &renaming,
		});
	vec_deinit(&frames);
	vec_deinit(&variables);
	return renaming.is_better;
}

static uint32_t function_of(struct trace_code *code, const struct traced_frame *frame,
			    const struct traced_symbol *symbol)
{
	struct code *into = &code->model->code;
	if (symbol->function && *symbol->function)
		return code_function(
			into, (struct function){ .name = symbol->function, .module = frame->module, .is_named = true });
	if (!frame->module)
		return 0;
	const char *name = string_set_format(&into->texts, "%s+0x%" PRIx64, into->modules.items[frame->module].name,
					     symbol->start ? symbol->start : frame->address);
	return code_function(into, (struct function){ .name = name, .module = frame->module });
}

// One frame of the trace is one of the model's, and another for each function inlined there.
static uint32_t push_frame(struct trace_code *code, uint32_t caller, const struct traced_stack *entry)
{
	struct code *into = &code->model->code;
	const struct traced_frame *frame = &code->frames.items[entry->frame];
	uint32_t at = frame->outermost;
	do {
		const struct traced_symbol *symbol = &code->symbols.items[at];
		at = symbol->inner;
		struct frame made = { .function = function_of(code, frame, symbol),
				      .file = symbol->file,
				      .line = entry->lacks_line ? 0 : symbol->line,
				      .address = entry->lacks_line ? 0 : frame->address,
				      .is_spinning = !at && frame->hint == HINT_SPIN,
				      .is_atomic = !at && frame->hint == HINT_ATOMIC };
		caller = (entry->is_inferred ? code_inferred_stack : code_stack)(into, caller, code_frame(into, made),
										 entry->is_cut);
	} while (at);
	return caller;
}

void trace_code_name(struct trace_code *code, const struct load_options *options)
{
	bool has_improved = false;
	for (uint32_t i = 1; i < code->modules.count; i++) {
		// A recorder that was killed wrote no names, but the files may still be where they were.
		const struct traced_module *module = &code->modules.items[i];
		if (*module->build_id && module->naming != NAMING_LINES &&
		    (!module->is_named || options->symbol_folder_count))
			has_improved |= rename_module(code, i, options);
	}
	if (options->symbol_folder_count && !has_improved)
		model_warn(code->model,
			   "--symbols added no names: its files must have the build ids of the recorded ones");
}

// The entry's stack, and beneath it the function that was called there if that has jumped on to `found`. Equal names
// have equal pointers.
static uint32_t with_tail_caller(struct trace_code *code, const struct traced_stack *entry, const char *found)
{
	struct code *into = &code->model->code;
	const struct traced_frame *frame = &code->frames.items[entry->frame];
	if (!frame->calls || !*frame->calls || frame->calls == found || entry->lacks_line)
		return entry->translated;
	struct function function = { .name = frame->calls, .module = frame->module, .is_named = true };
	return (entry->is_inferred ? code_inferred_stack : code_stack)(
		into, entry->translated, code_frame(into, (struct frame){ .function = code_function(into, function) }),
		false);
}

void trace_code_translate(struct trace_code *code)
{
	for (size_t i = 1; i < code->stacks.count; i++) {
		struct traced_stack *stack = &code->stacks.items[i];
		const char *name = code->symbols.items[code->frames.items[stack->frame].outermost].function;
		stack->translated =
			push_frame(code, with_tail_caller(code, &code->stacks.items[stack->caller], name), stack);
	}
}

uint32_t trace_code_site(struct trace_code *code, uint32_t frame)
{
	if (frame && !code->frames.items[frame].site)
		code->frames.items[frame].site =
			push_frame(code, 0, &(struct traced_stack){ .frame = frame, .is_cut = true });
	return code->frames.items[frame].site;
}

uint32_t trace_code_call(struct trace_code *code, uint32_t stack)
{
	const struct traced_stack *traced = &code->stacks.items[stack];
	uint32_t site = trace_code_site(code, traced->frame);
	uint32_t call = with_tail_caller(code, traced, NULL);
	code->model->code.stacks.items[call].site = site;
	return call;
}

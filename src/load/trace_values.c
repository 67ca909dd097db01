#include "load/trace_values.h"

#include "base/memory.h"
#include "model/names.h"

#include <math.h>
#include <string.h>

enum {
	// A pattern may choose every function of a file, and each would repeat the observations of its globals.
	MAX_FUNCTIONS_OF_GLOBAL = 16
};

// Until the sites have names, this bit marks the `variable` of an observation as an index into the annotations.
#define ANNOTATION_BIT (UINT32_C(1) << 31)

void trace_values_deinit(struct trace_values *values)
{
	map_deinit(&values->keys);
	map_deinit(&values->counters);
	map_deinit(&values->variables);
	map_deinit(&values->annotation_numbers);
	vec_deinit(&values->annotations);
}

static uint32_t intern_variable(struct trace_values *values, struct model *model, struct variable variable)
{
	struct string_set *texts = &model->code.texts;
	variable.function_name = string_set_intern(texts, variable.function_name);
	variable.name = string_set_intern(texts, variable.name);
	variable.file = string_set_intern(texts, variable.file);
	uint32_t number = map_number(&values->variables, (uintptr_t)variable.function_name,
				     (uintptr_t)variable.name * VARIABLE_ROLE_COUNT + variable.role);
	if (number > model->variables.count)
		vec_push(&model->variables, variable);
	return number - 1;
}

static void define_variable(struct trace_values *values, struct model *model, const struct record_variable *record)
{
	uint64_t count = map_get(&values->keys, record->key, 0);
	if (count == MAX_FUNCTIONS_OF_GLOBAL)
		return;
	uint32_t variable = intern_variable(values, model,
					    (struct variable){ record->function, record->name, record->file,
							       .role = (enum variable_role)record->role,
							       .sort = (enum number_sort)record->sort });
	for (uint64_t i = 1; i <= count; i++)
		if (map_get(&values->keys, record->key, i) == variable + 1)
			return;
	map_set(&values->keys, record->key, 0, count + 1);
	map_set(&values->keys, record->key, count + 1, variable + 1);
}

void trace_values_define(struct trace_values *values, struct model *model, const struct record *record)
{
	if (record->kind == RECORD_VARIABLE) {
		define_variable(values, model, &record->variable);
	} else if (map_number(&values->counters, record->counter.key, 0) > model->perf_counters.count) {
		vec_push(&model->perf_counters,
			 (struct perf_counter){ string_set_intern(&model->code.texts, record->counter.name),
						(double)MAX(record->counter.period, 1) });
	}
}

static void observe(struct thread *thread, struct observation observation)
{
	if (observation.presence != PRESENCE_KNOWN)
		observation.number = 0;
	if (isfinite(observation.number))
		vec_push(&thread->observations, observation);
}

bool trace_values_add_overflow(struct trace_values *values, struct thread *thread, const struct record *record)
{
	uint32_t number = (uint32_t)map_get(&values->counters, record->overflow.key, 0);
	if (number)
		vec_push(&thread->overflows,
			 (struct overflow){ record->time_ns, number - 1, (uint32_t)record->overflow.stack });
	return number;
}

void trace_values_observe(struct trace_values *values, struct thread *thread, const struct record *record)
{
	if (record->kind == RECORD_VALUE) {
		const struct record_value *value = &record->value;
		uint32_t number = map_number(&values->annotation_numbers, value->label, value->site);
		if (number > values->annotations.count)
			vec_push(&values->annotations,
				 (struct traced_annotation){ (uint32_t)value->label, (uint32_t)value->site });
		observe(thread, (struct observation){ record->time_ns, value->number,
						      .variable = ANNOTATION_BIT | (number - 1) });
	} else {
		const struct record_reading *reading = &record->reading;
		for (uint64_t i = 1, count = map_get(&values->keys, reading->key, 0); i <= count; i++)
			observe(thread, (struct observation){ record->time_ns, reading->number,
							      (uint32_t)map_get(&values->keys, reading->key, i) - 1,
							      (uint8_t)reading->presence, reading->waiting });
	}
}

// DWARF may lack the parameter list that a function's symbol has.
static void find_functions(struct model *model)
{
	struct code *code = &model->code;
	struct map by_name = { 0 };
	for (uint32_t i = (uint32_t)code->functions.count; i-- > 1;) {
		char *name = function_short_name(code->functions.items[i].name);
		map_set(&by_name, (uintptr_t)string_set_intern(&code->texts, name), 1, i);
		map_set(&by_name, (uintptr_t)code->functions.items[i].name, 0, i);
		free(name);
	}
	vec_each(variable, &model->variables) {
		uint64_t function = map_get(&by_name, (uintptr_t)variable->function_name, 0)
					    ?: map_get(&by_name, (uintptr_t)variable->function_name, 1);
		variable->function = (uint32_t)function;
		if (function)
			variable->function_name = code->functions.items[function].name;
	}
	map_deinit(&by_name);
}

#define keep_part(draft, vec) keep_items(draft, (vec)->items, &(vec)->count, sizeof *(vec)->items)

static void keep_items(const struct draft *draft, void *items, size_t *count, size_t item_bytes)
{
	if (!*count)
		return;
	sort_items_by_time(items, *count, item_bytes);
	size_t first = count_items_until(items, *count, item_bytes, draft->from_ns - 1);
	*count = MAX(count_items_until(items, *count, item_bytes, draft->to_ns), first) - first;
	memmove(items, (char *)items + first * item_bytes, *count * item_bytes);
}

void trace_values_settle(struct trace_values *values, struct trace_code *code, const struct draft *draft)
{
	struct model *model = draft->model;
	uint32_t *annotated = must_calloc(values->annotations.count + 1, sizeof *annotated);
	for (size_t i = 0; i < values->annotations.count; i++) {
		const struct traced_annotation *annotation = &values->annotations.items[i];
		uint32_t site = trace_code_site(code, annotation->site);
		annotated[i] = intern_variable(values, model,
					       (struct variable){ site ? stack_function(&model->code, site)->name : "",
								  model->objects.items[annotation->label].name,
								  stack_frame(&model->code, site)->file ?: "",
								  .role = VARIABLE_ANNOTATION, .sort = SORT_REAL });
	}
	if (model->variables.count)
		find_functions(model);
	threads_each(thread, model) {
		keep_part(draft, &thread->observations);
		keep_part(draft, &thread->overflows);
		vec_each(observation, &thread->observations)
			if (observation->variable & ANNOTATION_BIT)
				observation->variable = annotated[observation->variable & ~ANNOTATION_BIT];
	}
	free(annotated);
}

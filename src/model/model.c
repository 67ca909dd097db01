#include "model/model.h"

#include "base/memory.h"

#include <string.h>

void model_init(struct model *model)
{
	*model = (struct model){ .command = "" };
	code_init(&model->code);
	counts_init(&model->counts);
	messages_init(&model->messages);
	tasks_init(&model->tasks);
	vec_push(&model->threads, (struct thread){ .name = "" });
	vec_push(&model->objects, (struct object){ .name = "" });
	vec_extend(&model->classes, 1);
	vec_extend(&model->contexts, 1);
}

void thread_deinit(struct thread *thread)
{
	vec_deinit(&thread->events);
	vec_deinit(&thread->spans);
	vec_deinit(&thread->blocks);
	vec_deinit(&thread->poll_loops);
	vec_deinit(&thread->samples);
	vec_deinit(&thread->observations);
	vec_deinit(&thread->overflows);
	vec_deinit(&thread->slices);
	vec_deinit(&thread->timed_calls);
	vec_deinit(&thread->commands);
	vec_deinit(&thread->details);
	free(thread->classes);
}

void model_deinit(struct model *model)
{
	counts_deinit(&model->counts);
	jit_deinit(&model->jit);
	deps_deinit(&model->deps);
	experiments_deinit(&model->experiments);
	messages_deinit(&model->messages);
	sharing_deinit(&model->sharing);
	tasks_deinit(&model->tasks);
	vec_each(thread, &model->threads)
		thread_deinit(thread);
	vec_deinit(&model->threads);
	vec_deinit(&model->objects);
	vec_deinit(&model->edges);
	vec_deinit(&model->collections);
	vec_deinit(&model->classes);
	vec_deinit(&model->votes);
	vec_deinit(&model->contexts);
	vec_deinit(&model->variables);
	vec_deinit(&model->perf_counters);
	vec_deinit(&model->warnings);
	code_deinit(&model->code);
}

void model_warn(struct model *model, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	vec_push(&model->warnings, string_set_intern(&model->code.texts, text));
	free(text);
}

size_t model_event_count(const struct model *model)
{
	size_t count = 0;
	threads_each(thread, model)
		count += thread->events.count;
	return count;
}

bool context_has(const struct model *model, uint32_t context, uint32_t family)
{
	for (; context; context = model->contexts.items[context].outer)
		if (model->contexts.items[context].object == family)
			return true;
	return false;
}

size_t count_items_until(const void *items, size_t count, size_t item_bytes, int64_t time_ns)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (item_time_ns((const char *)items + middle * item_bytes) <= time_ns)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

int compare_times(const void *a, const void *b)
{
	return COMPARE(item_time_ns(a), item_time_ns(b));
}

const struct span *thread_span_at(const struct thread *thread, int64_t time_ns)
{
	size_t count = count_until(&thread->spans, time_ns);
	return &thread->spans.items[count ? count - 1 : 0];
}

int64_t thread_ran_ns(const struct thread *thread, int64_t time_ns)
{
	time_ns = CLAMP(time_ns, thread->from_ns, thread->to_ns);
	const struct span *span = thread_span_at(thread, time_ns);
	return thread_ran_next_ns(thread, &span, time_ns);
}

const char *thread_command(const struct model *model, const struct thread *thread, int64_t time_ns)
{
	// A process that has not called exec still runs its parent's command. A parent's number is lower than its
	// child's.
	for (; thread->leader; thread = &model->threads.items[thread->parent]) {
		thread = &model->threads.items[thread->leader];
		size_t count = count_until(&thread->commands, time_ns);
		if (count)
			return thread->commands.items[count - 1].text;
		time_ns = thread->from_ns;
	}
	return model->command;
}

#define AS_TEXT(constant, name) name,

const char *state_name(enum state state)
{
	static const char *const names[STATE_COUNT] = { "running", "runnable", "waiting" };
	return names[state];
}

const char *object_kind_name(enum object_kind kind)
{
	static const char *const names[OBJECT_KIND_COUNT] = { TAUT_OBJECT_KINDS(AS_TEXT) };
	return names[kind];
}

const char *sampler_name(enum sampler sampler)
{
	static const char *const names[SAMPLER_COUNT] = { TAUT_SAMPLERS(AS_TEXT) };
	return names[sampler];
}

const char *variable_role_name(enum variable_role role)
{
	static const char *const names[VARIABLE_ROLE_COUNT] = { TAUT_ROLES(AS_TEXT) };
	return names[role];
}

const char *number_sort_name(enum number_sort sort)
{
	static const char *const names[SORT_COUNT] = { TAUT_SORTS(AS_TEXT) };
	return names[sort];
}

const char *call_name(enum call call)
{
	static const char *const names[CALL_COUNT] = { TAUT_CALLS(AS_TEXT) };
	return names[call];
}

// Ties the calls to their threads' events. Each call's time is known exactly, so all of it goes to one function with
// the routine's name, in place of the samples of the library's insides.
#include "load/draft.h"

#include <string.h>

uint32_t routine_stack(struct code *code, uint32_t caller, const char *name)
{
	uint32_t module = 1;
	while (module < code->modules.count && strcmp(code->modules.items[module].path, "MPI") != 0)
		module++;
	if (module == code->modules.count)
		code_add_module(code, "MPI", false);
	uint32_t function = code_function(
		code, (struct function){ .name = name, .module = module, .is_named = true, .is_routine = true });
	uint32_t stack = code_stack(code, caller, code_frame(code, (struct frame){ .function = function }), !caller);
	code->stacks.items[stack].owner = stack;
	return stack;
}

// MPI's bindings for Fortran and C++ stand between the program and the C function, as does a frame of the same name.
static uint32_t without_bindings(const struct code *code, uint32_t stack, const char *routine)
{
	while (stack && (strncmp(stack_module(code, stack)->name, "libmpi", strlen("libmpi")) == 0 ||
			 strcmp(stack_function(code, stack)->name, routine) == 0))
		stack = stack_caller(code, stack);
	return stack;
}

static void drop_samples_in_calls(struct thread *thread)
{
	const struct event *event = thread->events.items;
	size_t kept = 0;
	vec_each(sample, &thread->samples) {
		while (event->kind != EVENT_END && event->time_ns < sample->time_ns)
			event++;
		if (event->kind != EVENT_RESUME || !is_message_wait(event - 1))
			thread->samples.items[kept++] = *sample;
	}
	thread->samples.count = kept;
}

void name_message_calls(struct draft *draft)
{
	struct model *model = draft->model;
	struct map stacks = { 0 };
	threads_each(thread, model) {
		vec_each(event, &thread->events) {
			if (!is_message_wait(event))
				continue;
			const char *name = event->object ? event_object(model, event)->name : "MPI";
			// A call in another tool's trace has the stack of its slice.
			uint32_t stack = model->origin.is_exact
						 ? event->stack
						 : (uint32_t)map_get(&stacks, event->stack, (uintptr_t)name);
			if (!stack) {
				stack = routine_stack(&model->code, without_bindings(&model->code, event->stack, name),
						      name);
				map_set(&stacks, event->stack, (uintptr_t)name, stack);
			}
			event[0].stack = event[1].stack = stack;
			event[1].value = event->value;
			struct message_call *call = &model->messages.calls.items[event->value];
			call->is_init = strncmp(name, "MPI_Init", strlen("MPI_Init")) == 0;
			call->is_finalize = strcmp(name, "MPI_Finalize") == 0;
			// It takes its message, and yet may be the last of a loop of tests.
			call->begins_something &= strcmp(name, "MPI_Improbe") != 0;
			// For a request that began in a routine which is not wrapped.
			if (!call->does_something && strncmp(name, "MPI_Wait", strlen("MPI_Wait")) == 0 &&
			    event[1].time_ns - event->time_ns > STALL_NS)
				call->state = WAIT_UNRECORDED;
		}
		drop_samples_in_calls(thread);
	}
	map_deinit(&stacks);
}

void bind_message_calls(struct model *model)
{
	struct messages *messages = &model->messages;
	vec_each(call, &messages->calls)
		call->thread = call->event = 0;
	vec_each(rank, &messages->ranks)
		rank->thread = 0;
	threads_each(thread, model) {
		struct rank *rank = &messages->ranks.items[thread->rank];
		rank->thread = rank->thread || !thread->rank ? rank->thread : thread_number(model, thread);
		vec_each(event, &thread->events) {
			if (!is_message_wait(event))
				continue;
			struct message_call *call = &messages->calls.items[event->value];
			call->thread = thread_number(model, thread);
			call->event = (uint32_t)(event - thread->events.items);
			call->from_ns = event->time_ns;
			call->to_ns = event[1].time_ns;
			call->ready_ns = CLAMP(call->ready_ns, call->from_ns, call->to_ns);
			call->is_unfinished = (event->flags & EVENT_UNFINISHED) != 0;
		}
	}
}

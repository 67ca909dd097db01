// An MPI call that is not recorded spins while it waits, and so passes for work. Only the samples can tell.
#include "base/memory.h"
#include "load/draft.h"

#include <fnmatch.h>
#include <string.h>

#define NOTABLE_SHARE 0.02

static bool may_wait(const struct function *function)
{
	static const char *const local[] = { "MPI_Wtime",        "MPI_Pack*", "MPI_Unpack*", "MPI_Type_*",
					     "MPI_Reduce_local", "MPI_Init*", "MPI_Finalize" };
	const char *name = function->name + (*function->name == 'P');
	if (function->is_routine || strncmp(name, "MPI_", strlen("MPI_")) != 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(local); i++)
		if (fnmatch(local[i], name, 0) == 0)
			return false;
	return true;
}

static bool is_explained(const struct model *model)
{
	vec_each(warning, &model->warnings)
		if (strstr(*warning, "TAUT_MPI_COMPILERS"))
			return true;
	return false;
}

void warn_of_unwrapped_calls(struct model *model)
{
	const struct code *code = &model->code;
	uint32_t *routines = must_calloc(code->stacks.count, sizeof *routines); // The outermost in each stack.
	bool has_any = false;
	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		routines[stack] = routines[stack_caller(code, stack)]
					  ?: may_wait(stack_function(code, stack)) ? stack_frame(code, stack)->function
										   : 0;
		has_any |= routines[stack] != 0;
	}
	double *times_ns = must_calloc(code->functions.count, sizeof *times_ns);
	double all_ns = 0;
	uint32_t most = 0;
	for (size_t i = 1; has_any && i < model->threads.count; i++) {
		vec_each(sample, &model->threads.items[i].samples) {
			uint32_t routine = routines[sample->stack];
			all_ns += sample->weight_ns;
			times_ns[routine] += sample->weight_ns;
			most = routine && (!most || times_ns[routine] > times_ns[most]) ? routine : most;
		}
	}
	if (most && all_ns - times_ns[0] > NOTABLE_SHARE * all_ns && !is_explained(model)) {
		const char *name = code->functions.items[most].name;
		model_warn(model,
			   "%.0f%% of the samples lie in MPI calls that are not recorded, such as %s, so any waiting "
			   "there looks like work; %s",
			   100 * (1 - times_ns[0] / all_ns), name + (*name == 'P'),
			   model->messages.calls.count > 1
				   ? "taut does not follow one-sided, file and large-count routines"
				   : "taut records them in a program that a launcher starts, and that is linked to a "
				     "shared MPI library");
	}
	free(routines);
	free(times_ns);
}

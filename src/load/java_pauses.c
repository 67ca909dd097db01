// Once wakers are known: the blocks of a JVM's threads that were really collections or safepoints.
#include "load/draft.h"

#include <string.h>

// Whether the JVM was collecting for most of the block.
static bool is_collecting(const struct model *model, const struct thread *thread, const struct block *block)
{
	enum {
		MAX_PASSED = 16 // Of other processes.
	};
	int64_t overlap_ns = 0;
	size_t end = count_until(&model->collections, block->to_ns);
	for (size_t i = end > MAX_PASSED ? end - MAX_PASSED : 0; i < end; i++) {
		const struct collection *pause = &model->collections.items[i];
		if (pause->pid == thread->pid || !pause->pid)
			overlap_ns += MAX(MIN(pause->to_ns, block->to_ns) - MAX(pause->from_ns, block->from_ns), 0);
	}
	return 4 * overlap_ns > block->to_ns - block->from_ns;
}

// A function of the program's, since it can be made faster: by a larger heap, or another collector.
static uint32_t pause_stack(struct code *code, const char *name)
{
	uint32_t module = 1;
	while (module < code->modules.count && strcmp(code->modules.items[module].path, JAVA_MODULE) != 0)
		module++;
	if (module == code->modules.count)
		code_add_module(code, JAVA_MODULE, true);
	uint32_t function = code_function(code, (struct function){ .name = name, .module = module, .is_named = true });
	return code_stack(code, 0, code_frame(code, (struct frame){ .function = function }), false);
}

// A program that embeds a JVM has a first thread with work of its own.
static bool is_launcher(const struct model *model, uint32_t number)
{
	const struct thread *thread = &model->threads.items[number];
	const struct block *longest = NULL;
	vec_each(block, &thread->blocks)
		if (!longest || block->to_ns - block->from_ns > longest->to_ns - longest->from_ns)
			longest = block;
	return !thread->runs_java && longest && longest->call == CALL_JOIN &&
	       strcmp(stack_module(&model->code, longest->stack)->name, "libjli.so") == 0;
}

void name_java_pauses(struct draft *draft)
{
	struct model *model = draft->model;
	uint32_t collection = 0, safepoint = 0;
	threads_each(thread, model) {
		// After System.exit() one of the JVM's own threads ends the process, while the caller waits.
		thread->is_cut_off =
			(thread->is_cut_off || thread->is_housekeeping) && !draft_of(draft, thread)->ends_jvm;
		for (size_t i = 0; i < thread->blocks.count && (thread->runs_java || thread->is_housekeeping); i++) {
			struct block *block = &thread->blocks.items[i];
			struct block pause = { block->from_ns,         block->to_ns,     block->to_ns,
					       .stack = thread->entry, .call = CALL_JVM, .cause = CAUSE_OUTSIDE };
			// A call that has been woken stops for a safepoint before it returns.
			bool is_stray =
				block->cause == CAUSE_UNEXPLAINED || (block->call == CALL_JVM && !block->waker) ||
				(block->cause == CAUSE_THREAD && block->waker_ns < block->from_ns && block->waker);
			if (thread->runs_java && is_stray && is_collecting(model, thread, block))
				pause.stack = collection = collection ?: pause_stack(&model->code, "[GC]");
			else if (strcmp(stack_function(&model->code, block->stack)->name, "[safepoint]") == 0)
				pause.stack = safepoint = safepoint ?: pause_stack(&model->code, "[safepoint]");
			else if (thread->runs_java)
				continue;
			*block = pause;
		}
	}
	// The JDK's launcher makes the main thread, and then only waits for it.
	threads_each(thread, model)
		if (thread->runs_java && thread->parent == thread->leader && is_launcher(model, thread->leader))
			model->threads.items[thread->leader].is_housekeeping = true;
}

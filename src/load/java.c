// A JVM in the program's terms. Its compilers and collectors talk to the program's threads by means that are not
// recorded; as they are, they would fill the report, and seem to wait for the outside all through the run.
#include "base/duration.h"
#include "base/memory.h"
#include "format/jvm_events.h"
#include "load/draft.h"

#include <fnmatch.h>
#include <string.h>

// One of the JVM's own threads that ran for more of its process's life than this takes cores worth counting.
#define BUSY_SHARE 0.1

bool read_java_record(struct draft *draft, const struct record *record, struct thread *thread)
{
	struct model *model = draft->model;
	struct draft_thread *known = draft_of(draft, thread);
	if (record->kind == RECORD_JAVA_THREAD) {
		known->java_from_ns = known->java_name ? known->java_from_ns : record->time_ns;
		if (*record->java_thread.name || !known->java_name)
			known->java_name = string_set_intern(&model->code.texts, record->java_thread.name);
		known->ends_jvm |= record->java_thread.ends_jvm != 0;
	} else if (record->kind == RECORD_COLLECTION) {
		int64_t to_ns = MIN(record->time_ns + record->collection.length_ns, MAX_TIME_NS);
		vec_push(&model->collections, (struct collection){ record->time_ns, to_ns, thread->pid });
	} else {
		return false;
	}
	return true;
}

// The kernel cannot see Java's frames. Its samples, unlike the agent's, stand for exactly one period.
static void drop_kernel_samples(const struct draft *draft, struct thread *thread)
{
	size_t kept = count_until(&thread->samples, draft_of(draft, thread)->java_from_ns);
	for (size_t i = kept; i < thread->samples.count; i++)
		if (thread->samples.items[i].weight_ns != (float)draft->model->period_ns)
			thread->samples.items[kept++] = thread->samples.items[i];
	thread->samples.count = kept;
}

// As under the timer sampler, each of the agent's samples had the same chance.
static void level_java_weights(struct draft *draft)
{
	double all_ns = 0;
	size_t all_count = 0;
	threads_each(thread, draft->model) {
		const struct draft_thread *known = draft_of(draft, thread);
		size_t first = known->java_name ? count_until(&thread->samples, known->java_from_ns) : SIZE_MAX;
		double total_ns = 0;
		for (size_t i = first; i < thread->samples.count; i++, all_count++)
			total_ns += thread->samples.items[i].weight_ns;
		for (size_t i = first; i < thread->samples.count; i++)
			thread->samples.items[i].weight_ns =
				(float)(total_ns / (double)(thread->samples.count - first));
		all_ns += total_ns;
	}
	if (all_count > 0)
		draft->model->period_ns =
			MAX(draft->model->period_ns, (int64_t)MIN(all_ns / (double)all_count, SECOND_NS));
}

// The outermost method, but for Thread's own.
static uint32_t entry_in(struct code *code, uint32_t stack)
{
	uint32_t entry = 0;
	for (uint32_t at = code->stacks.items[stack].is_cut ? 0 : stack; at; at = stack_caller(code, at))
		if (module_is_java(stack_module(code, at)) &&
		    fnmatch("java.lang.Thread.*", stack_function(code, at)->name, 0) != 0)
			entry = at;
	return entry ? code_stack(code, 0,
				  code_frame(code, (struct frame){ .function = stack_frame(code, entry)->function }),
				  true)
		     : 0;
}

// Every Java thread has the same start routine. The main thread runs the launcher's methods first, so later is better.
static void find_entry(struct code *code, struct thread *thread)
{
	uint32_t entry = 0;
	for (size_t i = thread->samples.count / 2; i < thread->samples.count && !entry; i++)
		entry = entry_in(code, thread->samples.items[i].stack);
	for (size_t i = thread->events.count; i-- && !entry;)
		if (thread->events.items[i].kind == EVENT_WAIT)
			entry = entry_in(code, thread->events.items[i].stack);
	thread->entry = entry ?: thread->entry;
}

// The kernel keeps 15 bytes of a name. NULL for a thread that works only while the program's are stopped.
static const char *chore_of(const char *name)
{
	static const char *const chores[][2] = {
		{ "C[12] Compiler*", "[JIT compiler]" },
		{ "JVMCI*", "[JIT compiler]" },
		{ "GC Thread*", NULL },
		{ "VM Thread", NULL },
		{ "G1 *", "[concurrent GC]" },
		{ "Z*", "[concurrent GC]" },
		{ "Shenandoah*", "[concurrent GC]" },
	};
	for (size_t i = 0; i < COUNT_OF(chores); i++)
		if (fnmatch(chores[i][0], name, 0) == 0)
			return chores[i][1];
	return "[JVM]";
}

// A busy one stays, as work without names or dependencies. One that was only ever mentioned is left out of the model.
static void hide(struct draft *draft, struct thread *thread, int64_t life_ns)
{
	struct draft_thread *known = draft_of(draft, thread);
	const char *chore = chore_of(thread->name);
	uint32_t stack = chore ? code_placeholder_stack(&draft->model->code, 0, chore) : 0;
	double sampled_ns = 0;
	vec_each(sample, &thread->samples) {
		sampled_ns += sample->weight_ns;
		sample->stack = stack;
	}
	thread->events.count = 0;
	thread->entry = stack;
	thread->is_housekeeping = chore && sampled_ns > BUSY_SHARE * (double)life_ns;
	if (!thread->is_housekeeping) {
		thread->samples.count = known->switches.count = known->clocks.count = 0;
		known->has_start = false;
	}
}

static bool is_hidden(const struct draft *draft, const struct thread *thread)
{
	return !draft_of(draft, thread)->java_name && !draft_of(draft, thread)->has_start && !thread->samples.count;
}

// The runtime gives its own reason for a JVM that it has turned down.
static void warn_of_bare_jvm(struct model *model)
{
	vec_each(warning, &model->warnings)
		if (strstr(*warning, "native frames only"))
			return;
	bool has_jvm = false;
	vec_each(module, &model->code.modules)
		has_jvm |= strcmp(module->name, "libjvm.so") == 0;
	if (has_jvm && !model->origin.format)
		model_warn(model,
			   "a JVM ran without taut's agent, so it has native frames only; record a `java` command "
			   "from its start and with the runtime, or give an embedded JVM "
			   "-agentpath:PREFIX/lib/taut/" JVM_AGENT_FILE);
}

void settle_java(struct draft *draft)
{
	struct model *model = draft->model;
	struct map lives = { 0 }; // Of each JVM.
	threads_each(thread, model) {
		const struct draft_thread *known = draft_of(draft, thread);
		if (!known->java_name)
			continue;
		int64_t life_ns = MAX((known->has_exit ? thread->to_ns : draft->end_ns) - thread->from_ns, 1);
		map_set(&lives, (uint32_t)thread->pid, 0,
			MAX((uint64_t)life_ns, map_get(&lives, (uint32_t)thread->pid, 0)));
		thread->name = known->java_name;
		thread->runs_java = true;
		sort_by_time(&thread->samples);
		if (model->sampler == SAMPLER_PERF)
			drop_kernel_samples(draft, thread);
		find_entry(&model->code, thread);
	}
	sort_by_time(&model->collections);
	if (!lives.count) {
		warn_of_bare_jvm(model);
		return;
	}
	if (model->sampler != SAMPLER_TIMER)
		level_java_weights(draft);
	threads_each(thread, model) {
		int64_t life_ns = (int64_t)map_get(&lives, (uint32_t)thread->pid, 0);
		if (life_ns && !thread->runs_java &&
		    strcmp(stack_module(&model->code, thread->entry)->name, "libjvm.so") == 0)
			hide(draft, thread, life_ns);
	}
	// Such as the one that a signal starts.
	threads_each(thread, model)
		if (thread->parent && is_hidden(draft, &model->threads.items[thread->parent]))
			thread->parent = 0;
	map_deinit(&lives);
}

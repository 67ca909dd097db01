#include "analysis/words.h"

#include "model/names.h"

#include <string.h>

const char *thread_label(const struct model *model, const struct thread *thread)
{
	const struct thread *leader = &model->threads.items[thread->leader];
	const struct rank *rank = &model->messages.ranks.items[thread->rank];
	if (thread->rank && rank->thread == thread_number(model, thread))
		return rank->label;
	bool has_own_name = thread == leader || thread->name != leader->name;
	if (!has_own_name && thread->entry && stack_function(&model->code, thread->entry)->is_named &&
	    !stack_frame(&model->code, thread->entry)->is_standard)
		return stack_function(&model->code, thread->entry)->name;
	return *thread->name ? thread->name : thread == leader ? "main" : "thread";
}

const char *function_label(struct string_set *texts, const struct model *model, uint32_t stack)
{
	if (model->origin.is_exact) // A slice's name is no declaration.
		return stack_function(&model->code, stack)->name;
	char *name = function_short_name(stack_function(&model->code, stack)->name);
	const char *kept = string_set_intern(texts, name);
	free(name);
	return kept;
}

const char *place_label(struct string_set *texts, const struct model *model, uint32_t stack)
{
	const struct frame *frame = stack_frame(&model->code, stack);
	return frame->line ? string_set_format(texts, "%s:%u", path_leaf(frame->file), frame->line) : NULL;
}

const char *wait_label(struct string_set *texts, const struct model *model, enum call call, uint32_t object)
{
	static const char *const phrases[CALL_COUNT] = {
		[CALL_UNKNOWN] = "blocked, cause unknown",
		[CALL_LOCK] = "lock",
		[CALL_READ_LOCK] = "lock",
		[CALL_CONDITION] = "condition",
		[CALL_SEMAPHORE] = "semaphore",
		[CALL_BARRIER] = "barrier",
		[CALL_FUTEX] = "futex",
		[CALL_JOIN] = "joining a thread",
		[CALL_CHILD] = "waiting for a child",
		[CALL_VFORK] = "starting a child",
		[CALL_SIGNAL] = "waiting for a signal",
		[CALL_SLEEP] = "sleeping",
		[CALL_YIELD] = "yielding",
		[CALL_READ] = "reading",
		[CALL_WRITE] = "writing",
		[CALL_POLL] = "polling",
		[CALL_ACCEPT] = "accepting on",
		[CALL_CONNECT] = "connecting",
		[CALL_IO] = "I/O",
		[CALL_MESSAGE] = "waiting in",
		[CALL_FLOW] = "waiting for another thread",
		[CALL_DELAY] = "delay of a hand-over",
		[CALL_IDLE] = "idle, cause unknown",
		[CALL_TASKS] = "waiting for tasks",
		[CALL_TEAM] = "waiting for its team",
		[CALL_NO_TASK] = "without a task",
		[CALL_JVM] = "waiting for the JVM",
	};
	if (call == CALL_FUTEX && model->objects.items[object].kind == OBJECT_FILE)
		call = CALL_LOCK;
	return object && call != CALL_JVM
		       ? string_set_format(texts, "%s %s", phrases[call], model->objects.items[object].name)
		       : phrases[call];
}

const char *unexplained_words(const struct model *model)
{
	if (model->origin.format)
		return "idle, and the file does not say why";
	return model->sampler == SAMPLER_TIMER
		       ? "blocked outside any call that taut sees, or in a program that only perf events can sample"
		       : "blocked outside any call that taut sees";
}

const char *limit_kind_name(enum limit_kind kind)
{
	static const char *const names[LIMIT_COUNT] = { "cores",   "lock",    "outside",   "unexplained",
							"serial",  "stage",   "imbalance", "wake-ups",
							"threads", "latency", "tasks" };
	return names[kind];
}

// " in reprice (cart.c:212)"; the program's name when no one function stands out; or nothing when that is unknown too.
static const char *in_function(struct string_set *texts, const struct model *model, const struct limit *limit,
			       bool with_place)
{
	const struct function *function = stack_function(&model->code, limit->stack);
	if (limit->kind == LIMIT_OUTSIDE && limit->call == CALL_MESSAGE) // The wait has the routine's name already.
		return "";
	if (limit->stack_share < 0.25 || (function->is_placeholder && strcmp(function->name, "[kernel]") != 0)) {
		const char *label = thread_label(model, &model->threads.items[limit->thread]);
		return limit->stack && limit->kind != LIMIT_OUTSIDE ? string_set_format(texts, " in %s", label) : "";
	}
	const char *place = with_place ? place_label(texts, model, limit->stack) : NULL;
	const char *name = function->is_placeholder ? "the kernel" : function_label(texts, model, limit->stack);
	return place ? string_set_format(texts, " in %s (%s)", name, place) : string_set_format(texts, " in %s", name);
}

const char *limit_label(struct string_set *texts, const struct model *model, const struct limit *limit)
{
	const char *where = in_function(texts, model, limit, false);
	switch (limit->kind) {
	case LIMIT_CORES:
		return "too few cores";
	case LIMIT_LOCK:
		return wait_label(texts, model, CALL_LOCK, limit->object);
	case LIMIT_OUTSIDE:
		return string_set_format(texts, "%s%s", wait_label(texts, model, limit->call, limit->object), where);
	case LIMIT_UNEXPLAINED:
		return "unexplained waits";
	case LIMIT_SERIAL:
		return string_set_format(texts, "serial phase%s", where);
	case LIMIT_STAGE:
		return string_set_format(texts, "slowest stage%s", where);
	case LIMIT_IMBALANCE:
		return string_set_format(texts, "imbalance%s", where);
	case LIMIT_HAND_OVERS:
		return "waking threads up";
	case LIMIT_LATENCY:
		return "the latency of messages";
	case LIMIT_TASKS:
		return string_set_format(texts, "too few tasks%s", where);
	default:
		return has_ranks(&model->messages) ? string_set_format(texts, "computing%s", where) : "too few threads";
	}
}

static const char *computing_verdict(struct string_set *texts, const struct model *model, const struct limit *limit,
				     const char *where)
{
	double percent = 100 * limit->share;
	if (limit->kind == LIMIT_TASKS)
		return string_set_format(
			texts,
			"Held back by too few tasks: for %.0f%% of the run about %.1f are ready and other "
			"workers have none, mostly%s.",
			percent, limit->busy, where);
	if (limit->kind == LIMIT_CORES && has_tasks(&model->tasks) && limit->busy < model->cores + 0.05)
		return string_set_format(
			texts,
			"Held back by computing, mostly%s: for %.0f%% of the run its tasks keep every core busy.",
			where, percent);
	if (limit->kind == LIMIT_CORES)
		return string_set_format(texts,
					 "Held back by too few cores: for %.0f%% of the run, about %.1f threads could "
					 "run on %g, mostly%s.",
					 percent, limit->busy, model->cores, where);
	if (limit->kind == LIMIT_IMBALANCE)
		return string_set_format(texts,
					 "Held back by imbalance: for %.0f%% of the run, threads that are done wait "
					 "for one that is still%s.",
					 percent, *where ? where : " working");
	if (limit->kind == LIMIT_SERIAL && (model->threads.count == 2 || limit->share > 0.95))
		return string_set_format(
			texts,
			"Held back by one thread computing, mostly%s; nothing runs beside it for %.0f%% of the run.",
			where, percent);
	if (limit->kind == LIMIT_SERIAL)
		return string_set_format(
			texts,
			"Held back by a serial phase: for %.0f%% of the run one thread computes alone, mostly%s.",
			percent, where);
	if (has_ranks(&model->messages) && limit->kind == LIMIT_THREADS)
		return string_set_format(
			texts, "Held back by computing, mostly%s: for %.0f%% of the run the ranks work side by side.",
			where, percent);
	if (!origin_has(&model->origin, CONTENT_CORES))
		return string_set_format(texts,
					 "Held back by its longest chain of work, mostly%s: for %.0f%% of the run, "
					 "about %.1f threads are busy at once.",
					 where, percent, limit->busy);
	if (limit->busy >= model->cores - 0.25 && model->cores > 1)
		return string_set_format(texts,
					 "Held back by computing, mostly%s: for %.0f%% of the run it keeps all %g "
					 "cores busy, and other threads %s.",
					 where, percent, model->cores,
					 limit->kind == LIMIT_STAGE ? "wait for it" : "have nothing to add");
	if (limit->kind == LIMIT_STAGE)
		return string_set_format(texts,
					 "Held back by its slowest stage: for %.0f%% of the run, other threads wait at "
					 "a queue for the work%s.",
					 percent, where);
	return string_set_format(texts,
				 "Held back by too few threads: for %.0f%% of the run about %.1f compute on %g cores, "
				 "the longest mostly%s.",
				 percent, limit->busy, model->cores, where);
}

const char *limit_verdict(struct string_set *texts, const struct model *model, const struct limit *limit)
{
	const char *where = in_function(texts, model, limit, true);
	double percent = 100 * limit->share;
	switch (limit->kind) {
	case LIMIT_LOCK:
		return string_set_format(texts, "Held back by lock %s: it is held %.0f%% of the time, mostly%s.",
					 model->objects.items[limit->object].name, 100 * limit->held,
					 *where ? where : " in unknown code");
	case LIMIT_OUTSIDE:
		return string_set_format(
			texts,
			"Held back by waiting for the outside: %.0f%% of the run is spent that way, mostly %s%s.",
			percent, wait_label(texts, model, limit->call, limit->object), where);
	case LIMIT_UNEXPLAINED:
		return string_set_format(texts, "I cannot tell what holds it back: for %.0f%% of the run it is %s.",
					 percent, unexplained_words(model));
	case LIMIT_HAND_OVERS:
		return string_set_format(texts,
					 "Held back by hand-overs: %.0f%% of the run goes to waking one thread after "
					 "another, each for very little work.",
					 percent);
	case LIMIT_LATENCY:
		return string_set_format(texts, "Held back by latency: for %.0f%% of the run, a message is on its way.",
					 percent);
	default:
		return computing_verdict(texts, model, limit,
					 *where || limit->kind == LIMIT_IMBALANCE ? where : " in unknown code");
	}
}

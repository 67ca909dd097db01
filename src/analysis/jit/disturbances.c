// What made the compilers' work differ from that in a plain run on an idle machine.
#include "analysis/jit/parts.h"
#include "base/duration.h"
#include "base/memory.h"

#include <fnmatch.h>
#include <string.h>

#define HOOKS "java.lang.TautHooks."
#define NOTABLE_WAIT_SHARE 0.2
#define NOTABLE_HOOKED_SHARE 0.01

bool view_is_in_hook(const struct jit_view *view, uint32_t site)
{
	return site && strncmp(stack_function(&view->model->code, site)->name ?: "", HOOKS, strlen(HOOKS)) == 0;
}

// The log has only elapsed times.
static void add_compilers_time(const struct jit_view *view)
{
	const struct model *model = view->model;
	int64_t running_ns = 0, runnable_ns = 0;
	threads_each(thread, model) {
		if (!thread->name || fnmatch("C[12] Compiler*", thread->name, 0) != 0)
			continue;
		vec_each(span, &thread->spans) {
			int64_t length_ns =
				MIN(span_end_ns(thread, span), model->to_ns) - MAX(span->from_ns, model->from_ns);
			running_ns += span->state == STATE_RUNNING ? MAX(length_ns, 0) : 0;
			runnable_ns += span->state == STATE_RUNNABLE ? MAX(length_ns, 0) : 0;
		}
	}
	answer_set(view->answer, "compile_cpu_ns", UNIT_NS, running_ns ? cell_integer(running_ns) : cell_absent());
	if ((double)runnable_ns > NOTABLE_WAIT_SHARE * (double)(running_ns + runnable_ns))
		answer_warn(view->answer,
			    "the compilers ran for %s and waited for a core for %s; the times of compilations include "
			    "both, and with more free cores the code would be warm sooner",
			    duration_text(running_ns).text, duration_text(runnable_ns).text);
}

// A hook hands the lock's object to native code, so the object escapes.
static void warn_of_hooks(const struct jit_view *view)
{
	const struct jit *jit = view->jit;
	bool *are_hooked = must_calloc(jit->compilations.count + 1, sizeof *are_hooked);
	double *ran_ns = must_calloc(jit->compilations.count + 1, sizeof *ran_ns), hooked_ns = 0;
	vec_each(call, &jit->kept_calls)
		are_hooked[call->compilation] |=
			jit->compilations.items[call->compilation].tier == TIER_C2 && view_is_in_hook(view, call->site);
	uint32_t hottest = 0;
	samples_each(sample, view)
	{
		if (!sample->compilation || !are_hooked[sample->compilation])
			continue;
		hooked_ns += (double)sample->weight_ns;
		ran_ns[sample->compilation] += (double)sample->weight_ns;
		hottest = ran_ns[sample->compilation] > ran_ns[hottest] ? sample->compilation : hottest;
	}
	if (hottest && hooked_ns >= NOTABLE_HOOKED_SHARE * view->java_ns)
		answer_warn(view->answer,
			    "%.0f%% of Java's time is in code that holds taut's hooks for locks, above all in %s; they "
			    "keep C2 from removing a lock and its object, so a plain run may lock and allocate less "
			    "there; record with --no-lock-hooks to see that",
			    100 * hooked_ns / view->java_ns,
			    stack_function(&view->model->code, jit->compilations.items[hottest].method)->name);
	free(are_hooked);
	free(ran_ns);
}

void add_disturbances(const struct jit_view *view)
{
	add_compilers_time(view);
	warn_of_hooks(view);
}

// The part of a run that a picture shows. The analyses in this folder answer at the size of a screen, however long the
// run is.
#pragma once

#include "analysis/views/selection.h"

struct scope {
	int64_t from_ns, to_ns;    // Within the model's; `to_ns` is the later.
	const bool *threads;       // By thread number, or NULL for all.
	const bool *stacks;        // By stack: those in the chosen function. NULL if none is chosen.
	const critical_path *path; // The model's; needed only where the critical path is asked about.
};

static inline struct scope scope_of_run(const struct model *model)
{
	return (struct scope){ .from_ns = model->from_ns, .to_ns = MAX(model->to_ns, model->from_ns + 1) };
}

// Whether the thread is chosen, and lives at some time in the scope.
static inline bool scope_has_thread(const struct scope *scope, const struct model *model, const struct thread *thread)
{
	return (!scope->threads || scope->threads[thread_number(model, thread)]) && thread->from_ns < scope->to_ns &&
	       thread->to_ns > scope->from_ns;
}

static inline int64_t scope_overlap_ns(const struct scope *scope, int64_t from_ns, int64_t to_ns)
{
	return MAX(0, MIN(to_ns, scope->to_ns) - MAX(from_ns, scope->from_ns));
}

// Where part `index` of `count` equal parts begins.
static inline int64_t scope_cut_ns(const struct scope *scope, size_t index, size_t count)
{
	return scope->from_ns + (int64_t)((__int128)(scope->to_ns - scope->from_ns) * index / count);
}

static inline struct selection scope_selection(const struct scope *scope, enum weight weight)
{
	return (struct selection){ weight, scope->from_ns, scope->to_ns, scope->threads, scope->path };
}

// The index of the last item that begins by that time, or 0, in a vector whose items begin with their time.
#define index_at(vec, time_ns) (MAX(count_until(vec, time_ns), 1) - 1)

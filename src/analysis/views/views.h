// Where did the time go? The tables that every profiler has.
#pragma once

#include "analysis/views/selection.h"
#include "table/answer.h"

enum view {
	VIEW_FUNCTION, // "functions": name, module, self_ns, self_share, total_ns, total_share.
	VIEW_LINE,     // "lines": file, line, place, function, and the same four figures.
	VIEW_MODULE,   // "modules": name, path, and the same four figures.
	VIEW_THREAD,   // "threads": pid, tid, name, entry, time_ns, share.
	VIEW_TREE,     // "tree", each caller before its callees: depth, name, module, and the same four figures.
	VIEW_COUNT,
};

// "function", "line", "module", "thread" or "tree". Any other text is an error that lists them.
struct error *view_parse(const char *text, enum view *view);

// Sets "weight" and "total_ns", and adds the view's table, the most time first.
void view_answer(const struct model *model, const struct selection *selection, enum view view, struct answer *answer);

// Where compiled code gave up, why, and how much compiling that threw away.
#include "analysis/jit/parts.h"
#include "base/memory.h"

#include <fnmatch.h>

// Once or twice is how any method settles.
enum {
	REPEATED = 3
};

struct trap_site {
	const struct deoptimisation *first;
	int64_t first_ns, last_ns, count, discarded, wasted_ns;
};

static const char *meaning_of(const char *reason)
{
	static const char *const meanings[][2] = {
		{ "unstable_*if", "a branch that had never been taken" },
		{ "*class_check*", "a class that had not been seen here" },
		{ "bimorphic*", "a third class at a call that had seen two" },
		{ "*null_*", "a null where there had been none, or the reverse" },
		{ "range_check", "an index out of bounds" },
		{ "div0_check", "a division by zero" },
		{ "array_check", "an array of an unexpected type" },
		{ "unloaded", "a class that was not loaded yet" },
		{ "uninitialized", "a class that was not initialised yet" },
		{ "unreached", "code that had never run" },
		{ "*predicate", "a check that was moved out of a loop" },
		{ "loop_limit_check", "a loop counter that might overflow" },
		{ "intrinsic*", "a case that an intrinsic does not handle" },
		{ "dependency", "a new class or target broke what the code assumed" },
	};
	for (size_t i = 0; i < COUNT_OF(meanings); i++)
		if (fnmatch(meanings[i][0], reason, 0) == 0)
			return meanings[i][1];
	return NULL;
}

void add_deoptimisations(const struct jit_view *view)
{
	static const struct column columns[] = {
		{ "method", "Method", UNIT_TEXT },
		{ "place", "", UNIT_TEXT },
		{ "reason", "Reason", UNIT_TEXT },
		{ "count", "Times", UNIT_COUNT },
		{ "discarded", "Code lost", UNIT_COUNT },
		{ "wasted_ns", "Wasted", UNIT_NS },
		{ "repeated", "Repeated", UNIT_FLAG },
		{ "last_ns", "Last", UNIT_NS },
		{ "first_ns", NULL, UNIT_NS },
		{ "meaning", NULL, UNIT_TEXT },
		{ "compiled_method", NULL, UNIT_TEXT },
	};
	const struct compilation *compilations = view->jit->compilations.items;
	VEC(struct trap_site) sites = { 0 };
	// The last is by function, since one that meets a new branch in each phase fails at another line each time.
	struct map numbers = { 0 }, discarded = { 0 }, repeats = { 0 };
	int64_t count = 0, wasted_ns = 0;
	vec_each(trap, &view->jit->deoptimisations) {
		if (!view_covers(view, trap->time_ns))
			continue;
		uint32_t number = map_number(&numbers, trap->site, (uintptr_t)trap->reason);
		if (number > sites.count)
			vec_push(&sites, (struct trap_site){ .first = trap, .first_ns = trap->time_ns });
		struct trap_site *site = &sites.items[number - 1];
		const struct compilation *compilation = &compilations[trap->compilation];
		bool is_loss = trap->discards && !map_get(&discarded, trap->compilation, 0);
		int64_t lost_ns = is_loss ? compilation->to_ns - compilation->from_ns : 0;
		map_add(&discarded, trap->compilation, 0, is_loss);
		map_add(&repeats, view_function(view, trap->site), 0, trap->discards ? is_loss : trap->count);
		site->first_ns = MIN(site->first_ns, trap->time_ns);
		site->last_ns = MAX(site->last_ns, trap->time_ns);
		site->count += (int64_t)trap->count;
		site->discarded += is_loss;
		site->wasted_ns += lost_ns;
		count += (int64_t)trap->count;
		wasted_ns += lost_ns;
	}
	struct table *table = answer_add_table(view->answer, "deoptimisations", columns, COUNT_OF(columns));
	vec_each(site, &sites) {
		const struct deoptimisation *trap = site->first;
		TABLE_ROW(table, view_method(view, trap->site), view_place(view, trap->site), cell_text(trap->reason),
			  cell_integer(site->count), cell_integer(site->discarded), cell_integer(site->wasted_ns),
			  cell_integer(map_get(&repeats, view_function(view, trap->site), 0) >= REPEATED),
			  cell_integer(site->last_ns), cell_integer(site->first_ns),
			  cell_text(view_is_in_hook(view, trap->site)
					    ? "in taut's hook for a lock; a plain run has none"
					    : meaning_of(trap->reason)),
			  view_method(view, compilations[trap->compilation].method));
	}
	sort_rows(table, "wasted_ns", "count");
	sort_rows(table, "repeated", "");
	answer_set(view->answer, "deoptimisation_count", UNIT_COUNT, cell_integer(count));
	answer_set(view->answer, "wasted_ns", UNIT_NS, cell_integer(wasted_ns));
	vec_deinit(&sites);
	map_deinit(&numbers);
	map_deinit(&discarded);
	map_deinit(&repeats);
}

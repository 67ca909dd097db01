// What escape analysis removed, beside what was really allocated and, from another run, what the bytecode asks for.
#include "analysis/jit/parts.h"
#include "base/function_name.h"
#include "base/memory.h"

#include <string.h>

struct site {
	uint32_t stack, last_compilation;
	const char *what;
	bool is_lock;
	int64_t compilations, removed_ns; // In how many it was removed, and when first.
	uint64_t count, bytes, count_since, asked;
};

struct sites {
	VEC(struct site) all;
	struct string_set keys; // Each has the index of its site.
};

// Two traces have only names in common, and only counts give overloads their parameters.
static char *key_of(const struct code *code, uint32_t frame, const char *what)
{
	const struct frame *place = &code->frames.items[frame];
	char *name = function_short_name(code->functions.items[place->function].name ?: "");
	char *key = must_format("%s %u %s", name, place->line, what);
	free(name);
	return key;
}

static struct site *find_site(struct sites *sites, const struct code *code, uint32_t frame, const char *what)
{
	char *key = key_of(code, frame, what);
	size_t index = string_set_index(&sites->keys, key);
	free(key);
	vec_extend(&sites->all, index + 1);
	return &sites->all.items[index];
}

static struct site *find_own_site(struct sites *sites, const struct jit_view *view, uint32_t stack, const char *what)
{
	struct site *site = find_site(sites, &view->model->code, view->model->code.stacks.items[stack].frame, what);
	site->stack = stack;
	site->what = what;
	return site;
}

static void gather(struct sites *sites, const struct jit_view *view, const struct model *counted)
{
	vec_each(removed, &view->jit->eliminations) {
		const struct compilation *compilation = view_live(view, removed->compilation);
		if (!compilation)
			continue;
		struct site *site = find_own_site(sites, view, removed->site, removed->what);
		site->is_lock = removed->is_lock;
		site->removed_ns = site->compilations ? MIN(site->removed_ns, compilation->to_ns) : compilation->to_ns;
		site->compilations += site->last_compilation != removed->compilation;
		site->last_compilation = removed->compilation;
	}
	vec_each(sample, &view->jit->heap_samples) {
		if (!view_covers(view, sample->time_ns))
			continue;
		struct site *site = find_own_site(sites, view, sample->site, sample->type);
		site->count += sample->count;
		site->bytes += sample->bytes;
		site->count_since += sample->time_ns > site->removed_ns ? sample->count : 0;
	}
	if (counted)
		vec_each(allocation, &counted->counts.allocations) {
			struct site *site = find_site(sites, &counted->code, allocation->site, allocation->type);
			site->asked = count_plus(site->asked, allocation->count);
		}
}

static const char *lock_meaning(const char *kind)
{
	if (strcmp(kind, "NonEscObj") == 0)
		return "no other thread can see the object";
	if (strcmp(kind, "coarsened") == 0)
		return "merged with the lock before it";
	return strcmp(kind, "nested") == 0 ? "the thread holds it already" : kind;
}

void add_escapes(const struct jit_view *view, const struct model *counted)
{
	static const struct column removed_columns[] = {
		{ "method", "Method", UNIT_TEXT },
		{ "place", "", UNIT_TEXT },
		{ "type", "Type", UNIT_TEXT },
		{ "removed_ns", "Removed at", UNIT_NS },
		{ "asked", "Asked for", UNIT_COUNT },
		{ "allocated", "Really made", UNIT_COUNT },
		{ "allocated_since", "Made since", UNIT_COUNT },
		{ "saved_share", "Saved", UNIT_FRACTION },
		{ "compilations", NULL, UNIT_COUNT },
		{ "compiled_method", NULL, UNIT_TEXT },
	};
	static const struct column lock_columns[] = {
		{ "method", "Method", UNIT_TEXT },
		{ "place", "", UNIT_TEXT },
		{ "reason", "Why", UNIT_TEXT },
		{ "removed_ns", "Removed at", UNIT_NS },
		{ "compilations", "Compilations", UNIT_COUNT },
		{ "compiled_method", "Last in", UNIT_TEXT },
	};
	static const struct column kept_columns[] = {
		{ "method", "Method", UNIT_TEXT },
		{ "place", "", UNIT_TEXT },
		{ "type", "Type", UNIT_TEXT },
		{ "asked", "Asked for", UNIT_COUNT },
		{ "allocated", "Really made", UNIT_COUNT },
		{ "bytes", "Bytes", UNIT_COUNT },
	};
	struct table *removed =
		answer_add_table(view->answer, "removed_allocations", removed_columns, COUNT_OF(removed_columns));
	struct table *locks = answer_add_table(view->answer, "removed_locks", lock_columns, COUNT_OF(lock_columns));
	struct table *kept = answer_add_table(view->answer, "allocations", kept_columns, COUNT_OF(kept_columns));
	struct sites sites = { 0 };
	gather(&sites, view, counted);
	bool is_sampled = view->jit->heap_samples.count;
	vec_each(site, &sites.all) {
		if (!site->what)
			continue;
		struct cell method = view_method(view, site->stack), place = view_place(view, site->stack);
		struct cell asked = site->asked ? cell_integer((int64_t)site->asked) : cell_absent();
		struct cell made = is_sampled ? cell_integer((int64_t)site->count) : cell_absent();
		struct cell compiled =
			site->compilations
				? view_method(view, view->jit->compilations.items[site->last_compilation].method)
				: cell_absent();
		bool compares = site->asked && is_sampled && !view->model->is_partial;
		if (site->is_lock)
			TABLE_ROW(locks, method, place, cell_text(lock_meaning(site->what)),
				  cell_integer(site->removed_ns), cell_integer(site->compilations), compiled);
		else if (site->compilations)
			TABLE_ROW(removed, method, place, cell_text(site->what), cell_integer(site->removed_ns), asked,
				  made, is_sampled ? cell_integer((int64_t)site->count_since) : cell_absent(),
				  compares ? cell_real(MAX(1 - (double)site->count / (double)site->asked, 0))
					   : cell_absent(),
				  cell_integer(site->compilations), compiled);
		else
			TABLE_ROW(kept, method, place, cell_text(site->what), asked, made,
				  cell_integer((int64_t)site->bytes));
	}
	sort_rows(removed, "asked", "allocated");
	sort_rows(locks, "compilations", "");
	sort_rows(kept, "bytes", "allocated");
	if (counted)
		answer_warn(view->answer,
			    "what is asked for was counted in %s, a run whose JIT was disturbed; it compares only if "
			    "both runs did the same work",
			    counted->origin.file);
	vec_deinit(&sites.all);
	string_set_deinit(&sites.keys);
}

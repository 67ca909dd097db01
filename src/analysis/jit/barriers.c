// The fences and atomic instructions in compiled code that has samples, by the line that they come from.
#include "analysis/jit/parts.h"
#include "base/memory.h"

struct barrier_site {
	const struct barrier *first;
	int64_t copies, samples;
	double time_ns;
};

void add_barriers(const struct jit_view *view)
{
	static const struct column columns[] = {
		{ "method", "Method", UNIT_TEXT },
		{ "place", "", UNIT_TEXT },
		{ "kind", "Kind", UNIT_TEXT },
		{ "time_ns", "Time", UNIT_NS },
		{ "share", "Java's time", UNIT_FRACTION },
		{ "samples", NULL, UNIT_COUNT },
		{ "copies", NULL, UNIT_COUNT },
		{ "instruction", "Instruction", UNIT_TEXT },
		{ "compiled_method", NULL, UNIT_TEXT },
		{ "offset", NULL, UNIT_COUNT },
	};
	const struct jit *jit = view->jit;
	VEC(struct barrier_site) sites = { 0 };
	struct map numbers = { 0 };
	vec_each(barrier, &jit->barriers) {
		if (!barrier->instruction || !view_live(view, barrier->compilation))
			continue;
		uint32_t number = map_number(&numbers, barrier->site, barrier->is_atomic);
		if (number > sites.count)
			vec_push(&sites, (struct barrier_site){ .first = barrier });
		sites.items[number - 1].copies++;
	}
	double all_ns = 0;
	samples_each(sample, view)
	{
		const struct barrier *barrier = &jit->barriers.items[sample->barrier];
		uint64_t number = barrier->instruction ? map_get(&numbers, barrier->site, barrier->is_atomic) : 0;
		if (!number)
			continue;
		sites.items[number - 1].first = barrier;
		sites.items[number - 1].samples++;
		sites.items[number - 1].time_ns += (double)sample->weight_ns;
		all_ns += (double)sample->weight_ns;
	}
	struct table *table = answer_add_table(view->answer, "barriers", columns, COUNT_OF(columns));
	vec_each(site, &sites) {
		const struct barrier *barrier = site->first;
		TABLE_ROW(table, view_method(view, barrier->site), view_place(view, barrier->site),
			  cell_text(barrier->is_atomic ? "atomic" : "fence"), cell_time(site->time_ns),
			  cell_real(site->time_ns / view->java_ns), cell_integer(site->samples),
			  cell_integer(site->copies), cell_text(barrier->instruction),
			  view_method(view, jit->compilations.items[barrier->compilation].method),
			  cell_integer((int64_t)barrier->offset_bytes));
	}
	sort_rows(table, "time_ns", "copies");
	answer_set(view->answer, "barrier_share", UNIT_FRACTION, cell_real(all_ns / view->java_ns));
	vec_deinit(&sites);
	map_deinit(&numbers);
}

// What was compiled, and in which kind of code the time went: by method, and over the run.
#include "analysis/jit/parts.h"
#include "base/memory.h"

#include <string.h>

enum mode {
	MODE_INTERPRETED,
	MODE_PROFILING,
	MODE_OPTIMISED,
	MODE_OTHER,
	MODE_COUNT
};

enum {
	WARM_UP_STEPS = 20
};

// A run counts as warm only if this share of its time in Java's code came afterwards.
#define WARM_SHARE 0.1

struct method_total {
	uint32_t site;
	double ns[MODE_COUNT];
	int64_t count, compile_ns, optimised_ns;
	const struct compilation *best, *failed;
};

static enum mode mode_of(const struct jit_view *view, const struct code_sample *sample)
{
	const struct compilation *compilation = &view->jit->compilations.items[sample->compilation];
	if (compilation->method)
		return is_optimised(compilation) ? MODE_OPTIMISED : MODE_PROFILING;
	return sample->is_interpreted ? MODE_INTERPRETED : MODE_OTHER;
}

static bool is_in_view(const struct jit_view *view, const struct compilation *compilation)
{
	return compilation->method && view_covers(view, compilation->from_ns);
}

static const char *tier_name(uint32_t tier)
{
	static const char *const names[] = { "", "C1", "C1, counting", "C1, profiling", "C2" };
	return names[tier];
}

static void add_tiers(const struct jit_view *view)
{
	static const struct column columns[] = {
		{ "tier", "Tier", UNIT_ID },
		{ "compiler", "Compiler", UNIT_TEXT },
		{ "compilations", "Compilations", UNIT_COUNT },
		{ "failed", "Failed", UNIT_COUNT },
		{ "compile_ns", "Compiling", UNIT_NS },
		{ "bytes", "Bytes of code", UNIT_COUNT },
		{ "share", "Java's time", UNIT_FRACTION },
	};
	struct {
		int64_t count, failed, compile_ns, bytes;
		double ran_ns;
	} tiers[TIER_C2 + 1] = { 0 }, *all = tiers;
	vec_each(compilation, &view->jit->compilations) {
		if (!is_in_view(view, compilation))
			continue;
		tiers[compilation->tier].count++;
		tiers[compilation->tier].failed += *compilation->failure != 0;
		tiers[compilation->tier].compile_ns += compilation->to_ns - compilation->from_ns;
		tiers[compilation->tier].bytes += (int64_t)compilation->size_bytes;
	}
	samples_each(sample, view) tiers[view->jit->compilations.items[sample->compilation].tier].ran_ns +=
		(double)sample->weight_ns;
	struct table *table = answer_add_table(view->answer, "tiers", columns, COUNT_OF(columns));
	for (uint32_t i = TIER_C2; i > 0; i--) {
		all->count += tiers[i].count;
		all->compile_ns += tiers[i].compile_ns;
		if (tiers[i].count || tiers[i].ran_ns > 0)
			TABLE_ROW(table, cell_integer(i), cell_text(tier_name(i)), cell_integer(tiers[i].count),
				  cell_integer(tiers[i].failed), cell_integer(tiers[i].compile_ns),
				  cell_integer(tiers[i].bytes), cell_real(tiers[i].ran_ns / view->java_ns));
	}
	answer_set(view->answer, "compilation_count", UNIT_COUNT, cell_integer(all->count));
	answer_set(view->answer, "compile_ns", UNIT_NS, cell_integer(all->compile_ns));
}

void add_compilations(const struct jit_view *view)
{
	static const struct column columns[] = {
		{ "id", "Id", UNIT_ID },
		{ "method", "Method", UNIT_TEXT },
		{ "tier", "Tier", UNIT_ID },
		{ "osr", "In a loop", UNIT_FLAG },
		{ "at_ns", "At", UNIT_NS },
		{ "compile_ns", "Took", UNIT_NS },
		{ "bytes", "Bytes", UNIT_COUNT },
		{ "ran_ns", "Ran", UNIT_NS },
		{ "retired_ns", "Retired", UNIT_NS },
		{ "failure", "Failure", UNIT_TEXT },
	};
	add_tiers(view);
	double *ran_ns = must_calloc(view->jit->compilations.count, sizeof *ran_ns);
	samples_each(sample, view) ran_ns[sample->compilation] += (double)sample->weight_ns;
	struct table *table = answer_add_table(view->answer, "compilations", columns, COUNT_OF(columns));
	vec_each(each, &view->jit->compilations) {
		int64_t number = each - view->jit->compilations.items;
		if (is_in_view(view, each))
			TABLE_ROW(table, cell_integer(number), view_method(view, each->method),
				  cell_integer(each->tier), cell_integer(each->is_osr), cell_integer(each->from_ns),
				  cell_integer(each->to_ns - each->from_ns), cell_integer((int64_t)each->size_bytes),
				  cell_time(ran_ns[number]),
				  each->retired_ns ? cell_integer(each->retired_ns) : cell_absent(),
				  cell_text(*each->failure ? each->failure : NULL));
	}
	sort_rows(table, "compile_ns", "ran_ns");
	free(ran_ns);
}

static const char *remark_on(const struct jit_view *view, const struct method_total *total)
{
	if (total->failed && !total->optimised_ns)
		return string_set_format(&view->answer->texts, "not compiled at tier %u: %s", total->failed->tier,
					 total->failed->failure);
	if (!total->best)
		return "never compiled";
	return total->optimised_ns ? NULL : "never optimised";
}

static void count_compilation(struct method_total *total, const struct compilation *compilation)
{
	total->count++;
	total->compile_ns += compilation->to_ns - compilation->from_ns;
	if (*compilation->failure) {
		total->failed = compilation;
		return;
	}
	if (!total->best || compilation->from_ns >= total->best->from_ns)
		total->best = compilation;
	if (is_optimised(compilation))
		total->optimised_ns = MAX(MIN(total->optimised_ns ?: INT64_MAX, compilation->to_ns), 1);
}

// A method's compiled code includes what is inlined in it.
void add_methods(const struct jit_view *view)
{
	static const struct column columns[] = {
		{ "method", "Method", UNIT_TEXT },
		{ "place", NULL, UNIT_TEXT },
		{ "time_ns", "Time", UNIT_NS },
		{ "interpreted_share", "Interpreted", UNIT_FRACTION },
		{ "profiling_share", "Profiling", UNIT_FRACTION },
		{ "interpreted_ns", NULL, UNIT_NS },
		{ "compilations", "Compiled", UNIT_COUNT },
		{ "compile_ns", NULL, UNIT_NS },
		{ "tier", "Last tier", UNIT_ID },
		{ "optimised_ns", "Optimised at", UNIT_NS },
		{ "remark", "", UNIT_TEXT },
	};
	size_t count = view->model->code.functions.count;
	struct method_total *totals = must_calloc(count, sizeof *totals);
	samples_each(sample, view)
	{
		uint32_t site = view->jit->compilations.items[sample->compilation].method ?: sample->stack;
		struct method_total *total = &totals[view_function(view, site)];
		total->site = total->site ?: site;
		total->ns[mode_of(view, sample)] += (double)sample->weight_ns;
	}
	vec_each(compilation, &view->jit->compilations)
		if (compilation->method && compilation->from_ns <= view->model->to_ns) {
			totals[view_function(view, compilation->method)].site = compilation->method;
			count_compilation(&totals[view_function(view, compilation->method)], compilation);
		}
	struct table *table = answer_add_table(view->answer, "methods", columns, COUNT_OF(columns));
	for (const struct method_total *total = totals + 1; total < totals + count; total++) {
		double time_ns = total->ns[MODE_INTERPRETED] + total->ns[MODE_PROFILING] + total->ns[MODE_OPTIMISED];
		if (time_ns > 0 && *stack_function(&view->model->code, total->site)->name != '[')
			TABLE_ROW(table, view_method(view, total->site), view_place(view, total->site),
				  cell_time(time_ns), cell_real(total->ns[MODE_INTERPRETED] / time_ns),
				  cell_real(total->ns[MODE_PROFILING] / time_ns),
				  cell_time(total->ns[MODE_INTERPRETED]), cell_integer(total->count),
				  cell_integer(total->compile_ns),
				  total->best ? cell_integer(total->best->tier) : cell_absent(),
				  total->optimised_ns ? cell_integer(total->optimised_ns) : cell_absent(),
				  cell_text(remark_on(view, total)));
	}
	sort_rows(table, "time_ns", "compile_ns");
	free(totals);
}

// The moment that best parts the samples into mostly slow code before and mostly optimised code after.
static struct cell warm_time(const struct jit_view *view)
{
	double lead_ns = 0, best_lead_ns = 0, all_ns = 0, before_ns = 0;
	int64_t warm_ns = view->model->from_ns;
	samples_each(sample, view)
	{
		enum mode mode = mode_of(view, sample);
		double weight_ns = mode == MODE_OTHER ? 0 : (double)sample->weight_ns;
		all_ns += weight_ns;
		lead_ns += mode == MODE_OPTIMISED ? -weight_ns : weight_ns;
		if (lead_ns > best_lead_ns) {
			best_lead_ns = lead_ns;
			before_ns = all_ns;
			warm_ns = sample->time_ns;
		}
	}
	return all_ns - before_ns > WARM_SHARE * all_ns ? cell_integer(warm_ns) : cell_absent();
}

void add_warm_up(const struct jit_view *view)
{
	static const struct column columns[] = {
		{ "from_ns", "From", UNIT_NS },
		{ "java_ns", "Java's time", UNIT_NS },
		{ "interpreted_share", "Interpreted", UNIT_FRACTION },
		{ "profiling_share", "Profiling", UNIT_FRACTION },
		{ "optimised_share", "Optimised", UNIT_FRACTION },
		{ "other_share", "Native or JVM", UNIT_FRACTION },
	};
	const struct column *shares = columns + 2;
	double steps[WARM_UP_STEPS][MODE_COUNT] = { 0 }, totals[MODE_COUNT] = { 0 };
	int64_t from_ns = view->model->from_ns, step_ns = (view->model->to_ns - from_ns) / WARM_UP_STEPS + 1;
	samples_each(sample, view)
	{
		steps[(sample->time_ns - from_ns) / step_ns][mode_of(view, sample)] += (double)sample->weight_ns;
		totals[mode_of(view, sample)] += (double)sample->weight_ns;
	}
	struct table *table = answer_add_table(view->answer, "warm_up", columns, COUNT_OF(columns));
	for (int i = 0; i < WARM_UP_STEPS && view->java_ns > 0; i++) {
		const double *ns = steps[i];
		double all_ns = ns[MODE_INTERPRETED] + ns[MODE_PROFILING] + ns[MODE_OPTIMISED] + ns[MODE_OTHER];
		TABLE_ROW(table, cell_integer(from_ns + i * step_ns), cell_time(all_ns),
			  cell_real(ns[MODE_INTERPRETED] / all_ns), cell_real(ns[MODE_PROFILING] / all_ns),
			  cell_real(ns[MODE_OPTIMISED] / all_ns), cell_real(ns[MODE_OTHER] / all_ns));
	}
	answer_set(view->answer, "java_ns", UNIT_NS, view->java_ns > 0 ? cell_time(view->java_ns) : cell_absent());
	for (int mode = 0; mode < MODE_COUNT; mode++)
		answer_set(view->answer, shares[mode].key, UNIT_FRACTION, cell_real(totals[mode] / view->java_ns));
	answer_set(view->answer, "warm_ns", UNIT_NS, warm_time(view));
}

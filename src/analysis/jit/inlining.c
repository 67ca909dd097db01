// The calls that optimised code still makes, with the time that goes through each.
#include "analysis/jit/parts.h"
#include "base/memory.h"

#include <fnmatch.h>
#include <string.h>

// C2 inlines a receiver that has this share of the calls, and the rest is then no matter.
#define DOMINANT_SHARE 0.9
#define MANY_RECEIVERS "many receivers"
#define VIRTUAL_REASONS 2 // They come first.

// HotSpot's words, and ours. A cold call is listed only if samples show that it became hot.
static const struct reason {
	const char *pattern, *cause, *advice;
	bool is_cold;
} reasons[] = {
	{ "virtual call", MANY_RECEIVERS,
	  "three classes or more arrive here; give each its own call site, or sort the work by class", false },
	{ "no static binding", "virtual call", "C1 inlines only what no loaded class overrides", false },
	{ "hot method too big", "callee too big",
	  "over 325 bytes of bytecode (-XX:FreqInlineSize); move its rare paths into other methods", false },
	{ "callee is too large", "callee too big", "over 35 bytes of bytecode, for C1", true },
	{ "too big", "cold when compiled", "over 35 bytes of bytecode, at a site that was not yet hot", true },
	{ "already compiled into a big*", "callee's code too big",
	  "it was compiled first, to over 2,500 bytes (-XX:InlineSmallCode); split it", false },
	{ "already compiled into a medium*", "cold when compiled", "it had been compiled, and the site was not yet hot",
	  true },
	{ "*recursive inlining*", "recursion", "only one level of recursion is inlined", false },
	{ "inlining too deep", "too deep", "over 15 levels are inlined already (-XX:MaxInlineLevel)", false },
	{ "size > DesiredMethodLimit", "caller too big",
	  "8,000 bytes of bytecode are inlined already; split the caller", false },
	{ "NodeCountInliningCutoff", "caller too big", "the compiler's graph is full; split the caller", false },
	{ "native method", "native method", NULL, true },
	{ "*executed*", "cold when compiled", NULL, true },
	{ "*not reached", "cold when compiled", NULL, true },
	{ "low call site frequency", "cold when compiled", NULL, true },
	{ "exception method", "cold when compiled", NULL, true },
	{ "*unloaded*", "cold when compiled", NULL, true },
	{ "*", NULL, NULL, false },
};

static const struct reason *reason_of(const struct kept_call *call)
{
	const struct reason *reason = reasons;
	while (fnmatch(reason->pattern, call->reason, 0) != 0)
		reason++;
	return reason;
}

// A virtual call's callee and the method that it reaches have only this in common.
static uint64_t simple_name(struct string_set *names, const char *method)
{
	const char *dot = strrchr(method, '.');
	return 1 + string_set_index(names, dot ? dot + 1 : method);
}

// By the frame of a call and its callee's simple name and whole name, or 0 for a lambda and for the dispatch itself.
static void weigh_calls(const struct jit_view *view, struct string_set *names, struct map *weights)
{
	const struct code *code = &view->model->code;
	samples_each(sample, view)
	{
		uint32_t method = view->jit->compilations.items[sample->compilation].method, stack = sample->stack;
		if (!method) {
			if (!sample->is_interpreted)
				map_add(weights, code->stacks.items[stack].frame, 0, (uint64_t)sample->weight_ns);
			continue;
		}
		// A lambda's own class is left out of stacks.
		bool is_lambda = strstr(stack_function(code, method)->name, "$$Lambda");
		while (stack && (is_lambda ? !strstr(stack_function(code, stack)->name, ".lambda$")
					   : view_function(view, stack) != view_function(view, method)))
			stack = stack_caller(code, stack);
		if (!stack_caller(code, stack))
			continue;
		uint32_t frame = code->stacks.items[stack_caller(code, stack)].frame;
		const char *name = stack_function(code, method)->name;
		map_add(weights, frame, is_lambda ? 0 : simple_name(names, name), (uint64_t)sample->weight_ns);
		if (!is_lambda && strchr(name, '.'))
			map_add(weights, frame, 1 + string_set_index(names, name), (uint64_t)sample->weight_ns);
	}
}

// The last optimised compilation of each method; what earlier ones decided no longer holds.
static void find_last(const struct jit_view *view, struct map *last)
{
	for (uint32_t i = 1; i < view->jit->compilations.count; i++) {
		const struct compilation *compilation = view_live(view, i);
		if (!compilation || !is_optimised(compilation))
			continue;
		uint64_t known = map_get(last, compilation->method, compilation->is_osr);
		if (!known || view->jit->compilations.items[known].from_ns <= compilation->from_ns)
			map_set(last, compilation->method, compilation->is_osr, i);
	}
}

static double top_share(const struct kept_call *call)
{
	return *call->receiver ? MIN((double)call->receiver_count / (double)MAX(call->count, 1), 1) : __builtin_nan("");
}

// For each site and callee, the one with the most calls.
static void choose_calls(const struct jit_view *view, struct map *chosen)
{
	struct map last = { 0 };
	find_last(view, &last);
	vec_each(call, &view->jit->kept_calls) {
		const struct compilation *compilation = &view->jit->compilations.items[call->compilation];
		if (!call->compilation ||
		    map_get(&last, compilation->method, compilation->is_osr) != call->compilation ||
		    view_is_in_hook(view, call->site) ||
		    (reason_of(call) == reasons && top_share(call) >= DOMINANT_SHARE))
			continue;
		uint64_t known = map_get(chosen, call->site, (uintptr_t)call->callee);
		if (!known || view->jit->kept_calls.items[known - 1].count < call->count)
			map_set(chosen, call->site, (uintptr_t)call->callee,
				1 + (uint64_t)(call - view->jit->kept_calls.items));
	}
	map_deinit(&last);
}

void add_kept_calls(const struct jit_view *view)
{
	static const struct column columns[] = {
		{ "method", "Caller", UNIT_TEXT }, { "place", "", UNIT_TEXT },
		{ "callee", "Callee", UNIT_TEXT }, { "time_ns", "In callee", UNIT_NS },
		{ "cause", "Why", UNIT_TEXT },     { "reason", NULL, UNIT_TEXT },
		{ "advice", NULL, UNIT_TEXT },     { "profiled_calls", NULL, UNIT_COUNT },
		{ "receiver", NULL, UNIT_TEXT },   { "receiver_share", NULL, UNIT_FRACTION },
		{ "compilation", NULL, UNIT_ID },
	};
	// A virtual call that the profile never saw on any class.
	static const struct reason unprofiled = { .cause = "no profile of receivers", .is_cold = true };
	struct string_set names = { 0 };
	struct map weights = { 0 }, chosen = { 0 };
	weigh_calls(view, &names, &weights);
	choose_calls(view, &chosen);
	struct table *table = answer_add_table(view->answer, "not_inlined", columns, COUNT_OF(columns));
	vec_each(call, &view->jit->kept_calls) {
		if (map_get(&chosen, call->site, (uintptr_t)call->callee) !=
		    1 + (uint64_t)(call - view->jit->kept_calls.items))
			continue;
		const struct reason *reason = reason_of(call);
		uint32_t frame = view->model->code.stacks.items[call->site].frame;
		// One line may call methods of one name in several classes.
		uint64_t own_ns = reason < reasons + VIRTUAL_REASONS
					  ? 0
					  : map_get(&weights, frame, 1 + string_set_index(&names, call->callee));
		uint64_t time_ns = (own_ns ?: map_get(&weights, frame, simple_name(&names, call->callee))) +
				   (reason == reasons ? map_get(&weights, frame, 0) : 0);
		reason = reason == reasons && !*call->receiver ? &unprofiled : reason;
		if (time_ns || !reason->is_cold)
			TABLE_ROW(table, view_method(view, call->site), view_place(view, call->site),
				  cell_text(call->callee), cell_time((double)time_ns),
				  cell_text(reason->cause ?: call->reason), cell_text(call->reason),
				  cell_text(reason->advice), cell_integer((int64_t)call->count),
				  cell_text(*call->receiver ? call->receiver : NULL), cell_real(top_share(call)),
				  cell_integer(call->compilation));
	}
	sort_rows(table, "time_ns", "profiled_calls");
	map_deinit(&weights);
	map_deinit(&chosen);
	string_set_deinit(&names);
}

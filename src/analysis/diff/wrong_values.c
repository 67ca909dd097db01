// Suspects by their variables. A costly function whose values look normal only does what it is asked to, and one whose
// values do not may have asked for it.
#include "analysis/diff/suspects.h"

#include <math.h>

#define DISCOUNT 0.5
// Without any other suspect, a changed value counts only if the run is this much longer.
#define LONGER_SHARE 0.15

enum {
	NAMED_IN_REASON = 3
};

// What one routine's variables say.
struct testimony {
	const struct variable_change *best; // The first of them.
	const char *words;
	size_t named;
	bool has_normal, has_changed_own, has_changed_argument;
	// In the tree.
	uint32_t depth;
	bool is_above_suspect;
};

typedef VEC(struct testimony) testimony_vec;

static bool is_abnormal(const struct variable_change *change)
{
	return change->status == VARIABLE_CHANGED || change->status == VARIABLE_SHIFTED;
}

static testimony_vec take_testimony(struct inquiry *inquiry, const struct suspect *first)
{
	const struct call_tree *tree = &inquiry->comparison->tree;
	testimony_vec all = { 0 };
	vec_extend(&all, MAX(tree->routines.count, 1));
	vec_each(change, &inquiry->variables) {
		struct testimony *own = &all.items[change->routine];
		own->best = own->best ? own->best : change;
		own->has_normal |= change->status == VARIABLE_NORMAL;
		own->has_changed_own |= change->status == VARIABLE_CHANGED && change->role != VARIABLE_GLOBAL;
		own->has_changed_argument |= change->status == VARIABLE_CHANGED && change->role == VARIABLE_ARGUMENT;
		if (is_abnormal(change) && own->named++ < NAMED_IN_REASON)
			own->words = string_set_format(&inquiry->texts, "%s%s`%s` was %s, is %s",
						       own->words ? own->words : "", own->words ? "; " : "",
						       change->name, variable_text(&inquiry->texts, change, SIDE_GOOD),
						       variable_text(&inquiry->texts, change, SIDE_BAD));
	}
	for (uint32_t node = first->node; node; node = tree->nodes.items[node].parent) {
		struct testimony *own = &all.items[tree->nodes.items[node].routine];
		own->is_above_suspect = true;
		own->depth = tree->nodes.items[node].depth;
	}
	return all;
}

// A value is handed down, so the outermost function that has it is nearest to where it went wrong. One that is not on
// the costly stack, and was not given the value, made it. A global is seen from every function of its file.
static double weight_of(const struct call_tree *tree, const struct testimony *own)
{
	if (own->best->status == VARIABLE_SHIFTED)
		return own->is_above_suspect ? 0.45 : 0.2;
	double nearness = own->is_above_suspect ? 1 / (2.0 + own->depth) : own->has_changed_argument ? 0 : 0.5;
	if (tree->routines.items[own->best->routine].is_entry)
		nearness /= 100;
	return (own->has_changed_own ? 3 : 2) + nearness;
}

// What the values have to explain. Its `delta_ns` is 0 if there is nothing.
static struct suspect first_suspect(const struct inquiry *inquiry)
{
	const struct comparison *comparison = inquiry->comparison;
	if (inquiry->suspects.count)
		return inquiry->suspects.items[0];
	double delta_ns = comparison->wall_ns[SIDE_BAD] - comparison->disturbed_ns[SIDE_BAD] -
			  (comparison->wall_ns[SIDE_GOOD] - comparison->disturbed_ns[SIDE_GOOD]);
	return (struct suspect){ .node = inquiry->changes.unsure.heaviest,
				 .delta_ns = delta_ns > LONGER_SHARE * comparison->wall_ns[SIDE_GOOD] ? delta_ns : 0,
				 .weight = 1 };
}

static void weigh_suspects(struct inquiry *inquiry, const testimony_vec *all, bool is_any_abnormal)
{
	vec_each(suspect, &inquiry->suspects) {
		const struct testimony *own = &all->items[suspect->routine];
		if (own->words) {
			suspect->reason = string_set_format(&inquiry->texts, "%s; %s", own->words, suspect->reason);
		} else if (own->has_normal && suspect->fault == FAULT_WORK && is_any_abnormal) {
			suspect->reason =
				string_set_format(&inquiry->texts, "%s; its values look normal", suspect->reason);
			suspect->weight *= DISCOUNT;
		}
	}
}

void find_value_suspects(struct inquiry *inquiry)
{
	const struct call_tree *tree = &inquiry->comparison->tree;
	struct suspect first = first_suspect(inquiry);
	if (!inquiry->variables.count || first.delta_ns <= 0)
		return;
	testimony_vec all = take_testimony(inquiry, &first);
	weigh_suspects(inquiry, &all, is_abnormal(inquiry->variables.items));
	size_t by_time = inquiry->suspects.count;
	vec_each(own, &all) {
		if (!own->words || (!by_time && own->best->status != VARIABLE_CHANGED))
			continue;
		struct suspect promoted = {
			own->best->routine ?: first.routine, first.node,          FAULT_VALUE, first.delta_ns,
			first.weight * weight_of(tree, own), .reason = own->words
		};
		if (first.routine && first.routine != promoted.routine)
			promoted.reason = string_set_format(&inquiry->texts, "%s; the time is lost in %s", own->words,
							    inquiry_name(inquiry, first.routine));
		for (size_t i = 0; i < by_time; i++)
			if (inquiry->suspects.items[i].routine == promoted.routine)
				promoted.reason = inquiry->suspects.items[i].reason;
		vec_push(&inquiry->suspects, promoted);
	}
	inquiry->is_told_by_values = !by_time && inquiry->suspects.count;
	vec_deinit(&all);
}

#include "analysis/diff/changes.h"

#include "analysis/diff/noise.h"
#include "base/memory.h"

#include <math.h>

// How often two equal runs may raise an alarm. It is shared out among the parts of the tree by their size.
#define FALSE_ALARMS 0.015
// Growth that is less likely than this is mentioned, though not believed.
#define DOUBTFUL_CHANCE 0.1
// Parts that explain this much of what the best does are as good, and then the smallest is taken.
#define AS_GOOD 0.85
#define LEAST_RATIO 1.08
#define MOST_SPEED 2.5

enum {
	MAX_CHANGES = 16,
	ENOUGH_PERIODS = 8
};

enum reach {
	REACH_CELL,  // One function inside another's share, such as memcpy or a part of a library.
	REACH_OWNED, // All that a function answers for.
	REACH_ALL,   // That, and what it calls.
};

struct candidate {
	enum reach reach;
	uint32_t key; // A cell or a routine.
	enum side slow;
	double bound; // Its score can be no higher.
};

struct search {
	struct comparison *comparison;
	const struct call_tree *tree;
	double *all_ns[SIDE_COUNT]; // By routine: its work with what it calls, before any was found to have changed.
	VEC(struct candidate) candidates;
	struct work_change doubt;
};

// The likelihood ratio of counts: it rewards holding all of the growth, and nothing else.
static double score_of(const struct search *search, double found_ns, double due_ns)
{
	due_ns += search->comparison->period_ns;
	return found_ns > due_ns ? found_ns * log(found_ns / due_ns) - (found_ns - due_ns) : 0;
}

static double open_ns(const struct search *search, enum side side, uint32_t node)
{
	const struct comparison *comparison = search->comparison;
	return search->tree->nodes.items[node].use == USE_WORK && !comparison->is_changed[node]
		       ? comparison->costs[side].items[node].time_ns
		       : 0;
}

// By cell or by routine, for the caller to free.
static double *sum_open_work(const struct search *search, enum side side, enum reach reach)
{
	const struct call_tree *tree = search->tree;
	double *by_node = must_calloc(tree->nodes.count, sizeof *by_node);
	double *sums = must_calloc(MAX(tree->routines.count, tree->cell_numbers.count + 1), sizeof *sums);
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		by_node[node] = open_ns(search, side, node);
		if (reach != REACH_ALL)
			sums[reach == REACH_CELL ? tree->nodes.items[node].cell : node_owner(tree, node)] +=
				by_node[node];
	}
	if (reach == REACH_ALL)
		tree_sum_upward(tree, by_node, sums);
	free(by_node);
	return sums;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;
	return a->bound != b->bound ? COMPARE(b->bound, a->bound)
				    : COMPARE(map_pair(a->reach, a->key), map_pair(b->reach, b->key));
}

static void list_candidates(struct search *search)
{
	search->candidates.count = 0;
	for (enum reach reach = REACH_CELL; reach <= REACH_ALL; reach++) {
		double *sums[] = { sum_open_work(search, SIDE_GOOD, reach), sum_open_work(search, SIDE_BAD, reach) };
		size_t count =
			reach == REACH_CELL ? search->tree->cell_numbers.count + 1 : search->tree->routines.count;
		for (uint32_t key = 1; key < count; key++) {
			enum side slow = sums[SIDE_BAD][key] > sums[SIDE_GOOD][key];
			double found_ns = sums[slow][key];
			double due_ns = sums[!slow][key];
			if (found_ns > LEAST_RATIO * due_ns &&
			    found_ns - due_ns > comparison_least_ns(search->comparison))
				vec_push(&search->candidates,
					 (struct candidate){ reach, key, slow, score_of(search, found_ns, due_ns) });
		}
		free(sums[SIDE_GOOD]);
		free(sums[SIDE_BAD]);
	}
	vec_sort(&search->candidates, compare_candidates);
}

// A function that is gone from the slow side, from beside the change or from within it, was renamed, inlined or
// replaced: its work is what the change's is to be compared with.
static void add_predecessors(const struct search *search, struct work_change *change)
{
	const struct call_tree *tree = search->tree;
	const struct node *nodes = tree->nodes.items;
	uint32_t top = change->heaviest;
	while (top && nodes[top].routine != change->routine)
		top = nodes[top].parent;
	uint32_t caller = nodes[node_caller(tree, top)].routine;
	bool is_new = search->all_ns[!change->slow][change->routine] == 0;
	bool *is_gone = nodes_create(search->comparison);
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		uint32_t routine = nodes[node].routine;
		uint32_t above = nodes[nodes[nodes[node].parent].owner].routine;
		is_gone[node] =
			is_gone[nodes[node].parent] ||
			((above == change->routine || (is_new && above == caller)) &&
			 search->all_ns[change->slow][routine] == 0 &&
			 search->all_ns[!change->slow][routine] >= ENOUGH_PERIODS * search->comparison->period_ns);
		change->nodes[node] |= is_gone[node] && open_ns(search, !change->slow, node) > 0;
	}
	free(is_gone);
}

static struct work_change examine(const struct search *search, const struct candidate *candidate)
{
	const struct comparison *comparison = search->comparison;
	const struct call_tree *tree = search->tree;
	struct work_change change = { .slow = candidate->slow, .nodes = nodes_create(comparison) };
	if (candidate->reach == REACH_ALL)
		tree_mark_beneath(tree, candidate->key, change.nodes);
	double most_ns = -INFINITY;
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		uint32_t key = candidate->reach == REACH_CELL ? tree->nodes.items[node].cell : node_owner(tree, node);
		change.nodes[node] = (candidate->reach == REACH_ALL ? change.nodes[node] : key == candidate->key) &&
				     tree->nodes.items[node].use == USE_WORK && !comparison->is_changed[node];
		double growth_ns = open_ns(search, change.slow, node) - open_ns(search, !change.slow, node);
		if (change.nodes[node] && growth_ns > most_ns) {
			most_ns = growth_ns;
			change.heaviest = node;
		}
	}
	change.routine = candidate->reach == REACH_CELL ? node_owner(tree, change.heaviest) : candidate->key;
	add_predecessors(search, &change);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		change.costs[side] = nodes_cost(&comparison->costs[side], change.nodes);
	struct hearing hearing = noise_hear(comparison, change.nodes, change.slow);
	change.chance = hearing.chance;
	change.speed = hearing.speed;
	return change;
}

// Other signs that the program was changed make it likelier that its time was too.
static double allowed_chance(const struct comparison *comparison, const struct work_change *change)
{
	const struct cost *slow = &change->costs[change->slow];
	bool calls_more = slow->count >= 20 && slow->count >= 1.5 * change->costs[!change->slow].count;
	double signs = calls_more || comparison->has_other_arguments ? 5 : comparison->is_rebuilt ? 1.5 : 1;
	return FALSE_ALARMS * signs * slow->time_ns / comparison->ran_ns[change->slow];
}

static double excess_ns(const struct work_change *change)
{
	return change->costs[change->slow].time_ns - change->speed * change->costs[!change->slow].time_ns;
}

static void note_doubt(struct search *search, const struct candidate *candidate, struct work_change *change)
{
	double share = change->costs[SIDE_BAD].time_ns / search->comparison->ran_ns[SIDE_BAD];
	// What has nearly all the time has no witnesses, so its growth can never look unlikely.
	bool is_doubtful = change->slow == SIDE_BAD && candidate->reach == REACH_OWNED &&
			   (change->chance < DOUBTFUL_CHANCE * share || share > 0.8);
	if (is_doubtful && change->costs[SIDE_BAD].time_ns > search->doubt.costs[SIDE_BAD].time_ns) {
		free(search->doubt.nodes);
		search->doubt = *change;
	} else {
		free(change->nodes);
	}
}

struct contender {
	struct work_change change;
	double score, size;
};

static struct contender contend(const struct search *search, const struct candidate *candidate,
				struct work_change change)
{
	const struct call_tree *tree = search->tree;
	const struct routine *routine = &tree->routines.items[change.routine];
	double found_ns = change.costs[change.slow].time_ns;
	double score = score_of(search, found_ns, fmax(change.speed, 1) * change.costs[!change.slow].time_ns);
	// That a thread's whole work grew says least.
	score *= candidate->reach == REACH_ALL && routine->is_entry ? 0.4 : 1;
	// Of a chain of calls with the same time, the innermost is the smallest.
	uint32_t top = change.heaviest;
	while (top && tree->nodes.items[top].routine != change.routine)
		top = tree->nodes.items[top].parent;
	double size = found_ns * (1 - 1e-6 * tree->nodes.items[top].depth);
	return (struct contender){ change, score, size };
}

// False when there is none left.
static bool find_next(struct search *search, struct work_change *found)
{
	VEC(struct contender) contenders = { 0 };
	double best_score = 0;
	list_candidates(search);
	free(search->doubt.nodes);
	search->doubt = (struct work_change){ 0 };
	vec_each(candidate, &search->candidates) {
		if (candidate->bound < AS_GOOD * best_score)
			break;
		struct work_change change = examine(search, candidate);
		if (change.chance < allowed_chance(search->comparison, &change) &&
		    excess_ns(&change) > comparison_least_ns(search->comparison)) {
			vec_push(&contenders, contend(search, candidate, change));
			best_score = fmax(best_score, vec_last(&contenders)->score);
		} else {
			note_doubt(search, candidate, &change);
		}
	}
	const struct contender *best = NULL;
	vec_each(contender, &contenders)
		if (contender->score >= AS_GOOD * best_score && (!best || contender->size < best->size))
			best = contender;
	vec_each(contender, &contenders) {
		if (contender == best)
			*found = contender->change;
		else
			free(contender->change.nodes);
	}
	bool is_found = best != NULL;
	vec_deinit(&contenders);
	return is_found;
}

// Once a part of a function has changed, its other parts can no longer speak for the machine.
static void take_whole_owner(const struct search *search, struct work_change *change)
{
	struct comparison *comparison = search->comparison;
	for (uint32_t node = 1; node < search->tree->nodes.count; node++)
		if (node_owner(search->tree, node) == change->routine &&
		    search->tree->nodes.items[node].use == USE_WORK && !comparison->is_changed[node])
			change->nodes[node] = comparison->is_changed[node] = true;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		change->costs[side] = nodes_cost(&comparison->costs[side], change->nodes);
}

static double speed_of_rest(const struct search *search)
{
	double rest_ns[SIDE_COUNT] = { 0, 0 };
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (uint32_t node = 1; node < search->tree->nodes.count; node++)
			rest_ns[side] += open_ns(search, side, node);
	// A few samples cannot speak for the machine: the fewer, the nearer to 1.
	double changed_share = 1 - rest_ns[SIDE_GOOD] / (search->comparison->ran_ns[SIDE_GOOD] + 1);
	double few_ns = 4 * ENOUGH_PERIODS * search->comparison->period_ns;
	double doubt_ns = fmax(few_ns - rest_ns[SIDE_GOOD], 2 * few_ns * changed_share * changed_share);
	double speed = (rest_ns[SIDE_BAD] + doubt_ns) / (rest_ns[SIDE_GOOD] + doubt_ns);
	return CLAMP(speed, 1 / MOST_SPEED, MOST_SPEED);
}

void work_changes_init(struct work_changes *changes, struct comparison *comparison)
{
	*changes = (struct work_changes){ 0 };
	struct search search = { .comparison = comparison, .tree = &comparison->tree };
	for (enum side side = 0; side < SIDE_COUNT; side++)
		search.all_ns[side] = sum_open_work(&search, side, REACH_ALL);
	for (struct work_change change = { 0 }; changes->sure.count < MAX_CHANGES && find_next(&search, &change);) {
		vec_push(&changes->sure, change);
		for (size_t node = 0; node < comparison->tree.nodes.count; node++)
			comparison->is_changed[node] |= change.nodes[node];
	}
	vec_each(change, &changes->sure)
		take_whole_owner(&search, change);
	changes->unsure = search.doubt;
	comparison->speed = speed_of_rest(&search);
	free(search.all_ns[SIDE_GOOD]);
	free(search.all_ns[SIDE_BAD]);
	vec_deinit(&search.candidates);
}

void work_changes_deinit(struct work_changes *changes)
{
	vec_each(change, &changes->sure)
		free(change->nodes);
	vec_deinit(&changes->sure);
	free(changes->unsure.nodes);
}

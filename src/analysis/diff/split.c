// A function's time on the path is its time in all threads, times the share of that which is exposed on the path. A
// change of the first is more work, or more waiting. A change of the second is lost parallelism.
#include "analysis/diff/split.h"

#include "base/memory.h"

#include <math.h>

double cost_exposure(struct cost cost)
{
	return cost.time_ns > 0 ? fmin(cost.path_ns / cost.time_ns, 1) : 0;
}

struct account {
	struct cost costs[SIDE_COUNT];
	double exposed_ns;
	enum use use;
};

static void settle(struct comparison *comparison, struct account *account)
{
	const struct cost *good = &account->costs[SIDE_GOOD];
	const struct cost *bad = &account->costs[SIDE_BAD];
	double speed = account->use == USE_WORK ? comparison->speed : 1;
	double change_ns = bad->path_ns - speed * good->path_ns;
	double growth_ns = bad->time_ns - speed * good->time_ns;
	// These wait for other threads, so their time off the path says nothing of their cost.
	bool is_all_waiting = account->use == USE_HAND_OVER || account->use == USE_HIDDEN;
	double grown_ns = is_all_waiting ? change_ns : growth_ns * cost_exposure(growth_ns > 0 ? *bad : *good);
	account->exposed_ns = change_ns - grown_ns;
	comparison->parts_ns[account->use == USE_WORK ? PART_WORK : PART_WAITS] += grown_ns;
	comparison->parts_ns[PART_PARALLELISM] += account->exposed_ns;
	comparison->parts_ns[PART_MACHINE] += (speed - 1) * good->path_ns;
}

void split_change(struct comparison *comparison)
{
	const struct call_tree *tree = &comparison->tree;
	struct map numbers = { 0 };
	VEC(struct account) accounts = { 0 };
	uint32_t *account_of = must_calloc(tree->nodes.count, sizeof *account_of);
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		account_of[node] = map_number(&numbers, node_owner(tree, node), tree->nodes.items[node].use) - 1;
		vec_extend(&accounts, MAX(numbers.count, 1));
		struct account *account = &accounts.items[account_of[node]];
		account->use = tree->nodes.items[node].use;
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			account->costs[side].time_ns += comparison->costs[side].items[node].time_ns;
			account->costs[side].path_ns += comparison->costs[side].items[node].path_ns;
		}
	}
	comparison->parts_ns[PART_MACHINE] = comparison->disturbed_ns[SIDE_BAD] - comparison->disturbed_ns[SIDE_GOOD];
	vec_each(account, &accounts)
		settle(comparison, account);
	for (uint32_t node = 1; node < tree->nodes.count && accounts.count; node++) {
		const struct account *account = &accounts.items[account_of[node]];
		enum side side = account->exposed_ns > 0;
		if (account->costs[side].path_ns > 0)
			comparison->exposed_ns[node] = account->exposed_ns *
						       comparison->costs[side].items[node].path_ns /
						       account->costs[side].path_ns;
	}
	free(account_of);
	vec_deinit(&accounts);
	map_deinit(&numbers);
}

#include "analysis/diff/holders.h"

#include "analysis/locks/blame.h"

enum {
	MAX_FAMILIES = 8
};

static void add_taker(struct holders *holders, struct call_tree *tree, const struct model *model, uint64_t lock,
		      uint32_t stack, struct map *seen)
{
	for (; stack && !map_get(seen, lock, stack); stack = stack_caller(&model->code, stack)) {
		map_set(seen, lock, stack, 1);
		map_set(&holders->takers, lock, tree_routine(tree, model, stack), 1);
	}
}

static void add_run(struct holders *holders, struct comparison *comparison, const struct model *model, enum side side)
{
	struct call_tree *tree = &comparison->tree;
	struct map seen = { 0 };
	struct ledger ledger;
	ledger_init(&ledger, model);
	for (size_t i = 0; i < MIN(ledger.families.count, MAX_FAMILIES); i++) {
		const struct lock_family *family = &ledger.families.items[i];
		uint64_t lock = string_set_index(&tree->match.texts, model->objects.items[family->object].name) + 1;
		struct blame blame;
		blame_init(&blame, model, family);
		vec_each(holder, &blame.holders) {
			uint32_t routine = tree_routine(tree, model, holder->stack);
			map_add(&holders->blame_ns, routine, side,
				(uint64_t)MIN(holder->time_ns, 0x1p57) / comparison->runs[side].count);
			if (side == SIDE_BAD && !map_get(&holders->locks, routine, 0))
				map_set(&holders->locks, routine, 0, lock);
		}
		blame_deinit(&blame);
		vec_each(wait, &family->all_waits)
			add_taker(holders, tree, model, lock, wait->stack, &seen);
		vec_each(hold, &family->contended_holds)
			add_taker(holders, tree, model, lock, hold->stack, &seen);
	}
	ledger_deinit(&ledger);
	map_deinit(&seen);
}

void holders_init(struct holders *holders, struct comparison *comparison)
{
	*holders = (struct holders){ 0 };
	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each(run, &comparison->runs[side])
			add_run(holders, comparison, run->model, side);
}

void holders_deinit(struct holders *holders)
{
	map_deinit(&holders->blame_ns);
	map_deinit(&holders->locks);
	map_deinit(&holders->takers);
}

struct hold_up holders_hold_up(const struct holders *holders, const struct comparison *comparison, uint32_t node)
{
	const struct call_tree *tree = &comparison->tree;
	uint32_t routine = node_owner(tree, node);
	uint64_t lock = map_get(&holders->locks, routine, 0);
	if (!lock)
		return (struct hold_up){ 0 };
	struct hold_up hold_up = { .lock = tree->match.texts.texts.items[lock - 1],
				   .holder = tree->nodes.items[node].owner };
	for (enum side side = 0; side < SIDE_COUNT; side++)
		hold_up.wait_ns[side] = (double)map_get(&holders->blame_ns, routine, side);
	hold_up.growth_ns = hold_up.wait_ns[SIDE_BAD] - comparison->speed * hold_up.wait_ns[SIDE_GOOD];
	while (hold_up.holder && !map_get(&holders->takers, lock, tree->nodes.items[hold_up.holder].routine))
		hold_up.holder = node_caller(tree, hold_up.holder);
	return hold_up;
}

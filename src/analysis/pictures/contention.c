#include "analysis/pictures/contention.h"

#include "analysis/locks/blame.h"
#include "base/memory.h"

#include <math.h>

// A family with only the waits that count, cut to the scope.
struct part {
	const struct lock_family *whole;
	struct lock_family family;
};

static struct part part_of(const struct lock_family *whole, const struct scope *scope)
{
	struct part part = { whole, { .object = whole->object, .is_futex = whole->is_futex } };
	vec_each(wait, &whole->all_waits) {
		int64_t wait_ns = scope_overlap_ns(scope, wait->from_ns, wait->to_ns);
		if (!wait_ns || (scope->threads && !scope->threads[wait->thread]) ||
		    (scope->stacks && !scope->stacks[wait->stack]))
			continue;
		struct lock_wait cut = *wait;
		cut.from_ns = MAX(wait->from_ns, scope->from_ns);
		cut.to_ns = cut.from_ns + wait_ns;
		vec_push(&part.family.all_waits, cut);
		part.family.wait_ns += (double)wait_ns;
	}
	return part;
}

static struct table *queue_table(const struct lock_family *family, const struct scope *scope, size_t bin_count)
{
	// A wait adds to the bins at its two ends, and raises the level of all between them.
	double *ends = must_calloc(bin_count + 1, sizeof *ends);
	double *rises = must_calloc(bin_count + 1, sizeof *rises);
	double bins_per_ns = (double)bin_count / (double)(scope->to_ns - scope->from_ns);
	vec_each(wait, &family->all_waits) {
		double from = (double)(wait->from_ns - scope->from_ns) * bins_per_ns;
		double to = (double)(wait->to_ns - scope->from_ns) * bins_per_ns;
		rises[(size_t)from]++;
		ends[(size_t)from] -= from - floor(from);
		rises[(size_t)to]--;
		ends[(size_t)to] += to - floor(to);
	}
	struct table *table = table_create("queue", &(struct column){ "", NULL, UNIT_NUMBER }, 1);
	double level = 0;
	for (size_t bin = 0; bin < bin_count; bin++) {
		level += rises[bin];
		TABLE_ROW(table, cell_real(round(fabs(level + ends[bin]) * 1000) / 1000));
	}
	free(ends);
	free(rises);
	return table;
}

static void add_lock(struct table *table, const struct model *model, const struct scope *scope, struct part *part,
		     size_t bin_count)
{
	struct lock_family *family = &part->family;
	vec_each(hold, &part->whole->contended_holds)
		if (scope_overlap_ns(scope, hold->from_ns, hold->to_ns))
			vec_push(&family->contended_holds, *hold);
	struct blame blame;
	blame_init(&blame, model, family);
	owner_vec waiters = { 0 };
	vec_each(wait, &family->all_waits)
		owners_add(&waiters, &model->code, wait->stack, (double)(wait->to_ns - wait->from_ns));
	owners_rank(&waiters, &model->code);
	TABLE_ROW(table, cell_text(model->objects.items[family->object].name), cell_time(family->wait_ns),
		  cell_integer((int64_t)family->all_waits.count), cell_time(blame.blocked_ns),
		  cell_time(blame.preempted_ns), cell_time(blame.hand_over_ns),
		  cell_table(owners_table(&waiters, model, "waiters", "time_ns", family->wait_ns)),
		  family->is_futex
			  ? cell_absent()
			  : cell_table(owners_table(&blame.holders, model, "holders", "time_ns", family->wait_ns)),
		  cell_table(queue_table(family, scope, bin_count)));
	vec_deinit(&waiters);
	blame_deinit(&blame);
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left;
	const struct part *b = right;
	return a->family.wait_ns != b->family.wait_ns ? COMPARE(b->family.wait_ns, a->family.wait_ns)
						      : COMPARE(a->whole, b->whole);
}

void contention_answer(const struct ledger *ledger, const struct scope *scope, size_t bin_count, size_t max_locks,
		       struct answer *answer)
{
	static const struct column columns[] = {
		{ "id", "Lock", UNIT_TEXT },          { "wait_ns", "Waited", UNIT_NS },
		{ "contended", "Waits", UNIT_COUNT }, { "blocked_ns", NULL, UNIT_NS },
		{ "preempted_ns", NULL, UNIT_NS },    { "hand_over_ns", NULL, UNIT_NS },
		{ "waiters", NULL, UNIT_TABLE },      { "holders", NULL, UNIT_TABLE },
		{ "queue", NULL, UNIT_TABLE },
	};
	VEC(struct part) parts = { 0 };
	vec_each(family, &ledger->families) {
		struct part part = part_of(family, scope);
		if (part.family.all_waits.count)
			vec_push(&parts, part);
	}
	vec_sort(&parts, compare_parts);
	answer_set(answer, "from_ns", UNIT_NS, cell_integer(scope->from_ns));
	answer_set(answer, "to_ns", UNIT_NS, cell_integer(scope->to_ns));
	answer_set(answer, "lock_count", UNIT_COUNT, cell_integer((int64_t)parts.count));
	struct table *table = answer_add_table(answer, "locks", columns, COUNT_OF(columns));
	vec_each(part, &parts) {
		if (table->row_count < max_locks)
			add_lock(table, ledger->model, scope, part, bin_count);
		vec_deinit(&part->family.all_waits);
		vec_deinit(&part->family.contended_holds);
	}
	vec_deinit(&parts);
}

#include "analysis/owners.h"

#include "analysis/words.h"
#include "base/memory.h"

void owners_add(owner_vec *owners, const struct code *code, uint32_t stack, double time_ns)
{
	uint32_t owner = stack_owner(code, stack);
	if (owners->count && vec_last(owners)->stack == owner)
		vec_last(owners)->time_ns += time_ns;
	else if (time_ns > 0)
		vec_push(owners, (struct owner){ time_ns, owner, stack_frame(code, owner)->function });
}

static int compare_owners(const void *left, const void *right)
{
	const struct owner *a = left;
	const struct owner *b = right;
	return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : COMPARE(a->stack, b->stack);
}

// Folds entries into the first that has the same function, or the same place in it.
static void fold(owner_vec *owners, const struct code *code, bool by_place)
{
	struct map numbers = { 0 };
	size_t kept = 0;
	vec_each(owner, owners) {
		size_t index =
			map_number(&numbers, by_place ? code->stacks.items[owner->stack].frame : owner->function, 0) -
			1;
		if (index == kept)
			owners->items[kept++] = *owner;
		else
			owners->items[index].time_ns += owner->time_ns;
	}
	owners->count = kept;
	map_deinit(&numbers);
	vec_sort(owners, compare_owners);
}

void owners_rank(owner_vec *owners, const struct code *code)
{
	fold(owners, code, true);
	fold(owners, code, false);
}

struct table *owners_table(const owner_vec *owners, const struct model *model, const char *name, const char *time_key,
			   double whole_ns)
{
	const struct column columns[] = { { "function", "Function", UNIT_TEXT },
					  { "place", "Place", UNIT_TEXT },
					  { time_key, "Time", UNIT_NS },
					  { "share", "Share", UNIT_FRACTION } };
	struct table *table = table_create(name, columns, COUNT_OF(columns));
	vec_each(owner, owners)
		if (owner->time_ns >= 0.5)
			TABLE_ROW(table, cell_text(stack_function(&model->code, owner->stack)->name),
				  cell_text(place_label(&table->texts, model, owner->stack)), cell_time(owner->time_ns),
				  cell_real(owner->time_ns / whole_ns));
	return table;
}

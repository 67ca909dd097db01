#include "model/counts.h"

void counts_init(struct counts *counts)
{
	*counts = (struct counts){ 0 };
	vec_extend(&counts->contexts, 1);
}

void counts_deinit(struct counts *counts)
{
	vec_deinit(&counts->contexts);
	vec_deinit(&counts->allocations);
	vec_deinit(&counts->opcodes);
	vec_deinit(&counts->blocks);
}

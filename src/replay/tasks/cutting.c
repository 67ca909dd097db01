#include "replay/tasks/cutting.h"

double strand_length_ns(const struct planned_strand *strand)
{
	double length_ns = 0;
	for (uint32_t i = 0; i < strand->op_count; i++)
		length_ns += strand->ops[i].is_dispatch ? 0 : strand->ops[i].work_ns;
	return length_ns;
}

// Where the cut ends, as a share of the whole. As in a static loop, the first get the iterations that are left over.
static double end_of_cut(uint32_t cut, uint32_t count, uint64_t iterations)
{
	if (!iterations)
		return (cut + 1.0) / count;
	uint64_t before = (cut + 1) * (iterations / count) + MIN(cut + 1, iterations % count);
	return (double)before / (double)iterations;
}

void cut_strands(const struct plan *plan, const uint32_t *strands, uint32_t strand_count, uint64_t iterations,
		 op_vec *cuts, uint32_t count)
{
	uint32_t cut = 0;
	int held = 0;
	for (uint32_t i = 0; i < strand_count; i++) {
		const struct planned_strand *strand = &plan->task_plan.strands[strands[i]];
		double length_ns = strand_length_ns(strand), done_ns = 0;
		for (uint32_t k = 0; k < strand->op_count; k++) {
			struct op op = strand->ops[k];
			// Each thread pays for one dispatch, not for that of every share that it takes over.
			if (op.is_dispatch && cuts[cut].count && op.action == ACTION_NONE &&
			    !vec_last(&cuts[cut])->is_dispatch)
				continue;
			held += op.action == ACTION_LOCK ? 1 : op.action == ACTION_UNLOCK && held ? -1 : 0;
			while (!op.is_dispatch && !held && cut + 1 < count) {
				double room_ns =
					(end_of_cut(cut, count, iterations) * strand_count - i) * length_ns - done_ns;
				if (room_ns >= op.work_ns)
					break;
				struct op head = op;
				head.work_ns = (float)MAX(room_ns, 0);
				vec_push(&cuts[cut], head);
				cut++;
				done_ns += head.work_ns;
				op.work_ns -= head.work_ns;
				op.action = op.action >= ACTION_SLEEP ? ACTION_SLEEP : ACTION_NONE;
				op.amount = 0;
			}
			vec_push(&cuts[cut], op);
			done_ns += op.is_dispatch ? 0 : op.work_ns;
		}
	}
}

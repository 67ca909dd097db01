#include "analysis/messages/excess.h"

#include "model/profile.h"

#define NO_WEIGHT 1e-9

void excesses_add(struct excesses *excesses, uint32_t site, const struct message_call *call,
		  const struct message_call *cause, int64_t since_ns, double share, double markup)
{
	uint32_t index = map_number(&excesses->numbers, site, cause->rank) - 1;
	if (index == excesses->list.count)
		vec_push(&excesses->list, (struct excess){ .site = site, .rank = cause->rank });
	double direct_ns = share * (double)(cause->from_ns - call->from_ns);
	excesses->list.items[index].direct_ns += direct_ns;
	excesses->list.items[index].total_ns += markup * direct_ns;
	for (uint32_t is_waiter = 0; is_waiter < 2; is_waiter++) {
		const struct message_call *end = is_waiter ? call : cause;
		vec_push(&excesses->steps, (struct weight_step){ since_ns, 2 * index + is_waiter, end->thread, share });
		vec_push(&excesses->steps,
			 (struct weight_step){ end->from_ns, 2 * index + is_waiter, end->thread, -share });
	}
}

static int compare_steps(const void *left, const void *right)
{
	const struct weight_step *a = left;
	const struct weight_step *b = right;
	uint64_t a_key = map_pair(a->side, a->thread);
	uint64_t b_key = map_pair(b->side, b->thread);
	return a_key != b_key ? COMPARE(a_key, b_key) : COMPARE(a->time_ns, b->time_ns);
}

struct scales {
	const struct model *model;
	struct profile piece, side;
	owner_vec owners[2];
	const struct weight_step *next, *end;
};

// Everything but waiting for other ranks. Stack 0 stands for waiting for a core.
static void add_stretch(struct scales *scales, const struct thread *thread, int64_t from_ns, int64_t to_ns,
			double weight)
{
	struct profile *piece = &scales->piece;
	profile_add_running(piece, thread, from_ns, to_ns);
	for (const struct span *span = thread_span_at(thread, from_ns);
	     span <= vec_last(&thread->spans) && span->from_ns < to_ns; span++) {
		double time_ns = (double)(MIN(span_end_ns(thread, span), to_ns) - MAX(span->from_ns, from_ns));
		const struct block *block = span->state == STATE_WAITING ? &thread->blocks.items[span->block] : NULL;
		if (span->state != STATE_RUNNING &&
		    !(block && block->call == CALL_MESSAGE && block->cause == CAUSE_THREAD))
			profile_add_stack(piece, block ? block->stack : 0, time_ns);
	}
	vec_each(class, &piece->classes)
		profile_add_class(&scales->side, *class, weight * piece->class_ns[*class]);
	vec_each(stack, &piece->stacks)
		profile_add_stack(&scales->side, *stack, weight * piece->stack_ns[*stack]);
	profile_clear(piece);
}

static void weigh_side(struct scales *scales, uint32_t side)
{
	const struct model *model = scales->model;
	double weight = 0;
	for (; scales->next < scales->end && scales->next->side == side; scales->next++) {
		const struct weight_step *step = scales->next;
		bool goes_on = step + 1 < scales->end && step[1].side == side && step[1].thread == step->thread;
		weight = goes_on ? weight + step->weight : 0;
		if (weight > NO_WEIGHT && step[1].time_ns > step->time_ns)
			add_stretch(scales, &model->threads.items[step->thread], step->time_ns, step[1].time_ns,
				    weight);
	}
	profile_finish(&scales->side);
	owner_vec *owners = &scales->owners[side % 2];
	owners->count = 0;
	vec_each(stack, &scales->side.stacks)
		owners_add(owners, &model->code, *stack, scales->side.stack_ns[*stack]);
	owners_rank(owners, &model->code);
	profile_clear(&scales->side);
}

// Leaves in `late` only its time beyond that of the waiters in the same function, and returns the sum.
static double subtract(owner_vec *late, const owner_vec *waiters)
{
	struct map places = { 0 };
	vec_each(owner, waiters)
		map_set(&places, owner->function, 0, (uint64_t)(owner - waiters->items) + 1);
	double sum_ns = 0;
	vec_each(owner, late) {
		uint64_t place = map_get(&places, owner->function, 0);
		owner->time_ns = MAX(owner->time_ns - (place ? waiters->items[place - 1].time_ns : 0), 0);
		sum_ns += owner->time_ns;
	}
	map_deinit(&places);
	return sum_ns;
}

void excesses_charge(struct excesses *excesses, const struct model *model, struct rank_waits *waits)
{
	if (!excesses->list.count)
		return;
	vec_sort(&excesses->steps, compare_steps);
	struct scales scales = { .model = model, .next = excesses->steps.items, .end = vec_last(&excesses->steps) + 1 };
	profile_init(&scales.piece, model);
	profile_init(&scales.side, model);
	vec_each(excess, &excesses->list) {
		weigh_side(&scales, 2 * (uint32_t)(excess - excesses->list.items));
		weigh_side(&scales, 2 * (uint32_t)(excess - excesses->list.items) + 1);
		double sum_ns = subtract(&scales.owners[0], &scales.owners[1]);
		vec_each(owner, &scales.owners[0]) {
			if (owner->time_ns <= 0)
				continue;
			double share = owner->time_ns / sum_ns;
			vec_push(&waits->delays, (struct delay){ excess->rank, owner->stack, share * excess->direct_ns,
								 share * excess->total_ns });
			owners_add(&waits->sites.items[excess->site].causes, &model->code, owner->stack,
				   share * excess->direct_ns);
		}
	}
	vec_each(site, &waits->sites)
		owners_rank(&site->causes, &model->code);
	profile_deinit(&scales.piece);
	profile_deinit(&scales.side);
	vec_deinit(&scales.owners[0]);
	vec_deinit(&scales.owners[1]);
}

void excesses_deinit(struct excesses *excesses)
{
	vec_deinit(&excesses->list);
	vec_deinit(&excesses->steps);
	map_deinit(&excesses->numbers);
}

#include "replay/limit.h"

#include "model/profile.h"
#include "replay/tasks/scheduler.h"

#include <math.h>

// One thread running alone for this share of the run at a stretch is a phase, whoever waits meanwhile.
#define PHASE_SHARE 0.05
#define STANDS_OUT 0.2

// Time on the path with one explanation.
struct piece {
	enum limit_kind kind;
	uint32_t family;
	const struct step *step;
	double time_ns, runnable;
};

struct reading {
	const struct plan *plan;
	const struct course *course;
	double cores, wall_ns;
	VEC(struct piece) pieces;
};

static double situation_end_ns(const struct reading *reading, size_t index)
{
	return index + 1 < reading->course->situations.count ? reading->course->situations.items[index + 1].from_ns
							     : reading->wall_ns;
}

static enum limit_kind kind_of_work(const struct reading *reading, const struct step *step, size_t index)
{
	const struct situation *situation = &reading->course->situations.items[index];
	const struct model *model = reading->plan->model;
	if (situation->runnable > reading->cores)
		return LIMIT_CORES;
	if (situation->team_state == TEAM_FULL && situation->runnable >= reading->cores)
		return LIMIT_CORES;
	if (situation->team_state == TEAM_STARVED && situation->runnable < reading->cores)
		return LIMIT_TASKS;
	if (situation->waits_at_barrier || situation->team_state == TEAM_UNEVEN)
		return LIMIT_IMBALANCE;
	bool is_phase = situation->runnable == 1 &&
			situation_end_ns(reading, index) - situation->from_ns > PHASE_SHARE * reading->wall_ns;
	if (situation->waits_for_queue && !is_phase)
		return LIMIT_STAGE;
	if (situation->runnable > 1 || situation->team_state)
		return LIMIT_THREADS;
	bool is_helper = model->threads.items[step->thread].leader != step->thread && model->threads.count > 3;
	return situation->waits_for_thread && is_helper && !situation->waits_for_queue ? LIMIT_IMBALANCE : LIMIT_SERIAL;
}

// `*index` is a situation at or after the step, and moves back with the path.
static void add_work(struct reading *reading, const struct step *step, uint32_t family, size_t *index)
{
	const struct situation *situations = reading->course->situations.items;
	for (;; --*index) {
		double time_ns = fmin(step->to_ns, situation_end_ns(reading, *index)) -
				 fmax(step->from_ns, situations[*index].from_ns);
		enum limit_kind kind = kind_of_work(reading, step, *index);
		if (family && kind != LIMIT_CORES)
			kind = LIMIT_LOCK;
		if (time_ns > 0)
			vec_push(&reading->pieces, (struct piece){ kind, kind == LIMIT_LOCK ? family : 0, step, time_ns,
								   situations[*index].runnable });
		if (!*index || situations[*index].from_ns <= step->from_ns)
			return;
	}
}

static void walk_path(struct reading *reading)
{
	const struct course *course = reading->course;
	const struct plan *plan = reading->plan;
	size_t situation = course->situations.count - 1;
	uint32_t awaited = 0; // The lock whose holder the path is following.
	uint32_t last_awaited = 0;
	for (uint32_t at = course->last_step; at; at = course->steps.items[at - 1].before) {
		const struct step *step = &course->steps.items[at - 1];
		if (step->kind == STEP_WAKE)
			last_awaited = awaited = step->lock;
		else if (!step->lock)
			awaited = 0;
		else if (step->lock == last_awaited && step->has_waiters) // It took the lock back before they could.
			awaited = last_awaited;
		uint32_t family = plan->model->objects.items[awaited].family;
		struct piece piece = { LIMIT_LOCK, family, step, step->to_ns - step->from_ns, 0 };
		if (step->kind == STEP_WORK) {
			add_work(reading, step, family, &situation);
			continue;
		}
		if (!family)
			piece.kind = step->is_transit                               ? LIMIT_LATENCY
				     : step->kind == STEP_WAKE                      ? LIMIT_HAND_OVERS
				     : plan->parts.items[step->part].is_unexplained ? LIMIT_UNEXPLAINED
										    : LIMIT_OUTSIDE;
		vec_push(&reading->pieces, piece);
	}
}

// For a map's value, which is whole and not zero.
static uint64_t weight_of(const struct piece *piece)
{
	return (uint64_t)CLAMP(piece->time_ns, 0, 0x1p57) + 1;
}

// The key with the greatest value; 0 for an empty map.
static uint64_t heaviest_key(const struct map *map)
{
	struct map_entry heaviest = { 0 };
	map_each(entry, map)
		if (entry->value > heaviest.value || (entry->value == heaviest.value && entry->a < heaviest.a))
			heaviest = *entry;
	return heaviest.a;
}

static uint64_t take_heaviest(struct map *map)
{
	uint64_t key = heaviest_key(map);
	map_deinit(map);
	return key;
}

static void describe(const struct reading *reading, struct limit *limit)
{
	const struct model *model = reading->plan->model;
	struct profile profile;
	profile_init(&profile, model);
	struct map threads = { 0 };
	struct map waits = { 0 };
	double total_ns = 0;
	vec_each(piece, &reading->pieces) {
		if (piece->kind != limit->kind || piece->family != limit->object)
			continue;
		const struct part *part = &reading->plan->parts.items[piece->step->part];
		const struct thread *sampled = &model->threads.items[part->thread];
		if (part->is_wait)
			profile_add_stack(&profile, part->stack, piece->time_ns);
		else if (!part->sample_count && part->class)
			profile_add_class(&profile, part->class, piece->time_ns);
		for (uint32_t i = 0; i < part->sample_count && i < 64; i++)
			profile_add_stack(&profile,
					  sampled->samples
						  .items[part->first_sample +
							 (size_t)i * part->sample_count / MIN(part->sample_count, 64)]
						  .stack,
					  piece->time_ns / MIN(part->sample_count, 64));
		map_add(&threads, piece->step->thread, 0, weight_of(piece));
		map_add(&waits, map_pair(part->object, part->call), 0, weight_of(piece));
		total_ns += piece->time_ns;
		limit->busy += piece->runnable * piece->time_ns;
	}
	profile_finish(&profile);
	limit->stack = profile_top_owner(&profile);
	uint32_t function = stack_frame(&model->code, limit->stack)->function;
	vec_each(stack, &profile.stacks)
		if (stack_owner_function(&model->code, *stack) == function)
			limit->stack_share += profile.stack_ns[*stack] / total_ns;
	profile_deinit(&profile);
	limit->thread = (uint32_t)take_heaviest(&threads);
	uint64_t wait = heaviest_key(&waits);
	// One file among thousands is not worth naming.
	bool stands_out = (double)map_get(&waits, wait, 0) >= STANDS_OUT * total_ns;
	map_deinit(&waits);
	limit->share = total_ns / reading->wall_ns;
	limit->busy /= fmax(total_ns, 1);
	if (limit->kind == LIMIT_OUTSIDE) {
		limit->object = stands_out ? (uint32_t)(wait >> 32) : 0;
		limit->call = (enum call)(uint32_t)wait;
	}
}

static double held_share(const struct reading *reading, uint32_t family)
{
	double held_ns = 0;
	double covered_ns = 0; // Steps come in the order of their beginnings.
	vec_each(step, &reading->course->steps) {
		if (step->kind == STEP_WAKE || reading->plan->model->objects.items[step->lock].family != family)
			continue;
		held_ns += fmax(step->to_ns - fmax(step->from_ns, covered_ns), 0);
		covered_ns = fmax(covered_ns, step->to_ns);
	}
	return held_ns / reading->wall_ns;
}

struct limit limit_find(const struct plan *plan, const struct course *course, const struct change *change)
{
	struct limit limit = { .kind = LIMIT_SERIAL, .thread = 1 };
	if (!course->last_step || !course->situations.count)
		return limit;
	struct reading reading = { .plan = plan,
				   .course = course,
				   .cores = change->cores > 0 ? change->cores : plan->model->cores,
				   .wall_ns = fmax(course->steps.items[course->last_step - 1].to_ns, 1) };
	walk_path(&reading);
	struct map totals = { 0 };
	vec_each(piece, &reading.pieces)
		map_add(&totals, map_pair(piece->kind, piece->family), 0, weight_of(piece));
	uint64_t heaviest = take_heaviest(&totals);
	limit.kind = (enum limit_kind)(heaviest >> 32);
	limit.object = (uint32_t)heaviest;
	if (limit.kind == LIMIT_LOCK)
		limit.held = held_share(&reading, limit.object);
	describe(&reading, &limit);
	vec_deinit(&reading.pieces);
	return limit;
}

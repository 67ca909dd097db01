#include "analysis/locks/blame.h"

#include "model/work.h"

// With fewer samples than this taken while others waited, all the samples of the class are the better guess.
enum {
	ENOUGH_SAMPLES = 16
};

// From this time on, a holder of the lock is charged `rate` nanoseconds in each.
struct step {
	int64_t time_ns;
	uint32_t lock;
	int32_t waiters, readers; // By how many they change.
	double rate;
	double charged_ns; // To one who had always held it, up to here.
};

// Short segments of one class, in holds that began at one place.
struct pile {
	uint32_t class, site;
	uint32_t sample_count;
	double charged_ns, sampled;
};

struct witness {
	uint32_t pile, stack;
	double weight;
};

struct trial {
	const struct model *model;
	struct blame *blame;
	VEC(struct step) steps;
	struct map step_ranges; // By lock: its first step and the one after its last.
	struct map pile_numbers;
	VEC(struct pile) piles;
	VEC(struct witness) witnesses;
	// The hold being read.
	const struct thread *thread;
	const struct step *own_steps;
	size_t own_count;
	uint32_t site;
};

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left;
	const struct step *b = right;
	return a->lock != b->lock ? COMPARE(a->lock, b->lock) : COMPARE(a->time_ns, b->time_ns);
}

static void make_steps(struct trial *trial, const struct lock_family *family)
{
	vec_each(wait, &family->all_waits) {
		vec_push(&trial->steps, (struct step){ .time_ns = wait->from_ns, .lock = wait->lock, .waiters = 1 });
		vec_push(&trial->steps, (struct step){ .time_ns = wait->to_ns, .lock = wait->lock, .waiters = -1 });
	}
	vec_each(hold, &family->contended_holds) {
		if (!hold->is_shared)
			continue;
		vec_push(&trial->steps, (struct step){ .time_ns = hold->from_ns, .lock = hold->lock, .readers = 1 });
		vec_push(&trial->steps, (struct step){ .time_ns = hold->to_ns, .lock = hold->lock, .readers = -1 });
	}
	vec_sort(&trial->steps, compare_steps);
	int32_t waiters = 0;
	int32_t readers = 0;
	uint32_t first = 0;
	for (uint32_t i = 0; i < trial->steps.count; i++) {
		struct step *step = &trial->steps.items[i];
		if (i > first)
			step->charged_ns =
				step[-1].charged_ns + step[-1].rate * (double)(step->time_ns - step[-1].time_ns);
		waiters += step->waiters;
		readers += step->readers;
		step->rate = (double)waiters / MAX(readers, 1);
		if (i + 1 == trial->steps.count || step[1].lock != step->lock) {
			map_set(&trial->step_ranges, step->lock, 0, map_pair(first, i + 1));
			first = i + 1;
		}
	}
}

static const struct step *step_at(const struct trial *trial, int64_t time_ns)
{
	static const struct step none = { 0 };
	size_t count = count_items_until(trial->own_steps, trial->own_count, sizeof none, time_ns);
	return count ? &trial->own_steps[count - 1] : &none;
}

static double charge_ns(const struct trial *trial, int64_t from_ns, int64_t to_ns)
{
	const struct step *from = step_at(trial, from_ns);
	const struct step *to = step_at(trial, to_ns);
	return to->charged_ns - from->charged_ns + to->rate * (double)(to_ns - to->time_ns) -
	       from->rate * (double)(from_ns - from->time_ns);
}

// A stack without a function of the program says less than the place where the lock was taken.
static void charge(struct trial *trial, uint32_t stack, uint32_t site, double time_ns)
{
	const struct code *code = &trial->model->code;
	bool has_owner = code->stacks.items[stack].owner;
	owners_add(&trial->blame->holders, code, has_owner || !site ? stack : site, time_ns);
}

// Each of the segment's samples, `first` to `end`, speaks for the moments that are nearest to it.
static void charge_by_samples(struct trial *trial, size_t first, size_t end, int64_t from_ns, int64_t to_ns)
{
	const struct sample *samples = trial->thread->samples.items;
	size_t at = CLAMP(count_until(&trial->thread->samples, from_ns), first + 1, end) - 1;
	for (; from_ns < to_ns; at++) {
		int64_t until_ns = at + 1 < end ? (samples[at].time_ns + samples[at + 1].time_ns) / 2 : to_ns;
		until_ns = CLAMP(until_ns, from_ns, to_ns);
		charge(trial, samples[at].stack, trial->site, charge_ns(trial, from_ns, until_ns));
		from_ns = until_ns;
	}
}

static struct pile *pile_of(struct trial *trial, uint32_t class)
{
	uint32_t number = map_number(&trial->pile_numbers, class, trial->site);
	if (number > trial->piles.count)
		vec_push(&trial->piles, (struct pile){ .class = class, .site = trial->site });
	return &trial->piles.items[number - 1];
}

// Waiters gather as a hold goes on, so a sample counts by how many were waiting at its moment.
static void hear_samples(struct trial *trial, struct pile *pile, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		const struct sample *sample = &trial->thread->samples.items[i];
		double weight = step_at(trial, sample->time_ns)->rate * sample->weight_ns;
		if (weight <= 0)
			continue;
		pile->sample_count++;
		pile->sampled += weight;
		vec_push(&trial->witnesses,
			 (struct witness){ (uint32_t)(pile - trial->piles.items), sample->stack, weight });
	}
}

static void charge_segment(struct trial *trial, size_t index, int64_t from_ns, int64_t to_ns)
{
	const struct thread *thread = trial->thread;
	size_t first = count_until(&thread->samples, from_ns);
	size_t end = count_until(&thread->samples, to_ns);
	bool is_long = first < end &&
		       thread_ran_ns(thread, to_ns) - thread_ran_ns(thread, from_ns) >= work_long_ns(trial->model);
	struct pile *pile = is_long ? NULL : pile_of(trial, thread->classes[index]);
	if (pile)
		hear_samples(trial, pile, first, end);
	for (const struct span *span = thread_span_at(thread, from_ns); from_ns < to_ns; span++) {
		int64_t until_ns = span == vec_last(&thread->spans) ? to_ns : MIN(span[1].from_ns, to_ns);
		double time_ns = charge_ns(trial, from_ns, until_ns);
		uint32_t call_stack = span->state == STATE_WAITING ? thread->blocks.items[span->block].stack : 0;
		trial->blame->blocked_ns += span->state == STATE_WAITING ? time_ns : 0;
		trial->blame->preempted_ns += span->state == STATE_RUNNABLE ? time_ns : 0;
		if (call_stack)
			charge(trial, call_stack, trial->site, time_ns);
		else if (pile)
			pile->charged_ns += time_ns;
		else
			charge_by_samples(trial, first, end, from_ns, until_ns);
		from_ns = until_ns;
	}
}

static void charge_hold(struct trial *trial, const struct lock_hold *hold)
{
	uint64_t range = map_get(&trial->step_ranges, hold->lock, 0);
	trial->own_steps = trial->steps.items + (range >> 32);
	trial->own_count = (uint32_t)range - (range >> 32);
	if (charge_ns(trial, hold->from_ns, hold->to_ns) <= 0)
		return;
	const struct thread *thread = trial->thread = &trial->model->threads.items[hold->thread];
	trial->site = hold->stack;
	for (size_t i = count_until(&thread->events, hold->from_ns);
	     i < thread->events.count && thread->events.items[i - 1].time_ns < hold->to_ns; i++) {
		const struct event *event = &thread->events.items[i];
		int64_t to_ns = MIN(event->time_ns, hold->to_ns);
		if (charge_ns(trial, event[-1].time_ns, to_ns) > 0)
			charge_segment(trial, i, event[-1].time_ns, to_ns);
	}
}

static void charge_piles(struct trial *trial)
{
	const struct model *model = trial->model;
	vec_each(witness, &trial->witnesses) {
		const struct pile *pile = &trial->piles.items[witness->pile];
		if (pile->sample_count >= ENOUGH_SAMPLES)
			charge(trial, witness->stack, pile->site, pile->charged_ns * witness->weight / pile->sampled);
	}
	vec_each(pile, &trial->piles) {
		const struct work_class *class = &model->classes.items[pile->class];
		if (pile->sample_count >= ENOUGH_SAMPLES)
			continue;
		if (!class->vote_count)
			charge(trial, class->call_stack, pile->site, pile->charged_ns);
		for (uint32_t i = class->first_vote; i < class->first_vote + class->vote_count; i++)
			charge(trial, model->votes.items[i].stack, pile->site,
			       pile->charged_ns * model->votes.items[i].share);
	}
}

// A lock whose release was lost seems to have several holders, who must not be charged more than was waited.
static void close_account(struct blame *blame, double wait_ns)
{
	double charged_ns = 0;
	vec_each(holder, &blame->holders)
		charged_ns += holder->time_ns;
	blame->hand_over_ns = MAX(wait_ns - charged_ns, 0);
	if (charged_ns <= wait_ns)
		return;
	vec_each(holder, &blame->holders)
		holder->time_ns *= wait_ns / charged_ns;
	blame->blocked_ns *= wait_ns / charged_ns;
	blame->preempted_ns *= wait_ns / charged_ns;
}

void blame_init(struct blame *blame, const struct model *model, const struct lock_family *family)
{
	*blame = (struct blame){ 0 };
	if (!family->all_waits.count || family->is_futex)
		return;
	struct trial trial = { .model = model, .blame = blame };
	make_steps(&trial, family);
	vec_each(hold, &family->contended_holds)
		charge_hold(&trial, hold);
	charge_piles(&trial);
	owners_rank(&blame->holders, &model->code);
	close_account(blame, family->wait_ns);
	vec_deinit(&trial.steps);
	vec_deinit(&trial.piles);
	vec_deinit(&trial.witnesses);
	map_deinit(&trial.step_ranges);
	map_deinit(&trial.pile_numbers);
}

void blame_deinit(struct blame *blame)
{
	vec_deinit(&blame->holders);
}

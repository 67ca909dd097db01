#include "analysis/diff/beam.h"

#include "base/duration.h"

#include <math.h>

enum {
	BEAM_WIDTH = 6,
	MAX_WITNESS_EVENTS = 64
};

// What comes this soon before a wake-up may be its cause.
#define COINCIDENCE_NS (300 * MICROSECOND_NS)
// Other edges are tried only at blocks with this much of the stall.
#define BRANCHING_SHARE 0.01
// A walk that is unusual throughout is e to this power times as likely as one that explains nothing.
#define UNUSUAL_WEIGHT 2.5

// How likely each kind of edge is, beside the one that the model has.
#define ODDS_OF_GIVER 0.3    // Another thread gave the same object during the wait.
#define ODDS_OF_STOPPER 0.5  // A loop of naps ended as another thread got somewhere.
#define ODDS_OF_EVENT 0.5    // A thread gave something, blocked or ended just before the wake-up.
#define ODDS_OF_RUNNING 0.15 // A thread was merely running then.

static void add_habit(struct habits *habits, struct activity_key key, int64_t time_ns)
{
	if (time_ns <= 0)
		return;
	map_add(&habits->activity_ns, activity_word(key, 0), activity_word(key, 1), (uint64_t)time_ns);
	map_add(&habits->role_ns, (uintptr_t)key.role, 0, (uint64_t)time_ns);
}

void habits_init(struct habits *habits, struct match *match, const struct model *model, const struct stall *except)
{
	*habits = (struct habits){ 0 };
	int64_t from_ns = except ? except->from_ns : 0;
	int64_t to_ns = except ? except->to_ns : 0;
	threads_each(thread, model) {
		vec_each(sample, &thread->samples)
			if (sample->time_ns < from_ns || sample->time_ns >= to_ns)
				add_habit(habits, activity_of_stack(match, model, thread, sample->stack),
					  (int64_t)sample->weight_ns);
		vec_each(block, &thread->blocks)
			add_habit(habits, activity_of_block(match, model, thread, block),
				  block->to_ns - block->from_ns -
					  MAX(MIN(block->to_ns, to_ns) - MAX(block->from_ns, from_ns), 0));
	}
}

void habits_deinit(struct habits *habits)
{
	map_deinit(&habits->activity_ns);
	map_deinit(&habits->role_ns);
}

// The walks share their later steps, so each step names the one after it.
struct footprint {
	struct trail_step step;
	uint32_t later;
};

struct walker {
	uint32_t thread;
	int64_t time_ns;
	uint32_t footprint;
	const struct block *ended;
	bool is_weak;
	size_t jumps; // Since time last moved.
	double score;
};

struct beam {
	struct match *match;
	const struct model *model;
	const struct stall *stall;
	const struct habits *habits;
	VEC(struct footprint) footprints;
	VEC(struct walker) walkers, done;
};

static double rarity(const struct beam *beam, struct activity_key key)
{
	double role_ns = (double)map_get(&beam->habits->role_ns, (uintptr_t)key.role, 0);
	double usual_ns = (double)map_get(&beam->habits->activity_ns, activity_word(key, 0), activity_word(key, 1));
	return role_ns > 0 ? 1 - usual_ns / role_ns : 1;
}

// From 0 to 1. Anything that has a cause of its own explains more than a block without one.
static double explanation(const struct beam *beam, const struct path_step *step)
{
	const struct thread *thread = &beam->model->threads.items[step->thread];
	if (step->state == STATE_WAITING)
		return step->block && step->block->cause == CAUSE_OUTSIDE
			       ? (1 +
				  2 * rarity(beam, activity_of_block(beam->match, beam->model, thread, step->block))) /
					 3
			       : 0;
	size_t count = count_until(&thread->samples, step->from_ns + (step->to_ns - step->from_ns) / 2);
	uint32_t stack = thread->samples.count ? thread->samples.items[MAX(count, 1) - 1].stack : 0;
	return (1 + 2 * rarity(beam, activity_of_stack(beam->match, beam->model, thread, stack))) / 3;
}

static void step_back(struct beam *beam, struct walker *walker, int64_t from_ns, enum state state,
		      const struct block *block)
{
	from_ns = MAX(from_ns, beam->stall->from_ns);
	if (from_ns >= walker->time_ns)
		return;
	struct path_step step = { from_ns, walker->time_ns, walker->thread, state, block, walker->ended };
	vec_push(&beam->footprints, (struct footprint){ { step, walker->is_weak }, walker->footprint });
	if (beam->habits)
		walker->score += UNUSUAL_WEIGHT * explanation(beam, &step) * (double)(step.to_ns - from_ns) /
				 (double)stall_ns(beam->stall);
	*walker = (struct walker){ .thread = walker->thread,
				   .time_ns = from_ns,
				   .footprint = (uint32_t)beam->footprints.count - 1,
				   .score = walker->score };
}

// Walkers that meet have the same way ahead, so the better one goes on for both.
static void go_on(struct beam *beam, struct walker walker)
{
	if (walker.time_ns <= beam->stall->from_ns) {
		vec_push(&beam->done, walker);
		return;
	}
	vec_each(other, &beam->walkers) {
		if (other->thread == walker.thread && other->time_ns == walker.time_ns) {
			*other = other->score >= walker.score ? *other : walker;
			return;
		}
	}
	vec_push(&beam->walkers, walker);
}

static void take_edge(struct beam *beam, struct walker walker, const struct block *block, uint32_t waker,
		      int64_t waker_ns, double odds)
{
	step_back(beam, &walker, waker_ns, STATE_WAITING, block);
	walker.thread = waker;
	walker.ended = block;
	walker.is_weak = odds < 1 || block->is_weak;
	walker.jumps++;
	walker.score += log(odds);
	go_on(beam, walker);
}

static bool is_giving(const struct event *event)
{
	return event->kind == EVENT_WAKE || event->kind == EVENT_RELEASE || event->kind == EVENT_CLOSE ||
	       event->kind == EVENT_KILL || event->kind == EVENT_SEND || event->kind == EVENT_END ||
	       (event->kind == EVENT_WAIT && event->call == CALL_WRITE);
}

// The odds that the thread ended the block, and when it would have done so.
static double suspicion(const struct thread *thread, const struct block *block, int64_t *time_ns)
{
	size_t end = count_until(&thread->events, block->to_ns);
	for (size_t i = end; i && end - i < MAX_WITNESS_EVENTS && thread->events.items[i - 1].time_ns > block->from_ns;
	     i--) {
		const struct event *event = &thread->events.items[i - 1];
		*time_ns = event->time_ns;
		if (block->waker && is_giving(event) && event->object && event->object == block->object)
			return ODDS_OF_GIVER;
		if (!block->waker && is_giving(event) && block->to_ns - event->time_ns < COINCIDENCE_NS)
			return ODDS_OF_EVENT;
	}
	if (block->waker || thread->from_ns >= block->to_ns || thread->to_ns < block->to_ns)
		return 0;
	const struct span *span = thread_span_at(thread, block->to_ns - 1);
	*time_ns = span->state == STATE_WAITING ? span->from_ns : block->to_ns;
	if (span->state == STATE_WAITING)
		return block->to_ns - span->from_ns < COINCIDENCE_NS && span->from_ns > block->from_ns ? ODDS_OF_EVENT
												       : 0;
	return span->state == STATE_RUNNING ? ODDS_OF_RUNNING : 0;
}

static void try_other_edges(struct beam *beam, const struct walker *walker, const struct block *block)
{
	const struct thread *waiter = &beam->model->threads.items[walker->thread];
	size_t loops = count_until(&waiter->poll_loops, block->from_ns);
	const struct poll_loop *loop = loops ? &waiter->poll_loops.items[loops - 1] : NULL;
	if (loop && loop->stopper && !block->waker && loop->stopper_ns >= block->from_ns &&
	    loop->stopper_ns <= walker->time_ns)
		take_edge(beam, *walker, block, loop->stopper, loop->stopper_ns, ODDS_OF_STOPPER);
	if (block->cause == CAUSE_OUTSIDE || (block->waker && !block->is_weak) ||
	    (double)(block->to_ns - block->from_ns) < BRANCHING_SHARE * (double)stall_ns(beam->stall))
		return;
	threads_each(thread, beam->model) {
		uint32_t number = thread_number(beam->model, thread);
		int64_t time_ns = 0;
		double odds = thread == waiter || number == block->waker ? 0 : suspicion(thread, block, &time_ns);
		if (odds > 0)
			take_edge(beam, *walker, block, number, time_ns, odds);
	}
}

static void walk_one(struct beam *beam, struct walker walker)
{
	const struct thread *thread = &beam->model->threads.items[walker.thread];
	// Threads that woke each other at one moment could send the walk round for ever.
	bool may_jump = walker.jumps <= MIN(beam->model->threads.count, 16);
	if (walker.time_ns <= thread->from_ns) {
		if (thread->parent && may_jump)
			walker = (struct walker){ thread->parent, walker.time_ns, walker.footprint,
						  .jumps = walker.jumps + 1, .score = walker.score };
		else
			step_back(beam, &walker, beam->stall->from_ns, STATE_WAITING, NULL);
		go_on(beam, walker);
		return;
	}
	const struct span *span = thread_span_at(thread, walker.time_ns - 1);
	const struct block *block = span->state == STATE_WAITING ? &thread->blocks.items[span->block] : NULL;
	if (block && beam->habits && !walker.jumps)
		try_other_edges(beam, &walker, block);
	const struct block *woken = span->state == STATE_RUNNABLE ? block_around(thread, walker.time_ns - 1) : NULL;
	int64_t barged_ns = woken && woken->waker ? barged_until_ns(beam->model, woken, walker.time_ns) : 0;
	if (block && block->waker && may_jump) {
		take_edge(beam, walker, block, block->waker, block->waker_ns, 1);
	} else if (woken && barged_ns > woken->woken_ns && may_jump) {
		step_back(beam, &walker, barged_ns, STATE_RUNNABLE, NULL);
		take_edge(beam, walker, woken, woken->waker, barged_ns, 1);
	} else {
		step_back(beam, &walker, span->from_ns, span->state, block);
		go_on(beam, walker);
	}
}

// A walker that is further behind still has that much to gain.
static double promise(const struct beam *beam, const struct walker *walker)
{
	return walker->score +
	       UNUSUAL_WEIGHT * (double)(walker->time_ns - beam->stall->from_ns) / (double)stall_ns(beam->stall);
}

static struct walker take_walker(struct beam *beam, bool wants_worst)
{
	struct walker *chosen = beam->walkers.items;
	vec_each(walker, &beam->walkers)
		if (wants_worst ? promise(beam, walker) < promise(beam, chosen) : walker->time_ns > chosen->time_ns)
			chosen = walker;
	struct walker taken = *chosen;
	*chosen = beam->walkers.items[--beam->walkers.count];
	return taken;
}

static int compare_walkers(const void *left, const void *right)
{
	const struct walker *a = left;
	const struct walker *b = right;
	return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(a->footprint, b->footprint);
}

void trails_init(trail_vec *trails, struct match *match, const struct model *model, const struct stall *stall,
		 const struct habits *habits)
{
	struct beam beam = { .match = match, .model = model, .stall = stall, .habits = habits };
	vec_extend(&beam.footprints, 1);
	go_on(&beam, (struct walker){ .thread = stall->thread, .time_ns = stall->to_ns });
	while (beam.walkers.count) {
		walk_one(&beam, take_walker(&beam, false));
		while (beam.walkers.count > BEAM_WIDTH)
			take_walker(&beam, true);
	}
	vec_sort(&beam.done, compare_walkers);
	beam.done.count = MIN(beam.done.count, BEAM_WIDTH);
	*trails = (trail_vec){ 0 };
	double all_odds = 0;
	vec_each(walker, &beam.done)
		all_odds += exp(walker->score - beam.done.items->score);
	vec_each(walker, &beam.done) {
		struct trail trail = { .likelihood = exp(walker->score - beam.done.items->score) / all_odds };
		for (uint32_t at = walker->footprint; at; at = beam.footprints.items[at].later)
			vec_push(&trail.steps, beam.footprints.items[at].step);
		vec_push(trails, trail);
	}
	vec_deinit(&beam.footprints);
	vec_deinit(&beam.walkers);
	vec_deinit(&beam.done);
}

void trails_deinit(trail_vec *trails)
{
	vec_each(trail, trails)
		vec_deinit(&trail->steps);
	vec_deinit(trails);
}

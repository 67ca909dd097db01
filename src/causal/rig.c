#include "causal/rig.h"

#include "base/vec.h"
#include "format/shared_memory.h"
#include "record/clock.h"
#include "record/program.h"

#include <math.h>
#include <poll.h>
#include <string.h>

void rig_init(struct rig *rig, struct program *program, struct shared_memory *shared)
{
	*rig = (struct rig){ program, &shared->live, shared->settings.uses_counter,
			     .ticks_per_ms = shared->settings.ticks_per_ms };
	rig->board->is_muted = true;
	machine_init(&rig->machine, 0);
}

void rig_deinit(struct rig *rig)
{
	rig_rest(rig);
	machine_deinit(&rig->machine);
}

void rig_publish(struct rig *rig, const struct live_plan *plan)
{
	memcpy(&rig->board->plan, plan, offsetof(struct live_plan, ranges) + plan->range_count * sizeof *plan->ranges);
	// Pairs with the acquires in holds.c and points.c.
	atomic_store_explicit(&rig->board->has_plan, true, memory_order_release);
}

static uint64_t ticks_now(const struct rig *rig)
{
	return rig->uses_counter ? counter_ticks() : (uint64_t)clock_monotonic_ns();
}

struct live_trial *rig_trial(const struct rig *rig)
{
	return &rig->board->trials[rig->trial_number % LIVE_TRIALS];
}

void rig_begin(struct rig *rig, struct treatment treatment, int64_t longest_ns)
{
	rig->trial_number++;
	struct live_trial *trial = rig_trial(rig);
	memset(trial, 0, sizeof *trial);
	trial->from_ticks = ticks_now(rig);
	trial->until_ticks = trial->from_ticks + (uint64_t)(longest_ns / MILLISECOND_NS + 1) * rig->ticks_per_ms;
	trial->by = llround(ldexp(treatment.by, LIVE_BY_BITS));
	trial->place = treatment.place;
	// Pairs with the acquire in ledger.c.
	atomic_store_explicit(&rig->board->trial_number, rig->trial_number, memory_order_release);
}

void rig_rest(struct rig *rig)
{
	rig->board->trial_number = 0;
}

struct moment rig_now(const struct rig *rig)
{
	struct moment moment = { .time_ns = clock_monotonic_ns() };
	moment.ticks = ticks_now(rig);
	moment.delay_ticks = live_delay_ticks(rig_trial(rig), moment.ticks);
	moment.preempted_ticks = rig_trial(rig)->preempted_ticks;
	return moment;
}

double delay_share(struct moment from, struct moment to)
{
	return CLAMP(((double)to.delay_ticks - (double)from.delay_ticks) / (double)(to.ticks - from.ticks + 1), 0, 1);
}

bool rig_has_ended(const struct rig *rig)
{
	return rig->program->has_ended;
}

bool rig_wait_until(struct rig *rig, int64_t time_ns)
{
	for (int64_t left_ns; !rig->program->has_ended && (left_ns = time_ns - clock_monotonic_ns()) > 0;)
		if (ppoll(&(struct pollfd){ .fd = rig->program->signals, .events = POLLIN }, 1,
			  &(struct timespec){ left_ns / SECOND_NS, left_ns % SECOND_NS }, NULL) > 0)
			program_check(rig->program);
	return !rig->program->has_ended;
}

int64_t rig_stolen_ns(struct rig *rig)
{
	return machine_measure(&rig->machine, 0, 0).stolen_ns;
}

struct record_experiment rig_describe(const struct rig *rig, struct treatment treatment, struct moment from,
				      struct moment to, int64_t origin_ns)
{
	int64_t length_ns = to.time_ns - from.time_ns;
	double preempted =
		((double)to.preempted_ticks - (double)from.preempted_ticks) / (double)(to.ticks - from.ticks + 1);
	return (struct record_experiment){ .at_ns = from.time_ns - origin_ns,
					   .target = treatment.target ? treatment.target : "",
					   .by = treatment.by,
					   .length_ns = length_ns,
					   .preempted_ns =
						   llround(CLAMP(preempted, 0, MACHINE_MAX_CPUS) * (double)length_ns),
					   .delay_ns = llround(delay_share(from, to) * (double)length_ns),
					   .sampler = rig->board->has_pulsed ? SAMPLER_PERF : SAMPLER_TIMER };
}

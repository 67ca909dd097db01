// Every call with its times, and with what the hooks inside it cost.
#include "runtime/counting/counter.h"
#include "runtime/hooks/hooks.h"

enum {
	TIMING_SIXTEENTHS = 8,
	TRIAL_ROUNDS = 9,
	TRIAL_CALLS = 64,
};

struct hook_costs hook_costs;

void timing_begin(struct open_call *call, struct context_entry *context)
{
	struct counter *counter = &this_counter;
	// A fresh page takes as long as a hundred hooks, so that time is measured and not assumed.
	uintptr_t end = (uintptr_t)counter->slab->entries + counter->slab->used_bytes;
	uint64_t from_ticks = end % SMALLEST_PAGE_BYTES + sizeof(struct call_entry) > SMALLEST_PAGE_BYTES ||
					      !(end % SMALLEST_PAGE_BYTES)
				      ? now_ticks()
				      : 0;
	counter->cost += hook_costs.call;
	call->timed = entries_pass(TIMING_SIXTEENTHS, SHORT_OF_CALLS) ? NULL : entries_add(ENTRY_CALL, context, 0);
	if (!call->timed)
		return;
	call->timed->cost = 0;
	call->timed->from_ticks = now_ticks();
	counter->cost += from_ticks ? (call->timed->from_ticks - from_ticks) * COST_SCALE : 0;
	call->timed->cost = counter->cost;
}

void timing_end(struct open_call *call)
{
	call->timed->to_ticks = now_ticks();
	call->timed->cost = this_counter.cost - call->timed->cost + hook_costs.within_call;
	call->timed = NULL;
}

// As the hooks in the program would, with their call and their jump.
static __attribute__((noinline)) void try_enter(uintptr_t function)
{
	taut_count_enter_1(function, function, HOOK_PLACE, HOOK_STACK);
}

static __attribute__((noinline)) void try_exit(uintptr_t function)
{
	taut_count_exit_1(function, function, HOOK_PLACE, HOOK_STACK);
}

static __attribute__((noinline)) void try_block(void)
{
	taut_count_block_1(HOOK_PLACE, HOOK_STACK);
}

static void keep_least(uint64_t *least, uint64_t ticks)
{
	uint64_t cost = ticks * COST_SCALE / TRIAL_CALLS + 1;
	*least = *least && *least < cost ? *least : cost;
}

void timing_calibrate(void)
{
	struct hook_costs least = { 0 };
	for (int round = 0; round < TRIAL_ROUNDS; round++) {
		uint64_t within_ticks = 0, cost = this_counter.cost, from_ticks = now_ticks();
		for (int i = 0; i < TRIAL_CALLS; i++) {
			try_enter((uintptr_t)try_enter);
			const struct call_entry *timed = this_counter.top->timed;
			try_exit((uintptr_t)try_enter);
			within_ticks += timed ? timed->to_ticks - timed->from_ticks : 0;
		}
		uint64_t between_ticks = now_ticks(), measured_ticks = (this_counter.cost - cost) / COST_SCALE;
		for (int i = 0; i < TRIAL_CALLS; i++)
			try_block();
		keep_least(&least.block, now_ticks() - between_ticks);
		keep_least(&least.call, between_ticks - from_ticks - measured_ticks);
		keep_least(&least.within_call, within_ticks);
	}
	hook_costs = least;
}

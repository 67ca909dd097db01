// The times that ranks waited for each other, gathered by the kind of wait and the place of the call.
#pragma once

#include "analysis/owners.h"

// All the waits of one kind, in one routine, called from one line.
struct wait_site {
	enum wait_state state;
	uint32_t stack; // Of one of its calls; it ends in the routine.
	int64_t count;
	double wait_ns;
	// Of that time: how much the other rank passed on from waits of its own, and the message was on its way.
	double passed_on_ns, in_flight_ns;
	owner_vec causes; // The code that the rest is due to.
};

// Code in which a rank spent longer than those that it then kept waiting.
struct delay {
	uint32_t rank;
	uint32_t stack;   // It ends in the function.
	double direct_ns; // The waiting of those ranks.
	double total_ns;  // With that of the ranks which they kept waiting in turn.
};

struct rank_waits {
	VEC(struct wait_site) sites; // The longest first.
	VEC(struct delay) delays;    // In no order; a rank and a function may appear often.
	double in_flight_ns;         // All the waiting that latency caused, also in turn.
};

void rank_waits_init(struct rank_waits *waits, const struct model *model);
void rank_waits_deinit(struct rank_waits *waits);

// Whether the call counts as a wait. Waiting for the others to start is a part of starting.
static inline bool is_rank_wait(const struct message_call *call)
{
	return call->event && call->state != WAIT_NONE && !call->is_init && call->ready_ns > call->from_ns;
}

static inline uint32_t call_stack(const struct model *model, const struct message_call *call)
{
	return model->threads.items[call->thread].events.items[call->event].stack;
}

// The program's function that called the routine in which the stack ends, or 0.
static inline uint32_t routine_caller(const struct code *code, uint32_t stack)
{
	return stack_owner(code, stack_caller(code, stack));
}

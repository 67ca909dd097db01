// The controls of one run of the program: starts and ends trials in its runtime, and lets time pass.
#pragma once

#include "format/live_board.h"
#include "format/records.h"
#include "record/machine.h"

struct program;
struct shared_memory;

struct rig {
	struct program *program;
	struct live_board *board;
	bool uses_counter;
	uint64_t ticks_per_ms;
	uint32_t trial_number;
	struct machine machine;
};

// What to do in a trial. All zeros is a baseline.
struct treatment {
	const char *target;
	double by;
	live_places place;
};

// One moment, on every clock.
struct moment {
	int64_t time_ns; // CLOCK_MONOTONIC.
	uint64_t ticks;
	int64_t delay_ticks, preempted_ticks;
};

void rig_init(struct rig *rig, struct program *program, struct shared_memory *shared);
// Lets a program that still runs go on without delays.
void rig_deinit(struct rig *rig);

void rig_publish(struct rig *rig, const struct live_plan *plan);

// Ends any trial under way. The new one ends by itself after `longest_ns`.
void rig_begin(struct rig *rig, struct treatment treatment, int64_t longest_ns);
void rig_rest(struct rig *rig);

struct live_trial *rig_trial(const struct rig *rig);
struct moment rig_now(const struct rig *rig);
// Of the real time between two moments of one trial, from 0 to 1.
double delay_share(struct moment from, struct moment to);

bool rig_has_ended(const struct rig *rig);

// Passes signals on meanwhile. False if the program has ended.
bool rig_wait_until(struct rig *rig, int64_t time_ns);

// What the hypervisor has taken so far.
int64_t rig_stolen_ns(struct rig *rig);

// The record of the time between the two, but for its series and stolen time. `origin_ns` is when the series began.
struct record_experiment rig_describe(const struct rig *rig, struct treatment treatment, struct moment from,
				      struct moment to, int64_t origin_ns);

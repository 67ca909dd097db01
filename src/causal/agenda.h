// What to test next: whichever question is least certain. Baselines go between.
#pragma once

#include "causal/logbook.h"
#include "causal/rig.h"

struct item {
	struct treatment treatment;
	uint32_t question;      // In the logbook.
	bool is_due;            // It must be tested, however certain it seems.
	bool wants_curve;       // If it turns out to gain, its target gets more questions.
	size_t tries, last_try; // The second counts all experiments.
};

struct agenda {
	struct logbook *logbook;
	VEC(struct item) items;
	size_t since_baseline, curve_count;
};

void agenda_init(struct agenda *agenda, struct logbook *logbook);
void agenda_deinit(struct agenda *agenda);

void agenda_add(struct agenda *agenda, struct treatment treatment, bool wants_curve);

// False when every interval is narrow enough and the last experiment has its baseline. It also announces progress.
bool agenda_next(struct agenda *agenda, struct treatment *treatment);

// Has every question tested once more, after a fresh baseline.
void agenda_reopen(struct agenda *agenda);

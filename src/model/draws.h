// A stack for each stretch that is too short to have a sample: one of its class's, each as often as its share of the
// time. The time that no sample accounts for goes to the class's `rest_stack`, as it does in a profile.
#pragma once

#include "model/model.h"

// Steps of this size around a circle of length 1 leave no two points close together.
#define GOLDEN_STEP 0.6180339887498949

struct draws {
	const struct model *model;
	double *reached; // By vote: the shares of its class up to and including it.
	double *turns;   // By class: the last draw, from 0 to 1.
};

void draws_init(struct draws *draws, const struct model *model);
void draws_deinit(struct draws *draws);

uint32_t draws_next_stack(struct draws *draws, uint32_t class_number);

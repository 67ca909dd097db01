// The traces of the two sides of a comparison.
#pragma once

#include "analysis/diff/comparison.h"
#include "cli/options.h"

// All zeros holds none.
struct side_traces {
	text_vec paths[SIDE_COUNT];
	VEC(const struct model *) models[SIDE_COUNT];
};

// Parts the operands at the word --against or, if there are just two, between them. Nothing is loaded yet.
struct error *side_traces_name(struct side_traces *traces, char **operands, const char *command);
struct error *side_traces_load(struct side_traces *traces);
void side_traces_deinit(struct side_traces *traces);

struct sides side_traces_models(const struct side_traces *traces);

// The path of one of the models.
const char *side_traces_path(const struct side_traces *traces, const struct model *model);

// For a command's options.
// clang-format off
#define AGAINST_OPTION { "against", 0, NULL, "parts the good runs from the bad ones", option_divider, NULL }
// clang-format on

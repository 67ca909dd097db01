#include "cli/sides.h"

#include "base/memory.h"
#include "cli/input.h"

struct error *side_traces_name(struct side_traces *traces, char **operands, const char *command)
{
	size_t count = 0;
	while (operands[count])
		count++;
	size_t good = options_before_divider() == SIZE_MAX && count == 2 ? 1 : options_before_divider();
	if (good == SIZE_MAX && count > 2)
		return error_as_usage(
			error_with_remedy(error_create("which of the %zu traces are the good ones?", count),
					  "write taut %s GOOD... --against BAD...", command));
	if (!good || good >= count)
		return error_as_usage(error_with_remedy(error_create("%s needs a good and a bad trace", command),
							"write taut %s GOOD BAD, or GOOD... --against BAD...",
							command));
	for (size_t i = 0; i < count; i++)
		vec_push(&traces->paths[i >= good], operands[i]);
	return NULL;
}

struct error *side_traces_load(struct side_traces *traces)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		vec_each(path, &traces->paths[side]) {
			struct model *model = must_calloc(1, sizeof *model);
			struct error *error = input_load(*path, model);
			if (error) {
				free(model);
				return error;
			}
			vec_push(&traces->models[side], model);
		}
	}
	return NULL;
}

void side_traces_deinit(struct side_traces *traces)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		vec_each(model, &traces->models[side]) {
			model_deinit((struct model *)*model);
			free((struct model *)*model);
		}
		vec_deinit(&traces->models[side]);
		vec_deinit(&traces->paths[side]);
	}
}

struct sides side_traces_models(const struct side_traces *traces)
{
	return (struct sides){ { traces->models[SIDE_GOOD].items, traces->models[SIDE_BAD].items },
			       { traces->models[SIDE_GOOD].count, traces->models[SIDE_BAD].count } };
}

const char *side_traces_path(const struct side_traces *traces, const struct model *model)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (size_t i = 0; i < traces->models[side].count; i++)
			if (traces->models[side].items[i] == model)
				return traces->paths[side].items[i];
	return NULL;
}

#include "load/formats/weights.h"

#include "base/duration.h"

#include <math.h>

void weights_add(struct weights *weights, uint32_t stack, double weight)
{
	vec_extend(&weights->by_stack, stack + 1);
	weights->by_stack.items[stack] += weight;
}

void weights_finish(struct weights *weights, struct import *import, const char *unit)
{
	struct record_source *source = &import->source;
	bool has_fractions = false;
	source->weight = 0;
	vec_each(weight, &weights->by_stack) {
		source->weight += *weight;
		has_fractions |= *weight != floor(*weight);
	}
	source->untimed = true;
	source->unit = unit;
	source->scale = has_fractions && *unit && source->weight < 1e9 ? 1000000 : 1;
	if (!(source->weight < (double)MAX_TIME_NS / 2))
		import_fail(import, 0, "divide them by a common factor", "its weights add up to more than 2^56");
	import_put_source(import);
	import_put(import, (struct record){ RECORD_START, 1, .start = { .pid = 1, .tid = 1 } });
	int64_t time_ns = 0;
	for (uint32_t stack = 1; stack < weights->by_stack.count && !import_has_failed(import); stack++) {
		int64_t length_ns = llround(weights->by_stack.items[stack] * (double)source->scale);
		if (length_ns)
			import_put(import, (struct record){ RECORD_SLICE, 1, time_ns, .slice = { stack, length_ns } });
		time_ns += length_ns;
	}
	import_put(import, (struct record){ .kind = RECORD_EXIT, .thread = 1, .time_ns = time_ns });
	vec_deinit(&weights->by_stack);
}

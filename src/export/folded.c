// Folded stacks, for flame graphs: frames from the root joined by ';', a space and a weight.
#include "base/memory.h"
#include "base/text.h"
#include "export/weighed.h"

#include <inttypes.h>
#include <string.h>

// Stacks that differ only in their lines are one here.
struct merged {
	uint32_t caller;
	const char *name;
	int64_t weight;
};

struct folding {
	const struct code *code;
	FILE *out;
	struct string_set names;
	struct map safe_names; // From a name's address to its index among those, plus one.
};

// The format has no quoting. As in FlameGraph's own scripts, a ';' becomes ':'.
static const char *safe_name(struct folding *folding, const char *name)
{
	if (!map_get(&folding->safe_names, (uintptr_t)name, 0)) {
		char *safe = text_for_terminal(name);
		for (char *at = safe; (at = strchr(at, ';'));)
			*at = ':';
		map_set(&folding->safe_names, (uintptr_t)name, 0, string_set_index(&folding->names, safe) + 1);
		free(safe);
	}
	return folding->names.texts.items[map_get(&folding->safe_names, (uintptr_t)name, 0) - 1];
}

static void write_part(void *context, const struct weighed_part *part)
{
	struct folding *folding = context;
	VEC(struct merged) merged = { 0 };
	struct map numbers = { 0 };
	u32_vec chain = { 0 };
	vec_extend(&merged, 1);
	vec_each(each, &part->stacks) {
		uint32_t number = 0;
		weighed_frames(folding->code, each->stack, &chain);
		vec_each(frame, &chain) {
			struct merged inner = { number, safe_name(folding, weighed_frame_name(folding->code, *frame)),
						0 };
			if ((number = map_number(&numbers, number, (uintptr_t)inner.name)) == merged.count)
				vec_push(&merged, inner);
		}
		merged.items[number].weight += each->weight;
	}
	for (uint32_t i = 1; i < merged.count; i++) {
		chain.count = 0;
		for (uint32_t at = merged.items[i].weight ? i : 0; at; at = merged.items[at].caller)
			vec_push(&chain, at);
		while (chain.count) {
			fputs(merged.items[chain.items[--chain.count]].name, folding->out);
			fputc(chain.count ? ';' : ' ', folding->out);
		}
		if (merged.items[i].weight)
			fprintf(folding->out, "%" PRId64 "\n", merged.items[i].weight);
	}
	vec_deinit(&merged);
	vec_deinit(&chain);
	map_deinit(&numbers);
}

static struct error *write_folded(const struct export_job *job, FILE *out)
{
	struct folding folding = { &job->model->code, .out = out };
	weighed_parts_each(job, false, write_part, &folding);
	string_set_deinit(&folding.names);
	map_deinit(&folding.safe_names);
	return NULL;
}

const struct export_format folded_export = { "folded", .is_weighted = true, .write = write_folded };

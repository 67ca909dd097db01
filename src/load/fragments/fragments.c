#include "base/memory.h"
#include "load/fragments/state.h"

#include <math.h>

// Frames are added while the chance that all of them are right is at least this.
#define LEAST_CHANCE 0.9
// Below this share of its function's chance, a caller's line is left unknown.
#define LEAST_LINE_CHANCE 0.9
#define NOTABLE_SHARE 0.1
#define SAME_INTERRUPT_NS 40000

enum {
	MAX_INFERRED_FRAMES = 2048
};

static struct stack_sighting sighting_of(const struct thread *thread, const struct record *record)
{
	switch (record->kind) {
	case RECORD_SAMPLE:
		return (struct stack_sighting){ .base = record->sample.base,
						.stack = (uint32_t)record->sample.stack,
						.index = (uint32_t)thread->samples.count - 1,
						.kind = SIGHTING_SAMPLE };
	case RECORD_WAIT:
		return (struct stack_sighting){ .base = record->wait.base,
						.stack = (uint32_t)record->wait.stack,
						.index = (uint32_t)thread->events.count - 1,
						.kind = SIGHTING_WAIT };
	case RECORD_OVERFLOW:
		return (struct stack_sighting){ .base = record->overflow.base,
						.stack = (uint32_t)record->overflow.stack,
						.index = (uint32_t)thread->overflows.count - 1,
						.kind = SIGHTING_OVERFLOW };
	default:
		return (struct stack_sighting){ .base = record->anchor.base,
						.stack = (uint32_t)record->anchor.stack,
						.kind = SIGHTING_ANCHOR };
	}
}

void fragments_add(sighting_vec *sightings, struct trace_code *code, uint32_t thread, const struct record *record)
{
	struct stack_sighting sighting = sighting_of(&code->model->threads.items[thread], record);
	sighting.time_ns = record->time_ns;
	sighting.thread = thread;
	struct traced_stack *stack = &code->stacks.items[sighting.stack];
	// A site alone is no fragment, and the millions of waits with one whole stack teach no more than the first.
	bool is_site = stack->is_cut && !stack->caller;
	bool is_repeated = sighting.kind == SIGHTING_WAIT && !stack->is_cut && stack->was_sighted;
	if (sighting.stack && (sighting.base || !(is_site || is_repeated)))
		vec_push(sightings, sighting);
	stack->was_sighted = true;
}

static int by_thread(const void *a, const void *b)
{
	const struct stack_sighting *first = a, *second = b;
	return COMPARE(first->thread, second->thread) ?: COMPARE(first->time_ns, second->time_ns)
						       ?: COMPARE(first->kind, second->kind)
						       ?: COMPARE(first->index, second->index);
}

static void number_functions(struct alignment *alignment)
{
	const struct trace_code *code = alignment->code;
	alignment->functions = must_calloc(code->frames.count, sizeof *alignment->functions);
	alignment->inlinings = must_calloc(code->frames.count, sizeof *alignment->inlinings);
	struct map functions = { 0 };
	struct map inlinings = { 0 };
	for (size_t i = 1; i < code->frames.count; i++) {
		const struct traced_frame *frame = &code->frames.items[i];
		const struct traced_symbol *symbol = &code->symbols.items[frame->outermost];
		// The copies that a compiler makes of a function share its name, but not its frame.
		uint64_t place = symbol->start ?: symbol->function ? (uintptr_t)symbol->function : frame->address;
		uint32_t number = alignment->functions[i] = map_number(&functions, frame->module, place);
		number = map_number(&inlinings, number, 0);
		while (symbol->inner) {
			symbol = &code->symbols.items[symbol->inner];
			number = map_number(&inlinings, number, (uintptr_t)symbol->function);
		}
		alignment->inlinings[i] = number;
	}
	map_deinit(&functions);
	map_deinit(&inlinings);
}

struct completion {
	struct alignment alignment;
	VEC(struct traced_stack) chain; // Innermost first.
	struct map stack_numbers;
	struct map last_waits; // By thread and stack, to what the last such wait with a base became.
	double sample_count, cut_count, inferred_count, whole_count, doubt_sum;
};

// Without depths, nothing tells how many times a recursion went round.
static bool is_in_chain(const struct completion *completion, uint32_t frame)
{
	vec_each(entry, &completion->chain)
		if (completion->alignment.functions[entry->frame] == completion->alignment.functions[frame])
			return true;
	return false;
}

static struct chance likeliest(struct completion *completion, size_t sighting, uint32_t depth)
{
	struct overlap overlap = { .depth = depth };
	for (size_t i = 0; i < MIN(MAX_OVERLAP, completion->chain.count); i++)
		overlap.frames[i] = completion->chain.items[completion->chain.count - 1 - i].frame;
	struct chances chances = links_chances(&completion->alignment, &overlap);
	neighbours_weigh(&completion->alignment, sighting, &overlap, &chances);
	struct chance best = { 0 };
	for (size_t i = 0; i < chances.count; i++)
		best = chances.items[i].chance > best.chance ? chances.items[i] : best;
	return best;
}

// Adds callers to the chain, and returns whether it came to the thread's first frame.
static bool extend(struct completion *completion, size_t sighting, double *chance)
{
	uint32_t depth = completion->alignment.depths[sighting];
	for (int added = 0; added < MAX_INFERRED_FRAMES; added++) {
		struct chance best = likeliest(completion, sighting, depth);
		if (*chance * best.chance < LEAST_CHANCE)
			return false;
		if (best.link.frame && depth == DEPTH_UNKNOWN && is_in_chain(completion, best.link.frame))
			return false;
		*chance *= best.chance;
		if (!best.link.frame)
			return true;
		vec_push(&completion->chain,
			 (struct traced_stack){ .frame = best.link.frame,
						.is_inferred = true,
						.lacks_line = best.line_chance < LEAST_LINE_CHANCE });
		depth = depth != DEPTH_UNKNOWN && best.link.step_bytes && best.link.step_bytes <= depth
				? depth - best.link.step_bytes
				: DEPTH_UNKNOWN;
	}
	return false;
}

static uint32_t intern_chain(struct completion *completion, bool is_cut)
{
	struct trace_code *code = completion->alignment.code;
	uint32_t stack = 0;
	for (size_t i = completion->chain.count; i-- > 0;) {
		struct traced_stack entry = completion->chain.items[i];
		entry.caller = stack;
		entry.is_cut = is_cut;
		uint64_t key = map_pair(stack, entry.frame);
		uint64_t flags = is_cut | entry.is_inferred << 1 | entry.lacks_line << 2;
		stack = (uint32_t)map_get(&completion->stack_numbers, key, flags);
		if (!stack) {
			stack = (uint32_t)code->stacks.count;
			map_set(&completion->stack_numbers, key, flags, stack);
			vec_push(&code->stacks, entry);
		}
	}
	return stack;
}

static uint32_t complete(struct completion *completion, size_t index)
{
	const struct stack_sighting *sighting = &completion->alignment.sightings->items[index];
	const struct traced_stack *stacks = completion->alignment.code->stacks.items;
	completion->chain.count = 0;
	for (uint32_t stack = sighting->stack; stack; stack = stacks[stack].caller)
		vec_push(&completion->chain, (struct traced_stack){ .frame = stacks[stack].frame });
	size_t seen_count = completion->chain.count;
	double chance = 1;
	bool is_whole = extend(completion, index, &chance);
	bool has_grown = completion->chain.count > seen_count;
	if (sighting->kind == SIGHTING_SAMPLE) {
		completion->cut_count++;
		completion->whole_count += is_whole;
		completion->inferred_count += has_grown;
		completion->doubt_sum += has_grown ? 1 - chance : 0;
	}
	return has_grown || is_whole ? intern_chain(completion, !is_whole) : sighting->stack;
}

// The whole stack of an anchor that was taken together with the sample, or 0.
static uint32_t twin_of(const struct alignment *alignment, size_t index)
{
	const struct stack_sighting *sightings = alignment->sightings->items, *own = &sightings[index];
	const struct traced_stack *stacks = alignment->code->stacks.items;
	for (size_t i = index ? index - 1 : 0; i < MIN(index + 2, alignment->sightings->count); i++)
		if (sightings[i].kind == SIGHTING_ANCHOR && sightings[i].thread == own->thread &&
		    labs(sightings[i].time_ns - own->time_ns) < SAME_INTERRUPT_NS &&
		    !stacks[sightings[i].stack].is_cut && stacks[sightings[i].stack].frame == stacks[own->stack].frame)
			return sightings[i].stack;
	return 0;
}

// A wait whose stack the runtime recognised has no base, but lies where the one that was copied did.
static uint32_t complete_wait(struct completion *completion, size_t index)
{
	const struct stack_sighting *wait = &completion->alignment.sightings->items[index];
	uint32_t stack = wait->base ? 0 : (uint32_t)map_get(&completion->last_waits, wait->thread, wait->stack);
	stack = stack ?: complete(completion, index);
	map_set(&completion->last_waits, wait->thread, wait->stack, stack);
	return stack;
}

static void complete_all(struct completion *completion)
{
	struct trace_code *code = completion->alignment.code;
	const sighting_vec *sightings = completion->alignment.sightings;
	for (size_t i = 0; i < sightings->count; i++) {
		const struct stack_sighting *sighting = &sightings->items[i];
		struct thread *thread = &code->model->threads.items[sighting->thread];
		completion->sample_count += sighting->kind == SIGHTING_SAMPLE;
		if (!code->stacks.items[sighting->stack].is_cut)
			continue;
		if (sighting->kind == SIGHTING_SAMPLE)
			thread->samples.items[sighting->index].stack =
				twin_of(&completion->alignment, i) ?: complete(completion, i);
		else if (sighting->kind == SIGHTING_WAIT)
			thread->events.items[sighting->index].stack = complete_wait(completion, i);
		else if (sighting->kind == SIGHTING_OVERFLOW)
			thread->overflows.items[sighting->index].stack = complete(completion, i);
	}
	code->model->has_cut_samples = completion->cut_count > 0;
	if (completion->inferred_count > 0)
		code->model->inference_doubt = completion->doubt_sum / completion->inferred_count;
	if (completion->inferred_count > 0 && completion->cut_count > NOTABLE_SHARE * completion->sample_count)
		model_warn(
			code->model,
			"%.0f%% of the samples hold only the top of their stack, so their callers are inferred "
			"(%.0f%% stay cut); to see whole stacks, record with more --stack-bytes and no --stack-depth",
			100 * completion->cut_count / completion->sample_count,
			100 * (completion->cut_count - completion->whole_count) / completion->sample_count);
}

static void completion_deinit(struct completion *completion)
{
	struct alignment *alignment = &completion->alignment;
	free(alignment->depths);
	free(alignment->functions);
	free(alignment->inlinings);
	map_deinit(&alignment->contexts);
	map_deinit(&alignment->tally_numbers);
	map_deinit(&alignment->reaches);
	map_deinit(&alignment->chance_numbers);
	map_deinit(&alignment->memories);
	map_deinit(&alignment->callers);
	vec_deinit(&alignment->tallies);
	vec_deinit(&alignment->chances);
	vec_deinit(&alignment->glimpses);
	vec_deinit(&completion->chain);
	map_deinit(&completion->stack_numbers);
	map_deinit(&completion->last_waits);
}

void fragments_complete(sighting_vec *sightings, struct trace_code *code)
{
	bool has_cut = false;
	vec_each(sighting, sightings)
		has_cut |= code->stacks.items[sighting->stack].is_cut;
	if (!has_cut)
		return;
	vec_sort(sightings, by_thread);
	struct completion completion = { .alignment = { .code = code, .sightings = sightings } };
	number_functions(&completion.alignment);
	depths_find(&completion.alignment);
	links_count(&completion.alignment);
	neighbours_gather(&completion.alignment);
	complete_all(&completion);
	completion_deinit(&completion);
}

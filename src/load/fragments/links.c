// Who calls whom, as all the stacks have it. Each level of context corrects the estimate of the one before, the more so
// the more often it was seen: the longest overlap has the last word.
#include "base/memory.h"
#include "load/fragments/state.h"

#include <math.h>

// How many sightings the estimate from the level before is worth.
#define PRIOR_WEIGHT 0.5
// The chance that a function was called in a way that no stack shows, where none has it at this depth; and where the
// depth is unknown, that many sightings more.
#define UNSEEN_SHARE 0.1
#define UNSEEN_SIGHTINGS 0.1
#define UNSEEN_SHARE_IN_RECURSION 0.01 // There, a new depth is no surprise.

enum {
	MAX_REACHES = 1 << 20,
	MAX_REACH_FRAMES = 2048,
};

struct key {
	uint64_t a, b;
};

// False if the overlap is too short for this level.
static bool key_of(const struct alignment *alignment, const struct overlap *overlap, int level, struct key *key)
{
	static const size_t frame_counts[LEVEL_COUNT] = { 0, 0, 1, 2, MAX_OVERLAP };
	key->a = alignment->functions[overlap->frames[0]];
	key->b = map_pair((uint32_t)level, level == LEVEL_FUNCTION ? 0 : overlap->depth);
	for (size_t i = 0; i < frame_counts[level]; i++) {
		if (!overlap->frames[i])
			return false;
		key->a = map_hash(key->a, overlap->frames[i]);
	}
	return level != LEVEL_DEPTH || overlap->depth != DEPTH_UNKNOWN;
}

static uint32_t first_tally(const struct alignment *alignment, const struct overlap *overlap, int level)
{
	struct key key;
	return key_of(alignment, overlap, level, &key) ? (uint32_t)map_get(&alignment->contexts, key.a, key.b) : 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define tallies_each(each, alignment, first)                                                                           \
	for (const struct tally *each = &(alignment)->tallies.items[first]; each != (alignment)->tallies.items;        \
	     each = &(alignment)->tallies.items[each->next])
// NOLINTEND(bugprone-macro-parentheses)

static void count_link(struct alignment *alignment, struct key key, struct link link, double count)
{
	uint32_t number =
		map_number(&alignment->tally_numbers, map_hash(key.a, key.b), map_pair(link.frame, link.step_bytes));
	if (number == alignment->tallies.count) {
		uint32_t next = (uint32_t)map_get(&alignment->contexts, key.a, key.b);
		vec_push(&alignment->tallies, (struct tally){ link, .next = next });
		map_set(&alignment->contexts, key.a, key.b, number);
	}
	alignment->tallies.items[number].count += count;
}

// Counts the links of the frames whose overlaps end in this entry, whose stack begins at `depth`.
static void count_entry(struct alignment *alignment, uint32_t stack, uint32_t depth, double count, bool counts_unplaced)
{
	static const int levels_by_length[MAX_OVERLAP][2] = { { 0, 2 }, { 3, 3 }, { 1, 0 }, { 4, 4 } };
	const struct traced_stack *stacks = alignment->code->stacks.items;
	struct overlap overlap = { 0 };
	for (size_t length = 0; length < MAX_OVERLAP && stack; length++, stack = stacks[stack].caller) {
		const struct traced_stack *entry = &stacks[stack];
		if (!entry->caller && entry->is_cut)
			return;
		for (size_t i = length; i > 0; i--)
			overlap.frames[i] = overlap.frames[i - 1];
		overlap.frames[0] = entry->frame;
		struct link link = { stacks[entry->caller].frame, entry->step_bytes };
		for (int level = levels_by_length[length][0]; level <= levels_by_length[length][1]; level++) {
			struct key key;
			overlap.depth = depth_plus(depth, entry->offset_bytes);
			bool is_placed = overlap.depth != DEPTH_UNKNOWN;
			if (key_of(alignment, &overlap, level, &key))
				count_link(alignment, key, link, count);
			overlap.depth = DEPTH_UNKNOWN;
			if (counts_unplaced && is_placed && level > LEVEL_DEPTH &&
			    key_of(alignment, &overlap, level, &key))
				count_link(alignment, key, link, count);
		}
	}
}

void links_count(struct alignment *alignment)
{
	const struct trace_code *code = alignment->code;
	vec_extend(&alignment->tallies, 1);
	// Whole stacks share their outer entries, which are then counted once for all of them.
	double *whole = must_calloc(code->stacks.count, sizeof *whole);
	struct map cut = { 0 };
	bool has_unplaced = false;
	for (size_t i = 0; i < alignment->sightings->count; i++) {
		uint32_t stack = alignment->sightings->items[i].stack;
		has_unplaced |= alignment->depths[i] == DEPTH_UNKNOWN;
		if (!code->stacks.items[stack].is_cut)
			whole[stack]++;
		else
			for (; stack; stack = code->stacks.items[stack].caller)
				map_add(&cut, stack, alignment->depths[i], 1);
	}
	for (uint32_t stack = (uint32_t)code->stacks.count; stack-- > 1;) {
		whole[code->stacks.items[stack].caller] += whole[stack];
		if (whole[stack] > 0)
			count_entry(alignment, stack, 0, whole[stack], has_unplaced);
	}
	map_each(entry, &cut)
		count_entry(alignment, (uint32_t)entry->a, (uint32_t)entry->b, (double)entry->value, has_unplaced);
	map_deinit(&cut);
	free(whole);
}

bool links_are_ambiguous(const struct alignment *alignment, uint32_t frame, uint32_t depth)
{
	struct overlap overlap = { { frame }, depth };
	uint32_t first = first_tally(alignment, &overlap, depth == DEPTH_UNKNOWN ? LEVEL_FUNCTION : LEVEL_DEPTH);
	tallies_each(tally, alignment, first)
		if (link_caller(alignment, tally->link) != link_caller(alignment, alignment->tallies.items[first].link))
			return true;
	return false;
}

static double total_count(const struct alignment *alignment, uint32_t first)
{
	double total = 0;
	tallies_each(tally, alignment, first)
		total += tally->count;
	return total;
}

// The chance that callers chosen at random from here on meet a frame that some stack has at that very depth.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `frames`.
static double reach(struct alignment *alignment, struct link link, uint32_t callee_depth, int frames)
{
	if (callee_depth == DEPTH_UNKNOWN)
		return 1;
	if (!link.frame)
		return callee_depth == 0;
	if (!link.step_bytes || link.step_bytes > callee_depth)
		return 0;
	struct overlap overlap = { { link.frame }, callee_depth - link.step_bytes };
	if (first_tally(alignment, &overlap, LEVEL_DEPTH))
		return 1;
	union {
		uint64_t word;
		double real;
	} known = { map_get(&alignment->reaches, alignment->functions[link.frame], overlap.depth) };
	if (known.word || frames == MAX_REACH_FRAMES || alignment->reaches.count >= MAX_REACHES)
		return fabs(known.real);
	uint32_t first = first_tally(alignment, &overlap, LEVEL_FUNCTION);
	double sum = 0;
	tallies_each(tally, alignment, first)
		sum += tally->count * reach(alignment, tally->link, overlap.depth, frames + 1);
	// Negated, since a map holds no zero but does hold minus zero.
	known.real = -(first ? sum / total_count(alignment, first) : 0.0);
	map_set(&alignment->reaches, alignment->functions[link.frame], overlap.depth, known.word);
	return -known.real;
}

struct estimate {
	struct link link;
	uint64_t caller;
	double chance;
};

typedef VEC(struct estimate) estimate_vec;

static int by_caller(const void *a, const void *b)
{
	const struct estimate *first = a, *second = b;
	return COMPARE(first->caller, second->caller) ?: COMPARE(first->link.frame, second->link.frame);
}

static void offer(struct chances *chances, struct chance chance)
{
	size_t at = chances->count;
	chances->count += chances->count < MAX_CHANCES;
	for (; at > 0 && chances->items[at - 1].chance < chance.chance; at--)
		if (at < MAX_CHANCES)
			chances->items[at] = chances->items[at - 1];
	if (at < MAX_CHANCES)
		chances->items[at] = chance;
}

static struct chances sum_by_caller(estimate_vec *estimates)
{
	struct chances chances = { 0 };
	vec_sort(estimates, by_caller);
	for (size_t i = 0; i < estimates->count;) {
		const struct estimate *best = &estimates->items[i];
		double sum = 0;
		for (; i < estimates->count && estimates->items[i].caller == best->caller; i++) {
			sum += estimates->items[i].chance;
			best = estimates->items[i].chance > best->chance ? &estimates->items[i] : best;
		}
		if (sum > 0)
			offer(&chances,
			      (struct chance){ best->caller, best->link, (float)sum, (float)(best->chance / sum) });
	}
	return chances;
}

// Every link of a higher level is also among those of the function.
static struct chances estimate(struct alignment *alignment, const struct overlap *overlap, int top_level)
{
	estimate_vec estimates = { 0 };
	struct map places = { 0 };
	double total = 0;
	double unseen_share = UNSEEN_SHARE;
	tallies_each(tally, alignment, first_tally(alignment, overlap, LEVEL_FUNCTION)) {
		double weight = tally->count * reach(alignment, tally->link, overlap->depth, 0);
		vec_push(&estimates, (struct estimate){ tally->link, link_caller(alignment, tally->link), weight });
		map_set(&places, tally->link.frame, tally->link.step_bytes, estimates.count);
		total += weight;
		if (weight > 0 && alignment->functions[tally->link.frame] == alignment->functions[overlap->frames[0]])
			unseen_share = UNSEEN_SHARE_IN_RECURSION;
	}
	total = overlap->depth == DEPTH_UNKNOWN ? total + UNSEEN_SIGHTINGS : total / (1 - unseen_share);
	vec_each(each, &estimates)
		each->chance = total > 0 ? each->chance / total : 0;
	for (int level = LEVEL_DEPTH; level <= top_level; level++) {
		uint32_t first = first_tally(alignment, overlap, level);
		total = total_count(alignment, first) + PRIOR_WEIGHT;
		vec_each(each, &estimates)
			each->chance *= PRIOR_WEIGHT / total;
		tallies_each(tally, alignment, first) {
			uint64_t place = map_get(&places, tally->link.frame, tally->link.step_bytes);
			if (place)
				estimates.items[place - 1].chance += tally->count / total;
		}
	}
	struct chances chances = sum_by_caller(&estimates);
	vec_deinit(&estimates);
	map_deinit(&places);
	return chances;
}

struct chances links_chances(struct alignment *alignment, const struct overlap *overlap)
{
	int level = LEVEL_COUNT;
	uint32_t first = 0;
	while (!first && level > 0)
		first = first_tally(alignment, overlap, --level);
	uint32_t number = map_number(&alignment->chance_numbers, first, overlap->depth);
	if (number > alignment->chances.count)
		vec_push(&alignment->chances, estimate(alignment, overlap, level));
	return alignment->chances.items[number - 1];
}

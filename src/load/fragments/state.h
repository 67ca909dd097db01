// What the steps of completing stacks share. A frame's depth is how many bytes it lies below its thread's first frame.
#pragma once

#include "load/fragments/fragments.h"

enum {
	// What is known of a frame, from little to much: its function; with its depth; its address instead of its
	// function; and then with one and with three of the frames inside it.
	LEVEL_FUNCTION,
	LEVEL_DEPTH,
	LEVEL_COUNT = 5,
	MAX_OVERLAP = 4,
	MAX_CHANCES = 6,
};

// A frame in a stack, with those just inside it. `frames` ends early with a 0.
struct overlap {
	uint32_t frames[MAX_OVERLAP];
	uint32_t depth;
};

// A way to have been called. Frame 0 stands for none: the callee is a thread's first frame.
struct link {
	uint32_t frame, step_bytes;
};

struct tally {
	struct link link;
	uint32_t next; // For the same context, or 0.
	double count;
};

// The links to one function at one step, whatever their lines.
struct chance {
	uint64_t caller;           // See link_caller().
	struct link link;          // The likeliest of them.
	float chance, line_chance; // The second is that link's share of the first.
};

struct chances {
	struct chance items[MAX_CHANCES]; // The likeliest first.
	size_t count;
};

// One stack of a thread showed who called a function at a depth.
struct glimpse {
	uint64_t node; // Function and depth.
	uint32_t sighting;
	uint64_t caller;
};

struct alignment {
	struct trace_code *code;
	sighting_vec *sightings; // By thread, and then by time.
	uint32_t *depths;        // By sighting: that of its outermost frame.
	uint32_t *functions;     // By frame: a number for its real function.
	uint32_t *inlinings;     // By frame: one for that together with the functions inlined there.

	struct map contexts; // To the first of its tallies.
	struct map tally_numbers;
	VEC(struct tally) tallies;
	struct map reaches, chance_numbers;
	VEC(struct chances) chances;

	VEC(struct glimpse) glimpses; // By node, and then by sighting.
	struct map memories; // (node, 0) to one more than the sightings for which it keeps a caller; (node, 1) to its
			     // glimpses.
	struct map callers;  // (node, caller) to its glimpses.
};

static inline uint64_t link_caller(const struct alignment *alignment, struct link link)
{
	return map_pair(alignment->inlinings[link.frame], link.step_bytes);
}

// depths.c: fills in `depths`.
void depths_find(struct alignment *alignment);

// links.c: counts the links of all the stacks, and then says how likely each is for a frame.
void links_count(struct alignment *alignment);
struct chances links_chances(struct alignment *alignment, const struct overlap *overlap);
bool links_are_ambiguous(const struct alignment *alignment, uint32_t frame, uint32_t depth);

// neighbours.c: gathers the glimpses of ambiguous frames, and then weighs the chances by those next to a sighting.
void neighbours_gather(struct alignment *alignment);
void neighbours_weigh(struct alignment *alignment, size_t sighting, const struct overlap *overlap,
		      struct chances *chances);

// A thread's waits by kind, so that one can be compared with the others of its kind, in its own run or in another.
#pragma once

#include "analysis/diff/match.h"

// What a thread does, in words that hold in every run: those of struct match.
struct activity_key {
	const char *role;
	const char *function; // NULL if unknown.
	enum state state;
	enum call call; // If it is waiting.
};

// A wait, or else a stretch between two calls.
struct stall {
	int64_t from_ns, to_ns;
	uint32_t thread;
	const struct block *block;
};

typedef VEC(struct stall) stall_vec;

struct stall_kind {
	struct activity_key key;
	stall_vec stalls; // The shortest first.
	double total_ns;
};

struct stall_kinds {
	struct map numbers;
	VEC(struct stall_kind) items;
};

// Waits that never ended are left out.
void stall_kinds_init(struct stall_kinds *kinds, struct match *match, const struct model *model);
void stall_kinds_deinit(struct stall_kinds *kinds);

// NULL if the run has none.
struct stall_kind *stall_kinds_find(const struct stall_kinds *kinds, struct activity_key key);

struct activity_key activity_of_block(struct match *match, const struct model *model, const struct thread *thread,
				      const struct block *block);
struct activity_key activity_of_stack(struct match *match, const struct model *model, const struct thread *thread,
				      uint32_t stack);

// The block that the thread is in at that time, woken or not; or NULL.
const struct block *block_around(const struct thread *thread, int64_t time_ns);

// A mutex is not fair: while the thread that it woke is on its way, the waker may take it again and again. Gives its
// last release up to that time, or else the time of waking.
int64_t barged_until_ns(const struct model *model, const struct block *block, int64_t time_ns);

// For a map.
static inline uint64_t activity_word(struct activity_key key, size_t which)
{
	return which ? (uintptr_t)key.function : map_hash((uintptr_t)key.role, map_pair(key.state, key.call));
}

static inline int64_t stall_ns(const struct stall *stall)
{
	return stall->to_ns - stall->from_ns;
}

// For vec_sort(): the shortest first.
int compare_stalls(const void *left, const void *right);

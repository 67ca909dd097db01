// Everything that could have ended a wait, listed by what it was given to, in time order.
#pragma once

#include "model/model.h"

struct give {
	int64_t time_ns;
	int64_t begun_ns; // Earlier than `time_ns` for a call, which gives at some point inside it.
	uint32_t thread;
	bool is_for_all, is_claimed;
	bool is_unwatched; // Nobody has waited since.
};

typedef VEC(struct give) give_vec;

struct gives {
	// By object: releases, wakes and a barrier's last arrivals; for a stream, what its reader can wait for.
	give_vec *to_object;
	give_vec *room;     // By stream: the reads that make room for its writer.
	give_vec *closes;   // By stream, for its reader.
	give_vec *connects; // By the socket that was accepted.
	// By leader: signals sent to its process, and the ends of its children.
	give_vec *signals, *children;
	give_vec process_ends, all_writes;
	size_t object_count, thread_count;
};

void gives_init(struct gives *gives, const struct model *model);
void gives_deinit(struct gives *gives);

// The first give from `from_ns` on, begun by `to_ns`, that has woken nobody yet; failing that, the last in that time.
// `waiter` cannot wake itself. NULL when there is none.
struct give *gives_claim_first(give_vec *gives, uint32_t waiter, int64_t from_ns, int64_t to_ns);

// The last between the two times, or NULL.
struct give *gives_last(const give_vec *gives, uint32_t waiter, int64_t from_ns, int64_t to_ns);

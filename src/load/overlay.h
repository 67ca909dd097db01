// Lays blocks over a thread's gaps and blocks, for waits in which it spun and so looked busy to the kernel.
#pragma once

#include "load/draft.h"

struct overlay {
	struct thread *thread;
	struct draft_thread *known;
	size_t next_gap, next_block;
	int64_t time_ns; // Up to here they are dealt with.
	uint16_t cpu;
	VEC(struct gap) gaps;
	VEC(struct block) blocks;
};

// Nothing changes for the thread until the second.
void overlay_begin(struct overlay *overlay, const struct draft *draft, struct thread *thread);
void overlay_finish(struct overlay *overlay);

// Keeps what there is up to the time. Its blocks become waits for the outside in the call of `wait`, if there is one.
void overlay_keep(struct overlay *overlay, int64_t to_ns, const struct event *wait);

// Puts the block, in the call of `wait`, in place of all that there is up to its `to_ns`.
void overlay_replace(struct overlay *overlay, const struct event *wait, struct block block);

// How long the thread was off its core between two times: preempted or, if `counts_blocks`, blocked too.
int64_t time_off_core_ns(const struct draft *draft, uint32_t thread, int64_t from_ns, int64_t to_ns,
			 bool counts_blocks);

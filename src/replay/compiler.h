// The state of compiling one thread, which compile.c, contention.c and hot_locks.c share.
#pragma once

#include "replay/planner.h"

enum {
	MAX_HELD = 64
};

// One of many things, each chosen with a chance in proportion to its time, to stand for them all.
struct pick {
	double total_ns;
	uint32_t part, lock;
	bool is_shared;
};

struct compiler {
	struct planner *planner;
	const struct thread *thread;
	struct thread_notes *notes;
	struct program *program;
	struct map *part_numbers;

	// How far it has come in each of the thread's lists.
	const struct span *span;
	int64_t ran_ns;
	size_t next_order, next_block, next_sample, next_loop;

	const struct poll_loop *loop; // The one that it is inside.
	uint8_t skipped;              // For what it emits there; UINT8_MAX when that is dropped altogether.
	int64_t paced_ns;             // When the last paced sleep was due to end.
	uint32_t held[MAX_HELD];      // The operations that took them.
	size_t held_count;

	size_t thinning;   // How many plain critical sections become one.
	struct pick batch; // Time under locks that were only counted, still to be placed.
	double batch_share;
	uint64_t random;
};

// Moves on to a time, and returns how long the thread ran on the way.
static inline int64_t compiler_advance(struct compiler *compiler, int64_t time_ns)
{
	int64_t ran_ns = thread_ran_next_ns(compiler->thread, &compiler->span, time_ns) - compiler->ran_ns;
	compiler->ran_ns += ran_ns;
	return ran_ns;
}

// compile.c. The number of a part that is not one segment's own.
uint32_t compiler_part(struct compiler *compiler, struct part part);
void emit_action(struct compiler *compiler, struct op op);
void emit_plain_work(struct compiler *compiler, double work_ns, uint32_t part);

// contention.c. Whether the segment up to `event`, which has just been passed, is paid for only under contention.
bool contention_absorb(struct compiler *compiler, const struct event *event, int64_t ran_ns);

// hot_locks.c. Work, with its share of the time under counted locks.
void emit_work(struct compiler *compiler, double work_ns, uint32_t part);
void hot_locks_note_batch(struct compiler *compiler, const struct event *event);
// Compiles a run of plain critical sections from `event` on as one, and returns the event after them.
const struct event *hot_locks_thin(struct compiler *compiler, const struct event *event);

// A model under construction, and the steps that complete it, in their order. A reader of some format fills in the
// threads' events and samples, in any order and with the model's numbers for stacks and objects, and whatever it
// knows of their lives and their time on a core.
#pragma once

#include "load/load.h"
#include "load/messages/messages.h"
#include "load/tasks/tasks.h"

struct core_switch {
	int64_t time_ns;
	uint16_t cpu;
	bool is_on, was_preempted;
};

struct clock_reading {
	int64_t time_ns, ran_ns;
	uint64_t blocks;
};

// A stretch off the core, and the core that the thread then got.
struct gap {
	int64_t from_ns, to_ns;
	uint16_t cpu;
	bool is_block;
};

struct draft_thread {
	bool has_start, has_exit; // If so, the thread's from_ns or to_ns is set.
	uint16_t first_cpu;
	int64_t loaded_ns;          // When its program had been loaded, or 0.
	uint32_t unbalanced_region; // One that it entered and never left, or the reverse.
	const char *java_name;      // NULL unless it runs Java, which it does from `java_from_ns` on.
	int64_t java_from_ns;
	bool ends_jvm;
	VEC(struct core_switch) switches;
	VEC(struct clock_reading) clocks;
	VEC(struct gap) gaps;
};

struct draft {
	struct model *model;
	VEC(struct draft_thread) threads; // Beside the model's.
	int64_t from_ns, to_ns;           // The part to keep.
	int64_t end_ns;                   // When the recording ended, or 0.
	struct message_draft messages;
	struct task_draft tasks;
};

// Appends a thread to both lists, and returns its number.
uint32_t draft_add_thread(struct draft *draft);

void draft_thread_deinit(struct draft_thread *thread);

static inline struct draft_thread *draft_of(const struct draft *draft, const struct thread *thread)
{
	return &draft->threads.items[thread_number(draft->model, thread)];
}

// Sorts by the time with which each item begins, keeping equal ones in order. Quick when they are nearly sorted.
#define sort_by_time(vec) sort_items_by_time((vec)->items, (vec)->count, sizeof *(vec)->items)
void sort_items_by_time(void *items, size_t count, size_t item_bytes);

// trace.c: reads the records of our own format, or those that formats/ makes of another.
struct error *read_trace(struct draft *draft, FILE *file, const char *name, const struct load_options *options);
// java.c: takes a record about Java, or returns false; names a JVM's threads and hides its own.
bool read_java_record(struct draft *draft, const struct record *record, struct thread *thread);
void settle_java(struct draft *draft);
// java_pauses.c: once the wakers are known, names the blocks that were collections and safepoints.
void name_java_pauses(struct draft *draft);
// lives.c: settles when each thread lived and who made it, and numbers those in the kept part by their start.
void settle_lives(struct draft *draft);
// events.c: sorts a thread's events, pairs them, and cuts them to the kept part. Returns how many had no partner.
uint64_t settle_events(const struct draft *draft, struct thread *thread);
void warn_of_open_regions(const struct draft *draft);
// slices.c: decides whether slices or samples say what the threads did; and nests a thread's, cut to its life.
void settle_origin(struct draft *draft);
void settle_slices(struct thread *thread);
// objects.c: splits objects into their lifetimes, and names them.
void settle_objects(struct model *model);
// gaps.c: finds when a thread was off its core, and makes its blocks.
void find_gaps(const struct draft *draft, struct thread *thread);
// exits.c: moves each thread's end to where its waiters saw it, and finds the threads that were cut off.
void settle_exits(struct draft *draft);
// wakers.c: finds who ended each block, and the edges that no object stands for.
void find_wakers(struct draft *draft);
// flows.c: for another tool's file, finds the waits that its edges ended, and the idle time between slices.
void follow_flows(struct draft *draft);
// polling.c: finds the loops of naps that wait for another thread.
void find_poll_loops(struct draft *draft);
// guesses.c: adds the edges that may lie hidden between threads that met at a futex or by polling.
void guess_edges(struct draft *draft);
// marks.c: adds an event wherever an edge begins or ends without one, if that is outside any call and block.
bool can_mark(const struct thread *thread, int64_t time_ns);
void insert_marks(struct draft *draft);
// spans.c: makes a thread's spans and its budget.
void make_spans(const struct draft *draft, struct thread *thread);

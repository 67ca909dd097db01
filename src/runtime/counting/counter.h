// Exact counts, for a program that `taut cc` built. Each thread has its own tree (see format/counts_memory.h), a hash
// table of its entries, and a stack of its open calls. The hooks use these without a guard, in an order that a signal
// handler with hooks of its own may interrupt anywhere; whatever adds an entry has entered the thread.
#pragma once

#include "runtime/counting/quick.h"
#include "runtime/thread.h"

#pragma GCC visibility push(hidden)

struct entry_table {
	struct entry_table *smaller; // Kept, since an interrupted hook may still be reading it.
	size_t mask, count;
	struct entry *buckets[];
};

extern _Thread_local struct counter this_counter;

// Changes when the process forks or unloads a library. Each thread then begins a new tree.
extern _Atomic uint32_t *counting_epoch;

static inline uint32_t epoch_now(void)
{
	// Relaxed: it publishes nothing.
	return atomic_load_explicit(counting_epoch, memory_order_relaxed);
}

static inline struct entry **bucket_of(struct entry_table *table, const void *parent, uintptr_t place, uintptr_t site)
{
	return &table->buckets[(((uintptr_t)parent + place + (site << 9)) * 0x9e3779b97f4a7c15U >> 36) & table->mask];
}

// counter.c. Whether the calling thread has a tree for this epoch; it begins one if it can.
bool counter_is_ready(void);
void counter_give_up(enum shortfall reason);
void counter_deinit(void);
void counter_after_unload(void);

// entries.c. Attaches the memory at its first call in a process.
bool entries_attach(struct thread *thread);
// Starts a chain of slabs and an empty table, and returns the root; or NULL.
struct context_entry *entries_begin_tree(void);
void entries_announce(struct thread *thread);
// A zeroed entry, or NULL. The second puts one that has been filled in into the table.
void *entries_add(enum entry_kind kind, struct context_entry *parent, uintptr_t place);
void entries_insert(struct entry *entry);
// Whether more than this many sixteenths of the memory are in use; if so, the recorder learns of the shortfall.
bool entries_pass(unsigned sixteenths, enum shortfall shortfall);
void entries_fall_short(enum shortfall shortfall);
void entries_drop_table(void);

// contexts.c. The context of a call made in `parent`, or NULL.
static inline struct context_entry *context_find(const struct context_entry *parent, uintptr_t function, uintptr_t site,
						 uintptr_t place)
{
	for (struct entry *entry = *bucket_of(this_counter.table, parent, place, site); entry; entry = entry->next) {
		struct context_entry *context = (struct context_entry *)entry;
		if (__builtin_expect(entry->place == place && entry->parent == parent && context->site == site &&
					     context->function == function,
				     1))
			return context;
	}
	return NULL;
}

// The same, but it is made if need be. NULL only if there is no room.
struct context_entry *context_make(struct thread *thread, struct context_entry *parent, const struct open_call *call);

// open_calls.c. Ends this call and all those above it.
void open_calls_end(struct open_call *first);
// These end the calls that longjmp or an exception has left, given a call that begins or the stack pointer.
void open_calls_prune_before(const struct open_call *call);
void open_calls_prune_below(uintptr_t stack);
// Where the function that holds the address begins, as the unwinder's tables say; 0 if they do not.
uintptr_t function_start(uintptr_t address);

// timing.c. While calls are timed: what the hooks cost, in the unit of `struct call_entry`.
struct hook_costs {
	uint64_t call, within_call, block;
};
extern struct hook_costs hook_costs;
void timing_calibrate(void);
void timing_begin(struct open_call *call, struct context_entry *context);
void timing_end(struct open_call *call);

// objects.c.
void objects_deinit(void);

#pragma GCC visibility pop

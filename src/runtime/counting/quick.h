// What the hooks do for a call or a block that they have seen before. It is compiled into the program, which saves a
// jump into the runtime. Whoever changes this file or the layout of an entry must renumber taut_counter_offset_1:
// programs that were built before then take the runtime's slower way.
#pragma once

#include "format/counts_memory.h"

#include <stdbool.h>

#define UNLIKELY(condition) __builtin_expect(condition, 0)

struct open_call {
	struct context_entry *context;          // That in which it counts.
	uintptr_t function, site, place, stack; // As in runtime/hooks/hooks.h.
	struct call_entry *timed;
};

_Static_assert(sizeof(struct open_call) == OPEN_CALL_BYTES, "the recorder tells depth from height");

enum {
	RECENT_COUNT = 1 << 14
};

// In front of the table: the last entry that was used at each index, or NULL. No two hooks lie within four bytes.
struct recent_entries {
	struct context_entry *contexts[RECENT_COUNT];
	struct block_entry *blocks[RECENT_COUNT];
};

static inline size_t recent_index(uintptr_t key)
{
	return key >> 2 & (RECENT_COUNT - 1);
}

struct counter {
	// That of its tree; `quick_epoch` is the same unless the hooks must take the slow way.
	uint32_t quick_epoch, epoch;
	const _Atomic uint32_t *process_epoch; // See `counting_epoch`.
	struct entry_table *table;
	struct recent_entries *recent;
	struct open_call *top, *bottom, *limit; // The bottom one stands for the root.
	struct slab *slab;
	uint32_t unannounced; // The tree's first slab plus one, until the recorder has been told.
	bool has_given_up;
	bool has_blocks;
	uint64_t cost; // Of all its hooks so far, while calls are timed.
	struct live_objects *objects;
	uint64_t allocated_bytes;
};

_Static_assert(offsetof(struct counter, top) == 32 && sizeof(struct context_entry) == 72 &&
		       sizeof(struct block_entry) == 40,
	       "built programs depend on these");

static inline bool is_quick(const struct counter *counter)
{
	// Relaxed: it publishes nothing.
	return counter->quick_epoch == atomic_load_explicit(counter->process_epoch, memory_order_relaxed);
}

static inline uint32_t height_bytes(const struct counter *counter, const struct open_call *call)
{
	return (uint32_t)((uintptr_t)call - (uintptr_t)counter->bottom);
}

static inline void fill_call(struct open_call *call, struct context_entry *context, uintptr_t function, uintptr_t site,
			     uintptr_t place, uintptr_t stack)
{
	call->context = context;
	call->function = function;
	call->site = site;
	call->place = place;
	call->stack = stack;
}

static inline void push_call(struct counter *counter, struct open_call *call, struct context_entry *context,
			     uintptr_t function, uintptr_t site, uintptr_t place, uintptr_t stack)
{
	fill_call(call, context, function, site, place, stack);
	atomic_signal_fence(memory_order_seq_cst);
	counter->top = call;
	atomic_signal_fence(memory_order_seq_cst);
	// A signal handler may have used the place meanwhile, and filled it from its first member on.
	if (UNLIKELY(call->context != context) || UNLIKELY(call->stack != stack))
		fill_call(call, context, function, site, place, stack);
}

static inline struct context_entry **recent_context(const struct counter *counter, const struct context_entry *parent,
						    uintptr_t site, uintptr_t place)
{
	return &counter->recent->contexts[recent_index((uintptr_t)parent + place + 2 * site)];
}

// This and the other quick functions need is_quick(), and return false where they have done nothing.
static inline bool enter_known(struct counter *counter, struct context_entry *context, uintptr_t function,
			       uintptr_t site, uintptr_t place, uintptr_t stack)
{
	struct open_call *top = counter->top;
	if (UNLIKELY(stack > top->stack) || UNLIKELY(height_bytes(counter, top + 1) > context->entry.deepest_bytes))
		return false;
	context->calls++;
	push_call(counter, top + 1, context->target, function, site, place, stack);
	return true;
}

static inline bool enter_quickly(struct counter *counter, uintptr_t function, uintptr_t site, uintptr_t place,
				 uintptr_t stack)
{
	const struct context_entry *parent = counter->top->context;
	struct context_entry *context = *recent_context(counter, parent, site, place);
	if (UNLIKELY(!context) || UNLIKELY(context->entry.place != place) ||
	    UNLIKELY(context->entry.parent != parent) || UNLIKELY(context->site != site) ||
	    UNLIKELY(context->function != function))
		return false;
	return enter_known(counter, context, function, site, place, stack);
}

// A function may jump to its last hook, and has then given up its frame.
static inline bool is_ended_by(const struct open_call *call, uintptr_t function, bool has_jumped, uintptr_t stack)
{
	return call->function == function && (has_jumped ? call - 1 : call)->stack >= stack;
}

static inline bool exit_quickly(struct counter *counter, uintptr_t function, bool has_jumped, uintptr_t stack)
{
	if (UNLIKELY(counter->top->function != function) ||
	    UNLIKELY(!is_ended_by(counter->top, function, has_jumped, stack)))
		return false;
	counter->top--;
	return true;
}

static inline bool count_block_quickly(struct counter *counter, uintptr_t place, uintptr_t stack)
{
	struct block_entry *block = counter->recent->blocks[recent_index(place)];
	if (UNLIKELY(!block) || UNLIKELY(block->entry.place != place) || UNLIKELY(stack > counter->top->stack))
		return false;
	block->count++;
	counter->top->context->blocks++;
	return true;
}

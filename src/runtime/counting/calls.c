// The other end of the hooks for calls and blocks. They come here for what quick.h does not know.
#include "runtime/counting/counter.h"
#include "runtime/hooks/hooks.h"
#include "runtime/mappings.h"

#define SLOW static __attribute__((noinline, cold))

// The compilers put the hook of a function's first block before that of its entry.
static bool follows_own_block(const struct open_call *call)
{
	enum {
		LONGEST_PROLOGUE_BYTES = 256
	};
	uintptr_t start = function_start(call->place) ?: call->function;
	for (uintptr_t place = call->place - 1; start && place > start && call->place - place < LONGEST_PROLOGUE_BYTES;
	     place--)
		for (const struct entry *entry = *bucket_of(this_counter.table, NULL, place, 0); entry;
		     entry = entry->next)
			if (entry->kind == ENTRY_BLOCK && entry->place == place)
				return this_counter.top->stack != call->stack;
	return false;
}

// NULL if the call cannot be counted.
static struct context_entry *context_for(struct open_call *call)
{
	struct counter *counter = &this_counter;
	struct context_entry *context = context_find(counter->top->context, call->function, call->site, call->place);
	bool is_known = context && call->stack <= counter->top->stack;
	if (is_known && !process.settings.times_calls)
		return context;
	uint64_t from_ticks = is_known || !process.settings.times_calls ? 0 : now_ticks();
	struct thread *thread = thread_enter();
	if (!thread)
		return NULL;
	if (!is_known) {
		open_calls_prune_before(call);
		context = context_make(thread, counter->top->context, call);
		if (context && !context->calls)
			context->entry.is_shifted = counter->has_blocks && follows_own_block(call);
		entries_announce(thread);
		counter->cost += from_ticks ? (now_ticks() - from_ticks) * COST_SCALE : 0;
	}
	if (context && process.settings.times_calls)
		timing_begin(call, context);
	thread_leave(thread);
	return context;
}

SLOW void enter_slowly(uintptr_t function, uintptr_t site, uintptr_t place, uintptr_t stack)
{
	struct counter *counter = &this_counter;
	if (!counter_is_ready())
		return;
	if (counter->top + 2 >= counter->limit) {
		counter_give_up(SHORT_OF_DEPTH);
		return;
	}
	struct open_call begun = { NULL, function, site, place, stack, NULL };
	struct context_entry *context = context_for(&begun);
	struct open_call *call = counter->top + 1;
	if (context) {
		context->calls++;
		if (height_bytes(counter, call) > context->entry.deepest_bytes)
			context->entry.deepest_bytes = height_bytes(counter, call);
	}
	push_call(counter, call, context ? context->target : counter->top->context, function, site, place, stack);
	call->timed = begun.timed;
}

void taut_count_enter_1(uintptr_t function, uintptr_t site, uintptr_t place, uintptr_t stack)
{
	struct counter *counter = &this_counter;
	struct context_entry *context =
		is_quick(counter) ? context_find(counter->top->context, function, site, place) : NULL;
	if (context)
		*recent_context(counter, context->entry.parent, site, place) = context;
	if (!context || !enter_known(counter, context, function, site, place, stack))
		enter_slowly(function, site, place, stack);
}

SLOW void exit_slowly(uintptr_t function, bool has_jumped, uintptr_t stack)
{
	if (!counter_is_ready())
		return;
	// Where the stacks differ, as among coroutines, only the function tells. An exit without an entry is ignored.
	struct open_call *call = this_counter.top, *likeliest = NULL;
	for (; call > this_counter.bottom && !is_ended_by(call, function, has_jumped, stack); call--)
		likeliest = likeliest ?: call->function == function ? call : NULL;
	if (call > this_counter.bottom || (call = likeliest))
		open_calls_end(call);
}

void taut_count_exit_1(uintptr_t function, uintptr_t site, uintptr_t place, uintptr_t stack)
{
	if (!is_quick(&this_counter) || !exit_quickly(&this_counter, function, place == site, stack))
		exit_slowly(function, place == site, stack);
}

static inline struct block_entry *find_block(uintptr_t place)
{
	struct entry *entry = *bucket_of(this_counter.table, NULL, place, 0);
	while (UNLIKELY(entry && entry->place != place))
		entry = entry->next;
	return (struct block_entry *)entry;
}

static struct block_entry *add_block(uintptr_t place, uintptr_t stack)
{
	struct thread *thread = thread_enter();
	struct block_entry *block = thread ? entries_add(ENTRY_BLOCK, NULL, place) : NULL;
	if (block) {
		// Without optimisation, GCC gives a function's return a block of its own, after the exit's hook.
		const struct open_call *ended = this_counter.top + 1;
		block->entry.is_shifted = ended->stack == stack && stack != this_counter.top->stack &&
					  place > ended->place && function_start(place) == ended->function;
		entries_insert(&block->entry);
		mappings_record_new(thread, place);
		this_counter.has_blocks = true;
	}
	if (thread)
		thread_leave(thread);
	return block;
}

SLOW void count_block_slowly(uintptr_t place, uintptr_t stack)
{
	if (!counter_is_ready())
		return;
	if (stack > this_counter.top->stack)
		open_calls_prune_below(stack);
	struct block_entry *block = find_block(place) ?: add_block(place, stack);
	this_counter.cost += hook_costs.block;
	if (block) {
		block->count++;
		this_counter.top[block->entry.is_shifted].context->blocks++;
	}
}

void taut_count_block_1(uintptr_t place, uintptr_t stack)
{
	struct counter *counter = &this_counter;
	struct block_entry *block = is_quick(counter) ? find_block(place) : NULL;
	if (block && !block->entry.is_shifted)
		counter->recent->blocks[recent_index(place)] = block;
	if (!block || !count_block_quickly(counter, place, stack))
		count_block_slowly(place, stack);
}

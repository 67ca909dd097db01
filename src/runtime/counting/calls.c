// The other end of the hooks for calls and blocks. Each has a quick way, for what it has seen before.
#include "runtime/counting/counter.h"
#include "runtime/hooks/hooks.h"
#include "runtime/mappings.h"

#define SLOW static __attribute__((noinline, cold))
#define UNLIKELY(condition) __builtin_expect(condition, 0)

static inline uint32_t height_bytes(const struct open_call *call)
{
	return (uint32_t)((uintptr_t)call - (uintptr_t)this_counter.bottom);
}

static inline void fill(struct open_call *call, struct context_entry *context, uintptr_t function, uintptr_t site,
			uintptr_t place, uintptr_t stack)
{
	call->context = context;
	call->function = function;
	call->site = site;
	call->place = place;
	call->stack = stack;
}

static inline void push(struct open_call *call, struct context_entry *context, uintptr_t function, uintptr_t site,
			uintptr_t place, uintptr_t stack)
{
	fill(call, context, function, site, place, stack);
	atomic_signal_fence(memory_order_seq_cst);
	this_counter.top = call;
	atomic_signal_fence(memory_order_seq_cst);
	// A signal handler may have used the place meanwhile, and filled it from its first member on.
	if (UNLIKELY(call->context != context || call->stack != stack))
		fill(call, context, function, site, place, stack);
}

// The compilers put the hook of a function's first block before that of its entry.
static bool follows_own_block(const struct open_call *call)
{
	enum {
		LONGEST_PROLOGUE_BYTES = 256
	};
	uintptr_t start = function_start(call->place);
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
		if (height_bytes(call) > context->entry.deepest_bytes)
			context->entry.deepest_bytes = height_bytes(call);
	}
	push(call, context ? context->target : counter->top->context, function, site, place, stack);
	call->timed = begun.timed;
}

void taut_count_enter_1(uintptr_t function, uintptr_t site, uintptr_t place, uintptr_t stack)
{
	struct counter *counter = &this_counter;
	if (UNLIKELY(counter->quick_epoch != epoch_now()))
		return enter_slowly(function, site, place, stack);
	struct open_call *top = counter->top;
	struct context_entry *context = context_find(top->context, function, site, place);
	if (UNLIKELY(!context || stack > top->stack || height_bytes(top + 1) > context->entry.deepest_bytes))
		return enter_slowly(function, site, place, stack);
	context->calls++;
	push(top + 1, context->target, function, site, place, stack);
}

// A function may jump to its last hook, and has then given up its frame.
static inline bool is_ended_by(const struct open_call *call, uintptr_t function, bool has_jumped, uintptr_t stack)
{
	return call->function == function && call[-(int)has_jumped].stack >= stack;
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
	struct counter *counter = &this_counter;
	if (UNLIKELY(counter->quick_epoch != epoch_now() || !is_ended_by(counter->top, function, place == site, stack)))
		return exit_slowly(function, place == site, stack);
	counter->top--;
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
	if (UNLIKELY(counter->quick_epoch != epoch_now()))
		return count_block_slowly(place, stack);
	struct block_entry *block = find_block(place);
	if (UNLIKELY(!block || stack > counter->top->stack || block->entry.is_shifted))
		return count_block_slowly(place, stack);
	block->count++;
	counter->top->context->blocks++;
}

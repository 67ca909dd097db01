// The life of a thread's tree.
#include "runtime/counting/counter.h"

#include "runtime/hooks/hooks.h"
#include "runtime/system_call.h"

// No thread has the epoch of a process that has just forked or is not counting, and no process has EPOCH_NONE.
#define EPOCH_FORKED UINT32_C(0)
#define EPOCH_NONE UINT32_C(1)
#define EPOCH_IDLE UINT32_MAX

enum {
	// Inlined calls take no stack, so there is room for several to each of the smallest frames.
	CALL_BYTES_PER_STACK_BYTE = 8,
	LEAST_CALLS_BYTES = 16 << 20,
	MOST_CALLS_BYTES = 1 << 30,
};

static _Atomic uint32_t idle_epoch = EPOCH_IDLE;
_Atomic uint32_t *counting_epoch = &idle_epoch;

_Thread_local struct counter this_counter = { .quick_epoch = EPOCH_NONE,
					      .epoch = EPOCH_NONE,
					      .process_epoch = &idle_epoch };
_Atomic intptr_t taut_counter_offset_1;

// The epoch lies beside the process's generation, in the page that a fork zeroes.
static void start_epoch(void)
{
	counting_epoch = (_Atomic uint32_t *)process.generation + 1;
	this_counter.process_epoch = counting_epoch;
	taut_counter_offset_1 = (char *)&this_counter - (char *)__builtin_thread_pointer();
	uint32_t forked = EPOCH_FORKED;
	atomic_compare_exchange_strong(counting_epoch, &forked, process_take_number());
}

static bool make_open_calls(const struct thread *thread)
{
	size_t size_bytes = (thread->stack_top - thread->stack_bottom) * CALL_BYTES_PER_STACK_BYTE;
	size_bytes = size_bytes < LEAST_CALLS_BYTES  ? LEAST_CALLS_BYTES
		     : size_bytes > MOST_CALLS_BYTES ? MOST_CALLS_BYTES
						     : size_bytes;
	size_t count = size_bytes / sizeof(struct open_call);
	long start = system_call(SYS_mmap, 0, count * sizeof(struct open_call), PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (start < 0)
		return false;
	this_counter.top = this_counter.bottom = (struct open_call *)start;
	this_counter.limit = this_counter.bottom + count;
	this_counter.bottom->stack = UINTPTR_MAX;
	return true;
}

// The calls that are open get contexts in the new tree, though they were counted in the old.
static bool begin_tree(struct thread *thread)
{
	struct counter *counter = &this_counter;
	if (!(counter->bottom->context = entries_begin_tree()))
		return false;
	objects_deinit();
	for (struct open_call *call = counter->bottom + 1; call <= counter->top; call++) {
		struct context_entry *context = context_make(thread, call[-1].context, call);
		if (!context)
			return false;
		call->context = context->target;
		if (process.settings.times_calls)
			timing_begin(call, context);
	}
	counter->top[1] = (struct open_call){ .context = counter->top->context };
	return true;
}

// The hooks are timed on a tree of their own, of which the recorder never hears.
static void calibrate(struct thread *thread)
{
	this_counter.epoch = epoch_now();
	this_counter.unannounced = 0;
	thread_leave(thread);
	timing_calibrate();
	this_counter.epoch = EPOCH_NONE;
}

bool counter_is_ready(void)
{
	struct counter *counter = &this_counter;
	if (counter->epoch == epoch_now())
		return true;
	struct thread *thread = counter->has_given_up ? NULL : thread_enter();
	if (!thread)
		return false;
	counter->quick_epoch = EPOCH_NONE;
	start_epoch();
	uint32_t epoch = epoch_now();
	if (!entries_attach(thread) || !(counter->bottom || make_open_calls(thread)) || !begin_tree(thread)) {
		counter_give_up(SHORT_OF_COUNTS);
	} else if (process.settings.times_calls && !hook_costs.call) {
		calibrate(thread);
		return counter_is_ready();
	} else {
		entries_announce(thread);
		counter->epoch = epoch;
		counter->quick_epoch = process.settings.times_calls ? EPOCH_NONE : epoch;
	}
	thread_leave(thread);
	return !counter->has_given_up;
}

void counter_give_up(enum shortfall reason)
{
	this_counter.quick_epoch = this_counter.epoch = EPOCH_NONE;
	this_counter.has_given_up = true;
	entries_fall_short(reason);
}

void counter_deinit(void)
{
	struct counter *counter = &this_counter;
	if (!counter->bottom)
		return;
	if (counter->epoch == epoch_now())
		open_calls_end(counter->bottom + 1);
	counter->quick_epoch = counter->epoch = EPOCH_NONE;
	atomic_signal_fence(memory_order_seq_cst);
	objects_deinit();
	entries_drop_table();
	pages_destroy(counter->bottom, (size_t)(counter->limit - counter->bottom) * sizeof *counter->bottom);
	counter->bottom = NULL;
}

// Another library may come to have the same addresses, so the recorder names those of every tree now.
void counter_after_unload(void)
{
	struct thread *thread = counting_epoch == &idle_epoch ? NULL : thread_enter_settled();
	if (thread) {
		*counting_epoch = process_take_number();
		events_add(thread, (struct event){ .kind = EVENT_COUNTS }, NULL, 0);
		thread_leave(thread);
	}
}

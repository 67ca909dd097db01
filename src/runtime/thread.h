// The runtime's state in each thread, and the guard around its use. Every wrapper has one shape: enter, add events,
// leave; and the real call is made outside the guard, since it may block or be cancelled.
#pragma once

#include "runtime/events.h"
#include "runtime/live/state.h"
#include "runtime/process.h"
#include "runtime/tasks/state.h"

#pragma GCC visibility push(hidden)

enum {
	SMALLEST_PAGE_BYTES = 4096,
	MAX_OPEN_SECTIONS = 4,
};

// An uncontended section of a busy thread, which is only counted unless something is recorded inside it.
struct open_section {
	uint64_t lock, site, ticks;
	enum object_kind kind;
};

// A run of calls that came to nothing: yields, empty polls, or tries at a lock. Its record waits for its end.
struct repeat {
	uint64_t object, site, first_ticks, last_ticks;
	uint32_t count;  // Not yet recorded.
	uint32_t streak; // Calls in a row, recorded or not.
	uint32_t wait_number;
	uint8_t call, status, kind; // For tries, `call` is CALL_UNKNOWN.
};

struct thread_timer {
	int id;
	bool exists;
	bool is_held; // The program's signal stack is too small for a sample.
	void *signal_stack;
	int64_t sampled_ns; // The CPU clock at the last sample.
	uint64_t clock_budget_ticks;
	uint32_t sample_count;
};

// It is taken from each thread's stack, so it must stay small.
struct thread {
	uint32_t generation;
	uint32_t last_wait_number;
	volatile uintptr_t busy_at; // While the runtime is at work: its stack pointer on entering.
	uintptr_t muted_at; // Inside a call of MPI or OpenMP, whose own locks and waits are not recorded: its place in
			    // the stack.
	struct writer writer;
	struct open_section sections[MAX_OPEN_SECTIONS]; // Outermost first.
	uint32_t section_count;
	uint64_t lock_budget_ticks, stack_budget_ticks, values_budget_ticks;
	struct batches *batches;
	struct repeat repeat;
	uintptr_t stack_bottom, stack_top; // Equal if unknown.
	uintptr_t readable_pages[4];       // Found so by thread_can_read().
	uint64_t fork_ticks;
	struct live_thread live;
	struct task_thread tasks;
	struct thread_timer timer;
	void *left_room; // Memory that a vfork child took for its exec.
	size_t left_room_bytes;
	uint8_t destructor_rounds;
	bool had_portable_shape; // At its last wait.
	bool runs_java;
	bool is_vfork_child; // It is using its parent's memory, this structure included.
};

extern _Thread_local struct thread this_thread;

static inline uintptr_t stack_pointer(void)
{
	uintptr_t address;
#if defined(__x86_64__)
	__asm__("mov %%rsp, %0" : "=r"(address));
#else
	__asm__("mov %0, sp" : "=r"(address));
#endif
	return address;
}

static inline void prefetch_for_writing(const void *address)
{
#if defined(__x86_64__)
	__asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
	__builtin_prefetch(address, 1);
#endif
}

static inline bool thread_owns_stack(const struct thread *thread, uintptr_t address)
{
	return address >= thread->stack_bottom && address < thread->stack_top;
}

// Whether the runtime may read up to 16 bytes that the program hands to the kernel, which would only answer EFAULT.
bool thread_can_read(const void *start, size_t size_bytes);

struct thread *thread_enter_slowly(uintptr_t entered_at);

// NULL if nothing can be recorded now. What the thread has put off stays so: most callers want the settled form.
static inline struct thread *thread_enter(void)
{
	struct thread *thread = &this_thread;
	if (__builtin_expect(thread->generation != *process.generation || thread->busy_at, 0))
		return thread_enter_slowly(stack_pointer());
	thread->busy_at = stack_pointer();
	atomic_signal_fence(memory_order_seq_cst); // With the fence in thread_leave(): keeps the work inside the guard.
	return thread;
}

static inline void thread_leave(struct thread *thread)
{
	atomic_signal_fence(memory_order_seq_cst);
	thread->busy_at = 0;
}

// Records the open section and the run of repeats, which must come before any other event.
void thread_settle(struct thread *thread);
struct thread *thread_enter_settled(void);

// Records one event of the calling thread, now.
void thread_record(enum event_kind kind, unsigned detail, uint32_t number, uint64_t object, uint64_t site);

// The thread is about to signal a process or a thread, or with an `id` below 1 a group.
static inline void thread_record_kill(int id, int number, uint64_t site)
{
	if (number > 0)
		thread_record(EVENT_KILL, false, (uint32_t)number, id > 0 ? (uint64_t)id : 0, site);
}

// After a call that sets up or destroys a lock or the like. They record it if `result` is 0, and return that.
int lifetime_begin(enum object_kind kind, const volatile void *object, uint32_t count, uint64_t site, int result);
int lifetime_end(enum object_kind kind, const volatile void *object, int result);

// A thread, or with 0 the caller, has been given a name.
void thread_record_name(uint64_t id, const char *name);

// Once in each program, before thread_begin().
void threads_init(void);

// Makes the calling thread a new writer, and leaves it entered.
void thread_begin(struct thread *thread, const struct event_parent *parent, uint64_t function);
void thread_end(struct thread *thread, bool ends_process);

// What a thread or process that is about to be made should say of its parent.
struct event_parent thread_as_parent(const struct thread *thread, enum event_origin origin);
void thread_prepare_fork(void);

#pragma GCC visibility pop

// oneTBB. Its algorithms are compiled into the program, and hand the library tasks with a virtual `execute`. From its
// spawn until it begins, a task is given a copy of its table of virtual functions, in which that one is ours.
#include "runtime/real.h"
#include "runtime/tasks/provider.h"
#include "runtime/tasks/tasks.h"
#include "runtime/tasks/tbb_ranges.h"

#include <unwind.h>

enum {
	ENTRY_EXECUTE = 2, // After the two destructors.
	ENTRY_CANCEL = 3,
	COPIED_ENTRIES = 12,
	TYPE_SLOTS = 512,
	TYPE_PROBES = 16,
};

struct task {
	void *const *table;
};

// What `execute` is given begins with the group that the task was spawned into.
struct execution {
	void *group;
};

typedef struct task *task_function(struct task *task, struct execution *execution);

struct table_copy {
	struct task_type *type;
	bool is_counted;
	void *before[2]; // The offset to the whole object, and its type_info.
	void *entries[COPIED_ENTRIES];
};

struct task_type {
	_Atomic(void *const *) table;
	_Atomic bool is_ready;
	struct tbb_range_layout range;
	struct table_copy copies[2]; // For a recorded task, and for a counted one.
};

// A task that is running, or a wait for some.
struct tbb_scope {
	const struct tbb_scope *outer;
	const struct task_type *type; // NULL for a wait.
	const void *group;
	unsigned outer_state;
};

static struct task_type types[TYPE_SLOTS];

static task_function execute_task, cancel_task;

static void describe(struct task_type *type, void *const *table)
{
	type->range = tbb_range_layout(table[-1]);
	for (struct table_copy *copy = type->copies; copy < type->copies + 2; copy++) {
		*copy = (struct table_copy){ type, copy != type->copies, { table[-2], table[-1] }, { NULL } };
		for (size_t i = 0; i < COPIED_ENTRIES && thread_can_read(&table[i], sizeof *table); i++)
			copy->entries[i] = table[i];
		copy->entries[ENTRY_EXECUTE] = (void *)execute_task;
		copy->entries[ENTRY_CANCEL] = (void *)cancel_task;
	}
}

// NULL if there is no room, or another thread is describing it; such a task is not seen.
static struct task_type *type_of(const struct task *task)
{
	for (size_t probe = 0; probe < TYPE_PROBES; probe++) {
		struct task_type *type =
			&types[(((uintptr_t)task->table * 0x9e3779b97f4a7c15U >> 40) + probe) % TYPE_SLOTS];
		void *const *table = atomic_load_explicit(&type->table, memory_order_relaxed);
		if (!table && atomic_compare_exchange_strong(&type->table, &table, task->table)) {
			describe(type, task->table);
			atomic_store_explicit(&type->is_ready, true, memory_order_release);
			return type;
		}
		// Pairs with the release above. An unloaded library may have left its addresses to another.
		if (table == task->table && atomic_load_explicit(&type->is_ready, memory_order_acquire) &&
		    type->copies->before[1] == table[-1] && type->copies->entries[0] == table[0])
			return type;
	}
	return NULL;
}

static void fork_task(struct task *task, const void *group, uint64_t site, bool is_awaited)
{
	struct task_type *type =
		process.is_recording && task->table[ENTRY_EXECUTE] != (void *)execute_task ? type_of(task) : NULL;
	if (!type)
		return;
	const struct tbb_scope *scope = this_thread.tasks.tbb_scope;
	struct fork fork = { .id = (uintptr_t)task,
			     .site = site,
			     .function = (uintptr_t)task->table[ENTRY_EXECUTE],
			     .group = (uintptr_t)group,
			     .is_needed = is_awaited };
	if (type->range.is_loop) {
		fork.kind =
			!is_awaited && scope && scope->type == type && scope->group == group ? TASK_SPLIT : TASK_RANGE;
		fork.site = fork.kind == TASK_SPLIT ? 0 : site;
		tbb_range_measure(&type->range, task, &fork.size, &fork.grain);
	}
	task->table = type->copies[!tasks_fork(fork)].entries;
}

static void close_scope(void)
{
	const struct tbb_scope *scope = this_thread.tasks.tbb_scope;
	if (!scope)
		return;
	this_thread.tasks.tbb_scope = scope->outer;
	if (scope->type)
		tasks_end(scope->outer_state, false);
	else
		tasks_synced();
}

// A task may throw, and the wait for it then throws again. The unwinder calls this for each of our frames that it
// passes, while they are still whole; unlike a clean-up of the compiler's, it needs no libgcc.
__attribute__((used)) static _Unwind_Reason_Code on_unwinding(int version, _Unwind_Action actions)
{
	(void)version;
	if (actions & _UA_CLEANUP_PHASE)
		close_scope();
	return _URC_CONTINUE_UNWIND;
}

// Makes the call, in the scope, and closes that however the call ends.
static __attribute__((noinline)) void *call_in(const struct tbb_scope *scope, void *function, void *const *arguments)
{
	__asm__(".cfi_personality 0x1b, on_unwinding"); // The encoding: four bytes, relative to where they stand.
	this_thread.tasks.tbb_scope = scope;
	void *result = ((void *(*)(void *, void *, void *, void *))function)(arguments[0], arguments[1], arguments[2],
									     arguments[3]);
	this_thread.tasks.tbb_scope = scope; // A task that was suspended may go on in another thread.
	close_scope();
	return result;
}

static struct task *run_task(struct task *task, struct execution *execution, size_t entry)
{
	const struct table_copy *copy =
		(const void *)((const char *)task->table - offsetof(struct table_copy, entries));
	task->table = atomic_load_explicit(&copy->type->table, memory_order_relaxed);
	struct tbb_scope scope = { this_thread.tasks.tbb_scope, copy->type, execution->group,
				   tasks_begin(copy->is_counted ? 0 : (uintptr_t)task, 0, 0) };
	// The task that it returns, to be run next, is forked by whatever is current then.
	struct task *next = call_in(&scope, task->table[entry], (void *[4]){ task, execution });
	if (next)
		fork_task(next, execution->group, 0, false);
	return next;
}

static struct task *execute_task(struct task *task, struct execution *execution)
{
	return run_task(task, execution, ENTRY_EXECUTE);
}

static struct task *cancel_task(struct task *task, struct execution *execution)
{
	return run_task(task, execution, ENTRY_CANCEL);
}

// The functions of tbb::detail::r1, by their mangled names.
#define R1(name) "_ZN3tbb6detail2r1" name
#define TASK_AND_GROUP "ERNS0_2d14taskERNS2_18task_group_contextE"
#define NAME_WAIT R1("4waitERNS0_2d112wait_contextERNS2_18task_group_contextE")
#define NAME_EXECUTE_AND_WAIT R1("16execute_and_wait" TASK_AND_GROUP "RNS2_12wait_contextES6_")
#define NAME_SPAWN R1("5spawn" TASK_AND_GROUP)
#define NAME_SPAWN_AT R1("5spawn" TASK_AND_GROUP "t")
#define NAME_SUBMIT R1("6submit" TASK_AND_GROUP "PNS1_5arenaEm")
#define NAME_ENQUEUE R1("7enqueue" TASK_AND_GROUP "PNS2_15task_arena_baseE")
#define NAME_ENQUEUE_ALONE R1("7enqueueERNS0_2d14taskEPNS2_15task_arena_baseE")
#define TBB_FUNCTIONS(X) X(WAIT) X(EXECUTE_AND_WAIT) X(SPAWN) X(SPAWN_AT) X(SUBMIT) X(ENQUEUE) X(ENQUEUE_ALONE)

#define AS_INDEX(name) AT_##name,
#define AS_PROVIDED(name) { NAME_##name, NULL },
enum {
	TBB_FUNCTIONS(AS_INDEX) FUNCTION_COUNT
};

static void *real(size_t index, uint64_t site)
{
	static const struct provided functions[] = { TBB_FUNCTIONS(AS_PROVIDED) };
	static struct providers providers;
	static const struct library library = { functions, FUNCTION_COUNT, &providers };
	return provider_find(&library, site, &this_thread.tasks.tbb)->functions[index];
}

#define TBB_WRAPPER(own_name, name, parameters)                                                                        \
	WRAPPER void own_name parameters __asm__(NAME_##name);                                                         \
	WRAPPER void own_name parameters

// What follows the group, if anything, is passed on as two words.
#define WRAP_SPAWN(own_name, name, spawned_group)                                                                      \
	TBB_WRAPPER(own_name, name, (struct task * task, void *group, long first, long second))                        \
	{                                                                                                              \
		__typeof__(&(own_name)) function = (__typeof__(&(own_name)))real(AT_##name, SITE);                     \
		fork_task(task, spawned_group, SITE, false);                                                           \
		function(task, group, first, second);                                                                  \
	}

WRAP_SPAWN(tbb_spawn, SPAWN, group)
WRAP_SPAWN(tbb_spawn_at, SPAWN_AT, group)
WRAP_SPAWN(tbb_submit, SUBMIT, group)
WRAP_SPAWN(tbb_enqueue, ENQUEUE, group)
WRAP_SPAWN(tbb_enqueue_alone, ENQUEUE_ALONE, NULL)

TBB_WRAPPER(tbb_wait, WAIT, (void *count, void *group))
{
	void *function = real(AT_WAIT, SITE);
	tasks_sync(SYNC_GROUP, (uintptr_t)group, SITE);
	call_in(&(struct tbb_scope){ .outer = this_thread.tasks.tbb_scope }, function, (void *[4]){ count, group });
}

TBB_WRAPPER(tbb_execute_and_wait, EXECUTE_AND_WAIT, (struct task * task, void *task_group, void *count, void *group))
{
	void *function = real(AT_EXECUTE_AND_WAIT, SITE);
	fork_task(task, task_group, SITE, true);
	tasks_sync(SYNC_GROUP, (uintptr_t)group, 0);
	call_in(&(struct tbb_scope){ .outer = this_thread.tasks.tbb_scope }, function,
		(void *[4]){ task, task_group, count, group });
}

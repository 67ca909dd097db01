// LLVM's OpenMP runtime, and Intel's, which tell a tool what they do. The numbers and the signatures are those of the
// OpenMP specification's tool interface, version 5.1.
#include "runtime/sections.h"
#include "runtime/tasks/openmp.h"
#include "runtime/text.h"

#include <dlfcn.h>
#include <stdlib.h>

enum callback {
	ON_PARALLEL_BEGIN = 3,
	ON_PARALLEL_END = 4,
	ON_TASK_CREATE = 5,
	ON_TASK_SCHEDULE = 6,
	ON_IMPLICIT_TASK = 7,
	ON_SYNC_REGION_WAIT = 16,
	ON_MUTEX_RELEASED = 17,
	ON_DEPENDENCES = 18,
	ON_WORK = 20,
	ON_MASKED = 21,
	ON_SYNC_REGION = 23,
	ON_MUTEX_ACQUIRE = 26,
	ON_MUTEX_ACQUIRED = 27,
};

enum {
	SCOPE_BEGIN = 1,
	FLAG_IMPLICIT = 0x2,
	FLAG_EXPLICIT = 0x4,
	FLAG_TASKWAIT = 0x10,
	FLAG_UNDEFERRED = 0x8000000,
	FLAG_FINAL = 0x20000000,
	FLAG_LEAGUE = 0x40000000,
	STATUS_YIELD = 2,
	STATUS_EARLY_FULFILL = 5,
	STATUS_LATE_FULFILL = 6,
	STATUS_SWITCH = 7,
	STATUS_TASKWAIT_COMPLETE = 8,
	REGION_TASKWAIT = 5,
	REGION_TASKGROUP = 6,
	REGION_REDUCTION = 7,
	WORK_LOOP = 1,
	WORK_SECTIONS = 2,
	WORK_SINGLE_EXECUTOR = 3,
	WORK_LOOP_STATIC = 10, // The other schedules follow.
	WORK_LOOP_OTHER = 13,
	MUTEX_CRITICAL = 5, // Those below are the program's own locks, which are wrapped.
	DEPEND_IN = 1,
	DEPEND_SOURCE = 5,
	DEPEND_SINK = 6,
};

// The word that the runtime keeps for us with each region and explicit task: its id, these marks, and the state of
// the task that it set aside. Implicit tasks get none: LLVM 14 aborts at a later taskwait if theirs is not zero.
enum {
	STATE_MASK = (1 << TASK_FLAG_BITS) - 1,
	MARK_KNOWN = 1 << TASK_FLAG_BITS,
	MARK_RUNNING = MARK_KNOWN << 1,
	MARK_UNRECORDED = MARK_KNOWN << 2,
	MARK_FINAL = MARK_KNOWN << 3,
	MARK_RESUMED = MARK_KNOWN << 4,
	ID_SHIFT = 16,
};

struct dependence {
	const void *address;
	int type;
};

static void on_parallel_begin(uint64_t *task, const void *frame, uint64_t *region, unsigned threads, int flags,
			      const void *site)
{
	(void)task, (void)frame;
	struct task_thread *tasks = &this_thread.tasks;
	const struct provider *provider = kmp_of((uintptr_t)site);
	bool is_fixed = tasks->has_fixed_team;
	tasks->has_fixed_team = false;
	// A region whose `if` is false asks for one thread, and so does any other where that is all there are.
	bool is_plain = (flags & FLAG_LEAGUE) ||
			openmp_region_is_plain(
				threads == 1 && (is_fixed || OPENMP_GET(provider, KMP_AT_omp_get_max_threads) > 1),
				OPENMP_GET(provider, KMP_AT_omp_get_level),
				OPENMP_GET(provider, KMP_AT_omp_get_max_active_levels));
	uint64_t id = is_plain ? 0
			       : tasks_fork((struct fork){ .kind = TASK_REGION,
							   .site = (uintptr_t)site,
							   .is_bound = is_fixed,
							   .is_needed = true });
	if (id)
		tasks_sync(SYNC_REGION, id, 0);
	*region = id << ID_SHIFT | tasks->state;
	if (!id)
		tasks_begin_unrecorded(tasks->state & TASK_IS_COUNTED);
	tasks->ompt_task = 0;
}

static void on_parallel_end(const uint64_t *region, const uint64_t *task)
{
	tasks_end(*region & STATE_MASK, false);
	if (*region >> ID_SHIFT)
		tasks_synced();
	this_thread.tasks.ompt_task = task ? *task : 0;
}

// A worker hears of its end only when it is woken for the next region.
static void on_implicit_task(int endpoint, const uint64_t *region, uint64_t *task, unsigned size, unsigned index,
			     int flags)
{
	(void)task;
	if (endpoint == SCOPE_BEGIN && (flags & FLAG_IMPLICIT) && *region >> ID_SHIFT)
		tasks_begin_member(*region >> ID_SHIFT, index, size);
	else if (endpoint != SCOPE_BEGIN && (flags & FLAG_IMPLICIT) && index)
		tasks_end(0, false);
}

static void on_task_create(uint64_t *parent, const void *frame, uint64_t *task, int flags, int has_dependences,
			   const void *site)
{
	(void)parent, (void)frame;
	if (!tasks_are(TASK_IN_TEAM))
		return;
	if (flags & FLAG_TASKWAIT) {
		if (tasks_fork((struct fork){ .is_bound = true, .is_needed = true }))
			tasks_sync(SYNC_DEPENDENCES, 0, (uintptr_t)site);
		return;
	}
	// In a team of one, every task is said to be undeferred.
	bool is_plain = tasks_are(TASK_IS_FINAL) || ((flags & FLAG_UNDEFERRED) && !tasks_are(TASK_IS_ALONE));
	if (flags & FLAG_EXPLICIT)
		*task = MARK_KNOWN | (flags & FLAG_FINAL ? MARK_FINAL : 0) |
			(is_plain ? MARK_UNRECORDED
				  : tasks_fork((struct fork){ .site = (uintptr_t)site, .is_needed = has_dependences })
					    << ID_SHIFT);
}

static void on_dependences(const uint64_t *task, const struct dependence *list, int count)
{
	bool is_recorded = *task >> ID_SHIFT || tasks_are(TASK_IS_SYNCING);
	for (const struct dependence *one = list; one < list + count; one++) {
		if (one->type == DEPEND_SOURCE || one->type == DEPEND_SINK)
			tasks_note(NOTE_DOACROSS);
		else if (is_recorded)
			tasks_depend(one->address, one->type != DEPEND_IN);
	}
}

// When two parts of an untied task end at once, the end of the whole may be told to the wrong thread. The right one
// then finds itself back in another task.
static void catch_up_with(const uint64_t *task)
{
	struct task_thread *tasks = &this_thread.tasks;
	if (task && tasks->ompt_task && tasks->ompt_task != *task) {
		tasks_end(tasks->ompt_task & STATE_MASK, false);
		tasks->ompt_task = *task;
	}
}

static void begin_task(uint64_t *task)
{
	unsigned state = (this_thread.tasks.state & (TASK_IN_TEAM | TASK_IS_ALONE)) |
			 (*task & MARK_FINAL ? TASK_IS_FINAL : 0) | (*task & MARK_RESUMED ? TASK_HAS_CHILDREN : 0);
	unsigned outer = *task & MARK_UNRECORDED
				 ? tasks_begin_unrecorded(this_thread.tasks.state | state | TASK_IS_FORKED)
				 : tasks_begin(*task >> ID_SHIFT, state, 0);
	this_thread.tasks.ompt_task = *task = (*task & ~(uint64_t)STATE_MASK) | MARK_RUNNING | outer;
}

static void on_task_schedule(uint64_t *prior, int status, uint64_t *next)
{
	struct task_thread *tasks = &this_thread.tasks;
	if (status == STATUS_TASKWAIT_COMPLETE)
		tasks_synced();
	if (status == STATUS_TASKWAIT_COMPLETE || status == STATUS_EARLY_FULFILL || status == STATUS_LATE_FULFILL)
		return;
	bool goes_on = status == STATUS_SWITCH || status == STATUS_YIELD;
	if (goes_on && next && (*next & (MARK_KNOWN | MARK_RUNNING)) == MARK_KNOWN) {
		catch_up_with(prior);
		begin_task(next);
	} else if ((*prior & MARK_RUNNING) && *prior == tasks->ompt_task) {
		tasks_end(*prior & STATE_MASK, goes_on);
		*prior = (*prior & ~(uint64_t)MARK_RUNNING) | MARK_RESUMED;
		tasks->ompt_task = next ? *next : 0;
	}
}

static void on_sync_region(int kind, int endpoint)
{
	if (kind == REGION_TASKGROUP && endpoint == SCOPE_BEGIN && tasks_are(TASK_IN_TEAM))
		tasks_fork((struct fork){ .kind = TASK_GROUP, .is_needed = true });
}

// The barrier that ends a region is the one that ends without it.
static void on_sync_region_wait(int kind, int endpoint, const uint64_t *region, const uint64_t *task, const void *site)
{
	if (kind == REGION_REDUCTION || !tasks_are(TASK_IN_TEAM))
		return;
	bool is_barrier = kind != REGION_TASKWAIT && kind != REGION_TASKGROUP;
	if (endpoint == SCOPE_BEGIN) {
		tasks_sync(is_barrier                ? SYNC_BARRIER
			   : kind == REGION_TASKWAIT ? SYNC_CHILDREN
						     : SYNC_GROUP,
			   is_barrier ? this_thread.tasks.region : 0, (uintptr_t)site);
		return;
	}
	catch_up_with(task);
	if (region)
		tasks_synced();
}

static void on_work(int kind, int endpoint, const uint64_t *region, const uint64_t *task, uint64_t count,
		    const void *site)
{
	(void)region, (void)task;
	bool is_shared =
		kind == WORK_LOOP || kind == WORK_SECTIONS || (kind >= WORK_LOOP_STATIC && kind <= WORK_LOOP_OTHER);
	if (!is_shared && kind != WORK_SINGLE_EXECUTOR)
		return;
	if (endpoint == SCOPE_BEGIN)
		tasks_begin_construct(is_shared ? TASK_SHARE : TASK_SINGLE, (uintptr_t)site, is_shared ? count : 0);
	else
		tasks_end_construct();
}

static void on_masked(int endpoint, const uint64_t *region, const uint64_t *task, const void *site)
{
	on_work(WORK_SINGLE_EXECUTOR, endpoint, region, task, 0, site);
}

static void on_mutex_acquire(int kind, unsigned hint, unsigned make, const void *lock, const void *site)
{
	(void)hint, (void)make;
	if (kind >= MUTEX_CRITICAL)
		this_thread.tasks.lock_wait = openmp_want_lock(lock, (uintptr_t)site);
}

static void on_mutex_acquired(int kind, const void *lock, const void *site)
{
	if (kind >= MUTEX_CRITICAL)
		openmp_take_lock(lock, (uintptr_t)site, this_thread.tasks.lock_wait);
}

static void on_mutex_released(int kind, const void *lock, const void *site)
{
	if (kind < MUTEX_CRITICAL)
		return;
	openmp_give_lock(lock, (uintptr_t)site);
	section_released(0);
}

typedef void any_function(void);

static int initialize(any_function *(*look_up)(const char *name))
{
	// A callback may leave out the last of its parameters.
	static any_function *const callbacks[] = {
		[ON_PARALLEL_BEGIN] = (any_function *)on_parallel_begin,
		[ON_PARALLEL_END] = (any_function *)on_parallel_end,
		[ON_TASK_CREATE] = (any_function *)on_task_create,
		[ON_TASK_SCHEDULE] = (any_function *)on_task_schedule,
		[ON_IMPLICIT_TASK] = (any_function *)on_implicit_task,
		[ON_SYNC_REGION_WAIT] = (any_function *)on_sync_region_wait,
		[ON_MUTEX_RELEASED] = (any_function *)on_mutex_released,
		[ON_DEPENDENCES] = (any_function *)on_dependences,
		[ON_WORK] = (any_function *)on_work,
		[ON_MASKED] = (any_function *)on_masked,
		[ON_SYNC_REGION] = (any_function *)on_sync_region,
		[ON_MUTEX_ACQUIRE] = (any_function *)on_mutex_acquire,
		[ON_MUTEX_ACQUIRED] = (any_function *)on_mutex_acquired,
	};
	int (*set_callback)(int, any_function *) = (int (*)(int, any_function *))look_up("ompt_set_callback");
	for (size_t i = 0; set_callback && i < sizeof callbacks / sizeof *callbacks; i++)
		if (callbacks[i])
			set_callback((int)i, callbacks[i]);
	return set_callback != NULL;
}

static void finalize(void)
{
}

struct tool {
	any_function *initialize, *finalize;
	uint64_t data;
};

WRAPPER struct tool *ompt_start_tool(unsigned version, const char *runtime_version);

// A runtime takes one tool, and the program's own comes first.
WRAPPER struct tool *ompt_start_tool(unsigned version, const char *runtime_version)
{
	static struct tool tool = { (any_function *)initialize, finalize, 0 };
	__typeof__(&ompt_start_tool) next = (__typeof__(&ompt_start_tool))dlsym(RTLD_NEXT, "ompt_start_tool");
	dlerror();
	struct tool *other = next ? next(version, runtime_version) : NULL;
	if (!other && !text_length(getenv("OMP_TOOL_LIBRARIES") ?: "", 1))
		return process.is_recording && kmp_of(SITE) ? &tool : NULL;
	tasks_note(NOTE_OTHER_TOOL);
	return other;
}

OPENMP_WRAPPER(void, __kmpc_push_num_threads, "VERSION", (void *source, int32_t thread, int32_t count))
{
	this_thread.tasks.has_fixed_team = true;
	KMP(kmp_of(SITE), __kmpc_push_num_threads)(source, thread, count);
}

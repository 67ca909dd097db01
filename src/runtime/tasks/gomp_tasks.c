// GCC's tasks. libgomp copies a task's data and later calls its body with the copy; so the data get a head of ours,
// from which a body of ours learns which task it is.
#include "runtime/tasks/openmp.h"

typedef void body(void *);
typedef void copier(void *to, void *from);

enum {
	FLAG_FINAL = 1 << 1,
	FLAG_DEPEND = 1 << 3,
	FLAG_GRAINSIZE = 1 << 9,
	FLAG_IF = 1 << 10,
	FLAG_NOGROUP = 1 << 11,
	FLAG_REDUCTION = 1 << 12,
	FLAG_DETACH = 1 << 13,
	DEPEND_IN = 1,
	MAX_STACKED_BYTES = 256, // Larger data are copied by a call, and not first to our own stack.
};

struct head {
	long words[3]; // The first of the data. For a taskloop, libgomp writes bounds here and reads reductions.
	body *function;
	const struct provider *provider;
	uint64_t id;
	long step; // Of a taskloop, or 0.
	uint32_t offset_bytes;
	uint16_t state;
	bool is_divisible; // A taskloop that names no size for its tasks makes as many as there are threads.
};

// What libgomp is to copy: either a head and the data, or a head and how to copy those.
struct parcel {
	struct head head;
	union {
		_Alignas(16) char bytes[MAX_STACKED_BYTES];
		struct {
			void *data;
			copier *copy;
			long size_bytes;
		};
	};
};

// The arguments that say what a task's data are.
struct cargo {
	body *function;
	void *data;
	copier *copy;
	long size_bytes, alignment;
};

static void copy_bytes(char *to, const char *from, long size_bytes)
{
	if (size_bytes > 0)
		__builtin_memcpy(to, from, (size_t)size_bytes);
}

static void copy_parcel(void *to, void *from)
{
	const struct parcel *parcel = from;
	*(struct head *)to = parcel->head;
	char *data = (char *)to + parcel->head.offset_bytes;
	if (parcel->copy)
		parcel->copy(data, parcel->data);
	else
		copy_bytes(data, parcel->data, parcel->size_bytes);
}

static void run_task(void *argument)
{
	const struct head *head = argument;
	long *data = (long *)((char *)argument + head->offset_bytes);
	uint64_t iterations = 0;
	if (head->step) {
		data[0] = head->words[0];
		data[1] = head->words[1];
		iterations = (uint64_t)__builtin_labs((long)((uint64_t)data[1] - (uint64_t)data[0])) /
			     (uint64_t)__builtin_labs(head->step);
	}
	this_thread.tasks.gomp = head->provider;
	unsigned outer = tasks_begin(head->id, head->state, head->is_divisible ? iterations : 0);
	head->function(data);
	tasks_end(outer, false);
}

// Returns what to hand to libgomp in place of `cargo`.
static struct cargo pack(struct parcel *parcel, struct cargo cargo, unsigned flags)
{
	long alignment = cargo.alignment > 16 ? cargo.alignment : 16;
	long offset_bytes = (long)offsetof(struct parcel, bytes);
	offset_bytes += (alignment - offset_bytes % alignment) % alignment;
	parcel->head.function = cargo.function;
	parcel->head.offset_bytes = (uint32_t)offset_bytes;
	parcel->head.state =
		(this_thread.tasks.state & (TASK_IN_TEAM | TASK_IS_ALONE)) | (flags & FLAG_FINAL ? TASK_IS_FINAL : 0);
	struct cargo packed = { run_task, parcel, NULL, offset_bytes + cargo.size_bytes, alignment };
	if (!cargo.copy && cargo.size_bytes <= MAX_STACKED_BYTES && alignment == 16) {
		copy_bytes(parcel->bytes, cargo.data, cargo.size_bytes);
	} else {
		parcel->data = cargo.data;
		parcel->copy = cargo.copy;
		parcel->size_bytes = cargo.size_bytes;
		packed.copy = copy_parcel;
	}
	return packed;
}

// The list begins with its counts, in one of two forms; those that write come first, and objects of depobj last.
static void record_dependences(void **list)
{
	const uintptr_t *counts = (const uintptr_t *)list;
	bool is_short = counts[0] != 0;
	size_t count = counts[!is_short], writing = is_short ? counts[1] : counts[2] + counts[3];
	size_t direct = is_short ? count : writing + counts[4];
	void **addresses = list + (is_short ? 2 : 5);
	for (size_t i = 0; i < direct; i++)
		tasks_depend(addresses[i], i < writing);
	for (size_t i = direct; i < count; i++)
		tasks_depend(((void **)addresses[i])[0], ((uintptr_t *)addresses[i])[1] != DEPEND_IN);
}

static bool records_tasks(const struct provider *provider)
{
	return tasks_are(TASK_IN_TEAM) && gomp_is_recorded(provider);
}

OPENMP_WRAPPER(void, GOMP_task, "GOMP_2.0",
	       (body * function, void *data, copier *copy, long size_bytes, long alignment, bool is_deferred,
		unsigned flags, void **dependences, int priority, void *detach))
{
	const struct provider *provider = gomp_of((uintptr_t)function);
	// libgomp writes a detached task's handle into its data, and it ends at a time that no call here shows.
	if (!records_tasks(provider) || (flags & FLAG_DETACH))
		return GOMP(provider, GOMP_task)(function, data, copy, size_bytes, alignment, is_deferred, flags,
						 dependences, priority, detach);
	bool has_dependences = (flags & FLAG_DEPEND) && !tasks_are(TASK_IS_FINAL);
	if (!has_dependences && (!is_deferred || tasks_are(TASK_IS_FINAL))) {
		unsigned outer = tasks_begin_unrecorded(this_thread.tasks.state | TASK_IS_FORKED |
							(flags & FLAG_FINAL ? TASK_IS_FINAL : 0));
		GOMP(provider, GOMP_task)
		(function, data, copy, size_bytes, alignment, is_deferred, flags, dependences, priority, detach);
		return tasks_end(outer, false);
	}
	struct parcel parcel;
	parcel.head = (struct head){ .provider = provider,
				     .id = tasks_fork((struct fork){ .site = SITE,
								     .function = (uintptr_t)function,
								     .is_bound = !is_deferred,
								     .is_needed = has_dependences }) };
	struct cargo cargo = pack(&parcel, (struct cargo){ function, data, copy, size_bytes, alignment }, flags);
	// With many tasks queued, even a deferred one waits here for what it depends on, and runs at once.
	bool may_wait = has_dependences && parcel.head.id;
	if (may_wait) {
		record_dependences(dependences);
		tasks_sync(SYNC_DEPENDENCES, 0, 0);
	}
	GOMP(provider, GOMP_task)
	(cargo.function, cargo.data, cargo.copy, cargo.size_bytes, cargo.alignment, is_deferred, flags, dependences,
	 priority, detach);
	if (may_wait)
		tasks_synced();
}

typedef void taskloop(body *, void *, copier *, long, long, unsigned, unsigned long, int, long, long, long);

struct loop {
	unsigned long task_count;
	long from, to, step;
	unsigned flags;
	int priority;
};

static void run_taskloop(const struct provider *provider, size_t index, struct cargo cargo, struct loop loop,
			 uint64_t site)
{
	struct parcel parcel;
	bool is_recorded = records_tasks(provider) && (loop.flags & FLAG_IF) && !tasks_are(TASK_IS_FINAL);
	bool is_group = is_recorded && !(loop.flags & FLAG_NOGROUP);
	if (is_group)
		tasks_fork((struct fork){ .kind = TASK_GROUP, .is_needed = true });
	if (is_recorded) {
		parcel.head = (struct head){ .provider = provider,
					     .id = tasks_fork((struct fork){ .kind = TASK_TASKLOOP,
									     .site = site,
									     .function = (uintptr_t)cargo.function,
									     .is_needed = true }),
					     .step = loop.step,
					     .is_divisible = !loop.task_count && !(loop.flags & FLAG_GRAINSIZE) };
		parcel.head.words[2] = loop.flags & FLAG_REDUCTION ? ((const long *)cargo.data)[2] : 0;
		cargo = pack(&parcel, cargo, loop.flags);
	}
	if (is_group)
		tasks_sync(SYNC_GROUP, 0, 0);
	((taskloop *)provider->functions[index])(cargo.function, cargo.data, cargo.copy, cargo.size_bytes,
						 cargo.alignment, loop.flags, loop.task_count, loop.priority, loop.from,
						 loop.to, loop.step);
	if (is_group)
		tasks_synced();
}

#define WRAP_TASKLOOP(name)                                                                                            \
	OPENMP_WRAPPER(void, name, "GOMP_4.5",                                                                         \
		       (body * function, void *data, copier *copy, long size_bytes, long alignment, unsigned flags,    \
			unsigned long task_count, int priority, long from, long to, long step))                        \
	{                                                                                                              \
		run_taskloop(gomp_of((uintptr_t)function), GOMP_AT_##name,                                             \
			     (struct cargo){ function, data, copy, size_bytes, alignment },                            \
			     (struct loop){ task_count, from, to, step, flags, priority }, SITE);                      \
	}

WRAP_TASKLOOP(GOMP_taskloop)
WRAP_TASKLOOP(GOMP_taskloop_ull)

#define WRAP_WAIT(name, version, what)                                                                                 \
	OPENMP_WRAPPER(void, name, version, (void))                                                                    \
	{                                                                                                              \
		const struct provider *provider = gomp_of(SITE);                                                       \
		if (!records_tasks(provider))                                                                          \
			return GOMP(provider, name)();                                                                 \
		tasks_sync(what, 0, SITE);                                                                             \
		GOMP(provider, name)();                                                                                \
		tasks_synced();                                                                                        \
	}

WRAP_WAIT(GOMP_taskwait, "GOMP_2.0", SYNC_CHILDREN)
WRAP_WAIT(GOMP_taskgroup_end, "GOMP_4.0", SYNC_GROUP)

OPENMP_WRAPPER(void, GOMP_taskgroup_start, "GOMP_4.0", (void))
{
	const struct provider *provider = gomp_of(SITE);
	if (records_tasks(provider))
		tasks_fork((struct fork){ .kind = TASK_GROUP, .is_needed = true });
	GOMP(provider, GOMP_taskgroup_start)();
}

OPENMP_WRAPPER(void, GOMP_taskwait_depend, "GOMP_5.0", (void **dependences))
{
	const struct provider *provider = gomp_of(SITE);
	if (!records_tasks(provider) || !tasks_fork((struct fork){ .is_bound = true, .is_needed = true }))
		return GOMP(provider, GOMP_taskwait_depend)(dependences);
	record_dependences(dependences);
	tasks_sync(SYNC_DEPENDENCES, 0, SITE);
	GOMP(provider, GOMP_taskwait_depend)(dependences);
	tasks_synced();
}

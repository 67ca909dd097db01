// GCC's parallel regions, barriers and singles. The runtime is handed a body of ours, which calls the program's.
#include "runtime/tasks/openmp.h"

typedef void body(void *);

struct region {
	void *reductions; // libgomp reads them from the first word of the data.
	body *function;
	void *data;
	const struct provider *provider;
	uint64_t id, stride;
	unsigned outer_state;
};

static void run_member(void *argument)
{
	// The master waits for this to return, so `region` lasts.
	const struct region *region = argument;
	const struct provider *provider = this_thread.tasks.gomp = region->provider;
	unsigned outer = tasks_begin_member(region->id, (uint32_t)OPENMP_GET(provider, GOMP_AT_omp_get_thread_num),
					    (uint32_t)OPENMP_GET(provider, GOMP_AT_omp_get_num_threads));
	tasks_begin_loop(0, region->stride);
	region->function(region->data);
	tasks_end(outer, false);
}

// Leaves the body and the data to hand to the runtime.
static void begin_region(struct region *region, body **function, void **data, unsigned threads, uint64_t site)
{
	const struct provider *provider = region->provider;
	region->function = *function;
	region->data = *data;
	if (!openmp_region_is_plain(threads == 1, OPENMP_GET(provider, GOMP_AT_omp_get_level),
				    OPENMP_GET(provider, GOMP_AT_omp_get_max_active_levels)))
		region->id = tasks_fork((struct fork){ .kind = TASK_REGION,
						       .site = site,
						       .function = (uintptr_t)*function,
						       .is_bound = threads != 0,
						       .is_needed = true });
	if (!region->id) {
		region->outer_state = tasks_begin_unrecorded(this_thread.tasks.state & TASK_IS_COUNTED);
		return;
	}
	tasks_sync(SYNC_REGION, region->id, 0);
	*function = run_member;
	*data = region;
}

static void end_region(const struct region *region)
{
	if (region->id)
		tasks_synced();
	else
		tasks_end(region->outer_state, false);
}

// The arguments between the number of threads and the flags come last here.
#define WRAP_REGION(name, version, chunk_stride, more_parameters, more_arguments)                                      \
	OPENMP_WRAPPER(void, name, version,                                                                            \
		       (body * function, void *data, unsigned threads, SPREAD more_parameters unsigned flags))         \
	{                                                                                                              \
		const struct provider *provider = gomp_of((uintptr_t)function);                                        \
		if (!gomp_is_recorded(provider)) {                                                                     \
			this_thread.tasks.has_fixed_team = threads != 0;                                               \
			return GOMP(provider, name)(function, data, threads, SPREAD more_arguments flags);             \
		}                                                                                                      \
		struct region region = { .provider = provider, .stride = (uint64_t)__builtin_labs(chunk_stride) };     \
		begin_region(&region, &function, &data, threads, SITE);                                                \
		GOMP(provider, name)(function, data, threads, SPREAD more_arguments flags);                            \
		end_region(&region);                                                                                   \
	}
#define SPREAD(...) __VA_ARGS__
#define WRAP_CHUNKED(name, version)                                                                                    \
	WRAP_REGION(name, version, step *(chunk ?: 1), (long from, long to, long step, long chunk, ),                  \
		    (from, to, step, chunk, ))
#define WRAP_UNCHUNKED(name, version)                                                                                  \
	WRAP_REGION(name, version, step, (long from, long to, long step, ), (from, to, step, ))
#define WRAP_PARALLEL_LOOP(name, version, form) WRAP_##form(GOMP_parallel_loop_##name, version)

WRAP_REGION(GOMP_parallel, "GOMP_4.0", 0, (), ())
WRAP_REGION(GOMP_parallel_sections, "GOMP_4.0", 1, (unsigned count, ), (count, ))
GOMP_PARALLEL_SCHEDULES(WRAP_PARALLEL_LOOP)

OPENMP_WRAPPER(unsigned, GOMP_parallel_reductions, "GOMP_5.0",
	       (body * function, void *data, unsigned threads, unsigned flags))
{
	const struct provider *provider = gomp_of((uintptr_t)function);
	if (!gomp_is_recorded(provider))
		return GOMP(provider, GOMP_parallel_reductions)(function, data, threads, flags);
	struct region region = { .reductions = *(void **)data, .provider = provider };
	begin_region(&region, &function, &data, threads, SITE);
	threads = GOMP(provider, GOMP_parallel_reductions)(function, data, threads, flags);
	end_region(&region);
	return threads;
}

// Those that return nothing are taken to return a word too: whatever is left in the register is passed on.
#define WRAP_BARRIER(name, version)                                                                                    \
	OPENMP_WRAPPER(long, name, version, (void))                                                                    \
	{                                                                                                              \
		const struct provider *provider = gomp_of(SITE);                                                       \
		if (!tasks_in_team() || !gomp_is_recorded(provider))                                                   \
			return GOMP(provider, name)();                                                                 \
		tasks_sync(SYNC_BARRIER, this_thread.tasks.region, SITE);                                              \
		long result = GOMP(provider, name)();                                                                  \
		tasks_synced();                                                                                        \
		return result;                                                                                         \
	}

WRAP_BARRIER(GOMP_barrier, "GOMP_1.0")
WRAP_BARRIER(GOMP_barrier_cancel, "GOMP_4.0")
WRAP_BARRIER(GOMP_loop_end, "GOMP_1.0")
WRAP_BARRIER(GOMP_loop_end_cancel, "GOMP_4.0")
WRAP_BARRIER(GOMP_sections_end, "GOMP_1.0")
WRAP_BARRIER(GOMP_sections_end_cancel, "GOMP_4.0")

OPENMP_WRAPPER(bool, GOMP_single_start, "GOMP_1.0", (void))
{
	const struct provider *provider = gomp_of(SITE);
	bool is_mine = GOMP(provider, GOMP_single_start)();
	if (is_mine && gomp_is_recorded(provider))
		tasks_begin_construct(TASK_SINGLE, SITE, 0);
	return is_mine;
}

// The others wait in this call for the one that runs the single, which only its result tells apart.
OPENMP_WRAPPER(void *, GOMP_single_copy_start, "GOMP_1.0", (void))
{
	const struct provider *provider = gomp_of(SITE);
	if (!tasks_in_team() || !gomp_is_recorded(provider))
		return GOMP(provider, GOMP_single_copy_start)();
	tasks_end_construct();
	tasks_sync(SYNC_DEPENDENCES, 0, SITE);
	void *copy = GOMP(provider, GOMP_single_copy_start)();
	tasks_synced();
	if (!copy)
		tasks_begin_construct(TASK_SINGLE, SITE, 0);
	return copy;
}

OPENMP_WRAPPER(void, GOMP_single_copy_end, "GOMP_1.0", (void *copy))
{
	const struct provider *provider = gomp_of(SITE);
	if (!tasks_in_team() || !gomp_is_recorded(provider))
		return GOMP(provider, GOMP_single_copy_end)(copy);
	tasks_end_construct();
	tasks_sync(SYNC_DEPENDENCES, 0, SITE);
	GOMP(provider, GOMP_single_copy_end)(copy);
	tasks_synced();
}

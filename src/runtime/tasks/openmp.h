// What the wrappers of GCC's OpenMP runtime (libgomp) and of LLVM's (libomp) share.
#pragma once

#include "runtime/real.h"
#include "runtime/tasks/provider.h"
#include "runtime/tasks/tasks.h"

// Begins the definition of a wrapper. It is exported under a version that is not the default one, so only what was
// linked to an OpenMP runtime finds it: a program that probes for OpenMP, with dlsym or a weak reference, does not.
#define OPENMP_WRAPPER(type, name, version, parameters) OPENMP_WRAPPER_AS(type, name, name, version, parameters)
#define OPENMP_WRAPPER_AS(type, own_name, name, version, parameters)                                                   \
	WRAPPER type wrapper_of_##own_name parameters;                                                                 \
	__asm__(".symver wrapper_of_" #own_name ", " #name "@" version);                                               \
	WRAPPER type wrapper_of_##own_name parameters

// clang-format off

// Each way to share out a loop, and whether it names a chunk size; for `long` and for `unsigned long long`.
#define GOMP_SCHEDULES(X)                                                      \
	X(static,                     "GOMP_1.0", "GOMP_2.0", CHUNKED)         \
	X(dynamic,                    "GOMP_1.0", "GOMP_2.0", CHUNKED)         \
	X(guided,                     "GOMP_1.0", "GOMP_2.0", CHUNKED)         \
	X(runtime,                    "GOMP_1.0", "GOMP_2.0", UNCHUNKED)       \
	X(nonmonotonic_dynamic,       "GOMP_4.5", "GOMP_4.5", CHUNKED)         \
	X(nonmonotonic_guided,        "GOMP_4.5", "GOMP_4.5", CHUNKED)         \
	X(nonmonotonic_runtime,       "GOMP_5.0", "GOMP_5.0", UNCHUNKED)       \
	X(maybe_nonmonotonic_runtime, "GOMP_5.0", "GOMP_5.0", UNCHUNKED)       \
	X(ordered_static,             "GOMP_1.0", "GOMP_2.0", CHUNKED)         \
	X(ordered_dynamic,            "GOMP_1.0", "GOMP_2.0", CHUNKED)         \
	X(ordered_guided,             "GOMP_1.0", "GOMP_2.0", CHUNKED)         \
	X(ordered_runtime,            "GOMP_1.0", "GOMP_2.0", UNCHUNKED)

// Those that can begin together with their region.
#define GOMP_PARALLEL_SCHEDULES(X)                           \
	X(static,                     "GOMP_4.0", CHUNKED)   \
	X(dynamic,                    "GOMP_4.0", CHUNKED)   \
	X(guided,                     "GOMP_4.0", CHUNKED)   \
	X(runtime,                    "GOMP_4.0", UNCHUNKED) \
	X(nonmonotonic_dynamic,       "GOMP_4.5", CHUNKED)   \
	X(nonmonotonic_guided,        "GOMP_4.5", CHUNKED)   \
	X(nonmonotonic_runtime,       "GOMP_5.0", UNCHUNKED) \
	X(maybe_nonmonotonic_runtime, "GOMP_5.0", UNCHUNKED)

// For C, and for Fortran.
#define OPENMP_LOCK_FUNCTIONS(X)                                                         \
	X(omp_set_lock)       X(omp_test_lock)       X(omp_unset_lock)                   \
	X(omp_set_nest_lock)  X(omp_test_nest_lock)  X(omp_unset_nest_lock)              \
	X(omp_set_lock_)      X(omp_test_lock_)      X(omp_unset_lock_)                  \
	X(omp_set_nest_lock_) X(omp_test_nest_lock_) X(omp_unset_nest_lock_)

#define GOMP_FUNCTIONS(X)                                                                                \
	X(GOMP_parallel) X(GOMP_parallel_reductions) X(GOMP_parallel_sections)                           \
	X(GOMP_barrier) X(GOMP_barrier_cancel) X(GOMP_single_start) X(GOMP_single_copy_start)            \
	X(GOMP_single_copy_end) X(GOMP_loop_start) X(GOMP_loop_ordered_start) X(GOMP_loop_ull_start)     \
	X(GOMP_loop_ull_ordered_start) X(GOMP_loop_end) X(GOMP_loop_end_cancel) X(GOMP_doacross_post)    \
	X(GOMP_doacross_ull_post) X(GOMP_sections_start) X(GOMP_sections2_start) X(GOMP_sections_next)   \
	X(GOMP_sections_end) X(GOMP_sections_end_cancel) X(GOMP_task) X(GOMP_taskloop)                   \
	X(GOMP_taskloop_ull) X(GOMP_taskwait) X(GOMP_taskwait_depend) X(GOMP_taskgroup_start)            \
	X(GOMP_taskgroup_end) X(GOMP_critical_start) X(GOMP_critical_end) X(GOMP_critical_name_start)    \
	X(GOMP_critical_name_end) X(GOMP_atomic_start) X(GOMP_atomic_end) X(GOMP_ordered_start)          \
	X(GOMP_ordered_end) X(omp_get_thread_num) X(omp_get_num_threads) X(omp_get_level)                \
	X(omp_get_max_active_levels)

#define KMP_FUNCTIONS(X)                                                                                 \
	X(__kmpc_fork_call) X(__kmpc_push_num_threads) X(omp_get_level) X(omp_get_max_active_levels)     \
	X(__kmpc_dispatch_init_4) X(__kmpc_dispatch_init_4u) X(__kmpc_dispatch_init_8)                   \
	X(__kmpc_dispatch_init_8u) X(__kmpc_dispatch_next_4) X(__kmpc_dispatch_next_4u)                  \
	X(__kmpc_dispatch_next_8) X(__kmpc_dispatch_next_8u) X(omp_get_max_threads)                      \
	OPENMP_LOCK_FUNCTIONS(X)

#define GOMP_LOOP_FUNCTIONS(X, name)                                             \
	X(GOMP_loop_##name##_start)     X(GOMP_loop_##name##_next)               \
	X(GOMP_loop_ull_##name##_start) X(GOMP_loop_ull_##name##_next)

#define AS_GOMP_INDEX(name) GOMP_AT_##name,
#define AS_KMP_INDEX(name) KMP_AT_##name,
#define AS_LOOP_INDEXES(name, ...) GOMP_LOOP_FUNCTIONS(AS_GOMP_INDEX, name)
#define AS_PARALLEL_INDEX(name, ...) GOMP_AT_GOMP_parallel_loop_##name,

enum {
	GOMP_FUNCTIONS(AS_GOMP_INDEX)
	OPENMP_LOCK_FUNCTIONS(AS_GOMP_INDEX)
	GOMP_SCHEDULES(AS_LOOP_INDEXES)
	GOMP_PARALLEL_SCHEDULES(AS_PARALLEL_INDEX)
	GOMP_AT_OTHER_MAKER, // GOMP_parallel under the version that only LLVM's runtime has.
	GOMP_AT_OWN_MAKER,
	GOMP_FUNCTION_COUNT
};

enum {
	KMP_FUNCTIONS(AS_KMP_INDEX)
	KMP_FUNCTION_COUNT
};

// clang-format on

#pragma GCC visibility push(hidden)

extern const struct library gomp_library, kmp_library;

// The runtime that the code at this address uses.
static inline const struct provider *gomp_of(uint64_t address)
{
	return provider_find(&gomp_library, address, &this_thread.tasks.gomp);
}

static inline const struct provider *kmp_of(uint64_t address)
{
	return provider_find(&kmp_library, address, &this_thread.tasks.kmp);
}

// The real function, with the type of its wrapper.
#define GOMP(provider, name) ((__typeof__(&wrapper_of_##name))(provider)->functions[GOMP_AT_##name])
#define KMP(provider, name) ((__typeof__(&wrapper_of_##name))(provider)->functions[KMP_AT_##name])
#define OPENMP_GET(provider, index) ((int (*)(void))(provider)->functions[index])()

// LLVM's runtime takes GCC's calls too, and then tells of most through OMPT.
static inline bool gomp_is_recorded(const struct provider *provider)
{
	return process.is_recording &&
	       (!provider->functions[GOMP_AT_OWN_MAKER] ||
		provider->functions[GOMP_AT_OTHER_MAKER] != provider->functions[GOMP_AT_GOMP_parallel]);
}

// A region that will have one thread whatever the machine is plain code.
static inline bool openmp_region_is_plain(bool asks_for_one, int level, int max_active_levels)
{
	return asks_for_one || tasks_are(TASK_IS_COUNTED) || (tasks_are(TASK_IN_TEAM) && level >= max_active_levels);
}

// locks.c. The first returns the number of the wait that it has begun, if another thread has the lock or wants it.
uint32_t openmp_want_lock(const void *lock, uint64_t site);
void openmp_take_lock(const void *lock, uint64_t site, uint32_t wait_number);
void openmp_give_lock(const void *lock, uint64_t site);

#pragma GCC visibility pop

// OpenMP's critical sections and locks. A critical section cannot be tried, and no lock shows its waiters, so those
// who hold or want each are counted here, by a hash of its address.
#include "runtime/live/live.h"
#include "runtime/sections.h"
#include "runtime/tasks/openmp.h"

enum {
	SLOT_COUNT = 256
};

static struct {
	_Alignas(64) _Atomic uint32_t count;
} contenders[SLOT_COUNT];

// Relaxed throughout: a wrong count only records a wait that was none, or leaves a section counted.
static uint32_t count_contender(const void *lock, int change)
{
	return atomic_fetch_add_explicit(&contenders[((uintptr_t)lock * 0x9e3779b97f4a7c15U >> 40) % SLOT_COUNT].count,
					 (uint32_t)change, memory_order_relaxed);
}

static struct wait wait_for(const void *lock, uint64_t site)
{
	return (struct wait){ .call = CALL_LOCK, .kind = OBJECT_SPINLOCK, .object = (uintptr_t)lock, .site = site };
}

uint32_t openmp_want_lock(const void *lock, uint64_t site)
{
	if (process.is_live)
		live_catch_up(site);
	if (!count_contender(lock, 1))
		return 0;
	struct wait wait = wait_for(lock, site);
	wait_begin(&wait);
	this_thread.muted_at = wait.number ? stack_pointer() : this_thread.muted_at;
	return wait.number;
}

void openmp_take_lock(const void *lock, uint64_t site, uint32_t wait_number)
{
	this_thread.muted_at = wait_number ? 0 : this_thread.muted_at;
	struct wait wait = wait_for(lock, site);
	wait.number = wait_number;
	if (wait_number)
		wait_end(&wait, STATUS_OK, 0, 0);
	else
		section_begin(OBJECT_SPINLOCK, lock, site, true);
}

void openmp_give_lock(const void *lock, uint64_t site)
{
	section_end(OBJECT_SPINLOCK, lock, site, count_contender(lock, -1) > 1);
}

// GCC's nameless critical section, its lock for atomics that the processor lacks, and the turn in an ordered loop.
static const char omp_critical, omp_atomic, omp_ordered;

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` has its own.
#define WRAP_SECTION(start, end, lock, parameters, arguments)                                                          \
	OPENMP_WRAPPER(void, start, "GOMP_1.0", parameters)                                                            \
	{                                                                                                              \
		const struct provider *provider = gomp_of(SITE);                                                       \
		if (!gomp_is_recorded(provider))                                                                       \
			return GOMP(provider, start) arguments;                                                        \
		uint32_t wait_number = openmp_want_lock(lock, SITE);                                                   \
		GOMP(provider, start) arguments;                                                                       \
		openmp_take_lock(lock, SITE, wait_number);                                                             \
	}                                                                                                              \
	OPENMP_WRAPPER(void, end, "GOMP_1.0", parameters)                                                              \
	{                                                                                                              \
		const struct provider *provider = gomp_of(SITE);                                                       \
		if (!gomp_is_recorded(provider))                                                                       \
			return GOMP(provider, end) arguments;                                                          \
		openmp_give_lock(lock, SITE);                                                                          \
		GOMP(provider, end) arguments;                                                                         \
		section_released(0);                                                                                   \
	}
// NOLINTEND(bugprone-macro-parentheses)

WRAP_SECTION(GOMP_critical_start, GOMP_critical_end, &omp_critical, (void), ())
WRAP_SECTION(GOMP_critical_name_start, GOMP_critical_name_end, name, (void **name), (name))
WRAP_SECTION(GOMP_atomic_start, GOMP_atomic_end, &omp_atomic, (void), ())
WRAP_SECTION(GOMP_ordered_start, GOMP_ordered_end, &omp_ordered, (void), ())

// A lock's functions, from one that sets it on, in the order of OPENMP_LOCK_FUNCTIONS.
struct locking {
	void (*set)(void *lock);
	int (*test)(void *lock); // For a nestable lock, how often it is now held.
	void (*unset)(void *lock);
};

static struct locking locking_at(void *const *functions)
{
	return (struct locking){ (void (*)(void *))functions[0], (int (*)(void *))functions[1],
				 (void (*)(void *))functions[2] };
}

// Only the outermost setting of a nestable lock means anything to other threads.
static int test_lock(struct locking real, void *lock, uint64_t site, bool is_nestable)
{
	int result = real.test(lock);
	if (is_nestable ? result == 1 : result != 0) {
		count_contender(lock, 1);
		openmp_take_lock(lock, site, 0);
	}
	return result;
}

static void set_lock(struct locking real, void *lock, uint64_t site, bool is_nestable)
{
	if (is_nestable && test_lock(real, lock, site, true))
		return;
	uint32_t wait_number = openmp_want_lock(lock, site);
	real.set(lock);
	openmp_take_lock(lock, site, wait_number);
}

static void unset_lock(struct locking real, void *lock, uint64_t site, bool is_nestable)
{
	// Taking it once more is the only way to learn how often it is held.
	int depth = is_nestable ? real.test(lock) : 0;
	if (depth)
		real.unset(lock);
	if (depth <= 2)
		openmp_give_lock(lock, site);
	real.unset(lock);
	section_released(0);
}

#define WRAP_LOCKS(runtime, RUNTIME, version, kind, is_nestable)                                                       \
	OPENMP_WRAPPER_AS(void, runtime##_set_##kind, omp_set_##kind, version, (void *lock))                           \
	{                                                                                                              \
		set_lock(locking_at(&runtime##_of(SITE)->functions[RUNTIME##_AT_omp_set_##kind]), lock, SITE,          \
			 is_nestable);                                                                                 \
	}                                                                                                              \
	OPENMP_WRAPPER_AS(void, runtime##_unset_##kind, omp_unset_##kind, version, (void *lock))                       \
	{                                                                                                              \
		unset_lock(locking_at(&runtime##_of(SITE)->functions[RUNTIME##_AT_omp_set_##kind]), lock, SITE,        \
			   is_nestable);                                                                               \
	}                                                                                                              \
	OPENMP_WRAPPER_AS(int, runtime##_test_##kind, omp_test_##kind, version, (void *lock))                          \
	{                                                                                                              \
		int result = test_lock(locking_at(&runtime##_of(SITE)->functions[RUNTIME##_AT_omp_set_##kind]), lock,  \
				       SITE, is_nestable);                                                             \
		if (!result)                                                                                           \
			waits_count_try(OBJECT_SPINLOCK, lock, SITE);                                                  \
		return result;                                                                                         \
	}

#define WRAP_ALL_LOCKS(runtime, RUNTIME, version)                                                                      \
	WRAP_LOCKS(runtime, RUNTIME, version, lock, false)                                                             \
	WRAP_LOCKS(runtime, RUNTIME, version, lock_, false)                                                            \
	WRAP_LOCKS(runtime, RUNTIME, version, nest_lock, true)                                                         \
	WRAP_LOCKS(runtime, RUNTIME, version, nest_lock_, true)

WRAP_ALL_LOCKS(gomp, GOMP, "OMP_3.0")
WRAP_ALL_LOCKS(kmp, KMP, "VERSION")

#include "runtime/tasks/openmp.h"

// clang-format off
#define AS_PROVIDED(name) { #name, NULL },
#define AS_LOCK(name) { #name, "OMP_3.0" },
#define AS_LOOPS(name, ...) GOMP_LOOP_FUNCTIONS(AS_PROVIDED, name)
#define AS_PARALLEL(name, ...) AS_PROVIDED(GOMP_parallel_loop_##name)
#define AS_KMP(name) { #name, "VERSION" },

static const struct provided gomp_functions[GOMP_FUNCTION_COUNT] = {
	GOMP_FUNCTIONS(AS_PROVIDED)
	OPENMP_LOCK_FUNCTIONS(AS_LOCK)
	GOMP_SCHEDULES(AS_LOOPS)
	GOMP_PARALLEL_SCHEDULES(AS_PARALLEL)
	AS_KMP(GOMP_parallel)
	AS_KMP(__kmpc_fork_call)
};

static const struct provided kmp_functions[KMP_FUNCTION_COUNT] = { KMP_FUNCTIONS(AS_KMP) };
// clang-format on

_Static_assert((int)GOMP_FUNCTION_COUNT <= PROVIDER_MAX_FUNCTIONS, "a provider has no room for libgomp's functions");

static struct providers gomp_providers, kmp_providers;
const struct library gomp_library = { gomp_functions, GOMP_FUNCTION_COUNT, &gomp_providers };
const struct library kmp_library = { kmp_functions, KMP_FUNCTION_COUNT, &kmp_providers };

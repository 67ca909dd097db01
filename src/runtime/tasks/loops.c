// Loops and sections whose parts are handed out by a call, under either OpenMP runtime. LLVM's tells of static loops
// through OMPT; GCC compiles them to no call at all.
#include "runtime/tasks/openmp.h"

// Indexes of either signedness are taken as `long`: only differences matter.
static bool take_chunk(bool has_more, const long *first, const long *end)
{
	tasks_next_chunk(has_more ? (uint64_t)__builtin_labs((long)((uint64_t)*end - (uint64_t)*first)) : 0);
	return has_more;
}

static uint64_t stride_of(long step, long chunk)
{
	return (uint64_t)__builtin_labs(step) * (uint64_t)(chunk > 0 ? chunk : 1);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` has its own.
// Without `first`, the loop is a static one that only wants memory.
#define WRAP_START(name, version, chunk, parameters, arguments)                                                        \
	OPENMP_WRAPPER(bool, name, version, parameters)                                                                \
	{                                                                                                              \
		tasks_end_construct();                                                                                 \
		tasks_begin_loop(SITE, stride_of(step, chunk));                                                        \
		bool has_more = GOMP(gomp_of(SITE), name) arguments;                                                   \
		return first ? take_chunk(has_more, first, end) : has_more;                                            \
	}
// NOLINTEND(bugprone-macro-parentheses)

#define WRAP_NEXT(name, version)                                                                                       \
	OPENMP_WRAPPER(bool, name, version, (long *first, long *end))                                                  \
	{                                                                                                              \
		return take_chunk(GOMP(gomp_of(SITE), name)(first, end), first, end);                                  \
	}

#define WRAP_CHUNKED(name, ull_name, version, ull_version)                                                             \
	WRAP_START(name, version, chunk, (long from, long to, long step, long chunk, long *first, long *end),          \
		   (from, to, step, chunk, first, end))                                                                \
	WRAP_START(ull_name, ull_version, chunk,                                                                       \
		   (bool up, long from, long to, long step, long chunk, long *first, long *end),                       \
		   (up, from, to, step, chunk, first, end))

#define WRAP_UNCHUNKED(name, ull_name, version, ull_version)                                                           \
	WRAP_START(name, version, 1, (long from, long to, long step, long *first, long *end),                          \
		   (from, to, step, first, end))                                                                       \
	WRAP_START(ull_name, ull_version, 1, (bool up, long from, long to, long step, long *first, long *end),         \
		   (up, from, to, step, first, end))

#define WRAP_SCHEDULE(name, version, ull_version, form)                                                                \
	WRAP_##form(GOMP_loop_##name##_start, GOMP_loop_ull_##name##_start, version, ull_version)                      \
		WRAP_NEXT(GOMP_loop_##name##_next, version) WRAP_NEXT(GOMP_loop_ull_##name##_next, ull_version)

#define WRAP_GENERAL(name, ull_name)                                                                                   \
	WRAP_START(name, "GOMP_5.0", chunk,                                                                            \
		   (long from, long to, long step, long schedule, long chunk, long *first, long *end,                  \
		    void *reductions, void *memory),                                                                   \
		   (from, to, step, schedule, chunk, first, end, reductions, memory))                                  \
	WRAP_START(ull_name, "GOMP_5.0", chunk,                                                                        \
		   (bool up, long from, long to, long step, long schedule, long chunk, long *first, long *end,         \
		    void *reductions, void *memory),                                                                   \
		   (up, from, to, step, schedule, chunk, first, end, reductions, memory))

GOMP_SCHEDULES(WRAP_SCHEDULE)
WRAP_GENERAL(GOMP_loop_start, GOMP_loop_ull_start)
WRAP_GENERAL(GOMP_loop_ordered_start, GOMP_loop_ull_ordered_start)

// Sections are numbered from 1.
static unsigned take_section(unsigned number)
{
	tasks_next_chunk(number != 0);
	return number;
}

OPENMP_WRAPPER(unsigned, GOMP_sections_start, "GOMP_1.0", (unsigned count))
{
	tasks_begin_loop(SITE, 1);
	return take_section(GOMP(gomp_of(SITE), GOMP_sections_start)(count));
}

OPENMP_WRAPPER(unsigned, GOMP_sections2_start, "GOMP_5.0", (unsigned count, void *reductions, void *memory))
{
	tasks_begin_loop(SITE, 1);
	return take_section(GOMP(gomp_of(SITE), GOMP_sections2_start)(count, reductions, memory));
}

OPENMP_WRAPPER(unsigned, GOMP_sections_next, "GOMP_1.0", (void))
{
	return take_section(GOMP(gomp_of(SITE), GOMP_sections_next)());
}

#define WRAP_DOACROSS(name)                                                                                            \
	OPENMP_WRAPPER(void, name, "GOMP_4.5", (void *counts))                                                         \
	{                                                                                                              \
		tasks_note(NOTE_DOACROSS);                                                                             \
		GOMP(gomp_of(SITE), name)(counts);                                                                     \
	}

WRAP_DOACROSS(GOMP_doacross_post)
WRAP_DOACROSS(GOMP_doacross_ull_post)

// LLVM's bounds include the last iteration.
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type.
#define WRAP_DISPATCH(suffix, type)                                                                                    \
	OPENMP_WRAPPER(void, __kmpc_dispatch_init_##suffix, "VERSION",                                                 \
		       (void *source, int32_t thread, int schedule, type from, type last, type step, type chunk))      \
	{                                                                                                              \
		tasks_begin_loop(SITE, stride_of(step, chunk));                                                        \
		KMP(kmp_of(SITE), __kmpc_dispatch_init_##suffix)(source, thread, schedule, from, last, step, chunk);   \
	}                                                                                                              \
	OPENMP_WRAPPER(int, __kmpc_dispatch_next_##suffix, "VERSION",                                                  \
		       (void *source, int32_t thread, int32_t *is_last, type *first, type *last, type *step))          \
	{                                                                                                              \
		int has_more =                                                                                         \
			KMP(kmp_of(SITE), __kmpc_dispatch_next_##suffix)(source, thread, is_last, first, last, step);  \
		tasks_next_chunk(has_more ? (uint64_t)__builtin_labs((type)((uint64_t)*last - (uint64_t)*first)) + 1   \
					  : 0);                                                                        \
		return has_more;                                                                                       \
	}
// NOLINTEND(bugprone-macro-parentheses)

WRAP_DISPATCH(4, int32_t)
WRAP_DISPATCH(4u, int32_t)
WRAP_DISPATCH(8, int64_t)
WRAP_DISPATCH(8u, int64_t)

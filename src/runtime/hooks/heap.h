// Stand-ins for the allocator's functions, to which the linker's --wrap leads the program's own calls. They are weak,
// and so give way to a program that wraps the same functions itself.
#pragma once

#include "runtime/hooks/hooks.h"

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier): the linker chose these names.
#define WRAP(result, name, parameters)                                                                                 \
	result __real_##name parameters;                                                                               \
	result __wrap_##name parameters;                                                                               \
	__attribute__((weak)) result __wrap_##name parameters

#define WRAP_MAKER(name, parameters, arguments, size_bytes)                                                            \
	WRAP(void *, name, parameters)                                                                                 \
	{                                                                                                              \
		void *made = __real_##name arguments;                                                                  \
		return note_object(0, made, size_bytes, HOOK_PLACE);                                                   \
	}

#define WRAP_FREER(name, parameters, arguments)                                                                        \
	WRAP(void, name, parameters)                                                                                   \
	{                                                                                                              \
		note_object((uintptr_t)object, NULL, 0, 0);                                                            \
		__real_##name arguments;                                                                               \
	}
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)

static inline void *note_object(uintptr_t freed, void *made, size_t size_bytes, uintptr_t place)
{
	if (taut_count_object_1)
		taut_count_object_1(freed, (uintptr_t)made, size_bytes, place);
	return made;
}

// C's allocator. src/instrument/counting.c has the same names.
#include "runtime/hooks/heap.h"

#include <string.h>

WRAP_MAKER(malloc, (size_t size), (size), size)
WRAP_MAKER(calloc, (size_t count, size_t size), (count, size), count *size)
WRAP_MAKER(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
WRAP_MAKER(strdup, (const char *text), (text), made ? strlen(made) + 1 : 0)
WRAP_MAKER(strndup, (const char *text, size_t size), (text, size), made ? strlen(made) + 1 : 0)
WRAP_FREER(free, (void *object), (object))

WRAP(void *, realloc, (void *object, size_t size))
{
	uintptr_t old = (uintptr_t)object;
	void *made = __real_realloc(object, size);
	return note_object(made || !size ? old : 0, made, size, HOOK_PLACE);
}

WRAP(int, posix_memalign, (void **object, size_t alignment, size_t size))
{
	int failure = __real_posix_memalign(object, alignment, size);
	note_object(0, failure ? NULL : *object, size, HOOK_PLACE);
	return failure;
}

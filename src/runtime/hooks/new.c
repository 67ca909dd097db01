// C++'s new, new[], delete and delete[], the last two also with a size. src/instrument/counting.c has the same names.
#include "runtime/hooks/heap.h"

WRAP_MAKER(_Znwm, (size_t size), (size), size)
WRAP_MAKER(_Znam, (size_t size), (size), size)
WRAP_FREER(_ZdlPv, (void *object), (object))
WRAP_FREER(_ZdaPv, (void *object), (object))
WRAP_FREER(_ZdlPvm, (void *object, size_t size), (object, size))
WRAP_FREER(_ZdaPvm, (void *object, size_t size), (object, size))

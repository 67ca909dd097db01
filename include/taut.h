/* Optional annotations for taut, in C and C++. There is nothing to link. When the program is not being recorded, each
 * macro costs one predictable branch and does not evaluate its arguments. Define TAUT_DISABLE to remove even that.
 *
 * A name is any string, and is copied at once. An id is any integer or pointer. */
#ifndef TAUT_H
#define TAUT_H

#include <stdint.h>

/* A region of one thread. Regions nest, and `region:NAME` makes one a target. */
#define TAUT_BEGIN(name) TAUT_ANNOTATE(TAUT_WHAT_BEGIN, name, 0, 0)
#define TAUT_END(name) TAUT_ANNOTATE(TAUT_WHAT_END, name, 0, 0)

/* A region that may end on another thread. The id tells apart those of one name that are open at once. */
#define TAUT_SPAN_BEGIN(name, id) TAUT_ANNOTATE(TAUT_WHAT_SPAN_BEGIN, name, id, 0)
#define TAUT_SPAN_END(name, id) TAUT_ANNOTATE(TAUT_WHAT_SPAN_END, name, id, 0)

/* One unit of useful work is done. */
#define TAUT_PROGRESS(name) TAUT_ANNOTATE(TAUT_WHAT_PROGRESS, name, 0, 0)

/* A number that is worth seeing over time. */
#define TAUT_VALUE(name, number) TAUT_ANNOTATE(TAUT_WHAT_VALUE, name, 0, number)

/* A hand-over that taut cannot see, such as through a lock-free queue: send before publishing, receive after taking. */
#define TAUT_SEND(id) TAUT_ANNOTATE(TAUT_WHAT_SEND, "", id, 0)
#define TAUT_RECEIVE(id) TAUT_ANNOTATE(TAUT_WHAT_RECEIVE, "", id, 0)

/* The rest is how they work. Built programs depend on these numbers and on the function's name and type. */

enum {
	TAUT_WHAT_BEGIN,
	TAUT_WHAT_END,
	TAUT_WHAT_SPAN_BEGIN,
	TAUT_WHAT_SPAN_END,
	TAUT_WHAT_PROGRESS,
	TAUT_WHAT_VALUE,
	TAUT_WHAT_SEND,
	TAUT_WHAT_RECEIVE
};

#if defined(TAUT_DISABLE) || !defined(__GNUC__) || !defined(__linux__)

#define TAUT_ANNOTATE(what, name, id, number) ((void)sizeof(name), (void)sizeof(id), (void)sizeof(number))

#else

#ifdef __cplusplus
extern "C" {
#endif

typedef void taut_annotator(int what, const char *name, uint64_t id, double value);
extern taut_annotator taut_annotate_1 __attribute__((weak, visibility("default")));

static __inline__ taut_annotator *taut_find_annotator(void)
{
#if defined(__x86_64__) && !defined(__PIC__)
	/* Without -fPIC the linker would settle the address as null. The loader fills in this table even so. */
	taut_annotator *found;
	__asm__(".weak taut_annotate_1; "
		"{movq taut_annotate_1@GOTPCREL(%%rip), %0|mov %0, taut_annotate_1@GOTPCREL[rip]}"
		: "=r"(found));
	return found;
#else
	return taut_annotate_1;
#endif
}

#ifdef __cplusplus
}
#endif

/* The empty statement after the call keeps it from becoming a jump, which would hide where it was made. */
#define TAUT_ANNOTATE(what, name, id, number)                                                                          \
	do {                                                                                                           \
		taut_annotator *taut_annotator_ = taut_find_annotator();                                               \
		if (__builtin_expect(taut_annotator_ != 0, 0)) {                                                       \
			taut_annotator_(what, name, (uint64_t)(id), (double)(number));                                 \
			__asm__ __volatile__("");                                                                      \
		}                                                                                                      \
	} while (0)

#endif
#endif

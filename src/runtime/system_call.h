// System calls made directly: they leave errno alone, are no cancellation points, and reach nobody's wrappers.
#pragma once

#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

// Returns the kernel's result: on failure, an error number negated.
static inline long system_call_6(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
#else
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
			 x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
	return x0;
#endif
}

#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...)                                                              \
	system_call_6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
// Whatever the runtime calls through this must be listed in sandbox.c.
#define system_call(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline uint64_t soft_limit(int resource)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	system_call(SYS_prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur;
}

// Zeroed private memory, or NULL.
static inline void *pages_create(size_t size_bytes)
{
	long start = system_call(SYS_mmap, 0, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return start < 0 ? NULL : (void *)start;
}

static inline void pages_destroy(void *pages, size_t size_bytes)
{
	if (pages)
		system_call(SYS_munmap, pages, size_bytes);
}

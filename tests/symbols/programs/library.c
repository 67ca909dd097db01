// Built in many ways for test_names.c.
#include "probe.h"

#include <pthread.h>
#include <stdlib.h>

static struct {
	int count;
	struct {
		long hits;
		pthread_mutex_t mutex;
	} shards[2][3];
} cache;

__attribute__((noinline)) static const void *return_address(void)
{
	__asm__ volatile("" ::: "memory");
	return __builtin_return_address(0);
}

__attribute__((always_inline)) static inline void inner(struct probe *probe)
{
	probe->inner_line = __LINE__ + 1;
	probe->in_hidden = return_address();
}

__attribute__((always_inline)) static inline void middle(struct probe *probe)
{
	probe->middle_line = __LINE__ + 1;
	inner(probe);
}

// The label is what a compiler would give a specialised copy.
__attribute__((noinline)) static void hidden(struct probe *probe) __asm__("hidden.constprop.0");
static void hidden(struct probe *probe)
{
	probe->hidden_line = __LINE__ + 1;
	middle(probe);
}

void exported(struct probe *probe);
void exported(struct probe *probe)
{
	probe->in_exported = return_address();
	hidden(probe);
	probe->variable = getenv("NO_SUCH_VARIABLE") ? NULL : &cache.shards[1][2].mutex;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
void __exported(struct probe *probe) __attribute__((alias("exported")));

// What a frame costs, with and without the cache, beside libgcc's unwinder on the same stack. Medians of rounds that
// take turns.
#include "base/vec.h"
#include "symbols/binary.h"

#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <time.h>
#include <ucontext.h>

enum {
	DEPTH = 24,
	WALKS = 2000,
	ROUNDS = 21,
};

static struct binary *program;
static uint64_t bias_bytes;
static const char *stack_end;

static bool locate(void *context __attribute__((unused)), uint64_t live_address, struct unwind_code *code)
{
	*code = (struct unwind_code){ binary_unwind_tables(program), live_address - bias_bytes, 0, false };
	return binary_contains(program, code->elf_address);
}

// With no world, libgcc walks.
static double frame_ns(const struct unwind_world *world, const struct unwind_registers *registers)
{
	struct unwind_frame frames[DEPTH];
	void *addresses[DEPTH];
	bool is_whole;
	size_t count = 0;
	clock_t start = clock();
	for (int i = 0; i < WALKS; i++)
		count += world ? unwind_stack(world, registers, frames, DEPTH, &is_whole)
			       : (size_t)backtrace(addresses, DEPTH);
	return (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (double)count;
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

__attribute__((noinline)) static void measure(void)
{
	static struct unwind_cache cache;
	ucontext_t context;
	getcontext(&context);
	struct unwind_registers registers = { .pc_is_return_address = true, .known = UINT32_MAX };
	unsigned sp = unwind_stack_pointer(UNWIND_HOST);
#ifdef __x86_64__
	registers.pc = (uint64_t)context.uc_mcontext.gregs[REG_RIP];
	registers.values[sp] = (uint64_t)context.uc_mcontext.gregs[REG_RSP];
#else
	registers.pc = context.uc_mcontext.pc;
	registers.values[sp] = context.uc_mcontext.sp;
#endif
	const char *stack = (const char *)registers.values[sp]; // NOLINT(performance-no-int-to-ptr)
	struct unwind_world cached = { UNWIND_HOST, locate, NULL, &cache, 0, stack, (size_t)(stack_end - stack), NULL };
	struct unwind_world uncached = cached;
	uncached.cache = NULL;
	const struct unwind_world *worlds[] = { &cached, &uncached, NULL };
	double times[3][ROUNDS];
	for (int i = 0; i < 3 * ROUNDS; i++)
		times[i % 3][i / 3] = frame_ns(worlds[i % 3], &registers);
	for (int i = 0; i < 3; i++)
		qsort(times[i], ROUNDS, sizeof(double), compare_times);
	printf("a frame costs %.0f ns from the cache, %.0f ns without it, and %.0f ns with libgcc\n",
	       times[0][ROUNDS / 2], times[1][ROUNDS / 2], times[2][ROUNDS / 2]);
}

// Each frame saves several registers, as most real ones do.
__attribute__((noinline)) static int descend(int depth) // NOLINT(misc-no-recursion)
{
	static volatile int noise;
	int a = noise;
	int b = noise;
	int c = noise;
	if (depth)
		noise = descend(depth - 1);
	else
		measure();
	noise = a;
	noise = b;
	return noise = c;
}

int main(int count __attribute__((unused)), char **words)
{
	if (binary_open("/proc/self/exe", &program))
		return 1;
	bias_bytes = _r_debug.r_map->l_addr;
	stack_end = (const char *)words;
	return descend(DEPTH);
}

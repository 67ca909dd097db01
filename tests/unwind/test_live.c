// Walks this program's own stacks, and compares them with those of libgcc's unwinder, through backtrace().
#include "symbols/binary.h"
#include "unit.h"

#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
	MAX_FRAMES = 64,
	MAX_MODULES = 32,
	INTERRUPTIONS = 1000,
};

static struct module {
	struct binary *binary;
	uint64_t bias_bytes;
} modules[MAX_MODULES];
static size_t module_count;
static struct unwind_cache cache;
static _Thread_local uint64_t stack_end;
static volatile int walks, wrong_walks, sink;

static int add_module(struct dl_phdr_info *info, size_t size __attribute__((unused)),
		      void *unused __attribute__((unused)))
{
	struct module *module = &modules[module_count++];
	const char *path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
	struct error *error =
		strchr(path, '/') ? binary_open(path, &module->binary) : binary_open_vdso(&module->binary);
	assert_null(error);
	module->bias_bytes = info->dlpi_addr;
	binary_unwind_tables(module->binary);
	return module_count == MAX_MODULES;
}

static bool locate(void *context __attribute__((unused)), uint64_t live_address, struct unwind_code *code)
{
	for (size_t i = 0; i < module_count; i++) {
		code->elf_address = live_address - modules[i].bias_bytes;
		code->tables = binary_unwind_tables(modules[i].binary);
		if (binary_contains(modules[i].binary, code->elf_address))
			return true;
	}
	return false;
}

static void find_stack_end(void)
{
	pthread_attr_t attributes;
	void *start;
	size_t size_bytes;
	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &start, &size_bytes);
	pthread_attr_destroy(&attributes);
	stack_end = (uintptr_t)start + size_bytes;
}

// Through perf's layout, so that the conversion is tested too.
static struct unwind_registers registers_of(const ucontext_t *context)
{
	uint64_t words[33];
#ifdef __x86_64__
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP,
				     REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
	for (int i = 0; i < __builtin_popcountll(unwind_perf_mask(UNWIND_HOST)); i++)
		words[i] = (uint64_t)context->uc_mcontext.gregs[order[i]];
#else
	memcpy(words, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
	words[31] = context->uc_mcontext.sp;
	words[32] = context->uc_mcontext.pc;
#endif
	struct unwind_registers registers;
	unwind_registers_from_perf(&registers, UNWIND_HOST, words);
	return registers;
}

static sigjmp_buf out_of_libgcc;

static void on_fault(int number __attribute__((unused)))
{
	siglongjmp(out_of_libgcc, 1);
}

// Returns 0 if libgcc faults, as it now and then does from an interrupted AArch64 function.
static __attribute__((noinline)) size_t walk_with_libgcc(void **addresses)
{
	struct sigaction before;
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_fault }, &before);
	volatile size_t count = 0;
	if (!sigsetjmp(out_of_libgcc, 1))
		count = (size_t)backtrace(addresses, MAX_FRAMES);
	sigaction(SIGSEGV, &before, NULL);
	return count;
}

// The two walks start in different places, so they are compared from their outer ends.
static void compare_walk(const ucontext_t *context)
{
	void *expected[MAX_FRAMES];
	size_t expected_count = walk_with_libgcc(expected);
	struct unwind_registers registers = registers_of(context);
	uint64_t stack = registers.values[unwind_stack_pointer(UNWIND_HOST)];
	struct unwind_world world = {
		.machine = UNWIND_HOST,
		.locate = locate,
		.cache = walks % 4 == 3 ? NULL : &cache,
		.stack = (const void *)stack, // NOLINT(performance-no-int-to-ptr)
		.stack_bytes = stack_end - stack,
	};
	struct unwind_frame frames[MAX_FRAMES];
	bool is_whole;
	size_t count = unwind_stack(&world, &registers, frames, MAX_FRAMES, &is_whole);
	// libgcc stops at code without rules, such as AArch64's PLT.
	if (!expected_count || (uintptr_t)expected[expected_count - 1] == registers.pc)
		return;
	bool is_right = is_whole && count >= 3 && count <= expected_count;
	for (size_t i = 1; is_right && i < count; i++)
		is_right = (uintptr_t)expected[expected_count - i] - frames[count - i].live_address <= 1;
	wrong_walks += !is_right;
	walks++;
}

__attribute__((noinline)) static void compare_here(void)
{
	ucontext_t context;
	getcontext(&context);
	compare_walk(&context);
	sink++;
}

// A stack that is realigned and also grows needs an expression for its CFA.
__attribute__((noinline)) static void realigned(void (*inner)(void))
{
	_Alignas(128) volatile char aligned[128];
	volatile char *grown = __builtin_alloca((size_t)(sink & 15) + 16);
	aligned[0] = grown[0] = 1;
	inner();
	sink += aligned[0] + grown[0];
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void use_libc(void)
{
	char texts[16][32];
	for (int i = 0; i < 16; i++)
		(void)snprintf(texts[i], sizeof texts[i], "%f", (double)(sink * i % 97));
	qsort(texts, 16, sizeof texts[0], compare_texts);
	sink = (unsigned char)texts[0][0];
}

static void *run_thread(void *unused)
{
	find_stack_end();
	realigned(compare_here);
	return unused;
}

static void expect_right_walks(int count)
{
	assert_true(walks >= count);
	assert_int_equal(wrong_walks, 0);
	walks = 0;
}

TEST(walks_reach_the_first_frame_of_each_thread)
{
	pthread_t thread;
	realigned(compare_here);
	assert_int_equal(pthread_create(&thread, NULL, run_thread, NULL), 0);
	pthread_join(thread, NULL);
	expect_right_walks(2);
}

static void on_timer(int number __attribute__((unused)), siginfo_t *info __attribute__((unused)), void *context)
{
	if (walks < INTERRUPTIONS)
		compare_walk(context);
#ifdef __x86_64__ // Emulation gives AArch64 a way back from handlers that lies in no file.
	if (walks < INTERRUPTIONS)
		compare_here();
#endif
}

TEST(walks_are_right_from_any_instruction_and_through_a_handler)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
	while (walks < INTERRUPTIONS)
		realigned(use_libc);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 0 }, { 0, 0 } }, NULL);
	expect_right_walks(INTERRUPTIONS);
}

int main(void)
{
	void *first;
	backtrace(&first, 1); // Loads libgcc, which a handler must not do.
	dl_iterate_phdr(add_module, NULL);
	find_stack_end();
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(walks_reach_the_first_frame_of_each_thread),
		cmocka_unit_test(walks_are_right_from_any_instruction_and_through_a_handler),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

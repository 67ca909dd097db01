/* Preloaded into a real program, adds the function `injected` to one of its library calls:
 * INJECT=pigz:write:300 costs pigz 300 us per 64 KiB written. FASTER=injected:100 takes it out
 * again, which gives the true answer for a binary that nobody changed. The microseconds added
 * are counted in the 8-byte file injected.count, where there is one. */
#define _GNU_SOURCE
#include "work.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

WORK(injected)

static char chosen_call[32];
static double us_per_byte;
static _Atomic uint64_t *added_us = MAP_FAILED;

__attribute__((constructor)) static void choose(void)
{
	const char *inject = getenv("INJECT");
	char program[32];
	double us;
	if (!inject || sscanf(inject, "%31[^:]:%31[^:]:%lf", program, chosen_call, &us) != 3)
		return;
	if (strcmp(program, program_invocation_short_name) != 0)
		return;
	us_per_byte = us / 65536;
	int file = open("injected.count", O_RDWR);
	if (file < 0)
		return;
	added_us = mmap(NULL, sizeof *added_us, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	close(file);
}

static void add_cost(const char *call, size_t bytes)
{
	/* Calls of a few bytes, such as one for each line, are saved up until their cost can be timed. */
	static _Thread_local double owed_us;
	if (us_per_byte == 0 || strcmp(call, chosen_call) != 0)
		return;
	owed_us += us_per_byte * (double)bytes;
	if (owed_us < 100)
		return;
	double us = owed_us;
	owed_us = 0;
	injected(us);
	if (added_us != MAP_FAILED)
		*added_us += (uint64_t)(us * injected_scale);
}

ssize_t read(int fd, void *buffer, size_t size)
{
	static ssize_t (*next)(int, void *, size_t);
	if (!next)
		next = dlsym(RTLD_NEXT, "read");
	ssize_t got = next(fd, buffer, size);
	if (got > 0)
		add_cost("read", (size_t)got);
	return got;
}

size_t fread(void *buffer, size_t size, size_t count, FILE *file)
{
	static size_t (*next)(void *, size_t, size_t, FILE *);
	if (!next)
		next = dlsym(RTLD_NEXT, "fread");
	size_t got = next(buffer, size, count, file);
	add_cost("fread", got * size);
	return got;
}

ssize_t write(int fd, const void *buffer, size_t size)
{
	static ssize_t (*next)(int, const void *, size_t);
	if (!next)
		next = dlsym(RTLD_NEXT, "write");
	add_cost("write", size);
	return next(fd, buffer, size);
}

size_t fwrite(const void *buffer, size_t size, size_t count, FILE *file)
{
	static size_t (*next)(const void *, size_t, size_t, FILE *);
	if (!next)
		next = dlsym(RTLD_NEXT, "fwrite");
	add_cost("fwrite", count * size);
	return next(buffer, size, count, file);
}

/* glibc defines this name as a macro when optimising. */
#undef fwrite_unlocked
size_t fwrite_unlocked(const void *buffer, size_t size, size_t count, FILE *file)
{
	static size_t (*next)(const void *, size_t, size_t, FILE *);
	if (!next)
		next = dlsym(RTLD_NEXT, "fwrite_unlocked");
	add_cost("fwrite_unlocked", count * size);
	return next(buffer, size, count, file);
}

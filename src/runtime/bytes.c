// The two functions that a compiler may call by itself, kept private to the runtime. A sanitizer's versions would
// report the copying of a stack, with its poisoned gaps, as a fault of the program.
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *restrict to, const void *restrict from, size_t size_bytes);
void *memset(void *to, int byte, size_t size_bytes);

void *memcpy(void *restrict to, const void *restrict from, size_t size_bytes)
{
	size_t done = 0;
	for (; done + 16 <= size_bytes; done += 16)
		__builtin_memcpy((uint8_t *)to + done, (const uint8_t *)from + done, 16);
	for (; done < size_bytes; done++)
		((uint8_t *)to)[done] = ((const uint8_t *)from)[done];
	return to;
}

void *memset(void *to, int byte, size_t size_bytes)
{
	for (size_t done = 0; done < size_bytes; done++)
		((uint8_t *)to)[done] = (uint8_t)byte;
	return to;
}

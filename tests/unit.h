// cmocka, with the headers that it needs first.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

// Starts the definition of a test that needs no state.
#define TEST(name) static void name(void **state __attribute__((unused)))

static inline void assert_contains(const char *text, const char *phrase)
{
	if (!text || !strstr(text, phrase))
		fail_msg("'%s' is not in '%s'", phrase, text ? text : "(nothing)");
}

// Compares a string and frees it.
static inline void assert_owned_equal(char *owned, const char *expected)
{
	assert_string_equal(owned, expected);
	free(owned);
}

// SplitMix64, for property tests that must do the same on every run.
static inline uint64_t next_random(uint64_t *seed)
{
	uint64_t value = *seed += 0x9e3779b97f4a7c15U;
	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
	value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
	return value ^ (value >> 31);
}

// What a recording is to get from a JVM, beyond its samples and waits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	JAVA_DEFAULT_CONTEXTS = 1000000
};

struct java_options {
	bool logs_jit, counts_bytecodes; // Counting spoils what the log would say, so it wins.
	bool omits_hooks;
	int64_t context_limit;
	const char *callback_path; // May be NULL.
	int64_t callback_period_ns;
};

// What each of the JVM's instructions costs on some processor.
#pragma once

#include "format/opcodes.h"

#include <stdbool.h>

struct prices {
	double costs[OPCODE_COUNT]; // In cycles; or in nanoseconds, and then `ns_per_cost` is 1.
	bool is_priced[OPCODE_COUNT];
	double ns_per_cost; // 0 if unknown.
};

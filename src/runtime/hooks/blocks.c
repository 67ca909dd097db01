// The hook of -fsanitize-coverage=trace-pc.
#include "runtime/hooks/hooks.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the compilers chose this name.
void __sanitizer_cov_trace_pc(void);

HOOK void __sanitizer_cov_trace_pc(void)
{
	struct counter *counter = quick_counter();
	if (counter && count_block_quickly(counter, HOOK_PLACE, HOOK_STACK))
		return;
	if (taut_count_block_1)
		taut_count_block_1(HOOK_PLACE, HOOK_STACK);
}
// NOLINTEND(bugprone-reserved-identifier)

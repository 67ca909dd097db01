// The hooks of -finstrument-functions.
#include "runtime/hooks/hooks.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the compilers chose these names.
void __cyg_profile_func_enter(void *function, void *site);
void __cyg_profile_func_exit(void *function, void *site);

void __cyg_profile_func_enter(void *function, void *site)
{
	if (taut_count_enter_1)
		taut_count_enter_1((uintptr_t)function, (uintptr_t)site, HOOK_PLACE, HOOK_STACK);
}

void __cyg_profile_func_exit(void *function, void *site)
{
	if (taut_count_exit_1)
		taut_count_exit_1((uintptr_t)function, (uintptr_t)site, HOOK_PLACE, HOOK_STACK);
}
// NOLINTEND(bugprone-reserved-identifier)

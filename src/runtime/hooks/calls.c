// The hooks of -finstrument-functions.
#include "runtime/hooks/hooks.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the compilers chose these names.
void __cyg_profile_func_enter(void *function, void *site);
void __cyg_profile_func_exit(void *function, void *site);

HOOK void __cyg_profile_func_enter(void *function, void *site)
{
	struct counter *counter = quick_counter();
	if (counter && enter_quickly(counter, (uintptr_t)function, (uintptr_t)site, HOOK_PLACE, HOOK_STACK))
		return;
	if (taut_count_enter_1)
		taut_count_enter_1((uintptr_t)function, (uintptr_t)site, HOOK_PLACE, HOOK_STACK);
}

HOOK void __cyg_profile_func_exit(void *function, void *site)
{
	struct counter *counter = quick_counter();
	if (counter && exit_quickly(counter, (uintptr_t)function, HOOK_PLACE == (uintptr_t)site, HOOK_STACK))
		return;
	if (taut_count_exit_1)
		taut_count_exit_1((uintptr_t)function, (uintptr_t)site, HOOK_PLACE, HOOK_STACK);
}
// NOLINTEND(bugprone-reserved-identifier)

#include "runtime/real.h"

#include "runtime/text.h"

#include <dlfcn.h>

// The linker defines these for a section whose name is an identifier.
extern struct real_function first_function[] __asm__("__start_taut_real") __attribute__((visibility("hidden")));
extern struct real_function end_of_functions[] __asm__("__stop_taut_real") __attribute__((visibility("hidden")));

// Before glibc 2.36, dlsym(RTLD_NEXT) gives the oldest version of a symbol. Asking for the current version outright
// would pass over a sanitizer's wrapper, which has none.
static void *current_version(void *address, const char *name)
{
#if defined(__x86_64__)
	const char *version = NULL;
	if (text_after(name, "pthread_cond_") && !text_after(name, "pthread_cond_clockwait"))
		version = "GLIBC_2.3.2";
	else if (text_after(name, "posix_spawn") && !text_after(name, "posix_spawnattr"))
		version = "GLIBC_2.15";
	if (version && address == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
		return dlvsym(RTLD_NEXT, name, version);
#endif
	(void)name;
	return address;
}

void *real_resolve(struct real_function *function)
{
	void *address = dlsym(RTLD_NEXT, function->name);
	if (!address)
		dlerror(); // The program must not find our failure there.
	return function->address = current_version(address, function->name);
}

void real_resolve_all(void)
{
	for (struct real_function *function = first_function; function < end_of_functions; function++)
		real_resolve(function);
}

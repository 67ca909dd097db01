#include "runtime/real.h"

#include "runtime/text.h"

#include <dlfcn.h>

// The linker defines these for a section whose name is an identifier.
extern struct real_function first_function[] __asm__("__start_taut_real") __attribute__((visibility("hidden")));
extern struct real_function end_of_functions[] __asm__("__stop_taut_real") __attribute__((visibility("hidden")));

// NULL for a function that has never changed.
static const char *current_version(const char *name)
{
#if defined(__x86_64__)
	if (text_after(name, "pthread_cond_") && !text_after(name, "pthread_cond_clockwait"))
		return "GLIBC_2.3.2";
	if (text_after(name, "posix_spawn") && !text_after(name, "posix_spawnattr"))
		return "GLIBC_2.15";
#endif
	return text_after(name, "pthread_kill") ? "GLIBC_2.34" : NULL;
}

// dlsym(RTLD_NEXT) gives the oldest version of a symbol before glibc 2.36, and the current one since. Asking for a
// version outright would pass over a sanitizer's wrapper, which has none.
void *real_resolve(struct real_function *function)
{
	void *address = dlsym(RTLD_NEXT, function->name);
	const char *version = current_version(function->name);
	if (version) {
		void *first = dlvsym(RTLD_NEXT, function->name, FIRST_VERSION);
		void *current = dlvsym(RTLD_NEXT, function->name, version) ?: first;
		if (address == first || address == current)
			address = function->wants_first_version ? first : current;
	}
	if (!address || version)
		dlerror(); // The program must not find our failure there.
	return function->address = address;
}

void real_resolve_all(void)
{
	for (struct real_function *function = first_function; function < end_of_functions; function++)
		real_resolve(function);
}

// libtaut-mpi.so, which is preloaded into whatever an MPI launcher starts. It knows no MPI's types. At a function's
// first call it finds the library that the program meant, and from then on passes the call to the wrappers that were
// built for that library or, if there are none, straight to it.
//
// Fortran's bindings call the C functions by their PMPI_ names, so those are caught too.
#include "runtime/mpi/binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
	NO_LIBRARY_ERROR = 16 // Any code but 0 is a failure.
};

#define AS_NAME(name, argument_count) [ROUTINE_##name] = "PMPI_" #name,
static const char *const profiling_names[ROUTINE_COUNT] = { TAUT_ROUTINES(AS_NAME) };

// By whether the call was made by its PMPI_ name.
static void *_Atomic targets[2][ROUTINE_COUNT];
static void *real_functions[ROUTINE_COUNT];
static void *wrappers[ROUTINE_COUNT];
static pthread_once_t once = PTHREAD_ONCE_INIT;

static struct link_map *module_of(const void *address)
{
	Dl_info info;
	struct link_map *module = NULL;
	return address && dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) ? module : NULL;
}

// A library that was opened with RTLD_LOCAL, as Python does, is not among those that RTLD_NEXT searches.
static void *find_next(const char *name)
{
	void *address = dlsym(RTLD_NEXT, name);
	for (struct link_map *module = module_of(targets)->l_next; module && !address; module = module->l_next) {
		void *handle = dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD);
		address = handle ? dlsym(handle, name) : NULL;
		if (handle)
			dlclose(handle);
	}
	dlerror(); // The program must not find our failures there.
	return address;
}

static const char *soname_of(const struct link_map *library)
{
	const char *strings = NULL;
	const ElfW(Dyn) *soname = NULL;
	for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++) {
		strings = entry->d_tag == DT_STRTAB ? (const char *)entry->d_un.d_ptr : strings;
		soname = entry->d_tag == DT_SONAME ? entry : soname;
	}
	return strings && soname ? strings + soname->d_un.d_val : "";
}

// Libraries of one soname have one ABI.
static void load_wrappers(void)
{
	struct link_map *library = module_of(find_next("PMPI_Init"));
	if (!library)
		return;
	const char *own_path = module_of(targets)->l_name;
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%.*s/" MPI_WRAPPERS_PREFIX "%s", (int)(strrchr(own_path, '/') - own_path),
		 own_path, soname_of(library));
	void *handle = dlopen(path, RTLD_NOW);
	__typeof__(taut_mpi_bind) *bind = handle ? (__typeof__(bind))dlsym(handle, "taut_mpi_bind") : NULL;
	for (int routine = 1; bind && routine < ROUTINE_COUNT; routine++)
		real_functions[routine] = find_next(profiling_names[routine]);
	if (bind)
		bind(real_functions, wrappers);
	else
		taut_mpi_note_unwrapped(*soname_of(library) ? soname_of(library) : library->l_name);
	dlerror();
}

static int fail(void)
{
	return NO_LIBRARY_ERROR;
}

static __attribute__((noinline)) void *find_target(enum routine routine, bool is_profiling)
{
	int program_errno = errno;
	pthread_once(&once, load_wrappers);
	void *target = find_next(profiling_names[routine] + !is_profiling);
	// Another tool's wrapper gets the call first, and comes back by the PMPI_ name.
	if (real_functions[routine] && module_of(target) == module_of(real_functions[routine]))
		target = wrappers[routine];
	errno = program_errno;
	if (!target)
		return (void *)fail;
	targets[is_profiling][routine] = target;
	return target;
}

// Every argument is a pointer or an integer, so each travels in one word. The call is the function's last deed, and so
// the wrapper returns straight to the program.
// clang-format off
#define LIST_0(X, none)  none
#define LIST_1(X, none)  X(a)
#define LIST_2(X, none)  LIST_1(X, none), X(b)
#define LIST_3(X, none)  LIST_2(X, none), X(c)
#define LIST_4(X, none)  LIST_3(X, none), X(d)
#define LIST_5(X, none)  LIST_4(X, none), X(e)
#define LIST_6(X, none)  LIST_5(X, none), X(f)
#define LIST_7(X, none)  LIST_6(X, none), X(g)
#define LIST_8(X, none)  LIST_7(X, none), X(h)
#define LIST_9(X, none)  LIST_8(X, none), X(i)
#define LIST_10(X, none) LIST_9(X, none), X(j)
#define LIST_12(X, none) LIST_10(X, none), X(k), X(l)
// clang-format on
#define PARAMETER(name) long name
#define ARGUMENT(name) name

#define ENTRY(symbol, routine, is_profiling, LIST)                                                                     \
	__attribute__((visibility("default"))) int symbol(LIST(PARAMETER, void));                                      \
	int symbol(LIST(PARAMETER, void))                                                                              \
	{                                                                                                              \
		void *target = targets[is_profiling][routine];                                                         \
		target = target ?: find_target(routine, is_profiling);                                                 \
		return ((__typeof__(&(symbol)))target)(LIST(ARGUMENT, ));                                              \
	}
#define AS_ENTRIES(name, argument_count)                                                                               \
	ENTRY(MPI_##name, ROUTINE_##name, false, LIST_##argument_count)                                                \
	ENTRY(PMPI_##name, ROUTINE_##name, true, LIST_##argument_count)
TAUT_ROUTINES(AS_ENTRIES)

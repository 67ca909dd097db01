#include "runtime/tasks/provider.h"

#include "runtime/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>

enum {
	INDEX_SHIFT = 56,
	NO_COPY = 0xff,
};

// A module, by its place in the order of loading.
struct module {
	uint64_t address; // To look for; with 0, the one at `place` is wanted.
	size_t place, passed;
	const char *path;
};

static size_t first_module_count;

__attribute__((constructor)) static void count_first_modules(void)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		first_module_count++;
}

static int visit(struct dl_phdr_info *info, size_t size_bytes, void *context)
{
	(void)size_bytes;
	struct module *module = context;
	bool is_it = !module->address && module->passed == module->place;
	for (const ElfW(Phdr) *part = info->dlpi_phdr; module->address && part < info->dlpi_phdr + info->dlpi_phnum;
	     part++)
		is_it |= part->p_type == PT_LOAD && module->address - info->dlpi_addr - part->p_vaddr < part->p_memsz;
	if (is_it) {
		module->place = module->passed;
		module->path = info->dlpi_name;
	}
	module->passed++;
	return is_it;
}

// `path` stays NULL if there is none.
static struct module find_module(uint64_t address, size_t place)
{
	struct module module = { .address = address, .place = place };
	dl_iterate_phdr(visit, &module);
	return module;
}

// What a module that came by dlopen finds among its own dependencies.
static void *find_beside(struct module module, const char *name)
{
	void *handle =
		module.path && module.place >= first_module_count ? dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	void *function = handle ? dlsym(handle, name) : NULL;
	if (handle)
		REAL(dlclose)(handle);
	return function;
}

static const struct provider *provider_of(const struct library *library, void *mark, bool is_global)
{
	struct provider *copies = library->providers->copies, *end = copies + PROVIDER_MAX_COPIES;
	// Pairs with the release below.
	for (struct provider *copy = copies; mark && copy < end; copy++)
		if (atomic_load_explicit(&copy->mark, memory_order_acquire) == mark)
			return copy;
	if (!mark)
		return NULL;
	void *scope = is_global ? RTLD_NEXT
				: dlopen(find_module((uintptr_t)mark, 0).path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
	for (struct provider *copy = copies; scope && copy < end; copy++) {
		void *owner = NULL;
		// Relaxed: threads that share a slot write the same values to it.
		if (!__atomic_compare_exchange_n(&copy->functions[0], &owner, mark, false, __ATOMIC_RELAXED,
						 __ATOMIC_RELAXED) &&
		    owner != mark)
			continue;
		for (size_t i = 1; i < library->count; i++) {
			const struct provided *wanted = &library->functions[i];
			void *function = wanted->version ? dlvsym(scope, wanted->name, wanted->version) : NULL;
			__atomic_store_n(&copy->functions[i], function ?: dlsym(scope, wanted->name), __ATOMIC_RELAXED);
		}
		atomic_store_explicit(&copy->mark, mark, memory_order_release);
		return copy;
	}
	return copies;
}

// The loader looks in the global scope first, as it stood when the caller was loaded, and then among its dependencies.
static const struct provider *find_linked(const struct library *library, uint64_t address)
{
	const char *name = library->functions[0].name;
	void *global = dlsym(RTLD_NEXT, name);
	size_t global_place = global ? find_module((uintptr_t)global, 0).place : SIZE_MAX;
	if (global_place < first_module_count) {
		const struct provider *sole = provider_of(library, global, true);
		atomic_store_explicit(&library->providers->sole, sole, memory_order_release);
		return sole;
	}
	struct module caller = find_module(address, 0);
	return provider_of(library, global_place < caller.place ? global : find_beside(caller, name), false);
}

static const struct provider *find_any(const struct library *library)
{
	void *mark = NULL;
	struct module module;
	for (size_t place = first_module_count; !mark && (module = find_module(0, place)).path; place++)
		mark = find_beside(module, library->functions[0].name);
	return provider_of(library, mark, false);
}

const struct provider *provider_search(const struct library *library, uint64_t address, const struct provider **latest)
{
	struct providers *providers = library->providers;
	_Atomic uint64_t *slot = &providers->cache[(address * 0x9e3779b97f4a7c15U >> 40) % PROVIDER_CACHE_SLOTS];
	// Pairs with the release below.
	uint64_t entry = atomic_load_explicit(slot, memory_order_acquire), number = entry >> INDEX_SHIFT;
	if (number && entry % (UINT64_C(1) << INDEX_SHIFT) == address && (number != NO_COPY || *latest))
		return number == NO_COPY ? *latest : (*latest = &providers->copies[number - 1]);
	int program_errno = errno;
	const struct provider *linked = find_linked(library, address);
	number = linked ? (uint64_t)(linked - providers->copies) + 1 : NO_COPY;
	atomic_store_explicit(slot, address | number << INDEX_SHIFT, memory_order_release);
	*latest = linked ?: *latest ?: find_any(library);
	dlerror(); // The program must not find our failures there.
	errno = program_errno;
	return *latest;
}

// Rewrites the JVM's table of imported functions, before it has started a thread.
#include "runtime/jvm/sync.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static uintptr_t dynamic_entry(const struct link_map *library, int64_t tag)
{
	const ElfW(Dyn) *entry = library->l_ld;
	while (entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// The page stays writable: without RELRO it was so, and holds variables.
static void replace_in(const struct link_map *library, int64_t table_tag, int64_t size_tag, const char *name,
		       void *function)
{
	const ElfW(Sym) *symbols = (void *)dynamic_entry(library, DT_SYMTAB);
	const char *names = (char *)dynamic_entry(library, DT_STRTAB);
	const ElfW(Rela) *first = (void *)dynamic_entry(library, table_tag);
	size_t count = dynamic_entry(library, size_tag) / sizeof *first, page_bytes = (size_t)getpagesize();
	if (!symbols || !names || !first)
		return;
	// Those that name no symbol come first, and are nearly all.
	for (size_t i = table_tag == DT_RELA ? dynamic_entry(library, DT_RELACOUNT) : 0; i < count; i++) {
		if (strcmp(names + symbols[ELF64_R_SYM(first[i].r_info)].st_name, name) != 0)
			continue;
		uintptr_t slot = library->l_addr + first[i].r_offset;
		if (mprotect((void *)(slot - slot % page_bytes), page_bytes, PROT_READ | PROT_WRITE) == 0)
			*(void **)slot = function;
	}
}

void imports_replace(const char *name, void *function)
{
	struct link_map *library = NULL;
	if (!function || dlinfo(agent.library, RTLD_DI_LINKMAP, (void *)&library) != 0)
		return;
	replace_in(library, DT_JMPREL, DT_PLTRELSZ, name, function);
	replace_in(library, DT_RELA, DT_RELASZ, name, function);
}

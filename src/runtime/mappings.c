// dlopen cannot be wrapped, since it searches the paths of whoever calls it. A new library is noticed instead when a
// sample or a wait falls in it.
#include "runtime/mappings.h"

#include "runtime/sampler.h"
#include "runtime/system_call.h"
#include "runtime/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum {
	KNOWN_SLOTS = 1024,
	PATH_BYTES = 1024,
};

// Hashes of the libraries recorded so far. One that is pushed out is merely recorded again.
static _Atomic uint64_t known[KNOWN_SLOTS];

static bool is_new(const struct link_map *library)
{
	uint64_t hash = bytes_hash(library->l_addr + 1, library->l_name, text_length(library->l_name, PATH_BYTES));
	// Relaxed: at worst two threads both record it.
	return atomic_exchange_explicit(&known[(hash >> 32) % KNOWN_SLOTS], hash, memory_order_relaxed) != hash;
}

static void find_path(const struct link_map *library, char *buffer)
{
	struct text path = text_over(buffer, PATH_BYTES);
	const char *name = library->l_name;
	if (!*name) {
		long length = system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", buffer, PATH_BYTES - 1);
		buffer[length > 0 ? length : 0] = '\0';
		if (length > 0)
			return;
		name = (const char *)getauxval(AT_EXECFN) ?: "";
	}
	if (text_after(name, "linux-vdso.so")) {
		name = "[vdso]";
	} else if (*name != '/' && system_call(SYS_getcwd, buffer, PATH_BYTES) > 0) {
		path.length = text_length(buffer, PATH_BYTES - 1);
		text_add(&path, "/");
	}
	text_add(&path, name);
}

static __attribute__((noinline)) void record_library(struct thread *thread, const struct link_map *library,
						     const ElfW(Phdr) * segments, size_t count)
{
	// Static, because the stack may be tiny. A thread that finds it in use leaves its library for the next time.
	static char path[PATH_BYTES];
	static atomic_flag is_in_use;
	if (atomic_flag_test_and_set(&is_in_use))
		return;
	if (is_new(library)) {
		find_path(library, path);
		struct stat status = { 0 };
		system_call(SYS_newfstatat, AT_FDCWD, path, &status, 0);
		for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
			if (segment->p_type != PT_LOAD)
				continue;
			uint64_t slack_bytes = segment->p_vaddr % 4096;
			struct event_mapping mapping = { .size_bytes = segment->p_memsz + slack_bytes,
							 .offset_bytes = segment->p_offset - slack_bytes,
							 .device = status.st_dev,
							 .inode = status.st_ino,
							 .is_executable = (segment->p_flags & PF_X) != 0 };
			struct event event = { .kind = EVENT_MAPPING,
					       .object = library->l_addr + segment->p_vaddr - slack_bytes };
			events_add_named(thread, event, &mapping, sizeof mapping, path);
		}
	}
	atomic_flag_clear(&is_in_use);
}

static void record_by_header(struct thread *thread, const struct link_map *library, const ElfW(Ehdr) * header)
{
	if (header && text_after((const char *)header->e_ident, ELFMAG) && header->e_phoff < 1024)
		record_library(thread, library, (const void *)((const char *)header + header->e_phoff),
			       header->e_phnum);
}

void mappings_record_all(struct thread *thread)
{
	if (!sampler_is_wanted())
		return;
	const struct link_map *program = _r_debug.r_map;
	record_library(thread, program, (const void *)getauxval(AT_PHDR), getauxval(AT_PHNUM));
	for (const struct link_map *library = program->l_next; library; library = library->l_next) {
		Dl_info info;
		if (dladdr(library->l_ld, &info))
			record_by_header(thread, library, info.dli_fbase);
	}
}

void mappings_record_new(struct thread *thread, uint64_t address)
{
#if __GLIBC_PREREQ(2, 35)
	struct dl_find_object found;
	if (sampler_is_wanted() && _dl_find_object((void *)address, &found) == 0 && *found.dlfo_link_map->l_name)
		record_by_header(thread, found.dlfo_link_map, found.dlfo_map_start);
#else
	(void)thread, (void)address;
#endif
}

void mappings_record_shared(struct thread *thread, const void *start, struct event_mapping mapping)
{
	mapping.is_shared = true;
	if (!mapping.inode)
		mapping.inode = process_take_number();
	events_add_named(thread, (struct event){ .kind = EVENT_MAPPING, .object = (uintptr_t)start }, &mapping,
			 sizeof mapping, "/dev/zero (deleted)");
}

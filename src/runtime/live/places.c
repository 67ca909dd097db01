// The loader knows each library's unwinding tables, and tells them without taking a lock. That needs glibc 2.35.
#include "runtime/live/places.h"

#include "runtime/counting/counter.h"
#include "runtime/live/ledger.h"
#include "runtime/live/other_stack.h"
#include "runtime/live/tables.h"
#include "runtime/real.h"
#include "runtime/registers.h"
#include "runtime/sampler.h"
#include "runtime/system_call.h"
#include "unwind/tables.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

enum {
	MAX_LIBRARIES = 128,
	MAX_FRAMES = 1024,
	WALK_STACK_BYTES = 6144, // What a walk needs of the stack, with room to spare.
};

struct library {
	uintptr_t start, bias;
	int file; // In the plan, or -1.
	struct unwind_tables tables;
};

// What one walk at a time may use.
struct workspace {
	uint32_t unload_count, cache_key, library_count;
	struct library libraries[MAX_LIBRARIES];
	struct unwind_cache cache;
};

static int planned_file(const char *path)
{
	struct stat status = { 0 };
	if (system_call(SYS_newfstatat, AT_FDCWD, *path ? path : "/proc/self/exe", &status, 0) != 0)
		return -1;
	const struct live_file *files = board()->plan.files;
	for (int i = 0; i < LIVE_FILES; i++)
		if (files[i].inode == status.st_ino && files[i].device == status.st_dev)
			return i;
	return -1;
}

// NULL if the address is in no library, or there is no room for another.
static const struct library *find_library(struct workspace *workspace, uint64_t address)
{
#if __GLIBC_PREREQ(2, 35)
	struct dl_find_object found;
	if (_dl_find_object((void *)address, &found) != 0)
		return NULL;
	struct library *library = workspace->libraries;
	for (; library < workspace->libraries + workspace->library_count; library++)
		if (library->start == (uintptr_t)found.dlfo_map_start)
			return library;
	if (workspace->library_count == MAX_LIBRARIES)
		return NULL;
	workspace->library_count++;
	uintptr_t bias = found.dlfo_link_map->l_addr, end = (uintptr_t)found.dlfo_map_end;
	*library = (struct library){ (uintptr_t)found.dlfo_map_start, bias,
				     .file = planned_file(found.dlfo_link_map->l_name) };
	uintptr_t at = (uintptr_t)found.dlfo_eh_frame;
	struct unwind_section header = { (const void *)at, end - at, .elf_address = at - bias };
	uint64_t frames;
	if (at > library->start && at < end && unwind_header_target(&header, &frames) && frames + bias < end) {
		library->tables.header = header;
		library->tables.eh_frame = (struct unwind_section){ (const void *)(frames + bias), end - frames - bias,
								    .elf_address = frames };
	}
	return library;
#else
	(void)workspace, (void)address;
	return NULL;
#endif
}

static live_places look_up(const struct library *library, uint64_t address)
{
	const struct live_plan *plan = &board()->plan;
	if (!library || library->file < 0)
		return 0;
	address -= library->bias;
	uint32_t count = plan->range_count;
	for (uint32_t low = 0, high = count < LIVE_RANGES ? count : LIVE_RANGES; low < high;) {
		uint32_t middle = (low + high) / 2;
		const struct live_range *range = &plan->ranges[middle];
		if (range->file != library->file ? range->file < library->file : range->end <= address)
			low = middle + 1;
		else if (range->file != library->file || range->start > address)
			high = middle;
		else
			return range->places;
	}
	return 0;
}

// Returns the index of a workspace that is now the caller's, or -1.
static int take_workspace(void)
{
	for (int i = 0; i < WORKSPACE_COUNT; i++) {
		if (atomic_flag_test_and_set(&live_tables->is_workspace_taken[i]))
			continue;
		struct workspace *workspace = live_tables->workspaces[i] ?: pages_create(sizeof *workspace);
		if (!(live_tables->workspaces[i] = workspace))
			return -1; // It stays taken, so that nobody tries it again.
		uint32_t unload_count = live_tables->unload_count;
		if (workspace->unload_count != unload_count || workspace->library_count == MAX_LIBRARIES) {
			workspace->unload_count = unload_count;
			workspace->library_count = 0;
			workspace->cache_key++;
		}
		return i;
	}
	return -1;
}

live_places places_at(uint64_t address)
{
	volatile uint64_t *entry = &live_tables->known[live_hash(address, KNOWN_BITS)];
	uint64_t known = *entry;
	if (known >> LIVE_PLACES == address)
		return (live_places)known;
	int index = take_workspace();
	if (index < 0)
		return 0;
	live_places places = look_up(find_library(live_tables->workspaces[index], address), address);
	atomic_flag_clear(&live_tables->is_workspace_taken[index]);
	*entry = address << LIVE_PLACES | places;
	return places;
}

static bool locate(void *workspace, uint64_t live_address, struct unwind_code *code)
{
	const struct library *library = find_library(workspace, live_address);
	if (library)
		*code = (struct unwind_code){ &library->tables, live_address - library->bias,
					      look_up(library, live_address), false };
	return true;
}

static __attribute__((noinline)) live_places walk(const struct thread *thread, uint64_t pc,
						  const struct event_registers *saved)
{
	int index = take_workspace();
	if (index < 0)
		return 0;
	struct workspace *workspace = live_tables->workspaces[index];
	struct unwind_registers registers = { .pc = pc, .known = (uint32_t)saved->known };
	__builtin_memcpy(registers.values, saved->values, sizeof registers.values);
	uintptr_t start = saved->values[DWARF_STACK_POINTER];
	// Away from the thread's stack, only the page that is in use is sure to be there.
	struct unwind_world world = { .machine = UNWIND_HOST,
				      .locate = locate,
				      .context = workspace,
				      .cache = &workspace->cache,
				      .cache_key = workspace->cache_key,
				      .stack = (const void *)start,
				      .stack_bytes = thread_owns_stack(thread, start) ? thread->stack_top - start
										      : -start % SMALLEST_PAGE_BYTES };
	struct unwind_walk state;
	unwind_walk_init(&state, &world, &registers);
	live_places places = 0;
	struct unwind_frame frame;
	for (int depth = 0; depth < MAX_FRAMES && unwind_walk_step(&state, &frame); depth++)
		places |= frame.tag;
	atomic_flag_clear(&live_tables->is_workspace_taken[index]);
	return places;
}

static bool has_room(uintptr_t bottom, size_t size_bytes)
{
	uintptr_t free_bytes = stack_pointer() - bottom;
	return free_bytes < size_bytes && free_bytes > WALK_STACK_BYTES;
}

struct interruption {
	const struct thread *thread;
	const ucontext_t *context;
	live_places places;
};

static __attribute__((noinline)) void walk_interrupted(void *argument)
{
	struct interruption *interruption = argument;
	struct event_registers registers = { 0 };
	uint64_t pc = registers_of_context(&registers, interruption->context);
	interruption->places = walk(interruption->thread, pc, &registers);
}

// Rust gives each thread a signal stack that is too small for a walk. The runtime's own then lies idle.
live_places places_interrupted(const struct thread *thread, const ucontext_t *context)
{
	struct interruption interruption = { thread, context, 0 };
	char *ours = thread->timer.signal_stack;
	if (has_room((uintptr_t)context->uc_stack.ss_sp, context->uc_stack.ss_size) ||
	    has_room(thread->stack_bottom, thread->stack_top - thread->stack_bottom))
		walk_interrupted(&interruption);
	else if (ours && context->uc_stack.ss_sp != ours)
		call_on_stack(&interruption, walk_interrupted, ours + SIGNAL_STACK_BYTES);
	return interruption.places & board()->plan.code_places;
}

static __attribute__((noinline)) live_places walk_from_here(const struct thread *thread)
{
	struct event_registers registers = { 0 };
	live_places places = walk(thread, registers_save(&registers), &registers);
	__asm__ volatile(""); // No tail call: the walk starts in this frame.
	return places;
}

live_places places_of_caller(const struct thread *thread, uint64_t site)
{
	bool can_walk = has_room(thread->stack_bottom, thread->stack_top - thread->stack_bottom);
	return (can_walk ? walk_from_here(thread) : places_at(site - 1)) & board()->plan.code_places;
}

// What is known of a library's addresses must not be applied to the next one that is loaded there.
WRAPPER int dlclose(void *library)
{
	int result = REAL(dlclose)(library);
	counter_after_unload();
	if (process.is_live) {
		live_tables->unload_count++;
		for (size_t i = 0; i < 1 << KNOWN_BITS; i++)
			live_tables->known[i] = 0;
	}
	return result;
}

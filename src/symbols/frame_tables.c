// Finds what the unwinder needs in a binary.
#include "base/memory.h"
#include "symbols/go_table.h"
#include "symbols/image.h"
#include "symbols/symbol_table.h"

#include <string.h>

static struct unwind_section section_over(struct cursor bytes, uint64_t elf_address)
{
	return (struct unwind_section){ .bytes = bytes.next,
					.size_bytes = bytes.left_bytes,
					.elf_address = elf_address };
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct unwind_index_entry *)a)->start, ((const struct unwind_index_entry *)b)->start);
}

static void build_index(struct unwind_section *section, index_vec *index)
{
	struct unwind_index_entry entry;
	for (uint64_t offset_bytes = 0; unwind_index_next(section, &offset_bytes, &entry);)
		vec_push(index, entry);
	vec_sort(index, compare_starts);
	section->index = index->items;
	section->index_count = index->count;
}

static void find_eh_frame(struct binary *binary)
{
	struct unwind_tables *tables = &binary->tables;
	const GElf_Phdr *segment = image_segment(binary, PT_GNU_EH_FRAME);
	uint64_t elf_address;
	if (segment && segment->p_filesz)
		tables->header = section_over(image_bytes_at(binary, segment->p_vaddr), segment->p_vaddr);
	if (unwind_header_target(&tables->header, &elf_address)) {
		tables->eh_frame = section_over(image_bytes_at(binary, elf_address), elf_address);
		return;
	}
	GElf_Shdr header;
	Elf_Scn *section = image_section(binary, ".eh_frame", &header);
	if (section) {
		tables->eh_frame = section_over(image_section_bytes(section), header.sh_addr);
		build_index(&tables->eh_frame, &binary->eh_frame_index);
	}
}

static void find_debug_frame(struct binary *binary)
{
	Elf_Scn *section = image_section(binary, ".debug_frame", NULL);
	// Go before 1.19 compresses in the older manner. A section that is already inflated is left as it is.
	if (!section && (section = image_section(binary, ".zdebug_frame", NULL)))
		elf_compress_gnu(section, 0, 0);
	binary->tables.debug_frame = section_over(image_section_bytes(section), 0);
	binary->tables.debug_frame.is_debug_frame = true;
	build_index(&binary->tables.debug_frame, &binary->debug_frame_index);
}

// The dynamic loader's entry, under which constructors run, has no rules.
static void add_entry_root(struct binary *binary)
{
	enum {
		MAX_ENTRY_BYTES = 128
	};
	struct unwind_range root = { binary->header.e_entry, binary->header.e_entry };
	if (!root.start || !binary->tables.eh_frame.bytes || binary->is_go || image_segment(binary, PT_INTERP))
		return;
	struct unwind_range unused;
	while (root.end - root.start < MAX_ENTRY_BYTES && !unwind_function_range(&binary->tables, root.end, &unused))
		root.end += 4;
	vec_push(&binary->roots, root);
}

// These begin a goroutine or a thread, or have switched stacks, so that no caller lies above them.
static void add_go_roots(struct binary *binary)
{
	static const char *const names[] = { "goexit", "mstart", "rt0_go", "mcall", "morestack", "systemstack" };
	static const char package[] = "runtime.";
	struct go_table table;
	struct go_function function;
	if (!go_table_init(&table, binary))
		return;
	for (size_t i = 0; go_table_function(&table, i, &function); i++) {
		if (strncmp(function.name, package, strlen(package)) != 0)
			continue;
		for (size_t n = 0; n < COUNT_OF(names); n++)
			if (strcmp(function.name + strlen(package), names[n]) == 0)
				vec_push(&binary->roots, function.range);
	}
}

const struct unwind_tables *binary_unwind_tables(struct binary *binary)
{
	if (binary->has_tables)
		return &binary->tables;
	binary->has_tables = true;
	find_eh_frame(binary);
	find_debug_frame(binary);
	add_entry_root(binary);
	add_go_roots(binary);
	binary->tables.roots = binary->roots.items;
	binary->tables.root_count = binary->roots.count;
	if (binary->header.e_machine == EM_AARCH64 && strcmp(binary->path, VDSO_PATH) == 0)
		binary->tables.signal_return = symbol_table_address(binary, "__kernel_rt_sigreturn");
	return &binary->tables;
}

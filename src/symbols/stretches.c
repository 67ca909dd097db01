#include "symbols/stretches.h"

#include "symbols/debug_file.h"
#include "symbols/debug_info.h"

struct walk {
	VEC(struct symbols_address) cuts; // A stretch lies between each and the next.
	stretch_visitor *visit;
	void *context;
};

static void cut(struct walk *walk, uint64_t elf_address)
{
	vec_push(&walk->cuts, (struct symbols_address){ .elf_address = elf_address });
}

static void cut_at_functions(struct walk *walk, struct binary *binary)
{
	const struct unwind_tables *tables = binary_unwind_tables(binary);
	struct unwind_index_entry entry;
	struct unwind_range range;
	for (uint64_t offset_bytes = 0; unwind_index_next(&tables->eh_frame, &offset_bytes, &entry);) {
		cut(walk, entry.start);
		if (unwind_function_range(tables, entry.start, &range))
			cut(walk, range.end);
	}
}

// An inlined call begins and ends where a line does.
static void cut_at_lines(struct walk *walk, const struct binary *file)
{
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	Dwarf_Lines *lines;
	size_t count;
	Dwarf_CU *unit = NULL;
	for (Dwarf_Off at = 0; dwarf && dwarf_next_lines(dwarf, at, &at, &unit, NULL, NULL, &lines, &count) == 0;) {
		Dwarf_Addr address;
		for (size_t i = 0; i < count; i++)
			if (dwarf_lineaddr(dwarf_onesrcline(lines, i), &address) == 0)
				cut(walk, address);
	}
	dwarf_end(dwarf);
}

static int compare_cuts(const void *a, const void *b)
{
	return COMPARE(((const struct symbols_address *)a)->elf_address,
		       ((const struct symbols_address *)b)->elf_address);
}

static void pass_on(void *context, const struct record *record)
{
	const struct walk *walk = context;
	if (record->kind == RECORD_SYMBOL)
		walk->visit(walk->context, walk->cuts.items[record->symbol.frame].elf_address,
			    walk->cuts.items[record->symbol.frame + 1].elf_address, &record->symbol);
}

enum naming symbols_each_stretch(const struct symbols_request *request, stretch_visitor *visit, void *context)
{
	struct walk walk = { .visit = visit, .context = context };
	cut_at_functions(&walk, request->binary);
	// The very file that will name the stretches, or a whole function would get its first line.
	struct debug_file found = debug_file_find(request, request->binary, request->binary->build_id, true);
	cut_at_lines(&walk, found.binary && !found.skips_lines ? found.binary : request->binary);
	binary_close(found.binary);

	vec_sort(&walk.cuts, compare_cuts);
	uint32_t count = 0;
	vec_each(each, &walk.cuts) {
		if (count && each->elf_address == walk.cuts.items[count - 1].elf_address)
			continue;
		walk.cuts.items[count] = (struct symbols_address){ count, each->elf_address };
		count++;
	}
	struct symbols_request naming = *request;
	naming.frames = walk.cuts.items;
	naming.frame_count = count ? count - 1 : 0;
	naming.put = pass_on;
	naming.context = &walk;
	enum naming source = symbols_name(&naming);
	vec_deinit(&walk.cuts);
	return source;
}

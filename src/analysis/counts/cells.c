#include "analysis/counts/parts.h"

#include <string.h>

struct cell counted_place(const struct counting *counting, uint32_t frame)
{
	const struct frame *at = &counting->model->code.frames.items[frame];
	if (!at->file || !at->line)
		return cell_absent();
	return cell_text(string_set_format(&counting->answer->texts, "%s:%u", path_leaf(at->file), at->line));
}

int counted_frames_compare(const struct counting *counting, uint32_t first, uint32_t second)
{
	const struct frame *a = &counting->model->code.frames.items[first],
			   *b = &counting->model->code.frames.items[second];
	int order = strcmp(a->file ?: "", b->file ?: "") ?: COMPARE(a->line, b->line);
	order = order ?: strcmp(counted_name(counting, a->function), counted_name(counting, b->function));
	return order ?: COMPARE(a->address, b->address);
}

struct tally_cells tally_cells(const struct counting *counting, struct tally tally)
{
	const struct tally *whole = &counting->tree.nodes.items[0].total;
	struct tally_cells cells = { 0 };
	if (whole->blocks)
		cells.blocks = cell_count(tally.blocks);
	if (whole->bytecodes)
		cells.bytecodes = cell_count(tally.bytecodes);
	if (counting->question.tree.prices)
		cells.cost = cell_real(tally.cost);
	if (counting->model->counts.has_times)
		cells.time = cell_time(tally.time_ns);
	return cells;
}

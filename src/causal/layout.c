#include "causal/layout.h"

#include "base/memory.h"

#include <sys/stat.h>

// Where an extent begins or ends.
struct border {
	uint64_t address;
	uint16_t file;
	uint8_t bit;
	int8_t step;
};

void layout_init(struct layout *layout, const struct model *model)
{
	*layout = (struct layout){ model, .plan = must_calloc(1, sizeof *layout->plan) };
}

void layout_deinit(struct layout *layout)
{
	vec_deinit(&layout->borders);
	free(layout->plan);
}

bool layout_add(struct layout *layout, live_places place, struct extent extent)
{
	struct stat status;
	if (!extent.module || stat(layout->model->code.modules.items[extent.module].path, &status) != 0)
		return false;
	struct live_file *files = layout->plan->files;
	uint16_t file = 0;
	while (file < layout->file_count && (files[file].inode != status.st_ino || files[file].device != status.st_dev))
		file++;
	if (file == LIVE_FILES)
		return false;
	files[file] = (struct live_file){ status.st_dev, status.st_ino };
	layout->file_count = MAX(layout->file_count, file + 1U);
	vec_push(&layout->borders, (struct border){ extent.start, file, (uint8_t)__builtin_ctz(place), 1 });
	vec_push(&layout->borders, (struct border){ extent.end, file, (uint8_t)__builtin_ctz(place), -1 });
	return true;
}

static int compare_borders(const void *left, const void *right)
{
	const struct border *a = left;
	const struct border *b = right;
	return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->address, b->address);
}

bool layout_finish(struct layout *layout)
{
	struct live_plan *plan = layout->plan;
	vec_sort(&layout->borders, compare_borders);
	int depths[LIVE_PLACES] = { 0 };
	for (size_t i = 0; i + 1 < layout->borders.count; i++) {
		const struct border *border = &layout->borders.items[i];
		depths[border->bit] += border->step;
		struct live_range range = { border->address, border[1].address, border->file, 0 };
		for (int bit = 0; bit < LIVE_PLACES; bit++)
			range.places |= (depths[bit] > 0) << bit;
		if (!range.places || range.start == range.end)
			continue;
		if (plan->range_count == LIVE_RANGES)
			return false;
		plan->ranges[plan->range_count++] = range;
	}
	return true;
}

#include "runtime/tasks/tbb_ranges.h"

#include "runtime/text.h"

enum {
	TASK_BYTES = 64, // The range is the first member after the base class.
};

struct type_info {
	const void *table;
	const char *name; // Mangled; with a star before it if the type is local.
};

static const char *after_any(const char *text, const char *const *prefixes)
{
	for (; text && *prefixes; prefixes++)
		if (text_after(text, *prefixes))
			return text_after(text, *prefixes);
	return NULL;
}

static bool contains(const char *text, const char *part)
{
	while (*text && !text_after(text, part))
		text++;
	return *text;
}

// int and unsigned; long, long long and their unsigned forms.
static uint8_t integer_bytes(char code)
{
	return code == 'i' || code == 'j' ? 4 : code == 'l' || code == 'm' || code == 'x' || code == 'y' ? 8 : 0;
}

struct tbb_range_layout tbb_range_layout(const void *type_info)
{
	static const char *const spaces[] = { "N3tbb6detail2d1", "*N3tbb6detail2d1", NULL };
	static const char *const loops[] = { "9start_forI", "12start_reduceI", "26start_deterministic_reduceI", NULL };
	static const char *const ranges[TBB_MAX_DIMENSIONS] = { "NS1_13blocked_rangeI", "NS1_15blocked_range2dI",
								"NS1_15blocked_range3dI" };
	const char *name = type_info ? ((const struct type_info *)type_info)->name : NULL;
	const char *range = after_any(after_any(name, spaces), loops);
	struct tbb_range_layout layout = { .is_loop = range,
					   .splits_fully = range && contains(range, "18simple_partitioner") };
	for (uint8_t count = 1; range && count <= TBB_MAX_DIMENSIONS; count++) {
		const char *indexes = text_after(range, ranges[count - 1]);
		uint8_t known = 0;
		while (indexes && known < count && (layout.index_bytes[known] = integer_bytes(indexes[known])))
			known++;
		layout.dimensions = known == count ? count : layout.dimensions;
	}
	return layout;
}

// Each dimension is its end, its beginning, and a size_t for its grain.
void tbb_range_measure(const struct tbb_range_layout *layout, const void *task, uint64_t *size, uint64_t *grain)
{
	*size = *grain = layout->splits_fully || layout->dimensions;
	const char *next = (const char *)task + TASK_BYTES;
	for (unsigned i = 0; !layout->splits_fully && i < layout->dimensions; i++) {
		const uint32_t *narrow = (const uint32_t *)next;
		const uint64_t *wide = (const uint64_t *)next;
		*size *= layout->index_bytes[i] == sizeof *narrow ? narrow[0] - narrow[1] : wide[0] - wide[1];
		next += (size_t)2 * layout->index_bytes[i];
		*grain *= *(const size_t *)next;
		next += sizeof(size_t);
	}
}

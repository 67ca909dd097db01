#include "serve/strip.h"

#include "analysis/pictures/activity.h"
#include "base/memory.h"

#include <math.h>

enum {
	USUAL_WIDTH = 1000,
	LEVELS = 15,
	MAX_RUN = 127,
	CHOSEN = 128
};

enum activity activity_of(const struct thread *thread, const struct span *span)
{
	static const enum activity activities[MEASURE_COUNT] = {
		[MEASURE_RUNNING] = ACTIVITY_RUNNING, [MEASURE_RUNNABLE] = ACTIVITY_RUNNABLE,
		[MEASURE_LOCK] = ACTIVITY_LOCK,       [MEASURE_THREAD] = ACTIVITY_WAITING,
		[MEASURE_OUTSIDE] = ACTIVITY_OUTSIDE, [MEASURE_UNEXPLAINED] = ACTIVITY_UNEXPLAINED,
	};
	return activities[span_measure(thread, span)];
}

struct ruler ruler_of_request(struct request *request)
{
	const struct page_selection *selection = &request->selection;
	size_t width = (size_t)request_integer(request, "width", USUAL_WIDTH, 1, MAX_WIDTH);
	return (struct ruler){ (double)selection->from_ns,
			       (double)(selection->to_ns - selection->from_ns) / (double)width, width };
}

void ruler_write(const struct ruler *ruler, yajl_gen json)
{
	json_real(json, "from_ns", ruler->from_ns);
	json_real(json, "to_ns", round(ruler_ns(ruler, (double)ruler->width)));
	json_integer(json, "width", (int64_t)ruler->width);
}

void strip_init(struct strip *strip, const struct ruler *ruler)
{
	*strip = (struct strip){ ruler, must_calloc(ruler->width, sizeof *strip->pixels) };
}

void strip_deinit(struct strip *strip)
{
	free(strip->pixels);
}

void strip_add(struct strip *strip, double from_ns, double to_ns, enum activity activity, double weight)
{
	const struct ruler *ruler = strip->ruler;
	double left = MAX((from_ns - ruler->from_ns) / ruler->pixel_ns, 0);
	double right = MIN((to_ns - ruler->from_ns) / ruler->pixel_ns, (double)ruler->width);
	if (left >= right)
		return;
	for (size_t x = (size_t)left; (double)x < right; x++)
		strip->pixels[x].shares[activity] +=
			(float)(weight * (MIN(right, (double)x + 1) - MAX(left, (double)x)));
}

// Rounding the running total keeps a full pixel full. The briefest time on a core still shows.
static uint32_t pack(const struct pixel *pixel)
{
	uint32_t packed = pixel->is_chosen ? (uint32_t)CHOSEN << 24 : 0;
	float total = 0;
	int least = pixel->shares[ACTIVITY_RUNNING] > 0;
	for (int activity = 0, used = 0; activity < ACTIVITY_COUNT; activity++) {
		total += pixel->shares[activity];
		int level = (int)(total * LEVELS + 0.5F);
		level = CLAMP(level, MAX(used, least), LEVELS);
		packed |= (uint32_t)(level - used) << 4 * activity;
		used = level;
	}
	return packed;
}

void strip_write(const struct strip *strip, yajl_gen json, const char *key)
{
	uint8_t *bytes = must_calloc(strip->ruler->width, 4);
	size_t size_bytes = 0;
	uint32_t last = 0;
	for (size_t x = 0; x < strip->ruler->width; x++) {
		uint32_t packed = pack(&strip->pixels[x]);
		if (!x || packed != last || (bytes[size_bytes - 1] & MAX_RUN) == MAX_RUN)
			for (int shift = 0; shift < 32; shift += 8)
				bytes[size_bytes++] = (uint8_t)(packed >> shift);
		bytes[size_bytes - 1]++;
		last = packed;
	}
	json_bytes(json, key, bytes, size_bytes);
	free(bytes);
}

void runs_write(const uint32_t *numbers, size_t width, yajl_gen json, const char *key)
{
	json_array(json, key);
	for (size_t first = 0, end = 0; first < width; first = end) {
		while (end < width && numbers[end] == numbers[first])
			end++;
		json_integer(json, NULL, numbers[first]);
		json_integer(json, NULL, (int64_t)(end - first));
	}
	json_end_array(json);
}

size_t count_items_onward(const void *items, size_t count, size_t item_bytes, size_t known, int64_t time_ns)
{
	if (known == count)
		return count;
	const char *bytes = items;
	size_t step = 1;
	for (; step < count - known && item_time_ns(bytes + (known + step - 1) * item_bytes) <= time_ns; step *= 8)
		known += step;
	return known + count_items_until(bytes + known * item_bytes, MIN(step, count - known), item_bytes, time_ns);
}

static int compare_running(const void *left, const void *right, void *model)
{
	const struct thread *threads = ((const struct model *)model)->threads.items;
	uint32_t a = *(const uint32_t *)left;
	uint32_t b = *(const uint32_t *)right;
	int order = COMPARE(threads[b].state_ns[STATE_RUNNING], threads[a].state_ns[STATE_RUNNING]);
	return order ? order : COMPARE(a, b);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void busiest_threads(const struct request *request, size_t most, u32_vec *threads)
{
	for (uint32_t number = 1; number < request->model->threads.count; number++)
		if (request->selection.threads[number])
			vec_push(threads, number);
	if (threads->count <= most)
		return;
	qsort_r(threads->items, threads->count, sizeof *threads->items, compare_running, (void *)request->model);
	threads->count = most;
	vec_sort(threads, compare_numbers);
}

// One row of a timeline, summed to the pixel.
#pragma once

#include "serve/request.h"

// In the order in which the page stacks them, from the bottom.
enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_RUNNABLE,
	ACTIVITY_LOCK,
	ACTIVITY_UNEXPLAINED,
	ACTIVITY_OUTSIDE,
	ACTIVITY_WAITING, // For another thread, but not for a lock.
	ACTIVITY_COUNT
};

enum activity activity_of(const struct thread *thread, const struct span *span);

enum {
	MAX_WIDTH = 8192,
	MAX_PIXELS = 1 << 22 // In all the rows of one answer.
};

// Lays a stretch of time over a row of pixels.
struct ruler {
	double from_ns, pixel_ns;
	size_t width;
};

// For the selected time and the parameter "width".
struct ruler ruler_of_request(struct request *request);
// Writes "from_ns", "to_ns" and "width".
void ruler_write(const struct ruler *ruler, yajl_gen json);

static inline double ruler_ns(const struct ruler *ruler, double x)
{
	return ruler->from_ns + x * ruler->pixel_ns;
}

static inline int64_t ruler_middle_ns(const struct ruler *ruler, size_t x)
{
	return (int64_t)ruler_ns(ruler, (double)x + 0.5);
}

struct pixel {
	float shares[ACTIVITY_COUNT]; // Of the pixel's time.
	bool is_chosen;               // In the selected function.
};

struct strip {
	const struct ruler *ruler;
	struct pixel *pixels;
};

void strip_init(struct strip *strip, const struct ruler *ruler);
void strip_deinit(struct strip *strip);

void strip_add(struct strip *strip, double from_ns, double to_ns, enum activity activity, double weight);

// Four bytes for each run of equal pixels: the six shares in fifteenths, low half of each byte first; then the run's
// length, plus 128 if it is chosen.
void strip_write(const struct strip *strip, yajl_gen json, const char *key);

// Writes a number for each pixel as an array of pairs: the number, and how many pixels in a row have it.
void runs_write(const uint32_t *numbers, size_t width, yajl_gen json, const char *key);

// Like count_until(), where at least `known` items are known to come at or before the time. It costs the logarithm of
// the distance from there, so that a walk along a row does not grow with the trace.
#define count_onward(vec, known, time_ns)                                                                              \
	count_items_onward((vec)->items, (vec)->count, sizeof *(vec)->items, known, time_ns)
size_t count_items_onward(const void *items, size_t count, size_t item_bytes, size_t known, int64_t time_ns);

// Appends at most `most` of the selected threads, those that ran longest, in the order of their numbers.
void busiest_threads(const struct request *request, size_t most, u32_vec *threads);

#include "record/runtime/ticks.h"

#include "format/shared_memory.h"
#include "record/clock.h"
#include "record/proc.h"

#include <string.h>

enum {
	TRIES = 5,
	FIRST_BASELINE_NS = 30000,
	// Over less than this, the error of one reading would bend the line more than drift does.
	SHORTEST_BASELINE_NS = 200000,
};

struct reading {
	uint64_t ticks;
	int64_t ns;
};

// Of a few tries, the one that was least disturbed.
static struct reading read_both(void)
{
	struct reading best = { 0 };
	uint64_t best_width = UINT64_MAX;
	for (int i = 0; i < TRIES; i++) {
		uint64_t before = counter_ticks();
		int64_t ns = clock_monotonic_ns();
		uint64_t width = counter_ticks() - before;
		if (width < best_width) {
			best_width = width;
			best = (struct reading){ before + width / 2, ns };
		}
	}
	return best;
}

static void aim(struct ticks *ticks, struct reading target)
{
	ticks->ns_per_tick = (double)(target.ns - ticks->anchor_ns) / (double)(target.ticks - ticks->anchor_ticks);
}

void ticks_init(struct ticks *ticks)
{
	char *source = proc_read(NULL, "/sys/devices/system/clocksource/clocksource0/current_clocksource");
	bool is_trusted = source && (strcmp(source, "tsc\n") == 0 || strcmp(source, "arch_sys_counter\n") == 0);
	free(source);
	*ticks = (struct ticks){ .uses_counter = is_trusted, .ns_per_tick = 1 };
	if (!is_trusted) {
		ticks->anchor_ticks = (uint64_t)(ticks->anchor_ns = clock_monotonic_ns());
		return;
	}
	struct reading first = read_both(), second = first;
	while (second.ns - first.ns < FIRST_BASELINE_NS || second.ticks == first.ticks)
		second = read_both();
	ticks->anchor_ticks = first.ticks;
	ticks->anchor_ns = first.ns;
	aim(ticks, second);
}

void ticks_correct(struct ticks *ticks, int64_t from_ns)
{
	if (!ticks->uses_counter)
		return;
	struct reading now = read_both();
	if (now.ns - from_ns < SHORTEST_BASELINE_NS)
		return;
	uint64_t turn_ticks =
		ticks->anchor_ticks + (uint64_t)((double)(from_ns - ticks->anchor_ns) / ticks->ns_per_tick);
	if (from_ns > ticks->anchor_ns && turn_ticks < now.ticks) {
		ticks->anchor_ticks = turn_ticks;
		ticks->anchor_ns = from_ns;
	}
	aim(ticks, now);
}

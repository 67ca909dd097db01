#include "causal/windows.h"

#include "record/clock.h"

#include <linux/sched.h>
#include <math.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SETTLING_NS (35.0 * MILLISECOND_NS)
#define SHORTEST_NS (100.0 * MILLISECOND_NS)
#define LONGEST_PERIOD_NS (60.0 * SECOND_NS)
#define CENSUS_NS (500.0 * MICROSECOND_NS)
#define WATCH_NS (50 * MILLISECOND_NS)
#define SLICE_NS (100 * MICROSECOND_NS)

enum {
	SETTLING_VISITS = 1,
	SETTLING_STRETCH = 3, // Delays make settling at most this many times longer.
	FEWEST_VISITS = 3,
	LOOKS = 250,  // In a stretch's length, while waiting for a visit.
	PATIENCE = 4, // Lengths, after which a stretch does without a visit.
};

static double visits_between(const struct windows *windows, const struct reading *from, const struct reading *to,
			     size_t index)
{
	const struct gauge *gauge = &windows->gauges->all[index];
	return gauge->name ? (double)(to->counts[index] - from->counts[index]) / gauge->units_per_visit : 0;
}

// The rarest of the gauges that moved, since the others then move often enough. The regular event is only a guess.
static bool choose_lead(struct windows *windows, const struct reading *from, const struct reading *to)
{
	double fewest = INFINITY;
	for (size_t i = 0; i < GAUGE_COUNT; i++) {
		double visits = visits_between(windows, from, to, i);
		if (visits >= 2 && visits < fewest && (i != BEAT_GAUGE || isinf(fewest))) {
			fewest = visits;
			windows->lead = i;
		}
	}
	if (isfinite(fewest))
		windows->period_ns =
			fmin((double)(to->moment.time_ns - from->moment.time_ns) / fewest, LONGEST_PERIOD_NS);
	return isfinite(fewest);
}

// When the program keeps every core busy, taut would see a visit only at the next tick. From Linux 6.12 on, a thread
// that asks for short slices gets a core as it wakes; earlier kernels ignore the request.
static void ask_for_short_slices(void)
{
	struct {
		uint32_t size_bytes, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attributes; // The kernel's sched_attr, whose header clashes with glibc's.
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER ||
	    attributes.nice < 0)
		return;
	attributes.runtime_ns = SLICE_NS;
	// Later runs of the program must not inherit it. This would also undo a raised priority.
	attributes.flags |= SCHED_FLAG_RESET_ON_FORK;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

bool windows_await_progress(struct windows *windows, int64_t patience_ns)
{
	struct rig *rig = windows->rig;
	struct reading from = gauges_read(windows->gauges, rig), to = from;
	int64_t until_ns = from.moment.time_ns + patience_ns;
	bool has_moved = false;
	ask_for_short_slices();
	while (to.moment.time_ns < until_ns) {
		// A baseline, so that the runtime learns meanwhile what its samples show.
		rig_begin(rig, (struct treatment){ 0 }, 2 * WATCH_NS);
		if (!rig_wait_until(rig, to.moment.time_ns + WATCH_NS))
			return false;
		struct reading last = to;
		to = gauges_read(windows->gauges, rig);
		for (size_t i = 0; !has_moved && i < GAUGE_COUNT; i++)
			has_moved = visits_between(windows, &last, &to, i) > 0;
		if (!has_moved)
			from = to;
		if (choose_lead(windows, &from, &to))
			return true;
	}
	return false;
}

// Looks at the counters at random moments, if they need it.
static bool pass_time(struct windows *windows, double length_ns, struct census *census)
{
	int64_t until_ns = clock_monotonic_ns() + (int64_t)length_ns;
	for (int64_t now_ns; census && (now_ns = clock_monotonic_ns()) < until_ns;) {
		int64_t next_ns = now_ns + (int64_t)(2 * CENSUS_NS * erand48(windows->seed));
		if (!rig_wait_until(windows->rig, MIN(next_ns, until_ns)))
			return false;
		if (next_ns < until_ns)
			gauges_take_census(windows->gauges, windows->rig, census);
	}
	return rig_wait_until(windows->rig, until_ns);
}

static bool await_visit(struct windows *windows, double length_ns, struct census *census)
{
	uint64_t count = gauge_count(windows->gauges, windows->rig, windows->lead);
	for (int look = 0; look < PATIENCE * LOOKS; look++) {
		if (!pass_time(windows, length_ns / LOOKS, census))
			return false;
		if (gauge_count(windows->gauges, windows->rig, windows->lead) != count)
			break;
	}
	return true;
}

// Queues fill and drain on the program's clock, which delays hold back.
static bool settle(struct windows *windows, double length_ns)
{
	struct moment from = rig_now(windows->rig);
	if (!pass_time(windows, length_ns, NULL))
		return false;
	double share = fmin(delay_share(from, rig_now(windows->rig)), 1 - 1.0 / SETTLING_STRETCH);
	return pass_time(windows, SETTLING_NS / (1 - share) - length_ns, NULL);
}

bool windows_measure(struct windows *windows, struct treatment treatment)
{
	struct rig *rig = windows->rig;
	// Lengths vary, so as to keep no step with the program.
	double length_ns =
		fmax(SHORTEST_NS, FEWEST_VISITS * windows->period_ns) * (0.85 + 0.3 * erand48(windows->seed));
	double settling_ns = fmax(SETTLING_NS, SETTLING_VISITS * windows->period_ns);
	struct census census = { 0 }, *wanted = gauges_need_census(windows->gauges) ? &census : NULL;
	int64_t longest_ns = (int64_t)(settling_ns + 4 * PATIENCE * length_ns) + SECOND_NS;
	int64_t began_ns = clock_monotonic_ns();
	rig_begin(rig, treatment, longest_ns);
	if (!settle(windows, settling_ns))
		return false;
	int64_t stolen_ns = rig_stolen_ns(rig);
	if (!await_visit(windows, length_ns, NULL))
		return false;
	struct reading from = gauges_read(windows->gauges, rig);
	if (!pass_time(windows, length_ns, wanted) || !await_visit(windows, length_ns, wanted))
		return false;
	struct reading to = gauges_read(windows->gauges, rig);
	if (to.moment.time_ns > began_ns + longest_ns) // Someone stopped taut, and the trial ran out.
		return true;

	struct logbook *logbook = windows->logbook;
	struct record record = { .kind = RECORD_EXPERIMENT };
	record.experiment = rig_describe(rig, treatment, from.moment, to.moment, logbook->began_ns);
	record.experiment.series = logbook->outcome->series;
	record.experiment.stolen_ns = rig_stolen_ns(rig) - stolen_ns;
	logbook_put(logbook, &record);
	gauges_log(windows->gauges, &from, &to, &census, logbook);
	logbook_flush(logbook);
	if (!treatment.target && !choose_lead(windows, &from, &to))
		windows->period_ns = fmin(fmax(2 * windows->period_ns, SHORTEST_NS / 2), LONGEST_PERIOD_NS);
	return true;
}

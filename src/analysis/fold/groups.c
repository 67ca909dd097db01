#include "analysis/fold/groups.h"

#include "base/percentile.h"

#include <math.h>

// Lengths are counted in steps of this ratio. A group reaches from a peak to where the count has fallen to EDGE_SHARE
// of it, but at most MAX_REACH steps either way: a factor of 1.5.
#define STEP_RATIO 1.03
#define EDGE_SHARE 0.04
#define LEAST_GROUP_SHARE 0.03
// Where waits are left out, the largest group must hold this many times as many instances.
#define WAITLESS_GAIN 1.6
#define ALIKE_RATIO 1.5
#define LEAST_PREEMPTION_NS 400000

enum {
	STEP_COUNT = 1400, // Past MAX_TIME_NS.
	MAX_REACH = 14,
	SMOOTHING = 2,
	MAX_GROUPS = 8,
	LEAST_PAIRS = 20,
};

const struct span *waiting_span(const struct thread *thread, const struct span *span)
{
	span -= span->state == STATE_RUNNABLE && span != thread->spans.items;
	return span->state == STATE_WAITING ? span : NULL;
}

struct stopwatch stopwatch_start(const struct grouping *grouping, const struct instance *instance)
{
	return (struct stopwatch){ grouping, instance->thread, thread_span_at(instance->thread, instance->from_ns),
				   .time_ns = instance->from_ns };
}

// The timer sampler knows for how long a thread was preempted between two samples. Where it cannot tell when, the model
// spreads that thinly, also over instances that were not preempted at all.
bool stopwatch_is_running(const struct stopwatch *stopwatch)
{
	const struct span *span = stopwatch->span;
	if (waiting_span(stopwatch->thread, span))
		return !stopwatch->grouping->omits_waits;
	return span->state == STATE_RUNNING ||
	       (stopwatch->grouping->model->sampler == SAMPLER_TIMER &&
		span_end_ns(stopwatch->thread, span) - span->from_ns < LEAST_PREEMPTION_NS);
}

double stopwatch_read(struct stopwatch *stopwatch, int64_t time_ns)
{
	for (;; stopwatch->span++) {
		bool is_reached =
			stopwatch->span == vec_last(&stopwatch->thread->spans) || stopwatch->span[1].from_ns > time_ns;
		int64_t end_ns = is_reached ? time_ns : stopwatch->span[1].from_ns;
		int64_t counted_ns = stopwatch_is_running(stopwatch) ? end_ns - stopwatch->time_ns : 0;
		bool is_preempted =
			stopwatch->span->state == STATE_RUNNABLE && !waiting_span(stopwatch->thread, stopwatch->span);
		stopwatch->counted_ns += counted_ns;
		stopwatch->preempted_ns += is_preempted ? counted_ns : 0;
		stopwatch->time_ns = end_ns;
		if (is_reached)
			return (double)stopwatch->counted_ns;
	}
}

// In a virtual machine a sample can take several percent of a short instance, and more than the recorder could see.
// So instances with one are compared with their neighbours that have none.
static double measure_sample_cost(const struct grouping *grouping)
{
	double_vec excesses = { 0 };
	for (size_t i = 1; i < grouping->instances.count; i++) {
		const struct instance *own = &grouping->instances.items[i], *before = own - 1;
		if (own->thread == before->thread && own->sample_count + before->sample_count == 1 &&
		    fmax(own->length_ns, before->length_ns) < ALIKE_RATIO * fmin(own->length_ns, before->length_ns))
			vec_push(&excesses, (own->length_ns - before->length_ns) * (own->sample_count ? 1 : -1));
	}
	numbers_sort(&excesses);
	double cost_ns = excesses.count < LEAST_PAIRS ? (double)grouping->model->sample_cost_ns
						      : fmax(percentile_of_sorted(&excesses, 0.5), 0);
	vec_deinit(&excesses);
	return cost_ns;
}

static void measure(struct grouping *grouping)
{
	vec_each(instance, &grouping->instances) {
		struct stopwatch stopwatch = stopwatch_start(grouping, instance);
		instance->length_ns = stopwatch_read(&stopwatch, instance->to_ns);
		instance->preempted_ns = (double)stopwatch.preempted_ns;
	}
	grouping->sample_cost_ns = measure_sample_cost(grouping);
	vec_each(instance, &grouping->instances)
		instance->length_ns = fmax(instance->length_ns - grouping->sample_cost_ns * instance->sample_count, 1);
}

struct histogram {
	double counts[STEP_COUNT], heights[STEP_COUNT];
	bool is_taken[STEP_COUNT];
};

static double step_ns(int step)
{
	return pow(STEP_RATIO, step - SMOOTHING);
}

// The last step of the peak's group in one direction. That is also the floor of a valley before another peak.
static int find_edge(const struct histogram *histogram, int peak, int direction)
{
	const double *heights = histogram->heights;
	int lowest = peak;
	int at = peak;
	for (int next = at + direction; abs(next - peak) <= MAX_REACH && next >= 0 && next < STEP_COUNT;
	     at = next, next += direction) {
		if (histogram->is_taken[next] || heights[next] < EDGE_SHARE * heights[peak])
			break;
		if (heights[next] > 3 * heights[lowest] + 2)
			return lowest;
		lowest = heights[next] < heights[lowest] ? next : lowest;
	}
	return at;
}

// The free step with the most time around it, or 0.
static int find_peak(const struct histogram *histogram)
{
	int peak = 0;
	double most_ns = 0;
	for (int step = 1; step < STEP_COUNT; step++) {
		// A few instances that were held up for long are outliers, however much time they take.
		bool is_common = histogram->heights[step] >= FOLD_LEAST_INSTANCES / 4.0 && histogram->counts[step] > 0;
		if (is_common && !histogram->is_taken[step] && histogram->heights[step] * step_ns(step) > most_ns) {
			most_ns = histogram->heights[step] * step_ns(step);
			peak = step;
		}
	}
	return peak;
}

static int by_total(const void *a, const void *b)
{
	const struct group *first = a, *second = b;
	return COMPARE(second->total_ns - second->preempted_ns, first->total_ns - first->preempted_ns);
}

// A group that is long only because it was preempted consists of outliers too.
static void keep_notable(struct grouping *grouping)
{
	vec_sort(&grouping->groups, by_total);
	struct group *first = grouping->groups.items;
	size_t count = 0;
	vec_each(group, &grouping->groups) {
		bool is_large = group->total_ns >= LEAST_GROUP_SHARE * first->total_ns;
		if (!count || (count < MAX_GROUPS && is_large && group->preempted_ns < group->total_ns / 2))
			first[count++] = *group;
	}
	grouping->groups.count = count;
}

static void find_groups(struct grouping *grouping)
{
	struct histogram histogram = { 0 };
	vec_each(instance, &grouping->instances) {
		int step = SMOOTHING + (int)(log(instance->length_ns) / log(STEP_RATIO));
		histogram.counts[step]++;
		for (int near = step - SMOOTHING; near <= step + SMOOTHING; near++)
			histogram.heights[near]++;
	}
	grouping->groups.count = 0;
	for (int peak, tries = 0; tries < 4 * MAX_GROUPS && (peak = find_peak(&histogram)); tries++) {
		int first = find_edge(&histogram, peak, -1);
		int last = find_edge(&histogram, peak, 1);
		for (int step = first; step <= last; step++)
			histogram.is_taken[step] = true;
		struct group group = { .least_ns = step_ns(first), .limit_ns = step_ns(last + 1) };
		vec_each(instance, &grouping->instances) {
			if (!group_has(&group, instance))
				continue;
			group.count++;
			group.total_ns += instance->length_ns;
			group.preempted_ns += instance->preempted_ns;
		}
		if (group.count >= FOLD_LEAST_INSTANCES)
			vec_push(&grouping->groups, group);
	}
	keep_notable(grouping);
}

// Returns the size of the first group.
static double regroup(struct grouping *grouping, bool omits_waits)
{
	grouping->omits_waits = omits_waits;
	measure(grouping);
	find_groups(grouping);
	return grouping->groups.count ? (double)grouping->groups.items->count : 0;
}

void grouping_init(struct grouping *grouping, const struct model *model, instance_vec instances)
{
	*grouping = (struct grouping){ .model = model, .instances = instances };
	double count = regroup(grouping, false);
	if (WAITLESS_GAIN * count < (double)instances.count && regroup(grouping, true) <= WAITLESS_GAIN * count)
		regroup(grouping, false);
}

void grouping_deinit(struct grouping *grouping)
{
	vec_deinit(&grouping->instances);
	vec_deinit(&grouping->groups);
}

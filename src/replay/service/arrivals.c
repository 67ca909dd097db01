// Chooses a time for each arrival that queued while the server was busy. Those that the server waited for show what
// kind of client sent them: one on a schedule, one that waits for each reply, or one that sends at random.
#include "base/duration.h"
#include "base/percentile.h"
#include "replay/service/steps.h"

#include <math.h>

enum {
	MIN_SEEN = 3,
	// Over this many requests, a client without a clock strays four times as far as over one.
	LONG_LAG = 16,
	SWEEPS = 100
};
// As a share of the period: how far from its schedule a regular client strays.
#define REGULAR 0.25

// The arrivals of one client, in order.
struct stream {
	struct service *service;
	struct arrival **items;
	size_t count;
	u32_vec seen; // Indexes.
};

struct rhythm {
	double period_ns;
	double usual_ns, most_ns; // How far half of the arrivals, and three quarters, stray from it.
};

static struct stream stream_over(struct service *service, struct arrival **items, size_t count)
{
	struct stream stream = { service, items, count, { 0 } };
	for (uint32_t i = 0; i < count; i++)
		if (items[i]->basis == BASIS_SEEN)
			vec_push(&stream.seen, i);
	return stream;
}

static void place(struct arrival *arrival, enum basis basis, double at_ns, double early_ns, double late_ns)
{
	if (arrival->basis == BASIS_SEEN)
		return;
	double times_ns[RULES_COUNT] = { [RULES_LIKELY] = at_ns, [RULES_TIGHT] = early_ns, [RULES_LOOSE] = late_ns };
	for (int rules = 0; rules < RULES_COUNT; rules++)
		arrival->at_ns[rules] = CLAMP(llround(times_ns[rules]), arrival->earliest_ns, arrival->latest_ns);
	arrival->basis = (uint8_t)basis;
}

static double gap_ns(const struct stream *stream, uint32_t from, uint32_t to)
{
	return (double)(stream->items[to]->latest_ns - stream->items[from]->latest_ns);
}

// Compares each seen arrival with the one `lag` seen arrivals before it.
static struct rhythm find_rhythm(const struct stream *stream, size_t lag)
{
	const uint32_t *seen = stream->seen.items;
	double_vec numbers = { 0 };
	for (size_t i = lag; i < stream->seen.count; i++)
		vec_push(&numbers, gap_ns(stream, seen[i - lag], seen[i]) / (seen[i] - seen[i - lag]));
	numbers_sort(&numbers);
	double period_ns = percentile_of_sorted(&numbers, 0.5);
	numbers.count = 0;
	for (size_t i = lag; i < stream->seen.count; i++)
		vec_push(&numbers,
			 fabs(gap_ns(stream, seen[i - lag], seen[i]) - period_ns * (seen[i] - seen[i - lag])));
	numbers_sort(&numbers);
	struct rhythm rhythm = { period_ns, percentile_of_sorted(&numbers, 0.5), percentile_of_sorted(&numbers, 0.75) };
	vec_deinit(&numbers);
	return rhythm;
}

// When the arrival was due, between the seen ones around it. `*next` is the first of those that is not before it.
static double scheduled_ns(const struct stream *stream, double period_ns, uint32_t index, size_t *next)
{
	while (*next < stream->seen.count && stream->seen.items[*next] < index)
		++*next;
	uint32_t from = stream->seen.items[*next ? *next - 1 : 0];
	if (*next && *next < stream->seen.count)
		period_ns = gap_ns(stream, from, stream->seen.items[*next]) / (stream->seen.items[*next] - from);
	return (double)stream->items[from]->latest_ns + period_ns * ((double)index - from);
}

// A burst looks regular too, but is read before its schedule says that it came.
static bool is_regular(const struct stream *stream, struct rhythm rhythm)
{
	if (stream->seen.count < MIN_SEEN || !(rhythm.most_ns < REGULAR * rhythm.period_ns))
		return false;
	size_t early = 0;
	size_t next = 0;
	for (uint32_t i = 0; i < stream->count; i++)
		early += scheduled_ns(stream, rhythm.period_ns, i, &next) - (double)stream->items[i]->latest_ns >
			 REGULAR * rhythm.period_ns;
	return 10 * early <= stream->count;
}

// With constant work, a client that waits for each reply is regular as well; but it drifts, having no clock.
static bool keeps_time(const struct stream *stream, struct rhythm rhythm)
{
	size_t lag = CLAMP(stream->seen.count / 3, 1, LONG_LAG);
	return find_rhythm(stream, lag).usual_ns <= 2 * rhythm.usual_ns + MICROSECOND_NS;
}

static void place_on_schedule(const struct stream *stream, struct rhythm rhythm)
{
	size_t next = 0;
	for (uint32_t i = 0; i < stream->count; i++) {
		double at_ns = scheduled_ns(stream, rhythm.period_ns, i, &next);
		place(stream->items[i], BASIS_SCHEDULE, at_ns, at_ns - rhythm.most_ns, at_ns + rhythm.most_ns);
	}
}

static double next_fraction(uint64_t *seed)
{
	return (double)(map_hash(++*seed, 0) >> 11) * 0x1p-53;
}

// Given their number, random arrivals are as likely to be at any times that keep their order and their bounds. Drawing
// each again and again between its neighbours comes to one such choice. Even gaps would hide the bursts that make
// queues.
static void place_by_chance(const struct stream *stream)
{
	uint64_t seed = 0;
	for (int sweep = 0; sweep < SWEEPS; sweep++) {
		for (size_t i = 0; i < stream->count; i++) {
			struct arrival *arrival = stream->items[i];
			if (arrival->basis == BASIS_SEEN)
				continue;
			int64_t from_ns = i ? MAX(arrival->earliest_ns, stream->items[i - 1]->at_ns[RULES_LIKELY])
					    : arrival->latest_ns;
			int64_t to_ns =
				MIN(arrival->latest_ns,
				    i + 1 < stream->count ? stream->items[i + 1]->at_ns[RULES_LIKELY] : INT64_MAX);
			arrival->at_ns[RULES_LIKELY] =
				from_ns + (int64_t)(next_fraction(&seed) * (double)(to_ns - from_ns));
		}
	}
	// The errors of single arrivals mostly cancel in a percentile, so the range moves all of them part of the way.
	for (size_t i = 0; i < stream->count; i++) {
		struct arrival *arrival = stream->items[i];
		double at_ns = (double)arrival->at_ns[RULES_LIKELY];
		double doubt_ns = ((double)arrival->latest_ns - at_ns) / 4;
		place(arrival, BASIS_CHANCE, at_ns, at_ns - doubt_ns, at_ns + doubt_ns);
	}
}

static int64_t reply_ns(const struct stream *stream, size_t index)
{
	return stream->service->requests.items[stream->items[index]->request - 1].ended_ns;
}

// The longest that the client can have thought before it sent this one.
static double pause_ns(const struct stream *stream, size_t index)
{
	return (double)(stream->items[index]->latest_ns - reply_ns(stream, index - 1));
}

// Whether requests were there before the last reply, or too soon after it to have been sent in answer.
static bool sends_ahead(const struct stream *stream, const double_vec *thoughts_ns)
{
	double soonest_ns = thoughts_ns->count >= MIN_SEEN ? percentile_of_sorted(thoughts_ns, 0.5) / 4 : 0;
	size_t ahead = 0;
	for (size_t i = 1; i < stream->count; i++)
		ahead += pause_ns(stream, i) < (stream->items[i]->basis == BASIS_SEEN ? 0 : fmax(soonest_ns, 0));
	return 20 * ahead > stream->count;
}

static void place_after_replies(const struct stream *stream, const double_vec *thoughts_ns)
{
	bool is_known = thoughts_ns->count >= MIN_SEEN;
	double least_ns = INFINITY;
	for (size_t i = 1; i < stream->count; i++)
		least_ns = fmin(least_ns, fmax(pause_ns(stream, i), 0));
	// Only the longer thoughts are seen, and the shortest pause bounds the others.
	double think_ns = is_known ? percentile_of_sorted(thoughts_ns, 0.5) : least_ns;
	for (size_t i = 1; i < stream->count; i++) {
		struct arrival *arrival = stream->items[i];
		double pause = pause_ns(stream, i);
		if (pause < 0)
			continue;
		double from_ns = (double)reply_ns(stream, i - 1);
		arrival->after = stream->items[i - 1]->request;
		place(arrival, is_known ? BASIS_REPLY : BASIS_ASSUMED,
		      from_ns + (think_ns <= pause ? think_ns : (least_ns + pause) / 2),
		      from_ns + (is_known ? least_ns : 0),
		      from_ns + (is_known ? percentile_of_sorted(thoughts_ns, 0.9) : pause));
	}
}

static void time_stream(const struct stream *stream, bool is_placed)
{
	struct rhythm rhythm = find_rhythm(stream, 1);
	bool has_rhythm = is_regular(stream, rhythm);
	double_vec thoughts_ns = { 0 };
	vec_each(index, &stream->seen)
		if (*index)
			vec_push(&thoughts_ns, pause_ns(stream, *index));
	numbers_sort(&thoughts_ns);
	bool is_open = sends_ahead(stream, &thoughts_ns);
	if (has_rhythm && (is_open || keeps_time(stream, rhythm)))
		place_on_schedule(stream, rhythm);
	else if (!is_placed && is_open)
		place_by_chance(stream);
	else if (!is_placed)
		place_after_replies(stream, &thoughts_ns);
	vec_deinit(&thoughts_ns);
}

static int compare_by_time(const void *left, const void *right)
{
	const struct arrival *a = *(struct arrival *const *)left;
	const struct arrival *b = *(struct arrival *const *)right;
	return a->latest_ns != b->latest_ns ? COMPARE(a->latest_ns, b->latest_ns) : COMPARE(a->request, b->request);
}

static int compare_by_client(const void *left, const void *right)
{
	const struct arrival *a = *(struct arrival *const *)left;
	const struct arrival *b = *(struct arrival *const *)right;
	return a->client != b->client ? COMPARE(a->client, b->client) : compare_by_time(left, right);
}

// One schedule may be spread over many connections, none of which is regular by itself.
static bool time_together(struct stream stream)
{
	struct rhythm rhythm = find_rhythm(&stream, 1);
	bool has_schedule = is_regular(&stream, rhythm) && keeps_time(&stream, rhythm);
	if (has_schedule)
		place_on_schedule(&stream, rhythm);
	vec_deinit(&stream.seen);
	return has_schedule;
}

// A client that waits for each reply moves as one chain in a replay: its accept, each request of that connection, and
// then its next connection. A link that kept its recorded time would leave the later ones queued behind it.
static void chain_connections(struct service *service, const struct series *series)
{
	struct exchange *requests = service->requests.items;
	struct map firsts = { 0 }; // By socket: its first request, and its last, each plus one.
	struct map lasts = { 0 };
	for (size_t i = series->first; i < series->end; i++) {
		if (!requests[i].arrival)
			continue;
		struct arrival *arrival = &service->arrivals.items[requests[i].arrival];
		uint32_t socket = requests[i].socket;
		uint32_t before = (uint32_t)map_get(&lasts, socket, 0);
		bool is_second = before && before == map_get(&firsts, socket, 0);
		if (!before && arrival->after)
			before = (uint32_t)map_get(&lasts, requests[arrival->after - 1].socket, 0);
		else if (!is_second || !service->arrivals.items[requests[before - 1].arrival].after)
			before = 0;
		if (before && requests[before - 1].ended_ns <= arrival->at_ns[RULES_TIGHT])
			arrival->after = before;
		struct arrival *accept = &service->arrivals.items[arrival->accept];
		if (arrival->accept && arrival->after && requests[arrival->after - 1].ended_ns <= accept->latest_ns)
			accept->after = arrival->after;
		if (!map_get(&firsts, socket, 0))
			map_set(&firsts, socket, 0, i + 1);
		map_set(&lasts, socket, 0, i + 1);
	}
	map_deinit(&firsts);
	map_deinit(&lasts);
}

void time_arrivals(struct service *service, const struct series *series)
{
	VEC(struct arrival *) all = { 0 };
	for (size_t i = series->first; i < series->end; i++)
		if (service->requests.items[i].arrival)
			vec_push(&all, &service->arrivals.items[service->requests.items[i].arrival]);
	vec_sort(&all, compare_by_time);
	bool is_placed = time_together(stream_over(service, all.items, all.count));
	vec_sort(&all, compare_by_client);
	for (size_t first = 0, end = 0; first < all.count; first = end) {
		while (end < all.count && all.items[end]->client == all.items[first]->client)
			end++;
		struct stream stream = stream_over(service, all.items + first, end - first);
		time_stream(&stream, is_placed);
		vec_deinit(&stream.seen);
	}
	chain_connections(service, series);
	vec_each(arrival, &all)
		service->requests.items[(*arrival)->request - 1].begun_ns = (*arrival)->at_ns[RULES_LIKELY];
	vec_deinit(&all);
}

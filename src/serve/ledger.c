#include "serve/ledger.h"

#include "base/memory.h"
#include "base/parallel.h"

enum {
	SPANS_PER_ENTRY = 16
};

struct totals {
	double ns[ACTIVITY_COUNT];
};

struct entry {
	double time_ns;
	struct totals before;
};

struct ledger {
	VEC(struct entry) entries; // The last is at the thread's end.
	uint8_t *activities;       // By span, which saves a look at each one's block.
};

struct ledgers {
	const struct model *model;
	struct ledger *by_thread;
};

static void make_ledger(void *context, size_t index)
{
	const struct ledgers *ledgers = context;
	const struct thread *thread = &ledgers->model->threads.items[index + 1];
	struct ledger *ledger = &ledgers->by_thread[index + 1];
	ledger->activities = must_calloc(thread->spans.count, 1);
	vec_reserve(&ledger->entries, thread->spans.count / SPANS_PER_ENTRY + 2);
	struct totals totals = { 0 };
	for (size_t i = 0; i < thread->spans.count; i++) {
		const struct span *span = &thread->spans.items[i];
		if (i % SPANS_PER_ENTRY == 0)
			vec_push(&ledger->entries, (struct entry){ (double)span->from_ns, totals });
		ledger->activities[i] = (uint8_t)activity_of(thread, span);
		totals.ns[ledger->activities[i]] += (double)(span_end_ns(thread, span) - span->from_ns);
	}
	vec_push(&ledger->entries, (struct entry){ (double)thread->to_ns, totals });
}

static void init_ledgers(void *thing, struct session *session)
{
	struct ledgers *ledgers = thing;
	ledgers->model = session->model;
	ledgers->by_thread = must_calloc(session->model->threads.count, sizeof *ledgers->by_thread);
	parallel_for(session->model->threads.count - 1, make_ledger, ledgers);
}

static void deinit_ledgers(void *thing)
{
	struct ledgers *ledgers = thing;
	for (size_t i = 0; i < ledgers->model->threads.count; i++) {
		vec_deinit(&ledgers->by_thread[i].entries);
		free(ledgers->by_thread[i].activities);
	}
	free(ledgers->by_thread);
}

// Reads one ledger at times that never decrease.
struct reader {
	const struct thread *thread;
	const struct ledger *ledger;
	double blur_ns;
	size_t low, stride;    // An entry at or before the last time, and half of how far it moved then.
	size_t span;           // Where the last exact reading stopped,
	struct totals at_span; // and the totals before that.
};

// Moves `low` on, and returns an entry after the time: the next one, or any that is within the blur of `low`.
static size_t bracket(struct reader *reader, double time_ns)
{
	const struct entry *entries = reader->ledger->entries.items;
	size_t last = reader->ledger->entries.count - 1;
	size_t low = reader->low;
	size_t high = MIN(low + reader->stride, last);
	for (size_t tries = 0; entries[high].time_ns <= time_ns; tries++) {
		low = high;
		high = MIN(low + (reader->stride << tries / 2), last);
	}
	while (high - low > 1 && entries[high].time_ns - entries[low].time_ns > reader->blur_ns) {
		size_t middle = low + (high - low) / 2;
		*(entries[middle].time_ns <= time_ns ? &low : &high) = middle;
	}
	reader->stride = MAX((low - reader->low + 2 * reader->stride) / 4, 1);
	reader->low = low;
	return high;
}

static struct totals read_exactly(struct reader *reader, double time_ns)
{
	const struct span *spans = reader->thread->spans.items;
	const uint8_t *activities = reader->ledger->activities;
	size_t span = reader->span;
	if (span < reader->low * SPANS_PER_ENTRY) {
		span = reader->low * SPANS_PER_ENTRY;
		reader->at_span = reader->ledger->entries.items[reader->low].before;
	}
	for (; span + 1 < reader->thread->spans.count && (double)spans[span + 1].from_ns <= time_ns; span++)
		reader->at_span.ns[activities[span]] += (double)(spans[span + 1].from_ns - spans[span].from_ns);
	reader->span = span;
	struct totals totals = reader->at_span;
	totals.ns[activities[span]] += time_ns - (double)spans[span].from_ns;
	return totals;
}

static struct totals read_totals(struct reader *reader, double time_ns)
{
	const struct entry *entries = reader->ledger->entries.items;
	const struct entry *last = vec_last(&reader->ledger->entries);
	if (time_ns <= entries->time_ns || time_ns >= last->time_ns)
		return time_ns >= last->time_ns ? last->before : entries->before;
	const struct entry *high = &entries[bracket(reader, time_ns)];
	const struct entry *low = &entries[reader->low];
	if (high->time_ns - low->time_ns > reader->blur_ns)
		return read_exactly(reader, time_ns);
	double part = (time_ns - low->time_ns) / (high->time_ns - low->time_ns);
	struct totals totals;
	for (int i = 0; i < ACTIVITY_COUNT; i++)
		totals.ns[i] = low->before.ns[i] + part * (high->before.ns[i] - low->before.ns[i]);
	return totals;
}

void ledger_fill(struct session *session, uint32_t thread, struct strip *strip)
{
	static const struct keeping keeping = { sizeof(struct ledgers), init_ledgers, deinit_ledgers };
	const struct ledgers *ledgers = session_keep(session, &keeping);
	const struct ruler *ruler = strip->ruler;
	struct reader reader = { .thread = &session->model->threads.items[thread],
				 .ledger = &ledgers->by_thread[thread],
				 .blur_ns = ruler->pixel_ns,
				 .stride = 1 };
	double left = ((double)reader.thread->from_ns - ruler->from_ns) / ruler->pixel_ns;
	size_t x = (size_t)CLAMP(left, 0, (double)ruler->width);
	struct totals before = read_totals(&reader, ruler_ns(ruler, (double)x));
	double per_ns = 1 / ruler->pixel_ns;
	for (; x < ruler->width && ruler_ns(ruler, (double)x) < (double)reader.thread->to_ns; x++) {
		struct totals after = read_totals(&reader, ruler_ns(ruler, (double)x + 1));
		for (int i = 0; i < ACTIVITY_COUNT; i++)
			strip->pixels[x].shares[i] = (float)(MAX(after.ns[i] - before.ns[i], 0) * per_ns);
		before = after;
	}
}

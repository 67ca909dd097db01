#include "runtime/coz.h"

#include "runtime/live/live.h"
#include "runtime/real.h"
#include "runtime/text.h"

enum {
	MAX_COUNTERS = 64,
	NAME_BYTES = 200,
};

struct counter {
	_Atomic size_t count; // These two are Coz's coz_counter_t.
	size_t backoff;
	_Atomic size_t reported;
	_Atomic bool is_named;
	uint64_t site;
	char name[NAME_BYTES];
};

static struct counter counters[MAX_COUNTERS];
_Atomic uint32_t coz_counter_count;

// Coz's header accepts NULL, and then counts nothing. It asks once for each place in the source.
void *get_counter(int type, const char *name) __asm__("_coz_get_counter");
WRAPPER void *get_counter(int type, const char *name)
{
	if (process.is_live && name)
		return live_coz_counter(type, name);
	if (type != COZ_THROUGHPUT || !name || !process.is_recording)
		return NULL;
	uint32_t index = coz_counter_count;
	do
		if (index == MAX_COUNTERS)
			return NULL;
	while (!atomic_compare_exchange_weak(&coz_counter_count, &index, index + 1));
	struct counter *counter = &counters[index];
	struct text text = text_over(counter->name, sizeof counter->name);
	text_add(&text, name);
	counter->site = SITE;
	counter->is_named = true;
	return counter;
}

void coz_record_progress(struct thread *thread)
{
	for (struct counter *counter = counters; counter < counters + coz_counter_count; counter++) {
		size_t reported = counter->reported, count = counter->count;
		if (count <= reported || !counter->is_named ||
		    !atomic_compare_exchange_strong(&counter->reported, &reported, count))
			continue;
		struct event event = { .kind = EVENT_ANNOTATION,
				       .detail = RECORD_PROGRESS,
				       .object = count - reported,
				       .site = counter->site };
		events_add_named(thread, event, NULL, 0, counter->name);
	}
}

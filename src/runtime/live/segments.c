#include "runtime/live/segments.h"

#include "runtime/live/ledger.h"
#include "runtime/live/places.h"
#include "runtime/live/points.h"
#include "runtime/live/tables.h"

enum {
	SHORT_US = 200,     // Taking a sample makes a segment longer, so those below this are not told apart by length.
	REMEMBERED = 1024,  // A class forgets half of its samples when it has this many.
	ECHO_US = 30,       // Signals queue while a handler pays, and then come all at once.
	ENOUGH_SAMPLES = 3, // For a class of one length to speak for itself.
};

static int64_t period_ticks(const struct thread *thread)
{
	const struct live_plan *plan = &board()->plan;
	return (int64_t)ticks_of_us((thread->live.pulse ? plan->pulse_ns : plan->tick_ns) / 1000);
}

// Returns the time since the mark. A thread that runs is sampled once a period, so a longer gap in which it blocked was
// a call that the runtime does not see: most likely a wait for another thread, as in an OpenMP runtime.
static int64_t advance(struct thread *thread, struct live_trial *trial, uint64_t now)
{
	struct live_thread *live = &thread->live;
	int64_t ran_ticks = now > live->mark_ticks ? (int64_t)(now - live->mark_ticks) : 0,
		period = period_ticks(thread);
	uint32_t preemptions = live->preemptions;
	if (ran_ticks > period + period / 2 && ledger_has_blocked(thread)) {
		ledger_forgive(thread, trial, now, ran_ticks - period);
		ran_ticks = period;
	} else if (live->preemptions != preemptions) { // Relaxed: a tally that publishes no other data.
		atomic_fetch_add_explicit(&trial->preempted_ticks, ran_ticks - period, memory_order_relaxed);
	}
	live->mark_ticks = now;
	live->segment.length_ticks += ran_ticks;
	if (live->inside & trial->place)
		ledger_earn(thread, trial, ran_ticks);
	return ran_ticks;
}

static int64_t count_hits(const struct live_segment *segment, live_places place)
{
	int64_t hits = 0;
	for (uint32_t i = 0; i < OWN_SAMPLES; i++)
		hits += (segment->samples[i] & place) != 0;
	return hits;
}

// An interrupt in a loop that waits for another thread nearly always lands just after its slow, pausing instruction.
static bool is_spinning(const ucontext_t *context)
{
#if defined(__x86_64__)
	const uint16_t pausing = 0x90f3;
	const char *before = (const char *)context->uc_mcontext.gregs[REG_RIP] - sizeof pausing;
#else
	const uint32_t pausing = 0xd503203f;
	const char *before = (const char *)context->uc_mcontext.pc - sizeof pausing;
#endif
	__typeof__(pausing + 0U) instruction = 0;
	if (thread_can_read(before, sizeof pausing))
		__builtin_memcpy(&instruction, before, sizeof pausing);
	return instruction == pausing;
}

// The time between two samples goes half to each. Giving it all to the later would favour whatever ends a segment.
static void add_sample(struct live_segment *segment, live_places places, live_places target, int64_t ran_ticks)
{
	live_places previous = segment->sample_count ? segment->samples[segment->sample_count - 1] : places;
	segment->target_ticks += ran_ticks * (((previous & target) != 0) + ((places & target) != 0)) / 2;
	segment->sample_count += segment->sample_count < OWN_SAMPLES;
	segment->samples[segment->sample_count - 1] = places;
}

void segment_sample(struct thread *thread, struct live_trial *trial, uint64_t now, const ucontext_t *context)
{
	struct live_segment *segment = &thread->live.segment;
	if (segment->sample_count && now - thread->live.mark_ticks < ticks_of_us(ECHO_US))
		return; // The next sample stands for this time too.
	int64_t ran_ticks = advance(thread, trial, now);
	// Spinning is waiting. If it has ended since the last sample, it did so halfway, on average.
	bool spins = is_spinning(context);
	if (spins || segment->was_spinning)
		ledger_forgive(thread, trial, now,
			       spins ? ran_ticks : (live_delay_ticks(trial, now) - thread->live.paid_ticks) / 2);
	segment->was_spinning = spins;
	live_places places = board()->plan.code_places && !spins ? places_interrupted(thread, context) : 0;
	places &= ~thread->live.inside; // A task that was forked in the target has earned all its time already.
	if ((places | thread->live.inside) & trial->place)
		points_weigh(trial, period_ticks(thread));
	add_sample(segment, places, trial->place, ran_ticks);
	if (segment->sample_count == OWN_SAMPLES && segment->target_ticks) {
		ledger_earn(thread, trial, segment->target_ticks);
		segment->target_ticks = 0;
	}
}

// Four steps to each doubling.
static uint64_t length_step(int64_t length_ticks)
{
	uint64_t quarters = (uint64_t)length_ticks * 4 / (ticks_of_us(SHORT_US) + 1);
	if (quarters < 4)
		return 1;
	int doublings = 61 - __builtin_clzll(quarters);
	return 4 * (uint64_t)doublings + (quarters >> doublings);
}

// Returns the class, with the segment's samples added, or NULL if it has never had one.
static const volatile struct live_class *learn(uint64_t key, const struct live_segment *segment)
{
	key *= 0xbf58476d1ce4e5b9U;
	uint32_t check = (uint32_t)(key >> 16) | 1;
	volatile struct live_class *class = &live_tables->classes[live_hash(key, CLASS_BITS)];
	if (!segment->sample_count)
		return class->key == check ? class : NULL;
	unsigned shift = class->key != check ? 16 : class->sample_count >= REMEMBERED;
	class->key = check;
	class->sample_count = (class->sample_count >> shift) + segment->sample_count;
	for (unsigned place = 0; place < LIVE_PLACES; place++)
		class->hits[place] = (class->hits[place] >> shift) + count_hits(segment, 1 << place);
	return class;
}

static int64_t estimate_ticks(const struct live_segment *segment, uint64_t last_site, live_places place)
{
	uint64_t sites = segment->site * 0x9e3779b97f4a7c15U + last_site * 0x100;
	const volatile struct live_class *class = learn(sites + length_step(segment->length_ticks), segment);
	if (segment->sample_count || !class || class->sample_count < ENOUGH_SAMPLES) {
		const volatile struct live_class *of_any_length = learn(sites, segment);
		class = class && class->sample_count >= ENOUGH_SAMPLES ? class : of_any_length;
	}
	int64_t sample_count = class && place ? class->sample_count : 0;
	int64_t hits = sample_count ? class->hits[__builtin_ctz(place)] : 0;
	return !hits ? 0 : hits < sample_count ? segment->length_ticks * hits / sample_count : segment->length_ticks;
}

void segment_end(struct thread *thread, struct live_trial *trial, uint64_t now, uint64_t site)
{
	struct live_segment *segment = &thread->live.segment;
	int64_t ran_ticks = advance(thread, trial, now);
	if (segment->sample_count < OWN_SAMPLES)
		ran_ticks = board()->plan.code_places ? estimate_ticks(segment, site, trial->place) : 0;
	else if (!(segment->samples[OWN_SAMPLES - 1] & trial->place))
		ran_ticks = 0;
	if (ran_ticks)
		ledger_earn(thread, trial, ran_ticks);
	*segment = (struct live_segment){ .site = site };
}

// Finds when a thread was off its core: from the kernel's switch records, else from readings of its CPU clock, else by
// taking every call that lasted to have blocked.
#include "base/duration.h"
#include "load/draft.h"

// A call that lasted less than this cannot have given up its core and got it back.
#define SHORTEST_BLOCK_NS (4 * MICROSECOND_NS)
// The timer sampler hears from a running thread at every tick.
#define LONGEST_SILENCE_NS (50 * MILLISECOND_NS)

static void add_gap(const struct thread *thread, struct draft_thread *known, struct gap gap)
{
	gap.from_ns = MAX(gap.from_ns, known->gaps.count ? vec_last(&known->gaps)->to_ns : thread->from_ns);
	gap.to_ns = MIN(gap.to_ns, thread->to_ns);
	if (gap.to_ns > gap.from_ns)
		vec_push(&known->gaps, gap);
	else if (gap.to_ns <= thread->from_ns)
		known->first_cpu = gap.cpu;
}

static void gaps_from_switches(const struct thread *thread, struct draft_thread *known)
{
	// A new thread waits for a core; one that was there before the recording was waiting for something.
	bool is_off = known->switches.items[0].is_on;
	struct gap gap = { .from_ns = thread->from_ns, .is_block = !known->has_start };
	vec_each(change, &known->switches) {
		if (change->is_on && is_off) {
			gap.to_ns = change->time_ns;
			gap.cpu = change->cpu;
			add_gap(thread, known, gap);
		} else if (!change->is_on && !is_off) {
			gap = (struct gap){ .from_ns = change->time_ns,
					    .cpu = CPU_UNKNOWN,
					    .is_block = !change->was_preempted };
		}
		is_off = !change->is_on;
	}
	gap.to_ns = thread->to_ns;
	if (is_off)
		add_gap(thread, known, gap);
}

// The part of segment `index` that lies between two times.
static struct gap overlap(const struct thread *thread, size_t index, int64_t from_ns, int64_t to_ns)
{
	const struct event *event = &thread->events.items[index];
	struct gap part = { .from_ns = MAX(event[-1].time_ns, from_ns),
			    .to_ns = MIN(event->time_ns, to_ns),
			    .cpu = CPU_UNKNOWN };
	part.is_block = event->kind == EVENT_RESUME && event->call != CALL_YIELD &&
			part.to_ns - part.from_ns >= SHORTEST_BLOCK_NS;
	return part;
}

// Reading and writing take time on a core; the other calls take none to speak of, so they are the first to be blocked.
enum suspect {
	SUSPECT_WAITS,
	SUSPECT_TRANSFERS,
	SUSPECT_WORK,
	SUSPECT_COUNT
};

static enum suspect suspect_of(const struct model *model, const struct event *event, const struct gap *part,
			       uint64_t blocks)
{
	if (!part->is_block || !blocks)
		return SUSPECT_WORK;
	bool is_transfer = event->call == CALL_READ || event->call == CALL_WRITE || event->call == CALL_IO ||
			   event->call == CALL_MESSAGE;
	return is_transfer || event_object(model, event)->kind == OBJECT_SPINLOCK ? SUSPECT_TRANSFERS : SUSPECT_WAITS;
}

// Places `off_ns` of time off the core between two times, in which the thread blocked `blocks` times.
static void place_gaps(const struct model *model, const struct thread *thread, struct draft_thread *known,
		       struct gap within, int64_t off_ns, uint64_t blocks)
{
	size_t first = MAX(count_until(&thread->events, within.from_ns), 1);
	size_t end = MIN(count_until(&thread->events, within.to_ns - 1) + 1, thread->events.count);
	int64_t room_ns[SUSPECT_COUNT] = { 0 };
	size_t longest = first;
	int64_t longest_ns = 0;
	for (size_t i = first; i < end; i++) {
		struct gap part = overlap(thread, i, within.from_ns, within.to_ns);
		enum suspect suspect = suspect_of(model, &thread->events.items[i], &part, blocks);
		room_ns[suspect] += part.to_ns - part.from_ns;
		if (suspect == SUSPECT_WORK && part.to_ns - part.from_ns > longest_ns) {
			longest = i;
			longest_ns = part.to_ns - part.from_ns;
		}
	}
	double shares[SUSPECT_COUNT];
	for (int suspect = 0; suspect < SUSPECT_COUNT; suspect++) {
		int64_t placed_ns = CLAMP(off_ns, 0, room_ns[suspect]);
		shares[suspect] = placed_ns ? (double)placed_ns / (double)room_ns[suspect] : 0;
		off_ns -= placed_ns;
	}
	// Being preempted is one long gap, if any segment is long enough to hold it, rather than a little of each.
	int64_t in_work_ns = (int64_t)(shares[SUSPECT_WORK] * (double)room_ns[SUSPECT_WORK]);
	bool is_unexplained = blocks && !room_ns[SUSPECT_WAITS] && !room_ns[SUSPECT_TRANSFERS];
	for (size_t i = first; i < end; i++) {
		struct gap part = overlap(thread, i, within.from_ns, within.to_ns);
		enum suspect suspect = suspect_of(model, &thread->events.items[i], &part, blocks);
		int64_t length_ns = (int64_t)(shares[suspect] * (double)(part.to_ns - part.from_ns));
		if (suspect == SUSPECT_WORK) {
			part.is_block = is_unexplained;
			length_ns = in_work_ns > longest_ns ? length_ns : i == longest ? in_work_ns : 0;
		}
		// A new thread waits for its core first; a call is woken last.
		if (i == 1 && !part.is_block)
			part.to_ns = part.from_ns + length_ns;
		else
			part.from_ns = part.to_ns - length_ns;
		if (length_ns >= MICROSECOND_NS)
			add_gap(thread, known, part);
	}
}

// Without readings, every call that lasted was blocked.
static void gaps_from_calls(const struct thread *thread, struct draft_thread *known, int64_t from_ns, int64_t to_ns)
{
	for (size_t i = MAX(count_until(&thread->events, from_ns), 1); i < thread->events.count; i++) {
		struct gap part = overlap(thread, i, from_ns, to_ns);
		if (part.from_ns >= to_ns)
			break;
		if (part.is_block && thread->events.items[i].call != CALL_MESSAGE) // Those spin.
			add_gap(thread, known, part);
	}
}

static void gaps_from_clocks(const struct model *model, const struct thread *thread, struct draft_thread *known)
{
	struct clock_reading before = known->clocks.items[0];
	if (known->has_start && thread->parent) // A new thread's clock starts at zero.
		before = (struct clock_reading){ .time_ns = thread->from_ns };
	gaps_from_calls(thread, known, thread->from_ns, before.time_ns);
	// The two clocks are not read at quite the same moment: what one interval lacks, the next has.
	int64_t owed_ns = 0;
	vec_each(reading, &known->clocks) {
		struct gap within = { .from_ns = before.time_ns, .to_ns = reading->time_ns };
		int64_t off_ns = owed_ns + within.to_ns - within.from_ns - (reading->ran_ns - before.ran_ns);
		owed_ns = CLAMP(off_ns, -100 * MICROSECOND_NS, 0);
		if (off_ns > 0 && within.to_ns > within.from_ns)
			place_gaps(model, thread, known, within, off_ns, reading->blocks - before.blocks);
		before = *reading;
	}
	gaps_from_calls(thread, known, before.time_ns, thread->to_ns);
}

// A thread that falls silent outside any call is blocked unseen, or has become a program that the runtime cannot enter.
static void add_last_silence(const struct thread *thread, struct draft_thread *known)
{
	const struct event *last = vec_last(&thread->events) - 1;
	int64_t from_ns = MAX(last->time_ns, known->clocks.count ? vec_last(&known->clocks)->time_ns : 0);
	from_ns = MAX(from_ns, thread->samples.count ? vec_last(&thread->samples)->time_ns : 0);
	if (thread->to_ns - from_ns > LONGEST_SILENCE_NS)
		add_gap(thread, known, (struct gap){ from_ns, thread->to_ns, CPU_UNKNOWN, true });
}

// Fits each gap that was a block into one segment, since the two clocks may disagree a little, or records be lost.
static void make_blocks(struct thread *thread, struct draft_thread *known)
{
	const struct event *event = thread->events.items + 1;
	vec_each(gap, &known->gaps) {
		int64_t middle_ns = gap->from_ns + (gap->to_ns - gap->from_ns) / 2;
		while (event->kind != EVENT_END && event->time_ns <= middle_ns)
			event++;
		bool in_call = event->kind == EVENT_RESUME;
		gap->is_block &= !(in_call && event->call == CALL_YIELD);
		if (!gap->is_block)
			continue;
		gap->from_ns = MAX(gap->from_ns, event[-1].time_ns);
		gap->to_ns = MIN(gap->to_ns, event->time_ns);
		struct block block = { .from_ns = gap->from_ns, .woken_ns = gap->to_ns, .to_ns = gap->to_ns };
		if (in_call) {
			block.call = event->call;
			block.object = event->object;
			block.stack = event->stack;
			block.cause = CAUSE_OUTSIDE;
		}
		vec_push(&thread->blocks, block);
	}
}

void find_gaps(const struct draft *draft, struct thread *thread)
{
	struct draft_thread *known = draft_of(draft, thread);
	known->first_cpu = CPU_UNKNOWN;
	if (known->switches.count)
		gaps_from_switches(thread, known);
	else if (known->clocks.count)
		gaps_from_clocks(draft->model, thread, known);
	else if (draft->model->sampler == SAMPLER_PERF && !known->has_start && !thread->samples.count)
		// Attached to, and never seen to run.
		add_gap(thread, known, (struct gap){ thread->from_ns, thread->to_ns, CPU_UNKNOWN, true });
	else
		gaps_from_calls(thread, known, thread->from_ns, thread->to_ns);
	if (draft->model->sampler == SAMPLER_TIMER)
		add_last_silence(thread, known);
	vec_deinit(&known->switches);
	vec_deinit(&known->clocks);
	make_blocks(thread, known);
}

// Traces each wait back to its cause. Two ranks were last in step at some moment; since then the late one has worked
// longer than the other, or has itself waited. The wait is split between the two reasons. The first part goes to the
// code that took longer, and the second is added to the cost of those earlier waits, and traced with them.
#include "analysis/messages/waits.h"

#include "analysis/messages/excess.h"
#include "base/memory.h"

#include <math.h>

enum {
	// Two ranks that have not met for longer are compared over this many of the waiter's waits.
	MAX_WAITS_BACK = 8
};

struct entry {
	int64_t from_ns, ready_ns;
	int64_t before_ns; // The thread's waiting until then.
	int64_t since_ns;  // When it was last in step with its cause.
	uint32_t call, site;
	// What later waits have passed on to it: an amount, and a change in the rate for it and all earlier ones.
	double passed_ns, rate_step;
};

struct history {
	VEC(struct entry) entries;
	size_t untraced; // Those from here on are dealt with.
	double rate;
};

struct turn {
	int64_t ready_ns;
	struct entry *entry;
};

struct tracer {
	const struct model *model;
	const struct message_call *calls;
	struct rank_waits *waits;
	struct history *histories; // By thread.
	VEC(struct turn) turns;
	struct map site_numbers;
	struct excesses excesses;
};

static uint32_t add_to_site(struct tracer *tracer, const struct message_call *call)
{
	const struct code *code = &tracer->model->code;
	uint32_t stack = call_stack(tracer->model, call);
	uint64_t place =
		map_pair(code->stacks.items[stack].frame, code->stacks.items[routine_caller(code, stack)].frame);
	uint32_t site = map_number(&tracer->site_numbers, place, call->state) - 1;
	if (site == tracer->waits->sites.count)
		vec_push(&tracer->waits->sites, (struct wait_site){ .state = call->state, .stack = stack });
	tracer->waits->sites.items[site].count++;
	tracer->waits->sites.items[site].wait_ns += (double)(call->ready_ns - call->from_ns);
	return site;
}

static void gather_thread(struct tracer *tracer, const struct thread *thread, const bool *is_meeting)
{
	struct history *history = &tracer->histories[thread_number(tracer->model, thread)];
	int64_t met_ns = thread->from_ns;
	int64_t before_ns = 0;
	vec_each(event, &thread->events) {
		if (event->kind != EVENT_WAIT || event->call != CALL_MESSAGE || !event->value)
			continue;
		const struct message_call *call = &tracer->calls[event->value];
		size_t count = history->entries.count;
		if (is_rank_wait(call)) {
			int64_t oldest_ns =
				count >= MAX_WAITS_BACK ? history->entries.items[count - MAX_WAITS_BACK].ready_ns : 0;
			vec_push(&history->entries,
				 (struct entry){ call->from_ns, call->ready_ns, before_ns, MAX(met_ns, oldest_ns),
						 event->value, add_to_site(tracer, call), 0, 0 });
			before_ns += call->ready_ns - call->from_ns;
		}
		met_ns = is_meeting[event->value] ? call->to_ns : met_ns;
	}
	history->untraced = history->entries.count;
	vec_each(entry, &history->entries)
		vec_push(&tracer->turns, (struct turn){ entry->ready_ns, entry });
}

static void gather(struct tracer *tracer)
{
	const struct messages *messages = &tracer->model->messages;
	bool *is_meeting = must_calloc(messages->calls.count, sizeof *is_meeting);
	vec_each(party, &messages->parties) {
		const struct collective *collective = &messages->collectives.items[party->collective];
		uint32_t size = messages->ranks.items[tracer->calls[party->begin].rank].size;
		// One of a few ranks does not bring them in step with the rest.
		is_meeting[party->end] |= collective->pattern == PATTERN_ALL &&
					  (!collective->communicator || collective->party_count >= size);
	}
	threads_each(thread, tracer->model)
		gather_thread(tracer, thread, is_meeting);
	free(is_meeting);
	vec_sort(&tracer->turns, compare_times);
	struct map last_waits = { 0 }; // Between two threads, whichever waited.
	vec_each(turn, &tracer->turns) {
		struct entry *entry = turn->entry;
		uint32_t own = tracer->calls[entry->call].thread;
		uint32_t other = tracer->calls[tracer->calls[entry->call].cause].thread;
		int64_t last_ns = (int64_t)map_get(&last_waits, MIN(own, other), MAX(own, other));
		entry->since_ns = MIN(MAX(entry->since_ns, last_ns), entry->from_ns);
		map_set(&last_waits, MIN(own, other), MAX(own, other), (uint64_t)entry->ready_ns);
	}
	map_deinit(&last_waits);
}

static double waited_until_ns(const struct history *history, int64_t time_ns)
{
	size_t count = count_until(&history->entries, time_ns);
	const struct entry *last = count ? &history->entries.items[count - 1] : NULL;
	return last ? (double)(last->before_ns + MIN(time_ns, last->ready_ns) - last->from_ns) : 0;
}

// Adds `rate` for each nanosecond that the thread waited between the times. Its waits lie wholly before the second.
static void pass_on(struct history *history, int64_t from_ns, int64_t to_ns, double rate)
{
	size_t first = count_until(&history->entries, from_ns);
	size_t end = MIN(count_until(&history->entries, to_ns - 1), history->untraced);
	struct entry *entries = history->entries.items;
	if (first && first <= end && entries[first - 1].ready_ns > from_ns)
		entries[first - 1].passed_ns += rate * (double)(entries[first - 1].ready_ns - from_ns);
	if (first >= end)
		return;
	entries[end - 1].rate_step += rate;
	if (first)
		entries[first - 1].rate_step -= rate;
}

static void trace(struct tracer *tracer, const struct entry *entry)
{
	const struct message_call *call = &tracer->calls[entry->call];
	const struct message_call *cause = &tracer->calls[call->cause];
	struct history *own = &tracer->histories[call->thread];
	struct history *other = &tracer->histories[cause->thread];
	own->untraced--;
	own->rate += entry->rate_step;
	if (!call->cause || call->state >= WAIT_UNRECORDED)
		return;
	double length_ns = (double)(entry->ready_ns - entry->from_ns);
	double late_ns = (double)MAX(cause->from_ns - entry->from_ns, 0);
	double markup = 1 + fmax(own->rate, 0) + entry->passed_ns / length_ns;
	struct wait_site *site = &tracer->waits->sites.items[entry->site];
	site->in_flight_ns += length_ns - late_ns;
	tracer->waits->in_flight_ns += markup * (length_ns - late_ns);
	if (late_ns == 0)
		return;

	int64_t since_ns = entry->since_ns;
	double other_waited_ns = waited_until_ns(other, cause->from_ns) - waited_until_ns(other, since_ns);
	double own_waited_ns = (double)entry->before_ns - waited_until_ns(own, since_ns);
	double excess_ns = fmax(late_ns - other_waited_ns + own_waited_ns, 0);
	double passed = other_waited_ns / (other_waited_ns + excess_ns);
	site->passed_on_ns += passed * late_ns;
	if (passed > 0)
		pass_on(other, since_ns, cause->from_ns, markup * passed * late_ns / other_waited_ns);
	if (passed < 1)
		excesses_add(&tracer->excesses, entry->site, call, cause, since_ns, 1 - passed, markup);
}

static int compare_sites(const void *left, const void *right)
{
	const struct wait_site *a = left;
	const struct wait_site *b = right;
	return a->wait_ns != b->wait_ns ? COMPARE(b->wait_ns, a->wait_ns) : COMPARE(a->stack, b->stack);
}

void rank_waits_init(struct rank_waits *waits, const struct model *model)
{
	*waits = (struct rank_waits){ 0 };
	struct tracer tracer = { .model = model,
				 .calls = model->messages.calls.items,
				 .waits = waits,
				 .histories = must_calloc(model->threads.count, sizeof *tracer.histories) };
	gather(&tracer);
	for (size_t i = tracer.turns.count; i-- > 0;)
		trace(&tracer, tracer.turns.items[i].entry);
	excesses_charge(&tracer.excesses, model, waits);
	vec_sort(&waits->sites, compare_sites);
	for (size_t thread = 0; thread < model->threads.count; thread++)
		vec_deinit(&tracer.histories[thread].entries);
	free(tracer.histories);
	vec_deinit(&tracer.turns);
	map_deinit(&tracer.site_numbers);
	excesses_deinit(&tracer.excesses);
}

void rank_waits_deinit(struct rank_waits *waits)
{
	vec_each(site, &waits->sites)
		vec_deinit(&site->causes);
	vec_deinit(&waits->sites);
	vec_deinit(&waits->delays);
}

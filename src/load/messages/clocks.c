// Moves each rank's times so that nothing arrives before it was sent: first by one offset for the whole run, and then,
// where the clocks drift, by putting the one that lags forward inside each call that would still end too early.
#include "base/duration.h"
#include "base/memory.h"
#include "load/draft.h"
#include "load/messages/order.h"

// Clocks that disagree by less than this are only put forward.
#define SMALL_SKEW_NS (20 * MICROSECOND_NS)
// One recorder's times are believed against anything less: it is the matching that is wrong then.
#define IMPOSSIBLE_SKEW_NS (500 * MILLISECOND_NS)

static void add_point(struct ordering *ordering, const struct messages *messages, uint32_t number, bool is_taker)
{
	const struct message_call *call = &messages->calls.items[number];
	if (number && !(is_taker && call->is_unfinished))
		vec_push(&ordering->points, (struct point){ is_taker ? call->to_ns : call->from_ns, number, call->rank,
							    (uint32_t)ordering->gate_count, is_taker });
}

static void add_collective(struct ordering *ordering, const struct messages *messages,
			   const struct collective *collective)
{
	enum collective_pattern pattern = collective->pattern;
	if (collective->is_doubtful || pattern > PATTERN_TO_ROOT || (pattern != PATTERN_ALL && !collective->root))
		return;
	for (uint32_t i = 0; i < collective->party_count; i++) {
		const struct attendance *party = &messages->parties.items[collective->first_party + i];
		bool is_root = party->begin == collective->root;
		if (pattern == PATTERN_ALL || (pattern == PATTERN_FROM_ROOT ? is_root : party->bytes > 0))
			add_point(ordering, messages, party->begin, false);
		if (pattern == PATTERN_ALL || (pattern == PATTERN_TO_ROOT ? is_root : party->bytes > 0))
			add_point(ordering, messages, party->end, true);
	}
	ordering->gate_count++;
}

static int compare_points(const void *left, const void *right)
{
	const struct point *a = left;
	const struct point *b = right;
	if (a->rank != b->rank)
		return COMPARE(a->rank, b->rank);
	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
					: COMPARE(map_pair(a->call, a->is_taker), map_pair(b->call, b->is_taker));
}

// Returns the most by which a taker ends before its givers have begun.
static int64_t gather_points(struct ordering *ordering, const struct messages *messages)
{
	vec_each(message, &messages->sent) {
		if (!message_arrival(message) || message->is_doubtful)
			continue;
		add_point(ordering, messages, message->send, false);
		add_point(ordering, messages, message_arrival(message), true);
		ordering->gate_count++;
		if (!message->is_synchronous || !message->post)
			continue;
		add_point(ordering, messages, message->post, false);
		add_point(ordering, messages, message->send_end, true);
		ordering->gate_count++;
	}
	vec_each(collective, &messages->collectives)
		add_collective(ordering, messages, collective);
	int64_t worst_ns = 0;
	int64_t given_ns = 0;
	int64_t taken_ns = MAX_TIME_NS;
	vec_each(point, &ordering->points) {
		if (point > ordering->points.items && point[-1].gate != point->gate) {
			given_ns = 0;
			taken_ns = MAX_TIME_NS;
		}
		given_ns = point->is_taker ? given_ns : MAX(given_ns, point->time_ns);
		taken_ns = point->is_taker ? MIN(taken_ns, point->time_ns) : taken_ns;
		worst_ns = MAX(worst_ns, given_ns - taken_ns);
	}
	return worst_ns;
}

static void sort_points(struct ordering *ordering)
{
	vec_sort(&ordering->points, compare_points);
	ordering->firsts = must_calloc(ordering->rank_count + 1, sizeof *ordering->firsts);
	vec_each(point, &ordering->points)
		ordering->firsts[point->rank + 1]++;
	for (size_t rank = 0; rank < ordering->rank_count; rank++)
		ordering->firsts[rank + 1] += ordering->firsts[rank];
}

// Ranks of one host share its clock, unless they leave the barrier so far apart that time namespaces must part them.
static void join_hosts(const struct messages *messages, int64_t *guesses_ns)
{
	struct map firsts = { 0 };
	for (size_t rank = 1; rank < messages->ranks.count; rank++) {
		const char *host = messages->ranks.items[rank].host;
		if (!map_get(&firsts, (uintptr_t)host, 0))
			map_set(&firsts, (uintptr_t)host, 0, rank);
		int64_t first_ns = guesses_ns[map_get(&firsts, (uintptr_t)host, 0)];
		if (host && *host && llabs(guesses_ns[rank] - first_ns) < IMPOSSIBLE_SKEW_NS)
			guesses_ns[rank] = first_ns;
	}
	map_deinit(&firsts);
}

// Ranks leave a barrier at about the same time. NULL if they never all meet at one; else for the caller to free.
static int64_t *guess_offsets(const struct messages *messages)
{
	vec_each(collective, &messages->collectives) {
		if (collective->pattern != PATTERN_ALL || collective->party_count != messages->ranks.count - 1)
			continue;
		const struct attendance *parties = &messages->parties.items[collective->first_party];
		int64_t *guesses_ns = must_calloc(messages->ranks.count, sizeof *guesses_ns);
		for (uint32_t i = 0; i < collective->party_count; i++)
			guesses_ns[messages->calls.items[parties[i].begin].rank] =
				messages->calls.items[parties[0].end].to_ns -
				messages->calls.items[parties[i].end].to_ns;
		join_hosts(messages, guesses_ns);
		return guesses_ns;
	}
	return NULL;
}

struct gate_state {
	int64_t opened_ns;
	uint32_t givers_left;
	uint32_t first_waiter; // A rank.
};

struct walk {
	const struct ordering *ordering;
	correction_vec *corrections;
	struct gate_state *gates;
	size_t *places;         // By rank: its next point.
	uint32_t *next_waiters; // By rank.
	bool *is_waiting;
	u32_vec ready;
};

// Takes the rank through its points, up to a gate that is still shut.
static void walk_rank(struct walk *walk, uint32_t rank)
{
	correction_vec *corrections = &walk->corrections[rank];
	for (; walk->places[rank] < walk->ordering->firsts[rank + 1]; walk->places[rank]++) {
		const struct point *point = &walk->ordering->points.items[walk->places[rank]];
		struct gate_state *gate = &walk->gates[point->gate];
		int64_t time_ns = point->time_ns + vec_last(corrections)->offset_ns;
		if (point->is_taker && gate->givers_left) {
			walk->next_waiters[rank] = gate->first_waiter;
			gate->first_waiter = rank;
			walk->is_waiting[rank] = true;
			return;
		}
		if (point->is_taker && time_ns < gate->opened_ns)
			vec_push(corrections, (struct correction){ point->time_ns, gate->opened_ns - point->time_ns });
		if (point->is_taker)
			continue;
		gate->opened_ns = CLAMP(time_ns, gate->opened_ns, 4 * MAX_TIME_NS);
		gate->givers_left -= gate->givers_left > 0;
		for (; !gate->givers_left && gate->first_waiter;
		     gate->first_waiter = walk->next_waiters[gate->first_waiter])
			vec_push(&walk->ready, gate->first_waiter);
	}
}

static void follow_drift(const struct ordering *ordering, correction_vec *corrections)
{
	struct walk walk = { .ordering = ordering,
			     .corrections = corrections,
			     .gates = must_calloc(ordering->gate_count, sizeof *walk.gates),
			     .places = must_calloc(ordering->rank_count, sizeof *walk.places),
			     .next_waiters = must_calloc(ordering->rank_count, sizeof *walk.next_waiters),
			     .is_waiting = must_calloc(ordering->rank_count, sizeof *walk.is_waiting) };
	vec_each(point, &ordering->points) {
		walk.gates[point->gate].givers_left += !point->is_taker;
		walk.gates[point->gate].opened_ns = -4 * MAX_TIME_NS;
	}
	for (uint32_t rank = 1; rank < ordering->rank_count; rank++) {
		walk.places[rank] = ordering->firsts[rank];
		vec_push(&walk.ready, rank);
	}
	for (uint32_t stuck = 1; stuck < ordering->rank_count;) {
		if (walk.ready.count) {
			uint32_t rank = walk.ready.items[--walk.ready.count];
			walk.is_waiting[rank] = false;
			walk_rank(&walk, rank);
		} else if (walk.is_waiting[stuck]) { // Ranks wait for each other in a ring, which no run can have done.
			struct gate_state *gate = &walk.gates[ordering->points.items[walk.places[stuck]].gate];
			for (gate->givers_left = 0; gate->first_waiter;
			     gate->first_waiter = walk.next_waiters[gate->first_waiter])
				vec_push(&walk.ready, gate->first_waiter);
		} else {
			stuck++;
		}
	}
	free(walk.gates);
	free(walk.places);
	free(walk.next_waiters);
	free(walk.is_waiting);
	vec_deinit(&walk.ready);
}

static int64_t corrected_ns(const correction_vec *corrections, int64_t time_ns)
{
	return CLAMP(time_ns + corrections->items[count_until(corrections, time_ns) - 1].offset_ns, 0, MAX_TIME_NS);
}

// Returns the latest of the times.
#define correct_all(corrections, vec) correct_items(corrections, (vec)->items, (vec)->count, sizeof *(vec)->items)
static int64_t correct_items(const correction_vec *corrections, void *items, size_t count, size_t item_bytes)
{
	int64_t latest_ns = 0;
	for (size_t i = 0; i < count; i++) {
		int64_t *time_ns = (int64_t *)((char *)items + i * item_bytes);
		*time_ns = corrected_ns(corrections, *time_ns);
		latest_ns = MAX(latest_ns, *time_ns);
	}
	return latest_ns;
}

static void correct_thread(struct draft *draft, struct thread *thread, const correction_vec *corrections)
{
	struct draft_thread *known = draft_of(draft, thread);
	thread->from_ns = known->has_start ? corrected_ns(corrections, thread->from_ns) : 0;
	thread->to_ns = known->has_exit ? corrected_ns(corrections, thread->to_ns) : 0;
	vec_each(slice, &thread->slices)
		slice->to_ns = corrected_ns(corrections, slice->to_ns);
	correct_all(corrections, &thread->slices);
	int64_t latest_ns[] = { thread->to_ns,
				correct_all(corrections, &thread->events),
				correct_all(corrections, &thread->samples),
				correct_all(corrections, &thread->commands),
				correct_all(corrections, &thread->observations),
				correct_all(corrections, &thread->overflows),
				correct_all(corrections, &known->switches),
				correct_all(corrections, &known->clocks) };
	for (size_t i = 0; i < COUNT_OF(latest_ns); i++)
		draft->end_ns = MAX(draft->end_ns, latest_ns[i]);
}

// By thread, the rank whose clock it shares: its own, or that of a rank which it started or was started by.
static uint32_t *find_clocks(const struct model *model)
{
	const struct thread *threads = model->threads.items;
	uint32_t *clocks = must_calloc(model->threads.count, sizeof *clocks);
	threads_each(thread, model)
		clocks[thread_number(model, thread)] = thread->rank;
	threads_each(thread, model)
		for (uint32_t at = thread->parent; thread->rank && at && !clocks[at]; at = threads[at].parent)
			clocks[at] = thread->rank;
	threads_each(thread, model)
		if (!clocks[thread_number(model, thread)])
			clocks[thread_number(model, thread)] = clocks[thread->parent];
	return clocks;
}

// Moves all offsets alike, so that the run begins when it did.
static void keep_start(const struct draft *draft, const uint32_t *clocks, int64_t *offsets_ns)
{
	const struct model *model = draft->model;
	int64_t before_ns = MAX_TIME_NS;
	int64_t after_ns = 8 * MAX_TIME_NS;
	threads_each(thread, model) {
		int64_t from_ns = draft_of(draft, thread)->has_start ? thread->from_ns
				  : thread->events.count             ? thread->events.items[0].time_ns
								     : -1;
		before_ns = from_ns < 0 ? before_ns : MIN(before_ns, from_ns);
		after_ns = from_ns < 0 ? after_ns
				       : MIN(after_ns, from_ns + offsets_ns[clocks[thread_number(model, thread)]]);
	}
	for (size_t rank = 0; rank < model->messages.ranks.count; rank++)
		offsets_ns[rank] += before_ns - after_ns;
}

static void correct(struct draft *draft, const struct ordering *ordering, bool needs_offsets)
{
	struct model *model = draft->model;
	struct messages *messages = &model->messages;
	uint32_t *clocks = find_clocks(model);
	int64_t *offsets_ns = must_calloc(ordering->rank_count, sizeof *offsets_ns);
	if (needs_offsets) {
		int64_t *guesses_ns = guess_offsets(messages);
		find_offsets(ordering, guesses_ns, offsets_ns);
		free(guesses_ns);
		keep_start(draft, clocks, offsets_ns);
	}
	correction_vec *corrections = must_calloc(ordering->rank_count, sizeof *corrections);
	for (size_t rank = 0; rank < ordering->rank_count; rank++)
		vec_push(&corrections[rank], (struct correction){ INT64_MIN, offsets_ns[rank] });
	follow_drift(ordering, corrections);

	draft->end_ns = 0;
	threads_each(thread, model)
		correct_thread(draft, thread, &corrections[clocks[thread_number(model, thread)]]);
	vec_each(call, &messages->calls) {
		call->from_ns = corrected_ns(&corrections[call->rank], call->from_ns);
		call->to_ns = corrected_ns(&corrections[call->rank], call->to_ns);
	}
	vec_each(operation, &draft->messages.operations)
		operation->time_ns = messages->calls.items[operation->call].from_ns;
	int64_t least_ns = offsets_ns[1], most_ns = offsets_ns[1];
	for (size_t rank = 1; rank < ordering->rank_count; rank++) {
		least_ns = MIN(least_ns, vec_last(&corrections[rank])->offset_ns);
		most_ns = MAX(most_ns, vec_last(&corrections[rank])->offset_ns);
	}
	messages->skew_ns = MAX(messages->skew_ns, most_ns - least_ns);
	for (size_t rank = 0; rank < ordering->rank_count; rank++)
		vec_deinit(&corrections[rank]);
	free(corrections);
	free(offsets_ns);
	free(clocks);
}

bool align_clocks(struct draft *draft)
{
	struct ordering ordering = { .rank_count = draft->model->messages.ranks.count };
	int64_t skew_ns = gather_points(&ordering, &draft->model->messages);
	if (skew_ns > (draft->messages.has_one_clock ? IMPOSSIBLE_SKEW_NS : 0)) {
		sort_points(&ordering);
		correct(draft, &ordering, skew_ns > SMALL_SKEW_NS);
	}
	vec_deinit(&ordering.points);
	free(ordering.firsts);
	return skew_ns > 0;
}

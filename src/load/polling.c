// Finds loops of naps that go on until another thread has got somewhere: heartbeats, polled flags and queues, and waits
// with a time-out. A fixed number of naps looks just the same, so a loop counts only on evidence: that something which
// seldom happens during a nap happened during its last.
#include "base/duration.h"
#include "load/draft.h"

#include <math.h>

enum {
	MAX_WITNESSES = 64, // Other threads searched for news.
	MAX_CONTROLS = 256, // Earlier naps searched, at each site, to see how common news is.
	MAX_NEWS_EVENTS = 256,
	MAX_CLOSING_EVENTS = 16, // Between a loop's last nap and the end of its thread.
	MIN_BARE_NAPS = 8,       // In a loop that is suspected without any evidence.
};

// Kinds of evidence, the strongest first.
enum news {
	NEWS_OF_LOCK,
	NEWS_OF_JOINER,
	NEWS_OF_ENDING,
	NEWS_OF_ANYTHING,
	NEWS_COUNT
};

struct nap {
	const struct event *wait;
	int64_t awake_ns; // Since the nap before, if that was at the same site and nothing of note came between; else
			  // -1.
	uint32_t awake_events;
	bool is_last; // Of its loop.
};

struct site {
	VEC(struct nap) naps;
};

struct detector {
	struct model *model;
	struct thread *thread;
	uint32_t witnesses[MAX_WITNESSES];
	size_t witness_count;
};

struct sighting {
	uint32_t thread;
	int64_t time_ns;
};

static bool has_expired(const struct event *wait)
{
	return wait->status == STATUS_TIMEOUT ||
	       (wait->status == STATUS_OK && (wait->call == CALL_SLEEP || wait->call == CALL_YIELD));
}

// What a thread may do between the naps of one loop: nothing that another thread could be waiting for.
static bool is_harmless(const struct model *model, const struct event *event)
{
	switch (event->kind) {
	case EVENT_ACQUIRE:
		return object_is_lock(event_object(model, event));
	case EVENT_WAIT:
	case EVENT_RESUME:
		if (event->call == CALL_READ || event->call == CALL_WRITE)
			return !event_object(model, event)->peer || event->status == STATUS_AGAIN;
		if (waits_for_thread(event))
			return !event->value || event->status != STATUS_OK;
		return event->call == CALL_LOCK || event->call == CALL_READ_LOCK || event->call == CALL_IO ||
		       event->status == STATUS_TIMEOUT;
	default:
		return event->kind == EVENT_RELEASE || event->kind == EVENT_BUSY || event->kind == EVENT_BATCH ||
		       event->kind == EVENT_MARK ||
		       (event->kind >= EVENT_ENTER && event->kind <= EVENT_VALUE && event->kind != EVENT_PROGRESS);
	}
}

// The lock that the loop takes to look at what it is waiting for.
static uint32_t watched_lock(const struct model *model, const struct event *wait)
{
	if (wait->call == CALL_CONDITION)
		return wait->value;
	const struct event *next = wait + 2;
	return next->kind == EVENT_BUSY || next->kind == EVENT_WAIT ? next->object : event_lock_taken(model, next);
}

static bool ended_in_loop(const struct thread *thread, uint32_t nap_stack)
{
	for (size_t back = 1; back <= MIN(thread->events.count, MAX_CLOSING_EVENTS); back++)
		if (thread->events.items[thread->events.count - back].stack == nap_stack)
			return true;
	return false;
}

// Threads that make the same number of turns of one loop end together, and are then joined one after the other.
static bool follows_from_peer(const struct model *model, const struct thread *witness, const struct event *event,
			      uint32_t nap_stack)
{
	if (event->kind == EVENT_END)
		return ended_in_loop(witness, nap_stack);
	const struct event *before = event - 1;
	return event->kind == EVENT_WAIT && before->kind == EVENT_RESUME && waits_for_thread(before) && before->value &&
	       event->time_ns - before->time_ns < 100 * MICROSECOND_NS &&
	       ended_in_loop(&model->threads.items[before->value], nap_stack);
}

static bool is_news(const struct detector *detector, enum news news, const struct event *event, uint32_t lock)
{
	bool joins = event->kind == EVENT_WAIT && waits_for_thread(event);
	switch (news) {
	case NEWS_OF_LOCK:
		return lock && event->object == lock && (event->kind == EVENT_RELEASE || event->kind == EVENT_WAKE);
	case NEWS_OF_JOINER:
		return joins && event->value == thread_number(detector->model, detector->thread);
	case NEWS_OF_ENDING:
		return joins || event->kind == EVENT_END;
	default:
		// Of a thread that naps too, only the first nap of a loop says that it has done something.
		if (event->kind == EVENT_WAIT && has_expired(event))
			return event[-1].kind != EVENT_RESUME || event[-1].stack != event->stack ||
			       event->time_ns - event[-1].time_ns > 100 * MICROSECOND_NS;
		return event->kind != EVENT_RESUME && event->kind != EVENT_ACQUIRE && event->kind != EVENT_START;
	}
}

// The last news between the look before the nap and the look after it.
static struct sighting news_during(const struct detector *detector, enum news news, const struct nap *nap)
{
	const struct event *wait = nap->wait;
	uint32_t lock = watched_lock(detector->model, wait);
	int64_t awake_ns = MAX(nap->awake_ns, 0);
	int64_t from_ns = news == NEWS_OF_LOCK ? wait[-1].time_ns : wait->time_ns - awake_ns;
	int64_t to_ns = wait[1].time_ns + awake_ns + awake_ns / 8 + 20 * MICROSECOND_NS;
	if (news == NEWS_OF_LOCK && wait->call != CALL_CONDITION && awake_ns < 100 * MICROSECOND_NS)
		to_ns = wait[2].time_ns;
	// What follows the thread's next deed, such as the end of its joiner, may be an effect and not a cause.
	const struct event *deed = wait + 2;
	while (deed->time_ns < to_ns && is_harmless(detector->model, deed))
		deed++;
	to_ns = MIN(to_ns, deed->time_ns);
	struct sighting last = { 0 };
	for (size_t i = 0; i < detector->witness_count; i++) {
		const struct thread *witness = &detector->model->threads.items[detector->witnesses[i]];
		size_t at = count_until(&witness->events, to_ns);
		for (size_t seen = 0;
		     at-- && seen < MAX_NEWS_EVENTS && witness->events.items[at].time_ns >= MAX(from_ns, last.time_ns);
		     seen++)
			if (is_news(detector, news, &witness->events.items[at], lock) &&
			    !follows_from_peer(detector->model, witness, &witness->events.items[at], wait->stack))
				last = (struct sighting){ detector->witnesses[i], witness->events.items[at].time_ns };
	}
	return last;
}

// Whether this news comes with the ends of the site's loops too often for chance.
static bool ends_loops(const struct detector *detector, enum news news, const struct site *site)
{
	double counts[2] = { 0, 0 }; // Of other naps, and of last ones.
	double hits[2] = { 0, 0 };
	size_t stride = site->naps.count / MAX_CONTROLS + 1;
	for (size_t i = 0; i < site->naps.count; i++) {
		const struct nap *nap = &site->naps.items[i];
		if (nap->is_last ? counts[1] >= MAX_CONTROLS : i % stride != 0)
			continue;
		counts[nap->is_last]++;
		hits[nap->is_last] += news_during(detector, news, nap).thread != 0;
	}
	double chance = (hits[0] + 1) / (counts[0] + 1);
	return counts[0] >= 3 && hits[1] >= 0.75 * counts[1] && chance <= 0.34 &&
	       pow(chance, hits[1]) <= (news <= NEWS_OF_JOINER ? 0.25 : 0.13);
}

static int64_t nap_length_ns(const struct nap *nap)
{
	const struct event *wait = nap->wait;
	return wait->call == CALL_SLEEP && wait->value ? nap_end_ns(wait) - wait->time_ns
						       : wait[1].time_ns - wait->time_ns;
}

// Naps that poll are of one length, or back off; those of varying lengths stand for work done elsewhere.
static bool is_regular(const struct site *site)
{
	size_t pairs = 0;
	size_t steady = 0;
	double last_ratio = 0;
	vec_each(nap, &site->naps) {
		if (nap == site->naps.items || nap[-1].is_last)
			continue;
		double ratio = (double)nap_length_ns(nap) / (double)MAX(nap_length_ns(nap - 1), 1);
		pairs++;
		steady += nap->wait->call != CALL_SLEEP || (nap->wait->flags & EVENT_PACED) || fabs(ratio - 1) < 0.15 ||
			  fabs(ratio - 2) < 0.15 || (ratio > 1 && fabs(ratio - last_ratio) < 0.05);
		last_ratio = ratio;
	}
	return 10 * steady >= 7 * pairs;
}

// A turn that found something to do takes longer, or does more, than one that did not: the loop ended there.
static void split_loops(struct site *site)
{
	i64_vec awake = { 0 };
	uint32_t fewest_events = UINT32_MAX;
	vec_each(nap, &site->naps) {
		if (nap->awake_ns >= 0) {
			vec_push(&awake, nap->awake_ns);
			fewest_events = MIN(fewest_events, nap->awake_events);
		}
	}
	vec_sort(&awake, compare_times);
	int64_t idle_ns = awake.count ? 4 * awake.items[awake.count / 8] + 100 * MICROSECOND_NS : 0;
	vec_each(nap, &site->naps) {
		// Finding a lock taken adds an event; a further section adds two.
		if (nap->awake_ns > idle_ns ||
		    (nap->awake_ns >= 0 && nap->awake_events > 2 * fewest_events && fewest_events))
			nap->awake_ns = -1;
		nap->is_last = true;
		if (nap->awake_ns >= 0 && nap > site->naps.items)
			nap[-1].is_last = false;
	}
	vec_deinit(&awake);
}

// The thread that was busy when the loop ended, which may have set a flag with no call to show for it.
static struct sighting busy_witness(const struct detector *detector, const struct nap *last)
{
	int64_t time_ns = last->wait->time_ns + (last->wait[1].time_ns - last->wait->time_ns) / 2;
	for (size_t i = 0; i < detector->witness_count; i++)
		if (can_mark(&detector->model->threads.items[detector->witnesses[i]], time_ns))
			return (struct sighting){ detector->witnesses[i], time_ns };
	return (struct sighting){ 0 };
}

static void add_loop(struct detector *detector, const struct nap *first, const struct nap *last,
		     struct sighting stopper, bool is_certain)
{
	struct thread *thread = detector->thread;
	struct poll_loop loop = { .from_ns = first->wait->time_ns,
				  .to_ns = last->wait[1].time_ns,
				  .stopper_ns = MIN(stopper.time_ns, last->wait[1].time_ns),
				  .stopper = stopper.thread,
				  .is_certain = is_certain };
	if (has_expired(last->wait) && last->wait->call != CALL_YIELD)
		loop.period_ns = (loop.to_ns - loop.from_ns) / (last - first + 1);
	if (loop.to_ns <= loop.from_ns)
		return;
	vec_push(&thread->poll_loops, loop);
	for (size_t i = count_until(&thread->blocks, loop.from_ns - 1);
	     is_certain && i < thread->blocks.count && thread->blocks.items[i].to_ns <= loop.to_ns; i++) {
		struct block *block = &thread->blocks.items[i];
		if (block->cause != CAUSE_OUTSIDE)
			continue;
		block->cause = CAUSE_THREAD;
		block->is_weak = true;
		if (block->from_ns >= last->wait->time_ns) {
			block->waker = stopper.thread;
			block->waker_ns = MIN(stopper.time_ns, block->woken_ns);
		}
	}
}

// Who ended the last nap of a loop before its time was up.
static struct sighting waker_of(const struct thread *thread, const struct nap *last)
{
	size_t before = count_until(&thread->blocks, last->wait->time_ns - 1);
	if (before == thread->blocks.count || thread->blocks.items[before].to_ns > last->wait[1].time_ns)
		return (struct sighting){ 0 };
	return (struct sighting){ thread->blocks.items[before].waker, thread->blocks.items[before].waker_ns };
}

static void examine(struct detector *detector, struct site *site)
{
	split_loops(site);
	bool is_steady = is_regular(site);
	enum news evidence = is_steady ? NEWS_OF_LOCK : NEWS_COUNT;
	while (evidence < NEWS_COUNT && !ends_loops(detector, evidence, site))
		evidence++;
	const struct nap *first = site->naps.items;
	vec_each(last, &site->naps) {
		if (!last->is_last)
			continue;
		bool was_woken = !has_expired(last->wait);
		struct sighting stopper = { 0 };
		if (was_woken && last > first)
			stopper = waker_of(detector->thread, last);
		else if (!was_woken && evidence < NEWS_COUNT)
			stopper = news_during(detector, evidence, last);
		if (stopper.thread)
			add_loop(detector, first, last, stopper, true);
		else if (!was_woken && is_steady && last - first + 1 >= MIN_BARE_NAPS &&
			 (stopper = busy_witness(detector, last)).thread)
			add_loop(detector, first, last, stopper, last->wait->call == CALL_YIELD);
		first = last + 1;
	}
}

// The parent and the threads that started nearest in time, of those that lived alongside.
static void choose_witnesses(struct detector *detector)
{
	const struct model *model = detector->model;
	const struct thread *thread = detector->thread;
	size_t own = thread_number(model, thread);
	detector->witness_count = 0;
	if (thread->parent)
		detector->witnesses[detector->witness_count++] = thread->parent;
	for (size_t step = 2; step < (size_t)64 * MAX_WITNESSES && detector->witness_count < MAX_WITNESSES; step++) {
		size_t other = step % 2 ? own - step / 2 : own + step / 2;
		if (!other || other >= model->threads.count || other == thread->parent)
			continue;
		if (model->threads.items[other].from_ns < thread->to_ns &&
		    model->threads.items[other].to_ns > thread->from_ns)
			detector->witnesses[detector->witness_count++] = (uint32_t)other;
	}
}

static void search_thread(struct detector *detector)
{
	struct thread *thread = detector->thread;
	struct map site_numbers = { 0 };
	VEC(struct site) sites = { 0 };
	const struct event *previous = NULL; // The resume of the last nap, while only harmless things have followed it.
	vec_each(event, &thread->events) {
		bool repeats = previous && event->kind == EVENT_WAIT && event->stack == previous->stack &&
			       event->call == previous->call;
		bool is_quick_look = event->call == CALL_POLL && !event->value && event->kind == EVENT_WAIT &&
				     event[1].time_ns - event->time_ns < 50 * MICROSECOND_NS;
		if (event->kind != EVENT_WAIT || is_quick_look || !(has_expired(event) || repeats)) {
			previous = is_harmless(detector->model, event) ? previous : NULL;
			continue;
		}
		uint32_t number = map_number(&site_numbers, event->stack, event->call);
		vec_extend(&sites, number);
		vec_push(&sites.items[number - 1].naps,
			 (struct nap){ .wait = event,
				       .awake_ns = repeats ? event->time_ns - previous->time_ns : -1,
				       .awake_events = repeats ? (uint32_t)(event - previous - 1) : 0 });
		previous = has_expired(event) ? event + 1 : NULL;
		event++;
	}
	if (sites.count)
		choose_witnesses(detector);
	vec_each(site, &sites) {
		examine(detector, site);
		vec_deinit(&site->naps);
	}
	sort_by_time(&thread->poll_loops);
	vec_deinit(&sites);
	map_deinit(&site_numbers);
}

void find_poll_loops(struct draft *draft)
{
	threads_each(thread, draft->model)
		search_thread(&(struct detector){ .model = draft->model, .thread = thread });
}

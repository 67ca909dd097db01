// Finds who ended each block. The kernel does not say, so it is whoever gave what the call was waiting for.
#include "base/duration.h"
#include "load/draft.h"
#include "load/gives.h"

#include <signal.h>

// A give is stamped before the real call, so it can precede by this much the wait that it ends.
#define EARLY_GIVE_NS (200 * MICROSECOND_NS)
// What comes this soon before a wake-up that has no other cause is taken to be its cause.
#define COINCIDENCE_NS (300 * MICROSECOND_NS)
// How many events after a poll may show what it was waiting for.
enum {
	POLL_LOOKAHEAD = 24
};

// A block, with the call that it lies in.
struct waking {
	int64_t to_ns;
	struct block *block;
	const struct event *resume;
	uint32_t thread;
	bool is_first; // Of its call.
};

struct search {
	struct model *model;
	struct gives gives;
};

static void add_edge(struct search *search, const struct give *give, uint32_t to, const struct event *event)
{
	int64_t from_ns = MIN(give->begun_ns, event->time_ns);
	vec_push(&search->model->edges,
		 (struct edge){ .from_ns = from_ns, .to_ns = event->time_ns, .from = give->thread, .to = to });
}

static bool wake_by(const struct waking *waking, const struct give *give, bool is_weak)
{
	struct block *block = waking->block;
	if (!give || give->thread == waking->thread)
		return false;
	block->cause = CAUSE_THREAD;
	block->waker = give->thread;
	block->waker_ns = MIN(give->time_ns, block->to_ns);
	block->woken_ns = MAX(block->waker_ns, block->from_ns);
	block->is_weak = is_weak;
	return true;
}

// For waits that the replay knows by no object.
static bool wake_by_edge(struct search *search, const struct waking *waking, const struct give *give)
{
	if (give)
		add_edge(search, give, waking->thread, waking->resume);
	return wake_by(waking, give, true);
}

static struct give *first_give(struct search *search, const struct waking *waking, uint32_t object)
{
	give_vec *gives = &search->gives.to_object[object];
	int64_t from_ns = waking->is_first ? waking->resume[-1].time_ns : waking->block->from_ns;
	struct give *give = gives_claim_first(gives, waking->thread, from_ns, waking->to_ns);
	return give ? give : gives_last(gives, waking->thread, from_ns - EARLY_GIVE_NS, waking->to_ns);
}

static bool wake_from_lock(struct search *search, const struct waking *waking, uint32_t lock)
{
	give_vec *gives = &search->gives.to_object[lock];
	// It is the last holder to leave who wakes, and a thread that spins may miss any number of chances.
	if (search->model->objects.items[lock].kind == OBJECT_RWLOCK ||
	    search->model->objects.items[lock].kind == OBJECT_SPINLOCK)
		return wake_by(waking, gives_last(gives, waking->thread, 0, waking->to_ns), false);
	struct give *give = first_give(search, waking, lock);
	// Until the woken thread has run, a mutex wakes nobody else.
	for (struct give *later = give; later && later < gives->items + gives->count && later->time_ns <= waking->to_ns;
	     later++)
		later->is_claimed = true;
	return wake_by(waking, give ? give : gives_last(gives, waking->thread, 0, waking->to_ns), false);
}

static struct give *later_of(struct give *a, struct give *b)
{
	return !a || (b && b->time_ns > a->time_ns) ? b : a;
}

// The last descriptor of a stream may be closed by a call, or by the end of a process.
static struct give *closer_of(struct search *search, uint32_t stream, uint32_t reader, int64_t from_ns, int64_t to_ns)
{
	struct gives *gives = &search->gives;
	const struct thread *threads = search->model->threads.items;
	if (!search->model->objects.items[stream].peer)
		return NULL;
	struct give *closer = gives_last(&gives->closes[stream], reader, from_ns, to_ns);
	const struct give *write = gives_last(&gives->to_object[stream], reader, 0, to_ns);
	int64_t writer_end_ns = write ? threads[threads[threads[write->thread].leader].last_of_process].to_ns : 0;
	if (write && writer_end_ns >= from_ns && writer_end_ns <= to_ns &&
	    (!closer || threads[closer->thread].leader != threads[write->thread].leader))
		closer = later_of(closer, gives_last(&gives->process_ends, reader, writer_end_ns, writer_end_ns));
	return later_of(closer, gives_last(&gives->process_ends, reader, MAX(from_ns, to_ns - COINCIDENCE_NS), to_ns));
}

// A call that was still under way, and had blocked in its turn, gave before it did.
static const struct give *as_given(const struct search *search, const struct give *give, int64_t by_ns,
				   struct give *copy)
{
	if (!give || give->time_ns <= by_ns)
		return give;
	const struct thread *giver = &search->model->threads.items[give->thread];
	size_t count = count_until(&giver->blocks, by_ns);
	const struct block *block = count ? &giver->blocks.items[count - 1] : NULL;
	*copy = *give;
	copy->time_ns = block && block->to_ns >= by_ns && block->from_ns >= give->begun_ns ? block->from_ns : by_ns;
	return copy;
}

// Who let the call go ahead, between the block's beginning and end; the call may be the block's own or a later one.
static bool wake_from_stream(struct search *search, const struct waking *waking, const struct event *resume)
{
	struct gives *gives = &search->gives;
	int64_t from_ns = waking->block->from_ns;
	struct give *give = NULL;
	if (resume->call == CALL_WRITE)
		give = gives_last(&gives->room[resume->object], waking->thread, from_ns, waking->to_ns);
	else if (resume->call == CALL_ACCEPT && resume->status == STATUS_OK)
		give = gives_last(&gives->connects[resume->value], waking->thread, 0, waking->to_ns);
	else if (resume->call == CALL_READ && (resume->value || resume->status != STATUS_OK || !waking->is_first))
		give = gives_claim_first(&gives->to_object[resume->object], waking->thread,
					 from_ns - 2 * MICROSECOND_NS, waking->to_ns);
	if (!give && resume->call == CALL_READ && resume->status == STATUS_OK)
		give = closer_of(search, resume->object, waking->thread, from_ns - EARLY_GIVE_NS, waking->to_ns);
	if (give && resume->call == CALL_WRITE && event_object(search->model, resume)->kind == OBJECT_PIPE)
		give = gives_claim_first(&gives->room[resume->object], waking->thread, from_ns, waking->to_ns);
	struct give copy;
	return wake_by(waking, as_given(search, give, waking->to_ns, &copy), false);
}

static bool wake_from_signal(struct search *search, const struct waking *waking)
{
	uint32_t leader = search->model->threads.items[waking->thread].leader;
	int64_t from_ns = waking->resume[-1].time_ns - EARLY_GIVE_NS;
	uint32_t signal = waking->resume->call == CALL_SIGNAL ? waking->resume->value : 0;
	struct give *give =
		signal == SIGCHLD ? NULL
				  : gives_last(&search->gives.signals[leader], waking->thread, from_ns, waking->to_ns);
	if (!give && (!signal || signal == SIGCHLD))
		give = gives_last(&search->gives.children[leader], waking->thread, from_ns, waking->to_ns);
	// A wait for a signal that was sent gets its edge with those that did not block.
	return give && waking->resume->call == CALL_SIGNAL && signal && signal != SIGCHLD
		       ? wake_by(waking, give, false)
		       : wake_by_edge(search, waking, give);
}

// A poll was waiting for whatever the thread went on to read, write or accept.
static void wake_from_poll(struct search *search, const struct waking *waking)
{
	const struct event *unrecorded = NULL;
	const struct event *event = waking->resume + 1;
	for (int i = 0; i < POLL_LOOKAHEAD && event->kind != EVENT_END &&
			!(event->kind == EVENT_WAIT && event->call == CALL_POLL && event->value);
	     i++, event++) {
		if (event->kind != EVENT_RESUME ||
		    (event->call != CALL_READ && event->call != CALL_WRITE && event->call != CALL_ACCEPT))
			continue;
		if (event->status == STATUS_OK && !unrecorded && wake_from_stream(search, waking, event)) {
			waking->block->object = event->object;
			return;
		}
		if (!unrecorded && event->status == STATUS_OK && !event_object(search->model, event)->peer &&
		    event_object(search->model, event)->kind != OBJECT_FILE)
			unrecorded = event;
	}
	if (unrecorded) {
		waking->block->object = unrecorded->object;
		return;
	}
	// Some event loops never read the eventfd that wakes them, and some hand the reading to another thread.
	int64_t from_ns = MAX(waking->block->from_ns, waking->to_ns - COINCIDENCE_NS);
	struct give *give = gives_last(&search->gives.all_writes, waking->thread, from_ns, waking->to_ns);
	wake_by_edge(search, waking,
		     later_of(give, gives_last(&search->gives.process_ends, waking->thread, from_ns, waking->to_ns)));
}

// A vfork's parent goes on when the child lets go of its memory, some way into the exec.
static void wake_from_thread(struct search *search, const struct waking *waking)
{
	const struct event *resume = waking->resume;
	const struct thread *awaited = awaited_thread(search->model, resume);
	if (!resume->value || awaited->from_ns > waking->to_ns)
		return;
	struct give give = { .time_ns = MIN(awaited->to_ns, waking->to_ns),
			     .thread = thread_number(search->model, awaited) };
	if (resume->call == CALL_VFORK && awaited->commands.count)
		give.time_ns = CLAMP(awaited->commands.items[0].time_ns, awaited->from_ns, give.time_ns);
	give.begun_ns = give.time_ns;
	if (resume->call == CALL_VFORK)
		add_edge(search, &give, waking->thread, resume);
	wake_by(waking, &give, false);
}

// The calls in which only another thread can be the cause, so that one which never ended was not waiting for the
// outside.
static bool needs_thread(const struct model *model, const struct event *resume)
{
	if (resume->call == CALL_FUTEX && event_object(model, resume)->kind == OBJECT_FILE)
		return false;
	bool is_transfer = resume->call == CALL_READ || resume->call == CALL_WRITE;
	return resume->call <= CALL_VFORK || (is_transfer && event_object(model, resume)->kind == OBJECT_EVENTFD);
}

static void find_waker(struct search *search, const struct waking *waking)
{
	struct block *block = waking->block;
	const struct event *resume = waking->resume;
	bool is_last = resume->time_ns <= block[1].from_ns; // A sentinel follows the last block.
	bool is_unfinished = resume->flags & EVENT_UNFINISHED;
	// In a wait that never ended, only a signal to the condition shows that the thread went on to its mutex.
	if (resume->call == CALL_CONDITION && !waking->is_first && (!is_unfinished || block[-1].waker)) {
		block->call = CALL_LOCK;
		block->object = resume->value;
		block->cause = (is_last && is_unfinished) || wake_from_lock(search, waking, resume->value)
				       ? CAUSE_THREAD
				       : CAUSE_UNEXPLAINED;
	} else if (is_last && is_unfinished) {
		block->cause = needs_thread(search->model, resume) ? CAUSE_THREAD : CAUSE_OUTSIDE;
	} else if (is_last && resume->status == STATUS_INTERRUPTED) {
		// A cancelled wait ends for its canceller, who joins it.
		if (!wake_from_signal(search, waking) && needs_thread(search->model, resume))
			block->cause = CAUSE_THREAD;
	} else if (resume->call == CALL_SLEEP ||
		   (resume->status == STATUS_TIMEOUT && (is_last || resume->call == CALL_CONDITION))) {
		if ((resume->call == CALL_SLEEP || resume->call == CALL_POLL) && resume[-1].value)
			block->woken_ns = CLAMP(nap_end_ns(resume - 1), block->from_ns, block->to_ns);
	} else if (resume->call == CALL_LOCK || resume->call == CALL_READ_LOCK) {
		wake_from_lock(search, waking, resume->object);
	} else if (resume->call == CALL_CONDITION || resume->call == CALL_SEMAPHORE || resume->call == CALL_BARRIER) {
		wake_by(waking, first_give(search, waking, resume->object), resume->call == CALL_CONDITION);
	} else if (resume->call == CALL_FUTEX) {
		// A file's lock is also let go by its holder's end, or by a program outside the recording.
		bool is_file = event_object(search->model, resume)->kind == OBJECT_FILE;
		struct give *give = first_give(search, waking, resume->object);
		if (!give && is_file)
			give = gives_last(&search->gives.process_ends, waking->thread,
					  MAX(block->from_ns, waking->to_ns - COINCIDENCE_NS), waking->to_ns);
		if (!wake_by_edge(search, waking, give) && !is_file)
			block->cause = CAUSE_UNEXPLAINED;
	} else if (resume->call == CALL_JVM) {
		if (resume->object)
			wake_by_edge(search, waking, first_give(search, waking, resume->object));
	} else if (waits_for_thread(resume)) {
		wake_from_thread(search, waking);
	} else if (resume->call == CALL_SIGNAL) {
		wake_from_signal(search, waking);
	} else if (resume->call == CALL_POLL) {
		wake_from_poll(search, waking);
	} else {
		wake_from_stream(search, waking, resume);
	}
}

// A long wait for the outside that ends just after another thread has begun to join this one was ended by that thread,
// in some way that left no record.
static void wake_by_joiners(struct search *search)
{
	struct model *model = search->model;
	threads_each(joiner, model) {
		vec_each(event, &joiner->events) {
			if (event->kind != EVENT_WAIT || event->call != CALL_JOIN || !event->value)
				continue;
			struct thread *joined = &model->threads.items[event->value];
			size_t count = count_until(&joined->blocks, event->time_ns - COINCIDENCE_NS);
			struct block *block = count ? &joined->blocks.items[count - 1] : NULL;
			if (!block || block->waker || block->call == CALL_SLEEP || block->call == CALL_UNKNOWN ||
			    block->to_ns < event->time_ns - COINCIDENCE_NS)
				continue;
			const struct event *resume =
				&joined->events.items[count_until(&joined->events, block->to_ns - 1)];
			if (resume->kind != EVENT_RESUME || resume->status == STATUS_TIMEOUT ||
			    50 * MAX(block->to_ns - event->time_ns, COINCIDENCE_NS) > block->to_ns - block->from_ns)
				continue;
			struct give give = { .time_ns = event->time_ns,
					     .begun_ns = event->time_ns,
					     .thread = thread_number(model, joiner) };
			wake_by_edge(search,
				     &(struct waking){ .block = block, .resume = resume, .thread = event->value },
				     &give);
		}
	}
}

// A thread that blocks outside any call just after starting a process has called vfork, where the runtime was not.
static void find_vforks(struct search *search)
{
	struct model *model = search->model;
	threads_each(child, model) {
		struct thread *parent = &model->threads.items[child->parent];
		size_t count = child->leader == thread_number(model, child)
				       ? count_until(&parent->blocks, child->from_ns - 1)
				       : SIZE_MAX;
		struct block *block = count < parent->blocks.count ? &parent->blocks.items[count] : NULL;
		if (!block || block->cause != CAUSE_UNEXPLAINED || block->from_ns - child->from_ns > COINCIDENCE_NS)
			continue;
		block->call = CALL_VFORK;
		struct give give = { .time_ns = MIN(child->to_ns, block->to_ns),
				     .thread = thread_number(model, child) };
		if (child->commands.count)
			give.time_ns = CLAMP(child->commands.items[0].time_ns, child->from_ns, give.time_ns);
		wake_by(&(struct waking){ .block = block }, &give, false);
		vec_push(&model->edges, (struct edge){ .from_ns = give.time_ns,
						       .to_ns = block->to_ns,
						       .from = give.thread,
						       .to = child->parent });
	}
}

static void find_all_wakers(struct search *search)
{
	VEC(struct waking) wakings = { 0 };
	threads_each(thread, search->model) {
		const struct event *event = thread->events.items;
		const struct event *previous = NULL;
		vec_reserve(&thread->blocks, thread->blocks.count + 1);
		thread->blocks.items[thread->blocks.count] = (struct block){ .from_ns = MAX_TIME_NS };
		vec_each(block, &thread->blocks) {
			if (block->cause != CAUSE_OUTSIDE)
				continue;
			while (event->kind != EVENT_RESUME || event->time_ns < block->to_ns)
				event++;
			vec_push(&wakings, (struct waking){ block->to_ns, block, event,
							    thread_number(search->model, thread), event != previous });
			previous = event;
		}
	}
	// Of several waiters, the one that ran first was woken first.
	sort_by_time(&wakings);
	vec_each(waking, &wakings)
		find_waker(search, waking);
	vec_deinit(&wakings);
}

// The end of a stream, a connection and a signal depend on their sender even if they had arrived before the call.
static const struct give *sender_of(struct search *search, const struct thread *thread, const struct event *resume)
{
	uint32_t number = thread_number(search->model, thread);
	if (resume->kind != EVENT_RESUME || resume->status != STATUS_OK)
		return NULL;
	if (resume->call == CALL_READ && !resume->value)
		return closer_of(search, resume->object, number, 0, resume->time_ns);
	if (resume->call == CALL_ACCEPT)
		return gives_last(&search->gives.connects[resume->value], number, 0, resume->time_ns);
	if (resume->call == CALL_SIGNAL && resume->value && resume->value != SIGCHLD)
		return gives_last(&search->gives.signals[thread->leader], number, 0, resume->time_ns);
	return NULL;
}

struct hand_over {
	int64_t time_ns;
	uint64_t id;
	uint32_t thread;
	bool is_send;
};

// An annotated receive needs the latest send of its id.
static void add_standing_edges(struct search *search)
{
	struct model *model = search->model;
	VEC(struct hand_over) hand_overs = { 0 }, receives = { 0 };
	threads_each(thread, model) {
		vec_each(event, &thread->events) {
			const struct give *sender = sender_of(search, thread, event);
			if (sender)
				add_edge(search, sender, thread_number(model, thread), event);
			if (event->kind == EVENT_SEND || event->kind == EVENT_RECEIVE)
				vec_push(event->kind == EVENT_SEND ? &hand_overs : &receives,
					 (struct hand_over){ event->time_ns, thread->details.items[event->value].id,
							     thread_number(model, thread), event->kind == EVENT_SEND });
		}
	}
	vec_each(receive, &receives) // After the sends of the same time.
		vec_push(&hand_overs, *receive);
	vec_deinit(&receives);
	sort_by_time(&hand_overs);
	struct map sends = { 0 };
	vec_each(hand_over, &hand_overs) {
		uint64_t sent = map_get(&sends, hand_over->id, 0);
		if (hand_over->is_send)
			map_set(&sends, hand_over->id, 0, (uint64_t)(hand_over - hand_overs.items) + 1);
		else if (sent)
			vec_push(&model->edges, (struct edge){ .from_ns = hand_overs.items[sent - 1].time_ns,
							       .to_ns = hand_over->time_ns,
							       .from = hand_overs.items[sent - 1].thread,
							       .to = hand_over->thread });
	}
	map_deinit(&sends);
	vec_deinit(&hand_overs);
}

void find_wakers(struct draft *draft)
{
	struct search search = { .model = draft->model };
	gives_init(&search.gives, search.model);
	find_all_wakers(&search);
	wake_by_joiners(&search);
	find_vforks(&search);
	add_standing_edges(&search);
	gives_deinit(&search.gives);
}

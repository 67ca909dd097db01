// Plans what MPI calls need of each other. Most needs are one edge with a latency. Where a rank takes messages from
// whoever comes first, their order is left free; and ranks that it then sends their next task are a pool.
#include "base/memory.h"
#include "replay/planner.h"

#include <math.h>

// A rank that answers this share of the messages that it takes from anyone is handing out work.
#define ANSWERED_SHARE 0.5

// A message, at the call in which one rank sent it or learnt of it.
struct dealing {
	int64_t time_ns;
	uint32_t message;
	bool is_send;
};

typedef VEC(struct dealing) dealing_vec;

enum freedom {
	KEEPS_ARRIVAL = 0,
	FREE_ARRIVAL = 1, // A counter stands for its edge.
	FREE_SENDER = 2,  // Its sender waits for no particular receive.
};

struct post {
	struct planner *planner;
	const struct messages *messages;
	uint8_t *freedoms;     // By message.
	dealing_vec *dealings; // By rank.
};

static struct place place_of(const struct post *post, uint32_t call, bool is_end)
{
	const struct message_call *known = &post->messages->calls.items[call];
	return (struct place){ known->thread, known->event + is_end };
}

static uint32_t add_transit(struct post *post, enum counter_kind kind, struct transit transit, uint32_t delivery_count)
{
	struct plan *plan = post->planner->plan;
	uint32_t counter = planner_add_counter(post->planner, kind);
	transit.first_delivery = (uint32_t)plan->delivery_count;
	plan->delivery_count += delivery_count;
	plan->counters.items[counter].transit = (uint32_t)plan->transits.count;
	vec_push(&plan->transits, transit);
	return counter;
}

static void give(struct post *post, uint32_t call, uint32_t counter)
{
	planner_order(post->planner, place_of(post, call, false), MOMENT_AFTER,
		      (struct order){ .action = ACTION_ADD, .subject = counter });
}

static void await(struct post *post, uint32_t call, struct order order)
{
	// Before the work that the call does once it has what it needs.
	planner_order(post->planner, place_of(post, call, false), MOMENT_LAST, order);
}

// For messages that are taken in any order.
static uint32_t add_mailbox(struct post *post, const u32_vec *numbers)
{
	const struct messages *messages = post->messages;
	const struct message *first = &messages->sent.items[numbers->items[0]];
	bool is_remote = messages->ranks.items[first->from].host != messages->ranks.items[first->to].host;
	uint32_t counter = add_transit(post, COUNTER_QUEUE,
				       (struct transit){ .latency_ns = (float)messages->latency_ns[is_remote],
							 .hops = 1,
							 .is_remote = is_remote },
				       (uint32_t)numbers->count);
	vec_each(number, numbers) {
		post->freedoms[*number] |= FREE_ARRIVAL;
		give(post, messages->sent.items[*number].send, counter);
	}
	return counter;
}

// The i-th of these receives needs any i of the sends. Empties the list.
static void free_order(struct post *post, u32_vec *numbers)
{
	uint32_t counter = numbers->count > 1 ? add_mailbox(post, numbers) : 0;
	for (uint32_t i = 0; counter && i < numbers->count; i++)
		await(post, message_arrival(&post->messages->sent.items[numbers->items[i]]),
		      (struct order){ .action = ACTION_AWAIT, .subject = counter, .amount = i + 1 });
	numbers->count = 0;
}

// A rank may gather from all the others several times over, and those rounds do not mix.
static void free_gatherings(struct post *post, const dealing_vec *dealings)
{
	u32_vec batch = { 0 };
	struct map batches = { 0 }; // A sender to the first message of the batch that it was last in.
	vec_each(dealing, dealings) {
		const struct message *message = &post->messages->sent.items[dealing->message];
		if (batch.count && (dealing->is_send || map_get(&batches, message->from, 0) == batch.items[0]))
			free_order(post, &batch);
		if (dealing->is_send || !message->is_any || post->freedoms[dealing->message])
			continue;
		vec_push(&batch, dealing->message);
		map_set(&batches, message->from, 0, batch.items[0]);
	}
	free_order(post, &batch);
	vec_deinit(&batch);
	map_deinit(&batches);
}

// Whether the rank takes many messages from anyone, and mostly answers each before it takes the next. Marks the
// senders.
static bool is_dispatcher(const struct post *post, const dealing_vec *dealings, struct map *workers)
{
	size_t requests = 0;
	size_t answers = 0;
	size_t others = 0;
	uint32_t asker = 0;
	vec_each(dealing, dealings) {
		const struct message *message = &post->messages->sent.items[dealing->message];
		if (!dealing->is_send && message->is_any) {
			requests++;
			map_set(workers, asker = message->from, 0, 1);
		} else if (dealing->is_send && asker) {
			*(message->to == asker ? &answers : &others) += 1;
			asker = 0;
		}
	}
	return requests > 2 * workers->count && (double)answers > ANSWERED_SHARE * (double)requests &&
	       answers >= 9 * others;
}

static void hand_out(struct post *post, const u32_vec *tasks)
{
	struct planner *planner = post->planner;
	const struct message *sent = post->messages->sent.items;
	for (size_t i = 1; i <= tasks->count; i++)
		vec_push(&planner->plan->needs, (int32_t)i);
	uint32_t routine = event_at(planner, place_of(post, message_arrival(&sent[tasks->items[0]]), false))->object;
	uint32_t gate = planner_add_gate(planner, (struct gate){ .counter = add_mailbox(post, tasks),
								 .need_count = (uint32_t)tasks->count,
								 .object = routine,
								 .hands_out_work = true });
	vec_each(number, tasks)
		await(post, message_arrival(&sent[*number]),
		      (struct order){ .action = ACTION_TAKE, .subject = gate, .amount = NEXT_TICKET });
}

// A task is the first message to a worker since it last asked; any that follow belong to that task.
static void plan_dispatcher(struct post *post, const dealing_vec *dealings)
{
	enum {
		HAS_ASKED = 1,
		HAS_TASK
	};
	struct map workers = { 0 };
	u32_vec requests = { 0 };
	u32_vec tasks = { 0 };
	bool dispatches = is_dispatcher(post, dealings, &workers);
	vec_each(dealing, dealings) {
		const struct message *message = &post->messages->sent.items[dealing->message];
		uint32_t worker = dealing->is_send ? message->to : message->from;
		if (!dispatches || !map_get(&workers, worker, 0) || post->freedoms[dealing->message])
			continue;
		post->freedoms[dealing->message] = FREE_SENDER;
		if (dealing->is_send && map_get(&workers, worker, 0) == HAS_ASKED)
			vec_push(&tasks, dealing->message);
		else if (!dealing->is_send && message->is_any)
			vec_push(&requests, dealing->message);
		else if (!dealing->is_send) // It follows a request at once.
			post->freedoms[dealing->message] |= FREE_ARRIVAL;
		if (dealing->is_send || message->is_any)
			map_set(&workers, worker, 0, dealing->is_send ? HAS_TASK : HAS_ASKED);
	}
	free_order(post, &requests);
	if (tasks.count)
		hand_out(post, &tasks);
	vec_deinit(&requests);
	vec_deinit(&tasks);
	map_deinit(&workers);
}

static void plan_wildcards(struct post *post)
{
	const struct messages *messages = post->messages;
	const struct message_call *calls = messages->calls.items;
	for (uint32_t i = 1; i < messages->sent.count; i++) {
		const struct message *message = &messages->sent.items[i];
		const struct message_call *arrival = &calls[message_arrival(message)];
		if (!calls[message->send].event || !arrival->event || arrival->is_unfinished ||
		    message->from == message->to)
			continue;
		vec_push(&post->dealings[message->to], (struct dealing){ arrival->from_ns, i, false });
		vec_push(&post->dealings[message->from], (struct dealing){ calls[message->send].from_ns, i, true });
	}
	for (size_t rank = 1; rank < messages->ranks.count; rank++) {
		vec_sort(&post->dealings[rank], compare_times);
		plan_dispatcher(post, &post->dealings[rank]);
	}
	for (size_t rank = 1; rank < messages->ranks.count; rank++) {
		free_gatherings(post, &post->dealings[rank]);
		vec_deinit(&post->dealings[rank]);
	}
}

static bool is_replaced(const struct post *post, const struct need *need)
{
	return post->freedoms[need->message] & (is_arrival(post->messages, need) ? FREE_ARRIVAL : FREE_SENDER);
}

struct meeting {
	uint32_t counter, count;
};

static void await_all(struct post *post, const struct need *need, struct meeting *meeting, struct transit transit)
{
	const struct messages *messages = post->messages;
	const struct collective *collective = &messages->collectives.items[need->collective];
	if (!meeting->counter) {
		transit.skips_own = true;
		meeting->counter = add_transit(post, COUNTER_BARRIER, transit, collective->party_count);
		for (uint32_t i = 0; i < collective->party_count; i++) {
			uint32_t begin = messages->parties.items[collective->first_party + i].begin;
			if (messages->calls.items[begin].event)
				give(post, begin, meeting->counter);
			meeting->count += messages->calls.items[begin].event != 0;
		}
	}
	await(post, need->call,
	      (struct order){ .action = ACTION_AWAIT, .subject = meeting->counter, .amount = meeting->count });
}

// The share of a core that a rank's waits took, as a share of what its work could get.
static float spin_load(const struct model *model, const struct rank *rank)
{
	const int64_t *state_ns = model->threads.items[rank->thread].state_ns;
	if (model->sampler == SAMPLER_NONE || !rank->waited_ns || !state_ns[STATE_RUNNING])
		return 0;
	double crowding =
		(double)(state_ns[STATE_RUNNING] + state_ns[STATE_RUNNABLE]) / (double)state_ns[STATE_RUNNING];
	return (float)fmin((double)rank->spun_ns / (double)rank->waited_ns * crowding, 1);
}

void plan_messages(struct planner *planner)
{
	const struct model *model = planner->model;
	const struct messages *messages = &model->messages;
	vec_extend(&planner->plan->transits, 1);
	if (!has_ranks(messages))
		return;
	struct post post = { .planner = planner,
			     .messages = messages,
			     .freedoms = must_calloc(messages->sent.count, sizeof *post.freedoms),
			     .dealings = must_calloc(messages->ranks.count, sizeof *post.dealings) };
	struct meeting *meetings = must_calloc(messages->collectives.count, sizeof *meetings);
	plan_wildcards(&post);
	vec_each(need, &messages->needs) {
		struct transit transit = { .latency_ns = (float)need->latency_ns,
					   .hops = need->hops,
					   .is_remote = need->is_remote };
		if (!need->source) {
			await_all(&post, need, &meetings[need->collective], transit);
		} else if (!is_replaced(&post, need)) {
			uint32_t counter = add_transit(&post, COUNTER_QUEUE, transit, 1);
			give(&post, need->source, counter);
			await(&post, need->call,
			      (struct order){ .action = ACTION_AWAIT,
					      .subject = counter,
					      .amount = 1,
					      .skipped = need->is_guess ? NOT_IN_LIKELY | NOT_IN_LOOSE : 0 });
		}
	}
	threads_each(thread, model)
		planner->plan->programs[thread_number(model, thread)].spin_load =
			spin_load(model, &messages->ranks.items[thread->rank]);
	free(meetings);
	free(post.freedoms);
	free(post.dealings);
}

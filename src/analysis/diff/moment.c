#include "analysis/diff/moment.h"

#include "analysis/diff/chain.h"
#include "analysis/path.h"
#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"

#include <inttypes.h>

enum {
	USUAL_STALLS = 15,
	ENOUGH_INSTANCES = 2,
	UNUSUAL_RATIO = 3
};

// What one thread is in at the moment.
struct sighting {
	struct stall stall;
	// Those of its kind, the shortest first. Waits share their kind's list, which may hold the stall itself.
	stall_vec kin;
	size_t own;        // Its index there, or else the list's length.
	size_t instances;  // The others, and the calls at its site that did not have to wait.
	int64_t usual_ns;  // Their median.
	int64_t excess_ns; // 0 unless it is unusual.
};

static size_t count_others(const struct sighting *sighting)
{
	return sighting->kin.count - (sighting->own < sighting->kin.count);
}

static const struct stall *other_at(const struct sighting *sighting, size_t index)
{
	return &sighting->kin.items[index + (index >= sighting->own)];
}

typedef VEC(struct sighting) sighting_vec;

static size_t count_free_passes(const struct model *model, const struct block *block)
{
	uint32_t site = model->code.stacks.items[block->stack].site;
	size_t count = 0;
	threads_each(thread, model) {
		vec_each(event, &thread->events) {
			if (!site || event_site(model, event) != site)
				continue;
			size_t blocks =
				event->kind == EVENT_RESUME ? count_until(&thread->blocks, event->time_ns - 1) : 0;
			count += event->kind == EVENT_ACQUIRE ||
				 (event->kind == EVENT_RESUME &&
				  (!blocks || thread->blocks.items[blocks - 1].from_ns < event[-1].time_ns));
		}
	}
	return count;
}

static void judge(struct sighting *sighting, size_t free_passes)
{
	sighting->instances = count_others(sighting) + free_passes;
	size_t middle = sighting->instances / 2;
	if (count_others(sighting) && middle >= free_passes)
		sighting->usual_ns = stall_ns(other_at(sighting, middle - free_passes));
	if (sighting->instances >= ENOUGH_INSTANCES && stall_ns(&sighting->stall) > UNUSUAL_RATIO * sighting->usual_ns)
		sighting->excess_ns = stall_ns(&sighting->stall) - sighting->usual_ns;
}

static struct sighting see_wait(const struct model *model, const struct stall_kind *kind, struct stall stall,
				struct map *passes)
{
	struct sighting sighting = { .stall = stall };
	if (kind) {
		const struct stall *own =
			bsearch(&stall, kind->stalls.items, kind->stalls.count, sizeof stall, compare_stalls);
		sighting.kin = kind->stalls;
		sighting.own = own ? (size_t)(own - kind->stalls.items) : kind->stalls.count;
	}
	if (!map_get(passes, stall.block->stack, 0))
		map_set(passes, stall.block->stack, 0, 1 + count_free_passes(model, stall.block));
	judge(&sighting, map_get(passes, stall.block->stack, 0) - 1);
	return sighting;
}

static bool is_same_place(const struct model *model, const struct event *a, const struct event *b)
{
	return event_site(model, a) == event_site(model, b) && (a->stack || a->kind == b->kind);
}

// The stretches of the thread between the same two calls are of one kind.
static struct sighting see_work(const struct model *model, const struct thread *thread, int64_t time_ns)
{
	uint32_t number = thread_number(model, thread);
	const struct event *events = thread->events.items;
	size_t own = CLAMP(count_until(&thread->events, time_ns), 1, thread->events.count - 1);
	struct sighting sighting = { .stall = { events[own - 1].time_ns, events[own].time_ns, number, NULL } };
	for (size_t i = 1; i < thread->events.count; i++)
		if (i != own && is_same_place(model, &events[i - 1], &events[own - 1]) &&
		    is_same_place(model, &events[i], &events[own]) && events[i].time_ns > events[i - 1].time_ns &&
		    (events[i].kind == EVENT_RESUME) == (events[own].kind == EVENT_RESUME))
			vec_push(&sighting.kin,
				 (struct stall){ events[i - 1].time_ns, events[i].time_ns, number, NULL });
	vec_sort(&sighting.kin, compare_stalls);
	sighting.own = sighting.kin.count;
	judge(&sighting, 0);
	return sighting;
}

static sighting_vec look_around(struct match *match, const struct model *model, const struct stall_kinds *kinds,
				int64_t time_ns, int64_t tid)
{
	struct map passes = { 0 };
	sighting_vec sightings = { 0 };
	threads_each(thread, model) {
		if (time_ns < thread->from_ns || time_ns >= thread->to_ns || (tid && thread->tid != tid))
			continue;
		const struct block *block = block_around(thread, time_ns);
		if (block)
			vec_push(&sightings,
				 see_wait(model,
					  stall_kinds_find(kinds, activity_of_block(match, model, thread, block)),
					  (struct stall){ block->from_ns, block->to_ns, thread_number(model, thread),
							  block },
					  &passes));
		else
			vec_push(&sightings, see_work(model, thread, time_ns));
	}
	map_deinit(&passes);
	return sightings;
}

// Of a cascade of unusual waits, the one that ends last has all the others in its chain. Without any, it is the longest
// wait that recurs, or else the shortest thing that goes on, which is the most particular to the moment.
static const struct sighting *choose(const sighting_vec *sightings)
{
	int64_t most_ns = 0;
	vec_each(sighting, sightings)
		most_ns = MAX(most_ns, sighting->excess_ns);
	const struct sighting *best = NULL;
	int64_t best_rank[2] = { -1, 0 };
	vec_each(sighting, sightings) {
		const struct stall *stall = &sighting->stall;
		bool is_ended = stall->block && stall->block->waker;
		int64_t rank[2] = { is_ended, -stall_ns(stall) };
		if (sighting->excess_ns && 2 * sighting->excess_ns >= most_ns) {
			rank[0] = 3 + is_ended;
			rank[1] = stall->to_ns;
		} else if (is_ended && sighting->instances >= ENOUGH_INSTANCES) {
			rank[0] = 2;
			rank[1] = stall_ns(stall);
		}
		if (rank[0] > best_rank[0] || (rank[0] == best_rank[0] && rank[1] > best_rank[1])) {
			best = sighting;
			best_rank[0] = rank[0];
			best_rank[1] = rank[1];
		}
	}
	return best;
}

static const char *waiting_text(struct answer *answer, const struct model *model, const struct stall *stall)
{
	return stall->block ? wait_label(&answer->texts, model, stall->block->call, stall->block->object) : NULL;
}

static void describe(struct answer *answer, struct match *match, const struct model *model,
		     const struct sighting *sighting)
{
	const struct stall *stall = &sighting->stall;
	const struct thread *thread = &model->threads.items[stall->thread];
	answer_set(answer, "length_ns", UNIT_NS, cell_integer(stall_ns(stall)));
	answer_set(answer, "stall.thread", UNIT_TEXT, cell_text(thread_label(model, thread)));
	answer_set(answer, "stall.pid", UNIT_ID, cell_integer(thread->pid));
	answer_set(answer, "stall.tid", UNIT_ID, cell_integer(thread->tid));
	answer_set(answer, "stall.from_ns", UNIT_NS, cell_integer(stall->from_ns));
	answer_set(answer, "stall.to_ns", UNIT_NS, cell_integer(stall->to_ns));
	answer_set(answer, "stall.waiting_for", UNIT_TEXT, cell_text(waiting_text(answer, model, stall)));
	answer_set(answer, "stall.function", UNIT_TEXT,
		   cell_text(stall->block ? activity_of_block(match, model, thread, stall->block).function : NULL));
	answer_set(answer, "stall.instances", UNIT_COUNT, cell_integer((int64_t)sighting->instances));
	answer_set(answer, "stall.usual_ns", UNIT_NS,
		   sighting->instances ? cell_integer(sighting->usual_ns) : cell_absent());
	answer_set(answer, "stall.is_unusual", UNIT_FLAG, cell_integer(sighting->excess_ns > 0));
}

static void tell(struct answer *answer, struct match *match, const struct model *model, const struct sighting *sighting)
{
	struct habits habits;
	habits_init(&habits, match, model, &sighting->stall);
	struct chain_question question = { .match = match,
					   .model = model,
					   .stall = sighting->stall,
					   .usual_model = model,
					   .habits = &habits,
					   .speed = 1,
					   .whose = "ordinary instances" };
	// From the middle half of the others, unless the ordinary thing is not to wait.
	size_t all = sighting->usual_ns ? count_others(sighting) : 0;
	size_t count = MIN((all + 1) / 2, USUAL_STALLS);
	for (size_t i = 0; i < count; i++)
		vec_push(&question.usual, *other_at(sighting, all / 4 + i * (all / 2) / count));
	struct chain_story story = chain_tell(&question, &answer->texts);
	answer_set(answer, "cause", UNIT_TEXT, cell_text(story.cause));
	answer_set(answer, "likelihood", UNIT_FRACTION, cell_real(story.likelihood));
	answer_set(answer, "departure", UNIT_TEXT, cell_text(story.departure));
	vec_push(&answer->tables, story.links);
	vec_push(&answer->tables, story.alternatives);

	trail_vec trails;
	trails_init(&trails, match, model, &sighting->stall, &habits);
	critical_path path = { 0 };
	vec_each(each, &trails.items->steps)
		vec_push(&path, each->step);
	path_add_steps(model, &path, answer);
	vec_deinit(&path);
	trails_deinit(&trails);
	vec_deinit(&question.usual);
	habits_deinit(&habits);
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left;
	const struct sighting *b = right;
	return a->excess_ns != b->excess_ns ? COMPARE(b->excess_ns, a->excess_ns)
					    : COMPARE(a->stall.thread, b->stall.thread);
}

static void add_others(struct answer *answer, const struct model *model, const sighting_vec *sightings,
		       const struct sighting *chosen)
{
	static const struct column columns[] = {
		{ "thread", "Thread", UNIT_TEXT },
		{ "tid", "Id", UNIT_ID },
		{ "waiting_for", "Waiting for", UNIT_TEXT },
		{ "length_ns", "Length", UNIT_NS },
		{ "usual_ns", "Usual", UNIT_NS },
	};
	struct table *table = answer_add_table(answer, "others", columns, COUNT_OF(columns));
	vec_each(sighting, sightings) {
		const struct thread *thread = &model->threads.items[sighting->stall.thread];
		if (sighting != chosen && sighting->stall.block)
			TABLE_ROW(table, cell_text(thread_label(model, thread)), cell_integer(thread->tid),
				  cell_text(waiting_text(answer, model, &sighting->stall)),
				  cell_integer(stall_ns(&sighting->stall)),
				  sighting->instances ? cell_integer(sighting->usual_ns) : cell_absent());
	}
}

static struct error *nothing_there(const struct model *model, int64_t time_ns, int64_t tid)
{
	struct error *error =
		tid ? error_create("no thread with the id %" PRId64 " lives at %s", tid, duration_text(time_ns).text)
		    : error_create("no thread lives at %s", duration_text(time_ns).text);
	return error_as_usage(error_with_remedy(error, "choose a time from %s to %s%s",
						duration_text(model->from_ns).text, duration_text(model->to_ns).text,
						tid ? ", or leave out --thread" : ""));
}

struct error *moment_answer(const struct model *model, int64_t time_ns, int64_t tid, struct answer *answer)
{
	struct match match = { 0 };
	struct stall_kinds kinds;
	stall_kinds_init(&kinds, &match, model);
	sighting_vec sightings = look_around(&match, model, &kinds, time_ns, tid);
	vec_sort(&sightings, compare_sightings);
	const struct sighting *chosen = choose(&sightings);
	struct error *error = chosen ? NULL : nothing_there(model, time_ns, tid);
	if (chosen) {
		warn_of_model(answer, model);
		describe(answer, &match, model, chosen);
		tell(answer, &match, model, chosen);
		add_others(answer, model, &sightings, chosen);
	}
	vec_each(sighting, &sightings)
		if (!sighting->stall.block)
			vec_deinit(&sighting->kin);
	vec_deinit(&sightings);
	stall_kinds_deinit(&kinds);
	match_deinit(&match);
	return error;
}

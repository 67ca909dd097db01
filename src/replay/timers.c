// Finds the waits for a timer whose length would not stay as it was: naps that fill up a period, and time-outs that
// another thread could have forestalled.
#include "base/duration.h"
#include "base/memory.h"
#include "replay/planner.h"

// Naps that differ by less may have asked for the same.
#define LEAST_CHANGE_NS (5 * MICROSECOND_NS)

enum {
	MIN_MAKE_UPS = 6
};

struct nap {
	const struct event *wait;
	int64_t due_ns;
	size_t block;
};

typedef VEC(struct nap) nap_vec;

static void note_timer(struct planner *planner, const struct thread *thread, size_t block, enum timer timer)
{
	struct thread_notes *notes = &planner->notes[thread_number(planner->model, thread)];
	if (!notes->timers)
		notes->timers = must_calloc(thread->blocks.count, sizeof *notes->timers);
	notes->timers[block] = (uint8_t)timer;
}

// A program counts its period from when the nap before was due, or from when it really ended.
static int64_t period_ns(const struct nap *nap, bool is_from_waking)
{
	return nap->due_ns - (is_from_waking ? nap[-1].wait[1].time_ns : nap[-1].due_ns);
}

// Whether the naps get shorter by just as much as what comes between them gets longer.
static bool make_up_for_work(const nap_vec *naps, bool is_from_waking)
{
	size_t changes = 0;
	size_t make_ups = 0;
	for (size_t i = 2; i < naps->count; i++) {
		const struct nap *nap = &naps->items[i];
		int64_t change_ns = llabs(nap->due_ns - nap->wait->time_ns - (nap[-1].due_ns - nap[-1].wait->time_ns));
		if (change_ns < LEAST_CHANGE_NS)
			continue;
		changes++;
		make_ups += 3 * llabs(period_ns(nap, is_from_waking) - period_ns(nap - 1, is_from_waking)) < change_ns;
	}
	return make_ups >= MIN_MAKE_UPS && 3 * make_ups >= 2 * changes && 4 * changes >= naps->count;
}

static void find_schedule(struct planner *planner, const struct thread *thread, const nap_vec *naps)
{
	// A deadline that was just taken from the clock makes up for any delay on the way to the call.
	bool asks_for_length = naps->items->wait->call == CALL_SLEEP || naps->items->wait->call == CALL_POLL;
	if (!make_up_for_work(naps, false) && !(asks_for_length && make_up_for_work(naps, true)))
		return;
	i64_vec periods = { 0 };
	for (size_t i = 1; i < naps->count; i++)
		vec_push(&periods, period_ns(&naps->items[i], false));
	vec_sort(&periods, compare_times);
	int64_t usual_ns = periods.items[periods.count / 2];
	vec_deinit(&periods);
	vec_each(nap, naps) {
		int64_t since_ns = nap == naps->items ? INT64_MAX : period_ns(nap, false);
		note_timer(planner, thread, nap->block,
			   since_ns > 4 * usual_ns       ? TIMER_FIRST_BEAT
			   : since_ns > 3 * usual_ns / 2 ? TIMER_LATE_BEAT
							 : TIMER_BEAT);
	}
}

static bool is_giving(const struct model *model, const struct event *event)
{
	return event->kind == EVENT_WAKE ||
	       (event->kind == EVENT_RELEASE && event_object(model, event)->kind == OBJECT_SEMAPHORE);
}

// Whether what it waited for came from another thread after all.
static bool came_too_late(const struct model *model, uint32_t thread, const struct event *wait, const use_vec *gives)
{
	if (waits_for_thread(wait))
		return wait->value != 0;
	const struct use *last = gives[wait->object].count ? vec_last(&gives[wait->object]) : NULL;
	return last && last->time_ns > wait->time_ns && last->place.thread != thread &&
	       !model->threads.items[thread].is_housekeeping;
}

// A signal from the outside may be an interval timer's.
static bool has_run_out(const struct event *wait)
{
	return wait->call == CALL_SIGNAL || wait->status == (wait->call == CALL_SLEEP ? STATUS_OK : STATUS_TIMEOUT);
}

static void search_thread(struct planner *planner, const struct thread *thread, const use_vec *gives)
{
	uint32_t number = thread_number(planner->model, thread);
	struct map site_numbers = { 0 };
	VEC(nap_vec) sites = { 0 };
	vec_each(block, &thread->blocks) {
		if (block->cause != CAUSE_OUTSIDE)
			continue;
		const struct event *wait = event_at(planner, place_at(planner, number, block->from_ns));
		if (wait->kind != EVENT_WAIT || (wait->flags & (EVENT_PACED | EVENT_UNFINISHED)) || !has_run_out(wait))
			continue;
		size_t index = (size_t)(block - thread->blocks.items);
		if (wait->status == STATUS_TIMEOUT && came_too_late(planner->model, number, wait, gives))
			note_timer(planner, thread, index, TIMER_GAVE_UP);
		uint32_t site = map_number(&site_numbers, wait->stack, wait->call);
		vec_extend(&sites, site);
		vec_push(&sites.items[site - 1], (struct nap){ wait, block->woken_ns, index });
	}
	vec_each(naps, &sites) {
		find_schedule(planner, thread, naps);
		vec_deinit(naps);
	}
	vec_deinit(&sites);
	map_deinit(&site_numbers);
}

void plan_timers(struct planner *planner)
{
	use_vec *gives = uses_create(planner->model, is_giving);
	threads_each(thread, planner->model)
		search_thread(planner, thread, gives);
	uses_destroy(planner->model, gives);
}

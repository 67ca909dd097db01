// What must hold for any trace that loads, however damaged; and random records to damage one with. The property tests
// and the fuzz target share this, so a broken promise aborts.
#pragma once

#include "analysis/counts/counts.h"
#include "analysis/critical_path.h"
#include "analysis/diff/diff.h"
#include "analysis/diff/flame.h"
#include "analysis/diff/moment.h"
#include "analysis/fold/fold.h"
#include "analysis/path.h"
#include "analysis/report.h"
#include "analysis/scale.h"
#include "analysis/tasks/tasks.h"
#include "analysis/whatif.h"
#include "base/memory.h"
#include "load/load.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define PROMISE(condition) ((condition) ? (void)0 : promise_broken(#condition, __LINE__))

#define AS_TEXT(constant, name) name,

static const char *promising_trace = "";

static inline void promise_broken(const char *condition, int line)
{
	fprintf(stderr, "%s\nThat trace breaks the promise at line %d: %s\n", promising_trace, line, condition);
	abort();
}

static inline void require_ordered_events(const struct model *model, const struct thread *thread)
{
	const struct event *first = thread->events.items;
	const struct event *last = vec_last(&thread->events);
	PROMISE(first->kind == EVENT_START && first->time_ns == thread->from_ns);
	PROMISE(last->kind == EVENT_END && last->time_ns == thread->to_ns);
	PROMISE(model->from_ns <= thread->from_ns && thread->to_ns <= model->to_ns);
	for (const struct event *event = first + 1; event <= last; event++) {
		PROMISE(event[-1].time_ns <= event->time_ns);
		PROMISE((event[-1].kind == EVENT_WAIT) == (event->kind == EVENT_RESUME));
		PROMISE(event->kind != EVENT_RESUME || event->object == event[-1].object);
		PROMISE(thread->classes[event - first] && thread->classes[event - first] < model->classes.count);
	}
}

static inline void require_closed_budget(const struct model *model, const struct thread *thread)
{
	int64_t state_ns[STATE_COUNT] = { 0 };
	vec_each(span, &thread->spans) {
		PROMISE(span->ran_ns == state_ns[STATE_RUNNING] && span_end_ns(thread, span) >= span->from_ns);
		state_ns[span->state] += span_end_ns(thread, span) - span->from_ns;
	}
	PROMISE(thread->spans.items[0].from_ns == thread->from_ns);
	PROMISE(memcmp(state_ns, thread->state_ns, sizeof state_ns) == 0);
	int64_t waited_ns = 0;
	vec_each(block, &thread->blocks) {
		PROMISE(block->from_ns <= block->woken_ns && block->woken_ns <= block->to_ns);
		PROMISE(!block->waker || (block->cause == CAUSE_THREAD && block->waker_ns <= block->woken_ns));
		PROMISE(block->waker != thread_number(model, thread));
		waited_ns += block->woken_ns - block->from_ns;
	}
	PROMISE(waited_ns == state_ns[STATE_WAITING] && thread->unexplained_ns <= waited_ns);

	struct profile profile;
	profile_init(&profile, model);
	profile_add_running(&profile, thread, thread->from_ns, thread->to_ns);
	profile_finish(&profile);
	double total_ns = 0;
	vec_each(stack, &profile.stacks)
		total_ns += profile.stack_ns[*stack];
	PROMISE(fabs(total_ns - (double)state_ns[STATE_RUNNING]) <= 1e-5 * total_ns);
	profile_deinit(&profile);
}

static inline void require_whole_path(const struct model *model)
{
	critical_path path;
	critical_path_init(&path, model);
	int64_t time_ns = model->from_ns;
	vec_each(step, &path) {
		PROMISE(step->from_ns == time_ns && step->to_ns > time_ns);
		time_ns = step->to_ns;
	}
	PROMISE(time_ns == model->to_ns);
	vec_deinit(&path);
}

// Each of the table's figures under `key` lies in its range.
static inline void require_ranges(const struct table *table, const char *key)
{
	for (size_t row = 0; row < table->row_count; row++) {
		PROMISE(table_get(table, row, key).type == CELL_REAL);
		PROMISE(table_get(table, row, "low").real <= table_get(table, row, key).real);
		PROMISE(table_get(table, row, "high").real >= table_get(table, row, key).real);
	}
}

static inline void require_sound_predictions(const struct replay *replay)
{
	PROMISE(replay_gain(replay, &(struct change){ 0 }) == 0);
	char *thread = must_format("thread:%d=-50%%", vec_last(&replay->plan.model->threads)->tid);
	for (uint32_t workers = 0; workers <= (replay->plan.pools.count ? 3 : 0); workers++) {
		struct answer answer = { 0 };
		struct question question = { (const char *[]){ thread }, 1, .workers = workers, .pool = "1" };
		struct error *error = whatif_answer(replay, &question, &answer);
		double gain = answer_get(&answer, "gain").real;
		PROMISE(error || (answer_get(&answer, "low").real <= gain && gain <= answer_get(&answer, "high").real));
		PROMISE(error ? workers > 0 : answer_get(&answer, "predicted_ns").integer > 0);
		error_destroy(error);
		answer_deinit(&answer);
	}
	free(thread);
}

// No chain is longer than all the work, and spreading a part of it makes none longer.
static inline void require_sound_tasks(const struct replay *replay)
{
	if (!has_tasks(&replay->plan.model->tasks))
		return;
	struct answer answer = { 0 }, changed = { 0 };
	tasks_answer(replay, &answer);
	double span_ns = (double)answer_get(&answer, "span_ns").integer;
	PROMISE(span_ns <= 1.001 * (double)answer_get(&answer, "work_ns").integer + 1);
	char *thread = must_format("thread:%d=4", replay->plan.model->threads.items[1].tid);
	struct question question = { .spread = (const char *[]){ thread, thread }, .spread_count = 2, .workers = 3 };
	PROMISE(!whatif_answer(replay, &question, &changed));
	PROMISE((double)answer_get(&changed, "span_ns").integer <= 1.001 * span_ns + 1);
	free(thread);
	answer_deinit(&answer);
	answer_deinit(&changed);
}

// Returns how many suspects there are.
static inline size_t require_sound_diff(const struct model *good, const struct model *bad)
{
	struct comparison comparison;
	struct answer answer = { 0 };
	comparison_init(&comparison, &(struct sides){ { &good, &bad }, { 1, 1 } });
	diff_answer(&comparison, &answer);
	diff_flame_answer(&comparison, WEIGHT_CRITICAL, &answer);
	double left_ns = comparison.wall_ns[SIDE_BAD] - comparison.wall_ns[SIDE_GOOD];
	for (enum change_part part = 0; part < PART_COUNT; part++)
		left_ns -= comparison.parts_ns[part];
	PROMISE(fabs(left_ns) <= 1e-5 * (comparison.wall_ns[SIDE_GOOD] + comparison.wall_ns[SIDE_BAD]));
	size_t count = answer_table(&answer, "suspects")->row_count;
	answer_deinit(&answer);
	comparison_deinit(&comparison);
	return count;
}

// The steps that lead to a stall fill its time.
static inline void require_whole_stall(const struct model *model, int64_t time_ns)
{
	struct answer answer = { 0 };
	struct error *error = moment_answer(model, time_ns, 0, &answer);
	const struct table *steps = error ? NULL : answer_table(&answer, "steps");
	if (steps && steps->row_count) {
		PROMISE(table_get(steps, 0, "from_ns").integer == answer_get(&answer, "stall.from_ns").integer);
		PROMISE(table_get(steps, steps->row_count - 1, "to_ns").integer ==
			answer_get(&answer, "stall.to_ns").integer);
	}
	error_destroy(error);
	answer_deinit(&answer);
}

static inline void require_promises(const struct model *model, const struct replay *replay)
{
	threads_each(thread, model) {
		require_ordered_events(model, thread);
		require_closed_budget(model, thread);
	}
	require_whole_path(model);
	PROMISE(!require_sound_diff(model, model));
	require_whole_stall(model, model->from_ns + (model->to_ns - model->from_ns) / 2);
	require_sound_predictions(replay);
	require_sound_tasks(replay);
	struct answer answer = { 0 };
	report_answer(replay, &answer);
	require_ranges(answer_table(&answer, "opportunities"), "gain");
	answer_deinit(&answer);
	answer = (struct answer){ 0 };
	scale_answer(replay, &answer);
	require_ranges(answer_table(&answer, "points"), "speedup");
	path_answer(model, &answer);
	fold_usual_answer(model, &answer);
	counts_usual_answer(model, &answer);
	answer_deinit(&answer);
}

// Returns whether the text loads.
static inline bool require_promises_of(const char *text, size_t size_bytes, struct load_options options)
{
	FILE *file = fmemopen((void *)text, size_bytes, "r");
	struct model model;
	struct error *error = load_file(&model, file, "the trace", &options);
	fclose(file);
	if (error) {
		error_destroy(error);
		return false;
	}
	struct replay replay;
	replay_init(&replay, &model);
	require_promises(&model, &replay);
	replay_deinit(&replay);
	model_deinit(&model);
	return true;
}

// One line of a text trace, for the caller to free: any record of one of four threads, at one of 64 times. In the
// patterns T is a thread, N a number, D a time, and O, K and S any kind of object, task and sync.
static inline char *random_record(uint64_t random, int64_t tick_ns)
{
	// clang-format off
	static const char *const patterns[] = {
		"sample ...;gN;gN base=N00", "anchor main;gN;gN base=N00",
		"start parent=T", "start pid=N tid=N parent=T", "exit", "exec command=ccN", "name nN", "entry worker", "on N",
		"off", "off preempted", "clock cpu=D blocks=N", "sample main;gN", "sample worker;gN@a.c:N weight=D",
		"init O count=N", "destroy O", "acquire O site=gN", "acquire mutex:a", "acquire rwlock:a shared", "release O",
		"release mutex:a", "batch O count=N held=D length=D", "busy O count=N", "wake O", "wake condition:a all",
		"wake semaphore:a", "close O", "kill T signal=N", "enter rN", "leave rN", "send N", "receive N",
		"wait lock object=O", "wait read_lock object=O", "wait condition object=O mutex=a stack=main;gN",
		"wait condition object=condition:a mutex=a", "wait semaphore object=O", "wait barrier object=O",
		"wait futex object=O", "wait join peer=T", "wait child", "wait vfork peer=T", "wait signal", "wait yield",
		"wait sleep timeout=D stack=main;nap", "wait sleep deadline=D", "wait read object=O", "wait write object=O",
		"wait read object=pipe:a", "wait write object=pipe:a", "wait poll object=O timeout=D", "wait accept object=O",
		"wait connect object=O", "wait io", "wait", "resume", "resume", "resume", "resume", "resume", "resume value=N",
		"resume value=N", "resume value=N0000", "resume value=N", "resume peer=T", "resume peer=T", "resume object=O",
		"resume timeout", "resume timeout", "resume interrupted", "resume again", "resume failed",
		"fork K id=N stack=main;gN", "fork K id=N group=N size=N0 grain=N", "fork task id=N bound", "depend N writes",
		"depend N", "task K id=N", "task K id=N size=N", "task region id=N index=N size=2", "done", "done suspended",
		"done more=N pieces=N0", "sync S group=N stack=main;gN", "sync S", "synced", "synced", "wait team peer=T",
	};
	static const char *const objects[] = { "mutex:a", "spinlock:a", "rwlock:a", "condition:a", "semaphore:a",
		"barrier:a", "futex:a", "pipe:a", "socket:a", "eventfd:a", "timer:a", "label:a" };
	static const char *const kinds[] = { TAUT_TASK_KINDS(AS_TEXT) }, *const syncs[] = { TAUT_SYNCS(AS_TEXT) };
	// clang-format on
	char *text = NULL;
	size_t size_bytes = 0;
	FILE *out = open_memstream(&text, &size_bytes);
	char *pattern = must_format("D T %s\n", patterns[map_hash(random, 0) % COUNT_OF(patterns)]);
	for (const char *at = pattern; *at; at++) {
		random = map_hash(random, 1);
		if (*at == 'D')
			fprintf(out, "%" PRId64 "ns", (int64_t)(random % 64) * tick_ns);
		else if (*at == 'T' || *at == 'N')
			fprintf(out, *at == 'T' ? "t%d" : "%d", (int)(random % 4) + (*at == 'T'));
		else if (*at == 'K' || *at == 'S')
			fputs(*at == 'K' ? kinds[random % COUNT_OF(kinds)] : syncs[random % COUNT_OF(syncs)], out);
		else if (*at == 'O')
			fputs(objects[random % COUNT_OF(objects)], out);
		else
			fputc(*at, out);
	}
	free(pattern);
	fclose(out);
	return text;
}

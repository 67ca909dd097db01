// What the thread "thread" was doing at the time "at": its state, its stack, and who ended its wait. Without a thread,
// the same for the longest waits, which is what an exported page holds.
#include "analysis/words.h"
#include "base/duration.h"
#include "serve/probe.h"
#include "serve/route.h"
#include "serve/strip.h"

enum {
	MAX_FRAMES = 64,
	LONGEST_WAITS = 400
};

// Innermost first.
static void write_stack(struct request *request, uint32_t stack)
{
	const struct code *code = &request->model->code;
	json_array(request->json, "stack");
	for (size_t depth = 0; stack && depth < MAX_FRAMES; stack = stack_caller(code, stack), depth++) {
		json_object(request->json, NULL);
		json_text(request->json, "function", stack_function(code, stack)->name);
		json_text(request->json, "place", place_label(&request->texts, request->model, stack));
		json_flag(request->json, "is_standard", stack_frame(code, stack)->is_standard);
		json_end_object(request->json);
	}
	json_end_array(request->json);
}

static const char *target_text(struct request *request, uint32_t number)
{
	const struct object *objects = request->model->objects.items;
	return string_set_format(&request->texts, "%s:%s", object_is_lock(&objects[number]) ? "lock" : "region",
				 objects[objects[number].family].name);
}

static void write_waker(struct request *request, const struct block *block)
{
	const struct thread *waker = &request->model->threads.items[block->waker];
	size_t events = count_until(&waker->events, block->waker_ns);
	json_object(request->json, "waker");
	json_integer(request->json, "thread", block->waker);
	json_integer(request->json, "time_ns", block->waker_ns);
	json_flag(request->json, "is_inferred", block->is_weak);
	const struct event *event = events ? &waker->events.items[events - 1] : NULL;
	write_stack(request, event && event->time_ns == block->waker_ns ? event->stack : 0);
	json_end_object(request->json);
}

static void write_wait(struct request *request, const struct block *block)
{
	json_text(request->json, "wait", wait_label(&request->texts, request->model, block->call, block->object));
	json_integer(request->json, "then_runnable_ns", block->to_ns - block->woken_ns);
	if (block->object && object_is_lock(&request->model->objects.items[block->object]))
		json_text(request->json, "lock", target_text(request, block->object));
	if (block->waker)
		write_waker(request, block);
}

static void write_moment(struct request *request, uint32_t number, int64_t time_ns)
{
	const struct model *model = request->model;
	const struct thread *thread = &model->threads.items[number];
	struct probe probe = { .model = model, .thread = thread };
	const struct span *span = probe_span(&probe, time_ns);
	if (!span)
		return;
	yajl_gen json = request->json;
	json_object(json, NULL);
	json_integer(json, "thread", number);
	json_integer(json, "from_ns", span->from_ns);
	json_integer(json, "to_ns", span_end_ns(thread, span));
	json_integer(json, "activity", activity_of(thread, span));
	if (span->state == STATE_RUNNING && span->cpu != CPU_UNKNOWN)
		json_integer(json, "cpu", span->cpu);
	const critical_path *path = session_path(request->session);
	size_t steps = count_until(path, time_ns);
	json_flag(json, "is_critical", steps && path->items[steps - 1].thread == number);
	write_stack(request, probe_stack(&probe, time_ns));
	json_array(json, "within");
	for (uint32_t context = probe_context(&probe, time_ns); context; context = model->contexts.items[context].outer)
		json_text(json, NULL, target_text(request, model->contexts.items[context].object));
	json_end_array(json);
	if (span->state == STATE_WAITING)
		write_wait(request, &thread->blocks.items[span->block]);
	json_end_object(json);
}

struct long_wait {
	int64_t shortness_ns; // Its length, negated, so that the longest sort first.
	int64_t from_ns;
	uint32_t thread;
};

static void write_longest(struct request *request)
{
	VEC(struct long_wait) waits = { 0 };
	int64_t least_ns = 0;
	threads_each(thread, request->model) {
		vec_each(block, &thread->blocks) {
			if (block->woken_ns - block->from_ns <= least_ns)
				continue;
			vec_push(&waits, (struct long_wait){ block->from_ns - block->woken_ns, block->from_ns,
							     thread_number(request->model, thread) });
			if (waits.count == (size_t)2 * LONGEST_WAITS) {
				vec_sort(&waits, compare_times);
				waits.count = LONGEST_WAITS;
				least_ns = -vec_last(&waits)->shortness_ns;
			}
		}
	}
	vec_sort(&waits, compare_times);
	for (size_t i = 0; i < MIN(waits.count, LONGEST_WAITS); i++)
		write_moment(request, waits.items[i].thread, waits.items[i].from_ns);
	vec_deinit(&waits);
}

static struct error *answer(struct request *request)
{
	int64_t thread = request_integer(request, "thread", 0, 1, (int64_t)request->model->threads.count - 1);
	json_array(request->json, "moments");
	if (thread)
		write_moment(request, (uint32_t)thread, request_integer(request, "at", 0, -MAX_TIME_NS, MAX_TIME_NS));
	else
		write_longest(request);
	json_end_array(request->json);
	return NULL;
}

static void embed_longest(struct embedding *embedding, struct session *session)
{
	embed_plainly(embedding, session);
	embed_left_out(embedding, "stacks in the timeline, but for those of the longest waits");
}

const struct route moment_route = { "moment", answer, embed_longest };

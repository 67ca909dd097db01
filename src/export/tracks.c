#include "export/tracks.h"

#include "analysis/needs.h"
#include "analysis/words.h"
#include "base/memory.h"
#include "export/calls.h"
#include "model/sweep.h"

#include <math.h>

struct canvas {
	const struct model *model;
	const struct track_painter *painter;
	void *context;
	struct track_name *threads; // Their tracks of code, by number.
	const struct track_name *current;
	struct string_set texts;
	struct map taken, processes; // Pairs of pid and tid, and pids.
	int32_t last_spare_id;
	uint64_t track_count, flow_count;
};

// One that no process or thread has.
static int32_t spare_id(struct canvas *canvas)
{
	do
		canvas->last_spare_id = canvas->last_spare_id == INT32_MAX ? 1 : canvas->last_spare_id + 1;
	while (map_get(&canvas->taken, (uint32_t)canvas->last_spare_id, UINT64_MAX));
	return canvas->last_spare_id;
}

static struct track_name define(struct canvas *canvas, enum track_kind kind, int32_t pid, int32_t tid, const char *name)
{
	struct track_name track = { kind, ++canvas->track_count, pid, tid, name };
	canvas->painter->define(canvas->context, &track);
	return track;
}

static void paint_slice(struct canvas *canvas, const struct track_name *track, int64_t from_ns, int64_t to_ns,
			const char *name)
{
	canvas->painter->begin(canvas->context, track, from_ns, name);
	canvas->painter->end(canvas->context, track, to_ns);
}

static const char *state_label(struct canvas *canvas, enum state state, const struct block *block)
{
	const struct model *model = canvas->model;
	if (state == STATE_RUNNING && !origin_has(&model->origin, CONTENT_CORES))
		return "busy";
	if (state != STATE_WAITING || !block)
		return state_name(state);
	const char *cause = wait_label(&canvas->texts, model, block->call, block->object);
	if (!block->stack || block->call == CALL_MESSAGE)
		return string_set_format(&canvas->texts, "waiting: %s", cause);
	return string_set_format(&canvas->texts, "waiting: %s, in %s", cause,
				 function_label(&canvas->texts, model, stack_owner(&model->code, block->stack)));
}

static void enter_code(void *context, int64_t time_ns, uint32_t stack)
{
	struct canvas *canvas = context;
	canvas->painter->begin(canvas->context, canvas->current, time_ns,
			       stack_function(&canvas->model->code, stack)->name);
}

static void leave_code(void *context, int64_t time_ns, uint32_t stack)
{
	(void)stack;
	struct canvas *canvas = context;
	canvas->painter->end(canvas->context, canvas->current, time_ns);
}

static void paint_thread(struct canvas *canvas, struct draws *draws, const struct thread *thread)
{
	const struct model *model = canvas->model;
	if (!map_get(&canvas->processes, (uint32_t)thread->pid, 0)) {
		const char *command = thread_command(model, thread, thread->to_ns);
		map_set(&canvas->processes, (uint32_t)thread->pid, 0, 1);
		canvas->painter->process(canvas->context, thread->pid,
					 command && *command ? command : thread_label(model, thread));
	}
	// Ids are used again, and slices that overlap are kept on a second thread with the same one.
	map_add(&canvas->taken, (uint32_t)thread->pid, (uint32_t)thread->tid, 1);
	bool is_first = map_get(&canvas->taken, (uint32_t)thread->pid, (uint32_t)thread->tid) == 1;
	const char *label = thread_label(model, thread);
	canvas->threads[thread_number(model, thread)] =
		define(canvas, TRACK_CODE, thread->pid, is_first ? thread->tid : spare_id(canvas), label);
	canvas->current = &canvas->threads[thread_number(model, thread)];
	calls_paint(draws, thread, &(struct call_painter){ enter_code, leave_code, .context = canvas });

	struct track_name states = define(canvas, TRACK_STATES, thread->pid, spare_id(canvas),
					  string_set_format(&canvas->texts, "%s %d: state", label, thread->tid));
	vec_each(span, &thread->spans)
		if (span_end_ns(thread, span) > span->from_ns)
			paint_slice(
				canvas, &states, span->from_ns, span_end_ns(thread, span),
				state_label(canvas, span->state,
					    span->state == STATE_WAITING ? &thread->blocks.items[span->block] : NULL));
}

// The thread, with its states beneath it.
static void paint_path(struct canvas *canvas)
{
	const struct model *model = canvas->model;
	int32_t id = spare_id(canvas);
	canvas->painter->process(canvas->context, id, "Critical path");
	struct track_name track = define(canvas, TRACK_PATH, id, id, "Critical path");
	critical_path path;
	critical_path_init(&path, model);
	vec_each(step, &path) {
		const struct thread *thread = &model->threads.items[step->thread];
		if (step == path.items || step[-1].thread != step->thread)
			canvas->painter->begin(
				canvas->context, &track, step->from_ns,
				string_set_format(&canvas->texts, "%s %d", thread_label(model, thread), thread->tid));
		paint_slice(canvas, &track, step->from_ns, step->to_ns, state_label(canvas, step->state, step->block));
		if (step == vec_last(&path) || step[1].thread != step->thread)
			canvas->painter->end(canvas->context, &track, step->to_ns);
	}
	vec_deinit(&path);
}

struct annotated {
	struct track_name track;
	size_t depth;
};

// Regions are told apart by their thread, and spans by their id.
static void paint_annotations(struct canvas *canvas)
{
	const struct model *model = canvas->model;
	VEC(struct annotated) all = { 0 };
	struct map numbers = { 0 };
	struct sweep sweep;
	for (sweep_init(&sweep, model); sweep_next(&sweep);) {
		const struct event *event = sweep.event;
		bool is_region = event->kind == EVENT_ENTER || event->kind == EVENT_LEAVE;
		bool is_value = event->kind == EVENT_VALUE;
		if (!is_region && !is_value && event->kind != EVENT_SPAN_BEGIN && event->kind != EVENT_SPAN_END)
			continue;
		const struct track_name *own = &canvas->threads[thread_number(model, sweep.thread)];
		const struct object *label = event_object(model, event);
		const union detail *detail = is_region ? NULL : &sweep.thread->details.items[event->value];
		size_t number = map_number(&numbers, map_pair(label->family ?: event->object, 2 * is_value + is_region),
					   is_region  ? own->id
					   : is_value ? (uint32_t)own->pid
						      : detail->id);
		if (number > all.count)
			vec_push(&all,
				 (struct annotated){ .track = define(canvas, is_value ? TRACK_VALUES : TRACK_SPANS,
								     own->pid, own->tid, label->name) });
		struct annotated *each = &all.items[number - 1];
		if (is_value && isfinite(detail->number)) {
			canvas->painter->value(canvas->context, &each->track, event->time_ns, detail->number);
		} else if (event->kind == EVENT_ENTER || event->kind == EVENT_SPAN_BEGIN) {
			canvas->painter->begin(canvas->context, &each->track, event->time_ns, label->name);
			each->depth++;
		} else if (each->depth) {
			canvas->painter->end(canvas->context, &each->track, event->time_ns);
			each->depth--;
		}
	}
	sweep_deinit(&sweep);
	vec_deinit(&all);
	map_deinit(&numbers);
}

// Viewers tie a flow to the slices at its two moments. So it leaves from just within a slice that ends then, and
// arrives when its receiver next has one.
static void paint_flow(struct canvas *canvas, struct edge edge)
{
	const struct model *model = canvas->model;
	const struct thread *from = &model->threads.items[edge.from];
	const struct thread *to = &model->threads.items[edge.to];
	if (model->origin.is_exact) {
		const struct slice *ending = slices_at(&from->slices, edge.from_ns - 1);
		size_t next = count_until(&to->slices, edge.to_ns - 1);
		edge.from_ns -= ending && ending->to_ns == edge.from_ns;
		if (!slices_at(&to->slices, edge.to_ns) && next < to->slices.count)
			edge.to_ns = to->slices.items[next].from_ns;
	} else {
		const struct span *span = thread_span_at(to, edge.to_ns);
		while (span != vec_last(&to->spans) && span->state == STATE_RUNNABLE)
			span++;
		edge.from_ns -= edge.from_ns > from->from_ns;
		edge.to_ns = MAX(edge.to_ns, span->from_ns);
	}
	if (edge.from_ns >= model->from_ns && edge.from_ns <= edge.to_ns)
		canvas->painter->flow(canvas->context, ++canvas->flow_count, &canvas->threads[edge.from], edge.from_ns,
				      &canvas->threads[edge.to], edge.to_ns);
}

// A message is drawn even if nobody had to wait for it.
static void paint_flows(struct canvas *canvas)
{
	const struct model *model = canvas->model;
	VEC(struct edge) edges = { 0 };
	vec_each(edge, &model->edges)
		if (!edge->is_guess)
			vec_push(&edges, *edge);
	vec_each(message, &model->messages.sent) {
		const struct message_call *send = &model->messages.calls.items[message->send];
		const struct message_call *receive = &model->messages.calls.items[message->receive];
		if (send->thread && receive->thread)
			vec_push(&edges, (struct edge){ send->from_ns, MAX(receive->ready_ns, send->from_ns),
							send->thread, .to = receive->thread });
	}
	struct map drawn = { 0 };
	vec_each(edge, &edges) {
		map_set(&drawn, map_pair(edge->from, edge->to), (uint64_t)edge->from_ns, 1);
		paint_flow(canvas, *edge);
	}
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		if (thread->parent)
			paint_flow(canvas,
				   (struct edge){ thread->from_ns, thread->from_ns, thread->parent, .to = number });
		vec_each(block, &thread->blocks)
			if (block->waker && !map_get(&drawn, map_pair(block->waker, number), (uint64_t)block->waker_ns))
				paint_flow(canvas,
					   (struct edge){ block->waker_ns, block->to_ns, block->waker, .to = number });
	}
	map_deinit(&drawn);
	vec_deinit(&edges);
}

void tracks_paint(const struct model *model, const struct track_painter *painter, void *context)
{
	struct canvas canvas = { model, painter, context,
				 .threads = must_calloc(model->threads.count, sizeof *canvas.threads) };
	threads_each(thread, model) {
		map_set(&canvas.taken, (uint32_t)thread->pid, UINT64_MAX, 1);
		map_set(&canvas.taken, (uint32_t)thread->tid, UINT64_MAX, 1);
		canvas.last_spare_id = MAX(canvas.last_spare_id, MAX(thread->pid, thread->tid));
	}
	struct draws draws;
	draws_init(&draws, model);
	if (needs_are_met(model, "path"))
		paint_path(&canvas);
	threads_each(thread, model)
		paint_thread(&canvas, &draws, thread);
	paint_annotations(&canvas);
	paint_flows(&canvas);
	draws_deinit(&draws);
	free(canvas.threads);
	string_set_deinit(&canvas.texts);
	map_deinit(&canvas.taken);
	map_deinit(&canvas.processes);
}

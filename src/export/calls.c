#include "export/calls.h"

#include "model/work.h"

enum {
	DRAWS_PER_THREAD = 2000 // A bunch may be this part of its thread's time on a core, but no more than a period.
};

// Stretches in a row that are too short to have a slice each. One of them, chosen by its length, stands for all.
struct bunch {
	int64_t from_ns, length_ns;
	uint32_t class;
};

struct brush {
	struct draws *draws;
	const struct code *code;
	struct bunch bunch;
	int64_t full_bunch_ns;
	const struct call_painter *painter;
	u32_vec open, wanted; // Outermost first, and innermost first.
};

static void leave_to(struct brush *brush, size_t depth, int64_t time_ns)
{
	while (brush->open.count > depth)
		brush->painter->leave(brush->painter->context, time_ns, brush->open.items[--brush->open.count]);
}

// A slice goes on for as long as its function does, whatever the line.
static void move_to(struct brush *brush, uint32_t stack, int64_t time_ns)
{
	const struct code *code = brush->code;
	u32_vec *wanted = &brush->wanted;
	for (wanted->count = 0; stack; stack = stack_caller(code, stack))
		vec_push(wanted, stack);
	size_t depth = 0;
	for (; depth < brush->open.count && wanted->count; depth++, wanted->count--)
		if (stack_function(code, brush->open.items[depth]) != stack_function(code, *vec_last(wanted)))
			break;
	leave_to(brush, depth, time_ns);
	while (wanted->count) {
		vec_push(&brush->open, wanted->items[--wanted->count]);
		brush->painter->enter(brush->painter->context, time_ns, *vec_last(&brush->open));
	}
}

static void paint_bunch(struct brush *brush)
{
	if (brush->bunch.length_ns)
		move_to(brush, draws_next_stack(brush->draws, brush->bunch.class), brush->bunch.from_ns);
	brush->bunch.length_ns = 0;
}

static void add_to_bunch(struct brush *brush, uint32_t class, int64_t from_ns, int64_t to_ns)
{
	struct bunch *bunch = &brush->bunch;
	if (bunch->length_ns + to_ns - from_ns > brush->full_bunch_ns)
		paint_bunch(brush);
	bunch->from_ns = bunch->length_ns ? bunch->from_ns : from_ns;
	bunch->length_ns += to_ns - from_ns;
	if (map_hash(map_hash((uint64_t)from_ns, 0), 0) % (uint64_t)bunch->length_ns < (uint64_t)(to_ns - from_ns))
		bunch->class = class;
}

// A sample stands for the time before it. More than two periods without one were spent in the kernel.
static void paint_running(struct brush *brush, const struct thread *thread, size_t segment, int64_t from_ns,
			  int64_t to_ns)
{
	const struct model *model = brush->draws->model;
	uint32_t class = thread->classes[segment];
	uint32_t rest = model->classes.items[class].rest_stack;
	const struct sample *sample = NULL;
	for (size_t i = count_until(&thread->samples, from_ns);
	     i < thread->samples.count && thread->samples.items[i].time_ns <= to_ns; i++) {
		sample = &thread->samples.items[i];
		paint_bunch(brush);
		if (sample->time_ns - from_ns > work_long_ns(model)) {
			move_to(brush, rest, from_ns);
			from_ns = sample->time_ns - model->period_ns;
		}
		if (sample->time_ns > from_ns)
			move_to(brush, sample->stack ?: rest, from_ns);
		from_ns = sample->time_ns;
	}
	if (to_ns - from_ns > work_long_ns(model)) {
		paint_bunch(brush);
		move_to(brush, rest, from_ns);
	} else if (!sample) {
		add_to_bunch(brush, class, from_ns, to_ns);
	}
}

static void paint_samples(struct brush *brush, const struct thread *thread)
{
	brush->full_bunch_ns = MIN(brush->draws->model->period_ns, thread->state_ns[STATE_RUNNING] / DRAWS_PER_THREAD);
	const struct span *span = thread->spans.items;
	for (size_t i = 1; i < thread->events.count; i++) {
		const struct event *before = &thread->events.items[i - 1];
		int64_t end_ns = thread->events.items[i].time_ns;
		if (before->kind == EVENT_WAIT && before->call == CALL_MESSAGE && before->stack) {
			paint_bunch(brush);
			move_to(brush, before->stack, before->time_ns);
			leave_to(brush, brush->open.count - 1, end_ns);
			continue;
		}
		for (int64_t from_ns = before->time_ns, to_ns; from_ns < end_ns; from_ns = to_ns) {
			while (span_end_ns(thread, span) <= from_ns)
				span++;
			to_ns = MIN(span_end_ns(thread, span), end_ns);
			if (span->state == STATE_RUNNING) {
				paint_running(brush, thread, i, from_ns, to_ns);
				continue;
			}
			paint_bunch(brush);
			leave_to(brush, 0, from_ns);
			if (brush->painter->pause)
				brush->painter->pause(brush->painter->context, span, from_ns, to_ns);
		}
	}
	paint_bunch(brush);
	leave_to(brush, 0, thread->to_ns);
}

static void paint_slices(const slice_vec *slices, const struct call_painter *painter)
{
	const struct slice *open = NULL;
	for (size_t i = 0; i <= slices->count; i++) {
		const struct slice *next = i < slices->count ? &slices->items[i] : NULL;
		for (; open && open != (next ? slice_outer(slices, next) : NULL); open = slice_outer(slices, open))
			painter->leave(painter->context, open->to_ns, open->stack);
		if (next)
			painter->enter(painter->context, next->from_ns, next->stack);
		open = next;
	}
}

static void paint_timed_calls(const timed_call_vec *calls, struct brush *brush)
{
	const struct call_painter *painter = brush->painter;
	for (uint32_t i = 0; i <= calls->count; i++) {
		while (brush->open.count > (i < calls->count ? calls->items[i].depth : 0)) {
			const struct timed_call *ended = &calls->items[brush->open.items[--brush->open.count]];
			painter->leave(painter->context, ended->to_ns, ended->stack);
		}
		if (i < calls->count) {
			painter->enter(painter->context, calls->items[i].from_ns, calls->items[i].stack);
			vec_push(&brush->open, i);
		}
	}
}

void calls_paint(struct draws *draws, const struct thread *thread, const struct call_painter *painter)
{
	struct brush brush = { draws, &draws->model->code, .painter = painter };
	if (draws->model->origin.is_exact)
		paint_slices(&thread->slices, painter);
	else if (thread->timed_calls.count && !painter->pause)
		paint_timed_calls(&thread->timed_calls, &brush);
	else
		paint_samples(&brush, thread);
	vec_deinit(&brush.open);
	vec_deinit(&brush.wanted);
}

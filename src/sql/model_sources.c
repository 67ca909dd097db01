// The model's lists as tables. Each function fills its cells in the order of the columns in the list at the end.
#include "analysis/needs.h"
#include "analysis/words.h"
#include "base/memory.h"
#include "sql/source.h"

#include <math.h>
#include <string.h>

#define FILL(...) memcpy(cells, (struct cell[]){ __VA_ARGS__ }, sizeof((struct cell[]){ __VA_ARGS__ }))
#define COLUMNS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define AS_NAME(constant, name) name,
#define COUNTER(name, list)                                                                                            \
	static size_t count_##name(const struct row *row)                                                              \
	{                                                                                                              \
		return row->list.count;                                                                                \
	}

COUNTER(threads, model->threads)
COUNTER(objects, model->objects)
COUNTER(edges, model->edges)
COUNTER(transfers, model->messages.sent)
COUNTER(stacks, model->code.stacks)
COUNTER(frames, model->code.frames)
COUNTER(functions, model->code.functions)
COUNTER(modules, model->code.modules)
COUNTER(events, thread->events)
COUNTER(spans, thread->spans)
COUNTER(blocks, thread->blocks)
COUNTER(samples, thread->samples)
COUNTER(slices, thread->slices)
COUNTER(timed_calls, thread->timed_calls)

static const char *const statuses[] = { TAUT_STATUSES(AS_NAME) };

// The model's 0 for "none" is NULL in SQL.
static struct cell reference(uint64_t number)
{
	return number ? cell_integer((int64_t)number) : cell_absent();
}

static struct cell own_number(const struct row *row)
{
	return cell_integer((int64_t)row->index);
}

static struct cell own_thread(const struct row *row)
{
	return cell_integer(thread_number(row->model, row->thread));
}

static struct cell object_name(const struct row *row, uint32_t object)
{
	return cell_text(object ? row->model->objects.items[object].name : NULL);
}

static struct cell function_name(const struct row *row, uint32_t stack)
{
	return cell_text(stack ? stack_function(&row->model->code, stack)->name : NULL);
}

static struct cell owner_name(const struct row *row, uint32_t stack)
{
	return function_name(row, stack_owner(&row->model->code, stack));
}

static struct cell module_name(const struct row *row, uint32_t module)
{
	return cell_text(module ? row->model->code.modules.items[module].name : NULL);
}

static size_t count_one(const struct row *row)
{
	(void)row;
	return 1;
}

static bool fill_run(const struct row *row, struct cell *cells)
{
	const struct model *model = row->model;
	FILL(cell_text(model->command), cell_integer(model->from_ns), cell_integer(model->to_ns),
	     cell_integer(model->to_ns - model->from_ns),
	     origin_has(&model->origin, CONTENT_CORES) ? cell_real(model->cores) : cell_absent(),
	     cell_text(sampler_name(model->sampler)), reference((uint64_t)model->period_ns),
	     cell_integer((int64_t)model->lost_records));
	return true;
}

static bool fill_thread(const struct row *row, struct cell *cells)
{
	const struct thread *thread = &row->model->threads.items[row->index];
	FILL(own_number(row), cell_integer(thread->pid), cell_integer(thread->tid),
	     cell_text(thread_label(row->model, thread)), cell_text(thread_command(row->model, thread, thread->to_ns)),
	     reference(thread->parent), cell_integer(thread->from_ns), cell_integer(thread->to_ns),
	     cell_integer(thread->state_ns[STATE_RUNNING]), cell_integer(thread->state_ns[STATE_RUNNABLE]),
	     cell_integer(thread->state_ns[STATE_WAITING]), cell_integer(thread->unexplained_ns));
	return true;
}

static struct cell event_value(const struct thread *thread, const struct event *event)
{
	if (event->kind == EVENT_VALUE)
		return cell_real(thread->details.items[event->value].number);
	if (event->kind == EVENT_BATCH)
		return cell_integer(thread->details.items[event->value].batch.count);
	if (event->kind >= EVENT_SPAN_BEGIN)
		return cell_integer((int64_t)thread->details.items[event->value].id);
	if (event->kind == EVENT_PROGRESS)
		return cell_integer(1 + (int64_t)event->value);
	if (event->kind == EVENT_RESUME)
		return cell_integer(event->value);
	return reference(event->kind == EVENT_EXEC ? 0 : event->value);
}

static bool fill_event(const struct row *row, struct cell *cells)
{
	static const char *const kinds[] = {
		[EVENT_START] = "start",       [EVENT_END] = "end",
		[EVENT_SPAWN] = "spawn",       [EVENT_STRAND] = "strand",
		[EVENT_EXEC] = "exec",         [EVENT_INIT] = "init",
		[EVENT_DESTROY] = "destroy",   [EVENT_ACQUIRE] = "acquire",
		[EVENT_RELEASE] = "release",   [EVENT_BATCH] = "batch",
		[EVENT_BUSY] = "busy",         [EVENT_WAKE] = "wake",
		[EVENT_WAIT] = "wait",         [EVENT_RESUME] = "resume",
		[EVENT_CLOSE] = "close",       [EVENT_KILL] = "kill",
		[EVENT_ENTER] = "enter",       [EVENT_LEAVE] = "leave",
		[EVENT_PROGRESS] = "progress", [EVENT_SPAN_BEGIN] = "span_begin",
		[EVENT_SPAN_END] = "span_end", [EVENT_VALUE] = "value",
		[EVENT_SEND] = "send",         [EVENT_RECEIVE] = "receive",
	};
	const struct event *event = &row->thread->events.items[row->index];
	bool is_call = event->kind == EVENT_WAIT || event->kind == EVENT_RESUME;
	const char *kind = event->kind < COUNT_OF(kinds) ? kinds[event->kind] : NULL;
	FILL(own_thread(row), cell_integer(event->time_ns), cell_text(kind),
	     cell_text(is_call ? call_name(event->call) : NULL), cell_text(is_call ? statuses[event->status] : NULL),
	     reference(event->object), object_name(row, event->object), reference(event->stack),
	     event_value(row->thread, event));
	return kind;
}

static bool fill_call(const struct row *row, struct cell *cells)
{
	const struct event *wait = &row->thread->events.items[row->index];
	FILL(own_thread(row), cell_integer(wait->time_ns));
	if (wait->kind != EVENT_WAIT)
		return false;
	FILL(own_thread(row), cell_integer(wait->time_ns), cell_integer(wait[1].time_ns),
	     cell_integer(wait[1].time_ns - wait->time_ns), cell_text(call_name(wait->call)),
	     cell_text(statuses[wait->status]), reference(wait->object), object_name(row, wait->object),
	     reference(wait->stack), owner_name(row, wait->stack), cell_integer(wait[1].value));
	return true;
}

static bool fill_span(const struct row *row, struct cell *cells)
{
	const struct span *span = &row->thread->spans.items[row->index];
	int64_t to_ns = span_end_ns(row->thread, span);
	FILL(own_thread(row), cell_integer(span->from_ns), cell_integer(to_ns), cell_integer(to_ns - span->from_ns),
	     cell_text(state_name(span->state)),
	     span->state == STATE_RUNNING && span->cpu != CPU_UNKNOWN ? cell_integer(span->cpu) : cell_absent());
	return true;
}

static bool fill_wait(const struct row *row, struct cell *cells)
{
	static const char *const causes[] = {
		[CAUSE_UNEXPLAINED] = "unexplained", [CAUSE_OUTSIDE] = "outside", [CAUSE_THREAD] = "thread"
	};
	const struct block *block = &row->thread->blocks.items[row->index];
	FILL(own_thread(row), cell_integer(block->from_ns), cell_integer(block->woken_ns),
	     cell_integer(block->woken_ns - block->from_ns), cell_integer(block->to_ns - block->woken_ns),
	     cell_text(causes[block->cause]), cell_text(block->call ? call_name(block->call) : NULL),
	     reference(block->object), object_name(row, block->object), reference(block->stack),
	     owner_name(row, block->stack), reference(block->waker),
	     block->waker ? cell_integer(block->is_weak) : cell_absent());
	return true;
}

static bool fill_sample(const struct row *row, struct cell *cells)
{
	const struct sample *sample = &row->thread->samples.items[row->index];
	FILL(own_thread(row), cell_integer(sample->time_ns), cell_integer(llroundf(sample->weight_ns)),
	     reference(sample->stack), function_name(row, sample->stack), owner_name(row, sample->stack));
	return true;
}

static bool fill_slice(const struct row *row, struct cell *cells)
{
	const struct slice *slice = &row->thread->slices.items[row->index];
	int64_t depth = 0;
	for (const struct slice *outer = slice; (outer = slice_outer(&row->thread->slices, outer));)
		depth++;
	FILL(own_thread(row), cell_integer(slice->from_ns), cell_integer(slice->to_ns),
	     cell_integer(slice->to_ns - slice->from_ns), function_name(row, slice->stack), cell_integer(depth),
	     reference(slice->stack));
	return true;
}

static bool fill_timed_call(const struct row *row, struct cell *cells)
{
	const struct timed_call *call = &row->thread->timed_calls.items[row->index];
	FILL(own_thread(row), cell_integer(call->from_ns), cell_integer(call->to_ns),
	     cell_integer(call->to_ns - call->from_ns - call->cost_ns), cell_integer(call->cost_ns),
	     function_name(row, call->stack), cell_integer(call->depth), reference(call->stack));
	return true;
}

static bool has_timed_calls(const struct model *model)
{
	return model->counts.has_times;
}

static bool has_slices(const struct model *model)
{
	return model->origin.is_exact;
}

static bool has_weights(const struct model *model)
{
	return !origin_has(&model->origin, CONTENT_TIMELINE);
}

// A model without a timeline has one thread, and a slice for each weight.
static size_t count_weights(const struct row *row)
{
	return row->model->threads.items[1].slices.count;
}

static bool fill_weight(const struct row *row, struct cell *cells)
{
	const struct slice *slice = &row->model->threads.items[1].slices.items[row->index];
	double ns_per_unit = row->model->origin.ns_per_unit;
	int64_t length_ns = slice->to_ns - slice->from_ns;
	FILL(reference(slice->stack), function_name(row, slice->stack),
	     ns_per_unit == 1 ? cell_integer(length_ns) : cell_real((double)length_ns / ns_per_unit));
	return true;
}

// A region that is never left ends with its thread.
static const struct event *region_end(const struct model *model, const struct event *enter)
{
	const struct event *event = enter + 1;
	for (size_t depth = 1; event->kind != EVENT_END; event++) {
		if ((event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE) ||
		    event_object(model, event)->name != event_object(model, enter)->name)
			continue;
		if (event->kind == EVENT_ENTER)
			depth++;
		else if (!--depth)
			break;
	}
	return event;
}

static bool fill_region(const struct row *row, struct cell *cells)
{
	const struct event *enter = &row->thread->events.items[row->index];
	FILL(own_thread(row), cell_integer(enter->time_ns));
	if (enter->kind != EVENT_ENTER)
		return false;
	int64_t to_ns = region_end(row->model, enter)->time_ns;
	FILL(own_thread(row), cell_integer(enter->time_ns), cell_integer(to_ns), cell_integer(to_ns - enter->time_ns),
	     cell_integer(thread_ran_ns(row->thread, to_ns) - thread_ran_ns(row->thread, enter->time_ns)),
	     object_name(row, enter->object), reference(enter->stack));
	return true;
}

static bool fill_object(const struct row *row, struct cell *cells)
{
	const struct object *object = &row->model->objects.items[row->index];
	FILL(own_number(row), cell_text(object_kind_name(object->kind)), cell_text(object->name),
	     reference(object->family), reference(object->peer), reference(object->site),
	     reference(object->capacity_bytes), cell_integer(object->is_shared));
	return true;
}

static bool fill_edge(const struct row *row, struct cell *cells)
{
	const struct edge *edge = &row->model->edges.items[row->index];
	FILL(reference(edge->from), cell_integer(edge->from_ns), reference(edge->to), cell_integer(edge->to_ns),
	     cell_integer(edge->is_guess));
	return true;
}

static bool fill_transfer(const struct row *row, struct cell *cells)
{
	const struct messages *messages = &row->model->messages;
	const struct message *message = &messages->sent.items[row->index];
	const struct message_call *send = &messages->calls.items[message->send];
	const struct message_call *receive = &messages->calls.items[message->receive];
	FILL(own_number(row), cell_integer(messages->ranks.items[message->from].number),
	     cell_integer(message->to_number), reference(send->thread), reference(receive->thread),
	     send->event ? cell_integer(send->from_ns) : cell_absent(),
	     receive->event ? cell_integer(receive->to_ns) : cell_absent(), cell_integer((int64_t)message->bytes),
	     cell_integer((int64_t)message->tag), cell_integer((int64_t)message->communicator));
	return send->event || receive->event;
}

static bool fill_stack(const struct row *row, struct cell *cells)
{
	const struct stack *stack = &row->model->code.stacks.items[row->index];
	FILL(own_number(row), reference(stack->caller), reference(stack->frame),
	     function_name(row, (uint32_t)row->index), cell_integer(stack->is_cut), cell_integer(stack->is_inferred));
	return true;
}

static bool fill_frame(const struct row *row, struct cell *cells)
{
	const struct frame *frame = &row->model->code.frames.items[row->index];
	FILL(own_number(row), reference(frame->function),
	     cell_text(row->model->code.functions.items[frame->function].name), cell_text(frame->file),
	     reference(frame->line), reference(frame->address));
	return true;
}

static bool fill_function(const struct row *row, struct cell *cells)
{
	const struct function *function = &row->model->code.functions.items[row->index];
	FILL(own_number(row), cell_text(function->name), reference(function->module),
	     module_name(row, function->module));
	return true;
}

static bool fill_module(const struct row *row, struct cell *cells)
{
	const struct module *module = &row->model->code.modules.items[row->index];
	FILL(own_number(row), cell_text(module->name), cell_text(module->path), cell_integer(module->is_program),
	     cell_integer(module->is_system));
	return true;
}

static size_t count_requests(const struct row *row)
{
	return answers_replay(row->answers)->plan.service.requests.count;
}

static bool fill_request(const struct row *row, struct cell *cells)
{
	static const char *const kinds[] = {
		[SERIES_SOCKET] = "socket", [SERIES_SPAN] = "span", [SERIES_REGION] = "region"
	};
	static const char *const bases[BASIS_COUNT] = { "seen", "schedule", "reply", "chance", "assumed" };
	const struct service *service = &answers_replay(row->answers)->plan.service;
	const struct exchange *request = &service->requests.items[row->index];
	FILL(cell_text(kinds[request->kind]), object_name(row, request->object), reference(request->socket),
	     cell_integer(request->begun_ns), cell_integer(request->taken_ns), cell_integer(request->ended_ns),
	     cell_integer(request->ended_ns - request->begun_ns), reference(request->taken.thread),
	     reference(request->ended.thread),
	     cell_text(request->arrival ? bases[service->arrivals.items[request->arrival].basis] : NULL));
	return true;
}

#define BY_NUMBER .ordered = 1 << 0, .first = 1
#define BY_TIME .is_by_thread = true, .ordered = 1 << 1
#define BY_BOTH_ENDS .is_by_thread = true, .ordered = 1 << 1 | 1 << 2

const struct source model_sources[] = {
	{ "run", "The recording as a whole",
	  COLUMNS("command", "from_ns", "to_ns", "wall_ns", "cores", "sampler", "period_ns", "lost_records"),
	  .count = count_one, .fill = fill_run },
	{ "threads", "Each thread, and where its lifetime went",
	  COLUMNS("id", "pid", "tid", "name", "command", "parent", "from_ns", "to_ns", "running_ns", "runnable_ns",
		  "waiting_ns", "unexplained_ns"),
	  BY_NUMBER, .count = count_threads, .fill = fill_thread },
	{ "spans", "Each stretch that a thread spent running, runnable or waiting",
	  COLUMNS("thread", "from_ns", "to_ns", "duration_ns", "state", "cpu"), BY_BOTH_ENDS, .count = count_spans,
	  .fill = fill_span },
	{ "waits", "Each time that a thread gave up its core to wait",
	  COLUMNS("thread", "from_ns", "to_ns", "duration_ns", "wake_up_ns", "cause", "call", "object", "name", "stack",
		  "owner", "waker", "is_inferred"),
	  BY_BOTH_ENDS, .count = count_blocks, .fill = fill_wait },
	{ "calls", "Each call that might have waited, whether or not it did",
	  COLUMNS("thread", "from_ns", "to_ns", "duration_ns", "call", "status", "object", "name", "stack", "owner",
		  "value"),
	  BY_TIME, .count = count_events, .fill = fill_call },
	{ "events", "Everything that the runtime saw",
	  COLUMNS("thread", "time_ns", "kind", "call", "status", "object", "name", "stack", "value"), BY_TIME,
	  .count = count_events, .fill = fill_event },
	{ "samples", "Each sample of a running thread's stack",
	  COLUMNS("thread", "time_ns", "weight_ns", "stack", "function", "owner"), BY_TIME, .count = count_samples,
	  .fill = fill_sample },
	{ "slices", "In another tool's trace: each stretch that it names",
	  COLUMNS("thread", "from_ns", "to_ns", "duration_ns", "name", "depth", "stack"), BY_TIME,
	  .count = count_slices, .fill = fill_slice, .applies = has_slices },
	{ "timed_calls", "With record --calls: each call, and its length without the cost of measuring it",
	  COLUMNS("thread", "from_ns", "to_ns", "duration_ns", "cost_ns", "function", "depth", "stack"), BY_TIME,
	  .count = count_timed_calls, .fill = fill_timed_call, .applies = has_timed_calls },
	{ "weights", "In another tool's profile without times: the weight of each stack",
	  COLUMNS("stack", "function", "weight"), .count = count_weights, .fill = fill_weight, .applies = has_weights },
	{ "regions", "Each pass from TAUT_BEGIN to TAUT_END",
	  COLUMNS("thread", "from_ns", "to_ns", "duration_ns", "running_ns", "name", "stack"), BY_TIME,
	  .count = count_events, .fill = fill_region },
	{ "requests", "Each request on a socket, TAUT_SPAN and region that began and ended",
	  COLUMNS("kind", "name", "socket", "from_ns", "taken_ns", "to_ns", "duration_ns", "first_thread",
		  "last_thread", "arrival"),
	  .count = count_requests, .fill = fill_request },
	{ "objects", "Locks, conditions, streams and labels",
	  COLUMNS("id", "kind", "name", "family", "peer", "site", "capacity_bytes", "is_shared"), BY_NUMBER,
	  .count = count_objects, .fill = fill_object },
	{ "edges", "Dependencies between threads that belong to no lock, queue or stream",
	  COLUMNS("from_thread", "from_ns", "to_thread", "to_ns", "is_guess"), .count = count_edges,
	  .fill = fill_edge },
	{ "transfers", "Each MPI message, from the beginning of its send to the end of its receive",
	  COLUMNS("id", "from_rank", "to_rank", "from_thread", "to_thread", "sent_ns", "received_ns", "bytes", "tag",
		  "communicator"),
	  BY_NUMBER, .count = count_transfers, .fill = fill_transfer },
	{ "stacks", "The tree of calls: a frame, and the stack that called it",
	  COLUMNS("id", "caller", "frame", "name", "is_cut", "is_inferred"), BY_NUMBER, .count = count_stacks,
	  .fill = fill_stack },
	{ "frames", "Places in the code", COLUMNS("id", "function", "name", "file", "line", "address"), BY_NUMBER,
	  .count = count_frames, .fill = fill_frame },
	{ "functions", "Functions, inlined ones included", COLUMNS("id", "name", "module", "module_name"), BY_NUMBER,
	  .count = count_functions, .fill = fill_function },
	{ "modules", "Programs and libraries", COLUMNS("id", "name", "path", "is_program", "is_system"), BY_NUMBER,
	  .count = count_modules, .fill = fill_module },
	{ 0 },
};

struct error *source_check(const struct source *source, const struct model *model)
{
	char *name = must_format("table %s", source->name);
	struct error *refusal = needs_check(model, name);
	free(name);
	return refusal;
}

bool source_is_offered(const struct source *source, const struct model *model)
{
	struct error *refusal = source_check(source, model);
	error_destroy(refusal);
	return !refusal && (!source->applies || source->applies(model));
}

// Reads the records of our own format into a draft.
#include "base/duration.h"
#include "format/acts.h"
#include "load/draft.h"
#include "load/formats/formats.h"
#include "load/fragments/fragments.h"
#include "load/trace_code.h"
#include "load/trace_counts.h"
#include "load/trace_jit.h"
#include "load/trace_sharing.h"
#include "load/trace_values.h"

struct machine_reading {
	int64_t time_ns;
	struct interference totals;
};

struct reading {
	struct draft *draft;
	struct model *model;
	struct trace_code code;
	struct trace_values values;
	struct trace_sharing sharing;
	struct trace_counts counts;
	struct trace_jit jit;
	sighting_vec sightings;
	struct map thread_numbers;
	uint32_t last_traced, last_number; // Records come in runs from one thread.
	VEC(struct machine_reading) machine;
	bool is_detached;
};

static uint32_t thread_of(struct reading *reading, uint64_t traced)
{
	if (!traced)
		return 0;
	uint32_t number = map_number(&reading->thread_numbers, traced, 0);
	if (number == reading->model->threads.count) {
		draft_add_thread(reading->draft);
		vec_last(&reading->model->threads)->tid = (int32_t)traced;
	}
	return number;
}

static uint32_t saturated(uint64_t value)
{
	return (uint32_t)MIN(value, UINT32_MAX);
}

static uint32_t add_detail(struct thread *thread, union detail detail)
{
	vec_push(&thread->details, detail);
	return (uint32_t)thread->details.count - 1;
}

static struct event at_site(enum event_kind kind, uint64_t object, uint64_t site, uint32_t value)
{
	return (struct event){ .kind = kind, .object = (uint32_t)object, .stack = (uint32_t)site, .value = value };
}

static struct event flagged(struct event event, uint64_t condition, enum event_flag flag)
{
	event.flags |= condition ? flag : 0;
	return event;
}

// Until the events are paired, a nap's `value` is the microseconds that it asked for.
static struct event wait_event(const struct record *record, uint32_t peer)
{
	const struct record_wait *wait = &record->wait;
	struct event event = at_site(EVENT_WAIT, wait->object, wait->stack, peer);
	event.call = (uint8_t)wait->call;
	if (wait->call == CALL_CONDITION) {
		event.value = (uint32_t)wait->mutex;
	} else if (wait->call == CALL_SLEEP || wait->call == CALL_POLL) {
		int64_t length_ns = wait->deadline_ns ? wait->deadline_ns - record->time_ns : wait->timeout_ns;
		event.value = saturated((uint64_t)MAX(length_ns, 0) / MICROSECOND_NS);
		event.flags = wait->call == CALL_SLEEP && wait->deadline_ns ? EVENT_PACED : 0;
	}
	return event;
}

// Until then too, a resume has its peer in `stack`, since what the call returned may be wanted instead.
static struct event resume_event(const struct record_resume *resume, uint32_t peer)
{
	struct event event = at_site(EVENT_RESUME, resume->object, peer, saturated(resume->value));
	event.status = (uint8_t)resume->status;
	return event;
}

// The sites are still the trace's frames.
static struct event event_of(struct thread *thread, const struct record *record, uint32_t peer)
{
	switch (record->kind) {
	case RECORD_INIT:
		return at_site(EVENT_INIT, record->init.object, record->init.site, saturated(record->init.count));
	case RECORD_DESTROY:
		return at_site(EVENT_DESTROY, record->destroy.object, 0, 0);
	case RECORD_ACQUIRE:
		return flagged(at_site(EVENT_ACQUIRE, record->acquire.object, record->acquire.site, 0),
			       record->acquire.shared, EVENT_SHARED);
	case RECORD_RELEASE:
		return at_site(EVENT_RELEASE, record->release.object, record->release.site, 0);
	case RECORD_BATCH:
		return at_site(EVENT_BATCH, record->batch.object, record->batch.site,
			       add_detail(thread, (union detail){ .batch = { saturated(record->batch.count),
									     record->batch.held_ns,
									     record->batch.length_ns } }));
	case RECORD_BUSY:
		return at_site(EVENT_BUSY, record->busy.object, record->busy.site, saturated(record->busy.count));
	case RECORD_WAKE:
		return flagged(at_site(EVENT_WAKE, record->wake.object, record->wake.site, 0), record->wake.all,
			       EVENT_ALL);
	case RECORD_WAIT:
		return wait_event(record, peer);
	case RECORD_RESUME:
		return resume_event(&record->resume, peer);
	case RECORD_CLOSE:
		return at_site(EVENT_CLOSE, record->close.object, record->close.site, 0);
	case RECORD_KILL:
		return at_site(EVENT_KILL, 0, record->kill.site, peer);
	case RECORD_ENTER:
		return at_site(EVENT_ENTER, record->enter.label, record->enter.site, 0);
	case RECORD_LEAVE:
		return at_site(EVENT_LEAVE, record->leave.label, record->leave.site, 0);
	case RECORD_PROGRESS:
		return at_site(EVENT_PROGRESS, record->progress.label, record->progress.site,
			       saturated(record->progress.more));
	case RECORD_SPAN_BEGIN:
		return at_site(EVENT_SPAN_BEGIN, record->span_begin.label, record->span_begin.site,
			       add_detail(thread, (union detail){ .id = record->span_begin.id }));
	case RECORD_SPAN_END:
		return at_site(EVENT_SPAN_END, record->span_end.label, record->span_end.site,
			       add_detail(thread, (union detail){ .id = record->span_end.id }));
	case RECORD_VALUE:
		return at_site(EVENT_VALUE, record->value.label, 0,
			       add_detail(thread, (union detail){ .number = record->value.number }));
	case RECORD_SEND:
		return at_site(EVENT_SEND, 0, record->send.site,
			       add_detail(thread, (union detail){ .id = record->send.id }));
	case RECORD_RECEIVE:
		return at_site(EVENT_RECEIVE, 0, record->receive.site,
			       add_detail(thread, (union detail){ .id = record->receive.id }));
	default:
		return at_site(EVENT_MARK, 0, 0, 0);
	}
}

static uint64_t peer_of(const struct record *record)
{
	switch (record->kind) {
	case RECORD_START:
		return record->start.parent;
	case RECORD_WAIT:
		return record->wait.peer;
	case RECORD_RESUME:
		return record->resume.peer;
	case RECORD_KILL:
		return record->kill.peer;
	default:
		return 0;
	}
}

static void read_thread_record(struct reading *reading, const struct record *record)
{
	if (record->thread != reading->last_traced) {
		reading->last_traced = record->thread;
		reading->last_number = thread_of(reading, record->thread);
	}
	uint32_t peer = thread_of(reading, peer_of(record));
	struct model *model = reading->model;
	struct thread *thread = &model->threads.items[reading->last_number];
	struct draft_thread *draft = &reading->draft->threads.items[reading->last_number];
	int64_t time_ns = record->time_ns;
	switch (record->kind) {
	case RECORD_START:
		draft->has_start = true;
		thread->from_ns = time_ns;
		thread->parent = peer;
		thread->pid = (int32_t)record->start.pid;
		thread->tid = record->start.tid || model->origin.format ? (int32_t)record->start.tid : thread->tid;
		break;
	case RECORD_EXIT:
		draft->has_exit = true;
		thread->to_ns = time_ns;
		break;
	case RECORD_NAME:
		thread->name = string_set_intern(&model->code.texts, record->name.text);
		break;
	case RECORD_EXEC:
		vec_push(&thread->commands,
			 (struct command_line){ time_ns, string_set_intern(&model->code.texts, record->exec.command) });
		break;
	case RECORD_ENTRY:
		thread->has_runtime = true;
		thread->entry = (uint32_t)record->entry.function;
		draft->loaded_ns = MAX(draft->loaded_ns, time_ns);
		break;
	case RECORD_ON:
		vec_push(&draft->switches,
			 (struct core_switch){ .time_ns = time_ns, .cpu = (uint16_t)record->on.cpu, .is_on = true });
		break;
	case RECORD_OFF:
		vec_push(&draft->switches,
			 (struct core_switch){ .time_ns = time_ns, .was_preempted = record->off.preempted });
		break;
	case RECORD_CLOCK:
		vec_push(&draft->clocks, (struct clock_reading){ time_ns, record->clock.cpu_ns, record->clock.blocks });
		break;
	case RECORD_SAMPLE:
		vec_push(&thread->samples, (struct sample){ time_ns, (uint32_t)record->sample.stack,
							    (float)(record->sample.weight_ns ? record->sample.weight_ns
											     : model->period_ns) });
		fragments_add(&reading->sightings, &reading->code, reading->last_number, record);
		break;
	case RECORD_SLICE:
		vec_push(&thread->slices, (struct slice){ time_ns, MIN(time_ns + record->slice.length_ns, MAX_TIME_NS),
							  (uint32_t)record->slice.stack, 0 });
		reading->draft->end_ns = MAX(reading->draft->end_ns, vec_last(&thread->slices)->to_ns);
		break;
	case RECORD_CALL:
		trace_counts_add_call(&reading->counts, thread, record);
		break;
	case RECORD_READING:
		trace_values_observe(&reading->values, thread, record);
		break;
	case RECORD_OVERFLOW:
		if (trace_values_add_overflow(&reading->values, thread, record))
			fragments_add(&reading->sightings, &reading->code, reading->last_number, record);
		break;
	case RECORD_ANCHOR:
		fragments_add(&reading->sightings, &reading->code, reading->last_number, record);
		break;
	case RECORD_VALUE:
		trace_values_observe(&reading->values, thread, record);
		__attribute__((fallthrough));
	default:
		thread->has_runtime = true;
		if (read_message_record(reading->draft, record, reading->last_number) ||
		    read_java_record(reading->draft, record, thread))
			break;
		vec_push(&thread->events, is_task_record(record) ? read_task_step(&reading->draft->tasks, record)
								 : event_of(thread, record, peer));
		vec_last(&thread->events)->time_ns = time_ns;
		if (!note_message_event(reading->draft, reading->last_number, vec_last(&thread->events)))
			thread->events.count--;
		else if (record->kind == RECORD_WAIT)
			fragments_add(&reading->sightings, &reading->code, reading->last_number, record);
	}
}

static void read_act(struct reading *reading, const struct record *record)
{
	struct record records[ACT_MAX_RECORDS];
	size_t count = act_spell_out(record, records);
	for (size_t i = 0; i < count; i++)
		read_thread_record(reading, &records[i]);
	reading->draft->end_ns = MAX(reading->draft->end_ns, records[count - 1].time_ns);
}

static void read_run(struct model *model, const struct record_run *run)
{
	model->command = string_set_intern(&model->code.texts, run->command);
	model->cores = (double)MIN(run->millicores, UINT32_MAX) / 1000;
	model->sampler = (enum sampler)run->sampler;
	model->unix_time = (int64_t)run->unix_time;
	model->period_ns = run->period_ns ? run->period_ns : model->period_ns;
	model->event_cost_ns = MIN(run->event_cost_ns, MILLISECOND_NS);
	model->wait_cost_ns = MIN(run->wait_cost_ns, MILLISECOND_NS);
	model->sample_cost_ns = MIN(run->sample_cost_ns, MILLISECOND_NS);
	model->switch_cost_ns = MIN(run->switch_cost_ns, MILLISECOND_NS);
}

static void read_source(struct model *model, const struct record_source *source)
{
	struct origin *origin = &model->origin;
	origin->format = string_set_intern(&model->code.texts, source->format);
	origin->threads = source->threads;
	origin->slices = source->slices;
	origin->flows = source->flows;
	origin->weight = source->weight;
	origin->unit = *source->unit ? string_set_intern(&model->code.texts, source->unit) : NULL;
	origin->ns_per_unit = (double)MAX(source->scale, 1);
	origin->lacks = CONTENT_CALLS | (source->switches ? 0 : CONTENT_CORES);
	if (source->untimed)
		origin->lacks |= CONTENT_TIMELINE | (origin->unit ? CONTENT_TIME : 0);
}

static struct error *read_record(void *context, const struct record *record)
{
	struct reading *reading = context;
	struct model *model = reading->model;
	struct draft *draft = reading->draft;
	if (record->kind == RECORD_MESSAGE_ACT) {
		read_act(reading, record);
		return NULL;
	}
	draft->end_ns = MAX(draft->end_ns, record->thread || record->kind == RECORD_END ? record->time_ns : 0);
	if (record->thread) {
		read_thread_record(reading, record);
		return NULL;
	}
	if (trace_jit_add(&reading->jit, model, record))
		return NULL;
	switch (record->kind) {
	case RECORD_RUN:
		read_run(model, &record->run);
		break;
	case RECORD_SOURCE:
		read_source(model, &record->source);
		break;
	case RECORD_NOTE:
		model_warn(model, "%s", record->note.text);
		break;
	case RECORD_PEER:
		if (record->peer.a && record->peer.b) {
			model->objects.items[record->peer.a].peer = (uint32_t)record->peer.b;
			model->objects.items[record->peer.b].peer = (uint32_t)record->peer.a;
		}
		break;
	case RECORD_LOST:
		// A loss is noticed after it happened, so any but those before the kept part may lie in it.
		model->lost_records += record->time_ns >= draft->from_ns ? saturated(record->lost.count) : 0;
		break;
	case RECORD_MACHINE:
		vec_push(&reading->machine,
			 (struct machine_reading){ record->time_ns,
						   { record->machine.stolen_ns, record->machine.others_ns,
						     record->machine.throttled_ns, record->machine.recorder_ns } });
		break;
	case RECORD_WINDOW:
		draft->from_ns = MAX(draft->from_ns, record->time_ns);
		draft->messages.has_window = true;
		break;
	case RECORD_RANK:
	case RECORD_MEMBER:
		read_message_record(draft, record, thread_of(reading, record->rank.thread));
		break;
	case RECORD_END:
		model->is_partial |= record->end.detached != 0;
		break;
	case RECORD_SPOT:
	case RECORD_LOOP:
	case RECORD_TIE:
	case RECORD_UNIT:
	case RECORD_FEED:
		deps_add(&model->deps, record);
		break;
	case RECORD_TRANSFERS: {
		uint32_t from = thread_of(reading, record->transfers.from);
		trace_sharing_add_transfers(&reading->sharing, model, &record->transfers, from,
					    thread_of(reading, record->transfers.to));
		break;
	}
	case RECORD_HOME:
		trace_sharing_add_home(&reading->sharing, model, &record->home,
				       thread_of(reading, record->home.thread));
		break;
	case RECORD_TRACING:
	case RECORD_DATUM:
	case RECORD_ACCESS:
	case RECORD_CPU:
		trace_sharing_define(&reading->sharing, model, record);
		break;
	case RECORD_QUESTION:
	case RECORD_EXPERIMENT:
	case RECORD_VISITS:
		experiments_add(&model->experiments, record);
		break;
	case RECORD_VARIABLE:
	case RECORD_COUNTER:
		trace_values_define(&reading->values, model, record);
		break;
	case RECORD_CONTEXT:
		trace_counts_add_context(&reading->counts, model, &record->context,
					 thread_of(reading, record->context.thread));
		break;
	case RECORD_ALLOCATED:
	case RECORD_EXECUTED:
	case RECORD_BLOCK:
	case RECORD_LOADED:
	case RECORD_INDIRECT:
		trace_counts_add(&reading->counts, model, record);
		break;
	default:
		trace_code_add(&reading->code, record);
	}
	return NULL;
}

static void translate_stacks(struct reading *reading)
{
	struct trace_code *code = &reading->code;
	threads_each(thread, reading->model) {
		thread->entry = trace_code_site(code, thread->entry);
		// A start routine's first instruction may belong to a function that was inlined there.
		while (stack_caller(&code->model->code, thread->entry))
			thread->entry = stack_caller(&code->model->code, thread->entry);
		vec_each(sample, &thread->samples)
			sample->stack = code->stacks.items[sample->stack].translated;
		vec_each(slice, &thread->slices)
			slice->stack = code->stacks.items[slice->stack].translated;
		vec_each(overflow, &thread->overflows)
			overflow->stack = code->stacks.items[overflow->stack].translated;
		vec_each(event, &thread->events) {
			if (event->kind == EVENT_WAIT)
				event->stack = trace_code_call(code, event->stack);
			else if (event->kind != EVENT_RESUME)
				event->stack = trace_code_site(code, event->stack);
		}
	}
}

// The timer fires at the kernel's tick, so every sample had the same chance to be taken. Weighing each by the time
// since the one before would favour whatever follows a long stretch without a tick.
static void level_weights(struct model *model)
{
	double all_ns = 0;
	double count = 0;
	threads_each(thread, model) {
		double total_ns = 0;
		vec_each(sample, &thread->samples)
			total_ns += sample->weight_ns;
		vec_each(sample, &thread->samples)
			sample->weight_ns = (float)(total_ns / (double)thread->samples.count);
		all_ns += total_ns;
		count += (double)thread->samples.count;
	}
	// The tick may be slower than the period that was asked for.
	if (count > 0)
		model->period_ns = MAX(model->period_ns, (int64_t)MIN(all_ns / count, (double)SECOND_NS));
}

// The kept part's share of the difference between the readings that enclose it.
static void settle_interference(struct reading *reading)
{
	const struct draft *draft = reading->draft;
	if (!reading->machine.count)
		return;
	sort_by_time(&reading->machine);
	size_t before = draft->from_ns ? count_until(&reading->machine, draft->from_ns) : 0;
	size_t after = MIN(count_until(&reading->machine, draft->to_ns - 1), reading->machine.count - 1);
	struct machine_reading first = before ? reading->machine.items[before - 1] : (struct machine_reading){ 0 };
	struct machine_reading last = reading->machine.items[after];
	int64_t kept_ns = MIN(last.time_ns, draft->to_ns) - draft->from_ns;
	double share = kept_ns > 0 ? (double)kept_ns / (double)(last.time_ns - first.time_ns) : 0;
	reading->model->interference = (struct interference){
		(int64_t)(share * (double)(last.totals.stolen_ns - first.totals.stolen_ns)),
		(int64_t)(share * (double)(last.totals.others_ns - first.totals.others_ns)),
		(int64_t)(share * (double)(last.totals.throttled_ns - first.totals.throttled_ns)),
		(int64_t)(share * (double)(last.totals.recorder_ns - first.totals.recorder_ns)),
	};
}

struct error *read_trace(struct draft *draft, FILE *file, const char *name, const struct load_options *options)
{
	struct reading reading = { .draft = draft, .model = draft->model };
	draft->model->period_ns = MILLISECOND_NS;
	trace_code_init(&reading.code, draft->model);
	char *warning = NULL;
	struct error *error = formats_read(file, name, read_record, &reading, &warning);
	if (warning) {
		model_warn(draft->model, "%s", warning);
		draft->model->is_partial = true;
	}
	free(warning);
	if (!error) {
		trace_code_name(&reading.code, options);
		fragments_complete(&reading.sightings, &reading.code);
		trace_code_translate(&reading.code);
		translate_stacks(&reading);
		translate_task_steps(&draft->tasks, &reading.code);
		trace_values_settle(&reading.values, &reading.code, draft);
		trace_counts_settle(&reading.counts, &reading.code);
		deps_settle(&draft->model->deps);
		trace_jit_settle(&reading.code);
		settle_interference(&reading);
		if (draft->model->sampler == SAMPLER_TIMER)
			level_weights(draft->model);
	}
	trace_code_deinit(&reading.code);
	trace_counts_deinit(&reading.counts);
	trace_sharing_deinit(&reading.sharing);
	trace_jit_deinit(&reading.jit);
	trace_values_deinit(&reading.values);
	vec_deinit(&reading.sightings);
	map_deinit(&reading.thread_numbers);
	vec_deinit(&reading.machine);
	return error;
}

#include "replay/doubts.h"

#include "base/memory.h"

#include <math.h>

enum {
	PROBES = 500
};

static void doubt_thread(const struct model *model, const struct thread *thread, struct doubts *doubts, double ran_ns)
{
	double wall_ns = (double)MAX(model->to_ns - model->from_ns, 1);
	double spinning_ns = 0;
	uint32_t spinning_stack = 0;
	vec_each(sample, &thread->samples) {
		const struct frame *frame = stack_frame(&model->code, sample->stack);
		if (stack_module(&model->code, sample->stack)->is_system)
			continue;
		doubts->atomic += frame->is_atomic ? sample->weight_ns / ran_ns : 0;
		if (frame->is_spinning) {
			spinning_ns += sample->weight_ns;
			spinning_stack = sample->stack;
		}
	}
	if (spinning_ns / wall_ns > doubts->spinning) {
		doubts->spinning = spinning_ns / wall_ns;
		doubts->spinning_stack = spinning_stack;
	}
	doubts->unexplained = fmax(doubts->unexplained, (double)thread->unexplained_ns / wall_ns);
	doubts->unseen += thread->has_runtime || model->sampler == SAMPLER_NONE
				  ? 0
				  : (double)thread->state_ns[STATE_RUNNING] / ran_ns;
	for (size_t i = 0; thread->details.count && i < thread->events.count; i++) {
		const struct event *event = &thread->events.items[i];
		if (event->kind == EVENT_BATCH && event_object(model, event)->is_shared)
			doubts->counted += (double)thread->details.items[event->value].batch.held_ns / ran_ns;
	}
}

// The share of the run's busy core time that was lost to threads waiting beside a core that the run was not using.
static double stranded_share(const struct model *model)
{
	double lost = 0;
	double used = 0;
	for (int probe = 0; probe < PROBES; probe++) {
		int64_t time_ns =
			model->from_ns + (int64_t)((double)(model->to_ns - model->from_ns) * (probe + 0.5) / PROBES);
		double counts[STATE_COUNT] = { 0 };
		threads_each(thread, model) {
			const struct span *span = thread->from_ns <= time_ns && time_ns < thread->to_ns
							  ? thread_span_at(thread, time_ns)
							  : NULL;
			// Waking up takes a moment on any machine.
			if (span && (span->state != STATE_RUNNABLE || time_ns - span->from_ns > 300000))
				counts[span->state]++;
		}
		lost += fmin(counts[STATE_RUNNABLE], fmax(floor(model->cores) - counts[STATE_RUNNING], 0));
		used += counts[STATE_RUNNING];
	}
	return lost > 0 ? lost / (lost + used) : 0;
}

struct doubts doubts_find(const struct model *model)
{
	double ran_ns = 1;
	threads_each(thread, model)
		ran_ns += (double)thread->state_ns[STATE_RUNNING];
	double missing = (double)(model->lost_records + model->unmatched_events);
	double capacity_ns = fmax(model->cores * (double)(model->to_ns - model->from_ns), 1);
	struct doubts doubts = {
		.lost = missing / (missing + (double)model_event_count(model)),
		.stolen = (double)model->interference.stolen_ns / capacity_ns,
		.crowded = (double)model->interference.others_ns / capacity_ns,
		.throttled = (double)model->interference.throttled_ns / capacity_ns,
		.stranded = stranded_share(model),
	};
	if (model->threads.count > 2)
		threads_each(thread, model)
			doubt_thread(model, thread, &doubts, ran_ns);
	else if (model->sampler == SAMPLER_TIMER) // The one thread may have started others unseen.
		doubts.unexplained = (double)vec_last(&model->threads)->unexplained_ns /
				     (double)MAX(model->to_ns - model->from_ns, 1);
	return doubts;
}

struct stack_doubts doubts_of_stacks(const struct model *model, const struct target *target)
{
	const struct code *code = &model->code;
	if (!target->stacks || !model->has_cut_samples)
		return (struct stack_doubts){ 0 };
	bool *is_beneath = must_calloc(code->functions.count, sizeof *is_beneath);
	struct standing {
		uint32_t outermost_function;
		bool is_by_inference;
	} *standings = must_calloc(code->stacks.count, sizeof *standings);
	for (uint32_t i = 1; i < code->stacks.count; i++) {
		const struct stack *stack = &code->stacks.items[i];
		uint32_t function = stack_frame(code, i)->function;
		is_beneath[function] |= target->stacks[stack->caller];
		standings[i] = stack->caller ? standings[stack->caller] : (struct standing){ function, false };
		standings[i].is_by_inference |= stack->is_inferred && target->stacks[i];
	}
	struct stack_doubts doubts = { 0 };
	double inside_ns = 1;
	threads_each(thread, model) {
		vec_each(sample, &thread->samples) {
			const struct standing *standing = &standings[sample->stack];
			if (target->stacks[sample->stack])
				inside_ns += sample->weight_ns;
			else if (code->stacks.items[sample->stack].is_cut && is_beneath[standing->outermost_function])
				doubts.cut += sample->weight_ns;
			doubts.inferred += standing->is_by_inference ? sample->weight_ns : 0;
		}
	}
	free(is_beneath);
	free(standings);
	return (struct stack_doubts){ doubts.inferred / inside_ns, doubts.cut / inside_ns };
}

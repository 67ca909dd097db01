#include "load/trace_jit.h"

#include "base/duration.h"

// No sum of these overflows.
#define MAX_COUNT (UINT64_C(1) << 40)
#define MAX_LENGTH_NS (1000 * SECOND_NS)

void trace_jit_deinit(struct trace_jit *reading)
{
	map_deinit(&reading->compilations);
	map_deinit(&reading->barriers);
}

static uint32_t compilation_of(struct trace_jit *reading, struct jit *jit, uint64_t id)
{
	uint32_t number = id ? map_number(&reading->compilations, id, 0) : 0;
	vec_extend(&jit->compilations, number + 1);
	return number;
}

static uint32_t barrier_of(struct trace_jit *reading, struct jit *jit, uint64_t id)
{
	uint32_t number = id ? map_number(&reading->barriers, id, 0) : 0;
	vec_extend(&jit->barriers, number + 1);
	return number;
}

static const char *kept(struct model *model, const char *text)
{
	return string_set_intern(&model->code.texts, text);
}

static void add_compilation(struct trace_jit *reading, struct model *model, const struct record_compilation *record)
{
	uint32_t number = compilation_of(reading, &model->jit, record->key);
	int64_t from_ns = MIN(record->at_ns, MAX_TIME_NS);
	if (number)
		model->jit.compilations.items[number] =
			(struct compilation){ .from_ns = from_ns,
					      .to_ns = from_ns + MIN(record->length_ns, MAX_LENGTH_NS),
					      .retired_ns = record->retired_ns,
					      .method = (uint32_t)record->method,
					      .tier = (uint32_t)CLAMP(record->tier, 1, TIER_C2),
					      .size_bytes = MIN(record->bytes, MAX_COUNT),
					      .failure = kept(model, record->failure),
					      .is_osr = record->osr };
}

static void add_barrier(struct trace_jit *reading, struct model *model, const struct record_barrier *record)
{
	uint32_t number = barrier_of(reading, &model->jit, record->key);
	if (number)
		model->jit.barriers.items[number] =
			(struct barrier){ compilation_of(reading, &model->jit, record->compilation),
					  (uint32_t)record->site, record->offset, kept(model, record->instruction),
					  record->atomic };
}

static struct kept_call kept_call_of(struct trace_jit *reading, struct model *model,
				     const struct record_not_inlined *call)
{
	return (struct kept_call){ .compilation = compilation_of(reading, &model->jit, call->compilation),
				   .site = (uint32_t)call->site,
				   .callee = kept(model, call->callee),
				   .reason = kept(model, call->reason),
				   .receiver = kept(model, call->receiver),
				   .count = MIN(call->count, MAX_COUNT),
				   .receiver_count = MIN(call->receiver_count, MAX_COUNT) };
}

static struct deoptimisation deoptimisation_of(struct trace_jit *reading, struct model *model,
					       const struct record_deoptimisation *trap)
{
	return (struct deoptimisation){ .time_ns = trap->at_ns,
					.compilation = compilation_of(reading, &model->jit, trap->compilation),
					.site = (uint32_t)trap->site,
					.reason = kept(model, trap->reason),
					.count = CLAMP(trap->count, 1, MAX_COUNT),
					.discards = trap->discards };
}

static struct code_sample sample_of(struct trace_jit *reading, struct model *model,
				    const struct record_code_sample *sample)
{
	return (struct code_sample){ .time_ns = sample->at_ns,
				     .weight_ns = MIN(sample->weight_ns ?: model->period_ns, MAX_LENGTH_NS),
				     .stack = (uint32_t)sample->stack,
				     .compilation = compilation_of(reading, &model->jit, sample->compilation),
				     .barrier = barrier_of(reading, &model->jit, sample->barrier),
				     .is_interpreted = sample->interpreted };
}

bool trace_jit_add(struct trace_jit *reading, struct model *model, const struct record *record)
{
	struct jit *jit = &model->jit;
	const struct record_eliminated *removed = &record->eliminated;
	const struct record_heap_sample *made = &record->heap_sample;
	switch (record->kind) {
	case RECORD_COMPILATION:
		add_compilation(reading, model, &record->compilation);
		return true;
	case RECORD_BARRIER:
		add_barrier(reading, model, &record->barrier);
		return true;
	case RECORD_NOT_INLINED:
		vec_push(&jit->kept_calls, kept_call_of(reading, model, &record->not_inlined));
		return true;
	case RECORD_DEOPTIMISATION:
		vec_push(&jit->deoptimisations, deoptimisation_of(reading, model, &record->deoptimisation));
		return true;
	case RECORD_ELIMINATED:
		vec_push(&jit->eliminations,
			 (struct elimination){ compilation_of(reading, jit, removed->compilation),
					       (uint32_t)removed->site, kept(model, removed->what), removed->lock });
		return true;
	case RECORD_CODE_SAMPLE:
		vec_push(&jit->samples, sample_of(reading, model, &record->code_sample));
		return true;
	case RECORD_HEAP_SAMPLE:
		vec_push(&jit->heap_samples,
			 (struct heap_sample){ made->at_ns, (uint32_t)made->site, kept(model, made->type),
					       MIN(made->count, MAX_COUNT), MIN(made->bytes, MAX_COUNT) });
		return true;
	case RECORD_UNCOUNTED:
		vec_push(&jit->uncounted, (struct uncounted){ kept(model, record->uncounted.name),
							      kept(model, record->uncounted.reason) });
		return true;
	default:
		return false;
	}
}

void trace_jit_settle(struct trace_code *code)
{
	struct jit *jit = &code->model->jit;
	vec_each(compilation, &jit->compilations)
		compilation->method = trace_code_site(code, compilation->method);
	vec_each(call, &jit->kept_calls)
		call->site = trace_code_site(code, call->site);
	vec_each(deoptimisation, &jit->deoptimisations)
		deoptimisation->site = trace_code_site(code, deoptimisation->site);
	vec_each(elimination, &jit->eliminations)
		elimination->site = trace_code_site(code, elimination->site);
	vec_each(barrier, &jit->barriers)
		barrier->site = trace_code_site(code, barrier->site);
	vec_each(sample, &jit->heap_samples)
		sample->site = trace_code_site(code, sample->site);
	vec_each(sample, &jit->samples)
		sample->stack = code->stacks.items[sample->stack].translated;
	vec_sort(&jit->samples, compare_times);
}

#include "load/trace_sharing.h"

#include "base/duration.h"

void trace_sharing_deinit(struct trace_sharing *sharing)
{
	map_deinit(&sharing->data);
	map_deinit(&sharing->accesses);
	map_deinit(&sharing->cpus);
}

static bool is_sound(struct trace_sharing *sharing, struct model *model, bool condition)
{
	if (!condition && !sharing->has_strays)
		model_warn(model,
			   "records of sharing were left out, since they lack a datum, an access or two threads");
	sharing->has_strays |= !condition;
	return condition;
}

static const char *kept(struct model *model, const char *text)
{
	return string_set_intern(&model->code.texts, text);
}

static struct source_place place_of(struct model *model, const char *function, const char *file, uint64_t line)
{
	return (struct source_place){ kept(model, function), kept(model, file), (uint32_t)line };
}

// Only the low half of a key counts: a folder of traces changes the rest, and may give it again for something else.
static void add_datum(struct trace_sharing *sharing, struct model *model, const struct record_datum *record)
{
	vec_push(&model->sharing.data, (struct datum){ kept(model, record->name), kept(model, record->storage),
						       place_of(model, record->function, record->file, record->line),
						       (int64_t)MIN(record->bytes, INT64_MAX) });
	map_set(&sharing->data, (uint32_t)record->key, 0, model->sharing.data.count);
}

static void add_access(struct trace_sharing *sharing, struct model *model, const struct record_access *record)
{
	uint32_t datum = (uint32_t)map_get(&sharing->data, (uint32_t)record->datum, 0);
	if (!is_sound(sharing, model, datum))
		return;
	vec_push(&model->sharing.accesses,
		 (struct datum_access){ datum - 1, kept(model, record->field),
					place_of(model, record->function, record->file, record->line) });
	map_set(&sharing->accesses, (uint32_t)record->key, 0, model->sharing.accesses.count);
}

void trace_sharing_define(struct trace_sharing *sharing, struct model *model, const struct record *record)
{
	struct sharing *known = &model->sharing;
	if (record->kind == RECORD_DATUM) {
		add_datum(sharing, model, &record->datum);
	} else if (record->kind == RECORD_ACCESS) {
		add_access(sharing, model, &record->access);
	} else if (record->kind == RECORD_TRACING) {
		known->is_traced = true;
		known->is_partial |= record->tracing.is_partial != 0;
		known->budget = MAX(record->tracing.budget, known->budget);
		known->burst_share = record->tracing.share;
		known->cost = record->tracing.cost;
	} else if (map_number(&sharing->cpus, (uint32_t)record->cpu.number, 0) > known->cpus.count) {
		const struct record_cpu *cpu = &record->cpu;
		vec_push(&known->cpus,
			 (struct cpu_seat){ { cpu->node, cpu->cache, cpu->cluster, cpu->core, cpu->number } });
	}
}

void trace_sharing_add_transfers(struct trace_sharing *sharing, struct model *model,
				 const struct record_transfers *record, uint32_t from, uint32_t to)
{
	uint32_t giver = (uint32_t)map_get(&sharing->accesses, (uint32_t)record->giver, 0);
	uint32_t taker = (uint32_t)map_get(&sharing->accesses, (uint32_t)record->taker, 0);
	int64_t from_ns = CLAMP(record->at_ns, 0, MAX_TIME_NS);
	model->sharing.is_traced = true;
	if (is_sound(sharing, model, giver && taker && from && to && from != to))
		vec_push(&model->sharing.transfers,
			 (struct line_transfers){ from_ns, from_ns + CLAMP(record->length_ns, 1, MAX_TIME_NS), from, to,
						  giver - 1, taker - 1, (double)record->count, (double)record->in_step,
						  record->is_false != 0 });
}

void trace_sharing_add_home(struct trace_sharing *sharing, struct model *model, const struct record_home *record,
			    uint32_t thread)
{
	uint32_t datum = (uint32_t)map_get(&sharing->data, (uint32_t)record->datum, 0);
	model->sharing.is_traced = true;
	if (is_sound(sharing, model, datum))
		vec_push(&model->sharing.homes,
			 (struct home){ datum - 1, thread, (double)record->bytes, record->unchanged != 0 });
}
